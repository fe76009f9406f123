"""Make valid lone calls. Each starts as a seed, and takes those random changes that leave it valid."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from random import Random

from apitest.config.call import Call, TensorSpec
from apitest.config.dimensions import is_item, resize
from apitest.config.objects import receiver_of
from apitest.config.printer import format_call
from apitest.config.program import Program
from apitest.corpus.calls import elements
from apitest.corpus.fuzz import forms, shapes
from apitest.corpus.fuzz.argument_checks import ArgumentChecks
from apitest.corpus.fuzz.arguments import has_layout_of_other_rank, with_item_of_1, with_other_value
from apitest.corpus.fuzz.constructors import with_other_option
from apitest.corpus.fuzz.dtypes import retyped, with_extreme_number, with_peer_dtype
from apitest.corpus.fuzz.generator import Generator, Request
from apitest.corpus.fuzz.keywords import by_position
from apitest.corpus.fuzz.parameters import Subject
from apitest.corpus.fuzz.targets import by_owner, targets_of
from apitest.corpus.fuzz.ties import keeps_ties
from apitest.corpus.mutations import takes_strides
from apitest.corpus.probe import Probe
from apitest.corpus.spellings import fits_in_place
from apitest.inputs.domains import ordinary
from apitest.programs.objects import lone_step
from apitest.specs.helpers.storage import depends_on_layout

_MOST_ELEMENTS = 1 << 18
_LARGEST_SEED = 1 << 24
_TRIES = 3
ShapeChange = Callable[[Random, Program], Program]


class CallGenerator(Generator):
    def __init__(self, request: Request, probe: Probe | None = None) -> None:
        super().__init__(request)
        self.probe = probe or Probe(request.plugins)
        targets = targets_of(request, self.probe.catalog)
        self._turns = by_owner([target for target in targets if target.is_among(request.include)] or targets)
        Random(request.seed).shuffle(self._turns)
        self.checks = ArgumentChecks(self.probe.catalog)
        self._subject_of = cache(partial(Subject, catalog=self.probe.catalog))

    def next_subject(self) -> Subject:
        """The APIs take turns. A class has one turn, however many methods it has."""
        targets = self._turns[self.number % len(self._turns)]
        return self._subject_of(self.random.choice(targets) if len(targets) > 1 else targets[0])

    def attempt(self) -> Program | None:
        walk = Walk(self.random, self.next_subject(), self.probe, self.checks)
        if not walk.is_valid:
            return None
        walk.change_structure()
        walk.change_tensors()
        return walk.spelt()


class Walk:
    """One call, which stays valid while it is changed step by step."""

    def __init__(self, random: Random, subject: Subject, probe: Probe, checks: ArgumentChecks) -> None:
        self._random, self._subject, self._probe, self._checks = random, subject, probe, checks
        # Many of the docs' examples are alike, so each set of arguments gets the same chance.
        by_form: dict[tuple[str, ...], list[Call]] = {}
        for seed in subject.seeds:
            by_form.setdefault(tuple(f"{k} {type(v)}" for k, v in seed.kwargs.items()), []).append(seed)
        self.call = random.choice(random.choice(list(by_form.values())))
        self._results: list[TensorSpec] = []
        self._asks_paddle = False
        self._most = _MOST_ELEMENTS
        if elements(Program.of(self.call)) > self._most:
            self._take(shapes.scaled_down(Program.of(self.call), self._most).lone_call)
            self._most = min(max(self._most, elements(Program.of(self.call))), _LARGEST_SEED)
        self._seeds_complaint = checks.complaint(self._written(self.call))
        self.is_valid = self._take(self.call)

    def change_structure(self) -> None:
        """The changes that the docs may forbid though the reference takes them."""
        random, subject = self._random, self._subject
        self._asks_paddle = True
        if self._chance(0.3):
            self._try(lambda: forms.renamed(random, self.call, subject))
        if self._may_change_rank():
            for chance in (0.4, 0.2):
                self._try_shapes(partial(shapes.reranked, may_broadcast=subject.broadcasts), chance)
        for chance in (0.8, 0.5):
            self._try_shapes(shapes.resized, chance)
        if self._chance(0.25):
            self._try(partial(self._with_size, 1))
        self._change_arguments()
        if subject.broadcasts:
            self._try_shapes(shapes.broadcast, 0.4)
        if subject.is_general and self._chance(0.12):
            self._lengthen()

    def _may_change_rank(self) -> bool:
        """Where Paddle's checks cannot be asked, only for the simplest of calls."""
        if self._seeds_complaint is None:
            return not self._subject.has_fixed_rank
        is_sparse = any(domain.sparse for domain in self._subject.target.spec.domains.values())
        return self._subject.broadcasts or (len(self.call.tensors()) == 1 and not is_sparse)

    def _change_arguments(self) -> None:
        random = self._random
        parameters = {} if self.call.args else self._subject.parameters(self.call.api)
        eagerness = random.choice((0.15, 0.35, 0.6))
        for parameter in random.sample(list(parameters.values()), len(parameters)):
            # Each choice of a string mostly has code of its own.
            if self._chance(max(eagerness, 0.6) if parameter.docs.choices else eagerness):
                self._try(partial(with_other_value, random, self.call, parameter))
        if receiver_of(self.call):
            for _ in range(random.randint(0, 3)):
                self._try(partial(with_other_option, random, self.call, self._subject))
            if self._chance(0.3):
                self._try(self._in_the_other_mode)
        if self._chance(0.2):
            self._try(partial(with_item_of_1, random, self.call))
        if self._chance(0.1):
            self._try(partial(forms.with_number_as_tensor, random, self.call, parameters))

    def _in_the_other_mode(self) -> Call:
        """Only a layer has one, and the probe refuses this for any other object."""
        layer, *rest = self.call.args
        return replace(
            self.call, args=(replace(layer, training=None if layer.training is False else False), *rest)
        )

    def change_tensors(self) -> None:
        """Paddle is seldom asked about these: to refuse an empty tensor or a documented dtype is a fault."""
        random, self._asks_paddle = self._random, not self._subject.is_general
        if self._chance(0.1):
            self._try(lambda: self._with_size(0))
        self._asks_paddle = False
        if self._chance(0.55) and not depends_on_layout(self.call.api):
            self._try(self._retyped)
        if self._chance(0.4):
            self._try(lambda: with_extreme_number(random, self.call))
        if takes_strides(self.call.api):
            self._try_shapes(shapes.restrided, 0.15)

    def spelt(self) -> Program:
        api = self._probe.catalog.find(self.call.api)
        if not self._take(forms.spelt(self._random, self.call, api), as_it_is=True):
            self.call = self._written(self.call)
        if self._chance(0.1):
            self._take(forms.with_out(self.call, api, self._results), as_it_is=True)
        elif self._chance(0.08):
            step = lone_step(self.call, self._probe.catalog)
            # One set of values must suit both places.
            free = [slot.spec for slot in step.slots if slot.domain is ordinary and not step.is_written(slot)]
            for tensor in free:
                if free.count(tensor) == self.call.tensors().count(tensor) > 1:
                    return forms.with_one_tensor_twice(self.call, tensor)
        return Program.of(self.call)

    def _retyped(self) -> Call | None:
        """Docs often leave out a dtype that Paddle has, and then its checks show that."""
        parameters = self._subject.parameters(self.call.api)
        if self._chance(0.8) and (call := retyped(self._random, self.call, parameters)):
            return call
        call = with_peer_dtype(self._random, self.call)
        return (
            call if call and self._checks.complaint(self._written(call), exact_dtypes=True) is None else None
        )

    def _with_size(self, size: int) -> Call | None:
        """0 or 1, where another size would do too. Elsewhere the call would only seem valid."""
        program = Program.of(self.call)
        old, sites = shapes.tied_sites(self._random, program)
        if not any(site.axis is not None if program.tensors() else is_item(site.path) for site in sites):
            return None
        if not (ordinary_call := self._if_tied(resize(program, sites, 2 * max(old, 1)))):
            return None
        written = self._written(ordinary_call)
        is_free = self._probe.outcome(Program.of(written)) and self._paddle_takes(written)
        return resize(program, sites, size).lone_call if is_free else None

    def _lengthen(self) -> None:
        """By steps, since the results may grow much faster than the inputs."""
        sites = shapes.tied_sites(self._random, Program.of(self.call))[1]
        steps = self._random.randint(1, len(shapes.LONG))
        if ".linalg." in self._subject.target.spec.home:
            steps = min(steps, 2)  # torch's gradients of these may make a square matrix of the long side.
        if receiver_of(self.call):
            steps = 1  # An attention makes a square matrix that no result shows, and an RNN loops in Python.
        for sizes in shapes.LONG[:steps]:
            is_taken = self._take(
                self._if_tied(resize(Program.of(self.call), sites, self._random.choice(sizes)))
            )
            if not is_taken or 16 * sum(result.size for result in self._results) > self._most:
                return

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _try_shapes(self, change: ShapeChange, chance: float) -> None:
        if self._chance(chance):
            self._try(lambda: self._if_tied(change(self._random, Program.of(self.call))))

    def _if_tied(self, resized: Program) -> Call | None:
        call, subject = resized.lone_call, self._subject
        return call if call and (subject.broadcasts or keeps_ties(self.call, call, subject.seeds)) else None

    def _try(self, change: Callable[[], Call | None]) -> None:
        for _ in range(_TRIES):
            changed = change()
            if changed and format_call(changed) != format_call(self.call) and self._take(changed):
                return

    def _written(self, call: Call) -> Call:
        return by_position(call, self._probe.catalog.find(call.api))

    def _take(self, call: Call | None, as_it_is: bool = False) -> bool:
        """Makes `call` the current one, if it is valid."""
        if call is None or elements(Program.of(call)) > self._most:
            return False
        written = call if as_it_is else self._written(call)
        if not (outcome := self._probe.outcome(Program.of(written), must_judge=True)):
            return False
        results = [TensorSpec(out.values.shape, out.dtype.name) for out in outcome.output_tensors()]
        if sum(result.size for result in results) > 4 * self._most or not self._is_sound(written, results):
            return False
        if self._asks_paddle and not self._paddle_takes(written):
            return False
        self.call, self._results = call, results
        return True

    def _paddle_takes(self, call: Call) -> bool:
        """What its checks also say of the seed is no fault of the change."""
        return self._checks.complaint(call) in (None, self._seeds_complaint)

    def _is_sound(self, call: Call, results: list[TensorSpec]) -> bool:
        """References miss these: they write to no tensor, and are lenient about formats and lists."""
        if has_layout_of_other_rank(call) and not has_layout_of_other_rank(self.call):
            return False
        step = lone_step(call, self._probe.catalog)
        if any(slot.domain.plain and slot.ndim > 1 for slot in step.slots):
            return False
        return not (step.target and results) or fits_in_place(call.api, step.target.spec, results[0])
