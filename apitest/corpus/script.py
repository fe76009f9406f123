"""Run a Python script under the tracer, as `python script.py` would run it."""

import os
import runpy
import sys
import traceback
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from apitest.core.errors import UsageError
from apitest.corpus.import_hook import after_import


class Traced(NamedTuple):
    status: int
    lines: int
    left_out: Counter[tuple[str, str]]
    kernels: set[str] | None
    """Those that the script ran. None if it imported no Paddle, or turned the counting off."""
    uncovered: list[str]
    """Those of them that no line runs."""


def trace_script(
    script: str, arguments: Sequence[str], output: Path, as_module: bool = False, ops: int | None = None
) -> Traced:
    """Each line is written at once, so a script that is killed leaves the calls that it had made.

    With `ops`, a program is known only some calls after its last. So each distinct call is first written by
    itself, and those lines are taken out when the script has ended.
    """
    output = output.absolute()
    try:
        # In append mode, the processes that the script forks can share the file.
        stream = open(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666), "wb", 0)  # noqa: PTH123, SIM115
    except OSError as error:
        raise UsageError(f"{output}: {error.strerror}") from error
    process, failures, left_out = os.getpid(), list[OSError](), Counter[tuple[str, str]]()
    provisional, can_rewrite = set[str](), output.is_file()
    count: Any = None

    def write(line: str) -> None:
        try:
            stream.write(f"{line}\n".encode())
        except OSError as error:
            failures[:] = [error]

    def write_final(line: str) -> None:
        provisional.discard(line)
        write(line)

    def write_provisional(line: str) -> None:
        if can_rewrite:
            provisional.add(line)
            write(line)

    def start_tracing() -> None:
        from apitest.corpus.kernel_count import KernelCount
        from apitest.corpus.object_tracer import ObjectTracer
        from apitest.corpus.tracer import Tracer

        nonlocal count
        count = KernelCount()
        tracing.enter_context(Tracer(write_final, left_out, ops, write_provisional, count.covering))
        tracing.enter_context(ObjectTracer(write_final, left_out, count))
        tracing.enter_context(count)

    # The script may set flags or choose devices in the environment before it imports Paddle.
    try:
        with stream, ExitStack() as tracing, after_import("paddle", start_tracing):
            status = _run(script, arguments, as_module)
    except KeyboardInterrupt:
        if os.getpid() == process and not failures:
            _tidy(output, provisional)
        raise
    if os.getpid() != process:
        sys.exit(status)
    if failures:
        raise UsageError(f"{output} is incomplete: {failures[0].strerror}")
    kernels = (count.ran, count.uncovered()) if count else (None, [])
    return Traced(status, _tidy(output, provisional), left_out, *kernels)


def _run(script: str, arguments: Sequence[str], as_module: bool) -> int:
    argv, path = sys.argv, sys.path[:]
    sys.argv = [script, *arguments]
    sys.path[:1] = [str(Path.cwd() if as_module else Path(script).resolve().parent)]
    try:
        if as_module:
            runpy.run_module(script, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    finally:
        sys.argv, sys.path[:] = argv, path
    return 0


def _tidy(output: Path, provisional: set[str]) -> int:
    """Also drops repeats, since forked processes do not know each other's lines."""
    lines = output.read_bytes().splitlines(keepends=True) if output.is_file() else []
    dropped = {f"{line}\n".encode() for line in provisional}
    distinct = dict.fromkeys(line for line in lines if line not in dropped)
    if len(distinct) < len(lines):
        output.write_bytes(b"".join(distinct))
    return len(distinct)
