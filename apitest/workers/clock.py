"""A worker's side of the time limit."""

import time

from apitest.core.errors import OutOfTime
from apitest.core.roles import RERUN, Progress
from apitest.workers.link import STARTED, TIME_LIMIT, Board

_LIMITS_FOR_A_CASE = 4
"""After so many times the limit, a case starts no further run."""


class Clock:
    """Each run of a case has the limit to itself. The parent kills a worker whose run exceeds it."""

    def __init__(self, board: Board, limit: float) -> None:
        self._numbers, self._limit, self._pattern = board.numbers, limit, ""
        self._numbers[STARTED] = self._case_started = time.monotonic()
        self._numbers[TIME_LIMIT] = limit

    def note(self, progress: Progress) -> None:
        """Raises OutOfTime."""
        before, self._pattern = self._pattern, progress.order + progress.pattern
        if progress.stage == RERUN or self._pattern not in ("", before):
            now = time.monotonic()
            if now - self._case_started > _LIMITS_FOR_A_CASE * self._limit:
                raise OutOfTime(
                    f"The case was stopped unfinished after {_LIMITS_FOR_A_CASE} times the limit of "
                    f"{self._limit:.4g} s, though each of its runs kept to that. Give it a larger --timeout."
                )
            self._numbers[STARTED] = now
