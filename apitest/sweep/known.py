"""Excuse the failures that a known-failures file lists, and find its causes that are gone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress

from apitest.config.allowed import listed_apis
from apitest.config.files import Line
from apitest.config.names import names_api
from apitest.config.spelling import did_you_mean, meant_apis
from apitest.core.records import Result
from apitest.core.verdict import FAILING
from apitest.settings import Settings
from apitest.sweep.known_file import KnownCause, Matcher, load_causes, suspects
from apitest.sweep.migration import upgraded
from apitest.sweep.records import unexcused
from apitest.sweep.severity import Found

RunLines = Callable[[Iterable[Line]], Iterable[list[Result]]]
_WILDCARD = re.compile(r"[*?\[]")
_MOST_SPELLCHECKED = 50
_CONCERNED = frozenset((*FAILING, "known"))


class KnownFailures:
    def __init__(self, path: str, settings: Settings) -> None:
        self.path, self._settings = path, settings
        self._matchers = [
            (matcher, cause)
            for cause in load_causes(path)
            for matcher in cause.matchers
            if matcher.applies_to(settings)
        ]
        self._by_api: dict[str, list[tuple[Matcher, KnownCause]]] = {}
        self._by_pattern: dict[str, list[int]] = defaultdict(list)
        for number, (matcher, _) in enumerate(self._matchers):
            for pattern in matcher.api:
                self._by_pattern[pattern].append(number)
        self._wildcards = [pattern for pattern in self._by_pattern if _WILDCARD.search(pattern)]
        self._matched: set[KnownCause] = set()

    def _matchers_for(self, api: str) -> list[tuple[Matcher, KnownCause]]:
        """In the file's order."""
        if api not in self._by_api:
            patterns = [
                api,
                api.removeprefix("paddle."),
                *(p for p in self._wildcards if names_api([p], api)),
            ]
            numbers = {number for pattern in patterns for number in self._by_pattern.get(pattern, ())}
            self._by_api[api] = [self._matchers[number] for number in sorted(numbers)]
        return self._by_api[api]

    def mentions(self, api: str) -> bool:
        return bool(self._matchers_for(api))

    def cause_of(self, config: str, finding: Found) -> KnownCause | None:
        """The first that matches."""
        causes = [
            cause
            for api in dict.fromkeys(suspects(config, finding))
            for matcher, cause in self._matchers_for(api)
            if matcher.matches(config, finding, self._settings.invalid)
        ]
        self._matched.update(causes)
        return causes[0] if causes else None

    def apply(self, result: Result) -> Result:
        """It is `known` only if every failing finding is excused. Otherwise those that are get a mark."""
        if result.category not in _CONCERNED:
            return result
        record = unexcused(result).record()
        findings = [found for found in record.get("findings", ()) if found["category"] in FAILING]
        matches = [self.cause_of(record["config"], upgraded(found)) for found in findings]
        causes = list(dict.fromkeys(filter(None, matches)))
        if causes and all(matches):
            descriptions = dict.fromkeys(cause.description for cause in causes)
            record |= {"category": "known", "known": list(descriptions)}
            if ids := [cause.id for cause in causes if cause.id]:
                record["known_ids"] = ids
        else:
            for found in compress(findings, matches):
                found["excused"] = True
        return Result.of(record)

    def stale_report(self, apis_run: Iterable[str], run: RunLines) -> list[str]:
        """Runs the example of each cause whose API ran while nothing matched it."""
        unmatched = dict.fromkeys(cause for _, cause in self._matchers if cause not in self._matched)
        tried = {cause for api in apis_run for _, cause in self._matchers_for(api)}
        doubted = [cause for cause in unmatched if cause in tried]
        lines = []
        if stale := self._with_passing_examples(doubted, run):
            lines += ["", f"Stale causes of {self.path} (nothing matched, and their own examples pass):"]
            lines += map(_listed, stale)
        if bare := [cause for cause in doubted if not cause.example]:
            lines += ["", f"Entries of {self.path} that matched nothing, and have no example to try:"]
            lines += map(_listed, bare)
        if untried := [cause for cause in unmatched if cause not in tried]:
            lines += [
                "",
                f"Causes of {self.path} that matched nothing because their API did not run: {len(untried)}.",
                *_typos([name for cause in untried for matcher in cause.matchers for name in matcher.api]),
            ]
        return lines

    def _with_passing_examples(self, causes: list[KnownCause], run: RunLines) -> list[KnownCause]:
        causes = [cause for cause in causes if cause.must_show_under(self._settings)]
        examples = dict.fromkeys(cause.example for cause in causes if cause.example)
        lines = [Line(example, self.path, number) for number, example in enumerate(examples, 1)]
        results = [result for turn in run(lines) for result in turn] if lines else []
        passed = {result.config for result in results if result.category.startswith("pass")}
        return [cause for cause in causes if cause.example in passed]


def _listed(cause: KnownCause) -> str:
    return f"  {cause.name}: {cause.description.splitlines()[0]}"


def _typos(patterns: list[str]) -> list[str]:
    names = dict.fromkeys(f"paddle.{p.removeprefix('paddle.')}" for p in patterns if not _WILDCARD.search(p))
    unlisted = [name for name in names if name not in listed_apis()][:_MOST_SPELLCHECKED]
    return [f"  There is no {name}.{did_you_mean(meant)}" for name in unlisted if (meant := meant_apis(name))]
