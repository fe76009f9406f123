"""Scripts for a `Fact` that does not hold: of a layer's parameters, or of an argument that a call writes."""

from apitest.cases.values import output_name
from apitest.config.call import find
from apitest.core.outcome import Fact
from apitest.inputs.draw import Slot
from apitest.triage.repro.objects import attribute
from apitest.triage.repro.script import Script
from apitest.triage.repro.source import Block


class _FactScript(Script):
    @property
    def fact(self) -> Fact:
        return Fact(**self.found["figures"]["fact"])


class OfALayer(_FactScript):
    """Only makes the layer."""

    def body(self) -> list[Block]:
        step, layers, tensors = self.case.step, self.variables.layers, self.evidence.inputs.tensors
        given = [
            f"{self.variables.of_input(slot)} = {self.input(slot, tensors[slot.index])}"
            for slot in find(Slot, step.receiver)
        ]
        if layer := layers.variable_for(step):
            making = layers.making(self.printer.constructor)
        else:
            layer = self.variables.names.new("layer")
            making = [f"{layer} = {self.printer.constructor(step)}"]
        return [[*given, *making], self._assertion(layer)]

    def _assertion(self, layer: str) -> Block:
        kind, name, expected = self.fact
        tensor = attribute(layer, name)
        if kind == "present":
            return [
                f"names = [name for name, _ in (*{layer}.named_parameters(), *{layer}.named_buffers())]",
                f'assert {name!r} {"in" if expected else "not in"} names, f"the layer has {{names}}"',
            ]
        if kind == "listed":
            complaint = f"parameters() leaves out {name}"
            return [f"assert any(one is {tensor} for one in {layer}.parameters()), {complaint!r}"]
        if kind == "trained":
            complaint = f"{name} should be {'trained' if expected else 'frozen'}"
            return [f"assert {tensor}.stop_gradient is {not expected}, {complaint!r}"]
        actual = f"list({tensor}.shape)" if kind == "shape" else f"{tensor}.dtype"
        return [
            f"actual = {actual}",
            f"expected = {expected}" if kind == "shape" else f"expected = paddle.{expected}",
            'assert actual == expected, f"{actual} is not {expected}"',
        ]


class OfAnArgument(_FactScript):
    """A caller may use either what the call returns or the argument that it wrote."""

    def body(self) -> list[Block]:
        kind, name, path = self.fact
        slot = next(slot for slot in self.case.slots if slot.name == name)
        argument, returned = self.variables.of_input(slot), output_name(path)
        call = [*self.printer.copies(self.writable), f"out = {self.printer.lone_expression()}"]
        if kind == "tracked":
            complaint = "the result has no gradient, though the argument has"
            check = f"assert {argument}.stop_gradient or not {returned}.stop_gradient, {complaint!r}"
        else:
            like, complaint = self.evidence.inputs.tensors[slot.index], f"{name} does not hold the result"
            sides = ", ".join(self.framework.to_numpy(side, like) for side in (argument, returned))
            check = f"np.testing.assert_array_equal({sides}, {complaint!r}, strict=True)"
        return [self.inputs(), call, [check]]
