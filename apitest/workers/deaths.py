"""Find what a worker died of, and make the record of the case that it was running."""

import contextlib
import json
import re
import time
from collections import Counter

from apitest.config.files import Line
from apitest.config.parser import ParseError, parse
from apitest.config.sites import name_call
from apitest.core import shapes
from apitest.core.errors import UsageError
from apitest.core.pattern import Pattern
from apitest.core.records import Record
from apitest.core.roles import REFERENCE, Progress
from apitest.core.verdict import ACCEPTED, Finding
from apitest.workers import machine
from apitest.workers.crash_report import announced_signal
from apitest.workers.link import STARTED
from apitest.workers.process import killed_from_outside, name_of_status
from apitest.workers.solo import unfinished
from apitest.workers.watchdog import Kill
from apitest.workers.worker import Worker

_MOST_SUSPECTS = 10
_MOST_KILLS = 25
_OUT_OF_MEMORY = re.compile(r"std::bad_alloc|^MemoryError|[Mm]emory allocation (?:still )?failed", re.M)


class Deaths:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._kills: Counter[str] = Counter()
        self._oom_kills = machine.oom_kills()

    def record_of(self, worker: Worker, status: int, kill: Kill) -> Record | None:
        """None if no case is to blame. Call it once the worker's results have been collected."""
        assert worker.process
        board, output = worker.process.board, worker.process.output()
        status = -(announced_signal(output) or -status)
        is_in_a_case = worker.finished == worker.position() < len(worker.batch)
        if not (is_in_a_case and kill.position in (None, worker.finished)):
            if worker.batch and not worker.finished:
                self._count_kill(worker.batch[0], status)
            return None
        line, (progress, profile) = worker.batch[worker.finished], board.stage()
        finding = kill.reason or self._cause(line, status, progress, output)
        if finding is None:
            return None
        place(finding, line, progress, profile)
        seconds = time.monotonic() - board.numbers[STARTED]
        record = unfinished(line, self._seed, finding, seconds=seconds, output=output)
        # What the worker had found before. The way it ended still names the category.
        record["findings"] += board.findings()
        if kill.reason is None and worker.finished:
            # If the crash is not confirmed, one of these may have corrupted the worker.
            earlier = worker.batch[: worker.finished][-_MOST_SUSPECTS:]
            record["preceded_by"] = [suspect.config for suspect in earlier]
        return record

    def _cause(self, line: Line, status: int, progress: Progress, output: str) -> Finding | None:
        name = name_of_status(status)
        if not killed_from_outside(status):
            return _crash(progress, name, output)
        before, self._oom_kills = self._oom_kills, machine.oom_kills()
        if name == "SIGKILL" and self._oom_kills > before:
            return Finding("oom", "", "oom", "The kernel's out-of-memory killer ended the worker.")
        self._count_kill(line, status)
        return None

    def _count_kill(self, line: Line, status: int) -> None:
        self._kills[line.config] += 1
        if self._kills[line.config] >= _MOST_KILLS:
            raise UsageError(
                f"Something ended the worker {_MOST_KILLS} times ({name_of_status(status)}) at "
                f"{line.source}:{line.number}, which therefore has no verdict: {line.config[:200]}"
            )


def _crash(progress: Progress, symptom: str, output: str) -> Finding:
    stage = progress.stage
    if _OUT_OF_MEMORY.search(output):
        return Finding("oom", stage, "oom", f"The worker died ({symptom}) when an allocation failed.")
    if progress.crashed == "paddle_unchecked":
        message = f"Paddle took a value that is out of range, and then the worker died with {symptom}."
        return Finding(progress.crashed, stage, ACCEPTED, message)
    message = f"The worker died with {symptom}."
    if progress.crashed == REFERENCE.crashed:
        message += " Paddle ran before it in the same process, and may have corrupted memory."
    return Finding(progress.crashed, stage, symptom, message)


def place(finding: Finding, line: Line, progress: Progress, profile: str) -> None:
    """Says where the worker was when it died or was stopped."""
    finding.stage, finding.profile, finding.statement = progress.stage, profile, progress.statement or None
    finding.runner = progress.runner or None
    if pattern := Pattern.decoded(progress.pattern):
        finding.under(pattern)
    if progress.order:
        finding.at_second_order()
    if resized := shapes.decoded(progress.shapes):
        finding.on_shapes(resized)
    with contextlib.suppress(ValueError):  # There are none, or they were cut short.
        finding.figures |= json.loads(progress.figures)
    with contextlib.suppress(ParseError):
        name_call(finding, parse(line.config))
