"""Keep few lines that still show the argument patterns, dtypes and ranks of each API, or chain of APIs."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from heapq import heapify, heappop, heappush
from itertools import groupby
from typing import Any

from apitest.config.call import Call, Instance, TensorSpec
from apitest.config.program import Program, Ref, refs_in

Traits = tuple[Hashable, ...]
_LONG_LIST = 4
_COMPUTED = Ref("")
# With fewer elements than this, a wrong order or a wrong axis rarely shows.
_TELLING_SIZE = 4


def slim(programs: Iterable[tuple[str, Program]]) -> list[str]:
    """In their first order. Of lines that show the same, the one with the smallest tensors stays."""
    best: dict[Hashable, dict[Traits, tuple[Any, ...]]] = defaultdict(dict)
    for position, (line, program) in enumerate(programs):
        size = sum(tensor.size for tensor in program.tensors())
        shown, entry = traits(program), (size < _TELLING_SIZE, size, position, line)
        rivals = best[structure(program)]
        rivals[shown] = min(entry, rivals.get(shown, entry))
    kept = [
        lines[shown][2:] for lines in best.values() for shown in _cover(sorted(lines, key=lines.__getitem__))
    ]
    return [line for _, line in sorted(kept)]


def structure(program: Program) -> Hashable:
    """The APIs, how values flow between them, and which are returned. Names do not count."""
    numbers: dict[str, int] = {}

    def numbered(names: Iterable[str]) -> tuple[int, ...]:
        return tuple([numbers.setdefault(name, len(numbers)) for name in names])

    calls = [
        (call.api, numbered([*[ref.name for ref in refs_in(call)], name]))
        for name, call in program.calls().items()
    ]
    return *calls, numbered(ref.name for ref in refs_in(program.results))


def traits(program: Program) -> Traits:
    inputs = program.inputs()
    calls = [
        call.map(lambda leaf: inputs.get(leaf.name, _COMPUTED) if type(leaf) is Ref else leaf)
        for call in program.calls().values()
    ]
    tensors = [tensor for call in calls for tensor in call.tensors()]
    shapes_differ = len({tensor.shape for tensor in tensors}) > 1
    return (
        ("pattern", *map(_call_pattern, calls), shapes_differ),
        ("dtypes", *_runs(tensor.dtype for tensor in tensors)),
        ("ranks", *_runs(len(tensor.shape) for tensor in tensors)),
    )


def _call_pattern(call: Call) -> Hashable:
    keywords = frozenset((name, _pattern(value)) for name, value in call.kwargs.items() if name != "name")
    return tuple(map(_pattern, call.args)), keywords


def _runs(items: Iterable[Hashable]) -> list[Hashable]:
    """Without immediate repeats, so that a list's length is not a difference of dtype or rank."""
    return [item for item, _ in groupby(items)]


def _pattern(value: Any) -> tuple[Any, ...]:
    """What of an argument may choose a code path."""
    kind = type(value)
    if kind is TensorSpec:
        empty_axes = tuple([axis for axis, size in enumerate(value.shape) if not size])
        return kind, value.contiguous, empty_axes, value.size >= 2**31, value.place, value.stop_gradient
    if kind is list or kind is tuple:
        return kind, min(len(value), _LONG_LIST), *_runs(map(_pattern, value[: 2 * _LONG_LIST]))
    if kind is Instance:
        return kind, value.api, value.training, value.dtype, _call_pattern(value)
    if kind is dict:
        return kind, *[(name, _pattern(item)) for name, item in value.items()]
    if kind is slice:
        return kind, *map(_pattern, (value.start, value.stop, value.step))
    if kind is float and not math.isfinite(value):
        return kind, str(value)
    if kind is int or kind is float:
        return kind, value if value in (-1, 0, 1) else math.copysign(2, value)
    return kind, None if kind is complex else value


def _cover(candidates: list[Traits]) -> list[Traits]:
    """Greedy set cover, in which rare traits go first; the exact problem is NP-hard."""
    holders = Counter(trait for shown in candidates for trait in shown)
    missing = set(holders)

    def priority(index: int) -> tuple[bool, int, int, int]:
        new = [holders[trait] for trait in candidates[index] if trait in missing]
        return 1 not in new, -len(new), min(new, default=0), index

    queue, chosen = list(map(priority, range(len(candidates)))), []
    heapify(queue)
    while missing:
        # A priority only ever falls, so one that has not changed is still the best.
        stale = heappop(queue)
        if (current := priority(stale[-1])) != stale:
            heappush(queue, current)
        else:
            chosen.append(candidates[stale[-1]])
            missing.difference_update(chosen[-1])
    kept = Counter(trait for shown in chosen for trait in shown)
    needed = []
    for shown in reversed(chosen):
        if all(kept[trait] > 1 for trait in shown):
            kept.subtract(shown)
        else:
            needed.append(shown)
    return needed
