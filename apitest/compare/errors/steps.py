"""Rounding between the steps inside one call.

A backward pass reads what the forward pass has rounded: `1 - y * y` after a saturated tanh, or the largest
probability of a softmax. A layer also hands rounded results from one op to the next. Moving the inputs does
not show this, since a saturated result hardly moves with them. So the reference runs again, while the result
of each of its ops moves by a few roundings of that result's own dtype. A reference that computes a delicate
formula in float64 therefore excuses no loss in float32.

Between two ways of running Paddle, the reference's movement is measured from its own plain run.
"""

from dataclasses import replace

import numpy as np

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import LARGE, Inquiry
from apitest.compare.tolerance import MARGIN, RAREST, rounding, sample, typical_error
from apitest.core.dtypes import DTYPES
from apitest.core.outcome import Outcome
from apitest.inputs.generate import ORDINARY, Inputs

_BOTH_SIDES = 2
"""Each may be off by what was measured, in opposite directions."""


def allow_for_rounded_steps(inquiry: Inquiry) -> None:
    if not inquiry.sides.trusted:
        return _allow_by_gauge(inquiry)
    for pattern in range(nudges.PATTERNS):
        for sign in (1, -1):
            if not any(_is_worth_a_run(dispute, inquiry, pattern) for dispute in inquiry.open_gradients()):
                return None
            for dispute, values in inquiry.open_in(inquiry.run(_with_moved_steps(inquiry, pattern, sign))):
                if dispute.is_gradient:
                    dispute.allow(steps=dispute.change_in(values))


def _in_single_precision(inquiry: Inquiry) -> Inputs:
    """A half-precision kernel must compute in float32."""
    inputs = replace(inquiry.inputs.at_least_single(), precision=DTYPES["float32"])
    # Only ops that are differentiated are moved, so the inputs must want a gradient even if none flows in.
    return inputs if inputs.upstream else replace(inputs, upstream=lambda outputs: {})


def _with_moved_steps(inquiry: Inquiry, pattern: int, sign: int) -> Inputs:
    change = nudges.by_rounding(pattern, sign * MARGIN, None)
    return replace(_in_single_precision(inquiry), inside_calls=change)


def _allow_by_gauge(inquiry: Inquiry) -> None:
    gauge = inquiry.sides.gauge
    if gauge is None or not any(_may_be_from_steps(dispute, inquiry) for dispute in inquiry.open()):
        return
    inputs = _in_single_precision(inquiry)
    plain = inquiry.run_on(gauge.run, inputs)

    def allow(source: str, *outcomes: Outcome) -> None:
        for dispute, centre in inquiry.open_in(plain):
            moved = [values for outcome in outcomes if (values := dispute.values_in(outcome)) is not None]
            if len(moved) == len(outcomes):
                # Across a jump only one of two opposite nudges moves the result.
                least = np.min([np.abs(values - centre) for values in moved], axis=0)
                # Terms that are equal in the reference move together, and still cancel.
                least = np.maximum(dispute.at(least), typical_error(sample(least), centre))
                dispute.allow(**{source: _BOTH_SIDES * least})

    # Equal terms round the same way at each addition, so their sum loses more than sqrt(n) roundings.
    for run in gauge.with_running_sums:
        allow("running sums", inquiry.run_on(run, inputs))
    for pattern in range(nudges.PATTERNS):
        if any(_may_be_from_steps(dispute, inquiry) for dispute in inquiry.open()):
            opposite = (_with_moved_steps(inquiry, pattern, sign) for sign in (1, -1))
            allow("steps", *(inquiry.run_on(gauge.run, moved) for moved in opposite))


def _may_be_from_steps(dispute: Dispute, inquiry: Inquiry) -> bool:
    """A gross error on ordinary values is not worth loading torch for, nor one in a large call the reruns."""
    is_small_edge_case = inquiry.inputs.profile != ORDINARY and inquiry.case.input_size < LARGE
    return is_small_edge_case or dispute.is_marginal()


def _is_worth_a_run(dispute: Dispute, inquiry: Inquiry, pattern: int) -> bool:
    """More nudges will not explain a gross error. It gets one pair of reruns, and none in a large call."""
    is_large = inquiry.case.input_size >= LARGE
    if (pattern == 0 and not is_large) or dispute.is_marginal():
        return True
    if pattern > 0 and is_large:
        return False
    # Where a result saturates, a few roundings of the upstream gradient may be all of an element.
    return bool(dispute.error().max() <= RAREST * rounding(dispute.precision) * inquiry.upstream_scale)
