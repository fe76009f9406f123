"""What the references of all distributions share: shapes, densities, divergences and checked samples.

Paddle's sample cannot be predicted, so a reference tests it against the distribution's own cumulative
function. That turns each draw into a uniform number, and draws with different parameters pool into one test.
"""

import math
from collections.abc import Sequence
from typing import Any

from apitest.specs.helpers.randomness import require_quantiles, result_like, rounding_interval
from apitest.specs.objects import method, unimplemented
from apitest.specs.toolkit import Got, NoReference, Tensor, api, is_required, require, torch

NO_GRADIENT = {"self": "Only `rsample` promises a gradient. Whether `sample` has one is not documented."}


def as_tensors(*parameters: Any) -> Sequence[Tensor]:
    """Broadcast together. Numbers and lists take the dtype of the first float tensor, or else float32."""
    given = [torch.as_tensor(parameter) for parameter in parameters]
    if any(tensor.is_complex() for tensor in given):
        raise NoReference("only real distributions have a reference")
    floats = [p.dtype for p in parameters if torch.is_tensor(p) and p.is_floating_point()]
    dtype = floats[0] if floats else torch.float32
    return torch.broadcast_tensors(*[torch.as_tensor(parameter, dtype=dtype) for parameter in parameters])


def refuse_unless_positive(*parameters: Tensor) -> None:
    if not all((parameter > 0).all() for parameter in parameters):
        raise ValueError("a parameter that must be positive is not")


def refuse_unless_probability(probs: Tensor) -> None:
    if not ((probs >= 0) & (probs <= 1)).all():
        raise ValueError("probs must lie between 0 and 1")


def refuse_without_categories(parameter: Tensor) -> None:
    if not (parameter.ndim and parameter.shape[-1]):
        raise RuntimeError("the last axis holds the categories, and there are none")


def sum_last(values: Tensor, axes: int) -> Tensor:
    return values.sum(tuple(range(-axes, 0))) if axes else values


def sums_to_the_end(values: Tensor) -> Tensor:
    return values.flip(-1).cumsum(-1).flip(-1)


class Distribution:
    """A subclass sets `_dtype` and `_batch`, and replaces the methods that Paddle implements for it."""

    _dtype: Any
    _batch: Sequence[int]
    _event: Sequence[int] = ()
    _support: tuple[Any, Any] = (-math.inf, math.inf)
    _keeps_dtype = False
    """Whether Paddle says that a value is converted to the dtype of the parameters."""

    mean = variance = entropy = kl_divergence = log_prob = probs = rsample = unimplemented
    _cdf = _divergence = _path = unimplemented

    def batch_shape(self) -> tuple[int, ...]:
        return tuple(self._batch)

    def event_shape(self) -> tuple[int, ...]:
        return tuple(self._event)

    def prob(self, value: Any) -> Tensor:
        return self.log_prob(value).exp()

    @method(random=True, constants=NO_GRADIENT)
    def sample(self, shape: Sequence[int], got: Got) -> Tensor:
        return self._drawn(shape, got).detach()

    def _value(self, value: Any) -> Tensor:
        is_float = torch.is_tensor(value) and value.is_floating_point()
        return value if is_float and not self._keeps_dtype else torch.as_tensor(value, dtype=self._dtype)

    def _drawn(self, shape: Sequence[int], got: Got) -> Tensor:
        """Paddle's sample, once checked. Zeros if it has another shape, which the comparison reports."""
        whole = (*shape, *self._batch, *self._event)
        if (sample := result_like(got, whole)) is None:
            return torch.zeros(whole, dtype=self._dtype)
        if sample.numel() and is_required():
            with torch.no_grad():
                self._require_drawn(*rounding_interval(sample))
        return self._normalised(sample.to(self._dtype))

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        """Each draw lay between `low` and `high` before it was rounded."""
        least, most = self._support
        require(((high >= least) & (low <= most)).all(), "a draw lies outside the distribution's support")
        self._require_uniform(*[self._cdf(end.clamp(least, most)) for end in (low, high)])

    def _require_uniform(self, low: Tensor, high: Tensor) -> None:
        require_quantiles(low, high, type(self).__name__)

    def _normalised(self, sample: Tensor) -> Tensor:
        """The nearest sample that meets the distribution's equations, such as a sum of 1."""
        return sample


class Reparameterised(Distribution):
    """`_path(sample)` has the gradient that a draw has when its noise is held fixed."""

    @method(random=True)
    def rsample(self, shape: Sequence[int], got: Got) -> Tensor:
        return with_gradient_of(self._path, self._drawn(shape, got))


def with_gradient_of(path: Any, sample: Tensor) -> Tensor:
    moving = path(sample)
    return sample + (moving - moving.detach()).to(sample.dtype)


def shifted_and_scaled(sample: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
    """The `_path` of a family that is `loc + scale * noise`."""
    return loc + scale * ((sample - loc) / scale).detach()


class WithDivergence(Distribution):
    def kl_divergence(self, other: Distribution) -> Tensor:
        if not _are_alike(self, other):
            raise ValueError("other must be a distribution of the same class")
        return self._divergence(other)


def _are_alike(p: Distribution, q: Distribution) -> bool:
    return isinstance(p, type(q)) or isinstance(q, type(p))


@api("distribution.kl_divergence")
def divergence_of(p: Distribution, q: Distribution) -> Tensor:
    if not _are_alike(p, q):
        raise NoReference("only the divergence between distributions of one class has a reference")
    return p._divergence(q)


class AsInTorch(Distribution):
    """Takes its closed formulas from `torch.distributions`."""

    def _follow(self, name: str, *parameters: Tensor, **settings: Any) -> None:
        self._law = getattr(torch.distributions, name)(*parameters, **settings, validate_args=True)
        # The parameters have been checked. A value may be anything.
        self._law._validate_args = False
        self._dtype, self._batch, self._event = (
            parameters[0].dtype,
            self._law.batch_shape,
            self._law.event_shape,
        )

    def mean(self) -> Tensor:
        return self._law.mean

    def variance(self) -> Tensor:
        return self._law.variance

    def entropy(self) -> Tensor:
        return self._law.entropy()

    def log_prob(self, value: Any) -> Tensor:
        return self._law.log_prob(self._value(value))

    def _cdf(self, value: Tensor) -> Tensor:
        return self._law.cdf(value)

    def _divergence(self, other: Any) -> Tensor:
        return torch.distributions.kl_divergence(self._law, other._law)
