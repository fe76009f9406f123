"""Comparisons, tests of values, and logical and bitwise operations."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import derived, ordinary, small_integers
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers.elementwise_domains import often_not_finite, often_zero, sprinkled, values_like
from apitest.specs.helpers.promotion import common_dtype, promoted_tensors, tensor_of
from apitest.specs.toolkit import Tensor, api, torch


def _copy_some(values: np.ndarray, draw: Draw) -> np.ndarray:
    other = values_like(draw.args.y, draw)
    if other.dtype.kind not in "biufc":
        return values
    flat, start = draw.dtype.round(values).reshape(-1), draw.rng.integers(3)
    flat[start::3] = (other if draw.dtype.kind == "complex" else other.real).flat[start::3]
    return flat


often_equal = derived(ordinary, _copy_some)


def _comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Tensor, Any], Tensor]:
    def compare(x: Tensor, y: Any) -> Tensor:
        x, y = promoted_tensors(x, y)
        if x.is_complex():
            # Ordered as in numpy: by the real part, then by the imaginary one.
            return torch.where(x.real == y.real, holds(x.imag, y.imag), holds(x.real, y.real))
        return holds(x, y)

    return compare


for _operator, _names in {
    "eq": ("equal",),
    "ne": ("not_equal",),
    "lt": ("less_than", "less"),
    "le": ("less_equal",),
    "gt": ("greater_than", "gt"),
    "ge": ("greater_equal",),
}.items():
    api(*_names, f"Tensor.__{_operator}__", x=often_equal)(_comparison(getattr(operator, _operator)))


def _same_but_for_the_last(other: str) -> Domain:
    """Half the time, the last pair differs. Edge values replace that one, and then decide the result."""

    def draw_values(draw: Draw) -> np.ndarray:
        values = values_like(getattr(draw.args, other), draw).flatten()
        if draw.rng.random() < 0.5:
            values[-1] = not values[-1]
        return values

    return Domain(draw_values, edges="all")


@api("equal_all", x=_same_but_for_the_last("y"))
def equal_all(x: Tensor, y: Tensor) -> Tensor:
    return torch.tensor(torch.equal(x, y))


@api("compat.equal", input=_same_but_for_the_last("other"))
def compat_equal(input: Tensor, other: Tensor) -> bool:
    return torch.equal(input, other)


def _near_y(are_far: Callable[[Draw], Any]) -> Domain:
    """Inside the call's own tolerance of `y`, but for the elements that `are_far` picks."""

    def draw_values(draw: Draw) -> np.ndarray:
        y, rtol, atol = (
            values_like(draw.args.y, draw),
            draw.values(draw.args.rtol),
            draw.values(draw.args.atol),
        )
        tolerance = (np.abs(y) * np.abs(rtol) + np.abs(atol)).reshape(-1)
        share = draw.spread(lambda uniform: uniform * 1.2 - 0.6).reshape(-1)
        offset, far = share * tolerance, are_far(draw)
        if not draw.dtype.inexact:
            offset = np.trunc(offset)
        # Past the tolerance, and by enough to survive rounding.
        spacing = np.abs(y.flat[far]) * draw.dtype.eps if draw.dtype.inexact else 1
        offset[far] = np.copysign(1.5 * tolerance[far] + spacing, share[far].real)
        return y.reshape(-1) + offset

    return Domain(draw_values, edges="all")


@api("isclose", x=_near_y(lambda draw: slice(draw.rng.integers(3), None, 3)))
def isclose(x: Tensor, y: Tensor, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    if x.shape != y.shape or x.dtype != y.dtype:
        raise ValueError("x and y differ in shape or dtype")
    wide = torch.promote_types(x.dtype, torch.float64)
    x, y = x.detach().to(wide), y.detach().to(wide)
    distance = (x - y).abs()
    close = (x == y) | (distance.isfinite() & (distance <= atol + rtol * y.abs()))
    return close | (x.isnan() & y.isnan()) if equal_nan else close


# As for equal_all, only the last pair is ever far apart.
@api("allclose", x=_near_y(lambda draw: slice(draw.size - draw.rng.integers(2), None)))
def allclose(x: Tensor, y: Tensor, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    return isclose(x, y, rtol, atol, equal_nan).all()


def _members(draw: Draw) -> np.ndarray:
    """Halves or whole numbers from one pool, so that about half of `x` is in `test_x`."""
    sizes = [argument.size for argument in (draw.args.x, draw.args.test_x) if isinstance(argument, Slot)]
    is_unique = draw.args.assume_unique
    pool = 2 * (max(sizes) if is_unique else sizes[-1]) + 1
    places = draw.rng.choice(pool, draw.size, replace=not is_unique) - pool // 2
    if draw.dtype.itemsize == 2 and draw.dtype.inexact:
        # Successive bit patterns: half precision has too few whole numbers to keep them distinct.
        bits = (np.abs(places) + 0x3C00 + (places < 0) * 0x8000).astype(np.uint32)
        is_bfloat16 = draw.dtype.name == "bfloat16"
        return (bits << 16).view(np.float32) if is_bfloat16 else bits.astype(np.uint16).view(np.float16)
    return places / 2 if draw.dtype.inexact else places


members = Domain(
    _members,
    edges=lambda args, slot: "none" if args.assume_unique else "all",
    reason="With assume_unique, no value may repeat.",
)


@api("isin", x=members, test_x=members)
def isin(x: Tensor, test_x: Tensor, assume_unique: bool, invert: bool) -> Tensor:
    return torch.isin(x.detach(), test_x.detach(), invert=invert)


def _test(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(torch, name)(x)


for _name in ("isnan", "isinf", "isfinite", "isposinf", "isneginf"):
    api(_name, x=often_not_finite)(_test(_name))
api("isreal", x=sprinkled(ordinary, 2, every=2))(_test("isreal"))
api("signbit", x=sprinkled(ordinary, 0.0, -0.0))(_test("signbit"))


def _truth_values(values: np.ndarray, draw: Draw) -> np.ndarray:
    """Zero at random, in the two parts of a complex number independently."""
    if draw.dtype.kind == "complex":
        values.imag *= draw.rng.integers(2, size=draw.shape, dtype=bool)
    if draw.dtype.kind != "bool":
        values.real *= draw.rng.integers(2, size=draw.shape, dtype=bool)
    return values


truth_values = derived(ordinary, _truth_values)
api("logical_not", x=often_zero)(_test("logical_not"))


def _logical(combine: Callable[[Any, Any], Any]) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: combine(x != 0, y != 0)


def _bitwise(combine: Callable[[Any, Any], Any]) -> Callable[[Tensor, Any], Tensor]:
    return lambda x, y: combine(x, y.to(common_dtype(x, y)))


def _reflected(combine: Callable[[Any, Any], Any]) -> Callable[[Tensor, int], Tensor]:
    return lambda x, y: combine(tensor_of(operator.index(y), x.dtype), x)


for _name, _combine in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
    api(f"logical_{_name}", x=truth_values, y=truth_values)(_logical(_combine))
    api(f"bitwise_{_name}", f"Tensor.__{_name}__")(_bitwise(_combine))
    api(f"Tensor.__r{_name}__")(_reflected(_combine))


@api("bitwise_not", "bitwise_invert", "Tensor.__invert__")
def bitwise_not(x: Tensor) -> Tensor:
    return ~x


# A shift by a negative count, or by the whole width, is not defined.
shift_counts = small_integers(lambda a: 8 * a.x.dtype.itemsize)


def _as_tensor(value: Any, like: Tensor) -> Tensor:
    if isinstance(value, float):
        raise TypeError("only integers can be shifted")
    return value if torch.is_tensor(value) else tensor_of(value, like.dtype)


@api("bitwise_left_shift", "Tensor.__lshift__", y=shift_counts)
def left_shift(x: Tensor, y: Any, is_arithmetic: bool = True) -> Tensor:
    return x << _as_tensor(y, x)


@api("bitwise_right_shift", "Tensor.__rshift__", y=shift_counts)
def right_shift(x: Tensor, y: Any, is_arithmetic: bool = True) -> Tensor:
    y = _as_tensor(y, x)
    if is_arithmetic or not x.dtype.is_signed:
        return x >> y
    copies_of_the_sign = (torch.full_like(y, torch.iinfo(x.dtype).min) >> y) << 1
    return (x >> y) & ~copies_of_the_sign


@api("Tensor.__rlshift__", x=shift_counts)
def left_shift_by(x: Tensor, y: Any, is_arithmetic: bool = True) -> Tensor:
    return left_shift(_as_tensor(y, x), x, is_arithmetic)


@api("Tensor.__rrshift__", x=shift_counts)
def right_shift_by(x: Tensor, y: Any, is_arithmetic: bool = True) -> Tensor:
    return right_shift(_as_tensor(y, x), x, is_arithmetic)
