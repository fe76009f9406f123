"""The captured references under `torch.compile`, with Inductor."""

import functools
import os
import tempfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import torch._functorch.config
import torch._inductor.config
from torch._dynamo.exc import BackendCompilerFailed, TorchDynamoException
from torch._inductor import cpp_builder, metrics
from torch._inductor.exc import InvalidCxxCompiler
from torch._inductor.runtime.cache_dir_utils import default_cache_dir

from apitest.cases.case import Case
from apitest.core.errors import UsageError
from apitest.core.outcome import Failure, Outcome
from apitest.core.pattern import Pattern
from apitest.core.text import first_line
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.capture import Captured, GraphRunner, NotCaptured

KERNELS = "inductor_kernels"
_CACHE_VARIABLE = "TORCHINDUCTOR_CACHE_DIR"
# Older versions of torch wrap an error of Inductor's in the first.
_COMPILER_ERRORS = (
    BackendCompilerFailed,
    getattr(torch._inductor.exc, "InductorError", BackendCompilerFailed),
)


@dataclass
class _Compiled:
    captured: Captured
    function: Callable[..., list[Any]]
    kernels: int = 0
    """That Inductor has generated for it, forward and backward."""


class InductorRunner(GraphRunner):
    name = "inductor"
    role = "subject"

    def __init__(self, device: str = "cpu") -> None:
        super().__init__(device)
        _prove_compiler(self.device.type)
        self._kept: dict[Hashable, _Compiled] = {}
        self._current: _Compiled | None = None
        self._writes_to_input = False

    def run(self, case: Case, inputs: Inputs, judged: Outcome | None = None) -> Outcome:
        self._current, before = None, metrics.generated_kernel_count
        # A kernel that is loaded needs its files no more.
        with tempfile.TemporaryDirectory(prefix="apitest-inductor-") as scratch, _compiling_in(scratch):
            outcome = super().run(case, inputs)
        if self._current:
            self._current.kernels += metrics.generated_kernel_count - before
            outcome.figures[KERNELS] = self._current.kernels
        return outcome

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        # Copied outside the graph, so that the compiler sees a write to its input.
        tensors = self.writable(case, tensors)
        self._writes_to_input |= bool(case.written)
        key = _key(case, inputs, tensors)
        if key not in self._kept:
            captured = self.capture(case, inputs, tensors)
            function = torch.compile(captured.graph.forward, fullgraph=True, dynamic=False)
            self._kept[key] = _Compiled(captured, function)
        self._current = compiled = self._kept[key]
        return compiled.captured.results_from(compiled.function(*tensors))

    def end_case(self) -> None:
        if self._kept:
            torch.compiler.reset()
        self._kept, self._current, self._writes_to_input = {}, None, False

    def tries(self, pattern: Pattern, may_compile: bool) -> bool:
        if pattern.kind == "no-gradient" and self._writes_to_input:
            # Only then is the write left to Inductor: one that needs a gradient is made after the graph.
            return True
        # By design a compiled backward reuses the memory of what was saved, and so refuses a second pass.
        return pattern.kind == "output" or (may_compile and pattern.changes_forward)

    def failure(self, stage: str, error: Exception) -> Failure:
        is_dynamos = isinstance(error, TorchDynamoException) and not isinstance(error, _COMPILER_ERRORS)
        if is_dynamos or isinstance(error, NotCaptured):
            cause = first_line(error)
            return Failure(stage, "unsupported", f"the reference cannot be captured as one graph: {cause}")
        failure = super().failure(stage, error)
        if failure.kind in ("broken", "unsupported"):
            # Eager ran these very ops, so whatever is raised here is the compiler's fault.
            return Failure(stage, "error", self.error_text(error).strip()[:1500])
        return failure

    def error_text(self, error: Exception) -> str:
        return super().error_text(error).partition("\nSet TORCH")[0]


def _key(case: Case, inputs: Inputs, tensors: list[Any]) -> Hashable:
    """All that the graph depends on. A size or an axis that is given as a tensor is part of it."""
    forms = [(t.shape, t.stride(), t.dtype, t.requires_grad) for t in tensors]
    plain = [inputs.tensors[slot.index].values.tobytes() for slot in case.slots if slot.domain.plain]
    return *case.steps, repr(case.results), inputs.precision and inputs.precision.name, *forms, *plain


@contextmanager
def _compiling_in(directory: str | Path) -> Iterator[None]:
    """With Inductor's files in `directory`, unless the user has named a place for them."""
    # torch sets the variable to its default by itself.
    is_users = os.environ.get(_CACHE_VARIABLE, default_cache_dir()) != default_cache_dir()
    with (
        patch.dict(os.environ, {} if is_users else {_CACHE_VARIABLE: str(directory)}),
        # Workers are the parallelism. A graph from a cache would not test the compiler that is installed.
        torch._inductor.config.patch(compile_threads=1, fx_graph_cache=False),
        torch._functorch.config.patch(enable_autograd_cache=False),
    ):
        yield


@functools.cache
def _prove_compiler(device: str) -> None:
    """Also spares each forked worker Inductor's probing of the CPU, and its precompiling of headers."""
    if device == "cpu":
        try:
            cpp_builder.get_cpp_compiler()
        except InvalidCxxCompiler:
            raise UsageError(
                "Inductor needs a C++ compiler, and none was found: install g++, or name one in CXX."
            ) from None
    try:
        with _compiling_in(Path(default_cache_dir(), "apitest")):
            torch.compile(lambda x: x.sin() + 1, fullgraph=True)(torch.ones(4, device=device))
    except Exception as error:
        raise UsageError(f"Inductor cannot compile on this machine: {str(error).strip()[-1500:]}") from error
