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
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.kernels import execution_backend
from apitest.kernels.declaration import Kernel, KernelSpec
from apitest.kernels.declared import BUILT_IN
from apitest.kernels.interpret import interpreting
from apitest.kernels.isolation import isolated
from apitest.modes.base import Mode
from apitest.modes.kernel.calls import Calls
from apitest.modes.kernel.judge import WRONG, Judge
from apitest.runners.kernel import function_of
from apitest.runners.kernel_compiled import compile_whole
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.registry import SPECS
from apitest.specs.signature import Signature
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
        # A plugin's declarations come last, and so replace ours.
        SPECS.update(BUILT_IN | SPECS)
        self._stand_ins = {
            api: Kernel(function, compiles=spec.kernel.compiles, rounds_midway=spec.kernel.rounds_midway)
            for spec in (BUILT_IN | SPECS).values()
            if isinstance(spec, KernelSpec)
            for api, function in spec.kernel.stands_in_for.items()
        }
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
            cause = str(error).strip().partition("\n")[0]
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
        if case.step.api.function is None and not isinstance(case.step.spec, KernelSpec):
            case = self._bound_to(kernel, case)
        try:
            function = function_of(kernel, case, self.device)
        except NoReference as error:
            return verdict.add("config_convert", "kernel forward", "no_reference", str(error))
        calls = Calls(case, inputs, Judge(self, self._reference, case, kernel), verdict)
        self.check_kernel(kernel, function, case, inputs, calls, verdict)
        return self._note_device_fault(verdict)

    def _note_device_fault(self, verdict: Verdict) -> None:
        """A fault in a rejected call, or in opcheck, would otherwise fail the worker's next case."""
        if self.device.type != "cuda" or any(finding.symptom == "cuda" for finding in verdict.findings):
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
        """The one that the line names, or one that stands in for its Paddle API."""
        if isinstance(case.step.spec, KernelSpec):
            return case.step.spec.kernel
        return next(filter(None, map(self._stand_ins.get, (case.step.api.name, *case.step.spec.names))), None)

    def _bound_to(self, stand_in: Kernel, case: Case) -> Case:
        """Without Paddle, only the stand-in knows the API's defaults."""
        assert callable(stand_in.function)
        api = replace(case.step.api, signature=Signature.of(stand_in.function) or case.step.api.signature)
        return Case.of_call(
            case.program.calls()[RESULT], api, self.settings.seed, self.settings.backward, case.report
        )
