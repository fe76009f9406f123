"""A parsed config line: a flat list of calls over named values. One call is the smallest program."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from apitest.config.call import Call, Instance, TensorSpec, find, map_leaves
from apitest.config.objects import map_objects, objects_in

RESULT = "out"
"""The name of the call in a line that has only one."""


@dataclass(frozen=True, slots=True)
class Ref:
    """A use of a named value."""

    name: str
    path: tuple[int, ...] = ()
    """Which item, where the value is a list. The parser leaves it empty, as only a run tells lists apart."""


@dataclass(frozen=True, slots=True)
class Statement:
    name: str
    """Unique in its program."""
    value: Call | TensorSpec
    column: int = field(default=1, compare=False)


@dataclass(frozen=True, slots=True)
class Program:
    """In a lone call the tensors stand among the arguments. In any other program each has a statement."""

    statements: tuple[Statement, ...]
    results: Any
    """`Ref`s and plain values, in any nesting of lists and tuples."""

    @classmethod
    def of(cls, call: Call, column: int = 1) -> "Program":
        return cls((Statement(RESULT, call, column),), Ref(RESULT))

    @property
    def lone_call(self) -> Call | None:
        first = self.statements[0].value
        return first if len(self.statements) == 1 and type(first) is Call else None

    def calls(self) -> dict[str, Call]:
        return {s.name: s.value for s in self.statements if type(s.value) is Call}

    def inputs(self) -> dict[str, TensorSpec]:
        """Those that have a statement."""
        return {s.name: s.value for s in self.statements if type(s.value) is TensorSpec}

    def tensors(self) -> list[TensorSpec]:
        return call.tensors() if (call := self.lone_call) else list(self.inputs().values())

    def map(self, change: Callable[[Any], Any]) -> "Program":
        """With `change` applied to each input, to each leaf of each call's arguments, and to the results."""
        statements = [
            replace(s, value=s.value.map(change) if type(s.value) is Call else change(s.value))
            for s in self.statements
        ]
        return Program(tuple(statements), map_leaves(change, self.results))


def refs_in(value: Any) -> list[Ref]:
    return list(find(Ref, (value.args, value.kwargs) if type(value) is Call else value))


def simplest_form(statements: Iterable[Statement], results: Any) -> Program:
    """A lone call, if that says the same. Inputs that nothing uses are dropped."""
    statements = _naming_only_shared_objects(tuple(statements))
    uses = Counter(ref.name for value in (*[s.value for s in statements], results) for ref in refs_in(value))
    program = Program(tuple(s for s in statements if type(s.value) is Call or uses[s.name]), results)
    last, inputs = program.statements[-1], program.inputs()
    is_lone = len(inputs) == len(program.statements) - 1 and results == Ref(last.name)
    if not is_lone or type(last.value) is not Call or any(uses[name] > 1 for name in inputs):
        return program
    if inputs and any(found.name for found in objects_in(last.value)):
        return program
    call = last.value.map(lambda leaf: inputs[leaf.name] if type(leaf) is Ref else leaf)
    return Program.of(call, last.column)


def _naming_only_shared_objects(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    uses: Counter[str | None] = Counter()

    def count(instance: Instance) -> None:
        uses[instance.name] += 1
        # A shared object is made once, so what it is made of counts once.
        if instance.name is None or uses[instance.name] == 1:
            map_objects(count, (instance.args, instance.kwargs))

    def renamed(call: Call) -> Any:
        args, kwargs = map_objects(renamed, (call.args, call.kwargs))
        if type(call) is Instance and uses[call.name] == 1:
            call = replace(call, name=None)
        return replace(call, args=args, kwargs=kwargs)

    for statement in statements:
        if type(statement.value) is Call:
            map_objects(count, (statement.value.args, statement.value.kwargs))
    if not uses:
        return statements
    return tuple(replace(s, value=renamed(s.value)) if type(s.value) is Call else s for s in statements)
