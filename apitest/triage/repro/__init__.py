"""Write a standalone script for a failure. This file imports no framework: triage reads `why_no_script`."""

import os
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from apitest.config.names import blamed_api
from apitest.config.parser import parse
from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.core.verdict import INVALID
from apitest.settings import Settings
from apitest.sweep.replay import replay_command
from apitest.sweep.severity import Found, failing_findings
from apitest.triage.causes import was_survived
from apitest.triage.fatal import if_survived, last_notes
from apitest.triage.files import write_text, writing
from apitest.triage.repro.heading import heading
from apitest.triage.repro.result_rules import RULES
from apitest.triage.repro.samplers import sampler_of
from apitest.triage.repro.verify import PASSED, doubt_about

if TYPE_CHECKING:
    from apitest.cases.case import Case
    from apitest.triage.repro.assembly import Draft
    from apitest.triage.repro.evidence import Evidence

SCRIPTS = {
    "paddle_only": "script:Script",
    "accuracy": "script:Script",
    "static_vs_dygraph": "peers:Static",
    "cinn_vs_dygraph": "peers:Cinn",
    "inference": "inference:inference",
    "inductor": "inductor:InductorScript",
    "device_vs_cpu": "peers:DeviceVsCpu",
    "stability": "peers:Stability",
    "record": "peers:recorded",
    "replay": "peers:recorded",
    "layout": "layout:layout",
    "kernel": "kernel:kernel",
}
"""By mode, a callable of this package that takes `(evidence, thorough)` and returns a `Script`."""
_FAULTS = ("paddle_", "kernel_", "torch_accuracy", "timeout", "oom")
_NOT_THE_SUBJECT = ("torch", "inputs", "parse", "compare", "sanitizer")
_OF_A_KERNELS_CONTRACT = ("not-rejected", "opcheck", "layout", "stale-pointer")
_TRIES = 3
"""A read of freed memory gives the right values if nothing has been written there yet."""


class NotRepeated(UsageError):
    """A wrong result was right when the call ran again."""


def reproduce(
    record: Record, settings: Settings, path: Path, versions: dict[str, str]
) -> tuple[list[Path], str | None]:
    """The files written, and why the script cannot be relied on, if it does not fail as the record did."""
    # Runners set variables in this process, and the script must do without them.
    environment = dict(os.environ)
    tried = []
    for draft in _drafts(record, settings, path):
        written = _write(draft, record, settings, path, versions)
        if (doubt := doubt_about(path, record, environment)) is None:
            return written, None
        tried.append((draft, doubt))
    # One that fails in another way is of more use than one that passes.
    draft, doubt = next((pair for pair in tried if pair[1] != PASSED), tried[-1])
    return _write(draft, record, settings, path, versions), doubt


def write_reproducer(
    record: Record, settings: Settings, path: Path, versions: dict[str, str], thorough: bool = False
) -> list[Path]:
    """For the gravest finding of a record that a worker gave with these settings and versions."""
    drafts = _drafts(record, settings, path)
    return _write(drafts[-1] if thorough else drafts[0], record, settings, path, versions)


def why_no_script(record: Record, found: Found, settings: Settings) -> str | None:
    category, stage, symptom = found["category"], found["stage"], found["symptom"]
    if settings.mode not in SCRIPTS:
        return f"A script is written only for the modes {', '.join(SCRIPTS)}"
    is_elsewhere = category in ("timeout", "oom") and stage.startswith(_NOT_THE_SUBJECT)
    if not (category.startswith(_FAULTS) or _is_inductors_error(found)) or is_elsewhere:
        return f"The verdict is {category} in {stage}, which is not a fault of Paddle's or of a kernel's"
    is_a_property, api = (
        symptom == "property" and is_about_one_call(found, settings),
        blamed_api(record, found),
    )
    if is_a_property and not ("fact" in found["figures"] or api in RULES or sampler_of(api)):
        return "This result is random or not unique, and only apitest's reference can judge it"
    if settings.mode == "replay" and found.get("role") == "subject" and not stage.startswith("compare"):
        return (
            "It is the recorded run that failed, so write the script with --mode record where that was made"
        )
    if symptom in _OF_A_KERNELS_CONTRACT or stage in ("kernel rejection", "kernel opcheck"):
        return f"No script is written for this check of a kernel's contract ({symptom})"
    if found.get("figures", {}).get("series") == "cuda_graph":
        return "No script is written for the replay of a CUDA graph"
    return None


def is_about_one_call(found: Found, settings: Settings) -> bool:
    """Whether it concerns a call's draws or properties, which no other call of its program changes."""
    if found["symptom"] == "property":
        return settings.mode != "layout" or "fact" in found["figures"]
    return found["symptom"] == "not-random"


def _is_inductors_error(found: Found) -> bool:
    return found["category"] == "torch_error" and found["stage"].startswith("inductor")


def _drafts(record: Record, settings: Settings, path: Path) -> list["Draft"]:
    """The short script, and then the thorough one if that differs."""
    found, data_file = failing_findings(record)[0], path.with_suffix(".npz").name
    if reason := why_no_script(record, found, settings):
        raise UsageError(f"{reason}. To see the failure again: {replay_command(record, settings)}")
    # A program is resized only once its inputs have been fitted without harm.
    is_fitted = was_survived(found) or (
        "shapes" in found and found["stage"].startswith(("static", "inference"))
    )
    is_fitted = is_fitted or found["stage"].startswith("inductor") or found["profile"].startswith(INVALID)
    is_fitted = is_fitted or found.get("order") == 2
    if not is_fitted and not parse(record["config"]).lone_call:
        return last_notes(record, settings, partial(_drafts_unseen, record, settings, data_file))
    drafts = _drafts_from_a_rerun(record, settings, data_file)
    if drafts is None and not found["stage"].startswith("compare"):
        drafts = if_survived(record, settings, partial(_drafts_here, record, settings, data_file, False))
    if drafts is None:
        raise UsageError("The call died or hung when it ran again, so no script can show its values.")
    return drafts


def _drafts_from_a_rerun(record: Record, settings: Settings, data_file: str) -> list["Draft"] | None:
    rerun = partial(if_survived, record, settings, partial(_drafts_here, record, settings, data_file))
    for _ in range(_TRIES - 1):
        with suppress(NotRepeated):
            return rerun()
    return rerun()


def _drafts_here(record: Record, settings: Settings, data_file: str, rerun: bool = True) -> list["Draft"]:
    from apitest.triage.repro.evidence import gather

    return _drafts_from(gather(record, settings, rerun), data_file)


def _drafts_unseen(record: Record, settings: Settings, data_file: str, case: "Case") -> list["Draft"]:
    from apitest.triage.repro.evidence import Evidence

    return _drafts_from(Evidence.unseen(record, settings, case), data_file)


def _drafts_from(evidence: "Evidence", data_file: str) -> list["Draft"]:
    script: Callable = pkgutil.resolve_name(f"{__name__}.{_script_for(evidence)}")
    short = script(evidence, False).draft(data_file)
    thorough = script(evidence.whole or evidence, True).draft(data_file)
    return [short] if short.code == thorough.code else [short, thorough]


def _script_for(evidence: "Evidence") -> str:
    found, symptom = evidence.found, evidence.found["symptom"]
    if fact := found["figures"].get("fact"):
        return "facts:OfAnArgument" if fact["kind"] in ("written", "tracked") else "facts:OfALayer"
    if symptom == "not-random":
        return "draws:NeverVaried"
    if is_about_one_call(found, evidence.settings):
        return "properties:ByRule" if evidence.case.step.api.name in RULES else "draws:AgainstNumpy"
    if symptom == "unrepeatable":
        return "draws:Seeded"
    # In every mode, a program first runs in dygraph to have its inputs fitted.
    mode = "paddle_only" if evidence.runner == "dygraph" and not evidence.proof else evidence.settings.mode
    if evidence.proof and evidence.proof.probe:
        return "differences:CinnByDifferences" if mode == "cinn_vs_dygraph" else "differences:ByDifferences"
    return SCRIPTS[mode]


def _write(
    draft: "Draft", record: Record, settings: Settings, path: Path, versions: dict[str, str]
) -> list[Path]:
    import numpy as np

    write_text(path, heading(record, settings, versions, draft.notes) + draft.code)
    if not draft.arrays:
        return [path]
    with writing(data := path.with_suffix(".npz")):
        np.savez(data, **draft.arrays)  # type: ignore[arg-type]
    return [path, data]
