"""What training does to weights and gradients outside autograd: overwriting them, and clipping them."""

import importlib
from collections.abc import Callable
from typing import Any

from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.toolkit import Tensor, api, torch

OVERWRITES_A_LEAF = "It sets the stored value of a parameter, which stays a leaf of the graph."


@api("Tensor.set_value", mutates=("x",), constants={"value": OVERWRITES_A_LEAF}, exact=True)
def set_value(x: Tensor, value: Tensor) -> None:
    if x.shape != value.shape:
        raise ValueError("the new value must have the tensor's shape")
    copy_(x, value)


@api("Tensor.copy_", mutates=("x",), exact=True)
def copy_(x: Tensor, other: Tensor, blocking: bool = True) -> Tensor:
    if x.dtype != other.dtype:
        raise TypeError("the new value must have the tensor's dtype")
    x.data = torch.empty_like(other)
    return x.copy_(other)


def _with_tensors_as_gradients(
    function: Callable[..., Any], parameters: Any, *args: Any, **kwargs: Any
) -> Any:
    """A line cannot give a parameter a gradient, so its tensors stand for the gradients."""
    paddle = importlib.import_module("paddle")
    if not paddle.in_dynamic_mode():
        return function(parameters, *args, **kwargs)
    gradients = listed(parameters)
    holders = [paddle.zeros_like(gradient) for gradient in gradients]
    for holder, gradient in zip(holders, gradients):
        holder.stop_gradient = False
        holder.backward(gradient.clone())
    result = function(holders if isinstance(parameters, list | tuple) else holders[0], *args, **kwargs)
    for holder, gradient in zip(holders, gradients):
        paddle.assign(holder.grad, gradient)
    return result


_CLIPS: dict[str, Any] = {"mutates": ("parameters",), "invoke": _with_tensors_as_gradients}


@api("nn.utils.clip_grad_norm_", **_CLIPS)
def clip_grad_norm_(parameters: Any, max_norm: float, norm_type: float, error_if_nonfinite: bool) -> Tensor:
    gradients = listed(parameters)
    norm = torch.linalg.vector_norm(torch.cat([gradient.flatten() for gradient in gradients]), norm_type)
    if error_if_nonfinite and not norm.isfinite():
        raise RuntimeError("error_if_nonfinite asks for an error, since the norm is not finite")
    for gradient in gradients:
        gradient *= torch.where(norm <= max_norm, 1, max_norm / norm)
    return norm


@api("nn.utils.clip_grad_value_", **_CLIPS)
def clip_grad_value_(parameters: Any, clip_value: float) -> None:
    for gradient in listed(parameters):
        gradient.clamp_(-clip_value, clip_value)
