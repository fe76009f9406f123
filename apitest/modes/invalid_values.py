"""`--values invalid`: an index, a label or a length that is out of range must be rejected."""

import signal
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from apitest.cases.case import Case
from apitest.core.threads import has_one_thread
from apitest.core.verdict import ACCEPTED, Finding, Verdict
from apitest.inputs.invalid import Planted
from apitest.modes.base import Mode, note_failures
from apitest.modes.isolated import in_a_fork
from apitest.runners.base import is_device_assert

_Answer = Literal["rejected", "asserted", "not run"] | Finding
_SECONDS_IN_A_COPY = 5


class InvalidValueCheck:
    def __init__(self, mode: Mode, case: Case, verdict: Verdict) -> None:
        self._settings, self._runner = mode.settings, mode.tested_runner()
        self._case, self._verdict = case, verdict

    def run(self, enter: Callable[[str], None]) -> None:
        """A value that is not rejected cleanly may have damaged the process, which then runs no other."""
        verdict, waiting = self._verdict, list(self._case.source.invalid_profiles().items())
        if waiting and self._settings.device != "cpu":
            # A device's assertion ends the case, so the seed chooses which profile has the first turn.
            first = self._settings.seed % len(waiting)
            waiting = waiting[first:] + waiting[:first]
        verdict.figures["invalid_profiles"], last_kind = 0, None
        while waiting and not verdict.spoils_worker:
            profile, planted = waiting.pop(0)
            enter(profile)
            self._note(profile, planted, self._answer(self._case, profile, planted))
            last_kind = planted.kind
        if waiting and last_kind == "past_end" and self._can_fork():
            # That write fell into the padding, so a copy of this process is still sound.
            for profile, planted in waiting:
                if planted.kind != "far_past_end":
                    self._note(profile, planted, self._answer_in_a_copy(profile, planted))
            waiting = [pair for pair in waiting if pair[1].kind == "far_past_end"]
        if waiting:
            verdict.figures["invalid_profiles_untried"] = [profile for profile, _ in waiting]

    def _can_fork(self) -> bool:
        """A copy has none of the threads that kernels may run on."""
        is_eager = getattr(self._runner, "is_eager", False)
        return is_eager and has_one_thread() and self._settings.device == self._settings.torch_device == "cpu"

    def _answer(self, case: Case, profile: str, planted: Planted) -> _Answer:
        inputs = replace(case.source.draw(profile), upstream=None)
        if inputs.tensors[planted.slot.index].values.flat[planted.place] != planted.value:
            return "not run"  # Its strides overlap, and another element took the place.
        outcome = self._runner.run(case, inputs)
        if (failure := outcome.failure) is None or failure.kind == "property":
            return self._taken("Paddle took a value that is out of range")
        if failure.kind in ("error", "unsupported"):
            return "rejected" if failure.kind == "error" else "not run"
        if is_device_assert(failure):
            return "asserted"
        note_failures(found := Verdict(""), replace(outcome, changed_inputs=[]))
        return found.findings[0]

    def _answer_in_a_copy(self, profile: str, planted: Planted) -> _Answer:
        answer = in_a_fork(partial(self._answer_unwatched, profile, planted))
        return answer or self._taken("Paddle died or hung on a value that is out of range")

    def _answer_unwatched(self, profile: str, planted: Planted) -> _Answer:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_SECONDS_IN_A_COPY)
        return self._answer(replace(self._case, report=lambda progress: None), profile, planted)

    def _taken(self, message: str) -> Finding:
        name = self._runner.name
        return Finding("paddle_unchecked", f"{name} forward", ACCEPTED, message, runner=name, role="subject")

    def _note(self, profile: str, planted: Planted, answer: _Answer) -> None:
        if answer == "not run":
            return
        self._verdict.figures["invalid_profiles"] += 1
        self._verdict.spoils_worker |= answer != "rejected"
        if not isinstance(answer, Finding):
            self._verdict.evidence.profiles[profile] = None
            return
        answer.profile, answer.tensor = profile, planted.slot.name
        answer.statement = answer.statement or planted.statement
        answer.message = f"with the {profile} profile: {answer.message} ({planted})"
        self._verdict.findings.append(answer)
