"""A reproducer fails while a fault is planted in Paddle, and passes on Paddle as it is."""

import itertools
import runpy
import signal
import subprocess
import sys
from functools import wraps
from pathlib import Path

import paddle
import pytest

from apitest.cli.main import main
from apitest.core.errors import UsageError
from apitest.core.verdict import Finding, Verdict
from apitest.settings import Settings
from apitest.triage.repro import write_reproducer
from apitest.triage.repro.verify import doubt_about_run
from tests.support import check

PLANTED = str(Path(__file__).with_name("faults.py"))


def with_gradient(value, like):
    return value.detach() + (like - like.detach())


def refuse(real, x):
    raise ValueError("coding: nonsense\nimport os\r\x00")


def overwrite(real, x):
    out = real(x.clone())
    x.data = x * 2
    return out


def reverse(real, x):
    return real(x.cast("float32").flip(0).cast(x.dtype))


def vector(size=9, dtype="float32", rest=""):
    return f'Tensor([{size}],"{dtype}"{rest})'


FAULTS = {
    "value": ("exp", vector(), lambda real, x: real(x) * 1.0001),
    "large": ("sum", vector("300, 200") + ", 1", lambda real, x, axis: real(x, axis) + 0.1),
    "float16": ("assign", vector(9, "float16"), reverse),
    "bfloat16": ("assign", vector(9, "bfloat16"), reverse),
    "complex": ("exp", vector(9, "complex64"), lambda real, x: real(x).conj()),
    "integer": ("abs", vector(9, "int64"), lambda real, x: real(x) + 1),
    "strided": (
        "exp",
        vector(9, rest=",is_contiguous=False"),
        lambda real, x: real(x) + (not x.is_contiguous()),
    ),
    "gradient": ("sin", vector(), lambda real, x: with_gradient(real(x), x)),
    "no gradient": ("sin", vector(), lambda real, x: real(x).detach()),
    "second output": ("split", vector(8) + ", 2", lambda real, x, n: [real(x, n)[0], real(x, n)[1] * 2]),
    "shape": ("exp", vector(), lambda real, x: real(x)[None]),
    "dtype": ("exp", vector(), lambda real, x: real(x).cast("float64")),
    "structure": ("exp", vector(), lambda real, x: [real(x)]),
    "error": ("exp", vector(), refuse),
    "changed input": ("sin", vector(), overwrite),
    "edge": ("exp", vector(), lambda real, x: paddle.where(x.isnan(), paddle.zeros_like(x), real(x))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_script_fails_until_the_fault_is_mended(fault, tmp_path, monkeypatch):
    name, arguments, faulty = FAULTS[fault]
    real, script = getattr(paddle, name), tmp_path / "repro.py"
    values = "all" if fault == "edge" else "ordinary"
    with monkeypatch.context() as planting:
        planting.setattr(paddle, name, wraps(real)(lambda *args: faulty(real, *args)))
        record = check(f"paddle.{name}({arguments})", values=values).to_record()
        written = write_reproducer(record, Settings("accuracy", values=values), script, {"paddle": "3"})
        with pytest.raises(ValueError if fault == "error" else AssertionError):
            runpy.run_path(str(script))
    runpy.run_path(str(script))
    assert [path.suffix for path in written] == [".py", ".npz"][: 1 + (fault == "large")]
    assert len(script.read_text().splitlines()) < 45


def test_a_script_shows_that_a_seed_does_not_repeat_a_result(tmp_path, monkeypatch):
    real, script, seeds = paddle.rand, tmp_path / "repro.py", itertools.count(1)

    @wraps(real)
    def reseeding(*args):
        paddle.seed(next(seeds))
        return real(*args)

    with monkeypatch.context() as planting:
        planting.setattr(paddle, "rand", reseeding)
        record = check("paddle.rand([500])").to_record()
        write_reproducer(record, Settings("accuracy"), script, {})
        with pytest.raises(AssertionError):
            runpy.run_path(str(script))
    runpy.run_path(str(script))


def test_a_static_error_is_recognised_across_the_users_traceback():
    message = "ValueError: In user code:\n    InvalidArgumentError: index 2 is out of range"
    found = Finding("paddle_error", "static forward", "error", message)
    record = Verdict("f()", 0, [found]).to_record()
    printed = 'ValueError: In user code:\n  File "repro.py", line 9\n  InvalidArgumentError: index 2 is {}'
    assert doubt_about_run(1, printed.format("out of range"), record) is None
    assert "ANOTHER way" in doubt_about_run(1, printed.format("no integer"), record)


def test_a_failure_that_is_not_paddles_gets_no_script(tmp_path):
    record = check('paddle.exp(Tensor([2],"float32"))').to_record()
    record["findings"] = [{"category": "torch_error", "stage": "torch forward", "symptom": "error"}]
    with pytest.raises(UsageError, match="not a fault of Paddle's"):
        write_reproducer(record, Settings("accuracy"), tmp_path / "repro.py", {})


@pytest.mark.parametrize(
    ("mode", "api", "status"),
    [
        ("paddle_only", "tanh", -signal.SIGABRT),
        ("static_vs_dygraph", "cos", 1),
        ("cinn_vs_dygraph", "sin", 1),
    ],
)
def test_the_command_covers_crashes_and_static_modes(mode, api, status, tmp_path):
    script = tmp_path / "repro.py"
    options = ["--mode", mode, "--device", "cpu", "--plugin", PLANTED, "-o", script]
    command = [sys.executable, "-m", "apitest", "repro", *options, "--config", f"paddle.{api}({vector()})"]
    # The command runs its script on Paddle as it is, and owns up that it passed.
    assert "did NOT fail" in subprocess.run(command, capture_output=True, text=True).stdout
    alone = (
        "import runpy, sys; sys.modules['apitest'] = None; [runpy.run_path(path) for path in sys.argv[1:]]"
    )
    ran = subprocess.run(
        [sys.executable, "-c", alone, PLANTED, script], capture_output=True, text=True, cwd=tmp_path
    )
    assert ran.returncode == status and (status < 0 or "AssertionError" in ran.stderr)


def test_unfit_options_get_a_message(tmp_path, capsys):
    assert main(["repro", "--mode", "accuracy", "--config", "paddle.abs(1)", "-o", str(tmp_path)]) == 2
    assert main(["repro", "--mode", "accuracy", "--config", "# only a comment"]) == 2
    errors = capsys.readouterr().err
    assert "-o takes the name of a script" in errors and "Expected one config line" in errors


def test_a_script_sets_the_variables_of_its_run(tmp_path):
    settings = Settings("paddle_only", environment=("FLAGS_planted=it's on",))
    record = check(f"paddle.sum({vector()}, axis=5)", "paddle_only").to_record()
    write_reproducer(record, settings, tmp_path / "repro.py", {})
    before_paddle = (tmp_path / "repro.py").read_text().partition("\nimport paddle")[0]
    assert """\nos.environ['FLAGS_planted'] = "it's on"\n""" in before_paddle
