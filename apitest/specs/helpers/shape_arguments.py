"""Arguments of the shape and indexing APIs: their overloads, and tensors that stand for sizes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import as_list, as_number
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.inputs.generate import strides_of
from apitest.specs.toolkit import Tensor, torch

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
Rebind = Callable[[Args, Kwargs], tuple[Args, Kwargs]]
Known = list[Any]
"""The entries of a list argument, with None for those that are yet to be drawn."""


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def filler(value: Any, x: Tensor) -> Tensor:
    """A number or a tensor, in the dtype of the tensor that it is written into."""
    if not torch.is_tensor(value):
        value = torch.as_tensor(np.array(value))
    return value.to(x.dtype)


def packed(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
    """`f(x, 2, 3)` as `f(x, [2, 3])`."""
    rest = args[1:]
    if rest and all(type(item) is int or (type(item) is Slot and not item.ndim) for item in rest):
        return (args[0], list(rest)), kwargs
    return args, kwargs


def with_aliases(then: Rebind | None = None, **aliases: str) -> Rebind:
    def rebind(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        kwargs = {aliases.get(keyword, keyword): value for keyword, value in kwargs.items()}
        return then(args, kwargs) if then else (args, kwargs)

    return rebind


def or_in_torch_order(*names: str) -> Rebind:
    """For an API that also takes an int axis second; `names` are its parameters in that order."""

    def rebind(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        if len(args) > 1 and type(args[1]) is int:
            return (), dict(zip(names, args)) | kwargs
        return args, kwargs

    return rebind


def numbers(draw: Draw, argument: Any) -> list[int]:
    """The integers in another argument of the call, with its tensors drawn."""
    items = [] if argument is None else listed(draw.values(argument))
    return [int(number) for item in items for number in np.ravel(item)]


def number_at(draw: Draw, argument: Any, place: int = 0, default: int = 0) -> int:
    found = numbers(draw, argument)
    return found[place] if place < len(found) else default


def length(x: Any, axis: int) -> int:
    """1 for an axis that `x` lacks, since a domain must draw something even for an invalid call."""
    return x.shape[axis] if -x.ndim <= axis < x.ndim else 1


def from_start(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise IndexError(f"axis {axis} is out of range for {rank} dimensions")
    return axis % rank


def pick(draw: Draw, low: int, high: int) -> int:
    return int(draw.rng.integers(low, max(low, high) + 1))


def entries(choose: Callable[[Draw, Known, int], int]) -> Domain:
    """For a list of integers of which any, or all, are given as tensors: `choose` gives one place."""

    def draw_values(draw: Draw) -> Known:
        known: Known = []
        start = 0
        for item in listed(getattr(draw.args, draw.slot.param)):
            if item is draw.slot:
                start = len(known)
            undrawn = type(item) is Slot and item.index >= draw.slot.index
            known += [None] * item.size if undrawn else numbers(draw, item)
        for place in range(start, start + draw.size):
            known[place] = choose(draw, known, place)
        return known[start : start + draw.size]

    return as_list(Domain(draw_values))


def axis_where(fits: Callable[[Any, int], bool], of: str = "x") -> Domain:
    """An axis of the argument `of`, counted from either end, for which `fits(args, axis)` if any."""

    def draw_axis(draw: Draw) -> int:
        rank = listed(getattr(draw.args, of))[0].ndim
        return draw.rng.choice([axis for axis in range(-rank, rank) if fits(draw.args, axis)] or [0])

    return as_number(Domain(draw_axis))


Strides = tuple[int, ...] | None


def with_strides(name: str, place: int, then: Rebind | None = None) -> Rebind:
    """Passes on the `strides` that a line gives one argument: the reference's tensors are all contiguous."""

    def rebind(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        tensor = args[place] if place < len(args) else kwargs.get(name)
        args, kwargs = then(args, kwargs) if then else (args, kwargs)
        if type(tensor) is Slot and (strides := strides_of(tensor)):
            return args, kwargs | {"strides": strides}
        return args, kwargs

    return rebind
