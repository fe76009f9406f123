"""Diagonals and triangles of matrices."""

from typing import Any

from apitest.specs.helpers.shape_arguments import filler
from apitest.specs.toolkit import Tensor, api, torch


@api("diag", exact=True)
def diag(x: Tensor, offset: int, padding_value: float) -> Tensor:
    if x.ndim == 2:
        return x.diagonal(offset)
    side = x.numel() + abs(offset)
    padding = filler(padding_value, x).repeat(side, side)
    return padding.diagonal_scatter(x.reshape(1) if x.ndim == 0 else x, offset)


@api("diagflat", exact=True)
def diagflat(x: Tensor, offset: int) -> Tensor:
    return x.diagflat(offset)


@api("diag_embed", "nn.functional.diag_embed", exact=True)
def diag_embed(input: Tensor, offset: int, dim1: int, dim2: int) -> Tensor:
    return input.diag_embed(offset, dim1, dim2)


@api("diagonal", exact=True)
def diagonal(x: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    return x.diagonal(offset, axis1, axis2)


@api("tril", exact=True)
def tril(x: Tensor, diagonal: int) -> Tensor:
    return x.tril(diagonal)


@api("triu", exact=True)
def triu(x: Tensor, diagonal: int) -> Tensor:
    return x.triu(diagonal)


@api("Tensor.fill_diagonal_", exact=True)
def fill_diagonal_(x: Tensor, value: Any, offset: int, wrap: bool) -> Tensor:
    if x.ndim < 2 or (x.ndim > 2 and len(set(x.shape)) > 1):
        raise ValueError("x must be a matrix, or have more axes that are all of one size")
    rows = torch.arange(x.shape[0])
    # A wrapped diagonal starts again after one empty row.
    turn = rows % (x.shape[-1] + 1) if wrap else rows
    columns = turn + offset
    inside = (columns >= 0) & (columns < x.shape[-1])
    return x.index_put((*[rows[inside]] * (x.ndim - 1), columns[inside]), filler(value, x))


@api("diagonal_scatter", exact=True)
def diagonal_scatter(x: Tensor, y: Tensor, offset: int, axis1: int, axis2: int) -> Tensor:
    return x.diagonal_scatter(y, offset, axis1, axis2)


@api("Tensor.fill_diagonal_tensor", exact=True)
def fill_diagonal_tensor(x: Tensor, y: Tensor, offset: int, dim1: int, dim2: int) -> Tensor:
    return x.diagonal_scatter(y, offset, dim1, dim2)
