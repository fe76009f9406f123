"""Record the Paddle calls of a script."""

import argparse
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from apitest.cli import values
from apitest.cli.output import note
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.corpus.script import Traced, trace_script

_SHOWN = 10
parse_arguments = ArgumentParser.parse_args


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the config file to write")
    add(
        "--ops",
        type=values.positive_int,
        metavar="N",
        help="write connected programs of up to N calls, in place of lone calls",
    )
    add("-m", "--module", action="store_true", help="SCRIPT names a module, as with python -m")
    add("script", metavar="SCRIPT")
    add("arguments", nargs=argparse.REMAINDER, default=[], metavar="ARG", help="passed on to the script")


def run(args: Namespace) -> int:
    if not args.module and not Path(args.script).is_file():
        raise UsageError(f"{args.script}: no such file")
    if ".py" in (args.output.suffix, Path(os.path.realpath(args.output)).suffix):
        raise UsageError(f"-o names the config file to write, and would overwrite the script {args.output}")
    # The script's own arguments may name files that it reads, also as --data=FILE.
    values_given = [argument.partition("=")[2] for argument in args.arguments]
    protect_inputs([args.output], [None if args.module else args.script, *args.arguments, *values_given, "-"])
    traced = trace_script(args.script, args.arguments, args.output, args.module, args.ops)
    unit = "programs" if args.ops else "calls"
    note(f"{traced.lines:,} distinct {unit} in {args.output}")
    for (api, reason), count in traced.left_out.most_common(_SHOWN):
        print(f"  left out {count:,} of {api}, given {reason}", file=sys.stderr)
    if len(traced.left_out) > _SHOWN:
        print(f"  and {len(traced.left_out) - _SHOWN} more kinds of call", file=sys.stderr)
    note(_about_kernels(traced))
    return traced.status


def _about_kernels(traced: Traced) -> str:
    if traced.kernels is None:
        return "kernels were not counted: the script imported no Paddle, or collects operator stats itself"
    if not traced.uncovered:
        return f"the lines cover all {len(traced.kernels)} kernels that ran in dygraph"
    share = f"{len(traced.uncovered)} of the {len(traced.kernels)} kernels that ran in dygraph"
    return f"no line covers {share}: {', '.join(traced.uncovered)}"
