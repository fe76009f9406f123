"""The part of a script that makes the first gradients its results."""

from apitest.cases.case import Case
from apitest.core.outcome import GRADIENT_SUFFIX
from apitest.inputs.draw import Slot
from apitest.triage.repro.calls import Variables
from apitest.triage.repro.frameworks import Framework
from apitest.triage.repro.source import Block, indented


class FirstGradients:
    """`FrameworkRunner.first_gradients` as text: change them together."""

    def __init__(self, case: Case, variables: Variables, leaves: list[Slot], framework: Framework) -> None:
        self._case, self._variables, self._framework = case, variables, framework
        self._leaves = [slot for slot in case.differentiated if slot in leaves]

    def variable(self, path: str) -> str | None:
        """For a result, which is one of the gradients."""
        paths = [slot.name + GRADIENT_SUFFIX for slot in self._leaves]
        return f"out[{paths.index(path)}]" if path in paths else None

    def definition(self, forward: Block, results: dict[str, str]) -> Block:
        """`forward` is the body of the calls' own function, and `results` has its results' variables."""
        name_of, module = self._variables.of_input, self._framework.module
        parameters = self._variables.parameters()
        pairs = [f"({results[path]}, {name_of(slot)})" for path, slot in self._case.upstream_slots.items()]
        grad = "paddle.grad" if module == "paddle" else "torch.autograd.grad"
        # Paddle takes no tensor twice, though an API may return one twice.
        root = "t.clone()" if len(pairs) > 1 else "t"
        body = [
            f"out = forward({parameters})",
            f"leaves = [{', '.join(map(name_of, self._leaves))}]",
            f"pairs = [{', '.join(pairs)}]",
            f"pairs = [({root}, gradient) for t, gradient in pairs if {self._framework.wants_gradient('t')}]",
            "roots, upstream = [t for t, _ in pairs], [gradient for _, gradient in pairs]",
            f"gradients = {grad}(roots, leaves, upstream, create_graph=True, allow_unused=True)",
            f"return [{module}.zeros_like(t) if g is None else g for t, g in zip(leaves, gradients)]",
        ]
        comment = '"""The first gradients. A backward pass through them gives second derivatives."""'
        inner = [f"def forward({parameters}):", *indented(forward), "", ""]
        return [*inner, f"def call({parameters}):", *indented([comment, *body])]
