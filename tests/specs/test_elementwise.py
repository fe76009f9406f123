"""Conventions of the elementwise references, and the power of the checks on random results."""

import math

import pytest
import torch

from apitest.specs.helpers import randomness
from apitest.specs.helpers.promotion import common_dtype
from apitest.specs.nn import dropouts
from apitest.specs.tensor import arithmetic, comparisons, sampling, unary
from apitest.specs.toolkit import Violation


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (torch.ones(2).half(), torch.ones(2).bfloat16(), torch.float32),
        (torch.ones(2), torch.ones(()).double(), torch.float32),
        (torch.ones(2).cfloat(), torch.ones(()).double(), torch.complex128),
        (torch.ones(2).long(), 0.5, torch.float32),
        (torch.ones(2).bool(), 1, torch.int64),
        (torch.ones(2).half(), 1j, torch.complex64),
    ],
)
def test_promotion_follows_paddles_guide(x, y, expected):
    assert common_dtype(x, y) == expected


def test_integer_and_float_tensors_do_not_mix():
    with pytest.raises(TypeError):
        common_dtype(torch.ones(2).int(), torch.ones(2))


def test_integer_powers_are_exact():
    assert arithmetic.power(torch.tensor([3]), torch.tensor([39])).item() == 3**39


def test_a_logical_right_shift_brings_in_zeros():
    x, counts = torch.full((3,), -10, dtype=torch.int8), torch.tensor([0, 1, 7], dtype=torch.int8)
    assert comparisons.right_shift(x, counts, is_arithmetic=False).tolist() == [-10, 123, 1]


def test_closeness_is_relative_to_y_and_never_holds_beside_an_infinity():
    x, y = torch.tensor([1, 2, 1, math.inf]), torch.tensor([2, 1, math.inf, math.inf])
    assert comparisons.isclose(x, y, 0.5, 0, False).tolist() == [True, False, False, True]


def test_trigamma_has_double_precision_on_both_sides_of_zero():
    values = unary.polygamma(torch.tensor([1, -0.5], dtype=torch.float64), 1)
    assert values.tolist() == pytest.approx([math.pi**2 / 6, math.pi**2 / 2 + 4], rel=1e-14)


@pytest.mark.parametrize(
    ("count", "trials", "p", "plausible"),
    [
        (0, 3, 0.5, True),
        (0, 100, 0.5, False),
        (1, 9, 0.0, False),
        (1, 100, 1e-4, True),
        (1300, 10**4, 0.1, False),
    ],
)
def test_plausible_shares(count, trials, p, plausible):
    assert randomness.is_plausible_share(torch.arange(trials) < count, p) == plausible


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("size", [1, 7, 100_000])
def test_true_normal_samples_are_accepted(dtype, size):
    for _ in range(5):
        sample = torch.randn(size).to(dtype)
        assert torch.equal(sampling.randn([size], dtype, [sample]), sample)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sample: sample + 0.06,
        lambda sample: sample * 1.05,
        lambda sample: sample.clamp(-2.5, 2.5),
        lambda sample: sample[::2].repeat_interleave(2),
        lambda sample: (torch.rand_like(sample) - 0.5) * 12**0.5,
    ],
    ids=["mean", "deviation", "tails", "repeats", "uniform"],
)
def test_faulty_normal_samples_are_rejected(spoil):
    with pytest.raises(Violation):
        sampling.randn([40_000], None, [spoil(torch.randn(40_000))])


def test_randint_may_not_reach_its_upper_bound():
    with pytest.raises(Violation, match="outside"):
        sampling.randint(0, 4, [3], None, [torch.tensor([0, 4, 1])])


def test_multinomial_without_replacement_may_not_repeat():
    with pytest.raises(Violation, match="twice"):
        sampling.multinomial(torch.ones(4), 2, False, [torch.tensor([1, 1])])


def test_dropout_takes_its_mask_from_the_result_and_checks_the_rate():
    x, kept = torch.ones(4000, requires_grad=True), torch.rand(4000) > 0.25
    randomness.dropout(x, kept, 0.25).sum().backward()
    assert torch.allclose(x.grad, kept / 0.75)
    with pytest.raises(Violation, match="kept"):
        randomness.dropout(x, ~kept, 0.25)


def test_gumbel_softmax_must_honour_its_temperature():
    logits = torch.randn(5000, 3, dtype=torch.float64)
    sample = torch.nn.functional.gumbel_softmax(logits, tau=2)
    assert torch.allclose(dropouts.gumbel_softmax(logits, 2, False, -1, [sample]), sample)
    with pytest.raises(Violation, match="Gumbel"):
        dropouts.gumbel_softmax(logits, 1, False, -1, [sample])
