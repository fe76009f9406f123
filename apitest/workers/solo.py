"""When a failure is believed, and how a case must be run again until then."""

import contextlib
import re
from dataclasses import dataclass, field
from typing import Any

from apitest.config.files import Line
from apitest.config.parser import ParseError, parse
from apitest.config.sites import name_call
from apitest.core import shapes
from apitest.core.pattern import Pattern
from apitest.core.records import Record
from apitest.core.roles import REFERENCE, Progress
from apitest.core.verdict import FAILING, Finding, Verdict
from apitest.workers.devices import Gpu
from apitest.workers.link import Need

# A failing GPU can cause any of these.
DEVICE_FAILURES = frozenset(category for category in FAILING if not category.startswith("config_"))
_OF_AN_ATTEMPT = ("category", "stage", "message", "output", "preceded_by")
_OUT_OF_MEMORY = re.compile(r"std::bad_alloc|^MemoryError|[Mm]emory allocation (?:still )?failed", re.M)


@dataclass
class SoloCase:
    """A case that cannot simply go in a batch. It runs by itself, as its attributes demand."""

    line: Line
    need: Need = field(default_factory=Need)
    fresh_worker: bool = False
    whole_device: bool = False
    whole_host: bool = False
    avoid: Gpu | None = None
    waiting_since: float | None = None
    failures: list[tuple[Gpu | None, Record, bool]] = field(default_factory=list)
    """Where each earlier attempt failed, its record, and whether it cost the worker."""

    def must_retry(
        self, record: Record, gpu: Gpu | None, *, fatal: bool, host_full: bool, elsewhere: bool
    ) -> bool:
        """Takes note of a failure. `elsewhere` tells whether there is another GPU to try."""
        if record["category"] == "oom" and not (self.whole_host if host_full else self.whole_device):
            self.fresh_worker = self.whole_device = True
            self.whole_host |= host_full
        elif fatal and not self.fresh_worker:
            self.fresh_worker = True
        elif not (elsewhere and self.avoid is None):
            return False
        if elsewhere and self.avoid is None:
            self.avoid = gpu
        self.failures.append((gpu, record, fatal))
        self.waiting_since = None
        return True

    def annotated(self, record: Record) -> Record:
        """`record`, with any earlier attempt that ended another way."""
        attempts = [
            {name: earlier[name] for name in _OF_AN_ATTEMPT if name in earlier}
            | ({"gpu": gpu.index} if gpu else {})
            for gpu, earlier, _ in self.failures
            if earlier["category"] != record["category"]
        ]
        return record | {"unconfirmed": attempts} if attempts else record


def crash(progress: Progress, symptom: str, output: str) -> Finding:
    stage = progress.stage
    if _OUT_OF_MEMORY.search(output):
        return Finding("oom", stage, "oom", f"The worker died ({symptom}) when an allocation failed.")
    message = f"The worker died with {symptom}."
    if progress.crashed == REFERENCE.crashed:
        message += " Paddle ran before it in the same process, and may have corrupted memory."
    return Finding(progress.crashed, stage, symptom, message)


def place(finding: Finding, line: Line, progress: Progress, profile: str) -> None:
    """Says where the worker was when it died or was stopped."""
    finding.stage, finding.profile, finding.statement = progress.stage, profile, progress.statement or None
    if pattern := Pattern.decoded(progress.pattern):
        finding.under(pattern)
    if resized := shapes.decoded(progress.shapes):
        finding.on_shapes(resized)
    with contextlib.suppress(ParseError):
        name_call(finding, parse(line.config))


def unfinished(line: Line, seed: int, finding: Finding, **fields: Any) -> Record:
    """The record of a case whose worker could not give one."""
    runner, _, step = finding.stage.partition(" ")
    runners = {runner: finding.symptom} if step and runner != "compare" else {}
    return Verdict(line.config, seed, [finding], runners, **fields).to_record()
