"""Dropouts and the activations that draw noise. Gradients are checked against what was drawn."""

from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, moderate, strictly
from apitest.specs.helpers import reasons
from apitest.specs.helpers.elementwise_domains import with_edges_if
from apitest.specs.helpers.randomness import (
    drawn_mask,
    dropout,
    droppable,
    drops,
    nonzero_in,
    require_categories,
    require_distribution,
    result_like,
)
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.toolkit import F, Got, Tensor, api, torch

_SELU_FLOOR = -1.6732632423543772 * 1.0507009873554805
_drops = drops("p")
_input = with_edges_if(droppable, lambda a: not _drops(a), otherwise="scales")
_DROPOUT: dict[str, Any] = {"p": as_number(strictly(0.1, 0.7)), "random": _drops}


@api("nn.functional.dropout", x=_input, **_DROPOUT)
def element_dropout(
    x: Tensor, p: float, axis: Any, training: bool, mode: str, got: Got, inplace: bool = False
) -> Tensor:
    axes = None if axis is None else listed(axis)
    if training and 0 < p < 1 and axes is not None and not 0 <= min(axes) <= max(axes) < x.ndim:
        raise ValueError("an axis is out of range; the docstring counts none from the end")
    return dropout(x, nonzero_in(got, x), p, training, mode, axes)


def _without_inplace(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The docstring of dropout1d says that `inplace=True` behaves as False."""
    return args[:3], {name: value for name, value in kwargs.items() if name != "inplace"}


@api("nn.functional.dropout1d", input=_input, rebind=_without_inplace, **_DROPOUT)
def dropout1d(input: Tensor, p: float, training: bool, inplace: bool, got: Got) -> Tensor:
    if input.ndim not in (2, 3):
        raise ValueError("input must have two or three dimensions")
    return dropout(input, nonzero_in(got, input), p, training, axes=range(input.ndim - 1))


def _declare_channel_dropout(name: str, spatial: str) -> None:
    @api(name, x=_input, **_DROPOUT)
    def channel_dropout(x: Tensor, p: float, training: bool, data_format: str, got: Got) -> Tensor:
        if data_format not in (f"NC{spatial}", f"N{spatial}C") or x.ndim != len(data_format):
            raise ValueError(f"x is not laid out as NC{spatial} or N{spatial}C")
        return dropout(x, nonzero_in(got, x), p, training, axes=(0, data_format.index("C")))


_declare_channel_dropout("nn.functional.dropout2d", "HW")
_declare_channel_dropout("nn.functional.dropout3d", "DHW")


def _alpha_dropout(x: Tensor, p: float, training: bool, got: Got, axes: tuple[int, ...] | None) -> Tensor:
    if not 0 <= p <= 1:
        raise ValueError("p is not a probability")
    if not training or p == 1:
        return x * 0 if training else x
    if axes and x.ndim < 2:
        raise ValueError("x has no channels")
    gain = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    shift = -gain * _SELU_FLOOR * p
    if_kept, if_dropped = x * gain + shift, _SELU_FLOOR * gain + shift
    result = result_like(got, x.shape)
    if result is None or p == 0:
        return if_kept
    kept = (result - if_kept).abs() < (result - if_dropped).abs()
    return torch.where(drawn_mask(kept, p, axes), if_kept, if_dropped)


def _off_the_floor(draw: Any) -> np.ndarray:
    # An input at the value that dropped units take would hide whether it was dropped.
    values = np.asarray(droppable.draw(draw))
    values[np.abs(values - _SELU_FLOOR) < 0.25] -= 1
    return values


_alpha_input = with_edges_if(droppable.but(draw=_off_the_floor), lambda a: not _drops(a))


@api("nn.functional.alpha_dropout", x=_alpha_input, random=_drops)
def alpha_dropout(x: Tensor, p: float, training: bool, got: Got) -> Tensor:
    return _alpha_dropout(x, p, training, got, None)


@api("nn.functional.feature_alpha_dropout", x=_alpha_input, random=_drops)
def feature_alpha_dropout(x: Tensor, p: float, training: bool, got: Got) -> Tensor:
    return _alpha_dropout(x, p, training, got, (0, 1))


@api("nn.functional.rrelu", x=with_edges_if(droppable, lambda a: not a.training), random=lambda a: a.training)
def rrelu(x: Tensor, lower: float, upper: float, training: bool, got: Got) -> Tensor:
    if lower > upper:
        raise ValueError("the lower bound of a uniform distribution cannot exceed the upper")
    result = result_like(got, x.shape)
    if not training or result is None:
        return F.leaky_relu(x, (lower + upper) / 2)
    slope = (result / x.detach()).clamp(lower, upper)
    # A narrower range is lost in rounding. The bounds may be float32, which the comparison judges.
    if upper - lower > 1e4 * max(torch.finfo(x.dtype).eps, 2**-23):
        require_distribution(slope[x < 0], "uniform", lambda v: ((v - lower) / (upper - lower)).clamp(0, 1))
    return torch.where(x < 0, x * slope, x)


def _constant_if_hard(args: Any, outputs: list[np.ndarray], gradients: list[np.ndarray]) -> list[np.ndarray]:
    """A one-hot result has the gradient of a soft sample that Paddle does not return.

    So the upstream gradient is made constant along the axis. The right answer is then 0 for every sample.
    """
    if not args.hard or not gradients[0].ndim or not gradients[0].size:
        return gradients
    return [np.repeat(gradients[0].take([0], args.axis), gradients[0].shape[args.axis], args.axis)]


@api(
    "nn.functional.gumbel_softmax",
    x=moderate.but(edges="none"),
    random=True,
    upstream=_constant_if_hard,
    narrowed=reasons.DISTRIBUTION,
)
def gumbel_softmax(x: Tensor, temperature: float, hard: bool, axis: int, got: Got) -> Tensor:
    sample = result_like(got, x.shape)
    if sample is None or not x.ndim or not x.numel():
        return (x / temperature).softmax(axis)
    logits, sample = x.movedim(axis, -1), sample.movedim(axis, -1)
    winners = sample.argmax(-1, keepdim=True)
    require_categories(logits.softmax(-1), winners)
    if hard:
        return torch.zeros_like(logits).scatter(-1, winners, 1).movedim(-1, axis)
    if sample.shape[-1] > 1 and sample.min() > max(torch.finfo(x.dtype).tiny, 1e-25):
        # The difference of two Gumbel draws is logistic.
        noise = temperature * sample[..., :2].double().log() - logits[..., :2].detach()
        require_distribution(noise.diff(), "Gumbel", torch.sigmoid)
    weights = sample.abs() * ((logits - logits.detach()) / temperature).exp()
    return (weights / weights.sum(-1, keepdim=True)).movedim(-1, axis)
