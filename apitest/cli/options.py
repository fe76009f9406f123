"""The options that every command which checks cases shares."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from apitest.cli import values
from apitest.core.errors import UsageError
from apitest.modes import MODES, ORDERS, VALUES, validated
from apitest.settings import Settings
from apitest.sweep.environment import with_environment
from apitest.sweep.replay import OPTIONS, flag_of
from apitest.sweep.severity import HARMS
from apitest.workers.resources import Resources

_FILE: dict[str, Any] = {"type": values.existing_file, "metavar": "FILE"}
_COUNT: dict[str, Any] = {"type": values.positive_int, "metavar": "N"}
_TOLERANCE: dict[str, Any] = {"type": values.non_negative_float, "metavar": "X"}
_DEVICES = ("cpu", "gpu")

# One row for each field of `Settings`. The flag's name and its action follow from the field's default.
_SETTINGS: dict[str, dict[str, Any]] = {
    "mode": {
        "choices": MODES,
        "metavar": "MODE",
        "help": "; ".join(f"{name}: {mode.help}" for name, mode in MODES.items()),
    },
    "device": {
        "type": values.device,
        "metavar": "NAME",
        "help": "cpu, gpu, xpu or a custom device (default: gpu if there is one that the build can use)",
    },
    "values": {
        "choices": VALUES,
        "help": "`all` adds edge values: zeros, ties, NaN, inf, huge; "
        "`invalid` adds indices, labels and lengths out of range, which must be rejected",
    },
    "invalid": {"help": "the lines are wrong calls, which must be rejected; fuzz makes such lines"},
    "seed": {"type": values.natural, "metavar": "N", "help": "varies the inputs (default: 0)"},
    "amp": {"help": "run under autocast"},
    "backward": {"help": "check no gradients"},
    "order": {"type": int, "choices": ORDERS, "help": "2 also compares second derivatives (default: 1)"},
    "plugins": {**_FILE, "help": "a Python file that adds or replaces declarations (repeatable)"},
    "reference_device": {
        "choices": _DEVICES,
        "help": "where torch runs (default: as --device, if its build can)",
    },
    "compile_backend": {
        "metavar": "NAME",
        "help": "torch.compile's, for kernels, or none (default: inductor; for fuzz, none)",
    },
    "atol": {**_TOLERANCE, "help": "a fixed absolute tolerance, in place of the derived one"},
    "rtol": {**_TOLERANCE, "help": "a fixed relative tolerance, in place of the derived one"},
    "bitwise": {"help": "require bit-identical results"},
    "tolerances": {**_FILE, "help": "a YAML file of per-API tolerances"},
    "dynamic_shapes": {"help": "in the static modes and inference, compile with symbolic dimensions"},
    "recording": {"type": values.directory, "metavar": "DIR", "help": "what record writes and replay reads"},
    "static": {"help": "record and replay to_static's results, in place of dygraph's"},
    "model": {**_FILE, "help": "for inference: a saved model's .json, which may also be given as FILE"},
    "weights": {**_FILE, "help": "the model's weights (default: the .pdiparams beside it)"},
}
_RESOURCES: dict[str, dict[str, Any]] = {
    "workers": {**_COUNT, "help": "worker processes (default: one for each core, or for each GPU)"},
    "gpus": {"type": values.gpu_list, "metavar": "0-3,6", "help": "which of the visible GPUs (default: all)"},
    "workers_per_gpu": {**_COUNT, "help": "default: 1"},
    "timeout": {
        "type": values.positive_float,
        "metavar": "SECONDS",
        "help": "for each run of a case, which in all gets five times that (default: 120, more if it is big)",
    },
    "memory": {
        "type": values.positive_float,
        "metavar": "GB",
        "help": "host memory for all workers together (default: 85%% of what is free)",
    },
    "sanitizer": {"action": "store_true", "help": "run workers under compute-sanitizer"},
}


def add_settings_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what decides a verdict")
    for name, default in OPTIONS.items():
        option = dict(_SETTINGS.get(name, {}))
        if isinstance(default, bool):
            option |= {"action": "store_const", "const": not default}
        elif default == ():
            option["action"] = "append"
        group.add_argument(flag_of(name), dest=name, **option)


def add_fail_on_argument(add: Callable[..., Any], default: str = "every failure counts") -> None:
    add(
        "--fail-on",
        choices=HARMS,
        metavar="SEVERITY",
        help=f"fail only for this severity or a worse one: {', '.join(HARMS)} (default: {default})",
    )


def add_resource_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("workers")
    for name, option in _RESOURCES.items():
        group.add_argument(f"--{name.replace('_', '-')}", **option)


def _given(args: Namespace, kind: type) -> dict[str, Any]:
    found = {field.name: getattr(args, field.name, None) for field in fields(kind)}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in found.items() if v is not None}


def resources_from(args: Namespace) -> Resources:
    return Resources(**_given(args, Resources))


def settings_from(args: Namespace, base: Settings | None = None) -> Settings:
    """Options that were not given come from `base`, such as a log directory's settings."""
    chosen = (vars(base) if base else {}) | _given(args, Settings)
    if "mode" not in chosen:
        raise UsageError(f"Choose a --mode: {', '.join(MODES)}. See --help.")
    if "device" not in chosen:
        from apitest.workers.devices import default_device

        chosen["device"] = default_device(chosen["mode"], resources_from(args))
    return with_environment(validated(Settings(**chosen)))
