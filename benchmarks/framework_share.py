"""How much of a worker's time is spent inside the frameworks' own forward and backward calls.

python benchmarks/framework_share.py LOG_DIR    # reruns that run's lines, but for crashes and timeouts
"""

import gc
import os
import sys
import time

os.environ["OMP_NUM_THREADS"] = "1"

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.runners.base import FrameworkRunner
from apitest.sweep.manifest import read_manifest, settings_of
from apitest.sweep.records import read_records


def main(log_dir):
    inside = 0.0

    def timed(method):
        def run(*args):
            nonlocal inside
            start = time.perf_counter()
            try:
                return method(*args)
            finally:
                inside += time.perf_counter() - start

        return run

    def runners(base):
        return [found for child in base.__subclasses__() for found in (child, *runners(child))]

    checker = Checker(settings_of(read_manifest(log_dir)))
    for runner in runners(FrameworkRunner):
        for name in {"forward", "backward"} & set(vars(runner)):
            setattr(runner, name, timed(getattr(runner, name)))
    gc.freeze()
    skipped = ("paddle_crash", "timeout", "oom")
    lines = [record["config"] for record in read_records(log_dir) if record["category"] not in skipped]
    total = sum(checker.check(Line(config, log_dir, 1)).seconds for config in lines)
    print(
        f"{len(lines):,} lines in {total:.1f} s on one core, {inside / total:.0%} of it inside the frameworks"
    )


if __name__ == "__main__":
    main(sys.argv[1])
