"""Normalisation layers."""

import math
from typing import Any

from apitest.inputs.domains import between, derived, strictly, varied_scale
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.helpers.spatial import channels_first, in_format, padded, torch_overload
from apitest.specs.toolkit import F, Tensor, api, torch, widened

# Every second variance is small enough for epsilon to matter.
variances = derived(
    strictly(0.2, 4), lambda values, draw: values * 2.0 ** (draw.rng.permutation(draw.size) % 2 * 10 - 10)
).because("A variance is not negative.")


def _rows(x: Tensor, normalized_shape: Any) -> Tensor:
    """`x` with its normalised axes as one."""
    shape = tuple(listed(normalized_shape))
    if not shape or x.shape[-len(shape) :] != shape:
        raise ValueError(f"the shape {list(x.shape)} does not end in {list(shape)}")
    return widened(x).flatten(-len(shape))


def _flat(parameter: Tensor, like: Tensor) -> Tensor:
    return None if parameter is None else parameter.flatten().to(like.dtype)


@api("nn.functional.layer_norm", x=varied_scale)
def layer_norm(
    x: Tensor, normalized_shape: Any, weight: Tensor = None, bias: Tensor = None, epsilon: float = 1e-5
) -> Tensor:
    if x.dtype != torch.float64 and any(p is not None and p.dtype == torch.float64 for p in (weight, bias)):
        raise RuntimeError("float64 parameters need a float64 input")
    rows = _rows(x, normalized_shape)
    out = F.layer_norm(rows, rows.shape[-1:], _flat(weight, rows), _flat(bias, rows), epsilon)
    return out.reshape(x.shape).to(x.dtype)


@api("nn.functional.rms_norm", input=varied_scale)
def rms_norm(
    input: Tensor, normalized_shape: Any, weight: Tensor = None, eps: float = 1e-5
) -> tuple[Tensor, Tensor]:
    rows = _rows(input, normalized_shape)
    inverse = (rows.square().mean(-1, keepdim=True) + eps).rsqrt()
    out = rows * inverse if weight is None else rows * inverse * _flat(weight, rows)
    return out.reshape(input.shape).to(input.dtype), inverse.detach().flatten()


@api(
    "nn.functional.batch_norm",
    x=varied_scale,
    running_var=variances,
    mutates=("running_mean", "running_var"),
)
def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool,
    momentum: float,
    epsilon: float,
    data_format: str,
    use_global_stats: bool | None,
) -> Tensor:
    batch = channels_first(widened(x), data_format)
    if any(t is not None and t.shape != batch.shape[1:2] for t in (running_mean, running_var, weight, bias)):
        raise ValueError("the statistics, weight and bias need one value for each channel")
    from_batch = training if use_global_stats is None else not use_global_stats
    statistics = (None, None) if from_batch else (_flat(running_mean, batch), _flat(running_var, batch))
    out = torch.batch_norm(
        batch, _flat(weight, batch), _flat(bias, batch), *statistics, from_batch, 0.0, epsilon, False
    )
    if from_batch and x.numel():
        # Unlike torch, Paddle tracks the biased variance, and its momentum weighs the old value.
        others = (0, *range(2, x.ndim))
        mean, variance = batch.detach().mean(others), batch.detach().var(others, correction=0)
        running_mean.copy_(running_mean * momentum + mean * (1 - momentum))
        running_var.copy_(running_var * momentum + variance * (1 - momentum))
    return in_format(out, data_format).to(x.dtype)


def _by_groups(
    x: Tensor, groups: int | None, weight: Tensor, bias: Tensor, epsilon: float, data_format: str
) -> Tensor:
    """Without `groups`, each channel is a group."""
    batch = channels_first(widened(x), data_format)
    groups, channels = (batch.shape[1], 1) if groups is None else (groups, batch.shape[1] // groups)
    rows = batch.reshape(len(x), groups, channels * math.prod(batch.shape[2:]))
    out = F.layer_norm(rows, rows.shape[-1:], eps=epsilon).reshape(batch.shape)
    per_channel = (batch.shape[1], *[1] * (x.ndim - 2))
    out = out if weight is None else out * weight.reshape(per_channel)
    out = out if bias is None else out + bias.reshape(per_channel)
    return in_format(out, data_format).to(x.dtype)


@api(
    "nn.functional.group_norm",
    x=varied_scale,
    rebind=torch_overload(2, ("weight", "bias", "epsilon"), lambda third: not isinstance(third, float)),
)
def group_norm(
    x: Tensor, num_groups: int, epsilon: float, weight: Tensor, bias: Tensor, data_format: str
) -> Tensor:
    return _by_groups(x, num_groups, weight, bias, epsilon, data_format)


@api(
    "nn.functional.instance_norm",
    x=varied_scale,
    constants=dict.fromkeys(("running_mean", "running_var"), "The docstring calls it obsolete and unused."),
)
def instance_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    data_format: str,
) -> Tensor:
    """The running statistics and their settings are documented as obsolete, and have no effect."""
    return _by_groups(x, None, weight, bias, eps, data_format)


# At the default alpha, the neighbours of smaller values would hardly count.
@api("nn.functional.local_response_norm", x=between(-60, 80))
def local_response_norm(
    x: Tensor, size: int, alpha: float, beta: float, k: float, data_format: str
) -> Tensor:
    if x.ndim < 3:
        raise ValueError("x must have 3 or more dimensions")
    if not x.numel():
        return x.clone()
    batch = channels_first(widened(x), data_format).movedim(1, -1)
    energy = padded(batch.square(), [(size // 2, (size - 1) // 2)]).unfold(-1, size, 1).sum(-1)
    return in_format((batch / (k + alpha * energy) ** beta).movedim(-1, 1), data_format).to(x.dtype)


@api("nn.functional.normalize", x=varied_scale)
def normalize(x: Tensor, p: float, axis: int, epsilon: float) -> Tensor:
    wide = widened(x)
    return (wide / torch.linalg.vector_norm(wide, p, axis, keepdim=True).clamp(min=epsilon)).to(x.dtype)
