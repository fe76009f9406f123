"""Make lines for custom kernels, within their contracts. Needs no Paddle."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from apitest.config.dimensions import Site, resize, size_groups, tensors_by_path, value_at, with_value
from apitest.config.program import Program
from apitest.core.dtypes import DTYPES
from apitest.core.errors import UsageError
from apitest.core.strides import far_strides
from apitest.corpus.fuzz import shapes
from apitest.corpus.fuzz.generator import Generator, Request
from apitest.corpus.fuzz.kernel_seeds import KernelProbe, Work, seeds_of
from apitest.corpus.mutations import peers_of, renaming

_MOST_WORK = Work(rows=130, elements=20_000)
_TRIES = 40
"""A narrow contract refuses most changes, and asking it costs little."""
_CHANCE_OF_ANOTHER_CHANGE = 0.2


class KernelGenerator(Generator):
    """The kernels take turns, and so do the kinds of change, so that a few lines have all of them."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if request.ops > 1:
            raise UsageError(f"--mode {request.mode} checks one call a line, so --ops must be 1.")
        if request.invalid:
            raise UsageError(
                f"--invalid does not apply to --mode {request.mode}: declare a kernel's `invalid` calls."
            )
        self._probe = KernelProbe(request.plugins)
        self._seeds = seeds_of(request, self._probe)

    def attempt(self) -> Program | None:
        turn, place = divmod(self.number, len(self._seeds))
        walk = _Walk(self, self._probe, self._seeds[place])
        changes = [walk.change_rank, walk.change_sizes, walk.change_dtype, walk.change_strides]
        rounds, kind = divmod(turn, len(changes) + 1)
        if kind == len(changes):
            walk.spread_far(rounds)
            return walk.program
        for change in changes:
            chance = 0.6 if change == walk.change_sizes else _CHANCE_OF_ANOTHER_CHANGE
            if change == changes[kind] or self.random.random() < chance:
                change()
        return walk.program


class _Walk:
    """One line, which stays valid while it is changed step by step."""

    def __init__(self, generator: Generator, probe: KernelProbe, seeds: list[Program]) -> None:
        self._random, self._probe = generator.random, probe
        self.program = self._seed = self._random.choice(seeds)
        self._most = Work(*map(max, _MOST_WORK, Work.of(self._seed)))
        # The interpreter's bfloat16 arithmetic is wrong, so a sound kernel could fail in it.
        self._has_bfloat16 = any(tensor.dtype == "bfloat16" for seed in seeds for tensor in seed.tensors())

    def change_rank(self) -> None:
        for _ in range(self._random.choice((1, 1, 2))):
            self._try(self._reranked)

    def change_sizes(self) -> None:
        for _ in range(self._random.choice((1, 2, 3))):
            self._try(self._resized)

    def change_dtype(self) -> None:
        self._try(self._retyped)

    def change_strides(self) -> None:
        self._try(partial(shapes.restrided, self._random, self.program))

    def spread_far(self, turn: int) -> None:
        """One axis of one tensor reaches past 2^31 elements. The axes take turns."""
        if turn >= sum(len(tensor.shape) for tensor in self.program.tensors()):
            if self._random.random() < _CHANCE_OF_ANOTHER_CHANGE:
                self.change_rank()
            self.change_sizes()
        tensors = tensors_by_path(self.program).items()
        sites = [Site(path, axis) for path, tensor in tensors for axis in range(len(tensor.shape))]
        for step in range(len(sites)):
            if self._spread(sites[(turn + step) % len(sites)]):
                return

    def _spread(self, site: Site) -> bool:
        """In the narrowest dtype that is valid, since on a GPU the whole span takes memory."""
        assert site.axis is not None
        program = self.program
        tensor = value_at(program, site.path)
        if tensor.shape[site.axis] == 2:
            program = resize(program, next(g for g in size_groups(program) if g.size == 2).sites, 3)
            tensor = value_at(program, site.path)
        if not (strides := far_strides(tensor.shape, site.axis)):
            return False
        program = with_value(program, site.path, replace(tensor, contiguous=False, strides=strides))
        dtypes = sorted([tensor.dtype, *self._peers(tensor.dtype)], key=lambda name: DTYPES[name].itemsize)
        return any(self._take(program.map(renaming(tensor.dtype, dtype))) for dtype in dtypes)

    def _reranked(self) -> Program | None:
        """Only with the first tensor, and never to rank 0. A reference takes others by broadcasting."""
        program = shapes.reranked(self._random, self.program, may_broadcast=False)
        ranks = [
            (len(old.shape), len(new.shape)) for old, new in zip(self._seed.tensors(), program.tensors())
        ]
        gains = [new - old for old, new in ranks]
        if any(gain not in (0, gains[0]) for gain in gains) or any(old and not new for old, new in ranks):
            return None
        return program

    def _resized(self) -> Program | None:
        random = self._random
        old, sites = shapes.tied_sites(random, self.program)
        # An axis of size 1 is mostly there to broadcast.
        if old < 2:
            return None
        (sizes,) = random.choices([(shapes.other_size(random, old),), *shapes.LONG, (1,)], (12, 4, 2, 1, 2))
        size = random.choice(sizes)
        if size == 1 and not self._is_valid(resize(self.program, sites, old + 1)):
            # These sizes are tied to others, and a reference would take a 1 only by broadcasting.
            return None
        return resize(self.program, sites, size)

    def _retyped(self) -> Program | None:
        if not (tensors := self.program.tensors()):
            return None
        old = self._random.choice(tensors).dtype
        peers = self._peers(old)
        return self.program.map(renaming(old, self._random.choice(peers))) if peers else None

    def _peers(self, dtype: str) -> list[str]:
        others = [peer for peer in peers_of(dtype) if peer != dtype]
        return [peer for peer in others if peer != "bfloat16" or self._has_bfloat16]

    def _try(self, change: Callable[[], Program | None]) -> None:
        for _ in range(_TRIES):
            if (changed := change()) and changed.tensors() != self.program.tensors() and self._take(changed):
                return

    def _take(self, program: Program) -> bool:
        if is_valid := self._is_valid(program):
            self.program = program
        return is_valid

    def _is_valid(self, program: Program) -> bool:
        return Work.of(program).is_within(self._most) and self._probe.objection(program) is None
