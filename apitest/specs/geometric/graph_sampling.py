"""Sampling a graph's neighbours, and numbering the sampled nodes. Graphs are in CSC form."""

from itertools import islice
from typing import Any

import numpy as np

from apitest.inputs.domains import distinct_below, exactly, small_integers, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.randomness import require_subset
from apitest.specs.toolkit import Got, Tensor, api, require, torch

_MOST_NODES = 64


def _cuts(draw: Draw, total: int, parts: int) -> np.ndarray:
    """From 0 to `total`, in uneven steps."""
    return np.concatenate([[0], np.sort(draw.rng.integers(0, total + 1, max(parts - 1, 0))), [total]])


def _column_starts(draw: Draw) -> np.ndarray:
    return _cuts(draw, draw.args.row.size, draw.size - 1)[: draw.size]


def _input_nodes(draw: Draw) -> np.ndarray:
    """Distinct, and among them the node with the most neighbours, from which a sample is a real choice."""
    degrees = np.diff(draw.values(draw.args.colptr).reshape(-1))
    if not degrees.size:
        return np.zeros(draw.shape)
    nodes = draw.rng.permutation(degrees.size)
    return np.resize(np.roll(nodes, -np.argmax(degrees[nodes])), draw.shape)


_graph = {
    "row": small_integers(lambda a: a.colptr.size - 1),
    "colptr": Domain(_column_starts, reason=reasons.INDICES),
    "input_nodes": Domain(_input_nodes, reason=reasons.INDICES).indexing(lambda d: d.args.colptr.size - 1),
}
_sampled = _graph | {
    "eids": distinct_below(lambda a: 2 * a.row.size),
    "perm_buffer": Domain(lambda draw: np.arange(draw.size), reason=reasons.INDICES),
    "random": lambda a: a.sample_size >= 0,
}


def _owners(counts: Tensor) -> Tensor:
    return torch.arange(len(counts)).repeat_interleave(counts)


def _first_edges(starts: Tensor, counts: Tensor) -> Tensor:
    """The first `counts[i]` edges from `starts[i]` on, for each i."""
    return (starts - counts.cumsum(0) + counts)[_owners(counts)] + torch.arange(int(counts.sum()))


def _is_drawn_from(sample: list[Tensor], population: list[Tensor]) -> bool:
    """Whether no record occurs more often in the sample than in the population. Each is a list of fields."""
    drawn, available = (torch.stack([f.flatten().long() for f in side], 1) for side in (sample, population))
    if not len(drawn):
        return True
    kinds = torch.cat([drawn, available]).unique(dim=0, return_inverse=True)[1]
    signs = torch.where(torch.arange(len(kinds)) < len(drawn), -1.0, 1.0)
    return bool((kinds.bincount(signs) >= 0).all())


def _require_uniform(drawn: Tensor, edges: Tensor, counts: Tensor, degrees: Tensor) -> None:
    """Where a node's edges all differ, the result shows which of them were chosen."""
    by_node = zip(drawn.split(counts.tolist()), edges.split(degrees.tolist()))
    for chosen, own in islice(((c, own) for c, own in by_node if len(c) < len(own)), _MOST_NODES):
        if len(own.unique()) == len(own):
            require_subset(torch.isin(own, chosen))


@api("geometric.sample_neighbors", **_sampled)
def sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    input_nodes: Tensor,
    sample_size: int,
    eids: Tensor,
    return_eids: bool,
    perm_buffer: Tensor,
    got: Got,
    is_uniform: bool = True,
) -> tuple[Tensor, ...]:
    if return_eids and eids is None:
        raise ValueError("return_eids needs eids")
    colptr, nodes = colptr.flatten().long(), input_nodes.flatten()
    starts, degrees = colptr[nodes], colptr.diff()[nodes]
    counts = degrees if sample_size < 0 else degrees.clamp(max=sample_size)
    fields = [row.flatten(), eids.flatten()] if return_eids else [row.flatten()]
    sample = [field[_first_edges(starts, counts)] for field in fields]
    if got and [out.shape for out in got[::2]] == [field.shape for field in sample]:
        sample = [out.to(row.dtype) for out in got[::2]]
        population = [_owners(degrees), *(field[_first_edges(starts, degrees)] for field in fields)]
        require(
            _is_drawn_from([_owners(counts), *sample], population),
            "a sampled edge is not one of its node's, or is drawn twice",
        )
        if is_uniform:
            _require_uniform(sample[-1], population[-1], counts, degrees)
    return sample[0], counts.int(), *sample[1:]


@api("incubate.graph_sample_neighbors", **_sampled)
def graph_sample_neighbors(flag_perm_buffer: bool, got: Got, **arguments: Any) -> tuple[Tensor, ...]:
    return sample_neighbors(**arguments, got=got)


@api(
    "geometric.weighted_sample_neighbors", edge_weight=strictly(0.1, 4), narrowed=reasons.WEIGHTS, **_sampled
)
def weighted_sample_neighbors(edge_weight: Tensor, got: Got, **arguments: Any) -> tuple[Tensor, ...]:
    if len(edge_weight) < len(arguments["row"]):
        raise ValueError("each edge needs a weight")
    return sample_neighbors(**arguments, perm_buffer=None, got=got, is_uniform=False)


@api("incubate.graph_khop_sampler", sorted_eids=_sampled["eids"], random=True, **_graph)
def graph_khop_sampler(
    row: Tensor,
    colptr: Tensor,
    input_nodes: Tensor,
    sample_sizes: list[int],
    sorted_eids: Tensor,
    return_eids: bool,
    got: Got,
) -> tuple[Tensor, ...]:
    if return_eids and sorted_eids is None:
        raise ValueError("return_eids needs sorted_eids")
    if row.numel() and colptr.numel() < 2:
        raise ValueError("there are edges, but no nodes")
    if got is None:
        return ()
    sources, targets, nodes, inputs = got[:4]
    numbers = torch.cat([sources.flatten(), targets.flatten(), inputs.flatten()])
    is_numbering = torch.equal(numbers.unique().long(), torch.arange(len(nodes)))
    require(
        is_numbering and len(nodes.unique()) == len(nodes), "the sampled nodes are not numbered one to one"
    )
    require(torch.equal(nodes[inputs], input_nodes.flatten()), "the input nodes are numbered wrongly")
    degrees = colptr.flatten().long().diff()
    edges = [row, _owners(degrees), sorted_eids] if return_eids else [row, _owners(degrees)]
    sampled = [nodes[sources].flatten(), nodes[targets].flatten(), *got[4:]]
    # The edges come hop by hop, and each hop starts from the new nodes that the last one reached.
    frontier, start = input_nodes.flatten().unique(), 0
    for size in sample_sizes:
        counts = degrees[frontier] if size < 0 else degrees[frontier].clamp(max=size)
        hop = [field[start : start + int(counts.sum())] for field in sampled]
        is_complete = torch.equal(hop[1].sort().values, frontier.repeat_interleave(counts))
        require(is_complete and _is_drawn_from(hop, edges), "a hop is not a sample of its nodes' edges")
        frontier, start = hop[0][~torch.isin(hop[0], frontier)].unique(), start + len(hop[0])
    require(start == len(sources), "there are more edges than the hops allow")
    return tuple(out.to(row.dtype) for out in got)


def _neighbour_counts(draw: Draw) -> np.ndarray:
    neighbors = draw.args.neighbors
    if draw.slot.position is not None:
        neighbors = neighbors[min(draw.slot.position, len(neighbors) - 1)]
    return np.diff(_cuts(draw, neighbors.size, draw.size))


_numbered = {
    "x": distinct_below(lambda a: 3 * a.x.size),
    "neighbors": small_integers(lambda a: 3 * a.x.size),
    "count": Domain(_neighbour_counts),
    "value_buffer": exactly(-1),
    "index_buffer": exactly(-1),
}


@api("geometric.reindex_graph", "incubate.graph_reindex", narrowed=reasons.INDICES, **_numbered)
def reindex_graph(
    x: Tensor,
    neighbors: Any,
    count: Any,
    value_buffer: Tensor,
    index_buffer: Tensor,
    flag_buffer_hashtable: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    if not (torch.is_tensor(neighbors) and torch.is_tensor(count)):
        raise TypeError("neighbors and count must be tensors")
    if len(neighbors) and not len(x):
        raise ValueError("there are neighbours, but no nodes")
    if count.dtype != torch.int32:
        raise TypeError("count must be int32")
    seen = torch.cat([x, neighbors])
    nodes, kinds = seen.unique(return_inverse=True)
    first_seen = torch.full(nodes.shape, len(seen)).scatter_reduce(0, kinds, torch.arange(len(seen)), "amin")
    order = first_seen.argsort()
    sources, targets = order.argsort()[kinds[len(x) :]], _owners(count.long()) % len(x)
    return sources.to(x.dtype), targets.to(x.dtype), nodes[order]


@api("geometric.reindex_heter_graph", narrowed=reasons.INDICES, **_numbered)
def reindex_heter_graph(
    x: Tensor, neighbors: Any, count: Any, value_buffer: Tensor, index_buffer: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    if torch.is_tensor(neighbors) or torch.is_tensor(count) or len(neighbors) != len(count):
        raise ValueError("neighbors and count must be lists, with a tensor for each graph")
    if any(len(counts) != len(x) for counts in count):
        raise ValueError("each graph needs a count for each node")
    return reindex_graph(x, torch.cat(neighbors), torch.cat(count), value_buffer, index_buffer)
