"""Strided and offset views of the inputs must give the results of contiguous ones."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.core.verdict import FAILING, GRAVITY, Verdict
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.modes.peers import Peers
from apitest.runners.views import LAYOUTS, ContiguousRunner, ViewRunner, has_layout
from apitest.settings import Settings
from apitest.specs.helpers.storage import depends_on_layout


class Layout(Peers):
    tries_patterns = False

    def __init__(self, settings: Settings) -> None:
        self._views = ViewRunner(next(iter(LAYOUTS)), settings.device, settings.amp)
        self._contiguous = ContiguousRunner(settings.device, settings.amp)
        super().__init__(settings, self._views, self._contiguous)

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        if any(depends_on_layout(step.api.name) or _remakes_its_output(step) for step in case.steps):
            return verdict.add("inconclusive", "inputs", "about-memory", "its result depends on the layout")
        if not any(map(has_layout, inputs.tensors)):
            return verdict.add(
                "inconclusive", "inputs", "no-layout", "no input is a dense tensor with elements"
            )
        self._contiguous.kept = inputs, self._contiguous.run(case, inputs)
        try:
            return self._check_each_layout(case, inputs, verdict)
        finally:
            self._contiguous.kept = None

    def _check_each_layout(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        tried = []
        for layout in LAYOUTS:
            self._views.name = layout
            tried.append(found := replace(verdict, findings=[], outcomes={}))
            super().check(case, inputs, found)
            if found.category in FAILING or found.runners[self.baseline.name].endswith("forward"):
                break
        gravest = min(tried, key=lambda found: GRAVITY[found.category])
        verdict.findings += gravest.findings
        verdict.outcomes = gravest.outcomes
        verdict.backward_skipped = gravest.backward_skipped


def _remakes_its_output(step: Step) -> bool:
    """`assign` gives its output the shape and dtype of x. A view cannot take others than its own."""
    x, output = step.arguments.get("x"), step.arguments.get("output")
    if step.api.name != "paddle.assign" or type(output) is not Slot:
        return False
    return type(x) is not Slot or (x.shape, x.dtype) != (output.shape, output.dtype)
