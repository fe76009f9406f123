"""Paddle's `to_static`: plain, decomposed into primitive ops, or compiled by CINN."""

import gc
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from unittest.mock import patch

import paddle
from paddle.base import core
from paddle.jit import dy2static

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.config.program import Ref
from apitest.core.errors import UsageError
from apitest.core.outcome import Failure, Outcome
from apitest.core.pattern import Pattern
from apitest.inputs.generate import Inputs
from apitest.runners.base import AFTER_THE_CALL, Results
from apitest.runners.dygraph import DygraphRunner

try:
    from paddle.jit.dy2static import parameter_recorder
except ImportError:  # Where Paddle 3.0 has it.
    from paddle.jit.pir_dy2static import parameter_recorder

Backend = Literal["plain", "prim", "cinn"]
_CINN_KERNEL = "cinn_runtime.jit_kernel"
# The second runs ops in order on one thread, as the executor does by itself with a GPU program.
AS_UNDER_CINN = ("FLAGS_prim_enable_dynamic", "FLAGS_enable_pir_in_executor_trace_run")
# Python demands a plain number of these, so to_static rewrites the builtins that call them.
_REWRITTEN = {
    "__len__": dy2static.Len,
    "shape": dy2static.Shape,
    **dict.fromkeys(("__bool__", "__nonzero__"), lambda x: dy2static.AsDtype(x, "bool")),
    **dict.fromkeys(("__int__", "__long__"), lambda x: dy2static.AsDtype(x, "int")),
    "__float__": lambda x: dy2static.AsDtype(x, "float"),
}
_DYGRAPH_ONLY = re.compile(
    r"is not available in static graph mode|only support '\S+' in dynamic graph mode"
    r"|only can be called by `\S+` in dynamic graph|only (?:supported|run|works?) in dynamic"
    r"|do not have '\S+' interface for pir graph mode"
    r"|(?:only|not) support(?:s|ed)? (?:in )?(?:dygraph|static)"
    r"|is a viewed Tensor in dygraph"
    # An in-place API stands for its plain twin in a graph, and some have none.
    r"|module 'paddle\.tensor\.\w+' has no attribute",
    re.IGNORECASE,
)
# A graph checks dtypes against the kernel registry as it is built. Most devices lack some narrow floats.
_NO_KERNEL = re.compile(
    r"Check data type error for op: .*(?:dtype: (?:b?float16|float8\w+), and|expected_dtype: +\(at)"
    r"|pir\.ops' has no attribute|kernel output args \(0\) defs should equal"
)


class StaticRunner(DygraphRunner):
    name = "static"

    def __init__(self, backend: Backend, device: str = "cpu", amp: bool = False) -> None:
        super().__init__(device, amp)
        if backend != "cinn" and paddle.base.framework.in_cinn_mode():
            raise UsageError("FLAGS_use_cinn would turn CINN on in a run that is to be without it: unset it.")
        self.backend = backend
        self._method = ""
        # Otherwise to_static buries the cause of an error under a listing of our own source.
        os.environ["TRANSLATOR_DISABLE_NEW_ERROR"] = "1"

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        if any(tensor.sparse for tensor in inputs.tensors):
            message = "to_static declares every input dense, so it cannot take a sparse tensor"
            return Outcome(self.name, failure=Failure("static forward", "unsupported", message))
        # Paddle's check for writes through a view concerns only programs of several calls.
        os.environ["stride_in_no_check_dy2st_diff"] = str(int(case.is_lone_call))  # noqa: SIM112
        # Paddle records the Python stack of each op that it builds, which is only our own code.
        no_stacks = patch.object(sys, "tracebacklimit", 0, create=True)
        with _leaving_nothing_behind(), _decomposing(self.backend == "prim"), no_stacks:
            return super().run(case, inputs)

    def execute(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        results: Results = {}
        # A static in-place API returns the new value, and by design leaves its argument alone.
        self._by_argument = False

        # A fresh function, since programs are cached by a hash that confuses -1 with -2. Paddle never
        # rewrites the source of its own APIs, so rewriting this one would only leave files behind.
        @paddle.jit.not_to_static
        def trace(values: list[Any]) -> list[Any]:
            results.update(self.compute(case, inputs, self.writable(case, list(values))))
            for slot in case.state:
                # An update either makes a new value, or is written straight into the caller's tensor.
                if results[slot.name + AFTER_THE_CALL] is values[slot.index]:
                    results[slot.name + AFTER_THE_CALL] = tensors[slot.index]
            return [result for result in results.values() if isinstance(result, paddle.pir.Value)]

        function = paddle.jit.to_static(
            trace,
            self.input_spec(tensors),
            full_graph=True,
            backend="CINN" if self.backend == "cinn" else None,
        )
        computed = iter(function(tensors) or ())
        if self.backend == "cinn":
            outcome.figures["cinn_kernels"] = _count_cinn_kernels(function)
        return {
            path: next(computed) if isinstance(result, paddle.pir.Value) else result
            for path, result in results.items()
        }

    def tries(self, pattern: Pattern, may_compile: bool) -> bool:
        # Whatever the program, to_static frees what it saved after one backward pass, kept graph or not.
        return may_compile and pattern.kind != "twice"

    def input_spec(self, tensors: list[Any]) -> Any:
        """None compiles for the tensors' own shapes."""
        return None

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, paddle.Tensor | paddle.pir.Value)

    def read(self, values: Values, ref: Ref) -> Any:
        """As to_static rewrites each use of a name: an assignment to a subscript makes a new value."""
        value = values.at(ref)
        return dy2static.Ld(value) if isinstance(value, paddle.pir.Value) else value

    def copied(self, tensor: Any) -> Any:
        copy = paddle.assign(tensor)
        copy.stop_gradient = True
        return copy

    def function(self, step: Step) -> Any:
        method = step.api.method
        self._method = method or ""
        if method is None:
            return super().function(step)
        if method in _REWRITTEN:
            return _REWRITTEN[method]

        def call_method(*args: Any, **kwargs: Any) -> Any:
            # A graph value has methods of its own, and those are what user code reaches.
            receiver, *rest = args or [kwargs.pop(next(iter(kwargs)))]
            member = getattr(receiver, method)
            return member(*rest, **kwargs) if callable(member) else member

        return call_method

    def is_unsupported(self, message: str) -> bool:
        missing_method = f"Value' object has no attribute '{self._method}'"
        stated = _DYGRAPH_ONLY.search(message) or _NO_KERNEL.search(message)
        return super().is_unsupported(message) or missing_method in message or bool(stated)


@contextmanager
def _leaving_nothing_behind() -> Iterator[None]:
    """A program keeps its threads and memory for good, and its Python objects point into freed memory.

    While those objects live, Paddle hands them out again for new values at the same address, and a
    later case crashes or goes wrong. With the collector paused they all stay young, and cheap to find.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        core.clear_executor_cache()
        parameter_recorder._global_inplace_map.params_dict.clear()
        parameter_recorder._global_parameter_recorder.params_dict.clear()
        parameter_recorder._global_parameter_recorder.tensor2value.clear()
        gc.collect(0)
        # Its key includes the program, so no later case could use a kernel that it keeps.
        core.pir.clear_cinn_compilation_cache()
        if collecting:
            gc.enable()


@contextmanager
def _decomposing(enabled: bool) -> Iterator[None]:
    """The flags that Paddle itself sets around a CINN build, but for the compiler's own."""
    if not enabled:
        yield
        return
    core._set_prim_all_enabled(True)
    paddle.set_flags(dict.fromkeys(AS_UNDER_CINN, True))
    try:
        yield
    finally:
        paddle.set_flags(dict.fromkeys(AS_UNDER_CINN, False))
        core._set_prim_all_enabled(False)


def why_no_cinn(device: str) -> str | None:
    """Mirrors the conditions under which `to_static(backend="CINN")` silently runs ordinary kernels."""
    if not paddle.is_compiled_with_cinn():
        return "this build of Paddle has no CINN"
    if not paddle.is_compiled_with_cuda():
        return "this build of Paddle has no CUDA"
    if device != "gpu":
        return "CINN compiles only for a GPU"
    if not paddle.framework.use_pir_api():
        return "FLAGS_enable_pir_api is off"
    if os.environ.get("ENABLE_CINN_IN_DY2ST", "1").lower() in ("0", "false", "off", "no", "n", "f"):
        return "ENABLE_CINN_IN_DY2ST is off"
    return None


def _count_cinn_kernels(function: Any) -> int:
    layer = function.program_cache.last()[1][1]
    programs = (layer.program.forward_program, layer.program.backward_program)
    return sum(count_ops(program.global_block(), _CINN_KERNEL) for program in programs)


def count_ops(block: Any, name: str) -> int:
    return sum((op.name() == name) + sum(count_ops(inner, name) for inner in op.blocks()) for op in block.ops)
