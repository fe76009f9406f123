"""Forward and backward time of Paddle, against the torch reference's."""

import time
from collections import defaultdict
from statistics import median

from apitest.cases.case import Case
from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode, note_failures
from apitest.runners.timed import TimedDygraph, TimedReference
from apitest.settings import Settings

# Timing ends once, for one of these pairs, there are that many runs and they have taken that many seconds.
_ENOUGH = ((25, 0.0), (5, 0.02), (3, 0.5), (1, 2.0))


class Performance(Mode):
    compares = can_run_parts = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.values == "all":
            raise UsageError("--mode performance times ordinary values only: leave out --values all.")
        self._paddle = TimedDygraph(settings.device, settings.amp)
        self._torch = TimedReference(settings.torch_device)

    def describe(self) -> dict[str, str]:
        return {"torch_device": self.settings.torch_device}

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        timing = {}
        outcome, timing["paddle"] = _medians(self._paddle, case, inputs)
        if outcome.outputs is None:
            return note_failures(verdict, outcome)
        verdict.figures["timing"] = timing
        verdict.backward_skipped = "this mode compares times, not values"
        if case.has_many_answers or any(tensor.sparse for tensor in inputs.tensors):
            message = "the reference does other work than the call, so only Paddle was timed"
            verdict.add("inconclusive", "torch forward", "incomparable", message)
            return note_failures(verdict, outcome)
        expected, timing["torch"] = _medians(self._torch, case, inputs)
        return note_failures(verdict, outcome, expected)


def _medians(runner: TimedDygraph | TimedReference, case: Case, inputs: Inputs) -> tuple[Outcome, dict]:
    """In seconds, by step. Every run has fresh tensors, so in-place calls and gradients do not pile up."""
    outcome = runner.run(case, inputs)  # The warm-up.
    samples: defaultdict[str, list[float]] = defaultdict(list)
    started, runs = time.perf_counter(), 0
    while outcome.outputs is not None and not any(
        runs >= count and time.perf_counter() - started >= seconds for count, seconds in _ENOUGH
    ):
        runner.watch.seconds.clear()
        outcome, runs = runner.run(case, inputs), runs + 1
        for step, seconds in runner.watch.seconds.items():
            samples[step].append(seconds)
    return outcome, {step: float(f"{median(times):.4g}") for step, times in samples.items()}
