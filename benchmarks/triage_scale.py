"""Time triage and diff on a made-up log directory: python benchmarks/triage_scale.py DIR [RESULTS]

One result in ten is a failure, of one of 1,000 APIs. DIR/report.html is left for timing in a browser.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from apitest.core.records import RESULTS, encode
from apitest.core.verdict import ErrorSize, Verdict
from apitest.settings import Settings
from apitest.sweep.manifest import MANIFEST, new_manifest


def result(number):
    shape = [number // 1000 + 1, number % 7 + 1, 16]
    dtype = ("float32", "float64", "float16")[number % 3]
    config = (
        f'paddle.op_{number % 1000}(Tensor({shape},"{dtype}"), Tensor([16],"{dtype}"), axis={number % 3}, )'
    )
    verdict = Verdict(config, runners={"dygraph": "ok", "torch": "ok"}, backward_skipped=None)
    if number // 1000 % 30 == 0:
        message = f"ValueError: (InvalidArgument) The shape {shape} of {dtype} at {number:#x} is wrong."
        verdict.add("paddle_error", "dygraph forward", "error", message)
    elif number // 1000 % 10 == 0:
        worst = f"\n  at [0, 0, 3]: dygraph 0.{number}, torch 9.3; off by 9.1, where 5e-05 is explained"
        message = f"out ({dtype} {shape}): 9 of 99 elements differ (9.1%){worst * 3}"
        stage = "compare backward" if number // 1000 % 20 else "compare forward"
        figures = {"shape": shape, "differing": 9, "map": ["0900" * 4] * 16}
        verdict.add("paddle_accuracy", stage, "value", message, **figures)
        finding = verdict.findings[0]
        finding.tensor, finding.error = "out", ErrorSize(9.1, 0.98, 0.09, 0.98, dtype)
        verdict.figures["kernels"] = [f"op_{number % 1000}", "reshape"]
    return encode(verdict.to_record()) + "\n"


def main(directory, count="1000000"):
    path = Path(directory)
    path.mkdir(parents=True)
    (path / MANIFEST).write_text(json.dumps(new_manifest(Settings("accuracy"), (0, 1), False)))
    with (path / RESULTS).open("w") as file:
        file.writelines(map(result, range(int(count))))
    for command in (["triage", directory], ["diff", directory, directory]):
        start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        printed = subprocess.check_output([sys.executable, "-m", "apitest", *command], text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(
            f"{command[0]}: {time.monotonic() - start:.1f} s ({cpu:.1f} s of CPU):",
            printed.strip().split("\n")[0],
        )
    print(f"peak memory {after.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
