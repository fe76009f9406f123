"""Optimizers, schedulers and initializers pass as Paddle has them, and fail with a fault planted."""

import runpy
from functools import cache, wraps

import paddle
import pytest
from paddle.nn import initializer
from paddle.optimizer import lr

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.registry import load_specs
from apitest.triage.repro import write_reproducer
from apitest.workers.estimate import estimate
from tests.support import check

WEIGHTS = 'list[Tensor([4, 5],"float32"),Tensor([5],"float32"),]'
GROUPS = 'list[{"params": list[Tensor([4],"float32"),], "learning_rate": 0.5},]'
STEP_DECAY = "paddle.optimizer.lr.StepDecay(0.1, 2)"
KAIMING = 'paddle.nn.initializer.KaimingNormal()(Tensor([20, 40],"float32"))'


def optimizer(name, rest="", rate="0.1", parameters=WEIGHTS):
    return f"paddle.optimizer.{name}({rate}, parameters={parameters}, {rest})"


@cache
def accuracy():
    return Checker(Settings("accuracy"))


def judged(config):
    return accuracy().check(Line(config, "test", 1))


def wrapping(owner, name, faulty):
    def plant(monkeypatch):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, wraps(real)(lambda *args, **kwargs: faulty(real, *args, **kwargs)))

    return plant


def misreading(owner, attribute, change):
    def construct(real, self, *args, **kwargs):
        real(self, *args, **kwargs)
        setattr(self, attribute, change(getattr(self, attribute)))

    return wrapping(owner, "__init__", construct)


def one_step_late(real, self):
    return self.base_lr * self.gamma ** (max(self.last_epoch - 1, 0) // self.step_size)


def without_second_moment(real, self, state):
    real(self, {name: value * 0 if "moment2" in name else value for name, value in state.items()})


def ignoring_the_scale(real, self, pair):
    return self._global_learning_rate()


AdamW, Optimizer = paddle.optimizer.AdamW, paddle.optimizer.Optimizer
FIRST, RELOADED = "out['parameters'][0]", "out['parameters after a reload'][0]"
LATE = wrapping(lr.StepDecay, "get_lr", one_step_late)
FAULTS = {
    "halved weight decay": (optimizer("AdamW"), misreading(AdamW, "_weight_decay", lambda v: v / 2), FIRST),
    "wrong beta2": (
        optimizer("AdamW"),
        misreading(AdamW, "_beta2", lambda v: 0.9989),
        "out['moment2'][0]",
    ),
    "doubled epsilon": (optimizer("AdamW"), misreading(AdamW, "_epsilon", lambda v: v * 2), FIRST),
    "state lost on reload": (
        optimizer("AdamW"),
        wrapping(Optimizer, "set_state_dict", without_second_moment),
        RELOADED,
    ),
    "group's rate ignored": (
        optimizer("SGD", parameters=GROUPS),
        wrapping(Optimizer, "_create_param_lr", ignoring_the_scale),
        FIRST,
    ),
    "late scheduler": (STEP_DECAY, LATE, "out['rates']"),
    "late scheduler in an optimizer": (optimizer("Momentum", rate=STEP_DECAY), LATE, FIRST),
    "scheduler's state lost": (
        STEP_DECAY,
        wrapping(lr.LRScheduler, "set_state_dict", lambda *_: None),
        "out['rates after a reload']",
    ),
    "wrong fan-in": (
        KAIMING,
        wrapping(initializer.Initializer, "_compute_fans", lambda real, *args: real(*args)[::-1]),
        None,
    ),
    "wrong gain": (
        'paddle.nn.initializer.XavierUniform()(Tensor([20, 40],"float32"))',
        misreading(initializer.XavierUniform, "_gain", lambda gain: gain * 0.8),
        None,
    ),
}
for name in ("L1Decay", "L2Decay"):
    FAULTS[name] = (
        optimizer("SGD", f"weight_decay=paddle.regularizer.{name}(0.01)"),
        misreading(getattr(paddle.regularizer, name), "_coeff", lambda v: v / 2),
        FIRST,
    )
for name, limit in (("ByValue", "max"), ("ByNorm", "clip_norm"), ("ByGlobalNorm", "clip_norm")):
    FAULTS[name] = (
        optimizer("SGD", f"grad_clip=paddle.nn.ClipGrad{name}(1.0)"),
        misreading(getattr(paddle.nn, f"ClipGrad{name}"), limit, lambda v: v * 1.01),
        FIRST,
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, monkeypatch):
    config, plant, result = FAULTS[fault]
    assert judged(config).category == "pass"
    plant(monkeypatch)
    verdict = judged(config)
    assert verdict.category in ("paddle_accuracy", "paddle_edge")
    assert verdict.findings[0].tensor == result


def test_adam_differs_from_its_docstring_only_where_epsilon_matters():
    assert {finding.profile for finding in judged(optimizer("Adam")).findings} == {"small_gradients"}


@pytest.mark.parametrize(
    "fault", ["halved weight decay", "late scheduler in an optimizer", "scheduler's state lost"]
)
def test_a_reproducer_fails_until_the_fault_is_mended(fault, tmp_path, monkeypatch):
    config, plant, _ = FAULTS[fault]
    script = tmp_path / "repro.py"
    with monkeypatch.context() as planting:
        plant(planting)
        write_reproducer(judged(config).to_record(), Settings("accuracy"), script, {"paddle": "3"})
        with pytest.raises(AssertionError):
            runpy.run_path(str(script))
    runpy.run_path(str(script))
    assert "import apitest" not in script.read_text() and "from apitest" not in script.read_text()


def test_the_state_is_compared_by_name():
    outputs = judged(optimizer("AdamW", "amsgrad=True, multi_precision=True")).evidence.outputs
    parts = {"parameters", "master weights", "moment1", "moment2", "moment2_max", "parameters after a reload"}
    assert set(outputs) == {f"out[{part!r}][{place}]" for part in parts for place in (0, 1)}


def test_an_optimizer_may_be_part_of_a_program():
    config = f'w = Tensor([4],"float32"); return {optimizer("Momentum", parameters="list[w,]")}, w.exp()'
    verdict = judged(config)
    assert verdict.category == "pass" and "out[0]['velocity'][0]" in verdict.evidence.outputs


@pytest.mark.parametrize("method", ["state_dict()", "minimize(1)", "new()", "start()", "_weights()"])
def test_a_line_reaches_no_other_method(method):
    assert judged(f"{optimizer('SGD')}.{method}").category == "config_parse"


@pytest.mark.parametrize("config", [optimizer("AdamW", rate=STEP_DECAY), STEP_DECAY, KAIMING])
def test_each_mode_checks_the_line_or_says_why_not(config, tmp_path):
    for mode in ("paddle_only", "stability"):
        assert check(config, mode).category == "pass"
    for mode in ("record", "replay"):
        assert check(config, mode, recording=str(tmp_path)).category == "pass"
    for mode in ("static_vs_dygraph", "layout"):
        verdict = check(config, mode)
        assert verdict.category == "unsupported" and f"--mode {mode} cannot check" in verdict.gravest.message


@pytest.mark.parametrize("module", [paddle.optimizer, lr, initializer])
def test_every_class_is_declared(module):
    classes = {name for name in module.__all__ if isinstance(getattr(module, name), type)}
    missing = {name for name in classes if f"{module.__name__}.{name}" not in load_specs()}
    assert missing <= {"Optimizer", "LRScheduler"} or paddle.__version__ != "3.3.1"


def test_memory_is_planned_for_the_gradients():
    config = optimizer("AdamW", parameters='list[Tensor([1000, 1000],"float32"),]')
    assert estimate(config, Settings("accuracy")).host > 2 * 10 * 4_000_000


def test_a_step_that_ends_beside_zero_may_tip_the_sign_in_l1_decay(monkeypatch):
    line = f"paddle.optimizer.Adam(0.1, parameters={WEIGHTS}, weight_decay=paddle.regularizer.L1Decay(0.3))"
    assert check(line, values="all").category == "pass"
    monkeypatch.setattr(paddle._C_ops, "sign", lambda x: x / x.abs().clip(0.01))
    assert check(line, values="all").category != "pass"
