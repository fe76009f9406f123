"""Evidence about the cause of a mismatch. It goes into the message, and never changes a verdict."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from apitest.compare import nudges
from apitest.compare.describe import worst_first
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import Inquiry
from apitest.compare.tolerance import rounding
from apitest.core.dtypes import DType
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import ORDINARY

_MOST_GUESSES = 25
CLIP = 64
"""Paddle's CPU kernels of the softmax family raise every logit to this much below the largest."""


def rounded_scalar(dispute: Dispute, inquiry: Inquiry) -> str | None:
    """Paddle often keeps a Python number in a float32 attribute. The name of that argument, if so."""
    case = inquiry.case
    if not case.is_lone_call:
        return None
    inexact = {
        name: float(np.float32(value))
        for name, value in case.step.arguments.items()
        if type(value) in (float, int) and abs(value) < 1e300 and float(np.float32(value)) != value
    }
    if dispute.dtype.eps > 1e-10 or not inexact or not dispute.dtype.inexact:
        return None
    # The fewest first. An optimizer rounds some of its five or so settings, and keeps the others.
    groups = [names for count in range(1, 4) for names in combinations(inexact, count)][:_MOST_GUESSES]
    for names in dict.fromkeys([*groups, tuple(inexact)]):
        changes = {name: inexact[name] for name in names}
        values = dispute.values_in(inquiry.run_wide(case=case.with_arguments(lambda _: changes)))  # noqa: B023
        if values is not None:
            close = np.isclose(
                dispute.at(values), dispute.at(dispute.actual), 0, dispute.allowed(), equal_nan=True
            )
            if close.all():
                return " and ".join(changes)
    return None


def clipped_logits(dispute: Dispute, inquiry: Inquiry) -> bool:
    """Whether it is the result for inputs that are at most `CLIP` below the largest along their axis."""
    case, inputs = inquiry.case, inquiry.inputs
    if not (case.is_lone_call and case.slots and dispute.dtype.inexact and inputs.profile != ORDINARY):
        return False
    values, arguments = inputs.tensors[0].values, case.step.arguments
    axis = arguments.get("axis", arguments.get("dim"))
    if case.slots[0].dtype.kind != "float" or type(axis) is not int:
        return False
    if not (values.size and -values.ndim <= axis < values.ndim):
        return False
    shifted = (values.astype(np.float64) - values.max(axis, keepdims=True)).reshape(-1)

    def gives_actual(logits: np.ndarray) -> bool:
        result = dispute.values_in(inquiry.run_wide(lambda old, _: np.copyto(old, logits), only=0))
        close = 8 * rounding(dispute.precision)
        return result is not None and np.allclose(dispute.at(dispute.actual), dispute.at(result), close, 0)

    # The shift alone changes nothing in the softmax family, but may in another API.
    return bool((shifted < -CLIP).any()) and gives_actual(shifted.clip(-CLIP)) and not gives_actual(shifted)


def finite_difference(dispute: Dispute, inquiry: Inquiry, names: tuple[str, str]) -> str | None:
    """Which gradient fits the slope of the subject's own forward pass, at the worst element.

    It is a hint for two runs. `Differences` needs many more, since it bounds its error to give a verdict.
    """
    case, inputs = inquiry.case, inquiry.inputs
    slot = next(slot for slot in case.slots if slot.name == dispute.name)
    flat = int(dispute.index[worst_first(dispute)[0]])
    value = inputs.tensors[slot.index].values.flat[flat]
    step = 1e-6 * max(float(abs(value)), 1e-2)

    def loss(offset: int, part: int) -> float | None:
        def shift(values: np.ndarray, dtype: DType) -> None:
            values[flat * values.size // slot.size + part] += offset * step

        shifted = nudges.altered(case, inputs, shift, widen=True, only=slot.index)
        outputs = inquiry.run_subject(replace(shifted, upstream=None)).outputs
        if outputs is None or inputs.upstream is None:
            return None
        pairs = [(outputs[path], gradient) for path, gradient in inputs.flowing(outputs).items()]
        # Outputs that are NaN for other inputs' sake would hide this one's slope.
        terms = [(out.values * g.values.conj()).real for out, g in pairs if type(out) is HostTensor]
        return sum(float(term.sum(where=np.isfinite(term))) for term in terms)

    slope: complex = 0.0
    for part, unit in enumerate((1, 1j) if slot.dtype.kind == "complex" else (1,)):
        ahead, behind = loss(1, part), loss(-1, part)
        if ahead is None or behind is None or not slot.domain.smooth:
            return None
        slope += unit * (ahead - behind) / (2 * step)
    gaps = [np.nan_to_num(abs(slope - side[flat]), nan=np.inf) for side in (dispute.actual, dispute.target)]
    if min(gaps) < max(gaps) / 100 and min(gaps) <= max(abs(slope), dispute.scale) / 100:
        conclusion = f"the {names[int(gaps[1] > gaps[0])]} gradient is the wrong one"
    else:
        conclusion = "it does not tell the two apart"
    function = "first gradients" if case.is_second_order else "forward pass"
    measured = f"a finite difference of the {names[0]} {function} gives {slope:.6g} at the first of these"
    return f"  {measured}: {conclusion}"
