"""One call made ready to run: its API found, its arguments named, its tensors given domains."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from apitest.cases.objects import domain_of_own
from apitest.config.call import Call, Instance, TensorSpec, find, map_leaves
from apitest.config.objects import OWN, class_of
from apitest.config.program import Ref
from apitest.inputs import domains
from apitest.inputs.draw import Slot
from apitest.specs.registry import Spec
from apitest.specs.signature import Signature

_DOMAIN_BY_NAME = {"axis": domains.axis, "dim": domains.axis, "shape": domains.sizes}
"""For integer tensors, where a declaration names no domain."""
_NEVER_AN_INPUT = ("name", "out")


@dataclass(frozen=True)
class Api:
    name: str
    function: Callable[..., Any] | None
    """None for an API that only has a declaration, as a custom kernel has."""
    spec: Spec
    signature: Signature

    @cached_property
    def method(self) -> str | None:
        owner, _, name = self.name.rpartition(".")
        return name if owner == "paddle.Tensor" else None

    @cached_property
    def is_of_an_object(self) -> bool:
        """Whether it is a method, with the object as its first argument."""
        return class_of(self.name) is not None

    @cached_property
    def differentiates(self) -> bool:
        """Whether its result is made of gradients, and so depends on which inputs want one."""
        return self.name.startswith(("paddle.autograd.", "paddle.nn.utils.clip_grad"))

    @cached_property
    def in_place(self) -> bool:
        """Whether its result is the new value of its first argument."""
        name = self.name.rpartition(".")[2]
        if self.is_of_an_object:
            return False
        if name.startswith("__"):
            return name == "__setitem__" or (
                name.startswith("__i") and name[3:-2] not in ("nt", "ndex", "nvert")
            )
        return name.endswith("_") and not self.spec.mutates


@dataclass(frozen=True, slots=True)
class Operand:
    """A tensor of the program, as the argument of a call."""

    ref: Ref
    spec: TensorSpec


@dataclass(frozen=True, slots=True)
class Plain:
    """A computed value that is not a tensor, such as a size."""

    ref: Ref
    value: Any
    """What it was when the program was first run."""


class Overlap(NamedTuple):
    """Another value that lies in the memory of a tensor."""

    ref: Ref
    theirs: Any = None
    """Its flat positions that do; None where it is the very same tensor."""
    ours: Any = None
    """The tensor's flat position for each of those."""


class Step:
    def __init__(self, name: str, call: Call, api: Api) -> None:
        """In `call`, a tensor is an `Operand`, or the `TensorSpec` of an input that no other call uses."""
        self.name, self.api, self.spec, self._given = name, api, api.spec, call
        self.slots: list[Slot] = []
        self.operands: list[Ref] = []
        """The value behind each slot."""
        self.plain: list[Plain] = []
        self.call = call.map(self._slot_for)
        """The call with `Slot`s for its tensors."""
        known = self.call.map(_first_value) if self.plain else self.call
        given = (known.args, known.kwargs)
        self.passed = api.signature.bind(*(self.spec.rebind(*given) if self.spec.rebind else given))
        """The arguments by name."""
        self.receiver: Instance | None = known.args[0] if api.is_of_an_object else None
        self.has_objects = bool(self.receiver)
        self.arguments = self._with_those_of_the_receiver() if self.receiver else self.passed
        """For a method, also those of its object's constructor, and a layer's `training`."""
        self.args = self.spec.namespace_of(self.arguments)
        self.mutated = self.spec.mutated_on(self.args)
        self._describe_slots(self.spec, self.arguments)
        if self.receiver and self.receiver.made.own:
            self._describe_own(self.receiver)
        if self.receiver and "self" in self.spec.constants:
            for slot in find(Slot, self.receiver):
                slot.differentiable = False
        self.target = self._target()
        """The tensor that the call overwrites with its result."""
        self.overlaps: dict[int, list[Overlap]] = {}
        """For each slot that it writes, the other values that the write reaches."""
        self.storage: Ref | None = None
        """The tensor behind its first operand, if that is a view and the API reads past it."""
        self.result_paths: list[tuple[int, ...]] = []
        """Where the tensors are in its result."""
        self.rounds_to: dict[tuple[int, ...], Any] = {}
        """By path, the dtype of each result that carries a rounding error on to later calls."""

    @property
    def is_random(self) -> bool:
        return self.spec.is_random_on(self.args)

    @property
    def has_own_seed(self) -> bool:
        """A call that names its own seed ignores `paddle.seed`."""
        seed = self.arguments.get("seed")
        return type(seed) is int and seed > 0

    @property
    def has_no_defined_values(self) -> bool:
        return self.spec.uninitialised or bool(self.spec.undefined and self.spec.undefined(self.args))

    @property
    def has_many_answers(self) -> bool:
        return self.spec.takes_got and (not self.spec.got_is_only_for_draws or self.is_random)

    def is_written(self, slot: Slot) -> bool:
        return slot is self.target or slot.param in self.mutated or slot.param == "out"

    def with_arguments(self, changes: dict[str, Any]) -> "Step":
        """The same call and tensors, with other values for some plain arguments."""
        changed = copy.copy(self)
        passed = {name: value for name, value in changes.items() if not self.receiver or name in self.passed}
        changed.call = _with_arguments(self.call, self.api.signature, passed)
        if self.receiver and (others := {name: changes[name] for name in changes.keys() - passed.keys()}):
            made = replace(self.receiver.made, layer=None, traced_layer=None)
            receiver = _with_arguments(replace(self.call.args[0], made=made), made.api.signature, others)
            changed.call = replace(changed.call, args=(receiver, *changed.call.args[1:]))
            changed.receiver = passed["self"] = _with_arguments(self.receiver, made.api.signature, others)
        changed.passed, changed.arguments = self.passed | passed, self.arguments | changes
        return changed

    def alone(self) -> Call:
        """As a line of its own would write it."""
        return self.call.map(lambda leaf: leaf.spec if type(leaf) is Slot else _first_value(leaf))

    def with_plain(self, value_of: Callable[[Ref], Any]) -> "Step":
        """With its `Plain` arguments written out, as they are in one run."""
        call = self._given.map(lambda leaf: value_of(leaf.ref) if type(leaf) is Plain else leaf)
        return Step(self.name, call, self.api)

    def _slot_for(self, leaf: Any) -> Any:
        kind = type(leaf)
        if kind is Plain:
            self.plain.append(leaf)
        if kind is not TensorSpec and kind is not Operand:
            return leaf
        index = len(self.slots)
        self.slots.append(Slot(index, leaf if kind is TensorSpec else leaf.spec))
        self.operands.append(Ref(str(index)) if kind is TensorSpec else leaf.ref)
        return self.slots[-1]

    def _with_those_of_the_receiver(self) -> dict[str, Any]:
        """A name that the method has too is given as `self.name`."""
        assert self.receiver
        made = self.receiver.made
        arguments = {name: value for name, value in self.passed.items() if value is not self.receiver}
        for name, value in made.arguments_of(self.receiver).items():
            arguments[OWN + name if name in arguments else name] = value
        if made.is_layer:
            arguments.setdefault("training", self.receiver.training is not False)
        return arguments

    def _describe_slots(self, spec: Spec, arguments: dict[str, Any], owner: str = "") -> None:
        """`owner` names the argument that holds an object, whose constructor has `spec` and `arguments`."""
        state = () if callable(spec.mutates) else spec.mutates
        args = SimpleNamespace(**arguments) if owner else None
        for param, argument in arguments.items():
            kind = type(argument)
            if kind is Slot:
                slots = [argument]
            elif kind in (list, tuple, slice, dict, Instance):
                slots = self._slots_outside_objects(argument, owner + param)
            else:
                continue
            name = param.removeprefix(OWN)
            for position, slot in enumerate(slots):
                slot.param, slot.position, slot.args = owner + param, None if kind is Slot else position, args
                default = None if slot.dtype.inexact else _DOMAIN_BY_NAME.get(name)
                slot.domain = spec.domains.get(name) or default or domains.ordinary
                slot.differentiable = (
                    slot.dtype.inexact
                    and not slot.spec.stop_gradient
                    and slot.dtype.itemsize > 1
                    and not slot.domain.plain
                    and name not in (*spec.constants, *state, *_NEVER_AN_INPUT)
                )

    def _slots_outside_objects(self, argument: Any, param: str) -> list[Slot]:
        """Those inside an object are described by the declaration of its class."""
        leaves: list[Any] = []
        map_leaves(leaves.append, argument, False)
        for number, inner in enumerate([leaf for leaf in leaves if type(leaf) is Instance]):
            self.has_objects = True
            owner = f"{param}." if inner is argument else f"{param}[{number}]."
            self._describe_slots(inner.made.api.spec, inner.made.arguments_of(inner), owner)
        return [leaf for leaf in leaves if type(leaf) is Slot]

    def _describe_own(self, layer: Instance) -> None:
        for name, owned in layer.made.own.items():
            slot = self.passed[OWN + name]
            slot.domain, slot.is_of_a_layer = domain_of_own(layer, name), True
            if owned.is_buffer:
                slot.differentiable = False
                self.mutated = (*self.mutated, slot.param)

    def _target(self) -> Slot | None:
        if type(out := self.arguments.get("out")) is Slot:
            return out
        if not (self.api.in_place or self.arguments.get("inplace") is True):
            return None
        # where_ alone writes to its second argument.
        target = next((value for name, value in self.arguments.items() if name != "condition"), None)
        return target if type(target) is Slot else None


def _with_arguments(call: Any, signature: Signature, changes: dict[str, Any]) -> Any:
    given = signature.positional[: len(call.args)]
    args = [changes.get(name, value) for name, value in zip(given, call.args)]
    kwargs = {key: value for key, value in call.kwargs.items() if signature.parameter_for(key) not in changes}
    kwargs |= {name: value for name, value in changes.items() if name not in given}
    return replace(call, args=(*args, *call.args[len(given) :]), kwargs=kwargs)


def _first_value(leaf: Any) -> Any:
    return leaf.value if type(leaf) is Plain else leaf
