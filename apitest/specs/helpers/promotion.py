"""Paddle's rules for the dtype of an operation on two operands.

They are those of its guide to implicit type promotion: tensors of different dtypes mix only if both
are floats, if one is complex, or if one has no dimensions.
"""

from typing import Any

from apitest.specs.toolkit import Tensor, is_inexact, torch

_KINDS = (bool, int, float, complex)


def _kind(value: Any) -> int:
    """A place in `_KINDS`."""
    if not torch.is_tensor(value):
        return _KINDS.index(type(value))
    if is_inexact(value):
        return _KINDS.index(complex if value.is_complex() else float)
    return _KINDS.index(bool if value.dtype == torch.bool else int)


def _with_number(x: Tensor, number: Any) -> Any:
    if _kind(number) <= _kind(x):
        return x.dtype
    if isinstance(number, complex):
        return torch.promote_types(x.dtype, torch.complex64)
    return torch.float32 if isinstance(number, float) else torch.int64


def common_dtype(x: Tensor, y: Any) -> Any:
    if not torch.is_tensor(y):
        return _with_number(x, y)
    if x.dtype == y.dtype:
        return x.dtype
    kinds = {_kind(x), _kind(y)}
    if x.ndim and y.ndim:
        if kinds != {_KINDS.index(float)} and _KINDS.index(complex) not in kinds:
            raise TypeError(f"{x.dtype} and {y.dtype} have no common dtype")
    elif len(kinds) == 1 and x.ndim != y.ndim:
        return x.dtype if x.ndim else y.dtype
    return torch.promote_types(x.dtype, y.dtype)


def promoted(x: Tensor, y: Any) -> tuple[Tensor, Any]:
    """Both in their common dtype. A Python number stays one, so that half precision does not round it."""
    dtype = common_dtype(x, y)
    return x.to(dtype), y.to(dtype) if torch.is_tensor(y) else y


def promoted_tensors(x: Tensor, y: Any) -> tuple[Tensor, Tensor]:
    x, y = promoted(x, y)
    return x, y if torch.is_tensor(y) else tensor_of(y, x.dtype)


def widened_tensors(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """For functions that are not operators: there a tensor with no dimensions counts like any other."""
    dtype = common_dtype(x, y) if x.ndim and y.ndim else torch.promote_types(x.dtype, y.dtype)
    return x.to(dtype), y.to(dtype)


def tensor_of(number: Any, dtype: Any) -> Tensor:
    """A Python number converted as a cast would, where `torch.tensor` refuses one that does not fit."""
    is_int64 = isinstance(number, int) and -(2**63) <= number < 2**63
    wide = torch.complex128 if isinstance(number, complex) else torch.int64 if is_int64 else torch.float64
    return torch.tensor(number, dtype=wide).to(dtype)
