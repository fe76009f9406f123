"""Which of Paddle's public APIs a config set calls, has a reference for, and takes a gradient of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from apitest.config.parser import parse
from apitest.config.program import Program
from apitest.core.dtypes import DTYPES
from apitest.corpus.calls import elements
from apitest.corpus.mutate import MOST_ELEMENTS_TO_TRY
from apitest.corpus.probe import Probe
from apitest.corpus.surface import METHODS, public_apis, why_not_computing
from apitest.specs.exemptions import KINDS, exemptions_of
from apitest.specs.registry import Spec

_MOST_TRIES = 8


@dataclass(frozen=True)
class Row:
    api: str
    lines: int = 0
    reference: bool = False
    """It is declared, and its reference accepts one of the lines, if there is any to try."""
    gradient: bool = False
    """The reference gives a gradient for one of the lines."""
    not_computing: str | None = None

    @property
    def is_covered(self) -> bool:
        return bool(self.lines and self.reference)


def measure(programs: Iterable[Program], probe: Probe) -> list[Row]:
    apis = public_apis()
    by_function: dict[Any, list[Program]] = defaultdict(list)
    for program in programs:
        for function in {identity(call.api, apis) for call in program.calls().values() if call.api in apis}:
            by_function[function].append(program)
    return [
        Row(api, not_computing=reason)
        if (reason := why_not_computing(api))
        else _row(api, by_function[identity(api, apis)], probe, apis)
        for api in apis
    ]


def identity(api: str, apis: dict[str, Any]) -> Any:
    """Two names of one function share their lines. A method needs its own."""
    return api if api.startswith(f"{METHODS}.") else id(apis[api])


def _row(api: str, programs: list[Program], probe: Probe, apis: dict[str, Any]) -> Row:
    if not probe.declaration(api):
        return Row(api, len(programs))
    small = sorted((p for p in programs if elements(p) <= MOST_ELEMENTS_TO_TRY), key=_promise)
    tries: Iterable[Program] = [program for program in small if program.lone_call]
    untried = not small
    if small and not tries:
        # Only a run shows what a call gets inside a longer program.
        trials = [probe.trial(program) for program in small[:_MOST_TRIES]]
        untried = all(trial.valid is None for trial in trials)
        names = {name for name in apis if identity(name, apis) == identity(api, apis)}
        tries = [parse(line) for trial in trials for name, line in trial.calls if name in names]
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


def _promise(program: Program) -> tuple[bool, bool]:
    tensors = program.tensors()
    return not any(DTYPES[t.dtype].inexact for t in tensors), not all(0 < t.size < 10_000 for t in tensors)


def share_covered(rows: list[Row]) -> float:
    computing = [row for row in rows if not row.not_computing]
    return 100 * sum(row.is_covered for row in computing) / len(computing)


def summary(rows: list[Row]) -> Iterator[str]:
    computing = [row for row in rows if not row.not_computing]
    namespaces: dict[str, list[Row]] = defaultdict(list)
    for row in computing:
        namespaces[row.api.rpartition(".")[0]].append(row)
    yield f"{'':<38}{'APIs':>6}{'config':>8}{'reference':>11}{'both':>6}{'gradient':>10}"
    for name, members in (namespaces | {"all": computing}).items():
        config, reference, both, gradient = map(
            sum, zip(*[(row.lines > 0, row.reference, row.is_covered, row.gradient) for row in members])
        )
        yield f"{name:<38}{len(members):>6}{config:>8}{reference:>11}{both:>6}{gradient:>10}"
    yield f"\n{share_covered(rows):.1f}% of the APIs that compute on tensors have a config and a reference."


def gaps(rows: list[Row]) -> dict[str, list[str]]:
    """The names that are not covered, under the reason."""
    found: dict[str, list[str]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.not_computing or ""):
        if row.not_computing:
            found[f"Not counted: {row.not_computing}"].append(row.api)
        elif not row.is_covered:
            lacks = [name for name, has in (("config", row.lines), ("reference", row.reference)) if not has]
            found[f"No {' and no '.join(lacks)}"].append(row.api)
    return found


def exemptions(specs: Iterable[Spec]) -> dict[str, dict[str, list[str]]]:
    """By kind and then by reason, the declarations that are exempt, each with its arguments."""
    found: dict[str, dict[str, list[str]]] = {kind: defaultdict(list) for kind in KINDS}
    for spec in dict.fromkeys(specs):
        arguments: dict[tuple[str, str], list[str]] = defaultdict(list)
        for kind, argument, reason in exemptions_of(spec):
            arguments[kind, reason or "No reason is given."].append(argument)
        name = spec.names[0].removeprefix("paddle.")
        for (kind, reason), names in arguments.items():
            found[kind][reason].append(f"{name}({','.join(names)})" if any(names) else name)
    return found
