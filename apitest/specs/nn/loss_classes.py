"""Cross entropy, and the other losses whose labels are classes."""

from typing import Any

import numpy as np

from apitest.inputs.domains import (
    below,
    between,
    derived,
    moderate,
    ordinary,
    probabilities,
    small_integers,
    strictly,
)
from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.helpers import reasons
from apitest.specs.helpers.loss_common import check_same_shape, reduced
from apitest.specs.helpers.randomness import require_subset
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.toolkit import F, Got, Tensor, api, require, torch

_class_weights = strictly(0.2, 3).because(reasons.WEIGHTS)


def _classes(draw: Draw, count: int, ignore_index: int | None) -> np.ndarray:
    labels = below(count).draw(draw)
    if ignore_index is not None and (ignore_index >= 0 or draw.dtype.name != "uint8"):
        labels.reshape(-1)[1::4] = ignore_index
    return labels


def _class_limits(draw: Draw, scores: Any, axis: int, is_soft: bool = False) -> Limits | None:
    return None if is_soft else Limits.of_index(length(scores, axis), marks=(draw.args.ignore_index,))


def _distributions(draw: Draw, axis: int) -> np.ndarray:
    if not -draw.ndim <= axis < draw.ndim:
        return ordinary.draw(draw)
    if draw.dtype.inexact:
        return probabilities(axis).draw(draw)
    return draw.rng.random(draw.shape).argsort(axis) == 0


def _is_soft(input: Any, label: Any, soft_label: bool, label_smoothing: float) -> bool:
    """With smoothing, a label may have either form, whatever `soft_label` says."""
    return tuple(label.shape) == tuple(input.shape) if label_smoothing else soft_label


def _cross_entropy_labels(draw: Draw, may_ignore: bool = True) -> np.ndarray:
    a = draw.args
    if _is_soft(a.input, a.label, a.soft_label, a.label_smoothing):
        return _distributions(draw, a.axis)
    return _classes(
        draw, length(a.input, a.axis), a.ignore_index if may_ignore and not a.soft_label else None
    )


def _ordinary_labels(draw: Draw) -> np.ndarray:
    """A plain mean and smoothing meet a negative `ignore_index` in a profile of its own."""
    a = draw.args
    is_plain_mean = a.reduction == "mean" and a.weight is None
    return _cross_entropy_labels(draw, a.ignore_index >= 0 or not (a.label_smoothing or is_plain_mean))


def _cross_entropy_limits(draw: Draw) -> Limits | None:
    a = draw.args
    return _class_limits(draw, a.input, a.axis, _is_soft(a.input, a.label, a.soft_label, a.label_smoothing))


def _scores(draw: Draw) -> np.ndarray:
    return ordinary.draw(draw) if draw.args.use_softmax else _distributions(draw, draw.args.axis)


def _picked(log_probabilities: Tensor, label: Tensor, axis: int, ignore_index: int) -> tuple[Tensor, ...]:
    """Each sample's loss, its class and whether it counts, with `axis` kept."""
    label = label.long() if label.ndim == log_probabilities.ndim else label.long().unsqueeze(axis)
    expected = list(log_probabilities.shape)
    expected[axis] = 1
    if list(label.shape) != expected:
        raise ValueError("there must be one label for each sample")
    counts = label != ignore_index
    classes = label.where(counts, 0)
    return -log_probabilities.gather(axis, classes).where(counts, 0), classes, counts


def _expected_loss(log_probabilities: Tensor, label: Tensor, axis: int) -> Tensor:
    check_same_shape(log_probabilities, label)
    if not label.is_floating_point():
        raise TypeError("a soft label must hold floats")
    return -(label * log_probabilities).sum(axis, keepdim=True)


def _weighted_reduction(losses: Tensor, weights: Tensor, reduction: str) -> Tensor:
    if reduction != "mean" or not losses.numel():
        return reduced(losses * weights, reduction)
    # The mean of a batch that is all ignored is 0.
    total = weights.sum()
    return (losses * weights).sum() / total.where(total != 0, 1)


@api(
    "nn.functional.label_smooth",
    label=strictly(0, 1),
    prior_dist=probabilities(),
    narrowed=reasons.PROBABILITIES,
)
def label_smooth(label: Tensor, prior_dist: Tensor | None, epsilon: float) -> Tensor:
    if not 0 <= epsilon <= 1:
        raise ValueError("epsilon must lie between 0 and 1")
    uniform = 1 / max(label.shape[-1], 1)
    return (1 - epsilon) * label + epsilon * (uniform if prior_dist is None else prior_dist.flatten())


@api(
    "nn.functional.cross_entropy",
    input=Domain(_scores, edges=lambda a, slot: "all" if a.use_softmax else "none"),
    label=Domain(
        _ordinary_labels,
        smooth=False,
        own_edges={"ignored_labels": _cross_entropy_labels},
        limits=_cross_entropy_limits,
    ),
    weight=_class_weights,
    narrowed="Without softmax, the input holds probabilities.",
)
def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    soft_label: bool,
    axis: int,
    use_softmax: bool,
    label_smoothing: float,
) -> Tensor:
    if soft_label and ignore_index > 0:
        raise ValueError("soft labels cannot be ignored")
    count = input.shape[axis]
    if weight is not None and weight.shape != (count,):
        raise ValueError("there must be one weight for each class")
    log_probabilities = input.log_softmax(axis) if use_softmax else input.log()
    if _is_soft(input, label, soft_label, label_smoothing):
        shares, counts = label.to(input.dtype), None
    else:
        losses, classes, counts = _picked(
            log_probabilities, label, axis, -100 if soft_label else ignore_index
        )
        if not label_smoothing:
            weights = counts.to(input.dtype) if weight is None else weight[classes] * counts
            result = _weighted_reduction(losses, weights, reduction)
            return result.reshape(label.shape) if reduction == "none" else result
        shares = torch.zeros_like(input).scatter(axis, classes, 1)
    shares = label_smooth(shares.movedim(axis, -1), None, label_smoothing)
    weights = (torch.ones_like(shares.sum(-1)) if weight is None else shares @ weight).unsqueeze(axis)
    losses = _expected_loss(log_probabilities, shares.movedim(-1, axis), axis)
    return _weighted_reduction(losses, weights if counts is None else weights * counts, reduction)


def _softmax_labels(draw: Draw) -> np.ndarray:
    a = draw.args
    if a.soft_label:
        return _distributions(draw, a.axis)
    return _classes(draw, length(a.logits, a.axis), a.ignore_index)


@api(
    "nn.functional.softmax_with_cross_entropy",
    label=Domain(
        _softmax_labels,
        smooth=False,
        limits=lambda d: _class_limits(d, d.args.logits, d.args.axis, d.args.soft_label),
    ),
)
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool,
    ignore_index: int,
    numeric_stable_mode: bool,
    return_softmax: bool,
    axis: int,
) -> Tensor | tuple[Tensor, Tensor]:
    log_probabilities = logits.log_softmax(axis)
    if soft_label:
        losses = _expected_loss(log_probabilities, label, axis)
    else:
        losses = _picked(log_probabilities, label, axis, ignore_index)[0]
    return (losses, log_probabilities.exp()) if return_softmax else losses


def _nll_labels(draw: Draw) -> np.ndarray:
    return _classes(draw, length(draw.args.input, 1), draw.args.ignore_index)


@api(
    "nn.functional.nll_loss",
    label=Domain(_nll_labels, limits=lambda draw: _class_limits(draw, draw.args.input, 1)),
    weight=_class_weights,
    narrowed=reasons.INDICES,
)
def nll_loss(
    input: Tensor, label: Tensor, weight: Tensor | None, ignore_index: int, reduction: str
) -> Tensor:
    if input.ndim < 2 or not input.shape[1]:
        raise ValueError("the input needs an axis of classes")
    losses, classes, counts = _picked(input, label, 1, ignore_index)
    weights = counts.to(input.dtype) if weight is None else weight[classes] * counts
    return _weighted_reduction(losses.squeeze(1), weights.squeeze(1), reduction)


@api(
    "nn.functional.margin_cross_entropy",
    logits=strictly(-0.9, 0.9),
    label=below(lambda a: length(a.logits, -1)),
    narrowed="The logits are cosines, whose arccosine has no derivative at -1 and 1.",
)
def margin_cross_entropy(
    logits: Tensor,
    label: Tensor,
    margin1: float,
    margin2: float,
    margin3: float,
    scale: float,
    group: Any,
    return_softmax: bool,
    reduction: str | None,
) -> Tensor | tuple[Tensor, Tensor]:
    label = label.long().reshape(-1, 1)
    target = (margin1 * logits.gather(1, label).acos() + margin2).cos() - margin3
    log_probabilities = (scale * logits.scatter(1, label, target)).log_softmax(1)
    loss = reduced(-log_probabilities.gather(1, label), reduction or "none")
    return (loss, log_probabilities.exp()) if return_softmax else loss


@api("nn.functional.dice_loss", input=between(0.01, 0.99), label=below(lambda a: length(a.input, -1)))
def dice_loss(input: Tensor, label: Tensor, epsilon: float) -> Tensor:
    if input.ndim < 2 or label.shape != (*input.shape[:-1], 1):
        raise ValueError("there must be one label for each position")
    overlap = input.gather(-1, label.long()).flatten(1)
    total = input.flatten(1).sum(1) + overlap.shape[1]
    return (1 - (2 * overlap.sum(1) + epsilon) / (total + epsilon)).mean()


def _small_products(values: np.ndarray, draw: Draw) -> np.ndarray:
    """Weights that keep a linear layer's outputs near 1, however wide its input."""
    return values / max(length(draw.args.input, -1), 1) ** 0.5


_layer_weights = derived(between(-2, 2), _small_products)


@api(
    "nn.functional.hsigmoid_loss",
    input=moderate,
    label=below(lambda a: a.num_classes).indexing(
        lambda d: None if d.args.path_table else d.args.num_classes
    ),
    weight=_layer_weights,
    bias=moderate,
    # A negative node ends its path.
    path_table=below(lambda a: length(a.weight, 0)).but(
        limits=lambda d: Limits(None, length(d.args.weight, 0))
    ),
    path_code=small_integers(2),
)
def hsigmoid_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    weight: Tensor,
    bias: Tensor | None,
    path_table: Tensor | None,
    path_code: Tensor | None,
    is_sparse: bool,
) -> Tensor:
    if num_classes < 2 or len(label) != len(input):
        raise ValueError("there must be two classes or more, and one label for each sample")
    if input.ndim != 2 or (path_table is None) != (path_code is None):
        raise ValueError("input must be a matrix, and path_table and path_code go together")
    if path_table is None or path_code is None:
        # A complete tree numbered from 1 as a heap: the leaves start at num_classes.
        steps = (label.reshape(-1, 1) + num_classes) >> torch.arange((num_classes - 1).bit_length())
        path_table, path_code = (steps >> 1) - 1, steps & 1
    logits = (weight[path_table] * input[:, None]).sum(-1)
    logits = logits if bias is None else logits + bias.flatten()[path_table]
    return -F.logsigmoid(logits * (2 * path_code - 1)).where(path_table >= 0, 0).sum(1, keepdim=True)


@api(
    "nn.functional.adaptive_log_softmax_with_loss",
    input=moderate,
    label=below(lambda a: a.cutoffs[-1] if a.cutoffs else 1),
    head_weight=_layer_weights,
    tail_weights=_layer_weights,
    head_bias=moderate,
)
def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: list[list[Tensor]],
    cutoffs: list[int],
    head_bias: Tensor | None,
) -> tuple[Tensor, Tensor]:
    if label.shape != input.shape[:-1] or label.ndim > 1:
        raise ValueError("there must be one label for each sample")
    if len(tail_weights) < len(cutoffs) - 1:
        raise ValueError("there must be a pair of tail weights for each cluster")
    head = F.linear(input, head_weight.mT, head_bias).log_softmax(-1)
    output = head.gather(-1, label.clamp(max=cutoffs[0] - 1)[..., None])[..., 0]
    for cluster, ((project, expand), start, stop) in enumerate(zip(tail_weights, cutoffs, cutoffs[1:])):
        tail = (input @ project @ expand).log_softmax(-1)
        within = tail.gather(-1, (label.clamp(start, stop - 1) - start)[..., None])[..., 0]
        output = torch.where(label >= start, head[..., cutoffs[0] + cluster] + within, output)
    return output, -output.mean()


@api("nn.functional.class_center_sample", label=below(lambda a: a.num_classes), random=True)
def class_center_sample(
    label: Tensor, num_classes: int, num_samples: int, group: Any, got: Got
) -> tuple[Tensor, Tensor]:
    if num_samples > num_classes or label.ndim != 1 or not len(label):
        raise ValueError("label must be a vector, and num_samples at most num_classes")
    positives, remapped = label.unique(return_inverse=True)
    classes = torch.arange(num_classes, dtype=label.dtype)
    negatives = classes[~torch.isin(classes, positives)]
    chosen = negatives[: max(num_samples - len(positives), 0)]
    if got and got[-1].shape == (len(positives) + len(chosen),):
        chosen = got[-1][len(positives) :].to(label.dtype)
        require(torch.isin(chosen, negatives).all(), "a sampled centre is not a negative class")
        require(len(chosen.unique()) == len(chosen), "a centre was sampled twice")
        require_subset(torch.isin(negatives, chosen))
    return remapped.to(label.dtype), torch.cat([positives, chosen])
