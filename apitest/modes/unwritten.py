"""Find results that Paddle never wrote, even where both sides of a comparison leave them alike."""

import math
from collections.abc import Iterator

import numpy as np

from apitest.cases.case import Case
from apitest.core.outcome import Outcome, label
from apitest.core.tensors import HostTensor
from apitest.core.verdict import FAILING, Finding, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode
from apitest.runners import new_memory


def check_written(mode: Mode, case: Case, inputs: Inputs, verdict: Verdict) -> None:
    """New memory holds all ones. A result that seems to hold them too is computed again on other memory."""
    first, runner = verdict.outcomes.get("subject"), mode.subject
    if not (first and runner) or verdict.category in FAILING:
        return
    if new_memory.current_fill() != new_memory.ALL_ONES:
        return
    suspects = {key: tensor for key, tensor in _results(first) if _may_hold_all_ones(tensor.values)}
    if not suspects or case.is_uninitialised:
        return
    with new_memory.filled_with(new_memory.FINITE):
        again = runner.run(case, inputs)
    for (name, is_gradient), second in _results(again):
        suspect = suspects.get((name, is_gradient))
        if suspect is None or suspect.values.shape != second.values.shape:
            continue
        if count := np.count_nonzero(_like_all_ones(suspect.values) & ~_like_all_ones(second.values)):
            message = (
                f"{label(name, is_gradient)}: {count:,} of {second.values.size:,} elements come from memory "
                "that was never written"
            )
            stage = "compare backward" if is_gradient else "compare forward"
            finding = Finding(first.blame.wrong, stage, "unwritten", message, runner=first.runner)
            finding.role, finding.tensor, finding.gradient = first.role, name, is_gradient
            verdict.findings.append(finding)


def _results(outcome: Outcome) -> Iterator[tuple[tuple[str, bool], HostTensor]]:
    for is_gradient, results in ((False, outcome.outputs), (True, outcome.gradients)):
        for name, result in (results or {}).items():
            if type(result) is HostTensor and result.values.size:
                yield (name, is_gradient), result


def _may_hold_all_ones(values: np.ndarray) -> bool:
    if values.dtype == np.float16:
        # As integers, NaNs lie above the infinity of their sign. numpy is slow on float16 itself.
        return bool(values.view(np.int16).max() > 0x7C00 or values.view(np.uint16).max() > 0xFC00)
    if values.dtype.kind == "c":
        return _may_hold_all_ones(values.ravel().view(values.real.dtype))
    if values.dtype.kind == "f":
        # The largest is NaN if any element is, and finding it needs no mask of a big tensor's size.
        return math.isnan(values.max())
    return bool(_like_all_ones(values).any())


def _like_all_ones(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "fc":
        return np.isnan(values)
    if values.dtype.kind == "b":
        return values.view(np.uint8) == new_memory.ALL_ONES
    return values == ~values.dtype.type(0)
