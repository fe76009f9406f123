"""A custom kernel, called again and again on guarded tensors."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.config.call import find
from apitest.core.outcome import Failure, Outcome
from apitest.core.roles import KERNEL
from apitest.core.tensors import HostTensor, same_bits
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs, scattered_strides
from apitest.kernels.declaration import Kernel, ModuleFrom, Unsupported
from apitest.kernels.functional import as_function, state_paths
from apitest.kernels.guards import FINITE_PADDING, NAN_PADDING, Guarded, GuardedAllocations
from apitest.runners.torch_base import TORCH_DTYPES, TorchRunner
from apitest.specs.signature import Signature
from apitest.specs.toolkit import NoReference

_NO_KERNEL = re.compile(r"Could not run '\S+' with arguments from the '(?:CPU|CUDA)' backend")


@dataclass(frozen=True)
class Placement:
    """Where a call's tensors lie."""

    kept: bool = False
    """In the memory of the call before, which is written only if it does not hold the right values."""
    awkward: bool = False
    """Off their alignment, between finite bands, and with upstream gradients that are not contiguous."""
    inference: bool = False


@dataclass(slots=True)
class KernelOutcome(Outcome):
    breaches: list[tuple[str, str]] = field(default_factory=list)
    """The symptom and message of each thing that the kernel did to memory and should not have."""


def function_of(kernel: Kernel, case: Case, device: torch.device) -> Callable[..., Any]:
    """What to call with the line's arguments."""
    function, settings = kernel.function, []
    if isinstance(function, ModuleFrom):
        wanted = Signature.of(function.build)
        given = {name: case.step.arguments.get(name) for name in (wanted.names if wanted else ())}
        if None in given.values() and (absent := [name for name in given if name not in case.step.arguments]):
            raise NoReference(f"the module is built from {absent[0]}, which the line does not give")
        settings = [name for name, value in given.items() if not list(find(Slot, value))]
        try:
            function = function.build(**given).to(device)
        except Exception as error:
            raise NoReference(f"the module cannot be built: {type(error).__name__}: {error}") from error
    if not isinstance(function, torch.nn.Module):
        return function
    parameters = dict(function.named_parameters())
    for name, path in state_paths(function).items():
        if path in parameters and type(case.step.arguments.get(name)) is not Slot:
            raise NoReference(f"the line gives no tensor {name}, so the parameter {path} would go unchecked")
    return as_function(function, case.step.api.signature.positional, settings)


class KernelRunner(TorchRunner):
    """Serves one case, and remembers its tensors from one call to the next."""

    name = "kernel"
    series = "eager"
    """Names its calls in a finding's figures."""
    blame = KERNEL

    def __init__(self, device: str, function: Callable[..., Any]) -> None:
        super().__init__(device)
        self.function = function
        self.observer: AbstractContextManager[Any] = nullcontext()
        """Entered around the kernel's forward and backward."""
        self._placement, self._is_second_order = Placement(), False
        self._placed: dict[int, Guarded] = {}
        self._replaced: list[tuple[str, Guarded, HostTensor]] = []
        self._upstream: list[tuple[Guarded, HostTensor]] = []
        self._allocated: list[Guarded] = []
        self._results: dict[str, tuple[Any, HostTensor]] = {}
        self._earlier_results = self._results

    def run(self, case: Case, inputs: Inputs, placement: Placement | None = None) -> KernelOutcome:
        self._placement, self._is_second_order = placement or Placement(), case.is_second_order
        self._replaced, self._upstream, self._allocated = [], [], []
        self._earlier_results, self._results = self._results, {}
        with torch.inference_mode(self._placement.inference):
            plain = super().run(case, inputs)
            outcome = KernelOutcome(
                plain.runner, plain.outputs, plain.gradients, plain.failure, blame=self.blame
            )
            if outcome.failure is None:
                outcome.breaches = list(self.breaches(case, plain.changed_inputs))
        return outcome

    def forget(self) -> None:
        """Lets go of the tensors of earlier calls."""
        self._placed, self._results, self._earlier_results = {}, {}, {}
        self._replaced, self._upstream, self._allocated = [], [], []

    def to_torch(self, tensor: HostTensor) -> Any:
        if tensor.dtype.name != "bfloat16":
            return super().to_torch(tensor)
        # torch's cast changes the bits of a NaN, which would look like the kernel's doing.
        bits = np.asarray(tensor.values.view(np.int32) >> 16, np.int16)
        return torch.from_numpy(bits).view(torch.bfloat16).to(self.device)

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        placed = self._placed.get(slot.index)
        if placed and self._placement.kept:
            if placed.tensor.grad_fn:
                placed.tensor = placed.tensor.detach()
            if not self.holds(placed.tensor, tensor):
                placed.write(self.to_torch(tensor))
        else:
            if placed:
                # Kept alive, so that the new tensor has a new address and a stale pointer shows.
                self._replaced.append((slot.name, placed, self.download(placed.tensor)))
            placed = self._placed[slot.index] = self._place(tensor, tensor.strides)
        return placed.tensor.requires_grad_(needs_gradient)

    def _place(self, tensor: HostTensor, strides: tuple[int, ...] | None) -> Guarded:
        values = self.to_torch(tensor)
        strides = strides or torch.empty(values.shape, device="meta").stride()
        padding = FINITE_PADDING if self._placement.awkward else NAN_PADDING
        placed = Guarded(values.shape, strides, TORCH_DTYPES[tensor.dtype.name], self.device, padding)
        placed.write(values)
        return placed

    def download(self, tensor: Any) -> HostTensor:
        # On a CPU it would share the memory that the next call overwrites.
        shared = super().download(tensor)
        return shared.holding(shared.values.copy()) if self._on_cpu else shared

    def holds(self, tensor: Any, values: HostTensor) -> bool:
        return same_bits(super().download(tensor).values, values.values)

    def arguments(self, step: Step, tensors: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The call as the line writes it, so that the kernel's own defaults are tested."""
        names = step.api.signature.positional
        args = [
            self.argument(names[at] if at < len(names) else "", value, tensors)
            for at, value in enumerate(step.call.args)
        ]
        return args, {k: self.argument(k, v, tensors) for k, v in step.call.kwargs.items()}

    def named_arguments(self, step: Step, tensors: list[Any]) -> SimpleNamespace:
        return SimpleNamespace(**{k: self.argument(k, v, tensors) for k, v in step.arguments.items()})

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> dict[str, Any]:
        results = self.compute(case, inputs, tensors)
        storages = [tensor.untyped_storage() for tensor in tensors]
        for path, result in results.items():
            if not self.is_tensor(result):
                continue
            if result.device.type != self.device.type:
                raise RuntimeError(f"{path} is on {result.device}, and the inputs are on {self.device}")
            if not any(result.untyped_storage() is storage for storage in storages):
                self._results[path] = result, self.download(result)
        return results

    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        args, kwargs = self.arguments(step, tensors)
        with self.watching():
            return self.function(*args, **kwargs)

    def backward(
        self, outputs: list[tuple[Any, HostTensor]], leaves: list[Any], keep_graph: bool = False
    ) -> list[Any]:
        roots = [out for out, _ in outputs if out.requires_grad]
        if not roots:
            return [None] * len(leaves)
        upstream = tuple(
            self._place_upstream(out, gradient) for out, gradient in outputs if out.requires_grad
        )
        with self.watching():
            # `torch.autograd.grad` would be a call of its own to an observer, which is off during one.
            return torch.autograd.graph._engine_run_backward(
                tuple(roots), upstream, keep_graph, False, tuple(leaves), True, accumulate_grad=False
            )

    def gradients_with_graph(self, outputs: list[Any], upstream: list[Any], leaves: list[Any]) -> list[Any]:
        with self.watching():
            return super().gradients_with_graph(outputs, upstream, leaves)

    def _place_upstream(self, output: Any, gradient: HostTensor) -> Any:
        strides = scattered_strides(output.shape) if self._placement.awkward and output.numel() else None
        placed = self._place(gradient, strides)
        self._upstream.append((placed, gradient))
        return placed.tensor

    @contextmanager
    def watching(self) -> Iterator[None]:
        allocations = GuardedAllocations((FINITE_PADDING if self._placement.awkward else NAN_PADDING).byte)
        with allocations, self.observer:
            yield
        self._allocated += allocations.made
        self.synchronise()

    def synchronise(self) -> None:
        if not self._on_cpu:
            torch.cuda.synchronize()

    def breaches(self, case: Case, changed_inputs: list[str]) -> Iterator[tuple[str, str]]:
        for name in changed_inputs:
            yield "input-changed", f"the kernel changed {name}, which is not among those that it mutates"
        guarded = {slot.name: self._placed[slot.index] for slot in case.slots}
        for name, placed in guarded.items():
            if not placed.keeps_layout():
                yield "layout", f"the kernel changed the address, dtype, shape or strides of {name}"
        for name, placed, values in self._replaced:
            if not self.holds(placed.tensor, values):
                yield "stale-pointer", f"the kernel wrote to the {name} of an earlier call"
        for placed, values in self._upstream:
            if not self.holds(placed.tensor, values):
                yield "input-changed", "the backward pass changed the gradient that it was given"
        others = [("an upstream gradient", placed) for placed, _ in self._upstream]
        others += [(f"a tensor of shape {list(p.tensor.shape)} that it made", p) for p in self._allocated]
        for name, placed in [*guarded.items(), *others]:
            if damage := placed.damage():
                yield "out-of-bounds", f"the kernel wrote outside {name}: {damage}"
        yield from self.overwritten_results()

    def overwritten_results(self) -> Iterator[tuple[str, str]]:
        for path, (result, values) in self._earlier_results.items():
            if not self.holds(result, values):
                yield "result-reused", f"this call overwrote the {path} that the call before had returned"

    def is_unsupported(self, message: str) -> bool:
        # Without a formula, a custom op has no gradient. That is a fault only at first order.
        lacks_formula = self._is_second_order and "no autograd formula was registered" in message
        return bool(_NO_KERNEL.search(message)) or lacks_formula or super().is_unsupported(message)

    def failure(self, stage: str, error: Exception) -> Failure:
        if isinstance(error, Unsupported):
            return Failure(stage, "unsupported", str(error))
        return super().failure(stage, error)
