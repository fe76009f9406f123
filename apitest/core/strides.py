"""Where the elements of a strided tensor lie, and tensors whose elements lie far apart."""

import math
from collections.abc import Sequence

import numpy as np

INT32_LIMIT = 1 << 31
"""The first offset that a signed 32-bit integer cannot hold."""
BLOCK = 1 << 10
"""In elements. A tensor that is mostly gaps uses only the blocks at and beside its elements."""
_LEAST_WIDE_SPAN = 1 << 26
_LEAST_SAVING = 16
_ALIGNMENT = 16


def row_major(shape: Sequence[int], step: int = 1) -> tuple[int, ...]:
    """With `step` elements from one to the next along the last axis."""
    return tuple(step * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def column_major(shape: Sequence[int], step: int = 1) -> tuple[int, ...]:
    return row_major(shape[::-1], step)[::-1]


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """Elements from the first to the last, gaps included."""
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides)) if all(shape) else 0


def offsets(shape: Sequence[int], strides: Sequence[int]) -> np.ndarray:
    """Of each element, in the tensor's shape."""
    indices = np.indices(shape, np.int64, sparse=True)
    return sum((index * stride for index, stride in zip(indices, strides)), np.zeros(shape, np.int64))


def used_elements(shape: Sequence[int], strides: Sequence[int]) -> int:
    """An upper bound on the elements of the blocks that hold the tensor, and of the blocks beside those."""
    pieces = math.prod(size for size, stride in zip(shape, strides) if stride > 4 * BLOCK)
    length = span(shape, [stride if stride <= 4 * BLOCK else 0 for stride in strides])
    return pieces * (length + 4 * BLOCK)


def is_mostly_gaps(shape: Sequence[int], strides: Sequence[int] | None) -> bool:
    """Whether the span is large, and far more than the elements need."""
    if not strides:
        return False
    return span(shape, strides) >= max(_LEAST_WIDE_SPAN, _LEAST_SAVING * used_elements(shape, strides))


def far_strides(shape: Sequence[int], axis: int) -> tuple[int, ...] | None:
    """Strides with which the last index of `axis` is just past 2^31 elements, and the other axes are dense.

    None if that axis has under three elements. Its stride would not fit in 32 bits then, and Triton would
    compute in 64.
    """
    if shape[axis] < 3 or not all(shape):
        return None
    others = [1 if at == axis else size for at, size in enumerate(shape)]
    strides = list(row_major(others))
    strides[axis] = _ALIGNMENT * math.ceil(INT32_LIMIT / (_ALIGNMENT * (shape[axis] - 1)))
    return tuple(strides) if is_mostly_gaps(shape, strides) else None
