"""Run workers under compute-sanitizer, and recognise its reports."""

import os
import re
import shutil
import time

from apitest.core.errors import UsageError
from apitest.workers.link import read_output

_PREFIX = "========= "
# A report starts with an unindented line. The others of that form are the banner and the summaries.
_HEADLINE = re.compile(
    rf"^{_PREFIX}(?!COMPUTE-SANITIZER|\w+ SUMMARY|Warning|Target application|Error: process didn't)(\S.*)",
    re.M,
)
OWN_FAILURE = "Internal Sanitizer Error"
"""Starts the report of a kernel that it could not check."""

_OPTIONS = {
    "--tool": "memcheck",
    # The frameworks probe the CUDA API with calls that are meant to fail, and raise for the others.
    "--report-api-errors": "no",
    "--show-backtrace": "device",
    "--target-processes": "application-only",
    # By default it gives up on a slow import after 10 s, and lets the worker run unchecked.
    "--launch-timeout": "0",
    # Each worker's sanitizer takes a port, of which there are 10 by default.
    "--max-connections": "256",
}
_REPORT_SECONDS = 2.0


def command() -> list[str]:
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    program = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path=f"{toolkit}/bin")
    if program is None:
        raise UsageError("--sanitizer needs compute-sanitizer, from the CUDA toolkit, on PATH.")
    return [program, *(word for option in _OPTIONS.items() for word in option)]


# The frameworks' memory pools would hide an overrun into a neighbouring tensor.
ENVIRONMENT = {"FLAGS_use_system_allocator": "1", "PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}


def await_report(output: int) -> None:
    """Reports are printed by another process, and may trail the CUDA error that they explain."""
    deadline = time.monotonic() + _REPORT_SECONDS
    while first_report(read_output(output)) is None and time.monotonic() < deadline:
        time.sleep(0.05)


def first_report(output: str) -> str | None:
    headline = min(_HEADLINE.finditer(output), key=lambda line: OWN_FAILURE in line[1], default=None)
    if headline is None:
        return None
    lines = []
    for line in output[headline.start() :].splitlines()[:8]:
        if not line.startswith(_PREFIX) or "Saved host backtrace" in line or line.strip() == _PREFIX.strip():
            break
        lines.append(line.removeprefix(_PREFIX))
    return "compute-sanitizer: " + "\n".join(lines)
