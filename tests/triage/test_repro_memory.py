"""Scripts for faults of memory, and for those that only the thorough script shows."""

import os
import subprocess
import sys
from functools import partial

import paddle
import pytest

from apitest.core.errors import UsageError
from apitest.core.verdict import Finding, Verdict
from apitest.modes.checker import Checker
from apitest.runners import new_memory, padding
from apitest.settings import Settings
from apitest.triage import fatal, repro
from apitest.triage.causes import cause_of
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.heading import headline_with_particulars
from apitest.triage.repro.script import Script
from apitest.triage.repro.verify import PASSED, doubt_about_run
from tests.support import check
from tests.triage.scripts import fails_only_under, planted, run, script_for

X = 'Tensor([3, 4],"float32")'
# Runs each script on Paddle as it is, and then with a `sin` that writes past its result or its gradient.
OVERRUNNING = """
import ctypes, runpy, sys, paddle

def overrun(tensor):
    ctypes.memset(tensor.data_ptr() + 4 * int(tensor.size) + 40, 0, 1)
    return tensor

class Sin(paddle.autograd.PyLayer):
    forward = staticmethod(lambda context, x: real(x))
    backward = staticmethod(lambda context, gradient: overrun(real(gradient)))

real = paddle.sin
for script in sys.argv[1:]:
    for paddle.sin in (real, Sin.apply if "backward" in script else lambda x: overrun(real(x))):
        try:
            runpy.run_path(script)
            print("passed")
        except AssertionError as error:
            print(error)
"""


def record_of(config, stage, symptom):
    return Verdict(config, 0, [Finding("paddle_crash", stage, symptom, "")]).to_record()


def drafted(record, path, thorough=False):
    settings = Settings("paddle_only")
    evidence = Evidence.unseen(record, settings, Checker(settings).case_of(record["config"]))
    path.write_text(Script(evidence, thorough).draft("").code)
    return path


@pytest.mark.skipif(not padding.is_available(), reason=padding.UNPADDED)
def test_a_script_shows_an_overrun(tmp_path):
    records = {
        "forward": record_of(f"paddle.sin({X})", "dygraph forward", "overrun"),
        "backward": record_of(f"paddle.sin({X})", "dygraph backward", "overrun"),
        "program": record_of(f"a = paddle.sin({X}); paddle.exp(a)", "dygraph forward", "overrun"),
    }
    scripts = [drafted(record, tmp_path / f"{name}.py") for name, record in records.items()]
    environment = os.environ | {"LD_PRELOAD": padding.LIBRARY, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", OVERRUNNING, *scripts]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["passed", "a tensor of 48 bytes was overrun, at byte 88"] * 3
    # Without the library, a script starts itself again with it.
    subprocess.run([sys.executable, scripts[0]], capture_output=True, check=True)


def test_only_the_padding_confirms_an_overrun():
    record = record_of("f()", "dygraph forward", "overrun")
    assert doubt_about_run(1, "AssertionError: a tensor of 8 bytes was overrun, at byte 8", record) is None
    assert "ANOTHER way" in doubt_about_run(1, "NameError: out", record)


def test_a_crash_gets_many_runs_and_no_handler_that_can_hang(tmp_path, monkeypatch):
    events = []
    monkeypatch.setattr(paddle, "disable_signal_handler", lambda: events.append("no handler"))
    monkeypatch.setattr("faulthandler.enable", lambda: None)
    record = record_of(f"paddle.sin({X})", "dygraph forward", "SIGABRT")
    with planted("sin", lambda real, x: events.append("call") or real(x)):
        run(drafted(record, tmp_path / "repro.py", thorough=True))
    assert events == ["no handler", *["call"] * 20]


def test_a_script_for_an_invalid_value_ends_itself_if_the_call_hangs(tmp_path, monkeypatch):
    limits = []
    monkeypatch.setattr(paddle, "disable_signal_handler", lambda: None)
    monkeypatch.setattr("faulthandler.enable", lambda: None)
    monkeypatch.setattr("faulthandler.dump_traceback_later", lambda limit, exit: limits.append((limit, exit)))
    finding = Finding("paddle_unchecked", "dygraph forward", "accepted", "")
    run(drafted(Verdict(f"paddle.sum({X}, axis=5)", 0, [finding]).to_record(), tmp_path / "repro.py"))
    assert limits == [(10, True)]


@pytest.mark.parametrize(
    ("mode", "line"),
    [("paddle_only", "first = run(call)"), ("accuracy", "mallopt(-6, 0x100)")],
)
def test_the_short_script_shows_memory_that_was_never_written(mode, line, tmp_path):
    fault = planted("sin", lambda real, x: paddle.empty(x.shape))
    with new_memory.filled_with(new_memory.ALL_ONES):
        text = fails_only_under(fault, 'paddle.sin(Tensor([500],"float32"))', tmp_path, mode=mode)
    assert line in text


def test_the_thorough_script_lets_an_api_write_to_a_view_in_a_graph(tmp_path, monkeypatch):
    def writing_to_a_view(real, x):
        return real(x) if paddle.in_dynamic_mode() else real(x).unsqueeze(0).scale_(1.01).squeeze(0)

    with planted("sin", writing_to_a_view):
        script = script_for(f"paddle.sin({X})", tmp_path, "static_vs_dygraph", thorough=True)
        monkeypatch.delenv("stride_in_no_check_dy2st_diff")
        with pytest.raises(AssertionError):
            run(script)
    run(script)


def test_a_script_holds_the_function_that_wraps_its_call(tmp_path):
    fault = planted("jacobian", lambda real, ys, *rest: real(ys * 2, *rest), paddle.autograd)
    config = 'paddle.autograd.jacobian(Tensor([3],"float64"), Tensor([4],"float64"))'
    assert "def _differentiate(" in fails_only_under(fault, config, tmp_path)


def test_the_thorough_script_counts_the_results_of_a_graph(tmp_path):
    record = Verdict(
        f"paddle.sin({X})", 0, [Finding("paddle_error", "static forward", "error", "")]
    ).to_record()
    repro.write_reproducer(record, Settings("static_vs_dygraph"), script := tmp_path / "repro.py", {}, True)
    fault = planted("sin", lambda real, x: real(x) if paddle.in_dynamic_mode() else None)
    with fault, pytest.raises(AssertionError, match="gave 0 tensors where the function returns 1"):
        run(script)
    run(script)


def test_a_script_counts_a_predictors_results(tmp_path):
    config = f"x = {X}; a = paddle.exp(x); return a, paddle.sin(a), paddle.cos(x)"
    with planted("sin", lambda real, x: x):
        script = script_for(config, tmp_path, "inference", thorough=True)
        with pytest.raises(ValueError, match="gave 2 results, and 3 were saved"):
            run(script)
    run(script)


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="the bug is of that version")
def test_a_script_shows_an_update_that_the_saved_model_loses(tmp_path):
    script = script_for('paddle.increment(Tensor([1],"float32"))', tmp_path, "inference")
    with pytest.raises(AssertionError, match="Mismatched"):
        run(script)


def test_the_thorough_script_of_a_predictor_has_the_whole_program(tmp_path):
    fault = planted("sin", lambda real, x: real(x) if paddle.in_dynamic_mode() else real(x) * 1.01)
    config = f"a = paddle.exp({X}); paddle.sin(a)"
    text = fails_only_under(fault, config, tmp_path, mode="inference", thorough=True)
    assert "a = paddle.exp(" in text.partition("def call")[2]


@pytest.mark.parametrize(
    ("doubts", "is_thorough", "reported"),
    [([PASSED, None], True, None), (["other", None], True, None), (["other", PASSED], False, "other")],
)
def test_the_best_of_the_two_scripts_is_kept(doubts, is_thorough, reported, tmp_path, monkeypatch):
    remaining, script = iter(doubts), tmp_path / "repro.py"
    monkeypatch.setattr(repro, "doubt_about", lambda *args: next(remaining))
    record = check(f"paddle.sum({X}, axis=5)", "paddle_only").to_record()
    assert repro.reproduce(record, Settings("paddle_only"), script, {})[1] == reported
    assert ("M_PERTURB" in script.read_text()) == is_thorough


def test_a_title_has_the_numbers_that_a_cause_hides():
    finding = Finding("paddle_error", "dygraph forward", "error", "ValueError: rank 2 is not 3\n  more")
    record = Verdict(f"paddle.sin({X})", 0, [finding]).to_record()
    (found,) = record["findings"]
    title = headline_with_particulars(cause_of(record, found), found)
    assert title == "forward raises ValueError: rank 2 is not 3"


@pytest.fixture
def forking(monkeypatch):
    """Earlier tests have left threads, but these small calls wait for none."""
    monkeypatch.setattr(fatal, "can_fork", lambda: True)


def test_an_error_that_kills_its_rerun_still_gets_a_script(tmp_path, forking):
    def raises(real, x):
        if paddle.in_dynamic_mode():
            return real(x)
        raise AssertionError("planted")

    with planted("sin", raises):
        record = check(f"paddle.sin({X})", "static_vs_dygraph").to_record()
    with planted("sin", lambda real, x: os.abort()):
        repro.write_reproducer(record, Settings("static_vs_dygraph"), script := tmp_path / "repro.py", {})
    with planted("sin", raises), pytest.raises(AssertionError, match="planted"):
        run(script)
    run(script)


def test_a_wrong_result_is_run_again_until_it_shows_or_kills(tmp_path, forking):
    def wrong_after_the_first_process(real, x):
        (tmp_path / f"{os.getpid()}.ran").touch()
        return real(x) + float(len(list(tmp_path.glob("*.ran"))) > 1)

    with planted("sin", lambda real, x: real(x) + 1):
        record = check(f"paddle.sin({X})").to_record()
    write = partial(repro.write_reproducer, record, Settings("accuracy"), tmp_path / "repro.py", {})
    with planted("sin", lambda real, x: os.abort()), pytest.raises(UsageError, match="died or hung"):
        write()
    with pytest.raises(UsageError, match="did not happen again"):
        write()
    with planted("sin", wrong_after_the_first_process):
        assert write() == [tmp_path / "repro.py"]


def test_the_commands_that_write_scripts_can_fork():
    code = "import sys, apitest.cli.repro, apitest.cli.bug_report\n"
    code += "print({'paddle', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
