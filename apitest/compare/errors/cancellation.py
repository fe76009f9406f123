"""Digits that the baseline loses too, when it runs in the precision of the case."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import Inquiry
from apitest.compare.screen import same_special
from apitest.compare.tolerance import MARGIN, RAREST, rounding
from apitest.core.dtypes import DTYPES
from apitest.inputs.generate import Inputs

_NEXT_NUMBER = 2
"""The roundings from one number of a type to the next."""


def allow_for_lost_digits(inquiry: Inquiry, pattern: int = 0) -> None:
    """Some formulas, such as 1 - tanh(x)^2, lose digits that the conditioning does not account for.

    The baseline's own loss in this precision, on nearby inputs, shows where and how many.
    """
    if not _has_wider_results(inquiry):
        return
    for dispute, values in inquiry.open_in(inquiry.run(_nearby(inquiry, pattern, _NEXT_NUMBER))):
        if _is_only_noise(dispute, values, inquiry):
            dispute.scale = inquiry.upstream_scale
        _allow_for_loss(dispute, np.fmax(dispute.change_in(values), dispute.change_in(dispute.expected)))


def _has_wider_results(inquiry: Inquiry) -> bool:
    return any(dispute.wide.dtype != dispute.expected.dtype for dispute in inquiry.open())


def _nearby(inquiry: Inquiry, pattern: int, roundings: int) -> Inputs:
    nudge = nudges.by_rounding(pattern, roundings, None)
    return nudges.altered(inquiry.case, inquiry.inputs, nudge, widen=False)


def _allow_for_loss(dispute: Dispute, loss: np.ndarray) -> None:
    margin = 2 if dispute.precision.eps > 1e-4 else MARGIN
    dispute.allow(cancellation=np.minimum(margin * loss, most_lost(dispute)))


def most_lost(dispute: Dispute) -> np.ndarray:
    """Past this it is a jump or a fault, rather than lost digits."""
    base = rounding(dispute.precision)
    share = max(4 * base, 2e-4) if base > 1e-8 else 4 * base
    return np.maximum(share * dispute.magnitude(), base * _largest(dispute.wide))


def _largest(values: np.ndarray) -> float:
    sizes = np.abs(values)
    return float(sizes.max(where=sizes < np.inf, initial=0))


def _is_only_noise(dispute: Dispute, nearby: np.ndarray, inquiry: Inquiry) -> bool:
    """Whether a gradient vanishes, though a hidden epsilon keeps it from 0 in float64.

    The baseline has then lost every digit of it. A gradient that is merely small keeps its digits.
    """
    if inquiry.sides.trusted or not dispute.is_gradient or dispute.dtype is not DTYPES["float32"]:
        return False
    most = RAREST * rounding(dispute.dtype) * inquiry.upstream_scale
    noise = max(np.abs(dispute.expected).max(), np.abs(nearby).max())
    return bool(noise < most and MARGIN * _largest(dispute.wide) < noise)


def allow_for_lucky_baseline(inquiry: Inquiry) -> None:
    """Where two large numbers cancel, the baseline may be exact by luck, and stay so on the next numbers.

    So its loss at the same element is measured further away, at up to 2^-8 of each input.
    """
    if any(tensor.is_below_single for tensor in inquiry.inputs.tensors):
        return
    for pattern, roundings in enumerate((2**16, 2**13, 2**16, 2**10)):
        if not any(map(_is_within_reach, inquiry.open())):
            return
        for dispute, loss, _ in _losses(inquiry, pattern, roundings):
            _allow_for_loss(dispute, loss[dispute.index])


def _is_within_reach(dispute: Dispute) -> bool:
    return dispute.is_marginal() or bool((dispute.error() <= dispute.allowed() + most_lost(dispute)).all())


def allow_for_unlucky_rows(inquiry: Inquiry) -> None:
    """Among many rows a few lose far more digits than the rest, and which few depends on the formula.

    So as many elements may lose about as much as the baseline's own worst do, wherever they are. That is a
    blunt measure, and is only for a subject whose own formula could not be measured.
    """
    for pattern in range(nudges.PATTERNS):
        if not any(dispute.is_marginal() for dispute in inquiry.open()):
            return
        for dispute, loss, exact in _losses(inquiry, pattern, _NEXT_NUMBER):
            plain = rounding(dispute.precision) * np.maximum(np.abs(exact), dispute.scale)
            lost = loss[(loss > plain / MARGIN) & (loss < np.inf)]
            if dispute.index.size <= MARGIN * lost.size:
                dispute.allow(rare=np.full(dispute.index.size, MARGIN * lost.max()))


def _losses(
    inquiry: Inquiry, pattern: int, roundings: int
) -> Iterator[tuple[Dispute, np.ndarray, np.ndarray]]:
    """On nearby inputs, how far the baseline is from its own float64 result, and that result."""
    if not _has_wider_results(inquiry):
        return
    nearby = _nearby(inquiry, pattern, roundings)
    native = inquiry.run(nearby)
    wide = inquiry.run(nudges.altered(inquiry.case, nearby, None, widen=True))
    for dispute, values in inquiry.open_in(native):
        if (exact := dispute.values_in(wide)) is not None and exact.dtype != values.dtype:
            yield dispute, np.abs(values - exact), exact


def allow_for_narrow_intermediates(inquiry: Inquiry) -> None:
    """A value between two calls may overflow or underflow in half precision. A fused kernel's does not.

    Exact calls whose results are stored in their own dtype show what that does, and hide no fault.
    """
    dtypes = [dtype for step in inquiry.case.steps for dtype in step.rounds_to.values()]
    if inquiry.sides.trusted or not inquiry.widens or not any(dtype.eps > 1e-4 for dtype in dtypes):
        return
    stored = inquiry.run(replace(inquiry.widened(), rounds_between_calls=True))
    for dispute, values in inquiry.open_in(stored):
        # A compiler stores some of these values and not others, so no digit of such a result is certain.
        is_lost = ~(dispute.change_in(values) <= dispute.magnitude() / 2)
        is_lost &= ~same_special(dispute.at(values), dispute.at(dispute.wide))
        dispute.uncertain += int(np.count_nonzero(is_lost))
        dispute.drop(is_lost)
        dispute.allow(intermediates=dispute.change_in(values))
