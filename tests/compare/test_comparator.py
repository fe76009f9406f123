"""The comparator, given right results in other roundings and wrong ones, with no Paddle in between."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apitest.compare import screen
from apitest.compare.tolerance import rounding
from apitest.config.files import Line
from apitest.core.dtypes import DTYPES
from apitest.core.tensors import CHUNK
from tests.compare.support import checker, judge

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
floats = st.sampled_from(["float16", "bfloat16", "float32", "float64"])
sizes = st.sampled_from([1, 2, 7, 300, 2 * CHUNK + 3])


@quick
@given(floats, sizes, st.integers(-10, 10), st.integers(0, 99))
def test_one_rounding_is_close_at_any_scale_and_many_are_not(name, size, exponent, seed):
    dtype, rng = DTYPES[name], np.random.default_rng(seed)
    expected = dtype.round(rng.uniform(1, 2, size) * rng.choice([-1, 1], size) * 2.0**exponent)
    assert not screen.beyond_rounding(dtype.round(expected * (1 + dtype.eps)), expected, dtype)[0].size
    actual, where = expected.copy(), rng.integers(size)
    actual[where] *= 1 + 8 * rounding(dtype)
    assert screen.beyond_rounding(actual, expected, dtype)[0].tolist() == [where]


@quick
@given(floats, sizes, st.sampled_from([np.nan, np.inf, -np.inf, 0.0]), st.integers(0, 99))
def test_one_special_value_is_always_caught(dtype, size, special, seed):
    def plant(values, x):
        values[seed % size] = special
        return values

    verdict = judge(f'paddle.cosh(Tensor([{size}],"{dtype}"))', plant)
    # Zero is within half precision's reach of a small element beside large ones.
    if special or dtype in ("float32", "float64"):
        assert (verdict.category, verdict.gravest.figures["differing"]) == ("paddle_accuracy", 1)


@quick
@given(st.sampled_from([3, 100, 5000, 100_000]), st.integers(1, 4))
def test_a_sum_in_any_order_passes_and_a_missing_term_does_not(size, rows):
    config = f'paddle.sum(Tensor([{rows}, {size}],"float32"), -1)'
    assert judge(config, lambda _, x: x.cumsum(-1)[:, -1]).category == "pass"
    assert judge(config, lambda _, x: x[:, ::-1].cumsum(-1)[:, -1]).category == "pass"
    assert judge(config, lambda total, x: total - x.max(-1)).category == "paddle_accuracy"


@pytest.mark.parametrize("size", [2**18, 2**20])
def test_a_running_sum_in_float32_passes_and_a_slightly_wrong_one_does_not(size):
    config = f'paddle.cumsum(Tensor([{size}],"float32"), 0)'
    assert judge(config, lambda _, x: x.cumsum()).category == "pass"
    assert judge(config, lambda sums, _: sums * 1.0002).category == "paddle_accuracy"


def test_the_longest_of_a_gradients_running_sums_has_every_term():
    config = f'paddle.cumsum(Tensor([{2**20}],"float32"))'
    assert checker().check(Line(config, "test", 1)).category == "pass"
    assert judge(config, gradient=lambda sums, _: sums * 1.0002).category == "paddle_accuracy"


def test_a_jump_is_no_excuse_for_a_forward_value():
    config = 'paddle.floor(Tensor([40],"float32"))'
    assert judge(config, lambda _, x: np.ceil(x) - 1, profile="ties").category == "paddle_accuracy"


def test_the_largest_number_is_not_infinity():
    verdict = judge(
        'paddle.sinh(Tensor([6],"float32"))', lambda values, _: np.nan_to_num(values), profile="inf"
    )
    assert verdict.gravest.symptom == "inf"


def test_any_subgradient_passes_at_a_kink_but_not_beside_it():
    config = 'paddle.abs(Tensor([9],"float32"))'
    assert judge(config, gradient=lambda g, x: np.where(x == 0, 0.4, g), profile="zeros").category == "pass"
    assert judge(config, gradient=lambda g, x: np.where(x > 0, 0.4, g), profile="zeros").category != "pass"
    smooth = 'paddle.sin(Tensor([9],"float32"))'
    assert judge(smooth, gradient=lambda g, x: np.where(x == 0, 0.0, g), profile="zeros").category != "pass"


def test_ties_may_share_their_gradient_in_any_way():
    def to_the_last(gradient, x):
        moved = np.zeros_like(gradient)
        moved[np.flatnonzero(x == x.max())[-1]] = gradient.sum()
        return moved

    assert (
        judge('paddle.max(Tensor([60],"float32"))', gradient=to_the_last, profile="ties").category == "pass"
    )


def test_a_result_that_is_all_nan_shows_nothing():
    assert judge('paddle.scale(Tensor([5],"float32"), nan)').category == "inconclusive"


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integers_match_exactly(dtype):
    verdict = judge(
        f'paddle.abs(Tensor([40],"{dtype}"))', lambda values, _: values + (values == values.max())
    )
    assert verdict.category == "paddle_accuracy"
    assert "1 of 40 elements differ" in verdict.gravest.message
