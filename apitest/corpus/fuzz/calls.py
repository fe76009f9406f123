"""Make valid lone calls, by changing valid ones."""

from random import Random

from apitest.config.program import Program
from apitest.corpus.fuzz.generator import Generator, Request
from apitest.corpus.fuzz.targets import targets_of
from apitest.corpus.mutations import dtype, strided, zero_size
from apitest.corpus.probe import Probe


class CallGenerator(Generator):
    def __init__(self, request: Request) -> None:
        self.probe = Probe(request.plugins)
        self.targets = targets_of(request, self.probe.catalog)
        self._random = Random(request.seed)

    def attempt(self) -> Program | None:
        choose = self._random.choice
        program = Program.of(choose(choose(self.targets).seeds))
        attempts = [a for attempts in choose((dtype, strided, zero_size))(program) for a in attempts]
        program = choose(attempts).program if attempts else program
        return program if self.probe.outcome(program) else None
