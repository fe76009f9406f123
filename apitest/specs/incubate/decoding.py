"""Attention for text generation, which reads and extends a cache of keys and values."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.domains import derived, distinct_below, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import fused_parts as parts
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import FUSED, attend, attention_weights, plus, times, without_gradients
from apitest.specs.toolkit import Got, NoReference, Tensor, floating, torch, widened

_GENERATES = "It overwrites a cache of earlier steps, through which no gradient can flow back."
_activations = strictly(-1.5, 2)
_PROJECTED = {
    "qkv_out_scale": parts.sum_scales,
    "out_shift": strictly(-0.5, 0.5),
    "out_smooth": strictly(0.2, 1),
}
_mask = parts.scores_mask.but(edges="none")
_HALF_PRECISION_IN_16_BYTES = 8
_UINT8_ZERO = 128


def _split_heads(qkv: Tensor, key_heads: int, size: int) -> tuple[Tensor, ...]:
    heads = qkv.unflatten(-1, (qkv.shape[-1] // size, size))
    return heads.split([heads.shape[-2] - 2 * key_heads, key_heads, key_heads], -2)


def _with_unlike_values(cache: np.ndarray, draw: Draw) -> np.ndarray:
    """Without this, every channel would average to the same number over a long sequence."""
    cache[1:] += draw.rng.uniform(-3, 3, draw.shape[-1])
    return cache


def _longest_past(a: Any) -> int:
    return min(a.cache_kv.shape[3], a.src_mask.shape[-1] if a.src_mask else a.cache_kv.shape[3]) - 1


@without_gradients(
    _GENERATES,
    FUSED + "masked_multihead_attention",
    x=parts.or_integer_sums(_activations),
    cache_kv=derived(_activations, _with_unlike_values),
    bias=strictly(-0.5, 0.5),
    src_mask=_mask,
    sequence_lengths=strictly(1, _longest_past),
    rotary_tensor=strictly(-1, 1),
    mutates=("cache_kv",),
    invoke=parts.only_outputs(lambda a: (True, True, a.beam_cache_offset is not None)),
    narrowed="Whether a NaN in the cache reaches a query depends on which products a kernel skips.",
    **_PROJECTED,
)
def masked_multihead_attention(
    x: Tensor,
    cache_kv: Tensor,
    bias: Tensor,
    src_mask: Tensor,
    sequence_lengths: Tensor,
    rotary_tensor: Tensor,
    qkv_out_scale: Tensor,
    out_shift: Tensor,
    out_smooth: Tensor,
    seq_len: int,
    rotary_emb_dims: int,
    use_neox_rotary_style: bool,
    compute_dtype: str,
    out_scale: float,
    quant_round_type: int,
    quant_max_bound: float,
    quant_min_bound: float,
    got: Got,
) -> list[Tensor]:
    if cache_kv.dtype == torch.float32:
        raise NoReference(
            "the layout of the key cache depends on its dtype, and is described for half precision"
        )
    if sequence_lengths is None and src_mask is None:
        raise NoReference("neither sequence_lengths nor src_mask says how much of the cache is filled")
    _, batch, key_heads, capacity, size = cache_kv.shape
    scale, bias = (vector if vector is None else vector.flatten() for vector in (qkv_out_scale, bias))
    query, key, value = _split_heads(
        plus(times(floating(widened(x)).flatten(1), scale), bias), key_heads, size
    )
    if rotary_emb_dims:
        cos, sin = rotary_tensor.flatten()[: 2 * batch * size].reshape(2, batch, 1, rotary_emb_dims, -1)
        query, key = (
            parts.rotated(
                t.unflatten(-1, (rotary_emb_dims, -1)), cos, sin, not use_neox_rotary_style
            ).flatten(-2)
            for t in (query, key)
        )
    past = (
        torch.full((batch,), src_mask.shape[-1] - 1)
        if sequence_lengths is None
        else sequence_lengths.flatten()
    )
    # The kernel stores keys as [batch, heads, size / 8, capacity, 8].
    keys = cache_kv[0].view(batch, key_heads, -1, capacity, _HALF_PRECISION_IN_16_BYTES).transpose(2, 3)
    keys[torch.arange(batch), :, past] = key.unflatten(-1, keys.shape[-2:]).to(cache_kv.dtype)
    cache_kv[1, torch.arange(batch), :, past] = value.to(cache_kv.dtype)
    length = int(past.max()) + 1
    allowed = torch.arange(length) <= past.reshape(batch, 1, 1, 1)
    mask = src_mask if src_mask is None else src_mask[..., :length]
    probabilities = attention_weights(query[:, :, None], keys[:, :, :length].flatten(-2), None, mask, allowed)
    out = times(plus(attend(probabilities, cache_kv[1, :, :, :length]).flatten(1), out_shift), out_smooth)
    dtype = parts.computed_in(x, compute_dtype)
    out = parts.maybe_quantised(
        out, dtype, out_scale, quant_round_type, quant_max_bound, quant_min_bound, got
    )
    return [out, cache_kv]


@without_gradients(
    "It takes and gives only lengths.",
    FUSED + "blha_get_max_len",
    seq_lens_encoder=strictly(0, 500),
    seq_lens_decoder=strictly(0, 500),
    narrowed=reasons.INDICES,
)
def blha_get_max_len(seq_lens_encoder: Tensor, seq_lens_decoder: Tensor, batch_size: Tensor) -> list[Tensor]:
    return [
        lengths.flatten()[: len(batch_size)].max()[None] for lengths in (seq_lens_encoder, seq_lens_decoder)
    ]


def _is_decoding(a: Any) -> bool:
    """With one token for each sequence the call is a step of generation; with more, it reads prompts."""
    return a.qkv.shape[0] <= a.seq_lens_this_time.size


def _room(a: Any) -> int:
    limits = [a.block_tables.shape[-1] * a.block_size]
    limits += [a.rope_emb.shape[2]] if a.rope_emb else []
    limits += [a.tgt_mask.shape[-1]] if a.tgt_mask and _is_decoding(a) else []
    return min(limits)


def _new_lengths(draw: Draw) -> np.ndarray:
    a = draw.args
    # A dense mask is indexed by the longest prompt, so then all are equally long.
    largest = 0 if a.mask else min(a.max_seq_len, _room(a))
    return parts.uneven_parts(a.qkv.shape[0], draw.size, largest, draw.rng)


def _past_lengths(draw: Draw) -> Any:
    return draw.rng.integers(1, max(_room(draw.args), 2), draw.size) if _is_decoding(draw.args) else 0


def _following(source: str, derive: Callable[[np.ndarray, Any], Any]) -> Domain:
    def draw_values(draw: Draw) -> np.ndarray:
        return np.resize(derive(draw.values(getattr(draw.args, source)).reshape(-1), draw.args), draw.shape)

    return Domain(draw_values, smooth=False)


def _padding_before(lengths: np.ndarray, a: Any) -> np.ndarray:
    return np.arange(lengths.size) * a.max_seq_len - (lengths.cumsum() - lengths)


def _rope_table(draw: Draw) -> np.ndarray:
    """The usual table, since a decoding step may work out its own from `rope_theta`."""
    size = draw.args.key_cache.shape[-1]
    angles = parts.rotary_angles(draw.shape[2], size, getattr(draw.args, "rope_theta", 1e4))
    angles = parts.for_both_of_pair(angles, adjacent=False)[:, : draw.shape[-1]]
    return np.stack([np.cos(angles), np.sin(angles)])[:, None, :, None]


_cache = Domain(lambda draw: (_activations if draw.dtype.inexact else strictly(1, 255)).draw(draw))
_cumulative = _following("seq_lens_this_time", lambda lengths, a: np.append(0, lengths.cumsum()))


def _with_lengths_on_host(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The two greatest lengths must be on the CPU, where `blha_get_max_len` leaves them."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    for name in ("max_enc_len_this_time", "max_dec_len_this_time"):
        if bound.arguments.get(name) is not None:
            bound.arguments[name] = bound.arguments[name].cpu()
    return function(*bound.args, **bound.kwargs)


@without_gradients(
    _GENERATES,
    FUSED + "block_multihead_attention",
    qkv=parts.or_integer_sums(_activations),
    key_cache=_cache,
    value_cache=_cache,
    seq_lens_this_time=Domain(_new_lengths, smooth=False),
    seq_lens_encoder=_following(
        "seq_lens_this_time", lambda lengths, a: np.where(_is_decoding(a), 0, lengths)
    ),
    seq_lens_decoder=Domain(_past_lengths, smooth=False),
    padding_offsets=_following("seq_lens_this_time", lambda n, a: _padding_before(n, a).repeat(n)),
    cum_offsets=_following("seq_lens_this_time", _padding_before),
    cu_seqlens_q=_cumulative,
    cu_seqlens_k=_cumulative,
    block_tables=distinct_below(lambda a: a.key_cache.shape[0]),
    cache_k_quant_scales=strictly(40, 60),
    cache_v_quant_scales=strictly(40, 60),
    cache_k_dequant_scales=_following("cache_k_quant_scales", lambda scales, a: 1 / scales),
    cache_v_dequant_scales=_following("cache_v_quant_scales", lambda scales, a: 1 / scales),
    qkv_bias=strictly(-0.5, 0.5),
    max_enc_len_this_time=_following("seq_lens_encoder", lambda lengths, a: lengths.max(initial=0)),
    max_dec_len_this_time=_following("seq_lens_decoder", lambda lengths, a: lengths.max(initial=0)),
    rope_emb=Domain(_rope_table),
    mask=_mask,
    tgt_mask=_mask,
    mutates=("qkv", "key_cache", "value_cache"),
    invoke=_with_lengths_on_host,
    narrowed="Whether a NaN in the cache reaches a query depends on which products a kernel skips.",
    **_PROJECTED,
)
def block_multihead_attention(
    qkv: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    seq_lens_encoder: Tensor,
    seq_lens_decoder: Tensor,
    seq_lens_this_time: Tensor,
    padding_offsets: Tensor,
    cum_offsets: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    block_tables: Tensor,
    cache_k_quant_scales: Tensor,
    cache_v_quant_scales: Tensor,
    cache_k_dequant_scales: Tensor,
    cache_v_dequant_scales: Tensor,
    qkv_out_scale: Tensor,
    qkv_bias: Tensor,
    out_shift: Tensor,
    out_smooth: Tensor,
    max_enc_len_this_time: Tensor,
    max_dec_len_this_time: Tensor,
    rope_emb: Tensor,
    mask: Tensor,
    tgt_mask: Tensor,
    max_seq_len: int,
    block_size: int,
    use_neox_style: bool,
    use_dynamic_cachekv_quant: bool,
    quant_round_type: int,
    quant_max_bound: float,
    quant_min_bound: float,
    out_scale: float,
    compute_dtype: str,
    got: Got,
    rope_theta: float = 1e4,
) -> list[Tensor]:
    """The offsets, the cumulative and greatest lengths and `rope_theta` repeat what other arguments say."""
    decoding, dtype = not seq_lens_encoder.any(), parts.computed_in(qkv, compute_dtype)
    if use_dynamic_cachekv_quant and cache_k_quant_scales is not None and not decoding:
        raise NoReference("Paddle does not say which scales it chooses for a dynamically quantised cache")
    counts, pasts = seq_lens_this_time.flatten().long(), seq_lens_decoder.flatten().long()
    sequence = torch.arange(len(counts)).repeat_interleave(counts)
    position = torch.arange(len(sequence)) + (pasts + counts - counts.cumsum(0))[sequence]
    projected = plus(times(floating(widened(qkv)), qkv_out_scale), qkv_bias)
    query, key, value = _split_heads(projected, key_cache.shape[1], key_cache.shape[3])
    if rope_emb is not None:
        angles = rope_emb[:, 0, position, :, : query.shape[-1] // 2]
        cos, sin = torch.cat([angles, angles], -1) if use_neox_style else angles.repeat_interleave(2, -1)
        query, key = (parts.rotated(t, cos, sin, not use_neox_style) for t in (query, key))
    scratch = projected if decoding else torch.cat([query, key, value], 1).flatten(1)

    places = (block_tables[sequence, position // block_size], slice(None), position % block_size)
    readable = []
    for index, new, cache, scales, inverses in (
        (2, key, key_cache, cache_k_quant_scales, cache_k_dequant_scales),
        (3, value, value_cache, cache_v_quant_scales, cache_v_dequant_scales),
    ):
        if scales is None:
            cache[places] = new.to(cache.dtype)
            readable.append(floating(widened(cache[block_tables])))
            continue
        scales, inverses = (table.expand(len(counts), -1)[..., None] for table in (scales, inverses))
        exact = new * scales[sequence]
        drawn = got[index][places].long() - _UINT8_ZERO if got else None
        levels = parts.nearest_integers(
            exact,
            quant_min_bound,
            quant_max_bound,
            not quant_round_type,
            drawn,
            parts.rounding_slack(exact, dtype),
        )
        cache[places] = (levels + _UINT8_ZERO).to(cache.dtype)
        readable.append(
            (floating(widened(cache[block_tables])) - _UINT8_ZERO) * inverses[:, None, :, :, None]
        )

    outputs = []
    for row, (past, *new) in enumerate(
        zip(pasts.tolist(), *(t.split(counts.tolist()) for t in (query, key, value)))
    ):
        q, *current = (t.transpose(0, 1) for t in new)
        k, v = (
            torch.cat([cached[row].transpose(0, 1).flatten(1, 2)[:, :past], now], 1)
            for cached, now in zip(readable, current)
        )
        added = tgt_mask if decoding else mask
        allowed = parts.causal_keys(q.shape[1], k.shape[1], past) if added is None else None
        added = added if added is None else added[row, :, : q.shape[1], : k.shape[1]]
        outputs.append(attend(attention_weights(q, k, None, added, allowed), v).transpose(0, 1).flatten(1))
    out = torch.cat(outputs)
    out = times(plus(out, out_shift), out_smooth) if out_scale > 0 else out
    out = parts.maybe_quantised(
        out, dtype, out_scale, quant_round_type, quant_max_bound, quant_min_bound, got
    )
    if qkv_out_scale is None:
        qkv.copy_(scratch)
    return [out, qkv, key_cache, value_cache]
