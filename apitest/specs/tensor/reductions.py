"""Sums, products, extremes and logical reductions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import nonzero, ordinary
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.reducing import (
    accumulated,
    as_rows,
    averaged,
    axes_of,
    cast,
    factors,
    reduced_axes,
    summands,
    with_share_of,
    with_zeros,
)
from apitest.specs.toolkit import Tensor, api, floating, is_inexact, torch, widened


def _summable(x: Tensor, dtype: Any = None) -> Tensor:
    return cast(x, dtype or (torch.int64 if x.dtype in (torch.bool, torch.int32) else None))


@api("sum", x=summands)
def total(x: Tensor, axis: Any, dtype: Any, keepdim: Any) -> Tensor:
    if isinstance(dtype, bool):
        # The documented second order: sum(x, axis, keepdim, dtype).
        keepdim, dtype = dtype, getattr(torch, keepdim) if isinstance(keepdim, str) else keepdim or None
    if isinstance(keepdim, str):
        raise RuntimeError("keepdim is no dtype, unless the argument before it is a bool")
    x = _summable(x, dtype)
    return x.sum(axes_of(axis, x.ndim), bool(keepdim), dtype=x.dtype)


@api("nansum", x=with_share_of(summands, math.nan, 1 / 5))
def nansum(x: Tensor, axis: Any, dtype: Any, keepdim: bool) -> Tensor:
    return total(x.masked_fill(x.isnan(), 0), axis, dtype, keepdim)


@api("mean", x=averaged)
def mean(x: Tensor, axis: Any, keepdim: bool, dtype: Any = None) -> Tensor:
    x, axes = cast(x, dtype), axes_of(axis, x.ndim)
    return x.mean(axes, keepdim) if is_inexact(x) else x.double().mean(axes, keepdim).to(x.dtype)


@api("nanmean", x=with_share_of(averaged, math.nan, 1 / 5))
def nanmean(x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    return widened(x).nanmean(axes_of(axis, x.ndim), keepdim).to(x.dtype)


@api("prod", x=factors)
def prod(x: Tensor, axis: Any, keepdim: bool, dtype: Any) -> Tensor:
    rows, shape = as_rows(cast(x, dtype), axis, keepdim)
    return widened(rows).prod(1).reshape(shape).to(rows.dtype)


def _extreme(name: str) -> Callable[..., Tensor]:
    return lambda x, axis, keepdim: getattr(x, name)(axes_of(axis, x.ndim), keepdim)


for _name in ("max", "min"):
    api(_name, exact=True)(_extreme(f"a{_name}"))
    # These promise to share the gradient evenly among ties, so a tie is not a kink to be excused.
    api(f"a{_name}", exact=True, x=ordinary.but(smooth=False))(_extreme(f"a{_name}"))


def _nearly_uniform(usual: bool) -> Domain:
    """Every second result is decided by a single element that differs from the `usual` truth value."""

    def draw_values(draw: Draw, share: float = 0.5, at_end: bool = False) -> np.ndarray:
        truths = np.asarray(nonzero.draw(draw))
        values = truths if usual else np.zeros_like(truths)
        axes = reduced_axes(draw)
        result_shape = [1 if axis in axes else size for axis, size in enumerate(draw.shape)]
        count = math.prod(result_shape)
        chosen = draw.rng.choice(count, int(count * share + draw.rng.random()), replace=False)
        index = list(np.unravel_index(chosen, result_shape or [1]))
        for axis in axes:
            size = draw.shape[axis]
            index[axis] = draw.rng.integers(size - 1 if at_end else 0, size, chosen.size)
        np.atleast_1d(values)[tuple(index)] = 0 if usual else np.atleast_1d(truths)[tuple(index)]
        return values

    own_edges: dict[str, Callable[[Draw], Any]] = {
        "none_differs": lambda draw: draw_values(draw, 0),
        "last_differs": lambda draw: draw_values(draw, 1, at_end=True),
    }
    return Domain(draw_values, edges="all", own_edges=own_edges)


@api("all", x=_nearly_uniform(True))
def every(x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    return x.bool().all(axes_of(axis, x.ndim), keepdim)


@api("any", x=_nearly_uniform(False))
def some(x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    return x.bool().any(axes_of(axis, x.ndim), keepdim)


@api("count_nonzero", x=with_zeros)
def count_nonzero(x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    return (x != 0).sum(axes_of(axis, x.ndim), keepdim)


@api("logsumexp")
def logsumexp(x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    rows, shape = as_rows(floating(x), axis, keepdim)
    return widened(rows).logsumexp(1).reshape(shape).to(rows.dtype)


@api("reduce_as", x=accumulated(lambda draw: draw.size // max(draw.args.target.size, 1)))
def reduce_as(x: Tensor, target: Tensor) -> Tensor:
    x = _summable(x)
    return x.sum_to_size(target.shape).to(x.dtype)


@api("trace", x=accumulated(lambda draw: min(draw.shape, default=1)))
def trace(x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    return x.diagonal(offset, axis1, axis2).sum(-1, dtype=x.dtype)
