"""The failing cases that have one cause."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from apitest.core.records import Record, Result
from apitest.sweep.known_file import KnownCause
from apitest.sweep.severity import RANK, Found, failing_findings
from apitest.triage.causes import Cause, cause_of, headline, innermost_frames
from apitest.triage.contrast import Condition


@dataclass
class Clues:
    """What its cases have in common, by which it may be joined to another group."""

    frames: tuple[str, ...] = ()
    """The innermost native frames of its crash."""
    kernel_sets: set[frozenset[str]] = field(default_factory=set)
    """For each case that says so, the kernels of Paddle's that it runs."""
    specials: set[str | None] = field(default_factory=set)
    raised_in: set[str | None] = field(default_factory=set)

    def add(self, record: Record, found: Found) -> None:
        figures = found["figures"]
        if not self.frames and found["symptom"].startswith("SIG"):
            self.frames = innermost_frames(record)
        if kernels := figures.get("kernels") or record.get("figures", {}).get("kernels"):
            self.kernel_sets.add(frozenset(kernels))
        self.specials.add(figures.get("specials"))
        self.raised_in.add(figures.get("raised_in"))


@dataclass(eq=False)
class Group:
    cause: Cause
    by_severity: dict[str, list[Result]] = field(default_factory=lambda: defaultdict(list))
    apis: Counter[str] = field(default_factory=Counter)
    lesser: Counter[Cause] = field(default_factory=Counter)
    """The causes of its cases' other findings."""
    clues: Clues = field(default_factory=Clues)
    example: Record = field(default_factory=dict)
    """The record of its smallest call among the most harmful."""
    is_only_empty: bool = False
    """Whether every call that was looked into has a 0-size tensor."""
    family: str = ""
    condition: Condition = field(default_factory=Condition)
    passing: int = 0
    """How many calls of the same operation passed the check that these fail."""
    shrunk: Record | None = None
    listed: Counter[KnownCause | None] = field(default_factory=Counter)
    """Of the cases that were looked up in the list of Paddle's bugs, how many each cause there matches."""
    parts: list["Group"] = field(default_factory=list)
    """The groups that it was joined from, if any. The first gives it its cause and its example."""
    joined_by: str = ""
    """The evidence that its parts have one cause."""
    also_in: list[str] = field(default_factory=list)
    """Other APIs that show this cause only in cases that a worse failure has put in another group."""

    @property
    def id(self) -> str:
        """It stays the same while a sweep grows, as its place in the order does not."""
        words = "\n".join(map(str, self.cause))
        return "g" + hashlib.sha256(words.encode(errors="replace")).hexdigest()[:8]

    @property
    def members(self) -> list["Group"]:
        """Its parts, or itself if it was joined from none."""
        return self.parts or [self]

    @property
    def results(self) -> list[Result]:
        """The most harmful first."""
        return [
            result
            for name in sorted(self.by_severity, key=RANK.__getitem__)
            for result in self.by_severity[name]
        ]

    @property
    def count(self) -> int:
        return sum(map(len, self.by_severity.values()))

    @property
    def severity(self) -> str:
        return min(self.by_severity, key=RANK.__getitem__)

    @property
    def api(self) -> str:
        """The name that most of its calls go by, or those of its first part."""
        if self.parts:
            return self.parts[0].api
        return self.apis.most_common(1)[0][0] if self.cause.is_placed else self.cause.operation

    @property
    def headline(self) -> str:
        return headline(self.cause)

    @property
    def status(self) -> str:
        """`new`, `known` or `partly known`. Empty if no list applies."""
        if None not in self.listed:
            return "known" if self.listed else ""
        return "new" if len(self.listed) == 1 else "partly known"

    @property
    def is_new(self) -> bool:
        """In whole or in part."""
        return None in self.listed

    @property
    def known_causes(self) -> list[KnownCause]:
        return [cause for cause, _ in self.listed.most_common() if cause]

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
        own = {part.cause.untraced() for part in self.members}
        causes = [cause.untraced() for cause, _ in self.lesser.most_common()]
        return list(dict.fromkeys(headline(cause) for cause in causes if cause not in own))

    def add(self, result: Result, api: str, severity: str, lesser: list[Cause]) -> None:
        self.by_severity[severity].append(result)
        self.apis[api] += 1
        for cause in lesser:
            self.lesser[cause] += 1

    def absorb(self, other: "Group") -> None:
        for severity, results in other.by_severity.items():
            self.by_severity[severity] += results
        self.apis += other.apis
        self.lesser += other.lesser
        self.listed += other.listed
        self.clues.kernel_sets |= other.clues.kernel_sets
