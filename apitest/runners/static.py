"""Paddle's `to_static`: plain, through the front end of CINN, or compiled by CINN."""

import os
import re
import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal, NamedTuple
from unittest.mock import patch

import paddle
from paddle.jit import dy2static

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.config.call import Instance
from apitest.config.objects import objects_in
from apitest.config.program import Ref
from apitest.core.errors import UsageError
from apitest.core.outcome import Failure, Outcome
from apitest.core.pattern import Pattern
from apitest.core.shapes import Shapes
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners import cinn
from apitest.runners.base import AFTER_THE_CALL, Results
from apitest.runners.cinn_front_end import ReusedShapePass, stand_in_for_cinn
from apitest.runners.compiled_programs import CompiledPrograms
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.paddle_objects import Layer

Backend = Literal["plain", "front_end", "cinn"]
_COMPUTED = object()
_MOST_PROGRAMS = 8
"""Each holds ten threads, and a failing case may have each of its calls compiled alone."""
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


class _Compiled(NamedTuple):
    function: Any
    results: Results
    """By path: `_COMPUTED`, the `Slot` of an input that is updated in place, or a constant."""


class StaticRunner(DygraphRunner):
    """Compiles a case once for all its runs. Its user calls `end_case` after the last."""

    name = "static"
    is_eager = False
    differentiates_in_forward = True

    def __init__(self, backend: Backend, device: str = "cpu", amp: bool = False) -> None:
        super().__init__(device, amp)
        if backend != "cinn" and paddle.base.framework.in_cinn_mode():
            raise UsageError("FLAGS_use_cinn would turn CINN on in a run that is to be without it: unset it.")
        if backend == "cinn":
            cinn.compile_on_one_thread()
        self.backend = backend
        self._programs = CompiledPrograms()
        self._shape_pass = ReusedShapePass()
        self._method, self._log_position, self._has_seen_device_fault = "", 0, False
        # Otherwise to_static buries the cause of an error under a listing of our own source.
        os.environ["TRANSLATOR_DISABLE_NEW_ERROR"] = "1"

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        if any(tensor.sparse for tensor in inputs.tensors):
            message = "to_static declares every input dense, so it cannot take a sparse tensor"
            return Outcome(self.name, failure=Failure(f"{self.name} forward", "unsupported", message))
        # Paddle's check for writes through a view concerns only programs of several calls.
        os.environ["stride_in_no_check_dy2st_diff"] = str(int(case.is_lone_call))  # noqa: SIM112
        if self.backend == "cinn":
            self._log_position = cinn.end_of_log()
        self._programs.before_run()
        with ExitStack() as stack:
            # Paddle records the Python stack of each op that it builds, which is only our own code.
            stack.enter_context(patch.object(sys, "tracebacklimit", 0, create=True))
            if self.backend == "front_end":
                stack.enter_context(stand_in_for_cinn())
                stack.enter_context(self._shape_pass.in_use())
            outcome = super().run(case, inputs)
        if outcome.failure and outcome.failure.kind == "cuda":
            self._has_seen_device_fault = True
        # An error may leave a program half built, or its executor half way through a run.
        if outcome.failure or len(self._programs.by_key) > _MOST_PROGRAMS:
            self._programs.free(self._is_device_lost())
        return outcome

    def end_case(self) -> None:
        self._programs.free(self._is_device_lost())

    def _is_device_lost(self) -> bool:
        """Dygraph, which runs in between, may have been the one that faulted."""
        try:
            self.raise_pending_device_error()
        except Exception:
            return True
        return self._has_seen_device_fault

    def execute(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        # A static in-place API returns the new value, and by design leaves its argument alone.
        self._by_argument = False
        source = case.resized_from or case
        forms = [(tensor.dtype, tensor.stop_gradient) for tensor in tensors]
        shapes = self.declared_shapes(source)
        results_of = (repr(source.results), *case.differentiated)
        key = (*source.steps, results_of, shapes, *forms, inputs.precision, inputs.disturb)
        if key not in self._programs.by_key:
            self._programs.by_key[key] = self._to_static(source, inputs, tensors)
        function, results = self._programs.by_key[key]
        computed = iter(_all_returned(function(tensors), results))
        if self.backend == "cinn":
            outcome.figures["cinn_kernels"] = cinn.count_kernels(function)

        def value_of(result: Any) -> Any:
            if result is _COMPUTED:
                return next(computed)
            return tensors[result.index] if type(result) is Slot else result

        return {path: value_of(result) for path, result in results.items()}

    def _to_static(self, case: Case, inputs: Inputs, tensors: list[Any]) -> _Compiled:
        """Its first call traces and compiles the case, and fills in the results."""
        results: Results = {}
        inputs = replace(inputs, tensors=[])

        # A fresh function, since programs are cached by a hash that confuses -1 with -2. Paddle never
        # rewrites the source of its own APIs, so rewriting this one would only leave files behind.
        @paddle.jit.not_to_static
        def trace(values: list[Any]) -> list[Any]:
            traced = self.compute(case, inputs, self.writable(case, list(values)))
            if case.is_second_order:
                traced = self.first_gradients(case, inputs, list(values), traced)
            for slot in case.state:
                # An update either makes a new value, or is written straight into the caller's tensor.
                if traced.get(slot.name + AFTER_THE_CALL) is values[slot.index]:
                    traced[slot.name + AFTER_THE_CALL] = slot
            computed = {path: item for path, item in traced.items() if isinstance(item, paddle.pir.Value)}
            results.update(traced | dict.fromkeys(computed, _COMPUTED))
            return list(computed.values())

        backend = None if self.backend == "plain" else "CINN"
        function = paddle.jit.to_static(trace, self.input_spec(tensors), full_graph=True, backend=backend)
        return _Compiled(function, results)

    def tries(self, pattern: Pattern, may_compile: bool) -> bool:
        # Whatever the program, to_static frees what it saved after one backward pass, kept graph or not.
        return pattern.kind != "twice" and (may_compile or not pattern.changes_forward)

    def declared_shapes(self, case: Case) -> Shapes:
        return case.shapes

    def input_spec(self, tensors: list[Any]) -> Any:
        """None compiles for the tensors' own shapes."""
        return None

    def error_text(self, error: Exception) -> str:
        if cinn.HIDDEN_CAUSE.search(str(error)) and (cause := cinn.cause_logged_since(self._log_position)):
            error = RuntimeError(f"CINN could not compile: {cause}")
        return super().error_text(error)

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

    def layer_for(self, instance: Instance) -> Layer:
        return instance.made.traced_layer or Layer(instance)

    def function(self, step: Step) -> Any:
        method = step.api.method
        self._method = method or ""
        if step.receiver and any(found.made.api.spec.function for found in objects_in(step.receiver)):
            return _call_rewritten
        if method is None:
            return _rewritten(step.api.function) if step.spec.function else super().function(step)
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


def _all_returned(returned: Any, results: Results) -> list[Any]:
    """Once to_static has dropped a result, it gives None for an empty list, and a lone tensor bare."""
    tensors = [returned] if isinstance(returned, paddle.Tensor) else returned or []
    traced = sum(result is _COMPUTED for result in results.values())
    if len(tensors) != traced:
        raise RuntimeError(f"to_static gave {len(tensors)} tensors where the function returns {traced}")
    return tensors


def _call_rewritten(layer: Any, /, *args: Any, **kwargs: Any) -> Any:
    return _rewritten(layer)(*args, **kwargs)


def _rewritten(code: Any) -> Any:
    """The user's own code, as to_static changes all that a traced function calls."""
    owner = getattr(code, "__self__", None)
    if isinstance(owner, type) and issubclass(owner, paddle.autograd.PyLayer):
        code = dy2static.Ld(owner).apply
    return dy2static.Call(code)
