"""Judge the reference's own results, with changes planted in them."""

from dataclasses import replace
from functools import cache

import numpy as np

from apitest.core.roles import PADDLE
from apitest.core.verdict import Verdict
from apitest.modes.checker import Checker
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings


@cache
def checker():
    return Checker(Settings("accuracy"))


def judge(config, output=None, gradient=None, profile="ordinary"):
    """The verdict on the reference's own outcome, after a change to its output or to x's gradient."""
    case = checker().case_of(config)
    inputs = case.source.draw(profile)
    runner = ReferenceRunner()
    outcome = replace(runner.run(case, inputs), runner="dygraph", role="subject", blame=PADDLE)
    x = inputs.tensors[0].values
    for change, results, name in ((output, outcome.outputs, "out"), (gradient, outcome.gradients, "x")):
        if change:
            tensor = results[name]
            results[name] = tensor.holding(tensor.dtype.round(change(tensor.values.copy(), x)))
    verdict = Verdict(config)
    with np.errstate(all="ignore"):
        checker().mode.judge(case, inputs, verdict, runner, outcome)
    return verdict
