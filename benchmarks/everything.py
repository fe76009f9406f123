"""Time every mode and subcommand as a whole process, with its peak memory: `make bench`.

The inputs are one line, 900 lines drawn from the shipped sets, ten times as many, and the calls of a
model that is traced afresh. Name modes or subcommands to run only those.
"""

import contextlib
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from apitest.config.files import read_lines
from apitest.config.suites import files_of_suites

LINE = 'paddle.nn.functional.softmax(Tensor([8, 100],"float32"), )'
FAILING_LINE = 'paddle.nn.functional.group_norm(Tensor([16, 32, 24],"float32"), 4, )'
KERNEL_LINE = 'apitest.kernels.rms_norm(Tensor([{}, 96],"float32"), Tensor([96],"float32"), 1e-05, )'
MODEL = """
import paddle
model = paddle.vision.models.mobilenet_v2(num_classes=10)
paddle.nn.functional.cross_entropy(model(paddle.randn([4, 3, 160, 160])), paddle.arange(4)).backward()
"""
MODES = (
    "paddle_only",
    "accuracy",
    "static_vs_dygraph",
    "cinn_vs_dygraph",
    "stability",
    "layout",
    "record",
    "replay",
)
USUAL = 900
SIZES = ("one", "usual", "tenfold", "model")


def measure(*command):
    """Seconds, and the peak proportional memory of the process with all its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    pause = 0.02
    while True:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        # Reading a process's memory costs milliseconds, so it is done less and less often.
        pause = min(pause * 1.5, 1)
        with contextlib.suppress(subprocess.TimeoutExpired):
            errors = process.communicate(timeout=pause)[1]
            break
    if process.returncode not in (0, 1) or b"Traceback" in errors:
        sys.exit(f"{command}: {errors.decode()}")
    return f"{time.perf_counter() - start:.2f} s, {peak / 2**20:,.0f} MB"


def write_inputs(folder):
    names = ("docstrings", "families", "spellings", "dtype", "strided", "zero_size")
    files = files_of_suites(*names)
    # Paddle misreads such a factor as some thousands, and that one call would hide everything else.
    runaway = re.compile(r'scale_factor=.*Tensor\(\[\d*\],"bfloat16"')
    lines = sorted({line.config for line in read_lines(files) if not runaway.search(line.config)})
    random.Random(0).shuffle(lines)
    for name, chosen in (("one", [LINE]), ("usual", lines[:USUAL]), ("tenfold", lines[: 10 * USUAL])):
        (folder / f"{name}.txt").write_text("\n".join(chosen))
    (folder / "model.py").write_text(MODEL)


def main(only):
    def apitest(*arguments):
        return measure(sys.executable, "-m", "apitest", *arguments)

    def row(name, run, sizes=SIZES):
        if not only or name in only:
            cells = [run(size) if size in sizes else "" for size in SIZES]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)

    def sweep(mode, size):
        extra = ("--recording", folder / f"recording-{size}") if mode in ("record", "replay") else ()
        return apitest("--mode", mode, folder / f"{size}.txt", "--log-dir", folder / f"{mode}-{size}", *extra)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        traced = apitest("trace", "-o", folder / "model.txt", folder / "model.py")
        print(f"| Command | One line | {USUAL} lines | {10 * USUAL:,} lines | MobileNetV2 |\n|" + "---|" * 5)
        for imports in ("paddle", "paddle, torch"):
            row(f"import {imports}", lambda _: measure(sys.executable, "-c", f"import {imports}"), ["one"])  # noqa: B023
        row("--help", lambda _: apitest("--help"), ["one"])
        for mode in MODES:
            row(mode, lambda size: sweep(mode, size))  # noqa: B023
        row("inference", lambda size: sweep("inference", size), ["one", "usual", "model"])
        row("performance", lambda size: sweep("performance", size), ["one", "model"])
        row(
            "kernel",
            lambda _: apitest(
                "--mode", "kernel", "--config", KERNEL_LINE.format(5), "--log-dir", folder / "k"
            ),
            ["one"],
        )
        for command in ("triage", "status"):
            row(command, lambda size: apitest(command, folder / f"accuracy-{size}"))  # noqa: B023
        row("diff", lambda size: apitest("diff", folder / f"accuracy-{size}", folder / f"accuracy-{size}"))
        row("merge", lambda size: apitest("merge", folder / f"merged-{size}", folder / f"accuracy-{size}"))
        row("slim", lambda size: apitest("slim", folder / f"{size}.txt"))
        row("mutate", lambda size: apitest("mutate", "--kind", "zero_size", folder / f"{size}.txt"))
        row("coverage", lambda size: apitest("coverage", folder / f"{size}.txt"))
        row("trace", lambda _: traced, ["model"])
        failing = ("--mode", "accuracy", "--config", FAILING_LINE)
        row("shrink", lambda _: apitest("shrink", *failing), ["one"])
        row("repro", lambda _: apitest("repro", *failing, "-o", folder / "repro.py"), ["one"])
        row("doctor", lambda _: apitest("doctor"), ["one"])


if __name__ == "__main__":
    main(sys.argv[1:])
