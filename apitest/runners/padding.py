"""Put padding after each CPU tensor that Paddle makes, and see whether a kernel wrote into it.

An overrun then harms nothing, and shows in the same way on every run. glibc's MALLOC_CHECK_ is not enough: it
watches one byte, and lets a write that skips that byte damage the heap. Imports no framework.
"""

import contextlib
import ctypes
import ctypes.util
import os
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from apitest.core.threads import has_one_thread

LIBRARY = "libc_malloc_debug.so.0"
"""Since glibc 2.34 it holds the allocator's hooks, and must be preloaded."""
UNPADDED = (
    "Paddle's tensors have no padding here, so a call that overruns one may pass or crash a later call. "
    "The padding needs glibc 2.34 or later, with its own malloc, and one thread for OpenMP and MKL."
)
_TENSOR_ALIGNMENT = 4096
"""What Paddle asks of posix_memalign for a CPU tensor."""
_LEAST, _MOST = 1 << 12, 1 << 20
# Modest numbers in every float type. Tensors differ, so that copying one element too many shows.
_PATTERNS = bytes(range(0x37, 0x42))
_Hook = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_void_p)
_MEMORY = memoryview((ctypes.c_ubyte * sys.maxsize).from_address(0)).cast("B")
"""By address. A slice of it costs far less than a call of memset or memcmp through ctypes."""


class Overrun(Exception):
    """A kernel wrote past the end of a tensor."""


def _function(library: Any, name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, library))


def _hook_variable() -> ctypes.c_void_p | None:
    # Behind another allocator, the hook would never be called.
    if os.environ.get("LD_PRELOAD") != LIBRARY:
        return None
    dlvsym = _function(
        ctypes.CDLL(None), "dlvsym", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p
    )
    # The first version of glibc on x86-64 and on Arm. The hook has no default version.
    addresses = (dlvsym(None, b"__memalign_hook", version) for version in (b"GLIBC_2.2.5", b"GLIBC_2.17"))
    address = next(filter(None, addresses), None)
    return ctypes.c_void_p.from_address(address) if address else None


_raise_pending_exception = _function(ctypes.pythonapi, "PyErr_Occurred", ctypes.c_void_p)
"""ctypes raises what is pending after any such call."""


@lru_cache(maxsize=2 * len(_PATTERNS))
def _filling(number: int, length: int) -> bytes:
    return bytes([_PATTERNS[number]]) * length


class _Padding:
    took_an_exception = False

    def __init__(self, variable: ctypes.c_void_p) -> None:
        self.variable, self.length = variable, _LEAST
        self.first_pattern = 0
        self.blocks: dict[int, tuple[int, bytes]] = {}
        """By address: the tensor's size, and what its padding holds."""
        self._allocate = _function(
            ctypes.CDLL("libc.so.6"), "__libc_memalign", ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t
        )
        self._callback = _Hook(self._padded_block)
        self.hook = ctypes.cast(self._callback, ctypes.c_void_p).value

    def _padded_block(self, alignment: int, size: int, caller: int) -> int | None:
        try:
            _raise_pending_exception()
        except Exception:
            # Paddle goes on after some failed conversions of its arguments. A callback cannot leave that set.
            self.took_an_exception = True
        if alignment != _TENSOR_ALIGNMENT or size >> 62:
            return self._allocate(alignment, size)
        if address := self._allocate(alignment, size + self.length):
            filling = _filling((len(self.blocks) + self.first_pattern) % len(_PATTERNS), self.length)
            _MEMORY[address + size : address + size + self.length] = filling
            self.blocks[address] = size, filling
        return address


_padding: _Padding | None = None


@cache
def is_available() -> bool:
    return ctypes.util.find_library("c_malloc_debug") is not None


def enable() -> bool:
    """Whether it could be. The hook takes the GIL, so kernels must run on the calling thread."""
    global _padding
    variable = _hook_variable() if has_one_thread() else None
    _padding = _Padding(variable) if variable is not None else None
    return _padding is not None


def start(largest_input: int) -> bool:
    """Whether it did start, and must be stopped.

    A kernel mostly overruns by the size of another of its tensors, so the padding grows with those.
    """
    if _padding is None or _padding.variable.value:
        return False
    _padding.length = min(max(8 * largest_input, _LEAST), _MOST)
    _padding.variable.value, _padding.took_an_exception = _padding.hook, False
    return True


def stop() -> None:
    assert _padding
    _padding.variable.value = None
    _padding.blocks.clear()


@contextlib.contextmanager
def other_patterns() -> Iterator[None]:
    """A call that reads past a tensor then gives another result."""
    if _padding is None:
        yield
        return
    _padding.first_pattern = len(_PATTERNS) // 2
    try:
        yield
    finally:
        _padding.first_pattern = 0


def took_an_exception() -> bool:
    """In the latest padded run, which then did not end as it would have without the hook."""
    return _padding is not None and _padding.took_an_exception


def is_active() -> bool:
    return _padding is not None and bool(_padding.blocks)


def check(address: int) -> None:
    """Raises Overrun. `address` is the start of a tensor that is still alive."""
    if _padding is None or address not in _padding.blocks:
        return
    size, filling = _padding.blocks[address]
    found = _MEMORY[address + size : address + size + len(filling)].tobytes()
    if found != filling:
        first = size + len(found) - len(found.lstrip(filling[:1]))
        raise Overrun(f"a tensor of {size} bytes was overrun, at byte {first}")
