"""Rounding between the steps inside one call.

A backward pass reads what the forward pass has rounded: `1 - y * y` after a saturated tanh, or the largest
probability of a softmax. A layer also hands rounded results from one op to the next. Moving the inputs does
not show this, since a saturated result hardly moves with them. So the reference runs again, while the result
of each of its ops moves by a few roundings of that result's own dtype. A reference that computes a delicate
formula in float64 therefore excuses no loss in float32.
"""

from dataclasses import replace

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import LARGE, Inquiry
from apitest.compare.tolerance import MARGIN, RAREST, rounding
from apitest.core.dtypes import DTYPES


def allow_for_rounded_steps(inquiry: Inquiry) -> None:
    if not inquiry.sides.trusted:
        return
    for pattern in range(nudges.PATTERNS):
        for sign in (1, -1):
            if not any(_is_worth_a_run(dispute, inquiry, pattern) for dispute in inquiry.open_gradients()):
                return
            # A half-precision kernel must compute in float32.
            inputs = replace(inquiry.inputs.at_least_single(), precision=DTYPES["float32"])
            inputs.inside_calls = nudges.by_rounding(pattern, sign * MARGIN, None)
            for dispute, values in inquiry.open_in(inquiry.run(inputs)):
                if dispute.is_gradient:
                    dispute.allow(steps=dispute.change_in(values))


def _is_worth_a_run(dispute: Dispute, inquiry: Inquiry, pattern: int) -> bool:
    """More nudges will not explain a gross error. It gets one pair of reruns, and none in a large call."""
    is_large = inquiry.case.input_size >= LARGE
    if (pattern == 0 and not is_large) or dispute.is_marginal():
        return True
    if pattern > 0 and is_large:
        return False
    # Where a result saturates, a few roundings of the upstream gradient may be all of an element.
    return bool(dispute.error().max() <= RAREST * rounding(dispute.precision) * inquiry.upstream_scale)
