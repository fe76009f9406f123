"""Draw the inputs of one case: its tensors, and the gradients that flow into its outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from apitest.config.call import TensorSpec, map_leaves
from apitest.core.dtypes import DType
from apitest.core.outcome import Output
from apitest.core.pattern import Pattern
from apitest.core.strides import column_major
from apitest.core.tensors import HostTensor, same_bits
from apitest.core.verdict import INVALID
from apitest.inputs.draw import Draw, Limits, Slot
from apitest.inputs.invalid import Planted, invalid_profiles
from apitest.inputs.profiles import PROFILES, SCALABLE

ORDINARY = "ordinary"
Upstream = Callable[[dict[str, Output]], dict[str, HostTensor]]
"""Given a runner's outputs, the gradient to send into each float one, by path."""
AdjustUpstream = Callable[[SimpleNamespace, list[np.ndarray], list[np.ndarray]], list[np.ndarray]]


@dataclass(slots=True)
class Inputs:
    tensors: list[HostTensor]
    """One for each of the case's slots."""
    upstream: Upstream | None
    """None when backward is off."""
    seed: int
    """For the framework's own generator."""
    profile: str = ORDINARY
    pattern: Pattern | None = None
    """None for the full backward pass."""
    repeats_backward: bool = False
    """Whether to keep the graph, run backward again, and tell if that gives the same."""
    generator: Any = None
    """A state of that generator to go on from, in place of the seed."""
    precision: DType | None = None
    """In a longer program, each call's float results are widened to at least this."""
    disturb: Callable[[np.ndarray, DType], np.ndarray] | None = None
    """In a longer program, gives the factors by which to multiply a result that was rounded to a dtype."""
    rounds_between_calls: bool = False
    """With `precision`: each result, and its gradient, is still rounded to its own dtype on the way."""
    inside_calls: Callable[[np.ndarray, DType], None] | None = None
    """For a reference: changes in place a flat float64 copy of each result that an op rounded to a dtype."""

    def wants_gradient(self, slot: Slot) -> bool:
        return (
            slot.differentiable
            and self.upstream is not None
            and (self.pattern is None or self.pattern.wants(slot.name))
        )

    def flowing(self, outputs: dict[str, Output]) -> dict[str, HostTensor]:
        """The gradient that flows into each output that is used."""
        gradients = self.upstream(outputs) if self.upstream else {}
        if self.pattern is None:
            return gradients
        return {path: gradient for path, gradient in gradients.items() if self.pattern.uses(path)}

    def at_least_single(self) -> "Inputs":
        return self.changed(lambda _, tensor: tensor.at_least_single())

    def changed(self, change: Callable[[int | str, HostTensor], HostTensor]) -> "Inputs":
        """With `change` applied to each tensor by slot index, and to each upstream gradient by path."""
        upstream = self.upstream

        def changed_upstream(outputs: dict[str, Output]) -> dict[str, HostTensor]:
            assert upstream
            return {path: change(path, gradient) for path, gradient in upstream(outputs).items()}

        tensors = [change(index, tensor) for index, tensor in enumerate(self.tensors)]
        return replace(self, tensors=tensors, upstream=changed_upstream if upstream else None)


class InputSource:
    """The same seed gives the same values, on any worker."""

    def __init__(
        self,
        slots: list[Slot],
        args: SimpleNamespace,
        seed: int,
        backward: bool,
        adjust: AdjustUpstream | None,
    ) -> None:
        self._slots, self._args, self._seed = slots, args, seed
        self._backward, self._adjust = backward, adjust
        self._rng = np.random.Generator(np.random.SFC64(seed))
        self._values: dict[int, np.ndarray] = {}
        self._own_edge: str | None = None
        self._given: Callable[[Slot], np.ndarray | None] | None = None

    def reseeded(self, step: int) -> "InputSource":
        return InputSource(self._slots, self._args, self._seed + step, self._backward, self._adjust)

    def extended(self, slots: list[Slot]) -> "InputSource":
        """With more slots, and another seed: its upstream gradients must not repeat this source's."""
        return InputSource([*self._slots, *slots], self._args, self._seed + 2**32, self._backward, None)

    def edge_profiles(self) -> list[str]:
        shared = [name for name, profile in PROFILES.items() if profile.choose(self._slots, self._args)]
        own = [name for slot in self._slots for name in slot.domain.own_edges if name not in PROFILES]
        return shared + list(dict.fromkeys(own))

    def scalable_slots(self) -> list[Slot]:
        return SCALABLE.choose(self._slots, self._args)

    def limits(self) -> dict[Slot, Limits]:
        """None are given for a call with an empty tensor, which may have no need to look at its indices."""
        if not all(slot.size for slot in self._slots):
            return {}
        found = {
            slot: slot.domain.limits(self._request(slot))
            for slot in self._slots
            if slot.domain.limits and slot.dtype.kind == "int"
        }
        return {slot: limits for slot, limits in found.items() if limits}

    def invalid_profiles(self) -> dict[str, Planted]:
        self.draw()
        return invalid_profiles(self.limits())

    def draw(self, profile: str = ORDINARY) -> Inputs:
        source = self
        if profile != ORDINARY:
            source = self.reseeded(0)
            source._own_edge = profile
        values = [source._drawn(slot) for slot in self._slots]
        if profile in PROFILES:
            for slot in PROFILES[profile].choose(self._slots, self._args):
                flat = values[slot.index].flatten()
                PROFILES[profile].change(flat, source._request(slot))
                values[slot.index] = slot.dtype.round(flat).reshape(slot.shape)
        elif profile.startswith(INVALID):
            planted = invalid_profiles(source.limits())[profile]
            values[planted.slot.index] = values[planted.slot.index].copy()
            values[planted.slot.index].flat[planted.place] = planted.value
        tensors = [source._laid_out(slot, values[slot.index]) for slot in self._slots]
        return Inputs(tensors, source._upstream() if self._backward else None, self._seed % 2**31, profile)

    def draw_beside(self, slots: list[Slot], given: Callable[[Slot], np.ndarray]) -> list[HostTensor]:
        """Values for some operands of a call in a longer program. `given` has those of the others."""
        self._given = lambda slot: None if slot in slots else given(slot)
        return [self._laid_out(slot, self._drawn(slot)) for slot in slots]

    def _request(self, slot: Slot) -> Draw:
        return Draw(
            slot, self._rng, slot.args or self._args, self._with_values, in_program=self._given is not None
        )

    def _with_values(self, argument: Any) -> Any:
        return map_leaves(lambda leaf: self._drawn(leaf) if type(leaf) is Slot else leaf, argument)

    def _drawn(self, slot: Slot) -> np.ndarray:
        if self._given and (given := self._given(slot)) is not None:
            return given
        if slot.index not in self._values:
            draw = slot.domain.own_edges.get(self._own_edge or "", slot.domain.draw)
            values = slot.dtype.round(draw(self._request(slot)) if slot.size else np.empty(slot.shape))
            if values.shape != slot.shape:
                fits = values.size == slot.size
                values = values.reshape(slot.shape) if fits else np.broadcast_to(values, slot.shape)
            plain = values.flags.c_contiguous and values.flags.writeable
            self._values[slot.index] = values if plain else values.copy()
        return self._values[slot.index]

    def _laid_out(self, slot: Slot, values: np.ndarray) -> HostTensor:
        tensor = HostTensor(values, slot.dtype)
        if slot.domain.sparse:
            tensor.sparse = slot.domain.sparse(self._request(slot))
        elif strides := strides_of(slot):
            tensor.strides = strides
            tensor.values = tensor.values_in_memory()
        return tensor

    def _upstream(self) -> Upstream:
        drawn: dict[tuple[Any, ...], dict[str, HostTensor]] = {}

        def upstream(outputs: dict[str, Output]) -> dict[str, HostTensor]:
            tensors = {path: out for path, out in outputs.items() if type(out) is HostTensor}
            floats = {path: out for path, out in tensors.items() if out.dtype.inexact and not out.python}
            key = tuple([(path, output.values.shape) for path, output in floats.items()])
            if key not in drawn:
                gradients = [self._gradient_for(output) for output in floats.values()]
                if self._adjust:
                    gradients = self._adjust(
                        self._args, [output.values for output in floats.values()], gradients
                    )
                drawn[key] = {
                    path: HostTensor(output.dtype.round(gradient), output.dtype)
                    for (path, output), gradient in zip(floats.items(), gradients)
                }
            return drawn[key]

        return upstream

    def _gradient_for(self, output: HostTensor) -> np.ndarray:
        # Never near zero, so that every element counts, and seven in eight positive, so that a long
        # sum outgrows a half-precision accumulator; scaled so that it does not outgrow float16 itself.
        size = output.values.size
        scale = 2.0 ** -min((size >> 14).bit_length(), 10) if output.dtype.name == "float16" else 1.0

        def shape_values(uniform: np.ndarray) -> np.ndarray:
            uniform -= 0.125
            uniform *= 2.3 * scale
            uniform += np.copysign(np.float32(0.5 * scale), uniform)
            return uniform

        return self._request(Slot(0, TensorSpec(output.values.shape, output.dtype.name))).spread(shape_values)


def strides_of(slot: Slot) -> tuple[int, ...] | None:
    """None where the line asks for no layout."""
    if slot.size and slot.ndim and (slot.spec.strides or not slot.spec.contiguous):
        return slot.spec.strides or scattered_strides(slot.shape)
    return None


def scattered_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Column-major with gaps, so that even a vector is not contiguous."""
    return column_major(shape, step=2)


def same_values(one: Inputs, other: Inputs) -> bool:
    return all(same_bits(left.values, right.values) for left, right in zip(one.tensors, other.tensors))
