"""The main command: check config lines."""

import gc
import time
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from apitest.cli import sources, values
from apitest.cli.options import (
    add_fail_on_argument,
    add_resource_arguments,
    add_settings_arguments,
    resources_from,
    settings_from,
)
from apitest.cli.output import note
from apitest.core.errors import UsageError
from apitest.core.text import plural, printable
from apitest.modes import MODES
from apitest.sweep.job import Job
from apitest.sweep.severity import count_failing

if TYPE_CHECKING:
    from apitest.sweep.sweep import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("cases").add_argument
    patterns: dict[str, Any] = {"type": values.names, "action": "extend", "default": [], "metavar": "API,..."}
    add("files", nargs="*", default=[], metavar="FILE", help="config files or globs; - is standard input")
    sources.add_suite_argument(add)
    add("--config", action="append", default=[], metavar="LINE", help="one config line (repeatable)")
    add(
        "--include",
        **patterns,
        help="check only these APIs, with their methods and in-place forms; * is a wildcard",
    )
    add("--exclude", **patterns, help="skip these APIs")
    add("--shard", type=values.shard, metavar="I/N", help="do part I of N, counting from 0")
    add_settings_arguments(parser)
    add = parser.add_argument_group("the run").add_argument
    add("--log-dir", metavar="DIR", help="resumed if it holds a run (default: a new one under logs/)")
    add(
        "--retest",
        type=values.categories,
        action="extend",
        default=[],
        metavar="CATEGORY,...",
        help="run the log directory's cases of these categories again",
    )
    add("--known", type=sources.known_file, metavar="FILE", help="expected failures: YAML, or a shipped name")
    add_fail_on_argument(add)
    add("--max-failures", type=values.positive_int, metavar="N", help="stop after this many failures")
    add("--cluster", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    add("--job", metavar="FILE", help="a YAML file of these options; the command line overrides it")
    add_resource_arguments(parser)


def parse_arguments(parser: ArgumentParser, argv: list[str]) -> Namespace:
    args = parser.parse_intermixed_args(argv)
    if args.job:
        from apitest.cli.job_file import fill_from_job

        fill_from_job(args, parser)
    return args


def _take_model_from_files(args: Namespace) -> None:
    if args.mode != "inference":
        return
    for option, suffixes in (("model", (".json", ".pdmodel")), ("weights", (".pdiparams",))):
        for file in [file for file in args.files if file.endswith(suffixes)]:
            if getattr(args, option):
                raise UsageError(f"A run checks one saved model, and {file} belongs to a second.")
            setattr(args, option, str(Path(file).absolute()))
            args.files.remove(file)


def job_from(args: Namespace) -> Job:
    if args.cluster and args.mode and not args.device:
        from apitest.sweep.cluster import cluster_device

        args.device = cluster_device(args.cluster, args.mode, resources_from(args))
    settings = settings_from(args)
    return Job(
        settings,
        resources_from(args),
        files=(*args.files, *args.suite),
        configs=tuple(args.config),
        log_dir=args.log_dir,
        shard=args.shard or (0, 1),
        retest=tuple(args.retest),
        known=args.known,
        include=tuple(args.include),
        exclude=tuple(args.exclude),
        max_failures=args.max_failures,
        cluster=args.cluster,
        fail_on=args.fail_on,
    )


def run(args: Namespace) -> int:
    from apitest.workers.launcher import Launcher

    _take_model_from_files(args)
    started, job = time.monotonic(), job_from(args)
    if job.settings.model and not (job.files or job.configs or job.retest):
        from apitest.config.saved_model import SavedModel

        job = replace(job, configs=tuple(SavedModel.read(job.settings.model).default_lines()))
    if not (job.files or job.configs or job.retest):
        raise UsageError("Name a config file or a --suite, or give a line with --config.")
    # Each full collection would walk the millions of fingerprints again.
    gc.set_threshold(50_000)
    # The frameworks start to load before this process has imported the rest.
    with nullcontext() if job.cluster else Launcher(job.settings, job.resources) as launcher:
        from apitest.sweep.sweep import Sweep

        outcome = Sweep(job, launcher).run()
    return conclude(job, outcome, started)


def conclude(job: Job, outcome: "Report", started: float) -> int:
    """Prints the summary, and gives the exit status."""
    from apitest.sweep.progress import duration

    settings, tally = job.settings, outcome.tally
    resumed = f" ({outcome.resumed:,} from an earlier run)" if outcome.resumed else ""
    headline = (
        f"{settings.mode} on {settings.device}: {plural(tally.total, 'case')}{resumed}, "
        f"{tally.failures:,} failed, in {duration(time.monotonic() - started)}"
    )
    print(*tally.details(), headline, *tally.summary(), *map(printable, outcome.notes), sep="\n")
    failing = count_failing(tally.severities, job.fail_on)
    if tolerated := tally.failures - failing:
        print(f"\nFailures that do not count under --fail-on {job.fail_on}: {tolerated:,}.")
    if outcome.stopped_early:
        print(f"\nStopped by --max-failures. Run again with --log-dir {outcome.directory} to go on.")
    if report := MODES[settings.mode].report:
        resolve_name(report)(outcome.directory)
    print(f"\nLogs: {outcome.directory}{' (details in failures.log)' if tally.failures else ''}", flush=True)
    for problem in outcome.problems:
        note(problem)
    if failing:
        return 1
    return 2 if outcome.problems else 0
