"""Join groups of several APIs or kinds of values, where there is evidence that they have one cause."""

import re
from collections import defaultdict
from collections.abc import Iterator

from apitest.core.verdict import GRAVITY
from apitest.sweep.severity import RANK
from apitest.triage.causes import Cause
from apitest.triage.group import Group

_PLUMBING = frozenset(
    """assign assign_value cast fill_any_like fill_constant flatten_contiguous_range full full_like reshape
    reshape2 shape shape64 slice squeeze squeeze2 transpose transpose2 unsqueeze unsqueeze2""".split()
)
"""Kernels that a wrapper runs around the one that does the work."""
_LAYER = re.compile(r"nn\.(\w+)\.__call__")
_CRASHES = ("memory", "overrun", "SIGFPE")


def joined(groups: list[Group], list_fits: bool) -> list[Group]:
    """`list_fits` says that the list of bugs was traced on this run's version of Paddle and its device."""
    reasons: dict[Group, list[str]] = defaultdict(list)
    members = {group: [group] for group in groups}
    inner: set[Group] = set()
    evidence = [*_by_shared_clue(groups), *_by_kernel(groups, inner)]
    if list_fits:
        evidence += _by_listed_bug(groups)
    for reason, alike in evidence:
        if len(alike) > 1:
            together = list(dict.fromkeys(part for group in alike for part in members[group]))
            members |= dict.fromkeys(together, together)
            reasons[alike[0]].append(reason)
    wholes = []
    for parts in {id(parts): parts for parts in members.values()}.values():
        parts.sort(
            key=lambda g: (RANK[g.severity], g not in inner, GRAVITY[g.cause.category], -g.count, g.cause)
        )
        why = dict.fromkeys(reason for part in parts for reason in reasons[part])
        wholes.append(_whole(parts, "; ".join(why)) if len(parts) > 1 else parts[0])
    return wholes


def _whole(parts: list[Group], why: str) -> Group:
    lead = parts[0]
    whole = Group(lead.cause, example=lead.example, family=lead.family, parts=parts, joined_by=why)
    whole.is_only_empty = all(part.is_only_empty for part in parts)
    whole.passing = sum({part.cause.operation: part.passing for part in reversed(parts)}.values())
    for part in parts:
        whole.absorb(part)
    return whole


def _by_shared_clue(groups: list[Group]) -> Iterator[tuple[str, list[Group]]]:
    alike: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in groups:
        if clue := _clue_of(group):
            alike[clue].append(group)
    return ((clue[0], found) for clue, found in alike.items())


def _by_listed_bug(groups: list[Group]) -> Iterator[tuple[str, list[Group]]]:
    """Only an entry that counts as a bug has been traced to one cause."""
    alike: dict[str | None, list[Group]] = defaultdict(list)
    for group in groups:
        if group.status == "known" and len(causes := group.known_causes) == 1 and causes[0].reportable:
            alike[causes[0].id].append(group)
    return ((f"every line of each is the listed bug {name}", found) for name, found in alike.items())


def _clue_of(group: Group) -> tuple[str, ...]:
    """The evidence in words, and then whatever else must be equal."""
    cause, clues = group.cause, group.clues
    if cause.culprit.endswith("_pass"):
        return (f"each is right without {cause.culprit}",)
    if len(clues.frames) > 1:
        return (f"each crashes in {clues.frames[0]}, called from {clues.frames[1]}", *clues.frames)
    if cause.diagnosis:
        return (f"each gives exactly the result that follows if {cause.diagnosis}",)
    if cause.symptom == "error" and (function := _only(clues.raised_in)):
        return (f"each raises the same error in {function}", cause.detail)
    return ()


def _only(values: set[str | None]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None


def _by_kernel(groups: list[Group], inner: set[Group]) -> Iterator[tuple[str, list[Group]]]:
    """Groups that fail alike and run one kernel. `inner` gets those that the others are built on."""
    alike: dict[Cause, list[Group]] = defaultdict(list)
    for group in groups:
        if group.clues.kernel_sets and not group.cause.culprit:
            alike[group.cause.untraced()._replace(operation="")].append(group)
    for candidates in alike.values():
        own: dict[str, list[Group]] = defaultdict(list)
        for group in candidates:
            if kernel := _own_kernel(group):
                own[kernel].append(group)
                inner.add(group)
        for kernel, owners in own.items():
            fitting = [group for group in owners if _may_be_one_crash(group, owners[0])]
            yield f"each fails alike, and runs Paddle's kernel {kernel} and no other", fitting
        yield from _layers_with_their_functions(candidates, inner)
        for group in candidates:
            suspects = [
                (kernel, own[kernel][0])
                for kernel in sorted(_kernels_of_all(group) & own.keys())
                if _explains(own[kernel][0], group)
            ]
            if not _own_kernel(group) and len(suspects) == 1:
                ((kernel, owner),) = suspects
                yield f"each runs Paddle's kernel {kernel}, which also fails so by itself", [owner, group]


def _layers_with_their_functions(alike: list[Group], inner: set[Group]) -> Iterator[tuple[str, list[Group]]]:
    """The name only says where to look. The evidence is that both run the same kernels, and fail alike."""
    functions = {group.cause.operation.replace("_", "").lower(): group for group in alike}
    for group in alike:
        layer = _LAYER.fullmatch(group.cause.operation)
        function = functions.get(layer[1].lower()) if layer else None
        if not function or not _may_be_one_crash(function, group):
            continue
        if any(kernels and kernels in _working_kernels(function) for kernels in _working_kernels(group)):
            inner.add(function)
            yield "the layer runs the same kernels as its function, and fails alike", [function, group]


def _working_kernels(group: Group) -> list[set[str]]:
    """With one name for the 1d to 3d variants, as operations have."""
    return [
        {re.sub(r"[123]d", "Nd", name) for name in kernels - _PLUMBING} for kernels in group.clues.kernel_sets
    ]


def _kernels_of_all(group: Group) -> set[str]:
    return set.intersection(*_working_kernels(group))


def _own_kernel(group: Group) -> str | None:
    """The one that all its calls run, if some call fails with no other."""
    common = _kernels_of_all(group)
    return next(iter(common)) if len(common) == 1 and common in _working_kernels(group) else None


def _may_be_one_crash(one: Group, other: Group) -> bool:
    return not (one.clues.frames and other.clues.frames) or one.clues.frames == other.clues.frames


def _explains(owner: Group, group: Group) -> bool:
    """A formula can give a wrong number by itself, so that alone never points to one of its kernels."""
    if (owner.is_only_empty and not group.is_only_empty) or not _may_be_one_crash(owner, group):
        return False
    if group.cause.symptom in _CRASHES or group.cause.pattern:
        return True
    specials = _only(group.clues.specials)
    return specials == "finite for NaN" and specials in owner.clues.specials
