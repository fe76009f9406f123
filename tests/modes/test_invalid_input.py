"""Faults are planted in Python here. Paddle's own damage the heap, and are in test_fuzz_invalid.py."""

import paddle
import pytest

from apitest.core.errors import UsageError
from apitest.modes import validated
from apitest.modes.checker import Checker
from apitest.modes.invalid_values import InvalidValueCheck
from apitest.runners import new_memory
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings
from apitest.workers.child import _poisons
from tests.support import check

F = "paddle.nn.functional"
SELECT = 'paddle.index_select(Tensor([4, 3],"float32"), Tensor([5],"int64"), )'
PROGRAM = (
    'x = Tensor([4, 3],"float32"); i = Tensor([2, 3],"int64"); '
    "a = paddle.index_select(paddle.exp(x), i.reshape([6])); return a"
)


def planted(line):
    source = Checker(Settings("paddle_only")).case_of(line).source
    return {name.removeprefix("invalid_"): one.value for name, one in source.invalid_profiles().items()}


def plant(monkeypatch, call):
    """`call(real, *tensors)` stands in for each Paddle call."""
    real = DygraphRunner.call

    def instead(self, step, tensors, values):
        return call(lambda *given: real(self, step, list(given), values), *tensors)

    monkeypatch.setattr(DygraphRunner, "call", instead)


def raising(error):
    def call(real, *tensors):
        raise error

    return call


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (SELECT, [4, -5, 2**32]),
        (PROGRAM, [4, -5, 2**32]),
        ('paddle.gather_nd(Tensor([4, 3],"float32"), Tensor([5, 2],"int32"), )', [3, -4, 2**30]),
        (f'{F}.cross_entropy(Tensor([4, 3],"float32"), Tensor([4],"int64"), ignore_index=3, )', [-4, 2**32]),
        ('paddle.take(Tensor([4],"float32"), Tensor([2],"int64"), mode="wrap", )', []),
        ('x = Tensor([4],"float32"); i = Tensor([],"int64"); return x[:i]', []),
        (f'{F}.one_hot(Tensor([4],"int64"), )', []),
        (f'{F}.sequence_mask(Tensor([4],"int64"), 3, )', []),
        ('paddle.repeat_interleave(Tensor([4],"float32"), Tensor([4],"int64"), )', [-1]),
        ('x = Tensor([4],"float32"); i = Tensor([2],"int64"); a = x[i]; return x.exp()', []),
    ],
)
def test_only_values_that_are_really_invalid_are_planted(line, values):
    assert list(planted(line).values()) == values


def test_one_element_differs_from_the_ordinary_draw():
    source = Checker(Settings("paddle_only")).case_of(SELECT).source
    ordinary, invalid = (source.draw(profile).tensors for profile in ("ordinary", "invalid_index_past_end"))
    assert [int((a.values != b.values).sum()) for a, b in zip(ordinary, invalid)] == [0, 1]


@pytest.mark.parametrize("mode", ["paddle_only", "accuracy", "static_vs_dygraph", "inference", "layout"])
def test_rejected_values_are_evidence(mode):
    verdict = check(SELECT, mode, values="invalid", backward=False)
    assert (verdict.category, verdict.figures["invalid_profiles"]) == ("pass", 3)
    assert "invalid_index_below_start" in verdict.evidence.profiles and not _poisons(verdict)


def test_a_line_without_indices_is_checked_as_usual():
    verdict = check('paddle.exp(Tensor([3],"float32"), )', values="invalid")
    assert (verdict.category, verdict.figures["invalid_profiles"]) == ("pass", 0)
    assert list(verdict.evidence.profiles) == ["ordinary"]


@pytest.mark.parametrize("line", [SELECT, PROGRAM])
def test_a_value_that_is_taken_fails_and_costs_the_worker(monkeypatch, line):
    def unchecked_below(real, *tensors):
        return real(tensors[0], tensors[1].clip(min=-4)) if len(tensors) == 2 else real(*tensors)

    plant(monkeypatch, unchecked_below)
    verdict = check(line, "paddle_only", values="invalid")
    assert verdict.category == "paddle_unchecked" and _poisons(verdict)
    assert verdict.gravest.profile.endswith("below_start") and "= -5" in verdict.gravest.message
    assert verdict.gravest.call.api == "paddle.index_select"


@pytest.mark.parametrize(
    ("error", "category"),
    [("(719), unspecified launch failure", "pass"), ("(700), an illegal memory access", "paddle_cuda")],
)
def test_an_assertion_on_the_device_is_a_rejection(monkeypatch, error, category):
    def on_a_gpu(real, x, index):
        if index.max() >= 4:
            raise OSError(f"(External) CUDA error{error}")
        return real(x, index)

    plant(monkeypatch, on_a_gpu)
    monkeypatch.setattr(InvalidValueCheck, "_can_fork", lambda self: False)
    verdict = check(SELECT, values="invalid")
    assert verdict.category == category and _poisons(verdict)
    assert len(verdict.figures["invalid_profiles_untried"]) == 2


def test_modes_that_cannot_judge_invalid_input_refuse_it():
    for settings in (Settings("kernel", values="invalid"), Settings("record", invalid=True)):
        with pytest.raises(UsageError, match="goes only with"):
            validated(settings)


ADD = 'paddle.add(Tensor([3],"float32"), Tensor([4],"float32"), )'


@pytest.mark.parametrize(
    ("line", "category", "if_expected"),
    [
        (
            'paddle.dot(Tensor([3],"float32"), Tensor([4],"float32"), )',
            "paddle_unchecked",
            "paddle_unchecked",
        ),
        ('paddle.cumsum(Tensor([3],"float32"), 1, )', "paddle_unchecked", "paddle_unchecked"),
        (ADD, "torch_error", "inconclusive"),
    ],
)
def test_a_wrong_call_that_paddle_runs(monkeypatch, line, category, if_expected):
    assert check(line).category == check(line, "paddle_only", invalid=True).category == "both_error"
    plant(monkeypatch, lambda real, x, *others: x * 2)
    assert check(line).category == category
    for mode in ("accuracy", "paddle_only"):
        verdict = check(line, mode, invalid=True)
        assert verdict.category == if_expected and _poisons(verdict)


def test_a_result_from_other_memory_proves_what_torch_cannot(monkeypatch):
    plant(monkeypatch, lambda real, x, y: paddle.empty([4096]))
    with new_memory.filled_with(new_memory.ALL_ONES):
        verdict = check(ADD)
    assert (verdict.category, verdict.gravest.symptom) == ("paddle_unchecked", "outside")


@pytest.mark.parametrize(
    ("error", "if_valid"),
    [(OSError("CUDA error(719), unspecified launch failure"), "paddle_cuda"), (MemoryError(), "oom")],
)
def test_other_ways_to_reject_a_wrong_call(monkeypatch, error, if_valid):
    plant(monkeypatch, raising(error))
    assert check(ADD).category == "both_error"
    assert check(ADD.replace("[4]", "[3]")).category == if_valid


def test_a_reference_may_refuse_a_zero_by_dividing_by_it():
    assert check('paddle.chunk(Tensor([4],"float32"), 0, )').category == "both_error"
