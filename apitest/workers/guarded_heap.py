"""Build and preload guarded_heap.c, which puts guard pages around Paddle's CPU tensors.

glibc's own MALLOC_CHECK_ is not enough. It watches one byte after each block, so it misses a write that
skips that byte, and it lets an overrun damage the heap, after which the process may hang.
"""

import ctypes
import os
import re
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from apitest.modes import MODES
from apitest.settings import Settings
from apitest.workers.link import anonymous_file

REPORT = re.compile("^Heap check: (.*)", re.M)
"""What the library prints before it aborts."""
UNGUARDED = (
    "Paddle's tensors have no guard pages here, so a call that overruns one may pass, hang or crash a later "
    "call. The guards need Linux and a C compiler, as `cc` or in CC."
)
_SOURCE = Path(__file__).with_suffix(".c")
_OURS_IN_PRELOAD = re.compile(r"^/proc/self/fd/\d+ ?")


def is_wanted(settings: Settings) -> bool:
    """Timings must be those of the usual allocator."""
    mode = MODES[settings.mode]
    return settings.device == "cpu" and "paddle" in mode.frameworks and not mode.exclusive


def library() -> int | None:
    """The descriptor of the compiled library; None if it cannot be built."""
    return _compiled(os.environ.get("CC") or "cc")


@cache
def _compiled(compiler: str) -> int | None:
    try:
        with tempfile.TemporaryDirectory() as directory:
            built = Path(directory, "guarded_heap.so")
            options = ["-O1", "-shared", "-fPIC", "-pthread", "-o", str(built), str(_SOURCE), "-ldl"]
            subprocess.run([*shlex.split(compiler), *options], check=True, capture_output=True)
            code = built.read_bytes()
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    # A file with no name leaves nothing behind, and loads even where /tmp is mounted noexec.
    descriptor = anonymous_file()
    os.write(descriptor, code)
    return descriptor


def environment(descriptor: int) -> dict[str, str]:
    """For a process that inherits `descriptor`. The user's own allocator, if any, serves the rest."""
    return {"LD_PRELOAD": f"/proc/self/fd/{descriptor} {os.environ.get('LD_PRELOAD', '')}".strip()}


class GuardedHeap:
    """The library as a worker sees it. Where it is not loaded, the methods do nothing."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(None)
        self.is_loaded = hasattr(self._library, "apitest_check")
        if "LD_PRELOAD" in os.environ:
            # Programs that the worker starts do not inherit the descriptor.
            os.environ["LD_PRELOAD"] = _OURS_IN_PRELOAD.sub("", os.environ["LD_PRELOAD"])

    def begin_case(self) -> None:
        if self.is_loaded:
            self._library.apitest_begin_case()

    def check(self) -> None:
        """Aborts the process if a tensor of this case was overrun."""
        if self.is_loaded:
            self._library.apitest_check()
