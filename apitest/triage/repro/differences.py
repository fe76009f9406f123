"""The script for a gradient that is not the slope of its own forward pass. It measures the slope itself."""

from apitest.compare.proof import Probe
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.triage.repro.peers import Cinn
from apitest.triage.repro.script import Script
from apitest.triage.repro.source import Block, indented

_ENDING = """\
# Where the forward pass is smooth, this is its slope along `direction`.
step = {step!r}
near, far = (run(offset)[0] - run(-offset)[0] for offset in (step, 2 * step))
expected = (8 * near - far) / (12 * step)
actual = np.vdot(run(0)[1][direction != 0], direction[direction != 0]).real
np.testing.assert_allclose(actual, expected, rtol=0, atol={tolerance:.3g})"""


class ByDifferences(Script):
    """In dygraph."""

    def input(self, slot: Slot, tensor: HostTensor) -> str:
        text = super().input(slot, tensor)
        if slot is not self._probe.slot:
            return text
        return f'({text} + paddle.to_tensor(offset * direction).cast("{tensor.dtype.name}")).detach()'

    @property
    def _probe(self) -> Probe:
        assert self.evidence.proof and self.evidence.proof.probe
        return self.evidence.proof.probe

    def body(self) -> list[Block]:
        probe, side, to_numpy = self._probe, self.subject(), self.framework.to_numpy
        leaf, tensor = self.variables.of_input(probe.slot), self.evidence.inputs.tensors[probe.slot.index]
        terms = [
            f"weighted({to_numpy(self.variable(path), gradient)}, {to_numpy(name, gradient)})"
            for path, (name, gradient) in self.backward.upstream.items()
        ]
        run = [
            '"""The results weighted by their upstream gradients, and the gradient of that sum."""',
            *self.one_run(),
            f"gradient = paddle.zeros_like({leaf}) if {leaf}.grad is None else {leaf}.grad",
            f"return {' + '.join(terms)}, {to_numpy('gradient', tensor)}",
        ]
        weighted = [
            "def weighted(result, upstream):",
            '    return np.vdot(upstream[upstream != 0], result[upstream != 0].astype("complex128")).real',
        ]
        return [
            *self.definitions(),
            self.call_definition(),
            weighted,
            [*side.setup, f"function = {side.arguments}"],
            [f"direction = {self.arrays.array('direction', probe.direction)}"],
            ["def run(offset):", *indented(run)],
            _ENDING.format(step=probe.step, tolerance=probe.tolerance).splitlines(),
        ]


class CinnByDifferences(ByDifferences, Cinn):
    """Under prim, for a second derivative that neither dygraph nor a reference has."""
