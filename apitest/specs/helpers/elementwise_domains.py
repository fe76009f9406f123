"""Domains that several of the elementwise families share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import derived, ordinary, strictly
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers import reasons


def sprinkled(base: Domain, *planted: complex, every: int = 3) -> Domain:
    """`base`, with the values `planted` in turn at one element in `every`. Only floats take NaN or inf."""

    def plant(values: np.ndarray, draw: Draw) -> np.ndarray:
        fit = [value for value in planted if draw.dtype.inexact or np.isfinite(value)]
        flat, start = values.reshape(-1), draw.rng.integers(every)
        for turn, value in enumerate(draw.rng.permutation(fit)):
            flat[start + turn * every :: every * len(fit)] = value
        return flat

    return derived(base, plant)


def by_kind(floats: Domain, integers: Domain) -> Domain:
    """One domain for real and complex tensors, and another for integers and booleans."""

    def chosen(slot: Slot) -> Domain:
        return floats if slot.dtype.inexact else integers

    def edges(args: Any, slot: Slot) -> Any:
        return chosen(slot).edges

    return floats.but(
        draw=lambda draw: chosen(draw.slot).draw(draw),
        edges="all" if floats.edges == integers.edges == "all" else edges,
        reason=floats.reason or integers.reason,
    )


def with_edges_if(domain: Domain, holds: Callable[[Any], Any], otherwise: str = "none") -> Domain:
    return domain.but(edges=lambda args, slot: "all" if holds(args) else otherwise)


def values_like(other: Any, draw: Draw) -> np.ndarray:
    """Another argument's values, each where it meets the tensor that is being drawn."""
    values = np.asarray(draw.values(other))
    try:
        return np.broadcast_to(values, draw.shape)
    except ValueError:
        return np.resize(values, draw.shape)


def _factors(draw: Draw) -> Any:
    limit = 2 ** (4 * draw.dtype.itemsize - 1)
    return strictly(-limit, limit).draw(draw)


fitting_factors = Domain(_factors).because(reasons.OVERFLOW)
"""Integers any two of which have a product that fits."""
often_zero = sprinkled(ordinary, 0, every=2)
often_not_finite = sprinkled(ordinary, np.nan, np.inf, -np.inf, every=2)
