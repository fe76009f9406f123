"""Show which of Paddle's APIs and classes have a config, a reference and a gradient check."""

import textwrap
from argparse import ArgumentParser, Namespace

from apitest.cli import sources, values
from apitest.config.suites import files_of_suites, suites

_WIDTH = 110


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "With no file and no suite, it measures all the suites."
    sources.add_source_arguments(parser)
    add = parser.add_argument
    add("--each", action="store_true", help="print one tab-separated row for each API instead")
    add(
        "--exemptions",
        action="store_true",
        help="print what the declarations leave unchecked, and why, instead",
    )
    add(
        "--fail-under",
        type=values.non_negative_float,
        default=0,
        metavar="PERCENT",
        help="exit with 1 if a smaller share of the functions and methods is covered",
    )
    sources.add_plugin_argument(parser)


def _indented(names: list[str], indent: str) -> str:
    return textwrap.indent(textwrap.fill(" ".join(names), _WIDTH, break_long_words=False), indent)


def _print_exemptions(plugins: list[str], in_full: bool) -> None:
    from apitest.corpus.coverage import exemptions
    from apitest.specs.exemptions import KINDS
    from apitest.specs.registry import load_specs

    for kind, by_reason in exemptions(load_specs(plugins)).items():
        declarations = {name.partition("(")[0] for names in by_reason.values() for name in names}
        print(f"{KINDS[kind]}: in {len(declarations)} declarations")
        if in_full:
            for reason, names in by_reason.items():
                print(f"  {reason}", _indented(names, "    "), sep="\n")


def run(args: Namespace) -> int:
    if args.exemptions:
        _print_exemptions(args.plugin, in_full=True)
        return 0
    if not (args.files or args.suite):
        args.suite = files_of_suites(*suites())
    calls = [call for _, call in sources.calls_from(args)]
    from apitest.corpus import coverage

    rows = coverage.measure(calls, sources.probe_from(args))
    if args.each:
        print("api", "lines", "reference", "gradient", "not counted because it", "never ran", sep="\t")
        for row in rows:
            answers = ["yes" if has else "no" for has in (row.reference, row.gradient)]
            print(
                row.api,
                row.lines,
                *answers,
                row.not_computing or "",
                "yes" if row.never_ran else "no",
                sep="\t",
            )
    else:
        for reason, apis in coverage.gaps(rows).items():
            names = [api.removeprefix("paddle.") for api in apis]
            print(f"{reason} ({len(apis)})", _indented(names, "  "), sep="\n")
        print("\nExemptions (--exemptions gives each with its reason)")
        _print_exemptions(args.plugin, in_full=False)
        print("", *coverage.summary(rows), sep="\n")
    return int(coverage.share_covered(rows) < args.fail_under)
