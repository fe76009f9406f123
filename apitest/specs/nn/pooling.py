"""Pooling over regular, adaptive and fractional windows."""

import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from apitest.inputs.domains import as_list, between, ordinary, positive
from apitest.specs.helpers.choices import closest, rounding_in
from apitest.specs.helpers.spatial import channels_first, check_rank, in_format, per_axis, torch_overload
from apitest.specs.helpers.windows import (
    Sliding,
    Windows,
    free_where_empty,
    volumes,
    window_maxima,
    without_values,
)
from apitest.specs.toolkit import F, Got, Tensor, api, torch, widened


def _average_pool(rank: int) -> Callable[..., Tensor]:
    def pool(
        x: Tensor,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        ceil_mode: bool,
        exclusive: bool,
        got: Got,
        divisor_override: float | None = None,
        data_format: str = "NCL",
    ) -> Tensor:
        batch = channels_first(widened(x), data_format)
        sliding = Sliding.over(batch, rank, kernel_size, stride, padding, ceil_mode, data_format)
        if divisor_override is not None:
            return in_format(sliding.sums(batch) / divisor_override, data_format).to(x.dtype)
        sliding = sliding.without_empty_tail() if exclusive else sliding
        windows = sliding.windows(with_padding=not exclusive)
        means = sliding.sums(batch) / volumes(windows).clamp(min=1)
        return free_where_empty(means, windows, got, data_format).to(x.dtype)

    return pool


def _power_pool(rank: int) -> Callable[..., Tensor]:
    def pool(
        x: Tensor,
        norm_type: float,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        ceil_mode: bool,
        data_format: str,
    ) -> Tensor:
        batch = channels_first(widened(x), data_format)
        sliding = Sliding.over(batch, rank, kernel_size, stride, padding, ceil_mode, data_format)
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            out = sign * sliding.maxima(sign * batch)
        else:
            out = sliding.sums(batch**norm_type) ** (1 / norm_type)
        return in_format(out, data_format).to(x.dtype)

    return pool


def _max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        x: Tensor,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        return_mask: bool,
        ceil_mode: bool,
        got: Got,
        data_format: str = "NCL",
    ) -> Any:
        batch = channels_first(x, data_format)
        sliding = Sliding.over(batch, rank, kernel_size, stride, padding, ceil_mode, data_format)
        sliding = sliding.without_empty_tail()
        if not return_mask:
            return free_where_empty(sliding.maxima(batch), sliding.windows(), got, data_format)
        if batch is not x:
            raise ValueError("return_mask needs the channels first")
        return window_maxima(x, sliding.windows(), return_mask, got)

    return pool


def _output_counts(batch: Tensor, rank: int, output_size: Any) -> list[int]:
    check_rank(batch, rank)
    return [size if n is None else n for size, n in zip(batch.shape[2:], per_axis(output_size, rank))]


def _adaptive_windows(sizes: Sequence[int], counts: Sequence[int]) -> Windows:
    return [
        (np.arange(count) * size // count, -(-np.arange(1, count + 1) * size // count))
        for size, count in zip(sizes, counts)
    ]


def adaptive_average(x: Tensor, rank: int, output_size: Any, data_format: str | None, got: Got) -> Tensor:
    batch = channels_first(widened(x), data_format)
    counts = _output_counts(batch, rank, output_size)
    if x.numel():
        return in_format(getattr(F, f"adaptive_avg_pool{rank}d")(batch, counts), data_format).to(x.dtype)
    windows = _adaptive_windows(batch.shape[2:], counts)
    return free_where_empty(without_values(batch, counts), windows, got, data_format).to(x.dtype)


def _adaptive_average_pool(rank: int) -> Callable[..., Tensor]:
    def pool(x: Tensor, output_size: Any, got: Got, data_format: str = "NCL") -> Tensor:
        return adaptive_average(x, rank, output_size, data_format, got)

    return pool


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def pool(x: Tensor, output_size: Any, return_mask: bool, got: Got) -> Any:
        windows = _adaptive_windows(x.shape[2:], _output_counts(x, rank, output_size))
        return window_maxima(x, windows, return_mask, got)

    return pool


def _fractional_steps(size: int, count: int, kernel: int) -> tuple[Fraction, Fraction]:
    """The mean step between windows, and how far u = 1 shifts them."""
    if kernel:
        step = Fraction(size - kernel, max(count - 1, 1))
        return step, step
    # The docstring leaves out this limit, which keeps the lengths of the windows within one of each other.
    step, shortest = Fraction(size, count), size // count
    return step, min(shortest + 2 - step, size + 1 - shortest - (count - 1) * step)


def _fractional_windows(axes: list[tuple[int, int, int]], u: Fraction) -> Windows:
    windows = []
    for size, count, kernel in axes:
        step, shift = _fractional_steps(size, count, kernel)
        edges = np.array([math.floor(i * step + u * shift % 1) for i in range(count + 1)])
        windows.append((edges[:-1], edges[:-1] + kernel if kernel else edges[1:]))
    return windows


def _every_distinct_u(axes: list[tuple[int, int, int]]) -> list[Fraction]:
    """One u from each stretch of (0, 1) in which the windows stay the same."""
    jumps = {Fraction(0), Fraction(1)}
    for size, count, kernel in axes:
        step, shift = _fractional_steps(size, count, kernel)
        jumps |= {(-i * step % 1 + n) / shift for i in range(count) for n in range(math.ceil(shift))}
    stretches = itertools.pairwise(sorted(jump for jump in jumps if jump <= 1))
    return [(low + high) / 2 for low, high in stretches]


def _closest_windows(x: Tensor, choices: list[Windows], got: Got) -> Windows:
    distinct = list(
        {str([starts.tolist() for starts, _ in windows]): windows for windows in choices}.values()
    )
    if len(distinct) == 1 or not got:
        return distinct[0]
    results = [window_maxima(x.detach(), windows, True, None)[: len(got)] for windows in distinct]
    if [out.shape for out in got] != [out.shape for out in results[0]]:
        return distinct[0]
    candidates = [torch.stack([out.double() for out in result]) for result in results]
    return distinct[closest(candidates, torch.stack([out.double() for out in got]))]


def _fractional_max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        x: Tensor, output_size: Any, kernel_size: Any, random_u: float | None, return_mask: bool, got: Got
    ) -> Any:
        axes = list(zip(x.shape[2:], _output_counts(x, rank, output_size), per_axis(kernel_size or 0, rank)))
        if not all(count for _, count, _ in axes):
            return window_maxima(
                x, [(np.arange(count), np.arange(count) + 1) for _, count, _ in axes], return_mask, None
            )
        if not all(0 < count <= size - max(kernel - 1, 0) for size, count, kernel in axes):
            raise ValueError("the windows do not fit")
        if random_u is None:
            choices = [_fractional_windows(axes, u) for u in _every_distinct_u(axes)]
        elif 0 < random_u < 1:
            # Where an edge falls exactly on a pixel's, rounding decides, for each axis by itself.
            slack = Fraction(rounding_in(torch.float32))
            us = [Fraction(str(random_u)) * (1 + nudge) for nudge in (0, -slack, slack)]
            choices = list(map(list, itertools.product(*zip(*[_fractional_windows(axes, u) for u in us]))))
        else:
            raise ValueError("random_u must be between 0 and 1")
        return window_maxima(x, _closest_windows(x, choices, got), return_mask, got)

    return pool


# Only an even power of a negative number has a real root.
_power_bases = ordinary.but(draw=lambda draw: (positive if draw.args.norm_type % 2 else ordinary).draw(draw))
_with_ceil_mode_fifth = torch_overload(4, ("ceil_mode",), lambda fifth: isinstance(fifth, bool))
_pooled_sizes = as_list(between(2, 4))

for _rank in (1, 2, 3):
    api(f"nn.functional.avg_pool{_rank}d")(_average_pool(_rank))
    api(f"nn.functional.max_pool{_rank}d", exact=True)(_max_pool(_rank))
    api(f"nn.functional.adaptive_avg_pool{_rank}d", output_size=_pooled_sizes)(_adaptive_average_pool(_rank))
    api(f"nn.functional.adaptive_max_pool{_rank}d", output_size=_pooled_sizes, exact=True)(
        _adaptive_max_pool(_rank)
    )
for _rank in (1, 2):
    api(f"nn.functional.lp_pool{_rank}d", x=_power_bases, rebind=_with_ceil_mode_fifth)(_power_pool(_rank))
for _rank in (2, 3):
    api(f"nn.functional.fractional_max_pool{_rank}d", exact=True, random=lambda a: a.random_u is None)(
        _fractional_max_pool(_rank)
    )
