"""A sweep's plan whose lines are made as the workers ask for them."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from apitest.config.files import Line
from apitest.config.names import blamed_api
from apitest.core.records import Result
from apitest.core.verdict import FAILING
from apitest.corpus.fuzz.thrift import Thrift
from apitest.sweep.plan import Plan, fingerprint
from apitest.sweep.severity import failing_findings, failure_record
from apitest.triage.causes import Cause, cause_of, headline

_NOT_JUDGED = ("known", "unsupported")
_LONGEST_SHOWN = 300


@dataclass(frozen=True)
class Limit:
    count: int | None = None
    """Of all shards together, and of this run and those that it resumes."""
    minutes: float | None = None


class Feed(Plan):
    def __init__(self, lines: Iterator[str], limit: Limit, shard: tuple[int, int]) -> None:
        super().__init__((), shard)
        self._made, self._limit = lines, limit
        self._retests: deque[Line] = deque()
        self._thrift = Thrift()
        self._taken = 0
        self._earlier: set[int] | None = None
        """The lines of an earlier run that have not been made again yet."""
        self._deadline: float | None = None
        self.least_lines = limit.count or 1 << 20
        self.causes: set[Cause] = set()
        self.spared = 0
        """The lines that were left out, as they look like a known failure."""

    def add(self, lines: Iterable[Line]) -> None:
        self._retests.extend(lines)

    def read_ahead(self, seconds: float) -> list[Line]:
        return []

    def __next__(self) -> Line:
        if self._earlier is None:
            self._earlier = self.seen | {fingerprint(line.config) for line in self._retests}
        while self._retests:
            if self._claim((line := self._retests.popleft()).config):
                return line
        while not self.fully_read:
            config = None if self._is_at_limit() else next(self._made, None)
            if config is None:
                self.fully_read = True
            elif (key := fingerprint(config)) in self.seen or self._thrift.is_worth_running(config):
                self._earlier.discard(key)
                self._taken += 1
                if self._claim(config):
                    return Line(config, "fuzz", self._taken)
            else:
                self.spared += 1
        raise StopIteration

    def _is_at_limit(self) -> bool:
        count, minutes = self._limit.count, self._limit.minutes
        # The clock starts with the first line that an earlier run has not done.
        if minutes and self._deadline is None and self.count:
            self._deadline = time.monotonic() + 60 * minutes
        is_late = self._deadline is not None and time.monotonic() > self._deadline
        # What is left out depends on when results arrive, so an earlier run may have read further.
        return is_late or (count is not None and self._taken + len(self._earlier or ()) >= count)

    def note(self, results: list[Result]) -> list[str]:
        news = []
        for result in results:
            if result.category not in FAILING:
                is_known = result.category in _NOT_JUDGED
                self._thrift.note(result.config, is_known, blamed_api(result.record()) if is_known else None)
                continue
            record = failure_record(result)
            cause = cause_of(record, failing_findings(record)[0]).untraced()
            if cause.culprit.endswith("_pass"):
                cause = cause._replace(operation="")  # One faulty pass spoils the results of many APIs.
            self._thrift.note(result.config, cause in self.causes, blamed_api(record))
            if cause not in self.causes:
                self.causes.add(cause)
                title = f"Failure {len(self.causes)}, {blamed_api(record)}: {headline(cause)}"
                news += [title, f"  {result.config[:_LONGEST_SHOWN]}"]
        return news
