"""Rounding by which a decomposed operator differs from its kernel, and faults beside it."""

from dataclasses import replace

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
import torch

from apitest.core.tensors import HostTensor
from apitest.core.verdict import FAILING, Verdict
from apitest.modes.checker import Checker
from apitest.runners.running_sums import RunningSums
from apitest.settings import Settings
from tests.compare.test_rounded_steps import TRANSFORMER, wrong_tensors

POINTS = 'Tensor([7, 3],"float64")'
TRIPLET = (
    "paddle.nn.functional.triplet_margin_with_distance_loss"
    f'({POINTS}, {POINTS}, {POINTS}, reduction="none", )'
)
RESPONSE_NORM = 'paddle.nn.LocalResponseNorm(1, 0.125, 0.5, 2.0)(Tensor([2, 3, 4],"float32"))'
STICK = 'paddle.distribution.StickBreakingTransform().forward_log_det_jacobian(Tensor([4, 2, 3],"float64"))'
STATISTIC = 'Tensor([4],"float32",stop_gradient=True)'
BATCH_NORM = (
    f'paddle.nn.functional.batch_norm(Tensor([2, 4, 32, 32],"float32"), {STATISTIC}, {STATISTIC}, '
    'Tensor([4],"float32"), Tensor([4],"float32"), training=True, epsilon=0.001)'
)


@pytest.fixture
def checker():
    return Checker(Settings("cinn_vs_dygraph"))


def fails(config, inputs):
    """With a new checker, since each keeps the functions that it has looked up."""
    checker = Checker(Settings("cinn_vs_dygraph"))
    case = checker.case_of(config)
    with np.errstate(all="ignore"):
        checker.mode.check(case, inputs, verdict := Verdict(""))
    checker.mode.end_case()
    return verdict.category in FAILING


@pytest.mark.parametrize(
    ("config", "profile", "name", "fault"),
    [
        (RESPONSE_NORM, "offset", "input", 1e-8),
        (STICK, "tiny", "x", 1e-13),
        (TRANSFORMER, "outside_domain", "self.decoder.cross_attn.q_proj.bias", 1e-2),
    ],
    ids=["response-norm", "stick-breaking", "transformer"],
)
def test_terms_that_cancel_in_a_gradient(checker, config, profile, name, fault):
    case = checker.case_of(config)
    inputs = case.source.draw(profile)
    assert wrong_tensors(checker, case, inputs, name, lambda values: values) == set()
    assert wrong_tensors(checker, case, inputs, name, lambda values: values + fault) == {name}


def test_distances_that_cancel_in_an_output(checker, monkeypatch):
    case, real = checker.case_of(TRIPLET), F.triplet_margin_with_distance_loss
    inputs = replace(case.source.draw("offset"), upstream=None)
    assert not fails(TRIPLET, inputs)

    def shifted(*args, **kwargs):
        return real(*args, **kwargs) + (0.0 if paddle.in_dynamic_mode() else 1e-5)

    monkeypatch.setattr(F, "triplet_margin_with_distance_loss", shifted)
    assert fails(TRIPLET, inputs)


def with_x(case, x):
    inputs = case.source.draw("zero_rows")
    return replace(inputs, tensors=[HostTensor.of(np.float32(x)), *inputs.tensors[1:]])


def test_a_running_sum_of_equal_values_passes(checker):
    case = checker.case_of(BATCH_NORM)
    inputs = with_x(case, np.ones((2, 4, 32, 32)) * np.reshape([-1.618, 3.16, 1.834, 0.27], (4, 1, 1)))
    assert wrong_tensors(checker, case, inputs, "x", lambda values: values) == set()
    assert wrong_tensors(checker, case, inputs, "x", lambda values: values * 1.002) == {"x"}


def test_a_variance_that_is_a_difference_of_means_fails(checker, monkeypatch):
    real = F.batch_norm

    def in_one_pass(x, running_mean, running_var, weight, bias, **options):
        out = real(x, running_mean, running_var, weight, bias, **options)
        if paddle.in_dynamic_mode():
            return out
        mean, square = (power.mean([0, 2, 3], keepdim=True) for power in (x, x * x))
        normal = (x - mean) * paddle.rsqrt(square - mean * mean + options["epsilon"])
        return normal * weight.reshape([4, 1, 1]) + bias.reshape([4, 1, 1])

    case = checker.case_of(BATCH_NORM)
    inputs = with_x(case, np.random.default_rng(0).normal(100, 1, (2, 4, 32, 32)))
    assert not fails(BATCH_NORM, inputs)
    monkeypatch.setattr(F, "batch_norm", in_one_pass)
    assert fails(BATCH_NORM, inputs)


def test_a_very_long_running_sum_is_not_taken_for_sound():
    x = torch.full((2**20, 1), 0.1)
    with RunningSums("C"):
        _, mean, _ = torch.native_batch_norm(x, None, None, None, None, True, 0.0, 1e-5)
    assert abs(float(mean) - 0.1) < 1e-5
    assert abs(x.numpy().cumsum()[-1] / 2**20 - 0.1) > 5e-4
