"""Known failures: a YAML file of expected findings, each with its reason. docs/logs.md has the format."""

import re
from collections import defaultdict
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Any, get_args

from apitest.config.allowed import listed_apis
from apitest.config.call import DtypeArg, find
from apitest.config.names import apis_of, names_api
from apitest.config.parser import ParseError, parse
from apitest.config.spelling import did_you_mean, meant_apis
from apitest.core.dtype_names import DTYPE_NAMES
from apitest.core.errors import UsageError
from apitest.core.pattern import Kind
from apitest.core.records import Record, Result
from apitest.core.verdict import EVERYDAY, FAILING, INVALID
from apitest.core.yaml_file import load_versioned, reject_unknown
from apitest.modes import MODES
from apitest.settings import Settings
from apitest.sweep.records import unexcused

VERSION = 1
_WILDCARD = re.compile(r"[*?\[]")
_DEVICE = re.compile(r"[a-z0-9_*?!\[\]]+")
_MOST_SPELLCHECKED = 50
_CONCERNED = frozenset((*FAILING, "known"))
_CHOICES = {"category": FAILING, "dtype": DTYPE_NAMES, "mode": MODES, "pattern": (*get_args(Kind), "none")}


@dataclass(frozen=True, eq=False)
class Entry:
    """Every field that is given must match. Those that are tuples hold alternatives, with `*` wildcards."""

    reason: str
    api: tuple[str, ...]
    dtype: tuple[str, ...] = ()
    device: tuple[str, ...] = ()
    mode: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    stage: tuple[str, ...] = ()
    profile: tuple[str, ...] = ()
    symptom: tuple[str, ...] = ()
    pattern: tuple[str, ...] = ()
    error: re.Pattern[str] | None = None
    config: re.Pattern[str] | None = None
    example: str | None = None

    @property
    def needs_edge_values(self) -> bool:
        if self.profile and set(self.profile) <= set(EVERYDAY):
            return False
        return self.category == ("paddle_edge",) or not _fits("ordinary", self.profile)

    @property
    def needs_invalid_values(self) -> bool:
        return bool(self.profile) and all(name.lower().startswith(INVALID) for name in self.profile)

    def applies_to(self, settings: Settings) -> bool:
        if self.needs_edge_values and settings.values != ("invalid" if self.needs_invalid_values else "all"):
            return False
        return _fits(settings.mode, self.mode) and _fits(settings.device, self.device)

    def matches(self, config: str, finding: dict[str, Any]) -> bool:
        return (
            any(names_api(self.api, api) for api in _suspects(config, finding))
            and all(_fits(finding[name], getattr(self, name)) for name in ("category", "profile", "symptom"))
            # `stage: backward` stands for every runner's backward, and `stage: static` for both its passes.
            and any(_fits(stage, self.stage) for stage in (finding["stage"], *finding["stage"].split()))
            and _fits(finding.get("pattern", {}).get("kind", "none"), self.pattern)
            and (self.error is None or bool(self.error.search(finding["message"])))
            and (self.config is None or bool(self.config.search(config)))
            and (not self.dtype or any(_fits(dtype, self.dtype) for dtype in _dtypes(config)))
        )


def _suspects(config: str, finding: dict[str, Any]) -> tuple[str, ...]:
    """The API of the call that the finding names, or else each API of the line."""
    return (finding["call"]["api"],) if "call" in finding else apis_of(config)


def _fits(value: str, patterns: tuple[str, ...]) -> bool:
    return not patterns or any(fnmatchcase(value.lower(), pattern.lower()) for pattern in patterns)


def _dtypes(config: str) -> set[str]:
    try:
        program = parse(config)
    except ParseError:
        return set()
    arguments = [(call.args, call.kwargs) for call in program.calls().values()]
    named = {dtype.name for dtype in find(DtypeArg, arguments)} | (
        set(find(str, arguments)) & set(DTYPE_NAMES)
    )
    return {tensor.dtype for tensor in program.tensors()} | named


def _field(name: str, value: Any, where: str) -> Any:
    if name in ("reason", "example", "error", "config"):
        if isinstance(value, list | dict) or value is None or not str(value).strip():
            raise UsageError(f"{where}: {name} must be one piece of text. Put it in single quotes.")
        text = str(value).strip()
        try:
            return text if name in ("reason", "example") else re.compile(text, re.DOTALL)
        except re.error as error:
            raise UsageError(f"{where}: {name} is not a regular expression: {error}.") from error
    items = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        raise UsageError(f"{where}: {name} must be a name or a list of names.")
    patterns = tuple(part.strip() for item in items for part in item.split(",") if part.strip())
    if name != "api":
        patterns = tuple(map(str.lower, patterns))
    if name == "device" and (wrong := [p for p in patterns if p == "cuda" or not _DEVICE.fullmatch(p)]):
        raise UsageError(f"{where}: device takes a kind, such as cpu or gpu, not {wrong[0][:40]!r}.")
    if name in _CHOICES:
        unmatched = [p for p in patterns if not any(fnmatchcase(choice, p) for choice in _CHOICES[name])]
        reject_unknown(unmatched, _CHOICES[name], where, name)
    return patterns


def load_entries(path: str) -> list[Entry]:
    content = load_versioned(path, "a known-failures file has a list of entries under `known:`", VERSION)
    reject_unknown(content, ("known",), path)
    listed = content.get("known") or []
    if not isinstance(listed, list):
        raise UsageError(f"{path}: `known` must be a list, with a dash before each entry.")
    entries = []
    for number, given in enumerate(listed, 1):
        where = f"{path}, entry {number}"
        if not isinstance(given, dict):
            raise UsageError(f"{where}: expected keys such as api and reason.")
        reject_unknown(given, (field.name for field in fields(Entry)), where)
        for required in ("api", "reason"):
            if not given.get(required):
                raise UsageError(f"{where}: every entry needs its `{required}`.")
        entries.append(Entry(**{name: _field(name, value, where) for name, value in given.items()}))
    return entries


class KnownFailures:
    def __init__(self, path: str, settings: Settings) -> None:
        self.path = path
        self._entries = [entry for entry in load_entries(path) if entry.applies_to(settings)]
        self._by_api: dict[str, list[Entry]] = {}
        self._by_pattern: dict[str, list[int]] = defaultdict(list)
        for number, entry in enumerate(self._entries):
            for pattern in entry.api:
                self._by_pattern[pattern].append(number)
        self._wildcards = [pattern for pattern in self._by_pattern if _WILDCARD.search(pattern)]
        self._matched: set[Entry] = set()

    def _entries_for(self, api: str) -> list[Entry]:
        """In the file's order."""
        if api not in self._by_api:
            patterns = [
                api,
                api.removeprefix("paddle."),
                *(p for p in self._wildcards if names_api([p], api)),
            ]
            numbers = {number for pattern in patterns for number in self._by_pattern.get(pattern, ())}
            self._by_api[api] = [self._entries[number] for number in sorted(numbers)]
        return self._by_api[api]

    def reasons(self, record: Record) -> list[str]:
        """Why the record is excused; nothing unless every one of its failing findings is."""
        config = record["config"]
        entries = dict.fromkeys(entry for api in apis_of(config) for entry in self._entries_for(api))
        matches = [
            [entry for entry in entries if entry.matches(config, finding)]
            for finding in record.get("findings", ())
            if finding["category"] in FAILING
        ]
        self._matched.update(*matches)
        return list(dict.fromkeys(entries[0].reason for entries in matches)) if all(matches) else []

    def apply(self, result: Result) -> Result:
        if result.category not in _CONCERNED:
            return result
        record = unexcused(result).record()
        reasons = self.reasons(record)
        return Result.of(record | {"category": "known", "known": reasons} if reasons else record)

    def stale_report(self, apis_run: set[str]) -> list[str]:
        unmatched = [entry for entry in self._entries if entry not in self._matched]
        tried = {entry for api in apis_run for entry in self._entries_for(api)}
        stale = [entry for entry in unmatched if entry in tried]
        lines = []
        if stale:
            lines += ["", f"Stale entries of {self.path} (their API ran, and no failure matched):"]
            lines += [f"  {', '.join(entry.api)}: {entry.reason.splitlines()[0]}" for entry in stale]
        if untried := len(unmatched) - len(stale):
            lines += [
                "",
                f"Entries of {self.path} that matched nothing because their API did not run: {untried}.",
            ]
            lines += _typos([name for entry in unmatched if entry not in tried for name in entry.api])
        return lines


def _typos(patterns: list[str]) -> list[str]:
    names = dict.fromkeys(f"paddle.{p.removeprefix('paddle.')}" for p in patterns if not _WILDCARD.search(p))
    unlisted = [name for name in names if name not in listed_apis()][:_MOST_SPELLCHECKED]
    return [f"  There is no {name}.{did_you_mean(meant)}" for name in unlisted if (meant := meant_apis(name))]
