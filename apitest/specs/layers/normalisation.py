"""Normalisation layers."""

import math
from typing import Any

from apitest.inputs.domains import nonzero, ordinary, varied_scale
from apitest.specs.helpers.layer_parts import check_ranks, layer
from apitest.specs.helpers.shape_arguments import listed
from apitest.specs.helpers.spatial import is_channels_last
from apitest.specs.layers.activations import BY_NAME
from apitest.specs.nn.normalisation import batch_norm, group_norm, instance_norm, layer_norm, variances
from apitest.specs.objects import Own
from apitest.specs.toolkit import NoReference, Tensor, api, option, torch

_RANKS = {"1D": (2, 3), "2D": (4,), "3D": (5,)}
_STATISTICS = {"_mean": ordinary, "_variance": variances}
_OPS_BY_NAME = {name: BY_NAME[name] for name in ("relu", "relu6", "sigmoid", "tanh", "gelu", "silu", "swish")}
_OPS_BY_NAME["hard_swish"] = BY_NAME["hardswish"]

layer("local_response_norm", "nn.LocalResponseNorm", inputs="input")


@api("nn.LayerNorm", input=varied_scale)
class LayerNorm:
    def __init__(
        self,
        own: Own,
        normalized_shape: Any,
        epsilon: float = 1e-5,
        weight_attr: Any = None,
        bias_attr: Any = None,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: Any = None,
    ) -> None:
        shape = [math.prod(listed(normalized_shape))]
        self.weight = own.optional("weight", shape, weight_attr if elementwise_affine else False, dtype)
        self.bias = own.optional("bias", shape, bias_attr if elementwise_affine and bias else False, dtype)
        self.shape, self.epsilon = normalized_shape, own.nominal(epsilon)

    def forward(self, input: Tensor) -> Tensor:
        return layer_norm(input, self.shape, self.weight, self.bias, self.epsilon)


@api("nn.GroupNorm", input=varied_scale)
class GroupNorm:
    def __init__(
        self,
        own: Own,
        num_groups: int,
        num_channels: int,
        epsilon: float,
        weight_attr: Any,
        bias_attr: Any,
        data_format: str,
        affine: bool = True,
        dtype: Any = None,
    ) -> None:
        weight = own.optional("weight", [num_channels], weight_attr if affine else False, dtype)
        bias = own.optional("bias", [num_channels], bias_attr if affine else False, dtype)
        self.settings = num_groups, own.nominal(epsilon), weight, bias, data_format

    def forward(self, input: Tensor) -> Tensor:
        return group_norm(input, *self.settings)


def _declare_instance_norm(suffix: str) -> None:
    @api(f"nn.InstanceNorm{suffix}", input=varied_scale)
    class InstanceNorm:
        def __init__(
            self,
            own: Own,
            num_features: int,
            epsilon: float,
            momentum: float,
            weight_attr: Any,
            bias_attr: Any,
            data_format: str,
        ) -> None:
            if (weight_attr is False) != (bias_attr is False):
                raise RuntimeError("Paddle's own check asks for both a scale and a bias, or neither")
            if is_channels_last(data_format):
                raise ValueError("the docstring allows only formats with the channels first")
            scale = own.optional("scale", [num_features], weight_attr)
            bias = own.optional("bias", [num_features], bias_attr)
            self.settings = scale, bias, True, momentum, own.nominal(epsilon), data_format

        def forward(self, input: Tensor) -> Tensor:
            check_ranks(input, *_RANKS[suffix])
            return instance_norm(input, None, None, *self.settings)


class _BatchNorm:
    ranks: tuple[int, ...] = (2, 3, 4, 5)

    def __init__(
        self,
        own: Own,
        num_features: int,
        momentum: float,
        epsilon: float,
        weight_attr: Any,
        bias_attr: Any,
        data_format: str,
        use_global_stats: bool | None = None,
    ) -> None:
        self.mean, variance = (own.buffer(name, [num_features]) for name in _STATISTICS)
        weight = own.optional("weight", [num_features], weight_attr)
        bias = own.optional("bias", [num_features], bias_attr)
        settings = own.training, momentum, own.nominal(epsilon), data_format, use_global_stats
        self.arguments = self.mean, variance, weight, bias, *settings

    def normalised(self, x: Tensor) -> Tensor:
        check_ranks(x, *self.ranks)
        return batch_norm(x, *self.arguments)


def _declare_batch_norm(suffix: str) -> None:
    @api(f"nn.BatchNorm{suffix}", input=varied_scale, own=_STATISTICS)
    class BatchNormOfRank(_BatchNorm):
        ranks = _RANKS[suffix]

        def forward(self, input: Tensor) -> Tensor:
            return self.normalised(input)


for _suffix in _RANKS:
    _declare_instance_norm(_suffix)
    _declare_batch_norm(_suffix)


@api("nn.SyncBatchNorm", x=varied_scale, own=_STATISTICS)
class SyncBatchNorm(_BatchNorm):
    """In one process, the whole batch is this one."""

    def forward(self, x: Tensor) -> Tensor:
        return self.normalised(x)


@api("nn.BatchNorm", input=varied_scale, own=_STATISTICS, choices={"act": tuple(_OPS_BY_NAME)})
class BatchNorm(_BatchNorm):
    def __init__(
        self,
        own: Own,
        num_channels: int,
        act: str | None,
        is_test: bool,
        momentum: float,
        epsilon: float,
        param_attr: Any,
        bias_attr: Any,
        dtype: Any,
        data_layout: str,
        in_place: bool,
        moving_mean_name: str | None,
        moving_variance_name: str | None,
        do_model_average_for_mean_and_var: bool,
        use_global_stats: bool,
        trainable_statistics: bool,
    ) -> None:
        """The names, the model average and the reuse of memory do not change a result."""
        if is_test and own.training:
            raise NoReference(
                "the docstring says both that is_test has an effect and that it has none; call .eval()"
            )
        is_global = use_global_stats or not (own.training or trainable_statistics)
        super().__init__(own, num_channels, momentum, epsilon, param_attr, bias_attr, data_layout, is_global)
        self.act = act

    def forward(self, input: Tensor) -> Tensor:
        if input.itemsize > 2 and input.dtype != self.mean.dtype:
            raise ValueError("dtype must be that of the input")
        out = self.normalised(input)
        return out if self.act is None else option(_OPS_BY_NAME, self.act)(out)


@api("nn.SpectralNorm", own={"weight_u": nonzero, "weight_v": nonzero})
class SpectralNorm:
    def __init__(
        self, own: Own, weight_shape: Any, dim: int, power_iters: int, eps: float, dtype: Any
    ) -> None:
        height = weight_shape[dim]
        self.u = own.buffer("weight_u", [height], dtype)
        self.v = own.buffer("weight_v", [math.prod(weight_shape) // height], dtype)
        self.shape, self.dim, self.rounds, self.eps = tuple(weight_shape), dim, power_iters, own.nominal(eps)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape != self.shape:
            raise RuntimeError("the weight has another shape than weight_shape")
        matrix, u, v = x.movedim(self.dim, 0).flatten(1), self.u, self.v
        # As in the paper that the docstring cites, the gradient takes u and v for the singular vectors.
        for _ in range(self.rounds):
            v = self._direction(matrix.detach().T @ u)
            u = self._direction(matrix.detach() @ v)
        return x / (u @ matrix @ v)

    def _direction(self, vector: Tensor) -> Tensor:
        return vector / (torch.linalg.vector_norm(vector) + self.eps)
