"""What every generator is asked for, and what it gives. Imports no framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from apitest.config.printer import format_program
from apitest.config.program import Program

_MOST_MISSES = 3000
"""After this many attempts in a row without a new line, there is taken to be none left."""


@dataclass(frozen=True)
class Request:
    patterns: tuple[str, ...] = ()
    """As --api gives them."""
    given: tuple[Program, ...] = ()
    """The user's own lines."""
    ops: int = 1
    invalid: bool = False
    seed: int = 0
    mode: str | None = None
    plugins: tuple[str, ...] = ()


class Generator(ABC):
    """Its lines depend on its request alone, and never on verdicts, so that a run can be resumed or sharded.

    It need not know of failures: `Thrift` leaves out most of the lines that look like a known one.
    """

    @abstractmethod
    def attempt(self) -> Program | None:
        """One more program, or None if this attempt gave none. It may repeat an earlier one."""

    def lines(self, is_wanted: Callable[[str], bool] = bool) -> Iterator[str]:
        """Distinct, and without end unless there are only few."""
        seen, misses = set[int](), 0
        while misses < _MOST_MISSES:
            program = self.attempt()
            line = format_program(program) if program else None
            if line is None or hash(line) in seen or not is_wanted(line):
                misses += 1
                continue
            seen.add(hash(line))
            misses = 0
            yield line
