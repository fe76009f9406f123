"""Choose the generator for a request. Each is imported only if chosen, as they need different frameworks."""

from dataclasses import replace

from apitest.core.errors import UsageError
from apitest.corpus.fuzz.generator import Generator, Mixture, Request


def generator_for(request: Request) -> Generator:
    if request.mode and request.mode.startswith("kernel"):
        raise UsageError("fuzz cannot make lines for kernels yet.")
    if request.invalid:
        raise UsageError("fuzz cannot make invalid lines yet.")
    from apitest.corpus.fuzz.calls import CallGenerator
    from apitest.corpus.fuzz.programs import ProgramGenerator

    if request.ops > 1:
        return ProgramGenerator(request)
    lone = tuple(program for program in request.given if program.lone_call)
    if len(lone) < len(request.given):
        parts = [ProgramGenerator(replace(request, patterns=()))]
        if lone or request.patterns:
            return Mixture(request, [CallGenerator(request), *parts])
        return parts[0]
    return CallGenerator(request)
