"""What a worker prints as it dies of a fatal signal, and how its parent recognises that."""

import ctypes
import faulthandler
import re
import signal

_FATAL_SIGNALS = {
    "Segmentation": signal.SIGSEGV,
    "Aborted": signal.SIGABRT,
    "Bus": signal.SIGBUS,
    "Floating": signal.SIGFPE,
    "Illegal": signal.SIGILL,
}
_ANNOUNCEMENT = re.compile(f"Fatal Python error: ({'|'.join(_FATAL_SIGNALS)})")
_SIGACTION_SIZE = 256


def announced_signal(output: str) -> int | None:
    announcement = _ANNOUNCEMENT.search(output)
    return _FATAL_SIGNALS[announcement[1]] if announcement else None


class CrashReporter:
    """Always prints Python's stack. Paddle's C++ trace costs many times the crash, so it is optional."""

    def __init__(self) -> None:
        """Call this once the frameworks have installed their handlers."""
        self._sigaction = ctypes.CDLL(None).sigaction
        self._handlers = {
            number: ctypes.create_string_buffer(_SIGACTION_SIZE) for number in _FATAL_SIGNALS.values()
        }
        self._native_trace: bool | None = None
        for number, handler in self._handlers.items():
            self._sigaction(number, None, handler)

    def enable(self, native_trace: bool) -> None:
        if native_trace != self._native_trace:
            self._native_trace = native_trace
            faulthandler.disable()
            for number, handler in self._handlers.items():
                # All zeros is the default action.
                self._sigaction(number, handler if native_trace else bytes(_SIGACTION_SIZE), None)
            faulthandler.enable(all_threads=False)
