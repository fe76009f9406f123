"""Open a log directory: one of apitest's, or one that PaddleAPITest wrote."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apitest.config.files import read_lines
from apitest.core.errors import UsageError
from apitest.core.records import RESULTS, Record, Result
from apitest.core.verdict import ALWAYS_RECORDED, FAILING, GRAVITY, Finding, Verdict
from apitest.settings import Settings
from apitest.sweep.logdir import CHECKPOINT, is_in_use
from apitest.sweep.manifest import MANIFEST, read_manifest, settings_of
from apitest.sweep.records import read_results
from apitest.triage.causes import UNRECORDED

_OLDER_NAMES = {
    "accuracy_error": "paddle_accuracy",
    "accuracy_diff": "paddle_bitwise",
    "cuda_error": "paddle_cuda",
    "crash": "paddle_crash",
    "numpy_error": "config_input",
    "match_error": "config_parse",
    "paddle_to_torch_failed": "config_convert",
}
_FINDING_TYPES = {**dict.fromkeys(ALWAYS_RECORDED, str), "figures": dict}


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

    def results(self) -> Iterator[Result]:
        return self._listed() if self.lists else read_results(self.directory)

    def _listed(self) -> Iterator[Result]:
        seen = set()
        # A retest leaves a config in several lists; the gravest counts.
        for path, category in sorted(self.lists.items(), key=lambda item: GRAVITY[item[1]]):
            finding = Finding(category, UNRECORDED, UNRECORDED, f"listed in {path.name}")
            findings = [] if category == "pass" else [finding]
            for line in read_lines([str(path)]):
                if line.config not in seen:
                    seen.add(line.config)
                    yield Result.of(Verdict(line.config, 0, findings, backward_skipped=None).to_record())
        checkpoint = self.directory / CHECKPOINT
        started = {line.config for line in read_lines([str(checkpoint)] * checkpoint.is_file())}
        if unlisted := len(started - seen):
            self.gaps.append(f"Configs in {CHECKPOINT} that no list gives a result for: {unlisted:,}.")


def open_run(directory: Path) -> Run:
    if not directory.is_dir():
        raise UsageError(f"{directory}: {'not a directory' if directory.exists() else 'no such directory'}")
    run = Run(directory)
    if (directory / MANIFEST).exists():
        manifest = read_manifest(directory)
        run.settings, run.versions = settings_of(manifest), manifest.get("versions", {})
        run.gaps += _gaps_of(run.settings)
        index, count = manifest["shard"]
        run.gaps += [f"This is only shard {index} of {count}."] * (count != 1)
        run.gaps += ["The sweep is still running."] * is_in_use(directory)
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
        if (category := _OLDER_NAMES.get(name, name)) in GRAVITY:
            run.lists[path] = category
        else:
            run.gaps.append(f"{path.name} was not read: {name} is not a category.")
    if not run.lists:
        raise UsageError(
            f"{run.directory} is not a log directory: it has no {RESULTS} and no api_config_<category>.txt."
        )
    run.gaps.append("Only lists of configs were read, so groups go by API and category alone.")


def failure_record(result: Result) -> Record:
    """The record of a failure, with the findings that only `config` and `category` are sure to imply."""
    record = result.record()
    findings = record.get("findings")
    if not (
        type(findings) is list
        and all(map(_is_finding, findings))
        and any(found["category"] in FAILING for found in findings)
    ):
        finding = Finding(result.category, UNRECORDED, UNRECORDED, str(record.get("message", "")))
        return Verdict(result.config, 0, [finding]).to_record()
    return record


def _is_finding(found: object) -> bool:
    return type(found) is dict and all(type(found.get(name)) is kind for name, kind in _FINDING_TYPES.items())
