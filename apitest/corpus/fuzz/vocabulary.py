"""The calls from which programs are made: each API's seeds, as patterns to fit to a program's values."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any

from apitest.cases.catalog import Catalog
from apitest.cases.step import Step
from apitest.config.call import Call, TensorSpec, map_leaves
from apitest.config.dimensions import is_integer_list
from apitest.config.objects import objects_in, receiver_of
from apitest.config.program import RESULT, Program
from apitest.core.dtypes import DTYPES
from apitest.corpus.calls import elements
from apitest.corpus.fuzz.argument_checks import ArgumentChecks
from apitest.corpus.fuzz.keywords import by_position
from apitest.corpus.fuzz.parameters import Subject
from apitest.corpus.fuzz.shapes import followed
from apitest.corpus.fuzz.targets import Target
from apitest.corpus.mutations import renaming
from apitest.programs.objects import lone_step
from apitest.specs.helpers.storage import depends_on_layout

_MOST_ELEMENTS = 2048
_SPECIAL = (
    "incubate",
    "sparse",
    "vision",
    "audio",
    "autograd",
    "sparse_storage",
    "flash_attention",
    "weight_quant",
    "state_updates",
)
"""Namespaces and files of declarations whose APIs need a certain device, or other than dense tensors."""


@dataclass
class Template:
    call: Call
    """By keyword, where it can be."""
    tensors: list[TensorSpec]
    free: list[int]
    """Which of the tensors may be computed by other calls: those that no strict domain binds."""

    def fitted(self, random: Random, place: int, value: TensorSpec) -> Call:
        """With `value` as the tensor at `place`, and the sizes that look tied to that one changed with it."""
        old = self.tensors[place]
        numbers = iter(range(len(self.tensors)))

        def fit(leaf: Any) -> Any:
            if type(leaf) is not TensorSpec:
                return leaf
            if next(numbers) == place:
                return TensorSpec(value.shape, value.dtype)
            dtype = value.dtype if leaf.dtype == old.dtype else leaf.dtype
            return TensorSpec(followed(random, leaf.shape, old.shape, value.shape), dtype)

        def resized(leaf: Any) -> Any:
            return sizes.get(leaf, leaf) if type(leaf) is int and leaf > 1 else leaf

        call, sizes = self.call.map(fit), dict(zip(reversed(old.shape), reversed(value.shape)))
        if layer := receiver_of(call):
            call = replace(call, args=(map_leaves(resized, layer), *call.args[1:]))
        for name, argument in call.kwargs.items():
            if name.endswith("shape") and is_integer_list(argument):
                call.kwargs[name] = list(followed(random, tuple(argument), old.shape, value.shape))
        return call


class Word:
    """One target. Its templates are made when it is first used."""

    def __init__(self, target: Target, catalog: Catalog, checks: ArgumentChecks | None) -> None:
        """With `checks`, only what runs in a graph and gives the same result each time is kept."""
        self.target, self._catalog, self._checks = target, catalog, checks
        self.family = target.spec.family

    @cached_property
    def subject(self) -> Subject:
        return Subject(self.target, self._catalog)

    @cached_property
    def templates(self) -> list[Template]:
        found: dict[str, Template] = {}
        for seed in self.subject.seeds:
            call = _in_single_precision(seed) if self._checks else seed
            if self._checks and not (0 < elements(Program.of(call)) <= _MOST_ELEMENTS):
                continue
            api = self._catalog.find(call.api)
            step = lone_step(by_position(call, api), self._catalog)
            if self._checks and (step.target or step.mutated or step.is_random or "out" in call.kwargs):
                continue
            free = [
                place
                for place, slot in enumerate(Step(RESULT, call, api).slots if not call.args else step.slots)
                if slot.domain.edges == "all"
                and slot.domain.smooth
                and not slot.domain.sparse
                and place < len(call.tensors())
            ]
            found.setdefault(repr(call), Template(call, call.tensors(), free))
        templates = list(found.values())
        if self._checks and templates:
            first = templates[0].call
            if not self._checks.passes(by_position(first, self._catalog.find(first.api))):
                return templates if first.api.endswith("__") and len(first.kwargs) == 2 else []
        return templates

    def takers(self, value: TensorSpec) -> list[tuple[Template, int]]:
        """Where the value may go: to a tensor of its kind, and of its rank if there is one."""
        kind = DTYPES[value.dtype].kind
        return self._places.get((kind, len(value.shape))) or self._places.get((kind, None), [])

    @cached_property
    def _places(self) -> dict[tuple[str, int | None], list[tuple[Template, int]]]:
        places: dict[tuple[str, int | None], list[tuple[Template, int]]] = defaultdict(list)
        for template in self.templates:
            # The first tensor is the data, and so is any other of its rank. The rest are such as a bias.
            for place in template.free:
                tensor = template.tensors[place]
                if len(tensor.shape) == len(template.tensors[0].shape):
                    for rank in (len(tensor.shape), None):
                        places[DTYPES[tensor.dtype].kind, rank].append((template, place))
        return places


def suits_programs(target: Target) -> bool:
    """Whether it is used without being asked for."""
    spec = target.spec
    homes = [spec.home, target.names[-1]]
    is_special = any(part in _SPECIAL for home in homes for part in home.split("."))
    has_objects = any(map(objects_in, target.seeds))
    return not (is_special or has_objects or spec.uninitialised or any(map(depends_on_layout, target.names)))


def _in_single_precision(call: Call) -> Call:
    call = call.map(
        lambda leaf: replace(leaf, contiguous=True, strides=None) if type(leaf) is TensorSpec else leaf
    )
    for dtype in {tensor.dtype for tensor in call.tensors()} & {"float16", "bfloat16", "float64"}:
        call = call.map(renaming(dtype, "float32"))
    return call
