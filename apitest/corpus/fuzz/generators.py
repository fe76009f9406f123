"""Choose the generator for a request. Each is imported only if chosen, as they need different frameworks."""

from dataclasses import replace

from apitest.corpus.fuzz.generator import Generator, Mixture, Request


def generator_for(request: Request) -> Generator:
    if request.mode and request.mode.startswith("kernel"):
        from apitest.corpus.fuzz.kernels import KernelGenerator

        return KernelGenerator(request)
    return _paddle_lines(request)


def _paddle_lines(request: Request) -> Generator:
    from apitest.corpus.probe import Probe

    probe = Probe(request.plugins)  # First, since it imports the frameworks quietly.
    from apitest.corpus.fuzz.calls import CallGenerator
    from apitest.corpus.fuzz.invalid import InvalidCallGenerator, InvalidProgramGenerator
    from apitest.corpus.fuzz.programs import ProgramGenerator

    calls = InvalidCallGenerator if request.invalid else CallGenerator
    lone = [program for program in request.given if program.lone_call]
    if request.ops == 1 and len(lone) == len(request.given):
        return calls(request, probe)
    programs: Generator = ProgramGenerator(request, probe)
    if request.invalid:
        programs = InvalidProgramGenerator(request, programs, probe)
    if request.ops == 1 and (lone or request.patterns):
        return Mixture(request, [calls(replace(request, given=tuple(lone)), probe), programs])
    return programs
