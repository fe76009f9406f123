"""Convolutions and transposed convolutions in one to three dimensions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import as_list
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.spatial import (
    Pads,
    channels_first,
    check_rank,
    explicit_pads,
    in_format,
    padded,
    per_axis,
    spans,
    spatial_shape,
    window_counts,
)
from apitest.specs.toolkit import Tensor, api, torch, widened


def _convolution(rank: int) -> Callable[..., Tensor]:
    def convolve(
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        stride: Any,
        padding: Any,
        dilation: Any,
        groups: int,
        data_format: str,
    ) -> Tensor:
        check_rank(x, rank)
        batch, stride, dilation = (
            channels_first(widened(x), data_format),
            per_axis(stride, rank),
            per_axis(dilation, rank),
        )
        sizes, span = batch.shape[2:], spans(weight.shape[2:], dilation)
        pads = explicit_pads(padding, sizes, span, stride, data_format)
        counts = window_counts(sizes, pads, span, stride)
        if weight.shape[1] * groups != batch.shape[1] or len(weight) % groups:
            raise ValueError("the channels do not fit the weight and the groups")
        if x.numel() and not all(counts):
            raise ValueError("the kernel is larger than the padded input")
        if not (x.numel() and weight.numel()):
            out = batch.new_zeros(len(x), len(weight), *counts)
        else:
            # torch pads only evenly, so the excess of either side is added first.
            even = [min(pair) for pair in pads]
            excess = [
                (before - both, max(after, reach - size - before) - both)
                for (before, after), both, reach, size in zip(pads, even, span, sizes)
            ]
            out = torch.convolution(
                padded(batch, excess),
                widened(weight),
                None,
                stride,
                even,
                dilation,
                False,
                [0] * rank,
                groups,
            )
        return in_format(_biased(out, bias), data_format).to(x.dtype)

    return convolve


def _biased(out: Tensor, bias: Tensor) -> Tensor:
    return out if bias is None else out + bias.reshape(bias.numel(), *[1] * (out.ndim - 2))


def _transposed_geometry(
    x: Any, weight: Any, stride: list[int], padding: Any, dilation: list[int], data_format: str
) -> tuple[Pads, list[int]]:
    """What is cropped from the full result, and the sizes that this leaves."""
    sizes, span = spatial_shape(x, data_format), spans(weight.shape[2:], dilation)
    pads = explicit_pads(padding, sizes, span, stride, data_format)
    return pads, [
        (n - 1) * step + reach - sum(pair) for n, step, reach, pair in zip(sizes, stride, span, pads)
    ]


def _transposed_convolution(rank: int) -> Callable[..., Tensor]:
    def convolve(
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        stride: Any,
        padding: Any,
        output_padding: Any,
        dilation: Any,
        groups: int,
        output_size: Any,
        data_format: str,
    ) -> Tensor:
        check_rank(x, rank)
        stride, dilation, none = per_axis(stride, rank), per_axis(dilation, rank), [0] * rank
        pads, least = _transposed_geometry(x, weight, stride, padding, dilation, data_format)
        if output_size is None:
            extra, limits = per_axis(output_padding, rank), list(map(max, stride, dilation))
        elif output_padding:
            raise RuntimeError("output_size and output_padding both set the size of the result")
        else:
            wanted = np.broadcast_to(output_size, rank).tolist()
            extra, limits = [size - smallest for size, smallest in zip(wanted, least)], stride
        if not all(0 <= more < limit for more, limit in zip(extra, limits)):
            raise ValueError("no convolution maps the requested output size to the input's size")
        if x.numel() and min(map(sum, zip(least, extra))) < 1:
            raise RuntimeError("the padding crops the whole result away")
        batch = channels_first(widened(x), data_format)
        if len(weight) != batch.shape[1] or len(weight) % groups:
            raise ValueError("the channels do not fit the weight and the groups")
        if x.numel() and weight.numel():
            full = torch.convolution(batch, widened(weight), None, stride, none, dilation, True, none, groups)
            out = padded(
                padded(full, [(0, more) for more in extra]), [(-before, -after) for before, after in pads]
            )
        else:
            out = batch.new_zeros(len(x), weight.shape[1] * groups, *map(sum, zip(least, extra)))
        return in_format(_biased(out, bias), data_format).to(x.dtype)

    return convolve


def _output_sizes(draw: Draw) -> Any:
    a = draw.args
    try:
        stride, dilation = per_axis(a.stride, a.x.ndim - 2), per_axis(a.dilation, a.x.ndim - 2)
        _, least = _transposed_geometry(a.x, a.weight, stride, a.padding, dilation, a.data_format)
        sizes = least + draw.rng.integers(stride)
    except (ValueError, KeyError):
        return 1  # The call is invalid whatever its size.
    if isinstance(a.output_size, list | tuple):
        return sizes[a.output_size.index(draw.slot) % len(sizes)]
    return sizes if draw.size == len(sizes) else max(least)


for _rank in (1, 2, 3):
    api(f"nn.functional.conv{_rank}d")(_convolution(_rank))
    api(f"nn.functional.conv{_rank}d_transpose", output_size=as_list(Domain(_output_sizes)))(
        _transposed_convolution(_rank)
    )
