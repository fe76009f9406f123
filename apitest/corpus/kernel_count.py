"""Which kernels a script ran, and which of them no traced line runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import paddle

from apitest.runners.kernel_counts import counting_kernels, counts, is_counting, ops_run_since


class KernelCount:
    """Goes by name: a kernel is covered if any line runs it, in whatever dtype.

    Paddle does not count `_grad` kernels. They are covered where their forward kernels are.
    """

    def __init__(self) -> None:
        self.ran: set[str] | None = None
        """Known at the end. It stays None if the script itself turned the counting off."""
        self._covered, self._in_backward, self._in_own_backward = set[str](), set[str](), set[str]()

    def __enter__(self) -> "KernelCount":
        self._undo = undo = ExitStack()
        undo.enter_context(counting_kernels())
        self._at_start = counts()
        for owner, name, kernels in (
            (paddle.Tensor, "backward", self._in_backward),
            (paddle.autograd, "backward", self._in_backward),
            (paddle, "grad", self._in_backward),
            (paddle.autograd.py_layer.PyLayerBackward, "backward", self._in_own_backward),
        ):
            decorate = _noted_in(kernels)
            undo.enter_context(patch.object(owner, name, decorate(getattr(owner, name))))
        return self

    def __exit__(self, *_: object) -> None:
        if is_counting():
            self.ran = _run_since(self._at_start)
        self._undo.close()

    def covering(self) -> Any:
        """A context for a call that a line stands for."""
        return _noted_in(self._covered)

    def uncovered(self) -> list[str]:
        """A line's check has a backward pass too, which also adds, casts and joins gradients."""
        return sorted((self.ran or set()) - self._covered - (self._in_backward - self._in_own_backward))


def _run_since(before: dict[str, Any]) -> set[str]:
    return set(map(_kernel_of, ops_run_since(before)))


def _kernel_of(op: str) -> str:
    kernel = paddle.base.core._get_phi_kernel_name(op.rstrip("_"))
    return op.rstrip("_") if kernel == "deprecated" else kernel.removeprefix("legacy_")


@contextmanager
def _noted_in(kernels: set[str]) -> Iterator[None]:
    """A call that raises gets no line, so nothing is noted for it."""
    before = counts()
    yield
    kernels |= _run_since(before)
