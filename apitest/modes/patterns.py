"""Try backward as people really use it: with frozen inputs, with unused outputs, and twice.

The runner's own full backward pass is the expected value, so this needs no reference.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from apitest.cases.case import Case
from apitest.compare.sides import Rerun, Sides
from apitest.core.outcome import Outcome
from apitest.core.pattern import TWICE, Pattern
from apitest.core.sampling import spread
from apitest.core.tensors import HostTensor, same_results
from apitest.core.verdict import FAILING, Finding, Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes.base import Mode, note_failures

_COSTLY = 2**16
"""Input elements from which a gross difference is not worth the full arbitration."""
_MOST_OF_A_LIST = 3
_MOST_OF_A_CALL = 8
_MOST_OF_A_PROGRAM = 3


def run_in_full(mode: Mode, run: Rerun, case: Case, inputs: Inputs) -> Outcome:
    """Dygraph's full run, which stands for the pattern `twice` too if it can.

    It keeps the graph and runs backward again. Unless both passes give the same bits and all is well, it
    starts again as a plain run, so that each fault is found by the run that it belongs to.
    """
    if not _may_share_a_run(mode, case, inputs):
        return run(case, inputs)
    outcome = run(case, replace(inputs, repeats_backward=True))
    if outcome.outputs is None or (outcome.passes_agree and not (outcome.failure or outcome.changed_inputs)):
        return outcome
    del outcome  # Its tensors may be large.
    return run(case, inputs)


def _may_share_a_run(mode: Mode, case: Case, inputs: Inputs) -> bool:
    """On a GPU, two passes often differ in their last bits."""
    if mode.after_crash or mode.settings.invalid or mode.settings.device != "cpu":
        return False
    is_first_run = case.is_lone_call and inputs.profile == ORDINARY and not case.is_second_order
    return is_first_run and _has_patterns(case, inputs) and _can_repeat(inputs) and not case.has_own_code


def _has_patterns(case: Case, inputs: Inputs) -> bool:
    if inputs.upstream is None or any(step.api.differentiates for step in case.steps):
        return False
    return any(slot.differentiable for slot in case.slots)


def _can_repeat(inputs: Inputs) -> bool:
    """Paddle has no way to clear the gradient of a sparse tensor between two passes."""
    return not any(tensor.sparse for tensor in inputs.tensors)


def patterns_of(case: Case, inputs: Inputs, full: Outcome) -> list[Pattern]:
    if full.outputs is None or full.gradients is None or not _has_patterns(case, inputs):
        return []
    patterns = [Pattern("no-gradient")]
    if not any(full.gradients.values()):
        return patterns
    most = _MOST_OF_A_CALL if case.is_lone_call else _MOST_OF_A_PROGRAM
    by_argument: dict[str, list[str]] = defaultdict(list)
    for slot in case.slots:
        if slot.differentiable:
            by_argument[slot.param].append(slot.name)
    names = [name for listed in by_argument.values() for name in spread(listed, _MOST_OF_A_LIST)]
    if len(names) > 1:
        patterns += [Pattern("input", name) for name in spread(names, most)]
    if len(names) > 2:
        # As in a model's first layer.
        patterns.append(Pattern("frozen", names[0]))
    most_outputs = _MOST_OF_A_LIST + 1 if case.is_lone_call else _MOST_OF_A_LIST
    if len(paths := list(inputs.flowing(full.outputs))) > 1:
        patterns += [Pattern("output", path) for path in spread(paths, most_outputs)]
    if _can_repeat(inputs):
        patterns.append(TWICE)
    return patterns


class PatternCheck:
    def __init__(self, mode: Mode, run: Rerun, measure: Rerun | None = None) -> None:
        """`run` is the runner under test. `measure` stands in for it in float64, if it cannot run so."""
        self._mode, self._run, self._measure = mode, run, measure or run

    def check_all(
        self,
        case: Case,
        inputs: Inputs,
        full: Outcome,
        verdict: Verdict,
        is_chosen: Callable[[Pattern], bool] = lambda _: True,
    ) -> None:
        for pattern in filter(is_chosen, patterns_of(case, inputs, full)):
            if pattern == TWICE and full.passes_agree:
                verdict.evidence.patterns[pattern.encoded()] = None
                continue
            self.check(case, replace(inputs, pattern=pattern), full, verdict)
            if verdict.has_symptom("cuda", "oom"):
                return

    def check(self, case: Case, inputs: Inputs, full: Outcome, verdict: Verdict) -> None:
        """For the pattern of `inputs`."""
        pattern = inputs.pattern
        assert pattern
        case = case.under(pattern)
        actual = self._run(case, inputs)
        expected = _as_if(pattern, self._run, case, inputs, full)
        if expected.failure:
            return
        found = Verdict("")
        if not (
            same_results(actual.outputs, full.outputs) and same_results(actual.gradients, expected.gradients)
        ):
            if case.is_random and not same_results(
                self._run(case, replace(inputs, pattern=None)).outputs, full.outputs
            ):
                return  # It does not repeat under its seed, which is no fault of the pattern's.
            sides = Sides(self._run, partial(_as_if, pattern, self._measure), False, coarsest=actual.autocast)
            expected = _without_undefined(expected, actual)
            if case.input_size > _COSTLY:
                self._mode.compare(replace(case, thorough=False), inputs, found, sides, actual, expected)
            if not (found.findings and all(map(_is_gross, found.findings))):
                self._mode.compare(case, inputs, found := Verdict(""), sides, actual, expected)
        if actual.failure or actual.changed_inputs != full.changed_inputs:
            note_failures(found, actual)
        wrong = [finding for finding in found.findings if finding.category in FAILING]
        verdict.findings += [finding.under(pattern) for finding in wrong]
        if not actual.failure:
            verdict.evidence.patterns[pattern.encoded()] = None


def _is_gross(finding: Finding) -> bool:
    """Past anything that rounding could explain between two runs of the same kernels."""
    error = finding.error
    return error is not None and error.share > 0.9 and (error.relative or 0) > 0.5


def _as_if(pattern: Pattern, run: Rerun, case: Case, inputs: Inputs, full: Outcome | None = None) -> Outcome:
    """What the pattern should give: the full backward pass, with zeros for the unused outputs."""

    def silenced(key: int | str, tensor: HostTensor) -> HostTensor:
        is_used = isinstance(key, int) or pattern.uses(key)
        return tensor if is_used else tensor.holding(np.zeros_like(tensor.values))

    if full is None or pattern.kind == "output":
        full = run(case, replace(inputs, pattern=None).changed(silenced))
    gradients = {name: value for name, value in (full.gradients or {}).items() if pattern.wants(name)}
    return replace(full, runner="full-backward", role="baseline", gradients=gradients or None)


def _without_undefined(expected: Outcome, actual: Outcome) -> Outcome:
    """A zero gradient times an infinite derivative is NaN, where an unused output adds nothing."""

    def defined(name: str, gradient: HostTensor | None) -> HostTensor | None:
        ours = (actual.gradients or {}).get(name)
        if gradient is None or ours is None or ours.values.shape != gradient.values.shape:
            return gradient
        return gradient.holding(np.where(np.isnan(gradient.values), ours.values, gradient.values))

    gradients = expected.gradients
    return replace(
        expected, gradients=gradients and {name: defined(name, g) for name, g in gradients.items()}
    )
