"""Paddle against a torch reference."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.compare.sides import Sides
from apitest.config.printer import format_call
from apitest.core.dtypes import DTYPES
from apitest.core.outcome import Outcome, Output
from apitest.core.tensors import HostTensor, same_bits
from apitest.core.verdict import UNJUDGED, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.autocast import note_autocast
from apitest.modes.base import Mode, cannot_go_on, note_failures
from apitest.modes.frameworks import reference_device
from apitest.modes.no_reference import (
    OwnCodeRunner,
    check_by_differences,
    check_own_code,
    note_unchecked_results,
    refutes_reference,
)
from apitest.modes.patterns import run_in_full
from apitest.modes.randomness import check_distribution, with_probes
from apitest.runners.base import Runner
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.toolkit import nothing_required


class Accuracy(Mode):
    tries_everyday_profiles = has_reference = runs_plain_dygraph = can_check_before_a_fork = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.subject = self._dygraph = DygraphRunner(settings.device, settings.amp)
        self._own_code = OwnCodeRunner(settings.device, settings.amp)
        self._reference = ReferenceRunner(reference_device(settings))

    def check(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        if case.lacks_reference and case.is_lone_call:
            return check_own_code(case, inputs, self._own_code, verdict)
        actual = run_in_full(self, self._dygraph.run, case, inputs)
        if case.lacks_reference:
            note_unchecked_results(case, verdict)  # `ProgramCheck` goes on with each call alone.
        if cannot_go_on(actual) or case.lacks_reference:
            return note_failures(verdict, actual)
        note_autocast(self.settings, case, inputs, actual)
        self.judge(case, inputs, verdict, self._dygraph, actual)
        if actual.outputs is not None and case.is_random and not case.is_uninitialised:
            self._check_repeatable(case, inputs, actual.outputs, verdict)
            if not verdict.findings:
                self._check_distributions(case, inputs, actual, verdict)

    def check_second_order(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        self.hold_to_reference(case, inputs, verdict, self._dygraph)

    def hold_to_reference(self, case: Case, inputs: Inputs, verdict: Verdict, subject: Runner) -> None:
        """At second order, where the first has shown that the call is valid and what it draws is right."""
        actual = subject.run(case, inputs)
        if actual.failure:
            return note_failures(verdict, actual)
        note_autocast(self.settings, case, inputs, actual)
        judged = Verdict("")
        if not case.lacks_reference:
            self.judge(case, inputs, judged, subject, actual)
        expected = judged.outcomes.get("baseline")
        if expected is None or (expected.failure and expected.failure.kind not in ("oom", "cuda")):
            judged = self._by_differences(case, inputs, subject, actual, may_cut=not case.is_lone_call)
        elif refutes_reference(case, inputs, subject.run, judged.findings):
            # A reference may be written to have the right gradient and nothing more.
            measured = self._by_differences(case, inputs, subject, actual, may_cut=False)
            judged = measured if case.is_lone_call or not measured.findings else judged
        return verdict.absorb(judged)

    def _by_differences(
        self, case: Case, inputs: Inputs, subject: Runner, actual: Outcome, may_cut: bool
    ) -> Verdict:
        """Where a program cuts a gradient, as `detach` does, the gradient is not the slope."""
        note_failures(verdict := Verdict(""), actual)
        if may_cut:
            verdict.add("inconclusive", "compare backward", UNJUDGED, "no reference has one for every call")
        else:
            check_by_differences(case, inputs, subject.run, actual, verdict)
        return verdict

    def _check_distributions(self, case: Case, inputs: Inputs, actual: Outcome, verdict: Verdict) -> None:
        draw, judge = self._dygraph.run, self._reference.run
        if case.is_lone_call:
            return check_distribution(case, inputs, actual, draw, judge, verdict)
        # Many draws of a whole program would cost too much, and its own draw has been checked.
        calls = {format_call(step.alone()): step for step in reversed(case.steps) if step.is_random}
        for step in calls.values():
            call = Case.of_call(step.alone(), step.api, self.settings.seed, False, case.report)
            given, found = call.source.draw(), Verdict("")
            if (first := draw(call, given)).outputs is not None:
                check_distribution(call, given, first, draw, judge, found)
            verdict.findings += [replace(finding, statement=step.name) for finding in found.findings]

    def judge(self, case: Case, inputs: Inputs, verdict: Verdict, subject: Runner, actual: Outcome) -> None:
        """Hold one runner's outcome to the reference."""
        probed = with_probes(case, inputs, actual, subject.run)

        def rerun(altered_case: Case, altered_inputs: Inputs) -> Outcome:
            with nothing_required():
                return self._reference.run(altered_case, altered_inputs, probed)

        coarsest = actual.autocast
        # torch's autocast lists are not Paddle's, so the reference runs in full precision.
        given = replace(inputs.at_least_single(), precision=DTYPES["float32"]) if coarsest else inputs
        expected = self._reference.run(case, given, probed)
        self.compare(
            case, inputs, verdict, Sides(subject.run, rerun, True, coarsest=coarsest), actual, expected
        )
        if _is_vacuous(case, actual) and expected.failure and expected.status == "error in forward":
            message = (
                f"the call is invalid ({expected.failure.message}), but with no elements Paddle lets it by"
            )
            verdict.add("inconclusive", expected.failure.stage, "invalid-but-empty", message)
            verdict.runners[expected.runner] = expected.status
            return note_failures(verdict, actual)
        note_failures(verdict, actual, expected)

    def _check_repeatable(
        self, case: Case, inputs: Inputs, first: dict[str, Output], verdict: Verdict
    ) -> None:
        again = self._dygraph.run(case, inputs).outputs or {}
        for path, output in first.items():
            repeated = again.get(path)
            if type(output) is HostTensor and not (
                type(repeated) is HostTensor and same_bits(output.values, repeated.values)
            ):
                message = f"{path} differs between two runs after paddle.seed({inputs.seed})"
                verdict.add("paddle_accuracy", "compare forward", "unrepeatable", message)


def _is_vacuous(case: Case, outcome: Outcome) -> bool:
    if outcome.outputs is None or all(slot.size for slot in case.slots):
        return False
    return all(type(output) is HostTensor and not output.values.size for output in outcome.outputs.values())
