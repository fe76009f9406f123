"""What is installed, and which devices there are. Imports no framework."""

import platform
from importlib import metadata, util

import apitest
from apitest.doctor.trials import Diagnosis
from apitest.workers import machine
from apitest.workers.devices import visible_gpus

_DISTRIBUTIONS = {
    "paddle": ("paddlepaddle", "paddlepaddle-gpu", "paddlepaddle-xpu"),
    "torch": ("torch",),
    "triton": ("triton", "pytorch-triton"),
    "numpy": ("numpy",),
}


def _version(module: str) -> str:
    if util.find_spec(module) is None:
        return "not installed"
    found = [
        (name, each.version) for name in _DISTRIBUTIONS[module] for each in metadata.distributions(name=name)
    ]
    named = (version if name == module else f"{version} ({name})" for name, version in dict.fromkeys(found))
    return " and ".join(named) or "a build that pip does not know"


def facts() -> dict[str, str]:
    gpus = [f"{gpu.index}: {gpu.name}, {machine.gigabytes(gpu.memory)}" for gpu in visible_gpus() if gpu.uuid]
    return {
        "apitest": apitest.__version__,
        "python": platform.python_version(),
        **{module: _version(module) for module in _DISTRIBUTIONS},
        "host": f"{machine.cores()} cores, {machine.gigabytes(machine.available_memory())} free",
        "GPUs": "; ".join(gpus) or "none that NVML can see",
    }


def cinn_status(diagnosis: Diagnosis) -> str:
    """From the trial of cinn_vs_dygraph. Only a kernel in the program counts as proof."""
    if kernels := diagnosis.sound.get("figures", {}).get("cinn_kernels"):
        return f"compiles: the test call has {kernels} of its kernels"
    obstacle = diagnosis.description.get("cinn", "cinn_vs_dygraph cannot run")
    if obstacle == "available":
        obstacle = "it made no kernel of the test call"
    return f"does not compile: {obstacle}"
