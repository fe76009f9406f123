"""The cases that a run has to do: distinct, in its shard, and not done already."""

import bisect
import marshal
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain, islice
from operator import itemgetter

from apitest.config.files import Line
from apitest.config.sizes import SMALL, input_elements
from apitest.core.records import Result

_CHUNK = 2048
_MOST_MOVED_AHEAD = 4096


def fingerprint(config: str) -> int:
    """The same on every machine, and far smaller than the line: millions are held at once."""
    return int.from_bytes(blake2b(config.encode(errors="surrogatepass"), digest_size=11).digest(), "big")


class Plan:
    """An iterator over what has been read so far. Reading is done in slices, so that it holds nobody up.

    The largest cases come first, so that no worker is left alone with one at the end.
    """

    def __init__(
        self, lines: Iterable[Line], shard: tuple[int, int], is_selected: Callable[[str], bool] | None = None
    ) -> None:
        rest = iter(lines)
        first = list(islice(rest, _CHUNK))
        self._lines = chain(first, rest)
        self._shard, self._is_selected = shard, is_selected
        self._chunks: deque[bytes] = deque()
        self._ready: deque[Line] = deque()
        self._largest: list[tuple[int, Line]] = []
        """With the work that each should take, in rising order."""
        self.least_lines = len(first)
        self.seen: set[int] = set()
        self.unread: set[int] = set()
        """Fingerprints to look out for. Each is removed when its line is read."""
        self.count = 0
        self.fully_read = False

    @property
    def exhausted(self) -> bool:
        return self.fully_read and not (self._largest or self._chunks or self._ready)

    def add(self, lines: Iterable[Line]) -> None:
        self._lines = chain(self._lines, lines)

    def note(self, results: list[Result]) -> list[str]:
        """For a plan that learns from results. Returns what to tell the user."""
        return []

    def read_ahead(self, seconds: float) -> list[Line]:
        """Returns the lines that are not selected."""
        deadline = time.monotonic() + seconds
        skipped = list[Line]()
        while not self.fully_read and time.monotonic() < deadline:
            lines, wanted = list(islice(self._lines, _CHUNK)), []
            for line in lines:
                if not self._claim(line.config):
                    continue
                if self._is_selected and not self._is_selected(line.config):
                    skipped.append(line)
                elif in_order := self._move_ahead_if_large(line):
                    wanted.append(tuple(in_order))
            if wanted:
                self._chunks.append(zlib.compress(marshal.dumps(wanted), 1))
            if len(lines) < _CHUNK:
                self.fully_read = True
                self.seen.clear()
        return skipped

    def _claim(self, config: str) -> bool:
        """Counts the line as this run's, unless it is another shard's or has been seen."""
        key, (index, shards) = fingerprint(config), self._shard
        self.unread.discard(key)
        if key % shards != index or key in self.seen:
            return False
        self.seen.add(key)
        self.count += 1
        return True

    def _move_ahead_if_large(self, line: Line) -> Line | None:
        """Gives the line that has to wait its turn: this one, a smaller one that it displaced, or none."""
        work = input_elements(line.config) * (1 + line.config.count(";"))
        if work < SMALL:
            return line
        bisect.insort_left(self._largest, (work, line), key=itemgetter(0))
        return self._largest.pop(0)[1] if len(self._largest) > _MOST_MOVED_AHEAD else None

    def __iter__(self) -> Iterator[Line]:
        return self

    def __next__(self) -> Line:
        if self._largest:
            return self._largest.pop()[1]
        if not self._ready:
            if not self._chunks:
                raise StopIteration
            self._ready.extend(map(Line._make, marshal.loads(zlib.decompress(self._chunks.popleft()))))
        return self._ready.popleft()
