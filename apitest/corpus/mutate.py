"""Derive new config lines, and keep those that the references take for valid."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from apitest.config.printer import format_program
from apitest.config.program import Program
from apitest.corpus.calls import elements
from apitest.corpus.mutations import LARGEST, MUTATIONS, Attempt

if TYPE_CHECKING:
    from apitest.corpus.probe import Probe

MOST_ELEMENTS_TO_TRY = 1 << 22


class Mutator:
    """Without a probe, each change is made in its likeliest way, and nothing is checked."""

    def __init__(self, kind: str, probe: "Probe | None") -> None:
        self._kind, self._probe = kind, probe
        self.counts: Counter[str] = Counter()
        """Mutants that were `checked` and `unchecked`, and changes `rejected` however they were made."""
        self._validity: dict[str, bool | None] = {}

    def mutants(self, programs: Iterable[Program]) -> Iterator[str]:
        for program in programs:
            for attempts in filter(None, MUTATIONS[self._kind](program)):
                for attempt in attempts:
                    line = format_program(attempt.program)
                    if is_new := line not in self._validity:
                        self._validity[line] = self._is_valid(attempt)
                    if (valid := self._validity[line]) is not False:
                        if is_new:
                            self.counts["checked" if valid else "unchecked"] += 1
                            yield line
                        break
                else:
                    self.counts["rejected"] += 1

    def _is_valid(self, attempt: Attempt) -> bool | None:
        """None where there is no telling."""
        probe, tried = self._probe, attempt.models or (attempt.program,)
        if not probe or elements(tried[-1]) > MOST_ELEMENTS_TO_TRY:
            return None
        sizes = []
        for program in tried:
            trial = probe.trial(program, backward=not attempt.models)
            if not trial.valid:
                return trial.valid
            sizes.append(trial.elements)
        return not attempt.models or _result_would_fit(attempt, *sizes)


def _result_would_fit(attempt: Attempt, smaller: int, larger: int) -> bool:
    """Extrapolates from the two models: the outer product of two big vectors fits no machine."""
    first, second = map(elements, attempt.models)
    if not 0 < smaller < larger or second <= first:
        return True
    power = math.log(larger / smaller) / math.log(second / first)
    return math.log(larger) + power * math.log(elements(attempt.program) / second) <= math.log(LARGEST)
