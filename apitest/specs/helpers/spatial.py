"""What the layers share: channel layouts, per-axis settings and the forms of `padding`."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from apitest.specs.toolkit import F, Tensor

Pads = list[tuple[int, int]]
"""Before and after, for each spatial axis in order."""


def torch_overload(start: int, names: Sequence[str], applies: Callable[[Any], bool]) -> Callable[..., Any]:
    """A `rebind` for an API whose arguments from `start` on are `names`, if `applies` to the first."""

    def rebind(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if start < len(args) <= start + len(names) and applies(args[start]):
            return args[:start], dict(zip(names, args[start:])) | kwargs
        return args, kwargs

    return rebind


def is_channels_last(data_format: str | None) -> bool:
    if data_format is not None and not re.fullmatch("NC[DHWL]*|N[DHWL]+C", data_format.upper()):
        raise ValueError(f"{data_format!r} is no data_format")
    return data_format is not None and data_format.upper()[1] != "C"


def channels_first(x: Tensor, data_format: str | None) -> Tensor:
    return x.movedim(-1, 1) if is_channels_last(data_format) else x


def in_format(x: Tensor, data_format: str | None) -> Tensor:
    """The inverse of `channels_first`."""
    return x.movedim(1, -1) if is_channels_last(data_format) else x


def spatial_shape(x: Any, data_format: str | None) -> tuple[int, ...]:
    return tuple(x.shape[1:-1] if is_channels_last(data_format) else x.shape[2:])


def check_rank(x: Tensor, spatial_axes: int) -> None:
    if x.ndim != spatial_axes + 2:
        raise ValueError(f"expected {spatial_axes + 2} dimensions, not {x.ndim}")


def per_axis(setting: Any, count: int) -> list[Any]:
    values = list(setting) if isinstance(setting, list | tuple) else [setting] * count
    if len(values) != count:
        raise ValueError(f"expected {count} values, not {setting}")
    return values


def pairs(flat: Sequence[int]) -> Pads:
    return list(zip(flat[::2], flat[1::2], strict=True))


def spans(kernel: Sequence[int], dilation: Sequence[int]) -> list[int]:
    """How far a dilated kernel reaches."""
    return [step * (size - 1) + 1 for size, step in zip(kernel, dilation, strict=True)]


def explicit_pads(
    padding: Any, sizes: Sequence[int], span: Sequence[int], stride: Sequence[int], data_format: str | None
) -> Pads:
    """Any form that a convolution's or a pooling's `padding` may take."""
    if isinstance(padding, str):
        if padding.upper() == "VALID":
            return [(0, 0)] * len(sizes)
        if padding.upper() != "SAME":
            raise ValueError(f"no padding is called {padding!r}")
        totals = [
            max((math.ceil(size / step) - 1) * step + reach - size, 0)
            for size, reach, step in zip(sizes, span, stride)
        ]
        return [(total // 2, total - total // 2) for total in totals]
    if isinstance(padding, int) or len(padding) == len(sizes):
        pads = [(amount, amount) for amount in per_axis(padding, len(sizes))]
    elif isinstance(padding[0], int):
        pads = pairs(per_axis(padding, 2 * len(sizes)))
    else:
        batch, *pads = map(tuple, per_axis(padding, len(sizes) + 2))
        channel = pads.pop(-1 if is_channels_last(data_format) else 0)
        if any(batch) or any(channel):
            raise ValueError("the batch and the channels cannot be padded")
    if min(map(min, pads)) < 0:
        raise RuntimeError("padding cannot be negative")
    return pads


def window_counts(
    sizes: Sequence[int], pads: Pads, span: Sequence[int], stride: Sequence[int], ceil_mode: bool = False
) -> list[int]:
    # Rounding towards zero leaves one window where the kernel overhangs by less than a stride.
    rounded = math.ceil if ceil_mode else math.trunc
    counts = [
        rounded((size + sum(pair) - reach) / step) + 1
        for size, pair, reach, step in zip(sizes, pads, span, stride)
    ]
    if min(counts) < 0 or min(stride) <= 0:
        raise ValueError("the kernel is far larger than the input, or a stride is not positive")
    return counts


def padded(x: Tensor, pads: Pads, value: Any = 0) -> Tensor:
    """Pads the last axes with a constant. A negative amount crops."""
    flat = [amount for pair in reversed(pads) for amount in pair]
    return F.pad(x, flat, value=value) if any(flat) else x
