"""Move a call's arguments between positions and keywords. A call is easiest to change with all named."""

from typing import Any

from apitest.cases.step import Api
from apitest.config.call import Call, TensorSpec
from apitest.config.objects import objects_in
from apitest.inputs.draw import Slot
from apitest.specs.signature import Signature


def takes_keywords(api: Api) -> bool:
    """Whether the names in its signature are Paddle's own."""
    return api.signature is not api.spec.signature and bool(api.signature.names)


def named_arguments(call: Call, signature: Signature) -> dict[str, Any]:
    """Only those that the call gives, each under its parameter's own name."""
    keywords = {signature.parameter_for(keyword): value for keyword, value in call.kwargs.items()}
    return dict(zip(signature.positional, call.args)) | keywords


def by_keyword(call: Call, api: Api) -> Call:
    """With every argument under its parameter's name, unless the call is of an overload or has objects."""
    signature = api.signature
    if objects_in(call):
        return call
    if signature.rest or len(call.args) > len(signature.positional) or _is_overload(call, api):
        return call
    if call.kwargs and not takes_keywords(api):
        return call
    named = named_arguments(call, signature)
    named.pop("name", None)
    return Call(call.api, (), named) if set(named) <= set(signature.names) else call


def _is_overload(call: Call, api: Api) -> bool:
    if not api.spec.rebind:
        return False
    slotted = call.map(lambda leaf: Slot(0, leaf) if type(leaf) is TensorSpec else leaf)
    return api.spec.rebind(slotted.args, slotted.kwargs) != (slotted.args, slotted.kwargs)


def by_position(call: Call, api: Api, most: int | None = None) -> Call:
    """With up to `most` leading arguments by position: by default, those that have no default."""
    if call.args:
        return call
    signature, named, args = api.signature, dict(call.kwargs), []
    for place, name in enumerate(signature.positional):
        if not takes_keywords(api):
            if not named or (name not in named and name not in signature.defaults):
                break
        elif name not in named or (name in signature.defaults if most is None else place >= most):
            break
        args.append(named.pop(name) if name in named else signature.defaults[name])
    return Call(call.api, tuple(args), named)
