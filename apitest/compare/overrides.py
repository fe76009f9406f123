"""The user's fixed tolerances: those of the options, and those of a tolerances file."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from apitest.compare.tolerance import Override
from apitest.core.errors import UsageError
from apitest.core.yaml_file import load_versioned
from apitest.settings import Settings

_FORMAT_VERSION = 1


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
