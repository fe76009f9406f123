"""Losses on embeddings, and hinge losses over classes."""

import numpy as np

from apitest.inputs.domains import below, moderate, one_of, strictly
from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.helpers import reasons
from apitest.specs.helpers.loss_common import check_same_shape, reduced
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.linalg.distances import pairwise_distance
from apitest.specs.toolkit import F, Tensor, api, torch


def _directions(x: Tensor) -> Tensor:
    """Vectors of length 1. One of zeros stays as it is, so that its cosine with any other is 0."""
    if not x.numel():
        return x
    # Scaled first, since squares may overflow or underflow.
    largest = x.detach().abs().amax(-1, keepdim=True)
    x = x / largest.where(largest != 0, 1)
    return x / torch.linalg.vector_norm(x, dim=-1, keepdim=True).where(largest != 0, 1)


@api("nn.functional.cosine_embedding_loss", label=one_of(-1, 1))
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, label: Tensor, margin: float, reduction: str
) -> Tensor:
    check_same_shape(input1, input2)
    if label.ndim != 1 or input1.ndim > 2 or label.shape not in ((1,), input1.shape[:-1]):
        raise ValueError("the inputs are vectors or batches of vectors, with one label for each")
    cosine = (_directions(input1) * _directions(input2)).sum(-1)
    return reduced(torch.where(label == 1, 1 - cosine, F.relu(cosine - margin)), reduction)


@api("nn.functional.triplet_margin_loss", input=moderate, positive=moderate, negative=moderate)
def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float,
    p: float,
    epsilon: float,
    swap: bool,
    reduction: str,
) -> Tensor:
    check_same_shape(input, positive, negative)
    if margin < 0:
        raise ValueError("the margin must not be negative")
    far = pairwise_distance(input, negative, p, epsilon)
    if swap:
        far = torch.minimum(far, pairwise_distance(positive, negative, p, epsilon))
    return reduced(F.relu(pairwise_distance(input, positive, p, epsilon) - far + margin), reduction)


@api("nn.functional.triplet_margin_with_distance_loss", input=moderate, positive=moderate, negative=moderate)
def triplet_margin_with_distance_loss(
    input: Tensor, positive: Tensor, negative: Tensor, margin: float, swap: bool, reduction: str
) -> Tensor:
    return triplet_margin_loss(input, positive, negative, margin, 2, 0, swap, reduction)


@api(
    "nn.functional.npair_loss",
    anchor=moderate,
    positive=moderate,
    labels=one_of(0, 1, 2),
    constants={"labels": "Labels name classes, and are only compared for equality."},
)
def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float) -> Tensor:
    if not (anchor.numel() and positive.numel()):
        raise RuntimeError("a mean over no embeddings is not defined")
    same = (labels.reshape(-1, 1) == labels.reshape(1, -1)).to(anchor.dtype)
    penalty = l2_reg / 4 * (anchor.square().sum(1).mean() + positive.square().sum(1).mean())
    return penalty + F.cross_entropy(anchor @ positive.mT, same / same.sum(1, keepdim=True))


@api(
    "nn.functional.multi_margin_loss",
    input=moderate,
    label=below(lambda a: length(a.input, -1)),
    weight=strictly(0.2, 3),
    narrowed=reasons.WEIGHTS,
)
def multi_margin_loss(
    input: Tensor, label: Tensor, p: int, margin: float, weight: Tensor | None, reduction: str
) -> Tensor:
    label = label.long().reshape(len(input), 1)
    hinges = F.relu(margin - input.gather(1, label) + input).scatter(1, label, 0) ** p
    if weight is not None:
        check_same_shape(weight, input.sum(0))
        # The docstring's formula puts the weight inside the power, but its text calls it a rescaling.
        hinges = hinges * weight[label]
    return reduced(hinges.mean(1), reduction)


def _label_lists(draw: Draw) -> np.ndarray:
    """Distinct classes, ended by -1. What follows the end must be ignored."""
    if not draw.ndim:
        return np.array(0)
    labels = draw.rng.random(draw.shape).argsort()
    ends = draw.rng.integers(1, max(draw.shape[-1], 2), (*draw.shape[:-1], 1))
    return np.where(np.arange(draw.shape[-1]) == ends, -1, labels)


@api(
    "nn.functional.multi_label_margin_loss",
    input=moderate,
    label=Domain(_label_lists, smooth=False, limits=lambda draw: Limits.of_index(draw.shape[-1], place=0)),
)
def multi_label_margin_loss(input: Tensor, label: Tensor, reduction: str) -> Tensor:
    if input.ndim != 2:
        raise ValueError("the input is a batch of scores")
    check_same_shape(input, label)
    is_listed = (label >= 0).cumprod(1)
    targets = label.long() * is_listed
    is_other = torch.zeros_like(targets).scatter_add(1, targets, is_listed) == 0
    hinges = F.relu(1 - input.gather(1, targets)[:, :, None] + input[:, None])
    pairs = is_listed.bool()[:, :, None] & is_other[:, None]
    return reduced(hinges.where(pairs, 0).sum(2).mean(1), reduction)
