"""Elementwise arithmetic on two or more operands, and its operators."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, between, mostly, nonzero, ordinary, positive, strictly
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers import reasons
from apitest.specs.helpers.elementwise_domains import by_kind, fitting_factors, sprinkled
from apitest.specs.helpers.promotion import promoted, promoted_tensors, widened_tensors
from apitest.specs.toolkit import Tensor, api, floating, is_inexact, torch, widened

divisor = by_kind(nonzero, nonzero.but(edges="none")).because("An integer may not be divided by zero.")


@api("add", "Tensor.__add__", "Tensor.__radd__", "_C_ops.add")
def add(x: Tensor, y: Any, alpha: float = 1) -> Tensor:
    x, y = promoted(x, y)
    return x + (y if alpha == 1 else y * alpha)


def _for_subtraction(x: Tensor, y: Any) -> tuple[Tensor, Any]:
    """torch subtracts no Python bool, though beside numbers it counts as 0 or 1."""
    x, y = promoted(x, y)
    return x, int(y) if isinstance(y, bool) and x.dtype != torch.bool else y


@api("subtract", "Tensor.__sub__", "_C_ops.subtract")
def subtract(x: Tensor, y: Any, alpha: float = 1) -> Tensor:
    x, y = _for_subtraction(x, y)
    return x - (y if alpha == 1 else y * alpha)


@api("Tensor.__rsub__")
def subtract_from(x: Tensor, y: Any) -> Tensor:
    x, y = _for_subtraction(x, y)
    return y - x


@api("multiply", "mul", "Tensor.__mul__", "Tensor.__rmul__", "_C_ops.multiply")
def multiply(x: Tensor, y: Any) -> Tensor:
    x, y = promoted(x, y)
    return x * y


@api("divide", "Tensor.__truediv__", "Tensor.__div__", "_C_ops.divide", y=nonzero)
def divide(x: Tensor, y: Any, rounding_mode: str | None = None) -> Tensor:
    return torch.div(*promoted(x, y), rounding_mode=rounding_mode)


@api("true_divide", other=nonzero)
def true_divide(input: Tensor, other: Any) -> Tensor:
    return divide(input, other)


@api("Tensor.__rtruediv__", "Tensor.__rdiv__", x=nonzero)
def divide_into(x: Tensor, y: Any) -> Tensor:
    x, y = promoted_tensors(x if torch.is_tensor(y) else floating(x), y)
    return torch.div(y, x)


@api("floor_divide", "Tensor.__floordiv__", y=divisor)
def floor_divide(x: Tensor, y: Any) -> Tensor:
    return torch.div(*promoted_tensors(x, y), rounding_mode="floor")


@api("Tensor.__rfloordiv__", x=divisor)
def floor_divide_into(x: Tensor, y: Any) -> Tensor:
    x, y = promoted_tensors(x, y)
    return floor_divide(y, x)


@api("remainder", "Tensor.__mod__", y=divisor)
def remainder(x: Tensor, y: Any) -> Tensor:
    x, y = promoted_tensors(x, y)
    if not x.is_floating_point():
        return x.remainder(y)
    # torch's vector loop gives NaN where x / y overflows, which in float64 it does not.
    return x.double().remainder(y.double()).to(x.dtype)


@api("Tensor.__rmod__", x=divisor)
def remainder_into(x: Tensor, y: Any) -> Tensor:
    x, y = promoted_tensors(x, y)
    return remainder(y, x)


_whole_bases = strictly(-5, 5).because(reasons.OVERFLOW)
_whole_exponents = strictly(0, lambda a: 3 if a.x.dtype.itemsize < 4 else 9).because(reasons.OVERFLOW)


def _bases(draw: Draw) -> Any:
    """Negative only where the power is a real number, apart from a few that must give NaN."""
    power = draw.args.y
    if isinstance(power, int | float) and float(power).is_integer():
        return (nonzero if draw.dtype.inexact else _whole_bases).draw(draw)
    if not draw.dtype.inexact:
        is_whole = isinstance(power, Slot) and not power.dtype.inexact
        return (_whole_bases if is_whole else strictly(1, 9)).draw(draw)
    return (ordinary if draw.dtype.kind == "complex" else mostly(0.05, 6, outside=(-1.5,))).draw(draw)


def _largest_bases(draw: Draw) -> Any:
    """Odd, and with powers that only just fit: in int64 they are past the 2^53 that float64 holds."""
    power = draw.args.y
    if draw.dtype.kind != "int" or isinstance(power, float | complex):
        return _bases(draw)
    highest = np.max(draw.values(power), initial=1).real
    root = int((np.iinfo(draw.dtype.storage).max * 0.99) ** (1 / highest))
    bases = np.maximum(root - 1 - np.arange(draw.size) % 3, 0)
    return np.where(bases % 2, bases, bases + 1)


def _largest_exponents(draw: Draw) -> Any:
    if draw.dtype.name != "int64" or draw.args.x.dtype.name != "int64":
        return exponents.draw(draw)
    return strictly(21, 22).draw(draw)


exponents = by_kind(between(-2, 3), _whole_exponents)
_bases_domain = by_kind(Domain(_bases, edges="all"), Domain(_bases)).because(reasons.OVERFLOW)
_POWER_DOMAINS = {
    "x": _bases_domain.but(own_edges={"large_powers": _largest_bases}),
    "y": exponents.but(own_edges={"large_powers": _largest_exponents}),
}


@api("Tensor.__pow__", **_POWER_DOMAINS)
def power_operator(x: Tensor, y: Any) -> Tensor:
    x, y = promoted(x, y)
    # torch takes a negative integer exponent only as a tensor, and computes x ** 0.5 as sqrt(x).
    return torch.pow(x, y) if isinstance(y, int) and y >= 0 else torch.pow(*promoted_tensors(x, y))


@api("pow", **_POWER_DOMAINS)
def power(x: Tensor, y: Any) -> Tensor:
    if torch.is_tensor(y) or is_inexact(x):
        return power_operator(x, y)
    return power_operator(x, int(y)) if y == int(y) else x.double().pow(y).to(x.dtype)


@api("Tensor.__rpow__", x=exponents, y=by_kind(positive, _whole_bases))
def power_of(x: Tensor, y: Any) -> Tensor:
    x, y = promoted_tensors(x, y)
    return torch.pow(y, x)


def _of_two_tensors(name: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(torch, name)(*widened_tensors(x, y))


for _name in ("maximum", "minimum", "fmax", "fmin"):
    api(_name, exact=True)(_of_two_tensors(_name))
api("gcd")(_of_two_tensors("gcd"))
api("lcm", x=fitting_factors, y=fitting_factors)(_of_two_tensors("lcm"))


@api("atan2")
def atan2(x: Tensor, y: Tensor) -> Tensor:
    x, y = widened_tensors(x, y)
    return x.atan2(y) if x.is_floating_point() else x.double().atan2(y.double())


@api("hypot")
def hypot(x: Tensor, y: Tensor) -> Tensor:
    return torch.hypot(*map(floating, promoted(x, y)))


@api("logaddexp")
def logaddexp(x: Tensor, y: Tensor) -> Tensor:
    return torch.logaddexp(*map(floating, widened_tensors(x, y)))


# Only at exactly zero does y count.
@api("heaviside", x=sprinkled(ordinary, 0).but(smooth=False), exact=True)
def heaviside(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype != y.dtype:
        raise RuntimeError("the docs give no dtype for the result of mixed dtypes")
    return torch.where(x == 0, y, (x > 0).to(x.dtype))


@api("copysign", exact=True)
def copysign(x: Tensor, y: Any) -> Tensor:
    if torch.is_tensor(y):
        x, y = promoted_tensors(x, y)
    else:
        # A number gives only its sign, so the result has the dtype of x, as the docstring says.
        y = torch.tensor(math.copysign(1, y)).to(x.dtype if x.is_floating_point() else torch.int8)
    if x.is_floating_point():
        return x.copysign(y)
    return torch.where((x < 0) == (y < 0), x, -x.long()).to(x.dtype)


@api("nextafter", exact=True)
def nextafter(x: Tensor, y: Tensor) -> Tensor:
    # A step from one representable number to the next has no derivative.
    return torch.nextafter(*widened_tensors(x, y)).detach()


@api("ldexp", y=between(-9, 12))
def ldexp(x: Tensor, y: Tensor) -> Tensor:
    dtype = torch.float64 if torch.float64 in (x.dtype, y.dtype) else torch.float32
    return (x.double() * y.double().exp2()).to(dtype)


@api("lerp", weight=between(-0.5, 1.5))
def lerp(x: Tensor, y: Tensor, weight: Any) -> Tensor:
    return x + weight * (y - x)


def _term_in_shape(shape: Tensor, x: Tensor) -> Tensor:
    """Zeros, with the derivative of `gammainc` in its first argument, which torch lacks."""
    if not (shape.requires_grad and shape.numel() and x.numel()):
        return shape.new_zeros(())
    a, x = shape.detach().double(), x.detach().double()
    slope, largest = torch.zeros_like(a * x), float(x.nan_to_num(0, 0, 0).max().clamp(0, 2**20))
    # gammainc is the sum of these terms, which fade within a few times sqrt(x) of their peak.
    first = (x - a - 10 * x.sqrt()).floor().clamp(min=0)
    for n in range(40 + int(20 * largest**0.5)):
        order = a + first + n
        term = (order * x.log() - x - (order + 1).lgamma()).exp()
        slope += (term * (x.log() - (order + 1).digamma())).nan_to_num(0)
    return (shape - shape.detach()).nan_to_num(0) * slope.to(shape.dtype)


@api(
    "gammainc",
    x=strictly(0.1, 6),
    y=strictly(0.05, 8),
    narrowed="The docstring asks for arguments that are not negative.",
)
def gammainc(x: Tensor, y: Tensor) -> Tensor:
    return torch.special.gammainc(x.detach(), y) + _term_in_shape(x, y)


@api(
    "gammaincc",
    x=strictly(0.1, 6),
    y=strictly(0.05, 8),
    narrowed="The docstring asks for arguments that are not negative.",
)
def gammaincc(x: Tensor, y: Tensor) -> Tensor:
    return torch.special.gammaincc(x.detach(), y) - _term_in_shape(x, y)


def _whole_for(x: Tensor, number: Any) -> Any:
    """A whole number as an int if `x` holds integers, which keeps their arithmetic exact."""
    return number if is_inexact(x) or number % 1 else int(number)


@api("scale", "_C_ops.scale", scale=as_number(between(1.5, 4)))
def scale(x: Tensor, scale: float, bias: float, bias_after_scale: bool, act: str | None = None) -> Tensor:
    scale, bias = _whole_for(x, scale), _whole_for(x, bias)
    result = (x * scale + bias if bias_after_scale else (x + bias) * scale).to(x.dtype)
    if act is None:
        return result
    return result.softmax(-1) if act == "softmax" else getattr(torch, act)(result)


@api("increment", mutates=("x",))
def increment(x: Tensor, value: float) -> Tensor:
    if x.numel() != 1:
        raise ValueError("x must have one element")
    return x.copy_(x + _whole_for(x, value))


@api("add_n")
def add_n(inputs: Any) -> Tensor:
    if torch.is_tensor(inputs):
        return inputs.clone()
    first, *others = inputs
    if len({(term.shape or (1,), term.dtype) for term in inputs}) > 1:
        raise ValueError("the inputs differ in shape or dtype")
    return sum(others, widened(first)).to(first.dtype)
