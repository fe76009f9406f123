"""Check config lines in isolated workers, so that a crash, a hang or a lack of memory costs one case.

with Pool(Settings("accuracy")) as pool:
    for record in pool.check(['paddle.abs(Tensor([2],"float32"))']):
        print(record["category"])
"""

import select
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from apitest.config.files import Line
from apitest.core.records import Record, Result
from apitest.core.verdict import Finding
from apitest.modes import MODES
from apitest.runners import padding
from apitest.settings import Settings
from apitest.sweep.backlog import Backlog
from apitest.sweep.intake import Intake
from apitest.workers import machine
from apitest.workers.capacity import Capacity
from apitest.workers.deaths import Deaths
from apitest.workers.devices import Gpu
from apitest.workers.health import Health
from apitest.workers.launcher import Launcher, start_failure
from apitest.workers.process import pads_tensors
from apitest.workers.resources import Resources
from apitest.workers.solo import SoloCase
from apitest.workers.watchdog import TICK, Kill, Watchdog
from apitest.workers.worker import Worker

_MOST_LEAKED_BYTES = 128 * 2**20


class Pool:
    """Workers start when there are cases for them, and stay warm until the pool is closed."""

    def __init__(
        self,
        settings: Settings,
        resources: Resources = Resources(),  # noqa: B008 - it is frozen
        notify: Callable[[str], None] = lambda notice: None,
        launcher: Launcher | None = None,
    ) -> None:
        self.settings = settings
        self._capacity = Capacity(settings, resources)
        self._workers = self._capacity.workers
        # A forked worker is replaced in milliseconds. One on a device takes many seconds, and grows by
        # gigabytes as it loads the device's libraries.
        most_growth = _MOST_LEAKED_BYTES * (1 if settings.device == "cpu" else 32)
        self._most_growth = most_growth if MODES[settings.mode].leaks else None
        self._health = Health(self._capacity.gpus, self.settings.device, notify)
        self._notify = notify
        self._launcher = launcher or Launcher(settings, resources)
        self._description: dict[str, Any] | None = None
        self._backlog, self._watchdog, self._deaths = Backlog(), Watchdog(), Deaths(settings.seed)
        self._intake = Intake(
            self._backlog, self._capacity, self._health, settings.seed, resources.confirm_crashes
        )

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for worker in self._workers:
            if worker.process:
                worker.process.start_dying()
        for worker in self._workers:
            worker.stop()
        self._launcher.close()

    def prepare(self, cases: int) -> None:
        """Starts the GPU workers that so many cases will need, since each takes many seconds."""
        for worker in self._workers[:cases]:
            if worker.gpu and not worker.process:
                self._start(worker)

    def describe(self) -> dict[str, Any]:
        """Library versions and devices. Waits for a worker; raises UsageError if none can start."""
        while self._description is None:
            if not any(worker.process for worker in self._workers):
                self._start(self._workers[0])
            self._listen()
        return self._description | self._capacity.describe()

    def check(self, lines: Iterable[str | Line]) -> Iterator[Record]:
        """One record for each line, in order. Stopping early drops the cases that are left."""
        given = [
            Line(line.strip(), "<config>", number) if isinstance(line, str) else line
            for number, line in enumerate(lines, 1)
        ]
        done: dict[str, Result] = {}
        turns = self.run({line.config: line for line in given}.values())
        try:
            for line in given:
                while line.config not in done:
                    done.update((result.config, result) for result in next(turns))
                yield done[line.config].record()
        finally:
            turns.close()

    def run(self, lines: Iterable[Line]) -> Generator[list[Result], None, None]:
        """Results as they come. Yields at least every few tens of ms, if only an empty list.

        An iterator that has run dry is asked again, for as long as any case is unfinished.
        """
        self._abandon()
        self._backlog.reset(source := iter(lines))
        try:
            while self._dispatch():
                self._listen()
                yield self._intake.take_results()
            yield self._intake.take_results() + self._health.release_all()
        finally:
            if self._backlog.source is source:
                self._abandon()

    def withdraw(self, most: int) -> list[Line]:
        """Gives up cases of the current `run` that have not been started."""
        return self._next_batch(most)

    def _abandon(self) -> None:
        self._backlog.reset()
        self._intake.take_results()
        self._health.release_all()
        for worker in self._workers:
            worker.take_back(len(worker.batch))
            worker.batch, worker.solo = [], None
            if not worker.running:
                self._release(worker)

    # Handing out work.

    def _dispatch(self) -> bool:
        """Returns whether any case is unfinished."""
        self._backlog.promote_postponed()
        urgent = self._backlog.urgent
        while urgent and self._start_solo(urgent[0]):
            urgent.popleft()
        free = [worker for worker in self._workers if worker.free]
        if len(urgent) > len(self._workers):
            free = []  # Or a GPU that fails every case at once would swallow the whole queue.
        elif urgent:
            free = self._capacity.not_needed_by(urgent[0], free)
        for worker in sorted(free, key=lambda worker: (not worker.ready, not worker.process)):
            if not worker.ready:
                self._start_if_needed(worker)
            elif batch := self._next_batch(worker.batch_size):
                worker.batch = batch
                self._send(worker)
        return not self._backlog.is_empty or any(worker.batch for worker in self._workers)

    def _start_if_needed(self, worker: Worker) -> None:
        if worker.process is None:
            starting = sum(bool(other.process and not other.ready and other.free) for other in self._workers)
            queued = sum(max(other.queued(), 0) for other in self._workers)
            if self._backlog.read_ahead(starting + 1) + queued > starting:
                self._start(worker)

    def _start(self, worker: Worker) -> None:
        worker.process, worker.since = self._launcher.start(worker.gpu), time.monotonic()

    def _send(self, worker: Worker) -> None:
        crashes = worker.solo.crashes if worker.solo else set()
        # Paddle's C++ trace is slow, so only the first crash of each kind gets one.
        worker.send(self._capacity.allowance(worker), bool(crashes), not crashes <= self._intake.seen_crashes)

    def _next_batch(self, size: int) -> list[Line]:
        if batch := self._backlog.take(size):
            return batch
        slowest = max(self._workers, key=Worker.queued)
        return slowest.take_back((queued + 1) // 2) if (queued := slowest.queued()) > 0 else []

    def _start_solo(self, solo: SoloCase) -> bool:
        if not self._intake.admit(solo):
            return True
        claimed = self._capacity.claim(solo)
        if not claimed:
            return False
        worker, *paused = claimed
        for other in paused:
            other.stop()
            other.paused_for = worker
        if worker.batches and (solo.fresh_worker or (solo.need.host and not worker.gpu)):
            worker.stop()
        if len(claimed) == len(self._workers) and solo.need.host and not worker.batches:
            solo.whole_host = solo.whole_device = True  # Trying it again could give it no more room.
        worker.batch, worker.solo = [solo.line], solo
        worker.must_restart = bool(paused)  # It would go on holding their memory.
        if worker.ready:
            self._send(worker)
        elif worker.process is None:
            self._start(worker)
        return True

    def _release(self, worker: Worker) -> None:
        """Ends the worker's batch, and puts back the cases that have no result."""
        if worker.solo and worker.finished < len(worker.batch):
            self._backlog.urgent.appendleft(worker.solo)
        else:
            self._backlog.put_back(worker.batch[worker.finished :])
        worker.batch, worker.finished, worker.solo, worker.running = [], 0, None, False
        for other in self._workers:
            if other.paused_for is worker:
                other.paused_for = None

    # Messages from workers.

    def _listen(self) -> None:
        by_descriptor = {
            worker.process.messages.fileno(): worker for worker in self._workers if worker.process
        }
        poll = select.poll()
        for descriptor in by_descriptor:
            poll.register(descriptor, select.POLLIN)
        for descriptor, _ in poll.poll(TICK * 1000):
            self._handle_message(by_descriptor[descriptor])
        if self._watchdog.tick():
            self._check_limits()
        for gpu in self._health.newly_retired():
            self._retire(gpu)

    def _handle_message(self, worker: Worker) -> None:
        assert worker.process
        kind, detail = worker.process.receive()
        if not worker.ready:
            self._handle_start(worker, kind, detail)
        elif kind == "died":
            self._handle_death(worker, Kill())
        else:
            self._intake.collect(worker)
            if not worker.solo:
                worker.adapt_batch_size()
            self._release(worker)
            if worker.must_restart or (self._most_growth and worker.growth() > self._most_growth):
                worker.stop()

    def _handle_start(self, worker: Worker, kind: str, detail: Any) -> None:
        assert worker.process
        if kind == "ready":
            worker.pid, description = detail
            if self._description is None:
                self._description = description
                if pads_tensors(self.settings) and not description["padded_tensors"]:
                    self._notify(padding.UNPADDED)
            worker.ready, worker.held_when_ready = True, machine.held_memory(worker.pid)
            self._health.started(worker.gpu)
            if worker.batch:
                self._send(worker)
            return
        cause = start_failure(worker.process, kind, detail)
        self._release(worker)
        worker.stop()
        self._intake.results += self._health.failed_to_start(worker.gpu, cause)

    def _check_limits(self) -> None:
        for worker in self._workers:
            if worker.process and worker.running:
                self._intake.collect(worker)
                if kill := self._watchdog.watch(worker):
                    self._handle_death(worker, kill)
            elif worker.process and self._watchdog.hangs_at_start(worker):
                self._handle_start(worker, "hung", None)
        if excess := self._capacity.over_budget():
            worker, message = excess
            self._handle_death(worker, Kill(worker.position(), Finding("oom", "", "oom", message)))

    def _handle_death(self, worker: Worker, kill: Kill) -> None:
        """Deals with a worker that died, or that must be killed."""
        assert worker.process
        status = worker.process.kill()
        if worker.running:
            self._intake.collect(worker)
        if record := self._deaths.record_of(worker, status, kill):
            line, is_oom = worker.batch[worker.finished], record["category"] == "oom"
            worker.finished += 1
            self._intake.judge(worker, line, record, fatal=not (kill.reason or is_oom), host_full=is_oom)
        self._release(worker)
        worker.stop()

    def _retire(self, gpu: Gpu) -> None:
        for worker in self._workers:
            if worker.gpu == gpu:
                self._release(worker)
                worker.stop()
        self._capacity.remove(gpu)
