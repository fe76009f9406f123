"""Distributions of one real number."""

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
    refuse_unless_probability,
    shifted_and_scaled,
)
from apitest.specs.distribution.domains import (
    above_zero,
    between_bounds,
    chances,
    concentrations,
    fractions,
    locations,
    parameter,
    quantiles,
    scales,
    with_edge,
)
from apitest.specs.distribution.multivariate import dirichlet_divergence, dirichlet_entropy
from apitest.specs.helpers.special_functions import by_scipy
from apitest.specs.objects import method, unimplemented
from apitest.specs.tensor.arithmetic import gammainc
from apitest.specs.tensor.unary import digamma
from apitest.specs.toolkit import Got, Tensor, api, torch


class _LocationAndScale(AsInTorch, Reparameterised):
    def __init__(self, loc: Any, scale: Any) -> None:
        self._loc, self._scale = as_tensors(loc, scale)
        self._follow(type(self).__name__, self._loc, self._scale)

    def _path(self, sample: Tensor) -> Tensor:
        return shifted_and_scaled(sample, self._loc, self._scale)


class _WithCdf(Distribution):
    def cdf(self, value: Any) -> Tensor:
        return self._cdf(self._value(value))


class _WithInverseCdf(AsInTorch, _WithCdf):
    @method(value=quantiles)
    def icdf(self, value: Any) -> Tensor:
        return self._law.icdf(self._value(value))


class _Seeded(Distribution):
    @method(random=True, constants=NO_GRADIENT)
    def sample(self, shape: Sequence[int], got: Got, seed: int = 0) -> Tensor:
        return super().sample(shape, got)


@api("distribution.Normal", loc=locations, scale=scales, value=ordinary)
class Normal(_LocationAndScale, _Seeded, WithDivergence):
    probs = Distribution.prob


@api("distribution.LogNormal", loc=locations, scale=scales, value=above_zero)
class LogNormal(_LocationAndScale, WithDivergence):
    _support = (0, math.inf)
    probs = Distribution.prob

    def log_prob(self, value: Tensor) -> Tensor:
        return Normal(self._loc, self._scale).log_prob(value.log()) - value.log()

    def _cdf(self, value: Tensor) -> Tensor:
        return torch.special.ndtr((value.log() - self._loc) / self._scale)

    def _path(self, sample: Tensor) -> Tensor:
        return super()._path(sample.log()).exp()


@api("distribution.Cauchy", loc=locations, scale=scales, value=ordinary)
class Cauchy(_LocationAndScale, _WithCdf, WithDivergence):
    mean = variance = unimplemented
    _keeps_dtype = True

    def __init__(self, loc: Any, scale: Any) -> None:
        refuse_unless_positive(*as_tensors(scale))
        super().__init__(loc, scale)

    @method(random=True)
    def sample(self, shape: Sequence[int], got: Got) -> Tensor:
        """This docstring alone says that a sample has no gradient, so that is checked."""
        return super().sample(shape, got)


@api("distribution.Laplace", loc=locations, scale=scales, value=ordinary)
class Laplace(_LocationAndScale, _WithInverseCdf, WithDivergence):
    def stddev(self) -> Tensor:
        return self._law.stddev

    def _cdf(self, value: Tensor) -> Tensor:
        # In torch, this and its inverse go through `sign` and `abs`, and so have no slope at the median.
        z = (value - self._loc) / self._scale
        tail = torch.where(z < 0, z, -z).exp() / 2
        return torch.where(z < 0, tail, 1 - tail)

    @method(value=quantiles)
    def icdf(self, value: Any) -> Tensor:
        value = self._value(value)
        is_low = value < 0.5
        tail = (2 * torch.where(is_low, value, 1 - value)).log()
        return self._loc + self._scale * torch.where(is_low, tail, -tail)


@api("distribution.Gumbel", loc=locations, scale=scales, value=ordinary)
class Gumbel(_LocationAndScale, _WithCdf):
    def stddev(self) -> Tensor:
        return self._law.stddev

    def _cdf(self, value: Tensor) -> Tensor:
        return (-((self._loc - value) / self._scale).exp()).exp()


@api("distribution.StudentT", df=parameter(0.5, 9), loc=locations, scale=scales, value=ordinary)
class StudentT(AsInTorch):
    _keeps_dtype = True

    def __init__(self, df: Any, loc: Any, scale: Any) -> None:
        self._df, self._loc, self._scale = as_tensors(df, loc, scale)
        self._follow("StudentT", self._df, self._loc, self._scale)

    def entropy(self) -> Tensor:
        half, more = self._df / 2, (self._df + 1) / 2
        log_beta = half.lgamma() + math.lgamma(0.5) - more.lgamma()
        return self._scale.log() + self._df.log() / 2 + log_beta + more * (digamma(more) - digamma(half))

    def _cdf(self, value: Tensor) -> Tensor:
        return by_scipy("stdtr", self._df, (value - self._loc) / self._scale)


@api("distribution.Uniform", low=parameter(-3, -0.5), high=parameter(0.5, 4), value=between_bounds)
class Uniform(AsInTorch, _Seeded):
    mean = variance = unimplemented
    probs = Distribution.prob

    def __init__(self, low: Any, high: Any) -> None:
        self._support = as_tensors(low, high)  # type: ignore[assignment]
        self._follow("Uniform", *self._support)


@api("distribution.Exponential", rate=parameter(0.2, 4), value=with_edge(above_zero, "at_zero", 0))
class Exponential(_WithInverseCdf, Reparameterised, WithDivergence):
    _support = (0, math.inf)

    def __init__(self, rate: Any) -> None:
        refuse_unless_positive(*as_tensors(rate))
        self._follow("Exponential", *as_tensors(rate))

    def _cdf(self, value: Tensor) -> Tensor:
        return -(-self._law.rate * value.clamp(min=0)).expm1()

    def _path(self, sample: Tensor) -> Tensor:
        return (sample * self._law.rate).detach() / self._law.rate


@api("distribution.Gamma", concentration=concentrations, rate=parameter(0.2, 4), value=above_zero)
class Gamma(AsInTorch, Reparameterised, WithDivergence):
    _support = (0, math.inf)

    def __init__(self, concentration: Any, rate: Any) -> None:
        self._shape, self._rate = as_tensors(concentration, rate)
        refuse_unless_positive(self._shape, self._rate)
        self._follow("Gamma", self._shape, self._rate)

    def entropy(self) -> Tensor:
        return (
            self._shape - self._rate.log() + self._shape.lgamma() + (1 - self._shape) * digamma(self._shape)
        )

    def _divergence(self, other: Any) -> Tensor:
        in_shape = (
            (self._shape - other._shape) * digamma(self._shape) + other._shape.lgamma() - self._shape.lgamma()
        )
        ratio = other._rate / self._rate
        return in_shape - other._shape * ratio.log() + self._shape * (ratio - 1)

    def _cdf(self, value: Tensor) -> Tensor:
        return torch.special.gammainc(self._shape.double(), self._rate * value)

    def _path(self, sample: Tensor) -> Tensor:
        # The noise is the draw's quantile. To keep that fixed, the draw moves against the cdf.
        unit = Gamma(self._shape.double(), 1.0)
        noise = (sample.double() * self._rate).detach().clamp(min=torch.finfo(torch.float64).tiny)
        quantile = gammainc(unit._shape.expand_as(noise), noise)
        return (noise - (quantile - quantile.detach()) / unit.prob(noise).detach()) / self._rate


@api("distribution.Chi2", df=parameter(0.8, 9), value=above_zero)
class Chi2(Gamma):
    def __init__(self, df: Any) -> None:
        super().__init__(as_tensors(df)[0] / 2, 0.5)


@api("distribution.Beta", alpha=concentrations, beta=concentrations, value=fractions)
class Beta(AsInTorch):
    _support = (0, 1)

    def __init__(self, alpha: Any, beta: Any) -> None:
        self._pair = torch.stack(as_tensors(alpha, beta), -1)
        refuse_unless_positive(self._pair)
        self._follow("Beta", *self._pair.unbind(-1))

    def entropy(self) -> Tensor:
        return dirichlet_entropy(self._pair)

    def _divergence(self, other: Any) -> Tensor:
        return dirichlet_divergence(self._pair, other._pair)

    def _cdf(self, value: Tensor) -> Tensor:
        return by_scipy("betainc", *self._pair.unbind(-1), value)


@api("distribution.ContinuousBernoulli", probs=with_edge(chances, "near_half", 0.5, 0.4995), value=fractions)
class ContinuousBernoulli(_WithInverseCdf, Reparameterised, WithDivergence):
    _support, _keeps_dtype = (0, 1), True

    def __init__(self, probs: Any, lims: tuple[float, float]) -> None:
        (chance,) = as_tensors(probs if torch.is_tensor(probs) else [probs])
        refuse_unless_probability(chance)
        self._follow("ContinuousBernoulli", chance, lims=tuple(lims))
        self._wide = torch.distributions.ContinuousBernoulli(chance.double(), lims=tuple(lims))

    def variance(self) -> Tensor:
        # Near 0.5 two large terms cancel. In float32 that error would excuse almost any gradient.
        return self._wide.variance.to(self._dtype)

    def _path(self, sample: Tensor) -> Tensor:
        return self._law.icdf(self._cdf(sample).detach())
