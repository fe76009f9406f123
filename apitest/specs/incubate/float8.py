"""Quantisation to float8 in blocks of 128, each with its own scale."""

from typing import Any

from apitest.inputs.domains import derived, strictly
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import (
    FLOAT8_LARGEST,
    FUSED,
    read_exactly,
    stored_as,
    swiglu,
    without_gradients,
)
from apitest.specs.toolkit import F, NoReference, Tensor, option, torch, widened

_BLOCK = 128
# Rows of different sizes get different scales. float8 cannot hold an infinity.
quantisable = derived(
    read_exactly, lambda values, draw: values * draw.rng.uniform(0.1, 1, (*draw.shape[:-1], 1)).astype("f")
).but(edges="none")
_scales = strictly(0.01, 0.5).because(reasons.SCALES)


def _spread(scales: Tensor, like: Tensor, height: int) -> Tensor:
    rows, columns = like.shape
    return scales.repeat_interleave(height, 0)[:rows].repeat_interleave(_BLOCK, 1)[:, :columns]


def quantised_blocks(x: Tensor, height: int, power_of_two: bool, epsilon: float = 0) -> tuple[Tensor, Tensor]:
    """A matrix in float8, and the factor that restores each block of `height` rows and 128 columns."""
    x = widened(x)
    size = F.pad(x.abs(), (0, -x.shape[1] % _BLOCK, 0, -x.shape[0] % height))
    blocks = size.reshape(size.shape[0] // height, height, size.shape[1] // _BLOCK, _BLOCK)
    peak = blocks.amax((1, 3)).clamp(min=epsilon)
    gain = torch.where(peak == 0, 1, torch.full_like(peak, FLOAT8_LARGEST) / peak)
    if power_of_two:
        gain = gain / (2 * gain.frexp().mantissa)
    return stored_as(x * _spread(gain, x, height), torch.float8_e4m3fn), 1 / gain


def _restored(x: Tensor, scales: Tensor, height: int = 1) -> Tensor:
    if not scales.is_floating_point():
        raise NoReference("scales that are packed as exponents, four to an integer, are not described")
    return widened(x) * _spread(scales, x, height)


@without_gradients(reasons.QUANTISES, FUSED + "fp8_quant_blockwise", x=quantisable)
def fp8_quant_blockwise(
    x: Tensor,
    epsilon: float,
    input_transpose: bool,
    output_scale_transpose: bool,
    return_transpose_only: bool,
    using_pow2_scale: bool,
    quant_method: str,
) -> list[Tensor]:
    height, outputs = option({"1x128": 1, "128x128": _BLOCK}, quant_method), []
    for matrix in [x] if not input_transpose else [x.T] if return_transpose_only else [x, x.T]:
        values, scales = quantised_blocks(matrix, height, using_pow2_scale, epsilon)
        outputs += [values, scales.T if output_scale_transpose else scales]
    return outputs


@without_gradients(reasons.A_SCALE, FUSED + "fused_act_dequant", x=read_exactly, x_scale=_scales)
def fused_act_dequant(x: Tensor, x_scale: Tensor) -> Tensor:
    return stored_as(_restored(x, x_scale), torch.bfloat16)


@without_gradients(reasons.QUANTISES, FUSED + "fused_stack_transpose_quant", x=quantisable)
def fused_stack_transpose_quant(x: list[Tensor], transpose: bool) -> tuple[Tensor, Tensor]:
    return quantised_blocks(torch.cat([matrix.T if transpose else matrix for matrix in x]), _BLOCK, False)


def _for_each_expert(tokens: Tensor, counts: list[int], power_of_two: bool) -> list[list[Tensor]]:
    pairs = [quantised_blocks(part.T, 1, power_of_two) for part in tokens.split(list(counts))]
    return [[values for values, _ in pairs], [scales.T for _, scales in pairs]]


@without_gradients(
    reasons.QUANTISES, FUSED + "fused_transpose_split_quant", x=quantisable, input_scales=_scales
)
def fused_transpose_split_quant(
    x: Tensor, input_scales: Tensor, tokens_per_expert: list[int], pow_2_scales: bool
) -> list[list[Tensor]]:
    if not x.numel():
        return [[], []]
    return _for_each_expert(
        x if input_scales is None else _restored(x, input_scales), tokens_per_expert, pow_2_scales
    )


@without_gradients(reasons.QUANTISES, FUSED + "fused_transpose_wlch_split_quant", x=quantisable)
def fused_transpose_wlch_split_quant(
    x: Tensor, tokens_per_expert: list[int], pow_2_scales: bool
) -> list[list[Tensor]]:
    return _for_each_expert(x.transpose(0, 1).flatten(0, 2), tokens_per_expert, pow_2_scales)


@without_gradients(
    reasons.QUANTISES,
    FUSED + "fused_weighted_swiglu_act_quant",
    x=quantisable,
    prob=strictly(0.05, 1),
    narrowed=reasons.PROBABILITIES,
)
def fused_weighted_swiglu_act_quant(
    x: Tensor, prob: Tensor, using_pow2_scaling: bool
) -> tuple[Tensor, Tensor]:
    out = swiglu(widened(x)).flatten(0, -2)
    return quantised_blocks(out if prob is None else out * prob.reshape(-1, 1), 1, using_pow2_scaling)


@without_gradients(
    reasons.A_SCALE,
    FUSED + "fp8_gemm_blockwise",
    a=read_exactly,
    b=read_exactly,
    a_decode_scale=_scales,
    b_decode_scale=_scales,
)
def fp8_gemm_blockwise(
    a: Tensor,
    a_decode_scale: Tensor,
    b: Tensor,
    b_decode_scale: Tensor,
    out_dtype: Any,
    use_split_accumulator: bool,
    is_a_1d_scaled: bool,
    is_b_1d_scaled: bool,
) -> Tensor:
    """Scales by row come transposed. `use_split_accumulator` trades only speed for rounding."""
    left, right = (
        _restored(matrix, scales.T) if by_row else _restored(matrix, scales, _BLOCK)
        for matrix, scales, by_row in (
            (a, a_decode_scale, is_a_1d_scaled),
            (b, b_decode_scale, is_b_1d_scaled),
        )
    )
    return stored_as(left @ right.T, getattr(torch, out_dtype) if isinstance(out_dtype, str) else out_dtype)
