"""What Paddle's annotations and docstrings say of each parameter."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from apitest.core.dtypes import DTYPES

_SECTION = re.compile(
    r"^ *(?:Args|Parameters|Keyword Args|Keyword Arguments) *:\n(.*?)(?=^\S|\Z)", re.M | re.S | re.I
)
_ENTRY = re.compile(r"^( +)\*?(\w+) *(?:\(([^\n]*?)\))? *:", re.M)
_ALIAS = re.compile(r"alias: *`+(\w+)`+", re.I)
_QUOTED = re.compile(r"""["'`]([A-Za-z][\w-]*)["'`]""")
_LITERAL = re.compile(r"Literal\[(.*?)\]", re.S)
_NAMED_LITERAL = re.compile(r"^\s*(\w+)(?:: TypeAlias)? = Literal\[(.*?)\]", re.M | re.S)
_WORD = re.compile(r"\w+")
_BFLOAT16_BITS = "uint16"
"""What some docstrings call bfloat16."""
_TYPES = {
    "bool": r"\bbool",
    "int": r"\bint\b|Size\d",
    "float": r"\bfloat\b|Num(?:ber|eric)|[Ss]calar",
    "list": r"list|tuple|Sequence|Size[2-6]|ShapeLike",
    "str": r"\bstr|Literal|Mode|Layout",
    "tensor": r"Tensor|ShapeLike",
}


class Described(NamedTuple):
    types: frozenset[str] = frozenset()
    """Of bool, int, float, list, str and tensor."""
    choices: tuple[str, ...] = ()
    """Strings that it may take. Some are only words that the text quotes."""
    dtypes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


@cache
def described(function: Callable[..., Any] | None) -> dict[str, Described]:
    if function is None:
        return {}
    annotations = {name: str(value) for name, value in getattr(function, "__annotations__", {}).items()}
    entries = _entries(inspect.getdoc(function) or "")
    found = {}
    for name in dict.fromkeys([*entries, *annotations]):
        (stated, text), annotation = entries.get(name, ("", "")), annotations.get(name, "")
        types = frozenset(kind for kind, word in _TYPES.items() if re.search(word, annotation or stated))
        aliases = _ALIAS.findall(text)
        choices = _literals(annotation, getattr(function, "__module__", ""))
        if not choices and "str" in types:
            choices = _QUOTED.findall(_ALIAS.sub("", text))
        dtypes = [word for word in _WORD.findall(text.lower()) if word in DTYPES and word != _BFLOAT16_BITS]
        found[name] = Described(types, *(tuple(dict.fromkeys(items)) for items in (choices, dtypes, aliases)))
    return found


def _entries(docstring: str) -> dict[str, tuple[str, str]]:
    """Each parameter's types and text."""
    entries: dict[str, tuple[str, str]] = {}
    for section in _SECTION.findall(docstring):
        starts = list(_ENTRY.finditer(section))
        starts = [start for start in starts if start[1] == starts[0][1] and start[2].lower() != "alias"]
        ends = [*(start.start() for start in starts[1:]), len(section)]
        entries |= {
            start[2]: (start[3] or "", section[start.end() : end]) for start, end in zip(starts, ends)
        }
    return entries


def _literals(annotation: str, module: str) -> list[str]:
    named = _named_literals("paddle._typing.layout") | _named_literals(module)
    lists = [*_LITERAL.findall(annotation), *(named.get(word, "") for word in _WORD.findall(annotation))]
    return _QUOTED.findall(" ".join(lists))


@cache
def _named_literals(module: str) -> dict[str, str]:
    """Read from the source, since Paddle defines most of them only for type checkers."""
    try:
        return dict(_NAMED_LITERAL.findall(inspect.getsource(sys.modules[module])))
    except (KeyError, OSError, TypeError):
        return {}
