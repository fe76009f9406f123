"""Run a failing case again in this process, and keep the values that a script needs."""

import warnings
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
from apitest.core.verdict import Finding, Verdict
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.sweep.severity import Found, failing_findings
from apitest.triage.causes import was_survived
from apitest.triage.repro.expectation import Expectation, expectation_of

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


def gather(record: Record, settings: Settings) -> Evidence:
    """The failure itself happens here only if a worker has survived it."""
    checker = Checker(settings)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        shapes = tuple(map(tuple, failing_findings(record)[0].get("shapes", ())))
        evidence = Evidence.unseen(record, settings, checker.case_of(record["config"], shapes))
        if evidence.found.get("order") == 2:
            _examine_second_order(evidence, checker)
        elif was_survived(evidence.found) and evidence.found["symptom"] != "unrepeatable":
            _examine_again(evidence, checker)
    return evidence


def _examine_again(evidence: Evidence, checker: Checker) -> None:
    checker.examine(evidence.case, replace(evidence.inputs, pattern=None), verdict := Verdict(""))
    _keep_values(evidence, verdict)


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
        raise UsageError("The failure did not happen again on the same inputs, so no script can show it.")
    evidence.outcome = verdict.outcomes.get(found.get("role", "subject"))
    if finding and (proof := finding.proof):
        evidence.case, evidence.inputs, evidence.outcome = proof.case, proof.inputs, proof.actual
        evidence.proof, evidence.expectation = proof, expectation_of(finding)


def _is_same(finding: Finding, found: Found) -> bool:
    again = finding.to_record()
    is_alike = all(again.get(field) == found.get(field) for field in _IDENTIFYING)
    return is_alike and (found["symptom"] == finding.symptom or "differing" in finding.figures)
