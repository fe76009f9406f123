"""What a script asserts: the comparator's dispute, as a rule that numpy can check."""

from dataclasses import dataclass

import numpy as np

from apitest.compare.describe import worst_first
from apitest.compare.dispute import Dispute
from apitest.compare.proof import Proof
from apitest.compare.tolerance import Override, rounding
from apitest.core.outcome import Outcome, Output
from apitest.core.tensors import HostTensor
from apitest.core.verdict import Finding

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

    def result_in(self, outcome: Outcome) -> Output | None:
        return ((outcome.gradients if self.is_gradient else outcome.outputs) or {}).get(self.name)


def expectation_of(finding: Finding) -> Expectation:
    proof: Proof = finding.proof
    if proof.dispute:
        return _within_tolerance(proof.dispute, proof.override)
    rule = Expectation(finding.tensor or "out", finding.gradient, "")
    rule.value = rule.result_in(proof.expected) or ""
    return rule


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
