"""Libraries that only some lines need. Without this, each new worker would import them again."""

import contextlib
import importlib
import mmap
import sys

LIBRARIES = ("networkx", "scipy.special", "sympy", "torch")
"""A process may still fork after it has imported these."""


class LateImports:
    """Make it in the process that forks the workers, so that they share its flags."""

    def __init__(self) -> None:
        self._is_needed = mmap.mmap(-1, len(LIBRARIES))

    def note(self) -> None:
        """In a worker: flags what it has imported."""
        for index, name in enumerate(LIBRARIES):
            if name in sys.modules:
                self._is_needed[index] = True

    def repeat(self) -> bool:
        """In the process that forks: imports what the workers have. Returns whether any was new."""
        new = [name for at, name in enumerate(LIBRARIES) if self._is_needed[at] and name not in sys.modules]
        for name in new:
            with contextlib.suppress(Exception):  # The line that needs it will report this.
                importlib.import_module(name)
        return bool(new)
