"""The torch references as a torch program: its views are real views, and its writes are in place."""

import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.core.outcome import Outcome
from apitest.core.roles import TORCH
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.reference import NO_TORCH_KERNEL, ReferenceRunner
from apitest.runners.torch_base import TorchRunner
from apitest.specs.tensor.slicing import write_at

_OVERWRITTEN = re.compile("modified by an inplace operation|is a view and .* modified inplace")


class EagerRunner(ReferenceRunner):
    blame = TORCH
    makes_choices = True

    def run(self, case: Case, inputs: Inputs, judged: Outcome | None = None) -> Outcome:
        """Unlike a reference, it does not turn to another dtype or device where a kernel is missing."""
        return TorchRunner.run(self, case, inputs)

    def seed(self, inputs: Inputs) -> None:
        torch.manual_seed(inputs.seed)

    def autocast(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def watching_memory(self, largest_input: int) -> AbstractContextManager[Any]:
        """Only Paddle's allocations are padded."""
        return nullcontext()

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        if tensor.strides is None:
            result = self.to_torch(tensor).clone()
        else:
            buffer = self.to_torch(HostTensor(tensor.buffer(), tensor.dtype))
            result = buffer.as_strided(tensor.values.shape, tensor.strides).detach()
        return result.requires_grad_(needs_gradient)

    def download(self, tensor: Any) -> HostTensor:
        """A copy, since the tensor may be written later."""
        return super().download(tensor.detach().clone())

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        return self.compute(case, inputs, self.writable(case, tensors))

    def writable(self, case: Case, tensors: list[Any]) -> list[Any]:
        """torch refuses to overwrite a leaf that needs a gradient."""
        return [
            tensor.clone() if case.is_written(slot) and tensor.requires_grad else tensor
            for slot, tensor in zip(case.slots, tensors)
        ]

    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        if step.plain:
            step = step.with_plain(values.at)
        if step.target is None:
            return self._reference(step, tensors, None)
        target = tensors[step.target.index]
        if step.api.method == "__setitem__":
            write_at(**self.arguments(step, tensors)[1])
            return target
        # The reference may save its operand for backward, so it gets one that is not about to change.
        operands = [tensor.clone() if tensor is target else tensor for tensor in tensors]
        result = self._reference(step, operands, None)
        if not self.is_tensor(result):
            raise NotImplementedError("several results cannot be written in place")
        if result.dtype != target.dtype or result.shape != target.shape:
            # As for reshape_ and cast_: the name now stands for a tensor of another form.
            values.put(step.operands[step.target.index], result)
            return result
        return target.copy_(result)

    def changed_inputs(self, case: Case, inputs: Inputs, tensors: list[Any]) -> list[str]:
        # torch gives a NaN other bits as it makes it bfloat16, so the input is converted again to compare.
        as_given = inputs.changed(lambda _, tensor: self.download(self.to_torch(tensor)))
        return TorchRunner.changed_inputs(self, case, as_given, tensors)

    def is_unsupported(self, message: str) -> bool:
        is_missing = NO_TORCH_KERNEL.search(message) or message.startswith("NotImplementedError")
        return bool(is_missing or _OVERWRITTEN.search(message))
