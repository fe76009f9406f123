"""Carry the limits of a call's indices, labels and lengths back to the inputs of its program."""

from collections.abc import Iterator
from typing import Any

from apitest.cases.step import Step
from apitest.config.call import find
from apitest.config.program import Ref
from apitest.inputs.draw import Limits
from apitest.inputs.generate import InputSource
from apitest.inputs.invalid import FAR_FOR_INT64
from apitest.programs.first_run import FirstRun
from apitest.programs.origins import Origins


def limits_of_inputs(run: FirstRun, results: Any) -> dict[str, Limits]:
    """By name. Of several calls that take one input, the one with the least room decides."""
    found = [pair for step in _needed_steps(run, results) for pair in _traced(run, step)]
    return dict(sorted(found, key=lambda pair: pair[1].too_high or float("inf"), reverse=True))


def _needed_steps(run: FirstRun, results: Any) -> Iterator[Step]:
    """A compiler may drop the others, and so never see their indices."""
    needed = {ref.name for ref in find(Ref, results)}
    for step in reversed(run.steps.values()):
        written = [step.operands[slot.index].name for slot in step.slots if step.is_written(slot)]
        if needed.intersection([step.name, *written]):
            needed.update(ref.name for ref in step.operands)
            yield step


def _traced(run: FirstRun, step: Step) -> Iterator[tuple[str, Limits]]:
    source = InputSource(step.slots, step.args, 0, False, None)
    source.draw_beside([], lambda slot: run.host(step.operands[slot.index]).values)
    for slot, limits in source.limits().items():
        for name, there, here in Origins(run).of(step.operands[slot.index]):
            places = there[here == limits.place % slot.size]
            # A cast to a narrower type could bring the value back into range.
            is_narrowed = slot.dtype.itemsize < run.inputs[name].dtype.itemsize
            if places.size and (slot.dtype.itemsize >= 4 or not is_narrowed):
                marks = (*limits.marks, FAR_FOR_INT64) if is_narrowed else limits.marks
                yield name, limits._replace(marks=marks, place=int(places[0]), statement=step.name)
