"""Libraries that only some lines need. Without this, each new worker would import them again."""

import contextlib
import importlib
import mmap
import os
import signal
import sys

LIBRARIES = ("ml_dtypes", "networkx", "scipy.special", "sympy", "torch")
"""A process may still fork after it has imported these."""
_SLOWEST = ("ml_dtypes", "torch")


class LateImports:
    """Make it in the process that forks the workers, so that they share its flags."""

    def __init__(self) -> None:
        self._is_needed = mmap.mmap(-1, len(LIBRARIES))
        self._untried = [name for name in LIBRARIES if name not in sys.modules]
        self._worker = 0

    def enter_fork(self) -> None:
        """In a new worker, which can be replaced in far less time than it takes to import these."""
        if any(name in self._untried for name in _SLOWEST):
            self._worker = os.getpid()
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Python calls this before each import. A kill is no verdict: the case runs again in a new fork."""
        if name in _SLOWEST and name in self._untried and os.getpid() == self._worker:
            self._is_needed[LIBRARIES.index(name)] = True
            os.kill(self._worker, signal.SIGTERM)

    def note(self) -> None:
        """In a worker: flags what it has imported."""
        for name in self._untried:
            if name in sys.modules:
                self._is_needed[LIBRARIES.index(name)] = True

    def repeat(self) -> bool:
        """In the process that forks: imports what the workers need. Returns whether any was new."""
        new = [name for name in self._untried if self._is_needed[LIBRARIES.index(name)]]
        for name in new:
            self._untried.remove(name)
            with contextlib.suppress(Exception):  # The line that needs it will report this.
                importlib.import_module(name)
        return bool(new)
