"""How much harm a failure does, worked out from the fields of its findings."""

from collections import Counter
from typing import Any

from apitest.core.records import Record, Result
from apitest.core.verdict import ALWAYS_RECORDED, EVERYDAY, FAILING, UNRECORDED, Finding, Verdict
from apitest.sweep.migration import upgraded

Found = dict[str, Any]
"""A finding, as a record holds it."""

SEVERITIES = {
    "critical": "A wrong result or a crash, on ordinary values",
    "high": "A wrong result or a crash, on values that training reaches: zeros, ties, numbers near 100",
    "medium": "A valid call raises an error, hangs or runs out of memory",
    "low": "The result is nearly right, but has lost precision",
    "lowest": "Anything on NaN, infinities, extreme values or invalid input",
    "setup": "The line could not be checked: it, its inputs or its reference is at fault",
}
"""With their meanings, the most harmful first."""
RANK = {severity: rank for rank, severity in enumerate(SEVERITIES)}
HARMS = tuple(name for name in SEVERITIES if name != "setup")
"""Those that say something about the code under test."""

_FAILING = frozenset(FAILING)
_REACHED_IN_TRAINING = frozenset(
    """zeros zeros_in_others same_zeros zero_rows all_zeros zero_column ties near_100 large_logits saturated
    negative_indices grid_on_borders last_differs none_differs""".split()
).union(EVERYDAY)
"""The edge profiles, those of single declarations included, whose values any model may meet."""
_SLIGHT = 1e-3
_SLIGHT_BY_DTYPE = {"float16": 1e-2, "bfloat16": 5e-2}
"""Rounding alone comes near `_SLIGHT` in these."""
_FINDING_TYPES = [dict if name == "figures" else str for name in ALWAYS_RECORDED]


def severity_of(found: Found, invalid: bool = False) -> str:
    """Of a failing finding. `invalid` says that the run's lines were meant to be rejected."""
    category, symptom, profile = found["category"], found["symptom"], found["profile"]
    if category.startswith("config_") or (category == "torch_error" and found.get("role") != "subject"):
        return "setup"
    if category == "paddle_unchecked" or found["stage"] == "kernel rejection":
        return "lowest"
    if invalid and not found["stage"].startswith("compare"):
        return "lowest"
    # These strike under whichever profile happens to be running.
    if category in ("timeout", "oom"):
        return "medium"
    if profile != "ordinary" and profile not in _REACHED_IN_TRAINING:
        return "lowest"
    if symptom == "error" or category in ("paddle_error", "torch_error"):
        return "medium"
    if is_slight(found) or (category == "paddle_bitwise" and "error" not in found):
        return "low"
    return "critical" if profile == "ordinary" else "high"


def error_of(found: Found) -> float | None:
    """The largest difference, over the size of the values around it. None if that is no number."""
    error = found.get("error", {})
    size = error.get("scaled", error.get("relative"))
    return size if isinstance(size, float) else None


def is_slight(found: Found) -> bool:
    """Whether values have lost some digits, rather than being other numbers altogether."""
    error = error_of(found)
    if error is None:
        return found["symptom"] == "float32-scalar" and "scaled" not in found.get("error", {})
    limit = _SLIGHT_BY_DTYPE.get(found["error"].get("precision"), _SLIGHT)
    return found["symptom"] in ("value", "float32-scalar") and error < limit


def failing_findings(record: Record) -> list[Found]:
    """The most harmful first, but those that a known-failures file excuses last."""
    findings = [upgraded(found) for found in record.get("findings", ()) if found["category"] in _FAILING]
    if len(findings) < 2:
        return findings
    units = [_unit_of(found, number) for number, found in enumerate(findings)]
    worst: dict[object, int] = {}
    for unit, found in zip(units, findings):
        worst[unit] = min(RANK[severity_of(found)], worst.get(unit, len(RANK)))
    ranked = sorted(zip(findings, units), key=lambda pair: ("excused" in pair[0], worst[pair[1]]))
    return [found for found, _ in ranked]


def _unit_of(found: Found, number: int) -> object:
    """Equal for findings that keep their order.

    Later calls of a program can turn a slight error into a gross gradient, of which it is still the cause.
    """
    call = found.get("call", {})
    if call.get("alone", True) or "excused" in found or "pattern" in found:
        return number
    return call["number"], found["profile"], found.get("order")


def failure_record(result: Result) -> Record:
    """The record of a failure, with the findings that only `config` and `category` are sure to imply."""
    record = result.record()
    findings = record.get("findings")
    if not (
        type(findings) is list
        and all(map(_is_finding, findings))
        and any(found["category"] in _FAILING for found in findings)
    ):
        finding = Finding(result.category, UNRECORDED, UNRECORDED, str(record.get("message", "")))
        return Verdict(result.config, 0, [finding]).to_record()
    return record


def _is_finding(found: object) -> bool:
    return type(found) is dict and list(map(type, map(found.get, ALWAYS_RECORDED))) == _FINDING_TYPES


def worst_severity(record: Record, invalid: bool = False) -> str | None:
    """Of the failing findings that are not excused. None if there is none."""
    findings = [found for found in record.get("findings", ()) if found["category"] in _FAILING]
    severities = [severity_of(upgraded(found), invalid) for found in findings if "excused" not in found]
    return min(severities, key=RANK.__getitem__, default=None)


def counts_as_failure(severity: str, fail_on: str | None) -> bool:
    """A line that could not be checked may hide a fault of any severity, so it always counts."""
    return fail_on is None or severity == "setup" or RANK[severity] <= RANK[fail_on]


def count_failing(severities: Counter[str], fail_on: str | None) -> int:
    return sum(count for severity, count in severities.items() if counts_as_failure(severity, fail_on))


def severity_line(severities: Counter[str]) -> str:
    return ", ".join(f"{severities[name]:,} {name}" for name in SEVERITIES if severities[name])
