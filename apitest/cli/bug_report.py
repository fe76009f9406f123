"""Write one group of a run's failures as a bug report. Nothing is sent anywhere."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.cli.output import keep_output_clean, note
from apitest.cli.shrink import add_search_arguments, open_pool
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.triage.bug_report import as_bug_report, group_named
from apitest.triage.conditions import try_condition
from apitest.triage.files import write_text
from apitest.triage.groups import triage
from apitest.triage.logs import open_run
from apitest.triage.repro import reproduce, why_no_script
from apitest.triage.shrink import shrink_group
from apitest.triage.text import listed_as


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="a log directory")
    add("group", metavar="GROUP", help="a group's number or id, as `triage` and its report give them")
    add("-o", "--output", type=Path, metavar="FILE.md", help="write it here, and do not print it")
    add_search_arguments(parser)


def run(args: Namespace) -> int:
    logs = open_run(args.directory)
    found = triage(logs)
    group = group_named(found, args.group)
    if args.output and (args.output.is_dir() or args.output.suffix in (".py", ".npz")):
        raise UsageError(f"{args.output}: -o takes the name of a report, such as bug.md.")
    script = args.directory / f"bug_{group.id}.py"
    outputs = [args.output, script, script.with_suffix(".npz")]
    protect_inputs(outputs, [*logs.files(), args.tolerances, *(args.plugins or ())])
    with open_pool(args, logs.settings) as pool:
        if reason := why_no_script(group.smallest, group.finding, pool.settings):
            raise UsageError(f"{reason}.")
        # Each try of a line that hangs would take the whole time limit.
        is_slow = group.cause.category in ("timeout", "oom")
        if not shrink_group(pool, group, 0 if is_slow else args.budget):
            raise UsageError(f"This line does not fail in the same way now: {group.example['config'][:500]}")
        if not is_slow:
            try_condition(pool, group, group.shrunk)
        versions = pool.describe()["versions"]
    keep_output_clean()
    files, doubt = reproduce(group.smallest, pool.settings, script, versions)
    report = as_bug_report(group, files, versions, pool.settings.device)
    if args.output:
        write_text(args.output, report)
    else:
        print(report, end="", flush=True)
    note(f"Wrote {' and '.join(map(str, filter(None, [args.output, *files])))}")
    if group.known_causes:
        note(f"In the list {found.bug_list} this is {listed_as(group)}.")
    note(doubt or "The script was run, and fails as the report says.")
    return 1 if doubt else 0
