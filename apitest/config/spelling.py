"""Find the names that a misspelt one may stand for."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from os.path import commonprefix

from apitest.config.allowed import OPS, listed_apis

_LONGEST_NAME = 100
_SHORTEST_WITH_A_TYPO = 4
"""Shorter names, such as sub and sum, are often one letter apart."""
_VARIANT = re.compile(r"[0-9]|_$")
_SECONDARY = (f"{OPS}.", "paddle.tensor.")


def is_typo(typed: str, meant: str) -> bool:
    """Whether they differ only in case, or by one missing, added, wrong or swapped letter.

    A digit or a final underscore makes another real name, such as exp2 or exp_, which a newer Paddle
    may have.
    """
    if _VARIANT.sub("", typed) == _VARIANT.sub("", meant):
        return False
    typed, meant = typed.lower(), meant.lower()
    if typed == meant:
        return True
    if max(len(typed), len(meant)) < _SHORTEST_WITH_A_TYPO:
        return False
    same = len(commonprefix([typed, meant]))
    typed, meant = typed[same:], meant[same:]
    is_swap = typed[:2] == meant[:2][::-1] and typed[2:] == meant[2:]
    return is_swap or typed[1:] in (meant, meant[1:]) or typed == meant[1:]


def meant_apis(api: str, declared: Iterable[str] = ()) -> list[str]:
    """The APIs of its own namespace of which `api` is a typo."""
    namespace, _, name = api.rpartition(".")
    siblings = _names_in(namespace, listed_apis().union(declared))
    return [f"{namespace}.{sibling}" for sibling in siblings if is_typo(name, sibling)]


def nearest_apis(api: str, among: Collection[str]) -> list[str]:
    """Typos first, then the same name in other namespaces, then names that are only alike."""
    namespace, _, name = api[:_LONGEST_NAME].rpartition(".")
    if not namespace.startswith(("paddle", "apitest")):
        namespace = f"paddle.{namespace.removeprefix('torch').strip('.')}".rstrip(".")
    if (moved := f"{namespace}.{name}") != api and moved in among:
        return [moved]
    siblings = _names_in(namespace, among)
    if typos := [f"{namespace}.{sibling}" for sibling in siblings if is_typo(name, sibling)]:
        return typos[:3]
    usual = sorted(other for other in among if other != api and not other.startswith(_SECONDARY))
    elsewhere = [other for other in usual if other.endswith(f".{name}")]
    elsewhere = elsewhere or [other for other in usual if is_typo(name, other.rpartition(".")[2])]
    if elsewhere:
        return get_close_matches(f"{namespace}.{name}", elsewhere, 3, 0)
    alike = get_close_matches(name, [sibling for sibling in siblings if sibling != name], 3, 0.75)
    return [f"{namespace}.{sibling}" for sibling in alike]


def did_you_mean(names: list[str]) -> str:
    """A sentence to add to a message, with the space before it."""
    return f" Did you mean {' or '.join(names)}?" if names else ""


def _names_in(namespace: str, apis: Iterable[str]) -> list[str]:
    parts = (api.rpartition(".") for api in apis)
    return sorted(name for owner, _, name in parts if owner == namespace)
