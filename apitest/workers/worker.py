"""One worker: its device, its current process and the cases that it holds."""

import time
from dataclasses import dataclass, field

from apitest.config.files import Line
from apitest.workers import machine
from apitest.workers.devices import Gpu
from apitest.workers.link import END, POSITION, STARTED, Allowance
from apitest.workers.process import Process
from apitest.workers.solo import SoloCase

_BATCH_SECONDS = 0.1
_LARGEST_BATCH = 1024


@dataclass(eq=False)
class Worker:
    gpu: Gpu | None
    process: Process | None = None
    ready: bool = False
    batches: int = 0
    """How many batches the process has been given."""
    running: bool = False
    """Whether it has yet to report the end of a batch."""
    must_restart: bool = False
    """Whether the process must be replaced once its batch ends."""
    since: float = 0.0
    """When the process was started, or its batch sent."""
    dying_since: float = 0.0
    pid: int = 0
    """Of the Python process, which under compute-sanitizer is not the one that was started."""
    held_when_ready: int = 0
    batch: list[Line] = field(default_factory=list)
    finished: int = 0
    """How many cases of the batch have a result."""
    batch_size: int = 1
    solo: SoloCase | None = None
    paused_for: "Worker | None" = None
    """The worker whose big case is using this one's share of memory."""

    @property
    def free(self) -> bool:
        return not (self.running or self.batch or self.paused_for)

    def send(self, allowance: Allowance, confirming: bool, native_trace: bool) -> None:
        assert self.process
        self.process.clear_results()
        numbers = self.process.board.numbers
        numbers[POSITION], numbers[STARTED], numbers[END] = -1, 0, len(self.batch)
        pattern = self.solo.crashed_pattern if self.solo else None
        self.process.send(("run", list(map(tuple, self.batch)), allowance, confirming, native_trace, pattern))
        self.running = True
        self.batches += 1
        self.since = time.monotonic()

    def adapt_batch_size(self) -> None:
        rate = self.finished / max(time.monotonic() - self.since, 1e-6)
        self.batch_size = max(1, min(int(rate * _BATCH_SECONDS), 4 * self.batch_size, _LARGEST_BATCH))

    def growth(self) -> int:
        """Bytes of memory that the process has taken since it was ready."""
        return machine.held_memory(self.pid) - self.held_when_ready if self.ready else 0

    def position(self) -> int:
        return int(self.process.board.numbers[POSITION]) if self.process and self.running else -1

    def queued(self) -> int:
        return len(self.batch) - max(self.position() + 1, self.finished, 1)

    def take_back(self, count: int) -> list[Line]:
        """The end of the batch. Should the worker have got there meanwhile, its results are ignored."""
        end = max(len(self.batch) - count, self.finished)
        taken, self.batch = self.batch[end:], self.batch[:end]
        if self.process:
            self.process.board.numbers[END] = end
        return taken

    def stop(self) -> None:
        if self.process:
            self.process.close()
        self.process, self.dying_since, self.batches = None, 0.0, 0
        self.ready = self.running = self.must_restart = False
