"""Transforms of random variables."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from apitest.inputs.domains import mostly, nonzero, ordinary, positive
from apitest.inputs.draw import Domain
from apitest.specs.distribution.base import sum_last
from apitest.specs.distribution.domains import (
    after,
    before_transforms,
    locations,
    parameter,
    simplex,
)
from apitest.specs.objects import unimplemented
from apitest.specs.tensor.unary import logarithms, unit_interval
from apitest.specs.toolkit import F, NoReference, Tensor, api, torch


def _transform(name: str, x: Domain = ordinary, y: Domain = ordinary, **domains: Domain) -> Any:
    return api(f"distribution.{name}", x=x, input=x, y=y, **domains)


class Transform:
    _rank_in = _rank_out = 0
    """How many of the last axes form one event, before and after it."""
    _range = (-math.inf, math.inf)
    _is_injective = True

    forward = inverse = forward_log_det_jacobian = unimplemented

    def __call__(self, input: Any) -> Tensor:
        if not torch.is_tensor(input):
            raise NoReference("the result is an object; write it with its constructor")
        return self.forward(input)

    def inverse_log_det_jacobian(self, y: Tensor) -> Any:
        return -self.forward_log_det_jacobian(self.inverse(y))

    def forward_shape(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.forward(torch.zeros(()).expand(tuple(shape))).shape)

    def inverse_shape(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(self._nearest_inverse(torch.zeros(()).expand(tuple(shape))).shape)

    def _nearest_inverse(self, y: Tensor) -> Tensor:
        """Also of a value that rounding has put just outside the range."""
        return self.inverse(y.clamp(*self._range))

    def _whole_log_det(self, x: Tensor) -> Tensor:
        """With one element for each event, even where they are all the same."""
        log_det = self.forward_log_det_jacobian(x)
        return log_det.expand(np.broadcast_shapes(log_det.shape, x.shape[: x.ndim - self._rank_in]))

    def _log_det_over(self, x: Tensor, rank: int) -> Tensor:
        """For events of `rank` axes, which may hold many of its own."""
        if rank == self._rank_in:
            return self.forward_log_det_jacobian(x)
        return sum_last(self._whole_log_det(x), rank - self._rank_in)


@_transform("AbsTransform", y=positive)
class AbsTransform(Transform):
    _is_injective = False

    def forward(self, x: Tensor) -> Tensor:
        return x.abs()

    def inverse(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return -y, y

    def inverse_log_det_jacobian(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return y.new_zeros(()), y.new_zeros(())

    def _nearest_inverse(self, y: Tensor) -> Tensor:
        return y


_factors = nonzero.but(edges="none").because("With a scale of 0 or infinity there is no inverse.")


@_transform("AffineTransform", loc=locations, scale=_factors)
class AffineTransform(Transform):
    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        self._loc, self._scale = loc, scale

    def forward(self, x: Tensor) -> Tensor:
        return self._loc + self._scale * x

    def inverse(self, y: Tensor) -> Tensor:
        return (y - self._loc) / self._scale

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        """In the shape of the scale, as in the docstring's example."""
        return self._scale.abs().log()


@_transform("ExpTransform", y=logarithms)
class ExpTransform(Transform):
    _range = (0, math.inf)

    def forward(self, x: Tensor) -> Tensor:
        return x.exp()

    def inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return x


_bases = positive.but(edges="scales").because("A power is one-to-one only for positive numbers.")


@_transform("PowerTransform", _bases, _bases, power=parameter(0.4, 3))
class PowerTransform(Transform):
    _range = (0, math.inf)

    def __init__(self, power: Tensor) -> None:
        self._power = power

    def forward(self, x: Tensor) -> Tensor:
        return x**self._power

    def inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self._power)

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return self._power.abs().log() + (self._power - 1) * x.log()

    def inverse_log_det_jacobian(self, y: Tensor) -> Tensor:
        return PowerTransform(1 / self._power).forward_log_det_jacobian(y)


@_transform("SigmoidTransform", y=mostly(0.01, 0.99, outside=(1.5, -0.5)))
class SigmoidTransform(Transform):
    _range = (0, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def inverse(self, y: Tensor) -> Tensor:
        return y.log() - (-y).log1p()

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return F.logsigmoid(x) + F.logsigmoid(-x)


@_transform("TanhTransform", y=unit_interval)
class TanhTransform(Transform):
    _range = (-1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x.tanh()

    def inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return math.log(4) + F.logsigmoid(2 * x) + F.logsigmoid(-2 * x)


@_transform("SoftmaxTransform", y=simplex)
class SoftmaxTransform(Transform):
    _rank_in = _rank_out = 1
    _is_injective = False
    inverse_log_det_jacobian = unimplemented

    def forward(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def inverse(self, y: Tensor) -> Tensor:
        return y.log()


@_transform("StickBreakingTransform", y=simplex)
class StickBreakingTransform(Transform):
    """Each element says which share of the remaining stick to take. Zeros give equal parts."""

    _rank_in = _rank_out = 1

    def forward(self, x: Tensor) -> Tensor:
        return self._log_parts(x).exp()

    def inverse(self, y: Tensor) -> Tensor:
        parts = y[..., :-1]
        return parts.log() - (1 - parts.cumsum(-1)).log() + self._offsets(parts)

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        # The Jacobian is triangular, and the product of its diagonal is that of all parts.
        return self._log_parts(x).sum(-1)

    def _offsets(self, x: Tensor) -> Tensor:
        return torch.arange(x.shape[-1], 0, -1, dtype=x.dtype).log()

    def _log_parts(self, x: Tensor) -> Tensor:
        logits = x - self._offsets(x)
        return F.pad(F.logsigmoid(logits), (0, 1)) + F.pad(F.logsigmoid(-logits).cumsum(-1), (1, 0))


@_transform("ReshapeTransform")
class ReshapeTransform(Transform):
    def __init__(self, in_event_shape: Sequence[int], out_event_shape: Sequence[int]) -> None:
        if math.prod(in_event_shape) != math.prod(out_event_shape):
            raise ValueError("in_event_shape and out_event_shape must have the same number of elements")
        self._in, self._out = tuple(in_event_shape), tuple(out_event_shape)
        self._rank_in, self._rank_out = len(self._in), len(self._out)

    def forward(self, x: Tensor) -> Tensor:
        return x.reshape(x.shape[: x.ndim - self._rank_in] + self._out)

    def inverse(self, y: Tensor) -> Tensor:
        return y.reshape(y.shape[: y.ndim - self._rank_out] + self._in)

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return x.new_zeros(x.shape[: x.ndim - self._rank_in])


@_transform("ChainTransform", before_transforms, after("ChainTransform"))
class ChainTransform(Transform):
    def __init__(self, transforms: Sequence[Transform]) -> None:
        self._parts = transforms
        self._is_injective = all(part._is_injective for part in transforms)
        for part in transforms:
            # An event must have enough axes for every part.
            self._rank_in += max(part._rank_in - self._rank_out, 0)
            self._rank_out = max(self._rank_out, part._rank_in) + part._rank_out - part._rank_in

    def forward(self, x: Tensor) -> Tensor:
        for part in self._parts:
            x = part.forward(x)
        return x

    def inverse(self, y: Tensor) -> Tensor:
        for part in reversed(self._parts):
            y = part.inverse(y)
        return y

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        total, rank = x.new_zeros(()), self._rank_in
        for part in self._parts:
            total = total + part._log_det_over(x, rank)
            x, rank = part.forward(x), rank + part._rank_out - part._rank_in
        return total

    def _nearest_inverse(self, y: Tensor) -> Tensor:
        for part in reversed(self._parts):
            y = part._nearest_inverse(y)
        return y


@_transform("IndependentTransform", before_transforms, after("IndependentTransform"))
class IndependentTransform(ChainTransform):
    def __init__(self, base: Transform, reinterpreted_batch_rank: int) -> None:
        if reinterpreted_batch_rank < 1:
            raise RuntimeError("no axis is reinterpreted")
        super().__init__([base])
        self._rank_in += reinterpreted_batch_rank
        self._rank_out += reinterpreted_batch_rank


@_transform("StackTransform", before_transforms, after("StackTransform"))
class StackTransform(Transform):
    def __init__(self, transforms: Sequence[Transform], axis: int) -> None:
        if any(part._rank_in or part._rank_out for part in transforms):
            raise NoReference("the docstring does not say how to stack transforms of whole vectors")
        self._parts, self._axis = transforms, axis
        self._is_injective = all(part._is_injective for part in transforms)

    def forward(self, x: Tensor) -> Tensor:
        return self._each("forward", x)

    def inverse(self, y: Tensor) -> Tensor:
        return self._each("inverse", y)

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return self._each("_whole_log_det", x)

    def _nearest_inverse(self, y: Tensor) -> Tensor:
        return self._each("_nearest_inverse", y)

    def _each(self, method: str, values: Tensor) -> Tensor:
        pairs = zip(self._parts, values.unbind(self._axis), strict=True)
        return torch.stack([getattr(part, method)(piece) for part, piece in pairs], self._axis)
