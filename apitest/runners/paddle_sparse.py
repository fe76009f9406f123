"""Sparse tensors, from and to the dense arrays that stand for them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle

from apitest.core.tensors import HostTensor

Upload = Callable[[np.ndarray], Any]
"""Makes a dense Paddle tensor of stored values, in the sparse tensor's dtype and place."""


def to_sparse(tensor: HostTensor, upload: Upload) -> Any:
    dense = tensor.values
    stored = tensor.stored()[..., 0] if tensor.sparse == "coo_channels" else tensor.stored()
    indices, values = np.argwhere(stored).T, dense[stored]
    if tensor.sparse == "csr":
        crows = np.zeros((*stored.shape[:-2], stored.shape[-2] + 1), np.int64)
        crows[..., 1:] = stored.sum(-1).cumsum(-1)
        return _csr(crows.reshape(-1), indices[-1], upload(values), dense.shape)
    if tensor.sparse == "coo_uncoalesced":
        indices, values = _uncoalesced(indices, values)
    return _coo(indices, upload(values), dense.shape)


def _uncoalesced(indices: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In descending order, and then half of the entries again. Each pair adds up exactly."""
    values, parts = values.copy(), values[::2].copy()
    if values.dtype.kind in "fc":
        # Halving is exact, except near the smallest number.
        parts = np.where(np.isfinite(parts) & (np.abs(parts) > 2.0**-10), parts / 2, 0)
        parts[values[::2] == 0] = -0.0
    elif values.dtype.kind != "b":
        parts //= 2
    if values.dtype.kind != "b":
        np.subtract(values[::2], parts, out=values[::2], where=parts != 0)
    return np.concatenate([indices[:, ::-1], indices[:, ::2]], 1), np.concatenate([values[::-1], parts])


# The public constructors run kernels of their own to check the indices, and refuse empty ones.
def _coo(indices: np.ndarray, values: Any, shape: Any) -> Any:
    indices = paddle.to_tensor(np.ascontiguousarray(indices), place=values.place)
    return paddle.base.core.eager.sparse_coo_tensor(indices, values, list(shape), True)


def _csr(crows: np.ndarray, cols: np.ndarray, values: Any, shape: Any) -> Any:
    crows, cols = (paddle.to_tensor(np.ascontiguousarray(part), place=values.place) for part in (crows, cols))
    return paddle.base.core.eager.sparse_csr_tensor(crows, cols, values, list(shape), True)


def _coordinates(tensor: Any) -> tuple[np.ndarray, ...]:
    """Of each stored value, one array for each sparse dimension."""
    shape = tuple(tensor.shape)
    if tensor.is_sparse_coo():
        coordinates = tuple(np.atleast_2d(tensor.indices().numpy()))
    else:
        crows = tensor.crows().numpy().reshape(-1, shape[-2] + 1)
        counts = np.diff(crows).reshape(-1)
        if crows[:, 0].any() or (counts < 0).any() or counts.sum() != tensor.nnz():
            raise ValueError(
                f"Paddle returned a CSR tensor whose crows do not count its {tensor.nnz()} values"
            )
        rows = np.repeat(np.arange(counts.size), counts)
        coordinates = (*np.unravel_index(rows, shape[:-1]), tensor.cols().numpy())
    if any(((index < 0) | (index >= size)).any() for index, size in zip(coordinates, shape)):
        raise ValueError(f"Paddle returned a sparse tensor with an index outside its shape {list(shape)}")
    return coordinates


def from_sparse(tensor: Any, download: Callable[[Any], HostTensor]) -> HostTensor:
    tensor = tensor.detach()
    stored = download(tensor.values())
    dense = np.zeros(tuple(tensor.shape), stored.values.dtype)
    if stored.values.size and not dense.ndim:
        dense[...] = stored.values.item(0)
    elif stored.values.size:
        coordinates = _coordinates(tensor)
        # Only -0.0 leaves whatever is added to it as it is.
        dense[coordinates] = -dense[coordinates] if stored.dtype.inexact else 0
        np.add.at(dense, coordinates, stored.values.reshape(-1, *dense.shape[len(coordinates) :]))
    layout = "csr" if tensor.is_sparse_csr() else "coo_channels" if stored.values.ndim > 1 else "coo"
    return HostTensor(dense, stored.dtype, sparse=layout)


def on_pattern_of(tensor: Any, dense: np.ndarray, upload: Upload) -> Any:
    """The elements of `dense` at the places that the sparse `tensor` stores, laid out as it is."""
    tensor = tensor.detach()
    has_values = tensor.nnz() and dense.size
    values = upload(dense[_coordinates(tensor)]) if has_values else tensor.values()
    if tensor.is_sparse_csr():
        return _csr(tensor.crows().numpy(), tensor.cols().numpy(), values, tensor.shape)
    return _coo(tensor.indices().numpy(), values, tensor.shape)
