"""One run, from config lines to a log directory."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from apitest.config.files import Line, expand, read_lines
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.core.records import RESULTS, Result
from apitest.core.text import printable
from apitest.core.verdict import Finding, Verdict
from apitest.sweep.job import Job
from apitest.sweep.logdir import WITHDRAWN, LogDirectory, fresh_directory, own_files
from apitest.sweep.manifest import MANIFEST, SELECTION, Manifest, differences, digest, new_manifest
from apitest.sweep.plan import Plan, fingerprint
from apitest.sweep.pool import Pool
from apitest.sweep.progress import Progress
from apitest.sweep.records import read_results, unexcused
from apitest.sweep.selection import Selection
from apitest.sweep.severity import count_failing
from apitest.sweep.status import read_progress
from apitest.sweep.tally import Tally, why_nothing_was_checked
from apitest.sweep.withdrawal import Withdrawal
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
    problems: list[str]
    """Why it is no good run, even if no case failed."""


class Sweep:
    def __init__(self, job: Job, launcher: Launcher | None = None, plan: Plan | None = None) -> None:
        """Pass a `launcher` that was made early, and the frameworks will have been loading since then.

        A `plan` takes the place of the job's files and lines.
        """
        self._job, self._launcher, self._given_plan = job, launcher, plan
        self._has_lines = bool(job.files or job.configs or plan)
        self._selection = Selection(job.include, job.exclude)
        self._not_asked_for: int | None = 0
        """The cases that an earlier run left undone, which a bare --retest leaves too. None if unknown."""
        self._known: KnownFailures | None = None
        self._notices: list[str] = []
        self._progress: Progress | None = None

    def run(self) -> Report:
        job = self._job
        files = expand(job.files)
        if job.log_dir:
            inputs = [*files, job.known, job.settings.tolerances, *job.settings.plugins]
            protect_inputs(own_files(Path(job.log_dir)), inputs)
        manifest = new_manifest(job.settings, job.shard, job.resources.sanitizer)
        with contextlib.ExitStack() as stack:
            pool = self._open_pool()
            stack.callback(pool.close)
            if job.known:
                from apitest.sweep.known import KnownFailures

                self._known = KnownFailures(job.known, job.settings)
            plan = self._given_plan or self._plan(files)
            if not plan.least_lines and (files or job.configs or not job.retest):
                raise UsageError(f"There are no config lines in {', '.join(files) or 'the arguments'}.")
            pool.prepare(plan.least_lines)
            logs = stack.enter_context(LogDirectory(self._log_path(pool), job.settings))
            withdrawal = Withdrawal(files, bool(job.configs or self._given_plan), logs.earlier_manifest())
            self._resume(logs, manifest | {"sources": withdrawal.sources}, pool, plan, withdrawal)
            resumed = logs.tally.total
            self._progress = stack.enter_context(Progress(logs, self._total_of_a_retest(logs)))
            try:
                finished = self._check(pool, plan, logs, self._progress)
            except KeyboardInterrupt:
                self._notify(f"To go on from here, run again with --log-dir {logs.path}")
                raise
            if plan.fully_read and (gone := withdrawal.gone(plan.unread)):
                self._withdraw(gone, logs, self._progress, resumed + plan.count)
                resumed -= len(gone)
            stale = self._known.stale_report(logs.tally.apis, pool.run) if self._known and finished else []
        notes = [line for notice in self._notices for line in ("", notice)] + stale
        problems, remarks = self._selection.complaints(logs.tally.apis) if plan.fully_read else ([], [])
        notes += [line for remark in remarks for line in ("", remark)]
        if self._not_asked_for != 0:
            problems.append("The sweep is still unfinished. Run it again with its files to go on.")
        elif nothing := why_nothing_was_checked(logs.tally.categories, job.shard[1] > 1, job.settings):
            problems.append(nothing)
        return Report(logs.path, logs.tally, resumed, not finished, notes, problems)

    def _plan(self, files: list[str]) -> Plan:
        job, lines = self._job, read_lines(files, self._job.configs)
        if not (job.include or job.exclude):
            return Plan(lines, job.shard)
        return Plan(self._selection.watching(lines), job.shard, self._selection.is_selected)

    def _total_of_a_retest(self, logs: LogDirectory) -> int | None:
        """A bare --retest keeps the total, so that stopping it does not make the sweep's size unknown."""
        return None if self._has_lines else read_progress(logs.path).get("total")

    def _withdraw(self, gone: set[int], logs: LogDirectory, progress: Progress, total: int) -> None:
        logs.withdraw(lambda result: fingerprint(result.config) in gone)
        progress.update(total - len(gone))
        self._notices.append(
            f"Earlier failures whose lines were corrected or removed: {len(gone):,} (now in {WITHDRAWN})."
        )

    def _open_pool(self) -> "Pool | Cluster":
        job = self._job
        if job.cluster:
            from apitest.sweep.cluster import Cluster

            return Cluster(job.cluster, job.settings, job.resources, self._notify)
        return Pool(job.settings, job.resources, self._notify, self._launcher)

    def _notify(self, notice: str) -> None:
        notice = printable(notice)
        self._notices.append(notice)
        if self._progress:
            self._progress.notify(notice)
        else:
            print(notice, file=sys.stderr)

    def _log_path(self, pool: "Pool | Cluster") -> Path:
        job = self._job
        if job.retest and not (job.log_dir and Path(job.log_dir, RESULTS).exists()):
            raise UsageError("--retest needs the --log-dir of an earlier run.")
        if not (job.log_dir and Path(job.log_dir).exists()):
            pool.describe()  # A run that cannot start makes no directory.
        return Path(job.log_dir) if job.log_dir else fresh_directory(job.settings.mode)

    def _resume(
        self,
        logs: LogDirectory,
        manifest: Manifest,
        pool: "Pool | Cluster",
        plan: Plan,
        withdrawal: Withdrawal,
    ) -> None:
        job, earlier = self._job, logs.earlier_manifest()
        if earlier and not self._has_lines:
            self._not_asked_for = _left_undone(logs)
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
        # The first release, which kept no sources, let fewer lines in by the same patterns.
        reselected = earlier and (
            any(earlier.get(name) != manifest[name] for name in SELECTION)
            or (job.include and "sources" not in earlier)
        )
        if earlier and (logs.path / RESULTS).exists() and (reselected or job.retest):
            # Should this run be killed now, the next one must not trust the old selection.
            logs.write_json(MANIFEST, earlier | dict.fromkeys(SELECTION, "changing"))
            logs.replace_results(self._revised(logs))
        logs.write_json(MANIFEST, manifest)
        for results in logs.load():
            plan.seen.update([fingerprint(result.config) for result in results])
            plan.unread.update(withdrawal.candidates(results))
            plan.note(self._excused(results))  # A cause that matched earlier is not stale.
        plan.add(logs.awaiting_retest())

    def _revised(self, logs: LogDirectory) -> Iterator[Result]:
        with logs.noting_retests() as note:
            for result in read_results(logs.path):
                is_unskipped = result.category == "skip" and self._selection.is_selected(result.config)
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
        tally, most_failures, fail_on = logs.tally, self._job.max_failures, self._job.fail_on
        resumed, failed_before = tally.total, count_failing(tally.severities, fail_on)
        kept_total = self._total_of_a_retest(logs)
        while not plan.exhausted:
            for results in pool.run(plan):
                skipped = map(self._skipped, plan.read_ahead(_READ_AHEAD_SECONDS))
                logs.append([*(excused := self._excused(results)), *skipped])
                for news in plan.note(excused):
                    progress.notify(printable(news))
                total = resumed + plan.count if plan.fully_read else None
                others = self._not_asked_for
                if total is not None and others is not None:
                    progress.update(total + others)
                else:
                    progress.update(kept_total)
                failed = count_failing(tally.severities, fail_on) - failed_before
                if most_failures and failed >= most_failures and tally.total != total:
                    return False
        logs.forget_retests()
        return True


def _left_undone(logs: LogDirectory) -> int | None:
    progress = read_progress(logs.path)
    if not progress:
        return 0
    if progress["total"] is None:
        return None
    planned = {fingerprint(result.config) for result in read_results(logs.path)}
    planned.update(fingerprint(line.config) for line in logs.awaiting_retest())
    return max(progress["total"] - len(planned), 0)


def _require_same(earlier: Manifest | None, manifest: Manifest, path: Path) -> None:
    if earlier is None:
        return
    found = differences(earlier, manifest)
    if earlier["shard"] != manifest["shard"]:
        found.append("the shard is {}/{}, not {}/{}".format(*manifest["shard"], *earlier["shard"]))
    if found:
        raise UsageError(f"Cannot resume {path}: now {'; '.join(found)}. Name another --log-dir.")
