"""Group a run's failures by cause, and write the report."""

import gc
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.cli import sources, values
from apitest.cli.options import add_fail_on_argument, settings_from
from apitest.cli.shrink import add_search_arguments, open_pool
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.core.text import printable
from apitest.sweep.known import KnownFailures
from apitest.sweep.severity import count_failing
from apitest.triage import exports
from apitest.triage.conditions import try_condition
from apitest.triage.files import write_text
from apitest.triage.groups import Triage, triage
from apitest.triage.known_draft import as_known
from apitest.triage.logs import open_run
from apitest.triage.report import as_html
from apitest.triage.shrink import shrink_group
from apitest.triage.text import triage_table

_OUTPUTS = {
    "html": (as_html, "where the report goes (default: DIR/report.html)"),
    "markdown": (exports.as_markdown, "also write Markdown"),
    "json": (exports.as_json, "also write JSON, with every config of each group"),
    "junit": (exports.as_junit, "also write JUnit XML"),
    "write_known": (as_known, "write the groups as a new known-failures file"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="a log directory, of apitest or of PaddleAPITest")
    add("--top", type=values.natural, default=30, metavar="N", help="groups to print (default: 30)")
    for name, (_, purpose) in _OUTPUTS.items():
        add(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=purpose)
    add("--known", type=sources.known_file, metavar="FILE", help="excuse these failures, as a sweep would")
    add_fail_on_argument(add, "no failure counts")
    add("--shrink", action="store_true", help="shrink each group's example, and test its condition")
    add_search_arguments(parser)


def run(args: Namespace) -> int:
    if args.write_known and args.write_known.exists():
        raise UsageError(f"{args.write_known} exists, and its reasons would be lost. Name a new file.")
    # Each full collection would walk every failure again.
    gc.set_threshold(100_000)
    logs = open_run(args.directory)
    args.html = args.html or args.directory / "report.html"
    paths = {name: path for name in _OUTPUTS if (path := getattr(args, name))}
    protect_inputs(paths.values(), [*logs.files(), args.known, args.tolerances, *(args.plugins or ())])
    known = KnownFailures(args.known, logs.settings or settings_from(args)) if args.known else None
    found = triage(logs, known)
    if args.shrink:
        _shrink(found, args)
    for name, path in paths.items():
        write_text(
            path, exports.as_junit(found, args.fail_on) if name == "junit" else _OUTPUTS[name][0](found)
        )
    print(*triage_table(found, args.top), *(f"Wrote {path}" for path in paths.values()), sep="\n")
    if args.fail_on and count_failing(found.severities, args.fail_on):
        return 1
    if found.problem:
        raise UsageError(found.problem)
    return 0


def _shrink(found: Triage, args: Namespace) -> None:
    groups = [g for g in found.groups if g.cause.category not in ("config_parse", "timeout", "oom")]
    with open_pool(args, found.run.settings) as pool:
        for number, group in enumerate(groups, 1):
            if still_fails := shrink_group(pool, group, args.budget):
                for part in group.members:
                    try_condition(pool, part, group.shrunk if part.cause == group.cause else None)
            remark = "" if still_fails else " does not fail the same way now"
            print(printable(f"[{number}/{len(groups)}] {group.api}{remark}"), file=sys.stderr)
