"""report.html: one page that needs no network. Its script draws the lists, from data that this file makes."""

import re
from collections import Counter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from apitest.config.names import apis_of
from apitest.config.parser import ParseError, parse
from apitest.config.printer import format_statements
from apitest.core.outcome import label
from apitest.core.text import plural, printable
from apitest.core.verdict import CATEGORIES, GRAVITY
from apitest.sweep.severity import SEVERITIES
from apitest.triage.exports import commands
from apitest.triage.glossary import CATEGORY_MEANINGS, TERMS
from apitest.triage.group import Group
from apitest.triage.groups import Triage
from apitest.triage.text import clipped

_LEADING = 3
_MOST_LESSER_CAUSES = 8
_LONGEST_TEXT = 4000
_MAP_ROW = re.compile("[0-9]{1,64}")


def as_html(found: Triage) -> str:
    environment = Environment(
        loader=PackageLoader("apitest.triage"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "plural": plural, "shown": _shown}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    leading = found.groups[:_LEADING]
    new = [group for group in found.groups if group.is_new]
    return environment.get_template("report.html").render(
        found=found,
        run=found.run,
        name=found.run.directory.resolve().name,
        total=found.categories.total(),
        categories=[(name, found.categories[name]) for name in CATEGORIES if found.categories[name]],
        meanings=CATEGORY_MEANINGS,
        severities=SEVERITIES,
        terms=TERMS,
        groups_by_severity=Counter(group.severity for group in found.groups),
        leading=leading,
        new_count=len(new),
        leading_new=[group for group in new if group not in leading][:_LEADING],
        lines=[[result.config for result in group.results] for group in found.groups],
        data={
            "groups": [_group(found, group) for group in found.groups],
            "unchecked": _unchecked(found),
            "passes": found.passes,
        },
    )


def _shown(text: str) -> str:
    return printable(clipped(text, _LONGEST_TEXT))


def _group(found: Triage, group: Group) -> dict[str, Any]:
    finding, parts = group.finding, group.members
    figures = finding["figures"]
    rows = figures["map"] if isinstance(figures.get("map"), list) else []
    tensor = label(str(finding.get("tensor", "")), bool(finding.get("gradient")))
    return {
        "id": group.id,
        "severity": group.severity,
        "status": group.status,
        "isNew": group.is_new,
        "categories": list(dict.fromkeys(part.cause.category for part in parts)),
        "families": list(dict.fromkeys(_shown(part.family) for part in parts)),
        "api": _shown(group.api),
        "apis": list(map(_shown, group.apis)),
        "headline": _shown(group.headline),
        "condition": _condition(group),
        "joinedBy": _shown(group.joined_by),
        "parts": [
            {
                "api": _shown(p.api),
                "headline": _shown(p.headline),
                "count": p.count,
                "condition": _condition(p),
            }
            for p in group.parts
        ],
        "known": [[cause.id, _shown(cause.description)] for cause in group.known_causes],
        "isShrunk": group.shrunk is not None,
        "statements": _statements(group.smallest["config"], finding.get("call", {}).get("statement")),
        "message": _shown(finding["message"]),
        "map": [row for row in map(str, rows) if _MAP_ROW.fullmatch(row)],
        "mapOf": _shown(f"{tensor} {figures.get('shape')}"),
        "commands": list(commands(found, group).items()),
        "also": list(map(_shown, group.lesser_causes()[:_MOST_LESSER_CAUSES])),
        "alsoIn": list(map(_shown, group.also_in)),
        "output": _shown(str(group.smallest.get("output", ""))),
        "count": group.count,
    }


def _condition(group: Group) -> dict[str, Any]:
    condition = group.condition
    return {
        "text": _shown(condition.labelled),
        "status": condition.status,
        "passing": group.passing,
        "passed": list(map(_shown, condition.passed)),
        "refuted": [list(map(_shown, pair)) for pair in condition.refuted],
    }


def _statements(config: str, wrong: str | None) -> list[tuple[str, bool]]:
    """A program's statements, each with whether it is the first wrong call. A lone call stays as it is."""
    try:
        if len(apis_of(config)) > 1 or ";" in config:
            program = parse(config)
            if not program.lone_call:
                return [
                    (_shown(text), bool(wrong) and name == wrong) for name, text in format_statements(program)
                ]
    except ParseError:
        pass
    return [(_shown(config), False)]


def _unchecked(found: Triage) -> list[dict[str, Any]]:
    return [
        {
            "category": category,
            "api": _shown(api),
            "reason": printable(clipped(reason.words, 300)),
            "count": reason.count,
            "lines": reason.configs,
        }
        for category in sorted(found.unchecked, key=GRAVITY.__getitem__)
        for (api, _), reason in sorted(
            found.unchecked[category].reasons.items(), key=lambda item: -item[1].count
        )
    ]
