"""Two ways of running Paddle that must agree, of which neither is taken to be right."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from apitest.cases.case import Case
from apitest.compare import nudges
from apitest.compare.sides import Sides
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor, same_bits
from apitest.core.verdict import FAILING, NEEDS_TORCH, Evidence, Finding, Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes.autocast import note_autocast
from apitest.modes.base import Mode, cannot_go_on, note_failures
from apitest.modes.frameworks import can_import
from apitest.runners.base import Runner
from apitest.settings import Settings

if TYPE_CHECKING:
    from apitest.modes.accuracy import Accuracy


_SMALL = 2.0**-7
"""Beside the gradients that flow into a call, which are about 1."""
_SMALL_IN_FLOAT64 = 2.0**-36
"""As many roundings."""


class Peers(Mode):
    subject: Runner

    def __init__(self, settings: Settings, subject: Runner, baseline: Runner) -> None:
        super().__init__(settings)
        self.subject, self.baseline = subject, baseline
        self._sides = Sides(subject.run, baseline.run, trusted=False)

    def rerun_baseline(self, case: Case, inputs: Inputs) -> Outcome:
        outcome = self.baseline.run(case, inputs)
        outcome.role = "baseline"
        return outcome

    def under_autocast(self, actual: Outcome, expected: Outcome) -> Outcome:
        """The outcome of plain dygraph on the device."""
        return expected

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        expected = self.rerun_baseline(case, inputs)
        if cannot_go_on(expected):
            return note_failures(verdict, expected)
        actual = self.subject.run(case, inputs)
        if expected.outputs is None and cannot_go_on(actual):
            verdict.runners[expected.runner] = expected.status
            return note_failures(verdict, actual)
        note_autocast(self.settings, case, inputs, self.under_autocast(actual, expected))
        actual.autocast = expected.autocast = actual.autocast or expected.autocast
        compared = replace(verdict, findings=[], evidence=Evidence())
        self.compare(case, inputs, compared, replace(self._sides, coarsest=actual.autocast), actual, expected)
        if compared.category in FAILING:
            compared = self._among_right_answers(case, inputs, actual, expected, compared) or compared
        verdict.findings += compared.findings
        verdict.evidence.absorb(compared.evidence)
        if actual.gradients is not None:
            verdict.backward_skipped = compared.backward_skipped
        note_failures(verdict, expected, actual)

    def _among_right_answers(
        self, case: Case, inputs: Inputs, actual: Outcome, expected: Outcome, compared: Verdict
    ) -> Verdict | None:
        """What is left of a difference if the call has many right answers; None if all of it stands."""
        has_reference = all(step.spec.reference for step in case.steps)
        if has_reference and (case.has_many_answers or self._may_both_be_right(case, compared)):
            if not can_import("torch"):
                return self._without_reference(case, inputs, compared)
            judged = self._by_reference(case, inputs, actual, expected)
            if not judged.findings or (case.is_random and judged.category == "paddle_accuracy"):
                return judged
        is_declared = not any(step.spec.may_draw_unseen for step in case.steps)
        if not (case.is_random if is_declared else self._follows_the_seed(case, inputs, expected)):
            return None
        formal = Verdict("", backward_skipped="the result is random, and no reference can judge it")
        self.compare(case, inputs, formal, self._sides, actual, expected, values=False)
        return formal

    def _may_both_be_right(self, case: Case, compared: Verdict) -> bool:
        """A gradient's terms may cancel, and dygraph shows nothing of that if it adds them in float64.

        The reference in the same precision then tells how many digits a sound formula loses.
        """
        if self.override_for(case):
            return False
        if case.is_second_order:
            # These cancel so much more that no error is too large for it.
            return all(map(_is_narrow_gradient_error, compared.findings))
        return case.is_lone_call and all(map(_is_small_gradient_error, compared.findings))

    def _without_reference(self, case: Case, inputs: Inputs, compared: Verdict) -> Verdict | None:
        """A difference that the reference might have excused is neither a failure nor a pass."""
        if case.has_many_answers:
            # A draw or a tie can decide how many elements a result has.
            is_shape_fixed = inputs.profile == ORDINARY and not case.is_random
            certain = ("structure", "dtype", "shape") if is_shape_fixed else ("structure", "dtype")
            if any(finding.symptom in certain for finding in compared.findings):
                return None
            doubt = "a call has several right answers"
        elif self._differs_in_float64(case, inputs, compared):
            return None
        else:
            doubt = "rounding may explain it"
        for finding in compared.findings:
            finding.category, finding.symptom = "inconclusive", NEEDS_TORCH
            finding.message = f"{doubt}, and the reference that could tell needs torch. {finding.message}"
        return compared

    def _differs_in_float64(self, case: Case, inputs: Inputs, compared: Verdict) -> bool:
        """Whether an error stays as large when both sides have more digits. Rounding would not."""
        widened = nudges.altered(case, inputs, None, widen=True)
        outcomes = self.subject.run(case, widened), self.baseline.run(case, widened)
        for finding in compared.findings:
            dispute = finding.proof.dispute
            ours, theirs = map(dispute.values_in, outcomes)
            if ours is None or theirs is None or finding.error is None:
                continue
            if np.abs(dispute.at(ours) - dispute.at(theirs)).max() > finding.error.absolute / 2:
                return True
        return False

    def _follows_the_seed(self, case: Case, inputs: Inputs, expected: Outcome) -> bool:
        reseeded = self.baseline.run(case, replace(inputs, seed=inputs.seed + 1)).outputs or {}
        return any(
            type(before) is HostTensor
            and type(after) is HostTensor
            and not same_bits(before.values, after.values)
            for before, after in zip((expected.outputs or {}).values(), reseeded.values())
        )

    def _by_reference(self, case: Case, inputs: Inputs, actual: Outcome, expected: Outcome) -> Verdict:
        judged = Verdict("")
        for runner, outcome in ((self.subject, actual), (self.baseline, expected)):
            self._accuracy.judge(
                case,
                inputs,
                judged,
                runner,
                replace(outcome, failure=None, changed_inputs=[], role="subject"),
            )
        return judged

    @cached_property
    def _accuracy(self) -> "Accuracy":
        # Imported late: most runs never need torch.
        from apitest.modes.accuracy import Accuracy

        return Accuracy(replace(self.settings, reference_device="cpu"))


def _is_narrow_gradient_error(finding: Finding) -> bool:
    """Of a gradient's values, in a dtype below float64."""
    return finding.gradient and finding.symptom == "value" and finding.proof.dispute.dtype.eps > 1e-10


def _is_small_gradient_error(finding: Finding) -> bool:
    if not (finding.gradient and finding.symptom == "value" and finding.error):
        return False
    return finding.error.absolute < (_SMALL if _is_narrow_gradient_error(finding) else _SMALL_IN_FLOAT64)
