"""Judge a call that the reference refuses. That torch refuses it proves nothing by itself."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from apitest.cases.case import Case
from apitest.config.call import find
from apitest.config.dimensions import is_axis_keyword
from apitest.core.outcome import Failure, Outcome
from apitest.core.roles import PADDLE, REFERENCE
from apitest.core.tensors import same_results
from apitest.core.verdict import ACCEPTED, Finding, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode
from apitest.runners import new_memory, padding
from apitest.runners.base import is_device_assert

if TYPE_CHECKING:
    from apitest.runners.reference import ReferenceRunner

_SMALL = 1 << 20
"""In elements. With inputs this small, a failed allocation may be Paddle's way to reject a negative size."""
_ENDS_THE_CASE = ("cuda", "overrun", "oom")


class InvalidCallCheck:
    """Corrects the findings that a mode has made, where they take an invalid call for a valid one."""

    def __init__(self, mode: Mode) -> None:
        self._mode, self._is_expected = mode, mode.settings.invalid

    def run(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        if not (self._is_expected or self._mode.has_reference):
            return
        sides = [outcome for outcome in verdict.outcomes.values() if outcome.blame is PADDLE]
        if not sides or not (refusal := self._refusal(case, inputs, verdict, sides)):
            return
        stopped = [side for side in sides if side.outputs is None]
        if not all(_rejects(case, side) for side in stopped):
            return
        if len(stopped) == len(sides):
            for error in verdict.findings:
                error.category = "both_error"
            return
        ran = next(side for side in sides if side.outputs is not None)
        if ran.failure and ran.failure.kind in _ENDS_THE_CASE:
            verdict.spoils_worker = True
        elif finding := self._proof(case, inputs, ran, refusal):
            finding.runner, finding.role, finding.statement = ran.runner, ran.role, refusal.statement
            verdict.findings, verdict.spoils_worker = [finding], True
        elif self._is_expected:
            message = f"only the reference refuses the call, which proves nothing: {refusal.message}"
            verdict.findings = [Finding("inconclusive", refusal.stage, "stricter-reference", message)]
            verdict.spoils_worker = True

    def _refusal(self, case: Case, inputs: Inputs, verdict: Verdict, sides: list[Outcome]) -> Failure | None:
        outcome = next((side for side in verdict.outcomes.values() if side.blame is REFERENCE), None)
        if outcome is None:
            if not (self._is_expected or all(_rejects(case, side) for side in sides)):
                return None
            outcome = self._reference.run(case, replace(inputs, upstream=None))
        failure = outcome.failure
        return failure if failure and failure.kind == "error" and outcome.outputs is None else None

    @cached_property
    def _reference(self) -> "ReferenceRunner":
        """On the CPU, as an assertion may have put the device out of use."""
        # Imported late: most modes never need torch.
        from apitest.runners.reference import ReferenceRunner

        return ReferenceRunner("cpu")

    def _proof(self, case: Case, inputs: Inputs, ran: Outcome, refusal: Failure) -> Finding | None:
        """That Paddle should not have run it."""
        stage = f"{ran.runner} forward"
        has_empty_input = not all(slot.size for slot in case.slots)
        if has_empty_input and not any(result.values.size for result in ran.output_tensors()):
            return None
        if rule := _broken_rule(case, refusal):
            return Finding("paddle_unchecked", stage, ACCEPTED, f"Paddle ran an invalid call: {rule}")
        if self._reads_other_memory(case, inputs, ran):
            message = "Paddle ran an invalid call, and its result comes from memory outside its inputs"
            return Finding(
                "paddle_unchecked", stage, "outside", f"{message}\nThe reference: {refusal.message}"
            )
        return None

    def _reads_other_memory(self, case: Case, inputs: Inputs, ran: Outcome) -> bool:
        """Whether the result changes with what new memory, and the padding after each tensor, hold."""
        if case.is_uninitialised or new_memory.current_fill() is None:
            return False
        run = self._mode.rerun_baseline if ran.role == "baseline" else self._mode.tested_runner().run
        with new_memory.filled_with(new_memory.FINITE), padding.other_patterns():
            again = run(case, replace(inputs, upstream=None))
        is_steady = self._mode.settings.device == "cpu"  # Elsewhere atomic sums differ from run to run.
        if not (is_steady and again and again.outputs and ran.outputs):
            return False
        return not same_results(ran.outputs, again.outputs)


def _rejects(case: Case, outcome: Outcome) -> bool:
    if outcome.outputs is not None or (failure := outcome.failure) is None:
        return False
    if failure.kind == "oom":
        return case.input_size < _SMALL
    return failure.kind == "error" or is_device_assert(failure)


def _broken_rule(case: Case, refusal: Failure) -> str | None:
    if refusal.rule:
        return refusal.rule
    step = next((step for step in case.steps if step.name == refusal.statement), case.steps[-1])
    if not (refusal.is_index_error and step.slots):
        return None
    rank = max(1, *(slot.ndim for slot in step.slots))
    for name, value in step.arguments.items():
        if is_axis_keyword(name) and any(not -rank <= axis < rank for axis in find(int, value)):
            return f"{name} is {value}, which is out of range for {rank} dimensions"
    return None
