"""Collects what the checks of a random result see over several seeds, to test it all as one sample."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from apitest.specs.helpers.statistics import is_plausible_count, is_plausibly_uniform


@dataclass
class _Count:
    hits: int = 0
    trials: int = 0


class Pool:
    def __init__(self) -> None:
        self._counts: dict[tuple[str, float], _Count] = defaultdict(_Count)
        self._quantiles: dict[str, list[np.ndarray]] = defaultdict(list)
        self._sizes: dict[object, int] = defaultdict(int)
        self.rng = np.random.default_rng(0)
        self.log_chance = 0.0
        """Of drawing exactly these values."""

    def add_count(self, what: str, hits: int, trials: int, p: float, is_main: bool) -> None:
        """Only a main test must reach its full size. The others look for gross faults in the same values."""
        count = self._counts[what, p]
        count.hits, count.trials = count.hits + hits, count.trials + trials
        if is_main and trials and 0 < p < 1:
            self._sizes[what, p] += trials
            self.log_chance += hits * math.log(p) + (trials - hits) * math.log1p(-p)

    def add_quantiles(self, name: str, quantiles: np.ndarray, chances: np.ndarray) -> None:
        self._quantiles[name].append(quantiles)
        # A value that was certain says nothing about the generator.
        if uncertain := int(np.count_nonzero(chances < 1)):
            self._sizes[name] += uncertain
            self.log_chance += float(np.log(chances.clip(min=np.finfo(float).tiny)).sum())

    @property
    def size(self) -> int | None:
        """Of the smallest sample; None if nothing was left to chance."""
        return min(self._sizes.values(), default=None)

    def complaints(self) -> Iterator[str]:
        for (what, p), count in self._counts.items():
            if not is_plausible_count(count.hits, count.trials, p):
                yield describe_count(what, count.hits, count.trials, p)
        for name, parts in self._quantiles.items():
            if not is_plausibly_uniform(quantiles := np.concatenate(parts)):
                yield describe_sample(name, len(quantiles))


def describe_count(what: str, hits: int, trials: int, p: float) -> str:
    return f"{hits} of {trials} {what}, where the chance of each is {p:.6g}"


def describe_sample(name: str, size: int) -> str:
    return f"the {size} values examined do not follow the {name} distribution"


current_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)


@contextmanager
def pooled_in(pool: Pool) -> Iterator[None]:
    """Here the checks add to `pool` and reject nothing, so that false alarms do not add up over seeds."""
    token = current_pool.set(pool)
    try:
        yield
    finally:
        current_pool.reset(token)
