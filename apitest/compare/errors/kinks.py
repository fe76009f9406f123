"""Where the gradient jumps there is no derivative, and any value between the two sides is right."""

from functools import reduce

import numpy as np

from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import Inquiry
from apitest.core.tensors import HostTensor, chunks

_POLE = 1e4
_MANY = 128


def allow_for_kinks(inquiry: Inquiry) -> None:
    if not inquiry.open_gradients() or not inquiry.widens:
        return
    seen: dict[Dispute, list[np.ndarray]] = {dispute: [] for dispute in inquiry.open_gradients()}
    for pattern in range(2):
        for sign in (1, -1):
            for dispute, values in inquiry.open_in(inquiry.run_wide(nudges.off_kinks(pattern, sign))):
                seen.get(dispute, []).append(values)
        if pattern == 0 and all(_is_clear_of_kinks(dispute, nearby) for dispute, nearby in seen.items()):
            return
    for dispute, nearby in seen.items():
        if not nearby:
            continue
        centre = np.where(np.isfinite(dispute.wide), dispute.wide, nearby[0])
        jumps = _jumps(centre, nearby, dispute.scale)
        if jumps.any():
            sides = [*nearby, centre] if inquiry.sides.trusted else nearby
            dispute.drop(jumps[dispute.index] & _between_sides(inquiry, dispute, sides, jumps))
            if dispute.index.size:
                dispute.drop(_shared_among_ties(dispute, inquiry.input_of(dispute), jumps))


def _is_clear_of_kinks(dispute: Dispute, nearby: list[np.ndarray]) -> bool:
    """Two opposite steps may miss a kink in one element, but not all the kinks of many in dispute."""
    if not nearby or dispute.index.size < _MANY:
        return False
    return not _jumps(dispute.wide, nearby, dispute.scale).any()


def _jumps(centre: np.ndarray, nearby: list[np.ndarray], scale: float) -> np.ndarray:
    found = []
    for _, (middle, *sides) in chunks(centre, *nearby):
        gap = reduce(np.maximum, [np.abs(side - middle) for side in sides])
        found.append(~(gap <= 1e-4 * np.maximum(np.abs(middle), scale)))
    return np.concatenate(found)


def _between_sides(
    inquiry: Inquiry, dispute: Dispute, sides: list[np.ndarray], jumps: np.ndarray
) -> np.ndarray:
    disputed = [dispute.at(side) for side in sides]
    largest = reduce(np.maximum, map(np.abs, disputed))
    # At a pole, or at the edge of the domain, one side has no finite derivative.
    is_pole = ~(largest <= _POLE * (inquiry.upstream_scale or 1.0))
    if _is_elementwise(inquiry, dispute):
        low, high = reduce(np.minimum, disputed), reduce(np.maximum, disputed)
        middle, reach = (low + high) / 2, (high - low) / 2
    else:
        # Several kinks meet in one element, and a few runs show only some of their sides.
        spread = reduce(np.maximum, [np.abs(side[jumps]) for side in sides])
        middle, reach = np.zeros(1), 2 * spread.max(where=np.isfinite(spread), initial=0)
    # The sides were measured a tiny step away, with the upstream gradients moved too.
    reach = reach + 2.0**-30 * largest + dispute.allowed()
    tested = [dispute.actual] if inquiry.sides.trusted else [dispute.actual, dispute.expected]
    return is_pole | np.logical_and.reduce(
        [np.abs(dispute.at(values) - middle) <= reach for values in tested]
    )


def _is_elementwise(inquiry: Inquiry, dispute: Dispute) -> bool:
    outputs = (inquiry.baseline.outputs or {}).values()
    shapes = {output.values.shape for output in outputs if type(output) is HostTensor}
    shapes.update(inquiry.case.shapes)
    return inquiry.case.is_lone_call and shapes == {dispute.shape} and dispute.dtype.kind == "float"


def _shared_among_ties(dispute: Dispute, values: np.ndarray, jumps: np.ndarray) -> np.ndarray:
    """Equal inputs may split their gradient in any way that keeps its total."""
    tied = np.flatnonzero(np.isin(values, values[jumps]))
    _, group = np.unique(values[tied], return_inverse=True)
    difference = (dispute.actual[tied] - dispute.target[tied]).real.astype(float)
    total, size = np.bincount(group, difference), np.bincount(group, np.abs(difference))
    is_balanced = np.zeros(values.size, bool)
    is_balanced[tied] = (np.abs(total) <= size * max(2 * dispute.precision.eps, 1e-5))[group]
    return is_balanced[dispute.index]
