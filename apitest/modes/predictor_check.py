"""Hold one predictor to a baseline, and search for the cause of what is wrong."""

import json
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from apitest.cases.case import Case
from apitest.config.program import Ref
from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome
from apitest.core.tensors import same_results
from apitest.core.verdict import FAILING, PADDLE_FAULTS, Finding, Verdict
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes.base import Mode
from apitest.modes.culprit import SAVING, explanation_of, find_culprit, holds_again
from apitest.modes.edges import only_later_runs_are_wrong
from apitest.modes.isolated import in_a_fork
from apitest.modes.peers import Peers
from apitest.modes.program_check import ProgramCheck
from apitest.programs.cutting import beginning
from apitest.runners.base import Runner
from apitest.runners.predictor import (
    DEFAULT,
    ONE_RUN,
    PredictorRunner,
    Runs,
    Tuning,
    optimisations,
    plain,
    with_halved,
)
from apitest.settings import Settings

_FAR_SMALLER = 1e-4
_Faults = set[str | None]
"""The results that are wrong, by path. None stands for all of them."""
_Trial = Callable[[Tuning], _Faults]
_Errors = dict[str | None, float]
"""The same, with the size of each error."""


class PredictorMode(Mode):
    can_run_parts = False  # `PredictorCheck` does that, once for each way of saving the program.
    tries_patterns = False
    baseline: Runner
    _keeps_values = False
    """Whether the line's predictor has been seen to carry something over from one run to the next."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.device not in ("cpu", "gpu"):
            raise UsageError(f"--mode inference runs on cpu or gpu, not on {settings.device}.")

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        verdict.absorb(self.examine(case, replace(inputs, upstream=None)))
        verdict.backward_skipped = "a predictor has no backward pass"

    def rerun_baseline(self, case: Case, inputs: Inputs) -> Outcome:
        return self.baseline.run(case, replace(inputs, upstream=None))

    @abstractmethod
    def examine(self, case: Case, inputs: Inputs) -> Verdict: ...

    def check_with(self, runner: PredictorRunner, case: Case, inputs: Inputs) -> Verdict:
        if only_first_run := self._keeps_values and inputs.profile != ORDINARY:
            runner = runner.tuned(DEFAULT, ONE_RUN)  # Or that fault would be laid on these values.
        check = PredictorCheck(self.settings, runner, self.baseline, self.after_crash)
        found = check.run(case, inputs, only_first_run)
        self._keeps_values |= only_later_runs_are_wrong(found)
        return found

    def end_case(self) -> None:
        self._keeps_values = False


@dataclass
class PredictorCheck:
    settings: Settings
    runner: PredictorRunner
    baseline: Runner
    after_crash: bool
    """Whether this line has just killed a worker."""
    runs: Runs = ONE_RUN
    """How often the predictor must run to show what was found."""

    def run(self, case: Case, inputs: Inputs, only_first_run: bool) -> Verdict:
        runner = self.runner
        if self._tries_in_forks:
            case = self._with_notes_on_crash(case, inputs)
        found = self._judge(runner, case, inputs)
        may_repeat = not (only_first_run or case.is_random or case.is_uninitialised)
        if found.category == "pass" and may_repeat and self._later_runs_differ(case, inputs, found):
            self.runs = Runs.two(self.settings)
            found = self._judge(runner.tuned(DEFAULT, self.runs), case, inputs)
            if found.category == "pass":
                # A fault that reads freed memory may spare a new predictor.
                found = self._judge(runner, case, inputs)
        searches: dict[Case, tuple[_Trial, _Trial]] = {}
        for finding in found.findings:
            # A violated property is laid on the subject, whichever side showed it.
            is_the_predictors = finding.runner == runner.name and finding.symptom != "property"
            if (
                is_the_predictors
                and finding.category == "unsupported"
                and self._runs_when_plain(case, inputs)
            ):
                # A pass has made an op for which there is no kernel.
                finding.category, finding.symptom = "paddle_error", "error"
            if is_the_predictors and finding.category in PADDLE_FAULTS:
                part, values = (finding.proof.case, finding.proof.inputs) if finding.proof else (case, inputs)
                if part not in searches:
                    judged = _errors([f for f in found.findings if f.proof and f.proof.case is part])
                    trial = partial(self._faults, part, values, judged)
                    searches[part] = cache(trial), trial
                self._explain(finding, *searches[part], is_first=inputs.profile == ORDINARY)
        return found

    def _later_runs_differ(self, case: Case, inputs: Inputs, first: Verdict) -> bool:
        """A deployed predictor runs many times, and its first run may spoil what it keeps."""
        slots = Runs.two(self.settings).halved(case, self.runner.weights(case))
        if slots and inputs.profile == ORDINARY:
            peers = Peers(self.settings, self.runner, self.baseline)
            if _faults_of(peers, replace(case, thorough=False), with_halved(inputs, slots)):
                return True
        return not same_results(self.runner.run(case, inputs).outputs, first.outcomes["subject"].outputs)

    @property
    def _tries_in_forks(self) -> bool:
        return self.after_crash and self.settings.device == "cpu"

    def _runs_when_plain(self, case: Case, inputs: Inputs) -> bool:
        if self.runner.model is None:
            return False
        return self.runner.tuned(plain(self.settings.device), ONE_RUN).run(case, inputs).failure is None

    def _judge(self, runner: Runner, case: Case, inputs: Inputs) -> Verdict:
        peers, found = Peers(self.settings, runner, self.baseline), Verdict("")
        # A call by itself is optimised in other ways, so the parts matter only once the whole is in doubt.
        peers.check(case, inputs, found)
        if not (case.is_lone_call or case.is_cut_short) and found.category in (*FAILING, "inconclusive"):
            return _judged_in_parts(peers, case, inputs, found)
        return found

    def _explain(self, finding: Finding, faults: _Trial, anew: _Trial, is_first: bool) -> None:
        """`faults` remembers its answers, and `anew` does not. `is_first` is for the line's first values."""

        def fails(tuning: Tuning, trial: _Trial = faults) -> bool:
            return bool(trial(tuning) & {finding.tensor, None})

        finding.figures |= self._circumstances()
        if self.runner.with_weights:
            finding.message += "\n  the tensors after the first were saved as weights"
        if self.runs.count > 1:
            finding.message += "\n  this is the predictor's second run, and a new predictor is right"
        if fails(DEFAULT):
            passes = optimisations(self.settings.device)
            needs_passes = finding.tensor is not None and None in faults(Tuning(frozenset(passes)))
            fails_anew = partial(fails, trial=anew)
            culprit = find_culprit(passes, fails, needs_passes, fails_anew) if self.runner.model else SAVING
            if self.runs.count > 1 and not holds_again(culprit, passes, fails_anew):
                finding.message += "\n  it does not fail every time, so no pass can be named"
                return
            finding.figures["culprit"] = culprit
            finding.message += f"\n  {explanation_of(culprit)}"
        elif is_first:
            finding.message += "\n  it does not fail every time, so no pass can be named"
        else:
            finding.figures["runs"] = 2
            finding.message += "\n  a new predictor is right on these values, so suspect an earlier run"

    def _circumstances(self) -> dict[str, Any]:
        return {"weights": self.runner.with_weights, "runs": self.runs.count}

    def _faults(self, case: Case, inputs: Inputs, judged: _Errors, tuning: Tuning) -> _Faults:
        def faults() -> _Faults:
            peers = Peers(self.settings, self.runner.tuned(tuning, self.runs), self.baseline)
            wrong = _faults_of(peers, replace(case, thorough=False), inputs)
            # Explaining rounding takes many runs. An error as large as the judged one needs none.
            if all(path is None or size >= judged.get(path, math.inf) / 2 for path, size in wrong.items()):
                return set(wrong)
            wrong = _faults_of(peers, case, inputs)
            return {path for path, size in wrong.items() if not _is_far_smaller(size, judged.get(path))}

        if tuning == DEFAULT:
            self.runner.run(case, inputs)  # Saves the model that the trials then share.
        if not self._tries_in_forks:
            return faults()
        survived = in_a_fork(faults)
        return {None} if survived is None else survived

    def _with_notes_on_crash(self, case: Case, inputs: Inputs) -> Case:
        """The same case. If it is about to kill the worker, it tells the parent the cause beforehand."""

        def survive(tuning: Tuning) -> bool:
            runner = self.runner.tuned(tuning, Runs.two(self.settings))
            runner.run(case, inputs)
            runner.end_case()  # An overrun may show only when its tensor is freed.
            return True

        @cache
        def dies(tuning: Tuning) -> bool:
            return in_a_fork(partial(survive, tuning)) is None

        figures = self._circumstances() | {"runs": 2}
        if dies(DEFAULT):
            figures["culprit"] = find_culprit(optimisations(self.settings.device), dies)
        notes = json.dumps(figures)
        return replace(case, report=lambda progress: case.report(progress._replace(figures=notes)))


def _judged_in_parts(peers: Peers, case: Case, inputs: Inputs, whole: Verdict) -> Verdict:
    """A call may be wrong as a model of its own and right in the program, which is all that the line asks."""
    ProgramCheck(peers, case, inputs).run(found := Verdict(""))
    lengths = {step.name: length for length, step in enumerate(case.steps, 1)}

    def shows_in_program(finding: Finding) -> bool:
        if not (finding.call and finding.call.alone):
            return True
        name = finding.call.statement
        part = replace(beginning(case, lengths[name]), results=Ref(name))
        return bool(_faults_of(peers, part, inputs))

    kept = [finding for finding in found.findings if shows_in_program(finding)]
    if len(kept) < len(found.findings) and not any(finding.category in FAILING for finding in kept):
        return whole
    found.findings = kept
    return found


def _is_far_smaller(error: float, judged: float | None) -> bool:
    """Such an error has another cause, such as a number that static mode keeps in float32."""
    return judged is not None and math.isfinite(judged) and error < judged * _FAR_SMALLER


def _faults_of(peers: Peers, case: Case, inputs: Inputs) -> _Errors:
    peers.check(case, inputs, found := Verdict(""))
    actual = found.outcomes.get("subject")
    return _errors(found.findings) if actual and actual.outputs is not None else {None: math.inf}


def _errors(findings: list[Finding]) -> _Errors:
    return {
        finding.tensor: finding.error.absolute if finding.error and finding.symptom == "value" else math.inf
        for finding in findings
        if finding.category in FAILING
    }
