"""Reductions, statistics, searches and graphs: what their inputs must show, and what is left free."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch

from apitest.core.roles import PADDLE
from apitest.core.verdict import Verdict
from apitest.modes.checker import Checker
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.geometric import graph_sampling
from apitest.specs.tensor import sorting
from apitest.specs.toolkit import Violation

SEEDS = range(8)


@cache
def checker(seed):
    return Checker(Settings("accuracy", seed=seed))


def drawn(config, seed=0):
    return [tensor.values for tensor in checker(seed).case_of(config).source.draw().tensors]


def category_of(config, answer, seed=0, values=None):
    """The verdict had Paddle returned `answer(x)`, a list of arrays, for the first argument `x`."""
    case = checker(seed).case_of(config)
    inputs = replace(case.source.draw(), upstream=None)
    if values is not None:
        inputs.tensors[0] = inputs.tensors[0].holding(np.array(values, np.float32))
    outcome = ReferenceRunner().run(case, inputs)
    answers = zip(outcome.outputs.items(), answer(inputs.tensors[0].values), strict=True)
    outputs = {path: out.holding(np.asarray(given, out.values.dtype)) for (path, out), given in answers}
    verdict = Verdict("")
    with np.errstate(all="ignore"):
        outcome = replace(outcome, runner="dygraph", role="subject", blame=PADDLE, outputs=outputs)
        checker(seed).mode.judge(case, inputs, verdict, DygraphRunner(), outcome)
    return verdict.category


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("name", "divisor"), [("sum", 1), ("mean", 4096)])
def test_a_half_precision_accumulator_shows(name, divisor, seed):
    config = f'paddle.{name}(Tensor([4096],"float16"), )'
    assert category_of(config, lambda x: [np.cumsum(x)[-1] / divisor], seed) == "paddle_accuracy"
    assert category_of(config, lambda x: [x.sum(dtype=np.float32) / divisor], seed) == "pass"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_biased_variance_shows(seed):
    config = 'paddle.var(Tensor([4096],"float32"), )'
    assert category_of(config, lambda x: [x.var(dtype=float)], seed) == "paddle_accuracy"


def test_long_sums_and_products_stay_in_range():
    assert drawn('paddle.sum(Tensor([300000],"float16"), )')[0].sum(dtype=float) < 65504
    assert 1e-6 < abs(drawn('paddle.prod(Tensor([300000],"float32"), )')[0].prod(dtype=float)) < 1e6


@pytest.mark.parametrize("name", ["all", "any"])
def test_logical_reductions_of_long_rows_give_both_answers(name):
    (x,) = drawn(f'paddle.{name}(Tensor([500, 6],"bool"), 0, )')
    assert getattr(x, name)(0).sum() == 3


ARGSORT = 'paddle.argsort(Tensor([4],"float32"), stable={}, )'
UNSORTED_TOPK = 'paddle.topk(Tensor([4],"float32"), 3, sorted=False, )'


@pytest.mark.parametrize(
    ("config", "answer", "category"),
    [
        ('paddle.argmin(Tensor([4],"float32"), )', [3], "pass"),
        ('paddle.argmin(Tensor([4],"float32"), )', [0], "paddle_accuracy"),
        (ARGSORT.format(False), [[3, 1, 0, 2]], "pass"),
        (ARGSORT.format(False), [[3, 3, 0, 2]], "paddle_accuracy"),
        (ARGSORT.format(True), [[3, 1, 0, 2]], "paddle_accuracy"),
        (UNSORTED_TOPK, [[1, 5, 2], [3, 2, 0]], "pass"),
        (UNSORTED_TOPK, [[1, 5, 1], [3, 2, 1]], "paddle_accuracy"),
        ('paddle.mode(Tensor([4],"float32"), )', [1, 1], "pass"),
        ('paddle.mode(Tensor([4],"float32"), )', [2, 0], "paddle_accuracy"),
        ('paddle.cummin(Tensor([4],"float32"), )', [[2, 1, 1, 1], [0, 1, 1, 1]], "pass"),
        ('paddle.cummin(Tensor([4],"float32"), )', [[2, 1, 1, 1], [0, 3, 3, 3]], "paddle_accuracy"),
    ],
)
def test_only_the_choice_among_ties_is_free(config, answer, category):
    assert category_of(config, lambda x: answer, values=[2, 1, 5, 1]) == category


@pytest.mark.parametrize("seed", SEEDS)
def test_a_repeated_edge_is_all_that_reaches_its_node(seed):
    config = (
        'paddle.geometric.send_u_recv(Tensor([4, 2],"float32"), Tensor([6],"int64"), Tensor([6],"int64"), )'
    )
    _, sources, destinations = drawn(config, seed)
    assert sources[destinations == destinations[0]].tolist() == [sources[0]] * 2


def test_a_sample_holds_each_of_a_nodes_edges_at_most_once():
    def judge(neighbours):
        row, colptr, nodes = torch.tensor([1, 2, 3, 0]), torch.tensor([0, 3, 4]), torch.tensor([0, 1])
        got = [torch.tensor(neighbours), torch.tensor([2, 1])]
        return graph_sampling.sample_neighbors(row, colptr, nodes, 2, None, False, None, got)

    assert judge([3, 1, 0])[0].tolist() == [3, 1, 0]
    for wrong in ([3, 3, 0], [3, 0, 1]):
        with pytest.raises(Violation):
            judge(wrong)


def test_top_p_sampling_keeps_to_the_nucleus():
    def judge(token, mode):
        x, ps, got = (
            torch.tensor([[0.1, 0.5, 0.25, 0.15]]),
            torch.tensor([0.6]),
            [None, torch.tensor([[token]])],
        )
        return sorting.top_p_sampling(x, ps, None, None, -1, 0, mode, False, got)[0].item()

    assert judge(2, "truncated") == 0.25
    assert judge(3, "non-truncated") == pytest.approx(0.15)
    with pytest.raises(Violation):
        judge(3, "truncated")
