"""Draw a program's inputs so that every call gets values from its domain, and of a telling size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from apitest.cases.step import Step
from apitest.compare.tolerance import sample, scale_of
from apitest.config.program import Ref
from apitest.core.tensors import HostTensor
from apitest.inputs.domains import ordinary
from apitest.inputs.draw import Domain, Slot
from apitest.inputs.generate import InputSource
from apitest.programs import remedies
from apitest.programs.first_run import FirstRun
from apitest.programs.origins import Origins
from apitest.programs.remedies import Candidate, Remedy

_TELLING_SCALES = (2.0**-3, 2.0**3)
_WANTED_SCALE = 2.0
_SATURATING = 32
_SAMPLED = 256
Range = tuple[float, float]


@dataclass
class Claim:
    """What the calls so far have asked of one input."""

    fixed: np.ndarray
    """The flat positions that hold values from a call's domain."""
    domains: list[Domain] = field(default_factory=list)

    @property
    def is_strict(self) -> bool:
        return any(map(_is_strict, self.domains))

    @property
    def is_size(self) -> bool:
        return any(domain.plain for domain in self.domains)


class Fitter:
    def __init__(self, run: FirstRun, seed: int) -> None:
        self.run, self._origins = run, Origins(run)
        self._rng = np.random.default_rng(seed)
        self.claims: dict[str, Claim] = {}
        self._used: set[str] = set()
        self._shared_sizes: set[str] = set()
        """Inputs that one call takes as sizes, but that keep the values which an earlier call needs."""
        self._tolerated: set[str] = set()
        """Calls whose trouble no remedy cured."""
        self._ranges: dict[tuple[str, int], Range] = {}
        """By call and slot: where a computed operand must lie, as a sample of its domain shows."""
        self._budget = 40 * len(run.calls) + 400

    def fit(self) -> bool:
        """Whether every call ran."""
        for name in self.run.calls:
            if not (step := self.run.bind(name)):
                continue
            self._draw_operands(step)
            if not self._goes_well(name):
                self._remedy(name)
            if name in self.run.errors:
                return False
            self._rescale(self.run.steps[name])
            self._used.update(ref.name for ref in step.operands)
        return True

    # Domains.

    def _draw(self, step: Step, slots: list[Slot]) -> list[HostTensor]:
        source = InputSource(step.slots, step.args, int(self._rng.integers(2**63)), False, None)
        return source.draw_beside(slots, lambda slot: self.run.host(step.operands[slot.index]).values)

    def _draw_operands(self, step: Step) -> None:
        slots = [slot for slot in step.slots if slot.domain is not ordinary and slot.size]
        origins = {slot: list(self._origins.of(step.operands[slot.index])) for slot in slots}
        reachable = [slot for slot in slots if origins[slot]]
        sizes = {name for slot in reachable if slot.domain.plain for name, _, _ in origins[slot]}
        in_use = {name: self.run.inputs[name] for name in (sizes & self._used) - self.claims.keys()}
        changed: set[str] = set()
        for slot, drawn in zip(reachable, self._draw(step, reachable)):
            for name, there, here in origins[slot]:
                self._claim(name, there, drawn.values.reshape(-1)[here], step, slot)
                changed.add(name)
                if Ref(name) == step.operands[slot.index]:
                    self.run.inputs[name].sparse = drawn.sparse
        repeated = self.run.repeat(changed, step.name) if changed else []
        if in_use and not self._holds(repeated):
            # An earlier call computes its sizes from these. Only a search finds values that suit both calls.
            self.run.inputs |= in_use
            self.claims = {name: claim for name, claim in self.claims.items() if name not in in_use}
            self._shared_sizes.update(in_use)
            self.run.repeat(changed, step.name)
        for slot in slots:
            is_computed = sum(here.size for _, _, here in origins[slot]) < slot.size
            if is_computed and _is_strict(slot.domain) and slot.dtype.kind in ("int", "float"):
                self._ranges[step.name, slot.index] = self._range_of(step, slot)

    def _claim(self, name: str, there: np.ndarray, wanted: np.ndarray, step: Step, slot: Slot) -> None:
        """Puts `wanted` at some positions of an input. What an earlier call fixed moves only if it must."""
        tensor = self.run.inputs[name]
        claim = self.claims.setdefault(name, Claim(np.zeros(tensor.values.size, bool)))
        claim.domains.append(slot.domain)
        values, fixed = tensor.values.flatten(), claim.fixed[there]
        if fixed.any():
            held = values[there][fixed]
            is_range = not slot.domain.plain and slot.dtype.kind in ("int", "float")
            wanted = wanted.astype(np.result_type(wanted, held))
            wanted[fixed] = _moved_into(held, *self._range_of(step, slot)) if is_range else held
        if tensor.dtype.kind != "complex":
            wanted = wanted.real
        values[there] = wanted if tensor.dtype.inexact else _whole(wanted)
        claim.fixed[there] = True
        self.run.set_input(name, values)

    def _range_of(self, step: Step, slot: Slot) -> Range:
        draws = [self._draw(step, [slot])[0].values for _ in range(min(_SAMPLED // slot.size + 1, 32))]
        low, high = float(min(values.min() for values in draws)), float(max(values.max() for values in draws))
        # A label such as -100 is a mark, and not the end of a range.
        return (0.0 if slot.dtype.kind == "int" and low < -2 * (high + 1) else low), high

    # Trouble.

    def _goes_well(self, name: str) -> bool:
        """Runs the call, unless an operand is out of range: Paddle might then read outside a tensor."""
        step = self.run.bind(name)
        assert step
        return not self._out_of_range(step) and self.run.run(step) and not self._loses_values(step)

    def _out_of_range(self, step: Step) -> list[Slot]:
        def is_out(slot: Slot, low: float, high: float) -> bool:
            values = self.run.host(step.operands[slot.index]).values
            slack = (high - low) / 8 if slot.dtype.inexact and slot.domain.smooth else 0
            if slot.domain.plain:
                # A size is drawn from few of its valid values, and a wrong one only raises.
                low, high = min(low, 1), max(high, 2**12)
            return bool(values.size) and not low - slack <= values.min() <= values.max() <= high + slack

        ranges = ((slot, self._ranges.get((step.name, slot.index))) for slot in step.slots)
        return [slot for slot, limits in ranges if limits and is_out(slot, *limits)]

    def _computed_floats(self, step: Step) -> dict[Slot, np.ndarray]:
        return {
            slot: self.run.host(ref).values
            for slot, ref in zip(step.slots, step.operands)
            if slot.dtype.inexact and (ref.name not in self.run.inputs or ref.name in self._used)
        }

    def _loses_values(self, step: Step) -> bool:
        """Whether its operands made the call overflow, leave its domain or saturate."""
        if step.spec.exact or step.spec.uninitialised or not (operands := self._computed_floats(step)):
            return False
        largest = max(map(scale_of, operands.values()))
        # On ordinary values in an unlimited domain, a NaN is Paddle's fault and must stay.
        may_be_ours = largest > _SATURATING or any(
            s.domain is not ordinary or s.dtype.itemsize < 4 for s in operands
        )
        for result in map(self.run.host, self.run.results_of(step.name)):
            if not result.dtype.inexact or not may_be_ours:
                continue
            if not np.isfinite(result.values).all() and all(np.isfinite(v).all() for v in operands.values()):
                return True
            is_elementwise = any(values.shape == result.values.shape for values in operands.values())
            if largest > _SATURATING and is_elementwise and np.abs(sample(result.values)).max(initial=0) <= 1:
                return True
        return False

    def _remedy(self, name: str) -> None:
        run, step = self.run, self.run.steps[name]
        blamed = self._out_of_range(step)
        if not blamed and name in run.errors:
            # A call that raises on inputs drawn from its own domains is wrong or invalid, and that must show.
            limited = [slot for slot in step.slots if slot.domain is not ordinary]
            drawn = run.inputs.keys() - self._shared_sizes
            blamed = [slot for slot in limited if step.operands[slot.index].name not in drawn]
        elif not blamed:
            blamed = list(self._computed_floats(step))
        upstream = run.upstream_inputs(step.operands[slot.index] for slot in blamed)
        if not any(self._try(name, *attempt) for attempt in self._attempts(step, blamed, upstream)):
            if name in run.errors and self._redraw_sizes(step):
                return
            self._tolerated.add(name)
            run.run(run.bind(name) or step)

    def _attempts(
        self, step: Step, blamed: list[Slot], upstream: list[str]
    ) -> Iterator[tuple[list[str], Iterable[Remedy]]]:
        """Sets of inputs, each with the remedies to try on them."""
        kinds = {name: self.run.inputs[name].dtype.kind for name in upstream}
        strict = [name for name in upstream if name in self.claims and self.claims[name].is_strict]
        loose = [name for name in upstream if name not in strict]
        yield [name for name in loose if kinds[name] == "float"], remedies.FOR_FLOATS
        counts = [slot for slot in blamed if slot.dtype.kind == "int"]
        limits = next(filter(None, (self._ranges.get((step.name, slot.index)) for slot in counts)), (1, 8))
        whole = ("int", "float") if counts else ("int",)
        yield [name for name in loose if kinds[name] in whole], remedies.for_integers(*limits)
        if counts:
            yield [name for name in strict if not self.claims[name].is_size], remedies.FOR_INDICES

    def _try(self, name: str, inputs: list[str], choices: Iterable[Remedy]) -> bool:
        """Keeps the first remedy with which the call, and those before it, go well."""
        run, before = self.run, {n: self.run.inputs[n] for n in inputs}
        if not inputs or run.calls_made > self._budget:
            return False
        for remedy in choices:
            for n, tensor in before.items():
                run.set_input(n, remedy(Candidate(tensor.values, n == inputs[0], self._rng)))
            if self._holds(run.repeat(inputs, name)) and self._goes_well(name):
                return True
            if run.calls_made > self._budget:
                break
        run.inputs |= before
        run.repeat(inputs, name)
        return False

    def _holds(self, repeated: list[str] | None) -> bool:
        steps = (self.run.steps[name] for name in repeated or () if name not in self._tolerated)
        return repeated is not None and not any(self._out_of_range(s) or self._loses_values(s) for s in steps)

    def _redraw_sizes(self, failed: Step) -> bool:
        """Sizes that were drawn for an earlier call may not suit this one."""
        run = self.run
        sizes = [
            n for n in run.upstream_inputs(failed.operands) if n in self.claims and self.claims[n].is_size
        ]
        users = [step.name for step in run.steps.values() if any(slot.domain.plain for slot in step.slots)]
        if not sizes or users == [failed.name]:
            return False
        before = {name: run.inputs[name] for name in sizes}
        while run.calls_made <= self._budget:
            run.calls_made += 1
            for name in sizes:
                self.claims[name].fixed[:] = False
            for name in users:
                self._draw_operands(run.steps[name])
            if run.repeat(sizes, failed.name) is not None and self._goes_well(failed.name):
                return True
        run.inputs |= before
        run.repeat(sizes, failed.name)
        return False

    # Scale.

    def _scale_of_result(self, name: str) -> float:
        floats = [t for t in map(self.run.host, self.run.results_of(name)) if t.dtype.inexact]
        return scale_of(floats[0].values) if floats else 0.0

    def _rescale(self, step: Step) -> None:
        """As a model's initialisation does, scale a weight so that values neither grow nor vanish."""
        run, (least, most) = self.run, _TELLING_SCALES
        weights = [
            (slot.size, ref.name)
            for slot, ref in list(zip(step.slots, step.operands))[1:]
            if slot.dtype.kind == "float" and ref.name in run.inputs and ref.name not in self._used
            and ref.name not in self.claims and ref != step.operands[0]
        ]  # fmt: skip
        if not weights or step.spec.exact or any(map(step.is_written, step.slots)):
            return
        name = max(weights, key=lambda weight: weight[0])[1]
        before, scale = run.inputs[name], self._scale_of_result(step.name)
        if not scale or least <= scale <= most:
            return
        # Ordinary values lean to the positive, and a long sum of their products would never be negative.
        values = before.values * self._rng.choice(np.array([-1, 1], before.values.dtype), before.values.shape)
        for _ in range(2):
            # A power of two, so that a difference in the last digit of `scale` does not change the draw.
            values = values * 2.0 ** round(math.log2(_WANTED_SCALE / scale))
            run.set_input(name, values)
            if run.repeat([name], step.name) is None or not self._goes_well(step.name):
                break
            if not (scale := self._scale_of_result(step.name)) or _WANTED_SCALE / 2 <= scale <= most:
                break
        if step.name in run.errors or not least <= self._scale_of_result(step.name) <= most:
            run.inputs[name] = before
            run.repeat([name], step.name)
            self._goes_well(step.name)


def _is_strict(domain: Domain) -> bool:
    """Whether other values make the call invalid, rather than its result less telling."""
    return domain.edges == "none" or not domain.smooth


def _whole(values: np.ndarray) -> np.ndarray:
    """The nearest whole numbers inside their range. Probabilities become 0 and 1."""
    if values.dtype.kind != "f":
        return values
    low, high = np.ceil(values.min()), np.floor(values.max())
    return np.rint(values).clip(low, high) if low <= high else np.rint(values)


def _moved_into(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """`values` if they lie in the range; else squeezed into the part of it that they already cover."""
    least, most = float(values.min()), float(values.max())
    if low <= least and most <= high:
        return values
    start, stop = max(low, least), min(high, most)
    if start > stop:
        start, stop = low, high
    return start + (values - least) * ((stop - start) / (most - least or 1))
