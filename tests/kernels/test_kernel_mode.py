"""`--mode kernel` on right kernels: ours, a user's and a stand-in."""

import json
import os
import random
import re
import runpy
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

from apitest.config.files import Line, read_lines
from apitest.core.errors import UsageError
from apitest.kernels.declaration import kernel
from apitest.kernels.declared import BUILT_IN
from apitest.kernels.testing import KernelCheckError, check_kernel
from apitest.modes.checker import Checker
from apitest.modes.kernel.check import KernelCheck
from apitest.runners import kernel_compiled
from apitest.settings import Settings
from apitest.specs.registry import SPECS

ROOT = Path(__file__).parents[2]
LINES = [line.config for line in read_lines([str(ROOT / "api_configs" / "kernels.txt")])]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "kernels.md").read_text(), re.DOTALL)
STAND_IN = 'paddle.nn.functional.layer_norm(Tensor([3, 8],"float32"), 8, name=None)'
QUICK = {"compiles": False, "compile_backend": "eager"}


@cache
def checker(**settings):
    return Checker(Settings("kernel", **{"compile_backend": "aot_eager"} | settings))


def check(config, **settings):
    return checker(**settings).check(Line(config, "test", 1))


def first_line(api):
    return next(line for line in LINES if line.startswith(f"{api}("))


@pytest.fixture
def first_call_only(monkeypatch):
    monkeypatch.setattr(
        KernelCheck, "_check_ordinary", lambda self, kernel, runner, *rest: rest[-2].first(runner)
    )
    monkeypatch.setattr(KernelCheck, "_check_paddle", lambda *_: None)


# The modules call the two RMS functions.
@pytest.mark.parametrize("api", [api for api in BUILT_IN if not api.endswith("rms_norm")])
def test_our_kernels_pass_every_check_on_all_values(api):
    verdict = check(first_line(api), values="all")
    assert verdict.findings == []
    assert verdict.figures["checks"] == ["eager", "invalid_calls", "opcheck", "compiled", "embedded"]
    assert verdict.figures["edge_profiles"] > 10
    assert (verdict.backward_skipped is None) == ("engram" not in api)


@pytest.mark.usefixtures("first_call_only")
def test_every_line_of_ours_matches_its_reference():
    assert {line: found for line in LINES if (found := check(line).findings)} == {}


def test_inductor_keeps_a_mutation():
    verdict = check(first_line("apitest.kernels.engram_grad_w_reduce"), compile_backend="inductor")
    assert verdict.findings == []
    assert "embedded" in verdict.figures["checks"]


@pytest.mark.parametrize(
    ("config", "category"),
    [
        (first_line("apitest.kernels.engram_grad_w_reduce").replace("256", "100"), "both_error"),
        ('apitest.kernels.rms_norm(Tensor([2, 4],"float64"))', "both_error"),
        ('apitest.kernels.RMSNorm(Tensor([2, 4],"float32"))', "config_convert"),
        ('apitest.kernels.softmax(Tensor([2, 4],"float32"))', "unsupported"),
        ('paddle.abs(Tensor([2, 4],"float32"))', "unsupported"),
        (STAND_IN.replace("float32", "float64"), "unsupported"),
        (STAND_IN.replace(", 8,", ", 7,"), "both_error"),
    ],
)
def test_lines_that_no_kernel_can_run(config, category):
    assert check(config).category == category


def test_paddle_is_held_to_the_same_reference_as_its_stand_in(monkeypatch):
    pytest.importorskip("paddle")
    verdict = check(STAND_IN)
    assert (verdict.category, verdict.figures["checks"][-1]) == ("pass", "paddle")
    api = checker().case_of(STAND_IN).step.api
    wrong = replace(api, function=lambda *args, **kwargs: api.function(*args, **kwargs) * 1.01)
    monkeypatch.setattr(checker().catalog, "find", lambda name: wrong)
    assert check(STAND_IN).category == "paddle_accuracy"


def test_the_plugin_in_the_docs_and_a_stand_in_run_with_no_paddle(tmp_path):
    assert len(EXAMPLES[0].splitlines()) < 20
    # The first line makes Paddle impossible to find or import.
    (tmp_path / "my_kernels.py").write_text(f"import sys; sys.modules['paddle'] = None\n{EXAMPLES[0]}")
    command = [sys.executable, "-m", "apitest", "--mode", "kernel", "--device", "cpu", "--workers", "1"]
    command += [
        "--plugin",
        tmp_path / "my_kernels.py",
        "--log-dir",
        tmp_path / "logs",
        "--compile-backend=eager",
    ]
    command += ["--config", 'my.double(Tensor([3, 100],"float32"))', "--config", STAND_IN]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    for record in map(json.loads, (tmp_path / "logs" / "results.jsonl").read_text().splitlines()):
        assert (record["category"], record["figures"]["ran_on"]) == ("pass", "interpreter")
        assert record["runners"] == {"kernel": "ok", "torch": "ok"}


def test_a_kernel_that_a_plugin_defines_can_be_compiled(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "defines_a_kernel.py").write_text(
        "import torch\nfrom apitest.kernels.declaration import kernel\n"
        "def helper(x): return torch.sigmoid(x)\n"
        "kernel('mine.silu', lambda x: x * helper(x))(lambda x: torch.nn.functional.silu(x))"
    )
    plugins = (str(tmp_path / "defines_a_kernel.py"),)
    verdict = check('mine.silu(Tensor([9],"float32"))', plugins=plugins)
    del SPECS["mine.silu"]
    assert (verdict.findings, verdict.figures["checks"]) == ([], ["eager", "compiled", "embedded"])


def test_the_pytest_example_in_the_docs(tmp_path):
    (tmp_path / "example.py").write_text(EXAMPLES[1].replace("    check_kernel(", "    return check_kernel("))
    verdict = runpy.run_path(str(tmp_path / "example.py"))["test_rms_norm"]()
    assert 'weight=Tensor([96],"float32")' in verdict.config
    assert verdict.backward_skipped is None


@triton.jit
def _row_sums(x, out, COLS: tl.constexpr):
    tl.store(out + tl.program_id(0), tl.sum(tl.load(x + tl.program_id(0) * COLS + tl.arange(0, COLS))))


def test_jitted_library_functions_are_interpreted_and_triton_is_left_unpatched():
    def row_sums(x):
        out = x.new_empty(len(x))
        _row_sums[(len(x),)](x, out, 64)
        return out

    before = tl.load, tl.core.reduce, triton.JITFunction.run
    check_kernel(row_sums, lambda x: x.sum(1), (torch.empty(3, 64),), backward=False, **QUICK)
    assert (tl.load, tl.core.reduce, triton.JITFunction.run) == before


def test_integer_tensors_keep_their_values_and_out_is_a_buffer_like_any_other():
    def gather(x, index, out):
        assert index.tolist() == [4, 0]
        out.copy_(x[index])

    args = torch.empty(5), torch.tensor([4, 0]), torch.empty(2)
    assert check_kernel(gather, gather, args, mutates=("out",), backward=False, **QUICK).category == "pass"


def test_a_module_is_left_as_it_was():
    ours, theirs = (torch.nn.BatchNorm1d(4) for _ in range(2))
    state = ("running_mean", "running_var", "num_batches_tracked")
    check_kernel(ours, theirs, (torch.empty(9, 4),), mutates=state, **QUICK)
    assert ours.weight.tolist() == ours.running_var.tolist() == [1] * 4
    assert ours.weight.grad is None


def test_an_op_with_only_a_cuda_kernel_is_unsupported_on_a_cpu():
    with torch.library._scoped_library("cuda_only", "DEF") as library:
        library.define("double(Tensor x) -> Tensor")
        library.impl("double", lambda x: 2 * x, "CUDA")
        with pytest.raises(KernelCheckError, match="unsupported in kernel forward"):
            check_kernel(torch.ops.cuda_only.double, lambda x: 2 * x, (torch.empty(3),), **QUICK)


def test_a_mistaken_declaration_or_backend_is_refused():
    with pytest.raises(TypeError, match="mutate is neither"):
        kernel("my.abs", abs, {}, mutate=("x",))
    with pytest.raises(TypeError, match="no parameter y"):
        kernel("my.abs", abs, {}, mutates=("y",))(lambda x: x)
    with pytest.raises(UsageError, match="no_such_backend"):
        checker(compile_backend="no_such_backend")


def global_state():
    cudnn = torch.backends.cudnn
    return {
        "environment": dict(os.environ),
        "generators": (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        "tf32": (
            torch.get_float32_matmul_precision(),
            cudnn.allow_tf32,
            torch.backends.cuda.matmul.allow_tf32,
        ),
        "deterministic": (
            torch.are_deterministic_algorithms_enabled(),
            cudnn.deterministic,
            not cudnn.benchmark,
        ),
        "inductor": torch._inductor.config.get_config_copy(),
    }


@pytest.mark.parametrize("is_right", [True, False])
def test_settings_hold_during_a_check_and_are_restored_after_it(is_right, monkeypatch, request):
    seen = []

    def negate(x):
        seen.append(global_state())
        os.environ["SET_BY_THE_KERNEL"] = str(torch.rand(()).item() + random.random() + np.random.rand())
        return -x if is_right else 1 / 0

    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    torch.set_float32_matmul_precision("high")
    before = global_state()
    with nullcontext() if is_right else pytest.raises(KernelCheckError, match="ZeroDivisionError"):
        check_kernel(negate, lambda x: -x, (torch.empty(3),), **QUICK)
    assert global_state() == before
    assert seen[0]["tf32"] == ("highest", False, False)
    assert all(seen[0]["deterministic"])
    assert all(ours != theirs for ours, theirs in zip(seen[0]["generators"], before["generators"]))


def test_a_graph_is_captured_once_and_its_warm_up_leaves_no_trace(monkeypatch):
    """With a stand-in for CUDA, on which captured work runs only when it is replayed."""
    captured, capturing = [], []

    class Graph:
        def replay(self):
            for work in captured:
                work()

    @contextmanager
    def capture(graph):
        capturing.append(graph)
        yield
        capturing.clear()

    def add(x, total):
        return captured.append(lambda: total.add_(x)) if capturing else total.add_(x)

    for name, value in {"CUDAGraph": Graph, "graph": capture, "stream": nullcontext}.items():
        monkeypatch.setattr(torch.cuda, name, value)
    for name in ("Stream", "synchronize"):
        monkeypatch.setattr(torch.cuda, name, lambda: None)
    replayed, x, total = kernel_compiled._Replay(add, [False, True]), torch.ones(()), torch.zeros(())
    replayed(x, total)
    replayed(x.fill_(10), total)
    assert (len(captured), total.item()) == (1, 11)
