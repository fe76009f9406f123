"""The global settings under which a check runs, each put back afterwards."""

import logging
import os
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
import torch
import torch._inductor.config
import torch.utils.deterministic

_ENVIRONMENT = {
    # cuBLAS is deterministic only with a fixed workspace.
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
    # `tl.dot` would otherwise use TF32.
    "TRITON_F32_DEFAULT": "ieee",
}


@contextmanager
def isolated(seed: int, device: torch.device) -> Iterator[None]:
    """Seeds set, TF32 off, deterministic algorithms on, and gradients recorded."""
    with ExitStack() as undo:
        undo.callback(_restore_environment, dict(os.environ))
        os.environ.update(_ENVIRONMENT)
        _seed(undo, seed, device)
        _turn_off_tf32(undo)
        _make_deterministic(undo)
        if not os.environ.get("TORCH_TRACE"):
            # pytest would capture this log of the compiler's, and print its empty lines under a failure.
            _assign(undo, logging.getLogger("torch.__trace"), "disabled", True)
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        yield


def _restore_environment(saved: dict[str, str]) -> None:
    for name in set(os.environ) - set(saved):
        del os.environ[name]
    os.environ.update(saved)


def _assign(undo: ExitStack, owner: Any, name: str, value: Any) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _seed(undo: ExitStack, seed: int, device: torch.device) -> None:
    undo.callback(random.setstate, random.getstate())
    undo.callback(np.random.set_state, np.random.get_state())
    random.seed(seed)
    np.random.seed(seed)
    on_gpu = device.type == "cuda"
    undo.enter_context(torch.random.fork_rng([torch.cuda.current_device()] if on_gpu else []))
    # `torch.manual_seed` would also seed every other GPU.
    torch.default_generator.manual_seed(seed)
    if on_gpu:
        torch.cuda.manual_seed(seed)


def _turn_off_tf32(undo: ExitStack) -> None:
    """torch 2.9 added `fp32_precision` beside the older flags, which raise if the two disagree."""
    backends = torch.backends
    switches = []
    if hasattr(backends, "fp32_precision"):
        switches = [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn, backends.mkldnn.matmul]
    for switch in switches:
        undo.callback(_restore_precision, switch, switch.fp32_precision)
    matmul, convolution = "highest", True
    with suppress(RuntimeError):
        matmul = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        convolution = backends.cudnn.allow_tf32
    undo.callback(torch.set_float32_matmul_precision, matmul)
    undo.callback(setattr, backends.cudnn, "allow_tf32", convolution)
    torch.set_float32_matmul_precision("highest")
    backends.cudnn.allow_tf32 = False
    for switch in switches:
        switch.fp32_precision = "ieee"


def _restore_precision(switch: Any, precision: str) -> None:
    # A switch that is not set reads as its parent does, and should go on following it.
    switch.fp32_precision = "none"
    if switch.fp32_precision != precision:
        switch.fp32_precision = precision


def _make_deterministic(undo: ExitStack) -> None:
    inductor = torch._inductor.config
    if hasattr(inductor, "deterministic"):
        # `use_deterministic_algorithms` overwrites it.
        _assign(undo, inductor, "deterministic", True)
    # A pool of compilers would outlive the check.
    _assign(undo, inductor, "compile_threads", 1)
    undo.callback(
        torch.use_deterministic_algorithms,
        torch.are_deterministic_algorithms_enabled(),
        warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    # An op that has no deterministic form is still fit to be a reference.
    torch.use_deterministic_algorithms(True, warn_only=True)
    _assign(undo, torch.utils.deterministic, "fill_uninitialized_memory", True)
    _assign(undo, torch.backends.cudnn, "deterministic", True)
    _assign(undo, torch.backends.cudnn, "benchmark", False)
