"""A plugin of Triton kernels that multiply rows by a weight: a sound one, and four with one fault each.

All five are right for contiguous matrices whose rows fill whole blocks.
"""

import torch
import triton
import triton.language as tl

from apitest.kernels.declaration import kernel

BLOCK = 64


@triton.jit
def _scale(x, weight, out, cols, row_stride, col_stride, BLOCK: tl.constexpr, FAULT: tl.constexpr):
    row = tl.program_id(0)
    col = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    if FAULT != "offset":
        row, col = row.to(tl.int64), col.to(tl.int64)
    step = 1 if FAULT == "stride" else col_stride
    values = tl.load(x + row * row_stride + col * step, col < cols) * tl.load(weight + col, col < cols)
    if FAULT == "mask":
        tl.store(out + row * cols + col, values)
    else:
        tl.store(out + row * cols + col, values, col < cols)


def scale(x, weight, fault):
    rows, out = x.reshape(-1, x.shape[-1]), x.new_empty(x.shape)
    grid = len(rows), triton.cdiv(len(weight), BLOCK)
    _scale[grid](rows, weight.contiguous(), out, len(weight), *rows.stride(), BLOCK, fault)
    return out


def scaling(fault):
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, weight):
            ctx.save_for_backward(x, weight)
            return scale(x, weight, fault)

        @staticmethod
        def backward(ctx, upstream):
            x, weight = ctx.saved_tensors
            products = upstream.double() * x
            if fault != "rank":
                products = products.reshape(-1, len(weight))
            total = products.sum(0).flatten()[: len(weight)]
            return scale(upstream.contiguous(), weight, fault), total.to(weight.dtype)

    return Scale.apply


def is_valid(a):
    return a.x.ndim >= 2 and a.x.dtype.name != "float64"


def reference(x, weight):
    return x * weight


for name in ("sound", "mask", "stride", "rank", "offset"):
    kernel(f"scale.{name}", scaling(name), valid=is_valid)(reference)
