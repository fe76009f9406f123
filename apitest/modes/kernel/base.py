"""What checking a kernel and timing it share: the device, the declarations and the first call."""

import importlib.util
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import torch

from apitest.cases.case import Case
from apitest.config.program import RESULT
from apitest.core.errors import UsageError
from apitest.core.text import first_line
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.kernels import execution_backend
from apitest.kernels.declaration import Kernel
from apitest.kernels.interpret import interpreting
from apitest.kernels.isolation import isolated
from apitest.modes.base import Mode
from apitest.modes.kernel.calls import Calls
from apitest.modes.kernel.judge import WRONG, Judge
from apitest.modes.kernel.lookup import Kernels, with_defaults
from apitest.runners.kernel import function_of
from apitest.runners.kernel_compiled import compile_whole
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.toolkit import NoReference


class KernelMode(Mode):
    takes_programs = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.amp:
            raise UsageError(f"--amp does not apply to --mode {settings.mode}: a line gives its dtypes.")
        if settings.device == "gpu" and not torch.cuda.is_available():
            raise UsageError(
                "torch cannot use a GPU here. With --device cpu, kernels run in the interpreter."
            )
        self.device = torch.device("cuda" if settings.device == "gpu" else "cpu")
        self.needs_paddle = importlib.util.find_spec("paddle") is not None
        self._kernels = Kernels()
        with self.isolated(0):
            self._reference = ReferenceRunner(settings.reference_device or settings.device)

    def describe(self) -> dict[str, Any]:
        gpu = {"gpu": torch.cuda.get_device_name()} if self.device.type == "cuda" else {}
        return {"ran_on": execution_backend(self.device), **gpu}

    def start_compiler(self) -> None:
        """The first compilation is slow, and may fail for reasons that are no kernel's fault."""
        backend = self.settings.compile_backend
        try:
            with self.isolated(0):
                compile_whole(lambda x: -x, backend)(torch.ones(8, device=self.device))
        except Exception as error:
            cause = first_line(error)
            raise UsageError(f"--compile-backend {backend} cannot compile anything here: {cause}") from error

    @contextmanager
    def isolated(self, seed: int) -> Iterator[None]:
        with isolated(seed, self.device), interpreting() if self.device.type == "cpu" else nullcontext():
            yield

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        verdict.figures["ran_on"] = execution_backend(self.device)
        kernel = self.kernel_for(case)
        if kernel is None:
            return verdict.add(
                "unsupported", "parse", "no-kernel", f"no kernel stands in for {case.step.api.name}"
            )
        if (api := with_defaults(case.step.api, kernel)) is not case.step.api:
            call, settings = case.program.calls()[RESULT], self.settings
            bound = Case.of_call(call, api, settings.seed, settings.backward, case.report)
            case = replace(case, steps=bound.steps) if case.is_second_order else bound
        try:
            function = function_of(kernel, case, self.device)
        except NoReference as error:
            return verdict.add("config_convert", "kernel forward", "no_reference", str(error))
        calls = Calls(case, inputs, Judge(self, self._reference, case, kernel), verdict)
        self.check_kernel(kernel, function, case, inputs, calls, verdict)
        return self._note_device_fault(verdict)

    def _note_device_fault(self, verdict: Verdict) -> None:
        """A fault in a rejected call, or in opcheck, would otherwise fail the worker's next case."""
        if self.device.type != "cuda" or verdict.has_symptom("cuda"):
            return
        try:
            torch.cuda.synchronize()
        except RuntimeError as error:
            verdict.add(WRONG, "kernel forward", "cuda", str(error))

    @abstractmethod
    def check_kernel(
        self,
        kernel: Kernel,
        function: Callable[..., Any],
        case: Case,
        inputs: Inputs,
        calls: Calls,
        verdict: Verdict,
    ) -> None: ...

    def kernel_for(self, case: Case) -> Kernel | None:
        return self._kernels.find(case.step.api)
