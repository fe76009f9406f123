"""Checks that a sample could have come from a distribution, and dropout in terms of the mask drawn."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from apitest.inputs.domains import nonzero
from apitest.specs.helpers.sample_pool import current_pool, describe_count, describe_sample
from apitest.specs.helpers.statistics import is_plausible_count, is_plausibly_uniform
from apitest.specs.toolkit import Tensor, Violation, is_required, require, torch

_LARGEST_SAMPLE = 2**18
_LONGEST_SEQUENCE = 2**11

droppable = nonzero.but(edges="scales").because("A zero or a NaN would hide what was drawn for its element.")


def is_plausible_share(mask: Tensor, p: float, what: str = "were set", is_main: bool = True) -> bool:
    """Whether each element of `mask` could have been set independently with probability `p`."""
    hits, trials = int(mask.count_nonzero()), mask.numel()
    if (pool := current_pool.get()) is None:
        return is_plausible_count(hits, trials, p)
    if is_required():
        pool.add_count(what, hits, trials, p, is_main)
    return True


def require_share(mask: Tensor, p: float, what: str, is_main: bool = True) -> None:
    """`what` follows "3 of 10" in the message. For `is_main`, see `Pool.add_count`."""
    if is_required() and not is_plausible_share(mask, p, what, is_main):
        raise Violation(describe_count(what, int(mask.count_nonzero()), mask.numel(), p))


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
    if not is_required():
        return
    start, chances = (tensor.reshape(-1).numpy(force=True) for tensor in (low, high - low))
    pool = current_pool.get()
    # Each value is spread over its whole chance, which makes even a discrete sample uniform.
    quantiles = start + chances * (pool.rng if pool else np.random.default_rng(0)).random(len(start))
    if pool:
        pool.add_quantiles(name, quantiles, chances)
    else:
        require(is_plausibly_uniform(quantiles), describe_sample(name, len(quantiles)))


def rounding_interval(stored: Tensor) -> tuple[Tensor, Tensor]:
    """In float64, the least and the largest number that round to each element."""
    values = stored.detach().double()
    if not stored.is_floating_point():
        return values, values
    # float64 cannot hold the midpoint of two of its neighbours.
    reach = 1.0 if stored.dtype == torch.float64 else 0.5
    low, high = (
        values.lerp(torch.nextafter(stored.detach(), torch.full_like(stored, end)).double(), reach)
        for end in (-math.inf, math.inf)
    )
    return low, high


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
        low, high = rounding_interval(values.to(sample.dtype))
    require_quantiles(cdf(low, *given), cdf(high, *given), name)


def require_categories(weights: Tensor, chosen: Tensor) -> None:
    """Each index in a row of `chosen` must be a draw in proportion to that row of `weights`."""
    weights = weights.detach().double()
    chances = weights / weights.sum(-1, keepdim=True)
    high = chances.cumsum(-1).gather(-1, chosen)
    require_quantiles(high - chances.gather(-1, chosen), high, "categorical")


def require_without_replacement(chosen: Tensor, count: int) -> None:
    """Each index in `chosen` must be a uniform draw from those below `count` that are left."""
    first = chosen[:_LONGEST_SEQUENCE]
    ranks = first - (first[:, None] > first).tril().sum(1)
    left = (count - torch.arange(len(first))).double()
    require_quantiles(ranks / left, (ranks + 1) / left, "uniform")


def require_subset(is_chosen: Tensor) -> None:
    """Every subset of that size must be equally likely, in whatever order it was returned."""
    if len(is_chosen):
        # A bias to one end, the likeliest fault, would be diluted among the other items.
        share = int(is_chosen.sum()) / len(is_chosen)
        require_share(is_chosen[:1], share, "first items were chosen", is_main=False)
        require_share(is_chosen[-1:], share, "last items were chosen", is_main=False)
    seen = is_chosen[:_LARGEST_SAMPLE].double()
    # An item is chosen with the chance of the places still open over the items still left.
    chances = (is_chosen.sum() - seen.cumsum(0) + seen) / (len(is_chosen) - torch.arange(len(seen)))
    require_quantiles(seen * (1 - chances), 1 - chances + seen * chances, "uniform")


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
    shows = torch.ones_like(kept) if shows is None else shows
    mask, shows = (flags.any(shared, keepdim=True) if shared else flags for flags in (kept, shows))
    if is_required():
        require_share(_shown(mask, shows), 1 - p, "units were kept")
        _require_independent(mask, shows, p)
    return mask


def _shown(flags: Tensor, shows: Tensor) -> Tensor:
    return flags if shows.all() else flags[shows]


def _require_independent(mask: Tensor, shows: Tensor, p: float) -> None:
    """Catches a mask that is wrongly shared along an axis."""
    for axis, size in enumerate(mask.shape):
        if size < 2:
            continue
        # So many pairs of neighbours are plenty. Each unit is in one pair at most.
        pairs = min(size // 2, _LARGEST_SAMPLE * size // mask.numel() + 1)
        units, seen = (flags.movedim(axis, 0)[: 2 * pairs] for flags in (mask, shows))
        alike = _shown(units[::2] == units[1::2], seen[::2] & seen[1::2])
        what = f"pairs of neighbours along axis {axis} were both kept or both dropped"
        require_share(alike, p**2 + (1 - p) ** 2, what, is_main=False)


def dropout(
    x: Tensor,
    kept: Tensor | None,
    p: float,
    training: bool = True,
    mode: str = "upscale_in_train",
    axes: Sequence[int] | None = None,
) -> Tensor:
    """Dropout of `x`. `kept` marks what Paddle kept, as `nonzero_in` does; with None, everything is."""
    if mode not in ("upscale_in_train", "downscale_in_infer"):
        raise ValueError(f"no dropout has the mode {mode!r}")
    if not 0 <= p <= 1:
        raise RuntimeError(f"no dropout has p = {p}")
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
