"""The windows of a pooling, and their sums and maxima."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from apitest.specs.helpers.spatial import (
    Pads,
    channels_first,
    check_rank,
    explicit_pads,
    in_format,
    padded,
    per_axis,
    window_counts,
)
from apitest.specs.toolkit import F, Got, Tensor, torch

Windows = list[tuple[np.ndarray, np.ndarray]]
"""For each spatial axis, where each window starts and stops."""


class Sliding(NamedTuple):
    """Windows of one size at even steps."""

    kernel: list[int]
    stride: list[int]
    pads: Pads
    sizes: Sequence[int]
    counts: list[int]

    @classmethod
    def over(
        cls,
        batch: Tensor,
        rank: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        ceil_mode: bool,
        layout: str,
    ) -> "Sliding":
        check_rank(batch, rank)
        if ceil_mode and str(padding).upper() == "VALID":
            raise ValueError("VALID padding excludes ceil_mode")
        kernel, sizes = per_axis(kernel_size, rank), batch.shape[2:]
        stride = kernel if stride is None else per_axis(stride, rank)
        pads = explicit_pads(padding, sizes, kernel, stride, layout)
        if min(kernel) <= 0:
            raise ValueError("the kernel must not be empty")
        return cls(kernel, stride, pads, sizes, window_counts(sizes, pads, kernel, stride, ceil_mode))

    def without_empty_tail(self) -> "Sliding":
        """Without a last window that ceil_mode would start past the input: it has no maximum or mean."""
        floors = window_counts(self.sizes, self.pads, self.kernel, self.stride)
        counts = [
            floor if size and floor * stride >= before + size else count
            for (_, stride, (before, _), size, count), floor in zip(zip(*self), floors)
        ]
        return self._replace(counts=counts)

    def windows(self, with_padding: bool = False) -> Windows:
        windows = []
        for kernel, stride, (before, after), size, count in zip(*self):
            starts = np.arange(count) * stride - before
            low, high = (-before, size + after) if with_padding else (0, size)
            windows.append((starts.clip(low, high), (starts + kernel).clip(low, high)))
        return windows

    def _covered(self, batch: Tensor, filler: float) -> Tensor:
        pads = [
            (before, max((count - 1) * stride + kernel - before - size, 0))
            for kernel, stride, (before, _), size, count in zip(*self)
        ]
        return padded(batch, pads, filler)

    def sums(self, batch: Tensor) -> Tensor:
        covered = self._covered(batch, 0)
        if not (covered.numel() and all(self.counts)):
            return without_values(batch, self.counts)
        if batch.ndim == 3:
            return F.avg_pool2d(covered[None], (1, *self.kernel), (1, *self.stride), divisor_override=1)[0]
        return getattr(F, f"avg_pool{batch.ndim - 2}d")(covered, self.kernel, self.stride, divisor_override=1)

    def maxima(self, batch: Tensor) -> Tensor:
        covered = self._covered(batch, -math.inf)
        if not (covered.numel() and all(self.counts)):
            return without_values(batch, self.counts)
        return getattr(F, f"max_pool{batch.ndim - 2}d")(covered, self.kernel, self.stride)


def without_values(batch: Tensor, counts: Sequence[int]) -> Tensor:
    """Where the input or the result is empty, which torch's kernels refuse."""
    return batch.new_zeros(*batch.shape[:2], *counts) + batch.flatten()[:0].sum()


def _along(values: np.ndarray, axis: int, rank: int) -> Tensor:
    return torch.as_tensor(values).reshape(len(values), *[1] * (rank - 1 - axis))


def volumes(windows: Windows) -> Tensor:
    return math.prod(
        _along(stops - starts, axis, len(windows)) for axis, (starts, stops) in enumerate(windows)
    )


def free_where_empty(
    out: Tensor, windows: Windows, got: Got, layout: str | None = None, place: int = 0
) -> Tensor:
    """`out` in `layout`. A window without elements has no maximum or mean, so Paddle's value is accepted."""
    if got and any((starts >= stops).any() for starts, stops in windows):
        theirs = channels_first(got[place], layout)
        if theirs.shape == out.shape:
            out = torch.where(volumes(windows) == 0, theirs.to(out.dtype), out)
    return in_format(out, layout)


def _places_of_maxima(x: Tensor, windows: Windows) -> Tensor:
    """The flat spatial index of each window's first maximum, found one axis at a time."""
    x, sizes = x.detach(), x.shape[2:]
    places = torch.arange(math.prod(sizes)).reshape(sizes).expand(x.shape)
    for axis, (starts, stops) in reversed(list(enumerate(windows, 2))):
        # A short window repeats its last element.
        members = np.minimum(starts[:, None] + np.arange((stops - starts).max(initial=1)), stops[:, None] - 1)
        members = (*[slice(None)] * axis, torch.as_tensor(members.clip(0)))
        x, best = x[members].max(axis + 1)
        places = places[members].gather(axis + 1, best.unsqueeze(axis + 1)).squeeze(axis + 1)
    return places


def _at(x: Tensor, places: Tensor) -> Tensor:
    return x.flatten(2).gather(2, places.flatten(2)).reshape(places.shape)


def _ties_as_in(mask: Tensor, x: Tensor, places: Tensor, windows: Windows) -> Tensor:
    """Paddle's mask may name any of a window's equal maxima."""
    if mask.shape != places.shape:
        return places
    theirs = mask.long().clamp(0, math.prod(x.shape[2:]) - 1)
    as_good = torch.isclose(_at(x, theirs), _at(x, places), 0, 0, equal_nan=True)
    for axis, (starts, stops) in enumerate(windows):
        place = theirs // math.prod(x.shape[axis + 3 :]) % x.shape[axis + 2]
        as_good &= (_along(starts, axis, len(windows)) <= place) & (place < _along(stops, axis, len(windows)))
    return torch.where(as_good, theirs, places)


def window_maxima(x: Tensor, windows: Windows, return_mask: bool, got: Got) -> Any:
    if x.numel() and all(len(starts) for starts, _ in windows):
        places = _places_of_maxima(x, windows)
        places = _ties_as_in(got[-1], x, places, windows) if return_mask and got else places
        out = _at(x, places)
    else:
        out = without_values(x, [len(starts) for starts, _ in windows])
        places = torch.zeros_like(out)
    out = free_where_empty(out, windows, got)
    return (out, free_where_empty(places.int(), windows, got, place=-1)) if return_mask else out
