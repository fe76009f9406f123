"""Layers that pad, resize, reshape or move pixels."""

from typing import Any

from apitest.specs.helpers.layer_parts import borrowed, layer, with_lower_d
from apitest.specs.helpers.spatial import check_rank
from apitest.specs.nn.rearrangement import pad
from apitest.specs.objects import Own
from apitest.specs.toolkit import Tensor, api

_MODES = {
    "Constant": "constant",
    "Zero": "constant",
    "Reflection": "reflect",
    "Replication": "replicate",
    "Circular": "circular",
}


def _declare_padding(names: tuple[str, ...], rank: int, its_mode: str) -> None:
    @api(*names, **borrowed("pad", lambda given: {"mode": given.get("mode", its_mode)}, pad="padding"))
    class Pad:
        def __init__(
            self, own: Own, padding: Any, data_format: str, mode: str = its_mode, value: float = 0.0
        ) -> None:
            amounts = [padding] * 2 * rank if isinstance(padding, int) else padding
            self.settings = amounts, mode, value, data_format

        def forward(self, x: Tensor) -> Tensor:
            return pad(x, *self.settings, pad_from_left_axis=True)


for _rank in (1, 2, 3):
    _declare_padding((f"nn.Pad{_rank}D",), _rank, "constant")
    for _kind, _mode in _MODES.items():
        _declare_padding(with_lower_d(f"nn.{_kind}Pad{_rank}D"), _rank, _mode)

layer("interpolate", "nn.Upsample")
for _mode in ("Nearest", "Bilinear"):
    layer(
        "interpolate",
        *with_lower_d(f"nn.Upsampling{_mode}2D"),
        fixed={"mode": _mode.lower(), "align_corners": _mode == "Bilinear", "align_mode": 0},
        check=lambda a: check_rank(a.x, 2),
    )

_SINGULAR = {name: f"{name}s" for name in ("output_size", "kernel_size", "stride", "padding", "dilation")}
layer("fold", "nn.Fold", inputs="input", aliases=_SINGULAR)
layer("unfold", "nn.Unfold", inputs="input")
layer("compat.nn.functional.unfold", "compat.nn.Unfold", inputs="input")
layer("pixel_shuffle", "nn.PixelShuffle")
layer("pixel_unshuffle", "nn.PixelUnshuffle")
layer("channel_shuffle", "nn.ChannelShuffle")
layer("flatten", "nn.Flatten", inputs="input")
layer("unflatten", "nn.Unflatten", inputs="input")


@api("nn.Identity", exact=True)
class Identity:
    def __init__(self, own: Own, *args: Any, **kwargs: Any) -> None:
        """The docstring says that no argument is used."""

    def forward(self, input: Tensor) -> Tensor:
        return input
