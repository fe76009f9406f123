"""A case of many slow runs ends, and that alone is no failure."""

import paddle

from apitest.config.files import Line
from apitest.core.errors import OutOfTime
from apitest.core.roles import RERUN
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.workers.resources import Resources

X = 'Tensor([3],"float32")'
# On the worker's clock, each call takes 50 minutes.
PLUGIN = """
import time, paddle

monotonic, add_n, calls = time.monotonic, paddle.add_n, []
time.monotonic = lambda: monotonic() + 3000 * len(calls)

def slow(inputs, name):
    calls.append(name)
    assert name == "sound" or not inputs[0].stop_gradient
    return add_n(inputs)

paddle.add_n = slow
"""


def test_a_case_starts_no_run_after_four_times_the_limit(tmp_path):
    (plugin := tmp_path / "slow.py").write_text(PLUGIN)
    lines = [f'paddle.add_n([{X}, {X}, {X}], "{name}")' for name in ("sound", "wrong")]
    with Pool(Settings("paddle_only", plugins=(str(plugin),)), Resources(workers=1, timeout=3600)) as pool:
        sound, wrong, short = pool.check([*lines, f'paddle.add_n([{X}, {X}], "sound")'])
    assert (sound["category"], sound["findings"][0]["symptom"]) == ("inconclusive", "out-of-time")
    assert (wrong["category"], wrong["findings"][-1]["symptom"]) == ("paddle_error", "out-of-time")
    assert short["category"] == "pass"


def test_a_difference_that_was_still_being_judged_is_no_failure(monkeypatch):
    sin, reruns = paddle.sin, []

    def stop_after_the_first_look(progress, profile):
        if progress.stage == RERUN:
            reruns.append(progress)
            if len(reruns) > 1:
                raise OutOfTime("stopped")

    monkeypatch.setattr(paddle, "sin", lambda x: sin(x) * 1.01)
    checker = Checker(Settings("accuracy"), stop_after_the_first_look)
    verdict = checker.check(Line(f"paddle.sin({X}).exp()", "test", 1))
    assert [(found.category, found.symptom) for found in verdict.findings] == [
        ("inconclusive", "out-of-time")
    ]
