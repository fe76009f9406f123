"""The cases of a pool that no worker holds."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from apitest.config.files import Line
from apitest.workers.solo import SoloCase

_MOST_POSTPONED = 256


class Backlog:
    def __init__(self) -> None:
        self.source: Iterator[Line] = iter(())
        self._next: deque[Line] = deque()
        """Read from the source, or given back by a worker."""
        self.urgent: deque[SoloCase] = deque()
        self.postponed: deque[SoloCase] = deque()
        """They would keep other workers idle, so they wait until the batches are done."""

    def reset(self, lines: Iterable[Line] = ()) -> None:
        self.source = iter(lines)
        for queue in (self._next, self.urgent, self.postponed):
            queue.clear()

    @property
    def is_empty(self) -> bool:
        """As far as the source has been read."""
        return not (self._next or self.urgent or self.postponed)

    def read_ahead(self, count: int) -> int:
        """Until so many lines are at hand, if the source has them. Returns how many are."""
        self._next.extend(islice(self.source, max(count - len(self._next), 0)))
        return len(self._next)

    def promote_postponed(self) -> None:
        """If their turn has come."""
        if not self.read_ahead(1) or len(self.postponed) > _MOST_POSTPONED:
            self.urgent.extend(self.postponed)
            self.postponed.clear()

    def take(self, most: int) -> list[Line]:
        return [self._next.popleft() for _ in range(min(most, self.read_ahead(most)))]

    def put_back(self, lines: list[Line]) -> None:
        self._next.extendleft(reversed(lines))
