"""Which GPUs there are, and whether a run should use them. Imports no framework."""

import contextlib
import importlib.util
import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from apitest.core.errors import UsageError
from apitest.modes import MODES
from apitest.workers.resources import Resources

# The file in which each framework records its build, and the line that a CPU-only build has there.
_CPU_BUILDS = {
    "paddle": ("version/__init__.py", r"^cuda_version\s*=\s*['\"]False"),
    "torch": ("version.py", r"^cuda\b.*=\s*None"),
}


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
        return next((free for gpu, free in _ask_nvml() if gpu.uuid == self.uuid), math.inf)


def _ask_nvml() -> list[tuple[Gpu, int]]:
    """Every GPU of the machine with its free memory; none without a driver or without the binding."""
    try:
        import pynvml
    except ImportError:
        return []
    found = []
    with contextlib.suppress(pynvml.NVMLError), contextlib.ExitStack() as cleanup:
        pynvml.nvmlInit()
        cleanup.callback(pynvml.nvmlShutdown)
        for index in range(pynvml.nvmlDeviceGetCount()):
            with contextlib.suppress(pynvml.NVMLError):  # One may have fallen off the bus.
                handle = pynvml.nvmlDeviceGetHandleByIndex(index)
                name, uuid = pynvml.nvmlDeviceGetName(handle), pynvml.nvmlDeviceGetUUID(handle)
                try:
                    memory = pynvml.nvmlDeviceGetMemoryInfo(handle)
                    total, free = memory.total, memory.free
                except pynvml.NVMLError:  # Unified-memory and MIG devices do not answer.
                    total = free = math.inf
                found.append((Gpu(index, name, total, uuid), free))
    return found


def _alone(name: str) -> dict[str, str]:
    # Paddle would look for an inherited FLAGS_selected_gpus among the one GPU that it sees.
    return {"CUDA_VISIBLE_DEVICES": name, "FLAGS_selected_gpus": "0"}


def visible_gpus(unseen: tuple[int, ...] = ()) -> list[Gpu]:
    """Where NVML cannot be asked, the user's word is taken that the GPUs `unseen` exist."""
    installed = [gpu for gpu, _ in _ask_nvml()]
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        # NVML's numbers need not be CUDA's, so a GPU is bound by its UUID.
        return [
            replace(gpu, environment=_alone(gpu.uuid or str(gpu.index)))
            for gpu in installed or map(Gpu, unseen)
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
        visible.append(replace(gpu, index=index, environment=_alone(name)))
    return visible


def select_gpus(wanted: tuple[int, ...] | None) -> list[Gpu]:
    visible = {gpu.index: gpu for gpu in visible_gpus(wanted or ())}
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    within = "" if listed is None else f" within CUDA_VISIBLE_DEVICES={listed}"
    if not visible:
        raise UsageError(f"No GPU was found{within}. Use --device cpu, or name the GPUs with --gpus.")
    if missing := [index for index in wanted or () if index not in visible]:
        numbers = ", ".join(map(str, visible))
        raise UsageError(f"--gpus: there is no GPU {missing[0]}. The GPUs{within} count as {numbers}.")
    return [visible[index] for index in wanted or visible]


def select_devices(kind: str, wanted: tuple[int, ...] | None) -> list[Gpu]:
    """Only a vendor's own library could count XPUs or custom devices, so the user numbers them."""
    if kind in ("cpu", "gpu"):
        return select_gpus(wanted) if kind == "gpu" else []
    return [Gpu(index, kind, environment={f"FLAGS_selected_{kind}s": str(index)}) for index in wanted or (0,)]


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
    return "gpu" if _ask_nvml() and visible_gpus() else "cpu"
