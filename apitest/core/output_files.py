"""Keep a command from writing over what it reads."""

import os
import stat
from collections.abc import Hashable, Iterable

from apitest.core.errors import UsageError

PathLike = str | os.PathLike[str]


def protect_inputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Raises UsageError if an output is an input or another output, under any name or link.

    None stands for an option that was not given, and `-` among the inputs for standard input.
    """
    read = {_identity("/dev/stdin" if path == "-" else path): path for path in inputs if path is not None}
    written: dict[Hashable, PathLike] = {}
    for path in outputs:
        if path is None or (identity := _identity(path)) is None:
            continue
        if identity in read:
            raise UsageError(f"Writing {path} would replace the input {read[identity]}. Name another place.")
        if identity in written:
            raise UsageError(f"{written[identity]} and {path} are one file. Give each output its own.")
        written[identity] = path


def _identity(path: PathLike) -> Hashable | None:
    """None for a terminal, a pipe or /dev/null, where writing replaces nothing."""
    # `new/../file` cannot be opened yet, but can once the writer has made the folder `new`.
    resolved = os.path.realpath(path)
    for name in (path, resolved):
        try:
            found = os.stat(name)  # noqa: PTH116
        except OSError:
            continue
        is_stored = stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)
        return (found.st_dev, found.st_ino) if is_stored else None
    return resolved
