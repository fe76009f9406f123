"""Check second derivatives: a mode checks the case whose results are the first gradients."""

from dataclasses import replace
from functools import partial

from apitest.cases.case import Case
from apitest.cases.second_order import second_order_of
from apitest.compare import nudges
from apitest.config.sites import name_call
from apitest.core.outcome import GRADIENT_SUFFIX, Outcome
from apitest.core.pattern import Pattern
from apitest.core.roles import REFERENCE
from apitest.core.sampling import spread
from apitest.core.verdict import FAILING, PADDLE_FAULTS, UNJUDGED, Finding, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode
from apitest.modes.patterns import PatternCheck
from apitest.programs.call_by_call import Broken, CallByCall, agree
from apitest.programs.cutting import first_failing_step
from apitest.runners.base import FrameworkRunner

_MOST_ALONE = 4
_LEAVES_ROOM = ("paddle_edge", "inconclusive", "pass_without_cinn")
"""After any other finding of the full backward pass, a second derivative could only repeat it."""


class SecondOrderCheck:
    def __init__(self, mode: Mode, case: Case, inputs: Inputs, first: Outcome | None) -> None:
        """`first` is the subject's outcome of `case` on `inputs`."""
        self._mode, self._case, self._inputs, self._first = mode, case, inputs, first

    def run(self, verdict: Verdict) -> None:
        if reason := self._why_not(verdict):
            verdict.figures["second_order_skipped"] = reason
            return
        # A pattern that fails at first order would only fail again.
        with_patterns = not any(finding.pattern for finding in verdict.findings)
        found = self._check(self._case, self._first, with_patterns)
        if not self._case.is_lone_call:
            self._look_into_program(found)
        verdict.findings += [finding.at_second_order() for finding in found.findings]
        verdict.evidence.second_derivatives |= found.evidence.gradients
        verdict.evidence.patterns |= {f"second-order {name}": None for name in found.evidence.patterns}
        verdict.figures["second_order"] = found.runners
        if precision := found.figures.get("finite_differences"):
            verdict.figures["second_order_finite_differences"] = precision

    def _why_not(self, verdict: Verdict) -> str | None:
        categories = [finding.category for finding in verdict.findings if finding.pattern is None]
        if not all(category in _LEAVES_ROOM for category in categories) or self._case.is_cut_short:
            return "the first order did not pass"
        if not (self._first and any((self._first.gradients or {}).values())):
            return "there is no gradient"
        return None

    def _check(self, case: Case, first: Outcome | None, with_patterns: bool = False) -> Verdict:
        found = Verdict("")
        if first is None or first.outputs is None or not any((first.gradients or {}).values()):
            return found
        if reason := _why_unsupported(case, self._inputs, first):
            found.add("unsupported", "inputs", "unsupported", reason)
            return found
        second, inputs = second_order_of(case, self._inputs, first.outputs)
        if not second.upstream_slots or not second.differentiated:
            return found
        self._mode.check_second_order(second, inputs, found)
        found.findings = [finding for finding in found.findings if not self._was_judged(finding, first)]
        if with_patterns and not found.findings and (full := found.outcomes.get("subject")):
            self._try_patterns(second, inputs, full, found)
        return found

    def _was_judged(self, finding: Finding, first: Outcome) -> bool:
        """Whether it is about a first gradient that `create_graph` has not changed.

        That one has passed under the rules for gradients, which allow for kinks. Here it is a result.
        """
        if finding.stage != "compare forward" or not (finding.proof and (path := finding.tensor)):
            return False
        passed = (first.gradients or {}).get(path.removesuffix(GRADIENT_SUFFIX))
        actual, expected = finding.proof.actual, finding.proof.expected
        if not agree(actual.outputs.get(path), passed):
            return False
        if expected.blame is REFERENCE:
            return True
        baseline = self._mode.rerun_baseline(self._case, self._inputs)
        gradients = (baseline.gradients if baseline else None) or {}
        return agree(expected.outputs.get(path), gradients.get(path.removesuffix(GRADIENT_SUFFIX)))

    def _try_patterns(self, case: Case, inputs: Inputs, full: Outcome, found: Verdict) -> None:
        """A double-gradient kernel has a branch for each of its inputs that may be absent."""
        mode, subject = self._mode, self._mode.subject
        if not (mode.tries_patterns and isinstance(subject, FrameworkRunner)) or full.gradients is None:
            return
        check, may_compile = PatternCheck(mode, subject.run, mode.measure), mode.settings.values == "all"
        alone = spread(case.differentiated, _MOST_ALONE)
        used = [Pattern("output", slot.name + GRADIENT_SUFFIX) for slot in alone if len(alone) > 1]
        for pattern in (*used, Pattern("twice")):
            if subject.tries(pattern, may_compile):
                check.check(case, replace(inputs, pattern=pattern), full, found)
        for slot in alone:
            if subject.tries(pattern := Pattern("input", slot.name), may_compile):
                # A frozen input has no first gradient, so the expected value has none of it either.
                part = replace(case, differentiated=[slot])
                if not (whole := subject.run(part, inputs)).failure:
                    check.check(part, replace(inputs, pattern=pattern), whole, found)

    def _look_into_program(self, found: Verdict) -> None:
        """Blames the calls that are wrong alone. If none is, their rounding may have added up."""
        doubts = [f for f in found.findings if f.category in PADDLE_FAULTS or f.symptom == UNJUDGED]
        if not doubts or found.has_symptom("cuda", "oom"):
            return
        alone = self._check_each_call(with_patterns=any(finding.pattern for finding in doubts))
        others = [finding for finding in found.findings if finding not in doubts]
        if wrong := [finding for finding in alone.findings if finding.category in PADDLE_FAULTS]:
            found.findings = wrong + others
        elif all(finding.symptom == UNJUDGED for finding in doubts):
            found.findings = alone.findings + others
            found.evidence.absorb(alone.evidence)
        elif not alone.findings and all(map(_may_be_rounding, doubts)) and self._is_right_in_float64():
            found.findings = others
        else:
            self._name_calls(doubts)

    def _check_each_call(self, with_patterns: bool) -> Verdict:
        """On the values that it gets in the program."""
        subject, chain, found = self._mode.subject, CallByCall(self._case, self._inputs), Verdict("")
        assert subject
        try:
            chain.forward(subject.run)
        except Broken:
            found.add("inconclusive", "compare backward", UNJUDGED, "a call could not be run alone")
        for part in chain.parts:
            inputs = replace(part.inputs, upstream=part.case.source.draw().upstream)
            first = subject.run(part.case, inputs)
            check = SecondOrderCheck(self._mode, part.case, inputs, first)
            alone = check._check(part.case, first, with_patterns)
            for finding in alone.findings:
                finding.statement = part.step.name
                name_call(
                    finding, self._case.program, alone=True if finding.category in PADDLE_FAULTS else None
                )
            found.findings += alone.findings
            names = [f"{name} in {part.step.name}" for name in alone.evidence.gradients]
            found.evidence.gradients |= dict.fromkeys(names)
        return found

    def _is_right_in_float64(self) -> bool:
        assert self._first and self._first.outputs
        case, inputs = second_order_of(self._case, self._inputs, self._first.outputs)
        found = Verdict("")
        self._mode.check_second_order(case, nudges.altered(case, inputs, None, widen=True), found)
        return bool(found.evidence.gradients) and not any(finding.gradient for finding in found.findings)

    def _name_calls(self, findings: list[Finding]) -> None:
        """Names the first call with which a second derivative goes wrong."""
        subject, named = self._mode.subject, dict[tuple[str, bool], str]()
        assert subject

        def fails(category: str, with_patterns: bool, part: Case) -> bool:
            found = self._check(part, subject.run(part, self._inputs), with_patterns)
            return any(other.category == category for other in found.findings)

        for finding in findings:
            if finding.category in FAILING and finding.statement is None:
                kind = finding.category, finding.pattern is not None
                if kind not in named:
                    named[kind] = first_failing_step(self._case, partial(fails, *kind)).name
                finding.statement = named[kind]


def _may_be_rounding(finding: Finding) -> bool:
    dispute = finding.proof.dispute if finding.proof else None
    return dispute is not None and dispute.judged and finding.pattern is None and dispute.is_marginal()


def _why_unsupported(case: Case, inputs: Inputs, first: Outcome) -> str | None:
    tensors = [*inputs.tensors, *(first.outputs or {}).values()]
    if any(getattr(tensor, "sparse", None) for tensor in tensors):
        return "sparse tensors have none"
    if step := next((step for step in case.steps if step.api.differentiates), None):
        return f"the result of {step.api.name} is made of gradients already"
    return None
