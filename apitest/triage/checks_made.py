"""How far a passing call was checked, and so whether its pass says anything about a cause."""

from collections.abc import Collection
from typing import NamedTuple

from apitest.core.records import Record
from apitest.triage.causes import Cause, kind_of_values


class ChecksMade(NamedTuple):
    order: int
    """Of the highest derivative that was compared; 0 for none."""
    profiles: Collection[str] | None
    """None if they were not noted."""

    @classmethod
    def of(cls, record: Record) -> "ChecksMade":
        evidence = record.get("evidence", {})
        order = 2 if "second_derivatives" in evidence else int(record["backward_compared"])
        return cls(order, evidence.get("profiles"))

    def cover(self, cause: Cause) -> bool:
        if self.order < cause.order and ("backward" in cause.stage or cause.order == 2):
            return False
        return not (cause.values and self.profiles) or cause.values in map(kind_of_values, self.profiles)
