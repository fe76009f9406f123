"""Values that are probably wrong in the place of an argument. The reference says which really are."""

from dataclasses import replace
from random import Random
from typing import Any

from apitest.config.call import Call, Instance, TensorSpec
from apitest.config.dimensions import is_axis_keyword

_DTYPES = ("float32", "float64", "int32", "int64", "bool", "complex64")
_FLOATS = (-2.0, -0.5, 0.0, 1.5, 100.0)
_STRINGS = ("unknown", "unknown", "", "NCL", "NCHW", "NCDHW")
_FAR = 67


def mistaken(random: Random, name: str, value: Any, tensors: list[TensorSpec]) -> Any:
    """`value` with one thing changed, or as it is if there is no guess. `tensors` are those of its call."""
    kind = type(value)
    if kind is TensorSpec:
        return _tensor(random, value, tensors)
    if kind is int:
        return _integer(random, name, value, tensors)
    if kind is float:
        return random.choice(_FLOATS)
    if kind is str:
        return random.choice(_DTYPES if value in _DTYPES and random.random() < 0.7 else _STRINGS)
    if kind is slice:
        return slice(value.start, value.stop, 0)
    if kind in (list, tuple):
        return kind(_items(random, name, list(value), tensors))
    if kind is Instance and (given := [*enumerate(value.args), *value.kwargs.items()]):
        place, argument = random.choice(given)
        return with_argument(value, place, mistaken(random, str(place), argument, tensors))
    return value


def with_argument(call: Call, place: int | str, value: Any) -> Call:
    """`place` is a position or a keyword."""
    if isinstance(place, str):
        return replace(call, kwargs={**call.kwargs, place: value})
    return replace(call, args=(*call.args[:place], value, *call.args[place + 1 :]))


def _sizes(tensors: list[TensorSpec]) -> list[int]:
    return [size for tensor in tensors for size in tensor.shape] or [4]


def _integer(random: Random, name: str, value: int, tensors: list[TensorSpec]) -> int:
    rank = len(random.choice(tensors).shape) if tensors else 1
    axes = [rank, rank + 1, -rank - 1, -rank - 2, _FAR, -_FAR]
    if is_axis_keyword(name):
        return random.choice([*axes, random.randint(0, rank)])
    size = random.choice(_sizes(tensors))
    too_low = [0, 0, 0, -1, -1, -2, -7, -size - 1, -_FAR]
    too_high = [value + 1, size, size + 1, size + 2, 2 * size + 1, _FAR]
    return random.choice([*too_low, *too_high, random.choice(axes)])


def _items(random: Random, name: str, items: list[Any], tensors: list[TensorSpec]) -> list[Any]:
    if not items:
        return [_integer(random, name, 1, tensors)]
    place = random.randrange(len(items))
    before, item, after = items[:place], items[place], items[place + 1 :]
    if random.random() < 0.55:
        return [*before, mistaken(random, name, item, tensors), *after]
    return random.choice([[], before + after, before + after, [*items, item], items * 4])


def _tensor(random: Random, tensor: TensorSpec, tensors: list[TensorSpec]) -> TensorSpec:
    if random.random() < 0.12:
        return replace(tensor, dtype=random.choice(_DTYPES))
    shape = list(tensor.shape)
    place = random.randrange(max(len(shape), 1))
    if not shape or random.random() < 0.3:
        fewer = shape[:place] + shape[place + 1 :]
        more = [*shape[:place], random.choice((1, 2)), *shape[place:]]
        shape = random.choice([fewer, fewer, more, more, [], shape[-1:]])
    else:
        size, other = shape[place], random.choice(_sizes(tensors))
        new = random.choice(
            [0, 1, max(size - 1, 0), size + 1, 2 * size + 1, other + 1, other + 3, 2 * other + 1]
        )
        # A window or an image is mostly changed along all of its axes.
        places = range(2, len(shape)) if place >= 2 and random.random() < 0.5 else [place]
        shape = [new if axis in places else old for axis, old in enumerate(shape)]
    return replace(tensor, shape=tuple(shape), strides=None)
