"""Try something that may kill the process, in a copy of the process. Not for a process that uses a GPU."""

import multiprocessing
import signal
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from apitest.core.crashing import crash_without_a_report, drop_output

T = TypeVar("T")


def in_a_fork(work: Callable[[], T]) -> T | None:
    """None if it died. What it prints is dropped, and so are its temporary files."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    with ours, tempfile.TemporaryDirectory() as scratch:
        child = context.Process(target=_answer, args=(work, theirs, scratch))
        with theirs:
            child.start()
        try:
            return ours.recv()
        except EOFError:
            return None
        finally:
            child.kill()
            child.join()
            child.close()


def _answer(work: Callable[[], object], connection: Connection, scratch: str) -> None:
    tempfile.tempdir = scratch
    drop_output()
    crash_without_a_report()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    connection.send(work())
