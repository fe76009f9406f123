"""The steps that fused operators are made of, and ways to declare them.

A fused kernel keeps its intermediate values in float32, so these references do too.
"""

import inspect
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from apitest.inputs.domains import between, derived, ordinary, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.choices import rounding_in
from apitest.specs.helpers.randomness import result_like
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.toolkit import F, Got, Tensor, api, option, torch, widened

FUSED = "incubate.nn.functional."
_COMPUTE_DTYPES = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32"}
FLOAT8_LARGEST = 448


def without_gradients(reason: str, *names: str, **declared: Any) -> Callable[[Any], Any]:
    """As `api`, for an operator that is differentiable in none of its arguments."""

    def declare(reference: Any) -> Any:
        arguments = [name for name in inspect.signature(reference).parameters if name != "got"]
        return api(*names, constants=dict.fromkeys(arguments, reason), **declared)(reference)

    return declare


def only_outputs(defined: Callable[[Any], Sequence[bool]]) -> Callable[..., Any]:
    """An `invoke` that leaves out the placeholders which Paddle returns for what a call did not ask for."""

    def invoke(function: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Any]:
        outputs = function(*args, **kwargs)
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        return [
            out for out, keep in zip(listed(outputs), defined(SimpleNamespace(**bound.arguments))) if keep
        ]

    return invoke


def _scores_mask(draw: Draw) -> np.ndarray:
    additive = draw.dtype.inexact
    values = draw.spread(lambda u: np.where(u < 0.2, -1e4, u * 3 - 2) if additive else u >= 0.2)
    if draw.ndim:
        values[..., 0] = 0.5 if additive else 1  # Every query has a key to attend to.
    return values


scores_mask = Domain(_scores_mask, edges="all")
"""Added to attention scores, or true where a key may be seen."""


def uneven_parts(total: int, count: int, largest: int, rng: np.random.Generator) -> np.ndarray:
    """`count` sizes that add up to `total`, each from 1 to `largest` where that is possible."""
    sizes = np.diff(np.linspace(0, total, count + 1).astype(int))
    for giver, taker in zip(range(0, count, 2), range(1, count, 2)):
        room = min(sizes[giver] - 1, largest - sizes[taker])
        moved = rng.integers(1, room + 1) if room > 0 else 0
        sizes[[giver, taker]] += (-moved, moved)
    return sizes


def weights(fan_in: Callable[[Any], int]) -> Domain:
    """Scaled so that a layer's outputs are of the size of its inputs."""
    return derived(between(-1.5, 1.6), lambda values, draw: values / max(fan_in(draw.args), 1) ** 0.5)


def unless_quantised(domain: Domain) -> Domain:
    return domain.but(
        edges=lambda a, slot: "all" if a.quant_scale <= 0 and slot.dtype.inexact else "none",
        reason=reasons.NO_INTEGER_FOR_NAN,
    )


def or_integer_sums(floats: Domain) -> Domain:
    """`floats`, or the integer sums of a quantised matmul, to be multiplied by `sum_scales`."""
    sums = strictly(-4000, 5000)
    return Domain(lambda draw: (floats if draw.dtype.inexact else sums).draw(draw), edges=floats.edges)


read_exactly = ordinary.but(smooth=False)
"""Narrow floats that a kernel widens at once, so that their own rounding explains no error in its result."""
sum_scales = strictly(2e-4, 5e-4).because(reasons.SCALES)


def stored_as(x: Tensor, dtype: Any) -> Tensor:
    """`x` in a dtype that the API fixes, except in the float64 run that arbitrates."""
    return x if x.dtype == torch.float64 else x.to(dtype)


def computed_in(x: Tensor, compute_dtype: str) -> Any:
    return x.dtype if x.is_floating_point() else getattr(torch, option(_COMPUTE_DTYPES, compute_dtype))


def plus(x: Tensor, addend: Tensor) -> Tensor:
    return x if addend is None else x + addend


def times(x: Tensor, factor: Tensor) -> Tensor:
    return x if factor is None else x * factor


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return plus(widened(x) @ widened(weight), bias)


def swiglu(x: Tensor) -> Tensor:
    gate, value = x.unflatten(-1, (2, x.shape[-1] // 2)).unbind(-2)
    return F.silu(gate) * value


def activated(x: Tensor, activation: str) -> Tensor:
    if activation == "geglu":
        gate, value = x.unflatten(-1, (2, x.shape[-1] // 2)).unbind(-2)
        return F.gelu(gate) * value
    return option({"gelu": F.gelu, "relu": F.relu, "swiglu": swiglu}, activation)(x)


def normalised(
    x: Tensor, scale: Tensor, bias: Tensor, epsilon: float, centred: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    """Layer or RMS normalisation of the last axis, with each row's mean and inverse deviation."""
    if any(vector is not None and vector.numel() != x.shape[-1] for vector in (scale, bias)):
        raise ValueError("the scale and the bias must have one element for each that is normalised")
    x = widened(x)
    mean = x.mean(-1, keepdim=True)
    x = x - mean if centred else x
    inverse = (x.square().mean(-1, keepdim=True) + epsilon).rsqrt()
    scale, bias = (vector if vector is None else vector.flatten() for vector in (scale, bias))
    return plus(times(x * inverse, scale), bias), mean[..., 0].detach(), inverse[..., 0].detach()


def rotated(x: Tensor, cos: Tensor, sin: Tensor, adjacent: bool) -> Tensor:
    """Rotary embedding. An element is paired with its neighbour, or with the one half a row away."""
    half, axis = x.shape[-1] // 2, -1 if adjacent else -2
    first, second = x.unflatten(-1, (half, 2) if adjacent else (2, half)).unbind(axis)
    return x * cos + torch.stack((-second, first), axis).flatten(-2) * sin


def rotary_angles(positions: int, size: int, base: float) -> np.ndarray:
    """One for each position and each pair of elements."""
    return np.outer(np.arange(positions), float(base) ** (np.arange(0, size, 2) / -max(size, 1)))


def for_both_of_pair(angles: np.ndarray, adjacent: bool) -> np.ndarray:
    return angles.repeat(2, -1) if adjacent else np.concatenate([angles, angles], -1)


def causal_keys(queries: int, keys: int, shift: int = 0) -> Tensor:
    """True where the key is no later than the query's position plus `shift`."""
    return torch.arange(keys) <= torch.arange(queries)[:, None] + shift


def attention_scores(
    query: Tensor, key: Tensor, scale: float | None = None, mask: Tensor = None, allowed: Tensor = None
) -> Tensor:
    """Tensors are [..., heads, sequence, size]. Neighbouring query heads may share a key head."""
    scale = max(query.shape[-1], 1) ** -0.5 if scale is None else scale
    scores = (widened(query) * scale) @ for_each_head(widened(key), query).mT
    if mask is not None:
        mask = mask.expand(scores.shape)
        scores = scores + mask if mask.is_floating_point() else scores.masked_fill(mask == 0, -torch.inf)
    return scores if allowed is None else scores.masked_fill(~allowed, -torch.inf)


def attention_weights(
    query: Tensor, key: Tensor, scale: float | None = None, mask: Tensor = None, allowed: Tensor = None
) -> Tensor:
    """A query that is `allowed` no key has weights of zero."""
    if allowed is None or (seeing := allowed.any(-1, keepdim=True)).all():
        return attention_scores(query, key, scale, mask, allowed).softmax(-1)
    return attention_scores(query, key, scale, mask, allowed | ~seeing).softmax(-1) * seeing


def attend(probabilities: Tensor, value: Tensor) -> Tensor:
    return probabilities @ for_each_head(widened(value), probabilities).to(probabilities.dtype)


def for_each_head(shared: Tensor, like: Tensor) -> Tensor:
    heads, groups = like.shape[-3], shared.shape[-3]
    if heads == groups:
        return shared
    if not groups or heads % groups:
        raise ValueError(f"{heads} query heads cannot share {groups} key heads")
    return shared.repeat_interleave(heads // groups, -3)


def nearest_integers(
    exact: Tensor, low: float, high: float, to_even: bool, drawn: Tensor, slack: Tensor
) -> Tensor:
    """`exact` rounded and clipped. Within `slack` of a tie either side is right, and `drawn` says which."""

    def nearest(values: Tensor) -> Tensor:
        return (values.round() if to_even else (values.abs() + 0.5).floor().copysign(values)).clamp(low, high)

    if drawn is None:
        return nearest(exact)
    return drawn.to(exact.dtype).clamp(nearest(exact - slack), nearest(exact + slack))


def rounding_slack(exact: Tensor, dtype: Any) -> Tensor:
    """How far a kernel's few roundings to `dtype` may move a value, some of whose terms cancel."""
    size = exact.abs()
    return (size + size.mean()) * max(rounding_in(dtype), rounding_in(torch.float32))


def maybe_quantised(
    x: Tensor, dtype: Any, scale: float, round_type: int, high: float, low: float, got: Got
) -> Tensor:
    """An operator's first output: `x` in `dtype`, or quantised if there is a positive `scale`."""
    if scale <= 0:
        return stored_as(x, dtype)
    exact = x.detach() * (high * scale)
    if high == FLOAT8_LARGEST:
        return stored_as(exact.clamp(low, high), torch.float8_e4m3fn)
    drawn, slack = result_like(got, x.shape), rounding_slack(exact, dtype)
    return nearest_integers(exact, low, high, round_type == 0, drawn, slack).to(torch.int8)
