"""Which arguments are sparse, and in what layout.

A reference gets a sparse tensor's dense equivalent, in which +0.0 marks an element that is not stored.
"""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.config.call import map_leaves
from apitest.inputs.domains import derived, ordinary
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers.reducing import with_share_of
from apitest.specs.toolkit import Tensor, torch

Layout = Callable[[Draw], str | None]


def coin(draw: Draw, toss: int = 0) -> bool:
    """The same for every tensor of a call and for every seed, so that a line always means one test."""
    call = map_leaves(
        lambda leaf: (leaf.shape, leaf.dtype.name) if type(leaf) is Slot else leaf, vars(draw.args)
    )
    return bool(zlib.crc32(repr(call).encode()) >> toss & 1)


def coo(draw: Draw) -> str:
    return "coo"


def csr(draw: Draw) -> str:
    return "csr" if draw.ndim in (2, 3) else "coo"


def either(allows_csr: Callable[[Any], Any] = lambda args: True) -> Layout:
    return lambda draw: csr(draw) if allows_csr(draw.args) and coin(draw) else "coo"


any_layout = either()


def sparse(layout: Layout = any_layout, base: Domain = ordinary) -> Domain:
    """`base` at about half of the places, or at all of them where `layout` gives None."""
    scattered = derived(with_share_of(base, 0, 0.5), _empty_a_row)

    def draw_values(draw: Draw) -> np.ndarray:
        kind = layout(draw)
        if kind is None:
            return base.draw(draw)
        if kind == "coo_channels" and draw.ndim:
            absent = draw.rng.permutation(draw.size // draw.shape[-1]) % 2 == 1
            return np.where(absent.reshape(*draw.shape[:-1], 1), 0, base.draw(draw))
        return scattered.draw(draw)

    return base.but(draw=draw_values, sparse=layout)


facing_gaps = ordinary.but(edges="scales").because(
    "Infinity times a stored 0 is NaN, but times a 0 that is not stored it is 0."
)
"""For what multiplies a sparse tensor."""


def _empty_a_row(values: np.ndarray, draw: Draw) -> np.ndarray:
    if draw.ndim > 1 and draw.shape[-2] > 3:
        values[..., draw.rng.integers(draw.shape[-2]), :] = 0
    return values


def pattern(x: Tensor) -> Tensor:
    if not x.ndim:
        raise RuntimeError("no sparse tensor is 0-D")
    return (x != 0) | (x.real if x.is_complex() else x).signbit()


def only(where: Tensor, x: Tensor) -> Tensor:
    return torch.where(where, x, x.new_zeros(()))


def stored(x: Tensor) -> Tensor:
    """`x`, with a gradient only where it stores a value."""
    return only(pattern(x), x)


def sites(x: Tensor) -> Tensor:
    """The pattern of a tensor whose last axis is dense."""
    return pattern(x).any(-1, keepdim=True)
