"""Find the call with which a program starts to fail, by running its beginnings.

Returning an intermediate value can undo a fusion, so a beginning returns only what the rest would use.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.config.call import find
from apitest.config.program import Ref


def beginning(case: Case, length: int) -> Case:
    """The first steps, on the same inputs."""
    if length == len(case.steps):
        return case
    kept, rest = case.steps[:length], case.steps[length:]
    made = {step.name for step in kept}
    made.update(case.refs[index].name for index in case.written)
    later = [*(ref for step in rest for ref in step.operands), *find(Ref, case.results)]
    results = tuple(dict.fromkeys(ref for ref in later if ref.name in made))
    resized_from = case.resized_from and beginning(case.resized_from, length)
    return replace(case, steps=kept, results=results or Ref(kept[-1].name), resized_from=resized_from)


def first_failing_step(case: Case, fails: Callable[[Case], bool]) -> Step:
    """The whole case is known to fail."""
    lengths = range(1, len(case.steps))
    return case.steps[bisect_left(lengths, True, key=lambda length: fails(beginning(case, length)))]
