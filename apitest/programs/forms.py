"""What can be told of a program's values from its steps, without running them again."""

from collections.abc import Iterable
from dataclasses import replace

from apitest.cases.step import Step
from apitest.config.operators import GETITEM
from apitest.config.printer import format_value
from apitest.config.program import Program, Ref


def needing_gradient(steps: Iterable[Step], leaves: Iterable[str]) -> set[str]:
    """The names of the values from which a gradient may flow back to one of `leaves`."""
    names = set(leaves)
    for step in steps:
        if any(slot.differentiable and ref.name in names for slot, ref in zip(step.slots, step.operands)):
            names.add(step.name)
            if step.target:
                names.add(step.operands[step.target.index].name)
    return names


def forms_of(program: Program, steps: list[Step]) -> dict[str, str]:
    """For each computed tensor or number that a call uses, the config text of an input like it."""
    leaves = [name for name, spec in program.inputs().items() if not spec.stop_gradient]
    tracked = needing_gradient(steps, leaves)
    forms: dict[Ref, object] = {}
    for step in steps:
        for slot, ref in zip(step.slots, step.operands):
            is_frozen = slot.dtype.inexact and ref.name not in tracked
            forms.setdefault(ref, replace(slot.spec, stop_gradient=is_frozen))
        forms |= {plain.ref: plain.value for plain in step.plain if type(plain.value) in (int, float, bool)}
    stepped = {step.name for step in steps}
    refs = {name: Ref(name) for name in program.calls()}
    for name, call in program.calls().items():
        # Picking from a list takes no step: later steps refer to the item itself.
        is_pick = call.api == GETITEM and [type(argument) for argument in call.args] == [Ref, int]
        if is_pick and name not in stepped and (items := refs.get(call.args[0].name)):
            refs[name] = Ref(items.name, (*items.path, call.args[1]))
    return {name: format_value(forms[ref]) for name, ref in refs.items() if ref in forms}
