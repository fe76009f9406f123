"""Checks in numpy of results that are not unique. Triage reads this, so it imports no framework."""

from typing import NamedTuple


class Rule(NamedTuple):
    """Source text."""

    helper: str
    check: str
    """It may use `results`, which is a list of arrays, and in braces the call's arguments."""


_SAMPLE = """def check_sample(row, colptr, node, size, sample):
    neighbours = row.ravel()[colptr.flat[node] : colptr.flat[node + 1]].tolist()
    count = len(neighbours) if size < 0 else min(size, len(neighbours))
    is_sample = len(sample) == count and all(sample.count(n) <= neighbours.count(n) for n in sample)
    assert is_sample, f"node {node} got {sample}, which are not {count} of its neighbours {neighbours}"
"""
_NEIGHBOURS = """
def check_neighbours(row, colptr, nodes, size, samples, counts, *_):
    for node, sample in zip(nodes.ravel(), np.split(samples.ravel(), counts.cumsum()[:-1])):
        check_sample(row, colptr, node, size, sample.tolist())"""
_HOPS = '''
def check_hops(row, colptr, starts, sizes, sources, targets, nodes, *_):
    """The edges come hop by hop, and each hop starts from the new nodes that the last one reached."""
    assert {*sources.flat, *targets.flat} <= {*range(len(nodes))}, "an edge names no sampled node"
    edges = list(zip(nodes[sources.ravel()].tolist(), nodes[targets.ravel()].tolist()))
    frontier, degrees = set(starts.ravel().tolist()), np.diff(colptr.ravel())
    for size in sizes:
        count = sum(degrees[node] if size < 0 else min(degrees[node], size) for node in frontier)
        hop, edges = edges[:count], edges[count:]
        for node in sorted(frontier):
            check_sample(row, colptr, node, size, [source for source, target in hop if target == node])
        frontier = {source for source, _ in hop} - frontier
    assert not edges, f"the edges {edges} belong to no hop"'''
_ORTHONORMAL = """def check_orthonormal(name, matrix):
    product, tolerance = matrix.conj().swapaxes(-1, -2) @ matrix, np.finfo(matrix.dtype).eps ** 0.5
    identity = np.broadcast_to(np.eye(matrix.shape[-1]), product.shape)
    np.testing.assert_allclose(product, identity, atol=tolerance, err_msg=f"{name} is not orthonormal")
"""
_SVD = """
def check_svd(x, u, s, vh):
    assert (s >= 0).all() and (np.diff(s) <= 0).all(), f"S is not non-negative and descending: {s}"
    check_orthonormal("U", u)
    check_orthonormal("V", vh.conj().swapaxes(-1, -2))
    product = u[..., : s.shape[-1]] * s[..., None, :] @ vh[..., : s.shape[-1], :]
    tolerance = np.finfo(s.dtype).eps ** 0.5 * s.max()
    np.testing.assert_allclose(product, x, atol=tolerance, err_msg="U diag(S) V^H is not the matrix")"""
_OF_NEIGHBOURS = Rule(
    f"{_SAMPLE}\n{_NEIGHBOURS}", "check_neighbours({row}, {colptr}, {input_nodes}, {sample_size}, *results)"
)
RULES = {
    "paddle.geometric.sample_neighbors": _OF_NEIGHBOURS,
    "paddle.geometric.weighted_sample_neighbors": _OF_NEIGHBOURS,
    "paddle.incubate.graph_sample_neighbors": _OF_NEIGHBOURS,
    "paddle.incubate.graph_khop_sampler": Rule(
        f"{_SAMPLE}\n{_HOPS}", "check_hops({row}, {colptr}, {input_nodes}, {sample_sizes}, *results)"
    ),
    "paddle.linalg.svd": Rule(f"{_ORTHONORMAL}\n{_SVD}", "check_svd({x}, *results)"),
    "paddle.linalg.qr": Rule(_ORTHONORMAL.rstrip(), 'check_orthonormal("Q", results[0])'),
}
