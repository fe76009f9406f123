"""Print a case's steps as Python. This is `FrameworkRunner.compute` as text: change them together."""

import inspect
import keyword
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from apitest.cases.case import Case
from apitest.cases.step import Plain, Step
from apitest.config.call import Call, Instance, find, map_leaves
from apitest.config.objects import CALL, OWN, PROPERTIES, map_objects, objects_in
from apitest.config.operators import BINARY, PREFIX
from apitest.config.program import Ref
from apitest.inputs.draw import Slot
from apitest.programs.forms import needing_gradient
from apitest.triage.repro.objects import Layers, driver_of, in_its_mode
from apitest.triage.repro.source import Block, Code, Names, literal
from apitest.triage.repro.wrappers import wrapper_of

# to_static rewrites the builtins, and not the methods behind them.
_BUILTINS = {"__len__": "len", "__bool__": "bool", "__nonzero__": "bool", "__int__": "int", "__long__": "int",
             "__float__": "float"}  # fmt: skip
_INFIX = {operator.method: symbol for symbol, operator in BINARY.items()}
_REFLECTED = {operator.reflected: symbol for symbol, operator in BINARY.items()}
_PREFIX = {method: symbol for symbol, method in PREFIX.items()}


class Variables:
    """The variable for each value of a case."""

    def __init__(self, case: Case, makes_layers: bool = True) -> None:
        """Without `makes_layers`, the parameters of layers are inputs like any other."""
        self.names = Names()
        wrappers = [wrapper_of(step) for step in case.steps if makes_layers]
        self.wrappers = {name: source for wrapper in wrappers for name, source in wrapper.items()}
        """By name, the source of the functions in which declarations wrap the calls."""
        for name in self.wrappers:
            self.names.new(name)
        self.layers = Layers(case if makes_layers else replace(case, steps=[]), self.names)
        apis = [one.made.api for step in case.steps for one in objects_in(step.call)]
        apis += [step.api for step in case.steps if not step.receiver]
        by_name = {api.name: api for api in apis if api.spec.function and makes_layers}
        self.own_code = {
            name: (self.names.new(name.rpartition(".")[2]), api) for name, api in by_name.items()
        }
        """By its name in lines, the variable for each of the user's own functions and classes."""
        used = {ref.name for step in case.steps for ref in step.operands}
        used.update(ref.name for ref in find(Ref, case.results))
        used.update(slot.name for slot in case.upstream_slots.values())
        self.slots = [slot for slot, ref in zip(case.slots, case.refs) if ref.name in used]
        """The inputs, but for those of calls that were cut off."""
        self._refs = case.refs
        self.passed = [slot for slot in self.slots if case.refs[slot.index].name not in self.layers.tensors]
        """Those that `call` takes. Layers hold the others."""
        self._by_name = {case.refs[slot.index].name: self.names.new(slot.name) for slot in self.passed}
        self._by_name |= self.layers.tensors
        self._by_name |= {step.name: self.names.new(step.name, is_local=True) for step in case.steps}

    def of(self, ref: Ref) -> Code:
        return Code(self._by_name[ref.name] + "".join(f"[{index!r}]" for index in ref.path))

    def of_input(self, slot: Slot) -> Code:
        return self.of(self._refs[slot.index])

    def parameters(self) -> str:
        return ", ".join(map(self.of_input, self.passed))

    def callable(self, api: str) -> str:
        return self.own_code[api][0] if api in self.own_code else api


class CallPrinter:
    def __init__(
        self, case: Case, variables: Variables, leaves: list[Slot], argument: Callable[[Any], Any]
    ) -> None:
        """`leaves` want a gradient. `argument` gives `Code` for a dtype or a place."""
        self._case, self._variables, self._leaves, self._argument = case, variables, leaves, argument
        self._tracked = needing_gradient(case.steps, [case.refs[slot.index].name for slot in leaves])

    def lone_call(self, writable: Callable[[str], str], by_argument: bool) -> Block:
        """Leaves the result in `out`. With `by_argument`, that of an in-place API is its argument."""
        step = self._case.step
        if step.target is None:
            return [f"out = {self.lone_expression()}"]
        operands = [self._variables.of(ref) for ref in step.operands]
        target = operands[step.target.index]
        operands[step.target.index] = Code("out")
        call = self._expression(step, operands)
        return [
            f"out = {writable(target) if self._must_copy(step.target) else target}",
            call if by_argument or _is_assignment(step) else f"out = {call}",
        ]

    def lone_expression(self) -> str:
        step = self._case.step
        return self._expression(step, [self._variables.of(ref) for ref in step.operands])

    def copies(self, writable: Callable[[str], str]) -> Block:
        """Statements after which each input that the calls overwrite may be overwritten."""
        copied = [self._variables.of_input(slot) for slot in self._leaves if self._must_copy(slot)]
        return [f"{name} = {writable(name)}" for name in copied]

    def program(self, writable: Callable[[str], str], remarks: dict[str, str]) -> Block:
        """The body of a function. `remarks` are by the name of a call."""
        case, variables = self._case, self._variables
        block = self.copies(writable)
        used = {ref.name for step in case.steps for ref in (*step.operands, *[p.ref for p in step.plain])}
        used.update(ref.name for ref in find(Ref, case.results))
        for step in case.steps:
            operands = [self._operand(slot, ref) for slot, ref in zip(step.slots, step.operands)]
            result, call = variables.of(Ref(step.name)), self._expression(step, operands)
            is_for_effect = _is_assignment(step) or (step.target and step.name not in used)
            statement = call if is_for_effect else f"{result} = {call}"
            block.append(f"{statement}  # <-- {remarks[step.name]}" if step.name in remarks else statement)
            if _is_assignment(step) and step.name in used:
                block.append(f"{result} = {variables.of(step.operands[0])}")
        results = map_leaves(self._leaf, case.results)
        is_several = type(results) is tuple and len(results) > 1
        return [*block, f"return {', '.join(map(literal, results)) if is_several else literal(results)}"]

    def _must_copy(self, slot: Slot) -> bool:
        """Paddle refuses to overwrite a leaf that needs a gradient."""
        return slot in self._leaves and self._case.is_written(slot) and slot not in self._case.state

    def _operand(self, slot: Slot, ref: Ref) -> Code:
        name = self._variables.of(ref)
        is_constant = slot.dtype.inexact and not slot.differentiable and ref.name in self._tracked
        return Code(f"{name}.detach()") if is_constant else name

    def _leaf(self, leaf: Any) -> Any:
        if type(leaf) is Plain:
            leaf = leaf.ref
        return self._variables.of(leaf) if type(leaf) is Ref else self._argument(leaf)

    def constructor(self, step: Step) -> str:
        """Of the layer that the step calls."""
        call = self._with_code(step, [self._variables.of(ref) for ref in step.operands])
        return call.args[0]

    def _object(self, instance: Instance) -> Code:
        args, kwargs = map_objects(self._object, (instance.args, instance.kwargs))
        made = self._variables.callable(instance.api)
        if driver := driver_of(instance):
            return Code(format_call(driver.__name__, (Code(made), *args), kwargs))
        return Code(format_call(made, args, kwargs))

    def _method(self, step: Step, call: Call) -> str:
        assert step.receiver
        owner = in_its_mode(self._variables.layers.variable_for(step) or call.args[0], step.receiver)
        method = step.api.name.rpartition(".")[2]
        if method in PROPERTIES:
            return f"{owner}.{method}"
        kwargs = {name: value for name, value in call.kwargs.items() if not name.startswith(OWN)}
        return format_call(owner if method == CALL else f"{owner}.{method}", call.args[1:], kwargs)

    def _with_code(self, step: Step, operands: list[Code]) -> Call:
        args = tuple(map(_as_one_value, step.call.args))
        kwargs = {name: _as_one_value(value) for name, value in step.call.kwargs.items()}
        call = Call(step.call.api, args, kwargs).map(
            lambda leaf: operands[leaf.index] if type(leaf) is Slot else self._leaf(leaf)
        )
        return Call(call.api, *map_objects(self._object, (call.args, call.kwargs)))

    def _expression(self, step: Step, operands: list[Code]) -> str:
        call = self._with_code(step, operands)
        if step.receiver:
            return self._method(step, call)
        if wrapper := next(iter(wrapper_of(step)), None):
            return format_call(wrapper, (Code(step.api.name), *call.args), call.kwargs)
        # An operator on numbers has the bare name of its method.
        method = step.api.name if step.api.name.startswith("__") else step.api.method
        if method is None or not call.args:
            return format_call(self._variables.callable(step.api.name), call.args, call.kwargs)
        if not call.kwargs and (text := _with_syntax(method, call.args, len(step.slots))):
            return text
        return format_call(f"{_grouped(call.args[0])}.{method}", call.args[1:], call.kwargs)


def format_call(function: str, args: Any, kwargs: dict[str, Any]) -> str:
    named = [
        f"**{literal({name: value})}" if keyword.iskeyword(name) else f"{name}={literal(value)}"
        for name, value in kwargs.items()
    ]
    return f"{function}({', '.join([*map(literal, args), *named])})"


def _as_one_value(argument: Any) -> Any:
    """A step holds a computed list of numbers, such as a shape, item by item."""
    if type(argument) not in (list, tuple) or not argument or any(type(n) is not Plain for n in argument):
        return argument
    name = argument[0].ref.name
    is_whole = [item.ref for item in argument] == [Ref(name, (index,)) for index in range(len(argument))]
    return Ref(name) if is_whole else argument


def _is_assignment(step: Step) -> bool:
    return step.api.method == "__setitem__" and len(step.call.args) == 3 and not step.call.kwargs


def _with_syntax(method: str, args: tuple[Any, ...], tensors: int) -> str | None:
    """A method as an operator, a subscript, a builtin or a property, if it is one."""
    first = _grouped(args[0])
    if len(args) == 1:
        if method in _BUILTINS:
            return f"{_BUILTINS[method]}({first})"
        if method in _PREFIX:
            return _PREFIX[method] + first
        return f"{first}.{method}" if _is_property(method) else None
    if method == "__setitem__" and len(args) == 3:
        return f"{first}[{_subscript(args[1])}] = {literal(args[2])}"
    if len(args) > 2:
        return None
    if method == "__getitem__":
        return f"{first}[{_subscript(args[1])}]"
    if method in _INFIX:
        return f"{first} {_INFIX[method]} {_grouped(args[1])}"
    # With a tensor on its left, Python would call that one's method.
    if method in _REFLECTED and tensors < 2:
        return f"{_grouped(args[1])} {_REFLECTED[method]} {first}"
    return None


def _is_property(method: str) -> bool:
    import paddle  # Late, as a kernel's script is written without it.

    return inspect.isdatadescriptor(getattr(paddle.Tensor, method, None))


def _grouped(value: Any) -> str:
    text = literal(value)
    return f"({text})" if text.startswith("-") or type(value) is complex else text


def _subscript(index: Any) -> str:
    def item(value: Any) -> str:
        if type(value) is not slice:
            return literal(value)
        start, stop = ("" if bound is None else literal(bound) for bound in (value.start, value.stop))
        return f"{start}:{stop}" if value.step is None else f"{start}:{stop}:{literal(value.step)}"

    if type(index) is not tuple or not index:
        return item(index)
    return f"{item(index[0])}," if len(index) == 1 else ", ".join(map(item, index))
