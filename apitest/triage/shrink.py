"""Search for the smallest config that fails in the same way: fewer calls, and then smaller ones."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from apitest.config.parser import parse
from apitest.config.printer import format_program
from apitest.config.program import Program
from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.core.verdict import UNRECORDED
from apitest.sweep.pool import Pool
from apitest.sweep.severity import Found, error_of, failing_findings
from apitest.triage import fewer_calls
from apitest.triage.causes import cause_of
from apitest.triage.fatal import last_notes
from apitest.triage.group import Group
from apitest.triage.smaller import smaller_programs, starts_to_broadcast, weight

if TYPE_CHECKING:
    from apitest.cases.case import Case

DEFAULT_BUDGET = 60.0
_SIMILAR_ERRORS = 4


@dataclass
class Shrunk:
    record: Record
    """Of the smallest config that was found."""
    tried: int = 0
    out_of_time: bool = False


def failing_record(pool: Pool, config: str) -> Record:
    (record,) = pool.check([config])
    if (category := record["category"]) == "config_parse":
        raise UsageError(record["message"])
    if failing_findings(record):
        return record
    complaint = f"This config does not fail: its verdict is {category}"
    if not category.startswith("pass"):
        raise UsageError(f"{complaint} ({record['message'].splitlines()[0]}).")
    if pool.settings.values != "all":
        raise UsageError(f"{complaint}. If it failed on edge values, add --values all.")
    raise UsageError(f"{complaint}.")


def _checked(pool: Pool, config: str, original: Record) -> Record:
    """Its record, in which the causes that a known-failures file excused in `original` are excused too."""
    (record,) = pool.check([config])
    excused = {
        cause_of(original, found).broadly() for found in failing_findings(original) if "excused" in found
    }
    for found in failing_findings(record):
        if cause_of(record, found).broadly() in excused:
            found["excused"] = True
    return record


def _fails_alike(record: Record, original: Record, wanted: Found) -> bool:
    """Whether the gravest finding of `record` is the finding `wanted` of `original` again."""
    if not (findings := failing_findings(record)):
        return False
    found = findings[0]
    ours, theirs = cause_of(record, found).untraced(), cause_of(original, wanted).untraced()
    if not theirs.is_placed:
        ours = ours._replace(operation=theirs.operation)
    # The calls after the wrong one make its error larger or smaller, so in a program its size says little.
    is_in_a_program = wanted.get("call", {}).get("alone", True) is not True
    is_similar = is_in_a_program or _have_similar_errors(found, wanted)
    if {ours.symptom, theirs.symptom} == {"value", "precision"} and is_similar:
        ours = ours._replace(symptom=theirs.symptom)
    # Beside other calls a tensor is named as the program has it, and dropping calls changes those names.
    are_named_alike = _is_of_one_call(found) and _is_of_one_call(wanted)
    return ours == theirs and (not are_named_alike or _wrong_tensor(found) == _wrong_tensor(wanted))


def _have_similar_errors(one: Found, other: Found) -> bool:
    """An error near the line between imprecise and wrong falls on either side by chance."""
    errors = [error for found in (one, other) if (error := error_of(found)) is not None]
    return len(errors) == 2 and max(errors) <= _SIMILAR_ERRORS * min(errors)


def _is_of_one_call(found: Found) -> bool:
    return bool(found.get("call", {}).get("alone")) and "pattern" not in found


def _wrong_tensor(found: Found) -> tuple[bool, str]:
    return found.get("gradient", False), found.get("tensor", "").partition("[")[0]


def _forms_in(case: "Case") -> dict[str, str]:
    from apitest.programs.forms import forms_of  # Late, as only the child process needs numpy.

    return forms_of(case.program, case.steps)


class _Search:
    def __init__(self, pool: Pool, record: Record, budget: float, on_step: Callable[[str], None]) -> None:
        self._pool, self._original, self._on_step = pool, record, on_step
        self.best, self._program = Shrunk(record), parse(record["config"])
        self._seen, self._deadline = {format_program(self._program)}, time.monotonic() + budget
        self._forms: fewer_calls.Forms | None = None

    def run(self) -> None:
        while not self.best.out_of_time:
            while self._take_first(self._fewer_calls()):
                pass
            # A smaller program draws other values, and may then do without a call that it needed before.
            before = self._program
            while self._take_first(smaller_programs(self._program)):
                self._forms = None
            if self._program is before or "forms" not in self.best.record.get("figures", {}):
                break

    def _fewer_calls(self) -> Iterator[Program]:
        program = self._program
        if program.lone_call:
            return
        named = failing_findings(self.best.record)[0].get("call", {}).get("statement")
        forms = self._known_forms()
        if named in program.calls():
            yield from fewer_calls.around(program, named, forms)
        yield from fewer_calls.without_some(program, named, forms)
        yield from fewer_calls.with_fewer_results(program)
        yield from fewer_calls.bypassed(program, named, forms)

    def _known_forms(self) -> fewer_calls.Forms:
        """Dropping calls leaves the forms of the others as they were."""
        if self._forms is None:
            record = self.best.record
            written = record.get("figures", {}).get("forms")
            if written is None:
                # A worker that died could not say.
                written = last_notes(record, self._pool.settings, _forms_in)
            self._forms = fewer_calls.read_forms(written)
        return self._forms

    def _take_first(self, candidates: Iterator[Program]) -> bool:
        """Whether one of them was smaller and failed in the same way."""
        limit, wanted = weight(self._program), failing_findings(self._original)[0]
        for candidate in candidates:
            config = format_program(candidate)
            if config in self._seen or weight(candidate) >= limit:
                continue
            # A kernel's reference mostly broadcasts where the kernel does not, which is another failure.
            if self._pool.settings.mode == "kernel" and starts_to_broadcast(self._program, candidate):
                continue
            if time.monotonic() > self._deadline:
                self.best.out_of_time = True
                break
            self._seen.add(config)
            result = _checked(self._pool, config, self._original)
            self.best.tried += 1
            if _fails_alike(result, self._original, wanted):
                self.best.record, self._program = result, parse(config)
                self._on_step(config)
                return True
        return False


def shrink(
    pool: Pool,
    record: Record,
    budget: float = DEFAULT_BUDGET,
    on_step: Callable[[str], None] = lambda _: None,
) -> Shrunk:
    """Keeps the gravest finding of `record` the gravest. No new config is tried after `budget` seconds."""
    search = _Search(pool, record, budget, on_step)
    search.run()
    return search.best


def shrink_group(pool: Pool, group: Group, budget: float) -> bool:
    """Sets `group.shrunk`. False if its example no longer fails as it did."""
    record = _checked(pool, group.example["config"], group.example)
    logged = group.finding
    if logged["stage"] == UNRECORDED:
        still_fails = bool(failing_findings(record)) and record["category"] == logged["category"]
    else:
        still_fails = _fails_alike(record, group.example, logged)
    if still_fails:
        group.shrunk = shrink(pool, record, budget).record
    return still_fails
