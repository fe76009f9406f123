"""A known-failures file that excuses a run's failures."""

import glob
import re
from dataclasses import asdict
from typing import Any

import yaml

from apitest.core.verdict import UNRECORDED
from apitest.settings import Settings
from apitest.sweep.known_file import SHOWING_SETTINGS, VERSION
from apitest.sweep.severity import RANK
from apitest.triage.causes import BAD_MEMORY_SIGNALS, PLACEHOLDER, Cause, headline
from apitest.triage.group import Group
from apitest.triage.groups import Sighting, Triage


def as_known(found: Triage) -> str:
    """A cause for each group, and for each lesser finding, since a case is excused only if all of them are.

    Unreadable lines are left out: they are for mending, not for excusing.
    """
    settings = found.run.settings
    left = {cause: seen for cause, seen in found.sightings.items() if cause.category != "config_parse"}
    causes = []
    for group in found.groups:
        own = [part.cause.untraced() for part in group.members]
        if seen := {cause: left.pop(cause) for cause in own if cause in left}:
            causes.append(_cause(group, group.smallest["config"], seen, settings))
    causes += [_cause(Group(cause), seen.config, {cause: seen}, settings) for cause, seen in left.items()]
    content = {"version": VERSION, "causes": causes}
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=1 << 20)


def _cause(
    group: Group, example: str, sightings: dict[Cause, Sighting], settings: Settings | None
) -> dict[str, Any]:
    severities = {finding[-1] for seen in sightings.values() for finding in seen.findings}
    description = headline(group.cause) or group.cause.category
    if group.condition.status == "tested":
        description += f"; {group.condition}"
    name = re.sub(r"[^A-Za-z0-9]+", "-", group.cause.operation).strip("-")[:60]
    cause: dict[str, Any] = {
        "id": f"{name}-{group.id}".removeprefix("-"),
        "severity": min(severities, key=RANK.__getitem__),
        "description": description,
        "example": example,
    }
    if settings:
        given = asdict(settings).items()
        cause["settings"] = {
            name: value for name, value in given if SHOWING_SETTINGS.get(name, value) != value
        }
    if group.cause.category in ("timeout", "oom") or group.cause.symptom == "memory":
        cause["flaky"] = True
    where = {"mode": settings.mode, "device": settings.device} if settings else {}
    return cause | {"match": [_matcher(one, seen) | where for one, seen in sightings.items()]}


def _matcher(cause: Cause, seen: Sighting) -> dict[str, Any]:
    apis, symptoms, profiles, patterns, severities = (sorted(set(column)) for column in zip(*seen.findings))
    matcher: dict[str, Any] = {"api": list(map(glob.escape, apis)), "category": cause.category}
    if cause.stage == UNRECORDED:
        return matcher
    if cause.order == 2:
        matcher["order"] = 2
    if cause.symptom == "memory":
        symptoms = list(BAD_MEMORY_SIGNALS)
    matcher |= {"stage": cause.stage, "symptom": symptoms, "profile": profiles, "pattern": patterns}
    if cause.symptom == "precision":
        matcher["severity"] = severities  # Or it would excuse a gross error too.
    if cause.symptom == "error" and (words := max(cause.detail.split(PLACEHOLDER), key=len).split()):
        matcher["error"] = r"\s+".join(map(re.escape, words))
    return matcher
