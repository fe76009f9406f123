"""Add calls to a draft, fitted to the values that it has."""

from dataclasses import replace
from random import Random
from typing import Any

from apitest.cases.catalog import Catalog
from apitest.config.call import Call, TensorSpec
from apitest.config.dimensions import is_axis_keyword
from apitest.config.program import Program, Ref
from apitest.corpus.fuzz import shapes
from apitest.corpus.fuzz.argument_checks import ArgumentChecks
from apitest.corpus.fuzz.arguments import with_other_value
from apitest.corpus.fuzz.draft import Draft
from apitest.corpus.fuzz.keywords import by_position
from apitest.corpus.fuzz.vocabulary import Template, Word

_BROADCASTING = ("arithmetic", "comparisons")
_TAKE_ANY_SHAPE = ("unary", "casts", *_BROADCASTING)


class Writer:
    def __init__(self, draft: Draft, random: Random, catalog: Catalog, checks: ArgumentChecks) -> None:
        self.draft, self.random, self._catalog, self._checks = draft, random, catalog, checks

    def start(self, word: Word) -> Ref | None:
        """A call on new inputs."""
        if not word.templates:
            return None
        template = self.random.choice(word.templates)
        call = shapes.resized(self.random, Program.of(template.call)).lone_call
        for attempt in (call, template.call):
            if attempt and (added := self._add(word, template, self._varied(word, attempt), {})):
                return added
        return None

    def apply(self, word: Word, value: Ref, other: Ref | None = None) -> Ref | None:
        """A call that takes `value`, and `other` too if that is given."""
        random, spec = self.random, self.draft.tensors[value.name]
        takers = [taker for taker in word.takers(spec) if not other or len(taker[0].free) > 1]
        if not takers:
            return None
        template, place = random.choice(takers)
        call = self._varied(word, template.fitted(random, place, spec))
        tensors, operands = call.tensors(), dict[int, Any]({place: value})
        if len(tensors) != len(template.tensors):
            # An optional tensor came or went.
            return self._add(word, template, call, operands) if place == 0 and not other else None
        for free in template.free:
            if free != place:
                operands[free] = other or self._operand_like(tensors[free], word)
                other = None  # It takes only the first free place.
        return self._add(word, template, call, operands)

    def _varied(self, word: Word, call: Call) -> Call:
        """Mostly an axis, since the seed's was chosen for another rank."""
        if not call.args:
            for parameter in word.subject.parameters(call.api).values():
                chance = 0.5 if is_axis_keyword(parameter.name) else 0.2
                if not parameter.name.endswith("dtype") and self.random.random() < chance:
                    call = with_other_value(self.random, call, parameter) or call
        return call

    def _operand_like(self, wanted: TensorSpec, word: Word) -> Ref | TensorSpec:
        """A value of the program if one fits, or a new input."""
        random, draft = self.random, self.draft
        fitting = [
            name
            for name, spec in draft.tensors.items()
            if (spec.shape, spec.dtype) == (wanted.shape, wanted.dtype)
        ]
        if fitting and random.random() < 0.6:
            return Ref(random.choice(fitting))
        if word.family in _BROADCASTING and random.random() < 0.5:
            return replace(wanted, shape=shapes.broadcastable(random, wanted.shape))
        return wanted

    def _add(self, word: Word, template: Template, call: Call, operands: dict[int, Any]) -> Ref | None:
        api, places = self._catalog.find(call.api), iter(range(len(call.tensors())))
        call = call.map(lambda leaf: operands.get(next(places), leaf) if type(leaf) is TensorSpec else leaf)
        written = by_position(call, api)

        def is_allowed() -> bool:
            if word.family in _TAKE_ANY_SHAPE and len(template.tensors) == len(call.kwargs):
                return True
            alone = written.map(lambda leaf: self.draft.tensors[leaf.name] if type(leaf) is Ref else leaf)
            return self._checks.probably_passes(alone) or not self._checks.probably_passes(
                by_position(template.call, api)
            )

        return self.draft.add(written, is_allowed=is_allowed)
