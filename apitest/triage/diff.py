"""What changed between two runs, by cause."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

from apitest.config.names import api_of
from apitest.core.records import Result
from apitest.core.verdict import FAILING, GRAVITY
from apitest.sweep.records import unexcused
from apitest.triage.causes import UNRECORDED, Cause, causes_of, headline, operation_of
from apitest.triage.logs import Run, failure_record

KINDS = ("new", "fixed", "changed", "missing")
_FAILING = frozenset((*FAILING, "known"))


class Change(NamedTuple):
    kind: str
    category: str
    operation: str
    what: str


@dataclass
class Difference:
    changes: dict[Change, list[str]]
    """The configs of each change, by kind and then gravest and largest first."""
    common: int
    notes: list[str]

    def count(self, kind: str) -> int:
        return sum(len(configs) for change, configs in self.changes.items() if change.kind == kind)


class _State(NamedTuple):
    category: str
    causes: tuple[Cause, ...] = ()

    @property
    def words(self) -> str:
        is_told = self.causes and self.causes[0].stage != UNRECORDED
        return headline(self.causes[0]) if is_told else self.category


def _states(run: Run) -> Iterator[tuple[str, _State]]:
    shared: dict[_State, _State] = {}
    for result in run.results():
        state = _State(result.category, _causes(result) if result.category in _FAILING else ())
        yield result.config, shared.setdefault(state, state)


def _causes(result: Result) -> tuple[Cause, ...]:
    if result.category == "known" and '"findings":[{' in result.encoded:
        result = unexcused(result)
    causes = causes_of(failure_record(result)) if result.category != "known" else []
    # Whether a crash was traced, and how far off a value is, may vary from run to run.
    steady = (c._replace(symptom="value") if c.symptom == "precision" else c.untraced() for c in causes)
    return tuple(dict.fromkeys(steady))


def compare_runs(old: Run, new: Run) -> Difference:
    before = dict(_states(old))
    changes: dict[Change, list[str]] = defaultdict(list)
    common = 0

    def note(config: str, kind: str, category: str, what: str) -> None:
        changes[Change(kind, category, operation_of(api_of(config)), what)].append(config)

    for config, now in _states(new):
        then = before.pop(config, None)
        common += then is not None
        if then != now and (change := _change(then, now)):
            note(config, *change)
    for config, then in before.items():
        note(config, "missing", then.category, f"was: {then.words}")
    ranked = sorted(
        changes,
        key=lambda c: (KINDS.index(c.kind), GRAVITY[c.category], -len(changes[c]), c.operation, c.what),
    )
    return Difference({change: changes[change] for change in ranked}, common, _notes(old, new))


def _change(then: _State | None, now: _State) -> tuple[str, str, str] | None:
    """The kind, the category and the words of a change."""
    fails = now.category in FAILING
    if then is None:
        return ("new", now.category, f"{now.words} (not in the old run)") if fails else None
    changed = "changed", now.category, f"{then.words} -> {now.words}"
    if not then.causes:
        if fails:
            return "new", now.category, now.words + f" (was {then.category})" * (then.category != "pass")
        return changed
    if not now.causes:
        # A call that is no longer checked has not been fixed.
        return ("fixed", then.causes[0].category, then.words) if now.category.startswith("pass") else changed
    if UNRECORDED in (then.causes[0].stage, now.causes[0].stage):
        return changed if then.causes[0].category != now.causes[0].category else None
    gone = [cause for cause in then.causes if cause not in now.causes]
    came = [cause for cause in now.causes if cause not in then.causes]
    # Edge values are tried only once ordinary ones pass, so a failure on ordinary values hides the rest.
    was_on_edge, is_on_edge = bool(then.causes[0].values), bool(now.causes[0].values)
    if came and fails and (not gone or was_on_edge > is_on_edge):
        return "new", came[0].category, f"{headline(came[0])} (failed in another way before)"
    if gone and (not came or is_on_edge > was_on_edge):
        return "fixed", gone[0].category, f"{headline(gone[0])} (still fails in another way)"
    if came:
        return "changed", came[0].category, f"{headline((gone or then.causes)[0])} -> {headline(came[0])}"
    return None


def _notes(old: Run, new: Run) -> list[str]:
    """What else differs between the runs, and may explain a change."""
    facts = [run.versions | (asdict(run.settings) if run.settings else {}) for run in (old, new)]
    return [
        f"{name}: {value} -> {facts[1][name]}"
        for name, value in facts[0].items()
        if facts[1].get(name, value) != value
    ]
