"""Run a sound line and a spoiled one through a mode's real workers. Imports no framework."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.core.text import first_line
from apitest.modes import MODES
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.workers.devices import default_device, is_cpu_build
from apitest.workers.resources import Resources


class Fault(NamedTuple):
    what: str
    category: str


_OFF = "values 0.1% off"
_IN_A_GRAPH = Fault(f"{_OFF} in a static graph only", "paddle_accuracy")
_SHORT_KERNEL = Fault("a Triton kernel that misses its last element", "kernel_error")
FAULTS = {
    "paddle_only": Fault("a crash", "paddle_crash"),
    "static_vs_dygraph": _IN_A_GRAPH,
    "cinn_vs_dygraph": _IN_A_GRAPH,
    "inference": Fault(f"{_OFF} in the saved model only", "paddle_accuracy"),
    "accuracy": Fault(_OFF, "paddle_accuracy"),
    "inductor": Fault(f"{_OFF} in compiled code only", "torch_accuracy"),
    "stability": Fault("one ulp of change between runs", "paddle_bitwise"),
    "layout": Fault(f"{_OFF} for strided inputs only", "paddle_accuracy"),
    "device_vs_cpu": Fault(f"{_OFF} on the device only", "paddle_accuracy"),
    "replay": Fault(f"{_OFF} while recording", "paddle_accuracy"),
    "performance": Fault("a delay of 0.1 s", "pass"),
    "kernel": _SHORT_KERNEL,
    "kernel_bench": _SHORT_KERNEL,
}
"""By mode. `record` is tried as part of `replay`, and `kernel_warm` only prepares for `kernel_bench`."""
_LEAST_DELAY = 0.1


@dataclass(frozen=True)
class Diagnosis:
    status: Literal["caught", "MISSED", "BROKEN", "unavailable"]
    detail: str
    description: dict[str, Any] = field(default_factory=dict)
    """What the worker said of itself."""
    sound: Record = field(default_factory=dict)


def diagnose(mode: str, device: str | None, resources: Resources, scratch: Path) -> Diagnosis:
    if _checks_kernels(mode) and device not in (None, "cpu", "gpu"):
        return Diagnosis("unavailable", f"Triton kernels do not run on {device}")
    settings = Settings(mode, device or default_device(mode, resources), compile_backend="eager")
    if is_cpu_build("torch"):
        settings = replace(settings, reference_device="cpu")
    try:
        if mode == "replay":
            settings = replace(settings, recording=str(scratch / "recording"))
            _run(replace(settings, mode="record"), resources, scratch)
        description, sound, spoiled = _run(settings, resources, scratch)
    except UsageError as error:
        return Diagnosis("unavailable", str(error))
    fault = FAULTS[mode]
    if not sound["category"].startswith("pass"):
        return Diagnosis("BROKEN", f"a sound call is {_outcome(sound)}", description, sound)
    if spoiled["category"] != fault.category or (mode == "performance" and not _is_delayed(spoiled)):
        return Diagnosis("MISSED", f"{fault.what} is {_outcome(spoiled)}", description, sound)
    return Diagnosis("caught", fault.what, description, sound)


def _checks_kernels(mode: str) -> bool:
    return "paddle" not in MODES[mode].frameworks


def _run(settings: Settings, resources: Resources, scratch: Path) -> tuple[dict[str, Any], Record, Record]:
    module, api = "faults", "paddle.sin"
    if _checks_kernels(settings.mode):
        module, api = "kernel_faults", "doctor.double"
    elif settings.mode == "inductor":
        module = "inductor_faults"
    plugin = scratch / f"plant_{settings.mode}.py"
    plugin.write_text(f"from apitest.doctor.{module} import plant\n\nplant({settings.mode!r})\n")
    lines = [f'{api}(Tensor([8, 33],"float32"), name="{name}")' for name in ("sound", "planted")]
    with Pool(replace(settings, plugins=(str(plugin),)), resources) as pool:
        sound, spoiled = pool.check(lines)
        return pool.describe(), sound, spoiled


def _is_delayed(record: Record) -> bool:
    return record["figures"]["timing"]["paddle"]["forward"] >= _LEAST_DELAY


def _outcome(record: Record) -> str:
    return ": ".join(filter(None, (record["category"], first_line(record.get("message", "")))))
