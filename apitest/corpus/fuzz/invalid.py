"""Make invalid lines. Each is a valid one with one thing changed, so that its reference refuses it."""

from typing import Any

from apitest.config.call import Call, TensorSpec
from apitest.config.dimensions import values, with_value
from apitest.config.program import Program, refs_in, simplest_form
from apitest.corpus.calls import elements
from apitest.corpus.fuzz.calls import CallGenerator, Walk
from apitest.corpus.fuzz.draft import Draft
from apitest.corpus.fuzz.generator import Generator, Request
from apitest.corpus.fuzz.keywords import by_position
from apitest.corpus.fuzz.mistakes import mistaken, with_argument
from apitest.corpus.fuzz.parameters import Parameter
from apitest.corpus.probe import Probe
from apitest.runners.reference import ReferenceRunner
from apitest.triage.causes import without_particulars

_TRIES = 12
_MOST_ELEMENTS = 1 << 19
_EXAMPLES: dict[str, Any] = {"int": 1, "list": [1], "float": 0.5, "str": "unknown"}


class InvalidCallGenerator(CallGenerator):
    def attempt(self) -> Program | None:
        subject = self.next_subject()
        walk = Walk(self.random, subject, self.probe, self.checks)
        if not walk.is_valid:
            return None
        if self.random.random() < 0.4:
            walk.change_structure()
        call, api = walk.call, self.probe.catalog.find(walk.call.api)
        most = max(_MOST_ELEMENTS, 4 * elements(Program.of(call)))
        # Each reason gets the same chance, however few of the changes lead to it.
        by_reason: dict[str, Program] = {}
        for _ in range(_TRIES):
            program = Program.of(by_position(self._changed(call, subject.parameters(call.api)), api))
            if elements(program) <= most and (reason := self.probe.refusal(program)):
                by_reason[without_particulars(reason)] = program
        return self.random.choice(list(by_reason.values())) if by_reason else None

    def _changed(self, call: Call, parameters: dict[str, Parameter]) -> Call:
        """An argument that is left out may be the one, too."""
        given: dict[int | str, Any] = dict([*enumerate(call.args), *call.kwargs.items()])
        if not call.args:
            given |= {name: self._example(p) for name, p in parameters.items() if given.get(name) is None}
        places = [place for place, value in given.items() if value is not None and type(value) is not bool]
        if not places:
            return call
        place = self.random.choice(places)
        value = mistaken(self.random, str(place), given[place], call.tensors())
        return with_argument(call, place, value)

    def _example(self, parameter: Parameter) -> Any:
        known = [value for value in (parameter.default, *parameter.seen) if value is not None]
        known = known or [value for kind, value in _EXAMPLES.items() if kind in parameter.docs.types]
        return self.random.choice(known) if known else None


class InvalidProgramGenerator(Generator):
    """A program ends with its wrong call."""

    def __init__(self, request: Request, valid: Generator, probe: Probe) -> None:
        super().__init__(request)
        self._valid, self._catalog = valid, probe.catalog
        self._runner = ReferenceRunner()

    def attempt(self) -> Program | None:
        program = self._valid.attempt_for_another(self.number, self.random)
        if not program or program.lone_call:
            return None
        last = program.statements[-1]
        if type(last.value) is not Call:
            return None
        inputs = program.inputs()
        used = {ref.name for ref in refs_in(last.value)}
        places = [
            (path, value)
            for path, value in values(program)
            if (len(path) == 2 and path[0] == last.name) or (type(value) is TensorSpec and path[0] in used)
        ]
        for path, value in self.random.choices(places, k=_TRIES) if places else ():
            wrong = mistaken(self.random, str(path[-1]), value, list(inputs.values()))
            if wrong != value and self._fails_only_at_last(changed := with_value(program, path, wrong)):
                return simplest_form(changed.statements, changed.results)
        return None

    def _fails_only_at_last(self, program: Program) -> bool:
        draft = Draft(self._catalog, self._runner, self.number)
        *earlier, last = program.statements
        if not all(map(draft.repeat, earlier)):
            return False
        # A wrong subscript of a list is an error of the line, and never reaches Paddle.
        takes_a_list = any(draft.items(ref.name) for ref in refs_in(last.value))
        return not takes_a_list and not draft.repeat(last)
