"""What a worker shares with its parent. All of it is anonymous, so nothing is left behind."""

import fcntl
import json
import mmap
import os
import re
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from apitest.core.records import Record, encode
from apitest.core.roles import Progress
from apitest.settings import Settings

OUTPUT_LIMIT = 16_000
# The parts of Python's crash report that are the same every time.
_BOILERPLATE = re.compile(r'\n(?:Extension modules: |  File "(?:.*/workers/child\.py|<string>)", ).*')
BIG = "big"
"""In place of a category: the case needs more than one worker's share of memory, and was not run."""
POISONED = "poisoned"
"""In place of a category: the case left the worker unfit for another."""


class Descriptors(NamedTuple):
    messages: int
    lifeline: int
    """A pipe whose other end only the parent holds."""
    board: int
    results: int
    """A `category<TAB>record` line for each case of the batch. Writing one wakes nobody."""
    output: int


@dataclass(frozen=True)
class Setup:
    settings: Settings
    checker: str
    timeout: float | None
    sanitizer: bool


class Need(NamedTuple):
    """Bytes of memory: what a case is likely to take, and what it takes even if its output is tiny."""

    host: int = 0
    device: int = 0
    least_host: int = 0
    least_device: int = 0


class Allowance(NamedTuple):
    """Bytes of memory."""

    host: float
    device: float
    """A case that is estimated above either is handed back."""
    ceiling: int
    """Beyond this, allocations on the host fail."""


def anonymous_file() -> int:
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("apitest")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
    return descriptor


def read_output(descriptor: int) -> str:
    """The start and the end of what a worker printed."""
    size, half = os.fstat(descriptor).st_size, OUTPUT_LIMIT // 2
    if size <= OUTPUT_LIMIT:
        text = os.pread(descriptor, size, 0)
    else:
        gap = f"\n[{size - OUTPUT_LIMIT:,} bytes left out]\n".encode()
        text = os.pread(descriptor, half, 0) + gap + os.pread(descriptor, half, size - half)
    return _BOILERPLATE.sub("", text.decode(errors="replace")).strip()


_STAGE_AT, _STAGE_SIZE = 64, 1984
_FINDINGS_AT, _FINDINGS_SIZE = _STAGE_AT + _STAGE_SIZE, 1 << 17
POSITION, END, STARTED, TIME_LIMIT, _FINDINGS_LENGTH = range(5)


@lru_cache(maxsize=1024)
def _stage_field(progress: Progress, profile: str) -> bytes:
    return "\n".join([profile, *progress]).encode()[: _STAGE_SIZE - 1] + b"\0"


class Board:
    """Shared memory that tells where a worker is, even once it has died.

    `numbers[POSITION]` is the place in the batch of the running case, `STARTED` is when it began (0 between
    batches), and the parent lowers `END` to take back the rest of the batch.
    """

    def __init__(self, descriptor: int) -> None:
        os.ftruncate(descriptor, _FINDINGS_AT + _FINDINGS_SIZE)
        self._memory = mmap.mmap(descriptor, 0)
        self.numbers = memoryview(self._memory)[:_STAGE_AT].cast("d")

    def set_stage(self, progress: Progress, profile: str) -> None:
        field = _stage_field(progress, profile)
        self._memory[_STAGE_AT : _STAGE_AT + len(field)] = field

    def stage(self) -> tuple[Progress, str]:
        field = self._memory[_STAGE_AT:_FINDINGS_AT].partition(b"\0")[0]
        profile, *fields = field.decode(errors="replace").split("\n")
        return Progress(*fields or [""]), profile

    def set_findings(self, findings: list[Record]) -> None:
        """Those of the running case so far, as many as fit."""
        self.numbers[_FINDINGS_LENGTH] = 0
        while findings and len(text := encode({"findings": findings}).encode()) > _FINDINGS_SIZE:
            findings = findings[: len(findings) // 2]
        if findings:
            self._memory[_FINDINGS_AT : _FINDINGS_AT + len(text)] = text
            self.numbers[_FINDINGS_LENGTH] = len(text)

    def findings(self) -> list[Record]:
        length = int(self.numbers[_FINDINGS_LENGTH])
        return json.loads(self._memory[_FINDINGS_AT : _FINDINGS_AT + length])["findings"] if length else []
