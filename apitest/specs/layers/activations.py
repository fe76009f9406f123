"""Activations and dropouts."""

from functools import partial
from typing import Any

from apitest.specs.helpers.layer_parts import check_ranks, layer, reference_of
from apitest.specs.nn.activations import prelu
from apitest.specs.objects import Own
from apitest.specs.toolkit import Tensor, api

BY_NAME = {
    **{
        name: reference_of(name)
        for name in "relu relu6 sigmoid tanh silu swish hardswish mish softsign".split()
    },
    "gelu": partial(reference_of("gelu"), approximate=False),
    "elu": partial(reference_of("elu"), alpha=1.0),
    "leaky_relu": partial(reference_of("leaky_relu"), negative_slope=0.01),
}
"""The activations that a line may name as the argument of a layer."""

for _name in """
    CELU ELU GELU GLU Hardshrink Hardswish Hardtanh Maxout Mish ReLU ReLU6 RReLU SELU Sigmoid Softplus
    Softshrink Softsign Swish Tanh Tanhshrink
""".split():
    layer(_name.lower(), f"nn.{_name}")
layer("silu", "nn.Silu", "nn.SiLU")
layer("leaky_relu", "nn.LeakyReLU")
layer("log_sigmoid", "nn.LogSigmoid")
layer("thresholded_relu", "nn.ThresholdedReLU")
layer("hardsigmoid", "nn.Hardsigmoid", fixed={"slope": 1 / 6, "offset": 0.5}, nominal=())
layer("softmax", "nn.Softmax", fixed={"dtype": None})
layer("softmax", "nn.Softmax2D", fixed={"axis": -3, "dtype": None}, check=lambda a: check_ranks(a.x, 3, 4))
layer("log_softmax", "nn.LogSoftmax", fixed={"dtype": None})
layer("compat.nn.functional.softmax", "compat.nn.Softmax", inputs="input", fixed={"dtype": None})

layer("dropout", "nn.Dropout", inputs="input")
layer("dropout2d", "nn.Dropout2D", inputs="input")
layer("dropout3d", "nn.Dropout3D", inputs="input")
layer("alpha_dropout", "nn.AlphaDropout", inputs="input")
layer("feature_alpha_dropout", "nn.FeatureAlphaDropout", inputs="input")


@api("nn.PReLU")
class PReLU:
    def __init__(
        self, own: Own, num_parameters: int, init: float, weight_attr: Any, data_format: str
    ) -> None:
        """`init` is only the first value of the weight, which is drawn."""
        self.weight, self.data_format = own.parameter("_weight", [num_parameters], weight_attr), data_format

    def forward(self, x: Tensor) -> Tensor:
        return prelu(x, self.weight, self.data_format)
