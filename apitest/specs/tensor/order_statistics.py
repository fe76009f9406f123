"""Variance, medians, quantiles and modes."""

import math
from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import strictly
from apitest.specs.helpers.reducing import (
    among_ties,
    as_rows,
    axes_of,
    offered,
    repeating,
    same,
    term_count,
    with_nans,
)
from apitest.specs.toolkit import Got, Tensor, api, floating, torch, widened

_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


def _variance(x: Tensor, axis: Any, keepdim: bool, correction: float) -> Tensor:
    rows, shape = as_rows(widened(x), axis, keepdim)
    deviations = rows - rows.mean(1, keepdim=True)
    return (deviations.square().sum(1) / max(rows.shape[1] - correction, 0)).reshape(shape)


@api("var")
def var(x: Tensor, axis: Any, unbiased: bool | None, keepdim: bool, correction: float = 1) -> Tensor:
    return _variance(x, axis, keepdim, correction if unbiased is None else unbiased).to(x.dtype)


@api("std")
def std(x: Tensor, axis: Any, unbiased: bool | None, keepdim: bool) -> Tensor:
    variance = _variance(x, axis, keepdim, unbiased is None or unbiased)
    # The deviation of one element is constant: its gradient is 0, not the square root's 0 / 0.
    return (variance if variance.numel() == x.numel() else variance.sqrt()).to(x.dtype)


def _ranked(rows: Tensor, skip_nan: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Each row's ascending order, and the first and last places in it that a statistic may come from."""
    nans = rows.isnan().sum(1, keepdim=True)
    end = rows.shape[1] - 1
    # NaN sorts last, so a row that must give NaN is confined to its last place.
    first = torch.zeros_like(nans) if skip_nan else (nans > 0) * end
    last = (end - nans).clamp(min=0) if skip_nan else torch.full_like(nans, end)
    return rows.argsort(dim=1, stable=True), first, last


def _median(x: Tensor, axis: Any, keepdim: bool, mode: str, skip_nan: bool, got: Got) -> Any:
    if mode not in ("avg", "min") or axis in ([], ()):
        raise ValueError("mode must be avg or min, and axis not empty")
    rows, shape = as_rows(x, axis, keepdim)
    with_index = mode == "min" and isinstance(axis, int)
    if not rows.shape[1]:
        values = (rows.sum(1) + math.nan).reshape(shape).to(x.dtype)
        return (values, torch.zeros(shape, dtype=torch.int64)) if with_index else values
    order, first, last = _ranked(rows, skip_nan)
    index = order.gather(1, (first + last) // 2)
    if with_index:
        index = among_ties(rows, 1, index, got, 1)
    values = rows.gather(1, index)
    if mode == "avg":
        upper = rows.gather(1, order.gather(1, (first + last + 1) // 2))
        values = (values.double() / 2 + upper.double() / 2).to(x.dtype)
    return (values.reshape(shape), index.reshape(shape)) if with_index else values.reshape(shape)


@api("median", own_signature=True)
def median(
    x: Tensor = None,
    axis: int | None = None,
    keepdim: bool = False,
    mode: str | None = None,
    name: str | None = None,
    *,
    input: Tensor = None,
    dim: int | None = None,
    got: Got,
) -> Any:
    # A call with torch's keywords also gets torch's default mode.
    mode = mode or ("avg" if input is None and dim is None else "min")
    x, axis = x if input is None else input, axis if dim is None else dim
    if isinstance(axis, list | tuple):
        raise TypeError("axis must be an int or None")
    x = x.float() if mode == "avg" and x.dtype != torch.float64 else x
    return _median(x, axis, keepdim, mode, False, got)


@api("nanmedian", x=with_nans)
def nanmedian(x: Tensor, axis: Any, keepdim: bool, mode: str, got: Got) -> Any:
    if not (got and len(got) == 2 and mode == "min" and isinstance(axis, int)):
        return _median(x, axis, keepdim, mode, True, got)
    # A row of only NaN has no median, so its index may also be -1, which points at nothing.
    is_absent = got[1] == -1
    values, index = _median(x, axis, keepdim, mode, True, [got[0], got[1].masked_fill(is_absent, 0)])
    if is_absent.shape != index.shape:
        return values, index
    return values, index.masked_fill(is_absent & values.isnan(), -1)


@api("compat.median")
def compat_median(input: Tensor, dim: int | None, keepdim: bool, got: Got) -> Any:
    return _median(input, dim, keepdim, "min", False, got)


@api("compat.nanmedian", input=with_nans)
def compat_nanmedian(input: Tensor, dim: int | None, keepdim: bool, got: Got) -> Any:
    return _median(input, dim, keepdim, "min", True, got)


def _interpolated(rows: Tensor, order: Tensor, places: Tensor, interpolation: str) -> Tensor:
    def at(place: Tensor) -> Tensor:
        return rows.gather(1, order.gather(1, place.long()))

    if interpolation == "nearest":
        return at(places.round())
    lower, higher = at(places.floor()), at(places.ceil())
    if interpolation in ("lower", "higher"):
        return lower if interpolation == "lower" else higher
    weight = places.frac() if interpolation == "linear" else 0.5
    # Not a difference of the two, which an infinite neighbour would turn into NaN.
    return torch.where(places.frac() == 0, lower, lower * (1 - weight) + higher * weight)


def _quantile(skip_nan: bool) -> Callable[..., Tensor]:
    def quantile(x: Tensor, q: Any, axis: Any, keepdim: bool, interpolation: str) -> Tensor:
        if isinstance(axis, tuple):
            raise TypeError("axis must be an int, a list or None")
        rows, shape = as_rows(floating(x) if interpolation in ("linear", "midpoint") else x, axis, keepdim)
        rows = rows if rows.shape[1] else rows.sum(1, keepdim=True) + math.nan
        shares = torch.as_tensor(q, dtype=torch.promote_types(rows.dtype, torch.float32))
        in_range = shares.ndim < 2 and shares.numel() and ((shares >= 0) & (shares <= 1)).all()
        if not in_range or interpolation not in _INTERPOLATIONS:
            raise ValueError(f"q must be in [0, 1], and interpolation one of {_INTERPOLATIONS}")
        order, first, last = _ranked(rows, skip_nan)
        values = _interpolated(rows, order, first + shares.reshape(-1) * (last - first), interpolation)
        return values.T.reshape([*shares.shape, *shape]).to(rows.dtype)

    return quantile


def _has_empty_rows(a: Any) -> bool:
    """An empty row has no quantile, and the docstring gives it none."""
    try:
        return any(a.x.shape[axis] == 0 for axis in axes_of(a.axis, a.x.ndim))
    except (AttributeError, TypeError, ValueError):
        return False  # The call is invalid, which the reference says.


_shares = strictly(0, 1).but(smooth=False)
api("quantile", q=_shares, undefined=_has_empty_rows)(_quantile(False))
api("nanquantile", x=with_nans, q=_shares)(_quantile(True))


@api("mode", x=repeating(lambda draw: term_count(draw) // 2), exact=True)
def mode(x: Tensor, axis: int, keepdim: bool, got: Got) -> tuple[Tensor, Tensor]:
    rows, shape = as_rows(x, axis, keepdim)
    ordered, order = rows.detach().sort(dim=1, stable=True)
    places = torch.arange(rows.shape[1])
    run_starts = (places * (ordered != ordered.roll(1, 1))).cummax(1).values
    repeats, end = (places - run_starts).max(1, keepdim=True)
    index = order.gather(1, end)
    # Any copy of any of the most frequent values will do.
    if (theirs := offered(got, 1, index, rows.shape[1])) is not None:
        as_frequent = same(rows, rows.gather(1, theirs)).sum(1, keepdim=True) > repeats
        index = torch.where(as_frequent, theirs, index)
    return rows.gather(1, index).reshape(shape), index.reshape(shape)
