"""Checks that a sample could have come from a distribution, and dropout in terms of the mask drawn."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from apitest.inputs.domains import nonzero
from apitest.specs.helpers.statistics import is_plausible_count, is_plausibly_uniform
from apitest.specs.toolkit import Tensor, require, torch

_LARGEST_SAMPLE = 2**18

droppable = nonzero.but(edges="scales")
"""For the input of a dropout: a zero or a NaN would hide whether its element was dropped."""


def is_plausible_share(mask: Tensor, p: float) -> bool:
    """Whether each element of `mask` could have been set independently with probability `p`."""
    return is_plausible_count(int(mask.count_nonzero()), mask.numel(), p)


def _thinned(values: Any, shape: Sequence[int]) -> Tensor:
    """At most `_LARGEST_SAMPLE` elements, from all over the tensor, in float64."""
    if not torch.is_tensor(values):
        return torch.tensor(values, dtype=torch.float64)
    flat = values.detach().expand(shape).reshape(-1)
    step = len(flat) // _LARGEST_SAMPLE + 1
    # An odd step, since an even one would skip whole columns of most shapes.
    return flat[:: step if step % 2 else step + 1].double()


def require_quantiles(low: Tensor, high: Tensor, name: str) -> None:
    """`low` and `high` are, for each draw, the chances of a smaller value and of one that is no larger."""
    generator = torch.Generator(low.device).manual_seed(0)
    jitter = torch.rand(low.shape, generator=generator, dtype=low.dtype, device=low.device)
    require(
        is_plausibly_uniform((low + (high - low) * jitter).reshape(-1).cpu().numpy()),
        f"the {low.numel()} values examined do not follow the {name} distribution",
    )


def require_distribution(
    sample: Tensor, name: str, cdf: Callable[..., Tensor], *parameters: Any, discrete: bool = False
) -> None:
    """Hold `sample` to `cdf(value, *parameters)`. A parameter may be a tensor that broadcasts to it."""
    values = _thinned(sample, sample.shape)
    given = [_thinned(parameter, sample.shape) for parameter in parameters]
    if discrete:
        require((values == values.round()).all(), f"a draw from the {name} distribution is not whole")
        low, high = values - 1, values
    else:
        # A stored number stands for all that round to it.
        stored = values.to(sample.dtype)
        # float64 cannot hold the midpoint of two of its neighbours.
        reach = 1.0 if sample.dtype == torch.float64 else 0.5
        low, high = (
            values.lerp(torch.nextafter(stored, torch.full_like(stored, end)).double(), reach)
            for end in (-math.inf, math.inf)
        )
    require_quantiles(cdf(low, *given), cdf(high, *given), name)


def require_categories(weights: Tensor, chosen: Tensor) -> None:
    """Each index in a row of `chosen` must be a draw in proportion to that row of `weights`."""
    weights = weights.detach().double()
    chances = weights / weights.sum(-1, keepdim=True)
    high = chances.cumsum(-1).gather(-1, chosen)
    require_quantiles(high - chances.gather(-1, chosen), high, "categorical")


def require_within(sample: Tensor, low: float, high: float) -> None:
    """Both ends are allowed, as the sample's dtype rounds them."""
    if sample.numel():
        ends = torch.tensor([low, high], dtype=sample.dtype)
        least, most = sample.min(), sample.max()
        require(
            least >= ends[0] and most <= ends[1],
            f"the values run from {least.item()} to {most.item()}, outside [{low}, {high}]",
        )


def drops(*rates: str) -> Callable[[Any], bool]:
    """Whether a call drops anything, given the names of its dropout rates."""
    return lambda a: bool(getattr(a, "training", True)) and any(getattr(a, rate) != 0 for rate in rates)


def drawn_mask(kept: Tensor, p: float, axes: Sequence[int] | None = None, shows: Tensor = None) -> Tensor:
    """A dropout's mask, given the elements seen to be `kept`. It varies along `axes`, or along all.

    `shows` marks the elements whose fate can be seen. Inside a program, a dropout may be given zeros.
    """
    if not kept.numel():
        return kept
    shared = [] if axes is None else [axis for axis in range(kept.ndim) if axis not in axes]
    mask = seen = kept.any(shared, keepdim=True) if shared else kept
    if shows is not None and not shows.all():
        seen = mask[shows.any(shared, keepdim=True) if shared else shows]
    require(
        is_plausible_share(seen, 1 - p),
        f"{int(seen.count_nonzero())} of {seen.numel()} units were kept, which is far from 1 - p for p = {p}",
    )
    return mask


def dropout(
    x: Tensor,
    kept: Tensor | None,
    p: float,
    training: bool = True,
    mode: str = "upscale_in_train",
    axes: Sequence[int] | None = None,
) -> Tensor:
    """Dropout of `x`. `kept` marks what Paddle kept, as `nonzero_in` does; with None, everything is."""
    if not 0 <= p <= 1 or mode not in ("upscale_in_train", "downscale_in_infer"):
        raise ValueError(f"no dropout has p = {p} and mode = {mode!r}")
    if not training:
        return x if mode == "upscale_in_train" else x * (1 - p)
    if p == 1:
        return x * 0
    masked = x if kept is None or p == 0 else x * drawn_mask(kept, p, axes, x != 0)
    return masked / (1 - p) if mode == "upscale_in_train" else masked


def result_like(got: list[Any] | None, shape: Sequence[int]) -> Tensor | None:
    """Paddle's first output, unless it raised or gave another shape, which the comparison will report."""
    return got[0] if got and got[0] is not None and got[0].shape == tuple(shape) else None


def nonzero_in(got: list[Any] | None, x: Tensor) -> Tensor | None:
    """Which elements of `x`, drawn from `droppable`, Paddle's dropout kept."""
    result = result_like(got, x.shape)
    return None if result is None else result != 0
