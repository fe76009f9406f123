"""Running sums, products and extremes; differences and trapezoids."""

from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import as_number, between
from apitest.inputs.domains import axis as an_axis
from apitest.specs.helpers.reducing import among_ties, cast, factors, summands
from apitest.specs.toolkit import Got, Tensor, api, floating, torch, widened


def _along(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    return (x.flatten(), 0) if axis is None else (x, int(axis))


def _scan(name: str, x: Tensor, axis: int | None) -> Tensor:
    x, dim = _along(x, axis)
    return getattr(widened(x), name)(dim).to(x.dtype)


@api("cumsum", x=summands, axis=an_axis)
def cumsum(x: Tensor, axis: int | None, dtype: Any) -> Tensor:
    is_narrow = x.dtype in (torch.uint8, torch.int8, torch.int16, torch.int32)
    return _scan("cumsum", cast(x, dtype or (torch.int64 if is_narrow else None)), axis)


@api("cumsum_", x=summands, axis=an_axis)
def cumsum_in_place(x: Tensor, axis: int | None, dtype: Any) -> Tensor:
    return _scan("cumsum", cast(x, dtype), axis)


@api("cumprod", x=factors)
def cumprod(x: Tensor, dim: int | None, dtype: Any) -> Tensor:
    return _scan("cumprod", cast(x, dtype), dim)


@api("logcumsumexp")
def logcumsumexp(x: Tensor, axis: int | None, dtype: Any) -> Tensor:
    return _scan("logcumsumexp", floating(cast(x, dtype)), axis)


def _running_extreme(name: str) -> Callable[..., tuple[Tensor, Tensor]]:
    def scan(x: Tensor, axis: int | None, dtype: Any, got: Got) -> tuple[Tensor, Tensor]:
        if dtype not in (torch.int32, torch.int64):
            raise TypeError("dtype must be int32 or int64")
        x, dim = _along(x, axis)
        latest = getattr(x.detach(), name)(dim).indices
        # Any earlier one of equal elements will do, but not one that the scan has yet to reach.
        index = torch.minimum(among_ties(x, dim, latest, got, 1), latest)
        return x.gather(dim, index), index.to(dtype)

    return scan


for _name in ("cummax", "cummin"):
    api(_name, exact=True)(_running_extreme(_name))


@api("diff")
def diff(x: Tensor, n: int, axis: int, prepend: Tensor, append: Tensor) -> Tensor:
    if n < 1:
        raise ValueError("n must be positive")
    return torch.diff(x, n, axis, prepend, append)


def _trapezoids(total: str) -> Callable[..., Tensor]:
    def integrate(y: Tensor, x: Tensor, dx: Any, axis: int) -> Tensor:
        if not y.is_floating_point() or (x is not None and dx is not None):
            raise ValueError("y must hold floats, and only one of x and dx may be given")
        heights = widened(y).movedim(axis, -1)
        widths = 1 if dx is None else dx
        if x is not None:
            widths = widened(x if x.ndim == 1 else x.movedim(axis, -1)).diff()
        areas = getattr((heights[..., 1:] + heights[..., :-1]) * widths / 2, total)(-1)
        return (areas if total == "sum" else areas.movedim(-1, axis)).to(y.dtype)

    return integrate


api("trapezoid", y=summands, dx=as_number(between(0.2, 1.5)))(_trapezoids("sum"))
api("cumulative_trapezoid", y=summands, dx=as_number(between(0.2, 1.5)))(_trapezoids("cumsum"))
