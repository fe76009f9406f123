"""The user's fixed tolerances: those of the options, and those of a tolerances file."""

import sys
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from apitest.compare.tolerance import Override
from apitest.config.allowed import NAMESPACES, listed_apis
from apitest.config.names import names_api
from apitest.config.spelling import did_you_mean, nearest_apis
from apitest.core.errors import UsageError
from apitest.core.yaml_file import load_versioned, read_bound, reject_unknown
from apitest.settings import Settings
from apitest.specs.registry import SPECS

_FORMAT_VERSION = 1


class Overrides:
    def __init__(self, settings: Settings) -> None:
        given = settings.bitwise or settings.atol is not None or settings.rtol is not None
        self._default = (
            Override(
                read_bound(settings.atol or 0, "atol"),
                read_bound(settings.rtol or 0, "rtol"),
                settings.bitwise,
            )
            if given
            else None
        )
        self._by_pattern = _read_overrides(settings.tolerances) if settings.tolerances else {}

    def of(self, apis: Sequence[str]) -> Override | None:
        """A program takes the rule of its last call that has one."""
        rules = (self._named(api) for api in reversed(apis)) if self._by_pattern else ()
        return next(filter(None, rules), self._default)

    def _named(self, api: str) -> Override | None:
        """A rule for exactly this API goes before those with wildcards."""
        rules = self._by_pattern
        matching = (rule for pattern, rule in rules.items() if names_api([pattern], api))
        return rules.get(api) or rules.get(api.removeprefix("paddle.")) or next(matching, None)


def _read_overrides(path: str) -> dict[str, Override]:
    content = load_versioned(path, "a tolerances file holds `apis:`", _FORMAT_VERSION)
    apis = content.get("apis")
    if not isinstance(apis, dict):
        raise UsageError(f"{path}: expected `apis:`, a mapping from API names to atol, rtol or bitwise")
    if stray := [str(key)[:80] for key in content if key != "apis"]:
        raise UsageError(f"{path}: unknown key {stray[0]!r}. Every rule belongs under `apis:`, indented.")
    names = listed_apis().union(SPECS)
    for pattern in map(str, apis):
        if not _names_something(pattern, names):
            hint = did_you_mean(nearest_apis(pattern, names))
            raise UsageError(f"{path}: {pattern[:100]} names no API, so its rule would never apply.{hint}")
    return {str(api): _override(rule, f"{path}: {api}") for api, rule in apis.items()}


def _names_something(pattern: str, names: frozenset[str]) -> bool:
    full_name = f"paddle.{pattern.removeprefix('paddle.')}"
    if pattern in names or full_name in names or any(names_api([pattern], name) for name in names):
        return True
    # Our kernels are declared only in the kernel modes.
    if pattern.startswith("apitest."):
        return True
    # It may be an API of a newer Paddle, unless it is much like one that we know.
    is_plain_name = full_name.rpartition(".")[0] in NAMESPACES and full_name.replace(".", "").isidentifier()
    return is_plain_name and (_is_installed(full_name) or not nearest_apis(full_name, names))


def _is_installed(name: str) -> bool:
    try:
        return bool(attrgetter(name.removeprefix("paddle."))(sys.modules.get("paddle")))
    except AttributeError:
        return False


def _override(rule: Any, where: str) -> Override:
    if not isinstance(rule, dict) or not rule:
        raise UsageError(f"{where}: expected a mapping with atol, rtol or bitwise")
    reject_unknown(rule, ("atol", "rtol", "bitwise"), where)
    if not isinstance(bitwise := rule.get("bitwise", False), bool):
        raise UsageError(f"{where}: bitwise is true or false")
    atol, rtol = (read_bound(rule.get(name, 0), f"{where}: {name}") for name in ("atol", "rtol"))
    return Override(atol, rtol, bitwise)
