"""Dropout inside a fused operator. Its mask is worked out from the operator's result, where that shows it."""

from collections.abc import Iterator, Sequence

import numpy as np

from apitest.specs.helpers.choices import rounding_in
from apitest.specs.helpers.randomness import drawn_mask, dropout
from apitest.specs.toolkit import NoReference, Tensor, is_required, require, torch

_UPSCALE = "upscale_in_train"


def is_drawn(p: float, training: bool) -> bool:
    return training and 0 < p < 1


def hidden_dropout(x: Tensor, p: float, training: bool, mode: str = _UPSCALE) -> Tensor:
    if is_drawn(p, training):
        raise NoReference(
            "the dropout mask that is drawn inside this operator cannot be read from its result"
        )
    return dropout(x, None, p, training, mode)


def _require_readable(is_clear: Tensor) -> None:
    # On altered inputs the mask is the one that was found readable before.
    if is_required() and not is_clear.all():
        raise NoReference("rounding hides whether some elements inside this operator were dropped")


def selecting_values(value: np.ndarray, key_axis: int) -> Iterator[np.ndarray]:
    """Values that make attention return its weights: in each run, those of one key per channel."""
    if not value.size or value.ndim < -key_axis:
        return
    keys, channels = value.shape[key_axis], value.shape[-1]
    for first in range(0, keys, channels):
        selection = np.zeros_like(value)
        np.moveaxis(selection, key_axis, -2)[...] = np.eye(keys, channels, -first)
        yield selection


def dropped_weights(
    weights: Tensor, value: Tensor, result: Tensor, probed: Sequence[Tensor], p: float, training: bool
) -> Tensor:
    """Attention `weights` after dropout, given Paddle's product of them with `value`, or None.

    `probed` has its products with the `selecting_values`, if the call could be run again.
    """
    if not is_drawn(p, training) or result is None or not (weights.numel() and result.numel()):
        return dropout(weights, None, p, training)
    if probed:
        seen = torch.cat(probed, -1)[..., : weights.shape[-1]]
        # A smaller weight may be 0 without having been dropped.
        shows = weights.detach() > torch.finfo(seen.dtype).tiny
        return weights * drawn_mask(seen != 0, p, shows=shows) / (1 - p)
    if_kept, rows, theirs = weights.detach().double() / (1 - p), value.detach().double(), result.double()
    largest = if_kept @ rows.abs()
    # Twice the bound, so that no rounding matters.
    require(
        not (theirs.abs() > 2 * largest + torch.finfo(result.dtype).tiny).any(),
        "the result is larger than any dropout mask can make it",
    )
    if rows.shape[-2] > rows.shape[-1] or not rows.isfinite().all():
        raise NoReference("the result shows the dropout mask only if there are no more keys than channels")
    inverse = torch.linalg.pinv(rows)
    noise = (largest * rounding_in(result.dtype)) @ inverse.abs()
    _require_readable((if_kept == 0) | (if_kept > 2 * noise))
    return dropout(weights, theirs @ inverse > if_kept / 2, p)


def dropped_before_residual(
    x: Tensor,
    residual: Tensor,
    result: Tensor,
    p: float,
    training: bool,
    mode: str,
    norm: tuple[Tensor, Tensor] | None,
) -> Tensor:
    """`residual + dropout(x)`. Paddle's `result` is that, or its layer norm by the scale and bias `norm`."""
    residual = torch.zeros_like(x) if residual is None else residual
    if not is_drawn(p, training) or result is None or not x.numel():
        return residual + dropout(x, None, p, training, mode)
    step = x.detach().double() / (1 - p if mode == _UPSCALE else 1)
    base, theirs = residual.detach().double().expand_as(step), result.double()
    noise = (base.abs() + step.abs()) * rounding_in(result.dtype)
    if norm is not None:
        theirs, noise = _before_norm(theirs, base, step, norm, rounding_in(result.dtype))
    _require_readable((step == 0) | (step.abs() > 2 * noise))
    return residual + dropout(x, (theirs - base - step).abs() < (theirs - base).abs(), p, mode=mode)


def _before_norm(
    result: Tensor, base: Tensor, step: Tensor, norm: tuple[Tensor, Tensor], rounding: float
) -> tuple[Tensor, Tensor]:
    """The rows that were normalised, and their uncertainty. Each element is `base` or `base + step`."""
    if result.shape[-1] < 4:
        raise NoReference("normalising so short a row hides its dropout mask")
    scale, bias = (none if t is None else t.detach().double().flatten() for t, none in zip(norm, (1, 0)))
    standard, size = (result - bias) / scale, (result.abs() + abs(bias)) / abs(scale)
    # The row's mean and deviation follow from any two elements. Try all four fates of the farthest two.
    ends = torch.cat([standard.argmin(-1, keepdim=True), standard.argmax(-1, keepdim=True)], -1)
    low, high = standard.gather(-1, ends).split(1, -1)
    fates = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(4, *[1] * (ends.ndim - 1), 2)
    first, last = (base.gather(-1, ends) + fates * step.gather(-1, ends)).split(1, -1)
    deviation = (last - first) / (high - low)
    rows = first + (standard - low) * deviation
    misfit = torch.minimum((rows - base).abs(), (rows - base - step).abs()).sum(-1, keepdim=True)
    best = misfit.where(deviation > 0, torch.inf).argmin(0, keepdim=True)
    noise = (size + size.gather(-1, ends).sum(-1, keepdim=True)) * deviation.gather(0, best)[0].abs()
    return rows.take_along_dim(best, 0)[0], (noise + base.abs()) * rounding
