"""How a script makes a line's objects. Layers are real ones, whose parameters are set to the drawn values."""

import inspect
from collections.abc import Callable

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.config.call import Instance
from apitest.config.objects import OWN, objects_in
from apitest.specs.optimizer.drivers import Steps
from apitest.triage.repro.source import Block, Code, Names


class Layers:
    """Those that have parameters or buffers. Any other object is made in the expression that uses it."""

    def __init__(self, case: Case, names: Names) -> None:
        self.first_calls: dict[str, Step] = {}
        """By the layer's variable."""
        self.tensors: dict[str, Code] = {}
        """By the name of an input, the expression for it, such as `layer.weight`."""
        self._variables: dict[str, str] = {}
        for step in case.steps:
            if not (step.receiver and step.receiver.made.own):
                continue
            if (key := step.receiver.name or step.name) not in self._variables:
                self._variables[key] = names.new(step.receiver.name or "layer")
                self.first_calls[self._variables[key]] = step
            for name in step.receiver.made.own:
                ref = step.operands[step.passed[OWN + name].index]
                self.tensors[ref.name] = attribute(self._variables[key], name)

    def variable_for(self, step: Step) -> str | None:
        return self._variables.get(step.receiver.name or step.name) if step.receiver else None

    def making(self, constructor: Callable[[Step], str]) -> Block:
        block, dtype = [], "float32"
        for variable, step in self.first_calls.items():
            assert step.receiver
            if (wanted := step.receiver.made.default_dtype or "float32") != dtype:
                block.append(f'paddle.set_default_dtype("{(dtype := wanted)}")')
            block.append(f"{variable} = {constructor(step)}")
            if step.receiver.dtype:
                block.append(f'{variable}.to(dtype="{step.receiver.dtype}")')
        return block


def in_its_mode(layer: str, instance: Instance) -> str:
    if instance.training is None:
        return layer
    return f"{layer}.train()" if instance.training else f"{layer}.eval()"


def attribute(layer: str, name: str) -> Code:
    for part in name.split("."):
        if part.isdigit():
            layer += f"[{part}]"
        else:
            layer = f"{layer}.{part}" if part.isidentifier() else f"getattr({layer}, {part!r})"
    return Code(layer)


def driver_of(instance: Instance) -> type | None:
    """The class of ours that takes an optimizer or a scheduler through its steps."""
    driver = instance.made.api.spec.invoke
    return driver if isinstance(driver, type) and issubclass(driver, Steps) else None


def driver_definitions(case: Case) -> list[Block]:
    drivers = [driver for step in case.steps for one in objects_in(step.call) if (driver := driver_of(one))]
    classes = dict.fromkeys(base for driver in drivers for base in reversed(driver.__mro__[:-1]))
    return [[inspect.getsource(definition).rstrip()] for definition in classes]
