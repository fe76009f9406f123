"""Runs in a worker. Declares a Triton kernel that, on request, leaves out the last element."""

from typing import Any

import triton
import triton.language as tl

from apitest.kernels.declaration import kernel

_BLOCK = 128


@triton.jit
def _double(x: Any, out: Any, size: Any, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, 2 * tl.load(x + at, at < size), at < size)


def double(x: Any, name: str | None = None) -> Any:
    out = x.new_zeros(x.shape)
    size = x.numel() - 1 if name == "planted" else x.numel()
    _double[(triton.cdiv(x.numel(), _BLOCK),)](x.contiguous(), out, size, _BLOCK)
    return out


def plant(mode: str) -> None:
    kernel("doctor.double", double, constants=("x",), exact=True, compiles=False)(lambda x, name=None: 2 * x)
