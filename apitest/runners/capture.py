"""Trace a case's references into one graph of torch's own ops, which `torch.compile` can take whole.

The tensors that are traced hold no values, so a reference that looks at one cannot be captured.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

from apitest.cases.case import Case
from apitest.core.outcome import Outcome
from apitest.core.text import first_line
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.eager import EagerRunner

TENSOR = object()
"""In `Captured.results`, stands for the graph's next output."""
_ABOUT_DTYPES = (torch.ops.aten.promote_types, torch.ops.aten.result_type, torch.ops.aten.can_cast)


class NotCaptured(Exception):
    """The references are not one graph."""


@dataclass
class Captured:
    graph: torch.fx.GraphModule
    """Takes the case's inputs, and returns a list of tensors."""
    results: Results

    def results_from(self, outputs: list[Any]) -> Results:
        remaining = iter(outputs)
        return {path: next(remaining) if item is TENSOR else item for path, item in self.results.items()}


class GraphRunner(EagerRunner):
    """Runs the captured graph as it is."""

    _known: dict[int, list[Any]] = {}
    """While tracing: by the id of an input that is a size or an axis, its values."""

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        tensors = self.writable(case, tensors)
        captured = self.capture(case, inputs, tensors)
        return captured.results_from(captured.graph(*tensors))

    def capture_inputs(self, case: Case, inputs: Inputs) -> Captured:
        """Raises NotCaptured."""
        tensors = [self.upload(t, s, inputs.wants_gradient(s)) for t, s in zip(inputs.tensors, case.slots)]
        return self.capture(case, inputs, self.writable(case, tensors))

    def capture(self, case: Case, inputs: Inputs, tensors: list[Any]) -> Captured:
        results: Results = {}
        plain = {s.index: self.plain_values(tensors[s.index]) for s in case.slots if s.domain.plain}

        def trace(*traced: Any) -> list[Any]:
            self._known = {id(traced[index]): values for index, values in plain.items()}
            computed = self.compute(case, inputs, list(traced))
            results.update({p: TENSOR if self.is_tensor(item) else item for p, item in computed.items()})
            return [item for item in computed.values() if self.is_tensor(item)]

        try:
            graph = make_fx(trace, tracing_mode="fake", pre_dispatch=True)(*tensors)
        except MemoryError:
            raise
        except Exception as error:
            raise NotCaptured(first_line(f"{type(error).__name__}: {error}")) from error
        finally:
            self._known, self._statement = {}, None
        # torch.compile refuses these, and their answers are already written into the graph.
        for node in list(graph.graph.nodes):
            if getattr(node.target, "overloadpacket", node.target) in _ABOUT_DTYPES and not node.users:
                graph.graph.erase_node(node)
        graph.recompile()
        return Captured(graph, results)

    def plain_values(self, tensor: Any) -> list[Any]:
        return self._known[id(tensor)] if id(tensor) in self._known else super().plain_values(tensor)
