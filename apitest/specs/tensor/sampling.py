"""Random tensors. A reference checks Paddle's sample, and returns it in the documented shape and dtype."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from apitest.inputs.domains import as_number, derived, one_of, strictly
from apitest.inputs.draw import Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.elementwise_domains import sprinkled
from apitest.specs.helpers.randomness import (
    require_categories,
    require_distribution,
    require_share,
    require_within,
    require_without_replacement,
    result_like,
)
from apitest.specs.helpers.special_functions import binomial_cdf
from apitest.specs.tensor.creation import counts, shape_of, sizes_from, template
from apitest.specs.toolkit import Got, Tensor, api, default_float, require, torch

Check = Callable[[Tensor], None]
_IMPOSSIBLE = "an outcome of probability zero was drawn"
chances = sprinkled(strictly(0.02, 0.7), 0, 1, every=8).because(reasons.PROBABILITIES)
means, deviations = strictly(-2, 3), strictly(0.2, 1.5)


def checked_sample(got: Got, shape: Sequence[int], dtype: Any, check: Check) -> Tensor:
    sample = result_like(got, shape)
    if sample is None or sample.is_complex() != dtype.is_complex:
        return torch.zeros(list(shape), dtype=dtype)
    if sample.numel():
        check(sample)
    return sample.to(dtype)


def uniform_check(low: float, high: float) -> Check:
    if low > high:
        raise ValueError("min must not be above max")
    if low == high:
        raise RuntimeError("no number lies in [min, max) when the two are equal")

    def check(sample: Tensor) -> None:
        for part in (sample.real, sample.imag) if sample.is_complex() else (sample,):
            require_within(part, low, high)
            require_distribution(part, "uniform", lambda v: ((v - low) / (high - low)).clamp(0, 1))

    return check


@api("uniform", min=as_number(strictly(-3, -1)), max=as_number(strictly(2, 5)), random=True)
def uniform(shape: Any, dtype: Any, min: float, max: float, seed: int, got: Got) -> Tensor:
    return checked_sample(got, shape_of(shape), default_float(dtype), uniform_check(min, max))


@api("Tensor.uniform_", x=template, random=True)
def uniform_in_place(x: Tensor, min: float, max: float, seed: int, got: Got) -> Tensor:
    return checked_sample(got, x.shape, x.dtype, uniform_check(min, max))


@api("rand", rebind=sizes_from(0), random=True)
def rand(shape: Any, dtype: Any, got: Got) -> Tensor:
    return checked_sample(got, shape_of(shape), default_float(dtype), uniform_check(0, 1))


@api("rand_like", input=template, random=True)
def rand_like(input: Tensor, dtype: Any, got: Got) -> Tensor:
    return checked_sample(got, input.shape, dtype or input.dtype, uniform_check(0, 1))


def _normal_cdf(value: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    return torch.special.ndtr((value - mean) / std.abs())


def normal_check(mean: Any, std: Any) -> Check:
    def check(sample: Tensor) -> None:
        if not sample.is_complex():
            require_distribution(sample, "normal", _normal_cdf, mean, std)
            return
        # The two parts share the variance.
        for part, centre in ((sample.real, mean.real), (sample.imag, mean.imag)):
            require_distribution(part, "complex normal", _normal_cdf, centre, std * 0.5**0.5)

    return check


def _log_normal(mean: Any, std: Any) -> Check:
    def cdf(value: Tensor, mean: Tensor, std: Tensor) -> Tensor:
        return _normal_cdf(value.log(), mean, std)

    return lambda sample: require_distribution(sample, "log-normal", cdf, mean, std)


@api("randn", "standard_normal", rebind=sizes_from(0), random=True)
def randn(shape: Any, dtype: Any, got: Got) -> Tensor:
    return checked_sample(got, shape_of(shape), default_float(dtype), normal_check(0, 1))


@api("randn_like", x=template, random=True)
def randn_like(x: Tensor, dtype: Any, got: Got) -> Tensor:
    return checked_sample(got, x.shape, dtype or x.dtype, normal_check(0, 1))


def _sample_and_shift(
    mean: Any, std: Any, shape: Any, got: Got, check: Callable[[Any, Any], Check], transform: Any
) -> tuple[Tensor, Any]:
    """The sample, and a zero with the gradient of `mean + std * noise`, which is `transform(sample)`."""
    like = mean if torch.is_tensor(mean) else std
    if not torch.is_tensor(like):
        dtype = torch.complex64 if isinstance(mean, complex) else torch.float32
        return checked_sample(got, shape_of(shape), dtype, check(mean, std)), 0
    std = std.reshape(like.shape) if torch.is_tensor(std) else std
    dtype = torch.promote_types(like.dtype, torch.complex64) if isinstance(mean, complex) else like.dtype
    sample = checked_sample(got, like.shape, dtype, check(mean, std))
    drawn = mean + std * ((transform(sample) - mean) / std).detach().nan_to_num(0, 0, 0)
    return sample, (drawn - drawn.detach()).to(dtype)


@api("normal", mean=means, std=deviations, random=True, narrowed=reasons.DISTRIBUTION)
def normal(mean: Any, std: Any, shape: Any, got: Got) -> Tensor:
    sample, shift = _sample_and_shift(mean, std, shape, got, normal_check, torch.clone)
    return sample + shift


@api("log_normal", mean=means, std=deviations, random=True, narrowed=reasons.DISTRIBUTION)
def log_normal(mean: Any, std: Any, shape: Any, got: Got) -> Tensor:
    sample, shift = _sample_and_shift(mean, std, shape, got, _log_normal, torch.log)
    return sample * shift.exp() if torch.is_tensor(shift) else sample


@api("normal_", x=template, random=True)
def normal_in_place(x: Tensor, mean: Any, std: float, got: Got) -> Tensor:
    return checked_sample(got, x.shape, x.dtype, normal_check(mean, std))


@api("log_normal_", x=template, random=True)
def log_normal_in_place(x: Tensor, mean: float, std: float, got: Got) -> Tensor:
    return checked_sample(got, x.shape, x.dtype, _log_normal(mean, std))


@api("Tensor.exponential_", x=template, random=True)
def exponential(x: Tensor, lam: float, got: Got) -> Tensor:
    def check(sample: Tensor) -> None:
        require_within(sample, 0, math.inf)
        require_distribution(sample, "exponential", lambda v: -torch.expm1(-lam * v.clamp(min=0)))

    return checked_sample(got, x.shape, x.dtype, check)


@api("cauchy_", x=template, random=True)
def cauchy(x: Tensor, loc: float, scale: float, got: Got) -> Tensor:
    def check(sample: Tensor) -> None:
        require_distribution(sample, "Cauchy", lambda v: ((v - loc) / scale).atan() / math.pi + 0.5)

    return checked_sample(got, x.shape, x.dtype, check)


def _counting(name: str, cdf: Callable[..., Tensor], *parameters: Any, most: float = math.inf) -> Check:
    """For a distribution over 0, 1, 2 and so on, whose `cdf` need only hold there."""

    def cdf_everywhere(count: Tensor, *given: Tensor) -> Tensor:
        return torch.where(count < 0, 0, cdf(count.clamp(min=0), *given))

    def check(sample: Tensor) -> None:
        require_within(sample.double(), 0, most)
        require_distribution(sample, name, cdf_everywhere, *parameters, discrete=True)

    return check


def _geometric_cdf(failures: Tensor, p: Tensor) -> Tensor:
    return 1 - (1 - p) ** (failures + 1)


@api("geometric_", x=template, probs=strictly(0.1, 0.7), random=True, narrowed=reasons.DISTRIBUTION)
def geometric(x: Tensor, probs: Any, got: Got) -> Tensor:
    def check(sample: Tensor) -> None:
        # The docstring does not say whether the success itself is counted. Either way, a value of 1 or
        # more is 1 plus a count from zero. And what follows a 0 must be counted from zero.
        require_within(sample, 0, math.inf)
        values, chances = sample.flatten(), torch.as_tensor(probs).expand(sample.shape).flatten()
        follows_zero = (values == 0).cumsum(0).roll(1) > 0
        follows_zero[0] = False
        is_usable = follows_zero | (values != 0)
        failures = torch.where(follows_zero, values, values - 1)
        if is_usable.any():
            _counting("geometric", _geometric_cdf, chances[is_usable])(failures[is_usable])

    return checked_sample(got, x.shape, x.dtype, check)


@api("bernoulli_", x=template, p=chances, random=True)
def bernoulli_in_place(x: Tensor, p: Any, got: Got) -> Tensor:
    if torch.is_tensor(p) and torch.broadcast_tensors(p, x)[0].shape != x.shape:
        raise ValueError("p must be broadcastable to x")

    def check(sample: Tensor) -> None:
        _counting("Bernoulli", lambda k, p: torch.where(k < 1, 1 - p, 1), p, most=1)(sample)
        require(torch.where(sample == 1, sample * p > 0, (1 - sample) * p < 1).all(), _IMPOSSIBLE)

    return checked_sample(got, x.shape, x.dtype, check)


@api("bernoulli", x=chances, random=True)
def bernoulli(x: Tensor, got: Got, p: float | None = None) -> Tensor:
    if p is not None and not 0 <= p <= 1:
        raise ValueError("p is not a probability")
    return bernoulli_in_place(x, x if p is None else p, got)


@api("poisson", x=strictly(0.1, 30), random=True, narrowed=reasons.DISTRIBUTION)
def poisson(x: Tensor, got: Got) -> Tensor:
    check = _counting("Poisson", lambda k, rate: torch.special.gammaincc(k + 1, rate), x)
    return checked_sample(got, x.shape, x.dtype, check)


def _whole_counts(arrays: dict[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
    """A float count is drawn with a fraction, and only a whole number of trials has a distribution."""
    count = arrays.get("count")
    return [{"count": np.asarray(np.floor(count))}] if count is not None and count.dtype.kind == "f" else []


@api(
    "binomial",
    count=strictly(1, 60),
    prob=strictly(0.05, 0.9),
    random=True,
    narrowed=reasons.DISTRIBUTION,
    probes=_whole_counts,
)
def binomial(count: Tensor, prob: Tensor, got: Got) -> Tensor:
    def check(sample: Tensor) -> None:
        require((sample <= count).all(), "there are more successes than trials")
        require_within(sample.double(), 0, math.inf)
        of_whole_counts = result_like(got and got[1:], sample.shape) if count.is_floating_point() else sample
        if of_whole_counts is not None:
            _counting("binomial", binomial_cdf, count.double().floor(), prob)(of_whole_counts)

    return checked_sample(got, np.broadcast_shapes(count.shape, prob.shape), torch.int64, check)


@api("standard_gamma", x=strictly(0.3, 8), random=True, narrowed=reasons.DISTRIBUTION)
def standard_gamma(x: Tensor, got: Got) -> Tensor:
    def check(sample: Tensor) -> None:
        require_within(sample, 0, math.inf)
        require_distribution(sample, "gamma", lambda v, alpha: torch.special.gammainc(alpha, v.relu()), x)

    return checked_sample(got, x.shape, x.dtype, check)


def _integers(low: int, high: int | None) -> Check:
    start, stop = (0, low) if high is None else (low, high)
    if start >= stop:
        raise ValueError("the range is empty")

    def check(sample: Tensor) -> None:
        if sample.dtype == torch.bool:
            share_of_zeros = 1 / (stop - start) if start <= 0 < stop else 0
            require_share(~sample, share_of_zeros, "values are False")
            return
        require_within(sample, start, stop - 1)
        require_distribution(sample, "uniform", lambda k: (k - start + 1) / (stop - start), discrete=True)

    return check


@api("randint", random=True)
def randint(low: int, high: int | None, shape: Any, dtype: Any, got: Got) -> Tensor:
    return checked_sample(got, shape_of(shape), dtype or torch.int64, _integers(low, high))


@api("randint_like", x=template, random=True)
def randint_like(x: Tensor, low: int, high: int | None, dtype: Any, got: Got) -> Tensor:
    return checked_sample(got, x.shape, dtype or x.dtype, _integers(low, high))


@api("Tensor.random_", x=template, random=True)
def random_in_place(x: Tensor, from_: int, to: int | None, got: Got) -> Tensor:
    if to is None and from_ == 0:
        to = int(2 / torch.finfo(x.dtype).eps) if x.is_floating_point() else torch.iinfo(x.dtype).max
    return checked_sample(got, x.shape, x.dtype, _integers(from_, to))


@api("randperm", n=counts, random=True)
def randperm(n: int, dtype: Any, got: Got) -> Tensor:
    def check(sample: Tensor) -> None:
        require((sample.sort().values == torch.arange(n)).all(), "the result is not a permutation")
        require_share(sample[1::2] > sample[:-1:2], 0.5, "pairs of neighbours ascend", is_main=False)
        require_without_replacement(sample.long(), n)

    return checked_sample(got, [n], dtype or torch.int64, check)


def _with_an_impossible_category(weights: np.ndarray, draw: Draw) -> np.ndarray:
    needed = 1 if draw.args.replacement else np.max(draw.values(draw.args.num_samples))
    if draw.ndim and draw.shape[-1] > needed + 1:
        weights[..., draw.rng.integers(draw.shape[-1])] = 0
    return weights


@api(
    "multinomial",
    x=derived(strictly(0.05, 4), _with_an_impossible_category),
    num_samples=as_number(one_of(1, 2)),
    random=True,
    narrowed=reasons.DISTRIBUTION,
)
def multinomial(x: Tensor, num_samples: int, replacement: bool, got: Got) -> Tensor:
    if x.ndim not in (1, 2) or num_samples < 1 or x.shape[-1] < (1 if replacement else num_samples):
        raise ValueError("x must be one or more rows, each with enough categories")

    def check(sample: Tensor) -> None:
        require_within(sample, 0, x.shape[-1] - 1)
        chosen = sample.clamp(0, x.shape[-1] - 1)
        require((x.gather(-1, chosen) > 0).all(), _IMPOSSIBLE)
        require(replacement or chosen.sort().values.diff().all(), "a category was drawn twice")
        require_categories(x, chosen if replacement else chosen[..., :1])

    return checked_sample(got, [*x.shape[:-1], num_samples], torch.int64, check)
