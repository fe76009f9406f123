"""Read config lines from files, globs and standard input, one at a time."""

import glob
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from apitest.config.tokens import MAX_LENGTH, STRING
from apitest.core.errors import UsageError

_BEFORE_COMMENT = re.compile(rf"""(?:[^#"']+|{STRING})*""")
# `cat a.txt b.txt` leaves b's byte-order mark at the start of a line.
_BOM = "\ufeff"
# As in `[accuracy error] `, `[Worker 3] Processing Task 7: ` and `2025-02-25 19:01:13.801288 test begin: `.
_LOG_PREFIX = re.compile(
    r"(?:[^\"'(;=]{0,200}?(?:test begin|Processing Task [0-9]+): *|(?:\[[\w .:-]{1,60}\] +)+)"
    r"(?=[A-Za-z_])"
)
# What word processors, web pages and Chinese input methods put in the place of plain punctuation.
_PLAIN_PUNCTUATION = str.maketrans("“”„‘’，；：＝（）［］【】−–", '"""\'\',;:=()[][]--', "\u200b")
_STRING_OR_NON_ASCII = re.compile(rf"""({STRING}|["'].*)|[^\x00-\x7f]""")


class Line(NamedTuple):
    config: str
    """Without surrounding space, a comment or a log's prefix."""
    source: str
    number: int
    indent: int = 0

    def locate(self, column: int) -> str:
        return f"{self.source}:{self.number}:{self.indent + column}"


def expand(patterns: Iterable[str]) -> list[str]:
    """The files that `patterns` name, all checked before any is read. `-` is standard input."""
    files: list[str] = []
    for pattern in patterns:
        if pattern == "-" or Path(pattern).exists():
            matches = [pattern]
        else:
            matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 - patterns may be absolute
            matches = [match for match in matches if not Path(match).is_dir()]
        if not matches:
            raise UsageError(f"{pattern}: no such file")
        if pattern != "-" and Path(pattern).is_dir():
            raise UsageError(f"{pattern} is a directory; name its files, as in '{Path(pattern) / '*.txt'}'")
        files += matches
    return list(dict.fromkeys(files))


def read_lines(files: Iterable[str], configs: Iterable[str] = ()) -> Iterator[Line]:
    """The config lines of `--config` options and then of `files`, duplicates included."""
    yield from _without_comments((line for config in configs for line in config.split("\n")), "--config")
    for file in files:
        source = sys.stdin.fileno() if file == "-" else file
        try:
            with open(source, encoding="utf-8-sig", errors="replace", closefd=file != "-") as stream:  # noqa: PTH123
                yield from _without_comments(_bounded_lines(stream, file), "<stdin>" if file == "-" else file)
        except OSError as error:
            raise UsageError(f"{file}: {error.strerror}") from error


def only_line(config: str) -> Line:
    """Where the user may give just one."""
    lines = list(read_lines((), [config]))
    if len(lines) != 1:
        raise UsageError(f"Expected one config line, not {len(lines)}: {config[:200]!r}")
    return lines[0]


def _bounded_lines(stream: TextIO, file: str) -> Iterator[str]:
    """Cuts a line just past the length limit, so that the parser refuses it and memory stays small."""
    while line := stream.readline(MAX_LENGTH + 2):
        if "\0" in line:
            raise UsageError(f"{file} holds NUL bytes: it is binary or UTF-16. Save it as UTF-8 text.")
        yield line
        while len(line) > MAX_LENGTH and not line.endswith("\n"):
            line = stream.readline(MAX_LENGTH + 2)


def _without_comments(lines: Iterable[str], source: str) -> Iterator[Line]:
    for number, line in enumerate(lines, 1):
        config = line.strip()
        if config.startswith(_BOM):
            config = config.lstrip(_BOM).lstrip()
        indent = line.find(config[:1])
        if not config.isascii():
            config = _STRING_OR_NON_ASCII.sub(_plain_outside_strings, config).strip()
        if "#" in config:
            code = _BEFORE_COMMENT.match(config)
            if code and config.startswith("#", code.end()):
                config = code[0].rstrip()
        if not config.startswith("paddle.") and (prefix := _LOG_PREFIX.match(config)):
            config, indent = config[prefix.end() :], indent + prefix.end()
        if config:
            yield Line(config, source, number, indent)


def _plain_outside_strings(found: re.Match[str]) -> str:
    return found[1] or found[0].translate(_PLAIN_PUNCTUATION)
