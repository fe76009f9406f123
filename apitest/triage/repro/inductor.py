"""The script for `--mode inductor`: the compiled graph, as calls of torch's ops. It needs no Paddle."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import torch

from apitest.runners.capture import TENSOR, Captured, GraphRunner
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Torch
from apitest.triage.repro.script import Script, Side
from apitest.triage.repro.source import Block, Code, indented, literal


class _PlainTorch(Torch):
    """With none of the settings that a kernel's script has: they would change what Inductor generates."""

    def environment(self) -> dict[str, str]:
        return {}

    def setup(self) -> Block:
        return ["torch.backends.cudnn.allow_tf32 = False"] if self.device == "gpu" else []


class InductorScript(Script):
    framework_type = _PlainTorch
    is_graph = True

    def __init__(self, evidence: Evidence, thorough: bool) -> None:
        on_torchs_device = replace(evidence.settings, device=evidence.settings.torch_device)
        super().__init__(replace(evidence, settings=on_torchs_device), thorough)
        self._runner = GraphRunner(self.settings.device)

    def subject(self) -> Side:
        return Side("inductor", "torch.compile(call, fullgraph=True, dynamic=False)")

    def baseline(self) -> Side | None:
        return Side("torch")

    @cached_property
    def _captured(self) -> Captured:
        return self._runner.capture_inputs(self.case, self.evidence.inputs)

    @cached_property
    def _constants(self) -> dict[torch.fx.Node, Code]:
        nodes = self._captured.graph.graph.find_nodes(op="get_attr")
        return {node: Code(self.variables.names.new("constant")) for node in nodes}

    def definitions(self) -> list[Block]:
        block = []
        for node, name in self._constants.items():
            tensor = self._runner.download(getattr(self._captured.graph, str(node.target)))
            block.append(f"{name} = {self.framework.tensor(self.arrays, name, tensor)}")
        return [block]

    def variable(self, name: str) -> str:
        paths = [path for path, item in self._captured.results.items() if item is TENSOR]
        is_gradient = self.found.get("gradient") and any(slot.name == name for slot in self.case.slots)
        return f"out[{paths.index(name)}]" if name in paths and not is_gradient else super().variable(name)

    def calling(self, function: str) -> Block:
        """torch refuses to overwrite a leaf that needs a gradient."""
        copied = [slot for slot in self.leaves if self.case.is_written(slot)]
        names = {slot: self.variables.of_input(slot) for slot in self.variables.slots}
        arguments = [self.writable(name) if slot in copied else name for slot, name in names.items()]
        return [f"out = {function}({', '.join(arguments)})"]

    def call_definition(self) -> Block:
        module, body = self._captured.graph, []
        inputs = zip(module.graph.find_nodes(op="placeholder"), self.case.slots)
        names = {node: self.variables.of_input(s) for node, s in inputs if s in self.variables.slots}
        names |= self._constants

        def written(value: Any) -> str:
            if isinstance(value, torch.fx.Node):
                return names[value]
            if isinstance(value, list | tuple):
                return f"[{', '.join(map(written, value))}]"
            return f"torch.{value!r}" if isinstance(value, torch.device) else literal(value)

        for node in module.graph.nodes:
            if node.op == "output":
                body.append(f"return {written(node.args[0])}")
            elif node.op == "call_function":
                names[node] = Code(self.variables.names.new(node.name, is_local=True))
                named = [f"{key}={written(value)}" for key, value in node.kwargs.items()]
                call = f"{_name_of(node.target)}({', '.join([*map(written, node.args), *named])})"
                body.append(f"{names[node]} = {call}" if node.users else call)
        return [f"def call({self.variables.parameters()}):", *indented(body)]

    def notes(self) -> list[str]:
        notes = ["`call` is the graph of the line's torch reference."]
        if self.case.has_many_answers:
            notes.append("There may be several right answers, and eager's is only one of them.")
        return notes


def _name_of(function: Any) -> str:
    if isinstance(function, torch._ops.OpOverload):
        return f"torch.ops.{function}"
    return f"{function.__module__.removeprefix('_')}.{function.__name__}"
