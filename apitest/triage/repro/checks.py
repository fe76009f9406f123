"""The end of a script: the thing that is wrong, what it should be, and the assertion."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor
from apitest.runners.base import AFTER_THE_CALL
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Framework
from apitest.triage.repro.source import Arrays, Block, indented

_OF_FORM = ("shape", "dtype", "structure")


class Check:
    """Of a comparison that failed."""

    def __init__(
        self, evidence: Evidence, framework: Framework, arrays: Arrays, variable_for: Callable[[str], str]
    ) -> None:
        """`variable_for` takes the name of an input or the path of an output."""
        assert evidence.proof and evidence.expectation
        self._proof, self._rule = evidence.proof, evidence.expectation
        self._symptom, self._framework = evidence.found["symptom"], framework
        self._arrays, self._variable_for = arrays, variable_for
        self._layouts = {
            slot.name: evidence.inputs.tensors[slot.index].sparse for slot in evidence.case.slots
        }

    def observed(self, on_both_sides: bool) -> str:
        """An expression. `on_both_sides` says whether the expected value comes from it too."""
        rule, module = self._rule, self._framework.module
        if self._symptom == "structure":
            items = self._framework.flattened("out")
            if on_both_sides:
                return f"[type(item).__name__ for item in {items}]"
            tensors = f"[{module}.is_tensor(item) for item in {items}].count(True)"
            return f"isinstance(out, (list, tuple, dict)), {tensors}"
        results = [rule.result_in(self._proof.actual), rule.result_in(self._proof.expected)]
        text = self._variable_for(rule.name)
        seen = [result for result in results if type(result) is HostTensor]
        if rule.is_gradient:
            leaf, text = text, f"{text}.grad"
            if any(result is None for result in results):
                # A reference's gradient is dense, and Paddle's will be laid out as its input is.
                seen = [replace(seen[0], sparse=self._layouts.get(rule.name))]
                return (
                    f"np.zeros({leaf}.shape) if {text} is None else {self._framework.to_numpy(text, seen[0])}"
                )
        is_python = any(tensor.python for tensor in seen)
        if is_python:
            text = f"np.array({text})"
        if self._symptom == "shape":
            return f"list({text}.shape)"
        if self._symptom == "dtype":
            if any(tensor.sparse for tensor in seen):
                text += ".values()"  # The tensor itself may name another dtype than its values have.
            return f"{text}.dtype.name" if is_python else f"{text}.dtype"
        return text if is_python else self._framework.to_numpy(text, seen[0])

    def stored(self, recorded: bool) -> str:
        """The expected value, written out. With `recorded` it is the subject's, which a recording holds."""
        rule, proof = self._rule, self._proof
        if self._symptom == "structure":
            return _structure(proof.actual if recorded else proof.expected)
        value = rule.result_in(proof.actual) if recorded else rule.value
        if value is None:
            assert type(rule.value) is HostTensor
            value = rule.value.holding(np.zeros_like(rule.value.values))
        assert type(value) is HostTensor
        if self._symptom == "shape":
            return str(list(value.values.shape))
        if self._symptom == "dtype":
            return repr(value.dtype.name) if value.python else f"{self._framework.module}.{value.dtype.name}"
        return self._arrays.array("expected", value.values)

    def assertion(self) -> Block:
        rule = self._rule
        if self._symptom in _OF_FORM:
            return ['assert actual == expected, f"{actual} is not {expected}"']
        block, sides = [], "actual, expected"
        if rule.where is not None:
            block = ["# The other elements are right, or too ill-defined to hold to this tolerance."]
            block.append(f"where = {self._arrays.array('where', rule.where)}")
            sides = "actual.ravel()[where], expected.ravel()[where]"
        if not (rule.rtol or rule.atol):
            return [*block, f"np.testing.assert_array_equal({sides})"]
        return [*block, f"np.testing.assert_allclose({sides}, rtol={rule.rtol:g}, atol={rule.atol:g})"]


def leaving_unchanged(framework: Framework, tensors: dict[str, HostTensor], block: Block) -> Block:
    """`tensors` are by variable."""
    values = {name: framework.to_numpy(name, like) for name, like in tensors.items()}
    checks = [
        f"np.testing.assert_array_equal({value}, before[{index}], {f'the call changed {name}'!r})"
        for index, (name, value) in enumerate(values.items())
    ]
    return [f"before = [{', '.join(f'{value}.copy()' for value in values.values())}]", *block, *checks]


def expecting_an_error(block: Block, if_taken: Block) -> Block:
    return [
        "try:",
        *indented(block),
        "except Exception as error:",
        *indented(['print("Rejected:", error)']),
        "else:",
        *indented([*if_taken, 'raise AssertionError("The input is invalid, and Paddle took it.")']),
    ]


def _structure(outcome: Outcome) -> str:
    outputs = outcome.outputs or {}
    returned = [out for path, out in outputs.items() if not path.endswith(AFTER_THE_CALL)]
    count = sum(type(out) is HostTensor and not out.python for out in returned)
    only = outputs.get("out")
    if type(only) is HostTensor:
        is_list = only.python and only.values.ndim > 0
    else:
        is_list = only is None or only == "[]"
    return f"{is_list}, {count}  # whether it is a container, and how many tensors it holds"
