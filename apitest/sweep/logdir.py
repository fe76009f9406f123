"""A log directory. results.jsonl is the truth; the other files are rebuilt from it whenever it is opened."""

import contextlib
import errno
import fcntl
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

from apitest.config.files import Line, read_lines
from apitest.core.errors import UsageError
from apitest.core.records import RESULTS, Result
from apitest.core.verdict import CATEGORIES, FAILING
from apitest.settings import Settings
from apitest.sweep.details import describe_record
from apitest.sweep.manifest import MANIFEST, Manifest, read_manifest
from apitest.sweep.records import read_results
from apitest.sweep.tally import UNCONFIRMED, Tally

CHECKPOINT = "checkpoint.txt"
FAILURES = "failures.log"
PROGRESS = "progress.json"
WITHDRAWN = "withdrawn.jsonl"
_RETEST = "retest.txt"
_LOCK = ".lock"
_LOCK_ATTEMPTS = 20
_SYNC_SECONDS = 30.0
_FAILING = frozenset(FAILING)


def _list_of(category: str) -> str:
    return f"api_config_{category}.txt"


def _journal_files() -> list[str]:
    return [RESULTS, CHECKPOINT, FAILURES, PROGRESS, WITHDRAWN, _RETEST, *map(_list_of, CATEGORIES)]


def own_files(directory: Path) -> list[Path]:
    """Every file that a run may write in its log directory, the modes' reports included."""
    reports = [
        f"{mode}.{kind}" for mode in ("performance", "kernel_bench") for kind in ("txt", "json", "png")
    ]
    reports += ["unstable_paddle.txt", "unstable_torch.txt"]
    return [directory / name for name in (MANIFEST, _LOCK, *_journal_files(), *reports)]


def in_chunks(results: Iterable[Result]) -> Iterator[list[Result]]:
    stream = iter(results)
    while chunk := list(islice(stream, 4096)):
        yield chunk


def fresh_directory(mode: str) -> Path:
    stem = f"{mode}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        path = Path("logs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
        except OSError as error:
            if path.exists():
                continue
            raise UsageError(f"Cannot make {path}: {error.strerror}. Name a --log-dir.") from error
        break
    return path


def is_in_use(directory: Path) -> bool:
    try:
        with (directory / _LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class LogDirectory:
    """Holds the directory's lock from construction until it is closed."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self.tally = Tally(settings)
        self._files: dict[str, BinaryIO] = {}
        self._synced = time.monotonic()
        with self._writing():
            if path.exists() and not path.is_dir():
                raise NotADirectoryError(errno.ENOTDIR, "it is a file")
            path.mkdir(parents=True, exist_ok=True)
            self._lock()

    def __enter__(self) -> "LogDirectory":
        return self

    def __exit__(self, *_: object) -> None:
        for file in reversed(self._files.values()):
            with contextlib.suppress(OSError):
                file.close()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            advice = " Make room and run the same command again: it will go on from here." if is_full else ""
            raise UsageError(
                f"Cannot write to the log directory {self.path}: {error.strerror}.{advice}"
            ) from error

    def _file(self, name: str) -> BinaryIO:
        if name not in self._files:
            self._files[name] = (self.path / name).open("ab", buffering=0)
        return self._files[name]

    def _write(self, name: str, lines: Iterable[str]) -> None:
        data = memoryview("\n".join([*lines, ""]).encode(errors="backslashreplace"))
        file = self._file(name)
        while data:
            data = data[file.write(data) :]

    def _lock(self) -> None:
        # `status` takes the lock for an instant, and a killed run takes an instant to let go of it.
        for _ in range(_LOCK_ATTEMPTS):
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(self._file(_LOCK), fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.025)
        self.__exit__()
        raise UsageError(f"{self.path} is in use by another run. Wait for it, or name another --log-dir.")

    def earlier_manifest(self) -> Manifest | None:
        if (self.path / MANIFEST).exists():
            return read_manifest(self.path)
        if found := next((name for name in _journal_files() if (self.path / name).exists()), None):
            raise UsageError(
                f"{self.path} has a {found} but no {MANIFEST} to resume from. Name another --log-dir."
            )
        return None

    @contextlib.contextmanager
    def _replacing(self, name: str) -> Iterator[str]:
        """Yields the name of a draft, which takes the place of `name` only once it is whole."""
        draft = self.path / f".{name}.new"
        with self._writing():
            try:
                draft.unlink(missing_ok=True)
                file = self._file(draft.name)
                yield draft.name
                if name == RESULTS:
                    os.fsync(file.fileno())
                draft.replace(self.path / name)
            finally:
                if draft.name in self._files:
                    self._files.pop(draft.name).close()
                draft.unlink(missing_ok=True)

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        with self._replacing(name) as draft:
            self._write(draft, [json.dumps(content, indent=2)])

    def replace_results(self, results: Iterable[Result]) -> None:
        """Call this before `load`."""
        with self._replacing(RESULTS) as draft:
            for chunk in in_chunks(results):
                self._write(draft, [result.encoded for result in chunk])

    def withdraw(self, is_gone: Callable[[Result], bool]) -> None:
        """Moves results out of results.jsonl, into a file that nothing reads."""
        with self._writing():
            self._write(WITHDRAWN, [result.encoded for result in read_results(self.path) if is_gone(result)])
            for name in [name for name in self._files if name != _LOCK]:
                self._files.pop(name).close()
        self.replace_results(result for result in read_results(self.path) if not is_gone(result))
        self.tally = Tally(self.tally.settings)
        for _ in self.load():
            pass

    @contextlib.contextmanager
    def noting_retests(self) -> Iterator[Callable[[str], None]]:
        """Keeps the configs whose records are being dropped, which the run's own files need not hold."""
        with self._replacing(_RETEST) as draft:
            self._write(draft, [line.config for line in self.awaiting_retest()])
            yield lambda config: self._write(draft, [config])

    def awaiting_retest(self) -> Iterator[Line]:
        path = self.path / _RETEST
        return read_lines([str(path)] if path.exists() else [])

    def forget_retests(self) -> None:
        (self.path / _RETEST).unlink(missing_ok=True)

    def load(self) -> Iterator[list[Result]]:
        """Yields the results so far, while it brings the other files into line with them."""
        with self._writing():
            self._drop_torn_line()
            for name in (CHECKPOINT, FAILURES, *map(_list_of, CATEGORIES)):
                (self.path / name).unlink(missing_ok=True)
            self._file(CHECKPOINT)
            for chunk in in_chunks(read_results(self.path)):
                self._derive(chunk)
                yield chunk

    def _drop_torn_line(self) -> None:
        journal = self._file(RESULTS)
        with (self.path / RESULTS).open("rb") as stream:
            end = stream.seek(0, os.SEEK_END)
            while end:
                start = stream.seek(max(end - 65536, 0))
                end = start + stream.read(end - start).rfind(b"\n") + 1
                if end > start:
                    break
        journal.truncate(end)

    def append(self, results: list[Result]) -> None:
        if not results:
            return
        with self._writing():
            self._write(RESULTS, [result.encoded for result in results])
            self._derive(results)
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fdatasync(self._file(RESULTS).fileno())
                self._synced = time.monotonic()

    def _derive(self, results: list[Result]) -> None:
        self.tally.add(results)
        lines: defaultdict[str, list[str]] = defaultdict(list)
        details = []
        for result in results:
            lines[result.category].append(result.config)
            if result.category in _FAILING or UNCONFIRMED in result.encoded:
                details.append(describe_record(result.record(), self.tally.settings) + "\n")
        for category, configs in lines.items():
            self._write(_list_of(category), configs)
        self._write(CHECKPOINT, [result.config for result in results])
        if details:
            self._write(FAILURES, details)
