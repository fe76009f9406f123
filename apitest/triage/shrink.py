"""Search for the smallest config that fails in the same way as a given one."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from apitest.config.parser import parse_call
from apitest.config.printer import format_call
from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.sweep.pool import Pool
from apitest.triage.causes import UNRECORDED, Cause, Found, cause_of, failing_findings
from apitest.triage.groups import Group
from apitest.triage.smaller import smaller_calls, weight

DEFAULT_BUDGET = 60.0


@dataclass
class Shrunk:
    record: Record
    """Of the smallest config that was found."""
    tried: int = 0
    out_of_time: bool = False


def failing_record(pool: Pool, config: str) -> Record:
    (record,) = pool.check([config])
    if record["category"] == "config_parse":
        raise UsageError(record["message"])
    if not failing_findings(record):
        passed = record["category"].startswith("pass")
        hint = " If it failed on edge values, add --values all." * (passed and pool.settings.values != "all")
        why = "" if passed else f" ({record['message'].splitlines()[0]})"
        raise UsageError(f"This config does not fail: its verdict is {record['category']}{why}.{hint}")
    return record


def _likeness(record: Record, found: Found) -> tuple[Cause, str]:
    return cause_of(
        record, found
    ).untraced(), f"{found.get('gradient')} {found.get('tensor', '').partition('[')[0]}"


def shrink(
    pool: Pool,
    record: Record,
    budget: float = DEFAULT_BUDGET,
    on_step: Callable[[str], None] = lambda _: None,
) -> Shrunk:
    """Keeps the gravest finding of `record` the gravest. No new call is tried after `budget` seconds."""
    wanted = _likeness(record, failing_findings(record)[0])
    best, call = Shrunk(record), parse_call(record["config"])
    seen, deadline = {format_call(call)}, time.monotonic() + budget
    candidates, limit = smaller_calls(call), weight(call)
    while candidate := next(candidates, None):
        config = format_call(candidate)
        if config in seen or weight(candidate) >= limit:
            continue
        if time.monotonic() > deadline:
            best.out_of_time = True
            break
        seen.add(config)
        (result,) = pool.check([config])
        best.tried += 1
        findings = failing_findings(result)
        if findings and _likeness(result, findings[0]) == wanted:
            best.record, candidates, limit = result, smaller_calls(candidate), weight(candidate)
            on_step(config)
    return best


def shrink_group(pool: Pool, group: Group, budget: float) -> bool:
    """Sets `group.shrunk`. False if its example no longer fails as it did."""
    (record,) = pool.check([group.example["config"]])
    findings = failing_findings(record)
    logged = group.finding
    if not findings or (
        findings[0]["category"] != logged["category"]
        if logged["stage"] == UNRECORDED
        else _likeness(record, findings[0]) != _likeness(group.example, logged)
    ):
        return False
    group.shrunk = shrink(pool, record, budget).record
    return True
