"""Paddle's eager mode, given views into larger buffers in place of contiguous tensors."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import paddle

from apitest.cases.case import Case
from apitest.core.outcome import Failure, Outcome
from apitest.core.strides import column_major, row_major
from apitest.core.tensors import HostTensor, same_bits
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.paddle_tensors import to_paddle, view_into
from apitest.specs.toolkit import Violation

Shape = tuple[int, ...]
_MARGIN = 3
"""Elements before and after a view. Odd, so that the view is not aligned for vector loads."""


LAYOUTS: dict[str, Callable[[Shape], tuple[Shape, int]]] = {
    "transposed": lambda shape: (column_major(shape), 0),
    "stepped": lambda shape: (row_major(shape, step=2), _MARGIN),
    "offset": lambda shape: (row_major(shape), _MARGIN),
}
"""The strides and the offset that each layout gives to a shape."""


def has_layout(tensor: HostTensor) -> bool:
    return bool(tensor.values.size) and not tensor.sparse


class ContiguousRunner(DygraphRunner):
    """Ignores the strides that a line names."""

    name = "contiguous"
    kept: tuple[Inputs, Outcome] | None = None
    """One run serves every layout."""

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        return self.kept[1] if self.kept and self.kept[0] is inputs else super().run(case, inputs)

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        return super().upload(replace(tensor, strides=None), slot, needs_gradient)


class _Aliased(paddle.autograd.PyLayer):
    """The same memory and strides as a leaf, in a tensor that may be overwritten. A clone has neither."""

    @staticmethod
    def forward(context: Any, leaf: Any, make_view: Callable[[], Any]) -> Any:
        return make_view()

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return gradient


class ViewRunner(DygraphRunner):
    def __init__(self, layout: str, device: str = "cpu", amp: bool = False) -> None:
        super().__init__(device, amp)
        self.name = layout
        self._written: frozenset[int] = frozenset()
        self._buffers: dict[int, tuple[HostTensor, np.ndarray, Any]] = {}
        """By slot: the layout, what its buffer held at first, and the buffer."""
        self._targets: dict[int, Any] = {}
        """By slot, what stands for a leaf that is overwritten."""

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        self._written = case.written
        try:
            return super().run(case, inputs)
        finally:
            self._buffers, self._targets = {}, {}

    def _laid_out(self, tensor: HostTensor) -> HostTensor:
        strides, offset = LAYOUTS[self.name](tensor.values.shape)
        return replace(tensor, strides=strides, offset=offset)

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        if not has_layout(tensor):
            return super().upload(tensor, slot, needs_gradient)
        is_written = slot.index in self._written
        # A line's own strides get their turn too, but they may overlap, and so cannot be written through.
        if tensor.strides is None or is_written or self.name != "transposed":
            tensor = self._laid_out(tensor)
        memory = tensor.buffer()
        memory = np.append(memory, np.full(_MARGIN, np.nan if tensor.dtype.inexact else 1, memory.dtype))
        if is_written and tensor.dtype.inexact:
            # Arithmetic that strays into a gap would leave a NaN as it was.
            memory[:] = -2.5
            tensor.view_of(memory)[...] = tensor.values
        buffer = super().upload(HostTensor(memory, tensor.dtype), slot, False)
        self._buffers[slot.index] = tensor, self.download(buffer).values.copy(), buffer
        view = view_into(buffer, tensor)
        view.stop_gradient = not needs_gradient
        return view

    def writable(self, case: Case, tensors: list[Any]) -> list[Any]:
        writable = super().writable(case, tensors)
        for index, (layout, _, buffer) in self._buffers.items():
            if writable[index] is not tensors[index]:
                alias = _Aliased.apply(tensors[index], partial(view_into, buffer, layout))
                writable[index] = self._targets[index] = alias
        return writable

    def upstream_for(self, output: Any, gradient: HostTensor) -> Any:
        if has_layout(gradient) and not output.is_sparse():
            # Paddle copies the gradient that it is handed, but passes on what a hook returns.
            output.register_hook(
                lambda flowing: to_paddle(self._laid_out(self.download(flowing)), flowing.place)
            )
        return super().upstream_for(output, gradient)

    def failure(self, stage: str, error: Exception) -> Failure:
        failure = super().failure(stage, error)
        # Only adjacent floats can be read as one complex number. But no caller chooses a gradient's strides.
        if "cannot be as_complex directly" in failure.message and stage.endswith("forward"):
            failure.kind = "unsupported"
        return failure

    def changed_inputs(self, case: Case, inputs: Inputs, tensors: list[Any]) -> list[str]:
        for index, (layout, before, buffer) in self._buffers.items():
            slot, after = case.slots[index], self.download(buffer).values.copy()
            passed = self._targets.get(index, tensors[index])
            if index in self._written and not passed._is_shared_buffer_with(buffer):
                self._require_written_through(slot, layout, after, self.download(passed))
            layout.view_of(after)[...] = layout.view_of(before)
            if not same_bits(after, before):
                raise Violation(
                    f"given a view as {slot.name} ({self.name}), the call wrote to memory outside it"
                )
        return super().changed_inputs(case, inputs, tensors)

    def _require_written_through(
        self, slot: Slot, layout: HostTensor, after: np.ndarray, result: HostTensor
    ) -> None:
        same_form = result.dtype is layout.dtype and result.values.shape == slot.shape
        if same_form and not same_bits(result.values, layout.view_of(after)):
            raise Violation(
                f"given a view as {slot.name} ({self.name}), the call put its result in new memory, "
                "and left the tensor that was viewed without it"
            )
