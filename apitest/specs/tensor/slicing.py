"""Reading and writing by subscript, by slice and by mask."""

import math
from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, derived, ordinary
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers.promotion import widened_tensors
from apitest.specs.helpers.shape_arguments import Known, entries, filler, length, listed, number_at, pick
from apitest.specs.helpers.subscript_domains import as_tuple, mask_with, subscripts
from apitest.specs.toolkit import Tensor, api, torch


def _torch_item(item: Any) -> Any:
    if isinstance(item, slice):
        return slice(*(None if part is None else int(part) for part in (item.start, item.stop, item.step)))
    if isinstance(item, list | tuple):
        item = torch.tensor(item) if item else torch.zeros(0, dtype=torch.int64)
    if torch.is_tensor(item) and item.dtype != torch.bool:
        if item.is_floating_point():
            raise IndexError("an index must hold integers or booleans")
        return item.long()
    return item


def _axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis or isinstance(item, bool):
        return 0
    return item.ndim if torch.is_tensor(item) and item.dtype == torch.bool else 1


def _forwards(x: Tensor, subscript: Any) -> tuple[list[int], tuple[Any, ...]]:
    """torch has no negative step: the axes to flip, and the subscript that then selects the same."""
    items = [_torch_item(item) for item in as_tuple(subscript)]
    flipped, axis = [], 0
    for place, item in enumerate(items):
        if item is Ellipsis:
            axis = x.ndim - sum(map(_axes_taken, items[place:]))
        elif isinstance(item, slice) and (item.step or 1) < 0:
            last = x.shape[axis] - 1
            start, stop, step = item.indices(last + 1)
            items[place] = slice(last - start, last - stop, -step)
            flipped.append(axis)
        axis += _axes_taken(item)
    return flipped, tuple(items)


@api("Tensor.__getitem__", item=subscripts(), exact=True)
def getitem(x: Tensor, item: Any) -> Tensor:
    flipped, item = _forwards(x, item)
    return (x.flip(flipped) if flipped else x)[item]


@api("Tensor.__setitem__", item=subscripts(lambda a: type(a.value) is Slot), exact=True)
def setitem(x: Tensor, item: Any, value: Any) -> Tensor:
    result = x.clone()
    write_at(result, item, value)
    return result


def write_at(x: Tensor, item: Any, value: Any) -> None:
    if isinstance(value, list | tuple):
        raise TypeError("value must be a number or a tensor")
    flipped, item = _forwards(x, item)
    written = x.flip(flipped) if flipped else x
    written[item] = filler(value, x)
    if flipped:
        x.copy_(written.flip(flipped))


@api("index_put", indices=subscripts(lambda a: not a.accumulate))
def index_put(x: Tensor, indices: Any, value: Tensor, accumulate: bool) -> Tensor:
    return x.index_put([_torch_item(index) for index in indices], value, accumulate)


def _sliced_size(draw: Draw, place: int) -> int:
    return length(next(iter(vars(draw.args).values())), number_at(draw, draw.args.axes, place))


def _runs_backwards(draw: Draw, place: int) -> bool:
    return number_at(draw, getattr(draw.args, "strides", None), place, 1) < 0


def _bound(is_start: bool) -> Domain:
    """In the first or the last third of its axis, so that the slice is not empty."""

    def choose(draw: Draw, known: Known, place: int) -> int:
        size = _sliced_size(draw, place)
        is_low = is_start != _runs_backwards(draw, place)
        bound = pick(draw, 0, (size - 1) // 3) if is_low else pick(draw, size - size // 3, size + 1)
        return bound - size if bound < size and draw.rng.random() < 0.3 else bound

    return entries(choose)


def _stride(draw: Draw, known: Known, place: int) -> int:
    free = all(isinstance(part, Slot) for part in (*listed(draw.args.starts), *listed(draw.args.ends)))
    return int(draw.rng.choice([1, 2, -1, -2] if free else [1, 2]))


def _slices(x: Tensor, axes: Any, starts: Any, ends: Any, strides: Any) -> tuple[slice, ...]:
    slices = [slice(None)] * x.ndim
    for axis, *bounds in zip(axes, starts, ends, strides, strict=True):
        slices[axis] = slice(*bounds)
    return tuple(slices)


_BOUNDS = {"starts": _bound(is_start=True), "ends": _bound(is_start=False)}


@api("slice", **_BOUNDS, exact=True)
def slice_(input: Tensor, axes: Any, starts: Any, ends: Any) -> Tensor:
    return input[_slices(input, axes, starts, ends, [1] * len(axes))]


@api("strided_slice", **_BOUNDS, strides=entries(_stride), exact=True)
def strided_slice(x: Tensor, axes: Any, starts: Any, ends: Any, strides: Any) -> Tensor:
    return getitem(x, _slices(x, axes, starts, ends, strides))


@api("slice_scatter", exact=True)
def slice_scatter(x: Tensor, value: Tensor, axes: Any, starts: Any, ends: Any, strides: Any) -> Tensor:
    return setitem(x, _slices(x, axes, starts, ends, strides), value)


@api("select_scatter", exact=True)
def select_scatter(x: Tensor, values: Tensor, axis: int, index: int) -> Tensor:
    if x.is_complex():
        # torch has no gradient for the complex form.
        return torch.complex(
            *(
                select_scatter(part(x), part(values.to(x.dtype)), axis, index)
                for part in (torch.real, torch.imag)
            )
        )
    return x.select_scatter(values.to(x.dtype), axis, index)


@api(
    "narrow",
    start=as_number(Domain(lambda d: pick(d, 0, length(d.args.input, d.args.dim) - d.args.length))),
    exact=True,
)
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    return input.narrow(dim, start, length)


def _crop_size(draw: Draw, known: Known, place: int) -> int:
    room = length(draw.args.x, place) - number_at(draw, draw.args.offsets, place)
    return pick(draw, (room + 1) // 2, room)


def _crop_offset(draw: Draw, known: Known, place: int) -> int:
    size, shape = length(draw.args.x, place), listed(draw.args.shape)
    wanted = shape[place] if place < len(shape) else None
    return pick(draw, 0, size - wanted if isinstance(wanted, int) and wanted > 0 else (size - 1) // 2)


@api("crop", shape=entries(_crop_size), offsets=entries(_crop_offset), exact=True)
def crop(x: Tensor, shape: Any, offsets: Any) -> Tensor:
    if not shape and any(offsets or ()):
        raise ValueError("without a shape the result is as large as x, which leaves no room for offsets")
    sizes = [-1] * x.ndim if shape is None else shape
    starts = [0] * x.ndim if offsets is None else offsets
    for axis, size, start in zip(range(x.ndim), sizes, starts, strict=True):
        x = x.narrow(axis, start, x.shape[axis] - start if size == -1 else size)
    return x


def _some_true(draw: Draw) -> np.ndarray:
    if draw.size == 1:
        return np.ones(draw.shape)
    values = ordinary.draw(draw)
    return values if draw.dtype.kind == "bool" else values * (draw.rng.random(draw.shape, np.float32) < 0.5)


def _within_values(mask: np.ndarray, draw: Draw) -> np.ndarray:
    sizes = zip(draw.args.x.shape[::-1], (*draw.shape[::-1], *[1] * draw.args.x.ndim))
    copies = math.prod(size for size, own in sizes if own == 1)
    most = draw.args.value.size // max(copies, 1)
    return mask if np.count_nonzero(mask) <= most else mask_with(most, draw)


_mask = Domain(_some_true, smooth=False)


@api("masked_fill", mask=_mask, constants={"mask": "The docstring asks for a boolean mask."}, exact=True)
def masked_fill(x: Tensor, mask: Tensor, value: Any) -> Tensor:
    return torch.where(mask.bool(), filler(value, x), x)


@api("masked_scatter", mask=derived(_mask, _within_values), exact=True)
def masked_scatter(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return x.masked_scatter(mask, value)


@api("masked_select", mask=_mask, exact=True)
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    return x.masked_select(mask)


@api("where", condition=_mask.but(edges="all"), exact=True)
def where(condition: Tensor, x: Any, y: Any) -> Any:
    if x is None and y is None:
        if not condition.ndim:
            raise ValueError("a condition without axes has no indices")
        return condition.nonzero(as_tuple=True)
    if torch.is_tensor(x) and torch.is_tensor(y):
        x, y = widened_tensors(x, y)
    return torch.where(condition, x, y)
