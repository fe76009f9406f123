"""Store outcomes on one machine, device or version of Paddle, and compare with them on another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import paddle

from apitest.cases.case import Case
from apitest.config.program import RESULT
from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome
from apitest.core.verdict import Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes.base import Mode, note_failures
from apitest.modes.peers import Peers
from apitest.modes.recording import RUNNER, Recording, Unusable
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.static import StaticRunner
from apitest.settings import Settings
from apitest.specs.registry import Spec

_MUST_MATCH = ("amp", "static")


def _runner(settings: Settings) -> DygraphRunner:
    if settings.static:
        return StaticRunner("plain", settings.device, settings.amp)
    return DygraphRunner(settings.device, settings.amp)


class Record(Mode):
    compares = can_run_parts = tries_patterns = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.runs_plain_dygraph = not settings.static
        self.subject = self._runner = _runner(settings)
        self._recording = Recording(settings.recording)
        facts = {
            name: getattr(settings, name) for name in ("device", "seed", "backward", "values", *_MUST_MATCH)
        }
        self._recording.begin({"paddle": f"{paddle.__version__}+{paddle.version.commit[:10]}", **facts})

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        try:
            with self._recording.attempt(case, inputs):
                outcome = self._runner.run(case, inputs)
                self._recording.store(case, inputs, outcome)
        except OSError as error:
            message = f"Cannot write to {self._recording.directory}: {error.strerror}."
            return verdict.add("config_input", "recording", "not-recorded", message)
        if outcome.gradients is not None:
            verdict.backward_skipped = "it was recorded, for a replay to compare"
        return note_failures(verdict, outcome)


class _Playback:
    name = RUNNER
    loaded: tuple[Inputs, Outcome] | None = None

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        """Has no results for any inputs but the recorded ones."""
        return self.loaded[1] if self.loaded and self.loaded[0] is inputs else Outcome(self.name)


class Replay(Peers):
    """The Paddle at hand is the baseline, since only it can be run again to measure rounding."""

    can_run_parts = tries_patterns = False

    def __init__(self, settings: Settings) -> None:
        self._recording, self._playback = Recording(settings.recording), _Playback()
        self._facts = self._recording.facts()
        if advice := _mismatches(self._facts, settings):
            raise UsageError(f"To replay {settings.recording} as it was recorded, {' and '.join(advice)}.")
        self._runner = _runner(settings)
        super().__init__(settings, self._playback, self._runner)
        self.runs_plain_dygraph = not settings.static
        if settings.amp and (self._facts["device"] == "cpu") != (settings.device == "cpu"):
            raise UsageError("--amp does nothing on a CPU, so its results there cannot be another device's.")

    def end_case(self) -> None:
        self._runner.end_case()

    def describe(self) -> dict[str, Any]:
        return {"recorded_with": self._facts}

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        try:
            outcome, differentiable = self._recording.load(case, inputs)
        except Unusable as error:
            is_missing_edge = error.symptom == "not-recorded" and inputs.profile != ORDINARY
            if is_missing_edge and self._recording.predates(case, inputs.profile):
                return None  # The verdict's evidence leaves it out.
            if error.symptom == "other-inputs" and case.is_lone_call and _only_names_state(case.step.spec):
                return self._check_as_undeclared(case, inputs.profile, verdict)
            return verdict.add("config_input", "recording", error.symptom, str(error))
        if not inputs.upstream and outcome.outputs is not None:
            outcome = replace(outcome, gradients=None, failure=None)
        self._playback.loaded = inputs, outcome
        try:
            with _differentiating(case, differentiable):
                return super().check(case, inputs, verdict)
        finally:
            self._playback.loaded = None

    def _check_as_undeclared(self, case: Case, profile: str, verdict: Verdict) -> None:
        """The API may have had no declaration when it was recorded, and so have had ordinary values."""
        api, settings = replace(case.step.api, spec=Spec((), None)), self.settings
        plain = Case.of_call(case.program.calls()[RESULT], api, settings.seed, settings.backward, case.report)
        self.check(plain, plain.source.draw(profile), verdict)
        state = {slot.name for slot in case.state}
        verdict.findings = [
            f for f in verdict.findings if not (f.symptom == "input-changed" and f.tensor in state)
        ]


def _only_names_state(spec: Spec) -> bool:
    return bool(spec.names) and spec.reference is None


@contextmanager
def _differentiating(case: Case, recorded: list[bool]) -> Iterator[None]:
    """Asks for the gradients that the recording holds, though a declaration may have changed since."""
    declared = [slot.differentiable for slot in case.slots]
    for slot, is_wanted in zip(case.slots, recorded):
        slot.differentiable = is_wanted
    try:
        yield
    finally:
        for slot, is_wanted in zip(case.slots, declared):
            slot.differentiable = is_wanted


def _mismatches(facts: dict[str, Any], settings: Settings) -> list[str]:
    """A replay may check less than was recorded, but never more."""
    wanted = {
        f"pass --seed {facts['seed']}": settings.seed != facts["seed"],
        **{
            f"{'pass' if facts[flag] else 'leave out'} --{flag}": getattr(settings, flag) != facts[flag]
            for flag in _MUST_MATCH
        },
        "pass --no-backward": settings.backward and not facts["backward"],
        "leave out --values all": settings.values == "all" and facts["values"] != "all",
    }
    return [advice for advice, applies in wanted.items() if applies]
