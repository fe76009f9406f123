"""Choose the generator for a request. Each is imported only if chosen, as they need different frameworks."""

from dataclasses import replace

from apitest.core.errors import UsageError
from apitest.corpus.fuzz.generator import Generator, Mixture, Request


def generator_for(request: Request) -> Generator:
    if request.mode and request.mode.startswith("kernel"):
        raise UsageError("fuzz cannot make lines for kernels yet.")
    if request.invalid:
        raise UsageError("fuzz cannot make invalid lines yet.")
    return _valid_lines(request)


def _valid_lines(request: Request) -> Generator:
    from apitest.corpus.probe import Probe

    probe = Probe(request.plugins)  # First, since it imports the frameworks quietly.
    from apitest.corpus.fuzz.calls import CallGenerator
    from apitest.corpus.fuzz.programs import ProgramGenerator

    lone = [program for program in request.given if program.lone_call]
    if request.ops == 1 and len(lone) == len(request.given):
        return CallGenerator(request, probe)
    programs = ProgramGenerator(request, probe)
    if request.ops == 1 and (lone or request.patterns):
        return Mixture(request, [CallGenerator(replace(request, given=tuple(lone)), probe), programs])
    return programs
