"""Paddle's own path to CINN, with stand-ins for the compiler."""

import gc
import json
import os

import paddle
import pytest
from paddle.base import core

from apitest.config.files import Line
from apitest.core.records import Result
from apitest.modes.checker import Checker
from apitest.runners import cinn
from apitest.runners.cinn_front_end import STEPS, stand_in_for_cinn
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings
from apitest.sweep.tally import Tally
from tests.support import check

MODE = "cinn_vs_dygraph"
SOFTMAX = 'paddle.nn.functional.softmax(Tensor([4, 5],"float32"))'
pir = paddle.base.libpaddle.pir


def refuse(*args, **kwargs):
    raise RuntimeError("planted")


def refuse_auto_layout(manager, name, attributes, add_pass=pir.PassManager.add_pass):
    return refuse() if name == "auto_layout_pass" else add_pass(manager, name, attributes)


FAULTS = {
    "decomposition": (paddle.decomposition, "decompose", refuse),
    "auto_recompute": (paddle.decomposition, "auto_recompute", refuse),
    "auto_layout": (pir.PassManager, "add_pass", refuse_auto_layout),
    "symbolic_shapes": (pir, "infer_symbolic_shape_pass", refuse),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_fault_in_each_step_is_caught(monkeypatch, step):
    assert step in check(SOFTMAX, MODE).figures["cinn_steps"]
    monkeypatch.setattr(*FAULTS[step])
    assert check(SOFTMAX, "static_vs_dygraph").category == "pass"
    verdict = check(SOFTMAX, MODE)
    assert (verdict.category, verdict.gravest.message) == ("paddle_error", "RuntimeError: planted")


def test_a_real_fault_of_symbolic_shape_inference_is_found():
    config = 'paddle.geometric.segment_sum(Tensor([3, 3],"float32"), Tensor([3],"int32"))'
    assert check(config, "static_vs_dygraph").category == "pass"
    assert "InferSymbolicShape" in check(config, MODE).gravest.message


def test_a_step_that_does_not_run_is_not_listed(monkeypatch):
    monkeypatch.setenv("FLAGS_enable_auto_recompute", "0")
    monkeypatch.setattr(*FAULTS["auto_recompute"])
    checker, tally = Checker(Settings(MODE)), Tally(Settings(MODE))
    tally.add([result := Result.of(checker.check(Line(SOFTMAX, "test", 1)).to_record())])
    steps = ["decomposition", "auto_layout", "symbolic_shapes"]
    assert result.category == "pass_without_cinn"
    assert checker.describe()["cinn_steps"] == json.loads(result.encoded)["figures"]["cinn_steps"] == steps
    assert f"Of its front end, these steps ran: {', '.join(steps)}." in tally.summary()


def test_the_stand_ins_are_undone_even_after_an_error(monkeypatch):
    def state():
        flags = paddle.get_flags(["FLAGS_prim_enable_dynamic", "FLAGS_new_executor_serial_run"])
        modules = [dict(vars(module)) for module in (pir, paddle.jit.api, paddle.base.framework)]
        functions = [{name: item for name, item in module.items() if callable(item)} for module in modules]
        return flags, functions, core._is_all_prim_enabled(), gc.isenabled()

    monkeypatch.setattr(*FAULTS["auto_recompute"])
    before = state()
    assert check(SOFTMAX, MODE).category == "paddle_error"
    assert state() == before


@pytest.fixture
def compiler(monkeypatch):
    """The mode believes that CINN is there. Gives the function that sets what CINN's pass does."""
    monkeypatch.setattr("apitest.modes.static.why_no_cinn", lambda device: None)
    with stand_in_for_cinn():
        yield lambda compile_program: setattr(pir, "apply_cinn_pass", compile_program)


def test_edge_profiles_do_not_compile_again(compiler):
    programs = []
    compiler(lambda program: programs.append(program.num_ops()))
    assert check(SOFTMAX, MODE, values="all").figures["edge_profiles"] >= 5
    # Forward and backward each: for the case, for the pattern without gradients, and in float64.
    assert 4 <= len(programs) <= 6


def test_an_error_in_compiling_is_reported_with_the_cause_that_was_logged(compiler, capfd):
    def log(text):
        os.write(2, f"E0104 12:00:00.123456  4242 multi_threading.cc:101] {text}\n".encode())

    def fail(program):
        log("(InvalidArgument) the loop extents differ\n  [Hint: 4 != 5]")
        log("(Fatal) Parallel compile Paddle enforce error")
        raise SystemError("(Fatal) Parallel compile Paddle enforce error (at multi_threading.cc:102)")

    log("the cause of an earlier case")
    compiler(fail)
    verdict = check(SOFTMAX, MODE)
    assert verdict.category == "paddle_error"
    assert verdict.gravest.message.endswith(
        "CINN could not compile: (InvalidArgument) the loop extents differ\n  [Hint: 4 != 5]"
    )


@pytest.mark.parametrize(("chosen", "flags"), [(None, [{"FLAGS_cinn_compile_thread_num": 1}]), ("8", [])])
def test_cinn_compiles_on_one_thread_unless_the_user_chose(monkeypatch, chosen, flags):
    monkeypatch.setattr("apitest.modes.static.why_no_cinn", lambda device: None)
    monkeypatch.setattr(paddle, "set_flags", (changes := []).append)
    if chosen:
        monkeypatch.setenv(cinn._THREADS, chosen)
    Checker(Settings(MODE))
    assert changes == flags


@pytest.mark.parametrize("is_lost", [False, True])
def test_kernels_are_unloaded_unless_the_device_is_lost(monkeypatch, compiler, is_lost):
    def raise_pending_device_error(runner):
        if is_lost and programs:
            raise OSError("(External) CUDA error(700), an illegal memory access was encountered")

    programs, unloads = [], []
    compiler(lambda program: programs.append(program.num_ops()))
    monkeypatch.setattr(DygraphRunner, "raise_pending_device_error", raise_pending_device_error)
    monkeypatch.setattr(core.pir, "clear_cinn_compilation_cache", lambda: unloads.append(True))
    checker = Checker(Settings(MODE))
    verdict = checker.check(Line(SOFTMAX, "test", 1))
    if is_lost:
        assert verdict.category == "paddle_cuda" and "illegal memory access" in verdict.gravest.message
    assert len(unloads) == (0 if is_lost else 1) and gc.isenabled()
    # A worker would now be replaced, but this process goes on.
    checker.mode.subject._programs.before_run()
    checker.mode.subject._programs.free(is_device_lost=False)
