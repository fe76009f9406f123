"""What the runners that work on torch tensors share."""

import re
from typing import Any

import numpy as np
import torch

from apitest.config.call import DtypeArg, Place, map_leaves
from apitest.core.dtypes import DTYPES, DType, dtype_called
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.runners.base import FrameworkRunner

TORCH_DTYPES = {name: getattr(torch, name) for name in DTYPES}
_OUR_DTYPES = {theirs: DTYPES[name] for name, theirs in TORCH_DTYPES.items()}
_BUILTIN_TYPES = {"bool": "bool", "int": "int64", "float": "float64", "complex": "complex128"}
_NO_SECOND_DERIVATIVE = re.compile(
    r"marked once_differentiable|derivative for '?\S*backward\S* is not implemented"
    r"|not (?:currently )?support double backward"
)


class TorchRunner(FrameworkRunner):
    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.device("cuda" if device == "gpu" else device)
        self._on_cpu = self.device.type == "cpu"

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, torch.Tensor)

    def to_torch(self, tensor: HostTensor) -> Any:
        """Contiguous. On CPU it may share the host's memory, so it must not be written."""
        values = tensor.values
        result = torch.from_numpy(values if values.flags.writeable else values.copy())
        if tensor.dtype.name == "bfloat16" and np.isnan(values.max(initial=0)):
            # torch's cast would set the sign of each NaN, which copysign reads.
            return (result.view(torch.int32) >> 16).to(self.device, torch.int16).view(torch.bfloat16)
        if tensor.dtype.itemsize != values.itemsize or not self._on_cpu:
            result = result.to(self.device, TORCH_DTYPES[tensor.dtype.name])
        return result

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        result = self.to_torch(tensor)
        return result.requires_grad_() if needs_gradient else result

    def download(self, tensor: Any) -> HostTensor:
        dtype = _OUR_DTYPES[tensor.dtype]
        if dtype.itemsize != dtype.storage.itemsize:
            tensor = tensor.detach().float()
        elif not tensor.is_contiguous():
            tensor = tensor.detach().contiguous()
        return HostTensor(tensor.numpy(force=True), dtype)

    def dtype_of(self, tensor: Any) -> DType:
        return _OUR_DTYPES[tensor.dtype]

    def cast(self, tensor: Any, dtype: DType) -> Any:
        return tensor.to(TORCH_DTYPES[dtype.name])

    def constant(self, tensor: HostTensor) -> Any:
        return self.to_torch(tensor)

    def needs_gradient(self, tensor: Any) -> bool:
        return tensor.requires_grad

    def backward(
        self, outputs: list[tuple[Any, HostTensor]], leaves: list[Any], keep_graph: bool = False
    ) -> list[Any]:
        flowing = [(out, gradient) for out, gradient in outputs if out.requires_grad]
        if not flowing:
            return [None] * len(leaves)
        roots = tuple([out for out, _ in flowing])
        gradients = tuple([self.to_torch(gradient.cast(_OUR_DTYPES[out.dtype])) for out, gradient in flowing])
        # What `torch.autograd.grad` calls, less a shape check that spends half a second importing sympy.
        return torch.autograd.graph._engine_run_backward(
            roots, gradients, keep_graph, False, tuple(leaves), True, accumulate_grad=False
        )

    def gradients_with_graph(self, outputs: list[Any], upstream: list[Any], leaves: list[Any]) -> list[Any]:
        gradients = [None] * len(leaves)
        if outputs:
            gradients = torch.autograd.graph._engine_run_backward(
                tuple(outputs), tuple(upstream), True, True, tuple(leaves), True, accumulate_grad=False
            )
        if _is_once_differentiable(gradients):
            raise NotImplementedError("the backward pass is marked once_differentiable")
        return [torch.zeros_like(leaf) if found is None else found for leaf, found in zip(leaves, gradients)]

    def is_unsupported(self, message: str) -> bool:
        return bool(_NO_SECOND_DERIVATIVE.search(message))

    def plain_values(self, tensor: Any) -> list[Any]:
        return tensor.reshape(-1).tolist()

    def argument(self, name: str, value: Any, tensors: list[Any]) -> Any:
        """One bound argument, with torch's tensors and dtypes, and Python values for plain tensors."""

        def convert(leaf: Any) -> Any:
            kind = type(leaf)
            if kind is Slot:
                if not leaf.domain.plain:
                    return tensors[leaf.index]
                flat = self.plain_values(tensors[leaf.index])
                is_number = len(flat) == 1 and (leaf.domain.plain == "number" or leaf is not value)
                return flat[0] if is_number else flat
            if kind is DtypeArg:
                return TORCH_DTYPES[_BUILTIN_TYPES[leaf.name] if leaf.spelling == "builtin" else leaf.name]
            if kind is Place:
                return leaf.device
            if name == "dtype" and leaf is not None:
                # A string, or a default that is one of Paddle's own dtype objects.
                dtype = dtype_called(str(leaf).removeprefix("paddle."))
                return TORCH_DTYPES[dtype.name] if dtype else leaf
            return leaf

        return map_leaves(convert, value)


def _is_once_differentiable(gradients: Any) -> bool:
    """torch raises for it only in a backward pass that reaches every leaf, and else gives no gradient."""
    nodes, seen = [gradient.grad_fn for gradient in gradients if gradient is not None], set()
    while nodes:
        if (node := nodes.pop()) is None or node in seen:
            continue
        if node.name() == "torch::autograd::Error":
            return True
        seen.add(node)
        nodes += [following for following, _ in node.next_functions]
    return False
