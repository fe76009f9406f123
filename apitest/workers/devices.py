"""Which GPUs there are, and whether a run should use them. Imports no framework."""

import contextlib
import importlib.util
import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from apitest.core.errors import UsageError
from apitest.modes import MODES
from apitest.workers.resources import Resources

# The file in which each framework records its build, and the line that a CPU-only build has there.
_CPU_BUILDS = {
    "paddle": ("version/__init__.py", r"^cuda_version\s*=\s*['\"]False"),
    "torch": ("version.py", r"^cuda\b.*=\s*None"),
}
_DEVICE_NODES = Path("/dev")
_ADVICE = "Use --device cpu, or name the GPUs with --gpus."


@dataclass(frozen=True)
class Gpu:
    index: int
    """Its position among the visible GPUs, as `--gpus` counts."""
    name: str = "GPU"
    memory: float = math.inf
    uuid: str = ""
    environment: dict[str, str] = field(default_factory=dict, compare=False)
    """What makes a worker see this GPU alone."""

    def free_memory(self) -> float:
        return next((free for gpu, free in _ask_nvml().gpus if gpu.uuid == self.uuid), math.inf)


@dataclass
class _Survey:
    gpus: list[tuple[Gpu, float]] = field(default_factory=list)
    """Each GPU that answered, with its free memory."""
    problem: str | None = None
    """Why some GPUs, or all, may be missing from that list."""


def _ask_nvml() -> _Survey:
    try:
        import pynvml
    except ImportError:
        return _without_nvml("the package nvidia-ml-py is not installed")
    survey = _Survey()
    try:
        with contextlib.ExitStack() as cleanup:
            pynvml.nvmlInit()
            cleanup.callback(pynvml.nvmlShutdown)
            for index in range(pynvml.nvmlDeviceGetCount()):
                try:
                    survey.gpus.append(_ask_about(pynvml, index))
                except pynvml.NVMLError as error:  # It may be another user's, or have fallen off the bus.
                    survey.problem = f"NVML cannot reach GPU {index}: {error}"
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
            return _without_nvml("NVML's library was not found")
        survey.problem = f"NVML failed: {error}"
    return survey


def _without_nvml(cause: str) -> _Survey:
    """That is how it should be on a machine with no GPU."""
    node = next(_DEVICE_NODES.glob("nvidia[0-9]*"), None)
    return _Survey(problem=f"{node} exists, but {cause}" if node else None)


def _ask_about(pynvml: Any, index: int) -> tuple[Gpu, float]:
    handle = pynvml.nvmlDeviceGetHandleByIndex(index)
    name, uuid = pynvml.nvmlDeviceGetName(handle), pynvml.nvmlDeviceGetUUID(handle)
    try:
        memory = pynvml.nvmlDeviceGetMemoryInfo(handle)
    except pynvml.NVMLError:  # Unified-memory and MIG devices do not answer.
        return Gpu(index, name, math.inf, uuid), math.inf
    return Gpu(index, name, memory.total, uuid), memory.free


def _binding(name: str) -> dict[str, str]:
    # Paddle would look for an inherited FLAGS_selected_gpus among the one GPU that it sees.
    return {"CUDA_VISIBLE_DEVICES": name, "FLAGS_selected_gpus": "0"}


def visible_gpus(named: tuple[int, ...] = ()) -> list[Gpu]:
    """Where NVML cannot be asked, the user's word is taken that the GPUs `named` exist."""
    installed = [gpu for gpu, _ in _ask_nvml().gpus]
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        # NVML's numbers need not be CUDA's, so a GPU is bound by its UUID.
        return [
            replace(gpu, environment=_binding(gpu.uuid or str(gpu.index)))
            for gpu in installed or map(Gpu, named)
        ]
    # NVML counts by bus. CUDA by default puts the fastest model first.
    same_order = os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" or len({g.name for g in installed}) < 2
    visible = []
    for index, name in enumerate(map(str.strip, listed.split(","))):
        gpu = next((g for g in installed if name == str(g.index) or g.uuid.startswith(name or "?")), None)
        is_plausible = name.startswith("MIG-") or (not installed and re.fullmatch(r"\d+|GPU-.+", name))
        if gpu is None and not is_plausible:
            break  # CUDA too ignores all from the first invalid entry on.
        if gpu is None or (name.isdigit() and not same_order):
            gpu = Gpu(index)
        visible.append(replace(gpu, index=index, environment=_binding(name)))
    return visible


def select_gpus(wanted: tuple[int, ...] | None) -> list[Gpu]:
    visible = {gpu.index: gpu for gpu in visible_gpus(wanted or ())}
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    within = "" if listed is None else f" within CUDA_VISIBLE_DEVICES={listed}"
    if not visible:
        cause = f" ({problem})" if (problem := _ask_nvml().problem) else ""
        raise UsageError(f"No GPU was found{within}{cause}. {_ADVICE}")
    if missing := [index for index in wanted or () if index not in visible]:
        numbers = ", ".join(map(str, visible))
        raise UsageError(f"--gpus: there is no GPU {missing[0]}. The GPUs{within} count as {numbers}.")
    return [visible[index] for index in wanted or visible]


def select_devices(kind: str, wanted: tuple[int, ...] | None) -> list[Gpu]:
    """Only a vendor's own library could count XPUs or custom devices, so the user numbers them."""
    if kind in ("cpu", "gpu"):
        return select_gpus(wanted) if kind == "gpu" else []
    # Paddle runs an op that its XPU list lacks on the CPU, whatever its flags say. Only its log tells.
    logging = {"GLOG_vmodule": "kernel_factory=3"} if kind == "xpu" else {}
    return [
        Gpu(index, kind, environment={f"FLAGS_selected_{kind}s": str(index), **logging})
        for index in wanted or (0,)
    ]


def is_cpu_build(framework: str) -> bool:
    spec = importlib.util.find_spec(framework)
    if spec is None or spec.origin is None or framework not in _CPU_BUILDS:
        return False
    file, pattern = _CPU_BUILDS[framework]
    with contextlib.suppress(OSError):
        return bool(re.search(pattern, (Path(spec.origin).parent / file).read_text(), re.M))
    return False


def default_device(mode: str, resources: Resources) -> str:
    if resources.gpus or resources.workers_per_gpu or resources.sanitizer:
        return "gpu"
    # Falling back would test no CINN at all; the checker names the cause instead.
    if mode != "cinn_vs_dygraph" and any(map(is_cpu_build, MODES[mode].frameworks[:1])):
        return "cpu"
    survey = _ask_nvml()
    if survey.gpus and visible_gpus():
        return "gpu"
    are_hidden = not re.match(r"\s*(\d|GPU-|MIG-)", os.environ.get("CUDA_VISIBLE_DEVICES", "0"))
    if survey.problem and not are_hidden:
        # On the CPU the run could be green, with nothing checked on the GPU that it was meant for.
        raise UsageError(
            f"This machine seems to have a GPU, but it cannot be used ({survey.problem}). {_ADVICE}"
        )
    return "cpu"
