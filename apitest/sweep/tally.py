"""Counts of a sweep's results, and the summary that is made from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from apitest.config.names import apis_of, blamed_api
from apitest.core.records import Result
from apitest.core.verdict import CATEGORIES, FAILING
from apitest.settings import Settings
from apitest.sweep.details import describe_record

FEW = 10
_WORST_APIS = 10
_FAILING = frozenset(FAILING)
# Quotes inside JSON strings are escaped, so neither can match within a message.
_COMPILED = re.compile(r'"cinn_kernels":[1-9]')
UNCONFIRMED = '"unconfirmed":['


def count_failures(categories: Counter[str]) -> int:
    return sum(categories[category] for category in FAILING)


def category_table(categories: Counter[str]) -> list[str]:
    return [
        f"  {category:<18}{count:>11,}{count / categories.total():>8.1%}{'  FAIL' * (category in _FAILING)}"
        for category in CATEGORIES
        if (count := categories[category])
    ]


class Tally:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.categories: Counter[str] = Counter()
        self.apis: Counter[str] = Counter()
        self._failures_by_api: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._compiled = self._unconfirmed = 0
        self._first: list[Result] = []

    @property
    def total(self) -> int:
        return self.categories.total()

    @property
    def failures(self) -> int:
        return count_failures(self.categories)

    def add(self, results: list[Result]) -> None:
        self._first += results[: FEW - len(self._first)]
        self.categories.update([result.category for result in results])
        self.apis.update(
            [api for r in results if r.category != "config_parse" for api in _each_api(r.config)]
        )
        for result in results:
            if result.category in _FAILING and result.category != "config_parse":
                self._failures_by_api[_blamed_api(result)][result.category] += 1
            self._unconfirmed += UNCONFIRMED in result.encoded
        if self.settings.mode == "cinn_vs_dygraph":
            self._compiled += sum(bool(_COMPILED.search(result.encoded)) for result in results)

    def details(self) -> list[str]:
        """For a run of a few cases, all that is known of those that did not pass."""
        shown = [r for r in self._first if self.total <= FEW and not r.category.startswith(("pass", "skip"))]
        return [describe_record(result.record(), self.settings) + "\n" for result in shown]

    def summary(self) -> list[str]:
        lines = category_table(self.categories)
        if self._failures_by_api and self.total > 1:
            lines += ["", "Worst APIs:", *self._worst_apis()]
        if self.settings.mode == "cinn_vs_dygraph":
            lines += ["", f"CINN compiled {self._compiled:,} of {self.total:,} cases."]
        if self._unconfirmed:
            lines += ["", f"Failed once but not so when run again: {self._unconfirmed:,} (see failures.log)."]
        return lines

    def _worst_apis(self) -> Iterable[str]:
        ranked = sorted(self._failures_by_api.items(), key=lambda item: (-item[1].total(), item[0]))
        width = max(len(api) for api, _ in ranked[:_WORST_APIS])
        for api, failures in ranked[:_WORST_APIS]:
            kinds = ", ".join(f"{category} {count:,}" for category, count in failures.most_common())
            yield f"  {api:<{width}}  {failures.total():,} of {self.apis[api]:,} failed: {kinds}"
        if len(ranked) > _WORST_APIS:
            yield f"  and {len(ranked) - _WORST_APIS:,} more"


def _each_api(config: str) -> Iterable[str]:
    apis = apis_of(config)
    return apis if len(apis) == 1 else set(apis)


def _blamed_api(result: Result) -> str:
    apis = apis_of(result.config)
    return apis[0] if len(apis) == 1 else blamed_api(result.record())
