"""The benchmark, on a CPU, with a timer that gives set times."""

import itertools
import json

import pytest
import torch

from apitest import kernels
from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.core.records import encode
from apitest.kernels import grid
from apitest.modes.checker import Checker
from apitest.modes.kernel import bench
from apitest.modes.kernel.workload import LayerNormBackward
from apitest.settings import Settings
from apitest.sweep.manifest import new_manifest
from apitest.triage.reports.kernel_bench import write_report

BACKWARD = 'apitest.kernels.layer_norm_backward(rows=20, cols=50, dtype="float32")'
FORWARD = 'apitest.kernels.rms_norm(Tensor([4, 8],"float16"), Tensor([8],"float16"))'
ENGRAM = next(line for line in grid.config_lines() if "engram" in line)
SETTINGS = Settings("kernel_bench", compile_backend="eager")
CPU = torch.device("cpu")


@pytest.fixture
def checker(monkeypatch):
    """A copy takes 1 us; then the kernel takes 2, eager PyTorch 6 and compiled PyTorch 3."""
    times = itertools.chain([1e-6], itertools.cycle([2e-6, 6e-6, 3e-6]))

    def timer(call):
        assert not torch.are_deterministic_algorithms_enabled()
        call()
        return next(times)

    monkeypatch.setattr(bench, "_require_gpu", lambda settings: None)
    monkeypatch.setattr(bench, "cuda_timer", timer)
    monkeypatch.setattr(bench, "_COPY_BYTES", 4000)
    return Checker(SETTINGS)


def test_it_cannot_time_without_a_gpu():
    with pytest.raises(UsageError, match="can't time kernels"):
        Checker(SETTINGS)


def test_table_json_and_plot(checker, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path))
    records = [checker.check(Line(config, "test", 1)).to_record() for config in (BACKWARD, FORWARD, ENGRAM)]
    assert [record["category"] for record in records] == ["pass"] * 3
    (tmp_path / "results.jsonl").write_text("".join(f"{encode(record)}\n" for record in records))
    (tmp_path / "run.json").write_text(json.dumps(new_manifest(SETTINGS, (0, 1), False)))
    write_report(tmp_path)

    engram, backward, forward = json.loads((tmp_path / "kernel_bench.json").read_text())["results"]
    assert backward["bytes"] == (3 * 20 * 50 + 2 * 50 + 2 * 20) * 4
    assert forward["bytes"] == (2 * 4 * 8 + 8) * 2
    assert engram["bytes"] == 4 * 256 * (4 + 2 * 2 + 2 * 2 * 4)
    figures = [backward[name] for name in ("gb_per_s", "share_of_copy", "over_eager", "over_compiled")]
    assert figures == pytest.approx([6.28, 6.28 / 8, 3, 1.5])
    assert "geometric mean: 3.00x eager, 1.50x compiled" in capsys.readouterr().out
    assert (tmp_path / "kernel_bench.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("spoiled", range(3))
def test_a_wrong_backward_is_not_timed(checker, spoiled, monkeypatch):
    right = kernels.layer_norm_backward

    def wrong(*args):
        gradients = right(*args)
        gradients[spoiled].view(-1)[-1] += 1e-3
        return gradients

    monkeypatch.setattr(kernels, "layer_norm_backward", wrong)
    verdict = checker.check(Line(BACKWARD, "test", 1))
    assert verdict.category == "kernel_error"
    assert verdict.gravest.message.startswith(f"{('dx', 'dw', 'db')[spoiled]}: 1 of")
    assert "timing" not in verdict.figures


def test_a_wrong_forward_is_not_timed(checker, monkeypatch):
    monkeypatch.setattr("apitest.kernels.norm_ops._rms_norm", lambda x, weight, eps: [x * weight])
    verdict = checker.check(Line(FORWARD, "test", 1))
    assert verdict.category == "kernel_error"
    assert "timing" not in verdict.figures


@pytest.mark.parametrize("dtype", grid.LAYER_NORM_DTYPES, ids=str)
@pytest.mark.parametrize("shape", [(320, 2), (2**14, 2), (2, 2**15), (128, 128)], ids=str)
def test_the_check_on_the_device_accepts_right_results(shape, dtype, monkeypatch):
    monkeypatch.setattr("apitest.modes.kernel.workload._CHECKED_AT_ONCE", 5000)
    assert list(LayerNormBackward(*shape, dtype, CPU, 0).mismatches()) == []


def test_warming_compiles_the_baseline_and_does_not_run_it():
    compiled = []

    @torch._dynamo.register_backend
    def records_runs(graph, example_inputs):
        compiled.append(runs := [])
        return lambda *args: runs.append(1) or graph(*args)

    warm = Checker(Settings("kernel_warm", compile_backend="records_runs"))
    compiled.clear()
    assert [warm.check(Line(config, "test", 1)).category for config in (BACKWARD, ENGRAM)] == ["pass"] * 2
    assert compiled == [[], []]


def test_every_line_of_the_grid_is_valid(checker):
    cases = [checker.case_of(config) for config in grid.config_lines()]
    shapes = [
        (c.step.args.rows, c.step.args.cols) for c in cases if not c.slots and c.step.args.dtype == "float16"
    ]
    assert shapes == grid.layer_norm_shapes(torch.float16)
    assert all(case.step.spec.kernel.valid(case.step.args) for case in cases if case.slots)
