"""Read and check the values of options."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from apitest.core.verdict import CATEGORIES

Number = TypeVar("Number", int, float)


def _number(kind: type[Number], zero_allowed: bool) -> Callable[[str], Number]:
    def read(text: str) -> Number:
        try:
            value = kind(text)
            if math.isfinite(value) and (value > 0 or (value == 0 and zero_allowed)):
                return value
        except (ValueError, OverflowError):
            pass
        noun = "a whole number" if kind is int else "a number"
        raise ArgumentTypeError(f"expected {noun} {'from 0 up' if zero_allowed else 'above 0'}, not {text!r}")

    return read


positive_int, natural = _number(int, False), _number(int, True)
positive_float, non_negative_float = _number(float, False), _number(float, True)


def existing_file(text: str) -> str:
    """Absolute, so that a replay command works from any directory."""
    path = Path(text).expanduser()
    if not path.is_file():
        raise ArgumentTypeError(f"{text}: {'not a regular file' if path.exists() else 'no such file'}")
    return str(path.absolute())


def directory(text: str) -> str:
    """Absolute, as `existing_file` is, but it may have yet to be made."""
    path = Path(text).expanduser()
    if not text or path.is_file():
        raise ArgumentTypeError(f"expected a directory, not {text!r}")
    return str(path.absolute())


def device(text: str) -> str:
    if text == "cuda" or not re.fullmatch(r"[a-z][a-z0-9_]*", text):
        raise ArgumentTypeError(
            f"expected cpu, gpu, xpu or a custom device's name, not {text!r}; its number goes in --gpus"
        )
    return text


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def categories(text: str) -> list[str]:
    for name in names(text) or [text]:
        if name not in CATEGORIES:
            raise ArgumentTypeError(f"unknown category {name!r}; choose from {', '.join(CATEGORIES)}")
    return names(text)


def gpu_list(text: str) -> tuple[int, ...]:
    indices: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:-\s*([0-9]{1,4})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not span:
            raise ArgumentTypeError(f"expected GPU numbers such as 0-3,6, not {text!r}")
        indices += span
    return tuple(dict.fromkeys(indices))


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match or int(match[1]) >= int(match[2]):
        raise ArgumentTypeError(f"expected I/N with I from 0 to N-1, as in 0/4, not {text!r}")
    return int(match[1]), int(match[2])
