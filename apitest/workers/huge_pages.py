"""Make a process cheaper to fork. A fork copies an entry for each page, and its end removes them again."""

import contextlib
import ctypes

import psutil

_MADV_COLLAPSE = 25
"""Linux has it since 6.1. An older one refuses the call, which does no harm."""
_HUGE_PAGE = 2 << 20


def move_to_huge_pages() -> None:
    """Moves the memory that this process has written, such as Python's objects."""
    madvise = ctypes.CDLL(None).madvise
    with contextlib.suppress(OSError, psutil.Error):
        for region in psutil.Process().memory_maps(grouped=False):
            if region.path in ("[anon]", "[heap]") and region.anonymous >= _HUGE_PAGE:
                start = int(region.addr.partition("-")[0], 16)
                madvise(ctypes.c_void_p(start), ctypes.c_size_t(region.size), _MADV_COLLAPSE)
