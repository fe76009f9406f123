"""Write a standalone script that shows a failure."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.cli import shrink as shrink_command
from apitest.config.files import only_line
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.triage.repro import reproduce
from apitest.triage.shrink import failing_record, shrink


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, default="repro.py", metavar="FILE.py", help="default: repro.py")
    add("--shrink", action="store_true", help="shrink the config first")
    shrink_command.add_arguments(parser)


def run(args: Namespace) -> int:
    config = only_line(args.config).config
    if args.output.is_dir() or args.output.suffix == ".npz":
        raise UsageError(f"{args.output}: -o takes the name of a script, such as repro.py.")
    outputs = [args.output, args.output.with_suffix(".npz")]
    protect_inputs(outputs, [args.tolerances, *(args.plugins or ())])
    with shrink_command.open_pool(args) as pool:
        record = failing_record(pool, config)
        if args.shrink:
            record = shrink(pool, record, args.budget).record
        versions = pool.describe()["versions"]
    written, doubt = reproduce(record, pool.settings, args.output, versions)
    print(f"Wrote {' and '.join(map(str, written))}")
    print(doubt or "The script was run, and fails as the config does.")
    return 1 if doubt else 0
