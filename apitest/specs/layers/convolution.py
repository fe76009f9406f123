"""Convolutions and transposed convolutions."""

from typing import Any

from apitest.specs.helpers.layer_parts import borrowed, reference_of, with_lower_d
from apitest.specs.helpers.spatial import check_rank, per_axis
from apitest.specs.nn.rearrangement import pad
from apitest.specs.objects import Own
from apitest.specs.toolkit import Tensor, api


def _weight_shape(first: int, second: int, groups: int, kernel_size: Any, rank: int) -> list[int]:
    if first % groups or second % groups:
        raise ValueError("the groups must divide the channels")
    return [first, second // groups, *per_axis(kernel_size, rank)]


def _declare_convolution(rank: int) -> None:
    convolve = reference_of(f"conv{rank}d")

    @api(*with_lower_d(f"nn.Conv{rank}D"))
    class Conv:
        def __init__(
            self,
            own: Own,
            in_channels: int,
            out_channels: int,
            kernel_size: Any,
            stride: Any,
            padding: Any,
            dilation: Any,
            groups: int,
            padding_mode: str,
            weight_attr: Any,
            bias_attr: Any,
            data_format: str,
            bias: bool = True,
            dtype: Any = None,
        ) -> None:
            if padding_mode != "zeros" and not isinstance(padding, int):
                raise RuntimeError("Paddle's own check allows this padding_mode only with one amount")
            shape = _weight_shape(out_channels, in_channels, groups, kernel_size, rank)
            self.weight = own.parameter("weight", shape, weight_attr, dtype)
            self.bias = own.optional("bias", [out_channels], bias_attr if bias else False, dtype)
            self.stride, self.dilation, self.groups = stride, dilation, groups
            self.padding, self.padding_mode, self.data_format = padding, padding_mode, data_format

        def forward(self, x: Tensor) -> Tensor:
            check_rank(x, rank)
            padding = self.padding
            if self.padding_mode != "zeros":
                x, padding = pad(x, [padding] * 2 * rank, self.padding_mode, 0, self.data_format, True), 0
            return convolve(
                x, self.weight, self.bias, self.stride, padding, self.dilation, self.groups, self.data_format
            )


def _declare_transposed(rank: int) -> None:
    function = f"conv{rank}d_transpose"
    convolve = reference_of(function)

    @api(f"nn.Conv{rank}DTranspose", **borrowed(function, lambda given: {"weight": given.get("self.weight")}))
    class ConvTranspose:
        def __init__(
            self,
            own: Own,
            in_channels: int,
            out_channels: int,
            kernel_size: Any,
            stride: Any,
            padding: Any,
            output_padding: Any,
            dilation: Any,
            groups: int,
            weight_attr: Any,
            bias_attr: Any,
            data_format: str,
        ) -> None:
            shape = _weight_shape(in_channels, out_channels, groups, kernel_size, rank)
            self.weight = own.parameter("weight", shape, weight_attr)
            self.bias = own.optional("bias", [out_channels], bias_attr)
            self.stride, self.dilation, self.groups = stride, dilation, groups
            self.padding, self.output_padding, self.data_format = padding, output_padding, data_format

        def forward(self, x: Tensor, output_size: Any = None) -> Tensor:
            output_padding = self.output_padding if output_size is None else 0
            geometry = self.stride, self.padding, output_padding, self.dilation, self.groups, output_size
            return convolve(x, self.weight, self.bias, *geometry, self.data_format)


for _rank in (1, 2, 3):
    _declare_convolution(_rank)
    _declare_transposed(_rank)
