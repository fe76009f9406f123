"""Move values between numpy and Paddle, by no kernel that could itself be the one at fault."""

import math
from typing import Any

import numpy as np
import paddle

from apitest.config.call import DtypeArg, Place
from apitest.core.dtypes import DTYPES, OF_NUMPY, DType
from apitest.core.tensors import CHUNK, HostTensor
from apitest.runners import new_memory, padding
from apitest.runners.paddle_sparse import from_sparse, on_pattern_of, to_sparse

_BUILTIN_TYPES = {"bool": bool, "int": int, "float": float, "complex": complex}
_SHORT_NAMES = {"float16": "FP16", "float32": "FP32", "float64": "FP64", "bfloat16": "BF16",
                "float8_e4m3fn": "FP8_E4M3FN", "float8_e5m2": "FP8_E5M2"}  # fmt: skip
_NOT_IN_NUMPY = {getattr(paddle, name): dtype for name, dtype in DTYPES.items() if dtype.storage.name != name}
_BFLOAT16 = DTYPES["bfloat16"]
_initialise = getattr(paddle, "original_init", paddle.Tensor.__init__)
"""Paddle 3.3 wraps the constructor in Python, to take torch's arguments too."""


def to_paddle(tensor: HostTensor, place: Any, needs_gradient: bool = False) -> Any:
    if tensor.sparse:
        result = to_sparse(tensor, lambda values: _dense(tensor, values, place))
    elif tensor.strides is None:
        result = _dense(tensor, tensor.values, place)
    else:
        result = view_into(_dense(tensor, tensor.buffer(), place), tensor)
    result.stop_gradient = not needs_gradient
    return result


def view_into(buffer: Any, layout: HostTensor) -> Any:
    offset_bytes = layout.offset * layout.dtype.itemsize
    return paddle.as_strided(buffer, layout.values.shape, layout.strides, offset_bytes).detach()


def _dense(tensor: HostTensor, values: np.ndarray, place: Any) -> Any:
    if tensor.dtype is _BFLOAT16:
        # Paddle reads uint16 as the bits of bfloat16.
        values = np.asarray(values.view(np.uint32) >> 16, np.uint16)
    elif tensor.dtype.itemsize != values.itemsize:
        return paddle.to_tensor(values, place=place).cast(tensor.dtype.name)
    # What `to_tensor` comes down to, at a third of the cost.
    result = paddle.Tensor.__new__(paddle.Tensor)
    if values.size <= CHUNK:
        _initialise(result, values, place)
        return result
    with new_memory.unfilled():
        _initialise(result, values, place)
    return result


def gradient_for(output: Any, gradient: HostTensor) -> Any:
    """`gradient`, in the layout of the Paddle tensor that it flows into."""
    if output.is_sparse():
        return on_pattern_of(output, gradient.values, lambda values: _dense(gradient, values, output.place))
    return to_paddle(gradient, output.place)


def dtype_of(tensor: Any) -> DType:
    return DTYPES[str(tensor.dtype).removeprefix("paddle.")]


def from_paddle(tensor: Any) -> HostTensor:
    if tensor.is_sparse():
        return from_sparse(tensor, from_paddle)
    if not tensor.is_dense():
        return _from_selected_rows(tensor)
    shape = tuple(tensor.shape)
    if 0 in shape:
        # Paddle leaves some empty results unallocated.
        dtype = dtype_of(tensor)
        return HostTensor(np.empty(shape, dtype.storage), dtype)
    if not tensor._is_initialized():
        raise ValueError(f"Paddle returned a tensor of shape {list(shape)} that holds no memory")
    if padding.is_active():
        padding.check(tensor.data_ptr())
    if tensor.dtype in _NOT_IN_NUMPY:
        dtype = _NOT_IN_NUMPY[tensor.dtype]
        if dtype is _BFLOAT16:
            return HostTensor(np.asarray(tensor.numpy().astype(np.uint32) << 16).view(np.float32), dtype)
        return HostTensor(tensor.cast("float32").numpy(), dtype)
    shareable = math.prod(shape) > CHUNK and tensor.place.is_cpu_place() and tensor.is_contiguous()
    values = np.from_dlpack(tensor.detach()) if shareable else tensor.numpy()
    return HostTensor(values, OF_NUMPY[values.dtype])


def _from_selected_rows(tensor: Any) -> HostTensor:
    """The gradient of a sparse embedding: some rows of a table, which may repeat."""
    selected = tensor.get_selected_rows()
    stored = from_paddle(paddle.to_tensor(np.array(selected.get_tensor()), place="cpu"))
    dense = np.zeros((selected.height(), *stored.values.shape[1:]), stored.values.dtype)
    np.add.at(dense, np.array(selected.rows(), int), stored.values)
    return stored.holding(dense)


def paddle_literal(value: Any, place: Any) -> Any:
    """An argument that is not a tensor, as Paddle takes it."""
    if type(value) is DtypeArg:
        if value.spelling == "VarType":
            return getattr(paddle.base.core.VarDesc.VarType, _SHORT_NAMES.get(value.name, value.name.upper()))
        if value.spelling == "numpy":
            return np.dtype(value.name).type
        return _BUILTIN_TYPES[value.name] if value.spelling == "builtin" else getattr(paddle, value.name)
    if type(value) is Place:
        # A recorded device number means nothing here: a worker has one device.
        return paddle.CPUPlace() if value.device == "cpu" else place
    return value
