"""Scripts for programs, and for each mode: they fail while a fault is planted, and pass once it is gone."""

import itertools
import re
import signal
import subprocess
import sys

import paddle
import pytest

from apitest.core.verdict import Finding, Verdict
from apitest.modes.checker import Checker
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.triage.repro import write_reproducer
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.script import Script
from tests.support import check
from tests.triage import programs
from tests.triage.scripts import planted, run, script_for

SIN = 'paddle.sin(Tensor([3, 4],"float32"))'
ALONE = "import runpy, sys; sys.modules['apitest'] = None; [runpy.run_path(path) for path in sys.argv[1:]]"
_calls = itertools.count()


@pytest.fixture
def write(tmp_path):
    return lambda config, mode="accuracy", **settings: script_for(config, tmp_path, mode, **settings)


def wrong_if(condition):
    return lambda real, x: real(x) * 1.001 if condition(x) else real(x)


def fails_until_mended(write, config, name, faulty, *arguments, **settings):
    with planted(name, faulty):
        script = write(config, *arguments, **settings)
        with pytest.raises(AssertionError):
            run(script)
    run(script)
    return script.read_text()


def test_a_call_that_is_wrong_alone_gets_a_script_of_its_own(write):
    text = fails_until_mended(write, programs.ten_calls("sinh"), "sinh", wrong_if(lambda x: True))
    assert "\nout = paddle.sinh(x)\n" in text and "call 6 of the program" in text and "def " not in text


def test_a_program_reads_as_a_person_would_write_it(write):
    config = (
        'x = Tensor([3, 4],"float32"); run = Tensor([4],"float32"); y = x.scale_(2.0); a = y * run; '
        "p = paddle.split(a, 2, 1); n = a.shape[0] - 1; "
        "b = (-2.0) ** p[1][:n, ..., None].isnan().cast('int64'); "
        "b[1] = 5.0; d = a.T; e = paddle.cosh(d); return e.sum(-1), b"
    )
    fused = wrong_if(
        lambda x: not paddle.in_dynamic_mode() and x.get_defining_op().name() == "pd_op.transpose"
    )
    text = fails_until_mended(write, config, "cosh", fused, "static_vs_dygraph")
    for code in (
        "x = x.clone()",
        "b[1] = 5.0",
        "a = y * run_",
        " = a.shape\n",
        "p[1][:n, ..., None]",
        "(-2.0) ** ",
        "d = a.T",
    ):
        assert code in text
    assert re.search(r"t\d+ = t\d+\[0\]\n", text)
    assert "e = paddle.cosh(d)  # <-- the first wrong call, though not by itself\n" in text


@pytest.mark.parametrize(
    ("mode", "condition", "settings"),
    [
        ("static_vs_dygraph", lambda x: -1 in x.shape, {"dynamic_shapes": True, "amp": True}),
        ("layout", lambda x: not x.is_contiguous(), {}),
        ("layout", lambda x: x.is_contiguous() and x.offset > 0, {}),
        ("stability", lambda x: next(_calls) % 2, {}),
    ],
)
def test_each_mode_runs_both_of_its_sides(write, mode, condition, settings):
    assert "expected = run(" in fails_until_mended(write, SIN, "sin", wrong_if(condition), mode, **settings)


def test_a_write_that_misses_a_view(write):
    def in_new_memory(real, x):
        if not x.is_contiguous() and x.stop_gradient:
            x.data = x.contiguous().clone()
        return real(x)

    config = 'paddle.sin_(Tensor([3, 4],"float32"))'
    assert "missed the view" in fails_until_mended(
        write, config, "sin_", in_new_memory, "layout", backward=False
    )


def test_a_device_is_held_to_the_cpu(write, monkeypatch):
    chosen, set_device = [], paddle.set_device
    monkeypatch.setattr(paddle, "set_device", lambda device: chosen.append(device) or set_device("cpu"))
    fails_until_mended(
        write, SIN, "sin", wrong_if(lambda x: chosen[-1] == "npu"), "device_vs_cpu", device="npu"
    )


@pytest.mark.parametrize("static", [False, True])
def test_a_replay_is_held_to_the_recording(write, tmp_path, static):
    settings = {"recording": str(tmp_path / "recording"), "static": static}
    assert check(programs.ten_calls("sinh"), "record", **settings).category == "pass"
    fails_until_mended(
        write, programs.ten_calls("sinh"), "sinh", wrong_if(lambda x: True), "replay", **settings
    )


def test_a_script_freezes_the_inputs_that_the_pattern_froze(write):
    def wrong_beside_a_frozen_input(real, x, y):
        return real(x, y) + (x - x.detach()) * float(y.stop_gradient)

    config = 'paddle.atan2(Tensor([3],"float32"), Tensor([3],"float32"))'
    assert "\nx.stop_gradient = False\n" in fails_until_mended(
        write, config, "atan2", wrong_beside_a_frozen_input
    )


def test_a_script_runs_backward_twice(write):
    def wrong_the_second_time(real, x):
        out, passes = real(x), itertools.count(1)
        if not out.stop_gradient:
            out.register_hook(lambda gradient: gradient * next(passes))
        return out

    assert "retain_graph=True" in fails_until_mended(write, SIN, "sin", wrong_the_second_time)


def run_without_apitest(*scripts):
    return subprocess.run([sys.executable, "-c", ALONE, *scripts], capture_output=True, text=True)


def test_a_program_that_dies_while_its_inputs_are_fitted(tmp_path):
    settings, script = Settings("static_vs_dygraph", plugins=(programs.FAULTS,)), tmp_path / "repro.py"
    with Pool(settings) as pool:
        (record,) = pool.check([programs.CRASH])
    write_reproducer(record, settings, script, {})
    assert "c = paddle.sign(b)  # <-- the call that fails\n    return c\n" in script.read_text()
    assert run_without_apitest(programs.FAULTS, script).returncode == -signal.SIGABRT
    run(script)


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="these are bugs of Paddle 3.3.1")
@pytest.mark.parametrize(
    ("mode", "config", "wrong"),
    [
        (
            "static_vs_dygraph",
            'x = Tensor([3, 4],"float32"); a = paddle.scale(x, 2.0); b = a[0]; b[1] = 5.0; return a',
            "return out.numpy()",
        ),
        (
            "accuracy",
            'x = Tensor([8],"float32"); a = x[2:]; return paddle.as_strided(a, [2], [2], 12)',
            "actual = x.grad.numpy()",
        ),
    ],
)
def test_real_bugs_show_without_apitest(write, mode, config, wrong):
    script = write(config, mode)
    assert wrong in script.read_text() and "Mismatched elements" in run_without_apitest(script).stderr


@pytest.mark.parametrize(
    "body",
    [
        "a = 2 - x; b = -a / 3; c = 2 ** b; return c @ c.T, x >= 0.5",
        "a = x * (1+2j); return a.abs(), a, a",
        "a = x * 2; a[::2, -1] = x[0, :2]; b = a[None, ..., 1:]; return b, a[()]",
        "p = paddle.split(x, 2, 1); n = x.shape; return paddle.concat(p).reshape(n), n[0] * 2 + p[-1]",
        "len = x.cast(x.dtype); out = len.clip(-math.inf, 0.5); return [out, (len,)]",
        "x.exp_(); return paddle.nn.functional.dropout(x, 0.5) * x",
    ],
)
def test_a_printed_program_computes_what_the_runner_does(body):
    settings, config = Settings("paddle_only"), f'x = Tensor([3, 4],"float32"); {body}'
    record = Verdict(config, findings=[Finding("paddle_error", "dygraph backward", "error", "")]).to_record()
    evidence = Evidence.unseen(record, settings, Checker(settings).case_of(config))
    outcome = evidence.outcome = DygraphRunner().run(evidence.case, evidence.inputs)
    exec(Script(evidence, False).draft("").code, names := {})  # noqa: S102
    outputs = [tensor.numpy().tolist() for tensor in paddle.utils.flatten(names["out"])]
    assert outputs == [output.values.tolist() for output in outcome.outputs.values()]
    assert names["x"].grad.numpy() == pytest.approx(outcome.gradients["x"].values, rel=1e-5)
