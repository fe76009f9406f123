"""A checker that needs no framework: `do.crash()` crashes, and a line not under `do.` passes."""

import ctypes
import faulthandler
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from apitest.config.files import Line
from apitest.config.parser import ParseError, parse_call
from apitest.core.errors import UsageError
from apitest.core.roles import RERUN, Progress
from apitest.core.verdict import Verdict
from apitest.settings import Settings


def _gpu() -> str:
    return os.environ.get("CUDA_VISIBLE_DEVICES", "")


def _wait_for(path: str) -> None:
    while not Path(path).exists():
        time.sleep(0.005)


def _first_time(path: str) -> bool:
    first = not Path(path).exists()
    Path(path).touch()
    return first


class Checker:
    def __init__(self, settings: Settings, on_stage: Callable[[Progress, str], None]) -> None:
        if "PLANTED_REFUSAL" in os.environ:
            raise UsageError(os.environ["PLANTED_REFUSAL"])
        if _gpu() == os.environ.get("PLANTED_DEAD_GPU"):
            os.abort()
        self.settings, self.on_stage = settings, on_stage
        self.gpu_at_load = _gpu()
        self.cases = 0
        self.corrupted = False
        self.leaked: list[bytes] = []

    def describe(self) -> dict:
        return {
            "versions": {"planted": os.environ.get("PLANTED_VERSION", "1")},
            "device": self.settings.device,
        }

    def warm_up(self) -> None:
        if fault := os.environ.get("PLANTED_IN_WARM_UP"):
            getattr(self, fault)()

    def check(self, line: Line) -> Verdict:
        self.cases += 1
        self.verdict = verdict = Verdict(line.config, self.settings.seed)
        verdict.figures = {"pid": os.getpid(), "gpu": self.gpu_at_load, "nth": self.cases}
        try:
            call = parse_call(line.config)
        except ParseError as error:
            verdict.add("config_parse", "parse", "syntax", f"{line.locate(error.column)}: {error.reason}")
            return verdict
        stage = call.kwargs.get("stage", "dygraph forward")
        progress = Progress(stage, call.kwargs.get("crashed", "paddle_crash"), runner=stage.split()[0])
        self.on_stage(progress, call.kwargs.get("profile", "ordinary"))
        if self.corrupted:
            self.crash()
        bad_gpu, _, category = os.environ.get("PLANTED_BAD_GPU", "none").partition(":")
        if _gpu() == bad_gpu:
            self.fail(category, "CUDA error" if category == "paddle_cuda" else "wrong on this GPU")
        elif call.api.startswith("do."):
            getattr(self, call.api.removeprefix("do."))(*call.args)
        return verdict

    def rerun(self, times: int, seconds: float) -> None:
        for _ in range(times):
            self.on_stage(Progress(RERUN), "ordinary")
            time.sleep(seconds)

    def leak(self, megabytes: int, *_: object) -> None:
        self.leaked.append(b"x" * (megabytes << 20))

    def fail(self, category: str = "paddle_accuracy", message: str = "differs", *_: object) -> None:
        self.verdict.add(category, "compare forward", "value", message, worst=float("nan"))

    def fail_twice(self, *_: object) -> None:
        self.fail("paddle_accuracy", "first")
        self.verdict.add("paddle_error", "dygraph backward", "error", "second")

    def fail_once(self, path: str, category: str) -> None:
        if _first_time(path):
            self.fail(category)

    def fail_unless(self, path: str, category: str) -> None:
        if not Path(path).exists():
            self.fail(category)

    def say(self, text: str, times: int = 1, category: str | None = None) -> None:
        print(text * times)
        print("to stderr", file=sys.stderr)
        if category:
            self.fail(category)

    def crash(self, *_: object) -> None:
        print("last words")
        ctypes.string_at(0)

    def crash_once(self, path: str) -> None:
        if _first_time(path):
            self.crash()

    def crash_when_warm(self) -> None:
        if self.cases > 1:
            self.crash()

    def crash_and_deadlock(self) -> None:
        """As Paddle does: Python's handler reports the signal, and hands it to one that never returns."""
        faulthandler.disable()
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGABRT, libc.pause)
        faulthandler.enable(all_threads=False)
        os.abort()

    def leave(self, status: int) -> None:
        os._exit(status)

    def need(self, library: str, *_: object) -> None:
        self.verdict.figures["was_imported"] = library in sys.modules
        __import__(library)
        self.verdict.spoils_worker = True

    def corrupt(self) -> None:
        self.corrupted = True

    def hang(self, path: str | None = None, *_: object) -> None:
        """In C code that holds the GIL."""
        if path:
            Path(f"{path}.new").write_text(str(os.getpid()))
            Path(f"{path}.new").rename(path)
        while True:
            ctypes.PyDLL(None).sleep(1000)

    def killed_once(self, path: str, name: str) -> None:
        if _first_time(path):
            self.killed(name)

    def killed(self, name: str) -> None:
        os.kill(os.getpid(), signal.Signals[name])

    def wait(self, path: str, *_: object) -> None:
        _wait_for(path)

    def note_and_wait(self, folder: str, *_: object) -> None:
        Path(folder, f"busy{os.getpid()}").touch()
        _wait_for(f"{folder}/go")

    def touch(self, path: str) -> None:
        Path(path).touch()

    def span(self, seconds: float, *_: object) -> None:
        start = time.monotonic()
        time.sleep(seconds)
        self.verdict.figures["span"] = [start, time.monotonic()]

    def allocate(self, megabytes: int) -> None:
        try:
            bytearray(megabytes << 20)
        except MemoryError:
            self.verdict.add("oom", "dygraph forward", "memory", "MemoryError")

    def hoard(self, megabytes: int) -> None:
        self.kept = b"x" * (megabytes << 20)
        self.hang()

    def read_plugin(self) -> None:
        self.verdict.figures["plugin"] = [
            self.settings.plugins[0],
            Path(self.settings.plugins[0]).read_text(),
        ]

    def overrun(self) -> None:
        print("========= Invalid __global__ read of size 4 bytes")
        print("=========     at gather_kernel(float *)+0x70")
        print("=========")

    def compiled(self) -> None:
        self.verdict.figures["cinn_kernels"] = 2
