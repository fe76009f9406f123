"""Max unpooling."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import as_list
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.spatial import (
    check_rank,
    explicit_pads,
    per_axis,
)
from apitest.specs.toolkit import Tensor, api


def _unpooled_sizes(x: Any, kernel_size: Any, stride: Any, padding: Any, output_size: Any) -> list[int]:
    rank = x.ndim - 2
    kernel = per_axis(kernel_size, rank)
    stride = kernel if stride is None else per_axis(stride, rank)
    pads = explicit_pads(padding, x.shape[2:], kernel, stride, None)
    usual = [(n - 1) * s + k - sum(pair) for n, s, k, pair in zip(x.shape[2:], stride, kernel, pads)]
    sizes = usual if output_size is None else per_axis(output_size[-rank:], rank)
    if any(abs(size - expected) >= step for size, expected, step in zip(sizes, usual, stride)):
        raise ValueError("no pooling maps output_size to the input's size")
    return sizes


def _plane_size(draw: Draw) -> int:
    a, count = draw.args, math.prod(draw.shape[2:])
    try:
        places = math.prod(
            _unpooled_sizes(a.x, a.kernel_size, a.stride, a.padding, draw.values(a.output_size))
        )
    except (ValueError, KeyError, TypeError):
        places = count
    return max(int(places), 1)


def _unpool_indices(draw: Draw) -> np.ndarray:
    """Distinct within a plane: which of two values a repeated index keeps is not defined."""
    places, count = _plane_size(draw), math.prod(draw.shape[2:])
    chosen = np.resize(draw.rng.choice(places, min(count, places), replace=False), count)
    return (chosen + draw.rng.integers(places, size=(draw.size // count, 1))) % places


def _unpool_size(draw: Draw) -> int:
    a = draw.args
    try:
        shape = [*a.x.shape[:2], *_unpooled_sizes(a.x, a.kernel_size, a.stride, a.padding, None)]
        return shape[a.output_size.index(draw.slot) - len(a.output_size)]
    except (ValueError, KeyError, AttributeError, IndexError):
        return 1


def _max_unpool(rank: int) -> Callable[..., Tensor]:
    def unpool(
        x: Tensor, indices: Tensor, kernel_size: Any, stride: Any, padding: Any, output_size: Any
    ) -> Tensor:
        check_rank(x, rank)
        if indices.shape != x.shape:
            raise ValueError("the indices must have the shape of x")
        sizes = _unpooled_sizes(x, kernel_size, stride, padding, output_size)
        planes = x.new_zeros(*x.shape[:2], math.prod(sizes))
        return planes.scatter(2, indices.flatten(2).long(), x.flatten(2)).unflatten(2, sizes)

    return unpool


for _rank in (1, 2, 3):
    api(
        f"nn.functional.max_unpool{_rank}d",
        indices=Domain(_unpool_indices, smooth=False).indexing(_plane_size),
        output_size=as_list(Domain(_unpool_size)),
        exact=True,
    )(_max_unpool(_rank))
