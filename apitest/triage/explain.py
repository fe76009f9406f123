"""Look into a sample of each group: its smallest call, what sets it apart, and whether it is known."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from apitest.config.names import apis_of
from apitest.config.parser import ParseError, parse
from apitest.config.program import Program, Ref, refs_in
from apitest.core.records import Result
from apitest.core.sampling import spread
from apitest.settings import Settings
from apitest.sweep.known import KnownFailures
from apitest.sweep.severity import failing_findings, failure_record
from apitest.triage.causes import Cause, operation_of
from apitest.triage.checks_made import ChecksMade
from apitest.triage.contrast import Condition, Example, contrast, example_of
from apitest.triage.fewer_calls import Forms, read_forms
from apitest.triage.group import Group

_MOST_PARSED = 15_000
"""Calls that are looked into, of those that fail and of those that pass, shared between the groups."""
_FEWEST_PER_GROUP, _MOST_PER_GROUP = 6, 500
_PROFILES = re.compile(r'"profiles":\[([^\]]*)\]')


class Explainer:
    """It is first told of every result, and then explains the groups."""

    def __init__(self, settings: Settings | None, listed: KnownFailures | None) -> None:
        self._listed = listed
        self._has_edge_values = settings is not None and settings.values != "ordinary"
        self._has_second_order = settings is not None and settings.order == 2
        self._held: dict[str, dict[tuple[int, str | None], list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )
        """By operation, and by the order and the profiles that were checked, which are still encoded."""
        self._passed_in_programs: set[str] = set()
        self._on_edge: dict[str, dict[frozenset[Cause], list[str]]] = defaultdict(lambda: defaultdict(list))
        """Configs that failed only on edge values, by operation and by all of their causes."""
        self._parameters: dict[str, Sequence[str]] = {}
        self._examples: dict[str, Example | None] = {}

    def note_pass(self, result: Result, apis: tuple[str, ...], has_gradients: bool) -> None:
        if len(apis) > 1:
            # A program that passes keeps no record of its calls' operands, so they cannot be contrasted.
            self._passed_in_programs.update(map(operation_of, apis))
            return
        is_second_order = self._has_second_order and '"second_derivatives":[' in result.encoded
        order = 2 if is_second_order else int(has_gradients)
        profiles = _PROFILES.search(result.encoded) if self._has_edge_values else None
        self._held[operation_of(apis[0])][order, profiles and profiles[1]].append(result.config)

    def note_edge_failure(self, config: str, causes: list[Cause]) -> None:
        self._on_edge[causes[0].operation][frozenset(causes)].append(config)

    def note_parameters(self, api: str, names: Sequence[str]) -> None:
        self._parameters[api] = names
        self._parameters.setdefault(operation_of(api), names)

    def explain(self, groups: list[Group]) -> None:
        sample = min(max(_MOST_PARSED // max(len(groups), 1), _FEWEST_PER_GROUP), _MOST_PER_GROUP)
        for group in groups:
            self._explain(group, sample)

    def _explain(self, group: Group, sample: int) -> None:
        cause, worst = group.cause, group.by_severity[group.severity]
        shortest = heapq.nsmallest(sample // 3, worst, key=lambda result: len(result.config))
        sampled = dict.fromkeys(shortest + spread(group.results, sample))
        failing = {result: self._failing_example(result) for result in sampled}

        def size(result: Result) -> tuple[int, bool, float, int]:
            example = failing[result]
            is_empty, elements = (example.is_empty, example.elements) if example else (False, math.inf)
            return len(apis_of(result.config)), is_empty, elements, len(result.config)

        most_harmful = set(worst)
        group.example = failure_record(min((r for r in failing if r in most_harmful), key=size))
        group.is_only_empty = all(example and example.is_empty for example in failing.values())
        self._look_up(group, list(failing))
        held = [
            configs
            for (order, profiles), configs in self._held[cause.operation].items()
            if ChecksMade(order, profiles and profiles.replace('"', "").split(",")).cover(cause)
        ]
        passed = [config for configs in (*held, self._failed_otherwise(cause)) for config in configs]
        group.passing = len(passed)
        if not cause.is_placed:
            return
        if all(
            not example and _named_call(result).get("alone") is False for result, example in failing.items()
        ):
            group.condition = Condition(fact="only beside other calls")
        elif not all(failing.values()):
            return
        elif passed:
            passing = filter(None, map(self._example, spread(passed, sample)))
            group.condition = contrast([*filter(None, failing.values())], [*passing])
        elif cause.operation not in self._passed_in_programs:
            group.condition = Condition(
                fact="no call passes on such values" if cause.values else "no call passes"
            )

    def _look_up(self, group: Group, results: list[Result]) -> None:
        if self._listed is None or group.severity == "setup":
            return
        if not any(map(self._listed.mentions, group.apis)) and group.cause.is_placed:
            group.listed[None] = len(results)
            return
        for result in results:
            finding = failing_findings(failure_record(result))[0]
            group.listed[self._listed.cause_of(result.config, finding)] += 1

    def _failed_otherwise(self, cause: Cause) -> list[str]:
        """Calls that failed on edge values, but were put to this check and passed it."""
        return [
            config
            for causes, configs in self._on_edge[cause.operation].items()
            if _held_up(cause, causes)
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
        call = program.lone_call
        if call is None:
            calls, known = program.calls(), forms | program.inputs()
            call = calls.get(name or next(iter(calls)))
            if call is None or any(ref.name not in known for ref in refs_in(call)):
                return None
            call = call.map(lambda leaf: known[leaf.name] if type(leaf) is Ref else leaf)
        names = self._parameters.get(call.api) or self._parameters.get(operation_of(call.api), ())
        return example_of(call, names)


def _held_up(cause: Cause, others: frozenset[Cause]) -> bool:
    """Whether a call that failed for these other causes, all on edge values, passed the check of `cause`."""
    # A crash or a timeout ends the case, before the other edge values and the gradient patterns.
    went_on = all(other.category == "paddle_edge" for other in others)
    if not cause.values:
        return cause.order == 1 and (went_on or not cause.pattern)
    return went_on and not any((other.values, other.stage) == (cause.values, cause.stage) for other in others)


def _named_call(result: Result) -> dict[str, Any]:
    return failing_findings(failure_record(result))[0].get("call", {})
