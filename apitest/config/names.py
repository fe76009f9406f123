"""Which APIs a line calls. The parent asks this of millions of lines, so a lone call is not parsed."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from apitest.config.objects import class_of, is_class
from apitest.config.parser import ParseError, parse

_WRITTEN_OUT = ("Tensor", "tuple", "slice", "Dtype", "VarType", "type", "Place", "complex", r"paddle\.Size")
# What a recorded lone call never has: a second statement, a second API, a method, an operator or a subscript.
_MORE_THAN_A_CALL = re.compile(
    r"[;*/@<>%&|^~!]|==|[-+](?![0-9]|math\.)|[)\]]\s*[^\s,)\]]|\("
    + "".join(rf"(?<![^\w.]{form}\()" for form in _WRITTEN_OUT)
)
_API = re.compile(r"(?!Tensor\b|F\.)[\w.]+")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_LONGEST_CACHED = 1000


def apis_of(config: str) -> tuple[str, ...]:
    """In the order of their calls. For a line that cannot be read, whatever stands first."""
    head, _, rest = config.partition("(")
    if len(config) <= _LONGEST_CACHED and config.isascii():
        # Most lines differ from others only in their numbers.
        is_lone = _is_function(head) and _is_only_arguments(rest.encode().translate(_DIGITS_TO_ZERO))
    else:
        is_lone = _is_function(head[:_LONGEST_CACHED]) and not _MORE_THAN_A_CALL.search(config, len(head) + 1)
    return (head[:100],) if is_lone else _parsed_apis(config) or (head.strip()[:100],)


@lru_cache(maxsize=4096)
def _is_function(name: str) -> bool:
    return bool(_API.fullmatch(name)) and not is_class(name)


@lru_cache(maxsize=8192)
def _is_only_arguments(text: bytes) -> bool:
    return not _MORE_THAN_A_CALL.search(f"({text.decode()}", 1)


@lru_cache(maxsize=64)
def _parsed_apis(config: str) -> tuple[str, ...]:
    try:
        return tuple(call.api[:100] for call in parse(config).calls().values())
    except ParseError:
        return ()


def api_of(config: str) -> str:
    """The API of the line's last call."""
    return apis_of(config)[-1]


def blamed_api(record: dict[str, Any], finding: dict[str, Any] | None = None) -> str:
    """The API of the call that a finding names, by default the gravest finding."""
    finding = finding or next(iter(record.get("findings") or ()), None) or {}
    call = finding.get("call")
    return str(call["api"]) if isinstance(call, dict) and "api" in call else api_of(record["config"])


def names_api(patterns: Iterable[str], api: str) -> bool:
    """`*` is a wildcard, and a leading `paddle.` may be left out."""
    return any(
        fnmatchcase(name, pattern) for pattern in patterns for name in (api, api.removeprefix("paddle."))
    )


def selects_api(patterns: Iterable[str], api: str) -> bool:
    """As `names_api`, but a function's name also stands for its method and its in-place forms.

    A class's name stands for all its methods.
    """
    forms = {api, class_of(api) or api, api.replace("paddle.Tensor.", "paddle.", 1)}
    forms |= {form.removesuffix("_") for form in forms if not form.endswith("__")}
    return any(names_api(patterns, form) for form in forms)
