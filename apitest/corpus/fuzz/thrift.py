"""Spend less on lines that will probably fail for a cause that is known already. Imports no framework."""

from collections import Counter
from collections.abc import Hashable

from apitest.config.call import TensorSpec
from apitest.config.dimensions import values
from apitest.config.parser import ParseError, parse
from apitest.sweep.plan import fingerprint
from apitest.triage.causes import operation_of

_LEAST_REPEATS = 3
_LEAST_SHARE = 0.8
"""A trait is blamed once this share of the lines that have it has only repeated known causes."""
_KEEP_ONE_IN = 8
"""Some are still run, as a known cause may hide another, and so that a trait can be cleared."""


class Thrift:
    def __init__(self) -> None:
        self._lines: Counter[Hashable] = Counter()
        self._repeats: Counter[Hashable] = Counter()

    def note(self, config: str, is_repeat: bool, blamed: str | None = None) -> None:
        """`is_repeat` if the line told nothing new. `blamed` is the API at fault, if that is known."""
        traits = traits_of(config)
        self._lines.update(traits)
        if is_repeat:
            self._repeats.update(t for t in traits if blamed is None or t[0] == operation_of(blamed))

    def is_worth_running(self, config: str) -> bool:
        if not self._repeats or fingerprint(config) // 1000 % _KEEP_ONE_IN == 0:
            return True
        return not any(
            self._repeats[trait] >= max(_LEAST_REPEATS, _LEAST_SHARE * self._lines[trait])
            for trait in traits_of(config)
        )


def traits_of(config: str) -> set[tuple[str, Hashable]]:
    """Each operation of the line, with each thing about its call that a fault may depend on."""
    try:
        program = parse(config)
    except ParseError:
        return set()
    operations = {name: operation_of(call.api) for name, call in program.calls().items()}
    traits: set[tuple[str, Hashable]] = {(operation_of(c.api), c.api) for c in program.calls().values()}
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
