"""Layers that multiply by a matrix or look up its rows, and the attributes of their parameters."""

from dataclasses import dataclass
from typing import Any

from apitest.config.call import TensorSpec
from apitest.specs.helpers.layer_parts import borrowed
from apitest.specs.nn.embedding import bilinear, embedding, linear, linear_as_in_torch
from apitest.specs.objects import Own
from apitest.specs.toolkit import Tensor, api


@api("ParamAttr")
@dataclass
class ParamAttr:
    """Only `trainable` shows in a call of a layer, since its parameters are drawn and never updated."""

    name: str | None = None
    initializer: Any = None
    learning_rate: float = 1.0
    regularizer: Any = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True


@api("nn.Linear")
class Linear:
    def __init__(
        self, own: Own, in_features: int, out_features: int, weight_attr: Any = None, bias_attr: Any = None
    ) -> None:
        self.weight = own.parameter("weight", [in_features, out_features], weight_attr)
        self.bias = own.optional("bias", [out_features], bias_attr)

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


@api("compat.nn.Linear")
class LinearAsInTorch:
    def __init__(self, own: Own, in_features: int, out_features: int, bias: bool, dtype: Any) -> None:
        self.weight = own.parameter("weight", [out_features, in_features], dtype=dtype)
        self.bias = own.optional("bias", [out_features], bool(bias), dtype)

    def forward(self, input: Tensor) -> Tensor:
        return linear_as_in_torch(input, self.weight, self.bias)


@api("nn.Bilinear")
class Bilinear:
    def __init__(
        self,
        own: Own,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: Any,
        bias_attr: Any,
    ) -> None:
        self.weight = own.parameter("weight", [out_features, in1_features, in2_features], weight_attr)
        self.bias = own.optional("bias", [1, out_features], bias_attr)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return bilinear(x1, x2, self.weight, self.bias)


def _table(arguments: dict[str, Any]) -> dict[str, Any]:
    return {"weight": TensorSpec((arguments.get("num_embeddings", 1), 1), "float32")}


def _renormalised(a: Any) -> tuple[str, ...]:
    return ("self.weight", "_weight") if getattr(a, "max_norm", None) else ()


@api("nn.Embedding", **borrowed("embedding", _table), mutates=_renormalised)
class Embedding:
    def __init__(
        self,
        own: Own,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None,
        sparse: bool,
        weight_attr: Any,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        _weight: Tensor = None,
        _freeze: bool = False,
        dtype: Any = None,
    ) -> None:
        shape = (num_embeddings, embedding_dim)
        if min(shape) <= 0:
            raise RuntimeError("Paddle's own check asks for a table that is not empty")
        if _weight is None:
            attribute = ParamAttr(trainable=not _freeze) if weight_attr is None else weight_attr
            self.weight = own.parameter("weight", shape, attribute, dtype)
        elif _weight.shape != shape:
            raise ValueError("_weight must have the shape of the table")
        else:
            self.weight = _weight.detach() if _freeze else _weight
        self.settings = padding_idx, sparse, max_norm, norm_type, scale_grad_by_freq

    def forward(self, x: Tensor) -> Tensor:
        return embedding(x, self.weight, *self.settings)
