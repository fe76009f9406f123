"""Repeated runs must be bit-identical."""

import time
from dataclasses import replace

import numpy as np

from apitest.cases.case import Case
from apitest.compare.sides import Sides
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor
from apitest.core.verdict import FAILING, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode, cannot_go_on, note_failures
from apitest.modes.frameworks import can_import, reference_device
from apitest.runners import new_memory
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.paddle_tensors import to_paddle
from apitest.settings import Settings

RUNS = 4
# A race shows in only a few runs of a hundred, so a call that uses threads gets more of them.
_RUNS_WITH_THREADS, _SECONDS_WITH_THREADS = 300, 1.0


class _OtherThreads:
    """Tells whether any thread but this one has used the CPU since it was made."""

    def __init__(self) -> None:
        self._ours, self._all = time.thread_time_ns(), time.process_time_ns()

    def have_worked(self) -> bool:
        # Our own clock is read first and last, so reading the clocks cannot look like another's work.
        return time.process_time_ns() - self._all > time.thread_time_ns() - self._ours


class Stability(Mode):
    tries_patterns = False
    runs_plain_dygraph = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(replace(settings, bitwise=True))
        self.subject = self._dygraph = DygraphRunner(settings.device, settings.amp)
        self._reference = None
        if can_import("torch"):
            from apitest.runners.reference import ReferenceRunner

            self._reference = ReferenceRunner(reference_device(settings))
        self._sides = Sides(_no_rerun, _no_rerun, trusted=False, category="paddle_bitwise")

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        threads = _OtherThreads()
        first = self._dygraph.run(case, inputs)
        if cannot_go_on(first):
            return note_failures(verdict, first)
        deadline = time.monotonic() + _SECONDS_WITH_THREADS
        for number in range(2, _RUNS_WITH_THREADS + 1):
            again = self._run_on_other_memory(case, inputs, first, number)
            found = self._repeat(case, inputs, first, again, number)
            if found.category in FAILING or first.failure or again.failure:
                break
            if number >= RUNS and (time.monotonic() > deadline or not self._may_race(threads)):
                break
        verdict.figures["runs"] = number
        verdict.findings += found.findings
        verdict.evidence.absorb(found.evidence)
        verdict.backward_skipped = found.backward_skipped if first.gradients else verdict.backward_skipped
        if first.outputs is not None and not cannot_go_on(again):
            is_stable = found.category not in FAILING and first.status == again.status
            verdict.figures["stable"] = {
                "paddle": is_stable,
                "torch": self._torch_repeats(case, inputs, first),
            }
        # An input that every run changes is one finding.
        repeated = replace(again, runner="repeated", role="baseline", changed_inputs=[])
        return note_failures(verdict, first, repeated)

    def _may_race(self, threads: _OtherThreads) -> bool:
        # A device's driver has threads that work in every call.
        return self.settings.device == "cpu" and threads.have_worked()

    def _repeat(self, case: Case, inputs: Inputs, first: Outcome, again: Outcome, number: int) -> Verdict:
        found = Verdict("")
        runs = replace(again, runner=f"run {number}"), replace(first, runner="run 1")
        self.compare(case, inputs, found, self._sides, *runs)
        return found

    def _torch_repeats(self, case: Case, inputs: Inputs, judged: Outcome) -> bool | None:
        """None where the reference does not run. It is for comparison, and fails no case."""
        if (reference := self._reference) is None:
            return None
        import torch

        def run() -> Outcome:
            if case.is_random:
                torch.manual_seed(inputs.seed)
            return reference.run(case, inputs, judged)

        if (first := run()).failure:
            return None
        repeats = (self._repeat(case, inputs, first, run(), number) for number in range(2, RUNS + 1))
        return not any(found.category in FAILING for found in repeats)

    def _run_on_other_memory(self, case: Case, inputs: Inputs, first: Outcome, number: int) -> Outcome:
        """New tensors start with another byte in each run, so that an unwritten element changes."""
        byte = new_memory.FINITE + number % RUNS
        if self.settings.device != "cpu":
            self._leave_in_pool(first, byte)
        with new_memory.filled_with(byte):
            return self._dygraph.run(case, inputs)

    def _leave_in_pool(self, outcome: Outcome, byte: int) -> None:
        """Frees blocks of the results' sizes, for devices whose allocator cannot fill new memory."""
        results = [*(outcome.outputs or {}).values(), *(outcome.gradients or {}).values()]
        sizes = [out.values.size * out.dtype.itemsize for out in results if type(out) is HostTensor]
        blocks = [HostTensor.of(np.full(size, byte, np.uint8)) for size in sizes[:8] if size]
        # All are alive at once, or each would reuse the memory of the one before.
        tensors = [to_paddle(block, self._dygraph.place) for block in blocks]
        del tensors


def _no_rerun(case: Case, inputs: Inputs) -> Outcome:
    """Nothing is arbitrated, and no rerun could say which of two runs is right."""
    return Outcome("rerun")
