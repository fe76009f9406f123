"""The values behind a finding, from which a reproducer is written."""

from dataclasses import dataclass

from apitest.cases.case import Case
from apitest.compare.dispute import Dispute
from apitest.compare.tolerance import Override
from apitest.core.outcome import Outcome
from apitest.inputs.generate import Inputs


@dataclass
class Proof:
    case: Case
    """For a call that is wrong alone this is that call, and `inputs` is what it got in its program."""
    inputs: Inputs
    actual: Outcome
    expected: Outcome
    dispute: Dispute | None = None
    """None where the two differ in form."""
    override: Override | None = None
