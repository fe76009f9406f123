"""The part of a script that runs the backward pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from apitest.core.tensors import HostTensor, same_results
from apitest.inputs.draw import Slot
from apitest.runners.base import AFTER_THE_CALL
from apitest.triage.repro.calls import Variables
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Framework
from apitest.triage.repro.source import Arrays, Block

_STORED_LIKE = '''def stored_like(result, dense):
    """The elements of `dense` at the places that `result` stores. For CSR, to_dense has no gradient."""
    crows, cols = result.detach().crows(), result.detach().cols()
    counts = np.diff(crows.numpy().reshape(-1, result.shape[-2] + 1)).ravel()
    rows = np.repeat(np.arange(counts.size), counts)
    values = paddle.to_tensor(dense.numpy().reshape(counts.size, -1)[rows, cols.numpy()])
    return paddle.sparse.sparse_csr_tensor(crows, cols, values, result.shape)'''


@dataclass
class Backward:
    evidence: Evidence
    framework: Framework
    arrays: Arrays
    variables: Variables
    leaves: list[Slot]
    variable_for: Callable[[str], str]
    """Takes the path of an output."""
    prepare: Callable[[str, HostTensor], Block]
    """What a mode does first to a dense output, given its variable and its gradient."""

    @cached_property
    def upstream(self) -> dict[str, tuple[str, HostTensor]]:
        """By the path of an output, the variable and the values of its gradient."""
        state = self.evidence.case.state
        buffers = {slot.name + AFTER_THE_CALL for slot in state if not slot.differentiable}
        return {
            path: (self.variables.names.new(f"{path} grad"), gradient)
            for path, gradient in (self.evidence.upstream() or {}).items()
            if path not in buffers
        }

    def helpers(self) -> list[Block]:
        return [[_STORED_LIKE]] if "csr" in map(self._layout_of, self.upstream) else []

    def upstream_definitions(self) -> Block:
        gradients = self.upstream.values()
        return [f"{name} = {self.framework.tensor(self.arrays, name, tensor)}" for name, tensor in gradients]

    def statements(self) -> Block:
        were_outputs_seen = self.evidence.upstream() is not None
        block, function, arguments = self._with_upstream() if were_outputs_seen else self._with_ones()
        leaves: list[str] = [*map(self.variables.of_input, self.leaves)]
        if self.evidence.has_pattern("twice") and self.variables.own_code:
            root = function.removesuffix(".backward")
            both = arguments if root == "paddle.autograd" else f"[{root}], [{arguments}]"
            block.append(f"roots, gradients = {both}")
            block.append(
                f"paddle.grad(roots, [{', '.join(leaves)}], gradients, retain_graph=True, allow_unused=True)"
            )
        elif self.evidence.has_pattern("twice"):
            block.append(f"{function}({arguments}, retain_graph=True)")
            block += self.framework.clear_gradients(leaves)
        return [*block, f"{function}({arguments})"]

    def _with_ones(self) -> tuple[Block, str, str]:
        """What comes before the call of backward, its function and its arguments."""
        framework, pattern = self.framework, self.evidence.inputs.pattern
        used = self.variable_for(pattern.name) if pattern and pattern.kind == "output" else "out"
        block = [
            "# Backward from each result that has a gradient.",
            f"roots = [t for t in {framework.flattened(used)} if {framework.wants_gradient('t')}]",
        ]
        gradient = f"{framework.module}.ones_like(t)"
        if self.evidence.may_be_sparse:
            block.append(
                "# A sparse result's gradient must store the same places, as the result itself does."
            )
            gradient = f"t.detach() if t.is_sparse() else {gradient}"
        return block, f"{framework.module}.autograd.backward", f"roots, [{gradient} for t in roots]"

    def _with_upstream(self) -> tuple[Block, str, str]:
        """As `_with_ones`."""
        framework, outcome = self.framework, self.evidence.outcome
        assert outcome and outcome.outputs
        block, pairs = [], []
        seen: list[object] = []
        for path, (name, gradient) in self.upstream.items():
            root, output = self.variable_for(path), outcome.outputs[path]
            if self._layout_of(path) == "csr":
                pairs.append((root, f"stored_like({root}, {name})"))
                continue
            if self._layout_of(path):
                root += ".to_dense()"
            else:
                block += self.prepare(root, gradient)
            # Paddle takes no tensor twice, and this may be one that is returned twice.
            if any(same_results({"": output}, {"": earlier}) for earlier in seen):
                root += ".clone()"
            seen.append(output)
            pairs.append((root, name))
        # A first gradient may be a constant, from which no backward pass can start.
        if len(pairs) == 1 and not self.evidence.case.is_second_order:
            return block, f"{pairs[0][0]}.backward", pairs[0][1]
        block += [
            f"pairs = [{', '.join(f'({root}, {name})' for root, name in pairs)}]",
            f"pairs = [(t, gradient) for t, gradient in pairs if {framework.wants_gradient('t')}]",
        ]
        arguments = "[t for t, _ in pairs], [gradient for _, gradient in pairs]"
        return block, f"{framework.module}.autograd.backward", arguments

    def _layout_of(self, path: str) -> str | None:
        """None for a dense output."""
        outcome = self.evidence.outcome
        assert outcome and outcome.outputs
        return getattr(outcome.outputs[path], "sparse", None)
