"""Other ways to write the same call. Each reaches Paddle's kernel by other code."""

from dataclasses import replace
from random import Random
from typing import Any

from apitest.cases.step import Api
from apitest.config.call import Call, TensorSpec
from apitest.config.dimensions import is_axis_keyword, is_integer_list
from apitest.config.program import RESULT, Program, Ref, Statement
from apitest.corpus.fuzz.documentation import described
from apitest.corpus.fuzz.keywords import by_position, takes_keywords
from apitest.corpus.fuzz.parameters import Parameter, Subject


def renamed(random: Random, call: Call, subject: Subject) -> Call | None:
    """As the function, the method, the operator, the in-place form or an alias."""
    old, new = (subject.catalog.find(name) for name in (call.api, random.choice(subject.target.names)))
    given = list(call.kwargs.values())
    if call.args or ((new.method or new.in_place) and not (given and type(given[0]) is TensorSpec)):
        return None
    if old.name.endswith("__") or new.name.endswith("__"):
        # Only of tensors do an operator and a function surely take the same.
        is_plain = all(type(value) is TensorSpec for value in given)
        if not is_plain or list(call.kwargs) != list(old.signature.positional[: len(given)]):
            return None
        return Call(new.name, (), dict(zip(new.signature.positional, given)))
    if takes_keywords(old) != takes_keywords(new) or not set(call.kwargs) <= set(new.signature.names):
        return None
    return replace(call, api=new.name)


def with_number_as_tensor(random: Random, call: Call, parameters: dict[str, Parameter]) -> Call | None:
    """Only where the declaration knows which values such a tensor may hold."""
    names = [
        name
        for name, value in call.kwargs.items()
        if name in parameters
        and "tensor" in parameters[name].docs.types
        and (parameters[name].is_plain or is_axis_keyword(name))
        and (type(value) in (int, float) or (is_integer_list(value) and value))
    ]
    if not names:
        return None
    value = call.kwargs[name := random.choice(names)]
    integer = random.choice(("int32", "int64"))
    tensor: Any = TensorSpec(random.choice([(), (1,)]), "float32" if type(value) is float else integer)
    if is_integer_list(value):
        place = random.randrange(len(value))
        tensor = random.choice(
            [TensorSpec((len(value),), integer), [*value[:place], tensor, *value[place + 1 :]]]
        )
    return replace(call, kwargs=call.kwargs | {name: tensor})


def spelt(random: Random, call: Call, api: Api) -> Call:
    """With any number of its arguments by position, and some keywords under their documented aliases."""
    if call.args or not takes_keywords(api):
        return by_position(call, api)
    # The catalog may know the first parameter by another name than Paddle does.
    least = 0 if not api.method and api.signature.names[0] in described(api.function) else 1
    call = by_position(
        call, api, random.choice([None, None, len(call.kwargs), random.randint(least, least + 2)])
    )
    docs, named = described(api.function), {}
    for name, value in call.kwargs.items():
        aliases = docs[name].aliases if name in docs else ()
        named[random.choice([name, *aliases])] = value
    return replace(call, kwargs=named)


def with_out(call: Call, api: Api, results: list[TensorSpec]) -> Call | None:
    if "out" not in api.signature.names or api.in_place or not results or not takes_keywords(api):
        return None
    return replace(call, kwargs=call.kwargs | {"out": results[0] if len(results) == 1 else tuple(results)})


def with_one_tensor_twice(call: Call, twice: TensorSpec) -> Program:
    """All tensors that are like `twice` become one."""
    statements = [Statement("x", twice)]

    def named(leaf: Any) -> Any:
        if type(leaf) is not TensorSpec:
            return leaf
        if leaf != twice:
            statements.append(Statement(f"x{len(statements)}", leaf))
        return Ref("x" if leaf == twice else statements[-1].name)

    last = Statement(RESULT, call.map(named))
    return Program((*statements, last), Ref(RESULT))
