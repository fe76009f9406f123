"""Tests of a sample. Together they reject a correct one about once in 10^9 times."""

import numpy as np

from apitest.specs.toolkit import special

FALSE_ALARM = 1e-9
_SIGNIFICANCE = FALSE_ALARM / 32
"""For each side of each test. A sample meets about that many."""
# A generator of 24 bits gives the very end of its range once in 2^24 draws.
_TAILS = (2.0**-23, 1e-3, 0.02, 0.1, 0.3, 0.5)


def is_plausible_count(count: int, trials: int, p: float) -> bool:
    """The exact binomial test."""
    # Not `bdtr`, which is inaccurate for many trials.
    at_most = special.betainc(trials - count, count + 1, 1 - p) if count < trials else 1
    at_least = special.betainc(count, trials - count + 1, p) if count else 1
    return bool(at_most > _SIGNIFICANCE and at_least > _SIGNIFICANCE)


def _has_unit_variance(scores: np.ndarray) -> bool:
    """The chi-squared test, for normal values with mean 0."""
    count, total = len(scores), np.square(scores).sum()
    # A few values may well be near 0.
    is_too_small = count > 2 and special.chdtr(count, total) <= _SIGNIFICANCE
    return not (is_too_small or special.chdtrc(count, total) <= _SIGNIFICANCE)


def is_plausibly_uniform(quantiles: np.ndarray) -> bool:
    """Whether a vector could hold independent draws from [0, 1)."""
    count = len(quantiles)
    if not count:
        return True
    # Kolmogorov and Smirnov's test. A NaN fails it.
    distance = np.abs(np.sort(quantiles) - (np.arange(count) + 0.5) / count).max() + 0.5 / count
    if not special.kolmogorov(distance * count**0.5) > _SIGNIFICANCE:
        return False
    # As normal values, they show an error in the mean, in the spread, or in the independence of neighbours.
    scores = special.ndtri(quantiles.clip(_TAILS[0], 1 - _TAILS[0]))
    pair_sums = scores[: count // 2 * 2].reshape(-1, 2).sum(1) / 2**0.5
    mean = scores.sum(keepdims=True) / count**0.5
    if not all(map(_has_unit_variance, (mean, scores, pair_sums))):
        return False
    return all(
        is_plausible_count(int(np.count_nonzero(is_beyond)), count, tail)
        for tail in _TAILS
        for is_beyond in (quantiles < tail, quantiles > 1 - tail)
    )
