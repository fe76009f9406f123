"""A triage as Markdown, JSON or JUnit XML."""

import json
import re
import shlex
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from apitest.core.text import printable
from apitest.sweep.replay import fits_an_argument, replay_command
from apitest.sweep.severity import counts_as_failure
from apitest.triage.group import Group
from apitest.triage.groups import Triage
from apitest.triage.repro import why_no_script
from apitest.triage.text import clipped, listed_as, names, totals

JSON_FORMAT = 1
_MARKUP = re.compile(r"([\\`*\[\]<>|&~!@#$]|(?<![^\W_])_|_(?![^\W_]))")
"""An underscore inside a word is no markup."""


def commands(found: Triage, group: Group) -> dict[str, str]:
    """Shell commands for the group's smallest call, by what they do."""
    if found.run.settings is None:
        return {}
    record, settings = group.smallest, found.run.settings
    listed = {"replay": replay_command(record, settings)}
    if not fits_an_argument(record["config"]) or group.cause.category == "config_parse":
        return listed
    listed["shrink"] = replay_command(record, settings, "shrink")
    if not why_no_script(record, group.finding, settings):
        listed["repro"] = f"{replay_command(record, settings, 'repro')} -o repro.py"
        directory = shlex.quote(str(found.run.directory.absolute()))
        listed["bug-report"] = f"python -m apitest bug-report {directory} {group.id}"
    return listed


def _described(group: Group) -> dict[str, Any]:
    """What a group and each of its parts have."""
    condition = group.condition
    return {
        **group.cause._asdict(),
        "severity": group.severity,
        "headline": group.headline,
        "count": group.count,
        "passing": group.passing,
        "apis": group.apis,
        "family": group.family,
        "contrast": str(condition),
        "condition": {
            "status": condition.status or None,
            "passed": condition.passed,
            "refuted": dict(condition.refuted),
        },
        "example": group.example["config"],
    }


def as_json(found: Triage) -> str:
    groups = [
        {
            "id": group.id,
            **_described(group),
            "status": group.status or None,
            "known_ids": [cause.id for cause in group.known_causes if cause.id],
            "joined_by": group.joined_by or None,
            "also_in": group.also_in,
            "parts": list(map(_described, group.parts)),
            "shrunk": group.shrunk and group.shrunk["config"],
            "message": group.finding["message"],
            "commands": commands(found, group),
            "configs": [result.config for result in group.results],
        }
        for group in found.groups
    ]
    content = {
        "format": JSON_FORMAT,
        "settings": found.run.settings and asdict(found.run.settings),
        "versions": found.run.versions,
        "incomplete": found.problem,
        "categories": found.categories,
        "severities": found.severities,
        "bug_list": found.bug_list,
        "groups": groups,
        "not_checked": {
            "notes": found.run.gaps,
            "gradients": found.without_backward,
            "categories": {category: unchecked.apis for category, unchecked in found.unchecked.items()},
        },
    }
    return json.dumps(content, indent=1) + "\n"


def markdown_text(words: str) -> str:
    return _MARKUP.sub(r"\\\1", printable(words))


def as_markdown(found: Triage) -> str:
    text = markdown_text
    lines = ["# apitest triage", "", f"{totals(found)}.", *(f"\n{text(gap)}" for gap in found.run.gaps), ""]
    lines += ["| | Severity | Cases | API | Cause | Set apart by | Listed |", "|--:|---|--:|---|---|---|---|"]
    for number, group in enumerate(found.groups, 1):
        cells = names(group), clipped(group.headline, 120), group.condition.labelled, listed_as(group)
        lines.append(f"| {number} | {group.severity} | {group.count:,} | {' | '.join(map(text, cells))} |")
    for number, group in enumerate(found.groups, 1):
        block = [group.smallest["config"], group.finding["message"], commands(found, group).get("replay", "")]
        lines += ["", f"## {number}. {text(group.api)}: {text(clipped(group.headline, 120))}", ""]
        if group.parts:
            lines += [text(f"In {', '.join(group.apis)}: {group.joined_by}."), ""]
        # Nothing inside an indented block can end it, as backticks would end a fenced one.
        lines += [f"    {line}".rstrip() for line in printable("\n\n".join(block).strip()).split("\n")]
    return "\n".join(lines) + "\n"


def as_junit(found: Triage, fail_on: str | None = None) -> str:
    """A failing test for each group; a passing or a skipped one for each API with such cases.

    A group that `fail_on` lets pass is a skipped test. A run that is unfinished,
    or that checked nothing, also has a test with an error.
    """
    suite = ElementTree.Element("testsuite", name="apitest")

    def add_test(api: str, name: str) -> ElementTree.Element:
        return ElementTree.SubElement(suite, "testcase", classname=printable(api), name=printable(name))

    if found.problem:
        ElementTree.SubElement(add_test("apitest", "the run is complete"), "error", message=found.problem)
    for group in found.groups:
        summary = f"{group.severity}: {group.count:,} failed; {group.condition.labelled}".removesuffix("; ")
        failure = ElementTree.SubElement(
            add_test(group.api, group.headline),
            "failure" if counts_as_failure(group.severity, fail_on) else "skipped",
            type=group.cause.category,
            message=printable(summary),
        )
        details = [group.smallest["config"], group.finding["message"], *commands(found, group).values()]
        failure.text = printable("\n\n".join(details))
    without_cinn = found.unchecked.get("pass_without_cinn")
    for api in found.passes - without_cinn.apis if without_cinn else found.passes:
        add_test(api, "pass")
    skipped = [(api, category) for category, unchecked in found.unchecked.items() for api in unchecked.apis]
    for api, category in skipped:
        ElementTree.SubElement(add_test(api, category), "skipped", message=category)
    suite.attrib |= {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("*/failure"))),
        "errors": "1" if found.problem else "0",
        "skipped": str(len(suite.findall("*/skipped"))),
    }
    ElementTree.indent(suite)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suite, "unicode")}\n'
