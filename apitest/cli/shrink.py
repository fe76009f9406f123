"""Find the smallest config that fails in the same way."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from apitest.cli import values
from apitest.cli.options import add_resource_arguments, add_settings_arguments, resources_from, settings_from
from apitest.config.files import only_line
from apitest.core.text import plural
from apitest.settings import Settings
from apitest.sweep.details import describe_record
from apitest.sweep.pool import Pool
from apitest.triage.shrink import DEFAULT_BUDGET, failing_record, shrink


def add_search_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--budget",
        type=values.positive_float,
        default=DEFAULT_BUDGET,
        metavar="SECONDS",
        help=f"for shrinking one config (default: {DEFAULT_BUDGET:.0f})",
    )
    add_settings_arguments(parser)
    add_resource_arguments(parser)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--config", required=True, metavar="LINE", help="a config line that fails")
    add_search_arguments(parser)


def open_pool(args: Namespace, base: Settings | None = None) -> Pool:
    """A search checks one call at a time."""
    return Pool(settings_from(args, base), replace(resources_from(args), workers=1))


def run(args: Namespace) -> int:
    config = only_line(args.config).config
    with open_pool(args) as pool:
        record = failing_record(pool, config)
        shrunk = shrink(pool, record, args.budget, lambda step: print(f"still fails: {step}", flush=True))
    print(f"\n{describe_record(shrunk.record, pool.settings)}\n")
    ending = "when --budget ran out" if shrunk.out_of_time else "that fails the same way"
    print(
        f"After {plural(shrunk.tried, 'attempt')}, the smallest {ending}:", shrunk.record["config"], sep="\n"
    )
    return 0
