"""What results are held to: the baseline in float64, at its own scale, wherever it is defined."""

import numpy as np

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import Inquiry
from apitest.compare.tolerance import MARGIN, sample, scale_of, typical_error
from apitest.core.tensors import HostTensor, chunks
from apitest.inputs.generate import ORDINARY
from apitest.inputs.profiles import BEYOND_FLOAT64

_CHEAP_TO_REDRAW = 2**18


def take_as_target(inquiry: Inquiry) -> None:
    """A reference's float64 result becomes the target. That of another baseline only does the measuring."""
    trusted, profile = inquiry.sides.trusted, inquiry.inputs.profile
    wides = dict(inquiry.open_in(inquiry.run_wide()))
    inquiry.widens = bool(wides)
    if not trusted and profile == ORDINARY:
        inquiry.disputes = [d for d in inquiry.open() if not _is_erratic(d, wides.get(d, d.expected))]
    for dispute in inquiry.open():
        wide = wides.get(dispute, dispute.expected)
        dispute.judge_by(wide if trusted else dispute.expected, wide)
        if dispute.is_gradient and _vanishes(dispute, inquiry):
            dispute.scale = inquiry.upstream_scale
        _skip_overflows(dispute, trusted)
        if profile in BEYOND_FLOAT64 and dispute.dtype.eps < 1e-10:
            # No wider type can tell whether the baseline itself overflowed or underflowed on the way.
            dispute.drop(~np.isfinite(dispute.at(wide)) | (dispute.at(wide) == 0))
        # A half-precision reference may round at every step, which a kernel must not.
        if trusted and dispute.dtype.eps < 1e-4:
            typical = typical_error(np.abs(sample(dispute.expected) - sample(wide)), wide)
            dispute.allow(reference=MARGIN * (dispute.change_in(dispute.expected) + 4 * typical))
        else:
            dispute.allow()


def _is_erratic(dispute: Dispute, wide: np.ndarray) -> bool:
    """A baseline that returns stale memory moves with every nudge, and would seem to excuse anything."""
    if dispute.precision.eps > 1e-4:
        return False
    gross = sum(
        np.count_nonzero(np.abs(narrow - exact) > np.maximum(np.abs(narrow), np.abs(exact)) / 4 + 1e-3)
        for _, (narrow, exact) in chunks(dispute.expected, wide)
    )
    return bool(gross > dispute.actual.size / 50)


def _vanishes(dispute: Dispute, inquiry: Inquiry) -> bool:
    """Where a gradient's terms cancel exactly, what is left is the rounding of those terms."""
    is_rescaled = inquiry.inputs.profile in ("huge", "tiny", *BEYOND_FLOAT64)
    return not dispute.scale or (dispute.scale < 1e-13 * inquiry.upstream_scale and not is_rescaled)


def _skip_overflows(dispute: Dispute, trusted: bool) -> None:
    """Where a step overflows in this precision for the baseline, no implementation need do better."""
    if (overflowed := ~np.isfinite(dispute.expected[dispute.index])).any():
        wide = dispute.at(dispute.wide)
        may_be_finite = trusted & (np.abs(wide) <= dispute.dtype.largest)
        is_alike = ~np.isfinite(dispute.at(dispute.actual))
        dispute.drop(overflowed & np.isfinite(wide) & (may_be_finite | is_alike))


def skip_undefined_gradients(inquiry: Inquiry) -> None:
    """There is no derivative at an input that is not finite, nor of an output that is not.

    In a program, a call's upstream gradient may not be finite either, and 0 times that is undefined too.
    """
    for dispute in inquiry.open_gradients():
        dispute.drop(~np.isfinite(inquiry.input_of(dispute)[dispute.index]))
        if inquiry.sides.trusted:
            dispute.drop(~np.isfinite(dispute.at(dispute.wide)))
    outputs = inquiry.baseline.outputs or {}
    undefined = {
        path: ~(np.isfinite(out.values) & np.isfinite(upstream.values))
        for path, upstream in inquiry.upstream().items()
        if type(out := outputs[path]) is HostTensor
    }
    if not any(mask.any() for mask in undefined.values()):
        return

    def taint(key: int | str, tensor: HostTensor) -> HostTensor:
        mask = undefined.get(str(key))
        return tensor if mask is None else tensor.holding(np.where(mask, np.nan, tensor.values))

    first = next(iter(undefined.values()))
    for dispute, values in inquiry.open_in(inquiry.run(inquiry.widened().changed(taint))):
        if dispute.is_gradient:
            dispute.drop(np.isnan(values[dispute.index]))
            if dispute.shape == first.shape:
                # A mask in an elementwise backward can stop the NaN on its way.
                dispute.drop(first.reshape(-1)[dispute.index])


def widen_scale_of_small_results(inquiry: Inquiry) -> None:
    """A few elements say little about the scale of a call's results; other draws say more."""
    case = inquiry.case
    pooled = {dispute: [dispute.wide] for dispute in inquiry.open() if dispute.actual.size < 64}
    if not pooled or case.input_size > _CHEAP_TO_REDRAW or case.has_many_answers or not case.can_redraw:
        return
    for step in range(1, 9):
        redrawn = case.source.reseeded(step).draw(inquiry.inputs.profile)
        for dispute, values in inquiry.open_in(
            inquiry.run(nudges.altered(case, redrawn, None, inquiry.widens))
        ):
            pooled.get(dispute, []).append(values)
    for dispute, pool in pooled.items():
        dispute.scale = max(dispute.scale, scale_of(np.concatenate(pool)))
        dispute.allow()


def excuse_exact_results(inquiry: Inquiry) -> None:
    """For a baseline whose own faults are not in question: it is no fault to be nearer to float64."""
    for dispute in inquiry.open() if inquiry.widens else ():
        target, dispute.target = dispute.target, dispute.wide
        dispute.allow()
        dispute.target = target
