"""Show the progress of a running or a finished sweep."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.core.errors import UsageError
from apitest.core.text import printable
from apitest.sweep.status import status_report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="a log directory")


def run(args: Namespace) -> int:
    lines, problem = status_report(args.directory)
    print(*map(printable, lines), sep="\n")
    if problem:
        raise UsageError(problem)
    return 0
