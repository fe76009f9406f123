"""Compare two log directories."""

import gc
from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.cli import values
from apitest.cli.output import note
from apitest.core.text import plural
from apitest.triage.diff import compare_runs
from apitest.triage.logs import open_run
from apitest.triage.text import diff_table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", type=Path, metavar="OLD", help="a log directory, of apitest or of PaddleAPITest")
    add("new", type=Path, metavar="NEW", help="a later one; status 1 if it has new failures or checks less")
    add("--allow-lost", action="store_true", help="do not fail for lines that NEW lacks or checks less")
    add(
        "--top",
        type=values.natural,
        default=50,
        metavar="N",
        help="groups to print of each kind (default: 50)",
    )


def run(args: Namespace) -> int:
    # Each full collection would walk every config again.
    gc.set_threshold(100_000)
    difference = compare_runs(open_run(args.old), open_run(args.new))
    print(*diff_table(difference, args.top), sep="\n")
    if difference.unchecked and not args.allow_lost:
        print(
            f"Coverage was lost: the new run lacks, or checks less, {plural(difference.unchecked, 'config')} "
            "that the old one checked. If that is meant, pass --allow-lost."
        )
    for problem in difference.problems:
        note(problem)
    if difference.count("new") or (difference.unchecked and not args.allow_lost):
        return 1
    return 2 if difference.problems else 0
