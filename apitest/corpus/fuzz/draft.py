"""A program that is being written. Each call is run by its reference as it is added."""

from collections.abc import Callable
from typing import Any

import torch

from apitest.cases.binder import Binder
from apitest.cases.catalog import Catalog
from apitest.cases.step import Operand, Plain, Step
from apitest.cases.values import Path, Values, items_of, map_items
from apitest.config.call import Call, TensorSpec
from apitest.config.objects import objects_in
from apitest.config.operators import SETITEM
from apitest.config.program import Ref, Statement, refs_in
from apitest.corpus.spellings import fits_in_place
from apitest.inputs.generate import InputSource
from apitest.programs.objects import lone_step
from apitest.runners.reference import ReferenceRunner

_MOST_ELEMENTS = 1 << 14
_LARGEST_VALUE = 1e6


class Draft:
    def __init__(self, catalog: Catalog, runner: ReferenceRunner, seed: int) -> None:
        self._catalog, self._runner, self._seed = catalog, runner, seed
        self._binder, self._values = Binder(catalog), Values()
        self.statements: list[Statement] = []
        self.calls: dict[str, Call] = {}
        self.tensors: dict[str, TensorSpec] = {}
        """Inputs, and the results that are one tensor."""
        self.unused: list[str] = []
        """The results that no later call takes."""
        self.returned: list[str] = []
        """Results that are to be returned even if they are used."""
        self.effects: set[str] = set()
        """The calls that write to a tensor and give nothing."""
        self.reserved: set[str] = set()
        self.has_writes = False
        self._most = _MOST_ELEMENTS
        self._overwritten: str | None = None
        """By the last call."""

    def items(self, name: str) -> int:
        """How many tensors a result holds, if it is a list of them."""
        form = self._binder.forms[name]
        return len(form) if type(form) in (list, tuple) and all(type(f) is Operand for f in form) else 0

    def add(
        self, call: Call, may_be_constant: bool = False, is_allowed: Callable[[], bool] = lambda: True
    ) -> Ref | None:
        """None if it is invalid or tells little. Each `TensorSpec` in it becomes a new input.

        `is_allowed` is asked last, so it may be slow.
        """
        inputs: list[Statement] = []

        def named(leaf: Any) -> Any:
            if type(leaf) is not TensorSpec:
                return leaf
            inputs.append(Statement(self._free_name("x", len(inputs)), leaf))
            self._binder.forms[inputs[-1].name] = Operand(Ref(inputs[-1].name), leaf)
            return Ref(inputs[-1].name)

        statement = Statement(self._free_name("v"), call.map(named))
        if not self._run(statement, is_choosy=True, may_be_constant=may_be_constant) or not is_allowed():
            for unneeded in (*inputs, statement):
                self._values.pop(unneeded.name, None)
            return None
        for kept in (*inputs, statement):
            self._keep(kept)
        if self._overwritten and statement.name not in self.effects:
            # In a graph an in-place API leaves its argument as it was, and Paddle warns of that.
            self.tensors.pop(self._overwritten, None)
        return Ref(statement.name)

    def repeat(self, statement: Statement) -> bool:
        """Takes over a statement of another program, if it is valid here."""
        if type(statement.value) is TensorSpec:
            self._binder.forms[statement.name] = Operand(Ref(statement.name), statement.value)
        elif not self._run(statement, is_choosy=False):
            return False
        self._keep(statement)
        return True

    def remove_constant(self) -> None:
        """Takes back the last call, which took no tensor."""
        name = self.statements.pop().name
        del self.calls[name], self.tensors[name]
        self.unused.remove(name)

    def _free_name(self, letter: str, ahead: int = 0) -> str:
        number = len(self.statements) + ahead
        while f"{letter}{number}" in self.reserved:
            letter += "_"
        return f"{letter}{number}"

    def _keep(self, statement: Statement) -> None:
        self.statements.append(statement)
        self.reserved.add(statement.name)
        if type(form := self._binder.forms[statement.name]) is Operand:
            self.tensors[statement.name] = form.spec
            self._most = max(self._most, form.spec.size)
        if type(call := statement.value) is Call:
            self.calls[statement.name] = call
            if call.api == SETITEM:
                self.effects.add(statement.name)
                self.tensors.pop(statement.name, None)
                self.returned += [ref.name for ref in refs_in(call.args[:1])]
            used = {ref.name for ref in refs_in(call)}
            self.unused = [*(name for name in self.unused if name not in used), statement.name]

    def _run(self, statement: Statement, is_choosy: bool, may_be_constant: bool = False) -> bool:
        assert type(statement.value) is Call
        name = statement.name
        try:
            if not (step := self._step_for(name, statement.value)):
                return True
            if is_choosy and any(slot.size > self._most for slot in step.slots):
                return False
            result = self._runner.apply(step, self._operands(step), self._values)
            form = map_items(lambda path, item: self._form_of(name, path, item), result)
        except Exception:
            return False
        if (
            step.target
            and type(form) is Operand
            and not fits_in_place(step.api.name, step.target.spec, form.spec)
        ):
            return False
        if is_choosy and not self._tells_something(result, may_be_constant):
            return False
        self._values[name], self._binder.forms[name] = result, form
        self._overwritten = step.operands[step.target.index].name if step.target else None
        self.has_writes |= step.target is not None
        return True

    def _step_for(self, name: str, call: Call) -> Step | None:
        if not objects_in(call):
            return self._binder.bind(name, call)
        # Only the form of the result matters here, so a call with objects runs on inputs of its own.
        call = call.map(self._binder.described).map(lambda leaf: leaf.spec if type(leaf) is Operand else leaf)
        step = lone_step(call, self._catalog)
        for ref in step.operands:
            self._values.pop(ref.name, None)
        return step

    def _operands(self, step: Step) -> list[Any]:
        """An input is drawn from the domain of the first call that takes it."""
        values, refs = self._values, step.operands
        if undrawn := [slot for slot in step.slots if refs[slot.index].name not in values]:
            source = InputSource(step.slots, step.args, self._seed + len(self.statements), False, None)
            drawn = source.draw_beside(
                undrawn, lambda s: self._runner.download(values.at(refs[s.index])).values
            )
            for slot, tensor in zip(undrawn, drawn):
                values[refs[slot.index].name] = self._runner.to_torch(tensor)
        return [values.at(ref) for ref in refs]

    def _form_of(self, name: str, path: Path, item: Any) -> Any:
        if not torch.is_tensor(item):
            return Plain(Ref(name, path), item)
        return Operand(Ref(name, path), TensorSpec(tuple(item.shape), self._runner.dtype_of(item).name))

    def _tells_something(self, result: Any, may_be_constant: bool) -> bool:
        """Whether a wrong value before or after it would show: it is tensors of varied, moderate numbers."""
        items = [item for _, item in items_of(result)]
        if not items or not all(torch.is_tensor(item) and 0 < item.numel() <= self._most for item in items):
            return False
        values = self._runner.download(items[0]).values
        values = abs(values) if values.dtype.kind == "c" else values
        least, most = float(values.min()), float(values.max())
        is_varied = least != most or may_be_constant or (values.size == 1 and most != 0)
        return is_varied and least > -_LARGEST_VALUE and most < _LARGEST_VALUE
