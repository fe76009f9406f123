"""Counts by bin. None of these has a gradient."""

import math
from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, below, between, derived, ordinary, positive
from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.toolkit import Tensor, api, torch


def _inside_bins(uniform: np.ndarray, low: float, high: float, bins: int, overhang: bool) -> np.ndarray:
    """Values that keep clear of the inner edges, where rounding would decide the bin."""
    extra = max(bins // 8, 1) if overhang else 0
    places = uniform * (bins + 2 * extra) - extra
    values = low + (np.floor(places) + 0.05 + 0.9 * (places % 1)) * (high - low) / bins
    if values.size > 3 or not overhang:
        values[0], values[-1] = low, high
    return values


def _samples(draw: Draw) -> np.ndarray:
    low, high, bins = draw.args.min, draw.args.max, max(draw.args.bins, 1)
    start, stop = (low, high) if low < high else (-6, 7)
    return draw.spread(lambda uniform: _inside_bins(uniform, start, stop, bins, low < high))


def _limits(x: Tensor, low: float, high: float, from_data: bool, margin: float) -> tuple[float, float]:
    if from_data:
        low, high = x.min().item(), x.max().item()
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"the range [{low}, {high}] is not finite and ascending")
    return (low - margin, high + margin) if low == high else (low, high)


@api("histogram", input=ordinary.but(draw=_samples), weight=positive)
def histogram(input: Tensor, bins: int, min: float, max: float, weight: Tensor, density: bool) -> Tensor:
    if bins < 1 or (weight is not None and weight.shape != input.shape):
        raise ValueError("bins must be positive, and weight have the shape of input")
    low, high = _limits(input, min, max, min == max and input.numel() > 0, margin=1)
    values = input.detach().double()
    inside = (values >= low) & (values <= high)
    index = ((values[inside] - low) * bins / (high - low)).long().clamp(max=bins - 1)
    counts = index.bincount(None if weight is None else weight.detach().double()[inside], bins)
    if density:
        return (counts.double() / counts.sum() * bins / (high - low)).float()
    return counts if weight is None else counts.float()


@api("histogram_bin_edges")
def histogram_bin_edges(input: Tensor, bins: int, min: float, max: float) -> Tensor:
    low, high = _limits(input, min, max, min == max == 0, margin=0.5)
    return torch.linspace(low, high, bins + 1, dtype=torch.float64).float()


def _points(draw: Draw) -> np.ndarray:
    bins, ranges = draw.values(draw.args.bins), draw.args.ranges
    width = draw.shape[-1] if draw.ndim else 1
    bins = bins if isinstance(bins, list | tuple) else [bins] * width
    if len(bins) != width or (ranges and len(ranges) != 2 * width):
        return ordinary.draw(draw)
    uniform, columns = draw.rng.random((width, draw.size // width)), []
    for dim, count in enumerate(bins):
        if isinstance(count, int):
            low, high = ranges[2 * dim : 2 * dim + 2] if ranges else (-6, 7)
            columns.append(_inside_bins(uniform[dim], low, high, max(count, 1), bool(ranges)))
        else:
            low, high = (np.min(count), np.max(count)) if np.size(count) else (0, 1)
            columns.append(_inside_bins(uniform[dim], low, high, 16, True))
    return np.stack(columns, -1)


def _ascending(draw: Draw) -> np.ndarray:
    return np.cumsum(draw.rng.uniform(1, 3, draw.size)) - draw.size


@api("histogramdd", x=ordinary.but(draw=_points), bins=Domain(_ascending, smooth=False), weights=positive)
def histogramdd(x: Tensor, bins: Any, ranges: Any, density: bool, weights: Tensor) -> Any:
    width = x.shape[-1]
    bins = [bins] * width if isinstance(bins, int) else bins
    if x.ndim < 2 or len(bins) != width or (weights is not None and weights.shape != x.shape[:-1]):
        raise ValueError("x must hold points, with bins for each dimension and a weight for each point")
    points, edges = x.detach().flatten(0, -2), []
    for dim, count in enumerate(bins):
        if isinstance(count, int):
            low, high = ranges[2 * dim : 2 * dim + 2] if ranges else (0, 0)
            limits = _limits(points[:, dim], low, high, not ranges, margin=0)
            count = torch.linspace(*limits, count + 1, dtype=torch.float64)
        edges.append(torch.as_tensor(count, dtype=x.dtype).detach())
    weights = None if weights is None else weights.detach().flatten().cpu()
    counts = torch.histogramdd(points.cpu(), [e.cpu() for e in edges], weight=weights, density=density)
    return counts.hist, edges


def _with_a_repeat(values: np.ndarray, draw: Draw) -> np.ndarray:
    values.flat[-1] = values.flat[0]
    return values


@api(
    "bincount",
    x=derived(below(lambda a: min(a.x.size + 2, 1000)), _with_a_repeat).but(
        limits=lambda draw: Limits.of_length()
    ),
    minlength=as_number(between(0, lambda a: 2 * min(a.x.size + 2, 1000))),
)
def bincount(x: Tensor, weights: Tensor, minlength: int) -> Tensor:
    if weights is None:
        return x.bincount(minlength=minlength)
    counts = x.bincount(weights.detach().double(), minlength)
    return counts.to(torch.float32 if weights.dtype == torch.float32 else torch.float64)
