"""Jacobians and Hessians.

A line cannot say how `ys` was computed from `xs`. So the tensors that it gives for `ys` serve as the
coefficients c of y[m] = s[m]^2 / 2, where s[m] is the sum of tanh(c[m] * x[n]) over all elements of `xs`
in the same sample. Paddle differentiates that; the references hold its derivatives in closed form.
"""

from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import moderate
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.toolkit import Tensor, api

_smooth = moderate.but(edges="none").because(
    "They are the arguments of a test function of ours, so edge values would test only that."
)


def _each(function: Callable[[Any], Any], tensors: Any) -> Any:
    return tuple(map(function, tensors)) if isinstance(tensors, list | tuple) else function(tensors)


def _samples(tensor: Any, batch_axis: int | None) -> Any:
    """As [batch, elements], in either framework."""
    if batch_axis not in (None, 0) or len(tensor.shape) > (1 if batch_axis is None else 2):
        raise ValueError("each sample must be a scalar or a vector, and the batch axis 0")
    return tensor.reshape([1 if batch_axis is None else tensor.shape[0], -1])


def _products(coefficients: Any, x: Any, batch_axis: int | None) -> Any:
    return _samples(coefficients, batch_axis).unsqueeze(2) * _samples(x, batch_axis).unsqueeze(1)


def _sums(coefficients: Any, xs: Any, batch_axis: int | None) -> Any:
    first, *others = (_products(coefficients, x, batch_axis).tanh().sum(2) for x in listed(xs))
    return sum(others, first)


def _evaluated(lazy: Any) -> Any:
    if isinstance(lazy, tuple):
        return _each(_evaluated, lazy)
    if not lazy.shape:
        # Paddle gives no public way to read a derivative of one scalar by another.
        return lazy._jacobian._evaluate(0).reshape([])
    return lazy[:] if len(lazy.shape) == 1 else lazy[(slice(None),) * len(lazy.shape)]


def _differentiate(function: Callable[..., Any], ys: Any, xs: Any, batch_axis: int | None = None) -> Any:
    for x in listed(xs):
        x.stop_gradient = False

    def computed(coefficients: Any) -> Any:
        sums = _sums(coefficients, xs, batch_axis)
        return (sums * sums * 0.5).reshape(coefficients.shape)

    return _evaluated(function(_each(computed, ys), xs, batch_axis))


def _slopes(coefficients: Tensor, x: Tensor, batch_axis: int | None) -> Tensor:
    """The derivative of s[m] by x[n]."""
    return (
        _samples(coefficients, batch_axis)[..., None] / _products(coefficients, x, batch_axis).cosh().square()
    )


def _shaped(matrices: Tensor, rows: Tensor, columns: Tensor, batch_axis: int | None) -> Tensor:
    return matrices.reshape((*rows.shape, *columns.shape[batch_axis is not None :]))


@api("autograd.jacobian", ys=_smooth, xs=_smooth, invoke=_differentiate)
def jacobian(ys: Any, xs: Any, batch_axis: int | None) -> Any:
    def block(y: Tensor, x: Tensor) -> Tensor:
        return _shaped(_sums(y, xs, batch_axis)[..., None] * _slopes(y, x, batch_axis), y, x, batch_axis)

    return _each(lambda y: _each(lambda x: block(y, x), xs), ys)


@api("autograd.hessian", ys=_smooth, xs=_smooth, invoke=_differentiate)
def hessian(ys: Tensor, xs: Any, batch_axis: int | None) -> Any:
    coefficients = _samples(ys, batch_axis)
    if coefficients.shape[1] != 1:
        raise ValueError("ys must have one element for each sample")

    def block(row: Tensor, column: Tensor) -> Tensor:
        matrices = _slopes(ys, row, batch_axis).mT * _slopes(ys, column, batch_axis)
        if row is column:
            bend = -2 * coefficients * _products(ys, row, batch_axis)[:, 0].tanh()
            curvature = bend * _slopes(ys, row, batch_axis)[:, 0]
            matrices = matrices + (_sums(ys, xs, batch_axis) * curvature).diag_embed()
        return _shaped(matrices, row, column, batch_axis)

    return _each(lambda row: _each(lambda column: block(row, column), xs), xs)
