"""Domains of matrices, and of batches of them. None needs a factorisation, so all are cheap at any size."""

from collections.abc import Callable

import numpy as np

from apitest.inputs.domains import between, derived, ordinary
from apitest.inputs.draw import Domain, Draw, Limits

_GAIN = 2.7
_ORDER_OF_ELIMINATION = "In a singular or infinite matrix, the result depends on the order of elimination."
any_matrix = ordinary.but(edges="scales").because(_ORDER_OF_ELIMINATION)


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def matrices(make: Callable[[Draw], np.ndarray], square: bool = False) -> Domain:
    """A shape that `make` cannot fill gets ordinary values, for both sides to reject."""

    def draw_values(draw: Draw) -> np.ndarray:
        fits = draw.ndim >= 2 and draw.dtype.inexact and not (square and draw.shape[-1] != draw.shape[-2])
        return make(draw) if fits else ordinary.draw(draw)

    return Domain(draw_values, edges="scales", reason=_ORDER_OF_ELIMINATION)


def _noise(draw: Draw) -> np.ndarray:
    """Dense, with a spectral norm of about 0.4."""
    rows, columns = draw.shape[-2:]
    bound = (0.5 if draw.dtype.kind == "complex" else 0.7) / (rows**0.5 + columns**0.5)
    return between(-bound, bound).draw(draw)


def _diagonal(draw: Draw, signed: bool) -> np.ndarray:
    """Magnitudes from 0.7 to 1.4, with a geometric mean near 1."""
    shape = (*draw.shape[:-2], min(draw.shape[-2:]))
    magnitudes = np.exp(draw.rng.uniform(-0.33, 0.33, shape))
    return magnitudes * draw.rng.choice([-1, 1], shape) if signed else magnitudes


def _dominant(draw: Draw, signed: bool = True) -> np.ndarray:
    values, index = _noise(draw), np.arange(min(draw.shape[-2:]))
    values[..., index, index] += _diagonal(draw, signed)
    return values


def _near_unitary(draw: Draw) -> np.ndarray:
    # Each matrix has its large entries in rows of its own, so that elimination has to pivot.
    values, diagonal = _noise(draw), _diagonal(draw, signed=True)
    rows = draw.rng.random(diagonal.shape).argsort()[..., None, :]
    corner = values[..., : diagonal.shape[-1]]
    np.put_along_axis(corner, rows, np.take_along_axis(corner, rows, -2) + diagonal[..., None, :], -2)
    return values


def _hermitian(draw: Draw, signed: bool = True) -> np.ndarray:
    values = _dominant(draw, signed)
    return (values + adjoint(values)) * (_GAIN / 2)


def _one_triangle(draw: Draw) -> np.ndarray:
    """Each triangle stands for a different Hermitian matrix, so it shows which one was read."""
    values, index = ordinary.draw(draw), np.arange(draw.shape[-1])
    values[..., index, index] = values[..., index, index].real
    return values


def _cholesky_factor(draw: Draw) -> np.ndarray:
    values = _hermitian(draw, signed=False)
    return np.triu(values) if draw.args.upper else np.tril(values)


def _coefficients(draw: Draw) -> np.ndarray:
    # A solver that takes the diagonal to be 1 is well conditioned only beside small entries.
    return _dominant(draw) * (1 if getattr(draw.args, "unitriangular", True) else _GAIN)


def _hermitian_if_asked(draw: Draw) -> np.ndarray:
    return (hermitian if draw.args.hermitian else well_conditioned).draw(draw)


def _graded(draw: Draw) -> np.ndarray:
    """Singular values spread over two decades, so that a tolerance matters, and some that are exactly 0."""
    values = _hermitian_if_asked(draw)
    shape = (*draw.shape[:-2], max(draw.shape[-2:]))
    scales = 2.0 ** -draw.rng.integers(0, 4, shape) * (draw.rng.random(shape) < 0.75)
    scales[..., 0] = 1
    return values * scales[..., : draw.shape[-2], None] * scales[..., None, : draw.shape[-1]]


def _pivoted_rows(draw: Draw) -> int:
    factors = draw.args.lu if hasattr(draw.args, "lu") else draw.args.x
    return factors.shape[-2] if factors.ndim >= 2 else 1


def _pivots(draw: Draw) -> np.ndarray:
    """As LAPACK gives them: step i swaps row i with itself or a later row, counted from 1."""
    rows = _pivoted_rows(draw)
    steps = np.arange(1, draw.shape[-1] + 1) if draw.ndim else 1
    return draw.rng.integers(np.minimum(steps, max(rows, 1)), max(rows, 1) + 1, draw.shape)


def _pivot_limits(draw: Draw) -> Limits | None:
    return Limits(0, _pivoted_rows(draw) + 1) if getattr(draw.args, "unpack_pivots", True) else None


near_unitary = matrices(_near_unitary)
"""Singular values near 1, so that high powers and large determinants stay finite."""
well_conditioned = derived(near_unitary, lambda values, draw: values * _GAIN)
hermitian = matrices(_hermitian, square=True)
hermitian_if_asked = matrices(_hermitian_if_asked)
one_hermitian_triangle = matrices(_one_triangle, square=True)
positive_definite = matrices(lambda draw: _hermitian(draw, signed=False), square=True)
cholesky_factor = matrices(_cholesky_factor, square=True)
triangular_coefficients = matrices(_coefficients)
"""Either triangle is a well-conditioned system."""
reflectors = matrices(lambda draw: _noise(draw) * 4)
rank_deficient = matrices(_graded)
pivots = Domain(_pivots, smooth=False, limits=_pivot_limits)
