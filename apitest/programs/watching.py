"""Fit a program's inputs, and show each call to an onlooker before it is made."""

from collections.abc import Callable
from itertools import takewhile
from types import SimpleNamespace
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.cases.catalog import Catalog
from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.config.parser import parse
from apitest.config.program import Program, Ref
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import InputSource
from apitest.programs.prepare import holding, prepare
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings


def prepare_watched(config: str, catalog: Catalog, settings: Settings, watch: Callable[[Case], None]) -> Case:
    """`watch` is given a case that ends with the next call, and holds the inputs as they are by then."""
    program = parse(config)
    runner = _WatchedRunner(program, settings, watch)
    with np.errstate(all="ignore"):
        return prepare(program, catalog, runner, settings.seed, settings.backward, _ignore)


def _ignore(progress: object) -> None:
    pass


class _WatchedRunner(DygraphRunner):
    def __init__(self, program: Program, settings: Settings, watch: Callable[[Case], None]) -> None:
        super().__init__(settings.device, settings.amp)
        self._program, self._watch = program, watch
        self._steps: dict[str, Step] = {}
        self._uploaded: dict[int, HostTensor] = {}
        """By the id of the Paddle tensor, which a call may since have overwritten."""

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        uploaded = super().upload(tensor, slot, needs_gradient)
        self._uploaded[id(uploaded)] = tensor
        return uploaded

    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        self._steps[step.name] = step
        steps = [*takewhile(lambda earlier: earlier is not step, self._steps.values()), step]
        slots = []
        for index, (name, spec) in enumerate(self._program.inputs().items()):
            slots.append(slot := Slot(index, spec))
            slot.param, slot.differentiable = name, False
            slot.domain = holding(self._uploaded[id(values[name])])
        refs = [Ref(slot.param) for slot in slots]
        source = InputSource(slots, SimpleNamespace(), 0, False, None)
        self._watch(
            Case(self._program, steps, slots, refs, Ref(step.name), source, _ignore, is_cut_short=True)
        )
        return super().apply(step, tensors, values)
