"""What a mode is, and how runners' failures become findings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from apitest.cases.case import Case
from apitest.compare.outcomes import Comparison
from apitest.compare.overrides import Overrides
from apitest.compare.sides import Rerun, Sides
from apitest.compare.tolerance import Override
from apitest.core.outcome import Outcome
from apitest.core.roles import REFERENCE
from apitest.core.shapes import Shapes
from apitest.core.verdict import Finding, Verdict
from apitest.inputs.generate import Inputs
from apitest.runners.base import FrameworkRunner, Runner
from apitest.settings import Settings
from apitest.specs.registry import Spec

if TYPE_CHECKING:
    from apitest.programs.first_run import FirstRunner

_CATEGORY_OF_KIND = {"oom": "oom", "unsupported": "unsupported", "no_reference": "config_convert"}


class Mode(ABC):
    needs_paddle = True
    compares = True
    """False for a mode that only runs, times or stores a case. Any other passes only on evidence."""
    takes_programs = True
    runs_plain_dygraph = False
    """Whether it only runs calls as they are written, and so takes those that are `dygraph_only`."""
    has_reference = False
    """Whether it holds Paddle to the reference, which also says what calls are invalid."""
    tries_everyday_profiles = False
    """Whether the profiles in `EVERYDAY` run without `--values all`."""
    tries_patterns = True
    """Whether the checker puts `subject` through the gradient patterns."""
    can_check_before_a_fork = False
    """Whether a check starts no thread and writes no file."""
    can_run_parts = True
    """Whether a part of a program can be checked by itself, to find the call that is wrong."""
    parts_are_costly = False
    """Whether each part takes a compiler seconds, so that all else is tried first."""
    subject: Runner | None = None
    declarations: Mapping[str, Spec] = {}
    """Of the names that a line may call in this mode alone."""
    after_crash = False
    """Whether the line at hand has just killed another worker."""
    measure: Rerun | None = None
    """Stands in for the subject where the comparator measures rounding, if the subject cannot."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._overrides = Overrides(settings)

    @abstractmethod
    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        """Run the case on one set of inputs, and add what is found to `verdict`."""

    def check_second_order(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        """As `check`, for a case whose results are gradients."""
        self.check(case, inputs, verdict)

    def conclude(self, verdict: Verdict) -> None:  # noqa: B027
        """Called once the verdict's findings are final."""

    def end_case(self) -> None:
        """Called last for every line, whatever happened: frees what was compiled for it."""
        if isinstance(self.subject, FrameworkRunner):
            self.subject.end_case()

    def declared_shapes(self, case: Case) -> Shapes | None:
        """As the case was compiled, with -1 for an unknown size. The checker then tries other sizes."""
        return None

    def first_runner(self) -> "FirstRunner":
        """Runs a longer program while its inputs are fitted."""
        # Imported late: the kernel modes need no Paddle.
        from apitest.runners.dygraph import DygraphRunner

        return DygraphRunner(self.settings.device, self.settings.amp)

    def tested_runner(self) -> Runner:
        """The one that must reject invalid input."""
        assert self.subject
        return self.subject

    def override_for(self, case: Case) -> Override | None:
        return self._overrides.of([step.api.name for step in case.steps])

    def rerun_baseline(self, case: Case, inputs: Inputs) -> Outcome | None:
        """None where the baseline is a reference, or there is none."""
        return None

    def describe(self) -> dict[str, Any]:
        """Facts about this mode on this machine, for run.json."""
        return {}

    def compare(
        self,
        case: Case,
        inputs: Inputs,
        verdict: Verdict,
        sides: Sides,
        actual: Outcome,
        expected: Outcome,
        values: bool = True,
    ) -> None:
        Comparison(case, inputs, sides, self.override_for(case), verdict).run(actual, expected, values)


def note_failures(verdict: Verdict, *outcomes: Outcome) -> None:
    """Add the runners' outcomes to the verdict, with a finding for each failure."""
    # One side's forward error does not excuse the other's backward.
    all_reject = len(outcomes) > 1 and len({outcome.outputs is None for outcome in outcomes}) == 1
    all_reject = all_reject and all(map(_rejects, outcomes))
    unjudged = any(outcome.failure and outcome.failure.kind == "no_reference" for outcome in outcomes)
    for outcome in outcomes:
        verdict.runners[outcome.runner] = outcome.status
        verdict.figures |= outcome.figures
        verdict.outcomes[outcome.role] = outcome
        for name in outcome.changed_inputs:
            message = f"{outcome.runner} changed its input {name}, though the API is not in-place"
            _add(
                verdict, outcome, outcome.blame.wrong, "compare forward", "input-changed", message
            ).tensor = name
        if (failure := outcome.failure) is None:
            continue
        verdict.backward_skipped = f"{failure.stage} failed"
        blamed, stage = outcome, failure.stage
        if failure.kind == "property":
            blamed = next((other for other in outcomes if other.role == "subject"), outcome)
            category, stage = blamed.blame.wrong, "compare forward"
        elif failure.kind == "cuda":
            category = outcome.blame.device_fault
        elif failure.kind == "overrun":
            category = outcome.blame.crashed
        elif failure.kind == "broken":
            category = outcome.blame.raised
        elif failure.kind != "error":
            category = _CATEGORY_OF_KIND[failure.kind]
        elif all_reject:
            category = "both_error"
        elif unjudged and outcome.outputs is None:
            # With no reference, nothing says that the call was valid.
            category = "config_convert"
        else:
            category = outcome.blame.raised
        finding = _add(verdict, blamed, category, stage, failure.kind, failure.message)
        finding.statement = failure.statement
        if failure.fact:
            finding.figures["fact"] = failure.fact._asdict()
        if failure.raised_in and stage == "dygraph forward":
            finding.figures["raised_in"] = failure.raised_in


def _add(
    verdict: Verdict, outcome: Outcome, category: str, stage: str, symptom: str, message: str
) -> Finding:
    verdict.findings.append(
        Finding(category, stage, symptom, message, runner=outcome.runner, role=outcome.role)
    )
    return verdict.findings[-1]


def _rejects(outcome: Outcome) -> bool:
    """torch rejects a bad index on a GPU by an assertion inside its kernel."""
    kinds = ("error", "cuda") if outcome.blame is REFERENCE else ("error",)
    return outcome.failure is not None and outcome.failure.kind in kinds


def cannot_go_on(outcome: Outcome) -> bool:
    """Whether running another side would add nothing."""
    failure = outcome.failure
    if failure is None:
        return False
    return failure.kind in ("oom", "cuda", "overrun") or (
        failure.kind == "unsupported" and outcome.outputs is None
    )
