"""Tables for a terminal."""

from collections import Counter
from collections.abc import Iterator

from apitest.core.text import plural, printable
from apitest.sweep.severity import severity_line
from apitest.sweep.tally import category_table
from apitest.triage.diff import KINDS, Difference
from apitest.triage.group import Group
from apitest.triage.groups import Triage

_WIDTH = 150
_TITLES = {
    "new": "Newly failing",
    "fixed": "Fixed",
    "changed": "Changed",
    "missing": "Missing from the new run",
    "lost": "No longer checked",
    "added": "Failing, and not checked before",
}


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def totals(found: Triage) -> str:
    cases, groups = plural(found.categories.total(), "case"), plural(len(found.groups), "group")
    counts = f"{cases}, {found.failures:,} failed, in {groups}"
    return f"{found.problem} It has {counts}" if found.problem else counts


def names(group: Group) -> str:
    others = len(group.apis) - 1 if group.cause.is_placed else 0
    return f"{group.api} +{others}" if others else group.api


def _entry(count: int, category: str, name: str, *lines: str) -> Iterator[str]:
    first, *rest = [line for line in lines if line]
    yield printable(clipped(f"{count:>7,}  {category:<16} {name}: {first}", _WIDTH))
    yield from (printable(f"{'':<26}{clipped(line, 2 * _WIDTH)}") for line in rest)


def listed_as(group: Group) -> str:
    """Whether it is new or known, and under which ids."""
    ids = ", ".join(cause.id for cause in group.known_causes if cause.id)
    return f"{group.status} as {ids}" if ids else group.status


def triage_table(found: Triage, top: int) -> Iterator[str]:
    yield totals(found)
    yield from category_table(found.categories)
    if found.groups:
        yield f"\nGroups by severity: {severity_line(Counter(group.severity for group in found.groups))}."
        if found.bug_list:
            new = sum(group.is_new for group in found.groups)
            yield f"Not in the list {found.bug_list}, or only in part: {plural(new, 'group')}."
        yield f"\n{'':>4}  {'severity':<9}{'cases':>7}  cause, what sets it apart, smallest call"
    for number, group in enumerate(found.groups[:top], 1):
        yield from _group_entry(number, group)
    if len(found.groups) > top:
        yield f"and {plural(len(found.groups) - top, 'more group')} (--top shows more)"
    if any(group.condition.status == "lead" for group in found.groups[:top]):
        yield "\nA lead fits the calls of this run, and may be false. --shrink tests it."
    yield from ["", *map(printable, found.run.gaps)]


def _group_entry(number: int, group: Group) -> Iterator[str]:
    status = f" [{listed_as(group)}]" if group.status else ""
    title = clipped(
        f"{number:>4}  {group.severity:<9}{group.count:>7,}  {names(group)}: {group.headline}", _WIDTH
    )
    set_apart = group.condition.labelled
    if group.condition.status == "lead":
        set_apart += f", against {group.passing:,} passing"
    lines = [f"one cause: {group.joined_by}" if group.parts else "", set_apart, group.smallest["config"]]
    yield printable(title + status)
    yield from (printable(f"{'':<24}{clipped(line, 2 * _WIDTH)}") for line in lines if line)


def diff_table(difference: Difference, top: int) -> Iterator[str]:
    yield from map(printable, difference.notes)
    for kind in KINDS:
        changes = [item for item in difference.changes.items() if item[0].kind == kind]
        if changes:
            cases, groups = plural(difference.count(kind), "case"), plural(len(changes), "group")
            yield f"\n{_TITLES[kind]}: {cases} in {groups}"
        for change, configs in changes[:top]:
            yield from _entry(
                len(configs), change.category, change.operation, change.what, min(configs, key=len)
            )
        if len(changes) > top:
            yield f"and {plural(len(changes) - top, 'more group')} (--top shows more)"
    counts = ", ".join(f"{difference.count(kind):,} {kind}" for kind in KINDS)
    yield f"\n{counts}; {plural(difference.common, 'config')} in both runs"
