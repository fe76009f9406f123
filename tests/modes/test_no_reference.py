"""The user's own code without a reference: its gradients are held to finite differences."""

import runpy
import sys
from dataclasses import replace

import paddle
import paddle.nn.functional as F
import pytest

from apitest.core.records import Result
from apitest.inputs import domains
from apitest.settings import Settings
from apitest.specs.helpers.matrix_domains import positive_definite
from apitest.specs.registry import SPECS, declare, load_specs
from apitest.sweep.tally import Tally
from apitest.triage.repro import write_reproducer
from tests.support import check

SMALL, LARGE = 'Tensor([3, 4],"float32")', 'Tensor([64, 65],"float32")'


@pytest.fixture(autouse=True)
def forget_declarations():
    before = dict(load_specs())
    yield
    SPECS.clear()
    SPECS.update(before)


def verdict_on(function, arguments=SMALL, line="my.op({})", settings=None, **declared):
    declare("my.op", function, **declared)
    return check(line.format(arguments), **settings or {})


def scaled_gradient(x, factor):
    return x.detach() + (x - x.detach()) * factor


def only_in_float32(function):
    def strict(x):
        if x.dtype != paddle.float32:
            raise TypeError("float32 only")
        return function(x)

    return strict


SOUND = {
    "smooth": lambda x: F.softmax(x) * x.sin(),
    "kinks": lambda x: F.relu(x) + x.abs().clip(1, 2) * x.max(),
    "jumps": lambda x: x * x.floor(),
    "fast": lambda x: (50 * x).sin(),
    "cancels": lambda x: (x + 100) - 100 + x.tanh(),
    "float32 inside": lambda x: x.cast("float32").tanh().cast(x.dtype),
    "undefined in part": lambda x: x.log(),
    "a constant result too": lambda x: (x.exp(), x.mean().detach()),
    "random": lambda x: F.dropout(x, 0.5) * x,
}


@pytest.mark.parametrize("tensor", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("wrap", [lambda function: function, only_in_float32], ids=["float64", "float32"])
@pytest.mark.parametrize("name", SOUND)
def test_sound_code_never_fails_and_one_percent_is_caught(name, wrap, tensor):
    function = SOUND[name]
    sound = verdict_on(wrap(function), tensor)
    is_hard = wrap is only_in_float32 and name in ("kinks", "jumps", "undefined in part") and tensor == LARGE
    assert sound.category in (("pass", "inconclusive") if is_hard else ("pass",)), sound.gravest
    if sound.category == "pass":
        wrong = verdict_on(wrap(lambda x: function(scaled_gradient(x, 1.01))), tensor)
        assert (wrong.category, wrong.gravest.tensor) == ("paddle_accuracy", "x")


def test_the_verdict_lists_only_what_was_checked():
    record = verdict_on(lambda x, y: x * y.sin(), f"{SMALL}, {SMALL}").to_record()
    assert (record["category"], record["backward_compared"]) == ("pass", True)
    assert (record["evidence"]["outputs"], record["evidence"]["gradients"]) == ([], ["x", "y"])
    assert "input y" in record["evidence"]["patterns"]
    assert "forward values of my.op" in record["figures"]["not_checked"]
    assert record["figures"]["finite_differences"] == "float64"


def test_the_summary_says_what_was_not_checked():
    tally = Tally(Settings("accuracy", plugins=("my_ops.py",)))
    tally.add([Result.of(verdict_on(lambda x: x.sin()).to_record())])
    assert "forward values were not checked" in tally.summary()[-1]


def test_with_nothing_to_check_it_is_no_pass():
    assert verdict_on(lambda x: x.argmax()).category == "inconclusive"
    assert verdict_on(lambda x: x.sin(), constants=("x",)).category == "inconclusive"
    assert verdict_on(lambda x: x.sin(), settings={"backward": False}).category == "inconclusive"
    assert verdict_on(lambda x: (-1 - x * x).log()).category == "inconclusive"
    assert verdict_on(lambda x: x.argmax(), line="my.op({}.sin()) + 1").category == "inconclusive"


@pytest.mark.parametrize(
    ("fault", "symptom"),
    [
        (lambda x: x.detach().sin(), "missing"),
        (lambda x: scaled_gradient(x, 1.0001).sin(), "value"),
        (lambda x: scaled_gradient(x, 1.01 if x.dtype == paddle.float32 else 1).sin(), "value"),
        (lambda x: scaled_gradient(x, (paddle.arange(x.size) != 77).reshape(x.shape).cast(x.dtype)), "value"),
        (lambda x: paddle.where(x > 0, x.sqrt(), x), "nan"),
    ],
    ids=["no gradient", "slightly off", "only in float32", "one element", "NaN"],
)
def test_other_faults_are_caught(fault, symptom):
    verdict = verdict_on(fault, LARGE)
    assert (verdict.category, verdict.gravest.symptom) == ("paddle_accuracy", symptom)


def test_ties_symmetric_matrices_and_complex_numbers_raise_no_alarm():
    ties = domains.Domain(lambda draw: draw.rng.integers(-1, 2, draw.shape))
    assert verdict_on(lambda x: x.abs() + x.amax(), x=ties).category in ("pass", "inconclusive")
    matrix = 'Tensor([4, 4],"float64")'
    assert verdict_on(lambda x: paddle.linalg.cholesky(x), matrix, x=positive_definite).category == "pass"
    numbers = 'Tensor([5],"complex64")'
    assert verdict_on(lambda x: x * x.conj().exp(), numbers).category == "pass"
    assert verdict_on(lambda x: x.detach().conj() + (x - x.detach()), numbers).category == "paddle_accuracy"


def test_in_a_program_each_call_is_judged_and_the_wrong_one_named():
    line = "x = {}; a = my.op(x.tanh()); return a * x.detach() + x"
    sound = verdict_on(lambda x: x.exp(), line=line, settings={"values": "all"})
    assert (sound.category, list(sound.evidence.gradients), sound.evidence.outputs) == ("pass", ["x"], {})
    assert "my.op" in sound.figures["not_checked"]
    wrong = verdict_on(lambda x: scaled_gradient(x, 1.01).exp(), line=line)
    assert (wrong.category, wrong.gravest.call.api, wrong.gravest.call.alone) == (
        "paddle_accuracy",
        "my.op",
        True,
    )


def test_a_layer_has_its_parameters_checked():
    class Block(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.linear, self.norm = paddle.nn.Linear(4, 4), paddle.nn.BatchNorm1D(4, 0.9, 1e-5, False, False)

        def forward(self, x):
            return self.norm(self.linear(x).tanh())

    declare("my.Block", Block)
    verdict = check('my.Block()(Tensor([6, 4],"float32"))')
    assert (verdict.category, len(verdict.evidence.gradients)) == ("pass", 3), verdict.gravest


def test_an_api_that_is_not_declared_keeps_its_verdict(monkeypatch):
    monkeypatch.setitem(SPECS, "paddle.sin", replace(SPECS["paddle.sin"], reference=None))
    assert check(f"paddle.sin({SMALL})").category == "config_convert"


@pytest.mark.parametrize("line", [f"my.op({SMALL})", f"my.op({LARGE}.tanh())[0] * 2"])
def test_a_script_measures_the_slope_and_passes_once_it_is_fixed(tmp_path, monkeypatch, line):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    plugin, script = tmp_path / "my_op.py", tmp_path / "repro.py"

    def write(factor):
        sys.modules.pop("my_op", None)
        plugin.write_text(
            "from apitest.specs.toolkit import declare\n"
            f"def op(x):\n    return (x.detach() + (x - x.detach()) * {factor}).sin(), x * x\n"
            "declare('my.op', op)\n"
        )

    write(1.01)
    settings = Settings("accuracy", plugins=(str(plugin),))
    record = check(line, plugins=settings.plugins).to_record()
    write_reproducer(record, settings, script, {})
    with pytest.raises(AssertionError):
        runpy.run_path(str(script))
    write(1)
    runpy.run_path(str(script))
    sys.modules.pop("my_op", None)
