"""Spend less on lines that will probably fail for a cause that is known already. Imports no framework."""

from collections import Counter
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


class Thrift:
    def __init__(self) -> None:
        self._lines: Counter[Hashable] = Counter()
        self._repeats: Counter[Hashable] = Counter()

    def note(self, config: str, is_repeat: bool, blamed: str | None = None) -> None:
        """`is_repeat` if the line told nothing new. `blamed` is the API at fault, if that is known."""
        traits = traits_of(config)
        self._lines.update(traits)
        if is_repeat:
            suspects = (_WHOLE_PROGRAM, blamed and operation_of(blamed))
            self._repeats.update(trait for trait in traits if blamed is None or trait[0] in suspects)

    def is_worth_running(self, config: str) -> bool:
        """Lines are left out as often as their worst trait has led to a repeat."""
        if not self._repeats:
            return True
        repeated = [trait for trait in traits_of(config) if self._repeats[trait] >= _LEAST_REPEATS]
        share = max((self._repeats[trait] / self._lines[trait] for trait in repeated), default=0)
        return share < _LEAST_SHARE or Random(config).random() >= min(share, _MOST_LEFT_OUT)


def traits_of(config: str) -> set[tuple[str, Hashable]]:
    """Each operation of the line, with each thing about its call that a fault may depend on."""
    try:
        program = parse(config)
    except ParseError:
        return set()
    operations = {name: operation_of(call.api) for name, call in program.calls().items()}
    traits: set[tuple[str, Hashable]] = {(operation_of(c.api), c.api) for c in program.calls().values()}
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
