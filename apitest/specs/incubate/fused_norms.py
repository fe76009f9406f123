"""Normalisations that are fused with a bias, a residual or quantisation."""

import math
from typing import Any

from apitest.inputs.domains import ordinary, varied_scale
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import (
    FUSED,
    maybe_quantised,
    normalised,
    only_outputs,
    plus,
    unless_quantised,
)
from apitest.specs.helpers.hidden_masks import dropped_before_residual
from apitest.specs.helpers.randomness import drops, result_like
from apitest.specs.toolkit import Got, Tensor, api, floating, widened

_QUANTISABLE = {
    **dict.fromkeys(("x", "residual"), unless_quantised(varied_scale)),
    **dict.fromkeys(("norm_weight", "norm_bias", "bias"), unless_quantised(ordinary)),
}


def _summed_rows(x: Tensor, bias: Tensor, residual: Tensor, alpha: float, begin_norm_axis: int) -> Tensor:
    if residual is not None and residual.shape != x.shape:
        raise ValueError("residual must have the shape of x")
    if not -x.ndim <= begin_norm_axis < x.ndim:
        raise ValueError("begin_norm_axis is out of range")
    total = floating(widened(x))
    total = total if residual is None else total + alpha * widened(residual)
    rows = total.reshape(math.prod(x.shape[:begin_norm_axis]), math.prod(x.shape[begin_norm_axis:]))
    return rows if bias is None else rows + bias.flatten()


def _layer_norm_outputs(a: Any) -> tuple[bool, ...]:
    normalises = a.norm_weight is not None or a.norm_bias is not None
    return True, normalises and a.residual is not None, normalises, normalises


@api(
    FUSED + "fused_layer_norm",
    invoke=only_outputs(_layer_norm_outputs),
    **_QUANTISABLE,
)
def fused_layer_norm(
    x: Tensor,
    norm_weight: Tensor,
    norm_bias: Tensor,
    epsilon: float,
    residual_alpha: float,
    begin_norm_axis: int,
    bias: Tensor,
    residual: Tensor,
    quant_scale: float,
    quant_round_type: int,
    quant_max_bound: float,
    quant_min_bound: float,
    got: Got,
) -> list[Tensor]:
    if begin_norm_axis < 0:
        raise RuntimeError("the docstring gives a negative begin_norm_axis no meaning")
    total = _summed_rows(x, bias, residual, residual_alpha, begin_norm_axis)
    sums = [total.reshape(x.shape).to(x.dtype)]
    if norm_weight is None and norm_bias is None:
        return sums
    out, *statistics = normalised(total, norm_weight, norm_bias, epsilon)
    out = maybe_quantised(
        out.reshape(x.shape), x.dtype, quant_scale, quant_round_type, quant_max_bound, quant_min_bound, got
    )
    return [out, *(sums if residual is not None else ()), *statistics]


@api(
    FUSED + "fused_rms_norm",
    invoke=only_outputs(lambda a: (True, a.residual is not None)),
    **_QUANTISABLE,
)
def fused_rms_norm(
    x: Tensor,
    norm_weight: Tensor,
    norm_bias: Tensor,
    epsilon: float,
    begin_norm_axis: int,
    bias: Tensor,
    residual: Tensor,
    quant_scale: float,
    quant_round_type: int,
    quant_max_bound: float,
    quant_min_bound: float,
    got: Got,
) -> list[Tensor]:
    total = _summed_rows(x, bias, residual, 1, begin_norm_axis)
    out = normalised(total, norm_weight, norm_bias, epsilon, centred=False)[0].reshape(x.shape)
    out = maybe_quantised(out, x.dtype, quant_scale, quant_round_type, quant_max_bound, quant_min_bound, got)
    return [out] if residual is None else [out, total.reshape(x.shape).to(x.dtype)]


def _with_statistics(out: Tensor, statistics: list[Tensor], got: Got) -> list[Tensor]:
    """Paddle does not say whether it flattens the statistics of rows that span several axes."""
    flat = bool(got and got[-1] is not None and got[-1].ndim == 1)
    return [out, *(statistic.flatten() if flat else statistic for statistic in statistics)]


@api(FUSED + "fast_ln", x=varied_scale)
def fast_ln(x: Tensor, scale: Tensor, bias: Tensor, epsilon: float, got: Got) -> list[Tensor]:
    out, *statistics = normalised(x, scale, bias, epsilon)
    return _with_statistics(out.to(scale.dtype), statistics, got)


@api(FUSED + "fast_rms_norm", FUSED + "fused_rms_norm_ext", x=varied_scale)
def fast_rms_norm(x: Tensor, scale: Tensor, epsilon: float, got: Got) -> list[Tensor]:
    out, _, inverse = normalised(x, scale, None, epsilon, centred=False)
    return _with_statistics(out.to(scale.dtype), [inverse], got)


@api(
    FUSED + "fused_bias_dropout_residual_layer_norm",
    x=varied_scale,
    residual=varied_scale,
    nominal={"ln_epsilon": reasons.AN_EPSILON},
    random=drops("dropout_rate"),
)
def fused_bias_dropout_residual_layer_norm(
    x: Tensor,
    residual: Tensor,
    bias: Tensor,
    ln_scale: Tensor,
    ln_bias: Tensor,
    dropout_rate: float,
    ln_epsilon: float,
    training: bool,
    mode: str,
    got: Got = None,
) -> Tensor:
    total = dropped_before_residual(
        plus(widened(x), bias),
        residual,
        result_like(got, x.shape),
        dropout_rate,
        training,
        mode,
        (ln_scale, ln_bias),
    )
    return normalised(total, ln_scale, ln_bias, ln_epsilon)[0].to(x.dtype)
