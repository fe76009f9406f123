"""Derive new config lines from old."""

from argparse import ArgumentParser, Namespace

from apitest.cli import sources
from apitest.cli.output import note
from apitest.core.text import plural
from apitest.corpus.calls import write_lines
from apitest.corpus.mutate import Mutator
from apitest.corpus.mutations import MUTATIONS


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--kind", choices=MUTATIONS, required=True)
    sources.add_source_arguments(parser)
    sources.add_output_argument(parser)
    add("--unchecked", action="store_true", help="keep invalid lines too; needs neither Paddle nor torch")
    sources.add_plugin_argument(parser)


def run(args: Namespace) -> int:
    programs, probe = sources.calls_from(args), None
    # Strides change no call's validity.
    if not args.unchecked and args.kind != "strided":
        probe = sources.probe_from(args)
    mutator = Mutator(args.kind, probe)
    written = write_lines(mutator.mutants(program for _, program in programs), args.output)
    counts = mutator.counts
    checks = (
        f": {counts['checked']:,} accepted by the reference, {counts['unchecked']:,} not fully tried. "
        f"{plural(counts['rejected'], 'change')} gave no valid line"
    )
    note(f"{plural(written, 'mutant')}{checks if probe else ''}")
    return 0
