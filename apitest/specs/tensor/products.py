"""Products of vectors, matrices and tensors."""

from typing import Any

import numpy as np

from apitest.inputs.domains import between, derived, moderate
from apitest.inputs.draw import Domain, Draw
from apitest.specs.toolkit import F, Tensor, api, is_inexact, option, torch

_FIRST_AXIS_OF_THREE = 9
# A kernel multiplies 8-bit floats exactly, so their coarse rounding excuses nothing.
_fp8_values = moderate.but(smooth=False)


def _promoted(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Products convert a real operand to meet a complex one, and no other."""
    if x.dtype == y.dtype or not (x.is_complex() or y.is_complex()):
        return x, y
    dtype = torch.promote_types(x.dtype, y.dtype)
    return x.to(dtype), y.to(dtype)


@api("matmul", "linalg.matmul", "Tensor.__matmul__", "_C_ops.matmul", own_signature=True)
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    x, y = _promoted(x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y)
    if x.dtype == torch.int8:
        x, y = x.int(), y.int()
    return x @ y


@api("Tensor.__rmatmul__")
def rmatmul(x: Tensor, y: Tensor) -> Tensor:
    return matmul(y, x)


@api("mm")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    return matmul(input, mat2)


@api("bmm")
def bmm(x: Tensor, y: Tensor) -> Tensor:
    return torch.bmm(x, y)


@api("mv")
def mv(x: Tensor, vec: Tensor) -> Tensor:
    return torch.mv(x, vec)


@api("dot")
def dot(x: Tensor, y: Tensor) -> Tensor:
    if x.shape != y.shape or x.ndim not in (1, 2):
        raise ValueError("dot takes two vectors, or two batches of vectors, of one shape")
    return (x * y).sum(-1, dtype=x.dtype)


@api("vecdot")
def vecdot(x: Tensor, y: Tensor, axis: int) -> Tensor:
    return (x.conj() * y).sum(axis)


@api("inner")
def inner(x: Tensor, y: Tensor) -> Tensor:
    return torch.inner(*_promoted(x, y))


@api("outer")
def outer(x: Tensor, y: Tensor) -> Tensor:
    return torch.outer(x.flatten(), y.flatten())


@api("addmm")
def addmm(input: Tensor, x: Tensor, y: Tensor, beta: float, alpha: float) -> Tensor:
    return torch.addmm(input, x, y, beta=beta, alpha=alpha)


@api("baddbmm")
def baddbmm(input: Tensor, x: Tensor, y: Tensor, beta: float, alpha: float) -> Tensor:
    return torch.baddbmm(input, x, y, beta=beta, alpha=alpha)


@api("kron")
def kron(x: Tensor, y: Tensor) -> Tensor:
    return torch.kron(x, y)


@api("cross")
def cross(x: Tensor, y: Tensor, axis: int | None) -> Tensor:
    if x.shape != y.shape:
        raise ValueError("cross takes tensors of one shape")
    return torch.linalg.cross(x, y, dim=x.shape.index(3) if axis in (None, _FIRST_AXIS_OF_THREE) else axis)


@api("einsum")
def einsum(equation: str, *operands: Tensor) -> Tensor:
    result = torch.einsum(equation.lower().replace(" ", ""), *operands)
    # torch widens integers where it sums over a label of one operand.
    return result if is_inexact(result) else result.to(operands[0].dtype)


def _leading_axes(draw: Draw) -> np.ndarray:
    return np.broadcast_to(np.arange(draw.shape[-1]), draw.shape) if draw.ndim else np.array(0)


def _contracted_axes(x: Tensor, axes: Any) -> tuple[list[int], list[int]]:
    if isinstance(axes, int):
        if axes < 0:
            raise ValueError("the number of axes must not be negative")
        return list(range(x.ndim - axes, x.ndim)), list(range(axes))
    axes = axes.tolist() if torch.is_tensor(axes) else axes
    if not axes or isinstance(axes[0], int):
        return list(axes), list(axes)
    first, second, *_ = [[int(axis) for axis in item] for item in [*axes, ()]]
    # The shorter list is completed from the longer.
    return [*first, *second[len(first) :]], [*second, *first[len(second) :]]


@api("tensordot", axes=Domain(_leading_axes, smooth=False))
def tensordot(x: Tensor, y: Tensor, axes: Any) -> Tensor:
    return torch.tensordot(x, y, _contracted_axes(x, axes))


@api("linalg.multi_dot")
def multi_dot(x: list[Tensor]) -> Tensor:
    return torch.linalg.multi_dot(x)


def _with_finite_powers(values: np.ndarray, draw: Draw) -> np.ndarray:
    columns = draw.size if draw.args.n is None else draw.args.n
    if not draw.dtype.inexact:
        return values
    return values if columns <= 12 else values / np.abs(values).max() * 2 ** (12 / columns)


@api("vander", x=derived(between(-3, 4), _with_finite_powers))
def vander(x: Tensor, n: int | None, increasing: bool) -> Tensor:
    if x.ndim != 1:
        raise ValueError("vander takes a vector")
    n = len(x) if n is None else n
    factors = torch.where(torch.arange(n) > 0, x[:, None], 1)
    powers = factors.cumprod(1, dtype=x.dtype)
    return powers if increasing else powers.flip(1)


@api("linalg.fp8_fp8_half_gemm_fused", x=_fp8_values, y=_fp8_values)
def fp8_gemm(
    x: Tensor,
    y: Tensor,
    transpose_x: bool,
    transpose_y: bool,
    bias: Tensor | None,
    scale: float,
    output_dtype: str,
    act: str,
) -> Tensor:
    product = scale * matmul(x.float(), y.float(), transpose_x, transpose_y)
    activation = option({"identity": torch.clone, "relu": F.relu, "gelu": F.gelu}, act)
    return activation(product if bias is None else product + bias).to(getattr(torch, output_dtype))
