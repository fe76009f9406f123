"""Elementwise functions of one tensor."""

import math
from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import as_number, between, mostly, nonzero, ordinary, positive
from apitest.specs.helpers.elementwise_domains import by_kind, fitting_factors, often_not_finite, sprinkled
from apitest.specs.toolkit import Got, Tensor, api, floating, is_inexact, torch, widened

unit_interval = mostly(-0.99, 0.99, outside=(1.5, -2))
logarithms = mostly(0.01, 8, outside=(-1.5,))
# The gamma function and its relatives have poles at the integers from 0 down.
off_poles = by_kind(ordinary, between(1, 30))
with_halves = sprinkled(ordinary, 0.5, -1.5, 2.5, -3, every=4)


def _as_in_torch(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: (getattr(torch, name, None) or getattr(torch.special, name))(floating(x))


for _name, _domain in {
    **dict.fromkeys(("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh"), ordinary),
    **dict.fromkeys(("erf", "sinc", "i0", "i0e", "i1", "i1e", "deg2rad", "rad2deg"), ordinary),
    **dict.fromkeys(("exp", "expm1"), by_kind(ordinary, between(-9, 12))),
    **dict.fromkeys(("asin", "acos", "atanh", "erfinv"), by_kind(unit_interval, between(-1, 1))),
    **dict.fromkeys(("log", "log2", "log10", "sqrt", "rsqrt"), logarithms),
    **dict.fromkeys(("lgamma", "gammaln"), off_poles),
    "log1p": mostly(-0.95, 8, outside=(-1.5,)),
    "acosh": mostly(1.01, 9, outside=(0.5, -2)),
    "reciprocal": nonzero,
}.items():
    api(_name, x=_domain)(_as_in_torch(_name))


@api("abs", "Tensor.__abs__")
def absolute(x: Tensor) -> Tensor:
    return x.abs()


@api("neg", "negative", "Tensor.__neg__", exact=True)
def negative(x: Tensor) -> Tensor:
    return -x


@api("positive", "Tensor.__pos__", exact=True)
def unary_plus(x: Tensor) -> Tensor:
    return x.positive().clone()


@api("square", x=by_kind(ordinary, fitting_factors))
def square(x: Tensor) -> Tensor:
    return x * x


@api("sign", x=sprinkled(ordinary, 0, every=5))
def sign(x: Tensor) -> Tensor:
    if x.is_complex():
        # The gradient at zero comes out NaN, which says that there is none.
        return torch.where(x == 0, 0, x / x.abs())
    return torch.where(x.isnan(), x, x.sign())


@api("sgn", x=sprinkled(ordinary, 0, every=5))
def sgn(x: Tensor) -> Tensor:
    if not is_inexact(x):
        raise TypeError("x must be a float or a complex tensor")
    return sign(x)


def _declare_rounding(name: str) -> None:
    # The docstrings say that integers become float32. In place, a tensor keeps its dtype.
    api(name, x=with_halves, exact=True)(lambda x: getattr(floating(x), name)())
    api(f"{name}_", x=with_halves, exact=True)(lambda x: getattr(x, name)())


_declare_rounding("floor")
_declare_rounding("ceil")


@api("trunc", input=with_halves, exact=True)
def trunc(input: Tensor) -> Tensor:
    return input.trunc()


@api("frac", exact=True)
def frac(x: Tensor) -> Tensor:
    return x - x.trunc()


@api("round", x=with_halves)
def round_half_to_even(x: Tensor, decimals: int) -> Tensor:
    if x.is_complex():
        return torch.complex(x.real.round(decimals=decimals), x.imag.round(decimals=decimals))
    if x.is_floating_point():
        return x.round(decimals=decimals)
    return x.clone() if decimals >= 0 else x.double().round(decimals=decimals).to(x.dtype)


@api("clip", min=as_number(between(-3, -1)), max=as_number(between(1, 3)))
def clip(x: Tensor, min: Any, max: Any) -> Tensor:
    if min is not None and max is not None and min > max:
        raise RuntimeError("no value lies between a lower bound and a smaller upper bound")
    if x.dtype in (torch.float16, torch.bfloat16):
        # torch refuses a bound that the dtype cannot hold.
        return clip(widened(x), min, max).to(x.dtype)
    return x.clone() if min is None and max is None else x.clamp(min, max)


@api("nan_to_num", x=often_not_finite, exact=True)
def nan_to_num(x: Tensor, nan: float, posinf: float | None, neginf: float | None) -> Tensor:
    return x.nan_to_num(nan, posinf, neginf)


def with_slope(value: Tensor, x: Tensor, slope: Tensor) -> Tensor:
    """`value`, with `slope` as its derivative in `x`."""
    return value.detach() + ((x - x.detach()) * slope.detach()).nan_to_num(0)


@api("frexp", exact=True)
def frexp(x: Tensor, got: Got) -> tuple[Tensor, Tensor]:
    mantissa, exponent = x.detach().frexp()
    if got and got[-1].shape == x.shape:
        # The exponent of an infinity or a NaN is unspecified.
        exponent = torch.where(x.isfinite(), exponent, got[-1])
    # torch's own gradient takes 2 ** exponent in float32, whatever the dtype.
    return with_slope(mantissa, x, torch.where(x == 0, 1, mantissa / x)), exponent.to(x.dtype)


@api("logit", x=by_kind(mostly(0.001, 0.999, outside=(1.5, -0.5)), between(0, 1)))
def logit(x: Tensor, eps: float | None) -> Tensor:
    if eps and eps > 0.5:
        raise RuntimeError("no value lies between eps and 1 - eps")
    return floating(x).logit(eps or None)


@api("stanh")
def stanh(x: Tensor, scale_a: float, scale_b: float) -> Tensor:
    return scale_b * torch.tanh(scale_a * x)


def _trigamma(x: Tensor) -> Tensor:
    # torch.polygamma(1, x) stops its series at about 1e-9.
    series = torch.special.zeta(2, torch.where(x < 0, 1 - x, x).double()).masked_fill(x.isinf(), 0)
    sine = torch.where(x < 0, (x - x.round()).nan_to_num(0), 0.5).double().mul(math.pi).sin()
    return torch.where(x < 0, (math.pi / sine) ** 2 - series, series).to(x.dtype)


@api("digamma", x=off_poles)
def digamma(x: Tensor) -> Tensor:
    value = floating(x).digamma()
    return with_slope(value, x, _trigamma(x.detach())) if x.dtype == torch.float64 else value


@api("polygamma", x=positive)
def polygamma(x: Tensor, n: int) -> Tensor:
    if n == 0:
        return digamma(x)
    return _trigamma(floating(x)) if n == 1 else torch.polygamma(n, floating(x))


@api("multigammaln", x=between(lambda a: (a.p - 1) / 2 + 0.05, lambda a: a.p / 2 + 8))
def multigammaln(x: Tensor, p: int) -> Tensor:
    if p < 1:
        raise ValueError("p must be positive")
    return sum((x - j / 2).lgamma() for j in range(p)) + p * (p - 1) / 4 * math.log(math.pi)
