"""Find the custom ops that a kernel calls, and put each through `torch.library.opcheck`."""

from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_any_only, tree_map_only

from apitest.kernels.guards import is_custom
from apitest.kernels.interpret import launches

_FORM_TESTS = ("test_schema", "test_autograd_registration", "test_faketensor")
_VALUE_TEST = "test_aot_dispatch_dynamic"


class OpCalls(TorchFunctionMode):
    """Keeps a copy of the first call to each custom op."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: dict[Any, tuple[Any, tuple[str, ...]]] = {}
        self._launches_elsewhere = launches()
        """Those made before this object was, or inside a custom op."""

    def saw_bare_launch(self) -> bool:
        """Whether a Triton kernel was interpreted outside any custom op."""
        return launches() > self._launches_elsewhere

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, op = kwargs or {}, func
        if isinstance(func, torch._ops.OpOverloadPacket):
            op = getattr(func, torch._C._jit_resolve_packet(func._qualified_op_name, *args, **kwargs))
        if not is_custom(op):
            return func(*args, **kwargs)
        copies, before = tree_map_only(torch.Tensor, _copy, (args, kwargs)), launches()
        result = func(*args, **kwargs)
        self._launches_elsewhere += launches() - before
        if op in self.calls:
            return result
        # opcheck takes two NaNs for a difference. Compiled values are compared by the checks that follow it.
        has_nan = tree_any_only(torch.Tensor, lambda t: bool((t != t).any()), result)
        self.calls[op] = copies, _FORM_TESTS if has_nan else (*_FORM_TESTS, _VALUE_TEST)
        return result

    def opcheck_failures(self, may_compile: bool) -> Iterator[str]:
        for op, ((args, kwargs), tests) in self.calls.items():
            chosen = tests if may_compile else _FORM_TESTS
            results = torch.library.opcheck(op, args, kwargs, test_utils=chosen, raise_exception=False)
            for test, result in results.items():
                if isinstance(result, Exception):
                    yield f"{op.name()} fails opcheck's {test}: {type(result).__name__}: {result}"
                    break


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().clone().requires_grad_(tensor.requires_grad and torch.is_grad_enabled())
