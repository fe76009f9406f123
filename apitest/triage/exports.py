"""A triage as Markdown, JSON, JUnit XML or a known-failures file."""

import glob
import json
import re
from collections import defaultdict
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

import yaml

from apitest.core.text import printable
from apitest.core.verdict import UNRECORDED
from apitest.sweep.replay import fits_an_argument, replay_command
from apitest.triage.causes import PLACEHOLDER, Cause, headline
from apitest.triage.groups import Group, Triage
from apitest.triage.repro import why_no_script
from apitest.triage.text import clipped, names, totals

JSON_FORMAT = 1
_MARKUP = re.compile(r"([\\`*_\[\]<>|&~!@#$])")


def commands(found: Triage, group: Group) -> dict[str, str]:
    """Shell commands for the group's smallest call, by what they do."""
    if found.run.settings is None:
        return {}
    record, settings = group.smallest, found.run.settings
    listed = {"replay": replay_command(record, settings)}
    if not fits_an_argument(record["config"]) or group.cause.category == "config_parse":
        return listed
    listed["shrink"] = replay_command(record, settings, "shrink")
    if not why_no_script(group.finding, settings):
        listed["repro"] = f"{replay_command(record, settings, 'repro')} -o repro.py"
    return listed


def as_json(found: Triage) -> str:
    groups = [
        {
            **group.cause._asdict(),
            "headline": group.headline,
            "count": len(group.results),
            "passing": group.passing,
            "apis": group.apis,
            "family": group.family,
            "contrast": group.contrast,
            "example": group.example["config"],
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
        "groups": groups,
        "not_checked": {
            "notes": found.run.gaps,
            "gradients": found.without_backward,
            "categories": {category: unchecked.apis for category, unchecked in found.unchecked.items()},
        },
    }
    return json.dumps(content, indent=1) + "\n"


def as_markdown(found: Triage) -> str:
    def text(words: str) -> str:
        return _MARKUP.sub(r"\\\1", printable(words))

    lines = ["# apitest triage", "", f"{totals(found)}.", *(f"\n{text(gap)}" for gap in found.run.gaps), ""]
    lines += ["| | Cases | Category | API | Cause | Set apart by |", "|--:|--:|---|---|---|---|"]
    for number, group in enumerate(found.groups, 1):
        cells = group.cause.category, names(group), clipped(group.headline, 120), group.contrast
        lines.append(f"| {number} | {len(group.results):,} | {' | '.join(map(text, cells))} |")
    for number, group in enumerate(found.groups, 1):
        block = [group.smallest["config"], group.finding["message"], commands(found, group).get("replay", "")]
        lines += ["", f"## {number}. {text(group.api)}: {text(clipped(group.headline, 120))}", ""]
        # Nothing inside an indented block can end it, as backticks would end a fenced one.
        lines += [f"    {line}".rstrip() for line in printable("\n\n".join(block).strip()).split("\n")]
    return "\n".join(lines) + "\n"


def as_junit(found: Triage) -> str:
    """A failing test for each group; a passing or a skipped one for each API with such cases.

    A run that is unfinished, or that checked nothing, also has a test with an error.
    """
    suite = ElementTree.Element("testsuite", name="apitest")

    def add_test(api: str, name: str) -> ElementTree.Element:
        return ElementTree.SubElement(suite, "testcase", classname=printable(api), name=printable(name))

    if found.problem:
        ElementTree.SubElement(add_test("apitest", "the run is complete"), "error", message=found.problem)
    for group in found.groups:
        failure = ElementTree.SubElement(
            add_test(group.api, group.headline),
            "failure",
            type=group.cause.category,
            message=printable(f"{len(group.results):,} failed; {group.contrast}".removesuffix("; ")),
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
        "failures": str(len(found.groups)),
        "errors": "1" if found.problem else "0",
        "skipped": str(len(skipped)),
    }
    ElementTree.indent(suite)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suite, "unicode")}\n'


def as_known(found: Triage) -> str:
    """Unreadable lines are left out: they are for mending, not for excusing."""
    settings = found.run.settings
    where = {"mode": settings.mode, "device": settings.device} if settings else {}
    entries = [
        {**entry, **where, "example": group.smallest["config"]}
        for group in found.groups
        if group.cause.category != "config_parse"
        for entry in _known_entries(group)
    ]
    content = {"version": 1, "known": entries}
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=1 << 20)


def _known_entries(group: Group) -> list[dict[str, Any]]:
    """One for each cause among the group's findings, since a case is excused only if all of them are."""
    by_cause: dict[Cause, set[tuple[str, str]]] = defaultdict(set)
    for cause, symptom, profile in group.findings:
        by_cause[cause.untraced()].add((symptom, profile))
    entries = []
    for cause, seen in by_cause.items():
        is_main = cause == group.cause.untraced() and group.contrast.startswith("only")
        reason = headline(cause) or cause.category
        entry: dict[str, Any] = {
            "api": sorted(map(glob.escape, group.apis)),
            "reason": f"{reason}; {group.contrast}" if is_main else reason,
            "category": cause.category,
        }
        if cause.order == 2:
            entry["order"] = 2
        if cause.stage != UNRECORDED:
            symptoms, profiles = (sorted(set(column)) for column in zip(*seen))
            entry |= {"stage": cause.stage, "symptom": symptoms, "profile": profiles}
        if cause.symptom == "error" and (words := max(cause.detail.split(PLACEHOLDER), key=len).split()):
            entry["error"] = r"\s+".join(map(re.escape, words))
        entries.append(entry)
    return entries
