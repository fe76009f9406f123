"""What the benchmark times, and the one workload that is too large for the host: the layer-norm backward."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from apitest import kernels
from apitest.compare.tolerance import rounding, underflow
from apitest.core.dtypes import DTYPES
from apitest.kernels.grid import layer_norm_backward_bytes

_EPS = 1e-5
# Bounds the float64 temporaries of the check.
_CHECKED_AT_ONCE = 1 << 24
_FLOAT32 = DTYPES["float32"]


@dataclass(frozen=True)
class Workload:
    kernel: Callable[[], Any]
    baseline: Callable[..., Any]
    """The same work in plain PyTorch. It is timed eagerly, and compiled."""
    baseline_args: tuple[Any, ...]
    baseline_kwargs: dict[str, Any]
    bytes: int


def _aten_backward(dy: Tensor, x: Tensor, weight: Tensor, mean: Tensor, rstd: Tensor) -> tuple[Tensor, ...]:
    # The bias is not read: it only gives db its form.
    return torch.ops.aten.native_layer_norm_backward(
        dy, x, [x.shape[1]], mean, rstd, weight, weight, [True, True, True]
    )


class LayerNormBackward:
    """Its tensors are drawn and checked on the device, since the grid has billions of elements."""

    def __init__(self, rows: int, cols: int, dtype: torch.dtype, device: torch.device, seed: int) -> None:
        generator = torch.Generator(device).manual_seed(seed)
        # Centred on zero, so that sums over 2^25 rows stay within float16.
        dy, x, weight = (
            torch.randn(shape, generator=generator, dtype=dtype, device=device)
            for shape in ((rows, cols), (rows, cols), (cols,))
        )
        x += 0.5
        mean, rstd = (x.new_empty(rows, 1, dtype=torch.float32) for _ in range(2))
        step = max(_CHECKED_AT_ONCE // cols, 1)
        self._pieces = [slice(start, start + step) for start in range(0, rows, step)]
        for piece in self._pieces:
            variance, mean[piece] = torch.var_mean(x[piece].float(), 1, correction=0, keepdim=True)
            rstd[piece] = (variance + _EPS).rsqrt()
        self._tensors = tensors = dy, x, weight, mean, rstd
        self.workload = Workload(
            lambda: kernels.layer_norm_backward(*tensors),
            _aten_backward,
            tensors,
            {},
            layer_norm_backward_bytes(rows, cols, dtype),
        )

    def mismatches(self) -> Iterator[str]:
        """Run the kernel, and hold it to ATen in float64 on the same statistics."""
        dx, dw, db = self.workload.kernel()
        dy, x, weight, mean, rstd = self._tensors
        weight = weight.double()
        totals = weight.new_zeros(4, len(weight))
        for piece in self._pieces:
            upstream, values, centre, scale = (tensor[piece].double() for tensor in (dy, x, mean, rstd))
            expected, *sums = _aten_backward(upstream, values, weight, centre, scale)
            normalised = (values - centre) * scale
            typical = (upstream * weight).square().mean(1, keepdim=True).sqrt()
            terms = scale * ((upstream * weight).abs() + typical * (1 + normalised.abs()))
            yield from _mismatch("dx", dx[piece], expected, rounding(_FLOAT32) * terms, piece.start)
            totals += torch.stack([*sums, (upstream * normalised).square().sum(0), upstream.square().sum(0)])
        # As in the comparator, a sum of n terms may be off by sqrt(n) roundings of a float32 accumulator.
        noise = (rounding(_FLOAT32) + math.sqrt(len(x)) * _FLOAT32.eps) * totals[2:].sqrt()
        yield from _mismatch("dw", dw, totals[0], noise[0])
        yield from _mismatch("db", db, totals[1], noise[1])


def _mismatch(
    name: str, actual: Tensor, expected: Tensor, noise: Tensor, first_row: int = 0
) -> Iterator[str]:
    dtype = DTYPES[str(actual.dtype).removeprefix("torch.")]
    allowed = rounding(dtype) * expected.abs() + underflow(dtype) + noise
    wrong = ~((actual.double() - expected).abs() <= allowed)
    if wrong.any():
        at = tuple(wrong.nonzero()[0].tolist())
        where = [at[0] + first_row, *at[1:]]
        yield (
            f"{name}: {int(wrong.sum()):,} of {wrong.numel():,} elements differ; "
            f"at {where}: kernel {float(actual[at]):.8g}, float64 {float(expected[at]):.8g}"
        )
