"""Make new config lines, and write them or run them."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path

from apitest.cli import run as sweep_command
from apitest.cli import values
from apitest.cli.output import keep_output_clean, note
from apitest.config.files import expand, read_lines
from apitest.config.parser import ParseError, parse
from apitest.config.program import Program
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.core.text import plural, printable
from apitest.corpus.calls import write_lines
from apitest.corpus.fuzz.generator import Request
from apitest.corpus.fuzz.generators import generator_for
from apitest.settings import NO_COMPILER
from apitest.sweep.job import Job
from apitest.sweep.selection import Selection

parse_arguments = sweep_command.parse_arguments
_DEFAULT_COUNT = 1000
_DEFAULT_SHRINK_SECONDS = 60.0
_ONLY_FOR_A_RUN = ("minutes", "log_dir", "shard", "retest", "known", "fail_on", "max_failures", "cluster")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what to make").add_argument
    add(
        "--api",
        type=values.names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="these APIs, with their methods, in-place forms and aliases; * is a wildcard (default: all)",
    )
    add("--ops", type=values.positive_int, default=1, metavar="N", help="calls in each line (default: 1)")
    add("--count", type=values.positive_int, metavar="N", help=f"lines (default: {_DEFAULT_COUNT})")
    add("--minutes", type=values.positive_float, metavar="M", help="with --mode: run for this long")
    add("-o", "--output", type=Path, metavar="FILE", help="write the lines, and run none (default: stdout)")
    add(
        "--shrink-seconds",
        type=values.non_negative_float,
        default=_DEFAULT_SHRINK_SECONDS,
        metavar="SECONDS",
        help=f"for shrinking all new failures at the end (default: {_DEFAULT_SHRINK_SECONDS:.0f})",
    )
    sweep_command.add_arguments(parser)


def run(args: Namespace) -> int:
    files = expand([*args.files, *args.suite])
    plugins = tuple(args.plugins or ())
    protect_inputs([args.output], [*files, *plugins])
    given = tuple(_programs(files, args.config))
    if (files or args.config) and not given:
        raise UsageError("The input holds no config line.")
    request = Request(
        patterns=tuple(args.api),
        given=given,
        ops=args.ops,
        invalid=bool(args.invalid),
        seed=args.seed or 0,
        mode=args.mode,
        plugins=plugins,
        include=tuple(args.include),
        warn=note,
    )
    if args.mode and not args.output:
        return _run(args, request)
    for name in _ONLY_FOR_A_RUN:
        if getattr(args, name):
            raise UsageError(f"--{name.replace('_', '-')} is for running lines: give a --mode, and no -o.")
    keep_output_clean()
    count = args.count or _DEFAULT_COUNT
    with closing(_lines(args, request)) as lines:
        written = write_lines(islice(lines, count), args.output)
    note(plural(written, "line") + ("; no more could be made" if written < count else ""))
    return 0


def _programs(files: list[str], configs: list[str]) -> Iterator[Program]:
    for line in read_lines(files, configs):
        try:
            yield parse(line.config)
        except ParseError as error:
            raise UsageError(f"{line.locate(error.column)}: {error.reason}") from error


def _lines(args: Namespace, request: Request) -> Generator[str, None, None]:
    return generator_for(request).lines(Selection(tuple(args.include), tuple(args.exclude)).is_selected)


def _run(args: Namespace, request: Request) -> int:
    from apitest.workers.launcher import Launcher

    started = time.monotonic()
    if args.mode == "kernel" and not args.compile_backend:
        # Compiling a line takes far longer than all its other checks.
        args.compile_backend = NO_COMPILER
    job = replace(sweep_command.job_from(args), files=(), configs=(), include=(), exclude=())
    # Workers are forked from a process of their own, which must start before this one loads a framework.
    with nullcontext() if job.cluster else Launcher(job.settings, job.resources) as launcher:
        from apitest.corpus.fuzz.feed import Feed, Limit
        from apitest.sweep.sweep import Sweep

        limit = Limit(args.count or (None if args.minutes else _DEFAULT_COUNT), args.minutes)
        with closing(_lines(args, request)) as lines:
            feed = Feed(lines, limit, job.shard)
            outcome = Sweep(job, launcher, feed).run()
    if feed.spared:
        outcome.notes += ["", f"Left out {plural(feed.spared, 'line')} that looked like a known failure."]
    status = sweep_command.conclude(job, outcome, started)
    if outcome.tally.failures:
        _show_failures(job, outcome.directory, args.shrink_seconds)
    return status


def _show_failures(job: Job, directory: Path, seconds: float) -> None:
    from apitest.corpus.fuzz.failures import shrunk_groups
    from apitest.sweep.replay import replay_command

    for number, group in enumerate(shrunk_groups(job, directory, seconds), 1):
        title = f"{number}. {group.api}: {group.headline} ({group.severity}, {plural(group.count, 'line')})"
        print(f"\n{printable(title)}\n   {replay_command(group.smallest, job.settings)}", flush=True)
