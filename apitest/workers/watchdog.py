"""Tell when a worker has hung, and must be killed."""

import time
from typing import NamedTuple

from apitest.core.verdict import Finding
from apitest.workers import machine
from apitest.workers.crash_report import announced_signal
from apitest.workers.launcher import START_SECONDS
from apitest.workers.link import STARTED, TIME_LIMIT
from apitest.workers.worker import Worker

TICK = 0.05
_CRASH_REPORT_SECONDS = 10.0
_ABANDONED_SECONDS = 0.25
_SUSPENDED_SECONDS = 5.0


class Kill(NamedTuple):
    """Why a worker is killed. It has neither field if it was dying anyway."""

    position: int | None = None
    """In its batch. It may have gone on to another case by the time that it dies."""
    reason: Finding | None = None


class Watchdog:
    def __init__(self) -> None:
        self._now = self._awake_since = time.monotonic()

    def tick(self) -> bool:
        """Whether it is time to look at the workers again."""
        now = time.monotonic()
        if now - self._now < TICK:
            return False
        if now - self._now > _SUSPENDED_SECONDS:
            # The whole job may have been suspended, which is no case's fault.
            self._awake_since = now
        self._now = now
        return True

    def _has_passed(self, seconds: float, since: float) -> bool:
        return self._now > max(since, self._awake_since) + seconds

    def hangs_at_start(self, worker: Worker) -> bool:
        return not worker.ready and self._has_passed(START_SECONDS, worker.since)

    def watch(self, worker: Worker) -> Kill | None:
        """For a worker that is running a batch."""
        process, now = worker.process, self._now
        assert process
        process.bound_output()
        numbers = process.board.numbers
        position, started, limit = worker.position(), numbers[STARTED], numbers[TIME_LIMIT]
        if position < 0 or not started:
            return None
        if now - started > TICK and announced_signal(process.output()):
            # Paddle's handler allocates as it prints its trace, and so deadlocks on a corrupted heap.
            worker.dying_since = worker.dying_since or now
            patience = TICK if machine.is_asleep(worker.pid) else _CRASH_REPORT_SECONDS
            return Kill() if now - worker.dying_since > patience else None
        if position >= len(worker.batch) and not worker.gpu and now - started > _ABANDONED_SECONDS:
            return Kill(position)
        if self._has_passed(limit, started):
            message = f"No result within the limit of {limit:.4g} s."
            return Kill(position, Finding("timeout", "", "timeout", message, figures={"limit": float(limit)}))
        return None
