"""The script for `--mode layout`: the same calls on views and on contiguous tensors."""

from dataclasses import replace
from functools import cached_property

from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.runners.views import LAYOUTS, has_layout
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.script import Script, Side
from apitest.triage.repro.source import Block

_AS_IT_IS = ["def as_it_is(tensor, strides, offset):", "    return tensor"]
_AS_VIEW = '''def as_view(tensor, strides, offset):
    """The same values, between other elements of a larger buffer."""
    values = tensor.numpy()
    places = offset + np.tensordot(strides, np.indices(values.shape), 1).astype(int)
    memory = np.full(places.max() + 4, {gap} if values.dtype.kind in "fc" else 1, values.dtype)
    memory[places] = values
    buffer = paddle.to_tensor(memory)
    view = paddle.as_strided(buffer, values.shape, strides, offset * values.itemsize).detach()'''
_WRITABLE = '''class Writable(paddle.autograd.PyLayer):
    """A leaf's own memory, in a tensor that may be overwritten. A clone would be contiguous."""

    @staticmethod
    def forward(context, leaf, alias):
        return alias()

    @staticmethod
    def backward(context, gradient):
        return gradient'''
_MEMORY_CHECK = [
    "for view, buffer, memory, places in views:",
    "    memory[places] = view.numpy()",
    '    np.testing.assert_array_equal(buffer.numpy(), memory, "a write missed the view, or left it")',
]


class Layout(Script):
    """As `ViewRunner` does it."""

    run_parameters = "function, lay_out"

    @property
    def _checks_memory(self) -> bool:
        return self.found["symptom"] == "property"

    def subject(self) -> Side:
        return Side(self.evidence.runner, "call, as_view")

    def baseline(self) -> Side:
        return Side("contiguous", "call, as_it_is")

    @cached_property
    def leaves(self) -> list[Slot]:
        return [] if self._checks_memory and not self.thorough else super().leaves

    @cached_property
    def runs_backward(self) -> bool:
        return super().runs_backward or (
            self._checks_memory and self.thorough and bool(self.evidence.leaves())
        )

    def definitions(self) -> list[Block]:
        blocks = [[_AS_VIEW.format(gap="np.nan"), "    return view"], _AS_IT_IS]
        if self._checks_memory:
            # Arithmetic that strays into a gap would leave a NaN as it was.
            kept = "    views.append((view, buffer, memory, places))"
            blocks = [["views = []"], [_AS_VIEW.format(gap=-2.5), kept, "    return view"]]
        if any(map(self.case.is_written, self.leaves)):
            blocks.append([_WRITABLE])
        return blocks

    def input(self, slot: Slot, tensor: HostTensor) -> str:
        text = super().input(slot, replace(tensor, strides=None))
        if not has_layout(tensor):
            return text
        if tensor.strides and self.evidence.runner == "transposed" and not self.case.is_written(slot):
            return f"lay_out({text}, {list(tensor.strides)}, 0)"
        return self._laid_out(text, tensor)

    def writable(self, leaf: str) -> str:
        return f"Writable.apply({leaf}, {leaf}.detach)"

    def before_backward(self, root: str, gradient: HostTensor) -> Block:
        if not has_layout(gradient):
            return []
        hook = f"{root}.register_hook(lambda gradient: {self._laid_out('gradient', gradient)})"
        return [f"if not {root}.stop_gradient:", f"    {hook}"]

    def calls(self, call: Block) -> Block:
        return [*super().calls(call), *_MEMORY_CHECK] if self._checks_memory else super().calls(call)

    def _laid_out(self, expression: str, tensor: HostTensor) -> str:
        strides, offset = LAYOUTS[self.evidence.runner](tensor.values.shape)
        return f"lay_out({expression}, {list(strides)}, {offset})"


def layout(evidence: Evidence, thorough: bool) -> Script:
    if evidence.runner in LAYOUTS:
        return Layout(evidence, thorough)
    contiguous = evidence.inputs.changed(lambda _, tensor: replace(tensor, strides=None))
    return Script(replace(evidence, inputs=contiguous), thorough)
