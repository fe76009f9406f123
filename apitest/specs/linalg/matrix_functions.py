"""Inverses, solvers, determinants, powers, ranks and covariances."""

from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import as_number, derived, one_of, strictly
from apitest.specs.helpers import matrix_domains as domains
from apitest.specs.helpers import reasons
from apitest.specs.toolkit import Tensor, api, option, torch

_finite_determinant = derived(
    domains.near_unitary, lambda values, draw: values * 2.5 if max(draw.shape[-1:] or [0]) <= 8 else values
)
_right_sides = domains.any_matrix
_tolerance = strictly(0.02, 0.9).because("A tolerance is positive and finite.")


@api("inverse", "linalg.inv", x=domains.well_conditioned)
def inverse(x: Tensor) -> Tensor:
    return torch.linalg.inv(x)


def _through_hermitian_part(
    function: Callable[..., Any], x: Any, rcond: Any = 1e-15, hermitian: bool = False, name: Any = None
) -> Any:
    """Among Hermitian matrices, only the Hermitian part of a gradient is defined. No value changes."""
    if hermitian and len(x.shape) >= 2 and x.shape[-1] == x.shape[-2]:
        x = (x + x.mT.conj()) / 2
    return function(x, rcond, hermitian, name)


@api("linalg.pinv", x=domains.hermitian_if_asked, rcond=as_number(_tolerance), invoke=_through_hermitian_part)
def pinv(x: Tensor, rcond: float, hermitian: bool) -> Tensor:
    # Not torch's pinv, whose gradient takes the singular values that are cut off to be zero.
    if hermitian:
        values, left = torch.linalg.eigh(x)
        right = left.mH
    else:
        left, values, right = torch.linalg.svd(x, full_matrices=False)
    if values.numel():
        kept = values.abs() > rcond * values.abs().amax(-1, keepdim=True)
        values = kept / values.where(kept, 1)
    return (right.mH * values[..., None, :]) @ left.mH


@api("linalg.solve", x=domains.well_conditioned, y=_right_sides)
def solve(x: Tensor, y: Tensor, left: bool = True) -> Tensor:
    return torch.linalg.solve(x, y, left=left)


@api("linalg.triangular_solve", x=domains.triangular_coefficients, y=_right_sides)
def triangular_solve(x: Tensor, y: Tensor, upper: bool, transpose: bool, unitriangular: bool) -> Tensor:
    return torch.linalg.solve_triangular(
        x.mT if transpose else x, y, upper=upper != transpose, unitriangular=unitriangular
    )


@api("linalg.cholesky_solve", x=_right_sides, y=domains.cholesky_factor)
def cholesky_solve(x: Tensor, y: Tensor, upper: bool) -> Tensor:
    return torch.cholesky_solve(x, y.triu() if upper else y.tril(), upper)


@api("linalg.cholesky_inverse", x=domains.cholesky_factor)
def cholesky_inverse(x: Tensor, upper: bool) -> Tensor:
    if x.ndim != 2 or x.shape[0] != x.shape[1]:
        raise ValueError("cholesky_inverse takes one square matrix")
    return torch.linalg.inv(x.mH @ x if upper else x @ x.mH)


@api("linalg.lu_solve", b=_right_sides, lu=domains.triangular_coefficients, pivots=domains.pivots)
def lu_solve(b: Tensor, lu: Tensor, pivots: Tensor, trans: str) -> Tensor:
    batch = torch.broadcast_shapes(lu.shape[:-2], pivots.shape[:-1])
    permutation, lower, upper = torch.lu_unpack(lu.expand(*batch, -1, -1), pivots.expand(*batch, -1))
    matrix = permutation @ lower @ upper
    matrix = option({"N": matrix, "T": matrix.mT, "C": matrix.mH}, trans)
    return torch.linalg.inv(matrix) @ b


@api("linalg.lstsq", x=domains.well_conditioned, y=_right_sides)
def lstsq(x: Tensor, y: Tensor, rcond: float | None, driver: str | None) -> tuple[Tensor, ...]:
    if y.ndim < 2:
        raise ValueError("the right-hand sides are the columns of a matrix")
    driver = driver or ("gelsy" if x.is_cpu else "gels")
    solution, _, rank, singular_values = torch.linalg.lstsq(x, y, rcond, driver=driver)
    rows, columns = x.shape[-2:]
    has_residuals = rows > columns and bool((rank == columns).all())
    residuals = (x @ solution - y).square().sum(-2) if has_residuals else x.new_empty(0)
    if singular_values.numel():
        # torch's lstsq returns them without a gradient.
        singular_values = torch.linalg.svdvals(x).expand_as(singular_values)
    return solution, residuals, rank.int() if driver != "gels" else rank, singular_values


@api("linalg.det", x=_finite_determinant)
def det(x: Tensor) -> Tensor:
    return torch.linalg.det(x)


@api("linalg.slogdet", x=domains.well_conditioned)
def slogdet(x: Tensor) -> Tensor:
    sign, magnitude = torch.linalg.slogdet(x)
    return torch.stack([sign, magnitude.to(sign.dtype)])


@api("compat.slogdet", x=domains.well_conditioned)
def slogdet_pair(x: Tensor) -> tuple[Tensor, ...]:
    return tuple(torch.linalg.slogdet(x))


@api("linalg.matrix_power", x=domains.near_unitary)
def matrix_power(x: Tensor, n: int) -> Tensor:
    return torch.linalg.matrix_power(x, n)


@api("linalg.matrix_exp", x=domains.well_conditioned)
def matrix_exp(x: Tensor) -> Tensor:
    return torch.linalg.matrix_exp(x) if x.ndim else x.exp()


# Scaled up, the rounding in a zero singular value would exceed an absolute tolerance.
_ranked = domains.rank_deficient.but(
    edges=lambda a, slot: "scales" if a.tol is None and a.atol is None and a.rtol is None else "none"
)


@api("linalg.matrix_rank", x=_ranked, tol=_tolerance, atol=_tolerance, rtol=_tolerance)
def matrix_rank(x: Tensor, tol: Any, hermitian: bool, atol: Any, rtol: Any) -> Tensor:
    if tol is not None and (atol is not None or rtol is not None):
        raise ValueError("tol excludes atol and rtol")
    if x.ndim >= 2 and not x.numel():
        return torch.zeros(x.shape[:-2], dtype=torch.int64)
    values = torch.linalg.eigvalsh(x).abs() if hermitian else torch.linalg.svdvals(x)
    absolute = torch.as_tensor(next((t for t in (tol, atol) if t is not None), 0), dtype=values.dtype)
    if rtol is None:
        default = max(x.shape[-2:]) * torch.finfo(values.dtype).eps
        rtol = 0 if tol is not None else torch.full_like(absolute, default).where(absolute <= 0, 0)
    return (values > torch.maximum(absolute, values.amax(-1) * rtol)[..., None]).sum(-1)


def _variables_in_rows(x: Tensor, rowvar: bool) -> Tensor:
    if x.ndim not in (1, 2):
        raise ValueError("x must be a vector or a matrix")
    return x if rowvar or x.ndim == 1 or len(x) == 1 else x.mT


@api(
    "linalg.cov",
    fweights=one_of(1, 2, 3, 4),
    aweights=strictly(0.1, 3),
    constants={"fweights": "The docstring asks for whole numbers."},
    narrowed=reasons.WEIGHTS,
)
def cov(x: Tensor, rowvar: bool, ddof: bool, fweights: Tensor | None, aweights: Tensor | None) -> Tensor:
    return torch.cov(
        _variables_in_rows(x, rowvar),
        correction=int(ddof),
        fweights=None if fweights is None else fweights.long(),
        aweights=None if aweights is None else aweights.to(x.real.dtype),
    )


@api("linalg.corrcoef")
def corrcoef(x: Tensor, rowvar: bool) -> Tensor:
    return torch.corrcoef(_variables_in_rows(x, rowvar))
