"""Layers that pad an image or move its pixels."""

from typing import Any

import numpy as np

from apitest.inputs.domains import as_list, as_number, between, ordinary
from apitest.specs.helpers.spatial import (
    Pads,
    channels_first,
    check_rank,
    in_format,
    padded,
    pairs,
    per_axis,
    spatial_shape,
)
from apitest.specs.toolkit import F, Tensor, api, option, torch, widened

_NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _padded_by_mode(x: Tensor, pads: Pads, mode: str, value: float) -> Tensor:
    if mode == "constant":
        return padded(x, pads, value).clone()
    for axis, pair in enumerate(pads, x.ndim - len(pads)):
        size = x.shape[axis]
        if mode == "reflect" and max(pair) >= size:
            raise ValueError("a reflection must be shorter than its axis")
        sources = np.pad(np.arange(size), np.maximum(pair, 0), option(_NUMPY_MODES, mode))  # type: ignore[call-overload]
        x = x.index_select(axis, torch.as_tensor(sources[max(-pair[0], 0) : min(pair[1], 0) or None]))
    return x


def _largest_pad(a: Any) -> int:
    if getattr(a, "mode", "") != "reflect":
        return 3
    sizes = spatial_shape(a.x, a.data_format) if hasattr(a, "x") else a.input.shape[1:]
    return min([4, *sizes]) - 1


_pads = as_list(between(0, _largest_pad))


@api("nn.functional.pad", pad=_pads, value=as_number(ordinary), exact=True)
def pad(
    x: Tensor, pad: list[int], mode: str, value: float, data_format: str | None, pad_from_left_axis: bool
) -> Tensor:
    pads = pairs(pad)
    if not pads or (mode == "constant" and len(pads) != x.ndim - 2):
        from_left = len(pads) == x.ndim and pad_from_left_axis
        return _padded_by_mode(x, pads if from_left else pads[::-1], "constant", value)
    if x.ndim not in (3, 4, 5) or len(pads) != x.ndim - 2 or (data_format and len(data_format) != x.ndim):
        raise ValueError("expected 3 to 5 dimensions, and a pair of pads for each spatial one")
    return in_format(_padded_by_mode(channels_first(x, data_format), pads[::-1], mode, value), data_format)


@api("compat.nn.functional.pad", pad=_pads, value=as_number(ordinary), exact=True)
def pad_from_last_axis(input: Tensor, pad: list[int], mode: str, value: float) -> Tensor:
    return _padded_by_mode(input, pairs(pad)[::-1], mode, value)


@api("nn.functional.zeropad2d", padding=_pads, exact=True)
def zeropad2d(x: Tensor, padding: Any, data_format: str) -> Tensor:
    return pad(x, [padding] * 4 if isinstance(padding, int) else padding, "constant", 0, data_format, True)


def _block_pads(paddings: Any) -> Pads:
    """From one amount, from (height, width), or from (top, left, bottom, right)."""
    top, left, bottom, right = per_axis(paddings * 2 if np.size(paddings) == 2 else paddings, 4)
    return [(top, bottom), (left, right)]


@api("nn.functional.unfold", exact=True)
def unfold(x: Tensor, kernel_sizes: Any, strides: Any, paddings: Any, dilations: Any) -> Tensor:
    check_rank(x, 2)
    planes = padded(x, _block_pads(paddings)).flatten(0, 1)[:, None]
    blocks = F.unfold(planes, kernel_sizes, dilations, 0, strides)
    return blocks.unflatten(0, x.shape[:2]).flatten(1, 2)


_small = as_list(between(1, 2))


@api(
    "compat.nn.functional.unfold",
    kernel_size=_small,
    dilation=_small,
    padding=_small,
    stride=_small,
    exact=True,
)
def unfold_as_in_torch(input: Tensor, kernel_size: Any, dilation: Any, padding: Any, stride: Any) -> Tensor:
    return unfold(input, kernel_size, stride, padding, dilation)


@api("nn.functional.fold")
def fold(
    x: Tensor, output_sizes: Any, kernel_sizes: Any, strides: Any, paddings: Any, dilations: Any
) -> Tensor:
    check_rank(x, 1)
    pads = _block_pads(paddings)
    sizes = [size + sum(pair) for size, pair in zip(per_axis(output_sizes, 2), pads)]
    out = F.fold(widened(x), sizes, kernel_sizes, dilations, 0, strides)
    return padded(out, [(-before, -after) for before, after in pads]).to(x.dtype)


@api("nn.functional.pixel_shuffle", exact=True)
def pixel_shuffle(x: Tensor, upscale_factor: int, data_format: str) -> Tensor:
    batch, factor = channels_first(x, data_format), upscale_factor
    count, channels, height, width = batch.shape
    blocks = batch.unflatten(1, (channels // factor**2, factor, factor)).permute(0, 1, 4, 2, 5, 3)
    return in_format(
        blocks.reshape(count, channels // factor**2, height * factor, width * factor), data_format
    )


@api("nn.functional.pixel_unshuffle", exact=True)
def pixel_unshuffle(x: Tensor, downscale_factor: int, data_format: str) -> Tensor:
    batch, factor = channels_first(x, data_format), downscale_factor
    count, channels, height, width = batch.shape
    blocks = batch.unflatten(3, (width // factor, factor)).unflatten(2, (height // factor, factor))
    out = blocks.permute(0, 1, 3, 5, 2, 4).reshape(
        count, channels * factor**2, height // factor, width // factor
    )
    return in_format(out, data_format)


@api("nn.functional.channel_shuffle", exact=True)
def channel_shuffle(x: Tensor, groups: int, data_format: str) -> Tensor:
    check_rank(x, 2)
    batch = channels_first(x, data_format)
    grouped = batch.unflatten(1, (groups, batch.shape[1] // groups))
    return in_format(grouped.transpose(1, 2).flatten(1, 2), data_format)


@api("nn.functional.temporal_shift", exact=True)
def temporal_shift(x: Tensor, seg_num: int, shift_ratio: float, data_format: str) -> Tensor:
    check_rank(x, 2)
    if not 0 <= shift_ratio <= 0.5:
        raise ValueError("two shares of shift_ratio must fit in the channels")
    clips = channels_first(x, data_format).unflatten(0, (len(x) // seg_num, seg_num))
    first, second = int(clips.shape[2] * shift_ratio), int(clips.shape[2] * 2 * shift_ratio)
    frames = F.pad(clips, (0, 0, 0, 0, 0, 0, 1, 1))
    out = torch.cat([frames[:, :-2, :first], frames[:, 2:, first:second], clips[:, :, second:]], 2)
    return in_format(out.flatten(0, 1), data_format)
