"""Multi-head attention."""

from typing import Any

from apitest.inputs.domains import derived, moderate
from apitest.specs.helpers.elementwise_domains import by_kind
from apitest.specs.helpers.fused_parts import attend, attention_weights, causal_keys, scores_mask
from apitest.specs.helpers.hidden_masks import is_drawn
from apitest.specs.helpers.layer_parts import check_ranks, inner_dropout
from apitest.specs.helpers.randomness import dropout, drops
from apitest.specs.layers.linear import Linear, LinearAsInTorch
from apitest.specs.nn.attention import finite_values
from apitest.specs.objects import Own
from apitest.specs.toolkit import F, Got, NoReference, Tensor, api, torch

tokens = moderate.but(edges=finite_values.edges, reason=finite_values.reason)
"""Small enough not to saturate the softmax. Each of them is also one of the values that are attended to."""
_TOKENS: dict[str, Any] = dict.fromkeys(("query", "key", "value"), tokens)
masks = by_kind(scores_mask, scores_mask.but(edges="none")).because(
    "A mask of integers holds only 0 and 1, and a query that may see no key has no defined result."
)
"""Added to the scores, or true where a key may be seen."""
_hiding_mask = derived(masks, lambda values, draw: values if draw.dtype.inexact else values == 0)
"""Added to the scores, or true where a key is hidden."""


class _Heads:
    def __init__(self, own: Own, embed_dim: int, num_heads: int, p: float) -> None:
        if min(embed_dim, num_heads) <= 0 or embed_dim % num_heads:
            raise RuntimeError("Paddle's own check asks for an embed_dim that the heads divide")
        self.count, self.p, self.training = num_heads, p, own.training

    def attended(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, got: Got
    ) -> tuple[Tensor, Tensor]:
        """The result for [batch, sequence, features], and each head's weights, which `got` may show."""
        for tensor in (query, key, value):
            check_ranks(tensor, 3)
        query, key, value = (t.unflatten(-1, (self.count, -1)).transpose(1, 2) for t in (query, key, value))
        weights = attention_weights(query, key, mask=mask)
        theirs = got[1] if got and len(got) > 1 else None
        if is_drawn(self.p, self.training) and theirs is not None and theirs.shape == weights.shape:
            weights = dropout(weights, theirs != 0, self.p).where(theirs != 0, 0)
        else:
            weights = inner_dropout(weights, self.p, self.training)
        return attend(weights, value).transpose(1, 2).flatten(2).to(query.dtype), weights.to(query.dtype)


@api("nn.MultiHeadAttention", attn_mask=masks, random=drops("dropout"), **_TOKENS)
class MultiHeadAttention:
    def __init__(
        self,
        own: Own,
        embed_dim: int,
        num_heads: int,
        dropout: float,
        weight_attr: Any,
        bias_attr: Any,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
    ) -> None:
        self.heads, self.need_weights = _Heads(own, embed_dim, num_heads, dropout), need_weights
        sizes = {"q": embed_dim, "k": kdim or embed_dim, "v": vdim or embed_dim, "out": embed_dim}
        self.q, self.k, self.v, self.out = (
            own.sublayer(f"{name}_proj", Linear, size, embed_dim, weight_attr, bias_attr).forward
            for name, size in sizes.items()
        )

    def forward(
        self,
        query: Tensor,
        key: Tensor = None,
        value: Tensor = None,
        attn_mask: Tensor = None,
        got: Got = None,
    ) -> Any:
        key, value = (query if tensor is None else tensor for tensor in (key, value))
        out, weights = self.heads.attended(self.q(query), self.k(key), self.v(value), attn_mask, got)
        return (self.out(out), weights) if self.need_weights else self.out(out)


def _additive(mask: Tensor, like: Tensor) -> Tensor:
    return mask.to(like.dtype) if mask.is_floating_point() else like.new_zeros(()).where(~mask, -torch.inf)


@api(
    "compat.nn.MultiheadAttention",
    attn_mask=_hiding_mask,
    key_padding_mask=_hiding_mask,
    random=drops("dropout"),
    **_TOKENS,
)
class MultiheadAttentionAsInTorch:
    def __init__(
        self,
        own: Own,
        embed_dim: int,
        num_heads: int,
        dropout: float,
        bias: bool,
        add_bias_kv: bool,
        add_zero_attn: bool,
        kdim: int | None,
        vdim: int | None,
        batch_first: bool,
        dtype: Any,
    ) -> None:
        self.heads, bias = _Heads(own, embed_dim, num_heads, dropout), bool(bias)
        sizes = {"q": embed_dim, "k": kdim or embed_dim, "v": vdim or embed_dim}
        if set(sizes.values()) == {embed_dim}:
            self.weights = own.parameter("in_proj_weight", [3 * embed_dim, embed_dim], dtype=dtype).chunk(3)
            biases = own.optional("in_proj_bias", [3 * embed_dim], bias, dtype)
            self.biases = biases.chunk(3) if bias else [None] * 3
        else:
            self.weights = [
                own.parameter(f"{n}_proj_weight", [embed_dim, sizes[n]], dtype=dtype) for n in sizes
            ]
            self.biases = [own.optional(f"{name}_proj_bias", [embed_dim], bias, dtype) for name in sizes]
        self.out = own.sublayer("out_proj", LinearAsInTorch, embed_dim, embed_dim, bias, dtype).forward
        self.added = []
        """The keys and values that every query sees after those of the call."""
        if add_bias_kv:
            self.added.append(
                [own.parameter(f"bias_{name}", [1, 1, embed_dim], dtype=dtype) for name in "kv"]
            )
        if add_zero_attn:
            self.added.append([self.weights[0].new_zeros(1, 1, embed_dim)] * 2)
        self.batch_first = batch_first

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor,
        need_weights: bool,
        attn_mask: Tensor,
        average_attn_weights: bool,
        is_causal: bool,
        got: Got = None,
    ) -> tuple[Tensor, Tensor]:
        is_batched, batch_axis = query.ndim == 3, 0 if self.batch_first else 1
        given = [t.movedim(batch_axis, 0) if is_batched else t[None] for t in (query, key, value)]
        query, key, value = map(F.linear, given, self.weights, self.biases)
        mask = self._mask(query, key, attn_mask, key_padding_mask, is_causal)
        for more_key, more_value in self.added:
            key = torch.cat([key, more_key.expand(len(key), 1, -1)], 1)
            value = torch.cat([value, more_value.expand(len(value), 1, -1)], 1)
        out, weights = self.heads.attended(query, key, value, F.pad(mask, (0, len(self.added))), got)
        out, weights = self.out(out), weights.mean(1) if average_attn_weights else weights
        out, weights = (out.movedim(0, batch_axis), weights) if is_batched else (out[0], weights[0])
        return out, weights if need_weights else None

    def _mask(self, query: Tensor, key: Tensor, pairs: Tensor, padding: Tensor, is_causal: bool) -> Tensor:
        batch, queries, keys = len(query), query.shape[1], key.shape[1]
        if is_causal and pairs is not None:
            raise NoReference(
                "with is_causal, attn_mask must be the causal mask, and a line draws its values"
            )
        if is_causal:
            pairs = ~causal_keys(queries, keys)
        mask = query.new_zeros(queries, keys) if pairs is None else _additive(pairs, query)
        if mask.ndim == 3:
            mask = mask.unflatten(0, (batch, self.heads.count))
        return mask if padding is None else mask + _additive(padding, query).reshape(batch, 1, 1, keys)
