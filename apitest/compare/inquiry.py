"""The open disputes of one comparison, and the reruns that measure what could explain them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.sides import Rerun, Sides
from apitest.compare.tolerance import scale_of
from apitest.core.outcome import Outcome
from apitest.core.pattern import Pattern
from apitest.core.roles import RERUN
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import Inputs

LARGE = 2**18
"""The input elements from which a rerun is costly."""


@dataclass
class Inquiry:
    case: Case
    inputs: Inputs
    baseline: Outcome
    sides: Sides
    disputes: list[Dispute] = field(default_factory=list)
    widens: bool = True
    """False once the baseline has failed to run in float64."""

    def open(self) -> list[Dispute]:
        return [dispute for dispute in self.disputes if dispute.index.size]

    def open_gradients(self) -> list[Dispute]:
        return [dispute for dispute in self.open() if dispute.is_gradient]

    def open_in(self, outcome: Outcome) -> Iterator[tuple[Dispute, np.ndarray]]:
        """Each open dispute, with its tensor in another run."""
        for dispute in self.open():
            if (values := dispute.values_in(outcome)) is not None:
                yield dispute, values

    def upstream(self) -> dict[str, HostTensor]:
        """The gradients that flow in. None matter once only outputs are in dispute."""
        upstream, outputs = self.inputs.upstream, self.baseline.outputs
        return upstream(outputs) if upstream and outputs and self.open_gradients() else {}

    @cached_property
    def upstream_scale(self) -> float:
        return max((scale_of(gradient.values) for gradient in self.upstream().values()), default=0.0)

    def input_of(self, dispute: Dispute) -> np.ndarray:
        """The flat values of the input whose gradient is in dispute."""
        slot = next(slot for slot in self.case.slots if slot.name == dispute.name)
        return self.inputs.tensors[slot.index].values.reshape(-1)

    def widened(self, change: nudges.Change | None = None, only: int | str | None = None) -> Inputs:
        """The inputs, in float64 if the baseline takes that."""
        return nudges.altered(self.case, self.inputs, change, self.widens, only)

    def run_wide(
        self, change: nudges.Change | None = None, only: int | str | None = None, case: Case | None = None
    ) -> Outcome:
        """The baseline in float64, on inputs altered by `change`."""
        case, inputs = case or self.case, self.widened(change, only)
        if self.widens and not any(slot.differentiable for slot in case.slots):
            case = case.with_arguments(_in_double_precision)
        if change and only is None and self.widens:
            inputs = nudges.also_between_calls(inputs, change)
        return self.run(replace(inputs, pattern=inputs.pattern or self._pattern_in_dispute), case)

    @cached_property
    def _pattern_in_dispute(self) -> Pattern | None:
        """A reference's gradients do not depend on each other, so a large call computes only those needed.

        It is chosen once: another pattern may change the order of a sum, and that would look like a movement.
        """
        case, disputed = self.case, self.open_gradients()
        is_plain_call = case.is_lone_call and not (case.is_second_order or case.step.api.differentiates)
        if not (self.sides.trusted and is_plain_call and case.input_size >= LARGE) or len(disputed) > 1:
            return None
        return Pattern("input", disputed[0].name) if disputed else Pattern("no-gradient")

    def run(self, inputs: Inputs, case: Case | None = None) -> Outcome:
        """The baseline."""
        outcome = _rerun(self.sides.baseline, case or self.case, inputs)
        if outcome.failure and outcome.failure.kind == "oom":
            # Without this run the difference can be neither excused nor blamed.
            raise MemoryError(outcome.failure.message)
        return outcome

    def run_subject(self, inputs: Inputs) -> Outcome:
        return _rerun(self.sides.subject, self.case, inputs)


def _rerun(side: Rerun, case: Case, inputs: Inputs) -> Outcome:
    case.enter(RERUN)
    outcome = side(case, inputs)
    case.enter("compare")
    return outcome


def _in_double_precision(step: Step) -> dict[str, Any]:
    """A table such as a window takes its precision from an argument."""
    return {"dtype": "float64"} if "float32" in str(step.arguments.get("dtype")) else {}
