"""Where a result has no meaning, any value passes. All that is defined of it is still checked."""

import paddle
import pytest

from tests.support import check

QUANTILE = 'paddle.quantile(Tensor([3, 0],"float32"), 0.3, 1)'
LEAST = 'paddle.dist(Tensor([0],"float32"), Tensor([0],"float32"), -math.inf)'
NANMEDIAN = 'paddle.nanmedian(Tensor([2, 40],"float32"), 0, mode="min")'


def spoil(monkeypatch, config, change):
    name = config.partition("(")[0].removeprefix("paddle.")
    real = getattr(paddle, name)

    def spoiled(*args, **kwargs):
        return change(real(*args, **kwargs))

    spoiled.__wrapped__ = real
    monkeypatch.setattr(paddle, name, spoiled)


@pytest.mark.parametrize(
    ("config", "change", "category"),
    [
        (QUANTILE, lambda out: out + 7, "pass"),
        (QUANTILE, lambda out: out[:2], "paddle_accuracy"),
        (QUANTILE, lambda out: out.astype("float64"), "paddle_accuracy"),
        (QUANTILE.replace("[3, 0]", "[3, 2]"), lambda out: out + 7, "paddle_accuracy"),
        (LEAST, lambda out: out + 7, "pass"),
        (LEAST.replace("-math.inf", "2"), lambda out: out + 7, "paddle_accuracy"),
        (LEAST.replace("[0]", "[3]"), lambda out: out + 7, "paddle_accuracy"),
    ],
)
def test_only_the_values_of_an_undefined_result_are_free(monkeypatch, config, change, category):
    spoil(monkeypatch, config, change)
    assert check(config).category == category


@pytest.mark.parametrize(
    ("index", "passes"),
    [
        (lambda values, index: paddle.where(values.isnan(), -1, index), True),
        (lambda values, index: paddle.where(values.isnan(), 1, index), True),
        (lambda values, index: paddle.where(values.isnan(), 5, index), False),
        (lambda values, index: paddle.full_like(index, -1), False),
    ],
    ids=["none", "one-of-the-nans", "outside", "none-for-every-row"],
)
def test_a_row_of_only_nan_may_have_no_index(monkeypatch, index, passes):
    spoil(monkeypatch, NANMEDIAN, lambda out: (out[0], index(*out)))
    assert (check(NANMEDIAN, values="all").category == "pass") == passes


def test_a_call_that_is_handed_a_gradient_of_nan_may_pass_it_on():
    program = (
        'x = Tensor([4, 8],"float32"); y = paddle.nn.functional.hardsigmoid(x); '
        'return (y * Tensor([4, 8],"float32")).sum(0).log().relu()'
    )
    findings = check(program, values="all").findings
    assert not [found for found in findings if found.call and found.call.statement == "y"]


@pytest.mark.parametrize(
    "config",
    [
        'paddle.optimizer.Adamax(0.1, parameters=[Tensor([4, 5],"float32")])',
        'paddle.optimizer.AdamW(0.1, parameters=[Tensor([4, 5],"float32")], amsgrad=True)',
    ],
)
def test_a_running_maximum_is_not_judged_after_a_nan(config):
    verdict = check(config, values="all")
    assert not [found for found in verdict.findings if "nan" in found.profile]
    assert "nan_in_others" in verdict.figures["edge_profiles_unjudged"]
    assert "zeros_in_others" in verdict.evidence.profiles


@pytest.mark.parametrize(
    "config",
    [
        'paddle.copysign(Tensor([3, 7],"bfloat16"), Tensor([7],"bfloat16"))',
        'paddle.block_diag([Tensor([0, 3],"float32"), Tensor([0],"float32"), Tensor([],"float32")])',
    ],
    ids=["sign-of-nan", "gradient-after-an-empty-vector"],
)
def test_a_quirk_of_torch_is_no_fault_of_paddle(config):
    assert check(config, values="all").category == "pass"
