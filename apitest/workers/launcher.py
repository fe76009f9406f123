"""Start workers: forked from one loaded process on CPU, and each from scratch on a GPU."""

import os
import resource
from tempfile import TemporaryDirectory
from typing import Any

from apitest.core.errors import UsageError
from apitest.modes import MODES
from apitest.settings import Settings
from apitest.workers.devices import Gpu
from apitest.workers.link import Setup
from apitest.workers.process import Process, killed_from_outside, name_of_status
from apitest.workers.resources import Resources

_CHECKER = "apitest.modes.checker:Checker"
_START_ATTEMPTS = 10
START_SECONDS = 900.0


def start_failure(process: Process, kind: str, detail: Any) -> str | None:
    """Closes a process that said `kind` in place of `ready`. Gives the cause, unless it was just killed."""
    status, output = process.kill(), process.output()
    process.close()
    if kind == "refused":
        return str(detail)
    if kind == "hung":
        return f"A worker was not ready after {START_SECONDS:.0f} s.\n{output}".strip()
    if killed_from_outside(status):
        return None
    return f"A worker died while starting ({name_of_status(status)}).\n{output}".strip()


class Launcher:
    def __init__(self, settings: Settings, resources: Resources) -> None:
        # Each worker takes five descriptors, and the usual soft limit is 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16384)), hard))
        checker = os.environ.get("APITEST_CHECKER", _CHECKER)
        self._setup = Setup(settings, checker, resources.timeout, resources.sanitizer)
        self._template: Process | None = None
        self._writes_files = MODES[settings.mode].writes_files
        self._scratch: TemporaryDirectory[str] | None = None
        self._template_is_ready = False
        # CUDA cannot be used in the fork of a process that has touched the driver.
        self._forks = settings.device == settings.torch_device == "cpu"
        if self._forks:
            self._load_template()

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spawn(self, environment: dict[str, str]) -> Process:
        if self._writes_files:
            self._scratch = self._scratch or TemporaryDirectory(prefix="apitest-", ignore_cleanup_errors=True)
            environment = environment | {"TMPDIR": self._scratch.name}
        return Process.spawn(self._setup, environment)

    def _load_template(self) -> Process:
        self._close_template()
        # With no GPU in sight a GPU build leaves the driver alone, and so may be forked.
        self._template = self._spawn({"CUDA_VISIBLE_DEVICES": ""})
        return self._template

    def start(self, gpu: Gpu | None) -> Process:
        """A worker whose first message will say whether it is ready."""
        if not self._forks:
            return self._spawn(gpu.environment if gpu else {})
        for _ in range(_START_ATTEMPTS):
            template = self._template or self._load_template()
            if not self._template_is_ready:
                kind, detail = template.receive() if template.messages.poll(START_SECONDS) else ("hung", None)
                if kind != "ready" and (cause := start_failure(template, kind, detail)):
                    self._close_template()
                    raise UsageError(cause)
                self._template_is_ready = True
            try:
                if not template.closed:
                    return template.fork()
            except (EOFError, OSError):
                pass
            self._close_template()
        raise UsageError("Workers keep being killed while they start. Is the machine out of memory?")

    def close(self) -> None:
        """Call this once the workers have ended."""
        self._close_template()
        if self._scratch:
            self._scratch.cleanup()
        self._scratch = None

    def _close_template(self) -> None:
        if self._template:
            self._template.close()
        self._template, self._template_is_ready = None, False
