"""Recognise the tensor APIs that a newer Paddle, or a vendor's build, has beyond our list."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

# Everything that these export is tensor computation.
_PURE_NAMESPACES = frozenset(
    f"paddle.{name}"
    for name in """
    audio.functional compat.nn.functional fft geometric incubate.nn.functional linalg nn.functional signal
    sparse sparse.nn.functional special
    """.split()
)
# These also export functions for files and process state, so each function has to show what it is.
_MIXED_NAMESPACES = ("paddle", "paddle.compat", "paddle.tensor", "paddle.Tensor")
_TENSOR_CODE = ("paddle.tensor.", "paddle.compat", "paddle.base.dygraph.generated_tensor_methods_patch")


def is_exported_tensor_api(name: str, function: Callable[..., Any]) -> bool:
    namespace, _, attribute = name.rpartition(".")
    if attribute.startswith("_") or not inspect.isroutine(function):
        return False
    if namespace in _PURE_NAMESPACES:
        return attribute in _exported(namespace)
    if namespace not in _MIXED_NAMESPACES or attribute not in _exported(namespace):
        return False
    return (function.__module__ or "").startswith(_TENSOR_CODE) and _starts_with_a_tensor(function)


def _exported(namespace: str) -> list[str]:
    if namespace in ("paddle.tensor", "paddle.Tensor"):
        # Paddle's own list of the functions that become methods.
        return getattr(importlib.import_module("paddle.tensor"), "tensor_method_func", [])
    return getattr(importlib.import_module(namespace), "__all__", [])


def _starts_with_a_tensor(function: Callable[..., Any]) -> bool:
    try:
        first = next(iter(inspect.signature(function).parameters.values()))
    except (TypeError, ValueError, StopIteration):
        return False
    return "Tensor" in str(first.annotation)
