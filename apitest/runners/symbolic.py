"""`to_static` with symbolic dimensions."""

from collections.abc import Callable
from typing import Any

import paddle

from apitest.cases.case import Case
from apitest.cases.values import Values
from apitest.core.outcome import Failure, Outcome
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.static import StaticRunner

_CHOICES: dict[str, Callable[[Slot, int], bool]] = {
    "all": lambda slot, axis: True,
    "leading": lambda slot, axis: axis == 0,
    "batch": lambda slot, axis: axis == 0 and slot.index == 0,
    "none": lambda slot, axis: False,
}
"""Which dimensions to leave unknown. Many APIs demand that some are known, such as the channels."""


def declared_shapes(case: Case, choice: str) -> tuple[tuple[int, ...], ...]:
    """Of the inputs, with -1 for each size that one of `_CHOICES` leaves unknown."""
    is_symbolic = _CHOICES[choice]
    if case.is_lone_call and case.step.api.method == "shape":
        # It reports an unknown size as -1, by design.
        return tuple(slot.shape for slot in case.slots)
    # Sizes 0 and 1 decide broadcasting and squeezing, and a tensor that stands for a list has a set length.
    return tuple(
        tuple(
            -1 if size > 1 and not slot.domain.plain and is_symbolic(slot, axis) else size
            for axis, size in enumerate(slot.shape)
        )
        for slot in case.slots
    )


class SymbolicRunner(StaticRunner):
    """Falls back on fewer symbols only if the API refuses as it is traced. Any later error counts."""

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        choices: dict[tuple[tuple[int, ...], ...], str] = {}
        for name in _CHOICES:
            shapes = declared_shapes(case, name)
            choices.setdefault(shapes, name if any(-1 in shape for shape in shapes) else "none")
        refusal = None
        for shapes, name in choices.items():
            self._declared, self._traced = shapes, False
            outcome = super().run(case, inputs)
            outcome.figures["dynamic_shapes"] = name
            if self._traced or not outcome.failure or outcome.failure.kind != "error":
                break
            refusal = outcome.failure
        if refusal and self._traced:
            outcome.figures["more_symbols_refused"] = refusal.message[:300]
            if name == "none" and not outcome.failure:
                message = f"it can be traced only with known sizes: {refusal.message}"
                outcome.failure = Failure(refusal.stage, "unsupported", message)
        return outcome

    def input_spec(self, tensors: list[Any]) -> Any:
        specs = [
            paddle.static.InputSpec(shape, tensor.dtype, stop_gradient=tensor.stop_gradient)
            for shape, tensor in zip(self._declared, tensors)
        ]
        return [specs] if specs else None

    def results(self, case: Case, values: Values) -> Results:
        self._traced = True
        return super().results(case, values)
