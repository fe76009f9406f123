"""`paddle.nn.initializer`. A line calls an initializer on a tensor, which it overwrites."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

from apitest.core.rounding import backward_error
from apitest.specs.helpers.randomness import require_distribution, require_share, require_within
from apitest.specs.objects import method
from apitest.specs.tensor.creation import template
from apitest.specs.tensor.sampling import Check, checked_sample, normal_check, uniform_check
from apitest.specs.toolkit import Got, NoReference, Tensor, api, option, require, special, torch

initializer = partial(
    api,
    param=template,
    mutates=("param",),
    dygraph_only="in a graph, an initializer belongs to the startup program, and not to a traced function",
)
random_initializer = partial(initializer, random=True)
_LINEAR = [f"conv{rank}d{kind}" for rank in (1, 2, 3) for kind in ("", "_transpose")]
_LINEAR += ["linear", "sigmoid", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"]


class _Fixed:
    def _values(self, param: Tensor) -> Tensor:
        raise NotImplementedError

    @method(own_signature=True)
    def __call__(self, param: Tensor) -> None:
        param.copy_(self._values(param))


class _Drawn:
    def _check(self, param: Tensor) -> Check:
        raise NotImplementedError

    @method(own_signature=True)
    def __call__(self, param: Tensor, got: Got) -> None:
        if not (param.is_floating_point() or param.is_complex()):
            raise RuntimeError("the distribution is not one of whole numbers")
        # The last output is the tensor after the call.
        param.copy_(checked_sample(got and got[-1:], param.shape, param.dtype, self._check(param)))


@initializer("nn.initializer.Constant", exact=True)
@dataclass
class Constant(_Fixed):
    value: float

    def _values(self, param: Tensor) -> Tensor:
        return torch.full_like(param, self.value)


@initializer(
    "nn.initializer.Assign", exact=True, constants={"value": "It sets a parameter, which stays a leaf."}
)
@dataclass
class Assign(_Fixed):
    value: Any

    def _values(self, param: Tensor) -> Tensor:
        values = torch.as_tensor(self.value, dtype=param.dtype)
        if values.shape != param.shape:
            raise NoReference("the docstring does not say what a value of another shape does")
        return values


@initializer("nn.initializer.Dirac", exact=True)
@dataclass
class Dirac(_Fixed):
    groups: int

    def _values(self, param: Tensor) -> Tensor:
        if param.ndim not in (3, 4, 5) or self.groups < 1 or len(param) % self.groups:
            raise ValueError("the tensor must have 3 to 5 dimensions, and groups must divide the first")
        identity = torch.eye(len(param) // self.groups, param.shape[1], dtype=param.dtype)
        values = torch.zeros_like(param)
        centre = (..., *[size // 2 for size in param.shape[2:]])
        values[centre] = identity.repeat(self.groups, 1)
        return values


@initializer("nn.initializer.Bilinear")
@dataclass
class Bilinear(_Fixed):
    def _values(self, param: Tensor) -> Tensor:
        """The kernel with which a transposed convolution interpolates, the same for every channel."""
        if param.ndim != 4 or param.shape[2] != param.shape[3]:
            raise ValueError("the filter must have the shape (C, 1, K, K)")
        size = param.shape[3]
        distances = (torch.arange(size, dtype=torch.float64) - (size - 1) / 2).abs()
        tent = 1 - distances / math.ceil(size / 2)
        return torch.outer(tent, tent)


@random_initializer("nn.initializer.Uniform")
@dataclass
class Uniform(_Drawn):
    low: float
    high: float

    def _check(self, param: Tensor) -> Check:
        return uniform_check(self.low, self.high)


@random_initializer("nn.initializer.Normal")
@dataclass
class Normal(_Drawn):
    mean: Any
    std: float

    def _check(self, param: Tensor) -> Check:
        if self.std <= 0:
            raise NoReference("a normal distribution needs a positive deviation")
        if isinstance(self.mean, complex) and not param.is_complex():
            raise NoReference("the docstring does not say what a complex mean gives a real tensor")
        return normal_check(self.mean, self.std)


@random_initializer("nn.initializer.TruncatedNormal")
@dataclass
class TruncatedNormal(_Drawn):
    mean: float
    std: float
    a: float
    b: float

    def _check(self, param: Tensor) -> Check:
        if self.std <= 0 or self.a >= self.b:
            raise RuntimeError("the deviation is not positive, or no number lies between the cutoffs")
        if not self.a - 2 * self.std <= self.mean <= self.b + 2 * self.std:
            raise NoReference("the docstring warns of wrong values where the mean is far outside the cutoffs")
        low, high = (float(special.ndtr((end - self.mean) / self.std)) for end in (self.a, self.b))

        def cdf(value: Tensor) -> Tensor:
            return ((torch.special.ndtr((value - self.mean) / self.std) - low) / (high - low)).clamp(0, 1)

        def check(sample: Tensor) -> None:
            require_within(sample, self.a, self.b)
            require_distribution(sample, "truncated normal", cdf)

        return check


def _fans(param: Tensor) -> tuple[int, int]:
    """A linear layer's weight is [in, out], and a convolution's is [out, in, ...]."""
    if param.ndim < 2:
        return param.numel(), param.numel()
    if param.ndim == 2:
        return param.shape[0], param.shape[1]
    field = math.prod(param.shape[2:])
    return param.shape[1] * field, param.shape[0] * field


class _Scaled(_Drawn):
    """Centred on zero, with a deviation that follows from the fans."""

    def _gain_and_fan(self, param: Tensor) -> tuple[float, float]:
        raise NotImplementedError

    def _deviation(self, param: Tensor) -> float:
        gain, fan = self._gain_and_fan(param)
        if fan <= 0 or gain <= 0:
            raise NoReference("the formula needs a positive fan and gain")
        return gain / math.sqrt(fan)

    def _check(self, param: Tensor) -> Check:
        return normal_check(0.0, self._deviation(param))


class _ScaledUniform(_Scaled):
    def _check(self, param: Tensor) -> Check:
        limit = math.sqrt(3) * self._deviation(param)
        return uniform_check(-limit, limit)


@random_initializer("nn.initializer.XavierNormal")
@dataclass
class XavierNormal(_Scaled):
    fan_in: float | None
    fan_out: float | None
    gain: float

    def _gain_and_fan(self, param: Tensor) -> tuple[float, float]:
        pairs = zip((self.fan_in, self.fan_out), _fans(param))
        return self.gain, sum(inferred if given is None else given for given, inferred in pairs) / 2


@random_initializer("nn.initializer.XavierUniform")
class XavierUniform(XavierNormal, _ScaledUniform):
    pass


@random_initializer("nn.initializer.KaimingNormal")
@dataclass
class KaimingNormal(_Scaled):
    fan_in: float | None
    negative_slope: float
    nonlinearity: str
    mode: str = "fan_in"

    def _gain_and_fan(self, param: Tensor) -> tuple[float, float]:
        if self.mode == "fan_out" and self.fan_in is not None:
            raise RuntimeError("fan_in is given, and the mode does not use it")
        fan_in, fan_out = _fans(param)
        fan = option(
            {"fan_in": fan_in if self.fan_in is None else self.fan_in, "fan_out": fan_out}, self.mode
        )
        gains = {
            "relu": 2**0.5,
            "leaky_relu": (2 / (1 + self.negative_slope**2)) ** 0.5,
            "tanh": 5 / 3,
            "selu": 0.75,
        }
        return option(gains | dict.fromkeys(_LINEAR, 1.0), self.nonlinearity), fan


@random_initializer("nn.initializer.KaimingUniform")
class KaimingUniform(KaimingNormal, _ScaledUniform):
    pass


@random_initializer("nn.initializer.Orthogonal")
@dataclass
class Orthogonal(_Drawn):
    gain: float

    def _check(self, param: Tensor) -> Check:
        if param.ndim < 2:
            raise ValueError("the tensor must have at least two dimensions")

        def check(sample: Tensor) -> None:
            matrix = sample.flatten(1).double()
            rows = matrix if len(matrix) <= matrix.shape[1] else matrix.T
            error = (rows @ rows.T - self.gain**2 * torch.eye(len(rows), dtype=rows.dtype)).abs().max()
            bound = self.gain**2 * backward_error(torch.finfo(sample.dtype).eps, rows.shape[1])
            require(
                error <= bound,
                f"the vectors are not orthogonal with length gain: a product is off by {error:.3g}",
            )
            # A QR factorisation whose signs are not set favours one sign here.
            require_share(rows.diagonal() > 0, 0.5, "elements of the diagonal were positive")

        return check
