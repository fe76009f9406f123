"""The options that name config lines and known failures: the user's files, or those that ship."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apitest.cli import values
from apitest.cli.output import keep_output_clean, note
from apitest.config.suites import files_of_suites, known_path, suites
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs

if TYPE_CHECKING:
    from apitest.config.program import Program
    from apitest.corpus.probe import Probe


def suite_files(text: str) -> list[str]:
    shipped = suites()
    for name in values.names(text) or [text]:
        if name not in shipped:
            choices = get_close_matches(name, shipped, 1) or [name for name in shipped if "/" not in name]
            raise ArgumentTypeError(f"unknown suite {name!r}; try {', '.join(choices)}")
    return files_of_suites(*values.names(text))


def known_file(text: str) -> str:
    return values.existing_file(known_path(text))


def add_suite_argument(add: Callable[..., Any]) -> None:
    add(
        "--suite",
        type=suite_files,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="config sets that ship with apitest; the subcommand `suites` lists them",
    )


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="config files or globs; - is standard input")
    add_suite_argument(parser.add_argument)


def add_output_argument(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")


def add_plugin_argument(parser: ArgumentParser) -> None:
    option: dict[str, Any] = {"type": values.existing_file, "action": "append", "default": []}
    parser.add_argument("--plugin", **option, metavar="FILE", help="a Python file of declarations")


def probe_from(args: Namespace) -> "Probe":
    from apitest.corpus.probe import Probe

    keep_output_clean()
    return Probe(tuple(args.plugin))


def calls_from(args: Namespace) -> Iterator[tuple[str, "Program"]]:
    from apitest.config.files import expand
    from apitest.corpus.calls import read_calls

    if not (args.files or args.suite):
        raise UsageError("Name a config file, or a --suite.")
    files = expand([*args.files, *args.suite])
    protect_inputs([getattr(args, "output", None)], [*files, *getattr(args, "plugin", ())])
    return read_calls(files, note)
