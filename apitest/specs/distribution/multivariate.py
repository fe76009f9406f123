"""Distributions of a real vector or matrix.

A draw is tested part by part: each part, given the earlier ones, has a known distribution of its own.
"""

import math
from collections.abc import Sequence
from typing import Any

from apitest.inputs.domains import ordinary
from apitest.specs.distribution.base import (
    NO_GRADIENT,
    AsInTorch,
    Distribution,
    Reparameterised,
    WithDivergence,
    as_tensors,
    refuse_unless_positive,
    refuse_without_categories,
    sums_to_the_end,
)
from apitest.specs.distribution.domains import (
    concentrations,
    correlation_factors,
    covariance_factors,
    covariances,
    locations,
    simplex,
)
from apitest.specs.helpers.special_functions import by_scipy
from apitest.specs.objects import method
from apitest.specs.tensor.unary import digamma
from apitest.specs.toolkit import Got, Tensor, api, require, torch


def _log_beta(concentration: Tensor) -> Tensor:
    return concentration.lgamma().sum(-1) - concentration.sum(-1).lgamma()


def _expected_logs(concentration: Tensor) -> Tensor:
    return digamma(concentration) - digamma(concentration.sum(-1, keepdim=True))


def dirichlet_entropy(concentration: Tensor) -> Tensor:
    return _log_beta(concentration) - ((concentration - 1) * _expected_logs(concentration)).sum(-1)


def dirichlet_divergence(p: Tensor, q: Tensor) -> Tensor:
    return _log_beta(q) - _log_beta(p) + ((p - q) * _expected_logs(p)).sum(-1)


@api("distribution.Dirichlet", concentration=concentrations, value=simplex)
class Dirichlet(AsInTorch):
    def __init__(self, concentration: Tensor) -> None:
        refuse_without_categories(concentration)
        refuse_unless_positive(concentration)
        self._alpha = concentration
        self._follow("Dirichlet", concentration)

    def entropy(self) -> Tensor:
        return dirichlet_entropy(self._alpha)

    def _divergence(self, other: Any) -> Tensor:
        return dirichlet_divergence(self._alpha, other._alpha)

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        require((high >= 0).all(), "a draw lies outside the distribution's support")
        # Each part takes a share of what is left, and that share has a beta distribution.
        parts, alpha = (low + high) / 2, self._alpha.double()
        shares = (parts / sums_to_the_end(parts))[..., :-1]
        quantiles = by_scipy("betainc", alpha[..., :-1], sums_to_the_end(alpha)[..., 1:], shares)
        self._require_uniform(quantiles, quantiles)

    def _normalised(self, sample: Tensor) -> Tensor:
        return sample / sample.sum(-1, keepdim=True)


@api(
    "distribution.MultivariateNormal",
    loc=locations,
    covariance_matrix=covariances,
    precision_matrix=covariances,
    scale_tril=covariance_factors,
    value=ordinary,
)
class MultivariateNormal(AsInTorch, Reparameterised, WithDivergence):
    _keeps_dtype = True

    def __init__(
        self, loc: Any, covariance_matrix: Tensor, precision_matrix: Tensor, scale_tril: Tensor
    ) -> None:
        given = [matrix for matrix in (covariance_matrix, precision_matrix, scale_tril) if matrix is not None]
        if len(given) != 1:
            raise ValueError(
                "exactly one of covariance_matrix, precision_matrix and scale_tril must be given"
            )
        self._loc = torch.atleast_1d(*as_tensors(loc))
        self._factor = given[0].to(self._loc.dtype)
        if scale_tril is None:
            symmetric = (self._factor + self._factor.mT) / 2
            self._factor = torch.linalg.cholesky(
                symmetric if precision_matrix is None else symmetric.inverse()
            )
        self._follow("MultivariateNormal", self._loc, scale_tril=self._factor.tril())

    def variance(self) -> Tensor:
        return self._factor.square().sum(-1).expand(*self._batch, *self._event)

    def _noise(self, value: Tensor) -> Tensor:
        offset = (value - self._loc)[..., None]
        return torch.linalg.solve_triangular(self._factor.to(offset.dtype), offset, upper=False)[..., 0]

    def _divergence(self, other: Any) -> Tensor:
        ours, theirs = self._factor, other._factor
        trace = torch.linalg.solve(*torch.broadcast_tensors(theirs @ theirs.mT, ours @ ours.mT))
        terms = trace.diagonal(0, -2, -1) + other._noise(self._loc) ** 2 - 1
        return (terms / 2 + (theirs.diagonal(0, -2, -1) / ours.diagonal(0, -2, -1)).log()).sum(-1)

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        quantiles = torch.special.ndtr(self._noise((low + high) / 2))
        self._require_uniform(quantiles, quantiles)

    def _path(self, sample: Tensor) -> Tensor:
        return self._loc + (self._factor.to(sample.dtype) @ self._noise(sample).detach()[..., None])[..., 0]


@api("distribution.LKJCholesky", concentration=concentrations, value=correlation_factors)
class LKJCholesky(Distribution):
    """The determinant of the correlation matrix, to the power `concentration - 1`, is its density."""

    def __init__(self, dim: int, concentration: Any, sample_method: str) -> None:
        if sample_method not in ("onion", "cvine"):
            raise ValueError("sample_method must be onion or cvine")
        (self._eta,) = as_tensors(concentration)
        if dim < 2 or not (self._eta > 0).all():
            raise RuntimeError("it needs two dimensions, and a positive concentration")
        self._dtype, self._batch, self._event = self._eta.dtype, self._eta.shape, (dim, dim)
        # Column j holds dim - 1 - j partial correlations. Each is a Beta(b, b) draw, stretched over (-1, 1).
        self._below = torch.arange(dim - 1, 0, -1, dtype=self._dtype)
        self._b = self._eta[..., None] + (self._below - 1) / 2

    def log_prob(self, value: Tensor) -> Tensor:
        if value.shape[-2:] != self._event:
            raise RuntimeError(f"a value is a matrix of the shape {list(self._event)}")
        log_volumes = math.lgamma(0.5) + self._b.lgamma() - (self._b + 0.5).lgamma()
        powers = 2 * self._eta[..., None] + self._below - 3
        return (powers * value.diagonal(0, -2, -1)[..., 1:].log() - self._below * log_volumes).sum(-1)

    @method(random=True, constants=NO_GRADIENT)
    def sample(self, sample_shape: Sequence[int], got: Got) -> Tensor:
        return super().sample(sample_shape, got)

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        factor = ((low + high) / 2).tril()
        rows, columns = torch.tril_indices(*self._event, -1)
        partial = (factor / sums_to_the_end(factor**2).sqrt())[..., rows, columns]
        quantiles = by_scipy("betainc", self._b[..., columns], self._b[..., columns], (partial + 1) / 2)
        self._require_uniform(quantiles, quantiles)

    def _normalised(self, sample: Tensor) -> Tensor:
        lower = sample.tril(-1) + sample.diagonal(0, -2, -1).abs().diag_embed()
        return lower / lower.norm(dim=-1, keepdim=True)
