"""Import the frameworks that a mode needs, or say how to install them."""

import importlib
import sys

from apitest.core.errors import UsageError

_INSTALL = {
    "paddle": "pip install paddlepaddle, or a paddlepaddle-gpu 3.x build",
    "torch": "pip install torch",
    "triton": "pip install triton",
}
_OLDEST = {"paddle": (3, 0), "torch": (2, 6), "triton": (3, 0)}


def import_framework(name: str) -> None:
    try:
        importlib.import_module(name)
    except (ImportError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"this needs {name}, which cannot be imported ({cause}): {_INSTALL[name]}"
        ) from error
    version = version_of(name)
    # A build from source calls itself 0.0.0.
    if (0, 0) < tuple(int(part) for part in version.split(".")[:2]) < _OLDEST[name]:
        oldest = ".".join(map(str, _OLDEST[name]))
        raise UsageError(f"this needs {name} {oldest} or later, not {version}: {_INSTALL[name]}")


def version_of(name: str) -> str:
    module = sys.modules[name]
    version = str(module.__version__)
    return f"{version}+{module.version.commit[:10]}" if name == "paddle" and version == "0.0.0" else version
