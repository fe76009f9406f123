"""Ask Paddle's own argument checks about a call, by adding it to a graph that is never run.

torch takes much that Paddle's docs forbid, such as an image without its batch axis. Paddle would rightly
refuse such a line, and the sweep would call that a failure.
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import paddle

from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.cases.values import Values
from apitest.config.call import Call, TensorSpec
from apitest.corpus.quiet import without_warnings
from apitest.programs.objects import lone_step
from apitest.runners.dygraph import DygraphRunner
from apitest.triage.causes import without_particulars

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
        return self.complaint(call) is None

    def complaint(self, call: Call, exact_dtypes: bool = False) -> str | None:
        """Without its particulars. An API that works only in dygraph has one for valid calls too."""
        call = self._out_of_place(call)
        as_checked = {} if exact_dtypes else _AS_CHECKED
        step = lone_step(call, self._catalog)
        with (
            without_warnings(),
            # Paddle notes Python's call stack in each op, which takes longer than all the rest.
            patch.object(sys, "tracebacklimit", 0, create=True),
            paddle.base.framework._dygraph_guard(None),
            paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()),
        ):
            try:
                tensors = [
                    paddle.static.data(f"x{s.index}", s.shape, as_checked.get(s.dtype.name, s.dtype.name))
                    for s in step.slots
                ]
                self._runner.call(step, tensors, Values(zip([ref.name for ref in step.operands], tensors)))
            except Exception as error:
                return without_particulars(f"{type(error).__name__}: {error}")
        return None

    def _out_of_place(self, call: Call) -> Call:
        if call.api.endswith("__"):
            return call
        try:
            return replace(call, api=self._catalog.find(call.api.removesuffix("_")).name)
        except (Missing, Refused):
            return call
