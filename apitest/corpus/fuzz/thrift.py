"""Spend less on lines that will probably fail for a cause that is known already. Imports no framework."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from random import Random

from apitest.config.call import TensorSpec
from apitest.config.dimensions import values
from apitest.config.parser import ParseError, parse
from apitest.config.program import refs_in
from apitest.triage.causes import operation_of

_LEAST_REPEATS = 3
_LEAST_SHARE = 0.5
"""A trait is blamed once this share of the lines that have it has only repeated known causes."""
_MOST_LEFT_OUT = 7 / 8
"""Some are still run, as a known cause may hide another, and so that a trait can be cleared."""
_WHOLE_PROGRAM = ""
Trait = tuple[str, Hashable]
"""An operation, and something about its call."""


class Thrift:
    def __init__(self) -> None:
        self._lines: Counter[Trait] = Counter()
        self._repeats: dict[str, Counter[Trait]] = defaultdict(Counter)
        """By operation."""

    def note(self, config: str, is_repeat: bool, blamed: str | None = None) -> None:
        """`is_repeat` if the line told nothing new. `blamed` is the API at fault, if that is known."""
        traits = traits_of(config)
        self._lines.update(traits)
        for trait in traits if is_repeat else ():
            if blamed is None or trait[0] in (_WHOLE_PROGRAM, operation_of(blamed)):
                self._repeats[trait[0]][trait] += 1

    def is_worth_running(self, config: str) -> bool:
        """Lines are left out as often as their worst trait has led to a repeat."""
        if not self._repeats:
            return True
        traits = traits_of(config)
        blamed = [self._blamed(operation) for operation in {trait[0] for trait in traits}]
        share = max((shares.get(trait, 0) for shares in blamed for trait in traits), default=0)
        return Random(config).random() >= min(share, _MOST_LEFT_OUT)

    def _blamed(self, operation: str) -> dict[Trait, float]:
        """Those that explain its repeats best, since others only come with them."""
        repeats = self._repeats.get(operation) or Counter()
        shares = {trait: n / self._lines[trait] for trait, n in repeats.items() if n >= _LEAST_REPEATS}
        least = max([_LEAST_SHARE, *(0.8 * share for share in shares.values())])
        return {trait: share for trait, share in shares.items() if share >= least}


def traits_of(config: str) -> set[Trait]:
    """Each operation of the line, with each thing about its call that a fault may depend on."""
    try:
        program = parse(config)
    except ParseError:
        return set()
    operations = {name: operation_of(call.api) for name, call in program.calls().items()}
    traits: set[Trait] = {(operation_of(c.api), c.api) for c in program.calls().values()}
    used = {ref.name for call in program.calls().values() for ref in refs_in(call)}
    if any(ref.name in used for ref in refs_in(program.results)):
        traits.add((_WHOLE_PROGRAM, "returns a value that it also uses"))
    for path, value in values(program):
        if path[0] not in operations:
            continue
        operation, place = operations[str(path[0])], path[1]
        if type(value) is TensorSpec:
            rank = len(value.shape)
            seen = (value.dtype, f"rank {rank}", f"empty {not value.size}", f"dense {value.contiguous}")
            traits.update((operation, (place, trait)) for trait in seen)
        elif len(path) == 2:
            is_choice = type(value) in (str, bool)
            traits.add((operation, (place, value if is_choice else type(value).__name__)))
    return traits
