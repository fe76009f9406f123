"""Sort a run's failures into groups of one cause, and take stock of what was not checked."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from apitest.config.names import apis_of, blamed_api
from apitest.config.objects import class_of
from apitest.config.suites import known_lists
from apitest.core.records import Result
from apitest.core.verdict import FAILING, GRAVITY, PASSING
from apitest.sweep.known import KnownFailures
from apitest.sweep.severity import (
    RANK,
    Found,
    error_of,
    failing_findings,
    failure_record,
    severity_of,
    worst_severity,
)
from apitest.triage.causes import Cause, cause_of, was_survived
from apitest.triage.explain import Explainer
from apitest.triage.group import Group
from apitest.triage.joining import joined
from apitest.triage.logs import Run
from apitest.triage.unchecked import Unchecked

_FAILING = frozenset(FAILING)
_NO_BACKWARD = re.compile(r'"backward_skipped":"([^"]*)"')
_GROSS = 0.1
_WITHOUT_PADDLE = ("kernel", "inductor")


@dataclass
class Sighting:
    """Where a cause was seen, also as a lesser finding of a case."""

    config: str
    """The shortest."""
    findings: set[tuple[str, str, str, str, str]] = field(default_factory=set)
    """The API, symptom, profile, kind of pattern and severity of each."""

    def add(self, config: str, found: Found, api: str, severity: str) -> None:
        if len(config) < len(self.config):
            self.config = config
        pattern = found.get("pattern", {}).get("kind", "none")
        self.findings.add((api, found["symptom"], found["profile"], pattern, severity))


@dataclass
class Triage:
    run: Run
    categories: Counter[str] = field(default_factory=Counter)
    severities: Counter[str] = field(default_factory=Counter)
    """Of the failing cases."""
    groups: list[Group] = field(default_factory=list)
    """The most harmful first."""
    sightings: dict[Cause, Sighting] = field(default_factory=dict)
    unchecked: dict[str, Unchecked] = field(default_factory=lambda: defaultdict(Unchecked))
    without_backward: Counter[str] = field(default_factory=Counter)
    """Passing cases whose gradients were not compared, by the reason."""
    passes: Counter[str] = field(default_factory=Counter)
    """By API."""
    bug_list: str | None = None
    """The name of the list of Paddle's bugs in which the groups were looked up."""
    problem: str | None = None
    """Why the run must not look green: it is unfinished, or it checked nothing."""

    @property
    def failures(self) -> int:
        return self.severities.total()


def triage(run: Run, known: KnownFailures | None = None) -> Triage:
    """`known` takes the place of the known-failures file that the sweep had."""
    found, settings = Triage(run, bug_list=_bug_list_for(run)), run.settings
    listed = (
        KnownFailures(str(known_lists()[found.bug_list]), settings) if settings and found.bug_list else None
    )
    explainer = Explainer(settings, listed)
    groups: dict[Cause, Group] = {}
    for result in map(known.apply, run.results()) if known else run.results():
        category = result.category
        found.categories[category] += 1
        if category in _FAILING:
            _add_failure(found, result, groups, explainer)
            continue
        apis = apis_of(result.config)
        if category in PASSING:
            found.passes[apis[-1]] += 1
            if skipped := _NO_BACKWARD.search(result.encoded):
                found.without_backward[skipped[1]] += 1
            explainer.note_pass(result, apis, not skipped)
        if category != "pass":
            found.unchecked[category].add(apis[-1], result)
    found.problem = run.problem(found.categories)
    _join_untraced_crashes(groups)
    parts = list(groups.values())
    explainer.explain(parts)
    _name_families(parts)
    found.groups = sorted(joined(parts, found.bug_list == _own_list(run)), key=_harm)
    _name_other_apis(found)
    return found


def _own_list(run: Run) -> str:
    return f"paddle-{run.versions.get('paddle')}-{run.settings and run.settings.device}"


def _bug_list_for(run: Run) -> str | None:
    """The shipped list for its version of Paddle and its device, or else the last."""
    if run.settings is None or run.settings.mode.startswith(_WITHOUT_PADDLE):
        return None
    exact, names = _own_list(run), list(known_lists())
    return exact if exact in names else next(reversed(names), None)


def _add_failure(found: Triage, result: Result, groups: dict[Cause, Group], explainer: Explainer) -> None:
    record, invalid = failure_record(result), bool(found.run.settings and found.run.settings.invalid)
    findings = failing_findings(record)
    causes = [cause_of(record, finding) for finding in findings]
    severities = [severity_of(finding, invalid) for finding in findings]
    worst = severities[0]
    if len(findings) > 1:
        worst = worst_severity(record, invalid) or worst
    if causes[0] not in groups:
        groups[causes[0]] = Group(causes[0])
    apis = [blamed_api(record, finding) for finding in findings]
    groups[causes[0]].add(result, apis[0], worst, causes[1:])
    groups[causes[0]].clues.add(record, findings[0])
    found.severities[worst] += 1
    for cause, finding, api, severity in zip(causes, findings, apis, severities):
        if (untraced := cause.untraced()) not in found.sightings:
            found.sightings[untraced] = Sighting(result.config)
        found.sightings[untraced].add(result.config, finding, api, severity)
    if names := record.get("figures", {}).get("parameters"):
        explainer.note_parameters(blamed_api(record), names)
    if all(cause.values for cause in causes) and len(apis_of(result.config)) == 1:
        explainer.note_edge_failure(result.config, causes)


def _name_other_apis(found: Triage) -> None:
    apis: dict[str, set[str]] = defaultdict(set)
    for cause, seen in found.sightings.items():
        if cause.diagnosis:
            apis[cause.diagnosis].update(api for api, *_ in seen.findings)
    for group in found.groups:
        group.also_in = sorted(apis[group.cause.diagnosis] - group.apis.keys())


def _harm(group: Group) -> tuple[object, ...]:
    """Within a severity: crashes and gross errors first, and of those the ones that are easiest to meet."""
    rarity, category = min(map(_rarity, group.members)), GRAVITY[group.cause.category]
    return RANK[group.severity], not _is_gross(group), rarity, -group.count, category, group.cause


def _rarity(group: Group) -> int:
    """0 for a plain call, 1 with frozen inputs or unused outputs, 2 for what few models do."""
    pattern = group.finding.get("pattern", {}).get("kind")
    if group.is_only_empty or pattern == "twice" or group.cause.order == 2:
        return 2
    return 1 if pattern else 0


def _is_gross(group: Group) -> bool:
    found, symptom = group.finding, group.cause.symptom
    if symptom != "value":
        return found["category"] in ("paddle_crash", "paddle_cuda") or symptom in ("memory", "unwritten")
    if str(found["figures"].get("specials")).endswith("for NaN"):
        return False  # There is no right number to miss.
    error = error_of(found)
    return error is None or error >= _GROSS


def _name_families(groups: list[Group]) -> None:
    """A worker that died could not say its API's family; another group may, or else its declaration."""
    figures = ((group.cause.operation, group.example.get("figures", {})) for group in groups)
    families = {operation: str(noted["family"]) for operation, noted in figures if "family" in noted}
    for group in groups:
        family = families.get(group.cause.operation)
        if family is None and not was_survived(group.finding):
            family = _declared_family(group.api)
        group.family = (family or "other").replace("_", " ")


def _declared_family(api: str) -> str:
    from apitest.specs.registry import load_specs  # Late, since it is seldom needed. It imports no framework.

    specs = load_specs()
    function = api.replace("paddle.Tensor.", "paddle.").removesuffix("_")
    spec = specs.get(api) or specs.get(class_of(api) or function)
    return spec.family if spec and spec.reference else "other"


def _join_untraced_crashes(groups: dict[Cause, Group]) -> None:
    """Crashes that have no native trace join the first one of their kind that has."""
    for cause in list(groups):
        if cause != cause.untraced() and (others := groups.pop(cause.untraced(), None)):
            groups[cause].absorb(others)
