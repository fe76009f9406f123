"""What changed between two runs, by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

from apitest.config.names import api_of
from apitest.core.errors import UsageError
from apitest.core.records import Result
from apitest.core.verdict import FAILING, GRAVITY, PASSING, UNRECORDED
from apitest.sweep.environment import environment_differences
from apitest.sweep.records import unexcused
from apitest.sweep.severity import failure_record
from apitest.sweep.tally import CHECKED
from apitest.triage.causes import INVALID_VALUES, Cause, causes_of, headline, operation_of
from apitest.triage.logs import Run

KINDS = ("new", "fixed", "changed", "missing", "lost", "added")
_FAILING = frozenset((*FAILING, "known"))
_COVERING = CHECKED - {"config_parse"}
"""The categories of lines that are a loss when they go."""
_NOT_A_RULE = ("values", "backward", "plugins", "tolerances", "recording", "environment")
"""Settings that say how much is checked, or that are compared in another way than by their value."""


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
    unchecked: int
    """The configs that the old run checked, and that the new one lacks or checks less."""
    problems: list[str]
    """Why the comparison as a whole proves little."""

    def count(self, kind: str) -> int:
        return sum(len(configs) for change, configs in self.changes.items() if change.kind == kind)


class _State(NamedTuple):
    category: str
    causes: tuple[Cause, ...] = ()
    extras: frozenset[str] | None = None
    """What a pass covers beyond ordinary results. None if it is no pass, or if the run does not tell."""

    @property
    def words(self) -> str:
        is_told = self.causes and self.causes[0].stage != UNRECORDED
        return headline(self.causes[0]) if is_told else self.category


def _states(run: Run, counts: Counter[str]) -> Iterator[tuple[str, _State]]:
    shared: dict[_State, _State] = {}
    for result in run.results():
        counts[result.category] += 1
        if result.category in _FAILING:
            state = _State(result.category, _causes(result))
        else:
            state = _State(result.category, (), _extras(result, run))
        yield result.config, shared.setdefault(state, state)


def _extras(result: Result, run: Run) -> frozenset[str] | None:
    if run.settings is None or result.category not in PASSING:
        return None
    checks = {
        "gradients": '"backward_compared":true' in result.encoded,
        "edge values": run.settings.values == "all",
        INVALID_VALUES: run.settings.values == "invalid",
    }
    return frozenset(name for name, is_made in checks.items() if is_made)


def _looks_for(run: Run, cause: Cause) -> bool:
    """Whether the settings include the check that shows `cause`."""
    if run.settings is None:
        return True
    if cause.values and run.settings.values != ("invalid" if cause.values == INVALID_VALUES else "all"):
        return False
    if cause.order > run.settings.order:
        return False
    return run.settings.backward or "backward" not in cause.stage


def _causes(result: Result) -> tuple[Cause, ...]:
    if result.category == "known" and '"findings":[{' in result.encoded:
        result = unexcused(result)
    causes = causes_of(failure_record(result)) if result.category != "known" else []
    return tuple(dict.fromkeys(cause.broadly() for cause in causes))


def compare_runs(old: Run, new: Run) -> Difference:
    if old.settings and new.settings and old.settings.mode != new.settings.mode:
        raise UsageError(
            f"{old.directory} is a run of {old.settings.mode}, and {new.directory} of {new.settings.mode}. "
            "They make different checks, so nothing in one is new or fixed in the other."
        )
    old_counts, new_counts = Counter[str](), Counter[str]()
    before, comparer = dict(_states(old, old_counts)), _Comparer(old, new)
    changes: dict[Change, list[str]] = defaultdict(list)
    common = unchecked = 0

    def note(config: str, kind: str, category: str, what: str) -> None:
        changes[Change(kind, category, operation_of(api_of(config)), what)].append(config)

    for config, now in _states(new, new_counts):
        then = before.pop(config, None)
        common += then is not None
        if then != now and (change := comparer.change(then, now)):
            note(config, *change)
            unchecked += change[0] == "lost"
    for config, then in before.items():
        note(config, "missing", then.category, f"was: {then.words}")
        unchecked += then.category in _COVERING
    ranked = sorted(
        changes,
        key=lambda c: (KINDS.index(c.kind), GRAVITY[c.category], -len(changes[c]), c.operation, c.what),
    )
    runs = (old, old_counts), (new, new_counts)
    problems = [f"{run.directory}: {problem}" for run, counts in runs if (problem := run.problem(counts))]
    if not common and (old_counts or new_counts):
        problems.append("The runs have no config in common, so nothing was compared.")
    return Difference(
        {change: changes[change] for change in ranked}, common, _notes(old, new), unchecked, problems
    )


_Told = tuple[str, str, str]
"""The kind, the category and the words of a change."""


class _Comparer:
    def __init__(self, old: Run, new: Run) -> None:
        self._old, self._new = old, new
        self._same_rules = _have_same_rules(old, new)

    def change(self, then: _State | None, now: _State) -> _Told | None:
        if then is None:
            # A report of errors leaves out what passed.
            kind = "new" if self._old.is_error_report else "added"
            words = f"{now.words} (not in the old run)"
            return (kind, now.category, words) if now.category in FAILING else None
        if then.category in _COVERING and now.category not in CHECKED:
            return _between("lost", then, now)
        if not then.causes:
            return self._after_no_failure(then, now)
        if now.causes:
            return self._between_failures(then, now)
        if now.category in PASSING:
            return self._gone(then.causes[0], then.words)
        return _between("changed", then, now)

    def _after_no_failure(self, then: _State, now: _State) -> _Told | None:
        if now.category in FAILING:
            was_tried = then.category not in ("unsupported", "skip")
            is_regression = was_tried and any(_looks_for(self._old, cause) for cause in now.causes)
            words = now.words if then.category == "pass" else f"{now.words} (was {then.category})"
            return "new" if is_regression else "added", now.category, words
        if (then.category, now.category) == ("pass", "pass_without_cinn"):
            return _between("lost", then, now)
        if then.extras and now.extras is not None and (dropped := then.extras - now.extras):
            return "lost", now.category, f"passes, but now without {' and '.join(sorted(dropped))}"
        return _between("changed", then, now) if then.category != now.category else None

    def _between_failures(self, then: _State, now: _State) -> _Told | None:
        if UNRECORDED in (then.causes[0].stage, now.causes[0].stage):
            is_same = then.causes[0].category == now.causes[0].category
            return None if is_same else _between("changed", then, now)
        gone = [cause for cause in then.causes if cause not in now.causes]
        came = [cause for cause in now.causes if cause not in then.causes]
        # Edge values are tried only once ordinary ones pass, so a failure on ordinary values hides the rest.
        was_on_edge, is_on_edge = (all(cause.values for cause in state.causes) for state in (then, now))
        if came and now.category in FAILING and (not gone or (was_on_edge and not is_on_edge)):
            kind = "new" if any(_looks_for(self._old, cause) for cause in came) else "added"
            return kind, came[0].category, f"{headline(came[0])} (failed in another way before)"
        if gone and (not came or (is_on_edge and not was_on_edge)):
            return self._gone(gone[0], f"{headline(gone[0])} (still fails in another way)")
        if came:
            return "changed", came[0].category, f"{headline((gone or then.causes)[0])} -> {headline(came[0])}"
        return None

    def _gone(self, cause: Cause, words: str) -> _Told:
        """A failure is fixed only if the same check now holds."""
        if not _looks_for(self._new, cause):
            return "lost", cause.category, f"{words}: this is no longer tried"
        if not self._same_rules:
            return "changed", cause.category, f"{words}: gone, but under other settings"
        return "fixed", cause.category, words


def _between(kind: str, then: _State, now: _State) -> _Told:
    return kind, now.category, f"{then.words} -> {now.words}"


def _have_same_rules(old: Run, new: Run) -> bool:
    if old.settings is None or new.settings is None:
        return True
    first, second = asdict(old.settings), asdict(new.settings)
    return (
        all(value == second[name] for name, value in first.items() if name not in _NOT_A_RULE)
        and old.digests.get("tolerances") == new.digests.get("tolerances")
        and not environment_differences(old.settings, new.settings)
    )


def _notes(old: Run, new: Run) -> list[str]:
    """What else differs between the runs, and may explain a change."""
    first, second = (run.versions | (asdict(run.settings) if run.settings else {}) for run in (old, new))
    changed = [
        (name, value, second.get(name, value)) for name, value in first.items() if name != "environment"
    ]
    if old.settings and new.settings:
        changed += environment_differences(old.settings, new.settings)
    return [f"{name}: {before} -> {after}" for name, before, after in changed if before != after]
