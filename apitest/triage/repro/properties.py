"""Scripts that judge one call's result in numpy, where there is no single right result."""

from functools import cached_property
from string import Formatter

from apitest.config.call import find
from apitest.core.errors import UsageError
from apitest.inputs.draw import Slot
from apitest.triage.repro.result_rules import RULES
from apitest.triage.repro.script import REPEATS, Script
from apitest.triage.repro.source import Block, indented, literal


class JudgedInNumpy(Script):
    """Of a lone call."""

    @cached_property
    def leaves(self) -> list[Slot]:
        return []

    def filled_in(self, text: str) -> str:
        """With the call's arguments, as numpy takes them. An empty pair of braces stays."""
        names = [name for _, name, _, _ in Formatter().parse(text) if name]
        return text.format("{}", **{name: self._argument(name) for name in names})

    def _argument(self, name: str) -> str:
        value = self.case.step.arguments.get(name)
        if type(value) is Slot:
            tensor = self.evidence.inputs.tensors[value.index]
            return self.framework.to_numpy(self.variables.of_input(value), tensor)
        if any(True for _ in find(Slot, value)):
            raise UsageError(f"No script is written where {name} is a list of tensors.")
        return f"np.array({literal(value)})" if isinstance(value, list | tuple) else literal(value)


class ByRule(JudgedInNumpy):
    def body(self) -> list[Block]:
        rule = RULES[self.case.step.api.name]
        block = [
            f"out = {self.printer.lone_expression()}",
            f"results = [t.numpy() for t in {self.framework.flattened('out')}]",
            self.filled_in(rule.check),
        ]
        if self.case.is_random:
            block = [f"for repeat in range({REPEATS}):", *indented(block)]
        return [[rule.helper], self.inputs(), block]
