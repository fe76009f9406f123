import runpy

import paddle
import pytest

from apitest.cli.main import main
from apitest.config.files import Line
from apitest.core.verdict import Finding
from apitest.modes.checker import Checker
from apitest.runners.cinn_front_end import stand_in_for_cinn
from apitest.runners.compiled_programs import CompiledPrograms
from apitest.settings import Settings
from apitest.triage.causes import without_particulars
from apitest.triage.repro import write_reproducer
from apitest.workers.deaths import place
from tests.support import check

SIN = 'paddle.sin(Tensor([4, 1, 5],"float32"))'
real_sin = paddle.sin


@pytest.mark.parametrize("mode", ["static_vs_dygraph", "cinn_vs_dygraph"])
def test_a_fault_with_symbolic_sizes_only_is_caught(monkeypatch, mode):
    verdict = check(SIN, mode, dynamic_shapes=True)
    assert verdict.category.startswith("pass") and verdict.backward_skipped is None
    shapes = []
    monkeypatch.setattr(paddle, "sin", lambda x: shapes.append(list(x.shape)) or real_sin(x) / x.shape[0] * 4)
    assert check(SIN, mode).category.startswith("pass")
    assert check(SIN, mode, dynamic_shapes=True).category == "paddle_accuracy"
    assert [-1, 1, -1] in shapes


@pytest.mark.parametrize(
    ("axis", "category", "symbols"), [(2, "pass", "leading"), (0, "unsupported", "none")]
)
def test_an_api_may_demand_a_known_size(monkeypatch, axis, category, symbols):
    def sin(x):
        if x.shape[axis] < 0:
            raise ValueError("this size must be known")
        return real_sin(x)

    monkeypatch.setattr(paddle, "sin", sin)
    verdict = check(SIN, "static_vs_dygraph", dynamic_shapes=True)
    assert (verdict.category, verdict.figures["dynamic_shapes"]) == (category, symbols)
    assert "must be known" in verdict.figures["more_symbols_refused"]


def test_an_error_after_tracing_is_not_excused(monkeypatch):
    monkeypatch.setattr(paddle, "sin", lambda x: real_sin(x) + paddle.zeros([abs(x.shape[0] - 4) or 4, 1, 1]))
    assert check(SIN, "static_vs_dygraph", dynamic_shapes=True).category == "paddle_error"


def test_a_call_that_reads_the_shape_gets_known_sizes():
    verdict = check(SIN.replace("sin", "Tensor.shape"), "static_vs_dygraph", dynamic_shapes=True)
    assert (verdict.category, verdict.figures["dynamic_shapes"]) == ("pass", "none")


def test_another_mode_refuses_the_option(capsys):
    assert main(["--mode", "accuracy", "--dynamic-shapes", "--config", SIN]) == 2
    assert "goes only with --mode static_vs_dygraph" in capsys.readouterr().err


def plant_at_run_time(monkeypatch, is_wrong):
    """paddle.sin goes wrong in a graph, on the sizes that it gets when it runs."""

    def sin(x):
        if paddle.in_dynamic_mode():
            return real_sin(x)
        traces.append(x.shape)
        return real_sin(x) + is_wrong(paddle.shape(x)).astype(x.dtype)

    traces = []
    monkeypatch.setattr(paddle, "sin", paddle.jit.not_to_static(sin))
    return traces


@pytest.mark.parametrize("mode", ["static_vs_dygraph", "cinn_vs_dygraph"])
def test_one_program_runs_on_several_shapes(monkeypatch, mode):
    traces = plant_at_run_time(monkeypatch, lambda sizes: sizes[0] < 0)
    verdict = check(SIN, mode, dynamic_shapes=True)
    assert verdict.category.startswith("pass") and len(traces) == 1
    assert verdict.figures["other_shapes"] == [[[5, 1, 6]], [[5, 1, 5]], [[1, 1, 5]], [[1, 1, 1]]]


@pytest.mark.parametrize("config", [SIN, f"y = {SIN}; return y * 2"], ids=["call", "program"])
@pytest.mark.parametrize(
    ("is_wrong", "shape"), [(lambda s: s[0] != 4, [5, 1, 6]), (lambda s: s[0] == 1, [1, 1, 5])]
)
def test_a_fault_on_another_shape_is_named_and_reproduced(monkeypatch, tmp_path, config, is_wrong, shape):
    settings, script = Settings("cinn_vs_dygraph", dynamic_shapes=True), tmp_path / "repro.py"
    with monkeypatch.context() as planting:
        plant_at_run_time(planting, is_wrong)
        record = check(config, settings.mode, dynamic_shapes=True).to_record()
        assert (record["category"], record["findings"][0]["shapes"]) == ("paddle_accuracy", [shape])
        assert f"resized to {shape}" in record["message"]
        write_reproducer(record, settings, script, {}, thorough=True)
        with pytest.raises(AssertionError):
            run_script(script)
    run_script(script)


def test_triage_leaves_the_shapes_out_of_a_cause():
    finding = Finding("paddle_error", "static forward", "error", "ValueError: planted").on_shapes(
        ((1, 5), ())
    )
    assert without_particulars(finding.message) == without_particulars("ValueError: planted")


def run_script(path):
    """A script leaves its stand-ins in place. Those that are made here put the real things back."""
    programs = CompiledPrograms()
    programs.before_run()
    try:
        with stand_in_for_cinn():
            runpy.run_path(str(path))
    finally:
        programs.free(is_device_lost=False)


def test_a_crash_on_another_shape_names_it():
    stages = []
    checker = Checker(Settings("static_vs_dygraph", dynamic_shapes=True), lambda now, _: stages.append(now))
    checker.check(line := Line(SIN, "test", 1))
    last = next(stage for stage in reversed(stages) if stage.runner == "static")
    place(finding := Finding("paddle_crash", "", "SIGSEGV", "died"), line, last, "ordinary")
    assert (finding.stage, finding.shapes) == ("static backward", ((1, 1, 1),))


def other_shapes(config):
    verdict = check(config, "static_vs_dygraph", dynamic_shapes=True)
    assert verdict.category == "pass", verdict.gravest.message
    return verdict.figures["other_shapes"]


def test_an_operand_is_broadcast_at_run_time():
    assert [[4, 5], [1, 5]] in other_shapes('paddle.add(Tensor([4, 5],"float32"), Tensor([4, 5],"float32"))')


def test_only_shapes_that_suit_the_plain_arguments_count():
    assert other_shapes('paddle.reshape(Tensor([5, 7],"float32"), [-1, 7])') == [[[6, 7]], [[1, 7]]]
    assert other_shapes('paddle.reshape(Tensor([5, 7],"float32"), [7, 5])') == []


def test_the_inputs_of_a_program_are_fitted_to_each_shape():
    config = 'x = Tensor([6, 3],"float32"); return paddle.gather(x * 2, Tensor([40],"int64"))'
    assert [[1, 3], [40]] in other_shapes(config)


def test_a_shape_that_changes_a_rank_is_left_out():
    shapes = other_shapes('paddle.squeeze(Tensor([4, 1, 5],"float32"))')
    assert shapes == [[[5, 1, 6]], [[5, 1, 5]]]
