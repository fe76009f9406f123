"""What the references of all optimizers share: groups, clipping, precision, and the drawn gradients."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from apitest.config.call import TensorSpec, find
from apitest.inputs.domains import as_number, derived, ordinary, strictly
from apitest.inputs.draw import Draw
from apitest.specs.helpers import reasons
from apitest.specs.objects import method
from apitest.specs.optimizer.drivers import OptimizerSteps
from apitest.specs.optimizer.gradient_rules import clipped, regularized
from apitest.specs.optimizer.schedulers import rates_of
from apitest.specs.toolkit import NoReference, Tensor, api, torch, widened

if TYPE_CHECKING:
    from typing_extensions import Self

STEPS = 10
"""RAdam changes its formula at the sixth."""
State = dict[str, Any]
_GROUP_OPTIONS = frozenset(
    """
    beta1 beta2 centered epsilon grad_clip initial_accumulator_value lamb_weight_decay momentum momentum_decay
    rescale_grad rho use_nesterov weight_decay
    """.split()
)


def _varied(values: np.ndarray, draw: Draw) -> np.ndarray:
    """Some steps are far smaller than others, so that not all are clipped, and a running maximum matters."""
    sizes = np.resize([1, 0.25, 2, 2.0**-5, 2.0**-6, 1, 2.0**-4, 0.5], draw.shape[:1])
    return ((values + np.copysign(0.125, values)).T * sizes).T if draw.dtype.kind == "float" else values


def _small(draw: Draw) -> np.ndarray:
    """Each element keeps a size of its own, down to where an epsilon of 1e-8 decides the step."""
    smallest = -3 if draw.dtype.name == "float16" else -9
    return varied.draw(draw) * 10 ** draw.rng.uniform(smallest, 0, draw.shape[1:])


varied = derived(ordinary, _varied)
gradients = varied.but(own_edges={"small_gradients": _small})
rates = as_number(strictly(0.01, 0.5))
optimizer = partial(
    api,
    invoke=OptimizerSteps,
    dygraph_only=reasons.TAKES_STEPS,
    constants=dict.fromkeys(("parameters", "gradients"), reasons.AFTER_BACKWARD),
    gradients=gradients,
)


def tensors_of(parameters: Any) -> list[TensorSpec]:
    """Of a line's `parameters`, in groups or not."""
    items = parameters if isinstance(parameters, list | tuple) else []
    return list(find(TensorSpec, [item.get("params") if type(item) is dict else item for item in items]))


def _gradients_for(args: Any) -> dict[str, Any]:
    return {"gradients": [TensorSpec((STEPS, *p.shape), p.dtype) for p in tensors_of(args.parameters)]}


@dataclass
class Weight:
    """A parameter, with the settings of its group."""

    value: Tensor
    settings: Any
    rate_scale: float


@dataclass(kw_only=True)
class Optimizer:
    """A subclass adds its settings as fields, and gives `_updated`."""

    learning_rate: Any
    parameters: Any
    grad_clip: Any

    def _updated(self, weight: Tensor, gradient: Tensor, state: State, rate: float, t: int) -> Tensor:
        """Step t, counted from 1. `state` starts as zeros. A key that starts with `_` is not compared."""
        raise NotImplementedError

    def _check(self) -> None:
        """Refuses the settings that have no meaning."""
        for name in ("beta1", "beta2"):
            if not 0 <= getattr(self, name, 0) < 1:
                raise RuntimeError(f"{name} is not a decay rate")
        if getattr(self, "epsilon", 0) < 0:
            raise RuntimeError("epsilon is negative")

    def _for_parameter(self, place: int) -> "Self":
        """For settings that are functions of the parameter."""
        return self

    def _weights(self) -> list[Weight]:
        if not isinstance(self.parameters, list | tuple):
            raise TypeError("parameters must be a list of tensors or of groups")
        if not self.parameters:
            raise RuntimeError("there is nothing to optimize")
        is_grouped = isinstance(self.parameters[0], dict)
        weights: list[Weight] = []
        for group in self.parameters if is_grouped else [{"params": self.parameters}]:
            options = dict(group)
            if "params" not in options:
                raise ValueError("a group must have params")
            # A group's learning rate is a factor of the optimizer's.
            tensors, scale = options.pop("params"), options.pop("learning_rate", 1.0)
            if not set(options) <= _GROUP_OPTIONS.intersection(field.name for field in fields(self)):
                raise NoReference("a group sets an option that is not documented for groups")
            settings = replace(self, **options)
            settings._check()
            for tensor in tensors if isinstance(tensors, list | tuple) else [tensors]:
                if not tensor.is_floating_point():
                    raise NoReference("the formulas are documented for real floats only")
                weights.append(Weight(tensor, settings._for_parameter(len(weights)), scale))
        return weights

    def _in_precision_of(self, tensor: Tensor) -> "Self":
        """A float32 kernel may hold beta2 in float32, which leaves 1 - beta2 with only five digits.

        So does this. The run in float64 then measures what that costs, and allows it for float32 alone.
        """
        floats = {name: value for name, value in vars(self).items() if type(value) is float}
        return replace(self, **{name: tensor.new_tensor(value) for name, value in floats.items()})

    def _regularized(self, gradient: Tensor, weight: Tensor) -> Tensor:
        return regularized(gradient, weight, getattr(self, "weight_decay", None))

    @method(own_signature=True, drawn=_gradients_for)
    def step(self, *, gradients: list[Tensor] | None = None) -> dict[str, list[Tensor]]:
        weights, has_master = self._weights(), getattr(self, "multi_precision", False)
        assert gradients
        values = [widened(weight.value) for weight in weights]
        stored = [value.dtype if has_master else w.value.dtype for w, value in zip(weights, values)]
        settings = [weight.settings._in_precision_of(value) for weight, value in zip(weights, values)]
        states: list[State] = [defaultdict(partial(torch.zeros_like, value)) for value in values]
        for step, rate in enumerate(rates_of(self.learning_rate, len(gradients[0]))):
            given = [widened(gradient[step]) for gradient in gradients]
            limited = clipped(given, [own.grad_clip for own in settings])
            for at, (weight, own) in enumerate(zip(weights, settings)):
                gradient = own._regularized(limited[at], values[at])
                new = own._updated(values[at], gradient, states[at], rate * weight.rate_scale, step + 1)
                values[at] = widened(new.to(stored[at]))
        parameters = [value.to(weight.value.dtype) for weight, value in zip(weights, values)]
        results = {"parameters": parameters}
        if has_master:
            results["master weights"] = values
        for part in sorted(part for part in states[0] if not part.startswith("_")):
            results[part] = [state[part].to(dtype) for state, dtype in zip(states, stored)]
        return results | {"parameters after a reload": parameters}
