"""What reductions, statistics, scans and searches share: axes, ties, and their input domains."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.core.tensors import chunks
from apitest.inputs.domains import derived, ordinary
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.toolkit import Got, Tensor, is_inexact, torch

_LONG = 256


def axes_of(axis: Any, ndim: int) -> list[int]:
    """The axes that a reduction removes, ascending. None and an empty list both mean all."""
    given = [] if axis is None else listed(axis)
    rank = max(ndim, 1)
    if not all(-rank <= item < rank for item in given):
        raise ValueError(f"axis {axis} is out of range for {ndim} dimensions")
    axes = sorted({int(item) % rank for item in given})
    if len(axes) < len(given):
        raise ValueError(f"axis {axis} names a dimension twice")
    return axes if axes and ndim else list(range(ndim))


def as_rows(x: Tensor, axis: Any, keepdim: bool) -> tuple[Tensor, list[int]]:
    """`x` as a matrix with one row for each element of the reduction's result, and that result's shape."""
    axes = axes_of(axis, x.ndim)
    kept = [dim for dim in range(x.ndim) if dim not in axes]
    shape = [1 if dim in axes else size for dim, size in enumerate(x.shape) if keepdim or dim in kept]
    return x.permute(kept + axes).reshape(math.prod(shape), math.prod(x.shape[dim] for dim in axes)), shape


def cast(x: Tensor, dtype: Any) -> Tensor:
    return x if dtype is None else x.to(dtype)


def same(left: Tensor, right: Tensor) -> Tensor:
    return (left == right) | ((left != left) & (right != right))


def offered(got: Got, position: int, like: Tensor, limit: int) -> Tensor | None:
    """Paddle's indices, if they have the size of `like` and are all below `limit`."""
    index = got[position] if got and position < len(got) else None
    if index is None or index.numel() != like.numel() or not like.numel() or is_inexact(index):
        return None
    index = index.reshape(like.shape).long()
    return index if index.min() >= 0 and index.max() < limit else None


def among_ties(x: Tensor, dim: int, index: Tensor, got: Got, position: int) -> Tensor:
    """`index`, with Paddle's choice wherever that points to an equal element of `x`."""
    theirs = offered(got, position, index, x.shape[dim] if x.ndim else 1)
    if theirs is None or torch.equal(theirs, index):
        return index
    return torch.where(same(x.gather(dim, theirs), x.gather(dim, index)), theirs, index)


def reduced_axes(draw: Draw) -> list[int]:
    axis = draw.values(getattr(draw.args, "axis", getattr(draw.args, "dim", None)))
    try:
        given = None if axis is None else [int(i) for item in np.atleast_1d(axis) for i in np.ravel(item)]
        return axes_of(given, draw.ndim)
    except (TypeError, ValueError):
        return list(range(draw.ndim))


def term_count(draw: Draw) -> int:
    """How many elements go into one element of the result."""
    return math.prod(draw.shape[axis] for axis in reduced_axes(draw))


def with_share_of(base: Domain, value: float, share: float) -> Domain:
    """`base`, with about `share` of its elements set to `value`. A tiny tensor is left as it is."""

    def sprinkle(values: np.ndarray, draw: Draw) -> np.ndarray:
        if draw.size < 3 or (math.isnan(value) and not draw.dtype.inexact):
            return values
        values = np.ascontiguousarray(values)
        for _, (piece,) in chunks(values):
            piece[draw.rng.choice(piece.size, math.ceil(piece.size * share), replace=False)] = value
        return values

    return derived(base, sprinkle)


def accumulated(count: Callable[[Draw], int], keep_finite: bool = True) -> Domain:
    """Ordinary values, except for a long sum in half precision.

    There, the roundings of widely spread terms cancel, and a narrow accumulator often goes unseen.
    Terms of like size all round the same way, and then stop adding to it.
    """

    def draw_values(draw: Draw) -> np.ndarray:
        if not draw.dtype.inexact or draw.dtype.eps < 1e-4 or (terms := count(draw)) < _LONG:
            return ordinary.draw(draw)
        scale = 2.0 ** -(terms >> 15).bit_length() if keep_finite and draw.dtype.name == "float16" else 1
        return draw.spread(lambda u: np.where(u < 1 / 16, u * 96 - 3, u * 0.3 + 0.6) * scale)

    return ordinary.but(draw=draw_values)


def _factors(draw: Draw) -> np.ndarray:
    terms = term_count(draw)
    if not draw.dtype.inexact or "int" in str(getattr(draw.args, "dtype", "")):
        share = min(1, 8 / terms)
        sizes = draw.spread(lambda u: np.where(u < share, np.floor(u / share * 5) + 1, 1)).real
    else:
        # The logarithms cancel, so that a product of any length stays near 1.
        width = min(2.8, 8 / math.sqrt(terms))
        sizes = draw.spread(lambda u: np.exp((u - 0.5) * width)).real
    if draw.dtype.kind == "complex":
        return sizes * np.exp(1j * draw.rng.uniform(-np.pi, np.pi, draw.shape))
    if not draw.dtype.name.startswith(("uint", "bool")):
        sizes *= draw.spread(lambda u: np.where(u < 0.4, -1, 1))
    return sizes


def _repeating(draw: Draw, count: int) -> np.ndarray:
    pool = np.ravel(ordinary.draw(draw))[: max(2, count)].copy()
    return pool[draw.rng.integers(0, pool.size, draw.shape, np.int32)]


def repeating(distinct: Callable[[Draw], int]) -> Domain:
    """Ordinary values, of which only so many are distinct."""
    return ordinary.but(draw=lambda draw: _repeating(draw, distinct(draw)))


summands = accumulated(term_count)
averaged = accumulated(term_count, keep_finite=False)
factors = ordinary.but(draw=_factors)
with_zeros = with_share_of(ordinary, 0, 1 / 3)
with_nans = with_share_of(ordinary, math.nan, 1 / 5)
