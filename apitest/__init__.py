"""Conformance tests for Paddle APIs, compilers and custom kernels. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from apitest.core.version import VERSION

if TYPE_CHECKING:
    from apitest.sweep.library import (
        Checked,
        Resources,
        Settings,
        Swept,
        UsageError,
        check_line,
        check_lines,
        sweep_files,
    )

__version__ = VERSION
__all__ = [
    "Checked",
    "Resources",
    "Settings",
    "Swept",
    "UsageError",
    "check_line",
    "check_lines",
    "sweep_files",
]


def __getattr__(name: str) -> Any:
    # Every worker, command and pytest session imports this package, and most need none of these.
    if name in __all__:
        return getattr(import_module("apitest.sweep.library"), name)
    raise AttributeError(f"module 'apitest' has no attribute {name!r}")
