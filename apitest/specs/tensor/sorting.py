"""Sorting and selection. Only a stable sort promises an order among ties; elsewhere Paddle's is taken."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, between, ordinary, probabilities, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.choices import rounding_in
from apitest.specs.helpers.reducing import among_ties, as_rows, offered, repeating, same, term_count
from apitest.specs.helpers.shape_arguments import length
from apitest.specs.toolkit import Got, Tensor, api, require, torch

_with_ties = repeating(lambda draw: term_count(draw) // 2)
_sortable = ordinary.but(draw=lambda draw: (_with_ties if draw.args.stable else ordinary).draw(draw))


def _index_of_extreme(name: str) -> Callable[..., Tensor]:
    def index_of(x: Tensor, axis: int | None, keepdim: bool, dtype: Any, got: Got) -> Tensor:
        if dtype not in (torch.int32, torch.int64) or isinstance(axis, list | tuple):
            raise TypeError("dtype must be int32 or int64, and axis an int or None")
        rows, shape = as_rows(x.detach(), axis, keepdim)
        index = getattr(rows, name)(1, keepdim=True)
        return among_ties(rows, 1, index, got, 0).reshape(shape).to(dtype)

    return index_of


def _compat_extreme(name: str) -> Callable[..., Any]:
    def extreme(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None, got: Got) -> Any:
        other = dim if torch.is_tensor(dim) else other
        if other is not None:
            return getattr(input, name)(other)
        if dim is None:
            return getattr(input, f"a{name}")()
        rows, shape = as_rows(input, dim, keepdim)
        index = among_ties(rows, 1, getattr(rows, f"arg{name}")(1, keepdim=True), got, 1)
        return rows.gather(1, index).reshape(shape), index.reshape(shape)

    return extreme


for _name in ("max", "min"):
    api(f"arg{_name}")(_index_of_extreme(f"arg{_name}"))
    api(f"compat.{_name}", own_signature=True, exact=True, dim=ordinary)(_compat_extreme(_name))


def _in_paddles_order(x: Tensor, dim: int, index: Tensor, got: Got, position: int) -> Tensor:
    chosen = among_ties(x, dim, index, got, position)
    if chosen is not index:
        uses = torch.zeros_like(x, dtype=torch.int64).scatter_add(dim, chosen, torch.ones_like(chosen))
        require(uses.max() <= 1, "the indices name the same element twice")
    return chosen


def _order(x: Tensor, dim: int, descending: bool, stable: bool, got: Got, position: int) -> Tensor:
    index = x.argsort(dim=dim, descending=descending, stable=True)
    return index if stable else _in_paddles_order(x, dim, index, got, position)


@api("sort", exact=True)
def sort(x: Tensor, axis: int, descending: bool, stable: bool) -> Tensor:
    return x.sort(dim=axis, descending=descending, stable=True).values


@api("msort", exact=True)
def msort(input: Tensor) -> Tensor:
    return input.sort(dim=0, stable=True).values


@api("argsort", x=_sortable)
def argsort(x: Tensor, axis: int, descending: bool, stable: bool, got: Got) -> Tensor:
    return _order(x.detach(), axis, descending, stable, got, 0)


@api("compat.sort", input=_sortable, exact=True)
def compat_sort(input: Tensor, dim: int, descending: bool, stable: bool, got: Got) -> tuple[Tensor, Tensor]:
    index = _order(input, dim, descending, stable, got, 1)
    return input.gather(dim, index), index


def _largest_k(args: Any) -> int:
    return length(args.x, args.axis if isinstance(args.axis, int) else -1)


@api("topk", k=as_number(between(1, _largest_k)), exact=True)
def topk(x: Tensor, k: int, axis: int | None, largest: bool, sorted: bool, got: Got) -> tuple[Tensor, Tensor]:
    if k < 0:
        raise ValueError("k cannot be negative")
    dim = -1 if axis is None else axis
    index = x.detach().topk(k, dim, largest).indices
    if not sorted and x.ndim and (theirs := offered(got, 1, index, x.shape[dim])) is not None:
        ranks = x.gather(dim, theirs).argsort(dim=dim, descending=largest).argsort(dim=dim)
        index = index.gather(dim, ranks)
    index = _in_paddles_order(x, dim, index, got, 1)
    return x.gather(dim, index), index


@api("kthvalue", exact=True)
def kthvalue(x: Tensor, k: int, axis: int | None, keepdim: bool, got: Got) -> tuple[Tensor, Tensor]:
    rows, shape = as_rows(x, -1 if axis is None else axis, keepdim)
    index = among_ties(rows, 1, rows.detach().kthvalue(k, 1, keepdim=True).indices, got, 1)
    return rows.gather(1, index).reshape(shape), index.reshape(shape)


def _labels_near_the_cut(draw: Draw) -> np.ndarray:
    """The last class inside the top k, the first outside it, or the best."""
    scores, k = draw.values(draw.args.input), draw.args.k
    if scores.ndim != 2 or len(scores) != draw.size or not scores.size or not isinstance(k, int):
        return np.zeros(draw.shape)
    ranks = np.resize([k - 1, k, 0], draw.size).clip(0, scores.shape[1] - 1)
    return np.argsort(-scores, 1)[np.arange(draw.size), ranks]


@api("metric.accuracy", label=Domain(_labels_near_the_cut, smooth=False), mutates=("correct", "total"))
def accuracy(input: Tensor, label: Tensor, k: int, correct: Tensor, total: Tensor, got: Got) -> Tensor:
    count = len(input)
    score, best = input.gather(1, label.long()), input.topk(k, 1).values
    ties_inside = same(best, score).sum(1)
    # A label that ties across the cut may count either way.
    surely, possibly = (ties_inside == same(input, score).sum(1)).sum(), (ties_inside > 0).sum()
    hits = (got[0].reshape(()) * count).round().long().clamp(surely, possibly) if got else surely
    for counter, value in ((correct, hits), (total, count)):
        if counter is not None:
            counter.fill_(value)
    if not count and got:
        require(got[0].nan_to_num().eq(0).all(), "the accuracy of no samples is neither 0 nor NaN")
        return got[0].reshape(()).float()
    return (hits / count).float()


@api(
    "tensor.top_p_sampling",
    "Tensor.top_p_sampling",
    x=probabilities(),
    ps=strictly(0.1, 0.9),
    threshold=strictly(0, lambda a: 1 / max((*a.x.shape, 1))),
    topp_seed=strictly(0, 2**20),
    random=True,
    narrowed=reasons.DISTRIBUTION,
)
def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor,
    topp_seed: Tensor,
    seed: int,
    k: int,
    mode: str,
    return_top: bool,
    got: Got,
) -> tuple[Tensor, ...]:
    x = x.detach()
    best = x.argmax(1, keepdim=True)
    drawn = offered(got, 1, best, x.shape[1])
    drawn = best if drawn is None else drawn
    scores = x.gather(1, drawn)
    if mode == "truncated":
        likelier = (x.double() * (x > scores)).sum(1)
        # The kernel's running sum has the precision of x.
        slack = rounding_in(x.dtype)
        require((likelier <= ps.flatten() + slack).all(), "a drawn token lies outside the top p")
    if threshold is not None:
        allowed = (scores >= threshold.reshape(-1, 1)) | (scores == x.gather(1, best))
        require(allowed.all(), "a drawn token scores below the threshold")
    if not return_top:
        return scores, drawn
    top = _in_paddles_order(x, 1, x.topk(k, 1).indices, got, 3)
    return scores, drawn, x.gather(1, top), top
