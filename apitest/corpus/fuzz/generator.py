"""What every generator is asked for, and what it gives. Imports no framework."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from collections.abc import Generator as Endless
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random

from apitest.config.printer import format_program
from apitest.config.program import Program
from apitest.core.errors import UsageError
from apitest.corpus.confinement import stream_confined

_MOST_MISSES = 3000
"""After this many attempts in a row without a new line, there is taken to be none left."""
_MOST_DEATHS = 20
"""In a row."""
_SECONDS_AN_ATTEMPT = 60
_ERROR = "#"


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
    include: tuple[str, ...] = ()
    """Only lines that call one of these APIs will be kept."""
    warn: Callable[[str], None] = print


class Generator(ABC):
    """Its lines depend on its request alone, and never on verdicts, so that a run can be resumed or sharded.

    It need not know of failures: `Thrift` leaves out most of the lines that look like a known one.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.number = 0
        """Of the current attempt."""
        self.random = Random()
        """Seeded anew for each attempt."""

    @abstractmethod
    def attempt(self) -> Program | None:
        """One more program, or None if this attempt gave none. It may repeat an earlier one."""

    def attempt_for_another(self, number: int, random: Random) -> Program | None:
        """As a part of another generator, which counts the attempts and seeds them."""
        self.number, self.random = number, random
        return self.attempt()

    def attempts(self, first: int = 0) -> Iterator[str]:
        """Each attempt's line, or an empty one."""
        for self.number in count(first):  # noqa: B020
            self.random.seed(f"{self.request.seed} {self.number}")
            program = self.attempt()
            yield format_program(program) if program else ""

    def lines(self, is_wanted: Callable[[str], bool] = bool) -> Endless[str, None, None]:
        """Distinct, and without end unless there are only few."""
        seen, misses = set[int](), 0
        with closing(self._confined_attempts()) as attempts:
            for line in attempts:
                if line and hash(line) not in seen and is_wanted(line):
                    seen.add(hash(line))
                    misses = 0
                    yield line
                elif (misses := misses + 1) >= _MOST_MISSES:
                    break
        if not seen and self.request.invalid:
            raise UsageError(
                "No invalid line could be made. The references may refuse none of the changes that were "
                "tried, or --include and --exclude may leave nothing."
            )
        if not seen:
            raise UsageError(
                "No line could be made. The references may refuse the given lines, the APIs may not fit "
                "together in a program, or --include and --exclude may leave nothing."
            )

    def _confined_attempts(self) -> Endless[str, None, None]:
        """Odd arguments can crash torch too. Then that attempt is lost, and a new process makes the next."""
        done = deaths = 0
        while deaths < _MOST_DEATHS:
            with closing(stream_confined(partial(self._emit_attempts, done), _SECONDS_AN_ATTEMPT)) as lines:
                for line in lines:
                    if line.startswith(_ERROR):
                        raise RuntimeError("\n".join(["The generator failed:", line, *lines]))
                    done, deaths = done + 1, 0
                    yield line
            done, deaths = done + 1, deaths + 1
        raise RuntimeError(f"The generator's process died {deaths} times in a row.")

    def _emit_attempts(self, first: int, emit: Callable[[str], None]) -> None:
        try:
            for line in self.attempts(first):
                emit(line)
        except (MemoryError, BrokenPipeError):
            raise
        except Exception:
            emit(f"{_ERROR} {traceback.format_exc()}")


class Mixture(Generator):
    """Its parts take turns."""

    def __init__(self, request: Request, parts: list[Generator]) -> None:
        super().__init__(request)
        self._parts = parts

    def attempt(self) -> Program | None:
        turn, place = divmod(self.number, len(self._parts))
        return self._parts[place].attempt_for_another(turn, self.random)
