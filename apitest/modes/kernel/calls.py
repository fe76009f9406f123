"""The series of calls that a kernel is put through."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from apitest.cases.case import Case
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor
from apitest.core.verdict import FAILING, Verdict
from apitest.inputs.generate import Inputs, scattered_strides
from apitest.modes.kernel.judge import Judge
from apitest.runners.base import AFTER_THE_CALL
from apitest.runners.kernel import KernelRunner, Placement


class Step(NamedTuple):
    label: str
    values: Literal["first", "left", "other"]
    """The case's inputs; what the call before left in its tensors; or another draw."""
    placement: Placement


FIRST = Step("on the first call", "first", Placement())
_REPEATED = Step("on a repeated call", "left", Placement(kept=True))
_REFILLED = Step("with inputs refilled in place", "other", Placement(kept=True))
LATER = (
    _REPEATED,
    _REPEATED,
    _REFILLED,
    Step("with new, unaligned tensors", "first", Placement(awkward=True)),
    Step("under inference_mode", "other", Placement(inference=True)),
)
REPLAYS = tuple(
    step._replace(placement=replace(step.placement, inference=True)) for step in (FIRST, _REPEATED, _REFILLED)
)


class Calls:
    """Serves one case."""

    def __init__(self, case: Case, inputs: Inputs, judge: Judge, verdict: Verdict) -> None:
        self._case, self._judge, self._verdict = case, judge, verdict
        self._first = self._inputs = inputs
        self._other: Inputs | None = None
        self._last = Outcome("kernel")
        self._made: Counter[str] = Counter()

    def first(self, runner: KernelRunner) -> None:
        self._last = outcome = runner.run(self._case, self._first)
        self._made[runner.series] += 1
        self._judge.judge(self._first, outcome, self._verdict)

    def is_right_with_small_gaps(self, runner: KernelRunner) -> bool:
        """The first call again, where no tensor is mostly gaps."""
        tensors = [
            replace(tensor, strides=scattered_strides(tensor.values.shape))
            if tensor.is_mostly_gaps
            else tensor
            for tensor in self._first.tensors
        ]
        inputs, found = replace(self._first, tensors=tensors), Verdict("")
        self._judge.judge(inputs, runner.run(self._case, inputs), found)
        return not found.findings

    def more(self, runner: KernelRunner, steps: Sequence[Step], setting: str = "") -> bool:
        """Whether all of them were right."""
        for step in steps:
            self._inputs = inputs = self._inputs_for(step)
            if step.placement.inference:
                inputs = replace(inputs, upstream=None)
            self._last = outcome = runner.run(self._case, inputs, step.placement)
            found = Verdict("")
            self._judge.judge(inputs, outcome, found)
            # Another draw that happens to show nothing takes nothing away from the first.
            findings = [finding for finding in found.findings if finding.category != "inconclusive"]
            for finding in findings:
                finding.message = f"{setting}{step.label}: {finding.message}"
                finding.figures |= {"series": runner.series, "calls_before": self._made[runner.series]}
                if finding.category not in FAILING:
                    finding.category = "inconclusive"
            self._made[runner.series] += 1
            self._verdict.findings += findings
            if findings:
                return False
        return True

    def patterns(self, runner: KernelRunner, setting: str = "") -> bool:
        """Whether it is right with frozen inputs, with unused outputs and through a kept graph."""
        found = Verdict("")
        self._judge.judge_patterns(runner, self._first, found)
        for finding in found.findings:
            finding.message = setting + finding.message
        self._verdict.findings += found.findings
        self._verdict.evidence.absorb(found.evidence)
        return not found.findings

    def _inputs_for(self, step: Step) -> Inputs:
        if step.values == "first":
            return self._first
        if step.values == "other":
            self._other = self._other or self._case.source.reseeded(1).draw(self._first.profile)
            return self._other
        outputs = self._last.outputs or {}
        tensors = [
            before.holding(after.values)
            if type(after := outputs.get(slot.name + AFTER_THE_CALL)) is HostTensor
            else before
            for slot, before in zip(self._case.slots, self._inputs.tensors)
        ]
        return replace(self._inputs, tensors=tensors)
