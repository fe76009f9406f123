"""The Transformer, its encoder and decoder, and their layers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from apitest.specs.helpers.layer_parts import inner_dropout
from apitest.specs.layers.activations import BY_NAME
from apitest.specs.layers.attention import MultiHeadAttention, masks, tokens
from apitest.specs.layers.linear import Linear
from apitest.specs.layers.normalisation import LayerNorm
from apitest.specs.layers.sequential import draws_inside
from apitest.specs.objects import Own
from apitest.specs.toolkit import Tensor, api, option


def _drops(a: Any) -> bool:
    rates = [getattr(a, name, None) for name in ("dropout", "attn_dropout", "act_dropout")]
    return (a.training and any(rate not in (None, 0, 1) for rate in rates)) or draws_inside(a)


_DECLARED: dict[str, Any] = {
    **dict.fromkeys(("src", "tgt", "memory"), tokens),
    **dict.fromkeys(("src_mask", "tgt_mask", "memory_mask"), masks),
    "random": _drops,
    "choices": {"activation": tuple(BY_NAME)},
}


def _for_each_part(attribute: Any, count: int) -> list[Any]:
    attributes = list(attribute) if isinstance(attribute, list | tuple) else [attribute] * count
    if len(attributes) != count:
        raise ValueError(f"a list of attributes must have {count} items")
    return attributes


class _Block:
    attention_names: tuple[str, ...]

    def __init__(
        self,
        own: Own,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float,
        activation: str,
        attn_dropout: float | None,
        act_dropout: float | None,
        normalize_before: bool,
        weight_attr: Any,
        bias_attr: Any,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        if dim_feedforward <= 0:
            raise RuntimeError("Paddle's own check asks for a positive dim_feedforward")
        parts = len(self.attention_names) + 1
        attributes = list(zip(_for_each_part(weight_attr, parts), _for_each_part(bias_attr, parts)))
        attn_dropout = dropout if attn_dropout is None else attn_dropout
        self.attentions = [
            own.sublayer(name, MultiHeadAttention, d_model, nhead, attn_dropout, *pair).forward
            for name, pair in zip(self.attention_names, attributes)
        ]
        self.widen = own.sublayer("linear1", Linear, d_model, dim_feedforward, *attributes[-1]).forward
        self.narrow = own.sublayer("linear2", Linear, dim_feedforward, d_model, *attributes[-1]).forward
        self.norms = [
            own.sublayer(f"norm{part + 1}", LayerNorm, d_model, layer_norm_eps).forward
            for part in range(parts)
        ]
        self.dropout, self.act_dropout = dropout, dropout if act_dropout is None else act_dropout
        self.activation = option(BY_NAME, activation)
        self.normalize_before, self.training = normalize_before, own.training

    def feed_forward(self, x: Tensor) -> Tensor:
        return self.narrow(inner_dropout(self.activation(self.widen(x)), self.act_dropout, self.training))

    def through(self, x: Tensor, *attentions: Callable[[Tensor], Tensor]) -> Tensor:
        for part, norm in zip((*attentions, self.feed_forward), self.norms):
            if self.normalize_before:
                x = x + inner_dropout(part(norm(x)), self.dropout, self.training)
            else:
                x = norm(x + inner_dropout(part(x), self.dropout, self.training))
        return x


@api("nn.TransformerEncoderLayer", **_DECLARED)
class TransformerEncoderLayer(_Block):
    attention_names = ("self_attn",)

    def forward(self, src: Tensor, src_mask: Tensor = None) -> Tensor:
        return self.through(src, partial(self.attentions[0], attn_mask=src_mask))


@api("nn.TransformerDecoderLayer", **_DECLARED)
class TransformerDecoderLayer(_Block):
    attention_names = ("self_attn", "cross_attn")

    def forward(
        self, tgt: Tensor, memory: Tensor, tgt_mask: Tensor = None, memory_mask: Tensor = None
    ) -> Tensor:
        to_itself = partial(self.attentions[0], attn_mask=tgt_mask)
        to_memory = partial(self.attentions[1], key=memory, value=memory, attn_mask=memory_mask)
        return self.through(tgt, to_itself, to_memory)


class _Stack:
    def __init__(self, own: Own, layer: Any, num_layers: int, norm: Any) -> None:
        self.layers = [own.sublayer(f"layers.{depth}", layer) for depth in range(num_layers)]
        self.norm = norm and own.sublayer("norm", norm)

    def through(self, x: Tensor, *others: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer.forward(x, *others)
        return self.norm.forward(x) if self.norm else x


@api("nn.TransformerEncoder", **_DECLARED)
class TransformerEncoder(_Stack):
    def __init__(self, own: Own, encoder_layer: Any, num_layers: int, norm: Any) -> None:
        super().__init__(own, encoder_layer, num_layers, norm)

    def forward(self, src: Tensor, src_mask: Tensor = None) -> Tensor:
        return self.through(src, src_mask)


@api("nn.TransformerDecoder", **_DECLARED)
class TransformerDecoder(_Stack):
    def __init__(self, own: Own, decoder_layer: Any, num_layers: int, norm: Any) -> None:
        super().__init__(own, decoder_layer, num_layers, norm)

    def forward(
        self, tgt: Tensor, memory: Tensor, tgt_mask: Tensor = None, memory_mask: Tensor = None
    ) -> Tensor:
        return self.through(tgt, memory, tgt_mask, memory_mask)


def _for_the_decoder(attribute: Any) -> list[Any]:
    """For self attention, cross attention and the feedforward network. The encoder has the first and last."""
    given = list(attribute) if isinstance(attribute, list | tuple) else [attribute]
    if len(given) not in (1, 2, 3):
        raise ValueError("a list of attributes must have 1, 2 or 3 items")
    return given if len(given) == 3 else [given[0], given[0], given[-1]]


@api("nn.Transformer", **_DECLARED)
class Transformer:
    def __init__(
        self,
        own: Own,
        d_model: int,
        nhead: int,
        num_encoder_layers: int,
        num_decoder_layers: int,
        dim_feedforward: int,
        dropout: float,
        activation: str,
        attn_dropout: float | None,
        act_dropout: float | None,
        normalize_before: bool,
        weight_attr: Any,
        bias_attr: Any,
        custom_encoder: Any,
        custom_decoder: Any,
    ) -> None:
        shared = (
            d_model,
            nhead,
            dim_feedforward,
            dropout,
            activation,
            attn_dropout,
            act_dropout,
            normalize_before,
        )
        weights, biases = _for_the_decoder(weight_attr), _for_the_decoder(bias_attr)
        norm = partial(LayerNorm, normalized_shape=d_model)

        def encoder(own: Own) -> Any:
            def layer(own: Own) -> Any:
                return TransformerEncoderLayer(own, *shared, weights[::2], biases[::2])

            return TransformerEncoder(own, layer, num_encoder_layers, norm)

        def decoder(own: Own) -> Any:
            def layer(own: Own) -> Any:
                return TransformerDecoderLayer(own, *shared, weights, biases)

            return TransformerDecoder(own, layer, num_decoder_layers, norm)

        self.encoder = own.sublayer("encoder", custom_encoder or encoder)
        self.decoder = own.sublayer("decoder", custom_decoder or decoder)

    def forward(
        self, src: Tensor, tgt: Tensor, src_mask: Tensor, tgt_mask: Tensor, memory_mask: Tensor
    ) -> Tensor:
        return self.decoder.forward(tgt, self.encoder.forward(src, src_mask), tgt_mask, memory_mask)
