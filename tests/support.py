"""Check a line in this process, optionally with a fault planted in Paddle."""

from pathlib import Path

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.settings import Settings

HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text()
_FUSED_NORMS = {f"paddle.incubate.nn.functional.fused_{kind}_norm" for kind in ("layer", "rms")}
CRASH_ON_THIS_CPU = set() if HAS_AVX512 else _FUSED_NORMS
"""APIs that would end the test's own process: see fused-norm-without-avx512 in docs/paddle-bugs.md."""


def check(config, mode="accuracy", **settings):
    return Checker(Settings(mode, **settings)).check(Line(config, "test", 1))


def symptoms(verdict):
    return [(finding.stage, finding.symptom) for finding in verdict.findings]
