"""The optimizers, each by the formula in its docstring.

Two docstrings contradict the paper that they say they implement, in a way that cannot be meant. There the
paper decides: see `AdamW` and `Lamb`.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from apitest.inputs.domains import as_number, strictly
from apitest.specs.optimizer.gradient_rules import L1Decay, L2Decay, regularized
from apitest.specs.optimizer.training import Optimizer, State, gradients, optimizer, rates
from apitest.specs.toolkit import NoReference, Tensor, torch

if TYPE_CHECKING:
    from typing_extensions import Self

_BETAS: dict[str, Any] = {
    "beta1": as_number(strictly(0.5, 0.95)),
    "beta2": as_number(strictly(0.9, 0.999)),
}
_epsilons = as_number(strictly(1e-9, 1e-8))
_decays = as_number(strictly(0.01, 0.1))


def _average(state: State, part: str, decay: Any, value: Tensor) -> Tensor:
    state[part] = decay * state[part] + (1 - decay) * value
    return state[part]


def _answer(function: Any, place: int, otherwise: Any) -> Any:
    """A line holds no function, so it lists the function's value for each parameter."""
    if function is None:
        return otherwise
    if not isinstance(function, list | tuple) or place >= len(function):
        raise TypeError("a line gives a function of the parameters as a list with a value for each")
    return function[place]


@optimizer("optimizer.SGD")
@dataclass
class SGD(Optimizer):
    weight_decay: Any
    multi_precision: bool

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        return weight - rate * gradient


@optimizer("optimizer.Momentum", learning_rate=rates)
@dataclass
class Momentum(Optimizer):
    momentum: float
    use_nesterov: bool
    weight_decay: Any
    multi_precision: bool
    rescale_grad: float
    use_multi_tensor: bool

    def _regularized(self, gradient: Tensor, weight: Tensor) -> Tensor:
        return regularized(gradient * self.rescale_grad, weight, self.weight_decay)

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        velocity = state["velocity"] = self.momentum * state["velocity"] + gradient
        return weight - rate * (gradient + self.momentum * velocity if self.use_nesterov else velocity)


@optimizer("optimizer.Adagrad", learning_rate=rates)
@dataclass
class Adagrad(Optimizer):
    epsilon: float
    weight_decay: Any
    initial_accumulator_value: float

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        state["moment"] = (state["moment"] if t > 1 else self.initial_accumulator_value) + gradient**2
        return weight - rate * gradient / (state["moment"].sqrt() + self.epsilon)


@optimizer("optimizer.Adadelta", learning_rate=rates)
@dataclass
class Adadelta(Optimizer):
    epsilon: float
    rho: float
    weight_decay: Any

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        squares = _average(state, "avg_squared_grad", self.rho, gradient**2)
        change = gradient * ((state["avg_squared_update"] + self.epsilon) / (squares + self.epsilon)).sqrt()
        _average(state, "avg_squared_update", self.rho, change**2)
        return weight - rate * change


@optimizer("optimizer.RMSProp")
@dataclass
class RMSProp(Optimizer):
    rho: float
    epsilon: float
    momentum: float
    centered: bool
    weight_decay: Any

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        squares = _average(state, "mean_square", self.rho, gradient**2)
        mean = _average(state, "mean_grad", self.rho, gradient) if self.centered else state["mean_grad"]
        change = rate * gradient / (squares - mean**2 + self.epsilon).sqrt()
        state["momentum"] = self.momentum * state["momentum"] + change
        return weight - state["momentum"]


@optimizer("optimizer.ASGD", learning_rate=rates)
@dataclass
class ASGD(Optimizer):
    batch_num: int
    weight_decay: Any
    multi_precision: bool

    def _check(self) -> None:
        if self.batch_num < 1:
            raise RuntimeError("an epoch has no batches")

    def _regularized(self, gradient: Tensor, weight: Tensor) -> Tensor:
        """The formula adds the decay after it has taken the mean."""
        return gradient

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        last = f"_gradient of batch {(t - 1) % self.batch_num}"
        state["_sum"], state[last] = state["_sum"] - state[last] + gradient, gradient
        return weight - rate * regularized(state["_sum"] / min(t, self.batch_num), weight, self.weight_decay)


@optimizer(
    "optimizer.Rprop",
    learning_rate=rates,
    gradients=gradients.but(edges="scales").because("The formula has no case for a product that is NaN."),
)
@dataclass
class Rprop(Optimizer):
    learning_rate_range: tuple[float, float]
    etas: tuple[float, float]
    multi_precision: bool

    def _check(self) -> None:
        (least, most), (down, up) = self.learning_rate_range, self.etas
        is_within = not isinstance(self.learning_rate, float) or least <= self.learning_rate <= most
        if not (is_within and least > 0 and 0 < down < 1 < up):
            raise RuntimeError("the rate is outside its range, or the etas do not decrease and increase it")

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        (least, most), (down, up) = self.learning_rate_range, self.etas
        before = state["learning_rates"] if t > 1 else torch.full_like(weight, rate)
        if gradient.isnan().any():
            raise NoReference("the formulas have no case for a gradient that is NaN")
        # Of the signs, since the product of two small gradients underflows.
        agreement = state["prevs"].sign() * gradient.sign()
        faster, slower = (before * up).clamp(max=most), (before * down).clamp(min=least)
        state["learning_rates"] = torch.where(
            agreement > 0, faster, torch.where(agreement < 0, slower, before)
        )
        state["prevs"] = torch.where(agreement < 0, 0, gradient)
        return weight - state["prevs"].sign() * state["learning_rates"]


def _larger(first: Tensor, second: Tensor) -> Tensor:
    if first.isnan().any() or second.isnan().any():
        raise NoReference("the formulas do not say what the running maximum is after a NaN")
    return torch.maximum(first, second)


@dataclass
class _WithMoments(Optimizer):
    beta1: float
    beta2: float
    epsilon: float

    def _moments(self, gradient: Tensor, state: State) -> tuple[Tensor, Tensor]:
        first = _average(state, "moment1", self.beta1, gradient)
        second = _average(state, "moment2", self.beta2, gradient**2)
        if getattr(self, "amsgrad", False):
            second = state["moment2_max"] = _larger(second, state["moment2_max"])
        return first, second

    def _direction(self, gradient: Tensor, state: State, t: int) -> Tensor:
        first, second = self._moments(gradient, state)
        return first / (1 - self.beta1**t) / ((second / (1 - self.beta2**t)).sqrt() + self.epsilon)


@optimizer("optimizer.Adam", epsilon=_epsilons, **_BETAS)
@dataclass
class Adam(_WithMoments):
    weight_decay: Any
    lazy_mode: bool
    """It concerns only sparse gradients."""
    multi_precision: bool
    use_multi_tensor: bool
    amsgrad: bool = False

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        first, second = self._moments(gradient, state)
        corrected = rate * (1 - self.beta2**t) ** 0.5 / (1 - self.beta1**t)
        return weight - corrected * first / (second.sqrt() + self.epsilon)


@optimizer("optimizer.AdamW", epsilon=_epsilons, weight_decay=_decays, **_BETAS)
@dataclass
class AdamW(_WithMoments):
    """Algorithm 2 of its paper. The docstring would also multiply the decay by the bias correction."""

    weight_decay: Any
    lr_ratio: Any
    apply_decay_param_fun: Any
    lazy_mode: bool
    multi_precision: bool
    amsgrad: bool = False

    def _check(self) -> None:
        super()._check()
        if isinstance(self.weight_decay, L1Decay | L2Decay | None):
            raise TypeError("weight_decay must be a number or a tensor")

    def _for_parameter(self, place: int) -> "Self":
        decay = self.weight_decay if _answer(self.apply_decay_param_fun, place, True) else 0.0
        return replace(self, weight_decay=decay, lr_ratio=_answer(self.lr_ratio, place, 1.0))

    def _regularized(self, gradient: Tensor, weight: Tensor) -> Tensor:
        return gradient

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        return weight - rate * self.lr_ratio * (
            self._direction(gradient, state, t) + self.weight_decay * weight
        )


@optimizer("optimizer.Lamb", learning_rate=rates, epsilon=_epsilons, **_BETAS)
@dataclass
class Lamb(_WithMoments):
    """The docstring divides the moments by beta^t, where its paper has 1 - beta^t."""

    lamb_weight_decay: float
    exclude_from_weight_decay_fn: Any
    multi_precision: bool
    always_adapt: bool

    def _for_parameter(self, place: int) -> "Self":
        is_excluded = _answer(self.exclude_from_weight_decay_fn, place, False)
        return replace(self, lamb_weight_decay=0.0) if is_excluded else self

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        change = self._direction(gradient, state, t) + self.lamb_weight_decay * weight
        size, length = weight.norm(), change.norm()
        # The ratio means nothing unless both norms are positive numbers.
        is_adapted = (self.always_adapt or self.lamb_weight_decay != 0) and size > 0 and length > 0
        return weight - rate * (size / length if is_adapted else 1) * change


@optimizer("optimizer.Adamax", epsilon=_epsilons, **_BETAS)
@dataclass
class Adamax(_WithMoments):
    weight_decay: Any

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        moment = _average(state, "moment", self.beta1, gradient)
        state["inf_norm"] = _larger(self.beta2 * state["inf_norm"] + self.epsilon, gradient.abs())
        return weight - rate / (1 - self.beta1**t) * moment / state["inf_norm"]


@optimizer("optimizer.NAdam", weight_decay=_decays, **_BETAS)
@dataclass
class NAdam(_WithMoments):
    momentum_decay: float
    weight_decay: Any

    def _check(self) -> None:
        super()._check()
        if self.momentum_decay < 0:
            raise RuntimeError("momentum_decay is negative")

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        first, second = self._moments(gradient, state)
        *mus, ahead = [
            self.beta1 * (1 - 0.96 ** (step * self.momentum_decay) / 2) for step in range(1, t + 2)
        ]
        product = math.prod(mus)
        moment = ahead * first / (1 - product * ahead) + (1 - mus[-1]) * gradient / (1 - product)
        return weight - rate * moment / ((second / (1 - self.beta2**t)).sqrt() + self.epsilon)


@optimizer("optimizer.RAdam", weight_decay=_decays, **_BETAS)
@dataclass
class RAdam(_WithMoments):
    weight_decay: Any

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        first, second = self._moments(gradient, state)
        # In float32 the difference below would have one digit left.
        beta2 = float(self.beta2)
        limit = 2 / (1 - beta2) - 1
        rho = limit - 2 * t * beta2**t / (1 - beta2**t)
        change = rate * first / (1 - self.beta1**t)
        if rho <= 5:
            return weight - change
        rectifier = math.sqrt((rho - 4) * (rho - 2) * limit / ((limit - 4) * (limit - 2) * rho))
        return weight - change * rectifier * math.sqrt(1 - beta2**t) / (second.sqrt() + self.epsilon)
