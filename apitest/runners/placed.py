"""Paddle's eager mode on one of two devices that share a process."""

from dataclasses import replace

import paddle

from apitest.cases.case import Case
from apitest.core.dtypes import DTYPES, DType
from apitest.core.outcome import Outcome, Output
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import Inputs
from apitest.runners.dygraph import DygraphRunner

_FLOAT32 = DTYPES["float32"]


class PlacedRunner(DygraphRunner):
    def __init__(self, device: str, amp: bool = False) -> None:
        super().__init__(device, amp)
        self.name = device

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        # Calls with no tensor input, and temporaries, go to the current device.
        paddle.set_device(self.device)
        return super().run(case, inputs)


class CpuRunner(PlacedRunner):
    """Most APIs have no half-precision CPU kernel. Those run in float32, and their results are rounded."""

    def __init__(self) -> None:
        super().__init__("cpu")

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        outcome = super().run(case, inputs)
        floats = {tensor.dtype for tensor in inputs.tensors if tensor.dtype.inexact}
        # With mixed inputs, or a dtype argument, nothing says which dtype the results should have.
        if (
            not outcome.status.startswith("unsupported")
            or len(floats) != 1
            or any(step.arguments.get("dtype") for step in case.steps)
        ):
            return outcome
        half = floats.pop()
        return self._run_in_float32(case, inputs, half) if half.itemsize == 2 else outcome

    def _run_in_float32(self, case: Case, inputs: Inputs, half: DType) -> Outcome:
        def narrowed(results: dict) -> dict:
            return {name: _rounded(result, half) for name, result in results.items()}

        if upstream := inputs.upstream:
            inputs = replace(inputs, upstream=lambda outputs: upstream(narrowed(outputs)))
        outcome = super().run(case, inputs.changed(lambda _, t: t.cast(_FLOAT32) if t.dtype is half else t))
        outcome.outputs = outcome.outputs and narrowed(outcome.outputs)
        outcome.gradients = outcome.gradients and narrowed(outcome.gradients)
        outcome.figures["cpu_ran_in"] = "float32"
        return outcome


def _rounded(result: Output | None, half: DType) -> Output | None:
    if type(result) is not HostTensor or result.dtype is not _FLOAT32:
        return result
    return replace(result, values=half.nearest(result.values), dtype=half)
