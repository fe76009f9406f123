"""Read the YAML files that people write."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from apitest.core.errors import UsageError

MAX_BYTES = 16 << 20
MAX_DEPTH = 16


class _Loader(yaml.SafeLoader):
    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = self._size = 0
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Counts each value as often as aliases repeat it: a few lines of them can stand for billions."""
        mark, before = self.peek_event().start_mark, self._size
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(
                problem=f"nested deeper than the limit of {MAX_DEPTH}", problem_mark=mark
            )
        node = super().compose_node(parent, index)
        self._depth -= 1
        self._size = before + self._sizes.setdefault(id(node), self._size - before + 1)
        if self._size > MAX_BYTES:
            raise yaml.MarkedYAMLError(problem="its aliases stand for too many values", problem_mark=mark)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        # PyYAML would silently keep the last.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def load_versioned(path: str, kind: str, version: int) -> dict[str, Any]:
    """The file's top-level mapping without its `version`, which may be left out."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB.")
        # Text pasted from a web page has no-break spaces, which YAML does not take for spaces.
        content = yaml.load(data.replace("\u00a0".encode(), b" "), _Loader)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"{path}:{mark.line + 1}:{mark.column + 1}" if mark else path
        raise UsageError(f"{where}: not valid YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise UsageError(f"{path} is not UTF-8 text: {error.reason} at byte {error.position}.") from error
    except ValueError as error:
        raise UsageError(f"{path}: not valid YAML: {error}") from error
    if not isinstance(content, dict):
        problem = "is empty" if content is None else "is not a mapping of names to values"
        raise UsageError(f"{path} {problem}; {kind}.")
    if str(found := content.pop("version", version)) != str(version):
        raise UsageError(f"{path} has version {found}, and this apitest reads version {version}.")
    return content


def reject_unknown(names: Iterable[Any], allowed: Iterable[str], where: str, what: str = "key") -> None:
    choices = sorted(allowed)
    for name in names:
        if name not in choices:
            close = get_close_matches(str(name), choices, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(choices)}."
            raise UsageError(f"{where}: unknown {what} {str(name)[:60]!r}. {hint}")
