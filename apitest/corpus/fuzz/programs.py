"""Make connected programs of several calls: new ones, and changed copies of the user's."""

from dataclasses import replace
from typing import Any

from apitest.config.call import Call, TensorSpec
from apitest.config.operators import GETITEM
from apitest.config.program import Program, Ref, Statement, refs_in, simplest_form
from apitest.corpus.fuzz import shapes
from apitest.corpus.fuzz.argument_checks import ArgumentChecks
from apitest.corpus.fuzz.draft import Draft
from apitest.corpus.fuzz.generator import Generator, Request
from apitest.corpus.fuzz.motifs import GROUPS, MOTIFS, PLAIN_MOTIFS
from apitest.corpus.fuzz.targets import targets_of
from apitest.corpus.fuzz.vocabulary import Word, suits_programs
from apitest.corpus.fuzz.writer import Writer
from apitest.corpus.mutations import renaming, takes_strides
from apitest.corpus.own_code import ReferenceOrOwnCode
from apitest.corpus.probe import Probe
from apitest.corpus.quiet import without_warnings

_TRIES_A_CALL = 12
_FLOATS = ("float32", "float64")


class ProgramGenerator(Generator):
    def __init__(self, request: Request, probe: Probe | None = None) -> None:
        super().__init__(request)
        self._catalog = (probe or Probe(request.plugins)).catalog
        self._runner, self._checks = ReferenceOrOwnCode(), ArgumentChecks(self._catalog)
        lone = tuple(program for program in request.given if program.lone_call) if request.ops > 1 else ()
        patterns = request.patterns if request.ops > 1 else ()
        is_confined = bool(patterns or lone)
        targets = targets_of(replace(request, given=lone, patterns=patterns), self._catalog)
        words = [Word(target, self._catalog, None if is_confined else self._checks) for target in targets]
        self._included = [word for word in words if word.target.is_among(request.include)]
        words = [word for word in words if is_confined or suits_programs(word.target)]
        self._groups = {group: _members(words, names) for group, names in GROUPS.items()} | {"any": words}
        self._motifs = PLAIN_MOTIFS if is_confined else MOTIFS
        self._given = [program for program in request.given if not program.lone_call]
        self._makes_new = request.ops > 1 and (is_confined or not self._given)

    def attempt(self) -> Program | None:
        draft = Draft(self._catalog, self._runner, self.random.getrandbits(32))
        writer = Writer(draft, self.random, self._catalog, self._checks)
        with without_warnings():
            if self._given and not (self._makes_new and self.number % 2):
                return self._changed(writer, self.random.choice(self._given))
            if not (self._start(writer) and self._grow(writer, self.request.ops)):
                return None
        return self._finished(draft)

    def _choose(self, group: str) -> Word:
        if self._included and self.random.random() < 0.3:
            return self.random.choice(self._included)
        return self.random.choice(self._groups[group] or self._groups["any"])

    def _start(self, writer: Writer) -> bool:
        """From a seed of any API, or from a tensor such as a model has."""
        random = self.random
        if self._motifs is PLAIN_MOTIFS or random.random() < 0.3:
            return any(writer.start(self._choose("any")) for _ in range(_TRIES_A_CALL))
        shape = shapes.model_like(random)
        return writer.draft.repeat(Statement("x", TensorSpec(shape, random.choices(_FLOATS, (9, 1))[0])))

    def _grow(self, writer: Writer, calls: int) -> bool:
        """Until the draft has that many calls."""
        random, draft = self.random, writer.draft
        for _ in range(_TRIES_A_CALL * calls):
            if not (room := calls - len(draft.calls)):
                return True
            latest = draft.unused[-1] if draft.unused else None
            if latest and (items := draft.items(latest)):
                draft.repeat(
                    Statement(f"{latest}_item", Call(GETITEM, (Ref(latest), random.randrange(items)), {}))
                )
                draft.returned.append(latest)
            elif value := self._value_to_use(draft):
                self._continue_from(writer, value, room)
        return len(draft.calls) == calls

    def _value_to_use(self, draft: Draft) -> Ref | None:
        """Mostly the latest, which makes a chain, unless it has too few elements to show much."""
        computed = [name for name in draft.tensors if name in draft.calls and refs_in(draft.calls[name])]
        if not (names := computed or list(draft.tensors)):
            return None
        latest = draft.unused[-1] if draft.unused and draft.unused[-1] in names else names[-1]
        if self.random.random() < (0.85 if draft.tensors[latest].size > 3 else 0.3):
            return Ref(latest)
        return Ref(self.random.choice(names))

    def _continue_from(self, writer: Writer, value: Ref, room: int) -> None:
        random, dtype = self.random, writer.draft.tensors[value.name].dtype
        if dtype in _FLOATS or self._motifs is PLAIN_MOTIFS:
            motifs = [motif for motif in self._motifs if motif.calls <= room]
            (motif,) = random.choices(motifs, [motif.weight for motif in motifs])
            motif.write(writer, self._choose, value)
        elif random.random() < 0.75:
            writer.apply(self._choose("any"), value)
        elif dtype.startswith("complex"):
            writer.draft.add(Call("paddle.abs", (value,), {}))
        else:
            writer.draft.add(Call("paddle.cast", (value, "float32"), {}))

    def _finished(self, draft: Draft, results: Any = ()) -> Program:
        """It returns every result that nothing uses, and some that something does."""
        wanted = {*draft.unused, *draft.returned, *(ref.name for ref in refs_in(results))} - draft.effects
        share = self.random.choice((0, 0, 0.2, 0.5))
        wanted.update(n for n in draft.calls if n in draft.tensors and self.random.random() < share)
        # An item of a list is returned with its list.
        wanted -= {f"{name}_item" for name in wanted}
        names = [Ref(statement.name) for statement in draft.statements if statement.name in wanted]
        program = simplest_form(draft.statements, names[0] if len(names) == 1 else tuple(names))
        if draft.has_writes and not results and self.random.random() < 0.8:
            # Backward refuses most programs that overwrite a value, and then their gradients tell nothing.
            return program.map(
                lambda leaf: replace(leaf, stop_gradient=True) if type(leaf) is TensorSpec else leaf
            )
        return program

    def _changed(self, writer: Writer, program: Program) -> Program | None:
        """With other sizes or dtypes, a call put in after some other, and more values returned."""
        random, draft = self.random, writer.draft
        if random.random() < 0.5:
            program = shapes.resized(random, program)
        if random.random() < 0.15:
            program = program.map(renaming(*random.sample(_FLOATS, 2)))
        if random.random() < 0.1 and all(takes_strides(call.api) for call in program.calls().values()):
            program = shapes.restrided(random, program)
        room = self.request.ops - len(program.calls())
        after = random.choice([*program.calls(), None]) if room else None
        in_place_of: dict[str, Ref] = {}
        # New calls must not take the names of statements that are still to come.
        draft.reserved.update(statement.name for statement in program.statements)
        for statement in program.statements:
            if type(call := statement.value) is Call:
                call = call.map(lambda leaf: in_place_of.get(leaf.name, leaf) if type(leaf) is Ref else leaf)
                statement = replace(statement, value=call)
            if not draft.repeat(statement):
                return None
            if statement.name == after and after in draft.tensors:
                form = draft.tensors[after]
                self._continue_from(writer, Ref(after), room if room > 0 else 2)
                latest = draft.statements[-1].name
                if draft.tensors.get(latest) == form:
                    in_place_of[after] = Ref(latest)
        if len(draft.calls) < self.request.ops and not self._grow(writer, self.request.ops):
            return None
        return self._finished(draft, program.results)


def _members(words: list[Word], names: tuple[str, ...]) -> list[Word]:
    usual = {f"{namespace}.{name}" for name in names for namespace in ("paddle", "paddle.nn.functional")}
    return [word for word in words if word.family in names or usual.intersection(word.target.names)]
