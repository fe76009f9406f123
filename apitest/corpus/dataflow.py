"""Follow a script's tensors from call to call, by identity. It keeps none alive and reads no values."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import paddle

from apitest.cases.values import items_of
from apitest.config.call import Call, map_leaves
from apitest.config.operators import SETITEM
from apitest.corpus.pieces import Cutter, Memory, Node, Value
from apitest.programs.memory import share_memory
from apitest.specs.registry import load_specs

_FROM_DATA = ("paddle.to_tensor", "paddle.as_tensor", "paddle.asarray")
_Key = tuple[int, bool]
"""A tensor's id, and whether no_grad hides that it wants a gradient. It is then another value."""


@dataclass(slots=True)
class _Known:
    reference: "weakref.ref[Any]"
    value: Value
    form: tuple[Any, ...]
    version: int
    """Paddle's count of the writes to its memory."""
    seen_at: int


class Dataflow:
    def __init__(self, ops: int, emit: Callable[[str], None]) -> None:
        self._ops, self._emit, self._specs = ops, emit, load_specs()
        self._process = -1
        self._start_in_this_process()

    def _start_in_this_process(self) -> None:
        """A forked process leaves the waiting calls to its parent, whose threads may hold the lock."""
        if self._process != os.getpid():
            self._process, self._lock = os.getpid(), threading.RLock()
            self._cutter = Cutter(self._ops, self._emit)
            self._known: dict[_Key, _Known] = {}

    def values_of(self, tensors: list[Any]) -> list[Value]:
        """Of a call's operands, before it runs."""
        self._start_in_this_process()
        with self._lock:
            return [self._value_of(tensor) for tensor in tensors]

    def note_untraced_use(self, arguments: Any) -> None:
        def note(leaf: Any) -> None:
            if known := self._known.get((id(leaf), False)):
                known.value.used_elsewhere = True

        # A list may hold itself.
        with suppress(RecursionError):
            map_leaves(note, arguments)

    def add(self, call: Call, length: int, tensors: list[Any], operands: list[Value], result: Any) -> None:
        with self._lock:
            given = {id(tensor): (tensor, value) for tensor, value in zip(tensors, operands)}
            written = {
                key: value
                for key, (tensor, value) in given.items()
                if (tensor is tensors[0] and _is_in_place(call.api)) or self._has_new_version(tensor)
            }
            made = {
                id(item): (item, _value_made(item, path, list(given.values())))
                for path, item in items_of(result)
                if isinstance(item, paddle.Tensor) and id(item) not in written
            }
            for key, (tensor, value) in (given | made).items():
                if key in written or key in made:
                    self._remember(tensor, value)
            node = Node(call, length, operands, [value for _, value in made.values()], [*written.values()])
            self._cutter.add(node, alone=not (made or written) or self._stands_for_data(call, tensors))

    def finish(self) -> None:
        self._start_in_this_process()
        with self._lock:
            self._cutter.finish()

    def _stands_for_data(self, call: Call, tensors: list[Any]) -> bool:
        """Its result is better an input, for which a sweep draws valid values and edge values."""
        spec = self._specs.get(call.api)
        if spec and spec.uninitialised:
            return True
        return not tensors and (call.api in _FROM_DATA or bool(spec and spec.random))

    def _value_of(self, tensor: Any) -> Value:
        key = _key_of(tensor)
        if key[1] and (original := self._known.get((id(tensor), False))):
            original.value.used_elsewhere = True
        if known := self._known.get(key):
            is_explained = known.value.memory.last_write >= known.seen_at
            if known.form == _form_of(tensor) and (is_explained or known.version == _version_of(tensor)):
                known.version, known.seen_at = _version_of(tensor), self._cutter.count
                return known.value
            # Something that is not traced has changed it, such as an assignment to stop_gradient.
            known.value.used_elsewhere = True
        return self._remember(tensor, Value())

    def _has_new_version(self, tensor: Any) -> bool:
        known = self._known.get(_key_of(tensor))
        return known is not None and known.version != _version_of(tensor)

    def _remember(self, tensor: Any, value: Value) -> Value:
        key, table = _key_of(tensor), self._known

        def forget(_: object) -> None:
            value.is_alive = False
            table.pop(key, None)

        if (old := table.get(key)) and old.value is not value:
            old.value.is_alive = False
        reference = weakref.ref(tensor, forget)
        table[key] = _Known(reference, value, _form_of(tensor), _version_of(tensor), self._cutter.count + 1)
        return value


def _is_in_place(api: str) -> bool:
    """Some of these do not raise the tensor's version."""
    return api == SETITEM or (api.endswith("_") and not api.endswith("__"))


def _value_made(tensor: Any, path: tuple[int, ...], given: list[tuple[Any, Value]]) -> Value:
    base = next((value for operand, value in given if share_memory(tensor, operand)), None)
    return Value(base.memory if base else Memory(), path=path, base=base)


def _key_of(tensor: Any) -> _Key:
    return id(tensor), not (tensor.stop_gradient or paddle.is_grad_enabled())


def _form_of(tensor: Any) -> tuple[Any, ...]:
    return tuple(tensor.shape), tensor.dtype, tensor.stop_gradient


def _version_of(tensor: Any) -> int:
    return tensor.inplace_version if tensor.is_dense() else 0
