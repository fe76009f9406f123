"""Print a program as a config line that parses back to the same program."""

import json
import math
from typing import Any

from apitest.config.call import Call, DtypeArg, Instance, Place, TensorSpec
from apitest.config.objects import CALL, OWN, PROPERTIES, STEP, objects_in, receiver_of
from apitest.config.operators import GETITEM
from apitest.config.program import Program, Ref, Statement


def format_program(program: Program) -> str:
    if call := program.lone_call:
        return format_call(call)
    return "; ".join(text for _, text in format_statements(program))


def format_statements(program: Program) -> list[tuple[str | None, str]]:
    """Each with the name that it sets. The last is the `return`."""
    results = program.results
    is_several = type(results) is tuple and len(results) > 1
    returned = ", ".join(map(format_value, results)) if is_several else format_value(results)
    parts, named = [], set[str | None]({None})
    for statement in program.statements:
        for found in objects_in(statement.value):
            if found.name not in named:
                named.add(found.name)
                parts.append((found.name, f"{found.name} = {_format_constructor(found)}"))
        parts.append((statement.name, format_statement(statement)))
    return [*parts, (None, f"return {returned}")]


def format_statement(statement: Statement) -> str:
    value = statement.value
    if not isinstance(value, Call):
        return f"{statement.name} = {format_value(value)}"
    if (
        value.api == GETITEM
        and [type(argument) for argument in value.args] == [Ref, int]
        and not value.kwargs
    ):
        # It may be an item of a list.
        return f"{statement.name} = {value.args[0].name}[{value.args[1]}]"
    if receiver := receiver_of(value):
        return f"{statement.name} = {_format_method(receiver, value)}"
    return f"{statement.name} = {value.api}({', '.join(_format_arguments(value))})"


def _format_arguments(call: Call) -> list[str]:
    named = [f"{name}={format_value(v)}" for name, v in call.kwargs.items() if not name.startswith(OWN)]
    return [*map(format_value, call.args), *named]


def format_call(call: Call) -> str:
    if receiver := receiver_of(call):
        return _format_method(receiver, call).removesuffix(f".{STEP}()")
    return f"{call.api}({''.join([f'{argument}, ' for argument in _format_arguments(call)])})"


def _format_method(receiver: Instance, call: Call) -> str:
    method = call.api.rpartition(".")[2]
    owner, *arguments = _format_arguments(call)
    if method in PROPERTIES:
        return f"{owner}.{method}"
    return f"{owner if method == CALL else f'{owner}.{method}'}({', '.join(arguments)})"


def _format_constructor(instance: Instance) -> str:
    return f"{instance.api}({', '.join(_format_arguments(instance))})"


def _format_object(instance: Instance) -> str:
    text = instance.name or _format_constructor(instance)
    if instance.dtype:
        text += f'.astype("{instance.dtype}")'
    if instance.training is not None:
        text += ".train()" if instance.training else ".eval()"
    return text


def format_value(value: Any) -> str:
    kind = type(value)
    if kind is TensorSpec:
        return _format_tensor(value)
    if kind is Ref:
        return value.name + "".join(f"[{index}]" for index in value.path)
    if kind is list:
        return f"list[{_format_items(value)}]"
    if kind is tuple:
        return f"tuple({_format_items(value)})"
    if kind is str:
        return json.dumps(value, ensure_ascii=not value.isprintable())
    if kind is float and math.isinf(value):
        return "math.inf" if value > 0 else "-math.inf"
    if kind is complex:
        return f"complex({format_value(value.real)},{format_value(value.imag)})"
    if kind is slice:
        return f"slice({_format_items((value.start, value.stop, value.step))[:-1]})"
    if kind is DtypeArg:
        if value.spelling in ("Dtype", "VarType"):
            return f"{value.spelling}({value.name})"
        return f"type(numpy.{value.name})" if value.spelling == "numpy" else f"type({value.name})"
    if kind is Place:
        return f"Place({value.device})" if value.index is None else f"Place({value.device}:{value.index})"
    if kind is Instance:
        return _format_object(value)
    if kind is dict:
        return (
            f"{{{', '.join([f'{format_value(key)}: {format_value(item)}' for key, item in value.items()])}}}"
        )
    return repr(value)


def _format_items(items: Any) -> str:
    return "".join([f"{format_value(item)}," for item in items])


def _format_tensor(tensor: TensorSpec) -> str:
    text = f'Tensor({list(tensor.shape)},"{tensor.dtype}"'
    if tensor.place is not None:
        text += f",place={format_value(tensor.place)}"
    if not tensor.contiguous:
        text += ",is_contiguous=False"
    if tensor.strides is not None:
        text += f",strides=[{','.join(map(str, tensor.strides))}]"
    if tensor.stop_gradient:
        text += ",stop_gradient=True"
    return text + ")"
