"""Other values for a call's arguments. They are only guesses: the reference says which are valid."""

import math
import re
from dataclasses import replace
from random import Random
from typing import Any

from apitest.config.call import Call, DtypeArg, TensorSpec, find
from apitest.config.dimensions import is_axis_keyword, is_integer_list
from apitest.core.dtypes import DTYPES
from apitest.corpus.fuzz.parameters import Parameter, first_tensor
from apitest.corpus.fuzz.shapes import followed
from apitest.corpus.fuzz.subscripts import any_subscript

_SIGNED = re.compile(r"offset|diagonal|shift|^k$")
_MAY_BE_ZERO = re.compile(r"pad|offset|diagonal|shift|start")
_LAYOUT = re.compile(r"N[CDHWL]+")
_FLOATS = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
_A_RATE = 1000
"""A larger integer, such as a sample rate, means nothing when it is made small."""
_LEFT_OUT = object()


def with_other_value(random: Random, call: Call, parameter: Parameter) -> Call | None:
    """With that argument changed, added or left out."""
    name, named = parameter.name, dict(call.kwargs)
    old = named.get(name, parameter.default)
    value = _other_value(random, call, parameter, old)
    if value is _LEFT_OUT:
        del named[name]
        return replace(call, kwargs=named)
    if value is None or value == old:
        return None
    named[name] = value
    if type(value) is str and _LAYOUT.fullmatch(value):
        _follow_channels(named, old, value)
    return replace(call, kwargs=named)


def with_item_of_1(random: Random, call: Call) -> Call | None:
    """In a list of sizes, such as an output's or a window's. Many formulas divide by a size less 1."""
    names = [
        n for n, value in call.kwargs.items() if value and is_integer_list(value) and not is_axis_keyword(n)
    ]
    if not names:
        return None
    items = list(call.kwargs[name := random.choice(names)])
    items[random.randrange(len(items))] = 1
    return replace(call, kwargs=call.kwargs | {name: items})


def has_layout_of_other_rank(call: Call) -> bool:
    first = first_tensor(call)
    layouts = filter(_LAYOUT.fullmatch, find(str, (call.args, call.kwargs)))
    return first is not None and any(len(layout) != len(first.shape) for layout in layouts)


def _other_value(random: Random, call: Call, parameter: Parameter, old: Any) -> Any:
    """None where there is no guess."""
    name, types, first = parameter.name, parameter.docs.types, first_tensor(call)
    shape = first.shape if first else ()
    if parameter.is_optional and name in call.kwargs and random.random() < 0.25:
        return _LEFT_OUT
    if call.api.endswith("item__") and name == list(call.kwargs)[1]:
        return any_subscript(random, shape)
    if name.endswith("dtype"):
        choices = parameter.docs.dtypes or ("float32", "float64")
        return random.choice([str, DtypeArg])(random.choice(choices))
    if parameter.docs.choices and random.random() < (0.3 if types & {"int", "float", "list"} else 0.9):
        choices = parameter.docs.choices
        return random.choice(
            [c for c in choices if not _LAYOUT.fullmatch(c) or len(c) == len(shape)] or choices
        )
    like = _example(random, parameter, old)
    if type(like) is bool:
        return not old
    if type(like) is TensorSpec:
        return None if type(old) is TensorSpec else _added_tensor(random, call, parameter)
    if like is not old and any(find(TensorSpec, like)):
        return None
    if like is not old and random.random() < 0.3:
        return like
    if is_axis_keyword(name) and (type(like) is int or is_integer_list(like)):
        return _axes(random, parameter, like, len(shape))
    if type(like) is float or (type(like) is int and _is_a_float_written_whole(parameter)):
        # What a fraction does to a tensor of integers is seldom documented.
        return _float(random, parameter, like) if not first or DTYPES[first.dtype].inexact else None
    if type(like) is int:
        if "list" in types and len(shape) > 2 and random.random() < 0.3:
            return [_integer(random, parameter, like, shape) for _ in shape[2:]]
        return _integer(random, parameter, like, shape)
    if type(like) in (list, tuple) and like:
        return _other_list(random, parameter, like, shape)
    return like


def _is_a_float_written_whole(parameter: Parameter) -> bool:
    """As in `beta: float = 1`."""
    types = parameter.docs.types
    return "float" in types and "int" not in types and parameter.default is not None


def _example(random: Random, parameter: Parameter, old: Any) -> Any:
    """A value of a type that the parameter takes."""
    seen = [value for value in parameter.seen if value is not None]
    if old is not None and (not seen or random.random() < 0.7):
        return old
    if seen:
        return random.choice(seen)
    examples = {"bool": True, "int": 1, "float": 0.5, "tensor": TensorSpec((), "")}
    return next((example for kind, example in examples.items() if kind in parameter.docs.types), None)


def _added_tensor(random: Random, call: Call, parameter: Parameter) -> TensorSpec | None:
    """As a seed has it, but for this call's first tensor. No seed is needed for a weight or a bias."""
    if not (first := first_tensor(call)):
        return None
    if parameter.tensors:
        tensor, beside = random.choice(parameter.tensors)
        dtype = first.dtype if tensor.dtype == beside.dtype else tensor.dtype
        return TensorSpec(followed(random, tensor.shape, beside.shape, first.shape), dtype)
    if parameter.name in ("weight", "bias") and first.shape:
        return TensorSpec((random.choice(first.shape),), first.dtype)
    return None


def _axes(random: Random, parameter: Parameter, like: Any, rank: int) -> Any:
    rank = max(rank, 1)
    examples = [like, *parameter.seen]
    takes_one = "int" in parameter.docs.types and "list" not in parameter.docs.types
    takes_one = takes_one or any(type(example) is int for example in examples)
    takes_several = "list" in parameter.docs.types or any(map(is_integer_list, examples))
    if takes_one and not (takes_several and random.random() < 0.4):
        return random.randint(-rank, rank)
    count = random.choice([rank, random.randint(1, rank), min(len(like), rank) if type(like) is list else 1])
    return [axis - rank if random.random() < 0.25 else axis for axis in random.sample(range(rank), count)]


def _integer(random: Random, parameter: Parameter, like: int, shape: tuple[int, ...]) -> int:
    """Never lower than what is known to be taken, since a reference may let a meaningless value by."""
    if like >= _A_RATE:
        return random.choice([like // 2, like - 1, like + 1, 2 * like])
    least = min([1, *find(int, [parameter.seen, parameter.default])])
    if _MAY_BE_ZERO.search(parameter.name):
        least = min(least, 0)
    value = random.choice([least, 1, 2, 2, 3, like - 1, like + 1, 2 * like, random.choice(shape or (4,))])
    if least < -1 or (least < 0 and _SIGNED.search(parameter.name)):
        return random.choice([value, -value])
    return max(value, least)


def _float(random: Random, parameter: Parameter, like: float) -> float:
    examples = [parameter.seen, parameter.default]
    known = [like, *find(float, examples), *find(int, examples)]
    value = random.choice([*_FLOATS, like / 2, like * 10 if abs(like) < 0.1 else like * 2])
    if min(known) >= 0 and max(known) < 1 <= value:
        return round(random.uniform(0.05, 0.95), 2)
    may_be_negative = any(number < 0 and number != -1 for number in known)
    return -value if may_be_negative and random.random() < 0.4 else float(value)


def _other_list(random: Random, parameter: Parameter, like: Any, shape: tuple[int, ...]) -> Any:
    items = list(like)
    if is_integer_list(items) and parameter.name == "shape" and shape and random.random() < 0.5:
        return refactored(random, shape)
    place = random.randrange(len(items))
    if type(items[place]) is int:
        items[place] = _integer(random, parameter, items[place], shape)
    elif type(items[place]) is float:
        items[place] = _float(random, parameter, items[place])
    elif len(items) > 1 and random.random() < 0.5:
        del items[place]
    elif type(items[place]) is TensorSpec:
        items.append(items[place])
    return type(like)(items)


def refactored(random: Random, shape: tuple[int, ...]) -> list[int]:
    """Another shape of as many elements: two axes merged, one split, or one of size 1 added."""
    sizes, place = list(shape), random.randrange(max(len(shape), 1))
    divisors = [n for n in range(2, 9) if sizes and sizes[place] > n and sizes[place] % n == 0]
    if place + 1 < len(sizes) and random.random() < 0.6:
        sizes[place : place + 2] = [sizes[place] * sizes[place + 1]]
    elif divisors:
        sizes[place : place + 1] = [(n := random.choice(divisors)), sizes[place] // n]
    else:
        sizes.insert(place, 1)
    if math.prod(sizes) and random.random() < 0.3:
        sizes[random.randrange(len(sizes))] = -1
    return sizes


def _follow_channels(named: dict[str, Any], old: Any, new: str) -> None:
    """Where the data format moves the channels, the first tensor's move too."""
    name, tensor = next(iter(named.items()))
    was_last, is_last = type(old) is str and old.endswith("C"), new.endswith("C")
    if type(tensor) is TensorSpec and len(tensor.shape) > 2 and was_last != is_last:
        batch, *rest = tensor.shape
        moved = [*rest[1:], rest[0]] if is_last else [rest[-1], *rest[:-1]]
        named[name] = replace(tensor, shape=(batch, *moved), strides=None)
