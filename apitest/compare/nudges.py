"""Small changes to a case's inputs, to measure how much its result depends on them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from apitest.cases.case import Case
from apitest.compare.tolerance import rounding
from apitest.core.dtypes import DTYPES, DType, widest
from apitest.core.tensors import HostTensor, chunks
from apitest.inputs.generate import Inputs

Change = Callable[[np.ndarray, DType], None]
"""Changes in place a tensor's real numbers, which are flat and in float64. It is told the dtype they had."""
_MIXERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93)
PATTERNS = len(_MIXERS)


def one_rounding(dtype: DType) -> float:
    # A smaller step would vanish in float64's own rounding.
    return max(dtype.eps / 2, 4 * DTYPES["float64"].eps)


def altered(
    case: Case, inputs: Inputs, change: Change | None, widen: bool, only: int | str | None = None
) -> Inputs:
    """`inputs` in float64 if `widen`, with `change` made to each smooth tensor, or `only` to one."""

    def alter(key: int | str, tensor: HostTensor) -> HostTensor:
        slot = case.slots[key] if isinstance(key, int) else None
        if not tensor.dtype.inexact or (slot and slot.domain.plain):
            return tensor
        if not (change and only in (None, key) and (slot is None or slot.domain.smooth)):
            return tensor.widened() if widen else tensor
        wide = widest(tensor.dtype)
        moved = np.array(tensor.values, wide.storage, order="C")
        change(moved.reshape(-1).view(np.float64), tensor.dtype)
        result = replace(
            tensor, values=np.where(tensor.stored(), moved, 0) if tensor.sparse else moved, dtype=wide
        )
        return result if widen else result.cast(tensor.dtype)

    return replace(inputs.changed(alter), precision=DTYPES["float64"]) if widen else inputs.changed(alter)


def also_between_calls(inputs: Inputs, change: Change) -> Inputs:
    """With `change` made to each rounded result inside a program too, since rounding adds up along it."""

    def factors(values: np.ndarray, dtype: DType) -> np.ndarray:
        parts = np.ascontiguousarray(values.real).reshape(-1)
        ratios = parts.astype(np.float64)
        change(ratios, dtype)
        ratios /= parts
        return np.where(np.isfinite(ratios), ratios, 1).astype(values.dtype).reshape(values.shape)

    return replace(inputs, disturb=factors)


def by_rounding(pattern: int, roundings: int, coarsest: DType | None) -> Change:
    """Each number up or down. Equal numbers move together, so that ties and symmetry hold."""

    def change(values: np.ndarray, dtype: DType) -> None:
        step = roundings * max(one_rounding(dtype), one_rounding(coarsest or dtype))
        for _, (piece,) in chunks(values):
            # Up where the highest bit of the hash is set, which as a float is its sign.
            factors = np.copysign(1.0, _hashed(piece, pattern).view(np.float64))
            factors *= -step
            factors += 1
            piece *= factors

    return change


def by_tolerance(pattern: int, sign: int, coarsest: DType | None) -> Change:
    """As far as a single call may be off without an explanation."""

    def change(values: np.ndarray, dtype: DType) -> None:
        dtype = max(dtype, coarsest or dtype, key=lambda dtype: dtype.eps)
        by_rounding(pattern, sign * round(rounding(dtype) / one_rounding(dtype)), None)(values, dtype)

    return change


def in_last_digits(pattern: int, length: float) -> Change:
    """By up to 2^-33 of each number: enough to change how float64 rounds, too little for a curve to show."""

    def change(values: np.ndarray, dtype: DType) -> None:
        for _, (piece,) in chunks(values):
            step = piece * (_hashed(piece, pattern).view(np.int64) * (length * 2.0**-96))
            np.add(piece, step, out=piece, where=np.isfinite(step))

    return change


def _hashed(values: np.ndarray, pattern: int) -> np.ndarray:
    """Random bits that depend only on each number's magnitude."""
    bits = np.abs(values).view(np.uint64)
    bits ^= bits >> np.uint64(29)
    bits *= np.uint64(_MIXERS[pattern])
    return bits


def off_kinks(pattern: int, sign: int) -> Change:
    """Each number by a tiny step of its own, which breaks every tie and leaves every zero."""
    rng = np.random.default_rng(pattern)

    def change(values: np.ndarray, dtype: DType) -> None:
        for _, (piece,) in chunks(values):
            step = rng.uniform(0.5, 2, piece.size)
            step *= rng.integers(0, 2, piece.size) - 0.5
            step *= sign * 2.0**-39
            is_zero = piece == 0
            piece *= 1 + step
            piece[is_zero] = step[is_zero]

    return change


def some_elements(positions: np.ndarray, values: np.ndarray, dtype: DType) -> None:
    values[positions % values.size] *= 1 - 2.0**-6


def a_few_elements(values: np.ndarray, dtype: DType) -> None:
    # For sizes near a power of two the steps are tiny. The start is then away from both ends, where an
    # element would go into only a few results of a running sum.
    some_elements(values.size // 3 + np.arange(1, 5) * 2_147_483_647, values, dtype)


def both_ends(values: np.ndarray, dtype: DType) -> None:
    some_elements(np.array([0, -1]), values, dtype)
