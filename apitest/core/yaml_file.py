"""Read the YAML files that people write."""

import gc
import math
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import yaml

from apitest.core.errors import UsageError

MAX_BYTES = 16 << 20
MAX_DEPTH = 16
_ADVICE = {
    "\t": ". Indent with spaces, not tabs.",
    "`": ". Remove the ``` lines of Markdown.",
    "*": ". Put a name that has a * in single quotes.",
}


# libyaml's parser, which nearly every PyYAML has, is ten times as fast.
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _check_limits(data: bytes) -> None:
    """Comes first, because libyaml's loader recurses without a limit.

    Each value counts as often as aliases repeat it: a few lines of them can stand for billions.
    """
    size, sizes, unclosed = 0, dict[str, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(data, _SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            is_inside_itself = any(anchor == event.anchor for anchor, _ in unclosed)
            size += MAX_BYTES + 1 if is_inside_itself else sizes.get(event.anchor or "", 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            if anchor:
                sizes[anchor] = size - before
        else:
            if isinstance(event, yaml.CollectionStartEvent):
                unclosed.append((event.anchor, size))
            size += 1
        if len(unclosed) > MAX_DEPTH:
            _fail(f"nested deeper than the limit of {MAX_DEPTH}", event.start_mark)
        if size > MAX_BYTES:
            _fail("its aliases stand for too many values", event.start_mark)


def _fail(problem: str, mark: Any) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _load(data: bytes) -> Any:
    _check_limits(data)
    # Each collection would walk all the nodes so far, and find no garbage.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return yaml.load(data, _Loader)
    finally:
        if was_collecting:
            gc.enable()


class _Loader(_SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        # PyYAML would silently keep the last.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    _fail(f"{key.value} is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def load_versioned(path: str, kind: str, *versions: int) -> dict[str, Any]:
    """The file's top-level mapping without its `version`, which may be left out."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
        # Text pasted from a web page has no-break spaces, which YAML does not take for spaces.
        content = _load(data.replace("\u00a0".encode(), b" "))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"{path}:{mark.line + 1}:{mark.column + 1}" if mark else path
        raise UsageError(f"{where}: not valid YAML: {error.problem}{_advice(data, mark)}") from error
    except yaml.reader.ReaderError as error:
        raise UsageError(f"{path} is not UTF-8 text: {error.reason} at byte {error.position}.") from error
    except ValueError as error:
        raise UsageError(f"{path}: not valid YAML: {error}") from error
    if not isinstance(content, dict):
        problem = "is empty" if content is None else "is not a mapping of names to values"
        raise UsageError(f"{path} {problem}; {kind}.")
    readable = list(map(str, versions))
    if str(found := content.pop("version", readable[0])) not in readable:
        raise UsageError(
            f"{path} has version {found}, and this apitest reads version {' and '.join(readable)}."
        )
    return content


def _advice(data: bytes, mark: Any) -> str:
    """libyaml does not say which character it stopped at."""
    lines = data.decode("utf-8-sig", "replace").splitlines()
    if not mark or mark.line >= len(lines):
        return ""
    return _ADVICE.get(lines[mark.line][mark.column : mark.column + 1], "")


def reject_unknown(names: Iterable[Any], allowed: Iterable[str], where: str, what: str = "key") -> None:
    choices = sorted(allowed)
    for name in names:
        if name not in choices:
            close = get_close_matches(str(name), choices, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(choices)}."
            raise UsageError(f"{where}: unknown {what} {str(name)[:60]!r}. {hint}")


def read_bound(given: Any, where: str) -> float:
    try:
        # YAML reads 1e-3 as text. The detour also keeps `true` from becoming 1.
        bound = float(str(given))
    except ValueError:
        bound = math.nan
    if not 0 <= bound < math.inf:
        raise UsageError(f"{where} must be a finite number from 0 up, not {str(given)[:40]!r}")
    return bound
