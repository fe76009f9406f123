"""Boxes as `[x1, y1, x2, y2]`: how they are drawn, coded and compared."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.toolkit import Tensor, torch


def four_columns(rows: Callable[[Draw, int], np.ndarray]) -> Domain:
    """`rows(draw, count)` gives that many boxes. A tensor of another width still gets values."""
    return Domain(lambda draw: np.resize(rows(draw, -(-draw.size // 4)), draw.shape))


def clustered(extent: Callable[[Any], float]) -> Domain:
    """Boxes within a square, each near a few others, so that some suppress others and some do not."""

    def rows(draw: Draw, count: int) -> np.ndarray:
        per_image = max(count // draw.shape[0], 1) if draw.ndim == 3 else count
        clusters = -(-per_image // 4)
        centres = draw.rng.uniform(0.2, 0.8, (clusters, 2))
        halves = draw.rng.uniform(0.03, 0.15, (clusters, 2))
        member = draw.rng.integers(0, clusters, count)
        jitter = draw.rng.uniform(-0.3, 0.3, (count, 4)) * np.tile(halves[member], 2)
        return (np.hstack([centres - halves, centres + halves])[member] + jitter) * extent(draw.args)

    return four_columns(rows)


def counts_of(boxes: str) -> Domain:
    """How many of the rows of the argument `boxes` belong to each image."""

    def total(draw: Draw) -> int:
        return (getattr(draw.args, boxes).shape or (0,))[0]

    def draw_values(draw: Draw) -> np.ndarray:
        return draw.rng.multinomial(total(draw), np.full(draw.size, 1 / draw.size))

    return Domain(draw_values, smooth=False, limits=lambda draw: Limits.of_length(total(draw)))


# No two are equal, since the order among ties decides which box survives.
distinct_scores = Domain(lambda draw: (draw.rng.permutation(draw.size) + 0.5) / draw.size, smooth=False)


def image_of_each(boxes: Tensor, counts: Tensor) -> Tensor:
    if boxes.shape[1:] != (4,) or counts.sum() != len(boxes):
        raise ValueError("boxes must have the shape [sum of the counts, 4]")
    return torch.repeat_interleave(counts.long())


def centre_and_size(boxes: Tensor, pixel: float = 0) -> tuple[Tensor, Tensor]:
    """With a `pixel` of 1, x2 and y2 name the last pixel inside the box."""
    size = boxes[..., 2:] - boxes[..., :2] + pixel
    return boxes[..., :2] + size / 2, size


def corners(centre: Tensor, size: Tensor, pixel: float = 0) -> Tensor:
    return torch.cat([centre - size / 2, centre + size / 2 - pixel], -1)


def decoded(anchors: Tensor, deltas: Tensor, pixel: float) -> Tensor:
    centre, size = centre_and_size(anchors, pixel)
    return corners(deltas[..., :2] * size + centre, deltas[..., 2:].exp() * size, pixel)


def iou(one: Tensor, other: Tensor, pixel: float = 0) -> Tensor:
    """Intersection over union of boxes that broadcast against each other."""

    def shared(low: int) -> Tensor:
        high = low + 2
        extent = one[..., high].minimum(other[..., high]) - one[..., low].maximum(other[..., low])
        return torch.where(extent < 0, 0, extent + pixel)

    def area(boxes: Tensor) -> Tensor:
        return centre_and_size(boxes, pixel)[1].prod(-1)

    intersection = shared(0) * shared(1)
    return intersection / (area(one) + area(other) - intersection)
