"""Take in what workers report. Each report becomes a result, or its case goes back to be run again."""

import json

from apitest.config.files import Line
from apitest.core.pattern import TWICE
from apitest.core.records import Record, Result
from apitest.core.verdict import NOT_FAILING, Finding
from apitest.sweep.backlog import Backlog
from apitest.workers.capacity import Capacity
from apitest.workers.health import Health
from apitest.workers.link import BIG, POISONED, Need
from apitest.workers.solo import DEVICE_FAILURES, Attempt, KindOfCrash, SoloCase, kind_of_crash, unfinished
from apitest.workers.worker import Worker

_SETTLED = frozenset(NOT_FAILING)


class Intake:
    def __init__(
        self, backlog: Backlog, capacity: Capacity, health: Health, seed: int, confirm_crashes: bool
    ) -> None:
        self._backlog, self._capacity, self._health = backlog, capacity, health
        self._seed, self._confirm_crashes = seed, confirm_crashes
        self.results: list[Result] = []
        self.seen_crashes: set[KindOfCrash] = set()

    def take_results(self) -> list[Result]:
        results, self.results = self.results, []
        return results

    def admit(self, solo: SoloCase) -> bool:
        """A case that could not run even alone gets its result here."""
        if refusal := self._capacity.refusal(solo.need):
            finding = Finding("oom", "admission", "too-large", refusal)
            self.results.append(Result.of(unfinished(solo.line, self._seed, finding)))
        return not refusal

    def collect(self, worker: Worker) -> None:
        assert worker.process
        reports = worker.process.new_results()
        lines = worker.batch[worker.finished : worker.finished + len(reports)]
        worker.finished += len(lines)
        passed = 0
        for line, report in zip(lines, reports):
            tag, _, encoded = report.partition("\t")
            if tag in _SETTLED and not worker.solo:
                self.results.append(Result(line.config, tag, encoded))
                passed += tag == "pass"
            elif tag != BIG:
                self.judge(worker, line, json.loads(encoded), fatal=tag == POISONED)
            elif self.admit(solo := SoloCase(line, Need(*json.loads(encoded)))):
                self._backlog.postponed.append(solo)
        worker.must_restart |= bool(reports) and reports[-1].startswith(POISONED)
        if passed and worker.gpu:
            self.results += self._health.passed(worker.gpu, passed)

    def judge(self, worker: Worker, line: Line, record: Record, fatal: bool, host_full: bool = False) -> None:
        """`fatal` tells whether the case cost the worker."""
        is_first_case = worker.batches == worker.finished == 1
        needs_no_second_try = fatal and is_first_case and self._is_known(kind_of_crash(record))
        solo = worker.solo or SoloCase(line, fresh_worker=needs_no_second_try)
        attempt = Attempt(record, worker.gpu, fatal and self._confirm_crashes, is_first_case)
        if record["category"] in DEVICE_FAILURES and solo.must_retry(
            attempt,
            host_full=host_full or worker.gpu is None,
            elsewhere=len(self._capacity.gpus) > 1,
        ):
            (self._backlog.postponed if solo.whole_device else self._backlog.urgent).append(solo)
        else:
            if fatal:
                self.seen_crashes.add(kind_of_crash(record))
            self.results += self._health.conclude(solo, attempt)

    def _is_known(self, kind: KindOfCrash) -> bool:
        # A second backward pass may have come before the comparison. A second try puts it last.
        return kind in self.seen_crashes and kind.pattern != TWICE.kind
