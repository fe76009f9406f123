"""What references are written with.

torch is imported on first use, since the modes without a reference need only the domains.
"""

import importlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

from apitest.core.outcome import Fact
from apitest.specs.registry import api, declare

__all__ = [
    "F",
    "Got",
    "NoReference",
    "Tensor",
    "Violation",
    "api",
    "declare",
    "default_float",
    "floating",
    "is_inexact",
    "option",
    "require",
    "torch",
    "widened",
]


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


torch: Any = _LazyModule("torch")
F: Any = _LazyModule("torch.nn.functional")
paddle: Any = _LazyModule("paddle")
"""For `invoke`. A reference never uses it."""
special: Any = _LazyModule("scipy.special")
Tensor: TypeAlias = Any
Got: TypeAlias = list[Any] | None
"""Paddle's outputs in order, as torch tensors; None if Paddle raised."""
Option = TypeVar("Option")

_requiring = ContextVar("requiring", default=True)


class NoReference(Exception):
    """The declaration cannot say what this call should give. The verdict is `config_convert`."""


class Violation(Exception):
    """Paddle's result lacks a property that defines it."""

    def __init__(self, message: str, fact: Fact | None = None) -> None:
        super().__init__(message)
        self.fact = fact


def require(holds: Any, message: str, fact: Fact | None = None) -> None:
    """State a property of `got`. If it does not hold, the verdict is `paddle_accuracy`."""
    if _requiring.get() and not holds:
        raise Violation(message, fact)


def is_required() -> bool:
    return _requiring.get()


@contextmanager
def nothing_required() -> Iterator[None]:
    """For runs on altered inputs, to which Paddle's outputs no longer belong."""
    token = _requiring.set(False)
    try:
        yield
    finally:
        _requiring.reset(token)


def option(table: Mapping[Any, Option], name: Any) -> Option:
    """What a setting stands for. An unknown one is a refusal, where a KeyError would be our own fault."""
    if name not in table:
        raise ValueError(f"{name!r} is not one of {list(table)}")
    return table[name]


def default_float(dtype: Any) -> Any:
    return torch.float32 if dtype is None else dtype


def is_inexact(x: Tensor) -> bool:
    return x.is_floating_point() or x.is_complex()


def floating(x: Tensor) -> Tensor:
    """`x`, or its float32 copy if it holds integers."""
    return x if is_inexact(x) else x.float()


def widened(x: Tensor) -> Tensor:
    """A narrower float as float32, so that a reference of several steps rounds only once. None stays None."""
    return x.float() if x is not None and x.is_floating_point() and x.itemsize < 4 else x
