"""Invalid profiles: ordinary values, with one index, label or length put out of range."""

import re
from typing import NamedTuple

import numpy as np

from apitest.core.verdict import INVALID
from apitest.inputs.draw import Limits, Slot

FAR_FOR_INT64 = 2**32
"""A kernel that checks only the low 32 bits takes this for 0."""
_FAR = 2**30


class Planted(NamedTuple):
    """The one wrong element."""

    slot: Slot
    kind: str
    place: int
    value: int
    statement: str | None

    def __str__(self) -> str:
        index = [int(axis) for axis in np.unravel_index(self.place, self.slot.shape)]
        return f"{self.slot.name}{index or ''} = {self.value}"


def invalid_profiles(limits: dict[Slot, Limits]) -> dict[str, Planted]:
    """By name. The nearest values come first, since they do the least harm if they are taken."""
    profiles = {}
    for kind in ("past_end", "below_start", "far_past_end"):
        for slot, its in limits.items():
            value, info = _value(kind, slot, its), np.iinfo(slot.dtype.storage)
            if value is not None and value not in its.marks and info.min <= value <= info.max:
                name = "_".join(re.findall(r"\w+", slot.name))
                profiles[f"{INVALID}{name}_{kind}"] = Planted(
                    slot, kind, its.place % slot.size, value, its.statement
                )
    return profiles


def _value(kind: str, slot: Slot, limits: Limits) -> int | None:
    if kind == "below_start":
        return limits.too_low
    if kind == "past_end" or limits.too_high is None:
        return limits.too_high
    far = FAR_FOR_INT64 if slot.dtype.itemsize == 8 else _FAR
    return far if far > limits.too_high else None
