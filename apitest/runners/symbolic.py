"""`to_static` with symbolic dimensions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import paddle

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.core.outcome import Failure, Outcome
from apitest.core.shapes import Shapes
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.static import Backend, StaticRunner

_CHOICES: dict[str, Callable[[Slot, int], bool]] = {
    "all": lambda slot, axis: True,
    "leading": lambda slot, axis: axis == 0,
    "batch": lambda slot, axis: axis == 0 and slot.index == 0,
    "none": lambda slot, axis: False,
}
"""Which dimensions to leave unknown. Many APIs demand that some are known, such as the channels."""


def declared_shapes(case: Case, choice: str) -> Shapes:
    """Of the inputs, with -1 for each size that one of `_CHOICES` leaves unknown."""
    is_symbolic = _CHOICES[choice]
    if case.is_lone_call and case.step.api.method == "shape":
        # It reports an unknown size as -1, by design.
        return case.shapes
    # Sizes 0 and 1 decide broadcasting and squeezing, and a tensor that stands for a list has a set length.
    # So has a layer's parameter.
    return tuple(
        tuple(
            -1
            if size > 1 and not (slot.domain.plain or slot.is_of_a_layer) and is_symbolic(slot, axis)
            else size
            for axis, size in enumerate(slot.shape)
        )
        for slot in case.slots
    )


class _Declaration(NamedTuple):
    choice: str
    shapes: Shapes
    refusal: Failure | None
    """Of the choice before it, which has more symbols."""


class SymbolicRunner(StaticRunner):
    """Falls back on fewer symbols only if the API refuses as it is traced. Any later error counts."""

    def __init__(self, backend: Backend, device: str = "cpu", amp: bool = False) -> None:
        super().__init__(backend, device, amp)
        self._chosen: dict[tuple[Step, ...], _Declaration] = {}
        self._declared: Shapes = ()
        self._traced = False

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        source = case.resized_from or case
        if declaration := self._chosen.get(tuple(source.steps)):
            self._declared = declaration.shapes
            return _annotated(super().run(case, inputs), declaration)
        refusal = None
        for shapes, name in _distinct_choices(source).items():
            self._declared, self._traced = shapes, False
            outcome = super().run(case, inputs)
            if self._traced:
                declaration = self._chosen[tuple(source.steps)] = _Declaration(name, shapes, refusal)
                return _annotated(outcome, declaration)
            outcome.figures["dynamic_shapes"] = name
            refusal = outcome.failure
            if refusal is None or refusal.kind != "error":
                break
        return outcome

    def end_case(self) -> None:
        self._chosen.clear()
        super().end_case()

    def declared_shapes(self, case: Case) -> Shapes:
        """Those with which it was traced, or is being traced."""
        declaration = self._chosen.get(tuple(case.steps))
        return declaration.shapes if declaration else self._declared

    def input_spec(self, tensors: list[Any]) -> Any:
        specs = [
            paddle.static.InputSpec(shape, tensor.dtype, stop_gradient=tensor.stop_gradient)
            for shape, tensor in zip(self._declared, tensors)
        ]
        return [specs] if specs else None

    def results(self, case: Case, values: Values) -> Results:
        self._traced = True
        return super().results(case, values)


def _distinct_choices(case: Case) -> dict[Shapes, str]:
    choices: dict[Shapes, str] = {}
    for name in _CHOICES:
        shapes = declared_shapes(case, name)
        choices.setdefault(shapes, name if any(-1 in shape for shape in shapes) else "none")
    return choices


def _annotated(outcome: Outcome, declaration: _Declaration) -> Outcome:
    outcome.figures["dynamic_shapes"] = declaration.choice
    if refusal := declaration.refusal:
        outcome.figures["more_symbols_refused"] = refusal.message[:300]
        if declaration.choice == "none" and not outcome.failure:
            message = f"it can be traced only with known sizes: {refusal.message}"
            outcome.failure = Failure(refusal.stage, "unsupported", message)
    return outcome
