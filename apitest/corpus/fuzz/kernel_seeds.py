"""The lines from which the fuzzing of each kernel starts, and which lines a kernel must take."""

import math
from collections import defaultdict
from typing import NamedTuple

from apitest.cases.case import Case
from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.config.dimensions import resize, size_groups
from apitest.config.files import read_lines
from apitest.config.parser import parse
from apitest.config.patterns import stands_for
from apitest.config.printer import format_program
from apitest.config.program import Program
from apitest.config.spelling import did_you_mean, nearest_apis
from apitest.config.suites import files_of_suites
from apitest.core.errors import UsageError
from apitest.corpus.fuzz.generator import Request
from apitest.corpus.quiet import without_warnings
from apitest.modes import MODES
from apitest.modes.frameworks import import_framework
from apitest.specs.registry import load_specs

_LEAST_HALVED = 8


class Work(NamedTuple):
    """Of the largest tensor. Many kernels run one program for each row, and interpreting one is slow."""

    rows: int
    elements: int

    @classmethod
    def of(cls, program: Program) -> "Work":
        shapes = [tensor.shape for tensor in program.tensors()] or [()]
        return cls(max(math.prod(shape[:-1]) for shape in shapes), max(map(math.prod, shapes)))

    def is_within(self, most: "Work") -> bool:
        return self.rows <= most.rows and self.elements <= most.elements


_SMALL_SEED = Work(rows=16, elements=1 << 16)


class KernelProbe:
    """Asks a kernel's contract and its reference. It runs no kernel, and never imports Paddle."""

    def __init__(self, plugins: tuple[str, ...]) -> None:
        with without_warnings():
            for framework in MODES["kernel"].frameworks:
                import_framework(framework)
            specs = load_specs(plugins)
        import torch

        from apitest.kernels.declared import BUILT_IN
        from apitest.modes.kernel.lookup import Kernels
        from apitest.runners.reference import ReferenceRunner

        torch.set_num_threads(1)
        self.kernels = Kernels()
        self.added_by_plugins = [
            name for name in self.kernels.names if name not in BUILT_IN and not name.startswith("paddle.")
        ]
        self._catalog, self._runner = Catalog(specs, with_paddle=False), ReferenceRunner()

    def objection(self, program: Program, asks_reference: bool = True) -> str | None:
        """Why the kernel need not take this line, or None if it must."""
        from apitest.modes.kernel.lookup import with_defaults

        if not (call := program.lone_call):
            return "it is not one call"
        try:
            kernel = self.kernels.find(api := self._catalog.find(call.api))
        except (Missing, Refused):
            kernel = None
        if kernel is None:
            hint = did_you_mean(nearest_apis(call.api, self.kernels.names))
            return f"{call.api} is no declared kernel, and none stands in for it.{hint}"
        with without_warnings():
            try:
                case = Case.of_call(call, with_defaults(api, kernel), 0, True, lambda stage: None)
                if kernel.valid and not kernel.valid(case.step.args):
                    return "it is outside the kernel's `valid` contract"
                failure = self._runner.run(case, case.source.draw()).failure if asks_reference else None
            except Exception as error:
                return f"{type(error).__name__}: {error}"
        return f"the reference rejects it: {failure.message}" if failure else None


def seeds_of(request: Request, probe: KernelProbe) -> list[list[Program]]:
    """For each kernel, the user's lines and the shipped ones that --api names. With neither, all shipped."""
    if probe.added_by_plugins and not (request.given or request.patterns):
        raise UsageError(f"Give a line of {probe.added_by_plugins[0]} to start from, with --config.")
    named = [name for pattern in request.patterns for name in _named(pattern, probe.kernels.names)]
    wanted = named if named or request.given else probe.kernels.names
    lines = read_lines(files_of_suites("kernels"))
    shipped = [parse(line.config) for line in lines if line.config.partition("(")[0] in wanted]
    seeds: dict[str, list[Program]] = defaultdict(list)
    for program in (*request.given, *shipped):
        seed = _made_small(program, probe)
        if seed is not program and probe.objection(seed):
            seed = program
        if objection := probe.objection(seed):
            if program in request.given:
                request.warn(f"left out {format_program(program)}: {objection}")
        elif seed.lone_call:
            seeds[seed.lone_call.api].append(seed)
    if unseeded := [name for name in named if name not in seeds]:
        raise UsageError(f"No valid line calls {unseeded[0]}. Give one to start from, with --config.")
    if not seeds:
        raise UsageError("None of the lines is a valid call of a kernel.")
    return list(seeds.values())


def _named(pattern: str, names: list[str]) -> list[str]:
    if found := [name for name in names if stands_for([pattern], name)]:
        return found
    hint = did_you_mean(nearest_apis(pattern.strip("*"), names))
    raise UsageError(f"--api {pattern} matches no kernel.{hint}")


def _made_small(program: Program, probe: KernelProbe) -> Program:
    """All sizes are halved together, as far as the contract allows, so that different ones stay different."""
    while not Work.of(program).is_within(_SMALL_SEED):
        before = program
        for group in reversed(size_groups(before)):
            if group.axes and group.size > _LEAST_HALVED:
                half = group.size // 2
                while any(half == other.size for other in size_groups(program)) and half < group.size:
                    half += 1
                if half == group.size:
                    continue
                halved = resize(program, group.sites, half)
                if probe.objection(halved, asks_reference=False) is None:
                    program = halved
        if program is before:
            break
    return program
