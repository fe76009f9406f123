"""The elements of one tensor on which two runners differ, and how much of that has been explained."""

import numpy as np

from apitest.compare.screen import same_special
from apitest.compare.tolerance import MARGIN, RAREST, rounding, scale_of, underflow
from apitest.core.dtypes import DType
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor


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
        """The flat positions that are still unexplained."""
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
        """What `at` gave for its own tensors. A gross error leaves millions in dispute, step after step."""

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
        picked = values[self.index].astype(np.result_type(values, np.float64), copy=False)
        if any(values is own for own in (self.actual, self.expected, self.wide)):
            self._picked.append((values, picked))
        return picked

    def change_in(self, values: np.ndarray) -> np.ndarray:
        return np.abs(self.at(values) - self.at(self.wide))

    def error(self) -> np.ndarray:
        return np.abs(self.at(self.actual) - self.at(self.target))

    def magnitude(self) -> np.ndarray:
        return np.maximum(_finite(np.abs(self.at(self.target))), self.scale)

    def allowed(self) -> np.ndarray:
        total = self.magnitude()
        total *= rounding(self.precision)
        total += underflow(self.precision)
        for source, amount in self.slack.items():
            if source != "rare":
                total += amount
        if "rare" in self.slack:
            # A loss that only a few elements may have is capped at a multiple of their own bound.
            total += np.minimum(self.slack["rare"], (MARGIN if self.precision.eps > 1e-4 else RAREST) * total)
        return total

    def is_marginal(self) -> bool:
        return bool((self.error() <= 200 * self.allowed()).all())

    def judge_by(self, target: np.ndarray, wide: np.ndarray) -> None:
        self.target, self.wide = target, wide
        self.scale = min(scale_of(wide), self.most_scale) or scale_of(wide[self.index])

    def allow(self, **slack: np.ndarray) -> None:
        """Note what each source explains, and drop the elements that are now covered."""
        for source, amount in slack.items():
            self.slack[source] = np.maximum(_finite(amount), self.slack.get(source, 0))
        actual, target, allowed = self.at(self.actual), self.at(self.target), self.allowed()
        explained = self.error() <= allowed
        if not (self._is_in_range(actual) and self._is_in_range(target)):
            explained |= same_special(actual, target) | self._overflows(actual, target, allowed)
        if explained.any():
            is_uncertain = explained & (allowed > self.magnitude() / 2) & (target != 0)
            self.uncertain += int(np.count_nonzero(is_uncertain))
            self.drop(explained)

    def _is_in_range(self, values: np.ndarray) -> bool:
        return bool(np.abs(values).max(initial=0) <= self.dtype.largest)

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
            self.index, self._picked = self.index[left], []
            self.slack = {source: amount[left] for source, amount in self.slack.items()}

    def close(self, uncertain: int) -> None:
        """Every element was explained elsewhere."""
        self.uncertain += uncertain
        self.drop(np.ones(self.index.size, bool))


def _finite(values: np.ndarray) -> np.ndarray:
    return values if values.max(initial=0) < np.inf else np.where(values < np.inf, values, 0)
