"""Join the log directories of shards."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from pkgutil import resolve_name

from apitest.cli.options import add_fail_on_argument
from apitest.core.errors import UsageError
from apitest.modes import MODES
from apitest.sweep.merge import merge
from apitest.sweep.severity import count_failing
from apitest.sweep.tally import why_nothing_was_checked


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT", help="the log directory to make")
    parser.add_argument("directories", type=Path, nargs="+", metavar="DIR", help="the ones to join")
    add_fail_on_argument(parser.add_argument)


def run(args: Namespace) -> int:
    tally, gaps = merge(args.out, args.directories)
    print(f"{args.out}: {tally.total:,} cases, {tally.failures:,} failed", *tally.summary(), sep="\n")
    if (mode := MODES.get(tally.settings.mode)) and mode.report:
        resolve_name(mode.report)(args.out)
    if gaps:
        raise UsageError(f"{args.out} is incomplete: {'; '.join(gaps)}.")
    if problem := why_nothing_was_checked(tally.categories, settings=tally.settings):
        raise UsageError(problem)
    return 1 if count_failing(tally.severities, args.fail_on) else 0
