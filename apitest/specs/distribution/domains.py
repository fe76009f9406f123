"""The parameters of distributions, and values in their supports."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from apitest.config.call import Instance
from apitest.config.objects import objects_in
from apitest.inputs.domains import derived, moderate, probabilities, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.elementwise_domains import sprinkled, values_like
from apitest.specs.helpers.matrix_domains import positive_definite
from apitest.specs.toolkit import special

IN_SUPPORT = "The density is documented only inside the distribution's support."
IN_RANGE = "Each transform must be given values that it is defined for."


def parameter(low: float, high: float) -> Domain:
    return strictly(low, high).because(reasons.DISTRIBUTION)


def with_edge(domain: Domain, name: str, *planted: float) -> Domain:
    """With an edge profile of its own, in which every third element is one of `planted`."""
    return domain.but(own_edges={name: sprinkled(domain, *planted).draw})


def with_first_category(domain: Domain, name: str, planted: float) -> Domain:
    """As `with_edge`, for the first element of each row, so that every row stays a distribution."""

    def plant(values: np.ndarray, draw: Draw) -> np.ndarray:
        if draw.ndim and draw.shape[-1] > 1:
            values[..., 0] = planted
        return values

    return domain.but(own_edges={name: derived(domain, plant).draw})


locations, scales, concentrations = parameter(-1.5, 2), parameter(0.3, 2), parameter(0.4, 6)
chances = parameter(0.05, 0.95)
above_zero = strictly(0.05, 8).but(edges="scales").because(IN_SUPPORT)
fractions = strictly(0.02, 0.98).because(IN_SUPPORT)
quantiles = with_edge(strictly(0.01, 0.99), "ends", 0, 0.5, 1).because(reasons.PROBABILITIES)
simplex = probabilities()


def _correlated(values: np.ndarray, draw: Draw) -> np.ndarray:
    """With weak correlations, a sample that ignores them would look right."""
    if draw.ndim < 2 or draw.shape[-1] != draw.shape[-2]:
        return values
    shared = draw.rng.uniform(0.8, 1.2, draw.shape[:-1]) * draw.rng.choice([-1, 1], draw.shape[:-1])
    return values / 4 + shared[..., None] * shared[..., None, :]


covariances = derived(positive_definite, _correlated).but(edges="none").because(reasons.DISTRIBUTION)
covariance_factors = derived(covariances, lambda values, draw: np.tril(values) if draw.ndim > 1 else values)


def _with_unit_rows(values: np.ndarray, draw: Draw) -> np.ndarray:
    if draw.ndim < 2:
        return values
    lower = np.tril(values, -1) + np.eye(draw.shape[-2], draw.shape[-1])
    return lower / np.linalg.norm(lower, axis=-1, keepdims=True)


correlation_factors = derived(strictly(-1, 1), _with_unit_rows).because(IN_SUPPORT)


def _along_the_bounds(start: float, stop: float) -> Callable[[Draw], np.ndarray]:
    """0 stands for a uniform distribution's `low`, and 1 for its `high`."""

    def draw_values(draw: Draw) -> np.ndarray:
        low, high = values_like(draw.args.low, draw), values_like(draw.args.high, draw)
        return low + (high - low) * strictly(start, stop).draw(draw)

    return draw_values


between_bounds = Domain(
    _along_the_bounds(0.02, 0.98),
    edges="all",
    own_edges={"beyond_bounds": _along_the_bounds(-0.5, 1.5), "at_low": _along_the_bounds(0, 0)},
)


def _successes(draw: Draw) -> np.ndarray:
    return draw.rng.integers(0, values_like(draw.args.total_count, draw).clip(0).astype(int) + 1)


def _too_many_successes(draw: Draw) -> np.ndarray:
    return values_like(draw.args.total_count, draw) + 1


def _counts_by_category(draw: Draw) -> np.ndarray:
    categories = draw.shape[-1] if draw.ndim else 1
    return draw.rng.multinomial(max(draw.args.total_count, 0), [1 / categories] * categories, draw.shape[:-1])


successes = Domain(_successes, smooth=False, own_edges={"impossible": _too_many_successes})
counts_by_category = Domain(_counts_by_category, smooth=False)


def _of_the_base(draw: Draw) -> np.ndarray:
    base = draw.args.base
    if type(base) is not Instance or not (domain := base.made.api.spec.domains.get("value")):
        return moderate.draw(draw)
    args = SimpleNamespace(**base.made.arguments_of(base))
    return domain.draw(Draw(draw.slot, draw.rng, args, draw.values, draw.in_program))


def _affine(values: np.ndarray, args: dict[str, Any], draw: Draw) -> np.ndarray:
    return values_like(args["loc"], draw) + values_like(args["scale"], draw) * values


def _stacked(values: np.ndarray, args: dict[str, Any], draw: Draw) -> np.ndarray:
    whole = [np.moveaxis(_image(values, one, draw), args["axis"], 0) for one in args["transforms"]]
    return np.stack([image[index] for index, image in enumerate(whole)], args["axis"])


_IMAGES: dict[str, Callable[[np.ndarray, dict[str, Any], Draw], np.ndarray]] = {
    "AbsTransform": lambda values, args, draw: np.abs(values),
    "AffineTransform": _affine,
    "ChainTransform": lambda values, args, draw: _image(values, args["transforms"], draw),
    "ExpTransform": lambda values, args, draw: np.exp(values),
    "IndependentTransform": lambda values, args, draw: _image(values, args["base"], draw),
    "PowerTransform": lambda values, args, draw: values ** values_like(args["power"], draw),
    "SigmoidTransform": lambda values, args, draw: special.expit(values),
    "SoftmaxTransform": lambda values, args, draw: special.softmax(values, -1),
    "StackTransform": _stacked,
    "StickBreakingTransform": lambda values, args, draw: special.softmax(values, -1),
    "TanhTransform": lambda values, args, draw: np.tanh(values),
}


def _image(values: np.ndarray, transforms: Any, draw: Draw) -> np.ndarray:
    """Values of the same shape that the transforms can give. It needs no torch, as most modes have none."""
    for transform in transforms if isinstance(transforms, list | tuple) else [transforms]:
        if type(transform) is Instance and (change := _IMAGES.get(transform.api.rpartition(".")[2])):
            values = change(values, transform.made.arguments_of(transform), draw)
    return values


def _before_transforms(draw: Draw) -> np.ndarray:
    has_power = any(one.api.endswith(".PowerTransform") for one in objects_in(list(vars(draw.args).values())))
    return (strictly(0.2, 1.5) if has_power else moderate).draw(draw)


def after(name: str) -> Domain:
    """What the transform of this class gives, as the call's arguments set it up."""

    def change(values: np.ndarray, draw: Draw) -> np.ndarray:
        try:
            return _IMAGES[name](values, vars(draw.args), draw)
        except (IndexError, ValueError):
            # The shapes do not fit, so both sides will reject the call.
            return values

    return derived(before_transforms, change)


before_transforms = Domain(_before_transforms, reason=IN_RANGE)
of_the_base = Domain(_of_the_base, reason=IN_SUPPORT)


def _transformed(draw: Draw) -> np.ndarray:
    # Far out, a sigmoid or a tanh would round to the end of its range.
    values = np.asarray(_of_the_base(draw), float).reshape(draw.shape)
    return _image(np.where(np.abs(values) > 2, values / 4, values), draw.args.transforms, draw)


transformed = Domain(_transformed, reason=IN_SUPPORT)
