"""Dygraph with its gradients decomposed into primitive ops, so that more APIs have a second derivative."""

import paddle

from apitest.cases.case import Case
from apitest.core.outcome import Outcome
from apitest.inputs.generate import Inputs
from apitest.runners.dygraph import DygraphRunner


class EagerPrimRunner(DygraphRunner):
    name = "prim"

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        core = paddle.base.core
        was_enabled = core._is_eager_prim_enabled()
        core.set_prim_eager_enabled(True)
        try:
            return super().run(case, inputs)
        finally:
            core.set_prim_eager_enabled(was_enabled)
