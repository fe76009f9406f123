"""Which of a program's values share memory in its first run. The reference follows this."""

from collections.abc import Container
from typing import Any

import numpy as np
import paddle

from apitest.cases.step import Overlap, Step
from apitest.cases.values import Values, items_of
from apitest.config.program import Ref


def note_shared_memory(step: Step, values: Values, inputs: Container[str]) -> None:
    """Call this once the step has run, and before its result is among the values."""
    for slot in step.slots:
        is_storage = step.spec.reads_storage and slot.index == 0
        if not (is_storage or step.is_written(slot)):
            continue
        own = step.operands[slot.index]
        tensor = values.at(own)
        sharing = {
            ref: other
            for name, value in values.items()
            for path, other in items_of(value)
            if (ref := Ref(name, path)) != own and name != step.name and share_memory(tensor, other)
        }
        if is_storage:
            # Values are in the order in which they were made, so the first owns the memory.
            first = next(iter(sharing), None)
            is_view = (
                first
                and own.name not in inputs
                and list(values).index(first.name) < list(values).index(own.name)
            )
            step.storage = first if is_view else None
        else:
            step.overlaps[slot.index] = [_overlap(ref, other, tensor) for ref, other in sharing.items()]


def share_memory(tensor: Any, other: Any) -> bool:
    if not isinstance(tensor, paddle.Tensor):
        # A torch tensor. Its storage is one Python object for all its views.
        return type(other) is type(tensor) and other.untyped_storage() is tensor.untyped_storage()
    if not isinstance(other, paddle.Tensor):
        return False
    return other is tensor or (
        other.is_dense() and tensor.is_dense() and other._is_shared_buffer_with(tensor)
    )


def _overlap(ref: Ref, other: Any, tensor: Any) -> Overlap:
    if other is tensor:
        return Overlap(ref)
    ours, theirs = _addresses(tensor), _addresses(other)
    order = np.argsort(ours)
    shared = np.flatnonzero(np.isin(theirs, ours))
    return Overlap(ref, shared, order[np.searchsorted(ours, theirs[shared], sorter=order)])


def _addresses(tensor: Any) -> np.ndarray:
    if isinstance(tensor, paddle.Tensor):
        strides, start = tensor.strides, tensor.offset
    else:
        strides, start = tensor.stride(), tensor.storage_offset() * tensor.element_size()
    offsets = np.zeros((), np.int64)
    for size, stride in zip(tensor.shape, strides):
        offsets = np.add.outer(offsets, np.arange(size) * stride)
    return offsets.reshape(-1) * tensor.element_size() + start
