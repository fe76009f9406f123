"""Take Paddle's optimizers and schedulers through their steps, as a training loop does.

A reproducer holds the source of these classes. So each uses only its base class and the names imported here.
"""

import inspect
import io
from typing import Any

from apitest.specs.toolkit import paddle


class Steps:
    def __init__(self, make: Any, /, *args: Any, **kwargs: Any) -> None:
        self.make, self.arguments = make, inspect.signature(make).bind(*args, **kwargs).arguments

    def new_arguments(self) -> dict[str, Any]:
        """With a scheduler that has taken no step."""
        return {
            name: value.new() if isinstance(value, Steps) else value for name, value in self.arguments.items()
        }

    def new(self) -> Any:
        arguments = self.new_arguments()
        if isinstance(factors := arguments.get("lr_lambda"), list | tuple):
            arguments["lr_lambda"] = lambda epoch: factors[epoch % len(factors)]
        return self.make(**arguments)

    @staticmethod
    def saved_and_loaded(state: dict[str, Any]) -> dict[str, Any]:
        if not state:
            return state
        paddle.save(state, file := io.BytesIO())
        file.seek(0)
        return paddle.load(file)


class SchedulerSteps(Steps):
    def step(self, *, steps: int, metrics: Any = None) -> dict[str, Any]:
        """The rate of each epoch. Then again, with a new scheduler that takes over the state halfway."""
        return {
            "rates": self.rates(steps, metrics, reload_at=None),
            "rates after a reload": self.rates(steps, metrics, reload_at=steps // 2),
        }

    def rates(self, steps: int, metrics: Any, reload_at: int | None) -> Any:
        scheduler = self.new()
        rates = [scheduler()]
        for epoch in range(1, steps):
            if epoch == reload_at:
                state, scheduler = self.saved_and_loaded(scheduler.state_dict()), self.new()
                scheduler.set_state_dict(state)
            if metrics is None:
                scheduler.step()
            else:
                scheduler.step(metrics[epoch - 1])
            rates.append(scheduler())
        # As an optimizer stores them for all but float64 parameters.
        return paddle.to_tensor([float(rate) for rate in rates], "float32")


class PlateauSteps(SchedulerSteps):
    def step(self, *, metrics: Any) -> dict[str, Any]:  # type: ignore[override]
        return super().step(steps=len(metrics) + 1, metrics=metrics)


class OptimizerSteps(Steps):
    STATE = (
        *(
            "_avg_squared_grad",
            "_avg_squared_update",
            "inf_norm",
            "learning_rates",
            "mean_grad",
            "mean_square",
        ),
        *("moment", "moment1", "moment2", "moment2_max", "momentum", "prevs", "velocity"),
    )
    """The parts of `state_dict` that the documented formulas define."""

    def step(self, *, gradients: list[Any]) -> dict[str, Any]:
        """`gradients` has a tensor for each parameter, whose first axis counts the steps."""
        return self.twice(gradients, len(gradients[0]) if gradients else 0)

    def twice(self, data: Any, steps: int) -> dict[str, Any]:
        """All steps. Then the second half again, by a new optimizer that is given the saved state."""
        # Each guard numbers the names in `state_dict` from zero, as a new process does.
        with paddle.utils.unique_name.guard():
            optimizer, weights = self.start()
            self.run(optimizer, weights, data, range(steps // 2))
            state = self.saved_and_loaded(optimizer.state_dict())
            halfway = [weight.detach().clone() for weight in weights]
            self.run(optimizer, weights, data, range(steps // 2, steps))
            results = {
                "parameters": [weight.detach() for weight in weights],
                **self.state(optimizer, weights),
            }
        with paddle.utils.unique_name.guard():
            optimizer, weights = self.start(halfway)
            optimizer.set_state_dict(state)
            self.run(optimizer, weights, data, range(steps // 2, steps))
        return results | {"parameters after a reload": [weight.detach() for weight in weights]}

    def start(self, values: list[Any] | None = None) -> tuple[Any, list[Any]]:
        """A new optimizer over copies of the line's tensors, or of `values`."""
        arguments, weights = self.new_arguments(), list[Any]()

        def as_parameters(given: Any) -> Any:
            if isinstance(given, dict):
                return given | {"params": as_parameters(given["params"])}
            if isinstance(given, list | tuple):
                return [as_parameters(item) for item in given]
            value = values[len(weights)] if values else given
            weights.append(paddle.base.framework.EagerParamBase.from_tensor(value.detach().clone()))
            weights[-1].name, weights[-1].stop_gradient = f"w{len(weights)}", False
            return weights[-1]

        def answering(answers: Any) -> Any:
            by_name = {weight.name: answer for weight, answer in zip(weights, answers, strict=True)}
            return lambda asked: by_name[getattr(asked, "name", asked)]

        if arguments.get("parameters") is not None:
            arguments["parameters"] = as_parameters(arguments["parameters"])
        for name in ("apply_decay_param_fun", "exclude_from_weight_decay_fn", "lr_ratio"):
            if isinstance(arguments.get(name), list | tuple):
                arguments[name] = answering(arguments[name])
        self.scheduler = arguments.get("learning_rate")
        return self.make(**arguments), weights

    def run(self, optimizer: Any, weights: list[Any], gradients: list[Any], steps: range) -> None:
        for step in steps:
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.grad = gradient[step].clone()
            optimizer.step()
            optimizer.clear_grad()
            if isinstance(self.scheduler, paddle.optimizer.lr.ReduceOnPlateau):
                self.scheduler.step(1.0)
            elif isinstance(self.scheduler, paddle.optimizer.lr.LRScheduler):
                self.scheduler.step()

    def state(self, optimizer: Any, weights: list[Any]) -> dict[str, list[Any]]:
        """In the dtype of the tensor that is updated, since no other is documented."""
        state, found = optimizer.state_dict(), {}
        updated = [state.get("master_weights", {}).get(weight.name, weight) for weight in weights]
        if self.arguments.get("multi_precision"):
            found["master weights"] = [tensor.detach() for tensor in updated]
        prefix = f"{self.arguments['name']}_" if self.arguments.get("name") else ""
        for part in self.STATE:
            keys = {f"{tensor.name}_{prefix}{part}_0": tensor.dtype for tensor in updated}
            if tensors := [state[key].astype(dtype).detach() for key, dtype in keys.items() if key in state]:
                found[part.lstrip("_")] = tensors
        return found


class ClosureSteps(OptimizerSteps):
    """For an optimizer that asks for the loss itself. It takes two steps down a quadratic bowl."""

    def step(self, *, centres: list[Any], curvatures: list[Any]) -> dict[str, Any]:  # type: ignore[override]
        return self.twice(list(zip(centres, curvatures, strict=True)), 2)

    def run(self, optimizer: Any, weights: list[Any], bowls: list[Any], steps: range) -> None:
        def closure() -> Any:
            optimizer.clear_grad()
            pairs = zip(weights, bowls, strict=True)
            loss: Any = sum((curvature * (w - centre) ** 2).sum() / 2 for w, (centre, curvature) in pairs)
            loss.backward()
            return loss

        for _ in steps:
            optimizer.step(closure)
