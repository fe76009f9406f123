"""Decide the differences that rounding does not explain, by rerunning the baseline.

Each step measures one honest source of error. The likeliest run first, until nothing is in dispute.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.compare import nudges
from apitest.compare.dispute import Dispute
from apitest.compare.screen import same_special
from apitest.compare.tolerance import quantile, rounding, sample, scale_of
from apitest.config.call import find, map_leaves
from apitest.core.dtypes import DTYPES, DType
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.inputs.profiles import BEYOND_FLOAT64

Rerun = Callable[[Case, Inputs], Outcome]
_MARGIN = 4
"""The small multiple of a measured error that is allowed."""
_RAREST = 32
"""How many times its own measured error the unluckiest of millions of elements may be off by."""
_POLE = 1e4
_CHEAP_TO_REDRAW = 2**18
_ALWAYS_NOMINAL = ("epsilon", "eps")
_FLOAT32, _FLOAT64 = DTYPES["float32"], DTYPES["float64"]


class Arbiter:
    def __init__(
        self,
        case: Case,
        inputs: Inputs,
        baseline: Outcome,
        rerun: Rerun,
        trusted: bool,
        coarsest: DType | None,
        subject: Rerun,
    ) -> None:
        """A baseline that is not `trusted` is under test itself, so a gross error of its excuses nothing."""
        self.case, self.inputs = case, inputs
        self._baseline, self._rerun, self._trusted, self._coarsest = baseline, rerun, trusted, coarsest
        self._subject = subject
        self._widens = True
        """False when the baseline cannot run in float64."""
        self._disputes: list[Dispute] = []

    def settle(self, disputes: list[Dispute]) -> None:
        self._disputes = disputes
        for step in (self._compute_in_float64, self._skip_undefined_gradients):
            if self._open():
                step()
        if not self.case.thorough:
            return
        for step in (
            partial(self._allow_for_conditioning, 0),
            self._allow_for_long_sums,
            partial(self._allow_for_cancellation, 0),
            self._allow_for_another_formula,
            self._allow_for_kinks,
            self._allow_for_nominal_settings,
            self._allow_for_noise_around_zero,
            self._widen_scale_of_small_results,
            self._allow_for_near_ties,
            self._allow_for_narrow_intermediates,
        ):
            if self._open():
                step()
        # One nudge is a noisy measure, but more of them will not explain a gross error.
        for pattern in range(1, nudges.PATTERNS):
            for measure in (self._allow_for_cancellation, self._allow_for_conditioning):
                if any(dispute.is_marginal() for dispute in self._open()):
                    measure(pattern)
        for pattern in range(nudges.PATTERNS):
            if any(dispute.is_marginal() for dispute in self._open()):
                self._allow_for_rare_cancellation(pattern)

    def settle_flips(self, disputes: list[Dispute]) -> None:
        """For integers and booleans that a program derives from floats: a near tie may go either way."""
        changes = [
            nudges.by_tolerance(n, sign, self._coarsest) for n in range(nudges.PATTERNS) for sign in (1, -1)
        ]
        self._disputes = disputes
        for change in (None, *changes):
            if self._open():
                for dispute, values in self._open_in(self.run(change)):
                    dispute.drop(values[dispute.index] != dispute.expected[dispute.index])

    def run(
        self, change: nudges.Change | None = None, only: int | str | None = None, case: Case | None = None
    ) -> Outcome:
        """The baseline in float64, on inputs altered by `change`."""
        case = case or self.case
        if self._widens and not any(slot.differentiable for slot in case.slots):
            case = case.with_arguments(_in_double_precision)
        inputs = nudges.altered(case, self.inputs, change, self._widens, only)
        if change and only is None and self._widens:
            inputs = nudges.also_between_calls(inputs, change)
        return self._run(case, inputs)

    def _run(self, case: Case, inputs: Inputs) -> Outcome:
        outcome = self._rerun(case, inputs)
        if outcome.failure and outcome.failure.kind == "oom":
            # Without this run the difference can be neither excused nor blamed.
            raise MemoryError(outcome.failure.message)
        return outcome

    def _open(self) -> list[Dispute]:
        return [dispute for dispute in self._disputes if dispute.index.size]

    def _open_gradients(self) -> list[Dispute]:
        return [dispute for dispute in self._open() if dispute.is_gradient]

    def _open_in(self, outcome: Outcome) -> Iterator[tuple[Dispute, np.ndarray]]:
        """Each open dispute, with its tensor in another run."""
        for dispute in self._open():
            if (values := dispute.values_in(outcome)) is not None:
                yield dispute, values

    def _upstream(self) -> dict[str, HostTensor]:
        upstream, outputs = self.inputs.upstream, self._baseline.outputs
        return upstream(outputs) if upstream and outputs and self._open_gradients() else {}

    def _input_of(self, dispute: Dispute) -> np.ndarray:
        slot = next(slot for slot in self.case.slots if slot.name == dispute.name)
        return self.inputs.tensors[slot.index].values.reshape(-1)

    def _compute_in_float64(self) -> None:
        wides = dict(self._open_in(self.run()))
        self._widens = bool(wides)
        if not self._trusted and self.inputs.profile == ORDINARY:
            self._disputes = [d for d in self._disputes if not _is_erratic(d, wides.get(d, d.expected))]
        for dispute in self._disputes:
            wide = wides.get(dispute, dispute.expected)
            dispute.judge_by(wide if self._trusted else dispute.expected, wide)
            if dispute.is_gradient:
                self._scale_vanishing_gradient(dispute)
            # Where a step overflows in this precision for the baseline, no implementation need do better.
            beyond = ~np.isfinite(dispute.at(dispute.expected)) & np.isfinite(dispute.at(wide))
            may_be_finite = self._trusted & (np.abs(dispute.at(wide)) <= dispute.dtype.largest)
            dispute.drop(beyond & (may_be_finite | ~np.isfinite(dispute.at(dispute.actual))))
            if self.inputs.profile in BEYOND_FLOAT64 and dispute.dtype.eps < 1e-10:
                # No wider type can tell whether the baseline itself overflowed or underflowed on the way.
                dispute.drop(~np.isfinite(dispute.at(wide)) | (dispute.at(wide) == 0))
            # A half-precision reference may round at every step, which a kernel must not.
            if self._trusted and dispute.dtype.eps < 1e-4:
                typical = _typical_error(np.abs(sample(dispute.expected) - sample(wide)), wide)
                dispute.allow(reference=_MARGIN * (dispute.change_in(dispute.expected) + 4 * typical))
            else:
                dispute.allow()

    def _scale_vanishing_gradient(self, dispute: Dispute) -> None:
        """Where a gradient's terms cancel exactly, what is left is the rounding of those terms."""
        flowing = max((scale_of(gradient.values) for gradient in self._upstream().values()), default=0.0)
        is_rescaled = self.inputs.profile in ("huge", "tiny", *BEYOND_FLOAT64)
        if not dispute.scale or (dispute.scale < 1e-13 * flowing and not is_rescaled):
            dispute.scale = flowing

    def _allow_for_noise_around_zero(self) -> None:
        """A hidden epsilon keeps a vanishing gradient from 0 in float64, though below the noise.

        The baseline shows that noise, on these inputs or on nearby ones. A merely small gradient has none.
        """
        flowing = max((scale_of(gradient.values) for gradient in self._upstream().values()), default=0.0)
        most = _RAREST * rounding(_FLOAT32) * flowing
        small = [
            d for d in self._open_gradients() if d.dtype is _FLOAT32 and _MARGIN * np.abs(d.wide).max() < most
        ]
        if self._trusted or not self._widens or not small:
            return
        changes = [nudges.by_rounding(pattern, 2, None) for pattern in range(nudges.PATTERNS)]
        runs = [self._run(self.case, nudges.altered(self.case, self.inputs, c, widen=False)) for c in changes]
        for dispute in small:
            nearby = [values for run in runs if (values := dispute.values_in(run)) is not None]
            noise = np.abs([dispute.expected, *nearby]).max()
            if _MARGIN * np.abs(dispute.wide).max() < noise < most:
                dispute.scale = flowing
                dispute.allow(noise=np.full(dispute.index.size, _MARGIN * noise))

    def _skip_undefined_gradients(self) -> None:
        """There is no derivative at an input that is not finite, nor of an output that is not."""
        for dispute in self._open_gradients():
            dispute.drop(~np.isfinite(self._input_of(dispute)[dispute.index]))
            if self._trusted:
                dispute.drop(~np.isfinite(dispute.at(dispute.wide)))
        outputs = {path: (self._baseline.outputs or {})[path] for path in self._upstream()}
        undefined = {
            path: ~np.isfinite(out.values) for path, out in outputs.items() if type(out) is HostTensor
        }
        if not any(mask.any() for mask in undefined.values()):
            return

        def taint(key: int | str, tensor: HostTensor) -> HostTensor:
            mask = undefined.get(str(key))
            return tensor if mask is None else tensor.holding(np.where(mask, np.nan, tensor.values))

        first = next(iter(undefined.values()))
        tainted = nudges.altered(self.case, self.inputs, None, self._widens).changed(taint)
        for dispute, values in self._open_in(self._run(self.case, tainted)):
            if dispute.is_gradient:
                dispute.drop(np.isnan(values[dispute.index]))
                if dispute.shape == first.shape:
                    # A mask in an elementwise backward can stop the NaN on its way.
                    dispute.drop(first.reshape(-1)[dispute.index])

    def _allow_for_conditioning(self, pattern: int) -> None:
        """A stable kernel gives the exact result for inputs that are each off by a few roundings."""
        runs = [self.run(nudges.by_rounding(pattern, sign * _MARGIN, self._coarsest)) for sign in (1, -1)]
        for dispute in self._open():
            if not (moved := [values for run in runs if (values := dispute.values_in(run)) is not None]):
                continue
            changes = [dispute.change_in(values) for values in moved]
            # Across a jump only one of two opposite nudges moves the result.
            smooth = np.fmin.reduce(changes)
            sampled = np.fmin.reduce([np.abs(sample(values) - sample(dispute.wide)) for values in moved])
            # An edge value sits on a jump on purpose, and there the forward result is defined.
            may_jump = dispute.is_gradient or self.inputs.profile == ORDINARY
            dispute.allow(
                conditioning=smooth + 2 * _typical_error(sampled, dispute.wide),
                jump=(np.fmax.reduce(changes) - smooth) * may_jump,
            )

    def _allow_for_long_sums(self) -> None:
        """Adding n terms in any order costs up to sqrt(n) roundings of a float32 or wider accumulator."""
        sources: list[tuple[int | str, int]] = [(path, g.values.size) for path, g in self._upstream().items()]
        sources += [(slot.index, slot.size) for slot in self.case.slots if slot.dtype.inexact]
        for key, size in sorted(sources, key=lambda source: -source[1])[:4]:
            if size <= 16 or not self._open():
                return
            for dispute, values in self._open_in(self.run(nudges.a_few_elements, only=key)):
                # If one input reaches k outputs, an output takes k * inputs / outputs terms.
                terms = np.count_nonzero(np.abs(values - dispute.wide) > 0) * size / values.size
                # Partial sums are as large as the terms make them, though the total may cancel.
                nudge = _MARGIN * nudges.one_rounding(dispute.precision)
                partial_sum = np.maximum(
                    dispute.magnitude(), dispute.slack.get("conditioning", 0) / nudge / 4
                )
                share = terms**0.5 * min(dispute.precision.eps, _FLOAT32.eps)
                dispute.allow(sums=share * partial_sum)
                if terms > 16 and size == values.size and 0 < dispute.index.size * terms <= size:
                    dispute.allow(sums=share * self._scale_of_row(dispute, key))

    def _scale_of_row(self, dispute: Dispute, source: int | str) -> np.ndarray:
        """The typical size of the elements that share a sum with those in dispute, as in a norm's row.

        One row may be far larger than the rest, and its small elements are then what is left of large sums.
        """
        values = dispute.values_in(self.run(partial(nudges.some_elements, dispute.index), only=source))
        moved = np.zeros(0, bool) if values is None else np.abs(values - dispute.wide) > 0
        return np.full(
            dispute.index.size, quantile(np.abs(sample(dispute.wide[moved])), 0.5) if moved.any() else 0
        )

    def _allow_for_cancellation(self, pattern: int) -> None:
        """Some formulas, such as 1 - tanh(x)^2, lose digits that the conditioning does not account for.

        The baseline's own loss in this precision, on nearby inputs, shows where and how many.
        """
        if all(dispute.wide.dtype == dispute.expected.dtype for dispute in self._open()):
            return
        nearby = nudges.altered(self.case, self.inputs, nudges.by_rounding(pattern, 2, None), widen=False)
        for dispute, values in self._open_in(self._run(self.case, nearby)):
            loss = np.fmax(dispute.change_in(values), dispute.change_in(dispute.expected))
            sizes = np.abs(dispute.wide)
            # Past this it is a jump, or a fault of the baseline's, rather than lost digits.
            base = rounding(dispute.precision)
            largest = sizes.max(where=sizes < np.inf, initial=0)
            limit = np.maximum(max(4 * base, 2e-4 * (base > 1e-8)) * dispute.magnitude(), base * largest)
            margin = 2 if dispute.precision.eps > 1e-4 else _MARGIN
            dispute.allow(cancellation=np.minimum(margin * loss, limit))

    def _allow_for_rare_cancellation(self, pattern: int) -> None:
        """Among many rows a few lose far more digits than the rest, and which few depends on the formula.

        So as many elements may lose about as much as the baseline's own worst do, wherever they are.
        """
        nearby = nudges.altered(self.case, self.inputs, nudges.by_rounding(pattern, 2, None), widen=False)
        native = self._run(self.case, nearby)
        exact = self._run(self.case, nudges.altered(self.case, nearby, None, widen=True))
        for dispute, values in self._open_in(native):
            if (wide := dispute.values_in(exact)) is None or wide.dtype == values.dtype:
                continue
            loss = np.abs(values - wide)
            plain = rounding(dispute.precision) * np.maximum(np.abs(wide), dispute.scale)
            lost = loss[(loss > plain / _MARGIN) & (loss < np.inf)]
            if dispute.index.size <= _MARGIN * lost.size:
                explained = dispute.allowed() - dispute.slack.get("rare cancellation", 0)
                reach = _MARGIN if dispute.precision.eps > 1e-4 else _RAREST
                dispute.allow(**{"rare cancellation": np.minimum(_MARGIN * lost.max(), reach * explained)})

    def _allow_for_another_formula(self) -> None:
        """A decomposed call may add up large terms that cancel, where the baseline's formula has none.

        Prim's softmax does so at the largest element of each row. If the two agree in float64, their
        difference there, counted in roundings, says how many the subject's formula costs.
        """
        rare = [
            d for d in self._open_gradients() if d.index.size * _RAREST <= d.actual.size and d.is_marginal()
        ]
        if self._trusted or not self._widens or not any(dispute.dtype is _FLOAT32 for dispute in rare):
            return
        wide = self._subject(self.case, nudges.altered(self.case, self.inputs, None, widen=True))
        for dispute in rare:
            if (values := dispute.values_in(wide)) is None or dispute.dtype is not _FLOAT32:
                continue
            gaps = np.abs(values - dispute.wide)
            if (gaps <= _RAREST * rounding(_FLOAT64) * np.maximum(np.abs(dispute.wide), dispute.scale)).all():
                cost = _MARGIN * gaps.max() * _FLOAT32.eps / _FLOAT64.eps
                dispute.allow(formula=np.minimum(cost, _RAREST * dispute.allowed()))

    def _allow_for_kinks(self) -> None:
        """Where the gradient jumps there is no derivative, and any value between the two sides is right."""
        if not self._open_gradients() or not self._widens:
            return
        runs = [self.run(nudges.off_kinks(pattern, sign)) for pattern in range(2) for sign in (1, -1)]
        for dispute in self._open_gradients():
            if not (nearby := [values for run in runs if (values := dispute.values_in(run)) is not None]):
                continue
            centre = np.where(np.isfinite(dispute.wide), dispute.wide, nearby[0])
            step = 1e-4 * np.maximum(np.abs(centre), dispute.scale)
            jumps = np.logical_or.reduce([~(np.abs(values - centre) <= step) for values in nearby])
            if jumps.any():
                sides = [*nearby, centre] if self._trusted else nearby
                is_between = jumps[dispute.index] & self._between_sides(dispute, sides, jumps)
                dispute.drop(is_between | self._shared_among_ties(dispute, jumps))

    def _between_sides(self, dispute: Dispute, sides: list[np.ndarray], jumps: np.ndarray) -> np.ndarray:
        flowing = max((scale_of(gradient.values) for gradient in self._upstream().values()), default=1.0)
        largest = np.max([np.abs(dispute.at(side)) for side in sides], axis=0)
        # At a pole, or at the edge of the domain, one side has no finite derivative.
        is_between = ~(largest <= _POLE * flowing)
        outputs = (self._baseline.outputs or {}).values()
        shapes = {output.values.shape for output in outputs if type(output) is HostTensor}
        is_elementwise = (
            self.case.is_lone_call and shapes == {dispute.shape} and dispute.dtype.kind == "float"
        )
        low, high = (
            np.min([side.real for side in sides], axis=0),
            np.max([side.real for side in sides], axis=0),
        )
        if is_elementwise and all(slot.shape == dispute.shape for slot in self.case.slots):
            middle, reach = dispute.at((low + high) / 2), dispute.at((high - low) / 2)
        else:
            # Several kinks meet in one element, and a few runs show only some of their sides.
            spread = np.max([np.abs(side[jumps]) for side in sides], axis=0)
            middle, reach = np.zeros(1), 2 * spread.max(where=np.isfinite(spread), initial=0)
        # The sides were measured a tiny step away, with the upstream gradients moved too.
        reach = reach + 2.0**-30 * largest
        tested = [dispute.actual] if self._trusted else [dispute.actual, dispute.expected]
        within = [np.abs(dispute.at(values) - middle) <= reach + dispute.allowed() for values in tested]
        return is_between | np.logical_and.reduce(within)

    def _shared_among_ties(self, dispute: Dispute, jumps: np.ndarray) -> np.ndarray:
        """Equal inputs may split their gradient in any way that keeps its total."""
        _, group = np.unique(self._input_of(dispute), return_inverse=True)
        difference = (dispute.actual - dispute.target).real.astype(float)
        total, size = np.bincount(group, difference), np.bincount(group, np.abs(difference))
        balanced = np.abs(total) <= size * max(2 * dispute.precision.eps, 1e-5)
        return (balanced & (np.bincount(group, jumps) > 0))[group[dispute.index]]

    def _allow_for_near_ties(self) -> None:
        """An error that one call is allowed may tip a later `where`, `floor` or `relu` the other way.

        Opposite nudges move a smooth result by opposite amounts, so what is left of their sum is a jump.
        """
        if self.case.is_lone_call or not self._widens:
            return
        for pattern in range(nudges.PATTERNS):
            if not self._open():
                return
            up, down = (self.run(nudges.by_tolerance(pattern, sign, self._coarsest)) for sign in (1, -1))
            for dispute, raised in self._open_in(up):
                if (lowered := dispute.values_in(down)) is not None:
                    jump = np.abs(dispute.at(raised) + dispute.at(lowered) - 2 * dispute.at(dispute.wide))
                    dispute.allow(**{f"near ties {pattern}": jump})

    def _allow_for_narrow_intermediates(self) -> None:
        """A value between two calls may overflow or underflow in half precision. A fused kernel's does not.

        Exact calls whose results are stored in their own dtype show what that does, and hide no fault.
        """
        dtypes = [dtype for step in self.case.steps for dtype in step.rounds_to.values()]
        if self._trusted or not self._widens or not any(dtype.eps > 1e-4 for dtype in dtypes):
            return
        exact = nudges.altered(self.case, self.inputs, None, widen=True)
        for dispute, values in self._open_in(self._run(self.case, replace(exact, rounds_between_calls=True))):
            # A compiler stores some of these values and not others, so no digit of such a result is certain.
            is_lost = ~(dispute.change_in(values) <= dispute.magnitude() / 2)
            is_lost &= ~same_special(dispute.at(values), dispute.at(dispute.wide))
            dispute.uncertain += int(np.count_nonzero(is_lost))
            dispute.drop(is_lost)
            dispute.allow(**{"narrow intermediates": dispute.change_in(values)})

    def excuse_exact_results(self) -> None:
        """For a baseline whose own faults are not in question: it is no fault to be nearer to float64."""
        for dispute in self._open() if self._widens else ():
            target, dispute.target = dispute.target, dispute.wide
            dispute.allow()
            dispute.target = target

    def _allow_for_nominal_settings(self) -> None:
        def move(name: str, step: Step) -> dict[str, Any]:
            setting = step.arguments.get(name)
            if name not in (*_ALWAYS_NOMINAL, *step.spec.nominal) or not any(find(float, setting)):
                return {}
            return {name: map_leaves(lambda v: v * (1 + _FLOAT32.eps) if type(v) is float else v, setting)}

        steps = self.case.steps
        for name in dict.fromkeys(
            [*_ALWAYS_NOMINAL, *[name for step in steps for name in step.spec.nominal]]
        ):
            if self._open() and any(move(name, step) for step in steps):
                moved = self.run(case=self.case.with_arguments(partial(move, name)))
                for dispute, values in self._open_in(moved):
                    dispute.allow(**{f"nominal {name}": dispute.change_in(values)})

    def _widen_scale_of_small_results(self) -> None:
        """A few elements say little about the scale of a call's results; other draws say more."""
        pooled = {dispute: [dispute.wide] for dispute in self._open() if dispute.actual.size < 64}
        is_cheap = sum(slot.size for slot in self.case.slots) <= _CHEAP_TO_REDRAW
        if not pooled or not is_cheap or self.case.has_many_answers or not self.case.can_redraw:
            return
        for step in range(1, 9):
            redrawn = self.case.source.reseeded(step).draw(self.inputs.profile)
            outcome = self._run(self.case, nudges.altered(self.case, redrawn, None, self._widens))
            for dispute, values in self._open_in(outcome):
                pooled.get(dispute, []).append(values)
        for dispute, pool in pooled.items():
            dispute.scale = max(dispute.scale, scale_of(np.concatenate(pool)))
            dispute.allow()


def _in_double_precision(step: Step) -> dict[str, Any]:
    """A table such as a window takes its precision from an argument."""
    return {"dtype": "float64"} if "float32" in str(step.arguments.get("dtype")) else {}


def _is_erratic(dispute: Dispute, wide: np.ndarray) -> bool:
    """A baseline that returns stale memory moves with every nudge, and would seem to excuse anything."""
    gap = np.abs(dispute.expected - wide)
    gross = gap > np.maximum(np.abs(dispute.expected), np.abs(wide)) / 4 + 1e-3
    return dispute.precision.eps < 1e-4 and int(np.count_nonzero(gross)) > dispute.actual.size / 50


def _typical_error(sampled_errors: np.ndarray, values: np.ndarray) -> float:
    return quantile(sampled_errors[np.isfinite(sampled_errors) & (sample(values) != 0)], 0.5)
