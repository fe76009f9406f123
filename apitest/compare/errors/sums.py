"""Adding n terms in any order costs up to sqrt(n) roundings of a float32 or wider accumulator."""

from functools import partial

import numpy as np

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import Inquiry
from apitest.compare.tolerance import MARGIN, quantile, sample
from apitest.core.dtypes import DTYPES
from apitest.core.tensors import chunks

_SHORT = 16
"""A sum of so few terms is within plain rounding."""
_MOST_SOURCES = 4


class LongSums:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._terms: dict[int | str, dict[Dispute, float]] = {}
        """For each source that has been tried, how many of its elements go into one of a result."""

    def allow_for_largest_source(self) -> None:
        """What can be measured before the conditioning is."""
        for source, size in self._sources()[:1] if self._inquiry.open() else ():
            self._allow_for(source, size)

    def allow(self) -> None:
        for source, size in self._sources():
            if not self._inquiry.open():
                return
            for dispute, terms in self._allow_for(source, size).items():
                if terms > _SHORT and size == dispute.actual.size and 0 < dispute.index.size * terms <= size:
                    dispute.allow(sums=_share(dispute, terms) * self._scale_of_row(dispute, source))

    def _sources(self) -> list[tuple[int | str, int]]:
        """The largest inputs and upstream gradients, each with its size."""
        inquiry = self._inquiry
        sizes: dict[int | str, int] = {path: g.values.size for path, g in inquiry.upstream().items()}
        sizes |= {slot.index: slot.size for slot in inquiry.case.slots if slot.dtype.inexact}
        long = [(source, size) for source, size in sizes.items() if size > _SHORT]
        return sorted(long, key=lambda pair: -pair[1])[:_MOST_SOURCES]

    def _allow_for(self, source: int | str, size: int) -> dict[Dispute, float]:
        if source not in self._terms:
            self._terms[source] = self._count_terms(source, size, nudges.a_few_elements)
            # In a running sum, only an element at one end goes into every result.
            if any(n > _SHORT and d.actual.size == size for d, n in self._terms[source].items()):
                for dispute, terms in self._count_terms(source, size, nudges.both_ends).items():
                    self._terms[source][dispute] = max(terms, self._terms[source].get(dispute, 0))
        for dispute, terms in self._terms[source].items():
            # Partial sums are as large as the terms make them, though the total may cancel.
            nudge = MARGIN * nudges.one_rounding(dispute.precision)
            partial_sum = np.maximum(dispute.magnitude(), dispute.slack.get("conditioning", 0) / nudge / 4)
            dispute.allow(sums=_share(dispute, terms) * partial_sum)
        return self._terms[source]

    def _count_terms(self, source: int | str, size: int, change: nudges.Change) -> dict[Dispute, float]:
        """If one input reaches k outputs, an output takes k * inputs / outputs terms."""
        moved = self._inquiry.run_wide(change, only=source)
        return {
            dispute: np.count_nonzero(_moved(values, dispute)) * size / values.size
            for dispute, values in self._inquiry.open_in(moved)
        }

    def _scale_of_row(self, dispute: Dispute, source: int | str) -> np.ndarray:
        """The typical size of the elements that share a sum with those in dispute, as in a norm's row.

        One row may be far larger than the rest, and its small elements are then what is left of large sums.
        """
        outcome = self._inquiry.run_wide(partial(nudges.some_elements, dispute.index), only=source)
        values = dispute.values_in(outcome)
        row = np.zeros(0) if values is None else dispute.wide[_moved(values, dispute)]
        return np.full(dispute.index.size, quantile(np.abs(sample(row)), 0.5))


def _moved(values: np.ndarray, dispute: Dispute) -> np.ndarray:
    return np.concatenate([np.abs(new - old) > 0 for _, (new, old) in chunks(values, dispute.wide)])


def _share(dispute: Dispute, terms: float) -> float:
    return terms**0.5 * min(dispute.precision.eps, DTYPES["float32"].eps)
