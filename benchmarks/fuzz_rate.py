"""How many distinct programs the fuzzer makes in a CPU second, after start-up, and over how many APIs."""

import argparse
import os
from itertools import islice

from apitest.config.names import apis_of
from apitest.corpus.fuzz.generator import Request
from apitest.corpus.fuzz.generators import generator_for
from apitest.triage.causes import operation_of


def cpu_seconds() -> float:
    """With the process that makes the lines, once that has ended."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=5)
    parser.add_argument("--count", type=int, default=5000)
    args = parser.parse_args()
    endless = generator_for(Request(ops=args.ops)).lines()
    started = cpu_seconds()
    lines = list(islice(endless, args.count))
    endless.close()
    seconds = cpu_seconds() - started
    names = {api for line in lines for api in apis_of(line)}
    print(f"{len(lines):,} lines in {seconds:.1f} CPU s: {len(lines) / seconds:.0f} a second")
    print(f"{len(names):,} API names, of {len(set(map(operation_of, names))):,} operations")


if __name__ == "__main__":
    main()
