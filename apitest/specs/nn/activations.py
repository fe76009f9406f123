"""The activations of nn.functional."""

from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import between, ordinary
from apitest.specs.helpers.elementwise_domains import sprinkled
from apitest.specs.toolkit import F, Tensor, api, floating, torch

# Past the thresholds at which kernels change formula.
far_reaching = sprinkled(ordinary, 12.5, -11.25, 23.5, -21.75, every=8)


def _as_in_torch(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(F, name)(x)


for _name in ("relu", "relu6"):
    api(f"nn.functional.{_name}", exact=True)(_as_in_torch(_name))
for _name in ("hardswish", "tanhshrink"):
    api(f"nn.functional.{_name}")(_as_in_torch(_name))
api("nn.functional.mish", x=far_reaching)(_as_in_torch("mish"))
api("nn.functional.log_sigmoid", x=far_reaching)(_as_in_torch("logsigmoid"))


@api("nn.functional.sigmoid", "sigmoid")
def sigmoid(x: Tensor) -> Tensor:
    return floating(x).sigmoid()


@api("nn.functional.silu", "nn.functional.swish")
def silu(x: Tensor, inplace: bool = False) -> Tensor:
    return x * x.sigmoid() if x.is_complex() else F.silu(x)


@api("nn.functional.softsign")
def softsign(x: Tensor) -> Tensor:
    if x.is_complex():
        return F.softsign(x)
    # The quotient rule cancels for large x.
    # Its derivative is the slope of -sign / (1 + |x|), at every order.
    sign = torch.where(x < 0, -1, 1).to(x.dtype)
    varying = -sign / (1 + sign * x)
    return F.softsign(x).detach() + (varying - varying.detach()).nan_to_num(0)


@api("nn.functional.gelu")
def gelu(x: Tensor, approximate: bool | str) -> Tensor:
    form = approximate if isinstance(approximate, str) else "tanh" if approximate else "none"
    return F.gelu(x, approximate=form)


@api("nn.functional.elu")
def elu(x: Tensor, alpha: float) -> Tensor:
    return F.elu(x, alpha)


@api("nn.functional.celu")
def celu(x: Tensor, alpha: float) -> Tensor:
    if alpha == 0:
        raise ZeroDivisionError("alpha is 0")
    # F.celu's gradient rounds alpha to float32.
    return torch.where(x > 0, x, alpha * (x.clamp(max=0) / alpha).expm1())


@api("nn.functional.selu")
def selu(x: Tensor, scale: float, alpha: float) -> Tensor:
    if scale <= 1 or alpha < 0:
        raise ValueError("scale must exceed 1, and alpha may not be negative")
    return scale * F.elu(x, alpha)


@api("nn.functional.leaky_relu")
def leaky_relu(x: Tensor, negative_slope: float) -> Tensor:
    return F.leaky_relu(x, negative_slope)


@api("nn.functional.prelu", weight=between(-0.5, 1.5))
def prelu(x: Tensor, weight: Tensor, data_format: str) -> Tensor:
    if data_format not in ("NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC"):
        raise ValueError(f"unknown data_format {data_format!r}")
    channel = 1 if data_format.startswith("NC") else -1
    if weight.numel() == 1 and weight.ndim <= 1:
        return F.prelu(x, weight.reshape(1))
    if x.ndim < 2 or weight.shape != (x.shape[channel],):
        raise ValueError("weight must have one element, or one for each channel")
    return F.prelu(x.movedim(channel, 1), weight).movedim(1, channel)


@api("nn.functional.hardtanh", exact=True)
def hardtanh(x: Tensor, min: float, max: float) -> Tensor:
    return x.clamp(min, max)


@api("nn.functional.hardsigmoid", nominal={"slope": "The docstring gives its default, 1/6, to seven digits."})
def hardsigmoid(x: Tensor, slope: float, offset: float) -> Tensor:
    return (x * slope + offset).clamp(0, 1)


@api("nn.functional.hardshrink", exact=True)
def hardshrink(x: Tensor, threshold: float) -> Tensor:
    return F.hardshrink(x, threshold)


@api("nn.functional.softshrink")
def softshrink(x: Tensor, threshold: float) -> Tensor:
    return F.softshrink(x, threshold)


@api("nn.functional.thresholded_relu", exact=True)
def thresholded_relu(x: Tensor, threshold: float, value: float) -> Tensor:
    return F.threshold(x, threshold, value)


@api("nn.functional.softplus", x=far_reaching)
def softplus(x: Tensor, beta: float, threshold: float) -> Tensor:
    return F.softplus(x, beta, threshold)


@api("nn.functional.softmax")
def softmax(x: Tensor, axis: int, dtype: Any) -> Tensor:
    return x.softmax(axis, dtype)


@api("compat.nn.functional.softmax", "softmax")
def compat_softmax(input: Tensor, dim: int | None, dtype: Any) -> Tensor:
    return input.softmax(int(input.ndim not in (0, 1, 3)) if dim is None else dim, dtype)


@api("nn.functional.log_softmax")
def log_softmax(x: Tensor, axis: int, dtype: Any) -> Tensor:
    return x.log_softmax(axis, dtype)


@api("nn.functional.glu")
def glu(x: Tensor, axis: int) -> Tensor:
    value, gate = x.unflatten(axis, (2, x.shape[axis] // 2)).unbind(axis % x.ndim)
    return value * gate.sigmoid()


@api("nn.functional.maxout", exact=True)
def maxout(x: Tensor, groups: int, axis: int) -> Tensor:
    if x.ndim != 4 or axis not in (1, 3, -1):
        raise ValueError("x must have four dimensions, with its channels second or last")
    return x.unflatten(axis, (x.shape[axis] // groups, groups)).amax(axis % 4 + 1)
