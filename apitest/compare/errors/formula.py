"""Digits that the subject's formula loses, where the baseline's formula does not.

A decomposed softmax adds large terms that cancel at the largest element of each row. A kernel may take a
variance as the difference of two means. Such a formula costs as many roundings in float64 as in float32.
Tiny nudges move its exact result along a straight line, so whatever is off that line is rounding.
"""

import numpy as np

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.errors.cancellation import most_lost
from apitest.compare.inquiry import Inquiry
from apitest.compare.tolerance import MARGIN, RAREST
from apitest.core.dtypes import DTYPES

_FLOAT32, _FLOAT64 = DTYPES["float32"], DTYPES["float64"]
_BACK = 0.618
"""The length of the second nudge. Were the two equal, their roundings would cancel as well."""


def allow_for_own_formula(inquiry: Inquiry) -> None:
    """Only for a few elements of a float32 gradient: a formula that loses digits in many is a fault."""
    centres = _right_in_float64(inquiry)
    for pattern in range(nudges.PATTERNS):
        if not any(dispute.index.size for dispute in centres):
            return
        ahead, behind = (
            inquiry.run_subject(inquiry.widened(nudges.in_last_digits(pattern, length)))
            for length in (1, -_BACK)
        )
        for dispute, centre in centres.items():
            one, other = dispute.values_in(ahead), dispute.values_in(behind)
            if one is not None and other is not None:
                start = dispute.at(centre)
                noise = _BACK * (dispute.at(one) - start) + (dispute.at(other) - start)
                _allow_for_noise(dispute, noise, inquiry.sides.trusted)


def is_measured(dispute: Dispute) -> bool:
    return "rare" in dispute.slack


def _right_in_float64(inquiry: Inquiry) -> dict[Dispute, np.ndarray]:
    """The subject's float64 result, for each dispute that all but goes away there."""
    rare = [dispute for dispute in inquiry.open_gradients() if not is_measured(dispute) and _is_rare(dispute)]
    if not (rare and inquiry.widens):
        return {}
    return {
        dispute: values
        for dispute, values in inquiry.open_in(inquiry.run_subject(inquiry.widened()))
        if dispute in rare and (RAREST * dispute.change_in(values) <= dispute.error()).all()
    }


def _is_rare(dispute: Dispute) -> bool:
    is_few = dispute.index.size * RAREST <= dispute.actual.size
    return dispute.dtype is _FLOAT32 and is_few and dispute.is_marginal()


def _allow_for_noise(dispute: Dispute, noise: np.ndarray, has_reference: bool) -> None:
    cost = np.abs(noise) * _FLOAT32.eps / _FLOAT64.eps
    # So much is no rounding: the nudges have crossed a kink.
    cost[~(cost <= 2**10 * dispute.error())] = 0
    # One sample is often far below an element's usual noise, but the largest of many samples is not.
    amount = np.minimum(RAREST * cost, MARGIN * cost.max(initial=0))
    # A reference shows that a better formula exists, so one that loses many digits is a fault.
    dispute.allow(rare=np.minimum(amount, most_lost(dispute)) if has_reference else amount)
