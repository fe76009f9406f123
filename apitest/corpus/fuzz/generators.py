"""Choose the generator for a request. Each is imported only if chosen, as they need different frameworks."""

from apitest.core.errors import UsageError
from apitest.corpus.fuzz.generator import Generator, Request


def generator_for(request: Request) -> Generator:
    if request.mode and request.mode.startswith("kernel"):
        raise UsageError("fuzz cannot make lines for kernels yet.")
    if request.invalid:
        raise UsageError("fuzz cannot make invalid lines yet.")
    from apitest.corpus.fuzz.calls import CallGenerator

    return CallGenerator(request)
