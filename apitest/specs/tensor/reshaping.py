"""APIs that give a tensor's elements another shape or order, or repeat them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.config.call import DtypeArg
from apitest.core.strides import span
from apitest.inputs.domains import as_list, axes, between
from apitest.inputs.draw import Domain, Draw, Limits
from apitest.specs.helpers.shape_arguments import (
    Args,
    Known,
    Kwargs,
    Strides,
    entries,
    length,
    listed,
    number_at,
    packed,
    pick,
    with_aliases,
    with_strides,
)
from apitest.specs.nn.state_updates import OVERWRITES_A_LEAF
from apitest.specs.toolkit import Got, Tensor, api, is_inexact, torch


def _factors_of(total: Callable[[Draw], int]) -> Domain:
    def choose(draw: Draw, known: Known, place: int) -> int:
        sizes = [length(draw.args.x, i) if size == 0 else size for i, size in enumerate(known)]
        left = total(draw) // max(math.prod(size for size in sizes if size not in (None, -1)), 1)
        if known.count(None) == 1 and -1 not in known:
            return left
        small = np.arange(1, math.isqrt(left) + 1)
        divisors = small[left % small == 0]
        return int(draw.rng.choice(divisors[divisors > 1])) if len(divisors) > 1 else 1

    return entries(choose)


def _broadcast_size(draw: Draw, known: Known, place: int) -> int:
    size = length(draw.args.x, place - len(known))
    return pick(draw, 2, 3) if size == 1 else size


def _axis_of_size_one(draw: Draw, known: Known, place: int) -> int:
    x = draw.args.x
    free = [axis for axis in range(x.ndim) if axis not in known and axis - x.ndim not in known] or [0]
    return draw.rng.choice([axis for axis in free if length(x, axis) == 1] or free)


def _new_axis(draw: Draw, known: Known, place: int) -> int:
    rank = draw.args.x.ndim + place
    # Only for a single axis do the docstring's two rules agree on what a negative one means.
    if len(known) == 1:
        return pick(draw, -rank - 1, rank)
    return pick(draw, min(known[place - 1] + 1, rank) if place else 0, rank)


_all_elements = _factors_of(lambda draw: draw.args.x.size)
_few = as_list(between(1, 3))


@api("reshape", shape=_all_elements, rebind=packed, exact=True)
def reshape(x: Tensor, shape: Any) -> Tensor:
    if x.numel():
        return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])
    # In an empty tensor 0 means 0, and -1 is what is left once the zeros of both shapes cancel.
    unmatched = x.shape.count(0) - shape.count(0)
    if -1 in shape and unmatched >= 0:
        left = 0 if unmatched else math.prod(filter(None, x.shape)) // -math.prod(filter(None, shape))
        shape = [left if size == -1 else size for size in shape]
    return x.reshape(shape)


def _memory_behind(x: Tensor, strides: Strides) -> Tensor:
    """As `HostTensor.buffer` fills it."""
    if strides is None:
        return x.flatten()
    size = span(x.shape, strides)
    places = torch.arange(size).as_strided(x.shape, strides).flatten()
    return x.new_full([size], math.nan if is_inexact(x) else 1).index_copy(0, places, x.flatten())


def _check_viewable(x: Tensor, strides: Strides, target: Any) -> None:
    """Raises if a tensor with those strides could take that shape or dtype only by a copy."""
    if strides is not None:
        torch.empty_strided(x.shape, strides, dtype=x.dtype).view(target)


def _none_through_bits(args: Any, outputs: list[np.ndarray], upstream: list[np.ndarray]) -> list[np.ndarray]:
    """Bits that are read as another type have no derivative."""
    target = args.shape_or_dtype
    name = target.name if type(target) is DtypeArg else target
    retyped = isinstance(name, str) and name != args.x.dtype.name
    return [gradient * 0 for gradient in upstream] if retyped else upstream


@api(
    "view",
    shape_or_dtype=_all_elements,
    rebind=with_strides("x", 0, with_aliases(packed, size="shape_or_dtype", dtype="shape_or_dtype")),
    upstream=_none_through_bits,
    exact=True,
)
def view(x: Tensor, shape_or_dtype: Any, strides: Strides = None) -> Tensor:
    target = getattr(torch, shape_or_dtype) if isinstance(shape_or_dtype, str) else shape_or_dtype
    _check_viewable(x, strides, target)
    if isinstance(target, list | tuple):
        return x.view(target)
    return x if target == x.dtype else x.detach().view(target)


@api("view_as", rebind=with_strides("x", 0), exact=True)
def view_as(x: Tensor, other: Tensor, strides: Strides = None) -> Tensor:
    return view(x, other.shape, strides)


def _offset_in_elements(place: int) -> Callable[[Args, Kwargs], tuple[Args, Kwargs]]:
    """Paddle counts bytes, which would point elsewhere when the reference runs in float64."""

    def rebind(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        itemsize = (args[0] if args else kwargs["x"]).dtype.itemsize

        def in_elements(offset: int) -> float:
            return offset / itemsize if offset % itemsize else offset // itemsize

        if len(args) > place:
            return (*args[:place], in_elements(args[place]), *args[place + 1 :]), kwargs
        return args, kwargs | {"offset": in_elements(kwargs.get("offset", 0))}

    return rebind


@api("as_strided", rebind=with_strides("x", 0, _offset_in_elements(3)), exact=True, reads_storage=True)
def as_strided(x: Tensor, shape: Any, stride: Any, offset: int, strides: Strides = None) -> Tensor:
    if offset % 1:
        raise RuntimeError("the offset, in bytes, points into the middle of an element")
    memory = _memory_behind(x, strides)
    # By index, since torch's own gradient is divided among elements that overlap.
    return memory[torch.arange(len(memory)).as_strided(shape, stride, offset)]


_REPLACES_STORAGE = "It changes which memory a tensor stands for, and computes nothing."


@api(
    "Tensor.set_",
    rebind=with_strides("source", 1, _offset_in_elements(4)),
    constants=dict.fromkeys(("x", "source"), _REPLACES_STORAGE),
    exact=True,
)
def set_(
    x: Tensor, source: Tensor | None, shape: Any, stride: Any, offset: int, got: Got, strides: Strides = None
) -> Tensor:
    if source is None:
        return x.new_empty(0)
    if shape is None:
        shape, stride = source.shape, stride or strides
    stride = stride or torch.empty(shape, device="meta").stride()
    source = _memory_behind(source, strides)
    if math.prod(shape):
        # An empty source leaves x its own storage, or a new one, and what that holds is undefined.
        storage = source.numel() or x.numel() or math.inf
        last = offset + sum((size - 1) * step for size, step in zip(shape, stride, strict=True))
        if last >= storage:
            raise ValueError("the view reaches beyond its storage")
        if got is not None and not source.numel():
            return got[0].reshape(shape)
    return as_strided(source, shape, stride, offset)


@api("Tensor.resize_", constants={"x": _REPLACES_STORAGE}, exact=True)
def resize_(x: Tensor, shape: Any, fill_zero: bool, got: Got) -> Tensor:
    size = math.prod(shape)
    added = x.new_zeros(size) if fill_zero or got is None else got[0].flatten()
    return torch.cat([x.flatten()[:size], added[x.numel() :]]).reshape(shape)


@api("Tensor.contiguous", exact=True)
def contiguous(x: Tensor) -> Tensor:
    return x.clone()


@api("flatten", exact=True)
def flatten(x: Tensor, start_axis: int, stop_axis: int) -> Tensor:
    return x.flatten(start_axis, stop_axis)


@api("ravel", exact=True)
def ravel(input: Tensor) -> Tensor:
    return input.flatten()


@api(
    "unflatten",
    shape=_factors_of(lambda draw: length(draw.args.x, number_at(draw, draw.args.axis))),
    rebind=with_aliases(sizes="shape"),
    exact=True,
)
def unflatten(x: Tensor, axis: int, shape: Any) -> Tensor:
    return x.unflatten(axis, shape)


@api("squeeze", axis=entries(_axis_of_size_one), exact=True)
def squeeze(x: Tensor, axis: Any) -> Tensor:
    if axis is None or not listed(axis):
        return x.squeeze()
    # One of each, whichever end it is counted from.
    return x.squeeze([*{a + x.ndim if -x.ndim <= a < 0 else a for a in listed(axis)}])


@api("unsqueeze", axis=entries(_new_axis), exact=True)
def unsqueeze(x: Tensor, axis: Any) -> Tensor:
    for each in listed(axis):
        x = x.unsqueeze(each)
    return x


def _at_least(rank: int) -> Callable[..., Any]:
    def reference(*inputs: Any) -> Any:
        raised = [getattr(torch, f"atleast_{rank}d")(_as_tensor(x)) for x in _spread(inputs)]
        return raised[0] if len(raised) == 1 else raised

    return reference


def _as_tensor(value: Any) -> Tensor:
    return value if torch.is_tensor(value) else torch.tensor(value)


def _spread(args: Args) -> list[Any]:
    """The tensors of `f(a, b)` or of `f([a, b])`."""
    return listed(args[0]) if len(args) == 1 and all(map(torch.is_tensor, listed(args[0]))) else list(args)


for _rank in (1, 2, 3):
    api(f"atleast_{_rank}d", exact=True)(_at_least(_rank))


def _swap_as_permutation(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
    """`transpose(x, 0, 1)` names two axes to swap."""
    kwargs = dict(kwargs)
    pair = [item for item in args[1:] if type(item) is int]
    pair += [kwargs.pop(name) for name in ("dim0", "axis0", "dim1", "axis1") if name in kwargs]
    if len(pair) != 2:
        return args, kwargs
    rank = (args[0] if args else kwargs.get("x") or kwargs["input"]).ndim
    first, second = (axis + rank if axis < 0 else axis for axis in pair)
    perm = [{first: second, second: first}.get(axis, axis) for axis in range(rank)]
    return args[:1], kwargs | {"perm": perm if max(first, second) < max(rank, 1) else pair}


@api("transpose", perm=axes, rebind=_swap_as_permutation, exact=True)
def transpose(x: Tensor, perm: Any) -> Tensor:
    # Axes beyond a short permutation stay where they are.
    return x.permute([*perm, *range(len(perm), x.ndim)])


@api("permute", rebind=packed, exact=True)
def permute(input: Tensor, dims: Any) -> Tensor:
    return input.permute(dims)


@api("t", exact=True)
def t(input: Tensor) -> Tensor:
    return input.t()


@api("Tensor.T", exact=True)
def reverse_axes(x: Tensor) -> Tensor:
    return x.permute(list(range(x.ndim))[::-1])


@api("matrix_transpose", "linalg.matrix_transpose", "Tensor.mT", exact=True)
def matrix_transpose(x: Tensor) -> Tensor:
    return x.transpose(-2, -1)


@api("moveaxis", exact=True)
def moveaxis(x: Tensor, source: Any, destination: Any) -> Tensor:
    return x.movedim(listed(source), listed(destination))


@api("expand", "broadcast_to", shape=entries(_broadcast_size), rebind=packed, exact=True)
def expand(x: Tensor, shape: Any) -> Tensor:
    return x.expand(shape)


@api("expand_as", exact=True)
def expand_as(x: Tensor, y: Tensor) -> Tensor:
    return x.expand(y.shape)


@api("broadcast_tensors", exact=True)
def broadcast_tensors(input: list[Tensor]) -> list[Tensor]:
    return torch.broadcast_tensors(*input)


@api("tile", repeat_times=_few, rebind=packed, exact=True)
def tile(x: Tensor, repeat_times: Any) -> Tensor:
    return x.tile(repeat_times)


@api("Tensor.repeat", repeats=_few, rebind=packed, exact=True)
def repeat(input: Tensor, repeats: Any) -> Tensor:
    return input.tile(repeats)


def _repeats(draw: Draw) -> Any:
    total = getattr(draw.args, "output_size", None)
    if total is None or total < 0:
        # With a few zeros, which drop their element.
        return between(0 if draw.size > 2 else 1, 3).draw(draw)
    if draw.size == 1:
        axis = draw.args.axis
        return total // max(
            draw.args.x.size if axis is None else length(draw.args.x, number_at(draw, axis)), 1
        )
    return draw.rng.multinomial(total, np.full(draw.size, 1 / draw.size))


@api(
    "repeat_interleave",
    repeats=Domain(_repeats, limits=lambda draw: Limits.of_length()),
    exact=True,
    narrowed="A count is not negative, and the result must fit in memory.",
)
def repeat_interleave(x: Tensor, repeats: Any, axis: int | None, output_size: int | None = None) -> Tensor:
    if isinstance(repeats, int) and repeats < 0:
        raise ValueError("a number of repeats cannot be negative")
    repeated = x.repeat_interleave(repeats, axis)
    if output_size not in (None, -1, repeated.shape[axis or 0]):
        raise ValueError("output_size is not the sum of the repeats")
    return repeated


@api("flip", exact=True)
def flip(x: Tensor, axis: Any) -> Tensor:
    if not x.ndim and listed(axis):
        raise IndexError("a 0-D tensor has no axis to flip")
    return x.flip(listed(axis))


@api("roll", shifts=as_list(between(-7, 7)), exact=True)
def roll(x: Tensor, shifts: Any, axis: Any) -> Tensor:
    return x.roll(listed(shifts), [] if axis is None else listed(axis))


@api("rot90", exact=True)
def rot90(x: Tensor, k: int, axes: Any) -> Tensor:
    return x.rot90(k, axes)


@api("unfold", rebind=with_aliases(dimension="axis"), exact=True)
def unfold(x: Tensor, axis: int, size: int, step: int) -> Tensor:
    return x.unfold(axis, size, step)


@api("meshgrid", own_signature=True, exact=True)
def meshgrid(*args: Any, indexing: str | None = None) -> list[Tensor]:
    return torch.meshgrid(_spread(args), indexing=indexing or "ij")


@api("cartesian_prod", exact=True)
def cartesian_prod(x: list[Tensor]) -> Tensor:
    return torch.cartesian_prod(*x)


@api("combinations", exact=True)
def combinations(x: Tensor, r: int, with_replacement: bool) -> Tensor:
    return torch.combinations(x, r, with_replacement)


@api("nn.utils.parameters_to_vector", exact=True)
def parameters_to_vector(parameters: list[Tensor]) -> Tensor:
    return torch.cat([parameter.flatten() for parameter in parameters])


@api(
    "nn.utils.vector_to_parameters", constants={"vec": OVERWRITES_A_LEAF}, mutates=("parameters",), exact=True
)
def vector_to_parameters(vec: Tensor, parameters: list[Tensor]) -> None:
    sizes = [parameter.numel() for parameter in parameters]
    for parameter, piece in zip(parameters, vec[: sum(sizes)].split(sizes)):
        parameter.copy_(piece.view(parameter.shape))
