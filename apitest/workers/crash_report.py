"""What a worker prints as it dies of a fatal signal, and how its parent recognises that."""

import ctypes
import faulthandler
import mmap
import re
import resource
import signal
import struct

_FATAL_SIGNALS: dict[str, int] = {
    "Segmentation": signal.SIGSEGV,
    "Aborted": signal.SIGABRT,
    "Bus": signal.SIGBUS,
    "Floating": signal.SIGFPE,
    "Illegal": signal.SIGILL,
}
_ANNOUNCEMENT = re.compile(f"Fatal Python error: ({'|'.join(_FATAL_SIGNALS)})")
_SIGACTION_SIZE = 256
_DEFAULT_ACTION = None
_STACK_SIZE = 1 << 20
"""Paddle's handler needs 24 KB. The stack that Python gives to handlers has less, and lies in the heap."""


def announced_signal(output: str) -> int | None:
    announcement = _ANNOUNCEMENT.search(output)
    return _FATAL_SIGNALS[announcement[1]] if announcement else None


class CrashReporter:
    """Always prints Python's stack. Paddle's C++ trace costs many times the crash, so it is optional."""

    def __init__(self) -> None:
        """Call this once the frameworks have installed their handlers."""
        self._libc = ctypes.CDLL(None)
        self._handlers = {
            number: ctypes.create_string_buffer(_SIGACTION_SIZE) for number in _FATAL_SIGNALS.values()
        }
        self._before_trace = ctypes.CFUNCTYPE(None, ctypes.c_int)(self._hand_over)
        self._stack = mmap.mmap(-1, _STACK_SIZE, mmap.MAP_PRIVATE)
        self._native_trace: bool | None = None
        for number, handler in self._handlers.items():
            self._libc.sigaction(number, None, handler)

    def enable(self, native_trace: bool) -> None:
        if native_trace != self._native_trace:
            self._native_trace = native_trace
            faulthandler.disable()
            for number in self._handlers:
                self._libc.signal(number, self._before_trace if native_trace else _DEFAULT_ACTION)
            faulthandler.enable(all_threads=False)
            address = ctypes.addressof(ctypes.c_char.from_buffer(self._stack))
            self._libc.sigaltstack(struct.pack("PiN", address, 0, _STACK_SIZE), None)

    def _hand_over(self, number: int) -> None:
        """Passes the signal on to Paddle's handler, with no right to open files.

        In that handler, glog searches the libraries' files for the name of every frame, which is most of the
        cost. Paddle drops those names, and finds its own in memory.
        """
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
        self._libc.sigaction(number, self._handlers[number], None)
        signal.raise_signal(number)
