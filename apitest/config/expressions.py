"""Read the expressions of a line. Each call, method and operator becomes a statement of its own."""

import keyword
from difflib import get_close_matches
from functools import cached_property
from itertools import count
from typing import Any, NoReturn

from apitest.config import objects
from apitest.config.call import Call, DtypeArg, Instance, TensorSpec
from apitest.config.literals import LITERAL_WORDS, MAX_DEPTH, MAX_DIGITS, Literals
from apitest.config.operators import (
    BINARY,
    COMPARISON,
    METHODS,
    PREFIX,
    UNARY,
    apply_plain,
)
from apitest.config.program import Ref, Statement
from apitest.config.spelling import did_you_mean
from apitest.config.tokens import END, MAX_LENGTH, is_name
from apitest.core.dtype_names import DTYPE_NAMES

MAX_STATEMENTS = 5000
"""Each tensor, call, method and operator is one, however deeply it is nested."""
PROPERTIES = ("T", "mT", "shape", "ndim", "size", "itemsize", "dtype")
RESERVED = frozenset({*keyword.kwlist, *(word.partition(".")[0] for word in LITERAL_WORDS), "apitest"})
_VALUES_FOR_A_LIST, _VALUES_FOR_AN_OBJECT = 4, 50
"""Each takes about as long to read as that many plain values."""
_TOO_LARGE = 10**MAX_DIGITS


def _is_tensor(value: Any) -> bool:
    """As far as the text tells: a named value may turn out to be a list or a number."""
    return type(value) is Ref or type(value) is TensorSpec


class Expressions(Literals):
    def __init__(self, line: str) -> None:
        super().__init__(line)
        self.statements: list[Statement] = []
        self.bound: dict[str, Any] = {}
        """What each of the line's names stands for by now."""
        self._numbers = count(1)
        self._expanded = 0
        self._has_objects = False
        self._changed_layers: dict[str | None, Instance] = {}

    def as_input(self, leaf: Any) -> Any:
        return self.append(Statement(self.new_name(), leaf)) if type(leaf) is TensorSpec else leaf

    @cached_property
    def _words(self) -> set[str]:
        return {token.partition(".")[0] for token in self.tokens}

    def new_name(self, stem: str = "t") -> str:
        while (name := f"{stem}{next(self._numbers)}") in self._words:
            pass
        return name

    def append(self, statement: Statement) -> Ref:
        if len(self.statements) == MAX_STATEMENTS:
            self.fail(f"the program has more than the limit of {MAX_STATEMENTS:,} statements", self.at - 1)
        self.statements.append(statement)
        return Ref(statement.name)

    def emit(self, api: str, args: Any, kwargs: dict[str, Any], at: int) -> Ref:
        return self.append(Statement(self.new_name(), Call(api, tuple(args), kwargs), self.column(at)))

    def values(self) -> Any:
        """One expression, or a tuple of them without its parentheses."""
        first = self.value()
        if self.tokens[self.at] != ",":
            return first
        items = [first]
        while self.accept(",") and self.tokens[self.at] not in (";", END):
            items.append(self.value())
        return tuple(items)

    def value(self, precedence: int = COMPARISON) -> Any:
        tokens = self.tokens
        left, compared = self.prefixed(), False
        while (operator := BINARY.get(symbol := tokens[at := self.at])) and operator.precedence >= precedence:
            if tokens[at + 1] == "=":
                self.fail(f"{symbol}= is not supported; write a = a {symbol} b, or an in-place method", at)
            if compared and operator.precedence == COMPARISON:
                self.fail("comparisons cannot be chained", at)
            compared = operator.precedence == COMPARISON
            self.at += 1
            self.descend()
            right = self.value(UNARY if symbol == "**" else operator.precedence + 1)
            self.depth -= 1
            if _is_tensor(right) and not _is_tensor(left):
                left = self.operation(operator.reflected, (right, left), at)
            else:
                left = self.operation(operator.method, (left, right), at)
        return left

    def prefixed(self) -> Any:
        if (method := PREFIX.get(self.tokens[at := self.at])) is None:
            return self.followed(self.atom())
        self.at += 1
        self.descend()
        operand = self.value(UNARY)
        self.depth -= 1
        return self.operation(method, (operand,), at)

    def operation(self, method: str, operands: tuple[Any, ...], at: int) -> Any:
        if _is_tensor(operands[0]):
            return self.emit(METHODS + method, operands, {}, at)
        try:
            result = apply_plain(method, *operands)
        except ValueError as error:
            self.fail(str(error), at)
        if type(result) is int and abs(result) >= _TOO_LARGE:
            self.fail(f"the result is longer than the limit of {MAX_DIGITS} digits", at)
        if type(result) in (list, tuple):
            # Each join or slice copies its list, so a long chain of them would take quadratic time.
            self._expanded += len(result)
            if self._expanded > MAX_LENGTH:
                self.fail("the lists of this line stand for too many values", at)
        return result

    def atom(self) -> Any:
        token = self.tokens[at := self.at]
        if token in LITERAL_WORDS or not is_name(token):
            return self.literal()
        self.at += 1
        head, *attributes = token.split(".")
        if head in self.bound:
            return self.attributes(self.recalled(head, at), attributes, at)
        if head not in keyword.kwlist and self.accept("("):
            api = f"paddle.nn.functional{token[1:]}" if token.startswith("F.") else token
            if owner := objects.class_of(api):
                self.fail(f"a method is called on an object, as in {owner[:80]}(...).method(...)", at)
            args, kwargs = self.arguments(")")
            if not objects.is_class(api):
                return self.emit(api, args, kwargs, at)
            self._has_objects = True
            return Instance(api, tuple(args), kwargs)
        if token in DTYPE_NAMES:
            return DtypeArg(token)
        self.undefined(token, at)

    def recalled(self, name: str, at: int) -> Any:
        """A list is written out again at each use, so a few short statements could stand for billions."""

        def measure(value: Any, depth: int) -> None:
            self._expanded += 1
            if self._expanded > MAX_LENGTH or depth > MAX_DEPTH:
                self.fail(f"{name} stands for too many values, or for lists that are nested too deeply", at)
            if type(value) is slice:
                value = value.start, value.stop, value.step
            elif type(value) is Instance:
                self._expanded += _VALUES_FOR_AN_OBJECT
                value = *value.args, *value.kwargs.values()
            elif type(value) is dict:
                value = *value, *value.values()
            if type(value) in (list, tuple):
                self._expanded += _VALUES_FOR_A_LIST
                for item in value:
                    measure(item, depth + 1)
            elif type(value) is str:
                self._expanded += len(value)

        measure(value := self.bound[name], self.depth)
        if not self._changed_layers:
            return value
        return objects.map_objects(lambda found: self._changed_layers.get(found.name, found), value)

    def undefined(self, token: str, at: int) -> NoReturn:
        head = token.partition(".")[0]
        if head in keyword.kwlist:
            self.fail(f"a line cannot use {head!r}: it holds only tensor computation", at)
        if head in RESERVED:
            self.at = at + 1
            self.unexpected(f"'(' after {token[:80]}")
        if (last := token.rpartition(".")[2]) in DTYPE_NAMES:
            self.fail(f'{token[:40]} is not a dtype of Paddle; write "{last}"', at)
        if self.tokens[at + 1] not in (",", ")", "]", "[", ";", END, *BINARY) and at == 0:
            self.fail(f"{head[:40]} is not an API or a value. If this line is a note, start it with #", at)
        close = get_close_matches(
            head[:40], [*list(self.bound)[-200:], *DTYPE_NAMES, "True", "False", "None"], 1
        )
        hint = did_you_mean(close) or ' Text needs quotes, and a tensor is Tensor([2, 3],"float32").'
        self.fail(f"the name {head[:40]} is not defined.{hint}", at)

    def followed(self, value: Any) -> Any:
        """With the subscripts, methods and properties that come after it."""
        while (token := self.tokens[at := self.at]) in ("[", ".") or (
            token == "(" and type(value) is Instance
        ):
            self.at += 1
            if token == "(":
                value = self.method(value, objects.CALL, *self.arguments(")"), at - 1)
            elif token == "[":
                value = self.subscripted(value, self.subscript(), at)
            elif is_name(self.tokens[self.at]):
                value = self.attributes(value, self.name("a method").split("."), at + 1)
            else:
                self.unexpected("the name of a method")
        return value

    def attributes(self, value: Any, names: list[str], at: int) -> Any:
        for number, name in enumerate(names, 1):
            if type(value) is Instance:
                value = self.member(value, name, number == len(names) and self.accept("("), at)
                continue
            if not _is_tensor(value):
                self.fail(f"only a tensor or an object has methods and properties, such as {name[:40]}", at)
            if number == len(names) and self.accept("("):
                args, kwargs = self.arguments(")")
                return self.emit(METHODS + name, (value, *args), kwargs, at)
            if name not in PROPERTIES:
                self.fail(f"{name[:40]} is not called, and a line may read only {', '.join(PROPERTIES)}", at)
            value = self.emit(METHODS + name, (value,), {}, at)
        return value

    def member(self, receiver: Instance, name: str, is_called: bool, at: int) -> Any:
        if is_called == (name in objects.PROPERTIES):
            readable = f"a line may read only {', '.join(objects.PROPERTIES)} of an object"
            self.fail(
                f"{name} is not a method" if is_called else f"{name[:40]} is not called, and {readable}", at
            )
        args, kwargs = self.arguments(")") if is_called else ([], {})
        if name not in objects.SETTINGS:
            return self.method(receiver, name, args, kwargs, at)
        try:
            changed = objects.with_setting(receiver, name, [*args, *kwargs.values()])
        except ValueError as error:
            self.fail(str(error), at)
        if changed.name:
            self._changed_layers[changed.name] = changed
        return changed

    def method(self, receiver: Instance, name: str, args: Any, kwargs: dict[str, Any], at: int) -> Ref:
        return self.emit(f"{receiver.api}.{name}", (receiver, *args), kwargs, at)

    def subscripted(self, value: Any, index: Any, at: int) -> Any:
        return self.operation("__getitem__", (value, index), at)

    def subscript(self) -> Any:
        self.descend()
        items = [self.index()]
        while self.accept(",") and self.tokens[self.at] != "]":
            items.append(self.index())
        is_single = len(items) == 1 and self.tokens[self.at - 1] != ","
        self.expect("]")
        self.depth -= 1
        return items[0] if is_single else tuple(items)

    def index(self) -> Any:
        def bound() -> Any:
            return None if self.tokens[self.at] in (":", ",", "]") else self.value()

        if self.tokens[self.at] in (",", "]"):
            self.unexpected("an index")
        start = bound()
        if not self.accept(":"):
            return start
        stop = bound()
        return slice(start, stop, bound() if self.accept(":") else None)
