"""Check lines and sweep files from Python. Cases run in workers, so the caller imports no framework."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apitest.config.files import only_line
from apitest.config.suites import known_path
from apitest.core.errors import UsageError
from apitest.core.output_files import PathLike
from apitest.core.records import Record
from apitest.core.verdict import FAILING
from apitest.modes import validated
from apitest.settings import Settings
from apitest.sweep.environment import with_environment
from apitest.sweep.job import Job
from apitest.sweep.manifest import read_manifest, settings_of
from apitest.sweep.pool import Pool
from apitest.sweep.records import read_records
from apitest.sweep.severity import worst_severity
from apitest.sweep.sweep import Sweep
from apitest.sweep.tally import CHECKED
from apitest.workers.devices import default_device
from apitest.workers.resources import Resources

_DEFAULT_RESOURCES = Resources()


@dataclass(frozen=True)
class Checked:
    """The verdict on one line."""

    config: str
    category: str
    message: str
    record: Record = field(repr=False)
    """Everything, as in results.jsonl."""
    severity: str | None = None
    """Of its most harmful finding, also where that is known. None if nothing failed."""

    @classmethod
    def of(cls, record: Record, invalid: bool = False) -> "Checked":
        severity = worst_severity(record, invalid)
        return cls(record["config"], record["category"], record.get("message", ""), record, severity)

    @property
    def failed(self) -> bool:
        """Whether it would fail a run. `unsupported` does not, and is no `pass` either."""
        return self.category in FAILING

    @property
    def was_checked(self) -> bool:
        """False for `unsupported`, `both_error`, `inconclusive` and `skip`."""
        return self.category in CHECKED


@dataclass(frozen=True)
class Swept:
    """A finished sweep, with the results of any earlier run in its directory."""

    directory: Path
    categories: dict[str, int]
    failures: int
    severities: dict[str, int] = field(default_factory=dict)
    """The failures by their severity."""

    def results(self) -> Iterator[Checked]:
        invalid = settings_of(read_manifest(self.directory)).invalid
        return (Checked.of(record, invalid) for record in read_records(self.directory))


def check_line(
    config: str, settings: Settings | str = "accuracy", resources: Resources = _DEFAULT_RESOURCES
) -> Checked:
    """Loads the frameworks anew, which takes seconds: for several lines use `check_lines`."""
    return check_lines([config], settings, resources)[0]


def check_lines(
    configs: Iterable[str], settings: Settings | str = "accuracy", resources: Resources = _DEFAULT_RESOURCES
) -> list[Checked]:
    """One verdict for each config, in order."""
    if isinstance(configs, str):
        raise UsageError("check_lines takes a list of lines; check_line takes one.")
    lines = [only_line(config) for config in configs]
    with Pool(_settings(settings, resources), resources) as pool:
        return [Checked.of(record, pool.settings.invalid) for record in pool.check(lines)]


def sweep_files(
    files: PathLike | Iterable[PathLike],
    settings: Settings | str = "accuracy",
    resources: Resources = _DEFAULT_RESOURCES,
    *,
    log_dir: PathLike | None = None,
    known: PathLike | None = None,
) -> Swept:
    """As the command does: `files` may be globs, and a `log_dir` that holds a run is resumed.

    Raises UsageError if nothing was checked, since `failures` would then be 0.
    """
    paths = tuple(os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files))
    job = Job(
        _settings(settings, resources),
        resources,
        files=paths,
        log_dir=None if log_dir is None else os.fspath(log_dir),
        known=None if known is None else known_path(os.fspath(known)),
    )
    report = Sweep(job).run()
    if report.problems:
        raise UsageError(f"{' '.join(report.problems)} The logs are in {report.directory}.")
    tally = report.tally
    return Swept(report.directory, dict(tally.categories), tally.failures, dict(tally.severities))


def _settings(settings: Settings | str, resources: Resources) -> Settings:
    if isinstance(settings, Settings):
        return with_environment(validated(settings))
    mode = validated(Settings(settings)).mode
    return with_environment(Settings(mode, default_device(mode, resources)))
