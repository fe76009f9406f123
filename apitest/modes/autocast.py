"""What `--amp` really did to a case. A looser bound is earned only where autocast changed something."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.core.dtypes import DTYPES
from apitest.core.outcome import Outcome
from apitest.core.tensors import same_results
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings


def note_autocast(settings: Settings, case: Case, inputs: Inputs, outcome: Outcome) -> None:
    """Sets `outcome.autocast`, given what dygraph made of the case under the settings."""
    if not settings.amp or settings.device == "cpu" or outcome.outputs is None:
        return
    plain = DygraphRunner(settings.device).run(case, replace(inputs, upstream=None))
    if not same_results(plain.outputs, outcome.outputs):
        outcome.autocast = DTYPES["float16"]


def note_if_autocast_is_absent(settings: Settings, verdict: Verdict) -> None:
    if settings.amp and settings.device == "cpu" and verdict.category.startswith("pass"):
        message = "Paddle has no autocast on a CPU: the check held, but without it"
        verdict.add("inconclusive", "done", "no-autocast", message)
