"""The singular value decomposition, whole and truncated.

Its vectors are not unique, and are ill conditioned wherever two values are close. So Paddle's factors are
held to the properties that define them, and the gradient is derived from those same factors.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from apitest.core.rounding import backward_error
from apitest.inputs.domains import moderate
from apitest.inputs.draw import Draw
from apitest.specs.helpers.matrix_domains import adjoint, any_matrix, matrices
from apitest.specs.toolkit import Got, Tensor, api, require, torch

Factors = tuple[Tensor, Tensor, Tensor]
"""U, S and the conjugate transpose of V."""


def is_rounding(residual: Tensor, size: int, scale: Tensor | float = 1.0, is_projected: bool = False) -> bool:
    """Whether `residual` is within the backward error of a stable factorisation of that size and norm."""
    bound = backward_error(torch.finfo(residual.dtype).eps, size, is_projected)
    return bool((residual.abs() <= bound * scale).all())


def is_orthonormal(columns: Tensor) -> bool:
    return is_rounding(
        columns.mH @ columns - torch.eye(columns.shape[-1], dtype=columns.dtype), columns.shape[-2]
    )


def _gradient(factors: Factors, upstream: Factors) -> Tensor:
    """For a matrix whose other singular values, if it has any, are zero."""
    (u, s, vh), (u_gradient, s_gradient, vh_gradient) = factors, upstream
    rank = s.shape[-1]
    u, u_gradient = u[..., :rank], u_gradient[..., :rank]
    vh, vh_gradient = vh[..., :rank, :], vh_gradient[..., :rank, :]
    across, down = s[..., None, :], s[..., :, None]
    within_u, within_v = u.mH @ u_gradient, vh @ vh_gradient.mH
    gaps = (across.square() - down.square()).masked_fill(torch.eye(rank, dtype=torch.bool), torch.inf)
    core = (within_u - within_u.mH) / gaps * across + down * ((within_v - within_v.mH) / gaps)
    core = core + s_gradient.diag_embed()
    if u.is_complex():
        core = core + (1j * within_u.diagonal(0, -2, -1).imag / s).diag_embed()
    # A factor that is not square has a further term, for the change of the space that it spans.
    is_tall, is_wide = u.shape[-2] > rank, vh.shape[-1] > rank
    core = core - within_u / across if is_tall else core
    core = core - within_v.mH / down if is_wide else core
    gradient = (u @ core + u_gradient / across if is_tall else u @ core) @ vh
    return gradient.add_((u / across) @ vh_gradient) if is_wide else gradient


@cache
def _as_function_of_matrix() -> Any:
    class Factorisation(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, matrix: Tensor, factors: Factors) -> tuple[Tensor, ...]:
            context.factors = factors
            return tuple(factor.detach() for factor in factors)

        @staticmethod
        def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None]:
            return _gradient(context.factors, (upstream[0], upstream[1], upstream[2])), None

    return Factorisation.apply


def _verified(x: Tensor, factors: Factors, is_projected: bool = False) -> Factors:
    u, s, vh = factors
    rank = s.shape[-1]
    require((s >= 0).all() and (s[..., 1:] <= s[..., :-1]).all(), "S is not non-negative and descending")
    require(is_orthonormal(u), "the columns of U are not orthonormal")
    require(is_orthonormal(vh.mH), "the columns of V are not orthonormal")
    residual = ((u[..., :rank] * s[..., None, :]) @ vh[..., :rank, :]).sub_(x.detach())
    # The norm, spread over the elements of a row or column.
    scale = s[..., :1, None] * min(1, 4 / max(x.shape[-2:]) ** 0.5)
    require(is_rounding(residual, max(x.shape[-2:]), scale, is_projected), "U diag(S) V^H is not the matrix")
    return _as_function_of_matrix()(x, factors)


def _has_form(got: Got, x: Tensor, shapes: list[tuple[int, ...]]) -> bool:
    dtypes = (x.dtype, x.real.dtype, x.dtype)
    expected = [((*x.shape[:-2], *shape), dtype) for shape, dtype in zip(shapes, dtypes)]
    return bool(x.numel()) and [(out.shape, out.dtype) for out in got or () if out is not None] == expected


def _defined_upstream(
    args: SimpleNamespace, outputs: list[np.ndarray], gradients: list[np.ndarray]
) -> list[np.ndarray]:
    """No gradient is sent into what is arbitrary: the null space, and the phase that U and V share."""
    (u, s, vh), (u_gradient, _, vh_gradient) = outputs, gradients
    rank = s.shape[-1]
    if args.full_matrices:
        u_gradient[..., rank:] = vh_gradient[..., rank:, :] = 0
    if np.iscomplexobj(u) and u.size and vh.size:
        u, vh = u[..., :rank], vh[..., :rank, :]
        turning = (u.conj() * u_gradient[..., :rank]).sum(-2) + (vh * vh_gradient[..., :rank, :].conj()).sum(
            -1
        )
        u_gradient[..., :rank] -= 1j * turning.imag[..., None, :] * u
    return gradients


@api("linalg.svd", x=any_matrix, upstream=_defined_upstream)
def svd(x: Tensor, full_matrices: bool, got: Got) -> Factors:
    rows, columns = x.shape[-2:]
    rank = min(rows, columns)
    shapes = [(rows, rows if full_matrices else rank), (rank,), (columns if full_matrices else rank, columns)]
    if got and _has_form(got, x, shapes):
        return _verified(x, (got[0], got[1], got[2]))
    return torch.linalg.svd(x, full_matrices)


@api("linalg.svdvals", x=any_matrix)
def svdvals(x: Tensor) -> Tensor:
    return torch.linalg.svdvals(x)


def _kept_rank(shape: tuple[int, ...], q: int | None) -> int:
    return min(6, *shape[-2:]) if q is None else q


def _low_rank(draw: Draw) -> np.ndarray:
    """Of rank `q` once it is centred, so that the randomised algorithms are exact."""
    *batch, rows, columns = draw.shape
    is_centred = getattr(draw.args, "center", False)
    rank = max(min(_kept_rank(draw.shape, draw.args.q), rows - 1 if is_centred else rows, columns), 0)
    left, right = (draw.rng.standard_normal((*batch, size, rank)) for size in (rows, columns))
    left = left - left.mean(-2, keepdims=True) if is_centred else left
    singular_values = np.linspace(3, 1, rank) * (rows * columns / max(rank, 1)) ** 0.5
    values = (np.linalg.qr(left)[0] * singular_values) @ adjoint(np.linalg.qr(right)[0])
    if is_centred:
        return values + draw.rng.uniform(-1, 2, (*batch, 1, columns))
    mean = getattr(draw.args, "M", None)
    fits = mean is not None and all(a in (1, b) for a, b in zip(mean.shape[::-1], draw.shape[::-1]))
    return values + draw.values(mean) if fits and mean is not None and mean.ndim <= draw.ndim else values


def _low_rank_upstream(
    args: SimpleNamespace, outputs: list[np.ndarray], gradients: list[np.ndarray]
) -> list[np.ndarray]:
    """No gradient is defined at a zero singular value, nor for spans that a random projection decides."""
    u, s, v = outputs
    if getattr(args, "center", False) and s.shape[-1] == u.shape[-2]:
        return []  # Centring leaves a zero singular value, which has no derivative.
    if args.niter:
        return gradients
    # Without an iteration, how the spans move depends on the random projection.
    return [u @ (adjoint(u) @ gradients[0]), gradients[1], v @ (adjoint(v) @ gradients[2])]


_LOW_RANK = {"random": True, "upstream": _low_rank_upstream}


@api(
    "linalg.svd_lowrank",
    x=matrices(_low_rank).but(edges="none"),
    M=moderate.but(edges="none"),
    narrowed="The algorithm is exact only where x - M has rank q.",
    **_LOW_RANK,
)
def svd_lowrank(x: Tensor, q: int | None, niter: int, M: Tensor | None, got: Got) -> Factors:
    x = x if M is None else x - M.expand_as(x)
    (rows, columns), q = x.shape[-2:], _kept_rank(x.shape, q)
    if niter < 0 or (x.numel() and not 0 <= q <= min(rows, columns)):
        raise ValueError("q must lie between 0 and the smaller size, and niter must not be negative")
    if got and q and _has_form(got, x, [(rows, q), (q,), (columns, q)]):
        # Until an iteration corrects it, the random projection's own condition number amplifies rounding.
        u, s, vh = _verified(x, (got[0], got[1], got[2].mH), is_projected=not niter)
    else:
        u, s, vh = torch.linalg.svd(x, full_matrices=False)
    return u[..., :q], s[..., :q], vh.mH[..., :q]


@api("linalg.pca_lowrank", x=matrices(_low_rank), **_LOW_RANK)
def pca_lowrank(x: Tensor, q: int | None, center: bool, niter: int, got: Got) -> Factors:
    if q is not None and q > min(x.shape[-2:]):
        raise ValueError("q must not exceed the smaller size")
    return svd_lowrank(x, q, niter, x.mean(-2, keepdim=True) if center else None, got)
