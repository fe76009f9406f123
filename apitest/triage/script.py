"""The code of a reproducer: inputs, the call, backward if it matters, and one check."""

import inspect
import os
import re
from textwrap import indent

import paddle

from apitest.core.tensors import HostTensor
from apitest.runners.dygraph import FULL_PRECISION
from apitest.runners.static import AS_UNDER_CINN
from apitest.settings import Settings
from apitest.triage.causes import Found
from apitest.triage.evidence import Evidence, Expectation
from apitest.triage.source import Arrays, literal, variable

# to_static rewrites the builtins, and not the methods behind them.
_BUILTINS = {"__len__": "len", "__bool__": "bool", "__nonzero__": "bool", "__int__": "int", "__long__": "int",
             "__float__": "float"}  # fmt: skip
_DIRTY_MEMORY = "ctypes.CDLL(None).mallopt(-6, 0x81)  # M_PERTURB: unwritten memory is not zero by luck"
_AFTER_THE_CALL = " after the call"


class Script:
    def __init__(self, evidence: Evidence, found: Found, settings: Settings) -> None:
        self._evidence, self._found, self._settings = evidence, found, settings
        self._case, self._is_static = evidence.case, evidence.backend is not None
        self._backward = found["stage"].endswith("backward") or (
            found["symptom"] == "input-changed" and evidence.inputs.upstream is not None
        )
        self._backward &= any(slot.differentiable for slot in self._case.slots)
        self._parameters = ", ".join(variable(slot) for slot in self._case.slots)
        self.arrays = Arrays()

    def code(self, data_file: str, dirty_memory: bool) -> str:
        body = "\n\n".join("\n".join(part) for part in (self._static() if self._is_static else self._eager()))
        lines = ["import numpy as np"] * ("np." in body or bool(self.arrays.stored)) + ["import paddle"]
        if constants := [name for name in ("inf", "nan") if re.search(rf"(?<![\w.]){name}\b", body)]:
            lines.append(f"from numpy import {', '.join(constants)}")
        lines.append("")
        if names := FULL_PRECISION.get(self._settings.device):
            values = {name: os.environ[name] for name in names}
            lines = ["import os", *lines, f"os.environ.update({values})  # whether float32 may use TF32"]
        lines.append(f'paddle.set_device("{self._settings.device}")')
        if self.arrays.stored:
            lines = ["from pathlib import Path", "", *lines]
            lines.append(f"data = np.load(Path(__file__).with_name({data_file!r}))")
        if dirty_memory:
            lines = ["import ctypes", *lines, _DIRTY_MEMORY]
        if self._found["symptom"] == "timeout":
            limit = re.search(r"limit of (\S+) s", self._found["message"])
            lines = ["import faulthandler", *lines]
            lines.append(f"faulthandler.dump_traceback_later({float(limit[1]) if limit else 120}, exit=True)")
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join([*lines, "", body]).rstrip()) + "\n"

    def _eager(self) -> list[list[str]]:
        call = self._call()
        if self._settings.amp:
            call = ["with paddle.amp.auto_cast():", *_indented(call)]
        parts = [self._inputs(), self._steps(call)]
        if rule := self._evidence.expectation:
            expected = self._expected(rule)
            parts.append([f"actual = {self._observed(rule)}", f"expected = {expected}", *self._check(rule)])
        return parts

    def _static(self) -> list[list[str]]:
        call = [f"out = function({self._parameters})"]
        if self._settings.amp:
            call = ["with paddle.amp.auto_cast():", *_indented(call)]
        rule = self._evidence.expectation
        run = [*self._inputs(), *self._steps(call), *([f"return {self._observed(rule)}"] if rule else [])]
        ending = ["", "expected = run(call)  # dygraph"] if rule else [""]
        if self._evidence.backend == "prim":
            ending.append(
                "paddle.base.core._set_prim_all_enabled(True)  # CINN's decomposition into primitive ops"
            )
            ending.append(f"paddle.set_flags({dict.fromkeys(AS_UNDER_CINN, True)})")
        backend = '"CINN"' if self._evidence.backend == "cinn" else None
        ending.append(
            "actual = " * bool(rule) + f"run(paddle.jit.to_static(call, full_graph=True, backend={backend}))"
        )
        return [
            ["", f"def call({self._parameters}):", *_indented([*self._call(), "return out"])],
            ["", "def run(function):", *_indented(run)],
            ending + (self._check(rule) if rule else []),
        ]

    def _inputs(self) -> list[str]:
        case, inputs = self._case, self._evidence.inputs
        # A graph is built differently, and an op may take another path, when a gradient will be needed.
        tracked = inputs.upstream and (self._backward or self._is_static or not self._evidence.expectation)
        lines = [f"paddle.seed({inputs.seed})"] * case.is_random
        for slot, tensor in zip(case.slots, inputs.tensors):
            lines.append(f"{variable(slot)} = {self.arrays.tensor(variable(slot), tensor, slot.spec.place)}")
        if leaves := [
            f"{variable(slot)}.stop_gradient" for slot in case.slots if slot.differentiable and tracked
        ]:
            lines.append(f"{' = '.join(leaves)} = False")
        return lines

    def _call(self) -> list[str]:
        case, method = self._case, self._case.step.api.method
        renamed = {case.step.target.index: "out"} if case.step.target else {}
        args = [literal(value, renamed) for value in case.step.call.args]
        args += [f"{name}={literal(value, renamed)}" for name, value in case.step.call.kwargs.items()]
        if method is None or not case.step.call.args:
            call = f"{case.step.api.name}({', '.join(args)})"
        elif method in _BUILTINS:
            call = f"{_BUILTINS[method]}({args[0]})"
        elif inspect.isdatadescriptor(getattr(paddle.Tensor, method)):
            call = f"{args[0]}.{method}"
        elif method == "__getitem__" and len(args) == 2:
            call = f"{args[0]}[{args[1]}]"
        elif method == "__setitem__" and len(args) == 3:
            call = f"{args[0]}[{args[1]}] = {args[2]}"
        else:
            call = f"{args[0]}.{method}({', '.join(args[1:])})"
        if not case.step.target:
            return [f"out = {call}"]
        # Paddle refuses to overwrite a leaf; in a graph, an in-place API returns the new value.
        copy = f"out = {variable(case.step.target)}" + ".clone()" * case.step.target.differentiable
        return [copy, f"out = {call}" if self._is_static and method != "__setitem__" else call]

    def _steps(self, call: list[str]) -> list[str]:
        lines = call + (self._backward_pass() if self._backward else [])
        if self._found["symptom"] == "input-changed":
            changed = next(s for s in self._case.slots if s.name == self._found["tensor"])
            values = f"{variable(changed)}.numpy()"
            check = f'np.testing.assert_array_equal({values}, before, "the call changed its input")'
            return [f"before = {values}.copy()", *lines, check]
        if self._settings.device == "gpu" and not self._evidence.expectation:
            # `synchronize` alone would miss a kernel that could not be launched.
            lines.append("paddle.base.core.eager._for_test_check_cuda_error()")
        return lines

    def _backward_pass(self) -> list[str]:
        if self._evidence.actual is None:
            return [
                "roots = [t for t in paddle.utils.flatten(out) if not getattr(t, 'stop_gradient', True)]",
                "paddle.autograd.backward([t.to_dense() if t.is_sparse() else t for t in roots])"
                if any(tensor.sparse for tensor in self._evidence.inputs.tensors)
                else "paddle.autograd.backward(roots)",
            ]
        outputs = self._evidence.actual.outputs or {}
        lines, roots, gradients = [], [], []
        for path, gradient in self._evidence.upstream.items():
            gradients.append(name := re.sub(r"\W+", "_", f"{path}_grad"))
            lines.append(f"{name} = {self.arrays.tensor(name, gradient)}")
            roots.append(self._output(path) + ".to_dense()" * bool(getattr(outputs[path], "sparse", None)))
        if len(roots) == 1:
            return [*lines, f"{roots[0]}.backward({gradients[0]})"]
        return [*lines, f"paddle.autograd.backward([{', '.join(roots)}], [{', '.join(gradients)}])"]

    def _output(self, path: str) -> str:
        name = path.removesuffix(_AFTER_THE_CALL)
        return path if name == path else next(variable(s) for s in self._case.slots if s.name == name)

    def _observed(self, rule: Expectation) -> str:
        """An expression for the thing that is wrong."""
        assert self._evidence.actual and self._evidence.expected
        symptom, sides = self._found["symptom"], (self._evidence.actual, self._evidence.expected)
        if symptom == "structure":
            leaves = "paddle.utils.flatten([out])"
            if self._is_static:
                return f"[type(item).__name__ for item in {leaves}]"
            return (
                f"isinstance(out, (list, tuple)), [paddle.is_tensor(item) for item in {leaves}].count(True)"
            )
        results = [(side.gradients if rule.is_gradient else side.outputs) or {} for side in sides]
        text = self._output(rule.name)
        if rule.is_gradient:
            leaf = next(variable(slot) for slot in self._case.slots if slot.name == rule.name)
            text = f"{leaf}.grad"
            if any(result.get(rule.name) is None for result in results):
                text = f"(paddle.zeros_like({leaf}) if {text} is None else {text})"
        tensors = [tensor for result in results if type(tensor := result.get(rule.name)) is HostTensor]
        if any(tensor.python for tensor in tensors):
            text = f"np.array({text})"
            return {"shape": f"list({text}.shape)", "dtype": f"{text}.dtype.name"}.get(symptom, text)
        if symptom in ("shape", "dtype"):
            return f"list({text}.shape)" if symptom == "shape" else f"{text}.dtype"
        text += ".to_dense()" * any(tensor.sparse for tensor in tensors[:1])
        return (
            text + '.cast("float32")' * (tensors[0].dtype.name != tensors[0].values.dtype.name) + ".numpy()"
        )

    def _expected(self, rule: Expectation) -> str:
        assert self._evidence.expected
        symptom = self._found["symptom"]
        if symptom == "structure":
            outputs = self._evidence.expected.outputs or {}
            returned = [out for path, out in outputs.items() if not path.endswith(_AFTER_THE_CALL)]
            count = sum(type(out) is HostTensor and not out.python for out in returned)
            only = outputs.get("out")
            is_list = (
                only is None
                or only == "[]"
                or (type(only) is HostTensor and only.python and only.values.ndim > 0)
            )
            return f"{is_list}, {count}  # whether it is a list or a tuple, and how many tensors it holds"
        assert type(rule.value) is HostTensor
        if symptom == "shape":
            return str(list(rule.value.values.shape))
        if symptom == "dtype":
            return repr(rule.value.dtype.name) if rule.value.python else f"paddle.{rule.value.dtype.name}"
        return self.arrays.array("expected", rule.value.values)

    def _check(self, rule: Expectation) -> list[str]:
        if self._found["symptom"] in ("shape", "dtype", "structure"):
            return ['assert actual == expected, f"{actual} is not {expected}"']
        lines, sides = [], "actual, expected"
        if rule.where is not None:
            lines = ["# The other elements are right, or too ill-defined to hold to this tolerance."]
            lines.append(f"where = {self.arrays.array('where', rule.where)}")
            sides = "actual.ravel()[where], expected.ravel()[where]"
        if not (rule.rtol or rule.atol):
            return [*lines, f"np.testing.assert_array_equal({sides})"]
        return [*lines, f"np.testing.assert_allclose({sides}, rtol={rule.rtol:g}, atol={rule.atol:g})"]


def _indented(lines: list[str]) -> list[str]:
    return [indent(line, "    ") for line in lines]
