"""Run one Triton function either compiled or interpreted, according to its tensors' device.

`triton.jit` makes that choice once, at import, from TRITON_INTERPRET, and so for the whole process.
Making it at each launch leaves the environment and other people's kernels alone.
"""

import functools
import itertools
import threading
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import torch
import triton.language as tl
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITFunction

# Triton's own library cannot be compiled if it was imported under TRITON_INTERPRET=1.
_INTERPRET_EVERYTHING = not isinstance(tl.sum, JITFunction)
# The interpreter patches triton.language while a kernel runs.
_INTERPRETER_LOCK = threading.Lock()
# Programs run one after another there, so few are best; more than one keeps the partial sums in use.
_INTERPRETER_SM_COUNT = 2
# Specialising on these would only multiply compilations.
_UNSPECIALISED = ("rows", "groups", "strips", "count")


def execution_backend(device: torch.device | str | None = None) -> Literal["cuda", "interpreter"]:
    """What runs the kernels for tensors on `device`; by default, on the best device at hand."""
    on_gpu = torch.cuda.is_available() if device is None else torch.device(device).type == "cuda"
    return "cuda" if on_gpu and not _INTERPRET_EVERYTHING else "interpreter"


@functools.cache
def sm_count(device: torch.device) -> int:
    if execution_backend(device) == "interpreter":
        return _INTERPRETER_SM_COUNT
    return torch.cuda.get_device_properties(device).multi_processor_count


class TritonFunction(JITFunction):
    """A decorator like `triton.jit`, whose result can also be interpreted."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        super().__init__(fn, do_not_specialize=_UNSPECIALISED)
        self.interpreted = InterpretedFunction(fn)
        self._substitute: Callable[..., Any] | None = None

    def when_interpreted(self, substitute: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate a plain function that interpreted kernels call in place of this one."""
        self._substitute = substitute
        return substitute

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Only interpreted kernels get here: the compiler inlines the source instead.
        return (self._substitute or self.interpreted.rewrite())(*args, **kwargs)


class Launch:
    """A kernel with its grid and trailing arguments fixed; call it with the leading ones.

    The leading arguments are tensors, floats or None, and the first is a tensor. The grid has one
    dimension because CUDA limits the other two to 65,535.
    """

    def __init__(
        self, kernel: TritonFunction, programs: int, warps: int, registers: int | None = None, **fixed: int
    ) -> None:
        self.kernel = kernel
        self.grid = (programs, 1, 1)
        self.options = {"num_warps": warps, "maxnreg": registers, "enable_fp_fusion": True}
        self.fixed = tuple(fixed[name] for name in kernel.arg_names[-len(fixed) :])
        self._compiled: dict[tuple[Any, ...], Callable[..., None]] = {}

    def __call__(self, *args: Any) -> None:
        device = args[0].get_device()
        if device < 0 or _INTERPRET_EVERYTHING:
            # Infinities and NaNs are results like any other, not something to warn of.
            with _INTERPRETER_LOCK, np.errstate(all="ignore"):
                self.kernel.interpreted[self.grid](*args, *self.fixed)
        elif device == torch.cuda.current_device():
            self._run_compiled(device, args)
        else:
            with torch.cuda.device(device):
                self._run_compiled(device, args)

    def _run_compiled(self, device: int, args: tuple[Any, ...]) -> None:
        # Triton's dispatch takes longer than a small kernel. Of all that it specialises on, only
        # this much can differ between two calls of one Launch.
        key = (
            device,
            *[(a.dtype, a.data_ptr() % 16) if isinstance(a, torch.Tensor) else a is None for a in args],
        )
        run = self._compiled.get(key)
        if run is None:
            run = self._compiled[key] = self._launcher(self.compile(*args))
        run(*args, *self.fixed)

    def _launcher(self, compiled: Any) -> Callable[..., None]:
        """Takes all of the kernel's arguments. Triton 3.2's own launcher leaves out the constexprs."""
        launch, params = compiled[self.grid], self.kernel.params
        if len(compiled.src.signature) == len(params):
            return launch
        is_passed = [not param.is_constexpr for param in params]
        return lambda *args: launch(*itertools.compress(args, is_passed))

    def compile(self, *args: Any) -> Any:
        """Triton's compiled kernel for these arguments, on the active target."""
        return self.kernel.run(*args, *self.fixed, grid=self.grid, warmup=True, **self.options)
