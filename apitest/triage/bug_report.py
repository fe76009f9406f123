"""One group as a bug report in Markdown, for Paddle's tracker."""

import platform
import re
from itertools import dropwhile
from pathlib import Path

from apitest.core.errors import UsageError
from apitest.core.text import plural, printable
from apitest.sweep.severity import SEVERITIES
from apitest.triage.causes import native_frames, was_survived
from apitest.triage.exports import markdown_text
from apitest.triage.group import Group
from apitest.triage.groups import Triage
from apitest.triage.repro.heading import headline_with_particulars
from apitest.triage.text import clipped

_MOST_APIS = 20
_LONGEST_TITLE = 160


def group_named(found: Triage, name: str) -> Group:
    """By its id, or by its number in the order of harm."""
    numbered = {str(number): group for number, group in enumerate(found.groups, 1)}
    by_id = {part.id: group for group in found.groups for part in group.members}
    if group := numbered.get(name) or by_id.get(name):
        return group
    groups = plural(len(found.groups), "group")
    raise UsageError(f"{found.run.directory} has {groups}, and none is {name[:40]!r}. `triage` lists them.")


def as_bug_report(group: Group, files: list[Path], versions: dict[str, str], device: str) -> str:
    """`files` are the script of its smallest call, and then any data that the script loads."""
    script, *data = files
    words = headline_with_particulars(group.cause, group.finding)
    title = clipped(f"{group.api} on {device.upper()}: {words}", _LONGEST_TITLE)
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    facts = [f"Severity: {group.severity}. {SEVERITIES[group.severity]}."]
    if group.condition.status == "tested":
        counter_examples = plural(len(group.condition.passed), "similar call")
        facts.append(f"It fails {group.condition}. Without that, {counter_examples} passed.")
    if others := [api for api in group.apis if api != group.api][:_MOST_APIS]:
        facts.append(f"Also seen through {', '.join(others)}.")
    if group.joined_by:
        facts.append(f"They seem to share the cause: {group.joined_by}.")
    if frames := native_frames(group.smallest):
        facts.append(f"C++ frames, innermost first: {', '.join(frames[:4])}.")
    # The script's heading says what this report says.
    code = dropwhile(lambda line: line.startswith("#"), script.read_text(encoding="utf-8").splitlines())
    sections = [
        f"# {markdown_text(title)}",
        "## Describe the bug",
        "This script fails, and exits with 0 once the bug is fixed.",
        *(f"It loads the attached {markdown_text(path.name)}." for path in data),
        _fenced("\n".join(code), "python"),
        f"**Expected:** {_expected(group)}",
        "**Got:**",
        _fenced(group.finding["message"], "text"),
        "## Versions",
        markdown_text(f"{libraries}; on {device}, {platform.system()} {platform.machine()}"),
        "## Additional information",
        "\n".join(f"- {markdown_text(fact)}" for fact in facts),
    ]
    return "\n\n".join(sections) + "\n"


def _expected(group: Group) -> str:
    found = group.finding
    if found["category"] == "paddle_unchecked":
        return "an error, since the call is invalid."
    if found["symptom"] == "overrun":
        return "the call and its backward pass write only inside their tensors."
    if found["symptom"] == "error" or not was_survived(found):
        return "the call and its backward pass finish, or an invalid call raises a clear error."
    if "differing" in found["figures"]:
        return (
            "the values that the script compares with. Below, each wrong value stands before the right one."
        )
    return "what the script asserts."


def _fenced(text: str, language: str) -> str:
    """A fence is ended only by one that is at least as long."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).strip()}\n{fence}"
