"""Whether the cost of a program grows in step with its length: CPU milliseconds for each call in it.

python benchmarks/program_length.py [MODE ...]

A failing program has one call in its middle that is planted to be wrong, and must be named.
"""

import functools
import gc
import os
import sys
import time
from unittest.mock import patch

os.environ.update(OMP_NUM_THREADS="1", GLOG_minloglevel="1")

import paddle

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.settings import Settings

LENGTHS = (10, 100, 1000)
MODES = ("accuracy", "cinn_vs_dygraph")
WEIGHT, BIAS = 'Tensor([8, 8],"float32")', 'Tensor([8],"float32")'
KINDS = {
    "one input": ["g = paddle.sin(x)", "g = g * 0.75", "h = h + g", "h = h.flip(0)", "h = h - x"],
    "layers": [
        f"g = paddle.matmul(h, {WEIGHT})",
        f"g = g + {BIAS}",
        "g = paddle.atan(g)",
        "h = h + g",
        "h = paddle.nn.functional.layer_norm(h, 8)",
    ],
    "limited domains": [
        f"g = h * {BIAS}",
        "g = paddle.abs(g)",
        "g = paddle.sqrt(g)",
        'g = paddle.gather(g, Tensor([4],"int64"))',
        "h = h + g",
    ],
    "writes": [f"g = x * {BIAS}", "g = g.add_(x)", "h = h + g", "h = h.scale_(-1.0)", "h = h.flip(0)"],
}
PLANTED = {"passes": None, "one call is wrong": "asinh", "wrong only in the program": "erf"}
"""The second is found by running call by call, and the third by running ever shorter beginnings."""
ROWS = [
    *((kind, verdict) for kind in KINDS for verdict in ("passes", "one call is wrong")),
    ("one input", "wrong only in the program"),
]


def program(block, length, planted):
    half = block * (length // len(block) // 2)
    middle = [f"g = paddle.{planted}(h * 0.0 + x)", "h = h + g"] if planted else []
    return "; ".join(['x = Tensor([4, 8],"float32")', "h = x + 0.0", *half, *middle, *half, "return h"])


def is_computed(x):
    return not x.is_leaf if paddle.in_dynamic_mode() else x.get_defining_op().name() != "pd_op.data"


def planted_fault(name, mode, is_met):
    right = getattr(paddle, name)

    @functools.wraps(right)
    def wrong(x):
        is_tested = mode == "accuracy" or not paddle.in_dynamic_mode()
        return right(x) * 2 if is_tested and is_met(x) else right(x)

    return patch.object(paddle, name, wrong)


def cell(checker, block, length, planted):
    start = time.process_time()
    verdict = checker.check(Line(program(block, length, planted), "<benchmark>", 1))
    text = f"{(time.process_time() - start) * 1000 / length:.2f}"
    if planted:
        site = verdict.gravest and verdict.gravest.call
        is_right = site and site.api == f"paddle.{planted}"
    else:
        is_right = verdict.category.startswith("pass")
    return text if is_right else f"{text} (unexpected: {verdict.category})"


def main(modes):
    print(f"| Mode | Program | Verdict | {' | '.join(f'{length:,} calls' for length in LENGTHS)} |")
    print("|" + "---|" * (3 + len(LENGTHS)))
    for mode in modes:
        with planted_fault("asinh", mode, lambda x: True), planted_fault("erf", mode, is_computed):
            checker = Checker(Settings(mode))
            gc.freeze()
            for kind, verdict in ROWS:
                cells = [cell(checker, KINDS[kind], n, PLANTED[verdict]) for n in (LENGTHS[0], *LENGTHS)]
                # The first run pays for late imports.
                print(f"| `{mode}` | {kind} | {verdict} | {' | '.join(cells[1:])} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or MODES)
