"""Runners that also time the framework's own forward and backward calls, and nothing around them."""

import time
from collections.abc import Callable
from typing import Any

import paddle
import torch

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.reference import ReferenceRunner
from apitest.specs.toolkit import Got


class Stopwatch:
    def __init__(self, synchronize: Callable[[], None] | None) -> None:
        self._synchronize, self._started = synchronize, 0.0
        self.seconds: dict[str, float] = {}
        """Of the latest `forward` and `backward`."""

    def _now(self) -> float:
        if self._synchronize:
            self._synchronize()
        return time.perf_counter()

    def start(self) -> None:
        self._started = self._now()

    def stop(self, step: str) -> None:
        self.seconds[step] = self._now() - self._started

    def leave_out(self, work: Callable[[], None]) -> None:
        before = self._now()
        work()
        self._started += self._now() - before


class _Timing:
    """Each runner starts the watch as its last step of preparation."""

    watch: Stopwatch

    _first: str | None = None

    def compute(self, case: Case, inputs: Inputs, tensors: list[Any]) -> Results:
        self._first = case.steps[0].name
        return super().compute(case, inputs, tensors)  # type: ignore[misc]

    def results(self, case: Case, values: Values) -> Results:
        self.watch.stop("forward")
        return super().results(case, values)  # type: ignore[misc]

    def backward(
        self, outputs: list[tuple[Any, HostTensor]], leaves: list[Any], keep_graph: bool = False
    ) -> list[Any]:
        gradients = super().backward(outputs, leaves, keep_graph)  # type: ignore[misc]
        if any(gradient is not None for gradient in gradients):
            self.watch.stop("backward")
        return gradients


class TimedDygraph(_Timing, DygraphRunner):
    def __init__(self, device: str, amp: bool) -> None:
        super().__init__(device, amp)
        self.watch = Stopwatch(None if device == "cpu" else paddle.device.synchronize)

    def function(self, step: Step) -> Any:
        if step.name == self._first:
            self.watch.start()
        return super().function(step)

    def raise_pending_device_error(self) -> None:
        # Paddle's check allocates and frees device memory, which takes longer than a small kernel.
        if self.device == "gpu":
            self.watch.leave_out(super().raise_pending_device_error)

    def upstream_for(self, output: Any, gradient: HostTensor) -> Any:
        uploaded = super().upstream_for(output, gradient)
        self.watch.start()
        return uploaded


class TimedReference(_Timing, ReferenceRunner):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.watch = Stopwatch(None if device == "cpu" else torch.cuda.synchronize)
        self._fallback = None  # The CPU's time must not pass for the GPU's.

    def arguments(self, step: Step, tensors: list[Any], got: Got = None) -> tuple[list[Any], dict[str, Any]]:
        arguments = super().arguments(step, tensors, got)
        if step.name == self._first:
            self.watch.start()
        return arguments

    def to_torch(self, tensor: HostTensor) -> Any:
        # A copy, as Paddle's is, so that both find their inputs in the cache.
        uploaded = super().to_torch(tensor).clone()
        self.watch.start()
        return uploaded
