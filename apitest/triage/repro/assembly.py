"""Put a script's blocks together, under the imports that they need."""

import re
from typing import NamedTuple

import numpy as np

from apitest.triage.repro.source import Block

_STANDARD_MODULES = "atexit ctypes faulthandler inspect io operator os platform runpy sys tempfile".split()


class Draft(NamedTuple):
    code: str
    arrays: dict[str, np.ndarray]
    """For the .npz file."""
    notes: list[str]
    """What a reader should know of this script."""


def assembled(module: str, before_import: Block, blocks: list[Block], loads_data: bool) -> str:
    """`module` is the framework's."""
    code = _joined(blocks)
    words = set(re.findall(r"(?<![\w.])\w+", "\n".join([code, *before_import])))
    standard = [f"import {name}" for name in _STANDARD_MODULES if name in words]
    if "ExitStack" in words:
        standard += ["from contextlib import ExitStack, nullcontext", "from unittest.mock import patch"]
    if loads_data:
        standard.append("from pathlib import Path")
    if "Any" in words:
        standard.append("from typing import Any")
    libraries = ["import numpy as np"] if "np" in words else []
    libraries.append(f"import {module}")
    if constants := [name for name in ("inf", "nan") if name in words]:
        libraries.append(f"from numpy import {', '.join(constants)}")
    text = _joined([standard, before_import, libraries])
    return text + ("\n\n\n" if code.startswith(("def ", "class ")) else "\n\n") + code + "\n"


def _joined(blocks: list[Block]) -> str:
    """With two blank lines around a definition, and one between other blocks."""
    text, follows_definition = "", False
    for block in filter(None, blocks):
        is_definition = block[0].startswith(("def ", "class "))
        if text:
            text += "\n\n\n" if is_definition or follows_definition else "\n\n"
        text, follows_definition = text + "\n".join(block), is_definition
    return text
