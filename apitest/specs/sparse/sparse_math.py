"""Arithmetic, products and rearrangement of sparse tensors."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import between, mostly, nonzero, ordinary, positive
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.reducing import axes_of, cast, with_nans
from apitest.specs.helpers.sparse_patterns import (
    any_layout,
    coin,
    coo,
    csr,
    either,
    facing_gaps,
    only,
    pattern,
    sites,
    sparse,
    stored,
)
from apitest.specs.linalg.singular_values import pca_lowrank
from apitest.specs.registry import SPECS
from apitest.specs.tensor.unary import unit_interval
from apitest.specs.toolkit import Got, Tensor, api, floating, torch


def _of_stored_values(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(torch, name)(stored(x))


for _name, _base in {
    **dict.fromkeys(("sin", "tan", "atan", "sinh", "tanh", "asinh", "expm1"), ordinary),
    **dict.fromkeys(("abs", "neg", "square", "deg2rad", "rad2deg"), ordinary),
    **dict.fromkeys(("asin", "atanh"), unit_interval),
    "sqrt": mostly(0.01, 8, outside=(-1.5,)),
    "log1p": mostly(-0.95, 8, outside=(-1.5,)),
    "isnan": with_nans,
}.items():
    api(f"sparse.{_name}", x=sparse(base=_base))(_of_stored_values(_name))


def _bases(draw: Draw) -> Any:
    return (ordinary if float(draw.args.factor).is_integer() else positive).draw(draw)


@api("sparse.pow", x=sparse(base=ordinary.but(draw=_bases)))
def power(x: Tensor, factor: float) -> Tensor:
    return only(pattern(x), stored(x) ** torch.full_like(floating(x), factor)).to(x.dtype)


@api("sparse.cast", x=sparse(), exact=True)
def sparse_cast(x: Tensor, index_dtype: Any, value_dtype: Any) -> Tensor:
    return cast(stored(x), getattr(torch, value_dtype) if isinstance(value_dtype, str) else value_dtype)


def _is_bias(x: Any, y: Any) -> bool:
    return x.ndim > 1 and getattr(y, "ndim", 0) == 1


def _summand_layout(draw: Draw) -> str | None:
    """A vector added to a tensor is a dense bias for its channels, as in a sparse convolution."""
    if _is_bias(draw.args.x, draw.args.y):
        return "coo_channels" if draw.slot.param == "x" else None
    return any_layout(draw)


def _elementwise(combine: Callable[[Any, Any], Tensor], x: Tensor, y: Any) -> Tensor:
    if not torch.is_tensor(y):
        return only(pattern(x), combine(stored(x), y)).to(x.dtype)
    if x.shape != y.shape:
        raise ValueError("sparse tensors do not broadcast")
    return combine(stored(x), stored(y))


@api("sparse.add", x=sparse(_summand_layout), y=sparse(_summand_layout))
def add(x: Tensor, y: Tensor) -> Tensor:
    return only(sites(x), x + y) if _is_bias(x, y) else _elementwise(operator.add, x, y)


@api("sparse.subtract", x=sparse(), y=sparse())
def subtract(x: Tensor, y: Tensor) -> Tensor:
    return _elementwise(operator.sub, x, y)


@api("sparse.multiply", x=sparse(), y=sparse())
def multiply(x: Tensor, y: Any) -> Tensor:
    return _elementwise(operator.mul, x, y)


# Every divisor is stored, since a missing one is a division by zero.
_divisors = nonzero.but(sparse=any_layout)


@api("sparse.divide", x=sparse(), y=_divisors)
def divide(x: Tensor, y: Any) -> Tensor:
    return _elementwise(operator.truediv, floating(x), y)


def _second_factor_layout(draw: Draw) -> str | None:
    return any_layout(draw) if coin(draw, 1) else None


def _product(x: Tensor, y: Tensor) -> Tensor:
    if x.ndim < 2 or x.shape[:-2] != y.shape[:-2] or x.ndim != y.ndim:
        raise ValueError("sparse products take matrices, and do not broadcast")
    return x @ y


# Where it is dense it holds no zeros, so that `stored` leaves all of its gradient.
_second_factor = sparse(_second_factor_layout, facing_gaps)


@api("sparse.matmul", x=sparse(base=facing_gaps), y=_second_factor)
def matmul(x: Tensor, y: Tensor) -> Tensor:
    return _product(stored(x), stored(y))


@api("sparse.addmm", input=_second_factor, x=sparse(base=facing_gaps), y=_second_factor)
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float, alpha: float) -> Tensor:
    return beta * stored(input) + alpha * matmul(x, y)


@api("sparse.mv", x=sparse(), vec=facing_gaps)
def mv(x: Tensor, vec: Tensor) -> Tensor:
    return stored(x).mv(vec)


@api("sparse.masked_matmul", mask=sparse(csr))
def masked_matmul(x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
    return mask_as(_product(x, y), mask)


@api("sparse.mask_as", mask=sparse(base=between(1, 9)), exact=True)
def mask_as(x: Tensor, mask: Tensor) -> Tensor:
    if x.shape != mask.shape:
        raise ValueError("x and mask must have the same shape")
    return only(pattern(mask), x)


def _few_columns(draw: Draw) -> np.ndarray:
    """Of rank `q`, centred or not, so that the randomised algorithm is exact."""
    values = np.atleast_2d(ordinary.draw(draw))
    kept = min(6, *values.shape[-2:]) if draw.args.q is None else draw.args.q
    values[..., draw.rng.permutation(values.shape[-1])[max(kept, 0) :]] = 0
    return values


@api(
    "sparse.pca_lowrank",
    x=Domain(_few_columns, sparse=coo),
    random=True,
    upstream=SPECS["paddle.linalg.pca_lowrank"].upstream,
    narrowed="The algorithm is exact only where x has rank q.",
)
def sparse_pca_lowrank(x: Tensor, q: int | None, center: bool, niter: int, got: Got) -> Any:
    return pca_lowrank(stored(x), q, center, niter, got)


# A CSR tensor has two or three dimensions, and is summed only as a whole or by rows.
@api("sparse.sum", x=sparse(either(lambda a: a.keepdim and a.axis in (None, -1))))
def total(x: Tensor, axis: Any, dtype: Any, keepdim: bool) -> Tensor:
    # No sparse tensor is 0-D.
    return torch.atleast_1d(stored(x).sum(axes_of(axis, x.ndim), keepdim, dtype=dtype))


@api("sparse.transpose", x=sparse(), exact=True)
def transpose(x: Tensor, perm: list[int]) -> Tensor:
    return stored(x).permute(perm)


@api(
    "sparse.reshape",
    x=sparse(either(lambda a: isinstance(a.shape, list | tuple) and 1 < len(a.shape) < 4)),
    exact=True,
)
def reshape(x: Tensor, shape: list[int]) -> Tensor:
    return stored(x).reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


@api("sparse.slice", x=sparse(), exact=True)
def sparse_slice(x: Tensor, axes: list[int], starts: list[int], ends: list[int]) -> Tensor:
    index = [slice(None)] * x.ndim
    for axis, start, end in zip(axes, starts, ends, strict=True):
        index[axis] = slice(start, end)
    return stored(x)[tuple(index)]
