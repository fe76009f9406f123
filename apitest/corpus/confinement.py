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

from apitest.workers.process import name_of_status

Task = Callable[[Callable[[str], None]], None]
_FORBIDDEN = (
    *("socket.", "subprocess.", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.kill"),
    *("os.link", "os.symlink", "os.chmod", "os.chown", "os.utime", "os.truncate"),
)
_PATHS_CHANGED = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "shutil.rmtree": 1, "os.rename": 2}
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
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    sys.stdout = sys.stderr = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.dont_write_bytecode = True
    # The kernel enforces these, so they hold for Paddle's C++ too.
    memory = _MOST_MEMORY + _data_bytes()
    for limit, most in (
        (resource.RLIMIT_FSIZE, 0),
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_DATA, memory),
    ):
        allowed = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if allowed == resource.RLIM_INFINITY else min(most, allowed),) * 2)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    if paddle := sys.modules.get("paddle"):
        # Paddle's handler can deadlock on a corrupted heap.
        paddle.disable_signal_handler()
    signal.setitimer(signal.ITIMER_REAL, seconds)
    sys.addaudithook(partial(_audit, directory))


def _data_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()


def _audit(directory: Path, event: str, arguments: tuple[Any, ...]) -> None:
    if event.startswith(_FORBIDDEN):
        raise PermissionError(f"{event} is not allowed here")
    changed = bool(arguments[2] & _WRITING) if event == "open" else _PATHS_CHANGED.get(event, 0)
    for path in arguments[:changed]:
        if not isinstance(path, int) and not Path(os.fsdecode(path)).resolve().is_relative_to(directory):
            raise PermissionError(f"{path} is outside the temporary directory")
