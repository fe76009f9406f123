"""When a failure is believed, and how a case must be run again until then."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apitest.config.files import Line
from apitest.config.names import api_of
from apitest.core.pattern import TWICE, Pattern
from apitest.core.records import Record
from apitest.core.verdict import FAILING, Finding, Verdict
from apitest.workers.devices import Gpu
from apitest.workers.link import Need

# A failing GPU can cause any of these.
DEVICE_FAILURES = frozenset(category for category in FAILING if not category.startswith("config_"))
_SUMMARY_FIELDS = ("category", "stage", "message", "output", "preceded_by")


class KindOfCrash(NamedTuple):
    api: str
    stage: str
    profile: str
    pattern: str


class Attempt(NamedTuple):
    record: Record
    gpu: Gpu | None
    fatal: bool = False
    """Whether it cost the worker."""
    first_in_worker: bool = False
    """If so, no other case can have caused its failure."""


@dataclass
class SoloCase:
    """A case that cannot simply go in a batch. It runs by itself, as its attributes demand."""

    line: Line
    need: Need = field(default_factory=Need)
    fresh_worker: bool = False
    whole_device: bool = False
    whole_host: bool = False
    avoid: Gpu | None = None
    waiting_since: float | None = None
    failures: list[Attempt] = field(default_factory=list)

    @property
    def crashes(self) -> set[KindOfCrash]:
        """The kinds of those that it has had."""
        return {kind_of_crash(attempt.record) for attempt in self.failures if attempt.fatal}

    @property
    def crashed_pattern(self) -> Pattern | None:
        """The gradient pattern that killed the last worker, if nothing had been found before it."""
        findings = self.failures[-1].record["findings"] if self.crashes else []
        if len(findings) != 1 or "pattern" not in findings[0] or findings[0].get("order") == 2:
            return None
        pattern = Pattern(findings[0]["pattern"]["kind"], findings[0]["pattern"]["name"])
        # The second pass is part of the first run, so nothing had been compared yet.
        return None if pattern == TWICE else pattern

    def must_retry(self, attempt: Attempt, *, host_full: bool, elsewhere: bool) -> bool:
        """Takes note of a failure. `elsewhere` tells whether there is another GPU to try."""
        if attempt.record["category"] == "oom" and not (self.whole_host if host_full else self.whole_device):
            self.fresh_worker = self.whole_device = True
            self.whole_host |= host_full
        elif attempt.fatal and not self.fresh_worker:
            self.fresh_worker = True
        elif not (elsewhere and self.avoid is None):
            return False
        if elsewhere and self.avoid is None:
            self.avoid = attempt.gpu
        self.failures.append(attempt)
        self.waiting_since = None
        return True

    def final_record(self, last: Attempt) -> Record:
        """The record that stands, with every attempt that ended another way.

        A crash with no case before it stands even if it is not repeated, unless its GPU may be at fault.
        """
        own_crashes = [
            attempt
            for attempt in self.failures
            if attempt.fatal and attempt.first_in_worker and attempt.gpu == last.gpu
        ]
        record = own_crashes[0].record if own_crashes and not last.fatal else last.record
        others = [
            _summary(attempt)
            for attempt in (*self.failures, last)
            if attempt.record["category"] != record["category"]
        ]
        return record | {"unconfirmed": others} if others else record


def kind_of_crash(record: Record) -> KindOfCrash:
    found: Record = next(iter(record.get("findings", ())), {})
    pattern = found.get("pattern", {}).get("kind", "")
    return KindOfCrash(api_of(record["config"]), record["stage"], found.get("profile", ""), pattern)


def _summary(attempt: Attempt) -> Record:
    summary = {name: attempt.record[name] for name in _SUMMARY_FIELDS if name in attempt.record}
    return summary | {"gpu": attempt.gpu.index} if attempt.gpu else summary


def unfinished(line: Line, seed: int, finding: Finding, **fields: Any) -> Record:
    """The record of a case whose worker could not give one."""
    runners = {finding.runner: finding.symptom} if finding.runner else {}
    return Verdict(line.config, seed, [finding], runners, **fields).to_record()
