"""Cut a stream of calls into connected programs. Imports no framework.

The latest calls wait in a window. A piece starts at the oldest of them, and holds all that is connected to it
among the calls up to some point. So it skips no call that lies between two of its own.
"""

import hashlib
import heapq
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from apitest.config.call import Call, TensorSpec
from apitest.config.parser import MAX_LENGTH, MAX_STATEMENTS
from apitest.config.printer import format_program
from apitest.config.program import Program, Ref, Statement, simplest_form

_UNFUSED = re.compile(r"conv\dd|pool\dd|matmul|attention|\.(?:linear|b?mm|addmm|einsum|embedding)$")
"""Compilers leave these to library kernels."""
_NAME_LENGTH = 24
"""Room for a name, its punctuation and its subscripts."""


@dataclass(eq=False, slots=True)
class Memory:
    """What a tensor and its views share."""

    writes: list[tuple[int, "Value"]] = field(default_factory=list)
    """The waiting calls that wrote to it, each with the value that it was given."""
    last_write: int = -1


@dataclass(eq=False, slots=True)
class Value:
    """A tensor of the script. Calls are given by their numbers, so that old calls can be forgotten."""

    memory: Memory = field(default_factory=Memory)
    maker: int = -1
    path: tuple[int, ...] = ()
    """Its place in the result of its maker."""
    base: "Value | None" = None
    """What it is a view of, while its maker waits."""
    last_write: int = -1
    last_read: int = -1
    used_elsewhere: bool = False
    """By something that joins no piece of its own."""
    is_alive: bool = True

    def owner(self) -> "Value":
        value = self
        while value.base:
            value = value.base
        return value


@dataclass(eq=False, slots=True)
class Node:
    call: Call
    length: int
    """Of the call as a line."""
    operands: list[Value]
    """In the order of `Call.tensors`."""
    results: list[Value]
    written: list[Value]
    number: int = -1
    links: list[tuple[int, Value, Value]] = field(default_factory=list)
    """Other calls, each with the value through which either call reaches the memory that they share."""


class Cutter:
    def __init__(self, ops: int, emit: Callable[[str], None]) -> None:
        self._ops, self._emit = ops, emit
        # Past a piece's own calls, as many again show which of its values are used later.
        self._window = 2 * min(ops, MAX_STATEMENTS) + 8
        self._waiting: dict[int, Node] = {}
        self._seen: set[bytes] = set()
        self.count = 0
        """Of the calls so far, and so the number of the next."""

    def add(self, node: Node, alone: bool) -> None:
        node.number, self.count = self.count, self.count + 1
        if alone:
            for value in node.operands:
                value.used_elsewhere = True
        else:
            self._link(node)
        self._waiting[node.number] = node
        while len(self._waiting) > self._window:
            self._cut(is_finished=False)

    def finish(self) -> None:
        while self._waiting:
            self._cut(is_finished=True)

    def _link(self, node: Node) -> None:
        for value in dict.fromkeys(node.operands):
            value.last_read = node.number
            for number, theirs in [(value.maker, value), *value.memory.writes]:
                if other := self._waiting.get(number):
                    other.links.append((node.number, theirs, value))
                    node.links.append((number, value, theirs))
        for value in node.written:
            value.last_write = value.memory.last_write = node.number
            value.memory.writes.append((node.number, value))
        for value in node.results:
            value.maker = node.number

    def _neighbours(self, node: Node) -> Iterator[int]:
        """Two views are connected only if the calls that made them from one tensor still wait."""
        for number, ours, theirs in node.links:
            if number in self._waiting and ours.owner() is theirs.owner():
                yield number

    def _cut(self, is_finished: bool) -> None:
        piece = self._best_piece()
        program, needed = _program_of(piece, is_finished)
        # Whether the script still holds a tensor can differ between the turns of a loop.
        digest = hashlib.blake2b(format_program(needed).encode(errors="replace"), digest_size=16).digest()
        for node in piece:
            del self._waiting[node.number]
            for value in node.results:
                value.base = None
            for value in node.written:
                value.memory.writes.remove((node.number, value))
        if digest not in self._seen:
            self._seen.add(digest)
            self._emit(format_program(program))

    def _best_piece(self) -> list[Node]:
        """Of the pieces that are at least half full, the one that parts the fewest fusable calls."""
        nodes, sizes = self._growing_pieces()
        large = [size for size in reversed(sizes) if 2 * size >= sizes[-1]]
        size = min(large, key=lambda size: self._cost(nodes[:size]))
        return sorted(nodes[:size], key=lambda node: node.number)

    def _growing_pieces(self) -> tuple[list[Node], list[int]]:
        """Calls, and the numbers of them, counted from the start, that make a piece."""
        queue = [next(iter(self._waiting))]
        reached, nodes, sizes = set(queue), list[Node](), list[int]()
        statements = length = latest = 0
        while queue and len(nodes) < self._ops:
            node = self._waiting[heapq.heappop(queue)]
            count = _most_statements(node)
            statements, length = statements + count, length + node.length + count * _NAME_LENGTH
            if nodes and (statements > MAX_STATEMENTS or length > MAX_LENGTH):
                break
            nodes.append(node)
            latest = max(latest, node.number)
            for number in set(self._neighbours(node)) - reached:
                reached.add(number)
                heapq.heappush(queue, number)
            if not queue or queue[0] > latest:
                sizes.append(len(nodes))
        return nodes, sizes

    def _cost(self, piece: list[Node]) -> int:
        inside, cost = {node.number for node in piece}, 0
        for node in piece:
            outside = [self._waiting[number] for number in self._neighbours(node) if number not in inside]
            if not all(_UNFUSED.search(other.call.api) for other in outside):
                # What follows a library kernel is fused with it at times, as a bias or an activation.
                cost += 1 if _UNFUSED.search(node.call.api) else 2
        return cost


def _most_statements(node: Node) -> int:
    """An input takes a statement, and so does each subscript of a list."""
    return 1 + sum(max(len(value.path), 1) for value in (*node.operands, *node.results))


def _program_of(piece: list[Node], is_finished: bool) -> tuple[Program, Program]:
    """With every result that may be used later, and with only those that are known to be needed."""
    first = piece[0]
    if len(piece) == 1 and (len(set(first.operands)) == len(first.operands) or _is_too_long(first)):
        return Program.of(first.call), Program.of(first.call)
    refs: dict[Value, Ref] = {}
    inputs: list[Statement] = []
    calls: list[Statement] = []
    for node in piece:
        for value, spec in zip(node.operands, node.call.tensors()):
            if value not in refs:
                inputs.append(Statement(f"x{len(inputs) + 1}", spec))
                refs[value] = Ref(inputs[-1].name)
        calls.append(Statement(f"t{len(calls) + 1}", _with_refs(node, refs)))
        refs |= {value: Ref(calls[-1].name, value.path) for value in node.results}

    made: dict[Value, None] = {}
    for node in piece:
        made |= dict.fromkeys([*(value.owner() for value in node.written), *node.written, *node.results])
    needed = {value for value in made if _is_needed(value, piece[-1].number)}
    held = {value for value in made if value.is_alive and not is_finished}

    def returning(values: set[Value]) -> Program:
        results = tuple(refs[value] for value in made if value in values) or (Ref(calls[-1].name),)
        return simplest_form([*inputs, *calls], results if len(results) > 1 else results[0])

    return returning(needed | held), returning(needed)


def _is_too_long(node: Node) -> bool:
    count = _most_statements(node)
    return count > MAX_STATEMENTS or node.length + count * _NAME_LENGTH > MAX_LENGTH


def _is_needed(value: Value, last_call: int) -> bool:
    changed = max(value.maker, value.last_write)
    if value.base is None and value.memory.last_write <= last_call:
        # Also through its views.
        changed = max(changed, value.memory.last_write)
    is_never_used = value.last_read <= changed
    return is_never_used or value.last_read > last_call or value.used_elsewhere


def _with_refs(node: Node, refs: dict[Value, Ref]) -> Call:
    operands = iter(node.operands)

    def named(leaf: Any) -> Any:
        return refs[next(operands)] if type(leaf) is TensorSpec else leaf

    return node.call.map(named)
