"""FlashAttention: packed, ragged and with column-wise masks."""

from collections.abc import Iterator

import numpy as np

from apitest.inputs.domains import between, moderate
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.fused_parts import attention_scores, causal_keys, uneven_parts, without_gradients
from apitest.specs.helpers.hidden_masks import selecting_values
from apitest.specs.helpers.randomness import drops, result_like
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.nn.attention import (
    UNSATURATED,
    finite_values,
    scaled_dot_product_attention,
    sequence_attention,
    value_probes,
)
from apitest.specs.toolkit import Got, NoReference, Tensor, api, torch

_FLASH = "nn.functional.flash_attention."
_packed = moderate.but(edges="scales", reason=finite_values.reason)


@api(_FLASH + "flash_attention", random=drops("dropout"), probes=value_probes(), **UNSATURATED)
def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float,
    causal: bool,
    training: bool,
    softmax_scale: float | None = None,
    got: Got = None,
) -> tuple[Tensor, None]:
    if causal and query.shape[1] != key.shape[1]:
        raise NoReference("Paddle's backends align a causal mask that is not square in different ways")
    return scaled_dot_product_attention(
        query, key, value, None, dropout, causal, training, softmax_scale, got=got
    ), None


def _unpacked(qkv: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """From [..., query heads / key heads + 2, key heads, size]."""
    return qkv[..., :-2, :, :].flatten(-3, -2), qkv[..., -2, :, :], qkv[..., -1, :, :]


def _packed_probes(arrays: dict[str, np.ndarray]) -> Iterator[dict[str, np.ndarray]]:
    qkv = arrays["qkv"]
    for value in selecting_values(qkv[..., -1:, :, :], -4):
        yield {"qkv": np.concatenate([qkv[..., :-1, :, :], value], -3)}


@api(_FLASH + "flash_attn_qkvpacked", qkv=_packed, random=drops("dropout"), probes=_packed_probes)
def flash_attn_qkvpacked(
    qkv: Tensor, dropout: float, causal: bool, training: bool, got: Got = None
) -> tuple[Tensor, None]:
    return flash_attention(*_unpacked(qkv), dropout, causal, training, got=got)


def _boundaries(tokens: str, longest: str) -> Domain:
    def draw_values(draw: Draw) -> np.ndarray:
        total, largest = getattr(draw.args, tokens).shape[0], getattr(draw.args, longest)
        if getattr(draw.args, "varlen_padded", False):
            return np.append(0, draw.rng.integers(1, max(largest, 1) + 1, draw.size - 1).cumsum())
        return np.append(0, uneven_parts(total, draw.size - 1, largest, draw.rng).cumsum())

    return Domain(draw_values, smooth=False)


def _each_sequence(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    scale: float | None,
    dropout: float,
    causal: bool,
    training: bool,
    got: Got = None,
) -> Tensor:
    outputs = []
    queries, keys = cu_seqlens_q.diff().tolist(), cu_seqlens_k.diff().tolist()
    result = result_like(got, (*query.shape[:-1], value.shape[-1]))
    results = [None] * len(queries) if result is None else result.split(queries)
    for q, k, v, own in zip(query.split(queries), key.split(keys), value.split(keys), results, strict=True):
        # FlashAttention aligns the last query with the last key.
        allowed = causal_keys(len(q), len(k), len(k) - len(q)) if causal else None
        outputs.append(sequence_attention(q, k, v, dropout, training, scale, allowed=allowed, got=[own]))
    return torch.cat(outputs)


_RAGGED = {
    "cu_seqlens_q": _boundaries("query", "max_seqlen_q"),
    "cu_seqlens_k": _boundaries("key", "max_seqlen_k"),
    **UNSATURATED,
}


@api(_FLASH + "flash_attn_unpadded", random=drops("dropout"), **_RAGGED)
def flash_attn_unpadded(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float,
    causal: bool,
    training: bool,
    got: Got = None,
) -> tuple[Tensor, None]:
    return _each_sequence(
        query, key, value, cu_seqlens_q, cu_seqlens_k, scale, dropout, causal, training, got
    ), None


@api(
    _FLASH + "flash_attention_v3_varlen",
    **_RAGGED,
)
def flash_attention_v3_varlen(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    softmax_scale: float | None,
    causal: bool,
) -> tuple[Tensor, None]:
    """`flash_attn_varlen_func`, which it calls, documents a second result of None."""
    out = _each_sequence(query, key, value, cu_seqlens_q, cu_seqlens_k, softmax_scale, 0, causal, False)
    return out, None


@api(
    _FLASH + "flash_attn_varlen_qkvpacked",
    qkv=_packed,
    cu_seqlens_q=_boundaries("qkv", "max_seqlen_q"),
    cu_seqlens_k=Domain(lambda draw: draw.values(draw.args.cu_seqlens_q), smooth=False),
    random=drops("dropout"),
)
def flash_attn_varlen_qkvpacked(
    qkv: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float,
    causal: bool,
    varlen_padded: bool,
    training: bool,
    got: Got = None,
) -> tuple[Tensor, None]:
    real = torch.ones(len(qkv), dtype=torch.bool)
    if varlen_padded:
        real = (torch.arange(max_seqlen_q) < cu_seqlens_q.diff()[:, None]).flatten()
    got = [got[0][real]] if got and got[0].shape[:1] == real.shape else None
    out = _each_sequence(
        *_unpacked(qkv[real]), cu_seqlens_q, cu_seqlens_k, scale, dropout, causal, training, got
    )
    padded = out.new_zeros(len(qkv), *out.shape[1:])
    padded[real] = out
    return padded, None


def _masked_rows(draw: Draw) -> np.ndarray:
    """For each key, bounds of the rows hidden below the diagonal, then of those hidden above it."""
    queries, (keys, count) = draw.args.query.shape[1], draw.shape[-2:]
    diagonal = np.clip(np.arange(keys) + queries - keys, 0, queries)[:, None]
    shape = (*draw.shape[:-1], max(count if draw.args.causal else count // 2, 1))
    below = np.sort(draw.rng.integers(np.minimum(diagonal + 1, queries), queries + 1, shape))
    above = np.sort(draw.rng.integers(0, diagonal + 1, shape))
    return np.resize(below if draw.args.causal else np.concatenate([below, above], -1), draw.shape)


def _flashmask_allowed(indices: Tensor, queries: int, causal: bool) -> Tensor:
    row, bounds = torch.arange(queries)[:, None], indices[:, :, None].unbind(-1)
    if len(bounds) not in ((1, 2) if causal else (2, 4)):
        raise ValueError(f"startend_row_indices cannot hold {len(bounds)} bounds with causal={causal}")
    if len(bounds) == (1 if causal else 2):
        return row < bounds[0] if causal else (row < bounds[0]) & (row >= bounds[1])
    spans = [(row < start) | (row >= end) for start, end in zip(bounds[::2], bounds[1::2])]
    return spans[0] & spans[-1]


@api(
    _FLASH + "flashmask_attention",
    startend_row_indices=Domain(_masked_rows, smooth=False),
    random=drops("dropout"),
    **UNSATURATED,
)
def flashmask_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    startend_row_indices: Tensor,
    dropout: float,
    causal: bool,
    window_size: int | tuple[int, int] | None,
    training: bool,
    softmax_scale: float | None = None,
    got: Got = None,
) -> Tensor:
    queries, keys = query.shape[1], key.shape[1]
    allowed = causal_keys(queries, keys, keys - queries if causal else keys)
    if window_size is not None:
        if startend_row_indices is not None:
            raise RuntimeError("the docstring does not say how window_size and startend_row_indices combine")
        window = listed(window_size)
        allowed = (
            allowed & causal_keys(queries, keys, window[-1]) & ~causal_keys(queries, keys, -window[0] - 1)
        )
    elif startend_row_indices is not None:
        allowed = allowed & _flashmask_allowed(startend_row_indices, queries, causal)
        if allowed.shape[1] > 1:
            allowed = allowed.repeat_interleave(query.shape[2] // allowed.shape[1], 1)
    return sequence_attention(query, key, value, dropout, training, softmax_scale, allowed=allowed, got=got)


@without_gradients(
    "It raises 'for inference only' if an input wants a gradient, so none is silently lost.",
    _FLASH + "calc_reduced_attention_scores",
    softmax_lse=between(3, 6),
    **UNSATURATED,
)
def calc_reduced_attention_scores(query: Tensor, key: Tensor, softmax_lse: Tensor) -> Tensor:
    scores = attention_scores(query.transpose(1, 2), key.transpose(1, 2))
    return (scores - softmax_lse[..., : query.shape[1], None]).exp().sum(-2, keepdim=True)
