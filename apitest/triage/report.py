"""report.html: one page that needs no network."""

import re
from collections import Counter, defaultdict
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from apitest.core.outcome import label
from apitest.core.text import plural, printable
from apitest.core.verdict import CATEGORIES, FAILING, GRAVITY
from apitest.triage.exports import commands
from apitest.triage.groups import Group, Triage, Unchecked
from apitest.triage.text import clipped

_MOST_GROUPS = 3000
_MOST_FAMILIES = 8
_MOST_APIS = 40
_MOST_CONFIGS = 5
_LONGEST_TEXT = 4000
_MAP_ROW = re.compile("[0-9]{1,64}")
_WHY_UNCHECKED = {
    "known": "failed, as the known-failures file expects",
    "skip": "were excluded",
    "unsupported": "have no such API or kernel in this build",
    "both_error": "were rejected by both sides",
    "inconclusive": "ran, but could not have shown a fault",
    "pass_without_cinn": "agreed in static mode, but CINN compiled nothing",
}


def as_html(found: Triage) -> str:
    environment = Environment(
        loader=PackageLoader("apitest.triage"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "plural": plural, "shown": _shown}
    return environment.get_template("report.html").render(
        found=found,
        run=found.run,
        name=found.run.directory.resolve().name,
        total=found.categories.total(),
        categories=[(name, found.categories[name]) for name in CATEGORIES if found.categories[name]],
        failing=FAILING,
        gravity=GRAVITY,
        families=_families(found.groups),
        rows=[_row(found, group) for group in found.groups[:_MOST_GROUPS]],
        unchecked=[
            _unchecked(category, found.unchecked[category])
            for category in sorted(found.unchecked, key=GRAVITY.__getitem__)
        ],
    )


def _shown(text: str) -> str:
    return printable(clipped(text, _LONGEST_TEXT))


def _families(groups: list[Group]) -> list[tuple[str, Counter[str]]]:
    by_family: dict[str, Counter[str]] = defaultdict(Counter)
    for group in groups:
        by_family[group.family][group.cause.category] += len(group.results)
    return sorted(by_family.items(), key=lambda item: -item[1].total())[:_MOST_FAMILIES]


def _row(found: Triage, group: Group) -> dict[str, Any]:
    figures = group.finding["figures"]
    picture = figures.get("map") if isinstance(figures.get("map"), list) else []
    others = (result.config for result in group.results if result.config != group.smallest["config"])
    return {
        "group": group,
        "message": group.finding["message"],
        "figures": figures,
        "tensor": label(str(group.finding.get("tensor", "")), bool(group.finding.get("gradient"))),
        "map": " ".join(row for row in map(str, picture or ()) if _MAP_ROW.fullmatch(row)),
        "commands": {
            name: text for name, text in commands(found, group).items() if len(text) < 10 * _LONGEST_TEXT
        },
        "others": [clipped(config, 300) for config, _ in zip(others, range(_MOST_CONFIGS))],
        "also": group.lesser_causes()[:_MOST_CONFIGS],
    }


def _unchecked(category: str, cases: Unchecked) -> dict[str, Any]:
    def reason(api: str) -> str:
        record = cases.first[api].record()
        known = record.get("known")
        return clipped(str(known[0] if known else record.get("message", "")).partition("\n")[0], 160)

    return {
        "category": category,
        "why": _WHY_UNCHECKED.get(category, ""),
        "count": cases.apis.total(),
        "apis": [(api, count, reason(api)) for api, count in cases.apis.most_common(_MOST_APIS)],
        "more": max(len(cases.apis) - _MOST_APIS, 0),
    }
