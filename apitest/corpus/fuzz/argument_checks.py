"""Ask Paddle's own argument checks about a call, by adding it to a graph that is never run.

torch takes much that Paddle's docs forbid, such as an image without its batch axis. Paddle would rightly
refuse such a line, and the sweep would call that a failure.
"""

import warnings
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO

import paddle

from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.config.call import Call, TensorSpec
from apitest.config.program import RESULT
from apitest.runners.dygraph import DygraphRunner

_AS_CHECKED = {"float16": "float32", "bfloat16": "float32"}
"""In a graph, many APIs refuse half precision if this build has no kernel for it."""


class ArgumentChecks:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._runner = catalog, DygraphRunner()
        self._answers: dict[str, bool] = {}

    def probably_passes(self, call: Call) -> bool:
        """Quicker: the answer for an earlier call that differs only in which of its sizes are above 1."""
        key = repr(
            call.map(
                lambda leaf: ([n > 1 for n in leaf.shape], leaf.dtype) if type(leaf) is TensorSpec else leaf
            )
        )
        if key not in self._answers:
            self._answers[key] = self.passes(call)
        return self._answers[key]

    def passes(self, call: Call) -> bool:
        """Also False for an API that works only in dygraph, so ask about a valid call first."""
        call = self._out_of_place(call)
        step = Step(RESULT, call, self._catalog.find(call.api))
        with (
            warnings.catch_warnings(),
            redirect_stderr(StringIO()),
            paddle.base.framework._dygraph_guard(None),
            paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()),
        ):
            warnings.simplefilter("ignore")
            try:
                tensors = [
                    paddle.static.data(f"x{s.index}", s.shape, _AS_CHECKED.get(s.dtype.name, s.dtype.name))
                    for s in step.slots
                ]
                self._runner.call(step, tensors, Values())
            except Exception:
                return False
        return True

    def _out_of_place(self, call: Call) -> Call:
        if call.api.endswith("__"):
            return call
        try:
            return replace(call, api=self._catalog.find(call.api.removesuffix("_")).name)
        except (Missing, Refused):
            return call
