"""The program that a worker process runs. On CPU one such process only forks the others."""

import contextlib
import ctypes
import fcntl
import gc
import json
import os
import re
import resource
import signal
import socket
import sys
import time
import traceback
from collections.abc import Sequence
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

from apitest.config.call import TensorSpec
from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.core.pattern import Pattern
from apitest.core.records import encode
from apitest.core.roles import Progress
from apitest.core.verdict import FAILING, Verdict
from apitest.modes import MODES
from apitest.runners import device_memory, new_memory, padding
from apitest.workers import machine, sanitizer
from apitest.workers.clock import Clock
from apitest.workers.crash_report import CrashReporter
from apitest.workers.estimate import estimate, time_limit
from apitest.workers.huge_pages import move_to_huge_pages
from apitest.workers.late_imports import LateImports
from apitest.workers.link import (
    BIG,
    END,
    POISONED,
    POSITION,
    STARTED,
    Allowance,
    Board,
    Descriptors,
    Need,
    Setup,
    read_output,
)

# What Paddle logs when it runs a CPU kernel in place of a device's.
_FALLBACK = re.compile(r"missing (\w+) kernel: (\w+), .* fallbacking to CPU one")
_CONFIRMING_RUNS, _CONFIRMING_SECONDS = 8, 2.0
_FAILING = frozenset(FAILING)
_LONG_ENOUGH_TO_GROW = 0.05
_MOST_CACHED = 2 * machine.GB
_FORKS_BEFORE_WARMING_UP, _WARM_UP_SECONDS = 4, 3
_FORKS_BEFORE_HUGE_PAGES = 32
"""The move costs about as much as it saves in so many forks."""


def _die_with_parent(lifeline: int) -> None:
    """The kernel kills this process group when the pipe closes, whatever code is running."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        os.read(lifeline, 1)
        os._exit(0)


def _poisons(verdict: Verdict) -> bool:
    """After a fault on a device, every later call on it fails."""
    return verdict.spoils_worker or any(
        finding.category == "paddle_cuda" or finding.symptom in ("sanitizer", "cuda")
        for finding in verdict.findings
    )


class TooBig(BaseException):
    """A case needs more than this worker's share of memory. It must pass every `except Exception`."""

    def __init__(self, need: Need) -> None:
        self.need = need


class Child:
    limit: float
    setup: Setup
    checker: Any
    clock: Clock | None = None
    """Of the running case."""

    def __init__(self, descriptors: Descriptors) -> None:
        self.ceiling = self.forks = 0
        self.attach(descriptors)

    def attach(self, descriptors: Descriptors) -> None:
        _die_with_parent(descriptors.lifeline)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        os.dup2(descriptors.output, 1)
        os.dup2(descriptors.output, 2)
        self.descriptors = descriptors
        self.messages = Connection(descriptors.messages)
        self.board = Board(descriptors.board)

    def load(self) -> None:
        self.setup = self.messages.recv()
        try:
            self.checker = resolve_name(self.setup.checker)(self.setup.settings, on_stage=self.on_stage)
            self.description = json.loads(encode(self.checker.describe()))
            if self.setup.sanitizer and (complaint := sanitizer.first_report(read_output(1))):
                raise UsageError(complaint)
        except UsageError as error:
            self.messages.send(("refused", str(error)))
            os._exit(0)
        self.description["padded_tensors"] = padding.enable()
        mode = MODES[self.setup.settings.mode]
        if "paddle" in mode.frameworks and not mode.exclusive:
            new_memory.fill_with(new_memory.ALL_ONES)
        self.checker.on_failures = lambda found: self.board.set_findings([one.to_record() for one in found])
        self.late_imports = LateImports()
        self.mark_as_loaded()
        # Paddle's handler would print a trace that reads like a crash.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        self.crash_reporter = CrashReporter()

    def mark_as_loaded(self) -> None:
        """What the process holds by now is no garbage, and no case's memory."""
        gc.freeze()
        self.mapped_at_start, self.held_at_start = machine.mapped_memory(), machine.held_memory(os.getpid())

    def on_stage(self, progress: Progress, profile: str) -> None:
        self.board.set_stage(progress, profile)
        if self.clock:
            self.clock.note(progress)

    def serve(self) -> NoReturn:
        os.ftruncate(self.descriptors.output, 0)
        self.messages.send(("ready", (os.getpid(), self.description)))
        while True:
            request, *arguments = self.messages.recv()
            reply = getattr(self, request)(*arguments)
            self.messages.send((request, reply))

    def fork(self) -> int:
        with socket.socket(fileno=os.dup(self.descriptors.messages)) as channel:
            received = socket.recv_fds(channel, 1, len(Descriptors._fields))[1]
        self.prepare_to_fork()
        pid = os.fork()
        if pid == 0:
            os.setpgid(0, 0)
            self.messages.close()
            for descriptor in self.descriptors[1:]:
                os.close(descriptor)
            self.attach(Descriptors(*received))
            self.late_imports.enter_fork()
            self.serve()
        for descriptor in received:
            os.close(descriptor)
        return pid

    def prepare_to_fork(self) -> None:
        """Where workers are replaced often, does here once what each of them would do first."""
        self.forks += 1
        if warms_up := self.forks == _FORKS_BEFORE_WARMING_UP:
            # A hang must end this process, as a crash does. Its parent then starts another.
            signal.alarm(_WARM_UP_SECONDS)
            self.checker.warm_up()
            signal.alarm(0)
        if self.forks == _FORKS_BEFORE_HUGE_PAGES:
            move_to_huge_pages()
        if self.late_imports.repeat() or warms_up:
            self.mark_as_loaded()

    def reap(self, pid: int) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def run(
        self,
        batch: list[tuple[Any, ...]],
        allowance: Allowance,
        confirming: bool,
        native_trace: bool,
        crashed_pattern: Pattern | None,
    ) -> None:
        gc.enable()  # It is off while libraries load, which it would slow down.
        self.checker.after_crash, self.checker.crashed_pattern = confirming, crashed_pattern
        self.crash_reporter.enable(native_trace)
        self.limit_memory(allowance.ceiling)
        numbers, settings = self.board.numbers, self.setup.settings
        for position, fields in enumerate(batch):
            if position >= numbers[END]:
                break
            line, started = Line(*fields), time.monotonic()
            self.checker.on_parameters = partial(self.admit, line, allowance)
            try:
                self.admit(line, allowance)
                self.board.set_stage(Progress("parse"), "ordinary")
                self.board.set_findings([])
                numbers[POSITION] = position
                verdict = self.confirm(line) if confirming else self.check(line)
            except TooBig as error:
                self.report(BIG, json.dumps(error.need))
            else:
                self.late_imports.note()
                record = verdict.to_record()
                if _poisons(verdict):
                    self.report(POISONED, encode(record))
                    break
                self.report(record["category"], encode(record))
            if "gpu" in (settings.device, settings.torch_device):
                device_memory.release("paddle", "torch")
            if time.monotonic() - started > _LONG_ENOUGH_TO_GROW:
                self.give_back_memory(min(allowance.host / 2, _MOST_CACHED))
        numbers[STARTED] = 0

    def admit(self, line: Line, allowance: Allowance, parameters: Sequence[TensorSpec] = ()) -> None:
        """Starts the case's clock, or raises TooBig. Called again once a line's layers are made."""
        need = estimate(line.config, self.setup.settings, parameters)
        if (
            need.host > allowance.host
            or need.device > allowance.device
            or need.least_host > allowance.ceiling
        ):
            raise TooBig(need)
        self.limit = self.setup.timeout or time_limit(need, self.setup.settings, self.setup.sanitizer)
        self.clock = Clock(self.board, self.limit)

    def confirm(self, line: Line) -> Verdict:
        """Gives a case that has crashed several chances to do so again, with no other case to blame."""
        deadline = time.monotonic() + _CONFIRMING_SECONDS
        first = self.check(line)
        for _ in range(_CONFIRMING_RUNS - 1):
            if _poisons(first) or time.monotonic() > deadline:
                break
            self.clock = Clock(self.board, self.limit)
            if _poisons(again := self.check(line)):
                return again
        return first

    def check(self, line: Line) -> Verdict:
        verdict: Verdict = self.checker.check(line)
        output = self.descriptors.output
        if self.setup.sanitizer and _poisons(verdict):
            sanitizer.await_report(output)
        if os.lseek(output, 0, os.SEEK_END):
            printed = read_output(output)
            os.ftruncate(output, 0)
            if self.setup.sanitizer and (report := sanitizer.first_report(printed)):
                is_kernel = self.setup.settings.mode.startswith("kernel")
                blamed = "kernel_error" if is_kernel else "paddle_cuda"
                category = "inconclusive" if sanitizer.OWN_FAILURE in report else blamed
                verdict.add(category, "sanitizer", "sanitizer", report)
            if fallback := _FALLBACK.search(printed):
                message = f"Paddle has no {fallback[1]} kernel for {fallback[2]}, and ran the CPU's"
                verdict.add("unsupported", "fallback", "unsupported", message)
            if verdict.category in _FAILING:
                verdict.output += printed
        return verdict

    def report(self, tag: str, encoded: str) -> None:
        data = f"{tag}\t{encoded}\n".encode()
        while data:
            data = data[os.write(self.descriptors.results, data) :]

    def limit_memory(self, ceiling: int) -> None:
        # CUDA maps far more than it uses, so on a GPU only the parent's guard applies.
        settings = self.setup.settings
        if ceiling != self.ceiling and settings.device == settings.torch_device == "cpu":
            self.ceiling = ceiling
            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            soft = self.mapped_at_start + ceiling
            resource.setrlimit(resource.RLIMIT_DATA, (soft if hard < 0 else min(soft, hard), hard))

    def give_back_memory(self, most_cached: float) -> None:
        if machine.held_memory(os.getpid()) - self.held_at_start > most_cached:
            gc.collect()
            with contextlib.suppress(AttributeError):  # Only glibc has it.
                ctypes.CDLL(None).malloc_trim(0)


def main(descriptors: list[int]) -> NoReturn:
    try:
        child = Child(Descriptors(*descriptors))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            # Should the kernel ever have to kill something, let it be a worker.
            Path("/proc/self/oom_score_adj").write_text("1000")
        child.load()
        child.serve()
    except (EOFError, ConnectionError):
        os._exit(0)
    except BaseException:
        traceback.print_exc(file=sys.stderr)
        os._exit(1)
