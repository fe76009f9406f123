"""Run a failing case again in this process, and keep the values that a reproducer needs."""

import warnings
from dataclasses import dataclass

import numpy as np

from apitest.cases.case import Case
from apitest.compare.describe import worst_first
from apitest.compare.dispute import Dispute
from apitest.compare.proof import Proof
from apitest.compare.tolerance import Override, rounding
from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome, Output
from apitest.core.tensors import HostTensor
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.triage.causes import Found

_MOST_ROOM = 8


@dataclass
class Expectation:
    """What one result must be."""

    name: str
    """An output's path, or the argument whose gradient it is."""
    is_gradient: bool
    value: Output
    rtol: float = 0.0
    atol: float = 0.0
    where: np.ndarray | None = None
    """The flat positions to look at, if the tolerance is not fair to the others."""


@dataclass
class Evidence:
    case: Case
    inputs: Inputs
    backend: str | None
    """How `to_static` is run; None where dygraph alone shows the failure."""
    actual: Outcome | None = None
    expected: Outcome | None = None
    expectation: Expectation | None = None

    @property
    def upstream(self) -> dict[str, HostTensor]:
        assert self.inputs.upstream and self.actual and self.actual.outputs
        return self.inputs.upstream(self.actual.outputs)


def gather(config: str, found: Found, settings: Settings) -> Evidence:
    """Paddle runs here only for a failure of comparison, which a worker has already survived."""
    checker = Checker(settings)
    case = checker.case_of(config)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        backend = getattr(getattr(checker.mode, "subject", None), "backend", None)
        in_dygraph = found["stage"].startswith("dygraph") or found.get("role") == "baseline"
        evidence = Evidence(case, case.source.draw(found["profile"]), None if in_dygraph else backend)
        if found["stage"].startswith("compare") and found["symptom"] != "input-changed":
            _compare_again(evidence, found, checker)
    return evidence


def _compare_again(evidence: Evidence, found: Found, checker: Checker) -> None:
    verdict = Verdict("")
    checker.examine(evidence.case, evidence.inputs, verdict)
    wanted = found["stage"], found.get("tensor")
    finding = next((f for f in verdict.findings if f.proof and (f.stage, f.tensor) == wanted), None)
    if finding is None:
        raise UsageError("The failure did not happen again on the same inputs, so no script can show it.")
    proof: Proof = finding.proof
    evidence.actual, evidence.expected = proof.actual, proof.expected
    if proof.dispute:
        evidence.expectation = _within_tolerance(proof.dispute, proof.override)
    elif finding.tensor is None:
        evidence.expectation = Expectation("out", False, "")
    else:
        results = proof.expected.gradients if finding.gradient else proof.expected.outputs
        evidence.expectation = Expectation(
            finding.tensor, finding.gradient, (results or {})[finding.tensor] or ""
        )


def _within_tolerance(dispute: Dispute, override: Override | None) -> Expectation:
    """A plain `allclose` that the worst element fails, and that allows at least what the comparator does."""
    target = np.asarray(dispute.target, dispute.actual.dtype)
    value = HostTensor(target.reshape(dispute.shape), dispute.dtype)
    rule = Expectation(dispute.name, dispute.is_gradient, value)
    if not dispute.judged:
        if override and dispute.dtype.inexact and not override.bitwise:
            rule.rtol, rule.atol = override.rtol, override.atol
        return rule
    allowed, size = dispute.allowed(), np.nan_to_num(np.abs(dispute.at(dispute.target)), posinf=0)
    worst = worst_first(dispute)[0]
    error = abs(dispute.at(dispute.actual) - dispute.at(dispute.target))[worst]
    # Midway between what is explained and what was seen, so that neither side is a close call.
    room = float(np.fmin(np.sqrt(error / allowed[worst]), _MOST_ROOM))
    digits = 0 if room > 2 else 3
    rtol = rounding(dispute.precision)
    rule.rtol = float(f"{rtol * room:.{digits}e}")
    rule.atol = float(f"{max(allowed[worst] - rtol * size[worst], 0) * room:.{digits}e}")
    fair = allowed <= rule.atol + rule.rtol * size
    fair[worst] = True

    def fits(values: np.ndarray) -> np.ndarray:
        return np.isclose(values, target, rule.rtol, rule.atol, equal_nan=True)

    # Elements that the comparator excused, such as a gradient at a kink, are left out.
    usable = fits(dispute.actual) & fits(dispute.expected)
    if dispute.is_gradient:
        usable &= np.isfinite(target)
    usable[dispute.index] = fair
    if not usable.all():
        rule.where = np.sort(dispute.index[fair])
    return rule
