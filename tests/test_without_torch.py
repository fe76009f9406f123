"""Beside a GPU Paddle, apitest is installed without torch."""

import re
import subprocess
import sys
from pathlib import Path

import paddle
import pytest

from apitest.cli.main import main
from apitest.modes import peers
from apitest.sweep.records import read_records
from tests.support import CRASH_ON_THIS_CPU, check, symptoms

ROOT = Path(__file__).parents[1]
SIN = 'paddle.sin(Tensor([30],"float32"))'
TOPK = 'paddle.topk(Tensor([4, 6],"float32"), 2)'
# Its gradient is zero but for rounding, which only a reference can tell.
CANCELLING = 'paddle.nn.functional.normalize(Tensor([20, 1],"float32"))'
real_sin, real_topk = paddle.sin, paddle.topk


@pytest.fixture
def no_reference(monkeypatch):
    monkeypatch.setattr(peers, "can_import", lambda name: False)


@pytest.fixture
def no_torch_in_workers(monkeypatch, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('absent', name='torch')")
    monkeypatch.syspath_prepend(tmp_path)


def sweep(tmp_path, mode, *arguments):
    return main(["--mode", mode, "--device=cpu", "--workers=1", f"--log-dir={tmp_path / 'log'}", *arguments])


def test_no_install_beside_a_gpu_paddle_brings_a_framework():
    project = (ROOT / "pyproject.toml").read_text()
    plain, gpu = (
        re.search(rf"^{key} = \[(.*?)\]$", project, re.M | re.S)[1] for key in ("dependencies", "gpu")
    )
    assert not re.search("torch|triton|paddle", plain)
    assert not re.search("torch|triton", gpu)


def test_drawing_and_running_every_declared_api_imports_no_torch():
    script = """if True:
        import sys
        sys.modules["torch"] = None
        from apitest.config.files import Line
        from apitest.modes.checker import Checker
        from apitest.settings import Settings
        checker = Checker(Settings("stability"))
        for config in sys.stdin.read().splitlines():
            case = checker.case_of(config)
            failure = checker.mode.subject.run(case, case.source.draw()).failure
            assert not (failure and "ModuleNotFoundError" in failure.message), config
        print(checker.check(Line(sys.argv[1], "test", 1)).category)
    """
    lines = [
        line for file in ROOT.glob("api_configs/families/*.txt") for line in file.read_text().splitlines()
    ]
    # The first line of each: a later one may be there to crash Paddle.
    by_api = {line.partition("(")[0]: line for line in reversed(lines) if line.startswith("paddle.")}
    run = subprocess.run(
        [sys.executable, "-c", script, SIN],
        input="\n".join(line for api, line in by_api.items() if api not in CRASH_ON_THIS_CPU),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert run.stdout.endswith("pass\n"), run.stderr


def test_a_sweep_counts_what_it_could_not_judge(no_torch_in_workers, tmp_path, capsys):
    assert sweep(tmp_path, "cinn_vs_dygraph", "--config", SIN, "--config", CANCELLING) == 0
    categories = {record["config"]: record["category"] for record in read_records(tmp_path / "log")}
    assert categories == {SIN: "pass_without_cinn", CANCELLING: "inconclusive"}
    assert "In 1 inconclusive case the two sides differ" in capsys.readouterr().out


def test_invalid_calls_need_torch_from_the_start(no_torch_in_workers, tmp_path, capsys):
    assert sweep(tmp_path, "paddle_only", "--invalid", "--config", SIN) == 2
    assert "pip install torch --index-url https://download.pytorch.org/whl/cpu" in capsys.readouterr().err


def test_a_small_error_that_is_no_rounding_still_fails(no_reference, monkeypatch):
    def wrong_gradient(x):
        return real_sin(x if paddle.in_dynamic_mode() else x + (x - x.detach()) * 0.001)

    monkeypatch.setattr(paddle, "sin", wrong_gradient)
    verdict = check(SIN, "static_vs_dygraph")
    assert (verdict.category, symptoms(verdict)) == ("paddle_accuracy", [("compare backward", "value")])


def plant_in_a_graph(monkeypatch, change):
    def topk(x, k):
        return real_topk(x, k) if paddle.in_dynamic_mode() else change(x, k)

    monkeypatch.setattr(paddle, "topk", topk)


def last_among_equals(x, k):
    values, indices = real_topk(x.flip(-1), k)
    return values, x.shape[-1] - 1 - indices


def test_another_choice_among_ties_is_no_failure_and_no_pass(no_reference, monkeypatch):
    plant_in_a_graph(monkeypatch, last_among_equals)
    assert check(TOPK, "static_vs_dygraph").category == "pass"
    verdict = check(TOPK, "static_vs_dygraph", values="all")
    assert (verdict.category, verdict.gravest.symptom) == ("inconclusive", "needs-torch")


def test_a_wrong_shape_needs_no_reference(no_reference, monkeypatch):
    plant_in_a_graph(monkeypatch, lambda x, k: real_topk(x, k + 1))
    verdict = check(TOPK, "static_vs_dygraph")
    assert (verdict.category, verdict.gravest.symptom) == ("paddle_accuracy", "shape")


def test_a_wrong_call_is_found_beside_one_with_many_answers(no_reference, monkeypatch):
    monkeypatch.setattr(paddle, "sin", lambda x: real_sin(x) * (1.0 if paddle.in_dynamic_mode() else 1.01))
    verdict = check(f"y = {SIN}; paddle.topk(y, 2)", "static_vs_dygraph")
    assert (verdict.category, verdict.gravest.call.api) == ("paddle_accuracy", "paddle.sin")


def test_rounding_in_a_program_with_many_answers_is_still_explained(no_reference):
    program = (
        'y = paddle.nn.functional.layer_norm(Tensor([64, 300],"float32"), 300); '
        "z = paddle.exp(y * 6); paddle.topk(paddle.sin(z), 300)[0]"
    )
    verdict = check(program, "cinn_vs_dygraph")
    assert (verdict.category, verdict.figures["checked_call_by_call"]) == ("pass_without_cinn", True)
