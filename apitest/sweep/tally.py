"""Counts of a sweep's results, and the summary that is made from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from apitest.config.names import apis_of, blamed_api
from apitest.core.builds import INSTALL_CPU_TORCH
from apitest.core.records import Result
from apitest.core.text import plural, printable
from apitest.core.verdict import CATEGORIES, FAILING, NEEDS_TORCH
from apitest.settings import Settings
from apitest.sweep.details import describe_record
from apitest.sweep.severity import RANK, failing_findings, failure_record, severity_line, worst_severity

FEW = 10
_WORST_APIS = 10
_FAILING = frozenset(FAILING)
# Quotes inside JSON strings are escaped, so neither can match within a message.
_COMPILED = re.compile(r'"cinn_kernels":[1-9]')
_NO_SUCH_API = '"symptom":"no-such-api"'
_NEEDS_TORCH = f'"symptom":"{NEEDS_TORCH}"'
UNCHECKED = {
    "skip": "left out by --include or --exclude",
    "unsupported": "with no such API or kernel in this build",
    "both_error": "rejected by both sides",
    "inconclusive": "that could not have shown a fault",
}
CHECKED = frozenset(CATEGORIES).difference(UNCHECKED)
_FRONT_END = '"cinn_steps":['
_NOT_CHECKED = '"not_checked":'
UNCONFIRMED = '"unconfirmed":['


def count_failures(categories: Counter[str]) -> int:
    return sum(categories[category] for category in FAILING)


def why_nothing_was_checked(
    categories: Counter[str], is_shard: bool = False, settings: Settings | None = None
) -> str | None:
    """A shard may be left with no line by chance, so that alone is no error."""
    if any(categories[category] for category in CHECKED):
        return None
    if settings and settings.invalid and categories["both_error"]:
        return None
    if is_shard and categories.total() == categories["skip"]:
        return None
    counts = [f"{categories[name]:,} {why} ({name})" for name, why in UNCHECKED.items() if categories[name]]
    return f"Nothing was checked: {'; '.join(counts) or 'there are no cases'}."


def category_table(categories: Counter[str]) -> list[str]:
    rows = []
    for category in CATEGORIES:
        if count := categories[category]:
            mark = "  FAIL" if category in _FAILING else ""
            rows.append(f"  {category:<18}{count:>11,}{count / categories.total():>8.1%}{mark}")
    return rows


class Tally:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.categories: Counter[str] = Counter()
        self.apis: Counter[str] = Counter()
        self.severities: Counter[str] = Counter()
        self._severities_by_api: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._failures_by_api: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._compiled = self._unconfirmed = self._need_torch = self._without_reference = 0
        self._cinn_steps: list[str] = []
        self._first: list[Result] = []
        self._absent: dict[tuple[str, ...], Result] = {}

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
            if result.category in _FAILING:
                self._add_failure(result)
            elif result.category == "unsupported" and _NO_SUCH_API in result.encoded:
                self._absent.setdefault(apis_of(result.config), result)
            elif result.category == "inconclusive":
                self._need_torch += _NEEDS_TORCH in result.encoded
            elif result.category == "pass" and self.settings.plugins:
                self._without_reference += _NOT_CHECKED in result.encoded
            self._unconfirmed += UNCONFIRMED in result.encoded
        if self.settings.mode == "cinn_vs_dygraph":
            self._compiled += sum(bool(_COMPILED.search(result.encoded)) for result in results)
            if not self._cinn_steps and (
                first := next((r for r in results if _FRONT_END in r.encoded), None)
            ):
                self._cinn_steps = first.record()["figures"]["cinn_steps"]

    def _add_failure(self, result: Result) -> None:
        record, invalid = failure_record(result), self.settings.invalid
        severity = worst_severity(record, invalid) or "setup"
        self.severities[severity] += 1
        if result.category != "config_parse":
            api = blamed_api(record, failing_findings(record)[0])
            self._failures_by_api[api][result.category] += 1
            self._severities_by_api[api][severity] += 1

    def details(self) -> list[str]:
        """For a run of a few cases, all that is known of those that did not pass."""
        shown = [r for r in self._first if self.total <= FEW and not r.category.startswith(("pass", "skip"))]
        return [describe_record(result.record(), self.settings) + "\n" for result in shown]

    def summary(self) -> list[str]:
        lines = category_table(self.categories)
        if self.severities:
            lines += ["", f"Failures by severity: {severity_line(self.severities)}."]
        if self._failures_by_api and self.total > 1:
            lines += ["", "Worst APIs:", *self._worst_apis()]
        if self._absent and self.total > FEW:
            lines += ["", "Not run:", *self._absent_apis()]
        if self.settings.mode == "cinn_vs_dygraph":
            lines += ["", f"CINN compiled {self._compiled:,} of {plural(self.total, 'case')}."]
        if self._cinn_steps:
            lines.append(f"Of its front end, these steps ran: {', '.join(self._cinn_steps)}.")
        if self._unconfirmed:
            lines += ["", f"Failed once but not so when run again: {self._unconfirmed:,} (see failures.log)."]
        if self._without_reference:
            lines += [
                "",
                f"In {plural(self._without_reference, 'passing case')} your code has no reference: "
                "its gradients were checked by finite differences, and its forward values were not checked.",
            ]
        if self._need_torch:
            lines += [
                "",
                f"In {plural(self._need_torch, 'inconclusive case')} the two sides differ, and only a torch "
                "reference can tell whether that is a bug.",
                f"Run `{INSTALL_CPU_TORCH}`, and then this sweep with --retest inconclusive.",
            ]
        return [printable(line) for line in lines]

    def _absent_apis(self) -> Iterable[str]:
        """So that a wrong name is seen among thousands of good lines."""
        messages = list(dict.fromkeys(result.record()["message"] for result in self._absent.values()))
        yield from (f"  {message}" for message in messages[:FEW])
        if len(messages) > FEW:
            yield f"  and {len(messages) - FEW:,} more, in api_config_unsupported.txt"

    def _worst_apis(self) -> Iterable[str]:
        """By their worst severity, and then by their failures of that severity."""
        worst = {api: min(counts, key=RANK.__getitem__) for api, counts in self._severities_by_api.items()}
        ranked = sorted(worst, key=lambda a: (RANK[worst[a]], -self._severities_by_api[a][worst[a]], a))
        width = max(map(len, ranked[:_WORST_APIS]))
        for api in ranked[:_WORST_APIS]:
            failures = self._failures_by_api[api]
            kinds = ", ".join(f"{category} {count:,}" for category, count in failures.most_common())
            counts = f"{failures.total():,} of {self.apis[api]:,} failed: {kinds}"
            yield f"  {worst[api]:<9}{api:<{width}}  {counts}"
        if len(ranked) > _WORST_APIS:
            yield f"  and {len(ranked) - _WORST_APIS:,} more"


def _each_api(config: str) -> Iterable[str]:
    apis = apis_of(config)
    return apis if len(apis) == 1 else set(apis)
