"""Building sparse tensors, converting them, and reading their parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.reducing import cast, with_zeros
from apitest.specs.helpers.sparse_patterns import coo, csr, only, pattern, sparse, stored
from apitest.specs.toolkit import Tensor, api, torch

_uncoalesced = sparse(lambda draw: "coo_uncoalesced")


def _with_its_indices(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Looks at the indices, since the dense form does not show whether they were sorted and merged."""
    result = function(*args, **kwargs)
    return result, result.indices()


@api("sparse.coalesce", "Tensor.coalesce", x=_uncoalesced, invoke=_with_its_indices, exact=True)
def coalesce(x: Tensor) -> tuple[Tensor, Tensor]:
    # Paddle defines no gradient for it, and that of repeated entries has no dense equivalent.
    return x.detach(), indices(x)


@api("Tensor.is_coalesced", x=_uncoalesced, invoke=lambda function, x: (function(x), function(x.coalesce())))
def is_coalesced(x: Tensor) -> tuple[bool, bool]:
    """Before and after coalescing."""
    return False, True


@api("Tensor.to_dense", x=sparse(), exact=True)
def to_dense(x: Tensor) -> Tensor:
    return stored(x)


@api("Tensor.to_sparse_coo", x=with_zeros, exact=True)
def to_sparse_coo(x: Tensor, sparse_dim: int) -> Tensor:
    if not 0 < sparse_dim <= x.ndim:
        raise ValueError("sparse_dim must be between 1 and the number of dimensions")
    kept = (x != 0).unsqueeze(-1).flatten(sparse_dim).any(-1)
    return only(kept.reshape(*kept.shape, *[1] * (x.ndim - sparse_dim)), x)


@api("Tensor.to_sparse_csr", x=with_zeros, exact=True)
def to_sparse_csr(x: Tensor) -> Tensor:
    if x.ndim not in (2, 3):
        raise ValueError("a CSR tensor has two or three dimensions")
    return only(x != 0, x)


@api("Tensor.values", x=sparse(), exact=True)
def values(x: Tensor) -> Tensor:
    return x[pattern(x)]


@api("Tensor.indices", x=sparse(coo))
def indices(x: Tensor) -> Tensor:
    return pattern(x).nonzero().T


@api("Tensor.crows", x=sparse(csr))
def crows(x: Tensor) -> Tensor:
    return torch.nn.functional.pad(pattern(x).sum(-1).cumsum(-1), (1, 0)).flatten()


@api("Tensor.cols", x=sparse(csr))
def cols(x: Tensor) -> Tensor:
    return indices(x)[-1]


@api("Tensor.nnz", x=sparse())
def nnz(x: Tensor) -> int:
    return int(pattern(x).sum())


_with_channels = sparse(lambda draw: "coo_channels" if draw.ndim > 1 else "coo")
api("Tensor.sparse_dim", x=_with_channels)(lambda x: max(x.ndim - 1, 1))
api("Tensor.dense_dim", x=_with_channels)(lambda x: int(x.ndim > 1))
api("Tensor.is_sparse", "Tensor.is_sparse_coo", x=sparse(coo))(lambda x: True)
api("Tensor.is_sparse_csr", x=sparse(csr))(lambda x: x.ndim in (2, 3))
api("sparse.is_same_shape", "Tensor.is_same_shape", x=sparse())(lambda x, y: x.shape == y.shape)


def _coo_indices(draw: Draw) -> np.ndarray:
    """Distinct and in order."""
    if draw.ndim != 2:
        return np.zeros(draw.shape)
    rank, count = draw.shape
    shape = draw.args.shape if isinstance(draw.args.shape, list | tuple) else []
    sizes = [max(size, 1) for size in shape[:rank]] if len(shape) >= rank else [count + 1] * rank
    room = min(int(np.prod(sizes, dtype=float)), 2**62)
    return np.array(np.unravel_index(np.sort(draw.rng.choice(room, count, replace=count > room)), sizes))


def _built(values: Tensor, places: tuple[Tensor, ...], shape: Any, dtype: Any, stop_gradient: bool) -> Tensor:
    values = cast(values.detach() if stop_gradient else values, dtype)
    shape = shape or [*(int(place.max()) + 1 for place in places), *values.shape[1:]]
    return values.new_zeros(shape).index_put(tuple(place.long() for place in places), values, accumulate=True)


@api("sparse.sparse_coo_tensor", indices=Domain(_coo_indices), narrowed=reasons.INDICES)
def sparse_coo_tensor(indices: Any, values: Any, shape: Any, dtype: Any, stop_gradient: bool) -> Tensor:
    indices = torch.as_tensor(indices)
    if indices.ndim != 2:
        raise ValueError("indices must be a matrix, with a row for each sparse axis")
    values = torch.as_tensor(values)
    if shape and len(shape) != len(indices) + values.ndim - 1:
        raise ValueError("shape needs a size for each sparse axis and each dense one")
    return _built(values, indices.unbind(), shape, dtype, stop_gradient)


def _count(argument: Any) -> int:
    return len(argument) if isinstance(argument, list | tuple) else argument.size


def _csr_rows(draw: Draw) -> np.ndarray:
    """The values are spread evenly over the rows, so that no row has more values than columns."""
    shape = draw.args.shape or [draw.size - 1, 0]
    batches = max(draw.size // (shape[-2] + 1), 1)
    rows = max(draw.size - batches, 1)
    counts = np.bincount(np.arange(_count(draw.args.values)) % rows, minlength=rows)
    counts = np.resize(draw.rng.permutation(counts), (batches, draw.size // batches - 1))
    return np.resize(np.pad(counts.cumsum(1), ((0, 0), (1, 0))), draw.shape)


def _csr_columns(draw: Draw) -> np.ndarray:
    counts = np.diff(np.ravel(draw.values(draw.args.crows))).clip(0)
    width = max(draw.args.shape[-1] if draw.args.shape else 2 * draw.size, counts.max(initial=1))
    ranks = draw.rng.random((counts.size, width)).argsort()
    return np.resize((ranks < counts[:, None]).nonzero()[1], draw.shape)


@api("sparse.sparse_csr_tensor", crows=Domain(_csr_rows), cols=Domain(_csr_columns), narrowed=reasons.INDICES)
def sparse_csr_tensor(
    crows: Any, cols: Any, values: Any, shape: Any, dtype: Any, stop_gradient: bool
) -> Tensor:
    crows = torch.as_tensor(crows)
    counts = crows.reshape(-1, shape[-2] + 1 if shape else len(crows)).diff()
    rows = torch.arange(counts.numel()).repeat_interleave(counts.flatten())
    if len(rows) != len(cols):
        raise RuntimeError("crows must count the elements of cols")
    batch_and_row = (
        (rows // counts.shape[1], rows % counts.shape[1]) if shape and len(shape) == 3 else (rows,)
    )
    shape = shape or [counts.shape[1], int(torch.as_tensor(cols).max()) + 1]
    return _built(
        torch.as_tensor(values), (*batch_and_row, torch.as_tensor(cols)), shape, dtype, stop_gradient
    )
