"""A record as people read it."""

import re
from textwrap import indent

from apitest.core.records import Record
from apitest.core.text import printable
from apitest.core.verdict import FAILING
from apitest.settings import Settings
from apitest.sweep.migration import upgraded
from apitest.sweep.replay import replay_command
from apitest.sweep.severity import severity_of

_LONGEST_CONFIG = 50_000
_ROUTINE_LOG = re.compile(r"^I\d{4} [\d:.]+ +\d+ \S+\] .*\n?", re.M)
"""Paddle's lines at glog's level INFO. It prints some for each program, and they would bury the finding."""


def describe_record(record: Record, settings: Settings) -> str:
    config = record["config"]
    is_readable = len(config) <= _LONGEST_CONFIG
    lines = [f"[{record['category']}] {config if is_readable else config[:200] + '...'}"]
    for finding in sorted(record.get("findings", ()), key=lambda finding: "excused" in finding):
        profile = "" if finding["profile"] == "ordinary" else f", {finding['profile']} values"
        heading = f"  {finding['category']} in {finding['stage']} ({finding['symptom']}{profile}):"
        if finding["category"] in FAILING:
            heading += f" severity {severity_of(upgraded(finding), settings.invalid)}"
        if "excused" in finding:
            heading += ", but known"
        lines.append(heading)
        lines.append(indent(finding["message"].rstrip(), "    "))
    lines += [f"  known: {reason}" for reason in record.get("known", ())]
    if ids := record.get("known_ids"):
        lines.append(f"  listed as: {', '.join(ids)}")
    if printed := _ROUTINE_LOG.sub("", record.get("output", "")).rstrip():
        lines += ["  the worker printed:", indent(printed, "    | ", lambda _: True)]
    for attempt in record.get("unconfirmed", ()):
        lines.append(f"  an earlier attempt ended as {attempt['category']} in {attempt['stage']}:")
        lines.append(indent(f"{attempt['message']}\n{attempt.get('output', '')}".rstrip(), "    "))
        lines += [f"    it ran after: {earlier[:1000]}" for earlier in attempt.get("preceded_by", ())]
    if is_readable or record["category"] != "config_parse":
        lines.append(f"  replay: {replay_command(record, settings)}")
    return printable("\n".join(lines))
