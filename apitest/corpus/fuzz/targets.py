"""Which APIs a request names, and the lines from which fuzzing of each starts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.config.allowed import OPS, listed_apis
from apitest.config.call import Call
from apitest.config.files import read_lines
from apitest.config.names import apis_of, selects_api
from apitest.config.objects import class_of, is_class
from apitest.config.parser import parse
from apitest.config.patterns import stands_for
from apitest.config.spelling import did_you_mean, nearest_apis
from apitest.config.suites import files_of_suites
from apitest.core.errors import UsageError
from apitest.corpus.fuzz.generator import Request
from apitest.specs.registry import Spec, load_specs

_SEED_SUITES = ("families", "docstrings", "spellings")
_ONLY_BY_NAME = (f"{OPS}.", "paddle.tensor.", "apitest.")
"""These are fuzzed only where a pattern or a line spells them out."""


@dataclass(eq=False)
class Target:
    """The names that share one declaration: a function, its method, its in-place forms and its aliases."""

    spec: Spec
    names: list[str] = field(default_factory=list)
    seeds: list[Call] = field(default_factory=list)
    """Lone calls of any of its names."""

    def is_among(self, patterns: Iterable[str]) -> bool:
        return any(stands_for(patterns, name) for name in self.names)


def targets_of(request: Request, catalog: Catalog) -> list[Target]:
    """Those of the user's lone calls, and those that the patterns name, with the suites' lines as seeds.

    Without lines or patterns, all that have a seed.
    """
    given = [call for program in request.given if (call := program.lone_call)]
    everything = _all_targets(catalog, request, [call.api for call in given])
    by_name = {name: target for target in everything for name in target.names}
    for api in dict.fromkeys(call.api for call in given if call.api not in by_name):
        hint = did_you_mean(nearest_apis(api, by_name))
        request.warn(f"left out {api}, which is no API with a reference.{hint}")
    for call in given:
        if call.api in by_name:
            by_name[call.api].seeds.append(call)
    for pattern in request.include:
        _named(pattern, everything)
    named = {pattern: _named(pattern, everything) for pattern in request.patterns}
    if named or not request.given:
        wanted = {target for targets in named.values() for target in targets} or set(everything)
        for call in _shipped_calls(name for target in wanted for name in target.names):
            by_name[call.api].seeds.append(call)
    for pattern, targets in named.items():
        if not any(target.seeds for target in targets):
            raise UsageError(f"No shipped line calls {pattern}. Give one to start from, with --config.")
    if not (targets := [target for target in everything if target.seeds]):
        raise UsageError("None of the lines calls an API that can be fuzzed.")
    return targets


def by_owner(targets: Iterable[Target]) -> list[list[Target]]:
    """The methods of each class together, and each function alone."""
    groups: dict[str | Target, list[Target]] = defaultdict(list)
    for target in targets:
        groups[class_of(target.seeds[0].api) or target].append(target)
    return list(groups.values())


def _shipped_calls(apis: Iterable[str]) -> Iterator[Call]:
    wanted = set(apis)
    for line in read_lines(files_of_suites(*_SEED_SUITES)):
        if wanted.issuperset(apis_of(line.config)) and (call := parse(line.config).lone_call):
            yield call


def _all_targets(catalog: Catalog, request: Request, called: list[str]) -> list[Target]:
    spelt_out = [pattern for pattern in request.patterns if "." in pattern.lstrip("*.")]
    spelt_out = [pattern for pattern in spelt_out if not pattern.startswith("paddle.*")]
    names: dict[Spec, list[str]] = defaultdict(list)
    for name in sorted(listed_apis().union(load_specs(request.plugins), called)):
        if name.startswith(_ONLY_BY_NAME) and name not in called and not selects_api(spelt_out, name):
            continue
        try:
            spec = catalog.find(name).spec
        except (Missing, Refused):
            continue
        if (spec.reference or spec.function) and not is_class(name):
            names[spec].append(name)
    return [Target(spec, its_names) for spec, its_names in names.items()]


def _named(pattern: str, targets: list[Target]) -> list[Target]:
    if found := [target for target in targets if target.is_among([pattern])]:
        return found
    if any(stands_for([pattern], name) for name in listed_apis()):
        raise UsageError(f"This build lacks {pattern}, or it has no reference to learn from.")
    names = {name for target in targets for name in target.names}
    raise UsageError(f"{pattern} matches no API.{did_you_mean(nearest_apis(pattern.strip('*'), names))}")
