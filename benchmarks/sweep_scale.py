"""The parent's time and memory on a very large file, with a checker that does nothing.

python benchmarks/sweep_scale.py [--lines 3000000] [--workers 64]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from apitest.core.verdict import Verdict

# As long as the average real line.
LINE = 'paddle.nn.functional.api_{}(Tensor([4, 16, 7],"float32"), None, axis=-1, seed={}, )\n'
PARENT = """
import resource, sys
from apitest.cli.main import main
status = main(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


class Checker:
    def __init__(self, settings, on_stage):
        pass

    def describe(self):
        return {"versions": {}}

    def warm_up(self):
        pass

    def check(self, line):
        return Verdict(line.config, runners={"dygraph": "ok", "torch": "ok"}, backward_skipped=None)


def measure(title: str, folder: Path, workers: int, cases: int) -> None:
    results = folder / "log/results.jsonl"
    size_before = results.stat().st_size if results.exists() else 0
    command = [sys.executable, "-c", PARENT, "--mode", "paddle_only", "--device", "cpu", folder / "cases.txt"]
    command += ["--log-dir", folder / "log", "--workers", str(workers)]
    environment = os.environ | {
        "APITEST_CHECKER": "sweep_scale:Checker",
        "PYTHONPATH": str(Path(__file__).parent),
    }
    start, first = time.monotonic(), None
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as parent:
        while parent.poll() is None:
            if first is None and results.exists() and results.stat().st_size > size_before:
                first = time.monotonic() - start
            time.sleep(0.05)
        wall = time.monotonic() - start
        assert parent.returncode == 0
        cpu, peak = map(float, parent.stdout.read().splitlines()[-1].split())
    print(f"{title}: {wall:.1f} s, parent's CPU {cpu:.1f} s, parent's peak {peak / 1024:.0f} MB")
    if first is not None:
        print(f"  first new verdict after {first:.1f} s")
    if cases:
        print(f"  {cases / wall:,.0f} cases a second; {cases / cpu:,.0f} for each second of the parent's CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=3_000_000)
    parser.add_argument("--workers", type=int, default=64)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "cases.txt").open("w") as file:
            file.writelines(LINE.format(number // 4200, number) for number in range(args.lines))
        measure(f"{args.lines:,} lines, {args.workers} workers", folder, args.workers, args.lines)
        # The worst case: all is loaded, and all is read, before the one case that is left.
        with (folder / "cases.txt").open("a") as file:
            file.write(LINE.format("last", 0))
        measure("resumed with one case left", folder, args.workers, 0)
        with (folder / "log/results.jsonl").open("rb") as file:
            assert sum(1 for _ in file) == args.lines + 1


if __name__ == "__main__":
    main()
