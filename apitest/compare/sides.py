"""The two sides of a comparison."""

from collections.abc import Callable
from dataclasses import dataclass

from apitest.cases.case import Case
from apitest.core.dtypes import DType
from apitest.core.outcome import Outcome
from apitest.inputs.generate import Inputs

Rerun = Callable[[Case, Inputs], Outcome]


@dataclass(frozen=True)
class Sides:
    """How to run each side again, and what to make of a difference."""

    subject: Rerun
    baseline: Rerun
    trusted: bool
    """Whether the baseline is a reference. If not it is under test, and its gross errors excuse nothing."""
    category: str | None = None
    """In place of the one that the subject's wrong results are filed under."""
    coarsest: DType | None = None
    """Set under autocast, when any step may have run in this precision."""
    tests_baseline: bool = True
    """Of one that is not trusted. If not, the subject may also agree with the baseline's float64 result."""
