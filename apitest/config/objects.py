"""Objects in a line: layers, optimizers, distributions and what their constructors take.

An object is not a computed value. It stands, as an `Instance`, among the arguments of each call that uses it,
so that every call is still a function of its arguments alone.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from apitest.config.call import Call, DtypeArg, Instance, map_leaves

CALL, STEP = "__call__", "step"
"""The methods that a line calls by `net(x)`, and by giving an optimizer or a scheduler as its result."""
PROPERTIES = ("mean", "variance", "stddev", "batch_shape", "event_shape")
SETTINGS = ("train", "eval", "astype")
"""The methods that change a layer and give it back."""
LAYER_DTYPES = ("float16", "bfloat16", "float32", "float64")
"""Those that `paddle.set_default_dtype` takes."""
OWN = "self."
"""What the keywords start with under which a call of a layer is given the layer's parameters and buffers."""


def is_class(api: str) -> bool:
    """A name that starts with a capital letter makes an object, unless it is a kernel's or a tensor's."""
    owner, _, name = api.rpartition(".")
    if not name[:1].isupper() or owner.startswith("apitest"):
        return False
    return owner not in ("", "paddle", "paddle.Tensor", "paddle._C_ops") or api == "paddle.ParamAttr"


def class_of(api: str) -> str | None:
    """The class, if `api` is a method of an object."""
    owner = api.rpartition(".")[0]
    return owner if is_class(owner) else None


def receiver_of(call: Call) -> Instance | None:
    first = call.args[0] if call.args else None
    return first if type(first) is Instance and call.api.rpartition(".")[0] == first.api else None


def with_setting(layer: Instance, method: str, arguments: list[Any]) -> Instance:
    """After a call of one of `SETTINGS`."""
    if method != "astype":
        if arguments:
            raise ValueError(f"{method}() takes no arguments")
        return replace(layer, training=method == "train")
    names = [given.name if type(given) is DtypeArg else given for given in arguments]
    if len(names) != 1 or names[0] not in LAYER_DTYPES:
        raise ValueError(f"a layer's astype() takes one of {', '.join(LAYER_DTYPES)}")
    return replace(layer, dtype=names[0])


def map_objects(change: Callable[[Instance], Any], value: Any) -> Any:
    """A copy of nested arguments, with `change` applied to each object that is not inside another."""
    return map_leaves(lambda leaf: change(leaf) if type(leaf) is Instance else leaf, value, False)


def outer_objects(value: Any) -> list[Instance]:
    found: list[Instance] = []
    map_objects(found.append, value)
    return found


def objects_in(value: Any) -> list[Instance]:
    """All of them, each after those that it is made of."""
    outer = outer_objects((value.args, value.kwargs) if type(value) is Call else value)
    return [found for one in outer for found in (*objects_in((one.args, one.kwargs)), one)]
