"""The parent's handle on one worker process."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from apitest.modes import MODES
from apitest.runners import padding
from apitest.settings import Settings
from apitest.workers import sanitizer
from apitest.workers.link import Board, Descriptors, Setup, anonymous_file, read_output

_BOOTSTRAP = (
    "import gc, sys; gc.disable(); sys.path[:] = {path!r}; "
    "from apitest.workers.child import main; main({descriptors!r})"
)
# The user's own values for these win.
_ENVIRONMENT = {
    # Freed tensors stay in the heap for the next case: page faults dominate model-sized ones.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 31),
    # Huge pages make the first touch of a big tensor, and each fork, cheaper.
    # The thread cache would keep the scraps between aligned tensors, so that freed tensors never merge.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=0",
}
_DYING_SECONDS = 60.0
_MOST_OUTPUT = 1 << 24
_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


def _thread_variables(count: int) -> dict[str, str]:
    variables = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(count))
    # That is numpy's, which is not under test.
    variables["OPENBLAS_NUM_THREADS"] = "1"
    if count > 1:
        # Idle threads must sleep. If they spun, they would take the other workers' cores.
        variables["OMP_WAIT_POLICY"] = "passive"
    return variables


def pads_tensors(settings: Settings) -> bool:
    """Timings must be those of the usual allocator."""
    mode = MODES[settings.mode]
    return (
        settings.device == "cpu" and "paddle" in mode.frameworks and not mode.exclusive and mode.threads == 1
    )


def killed_from_outside(status: int) -> bool:
    return -status in _SIGNALS_FROM_OUTSIDE


def name_of_status(status: int) -> str:
    with contextlib.suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit({status})"


class Process:
    """Closing it, or the death of this process, kills the worker and all that it started."""

    pid: int

    def __init__(self) -> None:
        self._popen: subprocess.Popen[bytes] | None = None
        self._origin: Process | None = None
        self._status: int | None = None
        self._results_read = 0
        self.closed = False

    @contextlib.contextmanager
    def _linking(self) -> Iterator[Descriptors]:
        ours, theirs = (end.detach() for end in socket.socketpair())
        self.messages = Connection(ours)
        lifeline, self._lifeline = os.pipe()
        board, self._results, self._output = anonymous_file(), anonymous_file(), anonymous_file()
        self.board = Board(board)
        try:
            yield Descriptors(theirs, lifeline, board, self._results, self._output)
        except BaseException:
            self._release()
            raise
        finally:
            for descriptor in (theirs, lifeline, board):
                os.close(descriptor)

    @classmethod
    def spawn(cls, setup: Setup, environment: dict[str, str]) -> "Process":
        wrapper = sanitizer.command() if setup.sanitizer else []
        threads = _thread_variables(MODES[setup.settings.mode].threads)
        defaults = _ENVIRONMENT | threads | (sanitizer.ENVIRONMENT if setup.sanitizer else {})
        if pads_tensors(setup.settings) and padding.is_available():
            defaults["LD_PRELOAD"] = padding.LIBRARY
        process = cls()
        with process._linking() as descriptors:
            bootstrap = _BOOTSTRAP.format(path=list(map(str, sys.path)), descriptors=list(descriptors))
            process._popen = subprocess.Popen(
                [*wrapper, sys.executable, "-u", "-c", bootstrap],
                stdin=subprocess.DEVNULL,
                stdout=descriptors.output,
                stderr=descriptors.output,
                pass_fds=descriptors,
                env={**defaults, **os.environ, **setup.settings.variables, **environment},
                start_new_session=True,
            )
        process.pid = process._popen.pid
        process.send(setup)
        return process

    def fork(self) -> "Process":
        """Raises EOFError or OSError if this process has died."""
        process = Process()
        process._origin = self
        try:
            with process._linking() as descriptors:
                self.messages.send(("fork",))
                with socket.socket(fileno=os.dup(self.messages.fileno())) as channel:
                    socket.send_fds(channel, [b"."], descriptors)
                process.pid = self.messages.recv()[1]
        except BaseException:
            self.close()  # An exchange that was cut short cannot be taken up again.
            raise
        return process

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # `receive` will tell of the death.
            self.messages.send(message)

    def receive(self) -> tuple[str, Any]:
        try:
            return self.messages.recv()
        except (EOFError, OSError):
            return "died", None

    def clear_results(self) -> None:
        os.ftruncate(self._results, 0)
        self._results_read = 0

    def new_results(self) -> list[str]:
        size = os.fstat(self._results).st_size - self._results_read
        data = os.pread(self._results, size, self._results_read) if size else b""
        self._results_read += data.rfind(b"\n") + 1
        return data.decode().split("\n")[:-1]

    def output(self) -> str:
        return read_output(self._output)

    def bound_output(self) -> None:
        if os.fstat(self._output).st_size > _MOST_OUTPUT:
            os.ftruncate(self._output, _MOST_OUTPUT // 2)

    def start_dying(self) -> None:
        if self._status is None:
            with contextlib.suppress(ProcessLookupError):
                (os.killpg if self._popen else os.kill)(self.pid, signal.SIGKILL)

    def kill(self) -> int:
        """The exit status, which is the worker's own if it had already died. Its files stay readable."""
        if self._status is None:
            self.start_dying()
            if self._popen:
                # A process that is stuck in a faulty GPU's driver may never die.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._status = self._popen.wait(_DYING_SECONDS)
            elif self._origin:
                self._origin.send(("reap", self.pid))
                self._status = self._origin.receive()[1]
        if self._status is None:
            self._status = -signal.SIGKILL
        return self._status

    def close(self) -> None:
        if not self.closed:
            self.kill()
            self._release()

    def _release(self) -> None:
        self.closed = True
        self.messages.close()
        for descriptor in (self._lifeline, self._results, self._output):
            os.close(descriptor)
