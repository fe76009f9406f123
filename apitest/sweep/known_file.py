"""Read a known-failures file: causes, each with the findings that it excuses. docs/logs.md has the format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from typing import Any, get_args

from apitest.config.call import DtypeArg, find
from apitest.config.names import apis_of, names_api
from apitest.config.parser import ParseError, parse
from apitest.core.dtype_names import DTYPE_NAMES
from apitest.core.errors import UsageError
from apitest.core.pattern import Kind
from apitest.core.verdict import EVERYDAY, FAILING, INVALID
from apitest.core.yaml_file import load_versioned, read_bound, reject_unknown
from apitest.modes import MODES, ORDERS
from apitest.settings import Settings
from apitest.sweep.severity import SEVERITIES, Found, severity_of

VERSION = 2
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}")
_DEVICE = re.compile(r"[a-z0-9_*?!\[\]]+")
_CHOICES: dict[str, Iterable[str]] = {
    "category": FAILING,
    "dtype": DTYPE_NAMES,
    "mode": MODES,
    "pattern": (*get_args(Kind), "none"),
    "severity": SEVERITIES,
}
_REQUIRED = ("id", "severity", "description", "example", "match")
_SWITCHES = ("flaky", "reportable")
_OF_THE_MACHINE = ("plugins", "reference_device", "recording", "environment", "model", "weights")
SHOWING_SETTINGS = {f.name: f.default for f in fields(Settings) if f.name not in _OF_THE_MACHINE}
SHOWING_SETTINGS["mode"] = "accuracy"
"""The settings that decide whether an example shows its cause, with their defaults."""


@dataclass(frozen=True, eq=False)
class Matcher:
    """Every field that is given must match. Those that are tuples hold alternatives, with `*` wildcards."""

    api: tuple[str, ...]
    dtype: tuple[str, ...] = ()
    device: tuple[str, ...] = ()
    mode: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    stage: tuple[str, ...] = ()
    profile: tuple[str, ...] = ()
    symptom: tuple[str, ...] = ()
    pattern: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    culprit: tuple[str, ...] = ()
    order: int = 1
    """Unlike the other fields, it must match even if it is not given."""
    error: re.Pattern[str] | None = None
    config: re.Pattern[str] | None = None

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
        if self.order > settings.order:
            return False
        return _fits(settings.mode, self.mode) and _fits(settings.device, self.device)

    def matches(self, config: str, finding: Found, invalid: bool = False) -> bool:
        return (
            all(_fits(finding[name], getattr(self, name)) for name in ("category", "profile", "symptom"))
            and any(names_api(self.api, api) for api in suspects(config, finding))
            # `stage: backward` stands for every runner's backward, and `stage: static` for both its passes.
            and any(_fits(stage, self.stage) for stage in (finding["stage"], *finding["stage"].split()))
            and _fits(finding.get("pattern", {}).get("kind", "none"), self.pattern)
            and _fits(finding.get("figures", {}).get("culprit", "none"), self.culprit)
            and (not self.severity or _fits(severity_of(finding, invalid), self.severity))
            and finding.get("order", 1) == self.order
            and (self.error is None or bool(self.error.search(finding["message"])))
            and (self.config is None or bool(self.config.search(config)))
            and (not self.dtype or any(_fits(dtype, self.dtype) for dtype in _dtypes(config)))
        )


@dataclass(frozen=True, eq=False)
class KnownCause:
    """An entry of format 1 is a cause with one matcher, and with no id or severity."""

    description: str
    matchers: tuple[Matcher, ...]
    example: str | None = None
    id: str | None = None
    severity: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """Those under which the example fails, where they are not the defaults."""
    flaky: bool = False
    """Whether the example may pass by chance, or on some hardware."""
    reportable: bool = True
    """False for a real difference that is not worth a bug report. It is excused all the same."""

    @property
    def name(self) -> str:
        return self.id or ", ".join(self.matchers[0].api)

    def example_settings(self) -> Settings:
        return Settings(**{"mode": SHOWING_SETTINGS["mode"], **self.settings})

    def must_show_under(self, settings: Settings) -> bool:
        """Whether the example fails under these settings for as long as the cause is there."""
        if self.flaky or not self.example or not any(one.applies_to(settings) for one in self.matchers):
            return False
        # The matchers name the devices, unless the settings do.
        needed = SHOWING_SETTINGS | {"device": settings.device} | self.settings
        if needed["values"] == "ordinary":
            del needed["values"]  # Every run tries them.
        if needed["order"] == 1:
            del needed["order"]
        return all(getattr(settings, name) == value for name, value in needed.items())


def suspects(config: str, finding: Found) -> tuple[str, ...]:
    """The API of the call that the finding names, or else each API of the line."""
    return (finding["call"]["api"],) if "call" in finding else apis_of(config)


def _fits(value: str, patterns: tuple[str, ...]) -> bool:
    return not patterns or any(fnmatchcase(value.lower(), pattern) for pattern in patterns)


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


def load_causes(path: str) -> list[KnownCause]:
    content = load_versioned(path, "a known-failures file has a list under `causes:`", 1, VERSION)
    reject_unknown(content, ("causes", "known"), path)
    if len(content) > 1:
        raise UsageError(f"{path} has both `causes` (version 2) and `known` (version 1). Keep one of them.")
    if "known" in content:
        return [_entry(*numbered) for numbered in _mappings(content["known"], path, "known", "entry")]
    causes = [_cause(*numbered) for numbered in _mappings(content.get("causes"), path, "causes", "cause")]
    ids = set()
    for cause in causes:
        if cause.id in ids:
            raise UsageError(f"{path}: two causes have the id {cause.id}.")
        ids.add(cause.id)
    return causes


def _mappings(listed: Any, where: str, key: str, noun: str) -> list[tuple[dict[str, Any], str]]:
    """Each item, with the words that name it in a message."""
    if not isinstance(listed or [], list):
        raise UsageError(f"{where}: `{key}` must be a list, with a dash before each {noun}.")
    numbered = [(given, f"{where}, {noun} {number}") for number, given in enumerate(listed or [], 1)]
    for given, place in numbered:
        if not isinstance(given, dict):
            raise UsageError(f"{place}: expected keys with their values, not {str(given)[:40]!r}.")
    return numbered


def _require(given: dict[str, Any], names: Iterable[str], where: str, noun: str) -> None:
    for name in names:
        if not given.get(name):
            raise UsageError(f"{where}: every {noun} needs its `{name}`.")


def _cause(given: dict[str, Any], where: str) -> KnownCause:
    reject_unknown(given, (*_REQUIRED, "settings", *_SWITCHES), where)
    _require(given, _REQUIRED, where, "cause")
    texts: dict[str, Any] = {name: _text(name, given[name], where) for name in _REQUIRED if name != "match"}
    if not _ID.fullmatch(texts["id"]):
        raise UsageError(f"{where}: an id has up to 80 letters, digits, dots, dashes and underscores.")
    where = f"{where} ({texts['id']})"
    texts["severity"] = texts["severity"].lower()
    reject_unknown([texts["severity"]], SEVERITIES, where, "severity")
    switches = {name: given[name] for name in _SWITCHES if name in given}
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise UsageError(f"{where}: {name} must be true or false.")
    listed = [given["match"]] if isinstance(given["match"], dict) else given["match"]
    matchers = tuple(_matcher(*numbered) for numbered in _mappings(listed, where, "match", "matcher"))
    settings = _settings(given.get("settings", {}), where)
    return KnownCause(matchers=matchers, settings=settings, **switches, **texts)


def _entry(given: dict[str, Any], where: str) -> KnownCause:
    """Of format 1, which does not say under which settings its example fails."""
    reject_unknown(given, ("reason", "example", *(f.name for f in fields(Matcher))), where)
    _require(given, ("api", "reason"), where, "entry")
    texts = {name: _text(name, given[name], where) for name in ("reason", "example") if name in given}
    matcher = _matcher({name: value for name, value in given.items() if name not in texts}, where)
    modes = [mode for mode in ("accuracy", "cinn_vs_dygraph", *MODES) if _fits(mode, matcher.mode)]
    settings: dict[str, Any] = {"mode": modes[0]}
    if matcher.order == 2:
        settings["order"] = 2
    if matcher.needs_invalid_values:
        settings["values"] = "invalid"
    elif _fits("paddle_edge", matcher.category) and matcher.profile != ("ordinary",):
        settings["values"] = "all"
    is_flaky = bool({"timeout", "paddle_crash"} & set(matcher.category))
    return KnownCause(texts["reason"], (matcher,), texts.get("example"), settings=settings, flaky=is_flaky)


def _settings(given: Any, where: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise UsageError(f"{where}: settings must be like {{mode: accuracy, values: all}}.")
    settings = {str(name).replace("-", "_"): value for name, value in given.items()}
    reject_unknown(settings, SHOWING_SETTINGS, where, "setting")
    for name, value in settings.items():
        default = SHOWING_SETTINGS[name]
        if isinstance(value, list | dict) or (default is not None and type(value) is not type(default)):
            raise UsageError(f"{where}: the setting {name} takes one value, and not {str(value)[:40]}.")
        if name in ("atol", "rtol") and value is not None:
            settings[name] = read_bound(value, f"{where}: {name}")
    reject_unknown([settings.get("mode", "accuracy")], MODES, where, "mode")
    reject_unknown([settings.get("values", "all")], ("ordinary", "all", "invalid"), where, "kind of values")
    return settings


def _matcher(given: dict[str, Any], where: str) -> Matcher:
    reject_unknown(given, (f.name for f in fields(Matcher)), where)
    _require(given, ["api"], where, "matcher")
    return Matcher(**{name: _field(name, value, where) for name, value in given.items()})


def _text(name: str, value: Any, where: str) -> str:
    if isinstance(value, list | dict) or value is None or not str(value).strip():
        raise UsageError(f"{where}: {name} must be one piece of text. Put it in single quotes.")
    return str(value).strip()


def _field(name: str, value: Any, where: str) -> Any:
    if name in ("error", "config"):
        try:
            return re.compile(_text(name, value, where), re.DOTALL)
        except re.error as error:
            raise UsageError(f"{where}: {name} is not a regular expression: {error}.") from error
    if name == "order":
        if type(value) is not int or value not in ORDERS:
            raise UsageError(f"{where}: order is 1 or 2, without quotes.")
        return value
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
