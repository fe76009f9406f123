"""One run, from config lines to a log directory."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from apitest.config.files import Line, expand, read_lines
from apitest.config.names import apis_of, names_api
from apitest.core.errors import UsageError
from apitest.core.records import RESULTS, Result
from apitest.core.verdict import Finding, Verdict
from apitest.sweep.job import Job
from apitest.sweep.logdir import LogDirectory, fresh_directory
from apitest.sweep.manifest import MANIFEST, SELECTION, Manifest, differences, digest, new_manifest
from apitest.sweep.plan import Plan, fingerprint
from apitest.sweep.pool import Pool
from apitest.sweep.progress import Progress
from apitest.sweep.records import read_results, unexcused
from apitest.sweep.tally import Tally
from apitest.workers.launcher import Launcher

if TYPE_CHECKING:
    from apitest.sweep.cluster import Cluster
    from apitest.sweep.known import KnownFailures

_READ_AHEAD_SECONDS = 0.02


@dataclass
class Report:
    directory: Path
    tally: Tally
    resumed: int
    """How many of the results an earlier run had left."""
    stopped_early: bool
    notes: list[str]


class Sweep:
    def __init__(self, job: Job, launcher: Launcher | None = None) -> None:
        """Pass a `launcher` that was made early, and the frameworks will have been loading since then."""
        self._job, self._launcher = job, launcher
        self._selected_apis: dict[tuple[str, ...], bool] = {}
        self._known: KnownFailures | None = None
        self._notices: list[str] = []
        self._progress: Progress | None = None

    def run(self) -> Report:
        job = self._job
        files = expand(job.files)
        manifest = new_manifest(job.settings, job.shard, job.resources.sanitizer)
        with contextlib.ExitStack() as stack:
            pool = self._open_pool()
            stack.callback(pool.close)
            if job.known:
                from apitest.sweep.known import KnownFailures

                self._known = KnownFailures(job.known, job.settings)
            is_selected = self._is_selected if job.include or job.exclude else None
            plan = Plan(read_lines(files, job.configs), job.shard, is_selected)
            if not plan.least_lines and (files or job.configs or not job.retest):
                raise UsageError(f"There are no config lines in {', '.join(files) or 'the arguments'}.")
            pool.prepare(plan.least_lines)
            logs = stack.enter_context(LogDirectory(self._log_path(pool), job.settings))
            self._resume(logs, manifest, pool, plan)
            resumed = logs.tally.total
            self._progress = stack.enter_context(Progress(logs))
            try:
                finished = self._check(pool, plan, logs, self._progress)
            except KeyboardInterrupt:
                self._notify(f"To go on from here, run again with --log-dir {logs.path}")
                raise
        notes = [line for notice in self._notices for line in ("", notice)]
        if self._known and finished:
            notes += self._known.stale_report(set(logs.tally.apis))
        return Report(logs.path, logs.tally, resumed, not finished, notes)

    def _open_pool(self) -> "Pool | Cluster":
        job = self._job
        if job.cluster:
            from apitest.sweep.cluster import Cluster

            return Cluster(job.cluster, job.settings, job.resources, self._notify)
        return Pool(job.settings, job.resources, self._notify, self._launcher)

    def _notify(self, notice: str) -> None:
        self._notices.append(notice)
        if self._progress:
            self._progress.notify(notice)
        else:
            print(notice, file=sys.stderr)

    def _is_selected(self, config: str) -> bool:
        """A program is included for any one of its calls, and excluded for any one."""
        job, apis = self._job, apis_of(config)
        if apis not in self._selected_apis:
            included = not job.include or any(names_api(job.include, api) for api in apis)
            self._selected_apis[apis] = included and not any(names_api(job.exclude, api) for api in apis)
        return self._selected_apis[apis]

    def _log_path(self, pool: "Pool | Cluster") -> Path:
        job = self._job
        if job.retest and not (job.log_dir and Path(job.log_dir, RESULTS).exists()):
            raise UsageError("--retest needs the --log-dir of an earlier run.")
        if not (job.log_dir and Path(job.log_dir).exists()):
            pool.describe()  # A run that cannot start makes no directory.
        return Path(job.log_dir) if job.log_dir else fresh_directory(job.settings.mode)

    def _resume(self, logs: LogDirectory, manifest: Manifest, pool: "Pool | Cluster", plan: Plan) -> None:
        job, earlier = self._job, logs.earlier_manifest()
        if earlier and job.retest:
            # Retesting under the sanitizer is how a CUDA error gets explained.
            manifest["sanitizer"] &= earlier.get("sanitizer", False)
        _require_same(earlier, manifest, logs.path)  # Spares the wait for the frameworks.
        manifest = pool.describe() | manifest
        _require_same(earlier, manifest, logs.path)
        manifest |= {
            "started": (earlier or {}).get("started", time.strftime("%Y-%m-%dT%H:%M:%S%z")),
            "command": sys.argv[1:],
            "known": job.known and {"path": job.known, "digest": digest(job.known)},
            "include": list(job.include),
            "exclude": list(job.exclude),
        }
        reselected = earlier and any(earlier.get(name) != manifest[name] for name in SELECTION)
        if earlier and (logs.path / RESULTS).exists() and (reselected or job.retest):
            # Should this run be killed now, the next one must not trust the old selection.
            logs.write_json(MANIFEST, earlier | dict.fromkeys(SELECTION, "changing"))
            logs.replace_results(self._revised(logs))
        logs.write_json(MANIFEST, manifest)
        for results in logs.load():
            plan.seen.update([fingerprint(result.config) for result in results])
            self._excused(results)  # An entry that matched earlier is not stale.
        plan.add(logs.awaiting_retest())

    def _revised(self, logs: LogDirectory) -> Iterator[Result]:
        with logs.noting_retests() as note:
            for result in read_results(logs.path):
                is_unskipped = result.category == "skip" and self._is_selected(result.config)
                if result.category in self._job.retest or is_unskipped:
                    note(result.config)
                else:
                    yield self._known.apply(result) if self._known else unexcused(result)

    def _excused(self, results: list[Result]) -> list[Result]:
        return list(map(self._known.apply, results)) if self._known else results

    def _skipped(self, line: Line) -> Result:
        finding = Finding("skip", "filter", "excluded", "Left out by --include or --exclude.")
        return Result.of(Verdict(line.config, self._job.settings.seed, [finding]).to_record())

    def _check(self, pool: "Pool | Cluster", plan: Plan, logs: LogDirectory, progress: Progress) -> bool:
        """Returns whether every case has its verdict."""
        tally, most_failures = logs.tally, self._job.max_failures
        resumed, failed_before = tally.total, tally.failures
        while not plan.exhausted:
            for results in pool.run(plan):
                skipped = map(self._skipped, plan.read_ahead(_READ_AHEAD_SECONDS))
                logs.append([*self._excused(results), *skipped])
                total = resumed + plan.count if plan.fully_read else None
                progress.update(total)
                if most_failures and tally.failures - failed_before >= most_failures and tally.total != total:
                    return False
        logs.forget_retests()
        return True


def _require_same(earlier: Manifest | None, manifest: Manifest, path: Path) -> None:
    if earlier is None:
        return
    found = differences(earlier, manifest)
    if earlier["shard"] != manifest["shard"]:
        found.append("the shard is {}/{}, not {}/{}".format(*manifest["shard"], *earlier["shard"]))
    if found:
        raise UsageError(f"Cannot resume {path}: now {'; '.join(found)}. Name another --log-dir.")
