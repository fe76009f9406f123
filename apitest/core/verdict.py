"""Categories, and the record of one config's result."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from apitest.core.pattern import Pattern
from apitest.core.roles import Role
from apitest.core.shapes import Shapes, words

if TYPE_CHECKING:  # `--help` imports this file, and must not load numpy.
    from apitest.core.outcome import Outcome

# Gravest first: of several findings, the earliest here names the verdict.
FAILING = (
    "paddle_crash",
    "paddle_cuda",
    "kernel_error",
    "paddle_accuracy",
    "torch_accuracy",
    "paddle_bitwise",
    "paddle_unchecked",
    "paddle_error",
    "timeout",
    "oom",
    "paddle_edge",
    "torch_error",
    "config_parse",
    "config_input",
    "config_convert",
)
NOT_FAILING = ("known", "skip", "unsupported", "both_error", "inconclusive", "pass_without_cinn", "pass")
CATEGORIES = FAILING + NOT_FAILING
PASSING = ("pass", "pass_without_cinn")
PADDLE_FAULTS = ("paddle_accuracy", "paddle_bitwise", "paddle_error")
"""Those that leave the process sound, so that more runs can look for the cause."""
INVALID = "invalid_"
"""What the name of each profile of `--values invalid` starts with."""
EVERYDAY = ("ignored_labels", "beyond_bounds", "small_gradients")
"""The edge profiles of everyday values. `accuracy` runs them without `--values all` too."""
ACCEPTED = "accepted"
"""The symptom of an invalid call or value that Paddle ran."""
NEEDS_TORCH = "needs-torch"
"""The symptom of a difference that only a reference can judge, where torch is not installed."""
UNRECORDED = "unrecorded"
"""The stage and the symptom of a failure that is known only from a list of configs."""
UNJUDGED = "unjudged"
"""The symptom of a gradient that neither a reference nor finite differences could judge."""
_MOST_LISTED = 64
GRAVITY = {category: rank for rank, category in enumerate(CATEGORIES)}


class CallSite(NamedTuple):
    """The call that a finding is about."""

    api: str
    statement: str
    """The name of its result."""
    number: int
    """Among the program's calls, from 1."""
    alone: bool | None = None
    """Whether it is wrong by itself, or only beside other calls. None where that was not tried."""


class ErrorSize(NamedTuple):
    absolute: float
    """The largest finite difference."""
    relative: float | None
    """The difference at the worst element over that element's expected size; None if either is not finite."""
    share: float
    """Of the tensor's elements, those that differ."""
    scaled: float | None = None
    """The largest difference over its element's expected size, or over the tensor's typical size if that is
    larger. None if it is not finite."""
    precision: str | None = None
    """The dtype to whose precision the tensor was held."""


@dataclass(slots=True)
class Finding:
    """One thing that went wrong, or that kept a check from being made."""

    category: str
    stage: str
    """Who was doing what: `parse`, `inputs`, `static backward`, `compare forward`."""
    symptom: str
    """One word to group by: `value`, `nan`, `shape`, `dtype`, `error`, `SIGSEGV`."""
    message: str
    profile: str = "ordinary"
    figures: dict[str, Any] = field(default_factory=dict)
    runner: str | None = None
    role: Role | None = None
    tensor: str | None = None
    """An output's path, or the input that was changed or whose gradient is wrong."""
    gradient: bool = False
    error: ErrorSize | None = None
    call: CallSite | None = None
    pattern: Pattern | None = None
    shapes: Shapes | None = None
    """Of the inputs, if they are not the line's own."""
    order: int = 1
    """2 if it arose while second derivatives were being checked."""
    statement: str | None = None
    """The call in which a runner failed, until `call` is worked out from it."""
    proof: Any = field(default=None, repr=False, compare=False)
    """The values behind it, as a `compare.proof.Proof`. They never leave the process."""

    def under(self, pattern: Pattern) -> "Finding":
        self.pattern, self.message = pattern, f"{pattern.words}: {self.message}"
        return self

    def at_second_order(self) -> "Finding":
        self.order, self.message = 2, f"in a second derivative: {self.message}"
        return self

    def on_shapes(self, shapes: Shapes) -> "Finding":
        self.shapes, self.message = shapes, f"{words(shapes)}: {self.message}"
        return self

    def to_record(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ALWAYS_RECORDED}
        for name in ("runner", "role", "tensor", "gradient", "error", "call", "pattern"):
            if value := getattr(self, name):
                record[name] = value._asdict() if isinstance(value, tuple) else value  # type: ignore[attr-defined]
        if self.shapes:
            record["shapes"] = [list(shape) for shape in self.shapes]
        if self.order != 1:
            record["order"] = self.order
        return record


ALWAYS_RECORDED = ("category", "stage", "symptom", "message", "profile", "figures")


@dataclass(slots=True)
class Evidence:
    """What was really compared. Each dict is an ordered set."""

    outputs: dict[str, None] = field(default_factory=dict)
    gradients: dict[str, None] = field(default_factory=dict)
    profiles: dict[str, None] = field(default_factory=dict)
    patterns: dict[str, None] = field(default_factory=dict)
    second_derivatives: dict[str, None] = field(default_factory=dict)
    """The inputs and upstream gradients by which the gradients were differentiated."""

    def note(self, profile: str, name: str, is_gradient: bool) -> None:
        (self.gradients if is_gradient else self.outputs)[name] = self.profiles[profile] = None

    def absorb(self, other: "Evidence") -> None:
        self.outputs |= other.outputs
        self.gradients |= other.gradients
        self.profiles |= other.profiles
        self.patterns |= other.patterns
        self.second_derivatives |= other.second_derivatives

    def to_record(self) -> dict[str, list[str]]:
        record = {name: list(getattr(self, name))[:_MOST_LISTED] for name in self.__slots__}
        if not self.second_derivatives:
            del record["second_derivatives"]
        return record


@dataclass(slots=True)
class Verdict:
    config: str
    seed: int = 0
    findings: list[Finding] = field(default_factory=list)
    runners: dict[str, str] = field(default_factory=dict)
    """Each runner's outcome on ordinary values: `ok`, or how it failed."""
    backward_skipped: str | None = "the case stopped before it"
    """Why gradients were not compared; None once they have been."""
    figures: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    output: str = ""
    """What the worker printed during the case."""
    evidence: Evidence = field(default_factory=Evidence)
    outcomes: dict[Role, "Outcome"] = field(default_factory=dict, repr=False, compare=False)
    """What each side gave. Like a finding's `proof`, they never leave the process."""
    spoils_worker: bool = False
    """Invalid input may have damaged the heap or stopped the device, so the process takes no more cases."""

    @property
    def gravest(self) -> Finding | None:
        return min(self.findings, key=lambda finding: GRAVITY[finding.category], default=None)

    @property
    def category(self) -> str:
        gravest = self.gravest
        return gravest.category if gravest else "pass"

    def add(self, category: str, stage: str, symptom: str, message: str, **figures: Any) -> None:
        self.findings.append(Finding(category, stage, symptom, message, figures=figures))

    def has_symptom(self, *symptoms: str) -> bool:
        return any(finding.symptom in symptoms for finding in self.findings)

    def absorb(self, other: "Verdict") -> None:
        self.findings += other.findings
        self.evidence.absorb(other.evidence)
        self.runners |= other.runners
        self.figures |= other.figures
        self.outcomes |= other.outcomes

    def drop_values(self) -> None:
        """Frees the tensors behind it."""
        self.outcomes = {}
        for finding in self.findings:
            finding.proof = None

    def to_record(self) -> dict[str, Any]:
        """The verdict as a line of results.jsonl; docs/logs.md describes the fields."""
        gravest = self.gravest
        record: dict[str, Any] = {
            "config": self.config,
            "category": gravest.category if gravest else "pass",
            "stage": gravest.stage if gravest else "done",
            "runners": self.runners,
            "backward_compared": self.backward_skipped is None,
            "seed": self.seed,
            "seconds": round(self.seconds, 5),
        }
        if self.backward_skipped is not None:
            record["backward_skipped"] = self.backward_skipped
        if self.evidence.profiles:
            record["evidence"] = self.evidence.to_record()
        if self.figures:
            record["figures"] = self.figures
        if gravest:
            ranked = sorted(self.findings, key=lambda finding: GRAVITY[finding.category])
            record["message"] = gravest.message
            record["findings"] = [found.to_record() for found in ranked]
        if self.output:
            record["output"] = self.output
        return record
