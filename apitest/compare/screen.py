"""The first look at two tensors, which settles nearly all: which elements differ by more than rounding?"""

from collections.abc import Callable

import numpy as np

from apitest.compare.tolerance import Override, rounding, scale_of, underflow
from apitest.core.dtypes import DType
from apitest.core.tensors import chunks, same_bits

_NONE = np.empty(0, np.int64)


def same_special(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Where both are NaN or the same infinity. Which parts of a complex overflow are NaN is unspecified."""
    if actual.dtype.kind == "c":
        return ~np.isfinite(actual) & ~np.isfinite(expected)
    return (actual == expected) | (np.isnan(actual) & np.isnan(expected))


def _select(
    actual: np.ndarray, expected: np.ndarray, differs: Callable[..., np.ndarray | None]
) -> np.ndarray:
    if same_bits(actual, expected):
        return _NONE
    found = []
    for start, (ours, theirs) in chunks(actual, expected):
        if ours.tobytes() != theirs.tobytes() and (mask := differs(ours, theirs)) is not None:
            found.append(start + np.flatnonzero(mask))
    return np.concatenate(found) if found else _NONE


def unequal(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return _select(actual, expected, lambda a, b: (a != b) & ((a == a) | (b == b)))


def breaking(rule: Override, actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    def differs(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        if rule.bitwise:
            bits = [np.frombuffer(side.tobytes(), np.uint8).reshape(side.size, -1) for side in (ours, theirs)]
            return (bits[0] != bits[1]).any(1) & ~(np.isnan(ours) & np.isnan(theirs))
        return ~np.isclose(
            ours.astype(np.result_type(ours, float)), theirs, rule.rtol, rule.atol, equal_nan=True
        )

    return _select(actual, expected, differs)


def agree(actual: np.ndarray, expected: np.ndarray, dtype: DType) -> bool:
    """Whether they have one shape, and differ by no more than plain rounding."""
    if actual.shape != expected.shape:
        return False
    differing = beyond_rounding(actual, expected, dtype)[0] if dtype.inexact else unequal(actual, expected)
    return not differing.size


def beyond_rounding(actual: np.ndarray, expected: np.ndarray, precision: DType) -> tuple[np.ndarray, float]:
    """The flat indices that rounding does not explain, and the largest relative difference elsewhere."""
    limit, floor, worst = rounding(precision), None, 0.0

    def differs(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray | None:
        nonlocal floor, worst
        if floor is None:
            floor = max(scale_of(expected), underflow(precision) / limit)
        if ours.dtype == np.float16:
            ours, theirs = ours.astype(np.float32), theirs.astype(np.float32)
        error, size = np.abs(ours - theirs), np.abs(theirs)
        error /= np.maximum(size, floor, out=size)
        if (largest := float(error.max())) <= limit:
            worst = max(worst, largest)
            return None
        close = error <= limit
        worst = max(worst, float(error.max(where=close, initial=0)))
        return ~(close | same_special(ours, theirs))

    return _select(actual, expected, differs), worst
