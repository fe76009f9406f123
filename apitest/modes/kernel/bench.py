"""Time a kernel beside eager PyTorch and `torch.compile`, once its result has been checked."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
import triton.testing

from apitest.cases.case import Case
from apitest.core.errors import UsageError
from apitest.core.outcome import flatten
from apitest.core.roles import Progress
from apitest.core.verdict import Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.kernels import execution_backend
from apitest.kernels.declaration import Kernel
from apitest.kernels.grid import LAYER_NORM_BACKWARD
from apitest.modes.kernel.base import KernelMode
from apitest.modes.kernel.calls import Calls
from apitest.modes.kernel.judge import WRONG
from apitest.modes.kernel.workload import LayerNormBackward, Workload
from apitest.runners.kernel import KernelRunner
from apitest.runners.kernel_compiled import compile_whole
from apitest.runners.torch_base import TORCH_DTYPES
from apitest.settings import Settings
from apitest.specs.registry import SPECS, Spec

_COPY_BYTES = 1 << 30
_GRID_DTYPES = ("float32", "float16", "bfloat16")


def cuda_timer(call: Callable[[], Any]) -> float:
    """Median seconds between CUDA events, after a warm-up, with L2 flushed before each run."""
    return triton.testing.do_bench(call, warmup=10, rep=50, return_mode="median") / 1e3


def _grid_point(rows: int, cols: int, dtype: str) -> tuple[int, int, torch.dtype]:
    if not all(type(size) is int and size > 0 for size in (rows, cols)) or dtype not in _GRID_DTYPES:
        raise ValueError(f"rows and cols must be positive, and dtype one of {', '.join(_GRID_DTYPES)}")
    return rows, cols, TORCH_DTYPES[dtype]


class _Workloads(KernelMode):
    """Checks a line's result, then hands on its workload."""

    compares = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        SPECS[LAYER_NORM_BACKWARD] = Spec((LAYER_NORM_BACKWARD,), _grid_point)
        self.start_compiler()

    @abstractmethod
    def use(self, workload: Workload, case: Case, verdict: Verdict) -> None: ...

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        # Workers that share a GPU cannot use each other's cached memory.
        torch.cuda.empty_cache()
        if case.step.api.name != LAYER_NORM_BACKWARD:
            return super().check(case, inputs, verdict)
        verdict.figures["ran_on"] = execution_backend(self.device)
        rows, cols, dtype = _grid_point(**case.step.arguments)
        case.report(Progress(stage := "kernel backward", WRONG, runner="kernel"))
        try:
            with self.isolated(inputs.seed):
                problem = LayerNormBackward(rows, cols, dtype, self.device, inputs.seed)
                for message in problem.mismatches():
                    verdict.add(WRONG, "compare backward", "value", message)
        except Exception as error:
            return self.note_failure(verdict, stage, error)
        verdict.backward_skipped = None
        if not verdict.findings:
            self.use(problem.workload, case, verdict)
        return None

    def check_kernel(
        self,
        kernel: Kernel,
        function: Callable[..., Any],
        case: Case,
        inputs: Inputs,
        calls: Calls,
        verdict: Verdict,
    ) -> None:
        runner = KernelRunner(self.settings.device, function)
        if kernel.valid and not kernel.valid(case.step.args):
            return verdict.add(
                "config_input", "inputs", "invalid", "the call is outside the kernel's contract"
            )
        with self.isolated(inputs.seed):
            calls.first(runner)
        if verdict.findings or inputs.profile != ORDINARY:
            return None
        # Timed outside `isolated`, whose deterministic mode fills every new tensor.
        tensors = [runner.upload(tensor, slot, False) for tensor, slot in zip(inputs.tensors, case.slots)]
        args, kwargs = runner.arguments(case.step, tensors)
        reference = case.step.spec.reference
        assert reference
        reference_args, reference_kwargs = self._reference.arguments(case.step, tensors)
        moved = [*tensors, *(tensors[slot.index] for slot in case.slots if case.is_written(slot))]
        results = flatten(reference(*reference_args, **reference_kwargs), runner.is_tensor).values()
        moved += [out for out in results if runner.is_tensor(out) and not any(out is t for t in tensors)]
        size = sum(tensor.numel() * tensor.element_size() for tensor in moved)
        call = partial(function, *args, **kwargs)
        return self.use(
            Workload(call, reference, tuple(reference_args), reference_kwargs, size), case, verdict
        )

    def note_failure(self, verdict: Verdict, stage: str, error: Exception) -> None:
        failure = self._reference.failure(stage, error)
        blamed = WRONG if stage.startswith("kernel ") else "torch_error"
        verdict.add("oom" if failure.kind == "oom" else blamed, stage, failure.kind, failure.message)

    def baseline(self, workload: Workload, backend: Any = None) -> Callable[[], Any]:
        """Compiled by `backend`, if one is given."""
        function = workload.baseline
        if backend:
            # dynamo keeps only a few versions of one function.
            torch.compiler.reset()
            function = compile_whole(function, backend)
        return partial(function, *workload.baseline_args, **workload.baseline_kwargs)


class KernelBench(_Workloads):
    def __init__(self, settings: Settings) -> None:
        _require_gpu(settings)
        super().__init__(settings)

    @cached_property
    def _copy_bandwidth(self) -> float:
        """Bytes read and written in a second by a plain copy."""
        source = torch.randn(_COPY_BYTES // 4, device=self.device)
        return 2 * _COPY_BYTES / cuda_timer(partial(torch.empty_like(source).copy_, source))

    def use(self, workload: Workload, case: Case, verdict: Verdict) -> None:
        timing = verdict.figures["timing"] = {"bytes": workload.bytes, "copy_bandwidth": self._copy_bandwidth}
        contenders = {
            "kernel": ("kernel timing", workload.kernel),
            "eager": ("torch timing", self.baseline(workload)),
            "compiled": ("torch compiled timing", self.baseline(workload, self.settings.compile_backend)),
        }
        for name, (stage, call) in contenders.items():
            case.enter(stage)
            try:
                with torch.no_grad():
                    timing[name] = cuda_timer(call)
            except Exception as error:
                return self.note_failure(verdict, stage, error)
        return None


class KernelWarm(_Workloads):
    """Fills Triton's and inductor's caches from many workers. Timing has to be done by one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._backend = torch._dynamo.lookup_backend(settings.compile_backend)

    def use(self, workload: Workload, case: Case, verdict: Verdict) -> None:
        def compile_only(graph: Any, example_inputs: Any) -> Any:
            # Inductor tunes a kernel when it first runs, and would keep a choice made on a crowded GPU.
            self._backend(copy.deepcopy(graph), example_inputs)
            return graph.forward

        case.enter(stage := "torch compiling")
        try:
            with torch.no_grad():
                self.baseline(workload, compile_only)()
        except Exception as error:
            self.note_failure(verdict, stage, error)


def _require_gpu(settings: Settings) -> None:
    if settings.device != "gpu" or execution_backend() != "cuda":
        raise UsageError(
            "--mode kernel_bench can't time kernels without an NVIDIA GPU: here they would run in Triton's "
            "interpreter. --mode kernel checks them anywhere."
        )
