"""Compare two outcomes: structure, shapes and dtypes, then values."""

import cmath
from dataclasses import replace
from operator import attrgetter

import numpy as np

from apitest.cases.case import Case
from apitest.compare import diagnose, screen
from apitest.compare.arbiter import settle
from apitest.compare.describe import describe, error_size
from apitest.compare.dispute import Dispute
from apitest.compare.errors.conditioning import settle_flips
from apitest.compare.errors.float64 import excuse_exact_results
from apitest.compare.inquiry import Inquiry
from apitest.compare.proof import Proof
from apitest.compare.sides import Sides
from apitest.compare.tolerance import Override
from apitest.core.dtypes import DTYPES, DType
from apitest.core.outcome import Outcome, Output, label
from apitest.core.tensors import HostTensor
from apitest.core.verdict import Finding, Verdict
from apitest.inputs.generate import ORDINARY, Inputs

UNDEFINED = "undefined-values"
"""The symptom of a program whose values could not be compared."""


class Comparison:
    """Adds to a verdict a finding for each way in which `actual` differs from `expected`."""

    def __init__(
        self, case: Case, inputs: Inputs, sides: Sides, override: Override | None, verdict: Verdict
    ) -> None:
        self._case, self._inputs, self._sides = case, inputs, sides
        self._override, self._verdict = override, verdict
        self._disputes: list[Dispute] = []
        settings = [slot.dtype for slot in case.slots if slot.domain.plain]
        self._floor = _coarser(sides.coarsest or DTYPES["float64"], *settings)
        """No tensor is held to a finer precision than this."""

    def run(self, actual: Outcome, expected: Outcome, values: bool = True) -> None:
        """With `values` off, only what is defined of a random result is compared: its form."""
        self._names = (actual.runner, expected.runner)
        self._outcomes, self._category = (actual, expected), self._sides.category or actual.blame.wrong
        self._values = values and not self._case.is_uninitialised
        if actual.outputs is None or expected.outputs is None:
            return
        self._case.enter("compare")
        findings_before = len(self._verdict.findings)
        if not self._compare_outputs(actual.outputs, expected.outputs):
            self._verdict.backward_skipped = "the outputs differ in form"
        elif all(type(output) is HostTensor and output.python for output in expected.outputs.values()):
            self._verdict.backward_skipped = "the result is not a tensor"
        else:
            self._compare_gradients(actual, expected)
        if self._disputes:
            self._decide(expected)
        if len(self._verdict.findings) > findings_before:
            return
        if self._values:
            self._note_if_blind(expected)
        elif not (values and self._case.is_lone_call):
            message = "a call gives random or uninitialised values, so the results were compared only in form"
            self._verdict.add("inconclusive", "compare forward", UNDEFINED, message)

    def _fail(
        self, name: str | None, is_gradient: bool, symptom: str, message: str, category: str = ""
    ) -> Finding:
        actual, expected = self._outcomes
        finding = Finding(
            category or self._category,
            "compare backward" if is_gradient else "compare forward",
            symptom,
            message,
            runner=actual.runner,
            role=actual.role,
            tensor=name,
            gradient=is_gradient,
            proof=Proof(self._case, self._inputs, actual, expected, override=self._override),
        )
        self._verdict.findings.append(finding)
        return finding

    def _differ(self, name: str | None, is_gradient: bool, what: str, ours: object, theirs: object) -> bool:
        subject, baseline = self._names
        where = label(name or "the result", is_gradient)
        self._fail(name, is_gradient, what, f"{where}: {what} is {ours} in {subject}, {theirs} in {baseline}")
        return False

    def _compare_outputs(self, actual: dict[str, Output], expected: dict[str, Output]) -> bool:
        if list(actual) != list(expected):
            return self._differ(None, False, "structure", _outline(actual), _outline(expected))
        return all([self._compare(path, False, actual[path], expected[path]) for path in actual])  # noqa: C419

    def _compare_gradients(self, actual: Outcome, expected: Outcome) -> None:
        if actual.gradients is None or expected.gradients is None:
            return
        if self._values or self._case.is_uninitialised:
            self._verdict.backward_skipped = "no output depends differentiably on an input"
        # A gradient that came through a narrow output has been rounded like it.
        outputs = [out for out in (actual.outputs or {}).values() if type(out) is HostTensor]
        self._floor = _coarser(self._floor, *[out.dtype for out in outputs if out.dtype.itemsize > 1])
        for name, ours in actual.gradients.items():
            theirs = expected.gradients[name]
            if (either := ours or theirs) is None:
                continue
            if self._values:
                self._verdict.backward_skipped = None
            # No gradient at all is one way of saying zero.
            zeros = either if ours and theirs else either.holding(np.zeros_like(either.values))
            disputes_before = len(self._disputes)
            self._compare(name, True, ours or zeros, theirs or zeros)
            if ours is None and len(self._disputes) > disputes_before:
                self._disputes[-1].symptom = "missing"

    def _compare(self, name: str, is_gradient: bool, actual: Output, expected: Output) -> bool:
        """False if the two differ in form. Differing values are left in `_disputes`."""
        if isinstance(actual, str) or isinstance(expected, str):
            same = isinstance(actual, str) and isinstance(expected, str) and actual == expected
            self._verdict.evidence.note(self._inputs.profile, name, is_gradient)
            return same or self._differ(name, is_gradient, "structure", _kind(actual), _kind(expected))
        sides = self._sides
        # A graph can return a Python number only as a tensor.
        if actual.python != expected.python and sides.trusted:
            return self._differ(name, is_gradient, "structure", _kind(actual), _kind(expected))
        if actual.python != expected.python and actual.values.size == expected.values.size == 1:
            expected = expected.holding(expected.values.reshape(actual.values.shape))
        if actual.values.shape != expected.values.shape:
            return self._differ(
                name, is_gradient, "shape", list(actual.values.shape), list(expected.values.shape)
            )
        precision = actual.dtype
        if actual.dtype is not expected.dtype:
            loosely_typed = actual.python or expected.python or (sides.coarsest and sides.trusted)
            if not loosely_typed or actual.dtype.kind != expected.dtype.kind:
                return self._differ(name, is_gradient, "dtype", actual.dtype.name, expected.dtype.name)
            precision = _coarser(actual.dtype, expected.dtype)
            expected = expected.cast(actual.dtype)
        if self._values or (self._case.is_uninitialised and self._case.is_lone_call):
            self._verdict.evidence.note(self._inputs.profile, name, is_gradient)
        if self._values:
            self._screen(name, is_gradient, actual, expected, precision)
        return True

    def _screen(
        self, name: str, is_gradient: bool, actual: HostTensor, expected: HostTensor, precision: DType
    ) -> None:
        coarsest = self._sides.coarsest
        is_exact = not precision.inexact or (self._case.is_exact and not is_gradient and not coarsest)
        negotiable = False
        if self._override and precision.inexact:
            index = screen.breaking(self._override, actual.values, expected.values)
        elif is_exact:
            index = screen.unequal(actual.values, expected.values)
        else:
            precision = _coarser(precision, self._floor)
            index, worst = screen.beyond_rounding(actual.values, expected.values, precision)
            negotiable = True
            if worst > self._verdict.figures.get("relative_error", 0):
                self._verdict.figures["relative_error"] = float(f"{worst:.3g}")
        if index.size:
            self._disputes.append(Dispute(name, is_gradient, actual, expected, precision, index))
            self._disputes[-1].judged = negotiable

    def _decide(self, expected: Outcome) -> None:
        case, inputs, sides = self._case, self._inputs, self._sides
        inquiry = Inquiry(case, inputs, expected, sides, [d for d in self._disputes if d.judged])
        settle(inquiry)
        if not sides.tests_baseline:
            excuse_exact_results(inquiry)
        if case.thorough and not case.is_lone_call and not case.is_exact:
            settle_flips(replace(inquiry, disputes=[d for d in self._disputes if not d.dtype.inexact]))
        self._verdict.figures["arbitrated"] = True
        diagnosed = not case.thorough
        for dispute in self._disputes:
            if not dispute.index.size:
                if dispute.uncertain * 2 > dispute.actual.size:
                    message = f"{label(dispute.name, dispute.is_gradient)} is too ill-conditioned to judge"
                    self._fail(dispute.name, dispute.is_gradient, "ill-conditioned", message, "inconclusive")
                continue
            symptom, message, figures = describe(dispute, self._names, case, inputs)
            if not diagnosed:
                diagnosed = True
                if scalar := diagnose.rounded_scalar(dispute, inquiry):
                    symptom = "float32-scalar"
                    message += f"\n  this is the result that {scalar} rounded to float32 would give"
                elif diagnose.clipped_logits(dispute, inquiry):
                    figures["diagnosis"] = f"logits are clipped at {diagnose.CLIP} below the largest"
                    message += f"\n  this is the result if {figures['diagnosis']}"
                elif dispute.is_gradient and not case.is_random:
                    slope = diagnose.finite_difference(dispute, inquiry, self._names)
                    message += f"\n{slope}" if slope else ""
            is_bitwise = self._override and self._override.bitwise and self._category == "paddle_accuracy"
            category = "paddle_bitwise" if is_bitwise and dispute.dtype.inexact else ""
            finding = self._fail(dispute.name, dispute.is_gradient, symptom, message, category)
            finding.figures, finding.error, finding.proof.dispute = figures, error_size(dispute), dispute

    def _note_if_blind(self, expected: Outcome) -> None:
        # With no elements to go on, or none to compute, NaN is the whole of the right answer.
        is_empty = not all(slot.size for slot in self._case.slots)
        if self._inputs.profile != ORDINARY or is_empty:
            return
        if not self._case.is_lone_call and self._case.slots and _is_constant(expected):
            message = "every result is empty or holds one value throughout, and every gradient is zero"
            self._fail(None, False, "constant", message, "inconclusive")
            return
        if self._case.is_exact:
            return
        for is_gradient, results in enumerate((expected.outputs, expected.gradients)):
            tensors = [t for t in (results or {}).values() if type(t) is HostTensor and t.values.size]
            if tensors and all(map(_shows_nothing, tensors)):
                message = (
                    f"every {'gradient' if is_gradient else 'output'} is NaN or has overflowed, on both sides"
                )
                self._fail(None, bool(is_gradient), "all-nan", message, "inconclusive")
                return


def _coarser(*dtypes: DType) -> DType:
    return max(dtypes, key=attrgetter("eps"))


def _is_constant(outcome: Outcome) -> bool:
    """As when a program saturates or masks all that it has computed. One number alone may be any, but 0."""
    outputs = [output.values for output in (outcome.outputs or {}).values() if type(output) is HostTensor]
    if any(gradient and gradient.values.any() for gradient in (outcome.gradients or {}).values()):
        return False
    return all(
        not values.any() or (values.size > 1 and (values == values.flat[0]).all()) for values in outputs
    )


def _shows_nothing(tensor: HostTensor) -> bool:
    if cmath.isfinite(tensor.values.item(0)):
        return False
    return not (
        np.isfinite(tensor.values) if tensor.dtype.name == "float16" else ~np.isnan(tensor.values)
    ).any()


def _kind(output: Output) -> str:
    if isinstance(output, str):
        return output[:60]
    return (
        f"{'Python ' + output.dtype.kind if output.python else output.dtype.name} {list(output.values.shape)}"
    )


def _outline(outputs: dict[str, Output]) -> str:
    shown = [f"{path}: {_kind(output)}" for path, output in list(outputs.items())[:6]]
    return "{" + ", ".join(shown) + (f", and {len(outputs) - 6} more" if len(outputs) > 6 else "") + "}"
