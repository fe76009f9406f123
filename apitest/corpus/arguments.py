"""Describe the live arguments of a Paddle call as a config line's, without reading any tensor's values."""

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle

from apitest.config.call import Call, DtypeArg, Instance, Place, TensorSpec
from apitest.config.parser import MAX_DEPTH, MAX_LENGTH
from apitest.config.printer import format_call
from apitest.core.dtypes import DTYPES
from apitest.runners.paddle_tensors import paddle_literal

MOST_ITEMS = 256
"""More plain values than this in one argument are data, of which a loop would give a new line each turn."""
_AS_THEY_ARE = frozenset({type(None), bool, int, float, complex, str, type(...)})
_PLACES = (paddle.base.core.Place, paddle.CPUPlace, paddle.CUDAPlace, paddle.XPUPlace, paddle.CustomPlace)
_NAME_OF = {getattr(paddle, name): name for name in DTYPES if hasattr(paddle, name)}
_DTYPE_TYPES = (paddle.base.core.DataType, paddle.base.core.VarDesc.VarType)


class Indescribable(Exception):
    """A config line has no way to write this argument."""


InstanceOf = Callable[[Any], Instance | None]
"""Says how a line makes a live object. None for a value that is no such object."""


def reason_of(error: Exception) -> str:
    """Why a call got no line."""
    return str(error) if isinstance(error, Indescribable) else type(error).__name__


def describe_call(
    api: str, args: tuple[Any, ...], kwargs: dict[str, Any], instance_of: InstanceOf = lambda value: None
) -> tuple[Call, list[Any]]:
    """Also gives the tensors themselves, in the order of `Call.tensors`."""
    describer = _Describer(api.startswith("paddle.sparse."), instance_of)
    positional = tuple([describer.describe(value) for value in args])
    # A name labels the result, and layers number theirs, which would make every call distinct.
    named = {key: describer.describe(value) for key, value in kwargs.items() if key != "name"}
    return Call(api, positional, named), describer.tensors


def line_of(call: Call) -> str:
    if len(line := format_call(call)) > MAX_LENGTH:
        raise Indescribable("a long list")
    return line


class _Describer:
    """A recursive closure would be a reference cycle, and would keep the script's tensors alive."""

    def __init__(self, takes_sparse: bool, instance_of: InstanceOf) -> None:
        self._takes_sparse, self._instance_of = takes_sparse, instance_of
        self.tensors: list[Any] = []

    def describe(self, value: Any, depth: int = 1) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        if isinstance(value, paddle.Tensor):
            self.tensors.append(value)
            return _tensor(value, self._takes_sparse)
        if depth >= MAX_DEPTH - 2:
            raise Indescribable("a deeply nested list")
        if isinstance(value, list | tuple | range):
            if len(value) > MOST_ITEMS and not isinstance(value[0], paddle.Tensor):
                raise Indescribable("a long list")
            items = [self.describe(item, depth + 1) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        if type(value) is slice:
            return slice(*self.describe((value.start, value.stop, value.step), depth))
        return self._instance_of(value) or _other(value)


def _tensor(tensor: Any, takes_sparse: bool) -> TensorSpec:
    shape, dtype = tuple(tensor.shape), _NAME_OF.get(tensor.dtype)
    if dtype is None or min(shape, default=0) < 0:
        raise Indescribable("a tensor without a shape or a numeric dtype")
    # Under no_grad not even a parameter wants a gradient.
    stopped = DTYPES[dtype].inexact and (tensor.stop_gradient or not paddle.is_grad_enabled())
    if not tensor.is_dense():
        if takes_sparse and tensor.is_sparse():
            return TensorSpec(shape, dtype, stop_gradient=stopped)
        raise Indescribable("a sparse or distributed tensor")
    if tensor.is_contiguous():
        return TensorSpec(shape, dtype, stop_gradient=stopped)
    strides = tuple(tensor.get_strides())
    is_writable = len(strides) == len(shape) and min(strides, default=0) >= 0
    return TensorSpec(shape, dtype, False, strides if is_writable else None, stop_gradient=stopped)


def _other(value: Any) -> Any:
    if isinstance(value, np.generic) and type(plain := value.item()) in _AS_THEY_ARE:
        return plain
    if isinstance(value, _PLACES):
        is_cpu = isinstance(value, paddle.CPUPlace) or (type(value) is _PLACES[0] and value.is_cpu_place())
        return Place("cpu") if is_cpu else Place("gpu", 0)
    if isinstance(value, np.dtype):
        value = value.type
    if isinstance(value, type):
        if value in (bool, int, float, complex):
            return DtypeArg(value.__name__, "builtin")
        if issubclass(value, np.generic) and (name := value.__name__.rstrip("_")) in DTYPES:
            return DtypeArg(name, "numpy")
    if isinstance(value, _DTYPE_TYPES):
        if value in _NAME_OF:
            return DtypeArg(_NAME_OF[value])
        for name in _NAME_OF.values():
            if _old_style(name) == value:
                return DtypeArg(name, "VarType")
    raise Indescribable(f"a value of type {type(value).__name__}")


def _old_style(name: str) -> Any:
    try:
        return paddle_literal(DtypeArg(name, "VarType"), None)
    except AttributeError:
        return None
