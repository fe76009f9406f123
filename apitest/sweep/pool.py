"""Check config lines in isolated workers, so that a crash, a hang or a lack of memory costs one case.

with Pool(Settings("accuracy")) as pool:
    for record in pool.check(['paddle.abs(Tensor([2],"float32"))']):
        print(record["category"])
"""

import json
import select
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Any

from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.core.pattern import TWICE
from apitest.core.records import Record, Result
from apitest.core.verdict import NOT_FAILING, Finding
from apitest.modes import MODES
from apitest.runners import padding
from apitest.settings import Settings
from apitest.workers import machine
from apitest.workers.capacity import Capacity
from apitest.workers.crash_report import announced_signal
from apitest.workers.devices import Gpu
from apitest.workers.health import Health
from apitest.workers.launcher import START_SECONDS, Launcher, start_failure
from apitest.workers.link import BIG, POISONED, STARTED, TIME_LIMIT, Need
from apitest.workers.process import Process, killed_from_outside, name_of_status, pads_tensors
from apitest.workers.resources import Resources
from apitest.workers.solo import (
    DEVICE_FAILURES,
    Attempt,
    KindOfCrash,
    SoloCase,
    crash,
    kind_of_crash,
    place,
    unfinished,
    with_earlier_findings,
)
from apitest.workers.worker import Worker

_TICK = 0.05
_CRASH_REPORT_SECONDS = 10.0
_ABANDONED_SECONDS = 0.25
_SUSPENDED_SECONDS = 5.0
_MOST_POSTPONED = 256
_MOST_SUSPECTS = 10
_MOST_KILLS = 25
_MOST_LEAKED_BYTES = 128 * 2**20
_SETTLED = frozenset(NOT_FAILING)


class Pool:
    """Workers start when there are cases for them, and stay warm until the pool is closed."""

    def __init__(
        self,
        settings: Settings,
        resources: Resources = Resources(),  # noqa: B008 - it is frozen
        notify: Callable[[str], None] = lambda notice: None,
        launcher: Launcher | None = None,
    ) -> None:
        self.settings, self._confirm_crashes = settings, resources.confirm_crashes
        self._capacity = Capacity(settings, resources)
        self._workers = self._capacity.workers
        # A forked worker is replaced in milliseconds. One on a device takes many seconds, and grows by
        # gigabytes as it loads the device's libraries.
        most_growth = _MOST_LEAKED_BYTES * (1 if settings.device == "cpu" else 32)
        self._most_growth = most_growth if MODES[settings.mode].leaks else None
        self._health = Health(self._capacity.gpus, notify)
        self._notify = notify
        self._launcher = launcher or Launcher(settings, resources)
        self._description: dict[str, Any] | None = None
        self._source: Iterator[Line] = iter(())
        self._returned: deque[Line] = deque()
        self._urgent: deque[SoloCase] = deque()
        self._postponed: deque[SoloCase] = deque()
        self._results: list[Result] = []
        self._kills: Counter[str] = Counter()
        self._seen_crashes: set[KindOfCrash] = set()
        self._oom_kills = machine.oom_kills()
        self._ticked = self._awake_since = time.monotonic()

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
        self._source = source = iter(lines)
        try:
            while self._dispatch():
                self._listen()
                results, self._results = self._results, []
                yield results
            yield self._results + self._health.release_all()
        finally:
            if self._source is source:
                self._abandon()

    def withdraw(self, most: int) -> list[Line]:
        """Gives up cases of the current `run` that have not been started."""
        return self._next_batch(most)

    def _abandon(self) -> None:
        self._source, self._results = iter(()), []
        for queue in (self._returned, self._urgent, self._postponed):
            queue.clear()
        self._health.release_all()
        for worker in self._workers:
            worker.take_back(len(worker.batch))
            worker.batch, worker.solo = [], None
            if not worker.running:
                self._release(worker)

    # Handing out work.

    def _dispatch(self) -> bool:
        """Returns whether any case is unfinished."""
        self._returned.extend(islice(self._source, 0 if self._returned else 1))
        if not self._returned or len(self._postponed) > _MOST_POSTPONED:
            self._urgent.extend(self._postponed)
            self._postponed.clear()
        while self._urgent and self._start_solo(self._urgent[0]):
            self._urgent.popleft()
        free = [worker for worker in self._workers if worker.free]
        if len(self._urgent) > len(self._workers):
            free = []  # Or a GPU that fails every case at once would swallow the whole queue.
        elif self._urgent:
            free = self._capacity.not_needed_by(self._urgent[0], free)
        for worker in sorted(free, key=lambda worker: (not worker.ready, not worker.process)):
            if not worker.ready:
                self._start_if_needed(worker)
            elif batch := self._next_batch(worker.batch_size):
                worker.batch = batch
                self._send(worker)
        return bool(self._returned or self._urgent or self._postponed) or any(w.batch for w in self._workers)

    def _start_if_needed(self, worker: Worker) -> None:
        if worker.process is None:
            starting = sum(bool(other.process and not other.ready and other.free) for other in self._workers)
            self._returned.extend(islice(self._source, max(0, starting + 1 - len(self._returned))))
            if len(self._returned) + sum(max(other.queued(), 0) for other in self._workers) > starting:
                self._start(worker)

    def _start(self, worker: Worker) -> None:
        worker.process, worker.since = self._launcher.start(worker.gpu), time.monotonic()

    def _send(self, worker: Worker) -> None:
        crashes = worker.solo.crashes if worker.solo else set()
        # Paddle's C++ trace is slow, so only the first crash of each kind gets one.
        worker.send(self._capacity.allowance(worker), bool(crashes), not crashes <= self._seen_crashes)

    def _next_batch(self, size: int) -> list[Line]:
        batch = [self._returned.popleft() for _ in range(min(size, len(self._returned)))]
        batch += islice(self._source, size - len(batch))
        if batch:
            return batch
        slowest = max(self._workers, key=Worker.queued)
        return slowest.take_back((queued + 1) // 2) if (queued := slowest.queued()) > 0 else []

    def _start_solo(self, solo: SoloCase) -> bool:
        if refusal := self._capacity.refusal(solo.need):
            finding = Finding("oom", "admission", "too-large", refusal)
            self._results.append(Result.of(unfinished(solo.line, self.settings.seed, finding)))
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
            self._urgent.appendleft(worker.solo)
        else:
            self._returned.extendleft(reversed(worker.batch[worker.finished :]))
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
        for descriptor, _ in poll.poll(_TICK * 1000):
            self._handle_message(by_descriptor[descriptor])
        now = time.monotonic()
        if now - self._ticked >= _TICK:
            if now - self._ticked > _SUSPENDED_SECONDS:
                # The whole job may have been suspended, which is no case's fault.
                self._awake_since = now
            self._ticked = now
            self._check_limits(now)
        for gpu in self._health.newly_retired():
            self._retire(gpu)

    def _handle_message(self, worker: Worker) -> None:
        assert worker.process
        kind, detail = worker.process.receive()
        if not worker.ready:
            self._handle_start(worker, kind, detail)
        elif kind == "died":
            self._handle_death(worker)
        else:
            self._collect(worker)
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
        self._results += self._health.failed_to_start(worker.gpu, cause)

    def _collect(self, worker: Worker) -> None:
        assert worker.process
        reports = worker.process.new_results()
        lines = worker.batch[worker.finished : worker.finished + len(reports)]
        worker.finished += len(lines)
        passed = 0
        for line, report in zip(lines, reports):
            tag, _, encoded = report.partition("\t")
            if tag in _SETTLED and not worker.solo:
                self._results.append(Result(line.config, tag, encoded))
                passed += tag == "pass"
            elif tag == BIG:
                solo = SoloCase(line, Need(*json.loads(encoded)))
                if self._capacity.refusal(solo.need):
                    self._start_solo(solo)
                else:
                    self._postponed.append(solo)
            else:
                self._judge(worker, line, json.loads(encoded), fatal=tag == POISONED)
        worker.must_restart |= bool(reports) and reports[-1].startswith(POISONED)
        if passed and worker.gpu:
            self._results += self._health.passed(worker.gpu, passed)

    def _judge(
        self, worker: Worker, line: Line, record: Record, fatal: bool, host_full: bool = False
    ) -> None:
        # A crash in a worker's first case needs no second try once its API is known to crash in that way.
        is_first_case = worker.batches == worker.finished == 1
        kind = kind_of_crash(record)
        # A second backward pass may have come before the comparison. The second try puts it last.
        is_known = kind in self._seen_crashes and kind.pattern != TWICE.kind
        solo = worker.solo or SoloCase(line, fresh_worker=is_first_case and is_known)
        attempt = Attempt(record, worker.gpu, fatal and self._confirm_crashes, is_first_case)
        if record["category"] in DEVICE_FAILURES and solo.must_retry(
            attempt,
            host_full=host_full or worker.gpu is None,
            elsewhere=len(self._capacity.gpus) > 1,
        ):
            (self._postponed if solo.whole_device else self._urgent).append(solo)
        else:
            if fatal:
                self._seen_crashes.add(kind)
            self._results += self._health.conclude(solo, attempt)

    def _check_limits(self, now: float) -> None:
        for worker in self._workers:
            if worker.process and worker.running:
                self._watch(worker, worker.process, now)
            elif (
                worker.process
                and not worker.ready
                and now > max(worker.since, self._awake_since) + START_SECONDS
            ):
                self._handle_start(worker, "hung", None)
        if excess := self._capacity.over_budget():
            worker, message = excess
            self._handle_death(worker, worker.position(), Finding("oom", "", "oom", message))

    def _watch(self, worker: Worker, process: Process, now: float) -> None:
        self._collect(worker)
        process.bound_output()
        numbers = process.board.numbers
        position, started, limit = worker.position(), numbers[STARTED], numbers[TIME_LIMIT]
        if position < 0 or not started:
            return
        if now - started > _TICK and announced_signal(process.output()):
            # Paddle's handler allocates as it prints its trace, and so deadlocks on a corrupted heap.
            worker.dying_since = worker.dying_since or now
            if now - worker.dying_since > (_TICK if machine.is_asleep(worker.pid) else _CRASH_REPORT_SECONDS):
                self._handle_death(worker)
        elif position >= len(worker.batch) and not worker.gpu and now - started > _ABANDONED_SECONDS:
            self._handle_death(worker, position)
        elif now > max(started, self._awake_since) + limit:
            message = f"No result within the limit of {limit:.4g} s."
            finding = Finding("timeout", "", "timeout", message, figures={"limit": float(limit)})
            self._handle_death(worker, position, finding)

    def _handle_death(
        self, worker: Worker, position: int | None = None, reason: Finding | None = None
    ) -> None:
        """Deals with a worker that died, or that must be killed for `reason` in the case at `position`."""
        process = worker.process
        assert process
        status = process.kill()
        status = -(announced_signal(process.output()) or -status)
        if worker.running:
            self._collect(worker)
        in_a_case = worker.finished == worker.position() < len(worker.batch) and position in (
            None,
            worker.finished,
        )
        if in_a_case and (finding := reason or self._cause_of_death(worker, status)):
            seconds = time.monotonic() - process.board.numbers[STARTED]
            line = worker.batch[worker.finished]
            place(finding, line, *process.board.stage())
            record = unfinished(line, self.settings.seed, finding, seconds=seconds, output=process.output())
            record = with_earlier_findings(record, process.board.findings())
            if reason is None and worker.finished:
                # If the crash is not confirmed, one of these may have corrupted the worker.
                record["preceded_by"] = [
                    earlier.config for earlier in worker.batch[: worker.finished][-_MOST_SUSPECTS:]
                ]
            worker.finished += 1
            is_oom = finding.category == "oom"
            self._judge(worker, line, record, fatal=reason is None and not is_oom, host_full=is_oom)
        elif worker.batch and not worker.finished and not in_a_case:
            self._count_kill(worker.batch[0], status)
        self._release(worker)
        worker.stop()

    def _cause_of_death(self, worker: Worker, status: int) -> Finding | None:
        assert worker.process
        name = name_of_status(status)
        if not killed_from_outside(status):
            return crash(worker.process.board.stage()[0], name, worker.process.output())
        before, self._oom_kills = self._oom_kills, machine.oom_kills()
        if name == "SIGKILL" and self._oom_kills > before:
            return Finding("oom", "", "oom", "The kernel's out-of-memory killer ended the worker.")
        self._count_kill(worker.batch[worker.finished], status)
        return None

    def _count_kill(self, line: Line, status: int) -> None:
        self._kills[line.config] += 1
        if self._kills[line.config] >= _MOST_KILLS:
            raise UsageError(
                f"Something ended the worker {_MOST_KILLS} times ({name_of_status(status)}) at "
                f"{line.source}:{line.number}, which therefore has no verdict: {line.config[:200]}"
            )

    def _retire(self, gpu: Gpu) -> None:
        for worker in self._workers:
            if worker.gpu == gpu:
                self._release(worker)
                worker.stop()
        self._capacity.remove(gpu)
