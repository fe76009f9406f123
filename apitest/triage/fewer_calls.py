"""Versions of a program with fewer calls or results, boldest first. Running them tells which still fail."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from apitest.config.call import TensorSpec
from apitest.config.parser import parse
from apitest.config.program import Program, Ref, Statement, refs_in, simplest_form

_DISTANCES = (0, 1, 2, 4, 8, 16, 32)
Forms = dict[str, Any]
"""By the name of a call, a `TensorSpec` like its result, or the number that it gave."""


def read_forms(written: dict[str, str]) -> Forms:
    """From a record's `forms` figure."""
    call = parse(f"paddle.forms({', '.join(written.values())})").lone_call
    return dict(zip(written, call.args)) if call else {}


def around(program: Program, named: str, forms: Forms) -> Iterator[Program]:
    """The named call alone, then with more and more of the calls that lead to it, then with its users."""
    calls = program.calls()
    kept, distance = {named}, 0
    while True:
        if distance in _DISTANCES:
            yield only(program, kept, forms)
        sources = {ref.name for name in kept for ref in refs_in(calls[name]) if ref.name in calls}
        if sources <= kept:
            break
        kept, distance = kept | sources, distance + 1
    yield only(program, kept, forms)
    users = {name for name, call in calls.items() if Ref(named) in refs_in(call)}
    yield only(program, {named, *users}, forms)
    # Calls that lead nowhere may still write to its operands.
    yield only(program, list(calls)[: list(calls).index(named) + 1], forms)


def without_some(program: Program, named: str | None, forms: Forms) -> Iterator[Program]:
    """Without about half of the other calls, then a quarter, and so on down to each one."""
    names = list(program.calls())
    others = [name for name in names if name != named]
    size = 2 ** (len(others) // 2).bit_length()
    while size:
        for start in reversed(range(0, len(others), size)):
            if kept := set(names) - set(others[start : start + size]):
                yield only(program, kept, forms)
        size //= 2


def bypassed(program: Program, named: str | None, forms: Forms) -> Iterator[Program]:
    """With an operand in the place of a result that has its shape and dtype."""
    known = forms | program.inputs()
    for name, call in reversed(program.calls().items()):
        for operand in dict.fromkeys(refs_in(call)):
            # The form of a value that is only returned is not known, and does not matter.
            if name != named and (name not in forms or _is_alike(forms[name], known.get(operand.name))):
                changed = _replaced(program, name, operand)
                if changed.calls():
                    yield simplest_form(changed.statements, changed.results)


def with_fewer_results(program: Program) -> Iterator[Program]:
    results = refs_in(program.results)
    if len(results) > 1:
        choices = [[ref] for ref in results]
        choices += [results[:at] + results[at + 1 :] for at in range(len(results))]
        yield from (simplest_form(program.statements, _packed(choice)) for choice in choices)


def only(program: Program, names: Collection[str], forms: Forms) -> Program:
    """Some of the calls. What they got from the others is an input, and what they gave them is a result."""
    calls, kept = program.calls(), set(names)
    for name, call in reversed(calls.items()):
        if name in kept:
            # Nothing can stand in for a list, or for a value of unknown form.
            kept.update(ref.name for ref in refs_in(call) if ref.name in calls and ref.name not in forms)
    numbers = {
        name: form for name, form in forms.items() if type(form) is not TensorSpec and name not in kept
    }
    statements: list[Statement] = []
    for statement in program.statements:
        if statement.name in kept:
            call = calls[statement.name].map(lambda x: numbers.get(x.name, x) if type(x) is Ref else x)
            statements.append(replace(statement, value=call))
        elif type(form := forms.get(statement.name, statement.value)) is TensorSpec:
            statements.append(replace(statement, value=form))
    return simplest_form(statements, _packed(_results(program, kept)))


def _results(program: Program, kept: set[str]) -> list[Ref]:
    calls = program.calls()
    inside = {ref for name in kept for ref in refs_in(calls[name])}
    returned = refs_in(program.results)
    handed_on = [ref for name, call in calls.items() if name not in kept for ref in refs_in(call)]
    outside = dict.fromkeys([*returned, *handed_on])
    results = [ref for ref in outside if ref.name in kept]
    if any(Ref(name) not in inside and Ref(name) not in outside for name in kept) and len(kept) > 1:
        # A call that is made for its effect may write to an input.
        results += [ref for ref in returned if ref in inside and ref.name not in kept]
    return results or [Ref(next(name for name in reversed(calls) if name in kept))]


def _packed(results: list[Ref]) -> Ref | tuple[Ref, ...]:
    return results[0] if len(results) == 1 else tuple(results)


def _is_alike(one: Any, other: Any) -> bool:
    return type(one) is type(other) is TensorSpec and (one.shape, one.dtype) == (other.shape, other.dtype)


def _replaced(program: Program, name: str, operand: Ref) -> Program:
    changed = program.map(lambda leaf: operand if leaf == Ref(name) else leaf)
    return Program(tuple(s for s in changed.statements if s.name != name), changed.results)
