"""Run a script, to see that it shows the failure that it was written for."""

import subprocess
import sys
from pathlib import Path

from apitest.core.records import Record
from apitest.core.text import printable
from apitest.sweep.severity import failing_findings
from apitest.triage.causes import PLACEHOLDER, without_particulars

PASSED = "The script was run, and did NOT fail: it leaves out something that the failure needs."
_PATIENCE = 300


def doubt_about(script: Path, record: Record, environment: dict[str, str]) -> str | None:
    """None if it fails in the way that the record did."""
    try:
        ran = subprocess.run(
            [sys.executable, script.absolute()],
            capture_output=True,
            text=True,
            errors="replace",
            env=environment,
            timeout=_PATIENCE + 2 * record["seconds"],
        )
    except subprocess.TimeoutExpired:
        return "The script was run, and did not finish."
    return doubt_about_run(ran.returncode, ran.stderr, record)


def doubt_about_run(status: int, errors: str, record: Record) -> str | None:
    """As `doubt_about`, from a script's exit status and what it printed as errors."""
    found = failing_findings(record)[0]
    if status == 0:
        return PASSED
    if found["symptom"].startswith("SIG"):
        alike = status < 0
    elif found["symptom"] == "timeout":
        alike = "Timeout (" in errors
    elif found["symptom"] == "overrun":
        alike = "AssertionError: a tensor of" in errors
    elif found["stage"].startswith("compare"):
        alike = "AssertionError" in errors
    elif found["symptom"] == "error":
        # to_static rewraps an error, so only its wording is looked for.
        own_words = found["message"].rpartition("In user code:")[2]
        wording = without_particulars(own_words).split(": ", 1)[-1].split(PLACEHOLDER)
        alike = max(wording, key=len).strip() in " ".join(errors.split())
    else:
        alike = True
    last_words = "\n".join(errors.strip().splitlines()[-5:])
    return None if alike else f"The script was run, and failed in ANOTHER way:\n{printable(last_words)}"
