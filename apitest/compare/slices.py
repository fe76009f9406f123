"""Cut a large call down to the slices in dispute, where a run proves that they depend on no others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter

import numpy as np

from apitest.cases.case import Case
from apitest.compare import screen
from apitest.compare.dispute import Dispute
from apitest.compare.inquiry import LARGE, Inquiry
from apitest.compare.tolerance import scale_of
from apitest.config.call import TensorSpec
from apitest.core.outcome import Outcome, Output
from apitest.core.tensors import HostTensor, same_bits
from apitest.inputs.generate import Inputs

_LEAST_ELEMENTS = 2**15
_MOST_TRIES = 2


@dataclass(frozen=True)
class _Cut:
    """Some positions along one axis of the tensor in dispute, and along the matching axis of the others."""

    shape: tuple[int, ...]
    axis: int
    kept: np.ndarray
    broadcasts: bool
    """Whether axes match from the right. Otherwise they do from the left, as a batch does."""

    def axis_in(self, shape: tuple[int, ...]) -> int | None:
        axis = self.axis + len(shape) - len(self.shape) if self.broadcasts else self.axis
        return axis if 0 <= axis < len(shape) and shape[axis] == self.shape[self.axis] else None

    def of(self, tensor: HostTensor) -> HostTensor:
        axis = self.axis_in(tensor.values.shape)
        return tensor if axis is None else tensor.holding(tensor.values.take(self.kept, axis))

    def of_flat(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.shape).take(self.kept, self.axis)

    def positions(self, index: np.ndarray) -> np.ndarray:
        """Flat positions in the whole tensor, as those in what is kept."""
        places, shape = list(np.unravel_index(index, self.shape)), list(self.shape)
        places[self.axis], shape[self.axis] = np.searchsorted(self.kept, places[self.axis]), self.kept.size
        return np.ravel_multi_index(places, shape)


def independent_slices(inquiry: Inquiry, dispute: Dispute) -> Inquiry | None:
    """The same dispute in a smaller call, in which the baseline gives the same results as in the whole."""
    if not _can_be_cut(inquiry) or 4 * dispute.index.size > dispute.actual.size:
        return None
    for cut in islice(_cuts(inquiry, dispute), _MOST_TRIES):
        case, inputs = _smaller_call(inquiry, cut)
        baseline = inquiry.run(inputs, case)
        actual, expected = (
            HostTensor(cut.of_flat(values), dispute.dtype) for values in (dispute.actual, dispute.expected)
        )
        index = cut.positions(dispute.index)
        smaller = Dispute(dispute.name, dispute.is_gradient, actual, expected, dispute.precision, index)
        smaller.most_scale = scale_of(dispute.wide)
        if _repeats(smaller, baseline) and _all_agree(baseline, inquiry.baseline, cut):
            return Inquiry(case, inputs, baseline, inquiry.sides, [smaller])
    return None


def _can_be_cut(inquiry: Inquiry) -> bool:
    """Not with integers, which may be indices that a smaller tensor makes invalid."""
    case = inquiry.case
    if not case.is_lone_call or case.has_many_answers or case.is_random or case.resized_from:
        return False
    if case.input_size < LARGE or case.is_second_order or case.step.has_objects:
        return False
    return not any(
        tensor.sparse or tensor.strides or tensor.dtype.kind == "int" for tensor in inquiry.inputs.tensors
    )


def _cuts(inquiry: Inquiry, dispute: Dispute) -> Iterator[_Cut]:
    """Along any axis if all tensors broadcast together, and otherwise along the batch."""
    outputs = (inquiry.baseline.outputs or {}).values()
    results = {output.values.shape for output in outputs if type(output) is HostTensor} - {()}
    largest = max(inquiry.case.slots, key=attrgetter("size"))
    common = _broadcast_shape(inquiry.case)
    broadcasts = common is not None and results <= {common}
    axes = [axis for axis, length in enumerate(dispute.shape) if length > 1]
    places = np.unravel_index(dispute.index, dispute.shape) if axes else ()
    for axis in axes if broadcasts else axes[:1]:
        length, disputed = dispute.shape[axis], np.unique(places[axis])
        # Most of what is kept is ordinary, so that the typical error is that of the whole.
        others = max(3 * disputed.size, min(_LEAST_ELEMENTS * length // dispute.actual.size, length // 8))
        kept = np.union1d(disputed, np.linspace(0, length - 1, min(others, length)).astype(int))
        cut = _Cut(dispute.shape, axis, kept, broadcasts)
        if 2 * kept.size <= length and all(
            cut.axis_in(shape) is not None for shape in (largest.shape, *results)
        ):
            yield cut


def _broadcast_shape(case: Case) -> tuple[int, ...] | None:
    try:
        return np.broadcast_shapes(*case.shapes)
    except ValueError:
        return None


def _smaller_call(inquiry: Inquiry, cut: _Cut) -> tuple[Case, Inputs]:
    case, whole = inquiry.case, inquiry.inputs
    tensors = [cut.of(tensor) for tensor in whole.tensors]
    shapes = iter([tensor.values.shape for tensor in tensors])
    call = case.step.alone().map(
        lambda leaf: replace(leaf, shape=next(shapes)) if type(leaf) is TensorSpec else leaf
    )
    smaller = Case.of_call(call, case.step.api, whole.seed, whole.upstream is not None, case.report)
    smaller.can_redraw = False
    if whole.upstream is None:
        return smaller, replace(whole, tensors=tensors)
    flowing = {path: cut.of(g) for path, g in whole.upstream(inquiry.baseline.outputs or {}).items()}

    def upstream(outputs: dict[str, Output]) -> dict[str, HostTensor]:
        for path, gradient in flowing.items():
            output = outputs.get(path)
            if type(output) is not HostTensor or output.values.shape != gradient.values.shape:
                raise ValueError(f"{path} does not follow the slices of the inputs")
        return flowing

    return smaller, replace(whole, tensors=tensors, upstream=upstream)


def _repeats(dispute: Dispute, baseline: Outcome) -> bool:
    values = dispute.values_in(baseline)
    return values is not None and same_bits(values[dispute.index], dispute.expected[dispute.index])


def _all_agree(smaller: Outcome, whole: Outcome, cut: _Cut) -> bool:
    """Within plain rounding, since the last elements of a row may now take another path through a kernel."""
    for ours, theirs in ((smaller.outputs, whole.outputs), (smaller.gradients, whole.gradients)):
        for name, result in (theirs or {}).items():
            if type(result) is not HostTensor or cut.axis_in(result.values.shape) is None:
                continue
            found, wanted = (ours or {}).get(name), cut.of(result).values
            if type(found) is not HostTensor or not screen.agree(found.values, wanted, result.dtype):
                return False
    return smaller.failure is None
