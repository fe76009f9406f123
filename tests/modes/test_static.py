import itertools
import os
import threading
from pathlib import Path

import paddle
import pytest

from apitest.core.errors import UsageError
from apitest.runners import cinn
from tests.support import check, symptoms

MODES = {"static_vs_dygraph": "pass", "cinn_vs_dygraph": "pass_without_cinn"}
SIN = 'paddle.sin(Tensor([4, 5],"float32"), )'
real_sin = paddle.sin


def plant(monkeypatch, fault):
    """Makes paddle.sin wrong in a static graph only."""

    def sin(x, name=None):
        return real_sin(x) if paddle.in_dynamic_mode() else fault(x)

    monkeypatch.setattr(paddle, "sin", sin)


def raises(x):
    raise RuntimeError("planted")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("fault", "category", "symptom"),
    [
        (lambda x: real_sin(x) + 1e-4, "paddle_accuracy", ("compare forward", "value")),
        (lambda x: real_sin(x) + (x - x.detach()) * 1e-3, "paddle_accuracy", ("compare backward", "value")),
        (lambda x: real_sin(x).detach(), "paddle_accuracy", ("compare backward", "missing")),
        (lambda x: real_sin(x).reshape([5, 4]), "paddle_accuracy", ("compare forward", "shape")),
        (lambda x: real_sin(x).astype("float64"), "paddle_accuracy", ("compare forward", "dtype")),
        (lambda x: (real_sin(x), x), "paddle_accuracy", ("compare forward", "structure")),
        (raises, "paddle_error", ("static forward", "error")),
    ],
    ids=["value", "gradient", "no-gradient", "shape", "dtype", "structure", "error"],
)
def test_a_fault_on_the_static_side_is_caught(monkeypatch, mode, fault, category, symptom):
    plant(monkeypatch, fault)
    verdict = check(SIN, mode)
    assert (verdict.category, symptoms(verdict)) == (category, [symptom])


def test_float64_with_float32_precision_fails(monkeypatch):
    plant(monkeypatch, lambda x: real_sin(x.astype("float32")).astype("float64"))
    assert check(SIN.replace("32", "64"), "static_vs_dygraph").category == "paddle_accuracy"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "config",
    [
        SIN,
        'paddle.Tensor.__setitem__(Tensor([4, 3],"float32"), slice(1,3,None), Tensor([2, 3],"float32"), )',
        'paddle.Tensor.add_(Tensor([3],"float32"), Tensor([3],"float32"), )',
        'paddle.Tensor.__len__(Tensor([4, 3],"float32"), )',
        'paddle.Tensor.item(Tensor([1],"float32"), )',
        'paddle.split(Tensor([4, 6],"float32"), 3, axis=1, )',
        'paddle.topk(Tensor([4, 6],"float32"), 2, )',
        'paddle.nn.functional.softmax(Tensor([8, 300],"float32"), )',
        'paddle.nn.functional.dropout(Tensor([40, 40],"float32"), 0.3, )',
        'paddle.empty(list[3,4,], "float32", )',
        "paddle.rand(list[30,], )",
    ],
)
def test_right_results_pass(mode, config):
    verdict = check(config, mode)
    assert verdict.category == MODES[mode], verdict.gravest.message


@pytest.fixture
def traces(monkeypatch):
    """The dtype of each graph value that paddle.sin has been given."""
    seen = []
    plant(monkeypatch, lambda x: seen.append(x.dtype) or real_sin(x))
    return seen


@pytest.mark.parametrize("mode", MODES)
def test_one_program_serves_all_edge_profiles(mode, traces):
    verdict = check(SIN, mode, values="all", backward=False)
    assert verdict.category == MODES[mode] and verdict.figures["edge_profiles"] >= 5
    assert len(traces) == 1


def test_a_reused_program_gets_the_edge_values(monkeypatch):
    plant(monkeypatch, lambda x: paddle.where(x.isnan(), paddle.zeros_like(x), real_sin(x)))
    assert check(SIN, "cinn_vs_dygraph").category == "pass_without_cinn"
    assert check(SIN, "cinn_vs_dygraph", values="all").category == "paddle_edge"


def test_each_output_is_used_alone_by_default_in_the_same_program(traces):
    verdict = check('x = Tensor([4],"float32"); return paddle.sin(x), x * 2', "cinn_vs_dygraph")
    assert list(verdict.evidence.patterns) == ["output out[0]", "output out[1]"]
    assert len(traces) == 1


def test_a_fault_with_an_unused_output_is_caught_by_default(monkeypatch):
    def backward(outputs, gradients, retain_graph):
        real(outputs, [g * 2 for g in gradients] if len(outputs) == 1 else gradients, retain_graph)

    real = paddle.autograd.backward
    monkeypatch.setattr(paddle.autograd, "backward", backward)
    verdict = check('paddle.split(Tensor([4],"float32"), 2)', "cinn_vs_dygraph")
    assert (verdict.category, verdict.gravest.pattern.kind) == ("paddle_accuracy", "output")


def test_each_case_gets_its_own_program():
    for axis in (-1, -2):
        assert (
            check(f'paddle.cumsum(Tensor([3, 3],"float32"), {axis}, )', "static_vs_dygraph").category
            == "pass"
        )


def test_a_dygraph_only_api_is_unsupported_and_an_invalid_call_is_rejected_by_both():
    assert (
        check('paddle.Tensor.tolist(Tensor([3],"float32"), )', "static_vs_dygraph").category == "unsupported"
    )
    invalid = 'paddle.matmul(Tensor([2, 3],"float32"), Tensor([4, 5],"float32"), )'
    assert check(invalid, "static_vs_dygraph").category == "both_error"


def test_a_gpu_without_cinn_stops_the_run():
    with pytest.raises(UsageError, match="has no CINN.*--device cpu"):
        check(SIN, "cinn_vs_dygraph", device="gpu")


@pytest.mark.parametrize(
    ("counted_op", "category"), [("pd_op.sin", "pass"), ("pd_op.cos_", "pass_without_cinn")]
)
def test_cinn_passes_only_with_a_kernel_in_the_program(monkeypatch, counted_op, category):
    # This build cannot compile, so an op that it does produce stands for CINN's.
    monkeypatch.setattr("apitest.modes.static.why_no_cinn", lambda device: None)
    monkeypatch.setattr(cinn, "_KERNEL", counted_op)
    assert check(SIN, "cinn_vs_dygraph").category == category


def test_static_cases_leave_no_threads_or_files():
    def native_threads():
        return len(list(Path("/proc/self/task").iterdir())) - threading.active_count()

    # Other tests call to_static themselves, and Paddle keeps its files for those.
    folder = Path(f"~/.cache/paddle/to_static_tmp/{os.getpid()}").expanduser()
    files = folder.exists(), set(folder.rglob("*"))
    check(SIN, "cinn_vs_dygraph")
    before = native_threads()
    for size in range(2, 12):
        check(SIN.replace("4", str(size)), "cinn_vs_dygraph")
    assert native_threads() <= before
    assert (folder.exists(), set(folder.rglob("*"))) == files


@pytest.mark.parametrize("mode", ["paddle_only", *MODES])
def test_a_call_that_needs_autocast_is_unsupported_on_a_cpu(mode):
    mixed = 'paddle.concat(list[Tensor([2],"float16"),Tensor([2],"float32"),], )'
    assert check(mixed, mode, amp=True).category == "unsupported"
    assert check(mixed, mode).category in ("paddle_error", "both_error")


def test_an_erratic_dygraph_result_excuses_nothing(monkeypatch):
    def sin(x, name=None):
        return real_sin(x) + (next(runs) % 7 * 100 if paddle.in_dynamic_mode() else 0)

    runs = itertools.count(1)
    monkeypatch.setattr(paddle, "sin", sin)
    assert check(SIN, "static_vs_dygraph").category == "paddle_accuracy"


@pytest.mark.parametrize("count", [0, 1])
def test_a_result_that_to_static_drops_is_named(monkeypatch, count):
    """Paddle takes this number, alone in a tensor, for "no value"."""
    plant(monkeypatch, lambda x: [paddle.full([1], 1.77113e27), x + 1][: count + 1])
    finding = check(SIN, "static_vs_dygraph").gravest
    assert f"to_static gave {count} tensors where the function returns {count + 1}" in finding.message
