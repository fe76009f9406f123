"""Finding elements: the non-zero ones, the distinct ones, and places in a sorted sequence."""

from typing import Any

import numpy as np

from apitest.inputs.domains import ordinary
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.reducing import reduced_axes, with_zeros
from apitest.specs.toolkit import Got, Tensor, api, torch


@api("nonzero", x=with_zeros)
def nonzero(x: Tensor, as_tuple: bool) -> Any:
    return argwhere(x).unbind(1) if as_tuple else argwhere(x)


@api("argwhere", input=with_zeros)
def argwhere(input: Tensor) -> Tensor:
    if not input.ndim:
        raise ValueError("a 0-D tensor has no indices")
    return input.nonzero()


def _recurring(draw: Draw) -> np.ndarray:
    """Elements, or slices along the axis, that come in runs and come back later."""
    values, axes = np.asarray(ordinary.draw(draw)), reduced_axes(draw)
    values, axis = (values, axes[0]) if len(axes) == 1 else (values.reshape(-1), 0)
    items = np.moveaxis(values, axis, 0)
    if items.ndim > 1:
        # Slices that start alike must be told apart by their later elements.
        items[1::2, 0] = items[0, 0]
    count = len(items)
    picks = draw.rng.integers(0, count // 2 + 1, count)
    picks[1::3] = picks[0::3][: picks[1::3].size]
    return values.take(picks, axis)


recurring = ordinary.but(draw=_recurring)


def _items(x: Tensor, axis: int | None) -> tuple[Tensor, int, Tensor]:
    """`x`, the axis along which its items lie, and each item as a row."""
    x, dim = (x.detach().flatten(), 0) if axis is None else (torch.atleast_1d(x.detach()), axis)
    return x, dim, x.movedim(dim, 0).unsqueeze(-1).flatten(1)


def _runs(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Where each run of equal rows starts, each row's run, and the runs' lengths. NaN equals nothing."""
    is_start = torch.ones(len(rows), dtype=torch.bool)
    is_start[1:] = (rows[1:] != rows[:-1]).any(1)
    run = is_start.cumsum(0) - 1
    return is_start.nonzero()[:, 0], run, run.bincount()


def _lexical_order(rows: Tensor) -> Tensor:
    if rows.shape[1] == 1:
        return rows[:, 0].argsort(stable=True)
    if not rows.numel():
        return torch.arange(len(rows))
    # Ranks in place of values, since torch cannot order rows that hold NaN.
    order = rows.flatten().argsort(stable=True)
    ranks = _runs(rows.flatten()[order, None])[1][order.argsort()].reshape(rows.shape)
    return ranks.unique(dim=0, return_inverse=True)[1].argsort(stable=True)


def _with_extras(values: Tensor, dtype: Any, *extras: tuple[bool, Tensor]) -> Any:
    if dtype not in (torch.int32, torch.int64):
        raise TypeError("dtype must be int32 or int64")
    asked = [extra.to(dtype) for is_asked, extra in extras if is_asked]
    return (values, *asked) if asked else values


@api("unique", x=recurring, exact=True)
def unique(
    x: Tensor,
    return_index: bool,
    return_inverse: bool,
    return_counts: bool,
    axis: int | None,
    dtype: Any,
    got: Got,
    sorted: bool = True,
) -> Any:
    x, dim, rows = _items(x, axis)
    order = _lexical_order(rows)
    starts, run, counts = _runs(rows[order])
    first, inverse = order[starts], torch.empty_like(run).scatter(0, order, run)
    if return_index and got and len(got) > 1 and got[1].shape == first.shape and len(first):
        # The docs ask for an index of each item, and not for its first.
        theirs = got[1].long().clamp(0, len(inverse) - 1)
        first = torch.where(inverse[theirs] == inverse[first], theirs, first)
    extras = (return_index, first), (return_inverse, inverse), (return_counts, counts)
    return _with_extras(x.index_select(dim, first), dtype, *extras)


@api("compat.unique", input=recurring, exact=True)
def compat_unique(input: Tensor, sorted: bool, return_inverse: bool, return_counts: bool, dim: Any) -> Any:
    return unique(input, False, return_inverse, return_counts, dim, torch.int64, None)


@api("unique_consecutive", x=recurring, exact=True)
def unique_consecutive(x: Tensor, return_inverse: bool, return_counts: bool, axis: Any, dtype: Any) -> Any:
    x, dim, rows = _items(x, axis)
    starts, run, counts = _runs(rows)
    return _with_extras(x.index_select(dim, starts), dtype, (return_inverse, run), (return_counts, counts))


def _sequence(draw: Draw) -> np.ndarray:
    needles = getattr(draw.args, "values", None) or draw.args.x
    values = np.atleast_1d(ordinary.draw(draw))
    if needles.dtype is not draw.dtype:
        # Whole numbers that both dtypes hold, so that it does not matter in which they are compared.
        values = np.rint(values) % 16 - 6
    values[..., 2::3] = values[..., 1:-1:3]
    if getattr(draw.args, "sorter", None) is None:
        values.sort()
    return values


def _needles(draw: Draw) -> np.ndarray:
    """Half of them occur in the sequence: only there do the two sides differ."""
    values, sequence = np.atleast_1d(ordinary.draw(draw)), draw.values(draw.args.sorted_sequence)
    if sequence.size and (sequence.ndim == 1 or sequence.shape[:-1] == values.shape[:-1]):
        places = draw.rng.integers(0, sequence.shape[-1], values[..., ::2].shape)
        values[..., ::2] = (
            sequence[places] if sequence.ndim == 1 else np.take_along_axis(sequence, places, -1)
        )
    return values


def _sorter(draw: Draw) -> np.ndarray:
    sequence = draw.values(draw.args.sorted_sequence)
    return np.argsort(sequence) if sequence.shape == draw.shape else np.zeros(draw.shape)


sequence, needles = (
    Domain(_sequence, edges="scales", reason="The sequence must stay sorted."),
    ordinary.but(draw=_needles),
)


@api(
    "searchsorted", sorted_sequence=sequence, values=needles, sorter=Domain(_sorter), narrowed=reasons.INDICES
)
def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    out_int32: bool,
    right: bool,
    side: str | None = None,
    sorter: Tensor = None,
) -> Tensor:
    if side not in (None, "left", "right") or (side == "left" and right):
        raise ValueError("side must be left or right, and agree with right")
    if sorter is not None:
        sorted_sequence = sorted_sequence.gather(-1, sorter.long())
    return torch.searchsorted(sorted_sequence, values, out_int32=out_int32, right=right or side == "right")


@api("bucketize", x=needles, sorted_sequence=sequence)
def bucketize(x: Tensor, sorted_sequence: Tensor, out_int32: bool, right: bool) -> Tensor:
    return torch.bucketize(x, sorted_sequence, out_int32=out_int32, right=right)
