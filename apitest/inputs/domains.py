"""Domains that many APIs share. A bound may be a function of the call's arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from apitest.inputs.draw import Domain, Draw, Slot

Bound = float | Callable[[Any], Any]


def resolve(bound: Any, draw: Draw) -> Any:
    return bound(draw.args) if callable(bound) else bound


def _signed_floats(uniform: np.ndarray) -> np.ndarray:
    # From -6.2 to 8, a third of them inside (-1, 1). The mean of 0.4 makes long sums grow, which
    # shows an accumulator that is too narrow.
    uniform *= 1.9
    uniform -= 0.9
    gain = uniform * uniform
    gain *= 6
    gain += 2
    gain *= uniform
    return gain


def _integers(draw: Draw) -> np.ndarray:
    # Mostly small, so that equal values and zeros occur. A quarter are too large for float32.
    info = np.iinfo(draw.dtype.storage)
    large = min(info.max, 2**31 if info.bits == 64 else 2**27)

    def shape_values(uniform: np.ndarray) -> np.ndarray:
        signed = uniform * 2 - 1 if info.min else uniform
        is_large = np.abs(signed) > 0.75
        return np.rint(np.where(is_large, (signed - np.sign(signed) * 2 / 3) * 3 * large, signed * 13))

    return draw.spread(shape_values)


def _ordinary(draw: Draw) -> np.ndarray:
    if draw.dtype.inexact:
        return draw.spread(_signed_floats)
    return draw.spread(lambda uniform: uniform < 0.5) if draw.dtype.kind == "bool" else _integers(draw)


ordinary = Domain(_ordinary, edges="all")
"""The domain of every argument that declares none."""


def between(low: Bound, high: Bound) -> Domain:
    """Uniform; an integer tensor takes the whole numbers from `low` to `high` inclusive."""

    def draw_values(draw: Draw) -> np.ndarray:
        start, stop = resolve(low, draw), resolve(high, draw)
        if draw.dtype.inexact:
            return draw.spread(lambda uniform: uniform * (stop - start) + start)
        lowest, highest = (0, 1) if draw.dtype.kind == "bool" else _integer_range(draw)
        start, stop = max(int(np.ceil(start)), lowest), min(int(np.floor(stop)), highest)
        return draw.spread(lambda uniform: np.floor(uniform * max(stop + 1 - start, 0)) + start)

    return Domain(draw_values, edges="all")


def _integer_range(draw: Draw) -> tuple[int, int]:
    info = np.iinfo(draw.dtype.storage)
    return info.min, info.max


def strictly(low: Bound, high: Bound) -> Domain:
    """As `between`, where any other value makes the call invalid, so no edge profile applies."""
    return between(low, high).but(edges="none")


def mostly(low: Bound, high: Bound, outside: Sequence[float]) -> Domain:
    """A function's mathematical domain, with a few floats from `outside` it: there, NaN is right."""

    def draw_values(draw: Draw) -> np.ndarray:
        values = between(low, high).draw(draw)
        if draw.dtype.kind == "float" and draw.size >= 4 and not draw.in_program:
            count = min(len(outside), draw.size // 4)
            values.flat[draw.rng.choice(draw.size, count, replace=False)] = outside[:count]
        return values

    return Domain(draw_values, edges="all")


def below(limit: Bound, low: Bound = 0) -> Domain:
    """Indices from `low` up to, and without, `limit`. They may repeat."""

    def draw_values(draw: Draw) -> np.ndarray:
        start, stop = int(resolve(low, draw)), int(resolve(limit, draw))
        if draw.dtype.kind == "int":
            stop = min(stop, _integer_range(draw)[1] + 1)
        dtype = draw.dtype.storage if draw.dtype.kind == "int" else np.int64
        return draw.rng.integers(start, max(stop, start + 1), draw.shape, dtype)

    return Domain(draw_values, smooth=False).indexing(lambda draw: resolve(limit, draw))


def small_integers(limit: Bound, low: Bound = 0) -> Domain:
    """Drawn as `below` draws them, where others would be valid too."""
    return below(limit, low).but(limits=None)


def distinct_below(limit: Bound) -> Domain:
    """Indices that repeat only when the tensor has more elements than there are indices."""

    def draw_values(draw: Draw) -> np.ndarray:
        stop = max(int(resolve(limit, draw)), 1)
        return np.resize(draw.rng.choice(stop, min(stop, draw.size), replace=False), draw.shape)

    return Domain(draw_values, smooth=False)


def one_of(*choices: float) -> Domain:
    options = np.array(choices)
    return Domain(lambda draw: draw.spread(lambda u: options[(u * len(options)).astype(int)]), smooth=False)


def exactly(values: Any) -> Domain:
    return Domain(lambda draw: resolve(values, draw), smooth=False)


def derived(base: Domain, change: Callable[[np.ndarray, Draw], Any]) -> Domain:
    """`base`, with its values passed through `change`."""
    return base.but(draw=lambda draw: change(np.asarray(base.draw(draw)), draw))


def as_number(domain: Domain) -> Domain:
    return domain.but(plain="number", edges="none", smooth=False)


def as_list(domain: Domain) -> Domain:
    return domain.but(plain="list", edges="none", smooth=False)


def probabilities(axis: Bound = -1) -> Domain:
    """Positive, and summing to 1 along `axis`."""
    return derived(
        strictly(0.02, 1).because("Probabilities are positive and add up to 1."),
        lambda values, draw: (
            values / values.sum(resolve(axis, draw) if draw.ndim else None, float, keepdims=True)
        ),
    )


def _off_zero(values: np.ndarray, draw: Draw) -> np.ndarray:
    if draw.dtype.kind == "float":
        values += np.copysign(np.float32(0.125), values)
    elif draw.dtype.kind != "complex":
        values[values == 0] = 3
    return values


def _vary_scale(values: np.ndarray, draw: Draw) -> np.ndarray:
    if draw.dtype.inexact and draw.size:
        # One sample, and one channel in either layout: an epsilon shows only beside a small variance.
        small = np.zeros(draw.shape, bool)
        if draw.ndim > 1:
            small[0] = True
        if draw.ndim > 2 or (draw.ndim == 2 and draw.shape[0] > 1 and draw.shape[1] > 1):
            small[:, 0] = small[..., 0] = True
        np.multiply(values, 2.0**-7, out=values, where=small if draw.ndim > 1 else True)
    return values


def _axes(draw: Draw) -> np.ndarray:
    """Distinct axes of the first argument, which avoid those that the same list already names."""
    first = next(iter(vars(draw.args).values()))
    first = first[0] if isinstance(first, list | tuple) else first
    rank = max(first.ndim, 1)
    siblings = getattr(draw.args, draw.slot.param)
    taken: set[int] = set()
    for item in siblings if isinstance(siblings, list | tuple) else ():
        if not isinstance(item, Slot) or item.index < draw.slot.index:
            taken.update((np.ravel(draw.values(item)) % rank).tolist())
    free = [axis for axis in range(rank) if axis not in taken] or [0]
    return np.resize(draw.rng.permutation(free), draw.shape)


positive = between(0.05, 8)
moderate = between(-1.5, 2)
"""For arguments of long products and exponentials, which ordinary values would saturate."""
nonzero = derived(ordinary, _off_zero)
# The offset profile starts from ordinary values: small rows plus a large offset would lose all digits.
varied_scale = derived(ordinary, _vary_scale).but(own_edges={"offset": _ordinary})
axes = as_list(Domain(_axes))
axis = as_number(Domain(_axes))
sizes = as_list(between(1, 5))
