"""Fused linear layers and activations, and fused steps of backward passes."""

from typing import Any

from apitest.inputs.domains import below, moderate, nonzero, ordinary, probabilities, strictly
from apitest.inputs.draw import Slot
from apitest.specs.helpers import fused_parts as parts
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import (
    FUSED,
    activated,
    linear,
    maybe_quantised,
    plus,
    times,
    without_gradients,
)
from apitest.specs.helpers.randomness import dropout, drops, result_like
from apitest.specs.toolkit import F, Got, Tensor, api, floating, torch, widened


@api(FUSED + "fused_matmul_bias")
def fused_matmul_bias(x: Tensor, y: Tensor, bias: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    return fused_linear_activation(x, y, bias, transpose_x, transpose_y, None)


@api(FUSED + "fused_linear")
def fused_linear(x: Tensor, weight: Tensor, bias: Tensor, transpose_weight: bool) -> Tensor:
    return fused_linear_activation(x, weight, bias, False, transpose_weight, None)


@api(FUSED + "fused_linear_activation", y=parts.weights(lambda a: a.y.shape[-1 if a.trans_y else 0]))
def fused_linear_activation(
    x: Tensor, y: Tensor, bias: Tensor, trans_x: bool, trans_y: bool, activation: str | None
) -> Tensor:
    out = linear(x.mT if trans_x and x.ndim > 1 else x, y.mT if trans_y and y.ndim > 1 else y, bias)
    if activation == "gelu":
        out = F.gelu(out, approximate="tanh")  # The only GELU that cuBLASLt has.
    elif activation not in (None, "none"):
        out = activated(out, activation)
    return out.to(x.dtype)


@api(
    FUSED + "fused_bias_act",
    x=parts.or_integer_sums(parts.unless_quantised(ordinary)),
    bias=parts.unless_quantised(moderate),
    dequant_scales=parts.sum_scales,
    constants={"dequant_scales": reasons.A_SCALE},
    shift=strictly(-1, 1),
    smooth=strictly(0.2, 1.5),
    narrowed=reasons.NO_INTEGER_FOR_NAN,
)
def fused_bias_act(
    x: Tensor,
    bias: Tensor,
    dequant_scales: Tensor,
    shift: Tensor,
    smooth: Tensor,
    act_method: str,
    compute_dtype: str,
    quant_scale: float,
    quant_round_type: int,
    quant_max_bound: float,
    quant_min_bound: float,
    got: Got,
) -> Tensor:
    out = times(
        plus(activated(plus(times(floating(widened(x)), dequant_scales), bias), act_method), shift), smooth
    )
    dtype = parts.computed_in(x, compute_dtype)
    return maybe_quantised(out, dtype, quant_scale, quant_round_type, quant_max_bound, quant_min_bound, got)


@api(FUSED + "swiglu", "nn.functional.swiglu")
def swiglu(x: Tensor, y: Tensor) -> Tensor:
    if y is not None and y.shape != x.shape:
        raise ValueError("y must have the shape of x")
    return (parts.swiglu(widened(x)) if y is None else F.silu(widened(x)) * y).to(x.dtype)


def _unless_dropping(a: Any, slot: Slot) -> str:
    return "none" if drops("p")(a) else "all"


@api(
    FUSED + "fused_dropout_add",
    x=nonzero.but(edges=_unless_dropping),
    y=ordinary.but(edges=_unless_dropping, smooth=False),
    random=drops("p"),
    narrowed="On edge values the sum would not show which elements were dropped.",
)
def fused_dropout_add(x: Tensor, y: Tensor, p: float, training: bool, mode: str, got: Got) -> Tensor:
    result = result_like(got, x.shape) if training and 0 < p < 1 else None
    return (dropout(widened(x), None if result is None else result != y, p, training, mode) + y).to(x.dtype)


@without_gradients(
    reasons.IS_BACKWARD,
    FUSED + "cross_entropy_with_softmax_bwd_w_downcast",
    label=below(lambda a: a.softmax.shape[-1]),
    softmax=probabilities(),
)
def cross_entropy_with_softmax_bwd_w_downcast(label: Tensor, softmax: Tensor, loss_grad: Tensor) -> Tensor:
    label, loss_grad = (column.reshape(*softmax.shape[:-1], 1) for column in (label, loss_grad))
    is_target = torch.arange(softmax.shape[-1]) == label
    return parts.stored_as((widened(softmax) - is_target.float()) * loss_grad, torch.bfloat16)


@without_gradients(
    reasons.IS_BACKWARD,
    FUSED + "embedding_grad_add_to_",
    token_indices=below(lambda a: a.main_grad_.shape[0]),
    out_grad=parts.read_exactly,
    mutates=("main_grad_",),
)
def embedding_grad_add_to_(token_indices: Tensor, main_grad_: Tensor, out_grad: Tensor) -> Tensor:
    return main_grad_.index_add_(0, token_indices.flatten(), out_grad.flatten(0, -2).to(main_grad_.dtype))
