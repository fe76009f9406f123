"""The elements of one tensor on which two runners differ, and how much of that has been explained."""

from functools import cached_property

import numpy as np

from apitest.compare.screen import same_special
from apitest.compare.tolerance import MARGIN, RAREST, rounding, scale_of, underflow
from apitest.core.dtypes import DType
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor


class _Gap:
    """Of the elements in dispute, as long as they, their target and their scale stay the same.

    A gross error leaves millions in dispute, step after step, so each array is computed only once.
    """

    def __init__(self, actual: np.ndarray, target: np.ndarray, scale: float, dtype: DType) -> None:
        self.actual, self.target, self.scale, self._dtype = actual, target, scale, dtype

    @cached_property
    def error(self) -> np.ndarray:
        return _distance(self.actual, self.target)

    @cached_property
    def magnitude(self) -> np.ndarray:
        sizes = _finite(np.abs(self.target))
        return np.maximum(sizes, self.scale, out=sizes)

    @cached_property
    def is_in_range(self) -> bool:
        return all(np.abs(side).max(initial=0) <= self._dtype.largest for side in (self.actual, self.target))


class Dispute:
    def __init__(
        self,
        name: str,
        is_gradient: bool,
        actual: HostTensor,
        expected: HostTensor,
        precision: DType,
        index: np.ndarray,
    ) -> None:
        self.name, self.is_gradient, self.precision = name, is_gradient, precision
        self.dtype, self.shape = actual.dtype, actual.values.shape
        self.actual, self.expected = actual.values.reshape(-1), expected.values.reshape(-1)
        self.target = self.expected
        """What `actual` is held to: the float64 result, once a reference has given one."""
        self.wide = self.expected
        """The result that altered runs are measured from."""
        self.index = index
        """The flat positions that are still unexplained, in rising order."""
        self.slack: dict[str, np.ndarray] = {}
        """For each source of error, the most that it has been seen to explain at each of them."""
        self.scale = 0.0
        self.most_scale = np.inf
        """Of some slices of a tensor: the scale of the whole."""
        self.judged = False
        """False where only an exact rule, or the user's, applies."""
        self.uncertain = 0
        """How many elements passed only because the problem leaves no digit of them certain."""
        self.symptom: str | None = None
        self._picked: list[tuple[np.ndarray, np.ndarray]] = []
        """What `at` gave for its own tensors."""
        self._kept_gap: _Gap | None = None

    def values_in(self, outcome: Outcome) -> np.ndarray | None:
        """This tensor in another run, if that run made it."""
        results = outcome.gradients if self.is_gradient else outcome.outputs
        if not results or self.name not in results:
            return None
        tensor = results[self.name]
        if tensor is None:
            return np.zeros(self.actual.size)
        fits = type(tensor) is HostTensor and tensor.values.shape == self.shape
        return tensor.values.reshape(-1) if fits and type(tensor) is HostTensor else None

    def at(self, values: np.ndarray) -> np.ndarray:
        """The elements in dispute, in double precision. They must not be written."""
        for whole, picked in self._picked:
            if whole is values:
                return picked
        picked = values if self.index.size == values.size else values[self.index]
        picked = picked.astype(np.result_type(values, np.float64), copy=False)
        if any(values is own for own in (self.actual, self.expected, self.wide)):
            self._picked.append((values, picked))
        return picked

    def change_in(self, values: np.ndarray) -> np.ndarray:
        return _distance(self.at(values), self.at(self.wide))

    def _gap(self) -> _Gap:
        gap, target = self._kept_gap, self.at(self.target)
        if gap is None or gap.target is not target or gap.scale != self.scale:
            gap = self._kept_gap = _Gap(self.at(self.actual), target, self.scale, self.dtype)
        return gap

    def error(self) -> np.ndarray:
        """It must not be written."""
        return self._gap().error

    def magnitude(self) -> np.ndarray:
        """It must not be written."""
        return self._gap().magnitude

    def allowed(self) -> np.ndarray:
        total = self.magnitude() * rounding(self.precision)
        total += underflow(self.precision)
        for source, amount in self.slack.items():
            if source != "rare":
                total += amount
        if "rare" in self.slack:
            # A loss that only a few elements may have is capped at a multiple of their own bound.
            total += np.minimum(self.slack["rare"], (MARGIN if self.precision.eps > 1e-4 else RAREST) * total)
        return total

    def is_marginal(self) -> bool:
        reach = self.allowed()
        reach *= 200
        return bool((self.error() <= reach).all())

    def judge_by(self, target: np.ndarray, wide: np.ndarray) -> None:
        self.target, self.wide = target, wide
        self.scale = min(scale_of(wide), self.most_scale) or scale_of(wide[self.index])

    def allow(self, **slack: np.ndarray) -> None:
        """Note what each source explains, and drop the elements that are now covered."""
        for source, amount in slack.items():
            self.slack[source] = np.maximum(_finite(amount), self.slack.get(source, 0))
        gap, allowed = self._gap(), self.allowed()
        actual, target, explained = gap.actual, gap.target, gap.error <= allowed
        if not gap.is_in_range:
            explained |= same_special(actual, target) | self._overflows(actual, target, allowed)
        if explained.any():
            is_uncertain = explained & (allowed > self.magnitude() / 2) & (target != 0)
            self.uncertain += int(np.count_nonzero(is_uncertain))
            self.drop(explained)

    def _overflows(self, actual: np.ndarray, target: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """A finite result within reach of the largest number may round to infinity, or may not."""
        largest, wide = self.dtype.largest, np.abs(self.at(self.wide))
        if self.dtype.kind == "complex":
            return np.isfinite(wide) & ~np.isfinite(actual) & (wide + allowed >= largest)
        gap = np.abs(actual.clip(-largest, largest) - target.clip(-largest, largest))
        return np.isfinite(wide) & (gap <= allowed) & (np.isinf(actual) | (wide <= largest + allowed))

    def drop(self, explained: np.ndarray) -> None:
        if explained.any():
            left = np.flatnonzero(~explained)
            self.index, self._picked, self._kept_gap = self.index[left], [], None
            self.slack = {source: amount[left] for source, amount in self.slack.items()}

    def close(self, uncertain: int) -> None:
        """Every element was explained elsewhere."""
        self.uncertain += uncertain
        self.drop(np.ones(self.index.size, bool))


def _distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    difference = one - other
    return np.abs(difference) if difference.dtype.kind == "c" else np.abs(difference, out=difference)


def _finite(values: np.ndarray) -> np.ndarray:
    return values if values.max(initial=0) < np.inf else np.where(values < np.inf, values, 0)
