"""Decide the differences that plain rounding does not explain, by rerunning the baseline.

Each step, from `errors/`, measures one honest source of error. A step can only add to what is allowed, so the
likeliest go first, and the rest are left out once nothing is in dispute.
"""

import math
from dataclasses import replace

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.errors import cancellation, conditioning, float64, formula, kinks, steps
from apitest.compare.errors.sums import LongSums
from apitest.compare.inquiry import LARGE, Inquiry
from apitest.compare.slices import independent_slices


def settle(inquiry: Inquiry) -> None:
    """Drops from each dispute the elements that are explained."""
    if not inquiry.case.thorough:
        return _judge_by_float64(inquiry)
    sums, tried = LongSums(inquiry), dict[Dispute, int]()

    def try_slices() -> None:
        for dispute in inquiry.open():
            if 2 * dispute.index.size <= tried.get(dispute, math.inf):
                tried[dispute] = dispute.index.size
                _settle_on_slices(inquiry, dispute)

    try_slices()
    _judge_by_float64(inquiry)
    if inquiry.case.input_size >= LARGE:
        try_slices()
        # These often settle all, with one rerun of the baseline.
        sums.allow_for_largest_source()
        if not inquiry.sides.trusted:
            formula.allow_for_own_formula(inquiry)
        try_slices()
    _measure(inquiry, sums)
    unmeasured = [dispute for dispute in inquiry.open() if not formula.is_measured(dispute)]
    cancellation.allow_for_unlucky_rows(replace(inquiry, disputes=unmeasured))


def _settle_on_slices(inquiry: Inquiry, dispute: Dispute) -> None:
    """This can only acquit: if anything is left, all of the dispute is judged on the whole tensors."""
    if part := independent_slices(inquiry, dispute):
        (smaller,) = part.disputes
        _judge_by_float64(part)
        _measure(part, LongSums(part))
        if not smaller.index.size:
            dispute.close(smaller.uncertain)


def _judge_by_float64(inquiry: Inquiry) -> None:
    for step in (float64.take_as_target, float64.skip_undefined_gradients):
        if inquiry.open():
            step(inquiry)


def _measure(inquiry: Inquiry, sums: LongSums) -> None:
    for step in (
        conditioning.allow_for_rounded_inputs,
        lambda _: sums.allow(),
        cancellation.allow_for_lost_digits,
        kinks.allow_for_kinks,
        conditioning.allow_for_nominal_settings,
        float64.widen_scale_of_small_results,
        conditioning.allow_for_near_ties,
        cancellation.allow_for_narrow_intermediates,
    ):
        if inquiry.open():
            step(inquiry)
    # One nudge is a noisy measure, but more of them will not explain a gross error.
    for pattern in range(1, nudges.PATTERNS):
        for measure in (cancellation.allow_for_lost_digits, conditioning.allow_for_rounded_inputs):
            if any(dispute.is_marginal() for dispute in inquiry.open()):
                measure(inquiry, pattern)
    cancellation.allow_for_lucky_baseline(inquiry)
    formula.allow_for_own_formula(inquiry)
    steps.allow_for_rounded_steps(inquiry)
