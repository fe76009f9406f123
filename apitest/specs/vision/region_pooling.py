"""Operators of paddle.vision.ops that sample an image: at regions of interest, or at learnt offsets."""

from typing import Any

import numpy as np

from apitest.inputs.domains import strictly
from apitest.inputs.draw import Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.box_geometry import counts_of, four_columns, image_of_each
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.toolkit import F, Tensor, api, torch


def _regions(draw: Draw, count: int) -> np.ndarray:
    """Some are smaller than a pixel of the feature map, and some reach past its edge."""
    x = draw.args.x
    extent = np.array([length(x, -1), length(x, -2)])
    start = draw.rng.uniform(0, 0.7, (count, 2)) * extent
    size = draw.rng.uniform(0.05, 0.7, (count, 2)) * np.minimum(extent, 48)
    return np.hstack([start, start + size]) / (draw.args.spatial_scale or 1)


_POOLING: dict[str, Any] = {
    "boxes": four_columns(_regions),
    "boxes_num": counts_of("boxes"),
}
_ROUNDED = {"boxes": "Their corners are rounded to whole pixels, so the result is piecewise constant."}


def _pair(value: Any) -> tuple[int, int]:
    first, second = (value, value) if isinstance(value, int) else value
    return first, second


def _round_half_up(values: Tensor) -> Tensor:
    return (values + 0.5).floor()


class _Bins:
    """The bins of all regions, in the order of the output. Points and sizes are (x, y)."""

    def __init__(self, x: Tensor, boxes: Tensor, boxes_num: Tensor, output_size: Any) -> None:
        if x.ndim != 4 or len(boxes_num) != len(x):
            raise ValueError("x must be [N, C, H, W], with one of boxes_num for each image")
        self.rows, self.columns = _pair(output_size)
        self.per_region = torch.tensor([self.columns, self.rows])
        self.extent = torch.tensor([x.shape[3], x.shape[2]])
        self.regions, self.count = len(boxes), len(boxes) * self.rows * self.columns
        each = torch.arange(self.count)
        self.region, self.cell = each // (self.rows * self.columns), each % (self.rows * self.columns)
        self.place = torch.stack([self.cell % self.columns, self.cell // self.columns], 1)
        self.image = image_of_each(boxes, boxes_num)[self.region]

    def grid(self, counts: Tensor) -> tuple[Tensor, Tensor]:
        """For every point of a grid of `counts` points in each bin: its bin, and its place in the grid."""
        sizes = counts.prod(1)
        owner = torch.repeat_interleave(sizes)
        rank, width = torch.arange(len(owner)) - (sizes.cumsum(0) - sizes)[owner], counts[owner, 0]
        return owner, torch.stack([rank % width, rank // width], 1)

    def pixels(self, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
        """Every pixel of the image that each bin touches, with its bin."""
        first, end = (edge.long().clamp(min=0).minimum(self.extent) for edge in (low.floor(), high.ceil()))
        owner, place = self.grid((end - first).clamp(min=0))
        return owner, first[owner] + place

    def as_output(self, pooled: Tensor) -> Tensor:
        return pooled.view(self.regions, self.rows, self.columns, pooled.shape[1]).permute(0, 3, 1, 2)


def _reduced(bins: _Bins, owner: Tensor, values: Tensor, reduce: str) -> Tensor:
    """An empty bin gives 0."""
    # torch gives a share of a maximum's gradient to a starting value that equals it, and NaN equals nothing.
    start = values.new_zeros(bins.count, values.shape[1]).index_fill(0, owner, torch.nan)
    return bins.as_output(
        start.scatter_reduce(0, owner[:, None].expand_as(values), values, reduce, include_self=False)
    )


@api("vision.ops.roi_pool", constants=_ROUNDED, narrowed=reasons.PLACES, **_POOLING)
def roi_pool(x: Tensor, boxes: Tensor, boxes_num: Tensor, output_size: Any, spatial_scale: float) -> Tensor:
    bins = _Bins(x, boxes, boxes_num, output_size)
    start, last = _round_half_up(boxes * spatial_scale)[bins.region].split(2, 1)
    step = (last - start + 1).clamp(min=1) / bins.per_region
    owner, pixel = bins.pixels((bins.place * step).floor() + start, ((bins.place + 1) * step).ceil() + start)
    return _reduced(bins, owner, x[bins.image[owner], :, pixel[:, 1], pixel[:, 0]], "amax")


@api("vision.ops.psroi_pool", constants=_ROUNDED, narrowed=reasons.PLACES, **_POOLING)
def psroi_pool(x: Tensor, boxes: Tensor, boxes_num: Tensor, output_size: Any, spatial_scale: float) -> Tensor:
    bins = _Bins(x, boxes, boxes_num, output_size)
    first, last = _round_half_up(boxes)[bins.region].split(2, 1)
    # The scale is a float32 setting, and its last digit can move an edge by a whole pixel.
    spatial_scale = float(np.float32(spatial_scale))
    start = first * spatial_scale
    step = ((last + 1) * spatial_scale - start).clamp(min=0.1) / bins.per_region
    owner, pixel = bins.pixels(bins.place * step + start, (bins.place + 1) * step + start)
    cells = bins.rows * bins.columns
    by_cell = x.unflatten(1, (x.shape[1] // cells, cells))
    return _reduced(
        bins, owner, by_cell[bins.image[owner], :, bins.cell[owner], pixel[:, 1], pixel[:, 0]], "mean"
    )


@api("vision.ops.roi_align", narrowed=reasons.PLACES, **_POOLING)
def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Any,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    bins = _Bins(x, boxes, boxes_num, output_size)
    start, end = (boxes * spatial_scale - (0.5 if aligned else 0))[bins.region].split(2, 1)
    step = (end - start if aligned else (end - start).clamp(min=1)) / bins.per_region
    counts = (torch.full_like(step, sampling_ratio) if sampling_ratio > 0 else step.ceil()).long()
    owner, place = bins.grid(counts)
    points = (start + bins.place * step)[owner] + (place + 0.5) * step[owner] / counts[owner]
    # A point within a pixel of the image takes the edge's value. Further out it counts as 0.
    inside = ((points >= -1) & (points <= bins.extent)).all(1) & (bins.extent > 0).all()
    owner, points = owner[inside], points[inside].clamp(min=0).minimum(bins.extent - 1)
    low = points.floor()
    pixel = torch.stack([low.long(), (low.long() + 1).minimum(bins.extent - 1)], 1)
    share = torch.stack([1 - (points - low), points - low], 1)
    rows = bins.image[owner, None] * x.shape[2] + pixel[:, :, 1]
    neighbours = rows[:, :, None] * x.shape[3] + pixel[:, None, :, 0]
    weights = share[:, :, None, 1] * share[:, None, :, 0] / counts.prod(1)[owner, None, None]
    # A weighted sum of rows that never holds every channel of every sample at once.
    pooled = F.embedding_bag(
        neighbours.flatten(),
        x.permute(0, 2, 3, 1).flatten(0, 2).contiguous(),
        torch.searchsorted(owner, torch.arange(bins.count)) * 4,
        mode="sum",
        per_sample_weights=weights.flatten().to(x.dtype),
    )
    return bins.as_output(pooled)


@api(
    "vision.ops.deform_conv2d",
    offset=strictly(-2.5, 2.5),
    mask=strictly(0.1, 1).because("A mask weighs each sample by a number between 0 and 1."),
    narrowed=reasons.PLACES,
)
def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Any,
    padding: Any,
    dilation: Any,
    deformable_groups: int,
    groups: int,
    mask: Tensor | None,
) -> Tensor:
    batch, channels, *extent = x.shape
    kernel = weight.shape[2:]
    taps = kernel.numel()
    unshifted = []
    for size, width, step, pad, gap in zip(extent, kernel, _pair(stride), _pair(padding), _pair(dilation)):
        starts = torch.arange(-pad, size + pad - gap * (width - 1), step, dtype=x.dtype)
        unshifted.append(torch.arange(width)[:, None] * gap + starts)
    height, width = unshifted[0].shape[1], unshifted[1].shape[1]
    if offset.shape != (batch, deformable_groups * taps * 2, height, width):
        raise ValueError("offset must hold a (y, x) pair for each group, tap and output pixel")
    if mask is not None and mask.shape != (batch, deformable_groups * taps, height, width):
        raise ValueError("mask must hold a weight for each group, tap and output pixel")
    shifts = offset.view(batch * deformable_groups, *kernel, 2, height, width)
    rows = shifts[:, :, :, 0] + unshifted[0][:, None, :, None]
    columns = shifts[:, :, :, 1] + unshifted[1][None, :, None, :]
    grid = torch.stack([(2 * columns + 1) / extent[1] - 1, (2 * rows + 1) / extent[0] - 1], -1)
    by_group = x.view(batch * deformable_groups, channels // deformable_groups, *extent)
    samples = F.grid_sample(by_group, grid.flatten(1, 3), align_corners=False)
    if mask is not None:
        samples = samples * mask.view(batch * deformable_groups, 1, taps * height, width)
    # Not torch's conv2d, which gives no output channels where there are no input channels.
    samples = samples.view(batch, groups, channels * taps // groups, height * width)
    out = weight.flatten(1).unflatten(0, (groups, len(weight) // groups)) @ samples
    out = out.view(batch, len(weight), height, width)
    return out if bias is None else out + bias.view(len(weight), 1, 1)
