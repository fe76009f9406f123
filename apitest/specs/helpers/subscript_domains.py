"""Values for the tensors in `x[...]`: indices in range, and masks that fit what they are used with."""

import math
from typing import Any

import numpy as np

from apitest.config.call import find
from apitest.inputs.domains import ordinary
from apitest.inputs.draw import Domain, Draw, Slot


def as_tuple(subscript: Any) -> tuple[Any, ...]:
    return subscript if isinstance(subscript, tuple) else (subscript,)


def from_either_end(indices: np.ndarray, size: int, draw: Draw) -> np.ndarray:
    """About a third of `indices`, counted from the end instead."""
    if draw.dtype.kind != "int" or np.iinfo(draw.dtype.storage).min > -size:
        return indices
    return np.where(draw.rng.integers(0, 3, indices.shape, np.int8) == 0, indices - size, indices)


def repeating(size: int, draw: Draw) -> np.ndarray:
    """Indices below `size`, of which at least two are equal if there are three."""
    indices = draw.rng.integers(0, max(min(size, _limit(draw)), 1), draw.size)
    if draw.size > 2:
        indices[-1] = indices[-2]
    return indices.reshape(draw.shape)


def distinct(size: int, draw: Draw, beside: np.ndarray | None = None) -> np.ndarray:
    """Indices below `size`. Those whose keys in `beside` are equal differ, as far as there is room."""
    size = max(min(size, _limit(draw)), 1)
    if beside is None:
        return np.resize(draw.rng.choice(size, min(size, draw.size), replace=False), draw.shape)
    # Elements with the same key get consecutive indices, so they differ unless they outnumber `size`.
    indices = np.empty(draw.size, np.int64)
    indices[np.argsort(beside, axis=None, kind="stable")] = distinct(size, draw).reshape(-1)
    return indices.reshape(draw.shape)


def mask_with(count: int, draw: Draw) -> np.ndarray:
    mask = np.zeros(draw.size, bool)
    mask[draw.rng.choice(draw.size, min(count, draw.size), replace=False)] = True
    return mask


def _limit(draw: Draw) -> int:
    return np.iinfo(draw.dtype.storage).max + 1 if draw.dtype.kind == "int" else 2**24


def _is_mask(item: Any) -> bool:
    if type(item) is Slot:
        return item.dtype.kind == "bool"
    return isinstance(item, list) and next(iter(find(bool, item)), None) is not None


def _shape(item: Any) -> tuple[int, ...]:
    if isinstance(item, list):
        return (len(item), *(_shape(item[0]) if item else ()))
    return item.shape if type(item) is Slot else ()


def _axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis or type(item) is bool:
        return 0
    return len(_shape(item)) if _is_mask(item) else 1


def _placed(x: Slot, items: tuple[Any, ...]) -> list[tuple[Any, int]]:
    """Each item with the size of the first axis that it indexes, and a slice for each axis left out."""
    rest = [slice(None)] * (x.ndim - sum(map(_axes_taken, items)))
    at = next((place for place, item in enumerate(items) if item is Ellipsis), len(items))
    placed, axis = [], 0
    for item in (*items[:at], *rest, *items[at + 1 :]):
        placed.append((item, x.shape[axis] if axis < x.ndim else 1))
        axis += _axes_taken(item)
    return placed


def _count_for_mask(draw: Draw, items: list[Any], value: Any) -> int | None:
    """How many elements a mask must select to broadcast with the other indices and with `value`."""
    arrays = [item for item in items if _shape(item)]
    masks = [item for item in arrays if type(item) is Slot and _is_mask(item)]
    counts = [
        int(np.sum(draw.values(item))) if _is_mask(item) else _shape(item)[-1]
        for item in arrays
        if item not in masks or item.index < draw.slot.index
    ]
    # The arrays' axis stays in place if they are adjacent, and goes first otherwise.
    kinds = "".join("a" if _shape(i) else "s" if i is None or type(i) is slice else "" for i in items)
    later_axes = kinds.count("s") if "s" in kinds.strip("s") else len(kinds) - len(kinds.rstrip("s"))
    if len(_shape(value)) > later_axes:
        counts.append(_shape(value)[-later_axes - 1])
    if required := [count for count in counts if count != 1]:
        return required[0]
    if len(masks) > 1 or draw.size == 1:
        return (min(mask.size for mask in (*masks, draw.slot)) + 1) // 2
    return None


def _located(draw: Draw) -> tuple[list[tuple[Any, int]], Any, int]:
    """All items as `_placed` gives them, and the one that holds the tensor, with the size of its axis."""
    given = getattr(draw.args, draw.slot.param)
    placed = _placed(draw.args.x, tuple(given) if draw.slot.param == "indices" else as_tuple(given))
    own, size = next((item, size) for item, size in placed if draw.slot in list(find(Slot, item)))
    return placed, own, size


def _indexed_size(draw: Draw) -> int | None:
    """A slice is clamped to its axis. Beside a mask, an index may be left with nothing to select."""
    placed, own, size = _located(draw)
    return None if type(own) is slice or any(_is_mask(item) for item, _ in placed) else size


def subscripts(overwrites: Any = lambda args: False) -> Domain:
    """Where `overwrites(args)`, a place that is indexed twice would hold either value, so none is."""

    def draw_values(draw: Draw) -> Any:
        slot, args = draw.slot, draw.args
        placed, own, size = _located(draw)
        if type(own) is slice:
            low, high = (
                (1, 2) if slot is own.step else (0, size // 3) if slot is own.start else (size // 2 + 1, size)
            )
            return draw.rng.integers(low, max(low, high) + 1, draw.shape)
        if _is_mask(slot):
            count = _count_for_mask(draw, [item for item, _ in placed], getattr(args, "value", None))
            return ordinary.draw(draw) if count is None else mask_with(count, draw)
        if not overwrites(args):
            return from_either_end(repeating(size, draw), size, draw)
        earlier = [
            (item, max(extent, 1))
            for item, extent in placed
            if type(item) is Slot
            and item.index < slot.index
            and item.shape == slot.shape
            and not _is_mask(item)
        ]
        keys = None
        if earlier and math.prod(extent for _, extent in earlier) < 2**62:
            drawn = [draw.values(item).astype(np.int64) for item, _ in earlier]
            keys = np.ravel_multi_index(drawn, [extent for _, extent in earlier], mode="wrap")
        return from_either_end(distinct(size, draw, keys), size, draw)

    return Domain(draw_values, smooth=False).indexing(_indexed_size)
