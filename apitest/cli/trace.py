"""Record the Paddle calls of a script."""

import argparse
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.core.errors import UsageError
from apitest.corpus.script import trace_script

_SHOWN = 10
parse_arguments = ArgumentParser.parse_args


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the config file to write")
    add("-m", "--module", action="store_true", help="SCRIPT names a module, as with python -m")
    add("script", metavar="SCRIPT")
    add("arguments", nargs=argparse.REMAINDER, default=[], metavar="ARG", help="passed on to the script")


def run(args: Namespace) -> int:
    if not args.module and not Path(args.script).is_file():
        raise UsageError(f"{args.script}: no such file")
    if args.output.suffix == ".py" or args.output.resolve() == Path(args.script).resolve():
        raise UsageError(f"-o names the config file to write, and would overwrite the script {args.output}")
    traced = trace_script(args.script, args.arguments, args.output, args.module)
    print(f"apitest: {traced.lines:,} distinct calls in {args.output}", file=sys.stderr)
    for (api, reason), count in traced.left_out.most_common(_SHOWN):
        print(f"  left out {count:,} of {api}, given {reason}", file=sys.stderr)
    if len(traced.left_out) > _SHOWN:
        print(f"  and {len(traced.left_out) - _SHOWN} more kinds of call", file=sys.stderr)
    return traced.status
