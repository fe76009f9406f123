"""Learning-rate schedulers. Each reference gives the rate of an epoch in closed form."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from apitest.config.call import TensorSpec, find
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.objects import method
from apitest.specs.optimizer.drivers import PlateauSteps, SchedulerSteps
from apitest.specs.toolkit import NoReference, Tensor, api, option, torch

_FEWEST_EPOCHS, _MOST_EPOCHS = 24, 20_000
scheduler = partial(api, invoke=SchedulerSteps, dygraph_only=reasons.TAKES_STEPS)


def _enough_epochs(args: Any) -> dict[str, int]:
    """To pass each milestone, and to go through a cycle and into the next."""
    longest = max(find(int, vars(args)), default=0)
    return {"steps": min(_FEWEST_EPOCHS + 3 * max(longest, 0), _MOST_EPOCHS)}


def _results(rates: list[float]) -> dict[str, Tensor]:
    return dict.fromkeys(("rates", "rates after a reload"), torch.tensor(rates, dtype=torch.float32))


def _require_positive_integer(value: Any) -> None:
    if not isinstance(value, int) or value <= 0:
        raise ValueError("a number of steps must be a positive integer")


def _require_decay(gamma: float) -> None:
    if gamma >= 1:
        raise ValueError("the ratio by which the rate is reduced must be less than 1")


def _between(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def _along_cosine(start: float, end: float, share: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * share)) / 2


@dataclass(kw_only=True)
class Scheduler:
    last_epoch: int = -1
    verbose: bool = False

    def __post_init__(self) -> None:
        rate = getattr(self, "learning_rate", 0)
        if not isinstance(rate, Scheduler) and rate < 0:
            raise RuntimeError("the learning rate is negative")
        self._check()

    def _check(self) -> None:
        """Refuses the arguments that the docstring forbids."""

    def _rate(self, epoch: int) -> float:
        raise NotImplementedError

    def _rates(self, count: int) -> list[float]:
        return [self._rate(self.last_epoch + 1 + step) for step in range(count)]

    @method(own_signature=True, drawn=_enough_epochs)
    def step(self, *, steps: Any = None) -> dict[str, Tensor]:
        return _results(self._rates(steps))


def rates_of(learning_rate: Any, count: int) -> list[float]:
    """For each step of an optimizer."""
    if isinstance(learning_rate, Scheduler):
        return learning_rate._rates(count)
    if not isinstance(learning_rate, float):
        raise TypeError("learning_rate must be a float or a scheduler")
    return [learning_rate] * count


@scheduler("optimizer.lr.NoamDecay")
@dataclass
class NoamDecay(Scheduler):
    d_model: int
    warmup_steps: int
    learning_rate: float

    def _check(self) -> None:
        if self.d_model <= 0 or self.warmup_steps <= 0:
            raise RuntimeError("the formula needs a positive d_model and warmup_steps")

    def _rate(self, epoch: int) -> float:
        factor = min(epoch**-0.5, epoch * self.warmup_steps**-1.5) if epoch else 0
        return self.learning_rate * self.d_model**-0.5 * factor


@scheduler("optimizer.lr.PiecewiseDecay")
@dataclass
class PiecewiseDecay(Scheduler):
    boundaries: Sequence[int]
    values: Sequence[float]

    def _check(self) -> None:
        if len(self.values) != len(self.boundaries) + 1:
            raise ValueError("values must have one more element than boundaries")
        if not self.boundaries:
            raise RuntimeError("there is no boundary")

    def _rate(self, epoch: int) -> float:
        pieces = zip(self.boundaries, self.values)
        return next((value for boundary, value in pieces if epoch < boundary), self.values[-1])


@scheduler("optimizer.lr.NaturalExpDecay")
@dataclass
class NaturalExpDecay(Scheduler):
    learning_rate: float
    gamma: float

    def _check(self) -> None:
        if self.gamma <= 0:
            raise ValueError("gamma must be greater than 0")

    def _rate(self, epoch: int) -> float:
        return self.learning_rate * math.exp(-self.gamma * epoch)


@scheduler("optimizer.lr.InverseTimeDecay")
@dataclass
class InverseTimeDecay(Scheduler):
    learning_rate: float
    gamma: float

    def _rate(self, epoch: int) -> float:
        return self.learning_rate / (1 + self.gamma * epoch)


@scheduler("optimizer.lr.PolynomialDecay")
@dataclass
class PolynomialDecay(Scheduler):
    learning_rate: float
    decay_steps: int
    end_lr: float
    power: float
    cycle: bool

    def _check(self) -> None:
        _require_positive_integer(self.decay_steps)
        if self.power <= 0:
            raise ValueError("power must be greater than 0")

    def _rate(self, epoch: int) -> float:
        cycles = max(math.ceil(epoch / self.decay_steps), 1) if self.cycle else 1
        left = max(1 - epoch / (self.decay_steps * cycles), 0)
        return _between(self.end_lr, self.learning_rate, left**self.power)


@scheduler("optimizer.lr.LinearWarmup")
@dataclass
class LinearWarmup(Scheduler):
    learning_rate: Any
    warmup_steps: int
    start_lr: float
    end_lr: float

    def _check(self) -> None:
        _require_positive_integer(self.warmup_steps)
        if not 0 <= self.start_lr < self.end_lr:
            raise RuntimeError("the rate does not rise during the warm-up")

    def _rate(self, epoch: int) -> float:
        if epoch < self.warmup_steps:
            return _between(self.start_lr, self.end_lr, epoch / self.warmup_steps)
        later = self.learning_rate
        return later._rate(epoch - self.warmup_steps) if isinstance(later, Scheduler) else later


@scheduler("optimizer.lr.ExponentialDecay")
@dataclass
class ExponentialDecay(Scheduler):
    learning_rate: float
    gamma: float

    def _check(self) -> None:
        if not 0 < self.gamma < 1:
            raise ValueError("gamma must lie between 0 and 1")

    def _rate(self, epoch: int) -> float:
        return self.learning_rate * self.gamma**epoch


@scheduler("optimizer.lr.MultiStepDecay")
@dataclass
class MultiStepDecay(Scheduler):
    learning_rate: float
    milestones: Sequence[int]
    gamma: float

    def _check(self) -> None:
        _require_decay(self.gamma)
        if list(self.milestones) != sorted(set(self.milestones)):
            raise ValueError("the milestones must be increasing")

    def _rate(self, epoch: int) -> float:
        return self.learning_rate * self.gamma ** bisect_right(self.milestones, epoch)


@scheduler("optimizer.lr.StepDecay")
@dataclass
class StepDecay(Scheduler):
    learning_rate: float
    step_size: int
    gamma: float

    def _check(self) -> None:
        _require_positive_integer(self.step_size)
        _require_decay(self.gamma)

    def _rate(self, epoch: int) -> float:
        return self.learning_rate * self.gamma ** (epoch // self.step_size)


@scheduler("optimizer.lr.LambdaDecay")
@dataclass
class LambdaDecay(Scheduler):
    learning_rate: float
    lr_lambda: Sequence[float]
    """A line holds no function, so it lists the function's values from epoch 0 on. They repeat."""

    def _check(self) -> None:
        if not isinstance(self.lr_lambda, list | tuple) or not self.lr_lambda:
            raise TypeError("lr_lambda must be a function, which a line gives as a list of its values")

    def _factor(self, epoch: int) -> float:
        return self.lr_lambda[epoch % len(self.lr_lambda)]

    def _rate(self, epoch: int) -> float:
        return self.learning_rate * self._factor(epoch)


@scheduler("optimizer.lr.MultiplicativeDecay")
class MultiplicativeDecay(LambdaDecay):
    def _rate(self, epoch: int) -> float:
        return self.learning_rate * math.prod(map(self._factor, range(1, epoch + 1)))


@scheduler("optimizer.lr.CosineAnnealingDecay")
@dataclass
class CosineAnnealingDecay(Scheduler):
    learning_rate: float
    T_max: int
    eta_min: float

    def _check(self) -> None:
        _require_positive_integer(self.T_max)

    def _rate(self, epoch: int) -> float:
        return _along_cosine(self.learning_rate, self.eta_min, epoch / self.T_max)


@scheduler("optimizer.lr.CosineAnnealingWarmRestarts")
@dataclass
class CosineAnnealingWarmRestarts(Scheduler):
    learning_rate: float
    T_0: int
    T_mult: int
    eta_min: float

    def _check(self) -> None:
        _require_positive_integer(self.T_0)
        _require_positive_integer(self.T_mult)

    def _rate(self, epoch: int) -> float:
        period = self.T_0
        while epoch >= period and self.T_mult > 1:
            epoch, period = epoch - period, period * self.T_mult
        return _along_cosine(self.learning_rate, self.eta_min, epoch % period / period)


@scheduler("optimizer.lr.LinearLR")
@dataclass
class LinearLR(Scheduler):
    learning_rate: float
    total_steps: int
    start_factor: float
    end_factor: float

    def _check(self) -> None:
        if not (0 < self.start_factor <= 1 and 0 <= self.end_factor <= 1 and self.total_steps > 0):
            raise RuntimeError("a factor is no share of the rate, or there are no steps")

    def _rate(self, epoch: int) -> float:
        return self.learning_rate * _between(
            self.start_factor, self.end_factor, min(epoch / self.total_steps, 1)
        )


def _epochs_of_the_cycle(args: Any) -> dict[str, int]:
    left = (
        args.total_steps - args.last_epoch - 1
        if type(args.total_steps) is type(args.last_epoch) is int
        else 1
    )
    return {"steps": min(max(left, 1), _MOST_EPOCHS)}


@scheduler("optimizer.lr.OneCycleLR")
@dataclass
class OneCycleLR(Scheduler):
    max_learning_rate: float
    total_steps: int
    divide_factor: float
    end_learning_rate: float
    phase_pct: float
    anneal_strategy: str
    three_phase: bool

    def _check(self) -> None:
        _require_positive_integer(self.total_steps)
        if min(self.max_learning_rate, self.end_learning_rate) < 0 or self.divide_factor <= 0:
            raise RuntimeError("a learning rate is negative")
        if not 0 <= self.phase_pct <= 1 or (self.three_phase and self.phase_pct >= 0.5):
            raise RuntimeError("the phases do not fit into the steps")

    def _rate(self, epoch: int) -> float:
        if epoch >= self.total_steps:
            raise NoReference("the docstring gives no rate after total_steps")
        move: Callable[..., float] = option({"cos": _along_cosine, "linear": _between}, self.anneal_strategy)
        first, last = self.max_learning_rate / self.divide_factor, self.total_steps - 1
        # The last step of a phase reaches that phase's rate.
        peak = self.phase_pct * self.total_steps - 1
        if peak <= 0:
            raise NoReference("the rate cannot rise within one step")
        corners = [(0.0, first), (peak, self.max_learning_rate)]
        if self.three_phase:
            corners.append((2 * peak, first))
        corners.append((last, self.end_learning_rate))
        phase = next(number for number in range(1, len(corners)) if epoch <= corners[number][0])
        (begin, start), (finish, end) = corners[phase - 1 : phase + 1]
        return move(start, end, (epoch - begin) / (finish - begin))

    @method(own_signature=True, drawn=_epochs_of_the_cycle)
    def step(self, *, steps: Any = None) -> dict[str, Tensor]:
        return super().step(steps=steps)


@scheduler("optimizer.lr.CyclicLR")
@dataclass
class CyclicLR(Scheduler):
    base_learning_rate: float
    max_learning_rate: float
    step_size_up: int
    step_size_down: int | None
    mode: str
    exp_gamma: float

    def _check(self) -> None:
        _require_positive_integer(self.step_size_up)
        if self.step_size_down is not None:
            _require_positive_integer(self.step_size_down)
        if min(self.base_learning_rate, self.max_learning_rate) < 0:
            raise RuntimeError("a learning rate is negative")

    def _rate(self, epoch: int) -> float:
        up, down = self.step_size_up, self.step_size_down or self.step_size_up
        cycle, step = divmod(epoch, up + down)
        height = step / up if step <= up else (up + down - step) / down
        scales = {"triangular": 1, "triangular2": 0.5**cycle, "exp_range": self.exp_gamma**epoch}
        return _between(self.base_learning_rate, self.max_learning_rate, height * option(scales, self.mode))


def _wandering(draw: Draw) -> np.ndarray:
    """Runs of better and of worse epochs, by steps on both sides of a usual threshold."""
    steps = draw.rng.choice([-1, 1], draw.size) * 10 ** draw.rng.uniform(-5, -0.7, draw.size)
    drift = 0.02 if draw.args.mode == "max" else -0.02
    return 4 * np.exp(np.cumsum(steps + drift * (draw.rng.random(draw.size) < 0.3)))


@scheduler(
    "optimizer.lr.ReduceOnPlateau",
    invoke=PlateauSteps,
    metrics=Domain(_wandering, smooth=False),
    constants={"metrics": "They are only compared with each other."},
)
@dataclass
class ReduceOnPlateau(Scheduler):
    learning_rate: float
    mode: str
    factor: float
    patience: int
    threshold: float
    threshold_mode: str
    cooldown: int
    min_lr: float
    epsilon: float

    def _check(self) -> None:
        _require_decay(self.factor)

    def _rate(self, epoch: int) -> float:
        raise NoReference("inside another scheduler, ReduceOnPlateau is given no metrics")

    def _rates(self, count: int) -> list[float]:
        """An optimizer's steps have no loss, so they report one that never improves."""
        return self._following([1.0] * (count - 1))

    def _following(self, metrics: list[float]) -> list[float]:
        sign = option({"min": 1, "max": -1}, self.mode.lower())
        is_relative = option({"rel": True, "abs": False}, self.threshold_mode.lower())
        rates, best, waited, resting = [self.learning_rate], None, 0, 0
        for metric in metrics:
            rate = rates[-1]
            if resting:
                resting -= 1
            elif best is None or sign * (best - metric) > self.threshold * (abs(best) if is_relative else 1):
                best, waited = metric, 0
            elif waited < self.patience:
                waited += 1
            else:
                waited, resting, reduced = 0, self.cooldown, max(rate * self.factor, self.min_lr)
                rate = reduced if rate - reduced > self.epsilon else rate
            rates.append(rate)
        return rates

    @method(own_signature=True, drawn=lambda a: {"metrics": TensorSpec((4 * _FEWEST_EPOCHS,), "float64")})
    def step(self, *, metrics: Tensor = None) -> dict[str, Tensor]:  # type: ignore[override]
        return _results(self._following(metrics.tolist()))
