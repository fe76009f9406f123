"""A large call is judged on the slices in dispute only where they are independent."""

import numpy as np
import pytest

from apitest.runners.reference import ReferenceRunner
from tests.compare.support import judge

X = 'Tensor([512, 1024],"float32")'
SIZE = 512 * 1024


@pytest.fixture
def wide_runs(monkeypatch):
    """The size of the first input in each float64 run of the reference."""
    sizes, real = [], ReferenceRunner.run

    def run(self, case, inputs, judged=None):
        if inputs.tensors[0].dtype.name == "float64":
            sizes.append(inputs.tensors[0].values.size)
        return real(self, case, inputs, judged)

    monkeypatch.setattr(ReferenceRunner, "run", run)
    return sizes


def at_zeros(slope):
    return lambda gradient, x: np.where(x == 0, np.float32(slope), gradient)


def test_a_kink_is_settled_without_a_rerun_of_the_whole(wide_runs):
    assert judge(f"paddle.abs({X})", gradient=at_zeros(0.4), profile="zeros").category == "pass"
    assert 0 < max(wide_runs) <= SIZE / 4


def test_a_wrong_value_at_a_kink_is_reported_at_its_place_in_the_whole():
    planted = []

    def wrong_at_the_last_zero(gradient, x):
        planted.extend(int(place) for place in np.argwhere(x == 0)[-1])
        gradient = at_zeros(0.4)(gradient, x)
        gradient[tuple(planted)] = 9
        return gradient

    message = judge(f"paddle.abs({X})", gradient=wrong_at_the_last_zero, profile="zeros").gravest.message
    assert f"1 of {SIZE:,} elements differ" in message
    assert f"at {planted}" in message


@pytest.mark.parametrize(
    ("call", "is_cut"),
    [
        (f"nn.functional.log_softmax({X}, -1)", True),
        (f"nn.functional.log_softmax({X}, 0)", True),
        (f"linalg.vector_norm({X})", False),
    ],
)
def test_only_independent_slices_are_cut_out(wide_runs, call, is_cut):
    def one_wrong(values, x):
        values[100, 200] += np.abs(values).max() / 100
        return values

    assert judge(f"paddle.{call}", gradient=one_wrong).category == "paddle_accuracy"
    assert (min(wide_runs) < SIZE) == is_cut


def test_only_the_gradient_in_dispute_is_computed_again(monkeypatch):
    computed, real = set(), ReferenceRunner.run

    def run(self, case, inputs, judged=None):
        outcome = real(self, case, inputs, judged)
        if inputs.tensors[0].dtype.name == "float64":
            computed.update(outcome.gradients or ())
        return outcome

    monkeypatch.setattr(ReferenceRunner, "run", run)
    verdict = judge(f"paddle.multiply({X}, {X})", gradient=lambda values, x: values * 1.001)
    assert ([finding.tensor for finding in verdict.findings], computed) == (["x"], {"x"})


@pytest.mark.parametrize(("slope", "category"), [(0.4, "pass"), (9, "paddle_accuracy")])
def test_thousands_of_kinks_are_judged_like_one(slope, category):
    config = 'paddle.abs(Tensor([64, 128],"float32"))'
    assert judge(config, gradient=at_zeros(slope), profile="zero_rows").category == category
