"""Resizing and sampling of images."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from apitest.inputs.domains import as_list, between, one_of, ordinary
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.choices import closest, rounding_in
from apitest.specs.helpers.spatial import channels_first, check_rank, in_format, per_axis, torch_overload
from apitest.specs.nn.pooling import adaptive_average
from apitest.specs.toolkit import F, Got, Tensor, api, floating, option, torch, widened

_RANKS = {
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "trilinear": (3,),
    "nearest": (2, 3),
    "area": (1, 2, 3),
}


def _nearest(batch: Tensor, sizes: list[int], steps: list[Fraction], theirs: Tensor) -> Tensor:
    """Where output i lies exactly on a pixel's edge, rounding the step may put it on either side."""

    def sources(kind: Any) -> tuple[tuple[int, ...], ...]:
        return tuple(
            tuple(min(int(i * step), length - 1) for i in range(size))
            for size, step, length in zip(sizes, map(kind, steps), batch.shape[2:])
        )

    def picked(by_axis: tuple[tuple[int, ...], ...]) -> Tensor:
        out = batch
        for axis, indices in enumerate(by_axis, 2):
            out = out.index_select(axis, torch.tensor(indices))
        return out

    choices = [picked(by_axis) for by_axis in dict.fromkeys(map(sources, (Fraction, np.float32, float)))]
    if len(choices) == 1 or theirs is None or theirs.shape != choices[0].shape:
        return choices[0]
    return choices[closest(choices, theirs)]


def _despite_zero_weights(
    resize: Callable[[Tensor], Tensor], image: Tensor, out: Tensor, theirs: Tensor
) -> Tensor:
    """A kernel may or may not multiply a NaN or an infinity within two pixels by its weight of zero."""
    unfit = ~image.isfinite()
    marks = unfit.to(image.dtype)
    weighs_nothing = resize(marks).abs() < rounding_in(torch.float32)
    is_near = resize(getattr(F, f"max_pool{image.ndim - 2}d")(marks, 5, 1, 2)) != 0
    is_free = is_near & ~theirs.isfinite() & (weighs_nothing | out.isnan() | theirs.isnan())
    return resize(image.masked_fill(unfit, 0)) + torch.where(
        is_free, theirs, out.masked_fill(weighs_nothing, 0)
    )


def _scaled_size(length: int, scale: float, theirs: int) -> int:
    """A product that is whole but for the rounding of `scale` may be floored either way."""
    eps = torch.finfo(torch.float32).eps
    low, high = (math.floor(length * scale * (1 + nudge)) for nudge in (-eps, eps))
    whole = math.floor(length * scale)
    return theirs if low <= theirs <= high and length * Fraction(scale) != whole else whole


def _linear(batch: Tensor, sizes: list[int], steps: list[Fraction], shift: float) -> Tensor:
    """Output i is read at (i + shift) * step - shift."""
    for axis, (size, step) in enumerate(zip(sizes, steps), 2):
        last = batch.shape[axis] - 1
        places = ((torch.arange(size, dtype=batch.dtype) + shift) * float(step) - shift).clamp(0, last)
        low, share = places.long(), places.frac().reshape(-1, *[1] * (batch.ndim - 1 - axis))
        high = (low + 1).clamp(max=last)
        batch = batch.index_select(axis, low) * (1 - share) + batch.index_select(axis, high) * share
    return batch


@api(
    "nn.functional.interpolate",
    "nn.functional.upsample",
    rebind=torch_overload(5, ("recompute_scale_factor", "antialias"), lambda sixth: type(sixth) is not int),
    size=as_list(one_of(2, 3, 5, 7, 12)),
    scale_factor=as_list(one_of(0.75, 1.5, 2, 2.5, 3)),
)
def interpolate(
    x: Tensor,
    size: Any,
    scale_factor: Any,
    mode: str,
    align_corners: bool,
    align_mode: int,
    data_format: str | None,
    got: Got,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    batch, mode, rank = channels_first(x, data_format), mode.lower(), x.ndim - 2
    if rank not in option(_RANKS, mode) or align_mode not in (0, 1):
        raise ValueError(f"{mode} does not take this rank, or align_mode is neither 0 nor 1")
    if size is None and scale_factor is None:
        raise ValueError("one of size and scale_factor must be set")
    if mode == "area" and size is not None:
        return adaptive_average(x, rank, np.asarray(size, int).tolist(), data_format, got)
    theirs = channels_first(got[0], data_format) if got and got[0].ndim == x.ndim else None
    if size is None:
        if np.shape(scale_factor) not in ((), (rank,)):
            raise ValueError("scale_factor is one number, or a list with one for each axis of the image")
        scales = np.broadcast_to(scale_factor, rank).tolist()
        sizes = list(
            map(_scaled_size, batch.shape[2:], scales, [-1] * rank if theirs is None else theirs.shape[2:])
        )
    else:
        sizes = [int(length) for length in per_axis(size, rank)]
    if min(*sizes, *batch.shape[2:]) <= 0:
        raise ValueError("an image, or its result, needs at least one pixel")
    if mode == "area":
        return adaptive_average(x, rank, sizes, data_format, got)
    by_scale = size is None and not recompute_scale_factor and tuple(sizes) != batch.shape[2:]
    steps = (
        [1 / Fraction(str(s)) for s in scales] if by_scale else list(map(Fraction, batch.shape[2:], sizes))
    )
    if mode == "nearest" or not x.numel():
        return in_format(_nearest(batch, sizes, steps, theirs), data_format)

    def resize(image: Tensor) -> Tensor:
        # torch has no align_mode, and ignores the scale of any axis whose size stays the same.
        if (align_mode == 1 or by_scale) and not (align_corners or antialias or mode == "bicubic"):
            return _linear(image, sizes, steps, 0 if align_mode else 0.5)
        # The kernel itself, since `F.interpolate` takes sizes or scales but not both.
        kernel = f"_upsample_{mode}{rank}d_aa" if antialias else f"upsample_{mode}{rank}d"
        return getattr(torch._C._nn, kernel)(image, sizes, align_corners, *(scales if by_scale else ()))

    wide = floating(widened(batch))
    out = resize(wide)
    comparable = theirs is not None and theirs.shape == out.shape
    if comparable and not wide.detach().sum().isfinite():
        out = _despite_zero_weights(resize, wide, out.detach(), theirs)
    if not x.is_floating_point():
        # A cubic overshoots at an edge, and black must not wrap round to white.
        out = out.clamp(torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max)
    if comparable and not x.is_floating_point():
        # Which way an integer image is rounded is not documented.
        slack = out.abs() * rounding_in(out.dtype)
        out = torch.where((theirs - out).abs() <= 1 + slack, theirs, out.round())
    out = in_format(out, data_format)
    return out.to(x.dtype)


def _grid(draw: Draw) -> np.ndarray:
    reach = 3.5 if draw.args.padding_mode == "reflection" else 1.3
    return between(-reach, reach).draw(draw)


def _grid_on_borders(draw: Draw) -> np.ndarray:
    # A border can lie midway between two pixels, and then either is the nearest.
    return _grid(draw) if draw.args.mode == "nearest" else one_of(-1, 1, 0, 0.3, -3, 2).draw(draw)


@api(
    "nn.functional.grid_sample",
    grid=Domain(_grid, own_edges={"grid_on_borders": _grid_on_borders}),
    narrowed="Nothing defines the sample at a place that is not finite.",
)
def grid_sample(x: Tensor, grid: Tensor, mode: str, padding_mode: str, align_corners: bool) -> Tensor:
    if mode not in ("bilinear", "nearest"):
        raise ValueError(f"no mode is called {mode!r}")
    return F.grid_sample(widened(x), widened(grid), mode, padding_mode, align_corners).to(x.dtype)


def _grid_shape(draw: Draw) -> np.ndarray:
    sizes = draw.rng.integers(2, 7, draw.size)
    out_shape = draw.args.out_shape
    if draw.args.theta.ndim and (out_shape is draw.slot or out_shape[0] is draw.slot):
        sizes[0] = draw.args.theta.shape[0]
    return sizes


@api(
    "nn.functional.affine_grid",
    theta=ordinary.but(edges="scales"),
    out_shape=as_list(Domain(_grid_shape)),
    narrowed="An infinity times the middle coordinate, which is zero but for rounding, could be anything.",
)
def affine_grid(theta: Tensor, out_shape: list[int], align_corners: bool) -> Tensor:
    sizes, wide = out_shape[2:], widened(theta)
    check_rank(theta, 1)
    if theta.shape != (out_shape[0], len(sizes), len(sizes) + 1):
        raise ValueError("theta does not fit out_shape")
    # The centres of the pixels. With aligned corners, a single pixel still lies in the middle.
    lines = [
        torch.arange(1 - size, size, 2, dtype=wide.dtype) / max(size - 1 if align_corners else size, 1)
        for size in sizes
    ]
    places = torch.stack([*torch.meshgrid(*lines, indexing="ij")[::-1], wide.new_ones(sizes)], -1)
    return (places.flatten(0, -2) @ wide.mT).unflatten(1, sizes).to(theta.dtype)
