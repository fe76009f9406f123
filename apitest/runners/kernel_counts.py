"""Paddle's own count of the kernels that dygraph runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import paddle

_FLAG, _EVERY_KERNEL = "FLAGS_low_precision_op_list", 3
"""Despite its name, it makes Paddle count the calls of each kernel in every dtype.

The count leaves out the kernels whose names have `_grad`.
"""


@contextmanager
def counting_kernels() -> Iterator[None]:
    before = paddle.get_flags(_FLAG)
    paddle.set_flags({_FLAG: _EVERY_KERNEL})
    try:
        yield
    finally:
        paddle.set_flags(before)


def is_counting() -> bool:
    return bool(paddle.get_flags(_FLAG)[_FLAG])


def counts() -> dict[str, Any]:
    """By the op's older name, such as `elementwise_mul` for `multiply`."""
    return paddle.base.core.get_low_precision_op_list()


def ops_run_since(before: dict[str, Any]) -> list[str]:
    return sorted(op for op, count in counts().items() if count != before.get(op))
