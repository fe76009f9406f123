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
from apitest.core.roles import PADDLE
from apitest.core.tensors import HostTensor
from apitest.core.verdict import Verdict
from apitest.modes.checker import Checker
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.registry import load_specs

FAMILIES = Path(__file__).parents[2] / "api_configs" / "families"
DECLARED = sorted({spec.names[0] for spec in load_specs().values() if spec.names[0].startswith("paddle.")})


@cache
def checker():
    return Checker(Settings("accuracy"))


@cache
def lines_by_declaration():
    lines = defaultdict(list)
    for line in read_lines(map(str, sorted(FAMILIES.glob("*.txt")))):
        try:
            names = checker().catalog.find(line.config.partition("(")[0]).spec.names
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
    for config in lines_by_declaration()[name]:
        case = checker().case_of(config)
        inputs = case.source.draw()
        for runner in (DygraphRunner(), ReferenceRunner()):
            outcome = replace(runner.run(case, inputs), runner="dygraph", role="subject", blame=PADDLE)
            verdict = judge(case, inputs, outcome)
            if verdict.category == "pass":
                return case, inputs, outcome
            reasons.append(f"{config}: {verdict.gravest.message}")
    pytest.fail("\n".join([f"api_configs/families has no passing line for {name}", *reasons]))


def spoiled(tensor, case):
    if case.is_uninitialised or not tensor.values.size:
        return tensor.holding(tensor.values[None])
    values = tensor.values.copy()
    if values.dtype == bool:
        return tensor.holding(~values)
    if case.is_random:
        return tensor.holding(tensor.dtype.round(values * -3 - 100 if tensor.dtype.inexact else ~values))
    # One element, by 1% in single precision and beyond.
    largest = np.argmax(np.where(np.isfinite(values), np.abs(values), -1))
    value = values.flat[largest]
    if tensor.dtype.inexact:
        values.flat[largest] = (
            value * (1 - min(max(0.01, 32 * tensor.dtype.eps), 1)) if 0 < abs(value) < np.inf else 1
        )
    else:
        values.flat[largest] = value - 1 if value > 0 else value + 1
    return tensor.holding(values)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", DECLARED)
def test_a_spoiled_result_or_gradient_is_caught(name):
    with np.errstate(all="ignore"):
        case, inputs, outcome = passing_call(name)
        outputs = {path: out for path, out in outcome.outputs.items() if isinstance(out, HostTensor)}
        assert outputs, "the line gives no result that could be wrong"
        for path in list(outputs)[:4]:
            wrong = replace(outcome, outputs=outcome.outputs | {path: spoiled(outputs[path], case)})
            assert judge(case, inputs, wrong).category == "paddle_accuracy", path
        for argument, gradient in (outcome.gradients or {}).items():
            if gradient is not None and not case.is_uninitialised:
                wrong = replace(outcome, gradients=outcome.gradients | {argument: spoiled(gradient, case)})
                assert judge(case, inputs, wrong).category == "paddle_accuracy", f"gradient of {argument}"
