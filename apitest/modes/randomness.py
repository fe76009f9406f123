"""Call a random API under further seeds, until the test of its distribution has power."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.core.outcome import Outcome, Output
from apitest.core.tensors import same_bits
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.specs.helpers.sample_pool import Pool, pooled_in
from apitest.specs.helpers.statistics import FALSE_ALARM

ENOUGH = 2500
"""Values. A chance that is off by 0.1 then lies ten standard deviations out, and 6.5 are rejected."""
MOST_DRAWS = 1000
_MOST_ELEMENTS = 2**27
"""In the inputs and outputs of all draws together."""
_DRAWS_FOR_GROSS_FAULTS = 64
"""Where the bounds would end the test before it has power."""

Draw = Callable[[Case, Inputs], Outcome]
Judge = Callable[[Case, Inputs, Outcome], Outcome]


def with_probes(case: Case, inputs: Inputs, outcome: Outcome, draw: Draw) -> Outcome:
    """Adds, for the reference's `got`, what the call gives on the `probes` of its declaration."""
    probes = case.step.spec.probes if case.is_lone_call else None
    if not (probes and case.is_random) or outcome.outputs is None:
        return outcome
    step = case.step

    def results_of(run: Outcome) -> dict[str, Output]:
        # At second order the outputs are gradients, and what the call itself gave is a choice.
        return run.choices.get(step.name, run.outputs or {})

    places = {slot.param: slot.index for slot in case.slots if slot not in case.upstream_slots}
    if len(places) < len(step.slots):
        return outcome  # One tensor serves as two arguments, so they cannot be changed apart.
    results = dict(results_of(outcome))
    arrays = {name: inputs.tensors[place].values for name, place in places.items()}
    for number, changes in enumerate(probes(arrays)):
        tensors = list(inputs.tensors)
        for name, values in changes.items():
            tensors[places[name]] = tensors[places[name]].holding(values)
        if not (probed := results_of(draw(case, replace(inputs, tensors=tensors)))):
            return outcome
        results[f"probe {number}"] = next(iter(probed.values()))
    return replace(outcome, choices={step.name: results})


def check_distribution(
    case: Case, inputs: Inputs, first: Outcome, draw: Draw, judge: Judge, verdict: Verdict
) -> None:
    """`judge` runs the reference on a result, and so adds that result to the pool."""
    pool, seeds = Pool(), np.random.default_rng(inputs.seed)
    most, draws, is_varied = _most_draws(case, first), 0, False
    while draws < most:
        seed = int(seeds.integers(1, 2**31))
        reseeded = case.with_arguments(lambda step: _own_seed(step, seed))  # noqa: B023
        given = replace(inputs, seed=seed, upstream=None, generator=None)
        outcome = draw(reseeded, given)
        if outcome.failure is None:
            is_varied = is_varied or not all(map(same_bits, _drawn(first), _drawn(outcome)))
            with pooled_in(pool):
                judged = judge(reseeded, given, with_probes(reseeded, given, outcome, draw))
        if _note_failure(verdict, outcome if outcome.failure else judged, seed):
            return
        draws += 1
        if pool.size is None or pool.size >= ENOUGH:
            break
        if draws >= _DRAWS_FOR_GROSS_FAULTS and pool.size * most < ENOUGH * draws:
            break
    _conclude(pool, draws, is_varied, verdict)


def _drawn(outcome: Outcome) -> list[np.ndarray]:
    return [output.values for output in outcome.output_tensors()]


def _most_draws(case: Case, first: Outcome) -> int:
    elements = sum(values.size for values in _drawn(first)) + case.input_size
    return max(min(MOST_DRAWS, _MOST_ELEMENTS // max(elements, 1)), 1)


def _own_seed(step: Step, seed: int) -> dict[str, Any]:
    return {"seed": seed} if step.has_own_seed else {}


def _note_failure(verdict: Verdict, outcome: Outcome, seed: int) -> bool:
    if failure := outcome.failure:
        message = f"after paddle.seed({seed}): {failure.message}"
        if failure.kind == "property":
            verdict.add("paddle_accuracy", "compare forward", "property", message)
        elif failure.kind == "no_reference":
            verdict.add("inconclusive", "compare forward", "too-few-values", message)
        else:
            category = {"oom": "oom", "cuda": outcome.blame.device_fault}.get(failure.kind)
            verdict.add(category or outcome.blame.raised, failure.stage, failure.kind, message)
    return failure is not None


def _conclude(pool: Pool, draws: int, is_varied: bool, verdict: Verdict) -> None:
    if pool.size is not None:
        verdict.figures |= {"random_draws": draws, "random_values": pool.size}
    if not is_varied and pool.log_chance < math.log(FALSE_ALARM):
        message = f"the result is the same under {draws + 1} seeds"
        verdict.add("paddle_accuracy", "compare forward", "not-random", message)
    elif complaint := next(pool.complaints(), None):
        verdict.add("paddle_accuracy", "compare forward", "property", f"over {draws} seeds, {complaint}")
    elif pool.size is not None and pool.size < ENOUGH:
        message = (
            f"{draws} seeds gave {pool.size} random values, and a test of their distribution needs {ENOUGH}"
        )
        verdict.add("inconclusive", "compare forward", "too-few-values", message)
