"""How a script says the same few things in Paddle and in torch."""

import os
from abc import ABC, abstractmethod
from textwrap import indent
from typing import Any

from apitest.config.call import DtypeArg, Place
from apitest.core.tensors import HostTensor
from apitest.runners.precision import FULL_PRECISION
from apitest.triage.repro.source import Arrays, Block, Code, literal


class Framework(ABC):
    module: str

    def __init__(self, device: str) -> None:
        self.device = device

    def environment(self) -> dict[str, str]:
        """Set before the framework is imported."""
        return {}

    @abstractmethod
    def setup(self) -> Block: ...

    @abstractmethod
    def tensor(self, arrays: Arrays, name: str, tensor: HostTensor, place: Place | None = None) -> str: ...

    @abstractmethod
    def want_gradients(self, leaves: list[str]) -> Block: ...

    @abstractmethod
    def clear_gradients(self, leaves: list[str]) -> Block: ...

    @abstractmethod
    def wants_gradient(self, value: str) -> str:
        """A condition, on a value that need not be a tensor."""

    @abstractmethod
    def flattened(self, value: str) -> str: ...

    @abstractmethod
    def to_numpy(self, expression: str, like: HostTensor) -> str: ...

    @abstractmethod
    def raise_device_error(self) -> str: ...


def _is_in_numpy(tensor: HostTensor) -> bool:
    return tensor.dtype.name == tensor.values.dtype.name


def _follows_from_dense(sparse: HostTensor) -> bool:
    """Paddle's conversion sorts the entries, and drops those that are zero."""
    stored, nonzero = sparse.stored(), sparse.values != 0
    if sparse.sparse == "coo_channels":
        nonzero = nonzero.any(-1, keepdims=True)
    return not stored.any() or (sparse.sparse != "coo_uncoalesced" and bool((stored == nonzero).all()))


def _stored_values(tensor: HostTensor) -> Any:
    return tensor.values if tensor.strides is None else tensor.buffer()


def _as_strided(tensor: HostTensor) -> str:
    if tensor.strides is None:
        return ""
    return f".as_strided({list(tensor.values.shape)}, {list(tensor.strides)}).detach()"


class Paddle(Framework):
    module = "paddle"

    def environment(self) -> dict[str, str]:
        wanted = FULL_PRECISION.get(self.device, {})
        return {name: os.environ.get(name, value) for name, value in wanted.items()}

    def setup(self) -> Block:
        return [f"paddle.set_device({self.device!r})"]

    def argument(self, leaf: Any) -> Any:
        """As `paddle_literal` makes it."""
        # Imported late, here and below: a kernel's script is written without Paddle.
        from apitest.runners.paddle_tensors import paddle_literal

        if type(leaf) is Place:
            is_cpu = leaf.device == "cpu"
            return Code("paddle.CPUPlace()" if is_cpu else "paddle.framework._current_expected_place()")
        if type(leaf) is not DtypeArg:
            return leaf
        if leaf.spelling == "VarType":
            return Code(f"paddle.base.core.VarDesc.VarType.{paddle_literal(leaf, None).name}")
        name = "bool_" if (leaf.spelling, leaf.name) == ("numpy", "bool") else leaf.name
        return Code({"Dtype": "paddle.", "numpy": "np.", "builtin": ""}[leaf.spelling] + name)

    def tensor(self, arrays: Arrays, name: str, tensor: HostTensor, place: Place | None = None) -> str:
        if tensor.sparse and not _follows_from_dense(tensor):
            return self._from_parts(arrays, name, tensor)
        where = f", place={literal(self.argument(place))}" if place else ""
        text = f"paddle.to_tensor({arrays.array(name, _stored_values(tensor))}{where})"
        if not _is_in_numpy(tensor):
            text += f'.cast("{tensor.dtype.name}")'
        text += _as_strided(tensor)
        if tensor.sparse == "csr":
            text += ".to_sparse_csr()"
        elif tensor.sparse:
            dense_axes = 1 if tensor.sparse == "coo_channels" else 0
            text += f".to_sparse_coo({tensor.values.ndim - dense_axes})"
        return text

    def _from_parts(self, arrays: Arrays, name: str, tensor: HostTensor) -> str:
        import paddle

        from apitest.runners.paddle_tensors import from_paddle, to_paddle

        made = to_paddle(tensor, paddle.CPUPlace())
        layout, parts = ("csr", ("crows", "cols")) if tensor.sparse == "csr" else ("coo", ("indices",))
        arguments = [
            self.tensor(arrays, f"{name}_{part}", from_paddle(getattr(made, part)()))
            for part in (*parts, "values")
        ]
        listed = "".join(f"{argument},\n" for argument in [*arguments, str(list(tensor.values.shape))])
        return f"paddle.sparse.sparse_{layout}_tensor(\n{indent(listed, '    ')})"

    def want_gradients(self, leaves: list[str]) -> Block:
        statements = [f"{leaf}.stop_gradient" for leaf in leaves]
        return [" = ".join([*statements[at : at + 4], "False"]) for at in range(0, len(leaves), 4)]

    def clear_gradients(self, leaves: list[str]) -> Block:
        return [f"{leaf}.clear_gradient(False)" for leaf in leaves]

    def wants_gradient(self, value: str) -> str:
        return f'not getattr({value}, "stop_gradient", True)'

    def flattened(self, value: str) -> str:
        return f"paddle.utils.flatten([{value}])"

    def to_numpy(self, expression: str, like: HostTensor) -> str:
        if like.sparse:
            expression += ".to_dense()"
        if not _is_in_numpy(like):
            expression += '.cast("float32")'
        return f"{expression}.numpy()"

    def raise_device_error(self) -> str:
        # `synchronize` alone would miss a kernel that could not be launched.
        return "paddle.base.core.eager._for_test_check_cuda_error()"


class Torch(Framework):
    module = "torch"

    def environment(self) -> dict[str, str]:
        if self.device == "cpu":
            return {"TRITON_INTERPRET": "1"}
        return {"TRITON_F32_DEFAULT": "ieee", "NVIDIA_TF32_OVERRIDE": "0"}

    def setup(self) -> Block:
        return ["torch.use_deterministic_algorithms(True, warn_only=True)  # also fills torch.empty with NaN"]

    def tensor(self, arrays: Arrays, name: str, tensor: HostTensor, place: Place | None = None) -> str:
        text = f"torch.tensor({arrays.array(name, _stored_values(tensor))})"
        if not _is_in_numpy(tensor):
            text += f".to(torch.{tensor.dtype.name})"
        if self.device != "cpu":
            text += ".cuda()"
        return text + _as_strided(tensor)

    def want_gradients(self, leaves: list[str]) -> Block:
        return [f"{leaf}.requires_grad_()" for leaf in leaves]

    def clear_gradients(self, leaves: list[str]) -> Block:
        return [f"{leaf}.grad = None" for leaf in leaves]

    def wants_gradient(self, value: str) -> str:
        return f'getattr({value}, "requires_grad", False)'

    def flattened(self, value: str) -> str:
        return f"torch.utils._pytree.tree_leaves({value})"

    def to_numpy(self, expression: str, like: HostTensor) -> str:
        widened = expression if _is_in_numpy(like) else f"{expression}.float()"
        return f"{widened}.numpy(force=True)"

    def raise_device_error(self) -> str:
        return "torch.cuda.synchronize()"
