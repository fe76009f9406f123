"""A program made ready to run: its steps, its inputs and where their values come from."""

import copy
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from apitest.cases.step import Api, Step
from apitest.config.call import Call
from apitest.config.objects import objects_in
from apitest.config.printer import format_program
from apitest.config.program import RESULT, Program, Ref
from apitest.core.pattern import Pattern
from apitest.core.roles import Progress
from apitest.core.shapes import Shapes
from apitest.core.verdict import EVERYDAY
from apitest.inputs.draw import Slot
from apitest.inputs.generate import InputSource

Enter = Callable[[Progress], None]


def seed_of(program: Program, seed: int) -> int:
    """Every spelling of a program gets the same."""
    text = f"{seed} {format_program(program)}".encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


@lru_cache(maxsize=1024)
def _under(pattern: Pattern, progress: Progress) -> Progress:
    return progress._replace(pattern=pattern.encoded())


@dataclass(eq=False)
class Case:
    program: Program
    steps: list[Step]
    slots: list[Slot]
    """The inputs."""
    refs: list[Ref]
    """The name of each input."""
    results: Any
    """`Ref`s and plain values, nested as the program returns them."""
    source: InputSource
    report: Enter
    written: frozenset[int] = frozenset()
    """The inputs that a call may overwrite, also through a view."""
    state: list[Slot] = field(default_factory=list)
    """The inputs that an API is meant to update. Their new values are results too."""
    can_redraw: bool = True
    """False where the values were fitted to other calls, so that another draw says nothing about them."""
    thorough: bool = True
    """False for a first look at a longer program, which measures only the likeliest sources of error."""
    is_cut_short: bool = False
    """A call raised on the values that were tried, so the steps end there."""
    resized_from: "Case | None" = None
    """The same calls on the line's own shapes. A compiler runs the program that it made of that."""
    upstream_slots: dict[str, Slot] = field(default_factory=dict)
    """At second order, by the path of each float result, the input that holds its upstream gradient."""
    differentiated: list[Slot] = field(default_factory=list)
    """At second order, the inputs whose gradients take the place of the results."""

    @classmethod
    def of_call(cls, call: Call, api: Api, seed: int, backward: bool, report: Enter) -> "Case":
        program, step = Program.of(call), Step(RESULT, call, api)
        source = InputSource(step.slots, step.args, seed_of(program, seed), backward, step.spec.upstream)
        case = cls(program, [step], step.slots, step.operands, program.results, source, report)
        if step.target or step.mutated or "out" in step.arguments:
            case.written = frozenset(slot.index for slot in step.slots if step.is_written(slot))
            case.state = [slot for slot in step.slots if slot.param in step.mutated]
        return case

    def __copy__(self) -> "Case":
        """Several times as fast as the default."""
        copied = object.__new__(Case)
        vars(copied).update(vars(self))
        return copied

    @property
    def is_lone_call(self) -> bool:
        return len(self.program.statements) == 1

    @property
    def is_second_order(self) -> bool:
        return bool(self.upstream_slots)

    @property
    def step(self) -> Step:
        """Of a lone call. Its slots are the case's."""
        assert self.is_lone_call
        return self.steps[0]

    @property
    def shapes(self) -> Shapes:
        return tuple(slot.shape for slot in self.slots)

    @property
    def input_size(self) -> int:
        return sum(slot.size for slot in self.slots)

    @cached_property
    def largest_input(self) -> int:
        return max((slot.size for slot in self.slots), default=0)

    @cached_property
    def may_draw(self) -> bool:
        """Whether a call may use the framework's generator, with any arguments."""
        return any(step.spec.random or step.spec.may_draw_unseen for step in self.steps)

    @property
    def is_random(self) -> bool:
        return any(step.is_random for step in self.steps)

    @property
    def has_own_code(self) -> bool:
        """Whether it calls a function or a layer of the user's."""
        classes = [
            found.made.api for step in self.steps if step.has_objects for found in objects_in(step.call)
        ]
        return any(api.spec.function for api in (*classes, *[step.api for step in self.steps]))

    @cached_property
    def lacks_reference(self) -> bool:
        return any(step.spec.lacks_reference for step in self.steps)

    @cached_property
    def is_exact(self) -> bool:
        return all(step.spec.exact for step in self.steps) and not self.is_second_order

    @property
    def is_uninitialised(self) -> bool:
        return any(step.has_no_defined_values for step in self.steps)

    @property
    def has_many_answers(self) -> bool:
        return any(step.has_many_answers for step in self.steps)

    @property
    def overwrites_midway(self) -> bool:
        return any(step.target for step in self.steps[1:])

    @property
    def mixes_floats(self) -> bool:
        floats = ({s.dtype.name for s in step.slots if s.dtype.kind == "float"} for step in self.steps)
        return any(len(names) > 1 for names in floats)

    def everyday_profiles(self) -> list[str]:
        """The edge profiles that a lone call gets by default."""
        slots = self.slots if self.is_lone_call else []
        return [name for slot in slots for name in slot.domain.own_edges if name in EVERYDAY]

    def enter(self, stage: str) -> None:
        """Announces a stage, so that a crash can be placed."""
        self.report(Progress(stage))

    def is_written(self, slot: Slot) -> bool:
        return slot.index in self.written

    def under(self, pattern: Pattern) -> "Case":
        """The same case, which names the pattern in each stage that it announces."""
        changed, report = copy.copy(self), self.report
        changed.report = lambda progress: report(_under(pattern, progress))
        return changed

    def with_arguments(self, changes_to: Callable[[Step], dict[str, Any]]) -> "Case":
        """The same case and tensors, with other values for some plain arguments."""
        changed = copy.copy(self)
        changed.steps = [
            step.with_arguments(changes) if (changes := changes_to(step)) else step for step in self.steps
        ]
        changed.resized_from = self.resized_from and self.resized_from.with_arguments(changes_to)
        return changed
