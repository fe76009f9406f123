"""Check a function or a module with one call, as `--mode kernel` does. No other module imports this one."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_any_only

from apitest.cases.catalog import Catalog
from apitest.config.call import Call, DtypeArg, TensorSpec, map_leaves
from apitest.config.files import Line
from apitest.config.printer import format_call
from apitest.core.verdict import Verdict
from apitest.inputs.domains import exactly
from apitest.kernels.declaration import kernel
from apitest.kernels.functional import as_function, state_paths
from apitest.modes import validated
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.registry import Spec
from apitest.specs.signature import UNKNOWN, Signature

_NAME = "kernel"


class KernelCheckError(AssertionError):
    def __init__(self, verdict: Verdict) -> None:
        findings = [f"{f.category} in {f.stage} ({f.symptom}): {f.message}" for f in verdict.findings]
        super().__init__("\n".join([f"{verdict.config} with seed {verdict.seed}", *findings]))
        self.verdict = verdict


def check_kernel(
    function: Callable[..., Any],
    reference: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None = None,
    *,
    values: str = "ordinary",
    seed: int = 0,
    backward: bool = True,
    order: int = 1,
    compile_backend: str = "inductor",
    **declared: Any,
) -> Verdict:
    """Raises `KernelCheckError` unless the verdict is `pass`. `declared` is as for the `kernel` decorator.

    Float tensors in `args`, and a module's parameters, give only their shape, dtype, strides and device:
    their values are drawn. Other tensors, and a module's buffers, keep theirs unless given a domain.
    """
    __tracebackhide__ = True
    if values not in ("ordinary", "all"):
        raise ValueError(f"values must be 'ordinary' or 'all', not {values!r}")
    state, buffers = _state_of(function)
    kwargs = (kwargs or {}) | state
    if isinstance(reference, torch.nn.Module):
        reference = _module_reference(reference, state)
    arguments = (Signature.of(reference) or UNKNOWN).bind(tuple(args), kwargs)
    given = {
        name: exactly(_host_values(value))
        for name, value in arguments.items()
        if isinstance(value, torch.Tensor) and (name in buffers or not _is_inexact(value))
    }
    declared["constants"] = (*declared.get("constants", ()), *buffers)
    specs: dict[str, Spec] = {}
    kernel(_NAME, function, specs, **given | declared)(reference)

    on_gpu = tree_any_only(torch.Tensor, lambda tensor: tensor.is_cuda, (args, kwargs))
    device = "gpu" if on_gpu else "cpu"
    settings = Settings(
        "kernel", device, values, seed, backward=backward, compile_backend=compile_backend, order=order
    )
    checker = Checker(validated(settings))
    checker.catalog = Catalog(specs, with_paddle=False)
    call = Call(_NAME, map_leaves(_as_written, tuple(args)), map_leaves(_as_written, kwargs))
    verdict = checker.check(Line(format_call(call), "check_kernel", 1))
    if verdict.category != "pass":
        raise KernelCheckError(verdict)
    return verdict


def _state_of(function: Any) -> tuple[dict[str, torch.Tensor], list[str]]:
    """A module's parameters and buffers by their names as arguments, and the buffers' names."""
    if not isinstance(function, torch.nn.Module):
        return {}, []
    tensors = dict((*function.named_parameters(), *function.named_buffers()))
    state = {name: tensors[path] for name, path in state_paths(function).items()}
    return state, [name for name, tensor in state.items() if not isinstance(tensor, torch.nn.Parameter)]


def _module_reference(module: torch.nn.Module, state: dict[str, torch.Tensor]) -> Callable[..., Any]:
    if (theirs := sorted(state_paths(module))) != sorted(state):
        raise ValueError(f"the kernel's parameters and buffers are {sorted(state)}, the reference's {theirs}")
    parameters = list(inspect.signature(module.forward).parameters.values())
    parameters += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in state]
    signature = inspect.Signature(sorted(parameters, key=lambda parameter: parameter.kind))
    function: Any = as_function(module, ())
    function.__signature__ = signature
    return function


def _is_inexact(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def _host_values(tensor: torch.Tensor) -> Any:
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_narrow else tensor).numpy(force=True).copy()


def _as_written(leaf: Any) -> Any:
    """An argument as a config line holds it."""
    if isinstance(leaf, torch.dtype):
        return DtypeArg(str(leaf).removeprefix("torch."))
    if not isinstance(leaf, torch.Tensor):
        return list(leaf) if isinstance(leaf, torch.Size) else leaf
    strides = None if leaf.is_contiguous() else leaf.stride()
    return TensorSpec(tuple(leaf.shape), str(leaf.dtype).removeprefix("torch."), strides is None, strides)
