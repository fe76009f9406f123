"""How far apart rounding alone can put two results, and the user's overrides of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from apitest.core.dtypes import DType
from apitest.core.errors import UsageError
from apitest.core.yaml_file import load_versioned
from apitest.settings import Settings

_SAMPLE = 509
_FORMAT_VERSION = 1


def rounding(dtype: DType) -> float:
    """The relative difference that needs no explaining."""
    if dtype.eps > 1e-4:
        # Half-precision kernels compute in float32 and round once or twice.
        return 2 * dtype.eps
    # No wider type can arbitrate float64, so its bound has to cover the reference's error too.
    return dtype.eps * (32 if dtype.eps > 1e-10 else 4096)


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


@dataclass(frozen=True)
class Override:
    """A fixed rule that replaces all of the comparator's own judgement of float values."""

    atol: float = 0.0
    rtol: float = 0.0
    bitwise: bool = False


class Overrides:
    def __init__(self, settings: Settings) -> None:
        given = settings.bitwise or settings.atol is not None or settings.rtol is not None
        self._default = (
            Override(settings.atol or 0.0, settings.rtol or 0.0, settings.bitwise) if given else None
        )
        self._by_pattern = _read_overrides(settings.tolerances) if settings.tolerances else {}

    def of(self, apis: Sequence[str]) -> Override | None:
        """A program takes the rule of its last call that has one."""
        rules = (self._named(api) for api in reversed(apis)) if self._by_pattern else ()
        return next(filter(None, rules), self._default)

    def _named(self, api: str) -> Override | None:
        matching = (rule for pattern, rule in self._by_pattern.items() if fnmatchcase(api, pattern))
        return self._by_pattern.get(api) or next(matching, None)


def _read_overrides(path: str) -> dict[str, Override]:
    apis = load_versioned(path, "a tolerances file holds `apis:`", _FORMAT_VERSION).get("apis")
    if not isinstance(apis, dict):
        raise UsageError(f"{path}: expected `apis:`, a mapping from API names to atol, rtol or bitwise")
    return {str(api): _override(rule, f"{path}: {api}") for api, rule in apis.items()}


def _override(rule: Any, where: str) -> Override:
    if not isinstance(rule, dict) or not rule or set(rule) - {"atol", "rtol", "bitwise"}:
        raise UsageError(f"{where}: expected a mapping with atol, rtol or bitwise")
    try:
        # YAML reads 1e-3 as text.
        atol, rtol = float(rule.get("atol", 0)), float(rule.get("rtol", 0))
    except (TypeError, ValueError):
        raise UsageError(f"{where}: atol and rtol must be numbers") from None
    if not (atol >= 0 and rtol >= 0 and isinstance(rule.get("bitwise", False), bool)):
        raise UsageError(f"{where}: atol and rtol must not be negative, and bitwise is true or false")
    return Override(atol, rtol, rule.get("bitwise", False))
