"""Hold a kernel's calls to the float64 reference."""

from dataclasses import replace
from functools import partial

from apitest.cases.case import Case
from apitest.compare.sides import Sides
from apitest.core.outcome import Outcome, Output
from apitest.core.roles import KERNEL, REFERENCE
from apitest.core.tensors import HostTensor, same_results
from apitest.core.verdict import FAILING, Evidence, Finding, Verdict
from apitest.inputs.generate import Inputs, same_values
from apitest.inputs.profiles import PROFILES
from apitest.kernels.declaration import Kernel
from apitest.modes.base import Mode, cannot_go_on, note_failures
from apitest.modes.patterns import PatternCheck
from apitest.runners.kernel import KernelOutcome, KernelRunner
from apitest.runners.reference import ReferenceRunner

WRONG = KERNEL.wrong


class Judge:
    """Serves one case. A result with the very bits of one that has passed needs no second look."""

    def __init__(self, mode: Mode, reference: ReferenceRunner, case: Case, kernel: Kernel) -> None:
        self._mode, self._reference, self._case, self._kernel = mode, reference, case, kernel
        self._passed: list[tuple[Inputs, Outcome]] = []

    def judge(self, inputs: Inputs, actual: KernelOutcome, verdict: Verdict) -> None:
        verdict.findings += _breaches(actual)
        if any(same_values(inputs, seen) and _repeats(actual, passed) for seen, passed in self._passed):
            return
        outcomes: list[Outcome] = [actual]
        if not cannot_go_on(actual):
            outcomes.append(expected := self._expected(inputs))
            self._judge_values(inputs, actual, expected, verdict)
        note_failures(verdict, *outcomes)
        if not verdict.findings:
            self._passed.append((inputs, actual))

    def judge_patterns(self, runner: KernelRunner, inputs: Inputs, verdict: Verdict) -> None:
        def run(case: Case, inputs: Inputs) -> Outcome:
            outcome = runner.run(case, inputs)
            if inputs.pattern:
                verdict.findings += [finding.under(inputs.pattern) for finding in _breaches(outcome)]
            return outcome

        if inputs.upstream:
            check = PatternCheck(self._mode, run, measure=self._reference.run)
            is_chosen = partial(runner.tries, may_compile=True)
            check.check_all(self._case, inputs, runner.run(self._case, inputs), verdict, is_chosen)

    def _judge_values(self, inputs: Inputs, actual: Outcome, expected: Outcome, verdict: Verdict) -> None:
        found = replace(verdict, findings=[], evidence=Evidence())
        self._compare(inputs, actual, expected, found)
        if found.category not in FAILING and not self._kernel.rounds_midway:
            found.findings += self._lost_in_half_precision(inputs, actual, expected)
        if found.category in FAILING and self._is_out_of_range(inputs, expected):
            message = "these values overflow or underflow in the reference too, unless it runs in float64"
            return verdict.add(REFERENCE.wrong, "compare forward", "out-of-range", message)
        verdict.findings += found.findings
        verdict.evidence.absorb(found.evidence)
        verdict.backward_skipped = found.backward_skipped

    def _compare(self, inputs: Inputs, actual: Outcome, expected: Outcome, verdict: Verdict) -> Verdict:
        sides = Sides(_not_in_float64, self._reference.run, trusted=True)
        self._mode.compare(self._case, inputs, verdict, sides, actual, expected)
        return verdict

    def _lost_in_half_precision(self, inputs: Inputs, actual: Outcome, expected: Outcome) -> list[Finding]:
        """A float32 result promises float32's digits, so the half inputs behind it count as exact."""
        if not (any(t.is_below_single for t in inputs.tensors) and actual.outputs and expected.outputs):
            return []
        paths = [path for path, output in actual.outputs.items() if _is_single_or_double(output)]
        if not paths:
            return []
        ours, theirs = (
            replace(side, outputs={path: (side.outputs or {})[path] for path in paths}, gradients=None)
            for side in (actual, expected)
        )
        found = self._compare(replace(inputs, upstream=None).at_least_single(), ours, theirs, Verdict(""))
        wrong = [finding for finding in found.findings if finding.category in FAILING]
        for finding in wrong:
            finding.message += "\n  it has only half precision's digits: widen before computing"
        return wrong

    def _is_out_of_range(self, inputs: Inputs, expected: Outcome) -> bool:
        """Whether a profile has scaled the inputs beyond what the reference can handle in float32."""
        if inputs.profile not in PROFILES or not PROFILES[inputs.profile].scales:
            return False
        single = self._reference.run(self._case, inputs.at_least_single())
        single.outputs = self._narrowed(single.outputs, expected.outputs)
        single.gradients = self._narrowed(single.gradients, expected.gradients)
        return self._compare(inputs, single, expected, Verdict("")).category in FAILING

    def _expected(self, inputs: Inputs) -> Outcome:
        """The float64 result, in the dtypes that the reference gives: its own error excuses nothing."""
        native = self._reference.run(self._case, inputs)
        if native.failure:
            return native
        wide = self._reference.run(self._case, inputs.changed(lambda _, tensor: tensor.widened()))
        if failure := wide.failure:
            return replace(wide, failure=replace(failure, message=f"in float64: {failure.message}"))
        # An exact kernel must repeat the reference's own roundings.
        outputs = (
            native.outputs if self._case.step.spec.exact else self._narrowed(wide.outputs, native.outputs)
        )
        return replace(native, outputs=outputs, gradients=self._narrowed(wide.gradients, native.gradients))

    def _narrowed(self, wide: dict | None, native: dict | None) -> dict | None:
        if wide is None or native is None:
            return None
        return {name: self._narrow(wide[name], result) for name, result in native.items()}

    def _narrow(self, wide: object, native: object) -> object:
        if type(wide) is not HostTensor or type(native) is not HostTensor or not native.dtype.inexact:
            return native
        return native.holding(native.dtype.nearest(wide.values))


def _breaches(outcome: KernelOutcome) -> list[Finding]:
    return [Finding(WRONG, "compare memory", symptom, message) for symptom, message in outcome.breaches]


def _is_single_or_double(output: Output) -> bool:
    return type(output) is HostTensor and output.dtype.inexact and not output.is_below_single


def _not_in_float64(case: Case, inputs: Inputs) -> Outcome:
    """The comparator would take finite differences in float64, which a kernel may misread as its own type."""
    return Outcome("kernel")


def _repeats(actual: Outcome, passed: Outcome) -> bool:
    if actual.failure or not same_results(actual.outputs, passed.outputs):
        return False
    return actual.gradients is None or same_results(actual.gradients, passed.gradients)
