"""A case whose results are another case's gradients, so that its own gradients are second derivatives.

The upstream gradients of the first backward pass become inputs. They get a derivative like any other.
"""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.config.call import TensorSpec
from apitest.config.program import Ref
from apitest.core.outcome import Output
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Domain, Slot
from apitest.inputs.generate import Inputs


def second_order_of(case: Case, inputs: Inputs, outputs: dict[str, Output]) -> tuple[Case, Inputs]:
    """`outputs` are those of `case` on `inputs`."""
    upstream = inputs.flowing(outputs)
    slots = {
        path: _slot_for(len(case.slots) + number, path, gradient)
        for number, (path, gradient) in enumerate(upstream.items())
    }
    added, report = list(slots.values()), case.report
    second = replace(
        case,
        slots=[*case.slots, *added],
        refs=[*case.refs, *[Ref(slot.name) for slot in added]],
        source=case.source.extended(added),
        report=lambda progress: report(progress._replace(order="2")),
        upstream_slots=slots,
        differentiated=[slot for slot in case.slots if slot.differentiable],
    )
    tensors = [*inputs.tensors, *upstream.values()]
    return second, replace(inputs, tensors=tensors, upstream=second.source.draw().upstream)


def _slot_for(index: int, path: str, gradient: HostTensor) -> Slot:
    slot = Slot(index, TensorSpec(gradient.values.shape, gradient.dtype.name))
    slot.param, slot.domain = f"upstream of {path}", Domain(lambda draw: gradient.values)
    slot.differentiable = gradient.dtype.itemsize > 1
    return slot
