"""Keep a command's results on standard output, and all else on standard error."""

import os
import sys

from apitest.core.text import printable


def note(message: str) -> None:
    print(printable(f"apitest: {message}"), file=sys.stderr)


def keep_output_clean() -> None:
    """MKL prints its complaints to standard output, where they would pass for config lines."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)
