"""Put a mismatch into words and figures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.compare.dispute import Dispute
from apitest.compare.tolerance import scale_of
from apitest.core.outcome import label
from apitest.core.tensors import chunks
from apitest.core.verdict import ErrorSize
from apitest.inputs.generate import ORDINARY, Inputs

_LISTED = 3
_MAP_ROWS, _MAP_COLUMNS = 16, 32
_SPECIALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "NaN": np.isnan,
    "+inf": lambda v: v.real == np.inf,
    "-inf": lambda v: v.real == -np.inf,
}


def worst_first(dispute: Dispute, count: int = 1) -> list[int]:
    """Up to `count` positions within `dispute.index`. A NaN counts as an infinite error."""
    error = dispute.error()
    badness = np.fmin(error / dispute.allowed() if dispute.judged else error, np.inf)
    worst = []
    for _ in range(min(count, badness.size)):
        worst.append(int(badness.argmax()))
        badness[worst[-1]] = -1
    return worst


def describe(
    dispute: Dispute, names: tuple[str, str], case: Case, inputs: Inputs
) -> tuple[str, str, dict[str, Any]]:
    """The symptom, the message and the figures."""
    actual, target = dispute.at(dispute.actual), dispute.at(dispute.target)
    count, size = dispute.index.size, dispute.actual.size
    specials = {kind: int(np.count_nonzero(test(actual) != test(target))) for kind, test in _SPECIALS.items()}
    symptom = dispute.symptom or ("nan" if specials["NaN"] else "inf" if any(specials.values()) else "value")
    lines = [
        f"{label(dispute.name, dispute.is_gradient)} ({dispute.dtype.name} {list(dispute.shape)}): "
        + (f"{names[0]} gives none; " if symptom == "missing" else "")
        + f"{count:,} of {size:,} elements differ ({count / size:.1%})"
        + "".join(f"; {n:,} are {kind} on one side only" for kind, n in specials.items() if n)
    ]
    worst, allowed = worst_first(dispute, _LISTED), dispute.allowed() if dispute.judged else None
    for position in worst:
        flat = dispute.index[position]
        where = [int(axis) for axis in np.unravel_index(flat, dispute.shape)]
        line = f"  at {where}: {names[0]} {dispute.actual[flat]!s}, {names[1]} {dispute.expected[flat]!s}"
        if dispute.wide.dtype != dispute.expected.dtype:
            line += f" ({dispute.wide[flat]:.10g} in float64)"
        if allowed is not None and np.isfinite(error := abs(actual[position] - target[position])):
            line += f"; off by {error:.3g}, where {allowed[position]:.3g} is explained"
        lines.append(line + _inputs_at(flat, dispute.shape, case, inputs))
    lines += [f"  {s.name} is sparse ({t.sparse})" for s, t in zip(case.slots, inputs.tensors) if t.sparse]
    if inputs.profile != ORDINARY and case.can_redraw:
        lines += _edge_inputs(case, inputs)
    figures = {"shape": list(dispute.shape), "differing": count, "map": _error_map(dispute)}
    kinds = _kind(actual), _kind(target)
    if all(kinds) and kinds != ("finite", "finite"):
        figures["specials"] = "{} for {}".format(*kinds)
    return symptom, "\n".join(lines), figures


def _kind(values: np.ndarray) -> str:
    """What all of them are, if they are alike."""
    tests = {"NaN": np.isnan, "infinite": np.isinf, "finite": np.isfinite}
    return next((kind for kind, test in tests.items() if test(values).all()), "")


def error_size(dispute: Dispute) -> ErrorSize:
    target = dispute.at(dispute.target)
    errors, worst = dispute.error(), worst_first(dispute)[0]
    relative = float(errors[worst] / np.abs(target[worst]))
    # Where all of the tensor should be zero, the inputs' ordinary size of 1 is the measure.
    sizes = np.maximum(np.abs(target), dispute.scale or scale_of(dispute.target) or 1)
    scaled = float((errors / sizes).max())
    return ErrorSize(
        float(errors.max(where=np.isfinite(errors), initial=0)),
        relative if np.isfinite(relative) else None,
        dispute.index.size / dispute.actual.size,
        scaled if np.isfinite(scaled) else None,
        dispute.precision.name,
    )


def _inputs_at(flat: int, shape: tuple[int, ...], case: Case, inputs: Inputs) -> str:
    alike = [(slot, tensor) for slot, tensor in zip(case.slots, inputs.tensors) if slot.shape == shape][:3]
    values = ", ".join(f"{slot.name}={tensor.values.flat[flat]!s}" for slot, tensor in alike)
    return f"; there {values}" if values else ""


def _edge_inputs(case: Case, inputs: Inputs) -> list[str]:
    """The values that the profile put in place of ordinary ones."""
    lines = []
    for slot, edge, plain in zip(case.slots, inputs.tensors, case.source.draw().tensors):
        if (planted := np.flatnonzero(edge.values != plain.values)).size:
            shown = ", ".join(
                f"{[int(axis) for axis in np.unravel_index(flat, slot.shape)]}={edge.values.flat[flat]!s}"
                for flat in planted[:4]
            )
            lines.append(f"  edge values in {slot.name}: {shown}{', ...' if planted.size > 4 else ''}")
    return lines[:4]


def _error_map(dispute: Dispute) -> list[str]:
    """A coarse picture with the last axis across: each digit is a cell's share of wrong elements, 0 to 9."""
    width = dispute.shape[-1] if dispute.shape else 1
    height = dispute.actual.size // width
    rows, columns = min(height, _MAP_ROWS), min(width, _MAP_COLUMNS)
    counts = np.zeros(rows * columns, int)
    for _, (index,) in chunks(dispute.index):
        row = index // width
        cells = row * rows // height * columns + (index - row * width) * columns // width
        counts += np.bincount(cells, minlength=counts.size)
    share = counts * (counts.size / dispute.actual.size)
    return [
        "".join(map(str, row)) for row in np.ceil(share * 9).clip(0, 9).astype(int).reshape(rows, columns)
    ]
