"""Keep few lines that cover each API's argument patterns, dtypes and ranks."""

from argparse import ArgumentParser, Namespace

from apitest.cli import sources
from apitest.cli.output import note
from apitest.corpus.calls import write_lines
from apitest.corpus.slim import slim


def add_arguments(parser: ArgumentParser) -> None:
    sources.add_source_arguments(parser)
    sources.add_output_argument(parser)


def run(args: Namespace) -> int:
    note(f"kept {write_lines(slim(sources.calls_from(args)), args.output):,} lines")
    return 0
