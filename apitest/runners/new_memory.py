"""Choose what Paddle's new tensors hold before a kernel writes them. Imports no framework."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator

ALL_ONES = 0xFF
"""NaN in every float type, and -1 in every signed integer type."""
FINITE = 0x3C
"""A modest number in every float type."""
_M_PERTURB = -6
_mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
_byte: int | None = None
_is_filling = False


def current_fill() -> int | None:
    return _byte


def fill_with(byte: int | None) -> None:
    """None stops the filling."""
    global _byte
    _byte = byte
    if paddle := sys.modules.get("paddle"):
        # It acts only in CUDA builds, and older versions lack it.
        with contextlib.suppress(ValueError):
            paddle.set_flags({"FLAGS_alloc_fill_value": -1 if byte is None else byte})


def fill_the_heap(is_on: bool) -> None:
    """Only around Paddle's own work, since it slows every allocation."""
    global _is_filling
    _is_filling = is_on
    if _byte is not None and _mallopt:
        # glibc fills every new block with the complement of the low byte. Zero turns that off.
        _mallopt(_M_PERTURB, 0x100 | (_byte ^ 0xFF) if is_on else 0)


@contextlib.contextmanager
def filled_with(byte: int) -> Iterator[None]:
    before = _byte
    fill_with(byte)
    try:
        yield
    finally:
        fill_with(before)


@contextlib.contextmanager
def unfilled() -> Iterator[None]:
    """Around a large copy of our own, which writes all of its new memory anyway."""
    was_filling = _is_filling
    fill_the_heap(False)
    try:
        yield
    finally:
        fill_the_heap(was_filling)
