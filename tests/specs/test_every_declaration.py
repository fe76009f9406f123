"""Spoil the result of every declaration, then its gradient, and see each caught.

The calls come from api_configs/families. Where this build cannot run an API, or gets it wrong, the
reference's own result is the one that is spoiled.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from apitest.cases.catalog import Missing
from apitest.config.files import read_lines
from apitest.config.names import api_of
from apitest.config.objects import is_class
from apitest.core.roles import PADDLE
from apitest.core.tensors import HostTensor
from apitest.core.verdict import Verdict
from apitest.modes.checker import Checker
from apitest.modes.randomness import check_distribution
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.registry import load_specs
from tests.support import CRASH_ON_THIS_CPU

FAMILIES = Path(__file__).parents[2] / "api_configs" / "families"
DECLARED = sorted(
    {
        spec.names[0]
        for spec in load_specs().values()
        if spec.reference and spec.names[0].startswith("paddle.") and not is_class(spec.names[0])
    }
)


@cache
def checker():
    return Checker(Settings("accuracy"))


@cache
def lines_by_declaration():
    lines = defaultdict(list)
    for line in read_lines(map(str, sorted(FAMILIES.glob("*.txt")))):
        try:
            names = checker().catalog.find(api_of(line.config)).spec.names
        except Missing:
            continue
        lines[names and names[0]].append(line.config)
    return lines


def judge(case, inputs, outcome):
    verdict = Verdict("")
    checker().mode.judge(case, inputs, verdict, DygraphRunner(), outcome)
    return verdict


def passing_call(name):
    """The first of the declaration's lines that passes, and the outcome that passed."""
    reasons = []
    runners = [ReferenceRunner()] if name in CRASH_ON_THIS_CPU else [DygraphRunner(), ReferenceRunner()]
    for config in lines_by_declaration()[name]:
        case = checker().case_of(config)
        inputs = case.source.draw()
        for runner in runners:
            outcome = replace(runner.run(case, inputs), runner="dygraph", role="subject", blame=PADDLE)
            verdict = judge(case, inputs, outcome)
            if verdict.category == "pass":
                return case, inputs, outcome
            reasons.append(f"{config}: {verdict.gravest.message}")
    pytest.fail("\n".join([f"api_configs/families has no passing line for {name}", *reasons]))


def spoiled(tensor, case, eps=0):
    if case.is_uninitialised or not tensor.values.size:
        return tensor.holding(tensor.values[None])
    values = tensor.values.copy()
    if values.dtype == bool:
        return tensor.holding(~values)
    # One element, by 1% in single precision and beyond.
    largest = np.argmax(np.where(np.isfinite(values), np.abs(values), -1))
    value = values.flat[largest]
    if tensor.dtype.inexact:
        values.flat[largest] = (
            value * (1 - min(max(0.01, 32 * max(tensor.dtype.eps, eps)), 1)) if 0 < abs(value) < np.inf else 1
        )
    else:
        values.flat[largest] = value - 1 if value > 0 else value + 1
    return tensor.holding(values)


def gradients_to_spoil(outcome):
    """Those of all arguments, and of a few of a layer's parameters."""
    gradients = dict(outcome.gradients or {})
    own = [name for name in gradients if name.startswith("self.")]
    for name in set(own) - set(own[:: len(own) // 5 + 1]):
        del gradients[name]
    for name, gradient in gradients.items():
        # Softmax ignores a shift, so this one is 0 but for rounding, and 1% of that is no fault.
        if name.endswith("k_proj.bias"):
            gradients[name] = gradient.holding(np.zeros_like(gradient.values))
    return gradients


def is_subtle_fault_caught(case, inputs, outcome, path):
    """Under every seed, floats shrink by a fifth, and a quarter of the integers take the smallest value."""

    def draw(case, inputs):
        drawn = DygraphRunner().run(case, inputs)
        return wrong_in(drawn if drawn.outputs else outcome, np.random.default_rng(inputs.seed))

    def wrong_in(right, rng):
        tensor = right.outputs[path]
        values = tensor.values * 0.8
        if not tensor.dtype.inexact:
            smallest = tensor.values.min() if np.ptp(tensor.values) else 0
            values = np.where(rng.random(values.shape) < 0.25, smallest, tensor.values)
        return replace(right, outputs=right.outputs | {path: tensor.holding(tensor.dtype.round(values))})

    for seed in range(4):
        wrong = wrong_in(outcome, np.random.default_rng(seed))
        if judge(case, inputs, wrong).category == "paddle_accuracy":
            return True
    check_distribution(case, inputs, wrong, draw, ReferenceRunner().run, verdict := Verdict(""))
    return verdict.category == "paddle_accuracy"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", DECLARED)
def test_a_spoiled_result_or_gradient_is_caught(name):
    with np.errstate(all="ignore"):
        case, inputs, outcome = passing_call(name)
        outputs = {path: out for path, out in outcome.outputs.items() if isinstance(out, HostTensor)}
        if outcome.outputs == {"out": "[]"}:
            # The event shape of a single number.
            wrong = replace(outcome, outputs={"out": HostTensor.of(np.array([1]), python=True)})
            assert judge(case, inputs, wrong).category == "paddle_accuracy"
            return
        assert outputs, "the line gives no result that could be wrong"
        for path in list(outputs)[:4]:
            if case.is_random and not case.is_uninitialised:
                assert is_subtle_fault_caught(case, inputs, outcome, path), path
                continue
            wrong = replace(outcome, outputs=outcome.outputs | {path: spoiled(outputs[path], case)})
            assert judge(case, inputs, wrong).category == "paddle_accuracy", path
        # A gradient that came through a narrow output is only as precise as that.
        eps = max(out.dtype.eps if out.dtype.itemsize > 1 else 0 for out in outputs.values())
        for argument, gradient in gradients_to_spoil(outcome).items():
            if gradient is not None and not case.is_uninitialised:
                wrong = replace(
                    outcome, gradients=outcome.gradients | {argument: spoiled(gradient, case, eps)}
                )
                assert judge(case, inputs, wrong).category == "paddle_accuracy", f"gradient of {argument}"
