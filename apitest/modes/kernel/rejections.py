"""Calls that a kernel must refuse, with real tensors and with fake ones."""

from collections.abc import Callable
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_map_only

from apitest.cases.case import Case
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.kernels.declaration import Kernel
from apitest.modes.kernel.judge import WRONG
from apitest.runners.kernel import KernelRunner

_STAGE = "kernel rejection"
Change = Callable[[Any], dict[str, Any]]


def check_rejected(
    kernel: Kernel,
    runner: KernelRunner,
    case: Case,
    inputs: Inputs,
    invalid: dict[str, Change],
    verdict: Verdict,
) -> None:
    for label, change in invalid.items():
        case.enter("inputs")
        runner.forget()
        tensors = [runner.upload(tensor, slot, False) for tensor, slot in zip(inputs.tensors, case.slots)]
        changed = case.step.with_arguments(change(runner.named_arguments(case.step, tensors)))
        args, kwargs = runner.arguments(changed, tensors)
        case.report(runner.progress(_STAGE))
        if fault := _fault(kernel, runner.function, args, kwargs):
            verdict.add(WRONG, _STAGE, "not-rejected", f"given {label}, the kernel {fault}")
            continue
        for slot, before, after in zip(case.slots, inputs.tensors, tensors):
            if not runner.holds(after, before):
                message = f"given {label}, the kernel changed {slot.name} before it raised"
                verdict.add(WRONG, _STAGE, "input-changed", message)
        if kernel.compiles:
            with FakeTensorMode() as fakes:
                args, kwargs = tree_map_only(torch.Tensor, fakes.from_tensor, (args, kwargs))
                if fault := _fault(kernel, runner.function, args, kwargs):
                    message = f"given {label}, as fake tensors, the kernel {fault}"
                    verdict.add(WRONG, _STAGE, "not-rejected", message)


def _fault(kernel: Kernel, function: Callable[..., Any], args: Any, kwargs: Any) -> str | None:
    try:
        function(*args, **kwargs)
    except kernel.rejects_with:
        return None
    except Exception as error:
        expected = " or ".join(kind.__name__ for kind in kernel.rejects_with)
        return f"raised not {expected} but {type(error).__name__}: {error}"
    return "raised nothing"
