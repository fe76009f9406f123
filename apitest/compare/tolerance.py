"""How far apart rounding alone can put two results, and the user's overrides of that."""

from dataclasses import dataclass

import numpy as np

from apitest.core import rounding as bounds
from apitest.core.dtypes import DType

MARGIN = 4
"""The small multiple of a measured error that is allowed."""
RAREST = 32
"""How many times its own bound the unluckiest of millions of elements may be off by."""
_SAMPLE = 509


def rounding(dtype: DType) -> float:
    return bounds.rounding(dtype.eps)


def underflow(dtype: DType) -> float:
    """Devices may flush subnormal numbers to zero, except float16's, which are everyday values."""
    return dtype.smallest_normal * (2 * dtype.eps if dtype.smallest_normal > 1e-10 else 1)


def sample(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(-1)
    return flat if flat.size <= _SAMPLE else flat[np.arange(_SAMPLE) * 2_147_483_647 % flat.size]


def quantile(magnitudes: np.ndarray, share: float) -> float:
    if not magnitudes.size:
        return 0.0
    rank = int(magnitudes.size * share)
    return float(np.partition(magnitudes, rank)[rank])


def scale_of(values: np.ndarray) -> float:
    """The typical size of a result: its upper quartile, so that a few huge elements excuse nothing."""
    magnitudes = np.abs(sample(values))
    return quantile(magnitudes[(magnitudes > 0) & (magnitudes < np.inf)], 0.74)


def typical_error(sampled_errors: np.ndarray, values: np.ndarray) -> float:
    """The median, among the sampled `values` that are not 0."""
    return quantile(sampled_errors[np.isfinite(sampled_errors) & (sample(values) != 0)], 0.5)


@dataclass(frozen=True)
class Override:
    """A fixed rule that replaces all of the comparator's own judgement of float values."""

    atol: float = 0.0
    rtol: float = 0.0
    bitwise: bool = False
