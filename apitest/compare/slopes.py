"""Measure the slope of a forward pass along one direction, with a bound on the error of the measurement."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_MARGIN = 3
_ROUNDINGS = 16


class Slope(NamedTuple):
    value: float
    error: float
    step: float
    is_flat: bool = False
    """No result moved: either the slope is 0, or the step was too small to show."""

    def allows(self, claimed: float, slack: float) -> bool:
        return abs(claimed - self.value) <= self.error + slack


class Line:
    """A forward pass along one direction. Its results are multiplied by their upstream gradients."""

    def __init__(self, terms_at: Callable[[float], np.ndarray | None], start: np.ndarray, eps: float) -> None:
        """`terms_at` gives None where the pass fails. `start` is its value at 0, and `eps` its precision."""
        self._terms_at, self._start, self._eps = terms_at, start, eps
        self._changes: dict[float, np.ndarray | None] = {}
        self._has_moved = np.zeros(start.size, bool)

    def slope(self, step: float) -> Slope | None:
        """Each side gives a slope of its own, and doubling the step shows how good that is.

        A kink spoils only one side, so the error also covers the gap between the two.
        """
        sides = [self._one_sided(sign * step) for sign in (1, -1)]
        if sides[0] is None or sides[1] is None:
            return None
        (ahead, ahead_error), (behind, behind_error) = sides[0], sides[1]
        noise = _ROUNDINGS * self._eps * np.abs(self._start) / step
        gap, *errors = [_total(terms, noise) for terms in (ahead - behind, ahead_error, behind_error)]
        rounding = self._eps * np.linalg.norm(self._start[self._has_moved]) / step
        error = _MARGIN * (gap / 2 + max(errors) + rounding)
        is_flat = not (ahead.any() or behind.any() or any(errors))
        return Slope(float((ahead + behind).sum() / 2), 0.0 if is_flat else float(error), step, is_flat)

    def slopes(self, steps: list[float]) -> list[Slope]:
        """For falling steps. Noise that a small step shows is also in the larger ones, if unseen."""
        measured = [slope for step in steps if (slope := self.slope(step))]
        noise, bounded = 0.0, []
        for slope in reversed(measured):
            noise = max(noise, slope.error * slope.step)
            bounded.append(slope._replace(error=noise / slope.step))
        return bounded

    def _one_sided(self, step: float) -> tuple[np.ndarray, np.ndarray] | None:
        near, middle, far = [self._change(multiple * step) for multiple in (1, 2, 4)]
        if near is None or middle is None or far is None:
            return None
        fine, coarse = (4 * near - middle) / (2 * step), (4 * middle - far) / (4 * step)
        return fine, fine - coarse

    def _change(self, offset: float) -> np.ndarray | None:
        if offset not in self._changes:
            # The steps fall by a factor of 4, so only the latest points are needed again.
            self._changes = dict(list(self._changes.items())[-5:])
            terms = self._terms_at(offset)
            is_usable = terms is not None and terms.shape == self._start.shape and np.isfinite(terms).all()
            change = self._changes[offset] = terms - self._start if is_usable else None
            if change is not None:
                self._has_moved |= change != 0
        return self._changes[offset]


def _total(errors: np.ndarray, noise: np.ndarray) -> float:
    """Rounding errors of many results partly cancel. Larger ones, as from jumps, may all have one sign."""
    beyond_noise = np.maximum(np.abs(errors) - noise, 0).sum()
    return float(max(abs(errors.sum()), np.linalg.norm(errors), beyond_noise))
