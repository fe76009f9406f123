"""Sort a run's failures into groups of one likely cause, and take stock of what was not checked."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from apitest.config.names import apis_of, blamed_api
from apitest.config.parser import ParseError, parse
from apitest.config.program import Program, Ref, refs_in
from apitest.core.records import Record, Result
from apitest.core.verdict import FAILING, GRAVITY
from apitest.sweep.severity import Found, failing_findings, failure_record
from apitest.triage.causes import Cause, cause_of, headline, operation_of
from apitest.triage.contrast import Example, contrast, example_of
from apitest.triage.fewer_calls import Forms, read_forms
from apitest.triage.logs import Run

T = TypeVar("T")
_EdgeFailures = dict[tuple[str, frozenset[Cause]], list[str]]
"""Configs that failed only on edge values, by operation and by all of their causes."""
_FAILING = frozenset(FAILING)
_PASSING = ("pass", "pass_without_cinn")
_NO_BACKWARD = re.compile(r'"backward_skipped":"([^"]*)"')
_MOST_PARSED = 30_000
"""Calls that are looked into, of those that fail and of those that pass, shared between the groups."""
_FEWEST_PER_GROUP = 20


@dataclass
class Group:
    cause: Cause
    results: list[Result] = field(default_factory=list)
    apis: Counter[str] = field(default_factory=Counter)
    findings: Counter[tuple[Cause, str, str]] = field(default_factory=Counter)
    """The cause, symptom and profile of each of its cases' findings, the lesser ones included."""
    example: Record = field(default_factory=dict)
    """The record of its smallest call."""
    family: str = ""
    contrast: str = ""
    passing: int = 0
    """How many calls of the same operation passed the check that these fail."""
    shrunk: Record | None = None

    @property
    def api(self) -> str:
        """The name that most of its calls go by."""
        return self.apis.most_common(1)[0][0] if self.cause.is_placed else self.cause.operation

    @property
    def headline(self) -> str:
        return headline(self.cause)

    @property
    def smallest(self) -> Record:
        return self.shrunk or self.example

    @property
    def finding(self) -> Found:
        """The smallest call's finding of this cause."""
        findings = failing_findings(self.smallest)
        return next((f for f in findings if cause_of(self.smallest, f) == self.cause), findings[0])

    def lesser_causes(self) -> list[str]:
        """What else went wrong in its cases, commonest first."""
        causes = [cause.untraced() for (cause, _, _), _ in self.findings.most_common()]
        return list(dict.fromkeys(headline(cause) for cause in causes if cause != self.cause.untraced()))

    def add(self, result: Result, causes: list[Cause], findings: list[Found]) -> None:
        self.results.append(result)
        self.apis[blamed_api({"config": result.config}, findings[0])] += 1
        for cause, found in zip(causes, findings):
            self.findings[cause, found["symptom"], found["profile"]] += 1

    def absorb(self, other: "Group") -> None:
        self.results += other.results
        self.apis += other.apis
        self.findings += other.findings


@dataclass
class Unchecked:
    """The cases of one category that neither passed in full nor failed."""

    apis: Counter[str] = field(default_factory=Counter)
    first: dict[str, Result] = field(default_factory=dict)


@dataclass
class Triage:
    run: Run
    categories: Counter[str] = field(default_factory=Counter)
    groups: list[Group] = field(default_factory=list)
    """Gravest category first, and then largest."""
    unchecked: dict[str, Unchecked] = field(default_factory=lambda: defaultdict(Unchecked))
    without_backward: Counter[str] = field(default_factory=Counter)
    """Passing cases whose gradients were not compared, by the reason."""
    passes: Counter[str] = field(default_factory=Counter)
    """By API."""
    problem: str | None = None
    """Why the run must not look green: it is unfinished, or it checked nothing."""

    @property
    def failures(self) -> int:
        return sum(len(group.results) for group in self.groups)


def triage(run: Run) -> Triage:
    found = Triage(run)
    groups: dict[Cause, Group] = {}
    # The configs that held up, by operation and by how far they were checked.
    held: dict[tuple[str, str], list[str]] = defaultdict(list)
    passed_in_programs: set[str] = set()
    on_edge: _EdgeFailures = defaultdict(list)
    parameters: dict[str, Sequence[str]] = {}
    for result in run.results():
        config, category, encoded = result
        apis = apis_of(config)
        api = apis[-1]
        found.categories[category] += 1
        if category in _PASSING:
            found.passes[api] += 1
            if skipped := _NO_BACKWARD.search(encoded):
                found.without_backward[skipped[1]] += 1
            if len(apis) == 1:
                held[operation_of(api), "forward" if skipped else "all"].append(config)
            else:
                passed_in_programs.update(map(operation_of, apis))
        if category in _FAILING:
            record = failure_record(result)
            findings = failing_findings(record)
            causes = [cause_of(record, finding) for finding in findings]
            cause = causes[0]
            if cause not in groups:
                groups[cause] = Group(cause)
            groups[cause].add(result, causes, findings)
            if names := record.get("figures", {}).get("parameters"):
                parameters[blamed_api(record, findings[0])] = names
            if cause.values and len(apis) == 1:
                on_edge[cause.operation, frozenset(causes)].append(config)
        elif category != "pass":
            found.unchecked[category].apis[api] += 1
            found.unchecked[category].first.setdefault(api, result)
    found.problem = run.problem(found.categories)
    _join_crashes(groups)
    found.groups = sorted(
        groups.values(), key=lambda g: (GRAVITY[g.cause.category], -len(g.results), g.cause)
    )
    explainer = _Explainer(
        held, on_edge, parameters, max(_MOST_PARSED // max(len(groups), 1), _FEWEST_PER_GROUP)
    )
    for group in found.groups:
        explainer.explain(group, group.cause.operation in passed_in_programs)
    _name_families(found.groups)
    return found


def _name_families(groups: list[Group]) -> None:
    """A worker that died could not say its API's family; another group may, or else the namespace serves."""
    figures = ((group.cause.operation, group.example.get("figures", {})) for group in groups)
    families = {operation: str(noted["family"]) for operation, noted in figures if "family" in noted}
    for group in groups:
        namespace = group.api.rpartition(".")[0].removeprefix("paddle.") or "other"
        group.family = families.get(group.cause.operation, namespace).replace("_", " ")


def _join_crashes(groups: dict[Cause, Group]) -> None:
    """Crashes that have no native trace join the first one of their kind that has."""
    for cause in list(groups):
        if cause != cause.untraced() and (others := groups.pop(cause.untraced(), None)):
            groups[cause].absorb(others)


def _spread(items: list[T], most: int) -> list[T]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]


class _Explainer:
    def __init__(
        self,
        held: dict[tuple[str, str], list[str]],
        on_edge: _EdgeFailures,
        parameters: dict[str, Sequence[str]],
        sample: int,
    ) -> None:
        self._held, self._sample = held, min(sample, 500)
        self._parameters = {operation_of(api): names for api, names in parameters.items()} | parameters
        self._on_edge: dict[str, list[tuple[frozenset[Cause], list[str]]]] = defaultdict(list)
        for (operation, causes), configs in on_edge.items():
            self._on_edge[operation].append((causes, configs))
        self._examples: dict[str, Example | None] = {}

    def explain(self, group: Group, passes_in_programs: bool) -> None:
        """A program that passes keeps no record of its calls' operands, so they cannot be contrasted."""
        cause = group.cause
        shortest = heapq.nsmallest(_FEWEST_PER_GROUP, group.results, key=lambda result: len(result.config))
        sampled = dict.fromkeys(shortest + _spread(group.results, self._sample))
        failing = {result: self._failing_example(result) for result in sampled}

        def size(result: Result) -> tuple[int, float, int]:
            example = failing[result]
            return len(apis_of(result.config)), example.elements if example else math.inf, len(result.config)

        group.example = failure_record(min(failing, key=size))
        held = [self._held[cause.operation, "all"], self._failed_otherwise(cause)]
        if "backward" not in cause.stage:
            held.append(self._held[cause.operation, "forward"])
        group.passing = sum(map(len, held))
        if not cause.is_placed:
            return
        if all(
            not example and _named_call(result).get("alone") is False for result, example in failing.items()
        ):
            group.contrast = "only beside other calls"
        elif all(failing.values()) and (group.passing or not passes_in_programs):
            passing = [self._example(c) for configs in held for c in _spread(configs, self._sample)]
            group.contrast = contrast([*filter(None, failing.values())], [*filter(None, passing)])

    def _failed_otherwise(self, cause: Cause) -> list[str]:
        """Calls that failed on edge values, but were put to this check and passed it."""
        return [
            config
            for causes, configs in self._on_edge[cause.operation]
            # A crash or a timeout leaves the other edge values untold.
            if not cause.values or (cause not in causes and all(c.category == "paddle_edge" for c in causes))
            for config in configs
        ]

    def _example(self, config: str) -> Example | None:
        if config not in self._examples:
            try:
                self._examples[config] = self._example_in(parse(config), None, {})
            except ParseError:
                self._examples[config] = None
        return self._examples[config]

    def _failing_example(self, result: Result) -> Example | None:
        """Of a program, the call that is wrong alone. None if there is none, or its operands are unknown."""
        if len(apis_of(result.config)) == 1:
            return self._example(result.config)
        site, forms = _named_call(result), failure_record(result).get("figures", {}).get("forms", {})
        if not site.get("alone"):
            return None
        try:
            return self._example_in(parse(result.config), site["statement"], read_forms(forms))
        except ParseError:
            return None

    def _example_in(self, program: Program, name: str | None, forms: Forms) -> Example | None:
        calls, known = program.calls(), forms | program.inputs()
        call = calls.get(name or next(iter(calls)))
        if call is None or any(ref.name not in known for ref in refs_in(call)):
            return None
        call = call.map(lambda leaf: known[leaf.name] if type(leaf) is Ref else leaf)
        names = self._parameters.get(call.api) or self._parameters.get(operation_of(call.api), ())
        return example_of(call, names)


def _named_call(result: Result) -> dict[str, Any]:
    return failing_findings(failure_record(result))[0].get("call", {})
