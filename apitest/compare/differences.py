"""Hold a runner's gradients to finite differences of its own forward pass."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from apitest.cases.case import Case
from apitest.compare.proof import Probe, Proof
from apitest.compare.sides import Rerun
from apitest.compare.slopes import Line, Slope
from apitest.compare.tolerance import rounding, scale_of
from apitest.core.dtypes import DTYPES, DType
from apitest.core.outcome import Outcome, label
from apitest.core.tensors import HostTensor
from apitest.core.verdict import ErrorSize, Finding
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs

_SHARP = 0.005
"""A probe is evidence only if it would have shown an error of this share."""
_EACH_ELEMENT_UP_TO = 32
_RANDOM_DIRECTIONS = 3
_FLOAT32 = DTYPES["float32"]


def slack_of(precision: DType) -> float:
    """The share by which a sound gradient may be off. Code in float64 often has float32 constants."""
    return rounding(_FLOAT32) if precision.eps < _FLOAT32.eps else max(2e-4, 2 * rounding(precision))


class _Direction(NamedTuple):
    values: np.ndarray
    """Flat, and 1 in size wherever it is not 0."""
    words: str
    is_aligned: bool = False
    """Whether it follows the signs of the gradient, so that the slope is far above the noise."""


class _Judged(NamedTuple):
    is_sharp: bool
    refuted_by: Slope | None = None
    slack: float = 0.0


class Differences:
    """For one set of inputs, in the precision that they have."""

    def __init__(self, case: Case, inputs: Inputs, run: Rerun, constant: Collection[str] = ()) -> None:
        """No gradient is sent into the results whose paths are `constant`, nor into what is not finite."""
        self._case, self._run = case, run
        self.outcome = run(case, inputs)
        outputs = self.outcome.outputs or {}
        self._is_used = {
            path: np.isfinite(output.values) & (path not in constant)
            for path in inputs.flowing(outputs)
            if type(output := outputs[path]) is HostTensor
        }
        self._is_whole = all(used.all() for used in self._is_used.values())
        self.inputs = inputs
        if not self._is_whole:
            self.inputs = inputs.changed(self._silenced)
            self.outcome = run(case, self.inputs)
        self._upstream = self.inputs.flowing(outputs) if outputs else {}
        self._start = self._terms(self.outcome)
        self._output_dtypes = [
            output.dtype for path in self._is_used if type(output := outputs[path]) is HostTensor
        ]

    @property
    def has_run(self) -> bool:
        return self.outcome.failure is None and self.outcome.gradients is not None

    @property
    def shows_something(self) -> bool:
        return self._start is not None and (self._is_whole or any(u.any() for u in self._is_used.values()))

    def precision(self, slot: Slot) -> DType:
        return max(self.inputs.tensors[slot.index].dtype, *self._output_dtypes, key=lambda dtype: dtype.eps)

    def gradient(self, slot: Slot) -> np.ndarray:
        """Flat, in double precision. A missing gradient counts as zeros."""
        tensor = (self.outcome.gradients or {}).get(slot.name)
        return np.zeros(slot.size) if tensor is None else tensor.widened().values.reshape(-1)

    def check(self, slot: Slot, suspects: Collection[int] = ()) -> Finding | bool:
        """What is wrong with one input's gradient, or else whether it could be judged.

        The flat positions in `suspects` are sure to be tried.
        """
        gradient, sharp, aligned = self.gradient(slot), [], False
        if gradient.size != slot.size:
            return self._finding(slot, "shape", f"it has {gradient.size} elements, and the input {slot.size}")
        for direction in self._directions(slot, gradient, suspects):
            claimed = _along(gradient, direction.values)
            judged = self._judge(slot, direction.values, claimed, gradient)
            if judged.refuted_by:
                return self._refuted(slot, direction, claimed, judged)
            sharp.append(judged.is_sharp)
            aligned = aligned or (judged.is_sharp and direction.is_aligned)
        return bool(aligned or 2 * sum(sharp) > len(sharp))

    def refutes(self, slot: Slot, position: int, gradient: np.ndarray) -> bool:
        """Whether one element of another runner's gradient is not the slope of this runner."""
        return any(
            self._judge(slot, direction.values, _along(gradient, direction.values), gradient).refuted_by
            for direction in self._of_element(slot, position)
        )

    def _silenced(self, key: int | str, tensor: HostTensor) -> HostTensor:
        used = self._is_used.get(str(key))
        return tensor if used is None else tensor.holding(np.where(used, tensor.values, 0))

    def _terms(self, outcome: Outcome) -> np.ndarray | None:
        terms = [np.zeros(0)]
        for path, used in self._is_used.items():
            output = (outcome.outputs or {}).get(path)
            if type(output) is not HostTensor or output.values.shape != used.shape:
                return None
            terms.append((output.widened().values * self._upstream[path].values.conj()).real[used])
        return np.concatenate(terms)

    def _directions(
        self, slot: Slot, gradient: np.ndarray, suspects: Collection[int]
    ) -> Iterator[_Direction]:
        rng, is_finite = np.random.default_rng([self.inputs.seed, slot.index]), np.isfinite(gradient)
        # A zero gradient times an undefined result is NaN. Beside no such result, NaN is a fault.
        is_tried = is_finite | self._is_whole
        positions = [*suspects, *np.flatnonzero(~is_finite)[:2]]
        if slot.size <= _EACH_ELEMENT_UP_TO:
            positions += range(slot.size)
        else:
            positions += [0, slot.size - 1, int(rng.integers(slot.size))]
        for position in dict.fromkeys(positions):
            if is_tried[position]:
                yield from self._of_element(slot, position)
        if slot.size == 1 or not is_finite.any():
            return

        def random_signs() -> np.ndarray:
            return rng.choice(self._units(slot), slot.size) * rng.choice([-1, 1], slot.size)

        aligned = np.where(gradient == 0, random_signs(), np.nan_to_num(gradient / np.abs(gradient)))
        yield _Direction(self._allowed(slot, aligned * is_finite), "along the signs of the gradient", True)
        for _ in range(_RANDOM_DIRECTIONS if slot.size > _EACH_ELEMENT_UP_TO else 0):
            yield _Direction(self._allowed(slot, random_signs() * is_finite), "along a random direction")

    def _units(self, slot: Slot) -> list[complex]:
        return [1, 1j] if slot.dtype.kind == "complex" else [1]

    def _of_element(self, slot: Slot, position: int) -> Iterator[_Direction]:
        where = [int(axis) for axis in np.unravel_index(position, slot.shape)]
        for unit in self._units(slot):
            values = np.zeros(slot.size, np.result_type(unit, float))
            values[position] = unit
            words = f"at {where}" if unit == 1 else f"in the imaginary part at {where}"
            yield _Direction(self._allowed(slot, values), words)

    def _allowed(self, slot: Slot, direction: np.ndarray) -> np.ndarray:
        """A symmetric matrix stays so: its gradient may be shared in any way between its two halves."""
        values = self.inputs.tensors[slot.index].values
        is_square = slot.ndim > 1 and slot.shape[-1] == slot.shape[-2] > 1
        if not (is_square and np.allclose(values, values.swapaxes(-1, -2).conj(), 1e-5, 0)):
            return direction
        matrices = direction.reshape(slot.shape)
        return ((matrices + matrices.swapaxes(-1, -2).conj()) / 2).reshape(-1)

    def _judge(self, slot: Slot, direction: np.ndarray, claimed: float, gradient: np.ndarray) -> _Judged:
        assert self._start is not None
        precision, length = self.precision(slot), float(np.linalg.norm(direction))
        flowing = max((scale_of(upstream.values) for upstream in self._upstream.values()), default=0) * length
        size = float(np.fmax(abs(claimed), scale_of(gradient) * length))
        slack = slack_of(precision) * np.nan_to_num(size, posinf=0) + 2 * precision.eps * flowing
        line = Line(lambda offset: self._terms_at(slot, offset * direction), self._start, precision.eps)
        likeliest, steps = _steps(precision, self.inputs.tensors[slot.index].values)

        def is_sharp(slope: Slope) -> bool:
            # A gradient whose terms cancel has no size of its own.
            return slope.is_flat or slope.error + slack <= max(_SHARP * size, 1e-8 * flowing)

        for step in likeliest:
            # Code that rounds inside is flat at a small step too, so that takes a large one to confirm.
            if (first := line.slope(step)) and first.is_flat:
                first = line.slope(steps[1])
                if first and not first.is_flat:
                    break
            if first and first.error <= 4 * slack and first.allows(claimed, slack):
                return _Judged(is_sharp(first))
        if not (slopes := line.slopes(steps)):
            return _Judged(False)
        moving = [slope for slope in slopes if not slope.is_flat]
        best = min(moving or slopes, key=lambda slope: slope.error)
        # Only a large step shows the slope of code that rounds inside, so a flat one comes second.
        flat = next((slope for slope in slopes if slope.is_flat), None)
        if flat and moving and best.error > abs(best.value) / 10:
            return _Judged(flat.allows(claimed, slack))
        if best.allows(claimed, slack):
            return _Judged(is_sharp(best))
        if not np.isfinite(claimed) and best.error > abs(best.value) / 10:
            return _Judged(False)  # At a jump or a pole there is no derivative.
        # Where two steps contradict each other, either may be the right one.
        others = [s for s in moving if s.allows(claimed, slack) and not s.allows(best.value, best.error)]
        return _Judged(any(map(is_sharp, others))) if others else _Judged(True, best, slack)

    def _terms_at(self, slot: Slot, offset: np.ndarray) -> np.ndarray | None:
        tensors = list(self.inputs.tensors)
        tensor = tensors[slot.index]
        tensors[slot.index] = tensor.holding(tensor.dtype.round(tensor.values + offset.reshape(slot.shape)))
        # The inputs still want their gradients, since code may take another path if none does.
        return self._terms(
            self._run(self._case, replace(self.inputs, tensors=tensors, upstream=lambda _: {}))
        )

    def _refuted(self, slot: Slot, direction: _Direction, claimed: float, judged: _Judged) -> Finding:
        slope, precision = judged.refuted_by, self.precision(slot)
        assert slope
        error = abs(claimed - slope.value)
        explained = slope.error + max(judged.slack, slack_of(precision) * abs(slope.value))
        is_missing = (self.outcome.gradients or {}).get(slot.name) is None
        function = "first gradients" if self._case.is_second_order else "forward pass"
        finding = self._finding(
            slot,
            "missing" if is_missing else "value" if np.isfinite(claimed) else "nan",
            f"it is not the slope of the {function}, in {precision.name}\n"
            f"  {direction.words}: {self.outcome.runner} {'gives none' if is_missing else f'{claimed:.8g}'}, "
            f"a finite difference {slope.value:.8g}; off by {error:.3g}, where {explained:.3g} is explained",
        )
        relative = error / abs(slope.value) if slope.value and np.isfinite(error) else None
        count = int(np.count_nonzero(direction.values))
        finding.figures = {"shape": list(slot.shape), "differing": count, "by": "finite differences"}
        finding.error = ErrorSize(
            float(np.nan_to_num(error)), relative, count / slot.size, relative, precision.name
        )
        # Between what is explained and what was seen, so that neither side is a close call.
        tolerance = float(np.fmin(np.sqrt(error * explained), 8 * explained))
        finding.proof.probe = Probe(slot, direction.values.reshape(slot.shape), slope.step, tolerance)
        return finding

    def _finding(self, slot: Slot, symptom: str, words: str) -> Finding:
        outcome = self.outcome
        return Finding(
            outcome.blame.wrong,
            "compare backward",
            symptom,
            f"{label(slot.name, True)} ({slot.dtype.name} {list(slot.shape)}): {words}",
            runner=outcome.runner,
            role=outcome.role,
            tensor=slot.name,
            gradient=True,
            proof=Proof(self._case, self.inputs, outcome, outcome),
        )


def _along(gradient: np.ndarray, direction: np.ndarray) -> float:
    moved = direction != 0
    return float(np.vdot(gradient[moved], direction[moved]).real)


def _steps(precision: DType, values: np.ndarray) -> tuple[list[float], list[float]]:
    """The likeliest steps, and all: powers of two, from an eighth of the values' size down.

    The first suits smooth code. The second is small enough to miss the kinks of a large tensor.
    """
    unit = 2.0 ** round(np.log2(scale_of(values) or 1))
    digits = round(-np.log2(precision.eps))
    steps = [unit * 2.0**-exponent for exponent in range(3, 3 * digits // 4 + 1, 2)]
    return [steps[digits // 7], steps[2 * len(steps) // 3]], steps
