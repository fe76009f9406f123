"""Norms of vectors and matrices, and the distances made from them."""

import math
from typing import Any

from apitest.inputs.domains import derived, nonzero, ordinary, varied_scale
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.matrix_domains import well_conditioned
from apitest.specs.helpers.shape_arguments import from_start
from apitest.specs.toolkit import Tensor, api, torch

_SPECTRAL = (2, -2, "nuc")


@api("linalg.vector_norm")
def vector_norm(x: Tensor, p: float | None, axis: Any, keepdim: bool = False, dtype: Any = None) -> Tensor:
    x, p = x if dtype is None else x.to(dtype), 2 if p is None else p
    if not x.numel() and (p < 0 or p == math.inf):
        # torch has no value for these. The largest of no magnitudes is 0, and the smallest is infinite.
        return x.abs().sum(axis, keepdim) + (0 if p > 0 else math.inf)
    return torch.linalg.vector_norm(x, p, axis, keepdim)


@api("linalg.matrix_norm")
def matrix_norm(x: Tensor, p: Any, axis: Any, keepdim: bool) -> Tensor:
    if not x.numel() and len(axis) == 2 and p in (*_SPECTRAL, 1, -1, math.inf, -math.inf):
        return x.abs().sum(axis, keepdim)
    return torch.linalg.matrix_norm(x, p, axis, keepdim)


@api("linalg.norm")
def norm(x: Tensor, p: Any, axis: Any, keepdim: bool, dtype: Any = None) -> Tensor:
    x = x if dtype is None else x.to(dtype)
    if isinstance(axis, list | tuple) and len(axis) == 2:
        return matrix_norm(x, "fro" if p is None else p, axis, keepdim)
    if p == "nuc":
        return matrix_norm(x, p, list(range(x.ndim)) if axis is None else axis, keepdim)
    return vector_norm(x, 2 if p == "fro" else p, axis, keepdim)


@api("linalg.cond", x=well_conditioned)
def cond(x: Tensor, p: Any) -> Tensor:
    if x.ndim >= 2 and not x.numel() and (p in (None, 2, -2) or x.shape[-1] == x.shape[-2]):
        return x.abs().sum((-2, -1))
    if p in (None, 2, -2):
        return torch.linalg.cond(x, p)
    return torch.linalg.matrix_norm(x, p) * torch.linalg.matrix_norm(torch.linalg.inv(x), p)


def _is_least_of_nothing(a: Any) -> bool:
    """The docstring defines p = -inf as the smallest magnitude, and an empty tensor has none."""
    return a.p == -math.inf and any(getattr(tensor, "size", None) == 0 for tensor in (a.x, a.y))


@api("dist", undefined=_is_least_of_nothing)
def dist(x: Tensor, y: Tensor, p: float) -> Tensor:
    return vector_norm(x - y, p, None)


@api("cdist")
def cdist(x: Tensor, y: Tensor, p: float, compute_mode: str) -> Tensor:
    return torch.cdist(x, y, p, compute_mode)


@api("pdist")
def pdist(x: Tensor, p: float) -> Tensor:
    if x.ndim != 2:
        raise ValueError("pdist takes a matrix")
    first, second = torch.triu_indices(len(x), len(x), 1)
    return vector_norm(x[first] - x[second], p, -1)


def _around_max_norm(values: Any, draw: Draw) -> Any:
    """Slices with norms on both sides of `max_norm`."""
    axis, p = draw.args.axis, draw.args.p
    if not (-draw.ndim <= axis < draw.ndim and 0 < p < math.inf and draw.args.max_norm > 0):
        return values
    slices = values.swapaxes(axis, -1)
    typical = (abs(values.ravel()[:4096]) ** p).mean() * (draw.size / slices.shape[-1])
    slices *= draw.args.max_norm / typical ** (1 / p) * 2
    slices[..., 1::2] /= 4
    return values


_slices = (
    derived(ordinary, _around_max_norm)
    .but(edges="scales", own_edges={"all_zeros": lambda draw: 0})
    .because("Whether a slice that holds NaN exceeds max_norm is not defined.")
)


@api("renorm", x=_slices)
def renorm(x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    others = [other for other in range(x.ndim) if other != from_start(axis, x.ndim)]
    norms = vector_norm(x, p, others, keepdim=True) if others else x.abs()
    return x * (max_norm / norms.where(norms > max_norm, max_norm))


@api("nn.functional.pairwise_distance", x=varied_scale, y=varied_scale)
def pairwise_distance(x: Tensor, y: Tensor, p: float, epsilon: float, keepdim: bool = False) -> Tensor:
    return vector_norm(x - y + epsilon, p, -1, keepdim)


# Small rows show a large `eps`. A small one shows only on the edge profiles.
_directions = Domain(lambda draw: (varied_scale if draw.args.eps > 1e-5 else nonzero).draw(draw), edges="all")


@api("nn.functional.cosine_similarity", x1=_directions, x2=_directions)
def cosine_similarity(x1: Tensor, x2: Tensor, axis: int, eps: float) -> Tensor:
    x1, x2 = torch.broadcast_tensors(x1, x2)
    lengths = vector_norm(x1, 2, axis) * vector_norm(x2, 2, axis)
    return (x1 * x2).sum(axis) / lengths.clamp(min=eps)
