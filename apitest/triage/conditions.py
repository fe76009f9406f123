"""Test what seems to set a group apart, by running calls that differ from its own in just that."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

from apitest.config.call import Call, TensorSpec
from apitest.config.names import apis_of
from apitest.config.parser import parse
from apitest.config.printer import format_call
from apitest.core.records import Record
from apitest.sweep.pool import Pool
from apitest.sweep.severity import failing_findings
from apitest.triage.causes import Cause, cause_of
from apitest.triage.checks_made import ChecksMade
from apitest.triage.contrast import Condition, Example, Term, arguments_of, example_of, with_argument
from apitest.triage.group import Group

_MOST_TRIALS = 8
"""For each term."""
_MOST_ELEMENTS = 1 << 20
_DTYPES = ("float32", "float64", "float16", "int64", "int32", "complex64")


def try_condition(pool: Pool, group: Group, shrunk: Record | None = None) -> None:
    """Drops each term that a counter-example refutes. `shrunk` is a smaller call that fails as it does."""
    condition = group.condition
    if not (condition.terms and condition.is_exact):
        return
    failing = list(condition.failing)
    if shrunk and len(apis_of(shrunk["config"])) == 1 and (call := parse(shrunk["config"]).lone_call):
        failing.insert(0, example_of(call, failing[0].parameters))
    kept, refuted, passed = [], [], []
    for term in condition.terms:
        failed, held = _try_term(pool, group.cause, term, failing, condition)
        if failed:
            refuted.append((str(term), failed))
        else:
            kept.append(term)
            passed.append(held)
    group.condition = replace(
        condition,
        terms=tuple(kept),
        has_exceptions=condition.has_exceptions or bool(refuted),
        refuted=tuple(refuted),
        passed=tuple(config for held in passed for config in held) if all(passed) else (),
    )


def _try_term(
    pool: Pool, cause: Cause, term: Term, failing: list[Example], condition: Condition
) -> tuple[str | None, list[str]]:
    """A counter-example that fails all the same, if there is one, and those that passed before it."""
    if unfit := next((example for example in failing if not term.holds(example)), None):
        return format_call(unfit.call), []
    held: list[str] = []
    for config in islice(dict.fromkeys(_counter_examples(term, failing, condition)), _MOST_TRIALS):
        (record,) = pool.check([config])
        causes = [cause_of(record, found) for found in failing_findings(record)]
        if cause.broadly() in map(Cause.broadly, causes):
            return config, held
        if _was_put_to_the_check(record, cause, causes):
            held.append(config)
    return None, held


def _was_put_to_the_check(record: Record, cause: Cause, causes: list[Cause]) -> bool:
    """A call that is invalid, or that fails earlier for another reason, says nothing either way."""
    if not (record["category"].startswith("pass") or record["category"] == "paddle_edge"):
        return False
    return not any(other.values == cause.values for other in causes) and ChecksMade.of(record).cover(cause)


def _counter_examples(term: Term, failing: list[Example], condition: Condition) -> Iterator[str]:
    """From each failing call in turn, changed so that the other terms still hold and this one does not."""
    others = [other for other in condition.terms if other != term]

    def changed(example: Example) -> Iterator[str]:
        for call in _variants(example, condition.passing):
            variant = example_of(call, example.parameters)
            is_counter = not term.holds(variant) and all(other.holds(variant) for other in others)
            if is_counter and variant.elements <= _MOST_ELEMENTS:
                yield format_call(call)

    for turn in zip_longest(*map(changed, failing)):
        yield from filter(None, turn)


def _variants(example: Example, passing: tuple[Example, ...]) -> Iterator[Call]:
    call, names = example.call, example.parameters
    ours = arguments_of(call, names)
    for name, value in ours.items():
        yield from (with_argument(call, names, name, other) for other in _other_forms(value))
    for other in passing:
        theirs = arguments_of(other.call, other.parameters)
        differing = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
        yield from (with_argument(call, names, name, theirs.get(name)) for name in differing)
        yield replace(call, api=other.call.api)
    yield from _with_other_tensors(call)


def _other_forms(value: Any) -> list[Any]:
    """The same value spelled in another way, which is the closest counter-example, and then its opposite."""
    if type(value) in (list, tuple):
        return list(value[:1])
    if type(value) is TensorSpec:
        return [0.5, None]
    if type(value) is bool:
        return [not value]
    if type(value) in (int, float):
        return [[value], [value] * 2, [value] * 3, -value]
    return []


def _with_other_tensors(call: Call) -> Iterator[Call]:
    tensors = call.tensors()
    if not tensors:
        return
    first = next((tensor for tensor in tensors if "float" in tensor.dtype), tensors[0])

    def changed(shape_of: Any = tuple, dtype: str | None = None) -> Call:
        def change(leaf: Any) -> Any:
            if type(leaf) is not TensorSpec:
                return leaf
            is_retyped = leaf.dtype == first.dtype or "float" in leaf.dtype
            return TensorSpec(tuple(shape_of(leaf.shape)), dtype if dtype and is_retyped else leaf.dtype)

        return call.map(change)

    yield changed()  # Contiguous.
    yield from (changed(dtype=dtype) for dtype in _DTYPES)
    yield changed(lambda shape: [size or 2 for size in shape])
    yield changed(lambda shape: [2 if size == 1 else size for size in shape])
    yield changed(lambda shape: shape or (2,))
    yield changed(lambda _: first.shape)
    yield changed(lambda shape: shape[1:])
    yield changed(lambda shape: (2, *shape))
    yield from (changed(lambda shape, most=most: [min(size, most) for size in shape]) for most in (2, 4, 16))
