"""Small changes to a case's inputs, to measure how much its result depends on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from apitest.cases.case import Case
from apitest.compare.tolerance import rounding
from apitest.core.dtypes import DTYPES, DType
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import Inputs

Change = Callable[[np.ndarray, DType], np.ndarray]
"""Takes a tensor's real numbers, in float64, and the dtype that they had."""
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
        result = tensor.widened()
        if change and only in (None, key) and (slot is None or slot.domain.smooth):
            parts = np.ascontiguousarray(result.values).reshape(-1).view(np.float64)
            moved = change(parts, tensor.dtype).view(result.values.dtype).reshape(tensor.values.shape)
            result = result.holding(np.where(tensor.stored(), moved, 0) if tensor.sparse else moved)
        return result if widen else result.cast(tensor.dtype)

    return replace(inputs.changed(alter), precision=DTYPES["float64"]) if widen else inputs.changed(alter)


def also_between_calls(inputs: Inputs, change: Change) -> Inputs:
    """With `change` made to each rounded result inside a program too, since rounding adds up along it."""

    def factors(values: np.ndarray, dtype: DType) -> np.ndarray:
        parts = np.ascontiguousarray(values.real).reshape(-1)
        ratios = change(parts, dtype) / parts
        return np.where(np.isfinite(ratios), ratios, 1).astype(values.dtype).reshape(values.shape)

    return replace(inputs, disturb=factors)


def by_rounding(pattern: int, roundings: int, coarsest: DType | None) -> Change:
    """Each number up or down. Equal numbers move together, so that ties and symmetry hold."""

    def change(values: np.ndarray, dtype: DType) -> np.ndarray:
        bits = np.abs(values).view(np.uint64)
        up = ((bits ^ (bits >> np.uint64(29))) * np.uint64(_MIXERS[pattern])).view(np.int64) < 0
        step = roundings * max(one_rounding(dtype), one_rounding(coarsest or dtype))
        return values * np.where(up, 1 + step, 1 - step)

    return change


def by_tolerance(pattern: int, sign: int, coarsest: DType | None) -> Change:
    """As far as a single call may be off without an explanation."""

    def change(values: np.ndarray, dtype: DType) -> np.ndarray:
        dtype = max(dtype, coarsest or dtype, key=lambda dtype: dtype.eps)
        return by_rounding(pattern, sign * round(rounding(dtype) / one_rounding(dtype)), None)(values, dtype)

    return change


def off_kinks(pattern: int, sign: int) -> Change:
    """Each number by a tiny step of its own, which breaks every tie and leaves every zero."""
    rng = np.random.default_rng(pattern)

    def change(values: np.ndarray, dtype: DType) -> np.ndarray:
        step = sign * 2.0**-40 * rng.uniform(0.5, 2, values.size) * rng.choice([-1, 1], values.size)
        return np.where(values == 0, step, values * (1 + step))

    return change


def some_elements(positions: np.ndarray, values: np.ndarray, dtype: DType) -> np.ndarray:
    values = values.copy()
    values[positions % values.size] *= 1 - 2.0**-6
    return values


a_few_elements = partial(some_elements, np.arange(1, 5) * 2_147_483_647)
