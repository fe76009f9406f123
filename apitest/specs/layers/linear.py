"""Layers that multiply by a matrix."""

from typing import Any

from apitest.specs.objects import Own
from apitest.specs.toolkit import Tensor, api


@api("nn.Linear")
class Linear:
    def __init__(self, own: Own, in_features: int, out_features: int, bias_attr: Any = None) -> None:
        self.weight = own.tensor("weight", [in_features, out_features])
        self.bias = own.optional("bias", [out_features], bias_attr)

    def forward(self, input: Tensor) -> Tensor:
        return input @ self.weight if self.bias is None else input @ self.weight + self.bias
