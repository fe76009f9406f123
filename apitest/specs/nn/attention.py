"""Attention over whole sequences, and the masked softmaxes that go with it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from apitest.inputs.domains import moderate, one_of, ordinary, strictly
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import (
    FUSED,
    attend,
    attention_weights,
    causal_keys,
    for_each_head,
    scores_mask,
    uneven_parts,
)
from apitest.specs.helpers.hidden_masks import dropped_weights, selecting_values
from apitest.specs.helpers.randomness import drops, result_like
from apitest.specs.toolkit import Got, NoReference, Tensor, api, torch, widened

_HIDING_KEYS = (
    "is_causal",
    "causal",
    "window_size",
    "startend_row_indices",
    "sparse_csr_offset",
    "kv_seq_lens",
    "cu_seqlens_k",
)


def _unless_keys_are_hidden(a: Any, slot: Slot) -> str:
    mask = getattr(a, "attn_mask", None)
    hides = any(getattr(a, name, None) for name in _HIDING_KEYS) or (mask and not mask.dtype.inexact)
    return "scales" if hides else "all"


_unsaturated = moderate.but(edges=_unless_keys_are_hidden).because(
    "Whether a NaN reaches a query that cannot see it depends on which products a kernel skips."
)
finite_values = ordinary.but(
    edges="scales",
    reason="An infinite value times a weight that may have underflowed is either infinite or NaN.",
)
UNSATURATED = {"query": _unsaturated, "key": _unsaturated, "value": finite_values}


def value_probes(key_axis: int = -3) -> Callable[[dict[str, np.ndarray]], Iterator[dict[str, np.ndarray]]]:
    return lambda arrays: ({"value": value} for value in selecting_values(arrays["value"], key_axis))


def sequence_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    p: float,
    training: bool,
    scale: float | None = None,
    mask: Tensor = None,
    allowed: Tensor = None,
    got: Got = None,
) -> Tensor:
    """Tensors are [..., sequence, heads, size]."""
    if key.shape[:-1] != value.shape[:-1] or query.shape[:-3] != key.shape[:-3]:
        raise ValueError("query, key and value differ in their batch, or key and value in their length")
    result = result_like(got, (*query.shape[:-1], value.shape[-1]))
    probed = []
    if got is not None and result is not None:
        probed = [t.transpose(-3, -2) for t in got[1:] if t is not None and t.shape == result.shape]
    query, key, value, result = (t if t is None else t.transpose(-3, -2) for t in (query, key, value, result))
    weights = attention_weights(query, key, scale, mask, allowed)
    probabilities = dropped_weights(weights, for_each_head(value, weights), result, probed, p, training)
    return attend(probabilities, value).transpose(-3, -2).to(query.dtype)


@api(
    "nn.functional.scaled_dot_product_attention",
    attn_mask=scores_mask,
    probes=value_probes(),
    random=drops("dropout_p"),
    **UNSATURATED,
)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor,
    dropout_p: float,
    is_causal: bool,
    training: bool,
    scale: float | None = None,
    enable_gqa: bool = True,
    got: Got = None,
) -> Tensor:
    if not enable_gqa and query.shape[-2] != key.shape[-2]:
        raise ValueError("query heads may share key heads only with enable_gqa")
    allowed = causal_keys(query.shape[-3], key.shape[-3]) if is_causal else None
    return sequence_attention(
        query, key, value, dropout_p, training, scale, None if is_causal else attn_mask, allowed, got
    )


@api(
    "compat.nn.functional.scaled_dot_product_attention",
    attn_mask=scores_mask,
    probes=value_probes(-2),
    random=drops("dropout_p"),
    **UNSATURATED,
)
def heads_first_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor,
    dropout_p: float,
    is_causal: bool,
    scale: float | None,
    enable_gqa: bool,
    got: Got = None,
) -> Tensor:
    if is_causal and attn_mask is not None:
        raise ValueError("attn_mask and is_causal exclude each other")
    query, key, value = (tensor.transpose(-3, -2) for tensor in (query, key, value))
    got = [out.transpose(-3, -2) for out in got] if got and got[0].ndim == query.ndim else None
    return scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, True, scale, enable_gqa, got
    ).transpose(-3, -2)


@api(
    FUSED + "fused_dot_product_attention",
    attn_mask=scores_mask,
    probes=value_probes(),
    random=drops("dropout_p"),
    **UNSATURATED,
)
def fused_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor,
    dropout_p: float,
    is_causal: bool,
    scaling_factor: float | None,
    training: bool,
    got: Got = None,
) -> Tensor:
    return scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, training, scaling_factor, got=got
    )


def _row_offsets(draw: Draw) -> np.ndarray:
    rows, stored = draw.shape[-1] - 1, draw.args.sparse_csr_columns.shape[-1]
    counts = [uneven_parts(stored, rows, rows, draw.rng) for _ in range(draw.size // (rows + 1))]
    return np.pad(np.cumsum(counts, -1), ((0, 0), (1, 0)))


def _columns(draw: Draw) -> np.ndarray:
    counts = np.diff(draw.values(draw.args.sparse_csr_offset))
    priority = draw.rng.random((*counts.shape, counts.shape[-1])) - _always_visible(counts.shape[-1])
    return np.resize((priority.argsort().argsort() < counts[..., None]).nonzero()[-1], draw.shape)


def _always_visible(length: int) -> np.ndarray:
    """One key for each row, which is stored and which no mask hides. It is never the padded last one."""
    return np.arange(length) == np.arange(length)[:, None] // 2


def _visible(draw: Draw) -> np.ndarray:
    return np.maximum(one_of(0, 1, 1, 1).draw(draw), _always_visible(draw.shape[-1]))


def _unpadded_keys(draw: Draw) -> np.ndarray:
    return np.arange(draw.shape[-1]) < max(draw.shape[-1] - 1, 1)


@api(
    "nn.functional.sparse_attention",
    sparse_csr_offset=Domain(_row_offsets, smooth=False),
    sparse_csr_columns=Domain(_columns, smooth=False),
    key_padding_mask=Domain(_unpadded_keys, smooth=False),
    attn_mask=Domain(_visible, smooth=False),
    constants=dict.fromkeys(("key_padding_mask", "attn_mask"), "A mask of zeros and ones."),
    **UNSATURATED,
)
def sparse_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_csr_offset: Tensor,
    sparse_csr_columns: Tensor,
    key_padding_mask: Tensor,
    attn_mask: Tensor,
) -> Tensor:
    length = query.shape[-2]
    places = torch.arange(sparse_csr_columns.shape[-1]).expand(sparse_csr_columns.shape)
    rows = torch.searchsorted(sparse_csr_offset.long(), places.contiguous(), right=True) - 1
    allowed = torch.zeros(*query.shape[:2], length * length, dtype=torch.bool)
    allowed = allowed.scatter(-1, rows * length + sparse_csr_columns, True).unflatten(-1, (length, length))
    if key_padding_mask is not None:
        allowed = allowed & (key_padding_mask != 0)[:, None, None]
    if attn_mask is not None:
        allowed = allowed & (attn_mask != 0)
    return attend(attention_weights(query, key, allowed=allowed), value).to(query.dtype)


@api(
    FUSED + "variable_length_memory_efficient_attention",
    seq_lens=strictly(lambda a: max(a.query.shape[2] // 2, 1), lambda a: a.query.shape[2]),
    kv_seq_lens=strictly(1, lambda a: a.key.shape[2] - a.pre_cache_length),
    mask=scores_mask,
    narrowed=reasons.INDICES,
    **UNSATURATED,
)
def variable_length_memory_efficient_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    seq_lens: Tensor,
    kv_seq_lens: Tensor,
    mask: Tensor,
    scale: float | None,
    causal: bool,
    pre_cache_length: int,
) -> Tensor:
    (batch, _, queries, _), keys = query.shape, key.shape[2]
    if causal and pre_cache_length:
        raise NoReference("Paddle does not say how a causal mask is aligned with a pre-cache")
    allowed = (torch.arange(queries)[:, None] < seq_lens.reshape(batch, 1, 1, 1)) & (
        torch.arange(keys) < kv_seq_lens.reshape(batch, 1, 1, 1) + pre_cache_length
    )
    allowed = allowed & causal_keys(queries, keys) if causal else allowed
    mask = mask if mask is None else mask[..., :queries, :keys]
    return attend(attention_weights(query, key, scale, mask, allowed), value).to(query.dtype)


@api("incubate.softmax_mask_fuse", mask=scores_mask)
def softmax_mask_fuse(x: Tensor, mask: Tensor) -> Tensor:
    if mask.shape != (x.shape[0], 1, *x.shape[2:]) or x.ndim != 4:
        raise ValueError("x must be 4-D, and mask must have its shape with one head")
    return (widened(x) + mask).softmax(-1).to(x.dtype)


@api("incubate.softmax_mask_fuse_upper_triangle")
def softmax_mask_fuse_upper_triangle(x: Tensor) -> Tensor:
    if x.ndim != 4 or x.shape[2] != x.shape[3]:
        raise ValueError("x must be 4-D, and square in its last two axes")
    return widened(x).masked_fill(~causal_keys(*x.shape[2:]), -torch.inf).softmax(-1).to(x.dtype)
