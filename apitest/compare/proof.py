"""The values behind a finding, from which a reproducer is written."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apitest.cases.case import Case
from apitest.compare.dispute import Dispute
from apitest.compare.tolerance import Override
from apitest.core.outcome import Outcome
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs


class Probe(NamedTuple):
    """A finite difference that refutes a gradient."""

    slot: Slot
    direction: np.ndarray
    step: float
    tolerance: float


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
    probe: Probe | None = None
