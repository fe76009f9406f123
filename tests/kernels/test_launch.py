"""The choice of interpreter or compiler, and sizes too large to run in full."""

import os
import subprocess
import sys
from unittest import mock

import pytest
import torch
import triton.language as tl
from triton.runtime.interpreter import interpreter_builder

from apitest.kernels import execution_backend, grid, norm_backward, norm_forward
from apitest.kernels.launch import Launch, TritonFunction
from apitest.kernels.tiling import plan_backward

CLEAN_PROCESS = """
import os, sys, torch, triton.language as tl
def state():
    return os.environ.get("TRITON_INTERPRET"), [dict(vars(m)) for m in (tl, tl.core, tl.math, tl.tensor)]
before = state()
from apitest import kernels
x = torch.randn(3, 8)
torch.testing.assert_close(kernels.layer_norm(x), torch.nn.functional.layer_norm(x, (8,)))
after = state()
assert after[0] == before[0]
assert all(now[name] is value for then, now in zip(before[1], after[1]) for name, value in then.items())
assert "paddle" not in sys.modules
print(kernels.execution_backend("cpu"), kernels.execution_backend("cuda"))
"""


@pytest.mark.parametrize(("setting", "for_cuda"), [({}, "cuda"), ({"TRITON_INTERPRET": "1"}, "interpreter")])
def test_interpreting_leaves_the_process_as_it_was(setting, for_cuda):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    environment |= {**setting, "PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run(
        [sys.executable, "-c", CLEAN_PROCESS], env=environment, capture_output=True, text=True
    )
    assert process.stdout.split() == ["interpreter", for_cuda], process.stderr


def test_default_backend_without_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert execution_backend() == "interpreter"


def test_compiled_kernels_are_reused_only_for_like_arguments():
    launch = Launch(mock.MagicMock(arg_names=["x", "weight", "rows", "BLOCK"]), 5, 4, BLOCK=8, rows=3)
    x = torch.ones(16)
    unlike = [(0, (x, x)), (1, (x, x)), (0, (x, None)), (0, (x, x[1:])), (0, (x, x.half()))]
    for device, args in [*unlike, (0, (x.clone(), x[4:]))]:
        launch._run_compiled(device, args)
    assert launch.kernel.run.call_count == len(unlike)
    assert launch.kernel.run.return_value[5, 1, 1].call_args.args[2:] == (3, 8)


@pytest.mark.parametrize(
    ("signature", "fixed"),
    [({"x": "*fp32", "rows": "i32"}, (3,)), ({"x": "*fp32", "BLOCK": "constexpr", "rows": "i32"}, (8, 3))],
    ids=["triton 3.2", "later"],
)
def test_a_launcher_gets_the_arguments_of_its_signature(signature, fixed):
    @TritonFunction
    def kernel(x, BLOCK: tl.constexpr, rows):
        pass

    launch, compiled = Launch(kernel, 5, 4, BLOCK=8, rows=3), mock.MagicMock()
    compiled.src.signature, launch.compile = signature, lambda *args: compiled
    launch._run_compiled(0, (torch.ones(16),))
    assert compiled[5, 1, 1].call_args.args[1:] == fixed


def test_offsets_beyond_32_bits(monkeypatch):
    """Runs only the program that holds the last row, so the other pages are never touched."""
    rows, cols = 2**20 + 1, 2048
    x, y = (torch.empty(rows, cols, dtype=torch.float16) for _ in range(2))
    mean, remainder, rstd = torch.empty(3, rows)
    x[-1] = torch.randn(cols)
    set_index = interpreter_builder.set_grid_idx

    def last_program_only(*_):
        interpreter_builder.set_grid_dim(rows, 1, 1)
        set_index(rows - 1, 0, 0)

    monkeypatch.setattr(interpreter_builder, "set_grid_idx", last_program_only)
    layout = {"rows": rows, "cols": cols, "ALIGN": 8, "BLOCK_ROWS": 1, "BLOCK_COLS": cols}
    exact = x[-1].double().requires_grad_()
    expected = torch.nn.functional.layer_norm(exact, (cols,), eps=1.0)

    forward = Launch(norm_forward._normalise, 1, 4, SPLIT=False, **layout)
    forward(x, None, None, None, y, None, mean, remainder, rstd, 1.0)
    torch.testing.assert_close(y[-1], expected.half())

    backward = Launch(norm_backward._gradients, 1, 4, groups=rows, CHUNKS=0, STAGES=1, **layout)
    backward(x, x, None, mean, remainder, rstd, None, None, None, y, None, None)
    torch.testing.assert_close(y[-1], torch.autograd.grad(expected, exact, exact.detach())[0].half())


def test_benchmark_grid():
    single, half = (set(grid.layer_norm_shapes(dtype)) for dtype in grid.LAYER_NORM_DTYPES)
    assert {(160, 2), (320, 2**20), (2, 2**24), (2**24, 16), (128, 128), (16384, 16384)} <= single
    assert half - single == {(2, 2**25), (16, 2**25), (2**25, 2), (2**25, 16)}
    assert {plan_backward(*shape, 4, 132).strategy for shape in single} == {
        "single",
        "tall",
        "fused",
        "split",
    }
    assert grid.layer_norm_backward_bytes(3, 5, torch.float16) == 122


def test_few_wide_rows_need_no_partial_buffers():
    assert {plan_backward(rows, cols, 2, 132).groups for rows in (2, 320) for cols in (8192, 2**25)} == {1}
