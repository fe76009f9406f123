"""Turn a config line into a `Program`. Nothing in the line is ever evaluated.

Python's own parser will not do: `list[]` and `Place(gpu:0)` are not Python.
"""

from dataclasses import replace
from typing import Any

from apitest.config import objects
from apitest.config.call import Call, Instance, TensorSpec, map_leaves
from apitest.config.expressions import MAX_STATEMENTS, PROPERTIES, RESERVED, Expressions
from apitest.config.literals import MAX_DEPTH
from apitest.config.operators import (
    GETITEM,
    SETITEM,
)
from apitest.config.program import Program, Ref, Statement, refs_in, simplest_form
from apitest.config.tokens import END, MAX_LENGTH, ParseError, is_name

__all__ = [
    "MAX_DEPTH",
    "MAX_LENGTH",
    "MAX_STATEMENTS",
    "PROPERTIES",
    "RESERVED",
    "ParseError",
    "parse",
    "parse_call",
]


def parse(line: str) -> Program:
    return _Parser(line).program()


def parse_call(line: str) -> Call:
    """For the places that take only a lone call."""
    if call := parse(line).lone_call:
        return call
    raise ParseError("expected one call, not a longer program", 1)


class _Parser(Expressions):
    def __init__(self, line: str) -> None:
        super().__init__(line)
        self._defined: set[str] = set()

    def program(self) -> Program:
        while True:
            start = self.at
            is_return = self.accept("return")
            result = self.values() if is_return else self.statement()
            separated = self.accept(";")
            if self.tokens[self.at] == END:
                return self.finished(result, start)
            if not separated:
                self.unexpected("';' or the end of the line")
            if is_return:
                self.fail("nothing may follow the return", self.at)

    def finished(self, result: Any, start: int) -> Program:
        if self._has_objects:
            result = objects.map_objects(
                lambda found: self.method(found, objects.STEP, (), {}, start), result
            )
        first = self.statements[0] if self.statements and not self._has_objects else None
        if first and len(self.statements) == 1 and type(first.value) is Call and result == Ref(first.name):
            return Program.of(first.value, first.column)
        if not any(type(statement.value) is Call for statement in self.statements):
            self.fail("the line makes no call; expected an API such as paddle.abs(...)", start)
        written, self.statements = self.statements, []
        for statement in written:
            if type(call := statement.value) is Call:
                statement = replace(statement, value=call.map(self.as_input))
            self.append(statement)
        if not refs_in(result := map_leaves(self.as_input, result)):
            self.fail("the result holds no value that the program computes", start)
        return simplest_form(self.statements, result)

    def statement(self) -> Any:
        start, tokens = self.at, self.tokens
        if names := self.targets():
            value = self.values()
            if len(names) == 1:
                return self.bind(names[0], value)
            if type(value) in (list, tuple) and len(value) != len(names):
                self.fail(f"{len(names)} names are given {len(value)} values", start)
            value = map_leaves(self.as_input, value)
            if type(value) in (list, tuple):
                self._defined.update(ref.name for ref in refs_in(value))
            return tuple([self.bind(n, self.subscripted(value, i, start)) for i, n in enumerate(names)])
        before = len(self.statements)
        value = self.values()
        if tokens[self.at] != "=":
            return value
        last = self.statements[-1] if len(self.statements) > before else None
        if not (last and value == Ref(last.name) and type(last.value) is Call and last.value.api == GETITEM):
            self.fail("only a name or a subscript can be assigned to", start)
        self.statements.pop()
        self.at += 1
        return self.emit(SETITEM, (*last.value.args, self.values()), {}, start)

    def targets(self) -> list[str]:
        """The names before a `=`, if that is what comes next."""
        tokens, end = self.tokens, self.at
        while tokens[end].isidentifier() and tokens[end + 1] == ",":
            end += 2
        if not (tokens[end].isidentifier() and tokens[end + 1] == "="):
            return []
        for at in range(self.at, end + 1, 2):
            if tokens[at] in RESERVED or not is_name(tokens[at]):
                self.fail(f"{tokens[at]} cannot be the name of a value", at)
        names, self.at = tokens[self.at : end + 1 : 2], end + 2
        return names

    def bind(self, name: str, value: Any) -> Any:
        own = self.new_name(f"{name}_") if name in self._defined else name
        last = self.statements[-1] if self.statements else None
        if type(value) is TensorSpec:
            value = self.append(Statement(own, value))
        elif last and value == Ref(last.name) and last.name not in self._defined:
            self.statements[-1], value = replace(last, name=own), Ref(own)
        else:
            value = map_leaves(self.as_input, value)
            if type(value) is Instance and value.name is None:
                value = replace(value, name=own)
            elif self._has_objects:
                value = objects.map_objects(lambda one: replace(one, name=one.name or self.new_name()), value)
        self._defined.update([own, *[ref.name for ref in refs_in(value)]])
        self.bound[name] = value
        return value
