"""Which public APIs and classes a config set calls, has a reference for, and takes a gradient of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from apitest.config.objects import class_of, is_class, objects_in
from apitest.config.parser import parse
from apitest.config.program import Program
from apitest.core.dtypes import DTYPES
from apitest.corpus.calls import elements
from apitest.corpus.mutate import MOST_ELEMENTS_TO_TRY
from apitest.corpus.probe import Probe
from apitest.corpus.surface import (
    CLASS_KINDS,
    TENSOR_CLASS,
    kind_of_class,
    public_apis,
    public_classes,
    why_not_computing,
)
from apitest.specs.exemptions import KINDS, exemptions_of
from apitest.specs.objects import UNIMPLEMENTED
from apitest.specs.registry import Spec

_MOST_TRIES = 8
_COLUMNS = "{:<36}{:>8}{:>8}{:>11}{:>6}{:>8}{:>10}{:>11}"


@dataclass(frozen=True)
class Row:
    api: str
    lines: int = 0
    reference: bool = False
    """It is declared, and its reference accepts one of the lines, if there is any to try."""
    gradient: bool = False
    """The reference gives a gradient for one of the lines."""
    not_computing: str | None = None
    kind: str | None = None
    """Of a class: one of `CLASS_KINDS`."""
    never_ran: bool = field(default=False, compare=False)
    """On this build's CPU none of its lines gives a result, so the reference has had nothing to judge."""

    @property
    def is_covered(self) -> bool:
        return bool(self.lines and self.reference)


def measure(programs: Iterable[Program], probe: Probe) -> list[Row]:
    """The functions and methods, and then the classes."""
    classes = public_classes()
    apis = public_apis() | classes
    by_function: dict[Any, list[Program]] = defaultdict(list)
    for program in programs:
        used = [user.api for call in program.calls().values() for user in (call, *objects_in(call))]
        for function in {identity(api, apis) for api in used if api in apis}:
            by_function[function].append(program)
    rows = [
        Row(api, not_computing=reason)
        if (reason := why_not_computing(api))
        else _row(api, by_function[identity(api, apis)], probe, apis)
        for api in apis
    ]
    # With no elements, a call may return before it looks for a kernel.
    calls = {
        row.api: [p for p in _small(by_function[identity(row.api, apis)]) if p.lone_call and not _is_empty(p)]
        for row in rows
        if row.is_covered
    }
    never_ran = probe.without_a_result({api: tries for api, tries in calls.items() if tries})
    kinds = {name: kind_of_class(name, made) for name, made in classes.items()}
    return [replace(row, kind=kinds.get(row.api), never_ran=row.api in never_ran) for row in rows]


def identity(api: str, apis: dict[str, Any]) -> Any:
    """Two names of one function share their lines. A method needs its own."""
    return api if api.startswith(f"{TENSOR_CLASS}.") else id(apis[api])


def _row(api: str, programs: list[Program], probe: Probe, apis: dict[str, Any]) -> Row:
    if not probe.declaration(api):
        return Row(api, len(programs))
    small = _small(programs)
    tries: Iterable[Program] = [program for program in small if program.lone_call]
    untried = not small
    if small and not tries:
        # Only a run shows what a call gets inside a longer program.
        trials = [probe.trial(program) for program in small[:_MOST_TRIES]]
        untried = all(trial.valid is None for trial in trials)
        names = {name for name in apis if identity(name, apis) == identity(api, apis)}
        calls = [(class_of(name) or name, line) for trial in trials for name, line in trial.calls]
        tries = [parse(line) for name, line in calls if name in names]
        if not tries and is_class(api):
            # It is only an argument, as an initializer is.
            return Row(api, len(programs), untried or any(trial.valid for trial in trials))
        if not tries and all(trial.valid for trial in trials):
            # What looked like its call was a subscript of a list, or arithmetic on sizes.
            return Row(api, 0, True)
    accepted = False
    for program in islice(tries, _MOST_TRIES):
        if outcome := probe.outcome(program, backward=True):
            accepted = True
            if any(gradient is not None for gradient in (outcome.gradients or {}).values()):
                return Row(api, len(programs), True, True)
    return Row(api, len(programs), accepted or untried)


def _small(programs: list[Program]) -> list[Program]:
    return sorted((p for p in programs if elements(p) <= MOST_ELEMENTS_TO_TRY), key=_most_telling_first)


def _is_empty(program: Program) -> bool:
    return not all(tensor.size for tensor in program.tensors())


def _most_telling_first(program: Program) -> tuple[bool, bool]:
    """Floats can have a gradient, and tensors that are small but not empty are quick to try."""
    tensors = program.tensors()
    return not any(DTYPES[t.dtype].inexact for t in tensors), not all(0 < t.size < 10_000 for t in tensors)


def _counted(rows: list[Row], kind: str | None) -> list[Row]:
    return [row for row in rows if row.kind == kind and not row.not_computing]


def share_covered(rows: list[Row], kind: str | None = None) -> float:
    """Of one kind of class, or else of the functions and methods."""
    counted = _counted(rows, kind)
    return 100 * sum(row.is_covered for row in counted) / len(counted)


def _table(title: str, groups: dict[str, list[Row]]) -> Iterator[str]:
    yield _COLUMNS.format("", title, "config", "reference", "both", "share", "gradient", "never ran")
    for name, members in groups.items():
        answers = [(r.lines > 0, r.reference, r.is_covered, r.gradient, r.never_ran) for r in members]
        config, reference, both, gradient, never_ran = map(sum, zip(*answers))
        share = f"{both / len(members):.1%}"
        yield _COLUMNS.format(name, len(members), config, reference, both, share, gradient, never_ran)


def summary(rows: list[Row]) -> Iterator[str]:
    computing = _counted(rows, None)
    namespaces: dict[str, list[Row]] = defaultdict(list)
    for row in computing:
        namespaces[row.api.rpartition(".")[0]].append(row)
    yield from _table("classes", {kind: found for kind in CLASS_KINDS if (found := _counted(rows, kind))})
    yield ""
    yield from _table("APIs", namespaces | {"all": computing})
    yield f"\n{share_covered(rows):.1f}% of the APIs that compute on tensors have a config and a reference."
    if never_ran := sum(row.never_ran for row in computing):
        yield f"{never_ran} of those cannot run on this build's CPU, so they have never met their reference."


def gaps(rows: list[Row]) -> dict[str, list[str]]:
    """The names that are not covered, under the reason."""
    found: dict[str, list[str]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.not_computing or ""):
        if row.not_computing:
            found[f"Not counted: {row.not_computing}"].append(row.api)
        elif not row.is_covered:
            lacks = [name for name, has in (("config", row.lines), ("reference", row.reference)) if not has]
            found[f"No {' and no '.join(lacks)}"].append(row.api)
        elif row.never_ran:
            found["Cannot run on this build's CPU"].append(row.api)
    return found


def exemptions(specs: Mapping[str, Spec]) -> dict[str, dict[str, list[str]]]:
    """By kind and then by reason, the declarations that are exempt, each with its arguments."""
    found: dict[str, dict[str, list[str]]] = {kind: defaultdict(list) for kind in KINDS}
    for spec in dict.fromkeys(specs.values()):
        # A method is listed only for what its class does not say already.
        owner = class_of(spec.names[0])
        inherited = exemptions_of(specs[owner]) if owner else []
        if owner and not (spec.reference or specs[owner].function):
            found["unjudged"][UNIMPLEMENTED].append(spec.names[0].removeprefix("paddle."))
            continue
        arguments: dict[tuple[str, str], list[str]] = defaultdict(list)
        for kind, argument, reason in (one for one in exemptions_of(spec) if one not in inherited):
            arguments[kind, reason or "No reason is given."].append(argument)
        name = spec.names[0].removeprefix("paddle.")
        for (kind, reason), names in arguments.items():
            found[kind][reason].append(f"{name}({','.join(names)})" if any(names) else name)
    return found
