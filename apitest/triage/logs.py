"""Open a log directory: one of apitest's, or one that PaddleAPITest wrote."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apitest.config.files import read_lines
from apitest.core.errors import UsageError
from apitest.core.records import RESULTS, Result
from apitest.core.verdict import GRAVITY, UNRECORDED, Finding, Verdict
from apitest.settings import Settings
from apitest.sweep.logdir import CHECKPOINT, own_files
from apitest.sweep.manifest import FILE_SETTINGS, MANIFEST, files_of, read_manifest, settings_of
from apitest.sweep.records import read_results
from apitest.sweep.status import why_unfinished
from apitest.sweep.tally import why_nothing_was_checked
from apitest.sweep.withdrawal import NOT_A_FILE, sources_of
from apitest.triage import error_report


@dataclass
class Run:
    directory: Path
    settings: Settings | None = None
    """None where only lists of configs were kept."""
    versions: dict[str, str] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    """What the directory as a whole leaves unchecked or unknown."""
    lists: dict[Path, str] = field(default_factory=dict)
    """The lists of configs with their categories, where there is no results.jsonl."""
    is_error_report: bool = False
    """Whether it is a folder of PaddleAPITest's report/, which does not say what passed."""
    is_shard: bool = False
    inputs: list[Path] = field(default_factory=list)
    """Its config files and its known-failures file."""
    digests: dict[str, list[str]] = field(default_factory=dict)
    """Of the files that its settings name."""

    def results(self) -> Iterator[Result]:
        if self.is_error_report:
            return self._reported()
        return self._listed() if self.lists else read_results(self.directory)

    def files(self) -> list[Path]:
        """All that it is read from or was made with, which no output may replace."""
        named = [
            Path(path) for name in FILE_SETTINGS if self.settings for path in files_of(self.settings, name)
        ]
        theirs = [self.directory / error_report.LOG, self.directory / error_report.CONFIGS]
        return [*own_files(self.directory), *self.lists, *theirs, *named, *self.inputs]

    def problem(self, categories: Counter[str]) -> str | None:
        """Why it must not look green even without a failure, given the counts of its results."""
        unfinished = why_unfinished(self.directory, categories.total())
        return unfinished or why_nothing_was_checked(categories, self.is_shard, self.settings)

    def _reported(self) -> Iterator[Result]:
        for config, finding in error_report.reported_findings(self.directory).items():
            yield _result_of(config, finding)

    def _listed(self) -> Iterator[Result]:
        seen = set()
        # A retest leaves a config in several lists; the gravest counts.
        for path, category in sorted(self.lists.items(), key=lambda item: GRAVITY[item[1]]):
            finding = Finding(category, UNRECORDED, UNRECORDED, f"listed in {path.name}")
            for line in read_lines([str(path)]):
                if line.config not in seen:
                    seen.add(line.config)
                    yield _result_of(line.config, finding)
        checkpoint = self.directory / CHECKPOINT
        started = {line.config for line in read_lines([str(checkpoint)] if checkpoint.is_file() else [])}
        if unlisted := len(started - seen):
            self.gaps.append(f"Configs in {CHECKPOINT} that no list gives a result for: {unlisted:,}.")


def _result_of(config: str, finding: Finding) -> Result:
    findings = [] if finding.category == "pass" else [finding]
    return Result.of(Verdict(config, 0, findings, backward_skipped=None).to_record())


def open_run(directory: Path) -> Run:
    if not directory.is_dir():
        raise UsageError(f"{directory}: {'not a directory' if directory.exists() else 'no such directory'}")
    run = Run(directory)
    if (directory / MANIFEST).exists():
        manifest = read_manifest(directory)
        run.settings, run.versions = settings_of(manifest), manifest.get("versions", {})
        run.gaps += _gaps_of(run.settings)
        index, count = manifest["shard"]
        run.is_shard, run.digests = count != 1, manifest["digests"]
        if run.is_shard:
            run.gaps.append(f"This is only shard {index} of {count}.")
        run.inputs = [Path(source) for source in sources_of(manifest) if source != NOT_A_FILE]
        if isinstance(known := manifest.get("known"), dict):
            run.inputs.append(Path(known["path"]))
    if not (directory / RESULTS).exists():
        _find_lists(run)
    return run


def _gaps_of(settings: Settings) -> list[str]:
    gaps = {
        "Edge values (zeros, ties, NaN, infinities, extremes) were not tried: add --values all.": (
            settings.values != "all"
        ),
        "No gradient was checked (--no-backward).": not settings.backward,
        "No result was compared with anything: paddle_only just runs each call.": (
            settings.mode == "paddle_only"
        ),
        "Nothing ran on a GPU.": settings.device == "cpu",
    }
    return [gap for gap, applies in gaps.items() if applies]


def _find_lists(run: Run) -> None:
    for path in sorted(run.directory.glob("api_config_*.txt")):
        name = path.stem.removeprefix("api_config_")
        if category := error_report.category_named(name):
            run.lists[path] = category
        else:
            run.gaps.append(f"{path.name} was not read: {name} is not a category.")
    if run.lists:
        run.gaps.append("Only lists of configs were read, so groups go by API and category alone.")
    elif any((run.directory / name).is_file() for name in (error_report.LOG, error_report.CONFIGS)):
        run.is_error_report = True
        run.gaps.append(
            "Only a report of errors was read, so groups go by API and category alone. Passes are "
            "unknown, and a failure whose kind it does not tell counts as paddle_error."
        )
    else:
        raise UsageError(
            f"{run.directory} is not a log directory: it has no {RESULTS}, no api_config_<category>.txt, "
            f"no {error_report.LOG} and no {error_report.CONFIGS}."
        )
