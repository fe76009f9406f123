"""Run a function in a forked process that has no network, starts no program, and writes to no file.

It guards against accidents in code that is trusted, such as Paddle's examples. It is no sandbox.
"""

import os
import resource
import signal
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from apitest.core.crashing import crash_without_a_report, drop_output
from apitest.workers.machine import mapped_memory
from apitest.workers.process import name_of_status

Task = Callable[[Callable[[str], None]], None]
_FORBIDDEN = (
    *("socket.", "subprocess.", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.kill"),
    *("os.link", "os.symlink", "os.chmod", "os.chown", "os.utime", "os.truncate"),
)
_PATHS_CHANGED = {"open": 1, "os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "shutil.rmtree": 1, "os.rename": 2}
"""By audit event, how many of its first arguments are paths that it changes."""
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_MOST_MEMORY = 4 << 30


def run_confined(task: Task, seconds: float = 30) -> tuple[list[str], str | None]:
    """The lines that `task` passed to its argument, and what went wrong, if something did."""
    with _forked(task, seconds) as (child, stream):
        lines = list(stream)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        return lines, f"ran for over {seconds:g} s"
    return lines, f"ended with {name_of_status(status)}" if status else None


def stream_confined(task: Task, seconds: float) -> Generator[str, None, None]:
    """The lines as they come, until the process ends or takes over `seconds` for one. Closing it ends it."""

    def timed(emit: Callable[[str], None], line: str) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)  # The reader may be in no hurry.
        emit(line)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    with _forked(lambda emit: task(partial(timed, emit)), seconds) as (child, stream):
        try:
            yield from stream
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


@contextmanager
def _forked(task: Task, seconds: float) -> Iterator[tuple[int, Iterator[str]]]:
    with tempfile.TemporaryDirectory(prefix="apitest-example-") as directory:
        reader, writer = os.pipe()
        if not (child := os.fork()):
            _be_the_child(task, Path(directory).resolve(), writer, seconds)
        os.close(writer)
        with os.fdopen(reader, encoding="utf-8") as stream:
            yield child, (line[:-1] for line in stream if line.endswith("\n"))


def _be_the_child(task: Task, directory: Path, writer: int, seconds: float) -> NoReturn:
    try:
        # It must not keep the parent's pipes and locks open.
        os.closerange(3, writer)
        os.closerange(writer + 1, os.sysconf("SC_OPEN_MAX"))
        _confine(directory, seconds)
        task(partial(print, file=os.fdopen(writer, "w", encoding="utf-8"), flush=True))
        os._exit(0)
    finally:
        os._exit(1)


def _confine(directory: Path, seconds: float) -> None:
    os.chdir(directory)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(directory)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    drop_output()
    crash_without_a_report()
    sys.stdout = sys.stderr = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.dont_write_bytecode = True
    # The kernel enforces these, so they hold for Paddle's C++ too.
    _lower_limit(resource.RLIMIT_FSIZE, 0)
    _lower_limit(resource.RLIMIT_DATA, _MOST_MEMORY + mapped_memory())
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    sys.addaudithook(partial(_audit, directory))


def _lower_limit(limit: int, most: int) -> None:
    allowed = resource.getrlimit(limit)[1]
    if allowed != resource.RLIM_INFINITY:
        most = min(most, allowed)
    resource.setrlimit(limit, (most, most))


def _audit(directory: Path, event: str, arguments: tuple[Any, ...]) -> None:
    if event.startswith(_FORBIDDEN):
        raise PermissionError(f"{event} is not allowed here")
    if event == "open" and not arguments[2] & _WRITING:
        return
    for path in arguments[: _PATHS_CHANGED.get(event, 0)]:
        if not isinstance(path, int) and not Path(os.fsdecode(path)).resolve().is_relative_to(directory):
            raise PermissionError(f"{path} is outside the temporary directory")
