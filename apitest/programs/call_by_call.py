"""Run a program as lone calls, each on the values and the gradients that it gets in the program.

Each call can then be judged by the rules for one call, with no rounding from the others mixed in.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.cases.step import Overlap, Plain, Step
from apitest.cases.values import Values, output_name
from apitest.compare import screen
from apitest.config.call import Call, TensorSpec, map_leaves
from apitest.config.printer import format_call
from apitest.config.program import Ref
from apitest.core.outcome import Outcome, Output, flatten
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import AFTER_THE_CALL

Run = Callable[[Case, Inputs], Outcome | None]


class Broken(Exception):
    """A call could not be run alone, so the calls after it have no operands."""


@dataclass(eq=False)
class _Node:
    """One state of a value. A write makes a new node."""

    tensor: HostTensor
    needs_gradient: bool
    gradient: np.ndarray | None = None

    def receive(self, gradient: np.ndarray) -> None:
        if self.needs_gradient:
            self.gradient = gradient if self.gradient is None else self.gradient + gradient


@dataclass(eq=False)
class Part:
    step: Step
    case: Case
    inputs: Inputs
    operands: list[_Node]
    results: dict[str, _Node]
    overwrites: list[tuple[_Node, _Node, _Node, Overlap]]
    """For each view that a write reached: its old and new states, and what was written."""


class CallByCall:
    def __init__(self, case: Case, inputs: Inputs) -> None:
        self._case, self._inputs = case, inputs
        self._leaves = [
            _Node(tensor, inputs.wants_gradient(slot)) for slot, tensor in zip(case.slots, inputs.tensors)
        ]
        self._nodes: dict[Ref, _Node] = dict(zip(case.refs, self._leaves))
        self._plain = Values()
        self.parts: list[Part] = []
        self._lone_cases: dict[str, Case] = {}

    def forward(self, run: Run) -> dict[str, Output]:
        """The program's outputs. Raises Broken."""
        generator = self._inputs.generator
        for step in self._case.steps:
            if not step.slots and step.api.name.startswith("__"):
                self._plain[step.name] = step.api.function(*map_leaves(self._plain_value, step.call.args))  # type: ignore[misc]
                continue
            part = self._part(step, generator)
            self.parts.append(part)
            outcome = run(part.case, replace(part.inputs, upstream=None))
            if outcome is None or outcome.outputs is None:
                raise Broken
            generator = outcome.generator or generator
            self._keep(part, outcome.outputs)
        returned = map_leaves(self._value, self._case.results)
        self._outputs = flatten(returned, lambda item: type(item) is _Node)
        for slot in self._case.state:
            self._outputs[slot.name + AFTER_THE_CALL] = self._nodes[self._case.refs[slot.index]]
        return {path: out.tensor if type(out) is _Node else out for path, out in self._outputs.items()}

    def backward(self, run: Run, outputs: dict[str, Output]) -> dict[str, HostTensor | None]:
        """Gives each call to `run`, the last first, with the gradients that reach it. Raises Broken."""
        upstream = self._inputs.upstream(outputs) if self._inputs.upstream else {}
        for path, gradient in upstream.items():
            self._outputs[path].receive(gradient.values)
        for part in reversed(self.parts):
            self._undo_writes(part)
            flowing = {path: node for path, node in part.results.items() if node.gradient is not None}
            part.inputs.upstream = _giving(flowing) if flowing else None
            outcome = run(part.case, part.inputs)
            if outcome is None or outcome.failure:
                raise Broken
            for slot, node in zip(part.case.slots, part.operands):
                if (gradient := (outcome.gradients or {}).get(slot.name)) is not None:  # type: ignore[assignment]
                    node.receive(gradient.values)
        return {
            slot.name: None if leaf.gradient is None else leaf.tensor.holding(leaf.gradient)
            for slot, leaf in zip(self._case.slots, self._leaves)
            if leaf.needs_gradient
        }

    def name_of(self, call: Case) -> str:
        return next(part.step.name for part in self.parts if part.case is call)

    def _plain_value(self, leaf: Any) -> Any:
        return self._plain.at(leaf.ref) if type(leaf) is Plain else leaf

    def _value(self, leaf: Any) -> Any:
        if type(leaf) is not Ref:
            return leaf
        return self._nodes[leaf] if leaf in self._nodes else self._plain.at(leaf)

    def _part(self, step: Step, generator: Any) -> Part:
        refs = [step.storage, *step.operands[1:]] if step.storage else step.operands
        if not all(ref in self._nodes for ref in refs):
            raise Broken
        operands = [self._nodes[ref] for ref in refs]

        def written(leaf: Any) -> Any:
            if type(leaf) is not Slot:
                return self._plain_value(leaf)
            tensor, needed = operands[leaf.index].tensor, operands[leaf.index].needs_gradient
            spec = TensorSpec(tensor.values.shape, tensor.dtype.name, tensor.strides is None, tensor.strides)
            return replace(spec, place=leaf.spec.place, stop_gradient=tensor.dtype.inexact and not needed)

        def report(progress: Any) -> None:
            self._case.report(progress._replace(statement=step.name))

        case = replace(self._lone_case(step, step.call.map(written)), report=report, can_redraw=False)
        inputs = replace(self._inputs, tensors=[node.tensor for node in operands], generator=generator)
        return Part(step, case, inputs, operands, {}, [])

    def _lone_case(self, step: Step, call: Call) -> Case:
        """Calls that are written alike share their step, and so a compiler makes one program for all."""
        text, inputs = format_call(call), self._inputs
        if text not in self._lone_cases or step.has_objects:
            self._lone_cases[text] = Case.of_call(
                call, step.api, inputs.seed, bool(inputs.upstream), self._case.report
            )
        return self._lone_cases[text]

    def _keep(self, part: Part, outputs: dict[str, Output]) -> None:
        step, needs_gradient = part.step, any(slot.differentiable for slot in part.case.slots)
        for path, output in outputs.items():
            if type(output) is HostTensor and not output.python:
                part.results[path] = _Node(output, needs_gradient and output.dtype.inexact)
        for item in step.result_paths:
            if (node := part.results.get(output_name(item))) is not None:
                self._nodes[Ref(step.name, item)] = node
        if not part.results:
            only = outputs.get("out")
            if type(only) is not HostTensor:
                raise Broken
            self._plain[step.name] = only.values.tolist()
        for slot in step.slots:
            new = part.results.get("out" if slot is step.target else slot.name + AFTER_THE_CALL)
            if new is None:
                continue
            for overlap in (Overlap(step.operands[slot.index]), *step.overlaps.get(slot.index, ())):
                if overlap.theirs is None:
                    self._nodes[overlap.ref] = new
                    continue
                old = self._nodes[overlap.ref]
                values = old.tensor.values.copy()
                values.flat[overlap.theirs] = new.tensor.values.flat[overlap.ours]
                node = _Node(old.tensor.holding(values), old.needs_gradient or new.needs_gradient)
                self._nodes[overlap.ref] = node
                part.overwrites.append((old, node, new, overlap))

    def _undo_writes(self, part: Part) -> None:
        for old, node, written, overlap in part.overwrites:
            if node.gradient is not None:
                kept, passed = node.gradient.copy(), np.zeros(written.tensor.values.size, node.gradient.dtype)
                np.add.at(passed, overlap.ours, kept.flat[overlap.theirs])
                kept.flat[overlap.theirs] = 0
                old.receive(kept)
                written.receive(passed.reshape(written.tensor.values.shape))


def _giving(flowing: dict[str, _Node]) -> Callable[[dict[str, Output]], dict[str, HostTensor]]:
    gradients = {
        path: HostTensor(node.tensor.dtype.round(np.asarray(node.gradient)), node.tensor.dtype)
        for path, node in flowing.items()
    }
    return lambda outputs: {path: gradient for path, gradient in gradients.items() if path in outputs}


def agree(one: Output | None, other: Output | None) -> bool:
    """Whether two results differ by no more than needs no explaining."""
    if type(one) is not HostTensor or type(other) is not HostTensor:
        # No gradient at all is one way of saying zero.
        return not any(side.values.any() for side in (one, other) if type(side) is HostTensor) and (
            None in (one, other) or one == other
        )
    return screen.agree(one.values, other.values, one.dtype)
