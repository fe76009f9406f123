"""Losses that sum over the alignments of a sequence with its labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import derived, probabilities
from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.helpers import reasons
from apitest.specs.helpers.loss_common import reduced
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.toolkit import F, Tensor, api, torch


def _labels(scores: str) -> Domain:
    """Any class but the blank."""

    def draw_values(draw: Draw) -> np.ndarray:
        labels = draw.rng.integers(0, max(length(getattr(draw.args, scores), -1) - 1, 1), draw.shape)
        return labels + (labels >= draw.args.blank)

    # Only the first sequence is sure to have a label: the others may be all padding.
    return Domain(draw_values, smooth=False).indexing(lambda d: length(getattr(d.args, scores), -1), place=0)


def _lengths(draw: Draw, longest: np.ndarray | int) -> np.ndarray:
    """The first is as long as it may be, and the others at least half as long."""
    longest = np.resize(longest, draw.size)
    lengths = draw.rng.integers((longest + 1) // 2, longest + 1)
    lengths[0] = longest[0]
    return lengths


def _lengths_up_to(longest: Callable[[Any], int]) -> Domain:
    return Domain(
        lambda draw: _lengths(draw, longest(draw.args)),
        limits=lambda draw: Limits.of_length(longest(draw.args)),
    )


def _ctc_label_lengths(draw: Draw) -> np.ndarray:
    a, width = draw.args, length(draw.args.labels, -1)
    if getattr(a, "zero_infinity", False):
        return _lengths(draw, width)
    # Short enough to align even if every label repeats, and so needs a blank before it.
    return _lengths(draw, np.minimum(width, (draw.values(a.input_lengths) + 1) // 2))


def _with_gradient_scaled(values: Tensor, factor: Tensor | float) -> Tensor:
    return values + (values - values.detach()).nan_to_num(0, 0, 0) * (factor - 1)


@api(
    "nn.functional.ctc_loss",
    labels=_labels("log_probs"),
    input_lengths=_lengths_up_to(lambda a: length(a.log_probs, 0)),
    label_lengths=Domain(
        _ctc_label_lengths, limits=lambda draw: Limits.of_length(length(draw.args.labels, -1))
    ),
    narrowed=reasons.INDICES,
)
def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int,
    reduction: str,
    norm_by_times: bool,
    zero_infinity: bool = False,
) -> Tensor:
    if labels.numel() and log_probs.shape[-1] < 2:
        raise RuntimeError("a label needs a class other than the blank")
    # Despite their name, Paddle documents `log_probs` as unnormalised.
    losses = F.ctc_loss(
        log_probs.log_softmax(-1), labels.long(), input_lengths, label_lengths, blank, "none", zero_infinity
    )
    if norm_by_times:
        losses = _with_gradient_scaled(losses, 1 / input_lengths.to(losses.dtype))
    return reduced(losses / label_lengths if reduction == "mean" else losses, reduction)


@api(
    "nn.functional.rnnt_loss",
    input=derived(probabilities(), lambda values, draw: np.log(values)).because(
        "The docstring asks for the logarithms of probabilities."
    ),
    label=_labels("input"),
    input_lengths=_lengths_up_to(lambda a: length(a.input, 1)),
    label_lengths=_lengths_up_to(lambda a: max(min(length(a.input, 2) - 1, length(a.label, -1)), 0)),
    narrowed=reasons.INDICES,
)
def rnnt_loss(
    input: Tensor,
    label: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int,
    fastemit_lambda: float,
    reduction: str,
) -> Tensor:
    batch, frames, places, _ = input.shape
    if input.numel() and label.shape != (batch, places - 1):
        raise ValueError("input must be [B, T, U + 1, D] for a label of [B, U]")
    if input_lengths.shape != (batch,) or label_lengths.shape != (batch,):
        raise ValueError("input_lengths and label_lengths must have the shape [batch_size]")
    emitted = label.long()[:, None, : input.shape[2] - 1, None].expand(-1, frames, -1, 1)
    # FastEmit leaves the loss as it is, and scales the gradient of each emission.
    emissions = _with_gradient_scaled(input.gather(3, emitted)[..., 0], 1 + fastemit_lambda)
    prefixes = F.pad(emissions.cumsum(2), (1, 0))
    blanks = input[:, :, : prefixes.shape[2], blank]
    # The log probability of leaving each frame with so many labels emitted.
    leaving = [prefixes[:, 0] + blanks[:, 0]]
    for frame in range(1, frames):
        leaving.append(
            (leaving[-1] - prefixes[:, frame]).logcumsumexp(1) + prefixes[:, frame] + blanks[:, frame]
        )
    return reduced(-torch.stack(leaving, 1)[torch.arange(batch), input_lengths - 1, label_lengths], reduction)
