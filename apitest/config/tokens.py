"""Split a config line into tokens, and report where it goes wrong."""

import re
import unicodedata
from typing import NoReturn

from apitest.core.dtype_names import DTYPE_NAMES

MAX_LENGTH = 1_000_000

STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_DIMENSION = "[0-9]{1,18}"
# Nearly every tensor is written one way; as a single token it is parsed once and then cached.
_USUAL_TENSOR = rf'Tensor\(\[(?:{_DIMENSION}(?:, {_DIMENSION}){{0,8}})?\],"(?:{"|".join(DTYPE_NAMES)})"\)'
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?j?"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)*"
_OPERATOR = r"\*\*|//|<<|>>|[<>=!]="
# An unclosed string takes the rest of the line, or each later quote would search it again.
_TOKEN = re.compile(
    rf"""{_USUAL_TENSOR}|{_NAME}|{_NUMBER}|{STRING}|["'].*|\.\.\.|{_OPERATOR}|\S""", re.DOTALL
)
END = ""


class ParseError(ValueError):
    def __init__(self, reason: str, column: int) -> None:
        super().__init__(f"column {column}: {reason}")
        self.reason, self.column = reason, column


def is_name(token: str) -> bool:
    return token.isascii() and token[:1].isidentifier() and token[-1] != ")"


class Tokens:
    def __init__(self, line: str) -> None:
        if len(line) > MAX_LENGTH:
            reason = f"the line is longer than the limit of {MAX_LENGTH:,} characters"
            raise ParseError(reason, MAX_LENGTH + 1)
        self.line = line
        self.tokens = _TOKEN.findall(line) or [END]
        if (last := self.tokens[-1]).startswith(("'", '"')) and not re.fullmatch(STRING, last, re.DOTALL):
            self.tokens[-1] = last[0]
        self.tokens += [END, END]
        self.at = 0
        self._starts: list[int] = []

    def column(self, at: int) -> int:
        if at == 0:
            return len(self.line) - len(self.line.lstrip()) + 1
        self._starts = self._starts or [token.start() for token in _TOKEN.finditer(self.line)]
        return (self._starts[at] if at < len(self._starts) else len(self.line)) + 1

    def fail(self, reason: str, at: int) -> NoReturn:
        raise ParseError(reason, self.column(at))

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.tokens[self.at]
        if token == END:
            self.fail(f"the line is cut off; expected {wanted}", self.at)
        if token in "\"'":
            self.fail("this string is never closed by a straight quote", self.at)
        if len(token) == 1 and not (token.isascii() and token.isprintable()):
            name = unicodedata.name(token, "control character").lower()
            self.fail(f"expected {wanted}, found U+{ord(token):04X} ({name}); retype it in ASCII", self.at)
        self.fail(f"expected {wanted}, found {token[:40]!r}", self.at)

    def accept(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.unexpected(repr(token))

    def name(self, wanted: str) -> str:
        """A dotted name, which people also write in quotes."""
        token = self.tokens[self.at]
        name = token.strip("\"'")
        if not is_name(name):
            self.unexpected(wanted)
        self.at += 1
        return name
