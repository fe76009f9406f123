"""Other optional arguments for the constructor of the object whose method is called."""

from dataclasses import replace
from random import Random
from typing import Any

from apitest.cases.step import Api
from apitest.config.call import Call, Instance, TensorSpec, find
from apitest.config.objects import receiver_of
from apitest.corpus.fuzz.documentation import described
from apitest.corpus.fuzz.keywords import by_position, named_arguments, takes_keywords
from apitest.corpus.fuzz.parameters import LEFT_ALONE, Subject


def with_other_option(random: Random, call: Call, subject: Subject) -> Call | None:
    """With one of them changed, added or left out. No number is guessed: a seed of the class must show it."""
    receiver, *rest = call.args
    api = subject.catalog.find(receiver.api)
    if (named := _by_name(receiver, api)) is None:
        return None
    options = {
        name: values
        for name in api.signature.defaults
        if name not in LEFT_ALONE
        and not any(find(TensorSpec, named.get(name)))
        and (values := _known_values(name, api, subject))
    }
    if not options:
        return None
    name = random.choice(list(options))
    if name in named and random.random() < 0.25:
        del named[name]
    else:
        named[name] = random.choice(options[name])
    written = by_position(Call(api.name, (), named), api)
    return replace(call, args=(replace(receiver, args=written.args, kwargs=written.kwargs), *rest))


def _by_name(instance: Instance, api: Api) -> dict[str, Any] | None:
    """None where a position does not tell the parameter."""
    signature = api.signature
    if api.spec.rebind or not takes_keywords(api) or len(instance.args) > len(signature.positional):
        return None
    return named_arguments(instance, signature)


def _known_values(name: str, api: Api, subject: Subject) -> list[Any]:
    """Those of the seeds and the docstring, but no tensor, which would not fit this line's sizes."""
    default, docs = api.signature.defaults[name], described(api.function)
    values: list[Any] = list(docs[name].choices) if name in docs else []
    if type(default) is bool:
        values.append(not default)
    for seed in subject.seeds:
        receiver = receiver_of(seed)
        named = _by_name(receiver, api) if receiver and receiver.api == api.name else None
        if named and name in named and named[name] not in values and not any(find(TensorSpec, named[name])):
            values.append(named[name])
    return values
