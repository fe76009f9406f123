"""Weights quantised to 8 or 4 bits, and the linear layers that read them."""

import math

import numpy as np

from apitest.inputs.domains import derived, ordinary, strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import linear, nearest_integers, without_gradients
from apitest.specs.helpers.randomness import result_like
from apitest.specs.toolkit import Got, Tensor, api, option, torch, widened

_BITS = {"weight_only_int8": 8, "weight_only_int4": 4, "llm.int8": 8, "int8": 8, "int4": 4}
_VOLTA, _AMPERE = 70, 80
_ARCHITECTURES = (_VOLTA, 75, _AMPERE, 86, 89, 90, 92, 100)
_TILE_ROWS = 64

_stored_bytes = strictly(-128, 127).because("It holds packed levels, and every one is drawn already.")
_scales = strictly(0.002, 0.02).because(reasons.SCALES)


def _layout(rows: int, columns: int, bits: int, arch: int | None) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """How CUTLASS stores a [rows, columns] matrix: the axes to split it into, and their order in memory."""
    if arch is None:
        is_volta = torch.cuda.is_available() and torch.cuda.get_device_capability() == (7, 0)
        arch = _VOLTA if is_volta else _AMPERE
    if arch not in _ARCHITECTURES:
        raise ValueError(f"there is no architecture {arch}")
    pairs = 16 // bits  # In one 32-bit register, which holds its even elements before its odd ones.
    if arch == _VOLTA:
        return (rows, columns // (2 * pairs), pairs, 2), (0, 1, 3, 2)
    sizes = (rows // _TILE_ROWS, 8 // pairs, pairs, 4, 2, columns // pairs, pairs)
    return sizes, (5, 0, 6, 1, 3, 4, 2)


def packed(levels: Tensor, bits: int, arch: int | None) -> Tensor:
    """The bytes that stand for a matrix of signed integers."""
    rows, columns = levels.shape
    sizes, order = _layout(rows, columns, bits, arch)
    unsigned = (levels + 2 ** (bits - 1)).to(torch.uint8).reshape(sizes).permute(order).flatten()
    if bits == 4:
        unsigned = unsigned[::2] + unsigned[1::2] * 16
    return unsigned.view(torch.int8).reshape(columns * bits // 8, rows)


def unpacked(stored: Tensor, bits: int, arch: int | None) -> Tensor:
    rows, columns = stored.shape[1], stored.shape[0] * 8 // bits
    sizes, order = _layout(rows, columns, bits, arch)
    unsigned = stored.view(torch.uint8)
    if bits == 4:
        unsigned = torch.stack([unsigned % 16, unsigned // 16], -1)
    unsigned = unsigned.reshape([sizes[axis] for axis in order]).permute(np.argsort(order).tolist())
    return unsigned.reshape(rows, columns).float() - 2 ** (bits - 1)


def _for_each_row(scale: Tensor, rows: int, columns: int, group_size: int) -> Tensor:
    if group_size not in (-1, 64, 128):
        raise ValueError("group_size must be -1, 64 or 128")
    if scale.shape != ((columns,) if group_size == -1 else (math.ceil(rows / group_size), columns)):
        raise ValueError("there must be one scale for each column, or for each group of a column")
    return widened(scale if group_size == -1 else scale.repeat_interleave(group_size, 0)[:rows])


def _with_zero_column(draw: Draw) -> np.ndarray:
    return ordinary.draw(draw) * (np.arange(draw.shape[-1]) != 1)


def _columns_of_unlike_size(values: np.ndarray, draw: Draw) -> np.ndarray:
    values *= draw.rng.uniform(0.1, 1, draw.shape[-1:])
    return values


_quantisable = (
    derived(ordinary, _columns_of_unlike_size)
    .but(edges="scales", own_edges={"zero_column": _with_zero_column})
    .because(reasons.NO_INTEGER_FOR_NAN)
)


@without_gradients(reasons.QUANTISES, "nn.quant.weight_quantize", x=_quantisable)
def weight_quantize(x: Tensor, algo: str, arch: int | None, group_size: int, got: Got) -> list[Tensor]:
    (rows, columns), bits, is_plain = x.shape, option(_BITS, algo), algo == "llm.int8"
    if rows % 16 or columns % 16:
        raise RuntimeError("the packed result is made of tiles, so each size must be a multiple of 16")
    largest, size = 2 ** (bits - 1) - 1, widened(x).abs()
    if group_size == -1:
        peaks = size.amax(0) if rows else size.sum(0)
    else:
        peaks = torch.stack([group.amax(0) for group in size.split(group_size)]) if rows else size
    scale = (peaks / largest).to(size.dtype if is_plain else x.dtype)
    # The levels belong to the scale as Paddle rounded it, which is itself compared.
    rounded = result_like(got and got[1:], scale.shape)
    exact = widened(x) / _for_each_row(scale if rounded is None else rounded, rows, columns, group_size)
    # A kernel may divide by the scale before or after rounding it. With a scale of zero, any level is right.
    slack = torch.where(exact.isfinite(), exact.abs() * torch.finfo(scale.dtype).eps / 2, 2 * largest)
    drawn = result_like(got, (columns * bits // 8, rows))
    if drawn is not None:
        drawn = drawn.T if is_plain else unpacked(drawn, bits, arch)
    levels = nearest_integers(exact.nan_to_num(0, 0, 0), -largest, largest, False, drawn, slack)
    return [levels.T.to(torch.int8) if is_plain else packed(levels, bits, arch), scale]


def _dequantised(stored: Tensor, scale: Tensor, algo: str, arch: int | None, group_size: int) -> Tensor:
    levels = stored.T if algo == "llm.int8" else unpacked(stored, option(_BITS, algo), arch)
    return levels * _for_each_row(scale, levels.shape[0], levels.shape[1], group_size)


@without_gradients(reasons.A_SCALE, "nn.quant.weight_dequantize", x=_stored_bytes, scale=_scales)
def weight_dequantize(x: Tensor, scale: Tensor, algo: str, out_dtype: object, group_size: int) -> Tensor:
    """Paddle documents `out_dtype` as unused."""
    return _dequantised(x, scale, algo, None, group_size).to(scale.dtype)


@api(
    "nn.quant.weight_only_linear",
    weight=_stored_bytes,
    weight_scale=_scales,
    constants={"weight_scale": reasons.A_SCALE},
)
def weight_only_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    weight_scale: Tensor,
    weight_dtype: str,
    arch: int | None,
    group_size: int,
) -> Tensor:
    return linear(x, _dequantised(weight, weight_scale, weight_dtype, arch, group_size), bias).to(x.dtype)


def _losslessly_quantised(draw: Draw) -> np.ndarray:
    """Each row is its own step times integers up to 127, beside a column of outliers."""
    threshold = max(draw.args.threshold, 1e-3)
    levels = draw.rng.integers(-100, 128, draw.shape).astype(np.float32)
    levels[..., 0] = 127
    levels *= 2.0 ** (math.floor(math.log2(threshold / 128)) - draw.rng.integers(0, 3, (*draw.shape[:-1], 1)))
    levels[..., -1] = threshold * draw.rng.uniform(1.5, 3, draw.shape[:-1])
    return levels


@api(
    "nn.quant.llm_int8_linear",
    constants={"x": reasons.QUANTISES, "weight_scale": reasons.A_SCALE},
    x=Domain(_losslessly_quantised),
    weight=strictly(-127, 127),
    weight_scale=_scales,
    narrowed="How other inputs are quantised is not documented, so their result is not defined.",
)
def llm_int8_linear(
    x: Tensor, weight: Tensor, bias: Tensor, weight_scale: Tensor, threshold: float
) -> Tensor:
    """`threshold` picks the columns of x that are not quantised, which changes nothing for these inputs."""
    return linear(x, _dequantised(weight, weight_scale, "llm.int8", None, -1), bias).to(x.dtype)


@api("nn.quant.apply_per_channel_scale")
def apply_per_channel_scale(x: Tensor, scales: Tensor) -> Tensor:
    return x * scales
