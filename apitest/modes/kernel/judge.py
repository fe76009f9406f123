"""Hold a kernel's calls to the float64 reference."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.compare.outcomes import Sides
from apitest.core.outcome import Outcome
from apitest.core.roles import KERNEL
from apitest.core.tensors import HostTensor, same_results
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs, same_values
from apitest.modes.base import Mode, cannot_go_on, note_failures
from apitest.runners.kernel import KernelOutcome
from apitest.runners.reference import ReferenceRunner

WRONG = KERNEL.wrong


class Judge:
    """Serves one case. A result with the very bits of one that has passed needs no second look."""

    def __init__(self, mode: Mode, reference: ReferenceRunner, case: Case) -> None:
        self._mode, self._reference, self._case = mode, reference, case
        self._passed: list[tuple[Inputs, Outcome]] = []

    def judge(self, inputs: Inputs, actual: KernelOutcome, verdict: Verdict) -> None:
        for symptom, message in actual.breaches:
            verdict.add(WRONG, "compare memory", symptom, message)
        if any(same_values(inputs, seen) and _repeats(actual, passed) for seen, passed in self._passed):
            return
        outcomes: list[Outcome] = [actual]
        if not cannot_go_on(actual):
            outcomes.append(expected := self._expected(inputs))
            sides = Sides(_not_in_float64, self._reference.run, trusted=True)
            self._mode.compare(self._case, inputs, verdict, sides, actual, expected)
        note_failures(verdict, *outcomes)
        if not verdict.findings:
            self._passed.append((inputs, actual))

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


def _not_in_float64(case: Case, inputs: Inputs) -> Outcome:
    """The comparator would take finite differences in float64, which a kernel may misread as its own type."""
    return Outcome("kernel")


def _repeats(actual: Outcome, passed: Outcome) -> bool:
    if actual.failure or not same_results(actual.outputs, passed.outputs):
        return False
    return actual.gradients is None or same_results(actual.gradients, passed.gradients)
