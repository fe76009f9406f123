"""Message passing along a graph's edges, and reductions over segments."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, below, between, derived, exactly, nonzero, ordinary
from apitest.inputs.draw import Domain, Draw, Limits, Slot
from apitest.specs.helpers import reasons
from apitest.specs.toolkit import Tensor, api, widened


def _rows(slot: Any) -> int:
    return slot.shape[0] if slot.ndim else 1


def _receivers(args: Any) -> int:
    return args.out_size if isinstance(args.out_size, int) and args.out_size > 0 else _rows(args.x)


def _repeat_source(values: np.ndarray, draw: Draw) -> np.ndarray:
    values.flat[-1] = values.flat[0]
    return values


def _destinations(nodes: Callable[[Any], int]) -> Domain:
    """The first edge is also the last, and nothing else reaches its node: so it wins any max or min."""

    def draw_values(draw: Draw) -> np.ndarray:
        count = max(nodes(draw.args), 1)
        lonely = draw.rng.integers(count)
        # Fewer nodes than edges, so that messages meet, and some nodes get none.
        others = draw.rng.choice(max(count - 1, 1), max(min(count - 2, draw.size // 3), 1), replace=False)
        values = (lonely + 1 + draw.rng.choice(others, draw.size)) % count
        if draw.size > 2:
            values[0] = values[-1] = lonely
        return values

    def size(draw: Draw) -> int:
        out_size = getattr(draw.args, "out_size", None)
        return draw.values(out_size).max() if isinstance(out_size, Slot) else nodes(draw.args)

    return Domain(draw_values, smooth=False).indexing(size)


def _operands(draw: Draw) -> np.ndarray:
    if draw.dtype.inexact:
        return (nonzero if draw.args.message_op == "div" else ordinary).draw(draw)
    return nonzero.draw(draw) if draw.args.message_op == "add" else between(1, 9).draw(draw)


_edges = {"src_index": derived(below(lambda a: _rows(a.x)), _repeat_source)}
_received = _edges | {
    "dst_index": _destinations(_receivers),
    "out_size": as_number(exactly(lambda a: _rows(a.x) + 2)),
}
operands = ordinary.but(draw=_operands)


def _quotient(left: Tensor, right: Tensor) -> Tensor:
    """In the dtype of `left`: integers are divided as in C."""
    is_whole = not left.is_floating_point()
    return left.div(right, rounding_mode="trunc" if is_whole else None).to(left.dtype)


def _pooled(messages: Tensor, index: Tensor, count: int, reduce_op: str) -> Tensor:
    """Row i reduces the messages whose index is i, and is zero if there are none."""
    if reduce_op not in ("sum", "mean", "max", "min"):
        raise ValueError(f"unknown reduction {reduce_op}")
    index, wide = index.long().flatten(), widened(messages)
    shape, column = (count, *wide.shape[1:]), (-1,) + (1,) * (wide.ndim - 1)
    arrivals = index.bincount(minlength=count).reshape(column)
    if reduce_op in ("sum", "mean"):
        sums = wide.new_zeros(shape).index_add(0, index, wide)
        return (sums if reduce_op == "sum" else _quotient(sums, arrivals.clamp(min=1))).to(messages.dtype)
    # torch would share the gradient with a starting value that equals the result.
    start = wide.new_full(shape, math.nan if wide.is_floating_point() else 0)
    spread = index.reshape(column).expand_as(wide)
    extremes = start.scatter_reduce(0, spread, wide, f"a{reduce_op}", include_self=False)
    return extremes.masked_fill(arrivals == 0, 0).to(messages.dtype)


def _combined(left: Tensor, right: Tensor, message_op: str) -> Tensor:
    """One row for each edge; the rest of the two shapes broadcast."""
    if len(left) != len(right):
        raise ValueError("both operands need one row for each edge")
    rank = max(left.ndim, right.ndim, 2)
    left, right = (t.reshape(len(t), *[1] * (rank - t.ndim), *t.shape[1:]) for t in (left, right))
    return (_quotient if message_op == "div" else getattr(operator, message_op))(left, right)


def _size(x: Tensor, out_size: int | None) -> int:
    return out_size if out_size and out_size > 0 else len(x)


@api("geometric.send_u_recv", **_received)
def send_u_recv(x: Tensor, src_index: Tensor, dst_index: Tensor, reduce_op: str, out_size: Any) -> Tensor:
    return _pooled(x[src_index.flatten()], dst_index, _size(x, out_size), reduce_op)


@api("incubate.graph_send_recv", **_received)
def graph_send_recv(x: Tensor, src_index: Tensor, dst_index: Tensor, pool_type: str, out_size: Any) -> Tensor:
    return send_u_recv(x, src_index, dst_index, pool_type, out_size)


@api("geometric.send_ue_recv", y=operands, **_received)
def send_ue_recv(
    x: Tensor, y: Tensor, src_index: Tensor, dst_index: Tensor, message_op: str, reduce_op: str, out_size: Any
) -> Tensor:
    messages = _combined(x[src_index.flatten()], y, message_op)
    return _pooled(messages, dst_index, _size(x, out_size), reduce_op)


@api("geometric.send_uv", y=operands, dst_index=_destinations(lambda a: _rows(a.y)), **_edges)
def send_uv(x: Tensor, y: Tensor, src_index: Tensor, dst_index: Tensor, message_op: str) -> Tensor:
    return _combined(x[src_index.flatten()], y[dst_index.flatten()], message_op)


def _segment_ids(draw: Draw) -> np.ndarray:
    """Ascending, with at least one segment of several rows, and some ids left out."""
    steps = draw.rng.choice([0, 0, 0, 1, 1, 2], draw.size)
    steps[1:3] = [0, 2][: steps[1:3].size]
    return np.cumsum(steps)


def _over_segments(reduce_op: str) -> Callable[[Tensor, Tensor], Tensor]:
    def reduce(data: Tensor, segment_ids: Tensor) -> Tensor:
        count = int(segment_ids.max()) + 1 if segment_ids.numel() else 0
        return _pooled(data, segment_ids, count, reduce_op)

    return reduce


for _op in ("sum", "mean", "max", "min"):
    api(
        f"geometric.segment_{_op}",
        f"incubate.segment_{_op}",
        segment_ids=Domain(
            _segment_ids, reason=reasons.INDICES, limits=lambda draw: Limits.of_length(place=0)
        ),
    )(_over_segments(_op))
