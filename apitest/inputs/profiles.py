"""Edge profiles: changes to ordinary values that find faults which those values hide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from apitest.config.call import find
from apitest.inputs.domains import ordinary
from apitest.inputs.draw import Draw, Slot

Change = Callable[[np.ndarray, Draw], Any]
"""Alters a flat copy of the values in place."""


@dataclass(frozen=True)
class Profile:
    change: Change
    targets: Literal["first", "others", "several", "all"] = "all"
    """Which of the tensors that allow it; `several` is all of them, if there are two or more."""
    kinds: tuple[str, ...] = ("float", "complex")
    scales: bool = False
    dtypes: tuple[str, ...] = ()
    """Only for these, if any are named."""

    def choose(self, slots: list[Slot], args: Any) -> list[Slot]:
        allowed = ("all", "scales") if self.scales else ("all",)
        fit = [
            s
            for s in slots
            if s.size and s.dtype.kind in self.kinds and s.domain.edges_for(args, s) in allowed
        ]
        fit = [slot for slot in fit if slot.dtype.itemsize > 1 or not slot.dtype.inexact]
        if self.dtypes:
            return [slot for slot in fit[:1] if slot.dtype.name in self.dtypes]
        if self.targets == "several":
            return fit if len(fit) > 1 else []
        return {"first": fit[:1], "others": fit[1:], "all": fit}[self.targets]


def _plant(*planted: float) -> Change:
    def change(values: np.ndarray, draw: Draw) -> None:
        # Never only the first element, where scans start, and always the tail, which vector loops skip.
        count = min(max(values.size // 3, min(len(planted), values.size // 2), 1), 8)
        values[np.linspace(values.size - 1, min(1, values.size - 1), count).astype(int)] = np.resize(
            planted, count
        )

    return change


def _fill_rows(value: float) -> Change:
    def change(values: np.ndarray, draw: Draw) -> None:
        rows = values.reshape(-1, draw.shape[-1] if draw.ndim else 1)
        rows[: (len(rows) + 1) // 2] = value
        rows[:, 0] = value

    return change


def _ties(values: np.ndarray, draw: Draw) -> None:
    # The call's own numbers are where its bounds and thresholds lie.
    own = [
        sign * number
        for number in find(float, vars(draw.args))
        if 1e-3 < abs(number) < 1e3
        for sign in (1, -1)
    ]
    pool = np.array([*own[:4], 0.5, -1, 2.5, 1, -2.5, 3, -0.5, 2, -3, 6, 1.5, -2])[: max(2, values.size // 2)]
    if not draw.dtype.inexact:
        pool = np.abs(np.ceil(pool))
    values[:] = draw.rng.choice(pool, values.size)
    values[::2] = np.resize(pool, values[::2].size)  # The same in every operand.


def _near_100(values: np.ndarray, draw: Draw) -> None:
    count = values[::2].size
    values[::2] = draw.rng.uniform(95, 110, count) * np.resize([-1, 1], count)


def _by_precision(
    change: Callable[[np.ndarray, float], Any], half: float, single: float, double: float
) -> Change:
    def apply(values: np.ndarray, draw: Draw) -> None:
        values[:] = change(
            values, half if draw.dtype.eps > 1e-4 else single if draw.dtype.eps > 1e-10 else double
        )

    return apply


def _outside(values: np.ndarray, draw: Draw) -> None:
    if draw.slot.domain is not ordinary:
        values[::2] = -np.abs(ordinary.draw(draw).reshape(-1)[::2]) * np.resize([1, -1], values[::2].size)


def _extreme_integers(values: np.ndarray, draw: Draw) -> None:
    info = np.iinfo(values.dtype)
    # One short of the minimum, whose negation and quotient by -1 are undefined in C.
    extremes = [info.max, info.min + 1, info.max // 512 + 2, info.max - 1, info.min // 512 + 1]
    values[::2] = np.resize(np.array(extremes, values.dtype), values[::2].size)


def _scaled_past_squares(sign: int) -> Change:
    return _by_precision(np.multiply, 2.0 ** (100 * sign), 1, 2.0 ** (600 * sign))


_WIDE_RANGE = ("bfloat16", "float64", "complex128")
_NUMBERS = ("float", "complex", "int")
_FLOATS = ("float",)
_ZEROS, _INFINITIES = _plant(0.0, -0.0), _plant(np.inf, -np.inf)
PROFILES: dict[str, Profile] = {
    "zeros": Profile(_ZEROS, "first", _NUMBERS),
    "zeros_in_others": Profile(_ZEROS, "others", _NUMBERS),
    "same_zeros": Profile(_ZEROS, "several"),
    "zero_rows": Profile(_fill_rows(0), "first"),
    "ties": Profile(_ties, kinds=_NUMBERS),
    "nan": Profile(_plant(np.nan), "first", _FLOATS),
    "nan_in_others": Profile(_plant(np.nan), "others", _FLOATS),
    "same_nan": Profile(_plant(np.nan), "several", _FLOATS),
    "inf": Profile(_INFINITIES, "first", _FLOATS),
    "inf_in_others": Profile(_INFINITIES, "others", _FLOATS),
    "same_inf": Profile(_INFINITIES, "several", _FLOATS),
    "minus_inf_rows": Profile(_fill_rows(-np.inf), "first", _FLOATS),
    "near_100": Profile(_near_100, kinds=_FLOATS),
    "huge": Profile(_by_precision(np.multiply, 2.0**12, 2.0**100, 2.0**300), "first", scales=True),
    "tiny": Profile(_by_precision(np.multiply, 2.0**-12, 2.0**-100, 2.0**-300), "first", scales=True),
    "offset": Profile(_by_precision(np.add, 50, 1e4, 1e8), "first", _FLOATS),
    "outside_domain": Profile(_outside, kinds=_FLOATS),
    "extreme_integers": Profile(_extreme_integers, kinds=("int",)),
    # In these types `huge` and `tiny` stop short of where a square overflows or underflows.
    "squares_overflow": Profile(_scaled_past_squares(1), "first", scales=True, dtypes=_WIDE_RANGE),
    "squares_underflow": Profile(_scaled_past_squares(-1), "first", scales=True, dtypes=_WIDE_RANGE),
}
SCALABLE = Profile(lambda values, draw: None, scales=True)
"""Chooses the tensors that stay valid when they are scaled."""
BEYOND_FLOAT64 = ("squares_overflow", "squares_underflow")
