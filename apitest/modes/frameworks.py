"""Import the frameworks that a mode needs, or say which build to install."""

import importlib
import sys
from functools import cache

from apitest.core.builds import INSTALL_CPU_TORCH
from apitest.core.errors import UsageError
from apitest.core.text import first_line
from apitest.settings import Settings

_INSTALL = {
    "paddle": "Paddle for a CPU: pip install paddlepaddle\n"
    "Paddle for a GPU: pip install paddlepaddle-gpu --extra-index-url "
    "https://www.paddlepaddle.org.cn/packages/stable/cu126/ (or the folder of your CUDA version)",
    "torch": f"Install torch's CPU build, which is safe beside any Paddle: {INSTALL_CPU_TORCH}\n"
    "Its CUDA build can overwrite the libraries of a GPU Paddle. To run torch or Triton on a GPU, "
    "`pip install torch` in a virtual environment that has no GPU Paddle.",
    "triton": "Install Triton with: pip install triton",
}
_OLDEST = {"paddle": (3, 0), "torch": (2, 6), "triton": (3, 0)}


def import_framework(name: str) -> None:
    try:
        importlib.import_module(name)
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            raise UsageError(f"this needs {name}, which is not installed.\n{_INSTALL[name]}") from error
        # No advice to install: that would put another build over the user's own.
        cause = first_line(error)
        raise UsageError(
            f"this needs {name}, which is installed but cannot be imported ({cause}). "
            "`python -m apitest doctor` lists packages that have overwritten each other's files."
        ) from error
    version = version_of(name)
    # A build from source calls itself 0.0.0.
    if (0, 0) < tuple(int(part) for part in version.split(".")[:2]) < _OLDEST[name]:
        oldest = ".".join(map(str, _OLDEST[name]))
        raise UsageError(
            f"this needs {name} {oldest} or later, not {version}. Uninstall that first.\n{_INSTALL[name]}"
        )


@cache
def can_import(name: str) -> bool:
    """For a framework that the caller can do without. It is imported if it can be."""
    try:
        import_framework(name)
    except UsageError:
        return False
    return True


def version_of(name: str) -> str:
    module = sys.modules[name]
    version = str(module.__version__)
    return f"{version}+{module.version.commit[:10]}" if name == "paddle" and version == "0.0.0" else version


def reference_device(settings: Settings) -> str:
    """Where a reference is computed. A CPU build of torch serves a GPU build of Paddle too."""
    import torch

    return settings.torch_device if settings.reference_device or torch.backends.cuda.is_built() else "cpu"
