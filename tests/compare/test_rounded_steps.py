"""Gradients that lose digits to the rounded results inside a call, and faults beside them."""

from dataclasses import replace

import numpy as np
import pytest

from apitest.core.tensors import HostTensor
from apitest.core.verdict import FAILING, Verdict
from apitest.modes.checker import Checker
from apitest.settings import Settings
from tests.support import check, symptoms

GRU_CELL = (
    "paddle.nn.GRUCell(4, 5, paddle.ParamAttr(trainable=False), None, False)"
    '(Tensor([3, 4],"float64"), Tensor([3, 5],"float64"))'
)
DECODER_LAYER = (
    "paddle.nn.TransformerDecoderLayer(6, 2, 8, 0.0)"
    '(Tensor([2, 3, 6],"float32"), Tensor([2, 4, 6],"float32"))'
)
TRANSFORMER = (
    "paddle.nn.Transformer(4, 2, dropout=0.0, "
    "custom_encoder=paddle.nn.TransformerEncoderLayer(4, 1, 6, 0.0), "
    "custom_decoder=paddle.nn.TransformerDecoderLayer(4, 2, 5, 0.0))"
    '(Tensor([2, 5, 4],"float32"), Tensor([2, 3, 4],"float32"))'
)


def wrong_tensors(checker, case, inputs, name, change):
    """Those that fail after a change to one gradient of the runner under test."""
    subject, verdict = checker.mode.subject, Verdict("")
    run = subject.run

    def changed(*arguments):
        outcome = run(*arguments)
        if gradient := (outcome.gradients or {}).get(name):
            outcome.gradients[name] = gradient.holding(change(gradient.values))
        return outcome

    with pytest.MonkeyPatch.context() as patch, np.errstate(all="ignore"):
        patch.setattr(subject, "run", changed)
        checker.mode.check(case, inputs, verdict)
    checker.mode.end_case()
    return {finding.tensor for finding in verdict.findings if finding.category in FAILING}


@pytest.mark.parametrize(
    ("config", "seed", "name", "fault"),
    [
        (GRU_CELL, 0, "inputs", 1e-8),
        (DECODER_LAYER, 1, "tgt", 1e-2),
        (TRANSFORMER, 1, "self.decoder.norm3.weight", 1e-2),
    ],
)
def test_a_saturated_layer_passes_and_a_fault_in_it_does_not(config, seed, name, fault):
    checker = Checker(Settings("accuracy", seed=seed))
    case = checker.case_of(config)
    inputs = case.source.draw("near_100")
    assert wrong_tensors(checker, case, inputs, name, lambda values: values) == set()
    assert wrong_tensors(checker, case, inputs, name, lambda values: values * (1 + fault)) == {name}


@pytest.mark.parametrize("mode", ["accuracy", "cinn_vs_dygraph"])
@pytest.mark.parametrize(("dtype", "fault"), [("float32", 1e-5), ("float64", 1e-13)])
def test_a_softmax_whose_rows_are_all_saturated(mode, dtype, fault):
    checker = Checker(Settings(mode))
    case = checker.case_of(f'paddle.nn.functional.softmax(Tensor([300, 8],"{dtype}"))')
    x = np.random.default_rng(0).normal(size=(300, 8)).astype(dtype)
    x[:, 1] += 16
    inputs = replace(case.source.draw(), tensors=[HostTensor.of(x)])
    assert wrong_tensors(checker, case, inputs, "x", lambda values: values) == set()
    # The largest probability of a row may be off by roundings of the upstream gradient, and no other.
    for column, error in ((1, fault), (2, fault / 100)):
        errors = np.zeros_like(x)
        errors[7, column] = error
        assert wrong_tensors(checker, case, inputs, "x", errors.__add__) == {"x"}


def test_a_result_that_has_saturated_all_the_way_excuses_nothing():
    checker = Checker(Settings("accuracy"))
    case = checker.case_of('paddle.nn.functional.softmax(Tensor([300, 2],"float32"))')
    inputs = replace(case.source.draw(), tensors=[HostTensor.of(np.float32([[0, 26]] * 300))])
    assert wrong_tensors(checker, case, inputs, "x", lambda values: values) == set()
    assert wrong_tensors(checker, case, inputs, "x", np.float32([0, 1e-8]).__add__) == {"x"}


def test_steps_that_the_reference_takes_in_float64_excuse_no_loss_in_float32():
    """Near 0.5 the variance is a difference of two large terms, in the reference as in Paddle."""
    verdict = check('paddle.distribution.ContinuousBernoulli(Tensor([40],"float32")).variance')
    assert ("compare backward", "value") in symptoms(verdict)
