"""Run a failing case again in this process, and keep the values that a script needs."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from apitest.cases.case import Case
from apitest.cases.second_order import second_order_of
from apitest.compare.proof import Proof
from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome
from apitest.core.pattern import Pattern
from apitest.core.records import Record
from apitest.core.tensors import HostTensor
from apitest.core.verdict import INVALID, Finding, Verdict
from apitest.inputs.draw import Slot
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes import MODES
from apitest.modes.checker import Checker
from apitest.runners import new_memory
from apitest.settings import Settings
from apitest.sweep.severity import Found, failing_findings
from apitest.triage.causes import was_survived
from apitest.triage.repro import NotRepeated, is_about_one_call
from apitest.triage.repro.expectation import Expectation, expectation_of
from apitest.triage.repro.samplers import sampler_of

_IDENTIFYING = ("stage", "tensor", "call", "pattern", "order")


@dataclass
class Evidence:
    record: Record
    settings: Settings
    case: Case
    """For a call that is wrong alone, that call."""
    inputs: Inputs
    outcome: Outcome | None = None
    """Of the side that failed. None if it died."""
    proof: Proof | None = None
    expectation: Expectation | None = None
    whole: "Evidence | None" = None
    """The same failure in the whole program, where a call may be wrong alone only after that has run."""

    @classmethod
    def unseen(cls, record: Record, settings: Settings, case: Case) -> "Evidence":
        """Only the inputs: nothing is run."""
        found = failing_findings(record)[0]
        with np.errstate(all="ignore"):
            inputs = case.source.draw(found["profile"])
        if "pattern" in found:
            inputs.pattern = Pattern(**found["pattern"])
        return cls(record, settings, case, inputs)

    @property
    def found(self) -> Found:
        return failing_findings(self.record)[0]

    @property
    def runner(self) -> str:
        """The name of the one that failed."""
        return self.found.get("runner") or self.found["stage"].rpartition(" ")[0]

    @property
    def is_crash(self) -> bool:
        return self.found["symptom"].startswith("SIG")

    @property
    def is_overrun(self) -> bool:
        return self.found["symptom"] == "overrun"

    @property
    def must_raise(self) -> bool:
        """Whether the call is invalid."""
        if self.found["category"] == "paddle_unchecked" or self.found["profile"].startswith(INVALID):
            return True
        return self.settings.invalid and not was_survived(self.found)

    @property
    def may_be_sparse(self) -> bool:
        """Whether a result may."""
        is_given_one = any(tensor.sparse for tensor in self.inputs.tensors)
        return is_given_one or any("sparse" in step.api.name for step in self.case.steps)

    def keep(self, finding: Finding) -> None:
        """Takes the values behind a finding that has them."""
        self.proof = proof = finding.proof
        self.case, self.inputs, self.outcome = proof.case, proof.inputs, proof.actual
        self.expectation = expectation_of(finding)

    def has_pattern(self, kind: str) -> bool:
        return self.inputs.pattern is not None and self.inputs.pattern.kind == kind

    def leaves(self) -> list[Slot]:
        """The inputs that want a gradient."""
        return [slot for slot in self.case.slots if self.inputs.wants_gradient(slot)]

    def upstream(self) -> dict[str, HostTensor] | None:
        """The gradient of each output that gets one, by path. None if the outputs were never seen."""
        if self.inputs.upstream and self.outcome and self.outcome.outputs:
            return self.inputs.flowing(self.outcome.outputs)
        return None


def gather(record: Record, settings: Settings, rerun: bool = True) -> Evidence:
    """The failure itself happens here only with `rerun`, and if a worker has survived it."""
    checker, mode, found = Checker(settings), MODES[settings.mode], failing_findings(record)[0]
    is_filled = "paddle" in mode.frameworks and not mode.exclusive  # As a worker's new memory is.
    filling = new_memory.filled_with(new_memory.ALL_ONES) if is_filled else nullcontext()
    with np.errstate(all="ignore"), warnings.catch_warnings(), filling:
        warnings.simplefilter("ignore")
        shapes = tuple(map(tuple, found.get("shapes", ())))
        evidence = Evidence.unseen(record, settings, checker.case_of(record["config"], shapes))
        if not rerun:
            return evidence
        if is_about_one_call(found, settings):
            _take_the_call_alone(evidence, checker)
        elif found.get("order") == 2:
            _examine_second_order(evidence, checker)
        elif _has_values(found):
            _examine_again(evidence, checker)
    return evidence


def _has_values(found: Found) -> bool:
    """A call that raises leaves none, and may have damaged the heap on its way."""
    return was_survived(found) and found["symptom"] != "unrepeatable" and found["stage"] != "dygraph forward"


def _take_the_call_alone(evidence: Evidence, checker: Checker) -> None:
    case, site = evidence.case, evidence.found.get("call")
    if not case.is_lone_call:
        step = case.steps[site["number"] - 1 if site else -1]
        evidence.case = Case.of_call(step.alone(), step.api, evidence.settings.seed, False, case.report)
        evidence.inputs = evidence.case.source.draw()
    # Only a script of draws needs a result. Another call may damage the heap.
    if evidence.found["symptom"] == "not-random" or sampler_of(evidence.case.step.api.name):
        evidence.outcome = checker.mode.first_runner().run(
            evidence.case, replace(evidence.inputs, upstream=None)
        )


def _examine_again(evidence: Evidence, checker: Checker) -> None:
    whole = replace(evidence)
    if evidence.inputs.profile != ORDINARY and evidence.settings.mode.endswith("_vs_dygraph"):
        # As in a worker, the compiled function has been called before it gets edge values.
        checker.mode.check(evidence.case, evidence.case.source.draw(), Verdict(""))
    checker.examine(evidence.case, replace(evidence.inputs, pattern=None), verdict := Verdict(""))
    _keep_values(evidence, verdict)
    if evidence.settings.mode == "inference" and evidence.case.is_lone_call and not whole.case.is_lone_call:
        evidence.whole = _as_one_model(whole, checker)


def _as_one_model(whole: Evidence, checker: Checker) -> Evidence | None:
    """oneDNN keeps its kernels for the whole process, also one that it has made wrongly."""
    # Imported late: a kernel's script is written without Paddle.
    from apitest.modes.inference import Inference
    from apitest.modes.peers import Peers

    mode, found = checker.mode, whole.found
    if not isinstance(mode, Inference):
        return None
    runner = (
        mode.tested_runner().saving_weights() if found["figures"].get("weights") else mode.tested_runner()
    )
    peers, verdict = Peers(whole.settings, runner, mode.baseline), Verdict("")
    peers.check(whole.case, replace(whole.inputs, upstream=None), verdict)
    for finding in verdict.findings:
        if finding.proof and finding.symptom == found["symptom"]:
            whole.keep(finding)
            return whole
    return None


def _examine_second_order(evidence: Evidence, checker: Checker) -> None:
    """The first order has passed, so it is safe to run."""
    case, inputs = evidence.case, replace(evidence.inputs, pattern=None)
    checker.examine(case, inputs, verdict := Verdict(""))
    if (first := verdict.outcomes.get("subject")) is None or first.outputs is None:
        raise UsageError("The first order did not run again on the same inputs, so no script can be written.")
    evidence.case, second_inputs = second_order_of(case, inputs, first.outputs)
    evidence.inputs = replace(second_inputs, pattern=evidence.inputs.pattern)
    if was_survived(evidence.found):
        checker.check_second_order(case, inputs, first, verdict := Verdict(""))
        _keep_values(evidence, verdict)


def _keep_values(evidence: Evidence, verdict: Verdict) -> None:
    found = evidence.found
    finding = next((finding for finding in verdict.findings if _is_same(finding, found)), None)
    if finding is None and found["stage"].startswith("compare"):
        raise NotRepeated("The failure did not happen again on the same inputs, so no script can show it.")
    evidence.outcome = verdict.outcomes.get(found.get("role", "subject"))
    if finding and finding.proof:
        evidence.keep(finding)


def _is_same(finding: Finding, found: Found) -> bool:
    again = finding.to_record()
    is_alike = all(again.get(field) == found.get(field) for field in _IDENTIFYING)
    return is_alike and (found["symptom"] == finding.symptom or "differing" in finding.figures)
