"""Cholesky, LU, QR and eigendecompositions. Signs, phases and orders that are free are taken from Paddle."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from apitest.inputs.domains import strictly
from apitest.specs.helpers import matrix_domains as domains
from apitest.specs.linalg.singular_values import is_orthonormal
from apitest.specs.toolkit import Got, Tensor, api, paddle, require, torch

Arrays = list[np.ndarray]
_reflector_scales = strictly(0.2, 1.4).because("The scale of a Householder reflector lies between 0 and 2.")


def _has_form_of(got: Got, *results: Tensor) -> bool:
    """Whether Paddle's outputs have the shapes and dtypes of `results`, and are not empty."""
    forms = [(out.shape, out.dtype) for out in got or () if out is not None]
    return forms == [(out.shape, out.dtype) for out in results] and all(out.numel() for out in results)


def _phases(overlaps: Tensor) -> Tensor:
    return overlaps.detach().sgn().where(overlaps.abs() > 0, 1)


def _in_phase_with(vectors: Tensor, theirs: Tensor) -> Tensor:
    return vectors * _phases((vectors.conj() * theirs).sum(-2, keepdim=True))


@api("linalg.cholesky", x=domains.positive_definite)
def cholesky(x: Tensor, upper: bool) -> Tensor:
    return torch.linalg.cholesky(x, upper=upper)


@api("linalg.lu", x=domains.well_conditioned)
def lu(x: Tensor, pivot: bool, get_infos: bool) -> tuple[Tensor, ...]:
    factors, pivots, infos = torch.linalg.lu_factor_ex(x, pivot=pivot)
    return (factors, pivots, infos) if get_infos else (factors, pivots)


def _placeholder(out: Any) -> Any:
    return out.detach() if paddle.in_dynamic_mode() else paddle.zeros([0], out.dtype)


def _without_unwanted_gradients(
    function: Any, x: Any, y: Any, unpack_ludata: bool = True, unpack_pivots: bool = True, name: Any = None
) -> list[Any]:
    """An output that was not asked for has no memory, so neither backward nor a graph may use it."""
    outputs = function(x, y, unpack_ludata, unpack_pivots, name)
    wanted = (unpack_pivots, unpack_ludata, unpack_ludata)
    return [out if is_wanted else _placeholder(out) for out, is_wanted in zip(outputs, wanted)]


@api("linalg.lu_unpack", y=domains.pivots, exact=True, invoke=_without_unwanted_gradients)
def lu_unpack(x: Tensor, y: Tensor, unpack_ludata: bool, unpack_pivots: bool, got: Got) -> list[Tensor]:
    if y.shape != (*x.shape[:-2], min(x.shape[-2:])):
        raise ValueError("each matrix of [M, N] needs min(M, N) pivots")
    results = list(torch.lu_unpack(x, y))
    # What was not asked for is not defined.
    for index, is_wanted in enumerate((unpack_pivots, unpack_ludata, unpack_ludata)):
        if not is_wanted and got and len(got) == len(results):
            results[index] = got[index]
    return results


def _qr_upstream(args: SimpleNamespace, outputs: Arrays, gradients: Arrays) -> Arrays:
    """The docstring calls backward unsupported. It is still checked where Q is returned and unique."""
    has_null_space = args.mode == "complete" and args.x.shape[-2] > args.x.shape[-1]
    return [] if args.mode == "r" or has_null_space else gradients


@api("linalg.qr", x=domains.well_conditioned, upstream=_qr_upstream)
def qr(x: Tensor, mode: str, got: Got) -> Tensor | tuple[Tensor, Tensor]:
    q, r = torch.linalg.qr(x, "reduced" if mode == "r" else mode)
    if got and _has_form_of(got, *([r] if mode == "r" else [q, r])):
        rank = min(x.shape[-2:])
        signs = _phases(r.diagonal(0, -2, -1).real.sign() * got[-1].diagonal(0, -2, -1).real)
        r = torch.cat([r[..., :rank, :] * signs[..., None], r[..., rank:, :]], -2)
        q = q[..., :rank] * signs[..., None, :]
        if mode == "complete":
            require(is_orthonormal(got[0]), "the columns of Q are not orthonormal")
            q = torch.cat([q, got[0][..., rank:]], -1)
    return r if mode == "r" else (q, r)


def _reflectors(x: Tensor, tau: Tensor, columns: int) -> Tensor:
    """The first columns of H_1 H_2 ... H_k, in the compact form I - V T V^H."""
    rows, count = x.shape[-2], tau.shape[-1]
    if not rows >= x.shape[-1] >= count or x.shape[:-2] != tau.shape[:-1]:
        raise ValueError("x and tau do not describe Householder reflectors")
    vectors = x[..., :count].tril(-1) + torch.eye(rows, count)
    scaled = tau[..., None] * vectors.mH
    weighted = torch.linalg.solve_triangular(
        (scaled @ vectors).triu(1), scaled[..., :columns], upper=True, unitriangular=True
    )
    return torch.eye(rows, columns) - vectors @ weighted


@api("linalg.householder_product", x=domains.reflectors, tau=_reflector_scales)
def householder_product(x: Tensor, tau: Tensor) -> Tensor:
    return _reflectors(x, tau, x.shape[-1])


@api("linalg.ormqr", x=domains.reflectors, tau=_reflector_scales, y=domains.any_matrix)
def ormqr(x: Tensor, tau: Tensor, y: Tensor, left: bool, transpose: bool) -> Tensor:
    q = _reflectors(x, tau, x.shape[-2])
    q = q.mH if transpose else q
    return q @ y if left else y @ q


def _eigh_upstream(args: SimpleNamespace, outputs: Arrays, gradients: Arrays) -> Arrays:
    """Keeps the part that rotates the eigenvectors into each other: only that has a defined gradient."""
    vectors = outputs[1]
    within = domains.adjoint(vectors) @ gradients[1]
    rotation = np.triu(within, 1)
    return [gradients[0], vectors @ (rotation - domains.adjoint(rotation))]


@api("linalg.eigh", x=domains.one_hermitian_triangle, upstream=_eigh_upstream)
def eigh(x: Tensor, UPLO: str, got: Got) -> tuple[Tensor, Tensor]:
    values, vectors = torch.linalg.eigh(x, UPLO)
    return values, _in_phase_with(vectors, got[1]) if got and _has_form_of(got, values, vectors) else vectors


@api("linalg.eigvalsh", x=domains.one_hermitian_triangle)
def eigvalsh(x: Tensor, UPLO: str) -> Tensor:
    return torch.linalg.eigvalsh(x, UPLO)


def _order_of(theirs: Tensor, values: Tensor) -> Tensor:
    order = (theirs[..., :, None] - values.detach()[..., None, :]).abs().argmin(-1)
    is_permutation = (order.sort().values == torch.arange(order.shape[-1])).all()
    require(is_permutation, "the eigenvalues do not pair off with those of the matrix")
    return order


def _eig_upstream(args: SimpleNamespace, outputs: Arrays, gradients: Arrays) -> Arrays:
    """The phase of an eigenvector is arbitrary, so that part of the upstream gradient is removed."""
    vectors = outputs[1]
    turning = (vectors.conj() * gradients[1]).sum(-2, keepdims=True).imag
    return [gradients[0], gradients[1] - 1j * turning * vectors]


@api("linalg.eig", x=domains.any_matrix, upstream=_eig_upstream)
def eig(x: Tensor, got: Got) -> tuple[Tensor, Tensor]:
    values, vectors = torch.linalg.eig(x)
    if not (got and _has_form_of(got, values, vectors)):
        return values, vectors
    order = _order_of(got[0], values)
    return values.gather(-1, order), _in_phase_with(vectors.take_along_dim(order[..., None, :], -1), got[1])


@api(
    "linalg.eigvals",
    x=domains.any_matrix,
    constants={"x": "The docstring says that it has no gradient kernel yet."},
)
def eigvals(x: Tensor, got: Got) -> Tensor:
    values = torch.linalg.eigvals(x)
    return values.gather(-1, _order_of(got[0], values)) if got and _has_form_of(got, values) else values
