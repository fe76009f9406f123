"""Check a program of several calls in any mode, and name the call that is wrong."""

import contextlib
from dataclasses import replace

import numpy as np

from apitest.cases.case import Case
from apitest.compare.outcomes import UNDEFINED, Sides
from apitest.config.operators import SETITEM
from apitest.config.sites import name_call
from apitest.core.outcome import Outcome, Output
from apitest.core.roles import REFERENCE
from apitest.core.tensors import HostTensor
from apitest.core.verdict import NEEDS_TORCH, PADDLE_FAULTS, UNJUDGED, Finding, Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes.base import Mode
from apitest.modes.patterns import PatternCheck
from apitest.programs.call_by_call import Broken, CallByCall, agree
from apitest.programs.cutting import first_failing_step

_WRONG = (*PADDLE_FAULTS, "torch_accuracy")
"""What running less of the program can say more about."""
_ROUNDING_MAY_EXPLAIN = ("value", "nan", "inf", "shape", "missing", "ill-conditioned", NEEDS_TORCH)
_Pair = tuple[Outcome, Outcome]


class ProgramCheck:
    def __init__(self, mode: Mode, case: Case, inputs: Inputs) -> None:
        self._mode, self._case, self._inputs = mode, case, inputs
        self._wrong_alone: list[Finding] = []
        self._is_each_judged, self._why_unjudged = True, ""

    def run(self, verdict: Verdict) -> None:
        mode, case = self._mode, self._case
        if not mode.can_run_parts or case.is_cut_short:
            mode.check(case, self._inputs, verdict)
        elif mode.has_reference and case.lacks_reference:
            self._check_without_reference(verdict)
        else:
            self._check(verdict)
        if case.is_cut_short and verdict.category == "pass":
            message = (
                f"{case.steps[-1].name} raised when the inputs were drawn, so the calls after it never ran"
            )
            verdict.add("config_input", "inputs", "cut-short", message)

    def name_calls_of_patterns(self, findings: list[Finding]) -> None:
        """Looks for the first call that fails under some gradient pattern alone too."""
        subject, chain, failing = self._mode.subject, CallByCall(self._case, self._inputs), {}
        assert subject

        def run(call: Case, inputs: Inputs) -> Outcome:
            full, found = subject.run(call, inputs), Verdict("")
            PatternCheck(self._mode, subject.run).check_all(call, inputs, full, found)
            for finding in found.findings:
                failing[_kind_under_pattern(finding)] = chain.name_of(call)
            return full

        with contextlib.suppress(Broken):
            chain.backward(run, chain.forward(subject.run))
        for finding in findings:
            if name := failing.get(_kind_under_pattern(finding)):
                finding.statement = name
                name_call(finding, self._case.program, alone=True)

    def _check(self, verdict: Verdict) -> None:
        mode, case, inputs = self._mode, self._case, self._inputs
        mode.check(replace(case, thorough=mode.parts_are_costly), inputs, verdict)
        suspect = [finding for finding in verdict.findings if _is_suspect(finding)]
        if not suspect or verdict.has_symptom("cuda", "oom"):
            return
        is_costly_edge = mode.parts_are_costly and inputs.profile != ORDINARY
        if is_costly_edge and not any(finding.category in _WRONG for finding in suspect):
            return
        others = [finding for finding in verdict.findings if not _is_suspect(finding)]
        pairs = self._run_call_by_call(verdict)
        if self._wrong_alone:
            # What those calls do not account for is a second fault.
            left = [f for f in suspect if pairs and _may_be_rounding(f) and not _is_accounted_for(f, pairs)]
        elif pairs and self._is_each_judged and mode.override_for(case) is None:
            left = [f for f in suspect if not (_may_be_rounding(f) and _adds_up(f, pairs))]
            verdict.figures["checked_call_by_call"] = True
        else:
            left = suspect
        if rounded := {(f.gradient, f.tensor) for f in left if _may_be_rounding(f)}:
            mode.check(case, inputs, thorough := Verdict(""))
            left = [f for f in left if not _may_be_rounding(f)]
            left += [
                f
                for f in thorough.findings
                if f.stage.startswith("compare") and (f.gradient, f.tensor) in rounded
            ]
        self._cut_down([finding for finding in left if finding.category in _WRONG])
        verdict.findings = sorted([*self._wrong_alone, *left], key=_order) + others

    def _check_without_reference(self, verdict: Verdict) -> None:
        """No reference gives the whole. Each call is judged alone, and the whole must be their sum."""
        mode, case, inputs = self._mode, self._case, self._inputs
        mode.check(case, inputs, verdict)
        if verdict.findings or inputs.profile != ORDINARY:
            return self._cut_down([finding for finding in verdict.findings if finding.category in _WRONG])
        pairs = self._run_call_by_call(verdict)
        verdict.findings += sorted(self._wrong_alone, key=_order)
        if not (pairs and self._is_each_judged):
            verdict.add(
                "inconclusive", "done", UNJUDGED, f"a call could not be judged alone{self._why_unjudged}"
            )
        if pairs and mode.subject and not self._wrong_alone:
            whole, parts = pairs[0]
            parts.runner, parts.role, found = "call by call", "baseline", Verdict("")
            mode.compare(case, inputs, found, Sides(mode.subject.run, mode.subject.run, False), whole, parts)
            verdict.findings += found.findings
            if self._is_each_judged:
                found.evidence.outputs.clear()  # They were compared only with Paddle's own.
                verdict.evidence.absorb(found.evidence)
                verdict.backward_skipped, verdict.figures["checked_call_by_call"] = (
                    found.backward_skipped,
                    True,
                )
        return None

    def _run_call_by_call(self, verdict: Verdict) -> list[_Pair]:
        """Judges each call alone. Gives each tested side's whole outcome, beside that of its calls."""
        subject, baseline = self._mode.subject, self._mode.rerun_baseline
        actual, expected = verdict.outcomes.get("subject"), verdict.outcomes.get("baseline")
        self._chain = chain = CallByCall(self._case, self._inputs)
        try:
            if subject is None or actual is None:
                raise Broken
            try:
                outputs = chain.forward(subject.run)
            except Broken:
                # The gradients are out of reach, but the calls so far can still be judged.
                for part in chain.parts:
                    self._judged(part.case, replace(part.inputs, upstream=None))
                raise
            pairs = [(actual, Outcome("", outputs, chain.backward(self._judged, outputs)))]
            # A reference is right by definition. Another way of running Paddle must add up too.
            if expected and expected.blame is not REFERENCE:
                chain = CallByCall(self._case, self._inputs)
                outputs = chain.forward(baseline)
                pairs.append((expected, Outcome("", outputs, chain.backward(baseline, outputs))))
            return pairs
        except Broken:
            self._is_each_judged = False
            return []

    def _judged(self, call: Case, inputs: Inputs) -> Outcome | None:
        """Checks one call alone, and gives the subject's outcome."""
        found, subject = Verdict(""), self._mode.subject
        if call.is_random and subject:
            # Its own domain shows what was drawn: a zero that a dropout is given would hide its mask.
            self._mode.check(call, call.source.draw(), found)
            outcome: Outcome | None = subject.run(call, inputs)
        else:
            self._mode.check(call, inputs, found)
            outcome = found.outcomes.get("subject")
        wrong = [finding for finding in found.findings if finding.category in _WRONG]
        self._is_each_judged &= found.category == "pass" or bool(wrong)
        if found.gravest and not wrong:
            self._why_unjudged = f": {found.gravest.message}"
        for finding in wrong:
            finding.statement = self._chain.name_of(call)
            name_call(finding, self._case.program, alone=True)
        self._wrong_alone += wrong
        return outcome

    def _cut_down(self, findings: list[Finding]) -> None:
        named: dict[tuple[str, str], str] = {}
        for finding in findings:
            kind = finding.category, finding.stage
            if finding.statement is None and kind not in named:
                named[kind] = first_failing_step(self._case, lambda part: self._fails(part, kind)).name  # noqa: B023
            finding.statement = finding.statement or named[kind]
            step = next(step for step in self._case.steps if step.name == finding.statement)
            # Alone, an in-place API may be judged by what it returns, which says nothing of a lost write.
            was_tried = self._is_each_judged and (step.target is None or step.api.name == SETITEM)
            name_call(finding, self._case.program, alone=False if was_tried else None)

    def _fails(self, part: Case, kind: tuple[str, str]) -> bool:
        found = Verdict("")
        self._mode.check(part, self._inputs, found)
        return any((finding.category, finding.stage) == kind for finding in found.findings)


def _kind_under_pattern(finding: Finding) -> tuple[str, str, str]:
    """A call sees some of its inputs frozen under either pattern that freezes the program's."""
    kind = finding.pattern.kind if finding.pattern else ""
    return finding.category, finding.stage, "input" if kind == "frozen" else kind


def _is_suspect(finding: Finding) -> bool:
    return finding.category in _WRONG or finding.symptom in (UNDEFINED, NEEDS_TORCH, "ill-conditioned")


def _order(finding: Finding) -> tuple[int, bool]:
    return finding.call.number if finding.call else 0, finding.stage.endswith("backward")


def _tensors(finding: Finding, pairs: list[_Pair]) -> list[list[Output | None]]:
    return [
        [
            ((side.gradients if finding.gradient else side.outputs) or {}).get(finding.tensor or "")
            for side in pair
        ]
        for pair in pairs
    ]


def _adds_up(finding: Finding, pairs: list[_Pair]) -> bool:
    """Whether the calls, run one by one, give this tensor as the whole program did."""
    return all(agree(whole, parts) for whole, parts in _tensors(finding, pairs))


def _is_accounted_for(finding: Finding, pairs: list[_Pair]) -> bool:
    """Whether the calls, run one by one, give nearly all of the error that the whole program has."""
    rest = finding.error.absolute / 10 if finding.error else 0.0

    def is_close(whole: Output | None, parts: Output | None) -> bool:
        if type(whole) is not HostTensor or type(parts) is not HostTensor or not whole.dtype.inexact:
            return False
        return whole.values.shape == parts.values.shape and np.allclose(
            whole.values, parts.values, 0, rest, True
        )

    return all(agree(whole, parts) or is_close(whole, parts) for whole, parts in _tensors(finding, pairs))


def _may_be_rounding(finding: Finding) -> bool:
    is_compared = finding.stage.startswith("compare") and finding.category != "paddle_bitwise"
    return is_compared and finding.symptom in _ROUNDING_MAY_EXPLAIN
