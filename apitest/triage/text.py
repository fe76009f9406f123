"""Tables for a terminal."""

from collections.abc import Iterator

from apitest.core.text import plural, printable
from apitest.sweep.tally import category_table
from apitest.triage.diff import KINDS, Difference
from apitest.triage.groups import Group, Triage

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


def triage_table(found: Triage, top: int) -> Iterator[str]:
    yield totals(found)
    yield from category_table(found.categories)
    if found.groups:
        yield f"\n{'cases':>7}  {'category':<16} cause, what sets it apart, smallest call"
    for group in found.groups[:top]:
        set_apart = group.contrast
        if group.contrast and group.passing:
            set_apart += f", against {group.passing:,} passing"
        lines = group.headline, set_apart, group.smallest["config"]
        yield from _entry(len(group.results), group.cause.category, names(group), *lines)
    if len(found.groups) > top:
        yield f"and {plural(len(found.groups) - top, 'more group')} (--top shows more)"
    yield from ["", *map(printable, found.run.gaps)]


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
