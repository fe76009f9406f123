"""Whole layers of a transformer, each fused into one operator."""

from typing import Any

from apitest.inputs.domains import between, moderate, varied_scale
from apitest.specs.helpers import fused_parts as parts
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import FUSED, activated, linear, normalised, plus
from apitest.specs.helpers.hidden_masks import dropped_before_residual, hidden_dropout
from apitest.specs.helpers.randomness import drops, result_like
from apitest.specs.toolkit import Got, Tensor, api, torch, widened

_small = between(-0.5, 0.5)
_PROJECTION = parts.weights(lambda a: a.x.shape[-1])
_QUERY_PROJECTION = parts.weights(lambda a: a.x.shape[-1] * 8)


@api(
    FUSED + "fused_feedforward",
    x=varied_scale,
    linear1_weight=_PROJECTION,
    linear2_weight=parts.weights(lambda a: a.linear2_weight.shape[0]),
    nominal=dict.fromkeys(("ln1_epsilon", "ln2_epsilon"), reasons.AN_EPSILON),
    random=drops("dropout1_rate", "dropout2_rate"),
)
def fused_feedforward(
    x: Tensor,
    linear1_weight: Tensor,
    linear2_weight: Tensor,
    linear1_bias: Tensor,
    linear2_bias: Tensor,
    ln1_scale: Tensor,
    ln1_bias: Tensor,
    ln2_scale: Tensor,
    ln2_bias: Tensor,
    dropout1_rate: float,
    dropout2_rate: float,
    activation: str,
    ln1_epsilon: float,
    ln2_epsilon: float,
    pre_layer_norm: bool,
    training: bool,
    mode: str,
    add_residual: bool,
    got: Got = None,
) -> Tensor:
    out = normalised(x, ln1_scale, ln1_bias, ln1_epsilon)[0] if pre_layer_norm else x
    out = activated(linear(out, linear1_weight, linear1_bias), activation)
    out = linear(hidden_dropout(out, dropout1_rate, training, mode), linear2_weight, linear2_bias)
    residual, norm = x if add_residual else None, None if pre_layer_norm else (ln2_scale, ln2_bias)
    out = dropped_before_residual(
        out, residual, result_like(got, out.shape), dropout2_rate, training, mode, norm
    )
    return (out if pre_layer_norm else normalised(out, ln2_scale, ln2_bias, ln2_epsilon)[0]).to(x.dtype)


@api(
    FUSED + "fused_multi_head_attention",
    x=varied_scale,
    qkv_weight=_QUERY_PROJECTION,
    qkv_bias=_small,
    linear_weight=_PROJECTION,
    cache_kv=moderate,
    attn_mask=parts.scores_mask,
    nominal=dict.fromkeys(("pre_ln_epsilon", "ln_epsilon"), reasons.AN_EPSILON),
    random=drops("dropout_rate", "attn_dropout_rate"),
)
def fused_multi_head_attention(
    x: Tensor,
    qkv_weight: Tensor,
    linear_weight: Tensor,
    pre_layer_norm: bool,
    pre_ln_scale: Tensor,
    pre_ln_bias: Tensor,
    ln_scale: Tensor,
    ln_bias: Tensor,
    pre_ln_epsilon: float,
    qkv_bias: Tensor,
    linear_bias: Tensor,
    cache_kv: Tensor,
    attn_mask: Tensor,
    dropout_rate: float,
    attn_dropout_rate: float,
    ln_epsilon: float,
    training: bool,
    mode: str,
    add_residual: bool,
    num_heads: int,
    transpose_qkv_wb: bool,
    got: Got = None,
) -> Any:
    out = normalised(x, pre_ln_scale, pre_ln_bias, pre_ln_epsilon)[0] if pre_layer_norm else x
    heads = num_heads if transpose_qkv_wb else qkv_weight.shape[1]
    weight = qkv_weight if transpose_qkv_wb else qkv_weight.flatten(0, 2).T
    qkv = linear(out, weight, qkv_bias if qkv_bias is None else qkv_bias.flatten())
    qkv = qkv.unflatten(-1, (3, heads, weight.shape[1] // (3 * heads))).permute(2, 0, 3, 1, 4)
    cache = qkv[1:] if cache_kv is None else torch.cat([cache_kv, qkv[1:]], 3)
    probabilities = parts.attention_weights(qkv[0], cache[0], mask=attn_mask)
    out = parts.attend(hidden_dropout(probabilities, attn_dropout_rate, training, mode), cache[1])
    out = linear(out.transpose(1, 2).flatten(2), linear_weight, linear_bias)
    residual, norm = x if add_residual else None, None if pre_layer_norm else (ln_scale, ln_bias)
    out = dropped_before_residual(
        out, residual, result_like(got, out.shape), dropout_rate, training, mode, norm
    )
    out = (out if pre_layer_norm else normalised(out, ln_scale, ln_bias, ln_epsilon)[0]).to(x.dtype)
    return out if cache_kv is None else (out, cache.to(x.dtype))


@api(
    FUSED + "fused_multi_transformer",
    **dict.fromkeys(("ln_scales", "ffn_ln_scales"), between(0.5, 2)),
    **dict.fromkeys(
        ("ln_biases", "qkv_biases", "linear_biases", "ffn_ln_biases", "ffn1_biases", "ffn2_biases"), _small
    ),
    **dict.fromkeys(("qkv_weights", "linear_weights", "ffn1_weights", "ffn2_weights"), _PROJECTION),
    x=moderate,
    attn_mask=parts.scores_mask,
    random=drops("dropout_rate"),
)
def fused_multi_transformer(
    x: Tensor,
    ln_scales: list[Tensor],
    ln_biases: list[Tensor] | None,
    qkv_weights: list[Tensor],
    qkv_biases: list[Tensor] | None,
    linear_weights: list[Tensor],
    linear_biases: list[Tensor] | None,
    ffn_ln_scales: list[Tensor],
    ffn_ln_biases: list[Tensor] | None,
    ffn1_weights: list[Tensor],
    ffn1_biases: list[Tensor] | None,
    ffn2_weights: list[Tensor],
    ffn2_biases: list[Tensor] | None,
    pre_layer_norm: bool,
    epsilon: float,
    attn_mask: Tensor,
    dropout_rate: float,
    activation: str,
    training: bool,
    mode: str,
    trans_qkvw: bool,
) -> Tensor:
    """The documented computation, which has no cache and no rotary embedding."""

    def of_layer(tensors: list[Tensor] | None) -> Tensor:
        return tensors[layer] if tensors else None

    out = widened(x)
    shared: dict[str, Any] = {
        "pre_layer_norm": pre_layer_norm,
        "training": training,
        "mode": mode,
        "add_residual": True,
    }
    for layer, qkv_weight in enumerate(qkv_weights):
        scale, bias = ln_scales[layer], of_layer(ln_biases)
        out = fused_multi_head_attention(
            out, qkv_weight if trans_qkvw else qkv_weight.permute(1, 2, 3, 0), linear_weights[layer],
            pre_ln_scale=scale, pre_ln_bias=bias, pre_ln_epsilon=epsilon,
            ln_scale=scale, ln_bias=bias, ln_epsilon=epsilon,
            qkv_bias=of_layer(qkv_biases), linear_bias=of_layer(linear_biases),
            cache_kv=None, attn_mask=attn_mask, num_heads=-1, transpose_qkv_wb=False,
            dropout_rate=dropout_rate, attn_dropout_rate=dropout_rate, **shared,
        )  # fmt: skip
        scale, bias = ffn_ln_scales[layer], of_layer(ffn_ln_biases)
        out = fused_feedforward(
            out, ffn1_weights[layer], ffn2_weights[layer], of_layer(ffn1_biases), of_layer(ffn2_biases),
            scale, bias, scale, bias, dropout_rate, dropout_rate, activation, epsilon, epsilon, **shared,
        )  # fmt: skip
    return out.to(x.dtype)


@api(
    FUSED + "fused_gate_attention",
    **dict.fromkeys(("query", "key", "nonbatched_bias"), moderate),
    **dict.fromkeys(
        (
            "query_weight",
            "key_weight",
            "value_weight",
            "qkv_weight",
            "gate_linear_weight",
            "out_linear_weight",
        ),
        parts.weights(lambda a: a.query.shape[-1]),
    ),
    gate_linear_bias=_small,
    attn_mask=parts.scores_mask,
)
def fused_gate_attention(
    query: Tensor,
    key: Tensor,
    query_weight: Tensor,
    key_weight: Tensor,
    value_weight: Tensor,
    qkv_weight: Tensor,
    gate_linear_weight: Tensor,
    gate_linear_bias: Tensor,
    out_linear_weight: Tensor,
    out_linear_bias: Tensor,
    nonbatched_bias: Tensor,
    attn_mask: Tensor,
    has_gating: bool,
    merge_qkv: bool,
    use_flash_attn: bool,
) -> Tensor:
    """`use_flash_attn` picks a kernel, not a result."""

    def heads(data: Tensor, weight: Tensor) -> Tensor:
        return torch.einsum("nbqa,ahc->nbhqc", widened(data), widened(weight))

    if merge_qkv:
        key, (query_weight, key_weight, value_weight) = query, qkv_weight.permute(0, 3, 1, 2)
    scores = parts.attention_scores(heads(query, query_weight), heads(key, key_weight), mask=attn_mask)
    out = parts.attend(plus(scores, nonbatched_bias).softmax(-1), heads(key, value_weight))
    if has_gating:
        out = out * (heads(query, gate_linear_weight) + gate_linear_bias[:, None]).sigmoid()
    return plus(torch.einsum("nbhqc,hco->nbqo", out, widened(out_linear_weight)), out_linear_bias).to(
        query.dtype
    )
