"""Read a folder of PaddleAPITest's report/, which keeps failures only."""

import re
from collections.abc import Iterator
from pathlib import Path

from apitest.config.files import read_lines
from apitest.core.verdict import GRAVITY, UNRECORDED, Finding

LOG, CONFIGS = "error_log.log", "error_config.txt"
_STARTED = re.compile(r"(?:test begin|Processing Task [0-9]+): *(\S.*)")
_TAGGED = re.compile(r"\[([A-Za-z][A-Za-z_ ]{1,40})\] +(.*)")
_CALL = re.compile(r"paddle\.[\w.]+\(.*\)")
_CRASHED = re.compile(r"FatalError: |C\+\+ Traceback|Segmentation fault")
_LONGEST_MESSAGE = 40
_OLDER_NAMES = {
    "accuracy_error": "paddle_accuracy",
    "accuracy_diff": "paddle_bitwise",
    "cuda_error": "paddle_cuda",
    "crash": "paddle_crash",
    "numpy_error": "config_input",
    "match_error": "config_parse",
    "paddle_to_torch_failed": "config_convert",
}


def category_named(name: str) -> str | None:
    """Our category for a name of ours or of PaddleAPITest's."""
    name = name.lower().replace(" ", "_")
    category = _OLDER_NAMES.get(name, name)
    return category if category in GRAVITY else None


def reported_findings(directory: Path) -> dict[str, Finding]:
    """The gravest finding of each config. One whose kind of failure is not told counts as `paddle_error`."""
    found: dict[str, Finding] = {}
    if (directory / LOG).is_file():
        for config, printed in _blocks(directory / LOG):
            finding = _finding(printed)
            if config not in found or GRAVITY[finding.category] < GRAVITY[found[config].category]:
                found[config] = finding
    if (directory / CONFIGS).is_file():
        for line in read_lines([str(directory / CONFIGS)]):
            found.setdefault(line.config, Finding("paddle_error", UNRECORDED, UNRECORDED, f"in {CONFIGS}"))
    return found


def _blocks(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each config with what was printed while it ran."""
    config, printed = None, list[str]()
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        for line in map(str.rstrip, stream):
            started, tagged = _STARTED.search(line), _TAGGED.match(line)
            call = tagged and _CALL.search(tagged[2])
            if started or (call and call[0] != config):
                if config:
                    yield config, printed
                config, printed = started[1] if started else call and call[0], []
            if line and not started:
                printed.append(line)
    if config:
        yield config, printed


def _finding(printed: list[str]) -> Finding:
    tags = (tagged[1] for line in printed if (tagged := _TAGGED.match(line)))
    categories = [category for tag in tags if (category := category_named(tag))]
    failing = [category for category in categories if category != "pass"]
    if not failing and any(map(_CRASHED.search, printed)):
        failing = ["paddle_crash"]
    category = min(failing or categories, key=GRAVITY.__getitem__, default="paddle_error")
    message = "\n".join(line[:1000] for line in printed[:_LONGEST_MESSAGE])
    return Finding(category, UNRECORDED, UNRECORDED, message or f"in {LOG}")
