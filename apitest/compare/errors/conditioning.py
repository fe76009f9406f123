"""Error that comes with the problem: how far the exact result moves when its inputs are rounded."""

from collections import defaultdict
from functools import partial, reduce
from typing import Any

import numpy as np

from apitest.cases.step import Step
from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import Inquiry
from apitest.compare.tolerance import MARGIN, sample, typical_error
from apitest.config.call import find, map_leaves
from apitest.config.objects import STEP
from apitest.core.dtypes import DTYPES
from apitest.inputs.generate import ORDINARY
from apitest.specs.objects import nominal_settings_in_float32

_ALWAYS_NOMINAL = ("epsilon", "eps")


def allow_for_rounded_inputs(inquiry: Inquiry, pattern: int = 0) -> None:
    """A stable kernel gives the exact result for inputs that are each off by a few roundings."""
    changes: dict[Dispute, list[np.ndarray]] = defaultdict(list)
    sampled: dict[Dispute, list[np.ndarray]] = defaultdict(list)

    def measure(sign: int) -> None:
        nudge = nudges.by_rounding(pattern, sign * MARGIN, inquiry.sides.coarsest)
        for dispute, values in inquiry.open_in(inquiry.run_wide(nudge)):
            changes[dispute].append(dispute.change_in(values))
            sampled[dispute].append(np.abs(sample(values) - sample(dispute.wide)))

    measure(1)
    measure(-1)
    for dispute, both in changes.items():
        # Across a jump only one of two opposite nudges moves the result.
        smooth = reduce(np.fmin, both)
        typical = typical_error(reduce(np.fmin, sampled[dispute]), dispute.wide)
        slack = {"conditioning": smooth + 2 * typical}
        # An edge value sits on a jump on purpose, and there the forward result is defined.
        if dispute.is_gradient or inquiry.inputs.profile == ORDINARY:
            slack["jump"] = reduce(np.fmax, both) - smooth
        dispute.allow(**slack)


def allow_for_near_ties(inquiry: Inquiry) -> None:
    """An error that one call is allowed may tip a later `where`, `floor` or `relu` the other way.

    Opposite nudges move a smooth result by opposite amounts, so what is left of their sum is a jump. Each
    pattern tips other ties, and all may tip at once. They include the jumps that a few roundings reach.
    """
    if (inquiry.case.is_lone_call and not _takes_steps(inquiry)) or not inquiry.widens:
        return
    totals: dict[Dispute, np.ndarray] = {}
    for pattern in range(nudges.PATTERNS):
        if not inquiry.open():
            return
        up, down = (
            inquiry.run_wide(nudges.by_tolerance(pattern, sign, inquiry.sides.coarsest)) for sign in (1, -1)
        )
        for dispute, raised in inquiry.open_in(up):
            if (lowered := dispute.values_in(down)) is not None:
                jump = np.abs(dispute.at(raised) + dispute.at(lowered) - 2 * dispute.at(dispute.wide))
                total = totals.setdefault(dispute, np.zeros(dispute.actual.size))
                total[dispute.index] += np.nan_to_num(jump, posinf=0)
                dispute.allow(jump=total[dispute.index])


def _takes_steps(inquiry: Inquiry) -> bool:
    """An optimizer's steps are calls in a row too: one may end beside 0, and tip the sign in `L1Decay`."""
    return any(step.receiver and step.api.name.endswith(f".{STEP}") for step in inquiry.case.steps)


def settle_flips(inquiry: Inquiry) -> None:
    """For integers and booleans that a program derives from floats: a near tie may go either way."""
    coarsest = inquiry.sides.coarsest
    changes = [nudges.by_tolerance(n, sign, coarsest) for n in range(nudges.PATTERNS) for sign in (1, -1)]
    for change in (None, *changes):
        if inquiry.open():
            for dispute, values in inquiry.open_in(inquiry.run_wide(change)):
                dispute.drop(values[dispute.index] != dispute.expected[dispute.index])


def allow_for_nominal_settings(inquiry: Inquiry) -> None:
    """A setting such as `epsilon` may be kept in float32, whatever the tensors are."""
    case = inquiry.case
    declared = [name for step in case.steps for name in step.spec.nominal]
    for name in dict.fromkeys([*_ALWAYS_NOMINAL, *declared]):
        if inquiry.open() and any(_rounded(name, step) for step in case.steps):
            moved = inquiry.run_wide(case=case.with_arguments(partial(_rounded, name)))
            for dispute, values in inquiry.open_in(moved):
                dispute.allow(**{f"nominal {name}": dispute.change_in(values)})
    if inquiry.open() and any(step.receiver and step.receiver.made.is_layer for step in case.steps):
        with nominal_settings_in_float32():
            moved = inquiry.run_wide()
        for dispute, values in inquiry.open_in(moved):
            dispute.allow(**{"nominal settings of inner layers": dispute.change_in(values)})


def _rounded(name: str, step: Step) -> dict[str, Any]:
    setting, factor = step.arguments.get(name), 1 + DTYPES["float32"].eps
    if name not in (*_ALWAYS_NOMINAL, *step.spec.nominal) or not any(find(float, setting)):
        return {}
    return {name: map_leaves(lambda leaf: leaf * factor if type(leaf) is float else leaf, setting)}
