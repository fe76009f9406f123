"""Trace the elements of a value back to the inputs, through calls that only move or cast them.

No list names those calls. Each is run on numbered elements, and must put the numbers where it put the values.
"""

from collections.abc import Iterator

import numpy as np

from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.config.program import Ref
from apitest.core.tensors import HostTensor
from apitest.programs.first_run import FirstRun

COMPUTED = -1
_FARTHEST = 12
_BITS = 40
"""An origin is an input's number, shifted by this, plus a flat position. float64 must hold it exactly."""


class Origins:
    def __init__(self, run: FirstRun) -> None:
        self._run, self._names = run, list(run.inputs)
        self._numbers = {name: number for number, name in enumerate(self._names)}

    def of(self, ref: Ref) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Each input that `ref` holds elements of, with their flat positions in it and in `ref`."""
        origins = self._trace(ref, _FARTHEST, {})
        if origins is None:
            return
        origins = origins.reshape(-1)
        for number in np.unique(origins[origins != COMPUTED] >> _BITS):
            here = np.flatnonzero(origins >> _BITS == number)
            yield self._names[number], origins[here] & ((1 << _BITS) - 1), here

    def _trace(self, ref: Ref, reach: int, known: dict[Ref, np.ndarray | None]) -> np.ndarray | None:
        run = self._run
        if ref.name in run.inputs:
            values = run.inputs[ref.name].values
            return (np.arange(values.size) + (self._numbers[ref.name] << _BITS)).reshape(values.shape)
        if ref not in known:
            step = run.steps[ref.name]
            may_move = reach and step.spec.exact and not any(map(step.is_written, step.slots))
            known[ref] = self._through(step, ref, reach - 1, known) if may_move else None
        return known[ref]

    def _through(
        self, step: Step, ref: Ref, reach: int, known: dict[Ref, np.ndarray | None]
    ) -> np.ndarray | None:
        run, result = self._run, self._run.host(ref)
        data = [slot for slot in step.slots if slot.domain.smooth and not slot.domain.plain]
        traced = {slot.index: self._trace(step.operands[slot.index], reach, known) for slot in data}
        if result.sparse or all(origins is None for origins in traced.values()):
            return None
        operands = {slot.index: run.host(step.operands[slot.index]) for slot in data}
        first = operands[data[0].index]
        if first.dtype is not result.dtype:
            is_cast = first.values.shape == result.values.shape and np.allclose(
                first.values.astype(result.values.dtype), result.values, result.dtype.eps, equal_nan=True
            )
            return traced[data[0].index] if is_cast else None
        # The operands' elements are numbered in one row.
        tensors, start = [run.values.at(operand) for operand in step.operands], 0
        for index, operand in operands.items():
            numbers = np.arange(start, start := start + operand.values.size, dtype=float)
            tensors[index] = run.runner.constant(HostTensor.of(numbers.reshape(operand.values.shape)))
        try:
            moved = Values({ref.name: run.call(step, tensors)}).at(ref)
            taken = run.runner.download(moved).values.astype(np.int64)
            row = np.concatenate([operand.values.reshape(-1) for operand in operands.values()])
            if not np.array_equal(row[taken], result.values, equal_nan=result.dtype.inexact):
                return None
        except Exception:
            return None
        origins = [
            np.full(operands[index].values.size, COMPUTED) if found is None else found.reshape(-1)
            for index, found in traced.items()
        ]
        return np.concatenate(origins)[taken]
