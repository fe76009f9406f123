"""Gathering and scattering by tensors of indices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import below
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.shape_arguments import (
    Args,
    Known,
    Kwargs,
    Rebind,
    entries,
    filler,
    length,
    number_at,
    numbers,
    or_in_torch_order,
    pick,
)
from apitest.specs.helpers.subscript_domains import distinct, from_either_end, repeating
from apitest.specs.toolkit import Tensor, api, option, torch

Condition = Callable[[Any], bool]
_REDUCTIONS = {"add": "sum", "mul": "prod", "multiply": "prod"}


def _indexed_size(draw: Draw) -> int:
    """The size of the first argument along the call's axis."""
    arguments = vars(draw.args)
    axis = number_at(draw, arguments.get("axis", arguments.get("dim")))
    return length(next(iter(arguments.values())), axis)


def _never(args: Any) -> bool:
    return False


def _has_no_gradient(args: Any) -> bool:
    """Where index_select and put_along_axis may be given negative indices.

    They document none, so where there is a gradient those are left to an edge profile.
    """
    return not next(iter(vars(args).values())).dtype.inexact


def _distinct_along_axis(size: int, draw: Draw) -> np.ndarray:
    axis, size = number_at(draw, draw.args.axis), max(size, 1)
    if not -draw.ndim <= axis < draw.ndim or draw.ndim == 1:
        return distinct(size, draw)
    # Each line along the axis takes the same distinct indices, rotated by a shift of its own.
    count, lines = draw.shape[axis], list(draw.shape)
    lines[axis] = 1
    first = np.resize(draw.rng.choice(size, min(size, count), replace=False), count)
    along = first.reshape(-1, *[1] * (draw.ndim - 1 - axis % draw.ndim))
    return (along + draw.rng.integers(0, size, lines)) % size


def _along_axis(overwrites: Condition = _never, from_end: Condition = lambda args: True) -> Domain:
    """Indices along the call's axis, some of them negative where `from_end(args)`.

    Where `overwrites(args)`, a place that is indexed twice would hold either value, so none is.
    """

    def draw_values(draw: Draw, negative: bool = False) -> np.ndarray:
        size = _indexed_size(draw)
        indices = (_distinct_along_axis if overwrites(draw.args) else repeating)(size, draw)
        return from_either_end(indices, size, draw) if negative or from_end(draw.args) else indices

    return Domain(
        draw_values, smooth=False, own_edges={"negative_indices": lambda draw: draw_values(draw, True)}
    ).indexing(_indexed_size)


def _coordinates(shape: Callable[[Draw], Any]) -> Domain:
    """Points of a tensor of that shape, one along the last axis, of which at least two are equal."""

    def sizes_of(draw: Draw) -> np.ndarray:
        depth = draw.shape[-1] if draw.ndim else 1
        return np.maximum([*shape(draw), *[1] * depth][:depth], 1)

    def draw_values(draw: Draw) -> np.ndarray:
        sizes = sizes_of(draw)
        depth = len(sizes)
        points = draw.rng.integers(0, sizes, (draw.size // depth, depth))
        if len(points) > 2:
            points[-1] = points[0]
        return points - sizes * (draw.rng.random(points.shape, np.float32) < 0.3)

    return Domain(draw_values, smooth=False).indexing(lambda draw: sizes_of(draw)[-1])


def _scattered_size(draw: Draw, known: Known, place: int) -> int:
    is_indexed = place < length(draw.args.index, -1)
    return pick(draw, 3, 6) if is_indexed else length(draw.args.updates, place - len(known))


def _flat_indices(draw: Draw) -> np.ndarray:
    size = draw.args.x.size
    reach = size if draw.args.mode == "raise" else 3 * size
    return below(reach, -reach).draw(draw)


def _or_elementwise(*names: str) -> Rebind:
    """With an int axis second, `gather` and `scatter` are torch's, which index element by element."""

    def rebind(args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
        if not (type(args[1]) is int if len(args) > 1 else "dim" in kwargs):
            return args, kwargs
        kwargs = {"updates" if name in ("src", "value") else name: value for name, value in kwargs.items()}
        return (), dict(zip(names, args)) | kwargs | {"elementwise": True}

    return rebind


_indices = _along_axis()
_indices_for_forward = _along_axis(from_end=_has_no_gradient)
_points = _coordinates(lambda draw: draw.args.x.shape)


def _from_start(index: Tensor, size: int) -> Tensor:
    if index.is_floating_point():
        raise TypeError("an index must hold integers")
    index = index.long()
    return torch.where(index < 0, index + size, index)


def _vector(index: Tensor, size: int) -> Tensor:
    """A single index, a row of them or a column of them, as a row."""
    if index.ndim > 1 and index.shape[1:] != (1,):
        raise ValueError("index must have at most one axis")
    if index.numel() and not size:
        raise RuntimeError("an axis with no elements has no valid index")
    return _from_start(index, size).flatten()


@api("index_select", index=_indices_for_forward, rebind=or_in_torch_order("x", "axis", "index"), exact=True)
def index_select(x: Tensor, index: Tensor, axis: int | None) -> Tensor:
    if not index.ndim:
        raise ValueError("index must have an axis")
    return x.index_select(axis or 0, _vector(index, length(x, axis or 0)))


@api("gather", index=_indices, own_signature=True, rebind=_or_elementwise("x", "axis", "index"), exact=True)
def gather(
    x: Tensor, index: Tensor, axis: int | None = None, name: Any = None, elementwise: bool = False
) -> Tensor:
    if elementwise:
        return take_along_axis(x, index, axis or 0, broadcast=False)
    gathered = index_select(x, torch.atleast_1d(index), axis)
    return gathered if index.ndim else gathered.squeeze(axis or 0)


def _subscript(x: Tensor, index: Tensor) -> tuple[Tensor, ...]:
    """`index` as a subscript of `x[None]`, in which even points without a coordinate can be given."""
    if index.shape[-1] > x.ndim:
        raise ValueError("the points have more coordinates than x has axes")
    return index.new_zeros(index.shape[:-1]).long(), *index.long().unbind(-1)


@api("gather_nd", index=_points, exact=True)
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    return x[None][_subscript(x, index)]


@api("scatter_nd_add", index=_points)
def scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    if updates.shape != index.shape[:-1] + x.shape[index.shape[-1] :]:
        raise ValueError("updates must have the shape index.shape[:-1] + x.shape[index.shape[-1]:]")
    return x[None].index_put(_subscript(x, index), updates, accumulate=True)[0]


@api(
    "scatter_nd",
    index=_coordinates(lambda draw: numbers(draw, draw.args.shape)),
    shape=entries(_scattered_size),
)
def scatter_nd(index: Tensor, updates: Tensor, shape: Any) -> Tensor:
    return scatter_nd_add(updates.new_zeros(shape), index, updates)


@api(
    "scatter",
    index=_along_axis(
        lambda a: a.reduce is None and a.overwrite, lambda a: not a.elementwise or _has_no_gradient(a)
    ),
    own_signature=True,
    rebind=_or_elementwise("x", "axis", "index", "updates", "reduce"),
)
def scatter(
    x: Tensor,
    index: Tensor,
    updates: Any,
    overwrite: bool = True,
    name: Any = None,
    axis: int = 0,
    reduce: str | None = None,
    elementwise: bool = False,
) -> Tensor:
    if elementwise:
        return put_along_axis(x, index, updates, axis, reduce or "assign", include_self=True, broadcast=False)
    rows = _vector(index, len(x))
    updates = updates[: len(rows)] if index.ndim else updates[None]
    return (
        x.index_copy(0, rows, updates) if overwrite else x.index_fill(0, rows, 0).index_add(0, rows, updates)
    )


@api("index_add", index=_indices, rebind=or_in_torch_order("x", "axis", "index", "value"))
def index_add(x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: float = 1) -> Tensor:
    return x.index_add(axis, _vector(index, x.shape[axis]), value, alpha=alpha)


@api("index_fill", index=_indices, exact=True)
def index_fill(x: Tensor, index: Tensor, axis: int, value: Any) -> Tensor:
    # Each place once, so that the gradient of a value does not count a repeated index twice.
    return x.index_fill(axis, _vector(index, x.shape[axis]).unique(), filler(value, x))


@api(
    "index_sample",
    index=Domain(lambda draw: repeating(length(draw.args.x, 1), draw)).indexing(
        lambda d: length(d.args.x, 1)
    ),
    exact=True,
    narrowed=reasons.INDICES,
)
def index_sample(x: Tensor, index: Tensor) -> Tensor:
    if x.ndim != 2 or len(index) != len(x):
        raise ValueError("x and index must be matrices with the same number of rows")
    return x.gather(1, index.long())


@api(
    "take",
    index=Domain(_flat_indices).indexing(lambda d: d.args.x.size if d.args.mode == "raise" else None),
    exact=True,
    narrowed=reasons.INDICES,
)
def take(x: Tensor, index: Tensor, mode: str) -> Tensor:
    if mode != "raise" and index.numel():
        index = option({"wrap": index % x.numel(), "clip": index.clamp(0, x.numel() - 1)}, mode)
    return x.flatten()[index.long()]


def _broadcast_around(axis: int, arr: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """Both, broadcast against each other on every axis but `axis`."""
    pairs = zip(arr.shape, indices.shape, strict=True)
    shape = [theirs if own == 1 else own for own, theirs in pairs]
    shape[axis] = -1
    return arr.expand(shape), indices.expand(shape)


@api("take_along_axis", indices=_indices, exact=True)
def take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool) -> Tensor:
    if indices.is_floating_point():
        raise ValueError("indices must be int32 or int64")
    if broadcast:
        arr, indices = _broadcast_around(axis, arr, indices)
    return arr.gather(axis, _from_start(indices, arr.shape[axis]))


@api("put_along_axis", indices=_along_axis(lambda a: a.reduce == "assign", _has_no_gradient))
def put_along_axis(
    arr: Tensor, indices: Tensor, values: Any, axis: int, reduce: str, include_self: bool, broadcast: bool
) -> Tensor:
    if broadcast:
        indices = _broadcast_around(axis, arr, indices)[1]
    if broadcast or not torch.is_tensor(values):
        values = filler(values, arr).expand(indices.shape)
    values = values[tuple(slice(size) for size in indices.shape)]
    indices = _from_start(indices, arr.shape[axis])
    if reduce == "assign":
        if indices.shape[axis] > arr.shape[axis]:
            # Some must repeat. The last one wins, and only its value has a gradient.
            turn = torch.ones_like(indices).cumsum(axis)
            last = torch.zeros_like(arr, dtype=torch.int64).scatter_reduce(axis, indices, turn, "amax")
            values = torch.where(last.gather(axis, indices) == turn, values, values.detach())
        return arr.scatter(axis, indices, values)
    return arr.scatter_reduce(
        axis, indices, values, _REDUCTIONS.get(reduce, reduce), include_self=include_self
    )


@api("scatter_add", index=_indices_for_forward)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return put_along_axis(input, index, src, dim, "add", include_self=True, broadcast=False)


@api("scatter_reduce", index=_indices_for_forward)
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> Tensor:
    return put_along_axis(input, index, src, dim, reduce, include_self, broadcast=False)


@api("multiplex", index=below(lambda a: len(a.inputs)), exact=True)
def multiplex(inputs: list[Tensor], index: Tensor) -> Tensor:
    if not inputs or inputs[0].ndim < 2 or index.shape[1:] != (1,):
        raise ValueError("multiplex takes tensors of rank 2 or more, and a column of indices")
    return torch.stack(inputs)[index[:, 0].long(), torch.arange(len(index))]


@api(
    "shard_index",
    input=Domain(lambda draw: distinct(draw.args.index_num, draw)).indexing(lambda d: d.args.index_num),
    narrowed=reasons.INDICES,
)
def shard_index(input: Tensor, index_num: int, nshards: int, shard_id: int, ignore_value: int) -> Tensor:
    if input.shape[-1] != 1 or not 0 <= shard_id < nshards:
        raise ValueError("the last axis must have size 1, and shard_id must be below nshards")
    shard_size = -(-index_num // nshards)
    return torch.where(input // shard_size == shard_id, input % shard_size, ignore_value)
