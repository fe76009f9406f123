"""Check gradients by finite differences: of the user's own code, and where a reference has no second one."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.compare import nudges
from apitest.compare.describe import worst_first
from apitest.compare.differences import Differences, slack_of
from apitest.compare.sides import Rerun
from apitest.compare.tolerance import scale_of
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor
from apitest.core.verdict import UNJUDGED, Finding, Verdict
from apitest.inputs.draw import Slot
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes.base import note_failures
from apitest.runners.base import AFTER_THE_CALL, Results
from apitest.runners.dygraph import DygraphRunner

_MOST_SUSPECTS = 3


class OwnCodeRunner(DygraphRunner):
    detached: Collection[str] = ()
    """The results of the latest run that are openly without a gradient, beside others that have one."""

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        results = super().forward(case, inputs, tensors, outcome)
        stopped = {path: out.stop_gradient for path, out in results.items() if self.is_tensor(out)}
        has_none = all(stopped.values())
        self.detached = [
            path for path in stopped if stopped[path] and (not has_none or path.endswith(AFTER_THE_CALL))
        ]
        return results


def check_own_code(case: Case, inputs: Inputs, runner: OwnCodeRunner, verdict: Verdict) -> None:
    """For a lone call. Edge values are only run: they lie on kinks and poles on purpose."""
    actual = runner.run(case, inputs)
    note_failures(verdict, actual)
    if actual.failure or inputs.profile != ORDINARY:
        return
    note_unchecked_results(case, verdict)
    check_by_differences(case, inputs, runner.run, actual, verdict, runner.detached)


def note_unchecked_results(case: Case, verdict: Verdict) -> None:
    names = ", ".join(dict.fromkeys(step.api.name for step in case.steps if step.spec.lacks_reference))
    verdict.figures["not_checked"] = f"the forward values of {names}: there is no reference"


def check_by_differences(
    case: Case, inputs: Inputs, run: Rerun, actual: Outcome, verdict: Verdict, constant: Collection[str] = ()
) -> None:
    """`actual` is what `run` gave on `inputs`."""
    slots = [slot for slot in case.slots if inputs.wants_gradient(slot) and slot.size]
    if not (slots and actual.outputs and inputs.flowing(actual.outputs)):
        return _unjudged(verdict, "there is no reference, and no gradient to check by finite differences")
    case.enter("compare")
    native = Differences(case, inputs, run, constant)
    wide = _widest(case, inputs, run, constant) or native
    if not (wide.has_run and wide.shows_something):
        return _unjudged(verdict, "no result is finite, so finite differences show nothing")
    verdict.backward_skipped = None
    for slot in slots:
        if not slot.domain.smooth or inputs.tensors[slot.index].sparse:
            _unjudged(
                verdict, f"{slot.name} is sparse or not smooth. If it has no gradient, list it in `constants`"
            )
            continue
        result = wide.check(slot)
        if result is True and wide is not native:
            result = _check_in_own_dtype(slot, native, wide)
        if isinstance(result, Finding):
            verdict.findings.append(result)
        elif not result:
            _unjudged(verdict, f"finite differences are too coarse to judge the gradient of {slot.name}")
        if result:
            verdict.evidence.note(inputs.profile, slot.name, is_gradient=True)
    verdict.figures["finite_differences"] = wide.precision(slots[0]).name
    return None


def refutes_reference(case: Case, inputs: Inputs, run: Rerun, findings: list[Finding]) -> bool:
    """Whether, in each of these differences, the reference's value is not the subject's own slope."""
    disputes = [finding.proof.dispute for finding in findings if finding.gradient and finding.proof]
    if not (disputes and all(disputes)):
        return False
    differences = _widest(case, inputs, run) or Differences(case, inputs, run)
    slots = {slot.name: slot for slot in case.slots}
    return differences.has_run and all(
        differences.refutes(slots[found.name], found.index[worst_first(found)[0]], found.target)
        for found in disputes
    )


def _widest(case: Case, inputs: Inputs, run: Rerun, constant: Collection[str] = ()) -> Differences | None:
    """In float64 if the code runs in it, or else in float32. None if neither is wider than the inputs."""
    for widened in (nudges.altered(case, inputs, None, widen=True), inputs.at_least_single()):
        if _dtypes(widened.tensors) == _dtypes(inputs.tensors):
            continue
        # Code may cast its results, and an upstream gradient must have their dtype.
        widened = replace(widened, upstream=lambda outputs: _in_dtypes_of(outputs, inputs))
        if (differences := Differences(case, widened, run, constant)).has_run:
            return differences
    return None


def _dtypes(tensors: list[HostTensor]) -> list[str]:
    return [tensor.dtype.name for tensor in tensors]


def _in_dtypes_of(outputs: dict[str, Any], inputs: Inputs) -> dict[str, HostTensor]:
    return {path: gradient.cast(outputs[path].dtype) for path, gradient in inputs.flowing(outputs).items()}


def _check_in_own_dtype(slot: Slot, native: Differences, wide: Differences) -> Finding | bool:
    """The wide gradient is right. The line's own dtype may take other code, and give another."""
    ours, right = native.gradient(slot), wide.gradient(slot)
    if ours.shape != right.shape:
        return native.check(slot)
    allowed = slack_of(native.precision(slot)) * np.maximum(np.abs(right), scale_of(right))
    if scale_of(right) < 1e-12:
        allowed += 32 * native.precision(slot).eps
    excess = np.where(np.isfinite(right), np.nan_to_num(np.abs(ours - right) - allowed, nan=np.inf), 0)
    if not (count := np.count_nonzero(excess > 0)) or not native.shows_something:
        return not count
    result = native.check(slot, list(np.argsort(-excess)[: min(count, _MOST_SUSPECTS)]))
    # A few elements may lie on a kink, or have lost their digits.
    return result or bool(2 * count <= slot.size)


def _unjudged(verdict: Verdict, message: str) -> None:
    verdict.add("inconclusive", "compare backward", UNJUDGED, message)
