"""Pooling and unpooling."""

from typing import Any

from apitest.specs.helpers.layer_parts import borrowed, layer, reference_of, with_lower_d
from apitest.specs.helpers.spatial import torch_overload
from apitest.specs.objects import Own
from apitest.specs.toolkit import Got, Tensor, api


def _declare_average_as_in_torch(rank: int) -> None:
    pool = reference_of(f"avg_pool{rank}d")

    @api(*with_lower_d(f"compat.nn.AvgPool{rank}D"))
    class AvgPool:
        def __init__(
            self,
            own: Own,
            kernel_size: Any,
            stride: Any,
            padding: Any,
            ceil_mode: bool,
            count_include_pad: bool,
            divisor_override: int | None = None,
        ) -> None:
            self.settings = kernel_size, stride, padding, ceil_mode, not count_include_pad
            self.divisor = divisor_override

        def forward(self, input: Tensor, got: Got = None) -> Tensor:
            return pool(input, *self.settings, got, self.divisor)


def _size_in_force(arguments: dict[str, Any]) -> dict[str, Any]:
    return {"output_size": arguments.get("output_size") or arguments.get("self.output_size")}


def _declare_unpooling(rank: int) -> None:
    function = f"max_unpool{rank}d"
    unpool = reference_of(function)

    @api(f"nn.MaxUnPool{rank}D", f"nn.MaxUnpool{rank}d", **borrowed(function, _size_in_force))
    class MaxUnPool:
        def __init__(self, own: Own, kernel_size: Any, stride: Any, padding: Any, output_size: Any) -> None:
            self.settings, self.output_size = (kernel_size, stride, padding), output_size

        def forward(self, x: Tensor, indices: Tensor, output_size: Any = None) -> Tensor:
            return unpool(x, indices, *self.settings, output_size or self.output_size)


for _rank in (1, 2, 3):
    _input = "input" if _rank == 1 else "x"
    layer(f"avg_pool{_rank}d", f"nn.AvgPool{_rank}D")
    layer(f"max_pool{_rank}d", f"nn.MaxPool{_rank}D", inputs=_input)
    layer(f"adaptive_avg_pool{_rank}d", *with_lower_d(f"nn.AdaptiveAvgPool{_rank}D"), inputs=_input)
    layer(
        f"adaptive_max_pool{_rank}d",
        *with_lower_d(f"nn.AdaptiveMaxPool{_rank}D"),
        inputs=_input,
        aliases={"return_indices": "return_mask"},
    )
    _declare_average_as_in_torch(_rank)
    _declare_unpooling(_rank)
_with_ceil_mode_fourth = torch_overload(3, ("ceil_mode",), lambda fourth: isinstance(fourth, bool))
for _rank in (1, 2):
    layer(f"lp_pool{_rank}d", *with_lower_d(f"nn.LPPool{_rank}D"), rebind=_with_ceil_mode_fourth)
for _rank in (2, 3):
    layer(f"fractional_max_pool{_rank}d", f"nn.FractionalMaxPool{_rank}D")
