"""Which of a program's values share memory in its first run. The reference follows this."""

from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np
import paddle

from apitest.cases.step import Overlap, Step
from apitest.cases.values import Values, items_of
from apitest.config.program import Ref
from apitest.core.strides import offsets


class SharedMemory:
    """Only a call can make two values share memory, so a write is compared with few of the others."""

    def __init__(self, values: Values, inputs: Collection[str]) -> None:
        self._values, self._inputs = values, inputs
        self._order = {name: number for number, name in enumerate(inputs)}
        """In which the values were made."""
        self._groups = {name: {name} for name in inputs}
        """For each name, all that have ever shared memory with it, also through others."""

    def note(self, step: Step, result: Any) -> None:
        """Call this once the step has run. It fills in the step's `overlaps` and `storage`."""
        self._order.setdefault(step.name, len(self._order))
        self._groups.setdefault(step.name, {step.name})
        operands = [(ref.name, self._values.at(ref)) for ref in step.operands]
        made = [(step.name, item) for _, item in items_of(result)]
        made += [operands[slot.index] for slot in step.slots if step.is_written(slot)]
        for (name, item), (other, operand) in product(made, operands):
            if self._groups[name] is not self._groups[other] and share_memory(operand, item):
                self._join(name, other)
        for slot in step.slots:
            own, tensor = step.operands[slot.index], operands[slot.index][1]
            if step.spec.reads_storage and slot.index == 0:
                step.storage = self._owner(own, self._sharing(own, step))
            elif step.is_written(slot):
                sharing = self._sharing(own, step)
                step.overlaps[slot.index] = [_overlap(ref, self._values.at(ref), tensor) for ref in sharing]

    def _join(self, one: str, other: str) -> None:
        smaller, larger = sorted((self._groups[one], self._groups[other]), key=len)
        larger.update(smaller)
        self._groups.update(dict.fromkeys(smaller, larger))

    def _sharing(self, own: Ref, step: Step) -> list[Ref]:
        tensor = self._values.at(own)
        return [
            Ref(name, path)
            for name in sorted(self._groups[own.name] - {step.name}, key=self._order.__getitem__)
            for path, other in items_of(self._values[name])
            if share_memory(tensor, other) and Ref(name, path) != own
        ]

    def _owner(self, own: Ref, sharing: list[Ref]) -> Ref | None:
        """The first to be made owns the memory. None unless `own` is a view."""
        if sharing and own.name not in self._inputs and self._order[sharing[0].name] < self._order[own.name]:
            return sharing[0]
        return None


def share_memory(tensor: Any, other: Any) -> bool:
    if not isinstance(tensor, paddle.Tensor):
        # A torch tensor. Its storage is one Python object for all its views.
        return type(other) is type(tensor) and other.untyped_storage() is tensor.untyped_storage()
    if not isinstance(other, paddle.Tensor):
        return False
    if other is tensor:
        return True
    # Paddle leaves some results unallocated, and raises if asked about their memory.
    has_memory = other.is_dense() and other._is_initialized()
    return has_memory and tensor.is_dense() and other._is_shared_buffer_with(tensor)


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
    return offsets(tuple(tensor.shape), strides).reshape(-1) * tensor.element_size() + start
