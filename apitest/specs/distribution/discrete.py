"""Distributions over whole numbers. torch's own would keep probabilities away from 0 and 1."""

import math
from collections.abc import Sequence
from typing import Any

from apitest.inputs.domains import below, one_of, small_integers
from apitest.specs.distribution.base import (
    Distribution,
    WithDivergence,
    as_tensors,
    refuse_unless_positive,
    refuse_unless_probability,
    refuse_without_categories,
    shifted_and_scaled,
    sums_to_the_end,
    with_gradient_of,
)
from apitest.specs.distribution.domains import (
    chances,
    counts_by_category,
    parameter,
    simplex,
    successes,
    with_edge,
    with_first_category,
)
from apitest.specs.helpers.special_functions import binomial_cdf
from apitest.specs.objects import method, unimplemented
from apitest.specs.toolkit import Got, NoReference, Tensor, api, require, torch

_WHOLE = "It is a whole number."
_maybe_certain = with_edge(chances, "certain", 0, 1)


def _times_log(weight: Tensor, chance: Tensor) -> Tensor:
    """`weight * log(chance)`. Where the weight is 0, so are this and its slope in the chance."""
    return weight * torch.where((weight == 0) & (chance == 0), 1, chance).log()


def _binomial_log_mass(k: Tensor, n: Tensor, p: Tensor) -> Tensor:
    is_possible = (k >= 0) & (k <= n)
    k = torch.where(is_possible, k, 0)
    ways = (n + 1).lgamma() - (k + 1).lgamma() - (n - k + 1).lgamma()
    return torch.where(is_possible, ways + _times_log(k, p) + _times_log(n - k, 1 - p), -math.inf)


def _expected(log_mass: Tensor, values: Tensor, axis: int) -> Tensor:
    """What cannot happen adds nothing, even if its value is infinite."""
    return (log_mass.exp() * torch.where(log_mass == -math.inf, 0, values)).sum(axis)


def _counts_up_to(most: Any, like: Tensor) -> Tensor:
    """Along a new first axis."""
    return torch.arange(int(most) + 1, dtype=like.dtype).reshape(-1, *[1] * like.ndim)


def _largest(values: Tensor) -> float:
    return values.max().item() if values.numel() else 0


class _Discrete(Distribution):
    """Over 0, 1, 2 and so on. `_cdf` need only hold there."""

    _support = (0, math.inf)

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        count = self._whole(low, high)
        start = torch.where(count == 0, 0, self._cdf((count - 1).clamp(min=0)))
        self._require_possible(start, self._cdf(count))

    def _whole(self, low: Tensor, high: Tensor) -> Tensor:
        count = ((low + high) / 2).round()
        require(((low <= count) & (count <= high)).all(), "a draw is not a whole number")
        require(
            ((count >= 0) & (count <= self._support[1])).all(),
            "a draw lies outside the distribution's support",
        )
        return count

    def _require_possible(self, start: Tensor, end: Tensor) -> None:
        require((end > start).all(), "an outcome of probability zero was drawn")
        self._require_uniform(start, end)


class _Logistic(Distribution):
    def __init__(self, loc: Tensor, scale: float) -> None:
        self._loc, self._scale, self._dtype, self._batch = loc, scale, loc.dtype, loc.shape

    def _cdf(self, value: Tensor) -> Tensor:
        return ((value - self._loc) / self._scale).sigmoid()

    def _path(self, sample: Tensor) -> Tensor:
        return shifted_and_scaled(sample, self._loc, self._scale)


@api("distribution.Bernoulli", probs=_maybe_certain, value=one_of(0, 1), constants={"value": _WHOLE})
class Bernoulli(_Discrete, WithDivergence):
    _support, _keeps_dtype = (0, 1), True

    def __init__(self, probs: Any) -> None:
        (self._p,) = as_tensors(probs)
        refuse_unless_probability(self._p)
        self._dtype, self._batch = self._p.dtype, self._p.shape

    def mean(self) -> Tensor:
        return self._p

    def variance(self) -> Tensor:
        return self._p * (1 - self._p)

    def entropy(self) -> Tensor:
        return -self.log_prob(self._p)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._value(value)
        return _times_log(value, self._p) + _times_log(1 - value, 1 - self._p)

    def prob(self, value: Tensor) -> Tensor:
        return torch.where(value == 1, self._p, 1 - self._p)

    @method(value=one_of(-0.5, 0, 0.5, 1, 1.5), constants={"value": "The cdf is a step function."})
    def cdf(self, value: Tensor) -> Tensor:
        return self._cdf(value)

    @method(random=True, probs=chances)
    def rsample(self, shape: Sequence[int], temperature: float, got: Got) -> Tensor:
        """The Concrete distribution, before its sigmoid."""
        refuse_unless_positive(*as_tensors(temperature))
        relaxed = _Logistic(self._p.logit() / temperature, 1 / temperature)
        return with_gradient_of(relaxed._path, relaxed._drawn(shape, got))

    def _cdf(self, value: Tensor) -> Tensor:
        return torch.where(value < 0, 0, torch.where(value < 1, 1 - self._p, 1))

    def _divergence(self, other: Any) -> Tensor:
        return self.log_prob(self._p) - other.log_prob(self._p)


class _Summed(_Discrete, WithDivergence):
    """The docstrings define its entropy and divergence as sums over `_outcomes()`."""

    _keeps_dtype = True
    _outcomes = unimplemented

    def entropy(self) -> Tensor:
        log_mass = self.log_prob(self._outcomes())
        return -_expected(log_mass, log_mass, 0)

    def _divergence(self, other: Any) -> Tensor:
        if self._batch != other._batch:
            raise NoReference("the divergence is documented only for equal batch shapes")
        log_mass = self.log_prob(counts := self._outcomes())
        return _expected(log_mass, log_mass - other.log_prob(counts), 0)


@api(
    "distribution.Binomial",
    total_count=small_integers(13, low=1),
    probs=_maybe_certain,
    value=successes,
    constants={"total_count": _WHOLE, "value": _WHOLE},
)
class Binomial(_Summed):
    def __init__(self, total_count: Any, probs: Any) -> None:
        self._p, self._n = as_tensors(*as_tensors(probs), total_count)
        refuse_unless_positive(self._n)
        refuse_unless_probability(self._p)
        self._dtype, self._batch, self._support = self._p.dtype, self._p.shape, (0, self._n)

    def mean(self) -> Tensor:
        return self._n * self._p

    def variance(self) -> Tensor:
        return self._n * self._p * (1 - self._p)

    def log_prob(self, value: Tensor) -> Tensor:
        return _binomial_log_mass(self._value(value), self._n, self._p)

    def _outcomes(self) -> Tensor:
        return _counts_up_to(_largest(self._n), self._p)

    def _cdf(self, value: Tensor) -> Tensor:
        return binomial_cdf(value, self._n, self._p.double())

    def _divergence(self, other: Any) -> Tensor:
        if (self._n != other._n).any():
            raise NoReference("the divergence is documented only for the same total_count")
        return super()._divergence(other)


@api(
    "distribution.Poisson",
    rate=parameter(0.2, 9),
    value=with_edge(small_integers(12), "impossible", -1),
    constants={"value": _WHOLE},
)
class Poisson(_Summed):
    def __init__(self, rate: Any) -> None:
        (self._rate,) = as_tensors(rate if torch.is_tensor(rate) else [rate])
        refuse_unless_positive(self._rate)
        self._dtype, self._batch = self._rate.dtype, self._rate.shape

    def mean(self) -> Tensor:
        return self._rate

    variance = mean

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._value(value)
        return value * self._rate.log() - self._rate - (value + 1).lgamma()

    def _outcomes(self) -> Tensor:
        # The chance of a larger count is below 1e-30.
        rate = _largest(self._rate)
        return _counts_up_to(rate + 12 * math.sqrt(rate) + 40, self._rate)

    def _cdf(self, value: Tensor) -> Tensor:
        return torch.special.gammaincc(value + 1, self._rate.double())


@api(
    "distribution.Geometric",
    probs=with_edge(chances, "certain", 1),
    k=small_integers(8),
    constants={"k": _WHOLE},
)
class Geometric(_Discrete, WithDivergence):
    """Counts the failures before the first success."""

    prob = unimplemented

    def __init__(self, probs: Any) -> None:
        (self._p,) = as_tensors(probs)
        refuse_unless_positive(self._p)
        refuse_unless_probability(self._p)
        self._dtype, self._batch = self._p.dtype, self._p.shape

    def mean(self) -> Tensor:
        return 1 / self._p - 1

    def variance(self) -> Tensor:
        return self.mean() / self._p

    def stddev(self) -> Tensor:
        return self.variance().sqrt()

    def entropy(self) -> Tensor:
        return -self.log_pmf(self.mean())

    def pmf(self, k: Any) -> Tensor:
        return (1 - self._p) ** self._value(k) * self._p

    def log_pmf(self, k: Any) -> Tensor:
        return _times_log(self._value(k), 1 - self._p) + self._p.log()

    def cdf(self, k: Any) -> Tensor:
        return self._cdf(self._value(k))

    @method(random=True)
    def rsample(self, shape: Sequence[int], got: Got) -> Tensor:
        """A whole number does not move with a small change of `probs`."""
        return self.sample(shape, got)

    def _cdf(self, value: Tensor) -> Tensor:
        return 1 - (1 - self._p.to(value.dtype)) ** (value + 1)

    def _divergence(self, other: Any) -> Tensor:
        # The log of the mass is linear in the count, so its expectation is its value at the mean.
        return self.log_pmf(self.mean()) - other.log_pmf(self.mean())


def _categories(args: Any) -> int:
    logits = args.logits
    while isinstance(logits, list | tuple) and logits and isinstance(logits[0], list | tuple):
        logits = logits[0]
    return len(logits) if isinstance(logits, list | tuple) else (getattr(logits, "shape", ()) or (1,))[-1]


@api(
    "distribution.Categorical",
    logits=with_first_category(parameter(0.1, 4), "masked", -math.inf),
    value=below(_categories),
)
class Categorical(_Discrete, WithDivergence):
    """The chances are the softmax of the logits."""

    def __init__(self, logits: Any) -> None:
        self._log_mass = as_tensors(logits)[0].log_softmax(-1)
        refuse_without_categories(self._log_mass)
        *self._batch, categories = self._log_mass.shape
        self._dtype, self._support = torch.int64, (0, categories - 1)

    def entropy(self) -> Tensor:
        return -_expected(self._log_mass, self._log_mass, -1)

    def log_prob(self, value: Tensor) -> Tensor:
        """In a batch, the last axis of `value` lists several categories for each distribution."""
        if not self._batch:
            return self._log_mass[value]
        if value.ndim != 1 and list(value.shape[:-1]) != self._batch:
            raise NoReference("value is documented only as a vector, or with one row for each distribution")
        return self._log_mass.gather(-1, value.long().expand(*self._batch, -1))

    probs = Distribution.prob

    def _cdf(self, value: Tensor) -> Tensor:
        total = self._log_mass.double().softmax(-1).cumsum(-1).expand(*value.shape, -1)
        return total.gather(-1, value.long()[..., None])[..., 0]

    def _divergence(self, other: Any) -> Tensor:
        # The docstring's example keeps the axis.
        return _expected(self._log_mass, self._log_mass - other._log_mass, -1)[..., None]


@api(
    "distribution.Multinomial",
    probs=with_first_category(simplex, "impossible", 0),
    value=counts_by_category,
    constants={"value": _WHOLE},
)
class Multinomial(_Discrete):
    def __init__(self, total_count: int, probs: Tensor) -> None:
        refuse_without_categories(probs)
        if total_count < 1:
            raise RuntimeError("a draw needs at least one trial")
        self._n, self._p = probs.new_tensor(total_count), probs / probs.sum(-1, keepdim=True)
        self._dtype, self._batch, self._event = probs.dtype, probs.shape[:-1], probs.shape[-1:]

    def mean(self) -> Tensor:
        return self._n * self._p

    def variance(self) -> Tensor:
        return self._n * self._p * (1 - self._p)

    def entropy(self) -> Tensor:
        counts = _counts_up_to(self._n, self._p)
        log_factorials = _expected(_binomial_log_mass(counts, self._n, self._p), (counts + 1).lgamma(), 0)
        return (log_factorials - self._n * _times_log(self._p, self._p)).sum(-1) - (self._n + 1).lgamma()

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._value(value)
        return (self._n + 1).lgamma() + (_times_log(value, self._p) - (value + 1).lgamma()).sum(-1)

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        counts, chance = self._whole(low, high), self._p.double()
        require((counts.sum(-1) == self._n).all(), "the counts of a draw do not add up to total_count")
        # Each count but the last is a binomial draw from the trials that are left.
        left, open_chance = sums_to_the_end(counts), sums_to_the_end(chance)
        share = (chance / open_chance).nan_to_num(0)
        self._require_possible(*[binomial_cdf(k, left, share)[..., :-1] for k in (counts - 1, counts)])
