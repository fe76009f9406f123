"""Interpret other people's `triton.jit` kernels, though they were imported without TRITON_INTERPRET."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest import mock

from triton.runtime import interpreter
from triton.runtime.jit import JITFunction

_interpreted = cache(interpreter.InterpretedFunction)
_launches = 0


def launches() -> int:
    """How many `triton.jit` kernels have been interpreted so far."""
    return _launches


def _launch(kernel: JITFunction, *args: Any, **kwargs: Any) -> Any:
    global _launches
    _launches += 1
    return _interpreted(kernel.fn).run(*args, **kwargs)


def _call(function: JITFunction, *args: Any, **kwargs: Any) -> Any:
    # Calling the interpreted function itself would leave triton.language patched, and unfit to compile.
    patches = interpreter._patch_lang(function.fn)
    try:
        return _interpreted(function.fn).rewrite()(*args, **kwargs)
    finally:
        if patches:
            patches.restore()


@contextmanager
def interpreting() -> Iterator[None]:
    with mock.patch.object(JITFunction, "run", _launch), mock.patch.object(JITFunction, "__call__", _call):
        yield
