"""Prove a custom kernel right: eagerly, against its contract, and compiled."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch

from apitest.cases.case import Case
from apitest.core.strides import INT32_LIMIT, span
from apitest.core.verdict import FAILING, Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.kernels.declaration import Kernel
from apitest.kernels.op_calls import OpCalls
from apitest.modes.base import Mode
from apitest.modes.kernel.base import KernelMode
from apitest.modes.kernel.calls import FIRST, LATER, REPLAYS, Calls
from apitest.modes.kernel.judge import WRONG
from apitest.modes.kernel.rejections import check_rejected
from apitest.runners.kernel import KernelRunner
from apitest.runners.kernel_compiled import CompiledRunner, EmbeddedRunner, GraphRunner
from apitest.settings import NO_COMPILER, Settings

_MOST_COMPILATIONS = 32


class KernelCheck(KernelMode):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.compile_backend != NO_COMPILER:
            self.start_compiler()

    def check_kernel(
        self,
        kernel: Kernel,
        function: Callable[..., Any],
        case: Case,
        inputs: Inputs,
        calls: Calls,
        verdict: Verdict,
    ) -> None:
        with self.isolated(inputs.seed):
            runner = KernelRunner(self.settings.device, function)
            if kernel.valid and not kernel.valid(case.step.args):
                return self._check_outside_contract(kernel, runner, case, inputs, verdict)
            if inputs.profile != ORDINARY or case.is_second_order:
                return calls.first(runner)
            self._check_ordinary(kernel, runner, case, inputs, calls, verdict)
        # Paddle would need memory for the gaps.
        if case.step.api.function and not _has_stopped(verdict) and not _has_wide_tensor(inputs):
            self._check_paddle(case, inputs, verdict)
        return None

    def _check_outside_contract(
        self, kernel: Kernel, runner: KernelRunner, case: Case, inputs: Inputs, verdict: Verdict
    ) -> None:
        check_rejected(kernel, runner, case, inputs, {"a call outside its contract": lambda a: {}}, verdict)
        if not verdict.findings:
            message = "the call is outside the declared contract, and the kernel rejects it"
            verdict.add("both_error", "kernel rejection", "error", message)

    def _check_ordinary(
        self, kernel: Kernel, runner: KernelRunner, case: Case, inputs: Inputs, calls: Calls, verdict: Verdict
    ) -> None:
        """Stops at the first check that fails, since the later ones would only repeat it."""
        made = verdict.figures["checks"] = ["eager"]
        runner.observer = ops = OpCalls()
        calls.first(runner)
        runner.observer, has_bare_launch = nullcontext(), ops.saw_bare_launch()
        if verdict.category == WRONG and _has_wide_tensor(inputs):
            runner.forget()
            _explain_wide_failure(calls, runner, inputs, verdict)
        if _has_stopped(verdict) or not calls.more(runner, LATER) or not calls.patterns(runner):
            return
        if kernel.invalid:
            made.append("invalid_calls")
            check_rejected(kernel, runner, case, inputs, kernel.invalid, verdict)
        if _has_stopped(verdict) or not kernel.compiles:
            return
        if _has_wide_tensor(inputs):
            verdict.figures["not_compiled"] = "torch may copy the gaps of a tensor that is mostly gaps"
            return
        if has_bare_launch:
            verdict.figures["not_compiled"] = (
                "torch compiles a Triton launch outside a custom op only on a GPU"
            )
            return
        may_compile = self.settings.compile_backend != NO_COMPILER
        if not may_compile:
            verdict.figures["not_compiled"] = f"--compile-backend is {NO_COMPILER}"
        with warnings.catch_warnings():
            # torch's compiler sets off torch's own deprecation warnings.
            warnings.filterwarnings("ignore", category=DeprecationWarning, module="torch")
            if ops.calls:
                made.append("opcheck")
                case.report(runner.progress("kernel opcheck"))
                for failure in ops.opcheck_failures(may_compile):
                    verdict.add(WRONG, "kernel opcheck", "opcheck", failure)
            if may_compile and not _has_stopped(verdict):
                self._check_compiled(runner.function, calls, made)

    def _check_compiled(self, function: Callable[..., Any], calls: Calls, made: list[str]) -> None:
        backend = self.settings.compile_backend
        series = [
            ("compiled", CompiledRunner, (FIRST, *LATER), f"compiled by {backend}, "),
            ("embedded", EmbeddedRunner, (FIRST,), f"compiled by {backend} in a larger function, "),
        ]
        if self.device.type == "cuda":
            series.insert(1, ("cuda_graph", GraphRunner, REPLAYS, "replayed from a CUDA graph, "))
        for name, runner_class, steps, setting in series:
            made.append(name)
            # Every case compiles the same wrappers, and dynamo keeps only a few versions of one.
            torch.compiler.reset()
            runner = runner_class(self.settings.device, function, backend)
            if not calls.more(runner, steps, setting):
                return
            if name == "compiled" and self.settings.values == "all":
                # Most patterns cost a compilation each.
                with torch._dynamo.config.patch(cache_size_limit=_MOST_COMPILATIONS):
                    if not calls.patterns(runner, setting):
                        return

    def _check_paddle(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        """The kernel has matched the reference, so Paddle agrees with the kernel if it does too."""
        found = Verdict("")
        with self.isolated(inputs.seed):
            self._accuracy.check(case, inputs, found)
        verdict.runners["dygraph"] = found.runners["dygraph"]
        verdict.findings += [finding for finding in found.findings if finding.category in FAILING]
        if found.category != "unsupported":
            verdict.figures["checks"].append("paddle")

    @cached_property
    def _accuracy(self) -> Mode:
        import paddle

        from apitest.modes.accuracy import Accuracy

        device = self.settings.device if paddle.is_compiled_with_cuda() else "cpu"
        return Accuracy(replace(self.settings, device=device))


def _has_wide_tensor(inputs: Inputs) -> bool:
    return any(tensor.is_mostly_gaps for tensor in inputs.tensors)


def _explain_wide_failure(calls: Calls, runner: KernelRunner, inputs: Inputs, verdict: Verdict) -> None:
    """Tells an offset that overflows from a stride that is ignored."""
    spans = [span(tensor.values.shape, tensor.strides) for tensor in inputs.tensors if tensor.strides]
    if max(spans) > INT32_LIMIT and calls.is_right_with_small_gaps(runner):
        for finding in verdict.findings:
            finding.message += "\n  it is right with small gaps: an offset probably overflows 32 bits"


def _has_stopped(verdict: Verdict) -> bool:
    return verdict.category not in ("pass", "inconclusive")
