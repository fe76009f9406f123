"""Losses that compare each element with its own label."""

import math

import numpy as np

from apitest.inputs.domains import between, derived, moderate, one_of, positive, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.loss_common import check_same_shape, reduced
from apitest.specs.toolkit import F, Tensor, api, torch, widened


def _some_rounded(values: np.ndarray, draw: Draw) -> np.ndarray:
    flat = values.reshape(-1)
    flat[1::3] = flat[1::3].round()
    return values


def _saturated(draw: Draw) -> np.ndarray:
    return _some_rounded(strictly(0, 1).draw(draw), draw)


_unit_labels = Domain(_saturated).because(reasons.PROBABILITIES)
"""From 0 to 1, with a third exactly at either end."""
_uncertain = strictly(0.01, 0.99).because(reasons.PROBABILITIES)
_predictions = _uncertain.but(
    own_edges={
        "saturated": lambda draw: (_uncertain if draw.dtype.name == "float64" else _unit_labels).draw(draw)
    }
)
_weights = between(0.2, 3)


def _weighted(losses: Tensor, weight: Tensor | None) -> Tensor:
    return losses if weight is None else losses * weight


@api("nn.functional.l1_loss")
def l1_loss(input: Tensor, label: Tensor, reduction: str) -> Tensor:
    return reduced((input - label).abs(), reduction)


@api("nn.functional.square_error_cost")
def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    return (input - label).square()


@api("nn.functional.mse_loss")
def mse_loss(input: Tensor, label: Tensor, reduction: str) -> Tensor:
    return reduced(square_error_cost(input, label), reduction)


@api("nn.functional.smooth_l1_loss", input=moderate, label=moderate)
def smooth_l1_loss(
    input: Tensor, label: Tensor, reduction: str, delta: float, is_huber: bool = True
) -> Tensor:
    check_same_shape(input, label)
    error = (input - label).abs()
    near = error.clamp(max=delta)
    huber = near * (error - near / 2)
    return reduced(huber if is_huber else huber / delta, reduction)


@api(
    "nn.functional.binary_cross_entropy",
    input=_predictions,
    label=_unit_labels,
    weight=_weights,
)
def binary_cross_entropy(input: Tensor, label: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    check_same_shape(input, label)
    # The docstring's formula, which has no floor. A term whose share is 0 is 0, and so is its gradient.
    wide, share = widened(input), widened(label)
    if_true = share * wide.where((wide != 0) | (share != 0), 1).log()
    if_false = (1 - share) * (-wide.where((wide != 1) | (share != 1), 0)).log1p()
    return reduced(_weighted((-if_true - if_false).to(input.dtype), weight), reduction)


def _share_of(logarithm: Tensor, share: Tensor) -> Tensor:
    """A share of 0 gives 0, even of an infinite logarithm."""
    return share * logarithm.where(logarithm.isfinite() | (share != 0), 0)


def _logistic_loss(logit: Tensor, label: Tensor, pos_weight: Tensor = None) -> Tensor:
    if_true = _weighted(_share_of(F.logsigmoid(logit), label), pos_weight)
    return -if_true - _share_of(F.logsigmoid(-logit), 1 - label)


@api(
    "nn.functional.binary_cross_entropy_with_logits",
    label=_unit_labels,
    weight=_weights,
    pos_weight=_weights,
)
def binary_cross_entropy_with_logits(
    logit: Tensor, label: Tensor, weight: Tensor | None, reduction: str, pos_weight: Tensor | None
) -> Tensor:
    check_same_shape(logit, label)
    losses = _logistic_loss(logit, label, pos_weight)
    return reduced(_weighted(losses, weight), reduction)


@api("nn.functional.log_loss", input=_predictions, label=_unit_labels)
def log_loss(input: Tensor, label: Tensor, epsilon: float) -> Tensor:
    check_same_shape(input, label)
    if input.shape[1:] != (1,):
        raise ValueError("input and label must have the shape [N, 1]")
    return -label * (input + epsilon).log() - (1 - label) * (1 - input + epsilon).log()


@api("nn.functional.sigmoid_focal_loss", label=one_of(0, 1), normalizer=between(1, 8))
def sigmoid_focal_loss(
    logit: Tensor, label: Tensor, normalizer: Tensor | None, alpha: float, gamma: float, reduction: str
) -> Tensor:
    check_same_shape(logit, label)
    if normalizer is not None and normalizer.ndim > 1:
        raise ValueError("the normalizer is one number")
    missed = label * (-logit).sigmoid() + (1 - label) * logit.sigmoid()
    balance = alpha * label + (1 - alpha) * (1 - label)
    losses = balance * missed**gamma * _logistic_loss(logit, label)
    return reduced(losses if normalizer is None else losses / normalizer, reduction)


@api("nn.functional.multi_label_soft_margin_loss", label=one_of(0, 1), weight=_weights)
def multi_label_soft_margin_loss(
    input: Tensor, label: Tensor, weight: Tensor | None, reduction: str
) -> Tensor:
    check_same_shape(input, label)
    losses = -label * F.logsigmoid(input) - (1 - label) * F.logsigmoid(-input)
    return reduced(_weighted(losses, weight).mean(-1), reduction)


@api("nn.functional.soft_margin_loss", label=one_of(-1, 1))
def soft_margin_loss(input: Tensor, label: Tensor, reduction: str) -> Tensor:
    check_same_shape(input, label)
    return reduced(-F.logsigmoid(label.to(input.dtype) * input), reduction)


_divergence_labels = derived(
    _unit_labels, lambda values, draw: np.log(values * 0.99 + 0.01) if draw.args.log_target else values
)


@api("nn.functional.kl_div", input=between(-6, -0.05), label=_divergence_labels)
def kl_div(input: Tensor, label: Tensor, reduction: str, log_target: bool) -> Tensor:
    check_same_shape(input, label)
    if log_target:
        losses = label.exp() * (label - input)
    else:
        # Where the label is 0 the loss is 0, for any input.
        losses = label * (label.where(label > 0, 1).log() - input).where(label > 0, 0)
    if reduction == "batchmean":
        return losses.sum() / len(losses) if losses.ndim else losses
    return reduced(losses, reduction)


_rates = Domain(lambda draw: (moderate if draw.args.log_input else positive).draw(draw), edges="all")


@api("nn.functional.poisson_nll_loss", input=_rates, label=one_of(0, 1, 2, 3, 5, 8))
def poisson_nll_loss(
    input: Tensor, label: Tensor, log_input: bool, full: bool, epsilon: float, reduction: str
) -> Tensor:
    check_same_shape(input, label)
    if epsilon <= 0:
        raise ValueError("epsilon must be positive")
    losses = input.exp() - label * input if log_input else input - label * (input + epsilon).log()
    if full:
        count = label.clamp(min=1)
        losses = losses + (count * count.log() - count + (2 * math.pi * count).log() / 2).where(label > 1, 0)
    return reduced(losses, reduction)


@api(
    "nn.functional.gaussian_nll_loss",
    variance=positive.but(edges="scales"),
    narrowed="A variance is not negative.",
)
def gaussian_nll_loss(
    input: Tensor, label: Tensor, variance: Tensor, full: bool, epsilon: float, reduction: str
) -> Tensor:
    return F.gaussian_nll_loss(input, label, variance, full, epsilon, reduction)


@api("nn.functional.hinge_embedding_loss", label=one_of(-1, 1))
def hinge_embedding_loss(input: Tensor, label: Tensor, margin: float, reduction: str) -> Tensor:
    return reduced(torch.where(label == 1, input, F.relu(margin - input)), reduction)


@api("nn.functional.margin_ranking_loss", label=one_of(-1, 1))
def margin_ranking_loss(input: Tensor, other: Tensor, label: Tensor, margin: float, reduction: str) -> Tensor:
    return reduced(F.relu(margin - label * (input - other)), reduction)


@api("incubate.identity_loss")
def identity_loss(x: Tensor, reduction: str | int) -> Tensor:
    return reduced(
        x.clone(), ("sum", "mean", "none")[reduction] if isinstance(reduction, int) else reduction.lower()
    )
