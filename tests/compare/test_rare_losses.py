"""Sound formulas that lose digits in one row of thousands, and faults of a like size beside them."""

from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest

from apitest.core.tensors import HostTensor
from apitest.core.verdict import Verdict
from tests.compare.support import checker
from tests.support import check, symptoms

VECTOR = 'Tensor([4],"float32")'
GROUP_NORM = (
    f'paddle.nn.functional.group_norm(Tensor([25000, 4, 3],"float32"), 4, weight={VECTOR}, bias={VECTOR})'
)
CLOSE_GROUP = (12961, 0)
"""At seed 0 its three numbers are 0.0506, 0.0516 and 0.0514."""


def test_a_variance_taken_in_one_pass_is_no_fault():
    verdict = check(GROUP_NORM)
    assert (verdict.category, verdict.figures["arbitrated"]) == ("pass", True)


@pytest.mark.parametrize(
    ("group", "error", "dtypes"),
    [
        (CLOSE_GROUP, 1e-4, (paddle.float32, paddle.float64)),
        (CLOSE_GROUP, 1e-3, (paddle.float32,)),
        ((82, 1), 3e-4, (paddle.float32,)),
    ],
)
def test_one_wrong_group_is_caught(monkeypatch, group, error, dtypes):
    real = F.group_norm

    def wrong(x, num_groups, epsilon=1e-5, weight=None, bias=None, data_format="NCHW", name=None):
        if x.dtype in dtypes and x.shape[0] == 25000:
            errors = paddle.zeros_like(x)
            errors[group] = error
            x = x + (x - x.detach()) * errors
        return real(x, num_groups, epsilon, weight, bias)

    monkeypatch.setattr(F, "group_norm", wrong)
    assert symptoms(check(GROUP_NORM)) == [("compare backward", "value")]


def test_a_formula_that_loses_many_digits_is_a_fault_even_in_one_element():
    """Paddle's backward divides by the weight to get the normalised input back."""
    vector = 'Tensor([64],"float32")'
    config = (
        f'paddle.nn.functional.group_norm(Tensor([2, 64, 50],"float32"), 8, weight={vector}, bias={vector})'
    )
    case = checker().case_of(config)
    inputs, verdict = case.source.draw(), Verdict(config)
    _, weight, bias = (tensor.values for tensor in inputs.tensors)
    weight[:], weight[9], bias[9] = 1, 2e-4, 6
    with np.errstate(all="ignore"):
        checker().mode.check(case, inputs, verdict)
    assert "weight" in [finding.tensor for finding in verdict.findings]


def saturated_softmax(fault):
    """Each row has one probability near 1. Its gradient is a small difference of two numbers near 25."""
    rng = np.random.default_rng(0)
    x, upstream = rng.normal(size=(2, 4000, 64)).astype(np.float32)
    x[:, 5] += np.where(np.arange(4000) % 100, 18, 0)
    upstream *= 25
    case = checker().case_of('paddle.nn.functional.softmax(Tensor([4000, 64],"float32"))')
    inputs = replace(
        case.source.draw(), tensors=[HostTensor.of(x)], upstream=lambda _: {"out": HostTensor.of(upstream)}
    )
    mode, verdict = checker().mode, Verdict("")
    actual = mode.subject.run(case, inputs)
    gradient = actual.gradients["x"].values.copy()
    gradient[7, 5] += fault
    actual.gradients["x"] = HostTensor.of(gradient)
    with np.errstate(all="ignore"):
        mode.judge(case, inputs, verdict, mode.subject, actual)
    return verdict.category


def test_a_saturated_row_may_be_off_by_roundings_of_the_gradient_that_flows_in():
    assert saturated_softmax(0) == "pass"
    assert saturated_softmax(1e-3) == "paddle_accuracy"
