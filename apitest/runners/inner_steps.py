"""Change the result of each torch op that rounds, inside a reference and inside its backward pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from apitest.core.dtypes import DTYPES, DType

_ARITHMETIC = "add sub rsub mul div reciprocal pow sqrt rsqrt sum mean mm bmm addmm baddbmm convolution"
_FUNCTIONS = "exp expm1 log log1p sin cos tanh sigmoid erf gelu silu _softmax _log_softmax logsumexp"
_NORMS = "native_layer_norm native_group_norm native_batch_norm linalg_vector_norm"
_ROUNDING_OPS = frozenset(f"{_ARITHMETIC} {_FUNCTIONS} {_NORMS}".split())
"""An op that is not listed counts as exact, which can only make the comparison stricter."""
_SATURATING_OPS = ("tanh", "sigmoid", "erf", "_softmax")
_MOVED_DTYPES = {torch.float32: DTYPES["float32"], torch.float64: DTYPES["float64"]}


class ChangedSteps(TorchDispatchMode):
    """It acts below autograd, so a backward pass reads the changed results, as it would read rounded ones."""

    def __init__(self, change: Callable[[np.ndarray, DType], None]) -> None:
        super().__init__()
        self._change = change

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Nothing here is compiled, and torch would spend seconds importing its compiler to make sure."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if name not in _ROUNDING_OPS or not _is_differentiated(args):
            return result
        changed = tree_map_only(torch.Tensor, self._changed, result)
        if name in _SATURATING_OPS:
            # Far enough out, any sound kernel gives exactly 1 or -1.
            gap = 1 - func(args[0].double(), *args[1:]).abs()
            return torch.where(gap < torch.finfo(result.dtype).eps / 1024, result, changed)
        return changed

    def _changed(self, result: torch.Tensor) -> torch.Tensor:
        if result.dtype not in _MOVED_DTYPES or result.layout != torch.strided:
            return result
        values = result.numpy(force=True).astype(np.float64, order="C").reshape(-1)
        self._change(values, _MOVED_DTYPES[result.dtype])
        return torch.empty_like(result).copy_(torch.from_numpy(values).reshape(result.shape))


def _is_differentiated(operands: Any) -> bool:
    """Not so for arithmetic on positions, where a small change would pick another element."""
    is_backward = torch._C._current_graph_task_id() != -1
    return is_backward or any(torch.is_tensor(operand) and operand.requires_grad for operand in operands)
