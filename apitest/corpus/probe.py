"""Ask the references what they make of a program.

For a lone call Paddle only makes its layers. A longer program must run in dygraph first, to show its shapes
and its valid values. That happens in a process of its own, since Paddle may crash or hang on it.
"""

import contextlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from apitest.cases.case import Case
from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.config.operators import METHODS
from apitest.config.printer import format_call
from apitest.config.program import Program
from apitest.core.outcome import Outcome
from apitest.corpus.confinement import run_confined
from apitest.corpus.quiet import without_warnings
from apitest.modes.frameworks import import_framework
from apitest.specs.registry import Spec, load_specs
from apitest.specs.toolkit import nothing_required


class Trial(NamedTuple):
    valid: bool | None
    """None where there is no telling: a call has no reference, or Paddle did not get to the end."""
    elements: int = 0
    """Of all results together, or of the largest value on the way, if that has more."""
    calls: Sequence[tuple[str, str]] = ()
    """Each call of a longer program: its API, and a line that makes it alone."""


class Probe:
    def __init__(self, plugins: tuple[str, ...] = ()) -> None:
        with without_warnings():
            import_framework("paddle")
            import_framework("torch")
        import torch

        from apitest.corpus.own_code import ReferenceOrOwnCode

        # On tensors this small, threads cost far more than they save.
        torch.set_num_threads(1)

        self.catalog = Catalog(load_specs(plugins))
        self._runner = ReferenceOrOwnCode()

    def declaration(self, api: str) -> Spec | None:
        try:
            spec = self.catalog.find(api).spec
        except (Missing, Refused):
            return None
        return spec if spec.reference or spec.function else None

    def outcome(self, program: Program, backward: bool = False, must_judge: bool = False) -> Outcome | None:
        """Of a lone call. None if the reference rejects it, or no valid inputs can be drawn for it.

        With `must_judge`, also if the call is random and the reference could not judge a result of it.
        """
        outcome = self._run(program, backward, must_judge)
        return None if outcome is None or outcome.failure else outcome

    def refusal(self, program: Program) -> str | None:
        """Why the reference rejects a lone call, if that has inputs and is rejected on purpose."""
        outcome = self._run(program, False, False)
        failure = outcome.failure if outcome else None
        return failure.message if failure and failure.kind == "error" else None

    def _case_of(self, program: Program, backward: bool) -> Case:
        from apitest.programs.objects import with_its_objects_made

        assert program.lone_call
        call = with_its_objects_made(program.lone_call, self.catalog)
        return Case.of_call(call, self.catalog.find(call.api), 0, backward, lambda stage: None)

    def _run(self, program: Program, backward: bool, must_judge: bool) -> Outcome | None:
        assert program.lone_call, "a longer program takes a trial"
        with without_warnings():
            try:
                case = self._case_of(program, backward)
                outcome = self._runner.run(case, inputs := case.source.draw())
                if must_judge and case.is_random and not outcome.failure:
                    with nothing_required():
                        failure = self._runner.run(case, inputs, outcome).failure
                    if failure and failure.kind == "no_reference":
                        return None
            except Exception:
                return None
        return outcome

    def without_a_result(self, calls: dict[str, list[Program]]) -> set[str]:
        """The names for which dygraph gives a result on none of their lone calls."""
        left, ran = [(name, program) for name, programs in calls.items() for program in programs], set[str]()
        while left:
            answers, _ = run_confined(partial(self._run_in_dygraph, left), seconds=300)
            ran |= {name for (name, _), answer in zip(left, answers) if json.loads(answer)}
            # If any are left, the first of them ended the process.
            left = [(name, program) for name, program in left[len(answers) + 1 :] if name not in ran]
        return set(calls) - ran

    def _run_in_dygraph(self, calls: list[tuple[str, Program]], emit: Callable[[str], None]) -> None:
        from apitest.runners.dygraph import DygraphRunner

        runner, ran = DygraphRunner(), set[str]()
        for name, program in calls:
            if name not in ran:
                with contextlib.suppress(Exception):
                    case = self._case_of(program, backward=False)
                    if runner.run(case, case.source.draw()).outputs is not None:
                        ran.add(name)
            emit(json.dumps(name in ran))

    def trial(self, program: Program, backward: bool = False) -> Trial:
        apis = {call.api for call in program.calls().values()} - {f"{METHODS}dtype"}
        if not apis or not all(map(self.declaration, apis)):
            return Trial(None)
        if program.lone_call:
            outcome = self.outcome(program, backward)
            return Trial(True, _result_size(outcome)) if outcome else Trial(False)
        answers, _ = run_confined(partial(self._answer, program, backward))
        return Trial(*json.loads(answers[0])) if answers else Trial(None)

    def _answer(self, program: Program, backward: bool, emit: Callable[[str], None]) -> None:
        with without_warnings():
            emit(json.dumps(self._trial_here(program, backward)))

    def _trial_here(self, program: Program, backward: bool) -> Trial:
        from apitest.programs.objects import with_objects_made
        from apitest.programs.prepare import prepare
        from apitest.runners.dygraph import DygraphRunner

        try:
            program = with_objects_made(program, self.catalog, lambda stage: None)
            case = prepare(program, self.catalog, DygraphRunner(), 0, backward, lambda stage: None)
            outcome = self._runner.run(case, case.source.draw())
        except MemoryError:
            return Trial(None)
        except Exception:
            return Trial(False)
        if outcome.failure:
            return Trial(None if outcome.failure.kind in ("no_reference", "oom") else False)
        if case.is_cut_short:
            # Paddle refuses a call that the reference accepts, which is worth a sweep.
            return Trial(None)
        sizes = [slot.spec.size for step in case.steps for slot in step.slots]
        calls = [
            (step.api.name, format_call(step.alone())) for step in case.steps if step.slots or not step.plain
        ]
        return Trial(True, max([_result_size(outcome), *sizes]), calls)


def _result_size(outcome: Outcome) -> int:
    return sum(out.values.size for out in outcome.output_tensors())
