"""A line's torch reference under `torch.compile`, against the same reference in torch eager."""

from dataclasses import replace
from functools import cached_property

from apitest.cases.case import Case
from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome
from apitest.core.tensors import same_results
from apitest.core.verdict import FAILING, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.accuracy import Accuracy
from apitest.modes.base import note_failures
from apitest.modes.peers import Peers
from apitest.runners.capture import GraphRunner, NotCaptured
from apitest.runners.eager import EagerRunner
from apitest.runners.inductor import KERNELS, InductorRunner
from apitest.settings import Settings


class Inductor(Peers):
    parts_are_costly = True

    def __init__(self, settings: Settings) -> None:
        if settings.amp or settings.device not in ("cpu", "gpu"):
            raise UsageError("--mode inductor runs on --device cpu or gpu, and without --amp.")
        device = settings.torch_device
        self._eager, self._graph = EagerRunner(device), GraphRunner(device)
        super().__init__(settings, InductorRunner(device), self._eager)
        # Where eager loses digits or overflows and the compiled code does not, the compiler is right.
        self._sides = replace(self._sides, tests_baseline=False)
        self.measure = self._eager.run

    def first_runner(self) -> EagerRunner:
        return self._eager

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        if obstacle := _why_not_compiled(case, inputs):
            return verdict.add("unsupported", "inductor forward", "unsupported", obstacle)
        expected = self.rerun_baseline(case, inputs)
        if expected.failure:
            return self._note_refusal(case, inputs, expected, verdict)
        before = len(verdict.findings)
        super().check(case, inputs, verdict)
        has_failed = any(finding.category in FAILING for finding in verdict.findings[before:])
        if has_failed and not self._is_captured_faithfully(case, inputs, expected):
            del verdict.findings[before:]
            message = "the reference cannot be captured as one graph: even uncompiled, its graph differs"
            verdict.add("unsupported", "inductor forward", "unsupported", message)

    def conclude(self, verdict: Verdict) -> None:
        if not verdict.findings and not verdict.figures.get(KERNELS):
            message = (
                "the results agree, but Inductor generated no kernel: it made only views and library calls"
            )
            verdict.add("inconclusive", "done", "no-kernel", message)

    def _note_refusal(self, case: Case, inputs: Inputs, expected: Outcome, verdict: Verdict) -> None:
        """What eager refuses is never run compiled: a kernel may not check its indices."""
        note_failures(verdict, expected)
        if expected.failure and expected.failure.kind == "error":
            try:
                self._graph.capture_inputs(case, inputs)
                verdict.findings[-1].category = "unsupported"
            except NotCaptured:
                verdict.findings[-1].category = "both_error"

    def _is_captured_faithfully(self, case: Case, inputs: Inputs, expected: Outcome) -> bool:
        """Tracing loses some things, such as a reference's own rule for backward."""
        uncompiled = self._graph.run(case, inputs)
        return same_results(uncompiled.outputs, expected.outputs) and same_results(
            uncompiled.gradients, expected.gradients
        )

    @cached_property
    def _accuracy(self) -> Accuracy:
        # Only its reference is used, and Paddle may be a CPU build.
        return Accuracy(replace(self.settings, device="cpu", reference_device="cpu"))


def _why_not_compiled(case: Case, inputs: Inputs) -> str | None:
    if case.is_random or case.is_uninitialised:
        return "a call gives random or uninitialised values, which its reference judges but does not make"
    if any(tensor.sparse for tensor in inputs.tensors):
        return "references compute on dense tensors, so they cannot stand for a sparse call"
    return None
