"""Run a program call by call, before it is checked, to learn the form of each value."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from apitest.cases.binder import Binder, NotATensor
from apitest.cases.case import Enter
from apitest.cases.catalog import Catalog
from apitest.cases.step import Operand, Plain, Step
from apitest.cases.values import Path, Values, items_of, map_items
from apitest.config.call import TensorSpec
from apitest.config.parser import ParseError
from apitest.config.program import Program, Ref
from apitest.core.roles import Progress
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.programs.flow import Flow
from apitest.programs.memory import SharedMemory

if TYPE_CHECKING:
    from apitest.runners.dygraph import DygraphRunner
    from apitest.runners.eager import EagerRunner

FirstRunner: TypeAlias = "DygraphRunner | EagerRunner"


class FirstRun:
    """Inputs may be changed between calls. `repeat` then brings the values that follow up to date."""

    def __init__(
        self,
        program: Program,
        catalog: Catalog,
        runner: FirstRunner,
        inputs: dict[str, HostTensor],
        report: Enter,
    ) -> None:
        self.runner, self.inputs, self._report = runner, inputs, report
        self.calls, self.specs = program.calls(), program.inputs()
        self._columns = {statement.name: statement.column for statement in program.statements}
        self.binder, self.values = Binder(catalog), Values()
        self.binder.forms |= {name: Operand(Ref(name), spec) for name, spec in self.specs.items()}
        self.steps: dict[str, Step] = {}
        self.errors: dict[str, Exception] = {}
        self.calls_made = 0
        self._flow = Flow(self.calls)
        self._memory = SharedMemory(self.values, self.specs)
        self._host: dict[Ref, HostTensor] = {}
        self._written: set[str] = set()
        """The calls that have written to memory, and the values that they changed."""
        self._last_write = -1
        """The position of the last of those calls."""
        self._upload(inputs)
        runner.seed(Inputs([], None, 0))

    def _upload(self, names: Iterable[str]) -> None:
        for name in names:
            self.values[name] = self.runner.upload(self.inputs[name], Slot(0, self.specs[name]), False)
            self._host[Ref(name)] = self.inputs[name]

    def host(self, ref: Ref) -> HostTensor:
        if ref not in self._host:
            self._host[ref] = self.runner.download(self.values.at(ref))
        return self._host[ref]

    def results_of(self, name: str) -> list[Ref]:
        """The tensors that a call gave."""
        return [Ref(name, path) for path, item in items_of(self.values[name]) if self.runner.is_tensor(item)]

    def bind(self, name: str) -> Step | None:
        try:
            step = self.binder.bind(name, self.calls[name])
        except NotATensor as error:
            raise ParseError(str(error), self._columns[name]) from None
        if step:
            self.steps[name] = step
        return step

    def call(self, step: Step, tensors: list[Any]) -> Any:
        self.calls_made += 1
        self._report(self.runner.progress(f"{self.runner.name} forward", step.name))
        try:
            with self.runner.autocast():
                return self.runner.apply(step, tensors, self.values)
        finally:
            self._report(Progress("inputs"))

    def run(self, step: Step) -> bool:
        """Whether the call ran. If not, `errors` has what it raised."""
        name, written = step.name, [slot for slot in step.slots if step.is_written(slot)]
        self.errors.pop(name, None)
        if written:
            self._last_write = max(self._last_write, self._flow.position[name])
        try:
            result = self.call(step, [self.values.at(ref) for ref in step.operands])
        except Exception as error:
            self.errors[name] = error.with_traceback(None)
            return False
        self._memory.note(step, result)
        self.values[name] = result
        step.result_paths = [ref.path for ref in self.results_of(name)]
        changed = {name, *[step.operands[slot.index].name for slot in written]}
        changed.update(overlap.ref.name for overlaps in step.overlaps.values() for overlap in overlaps)
        if written:
            self._written |= changed
        for other in changed:
            self._describe(other)
        return True

    def _describe(self, name: str) -> None:
        def form(path: Path, item: Any) -> Any:
            ref = Ref(name, path)
            self._host.pop(ref, None)
            if not self.runner.is_tensor(item):
                return Plain(ref, item)
            spec = TensorSpec(tuple(item.shape), self.runner.dtype_of(item).name)
            stopped = name in self.specs and self.specs[name].stop_gradient
            return Operand(ref, TensorSpec(spec.shape, spec.dtype, stop_gradient=True) if stopped else spec)

        self.binder.forms[name] = map_items(form, self.values[name])

    def repeat(self, changed: Iterable[str], before: str) -> list[str] | None:
        """Runs again what depends on the `changed` inputs, up to a call. None if one now raises."""
        inputs = set(changed)
        stale = self._flow.downstream(inputs, before)
        needed = inputs.union(stale, *(self._flow.uses[name] for name in stale))
        # A write cannot be undone, so where one is in the way the program starts again.
        if self._last_write >= self._flow.position[before] or not needed.isdisjoint(self._written):
            inputs, stale = set(self.inputs), list(self.calls)[: self._flow.position[before]]
            self._written, self._last_write = set(), -1
        self._upload(inputs)
        repeated = []
        for name in stale:
            if step := self.bind(name):
                if not self.run(step):
                    self._last_write = len(self.calls)  # The calls after it are out of date too.
                    return None
                repeated.append(name)
        return repeated

    def upstream_inputs(self, refs: Iterable[Ref]) -> list[str]:
        """The inputs that some values depend on, in the program's order."""
        upstream = self._flow.upstream(ref.name for ref in refs)
        return [name for name in self.inputs if name in upstream]

    def set_input(self, name: str, values: np.ndarray) -> None:
        tensor = self.inputs[name]
        self.inputs[name] = tensor.holding(tensor.dtype.round(values).reshape(tensor.values.shape))
