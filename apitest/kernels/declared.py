"""The declarations of our own kernels."""

import math
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from apitest import kernels
from apitest.config.call import TensorSpec
from apitest.inputs.domains import varied_scale
from apitest.kernels.contracts import FLOAT_DTYPES
from apitest.kernels.declaration import ModuleFrom, Unsupported, kernel
from apitest.specs.helpers import reasons
from apitest.specs.registry import Spec

BUILT_IN: dict[str, Spec] = {}
_declare = partial(kernel, table=BUILT_IN)


def _is_valid_norm(a: Any) -> bool:
    x, residual = a.x, getattr(a, "residual", a.x)
    parameters = [p for p in (a.weight, getattr(a, "bias", None)) if p is not None]
    return (
        x.dtype.name in ("float32", "float16", "bfloat16")
        and x.ndim > 0
        and 0 <= a.eps < math.inf
        and (residual.shape, residual.dtype) == (x.shape, x.dtype)
        and all(p.shape == x.shape[-1:] and p.dtype.name in (x.dtype.name, "float32") for p in parameters)
    )


_INVALID_INPUT = {
    "an integer x": lambda a: {"x": a.x.int()},
    "an x with no axis": lambda a: {"x": a.x.new_ones(())},
}
_INVALID_NORM = _INVALID_INPUT | {
    "a weight of another length": lambda a: {"weight": a.x.new_ones(a.x.shape[-1] + 1)},
    "a negative eps": lambda a: {"eps": -1.0},
}
_INVALID_RESIDUAL = {"a residual of another shape": lambda a: {"residual": a.residual[None]}}
_NORM: dict[str, Any] = {"x": varied_scale, "valid": _is_valid_norm}


def _paddle_layer_norm(
    x: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    epsilon: float = 1e-5,
    name: str | None = None,
) -> Tensor:
    shape = (normalized_shape,) if isinstance(normalized_shape, int) else tuple(normalized_shape)
    if not shape or x.shape[-len(shape) :] != shape:
        raise ValueError(f"normalized_shape {list(shape)} is not the end of x's shape {list(x.shape)}")
    given = [parameter for parameter in (weight, bias) if parameter is not None]
    if x.dtype not in FLOAT_DTYPES or any(p.dtype not in (x.dtype, torch.float32) for p in given):
        raise Unsupported("the Triton layer norm has no kernel for these dtypes")
    weight, bias = (None if p is None else p.flatten() for p in (weight, bias))
    return kernels.layer_norm(x.flatten(-len(shape)), weight, bias, epsilon).view(x.shape)


@_declare(
    "apitest.kernels.layer_norm",
    kernels.layer_norm,
    invalid=_INVALID_NORM,
    stands_in_for={"paddle.nn.functional.layer_norm": _paddle_layer_norm},
    **_NORM,
)
def layer_norm(
    x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    if all(p is None or p.dtype == x.dtype for p in (weight, bias)):
        return F.layer_norm(x, x.shape[-1:], weight, bias, eps)
    weight, bias = (None if p is None else p.float() for p in (weight, bias))
    return layer_norm(x.float(), weight, bias, eps).to(x.dtype)


@_declare("apitest.kernels.rms_norm", kernels.rms_norm, invalid=_INVALID_NORM, **_NORM)
@_declare(
    "apitest.kernels.RMSNorm",
    ModuleFrom(lambda weight, eps: kernels.RMSNorm(weight.size, eps)),
    invalid=_INVALID_INPUT,
    **_NORM,
)
def rms_norm(x: Tensor, weight: Tensor | None = None, eps: float = 1e-6) -> Tensor:
    if weight is None or weight.dtype == x.dtype:
        return F.rms_norm(x, x.shape[-1:], weight, eps)
    return rms_norm(x.float(), weight, eps).to(x.dtype)


@_declare(
    "apitest.kernels.fused_add_rms_norm",
    kernels.fused_add_rms_norm,
    residual=varied_scale,
    invalid=_INVALID_NORM | _INVALID_RESIDUAL,
    **_NORM,
)
@_declare(
    "apitest.kernels.FusedAddRMSNorm",
    ModuleFrom(lambda weight, eps: kernels.FusedAddRMSNorm(weight.size, eps)),
    residual=varied_scale,
    invalid=_INVALID_INPUT | _INVALID_RESIDUAL,
    **_NORM,
)
def fused_add_rms_norm(
    x: Tensor, residual: Tensor, weight: Tensor | None = None, eps: float = 1e-6
) -> tuple[Tensor, Tensor]:
    total = x + residual
    return rms_norm(total, weight, eps), total


def _is_valid_engram(a: Any) -> bool:
    partials, *others = tensors = list(vars(a).values())
    return (
        [tensor.dtype.name for tensor in tensors] == ["float32", "bfloat16", "bfloat16", "float32", "float32"]
        and partials.ndim == 3
        and partials.shape[0] >= 1
        and partials.shape[1] == 4
        and partials.shape[2] % 256 == 0
        and all(tensor.shape == partials.shape[1:] for tensor in others)
        and all(_is_contiguous(tensor.spec) for tensor in tensors)
    )


def _is_contiguous(spec: TensorSpec) -> bool:
    if spec.strides is None:
        return spec.contiguous or not spec.size
    return torch.empty_strided(spec.shape, spec.strides, device="meta").is_contiguous()


@_declare(
    "apitest.kernels.engram_grad_w_reduce",
    kernels.engram_grad_w_reduce,
    mutates=("grad_weight_hidden", "grad_weight_embed"),
    constants=dict.fromkeys(("grad_w_partial", "weight_hidden", "weight_embed"), reasons.IS_BACKWARD),
    valid=_is_valid_engram,
    invalid={
        "no partials": lambda a: {"grad_w_partial": a.grad_w_partial[:0]},
        "partials of rank 2": lambda a: {"grad_w_partial": a.grad_w_partial[0]},
        "3 branches": lambda a: {name: t[..., :3, :].contiguous() for name, t in vars(a).items()},
        "a hidden size of 255": lambda a: {
            name: t.new_ones(*t.shape[:-1], 255) for name, t in vars(a).items()
        },
        "a float32 weight": lambda a: {"weight_embed": a.weight_embed.float()},
        "a bfloat16 gradient": lambda a: {"grad_weight_hidden": a.grad_weight_hidden.bfloat16()},
        "a weight of another shape": lambda a: {"weight_hidden": a.weight_hidden[:2]},
        "a gradient that is not contiguous": lambda a: {
            "grad_weight_embed": a.grad_weight_embed.mT.contiguous().mT
        },
        "one buffer for both gradients": lambda a: {"grad_weight_embed": a.grad_weight_hidden},
    },
)
def engram_grad_w_reduce(
    grad_w_partial: Tensor,
    weight_hidden: Tensor,
    weight_embed: Tensor,
    grad_weight_hidden: Tensor,
    grad_weight_embed: Tensor,
) -> None:
    total = grad_w_partial.sum(0)
    grad_weight_hidden += total * weight_embed
    grad_weight_embed += total * weight_hidden
