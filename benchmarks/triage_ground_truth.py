"""Shrink and reproduce each bug of tests/ground_truth/bugs.tsv that the installed Paddle has.

    python benchmarks/triage_ground_truth.py shrink
    python benchmarks/triage_ground_truth.py repro [--fixed-in VERSION PYTHON]

`shrink` enlarges each call and times the whole command. `repro` runs each script where apitest cannot be
imported; with --fixed-in, only for the bugs that another version lacks, and under its Python too.
"""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from pathlib import Path

from apitest.config.dimensions import resize, size_groups
from apitest.config.parser import parse
from apitest.config.printer import format_program
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.triage.causes import causes_of
from apitest.triage.repro import reproduce

BUGS = Path(__file__).parents[1] / "tests/ground_truth/bugs.tsv"
WITHOUT_APITEST = "import runpy, sys; sys.modules['apitest'] = None; runpy.run_path(sys.argv[1])"
POOLS = ExitStack()


@cache
def pool_for(mode, values):
    return POOLS.enter_context(Pool(Settings(mode, values=values)))


def elements(config):
    return max(tensor.size for tensor in parse(config).tensors())


def enlarged(row):
    """The largest of a few enlargements that fails as the row does."""
    pool, call = pool_for(row["mode"], row["values"]), parse(row["config"])
    (original,) = pool.check([row["config"]])
    wanted = {cause.untraced() for cause in causes_of(original)}
    for factor in (200, 24, 10, 6, 3):
        for part in ("axes", "sites"):
            larger = call
            for group in size_groups(call):
                larger = resize(larger, getattr(group, part) if group.size > 1 else (), group.size * factor)
            if elements(config := format_program(larger)) <= 100_000:
                (record,) = pool.check([config])
                if (causes := causes_of(record)) and causes[0].untraced() in wanted:
                    return config
    return row["config"]


def measure_shrinking(rows):
    seconds, small = [], 0
    for row in rows:
        config, start = enlarged(row), time.monotonic()
        options = ["--mode", row["mode"], "--values", row["values"], "--device", "cpu", "--config", config]
        ran = subprocess.run(
            [sys.executable, "-m", "apitest", "shrink", *options], capture_output=True, text=True
        )
        seconds.append(time.monotonic() - start)
        shrunk = ran.stdout.splitlines()[-1] if ran.returncode == 0 else config
        small += ran.returncode == 0 and elements(shrunk) <= 64
        print(
            f"{row['id']:<32}{elements(config):>7} ->{elements(shrunk):>5}{seconds[-1]:>6.1f} s  {shrunk}",
            flush=True,
        )
    print(f"{small} of {len(rows)} have 64 elements or fewer; median {statistics.median(seconds):.1f} s")


def measure_reproducers(rows, fixed_python):
    def status(python, script):
        return subprocess.run([python, "-c", WITHOUT_APITEST, script], capture_output=True).returncode

    right = 0
    for row in rows:
        pool = pool_for(row["mode"], row["values"])
        (record,) = pool.check([row["config"]])
        with tempfile.TemporaryDirectory() as directory:
            script = Path(directory, "repro.py")
            _, doubt = reproduce(record, pool.settings, script, pool.describe()["versions"])
            here, there = status(sys.executable, script), fixed_python and status(fixed_python, script)
        right += bool(here and not there and not doubt)
        fixed = f", and {there} once fixed" if fixed_python else ""
        print(f"{row['id']:<32}exits {here}{fixed}", doubt or "", flush=True)
    print(f"{right} of {len(rows)} exit as they should")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("shrink", "repro"))
    parser.add_argument("--fixed-in", nargs=2, metavar=("VERSION", "PYTHON"), default=(None, None))
    args = parser.parse_args()
    fixed_version, fixed_python = args.fixed_in
    with BUGS.open() as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = [row for row in table if row.get(version("paddlepaddle")) == "bug"]
    rows = [row for row in rows if not fixed_version or row[fixed_version] == "ok"]
    with POOLS:
        if args.what == "shrink":
            measure_shrinking(rows)
        else:
            measure_reproducers(rows, fixed_python)


if __name__ == "__main__":
    main()
