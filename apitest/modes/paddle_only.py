"""Does the call run, forward and backward, and leave its inputs alone?"""

from apitest.cases.case import Case
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode, note_failures
from apitest.modes.patterns import run_in_full
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings


class PaddleOnly(Mode):
    compares = False
    runs_plain_dygraph = can_check_before_a_fork = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.subject = self._dygraph = DygraphRunner(settings.device, settings.amp)

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        outcome = run_in_full(self, self._dygraph.run, case, inputs)
        if outcome.gradients is not None:
            verdict.backward_skipped = "it ran, but this mode has nothing to compare it with"
        note_failures(verdict, outcome)
