"""Write a standalone script for a failure, and run it to see that it shows that failure."""

import subprocess
import sys
from pathlib import Path

from apitest.config.names import api_of
from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.settings import Settings
from apitest.sweep.replay import replay_command
from apitest.triage.causes import (
    PLACEHOLDER,
    Found,
    cause_of,
    failing_findings,
    headline,
    native_frames,
    without_particulars,
)
from apitest.triage.files import write_text, writing
from apitest.triage.text import clipped, printable

_SCRIPTED_MODES = ("paddle_only", "accuracy", "static_vs_dygraph", "cinn_vs_dygraph")
_OF_RANDOM_RESULTS = ("property", "unrepeatable")
_PASSED = "The script was run, and did NOT fail: it leaves out something that the failure needs."
_PATIENCE = 300
_LONGEST_COMMENT = 1000


def reproduce(
    record: Record, settings: Settings, path: Path, versions: dict[str, str]
) -> tuple[list[Path], str | None]:
    """The files written, and why the script cannot be relied on, if it does not fail as the record did."""
    # A kernel that leaves its result unwritten finds zeros in a fresh process, and garbage in a worker.
    for dirty_memory in (False, True)[: 1 + ("differing" in failing_findings(record)[0]["figures"])]:
        written = write_reproducer(record, settings, path, versions, dirty_memory)
        if (doubt := doubt_about(path, record)) != _PASSED:
            break
    return written, doubt


def write_reproducer(
    record: Record, settings: Settings, path: Path, versions: dict[str, str], dirty_memory: bool = False
) -> list[Path]:
    """For the gravest finding of a record that a worker gave with these settings and versions."""
    found = failing_findings(record)[0]
    if reason := why_no_script(found, settings):
        raise UsageError(f"{reason}. To see the failure again: {replay_command(record, settings)}")
    # Imported late: the other triage commands need no framework.
    import numpy as np

    from apitest.triage.evidence import gather
    from apitest.triage.script import Script

    evidence = gather(record["config"], found, settings)
    script, data = Script(evidence, found, settings), path.with_suffix(".npz")
    notes = [
        f"Seen on {settings.device} with {', '.join(f'{name} {v}' for name, v in versions.items())}, by",
        f"  {replay_command(record, settings)}",
    ]
    if frames := native_frames(record):
        notes.insert(0, f"C++ frames, innermost first: {', '.join(frames[:4])}")
    if evidence.case.step.spec.invoke:
        notes.append("apitest wraps this API's call, and this script does not: check that it asks the same.")
    if evidence.expectation and evidence.case.step.spec.takes_got:
        notes.append("This API may have several right answers; the expected one is that nearest to Paddle's.")
    write_text(path, _header(record, found, notes) + script.code(data.name, dirty_memory))
    if not script.arrays.stored:
        return [path]
    with writing(data):
        np.savez(data, **script.arrays.stored)  # type: ignore[arg-type]
    return [path, data]


def why_no_script(found: Found, settings: Settings) -> str | None:
    if settings.mode not in _SCRIPTED_MODES:
        return f"A script is written only for the modes {', '.join(_SCRIPTED_MODES)}"
    if found["symptom"] in _OF_RANDOM_RESULTS:
        return "This result is random or not unique, and only apitest's reference can judge it"
    if found["category"].startswith("paddle_") or found["stage"].startswith(("dygraph", "static")):
        return None
    return f"The verdict is {found['category']} in {found['stage']}, which is not a fault of Paddle's"


def _header(record: Record, found: Found, notes: list[str]) -> str:
    title = f"{api_of(record['config'])}: {clipped(headline(cause_of(record, found)), 100)}"
    # Python would take `coding:` in either of the first two lines for a declaration.
    text = "\n".join(["Exits with 0 once this bug is fixed.", "", title, "", found["message"], "", *notes])
    return "".join(
        f"# {clipped(line, _LONGEST_COMMENT)}".rstrip() + "\n" for line in printable(text).split("\n")
    )


def doubt_about(script: Path, record: Record) -> str | None:
    """Runs the script. None if it fails in the way that the record did."""
    found = failing_findings(record)[0]
    try:
        ran = subprocess.run(
            [sys.executable, script.absolute()],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE + 2 * record["seconds"],
        )
    except subprocess.TimeoutExpired:
        return "The script was run, and did not finish."
    if found["stage"].startswith("compare"):
        alike = "AssertionError" in ran.stderr
    elif found["symptom"] == "error":
        # to_static rewraps an error, so only its wording is looked for.
        wording = without_particulars(found["message"]).split(": ", 1)[-1].split(PLACEHOLDER)
        alike = max(wording, key=len).strip() in " ".join(ran.stderr.split())
    else:
        alike = ran.returncode < 0 or not found["symptom"].startswith("SIG")
    if ran.returncode == 0:
        return _PASSED
    last_words = "\n".join(ran.stderr.strip().splitlines()[-5:])
    return None if alike else f"The script was run, and failed in ANOTHER way:\n{printable(last_words)}"
