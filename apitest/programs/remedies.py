"""Changes to a program's inputs that may bring a computed value back into its domain, mildest first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from apitest.compare.tolerance import scale_of


class Candidate(NamedTuple):
    values: np.ndarray
    is_first: bool
    """Whether it is the first of the inputs that are changed together."""
    rng: np.random.Generator


Remedy = Callable[[Candidate], np.ndarray]
_WHOLE_NUMBER_DRAWS = 48


def _positive(candidate: Candidate) -> np.ndarray:
    return np.abs(candidate.values) + scale_of(candidate.values) / 16


def _below_one(candidate: Candidate) -> np.ndarray:
    values = _positive(candidate)
    return values * 0.9 / values.max(initial=1)


def _scaled(factor: float) -> Remedy:
    return lambda candidate: candidate.values * factor


SMALLER: tuple[Remedy, ...] = (_scaled(2.0**-2), _scaled(2.0**-5), _scaled(2.0**-10))
FOR_FLOATS: tuple[Remedy, ...] = (
    _positive,
    *SMALLER[:2],
    _below_one,
    lambda c: _positive(c) + 1 if c.is_first else _below_one(c),
    lambda c: _below_one(c) if c.is_first else _positive(c) + 1,
    lambda c: _positive(c) + 1,
    lambda c: -_positive(c),
    lambda c: _below_one(c) / 32,
    SMALLER[2],
)
FOR_INDICES: tuple[Remedy, ...] = (
    lambda c: (c.values - 1).clip(0),
    lambda c: c.values.clip(0) // 2,
    lambda c: c.values.clip(1),
    lambda c: c.values.clip(0, 1),
)
"""For values that an earlier call takes as indices or labels, and must still be able to."""


def for_integers(low: float, high: float) -> Iterator[Remedy]:
    """Redraws, given the range that the computed index or size should lie in."""

    def within(start: float, stop: float) -> Remedy:
        return lambda c: c.rng.integers(int(start), int(max(start, stop)) + 1, c.values.shape)

    for divisor in (1, 2, 4):
        yield within(max(low, 0), high // divisor)
    yield within(0, 1)
    for attempt in range(_WHOLE_NUMBER_DRAWS):
        yield within(1, 2 ** (2 + attempt % 5))
    yield within(0, 0)
