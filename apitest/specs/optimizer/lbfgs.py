"""L-BFGS. Its docstring names Nocedal and Wright's Algorithm 7.5, which torch's class implements."""

from dataclasses import dataclass
from typing import Any

from apitest.config.call import TensorSpec
from apitest.inputs.domains import ordinary, strictly
from apitest.specs.helpers import reasons
from apitest.specs.objects import method
from apitest.specs.optimizer.drivers import ClosureSteps
from apitest.specs.optimizer.gradient_rules import clipped, penalty, regularized
from apitest.specs.optimizer.training import Optimizer, tensors_of
from apitest.specs.toolkit import NoReference, Tensor, api, torch

_finite = ordinary.but(edges="none").because(
    "The search is defined only where the loss is finite and has digits."
)


def _bowl_for(args: Any) -> dict[str, Any]:
    like = [TensorSpec(tensor.shape, tensor.dtype) for tensor in tensors_of(args.parameters)]
    return {"centres": like, "curvatures": like}


@api(
    "optimizer.LBFGS",
    invoke=ClosureSteps,
    dygraph_only=reasons.TAKES_STEPS,
    constants=dict.fromkeys(("parameters", "centres", "curvatures"), reasons.AFTER_BACKWARD),
    parameters=_finite,
    centres=_finite,
    curvatures=strictly(0.3, 3).because("The loss must have a minimum."),
)
@dataclass
class LBFGS(Optimizer):
    max_iter: int
    max_eval: int | None
    tolerance_grad: float
    tolerance_change: float
    history_size: int
    line_search_fn: str | None
    weight_decay: Any

    @method(own_signature=True, drawn=_bowl_for)
    def step(self, *, centres: Any = None, curvatures: Any = None) -> dict[str, list[Tensor]]:  # type: ignore[override]
        weights = [weight.value.clone() for weight in self._weights()]
        if isinstance(self.parameters[0], dict) or not isinstance(self.learning_rate, float):
            raise NoReference("LBFGS documents neither groups nor schedulers")

        def closure() -> Tensor:
            offsets = [weight - centre for weight, centre in zip(weights, centres, strict=True)]
            gradients = [curvature * offset for curvature, offset in zip(curvatures, offsets, strict=True)]
            for weight, gradient in zip(weights, clipped(gradients, [self.grad_clip] * len(weights))):
                weight.grad = regularized(gradient, weight, self.weight_decay)
            loss = sum((gradient * offset).sum() / 2 for gradient, offset in zip(gradients, offsets))
            return loss + sum(penalty(weight, self.weight_decay) for weight in weights)

        search = torch.optim.LBFGS(
            weights,
            lr=self.learning_rate,
            max_iter=self.max_iter,
            max_eval=self.max_eval,
            tolerance_grad=self.tolerance_grad,
            tolerance_change=self.tolerance_change,
            history_size=self.history_size,
            line_search_fn=self.line_search_fn,
        )
        search.step(closure)
        search.step(closure)
        return dict.fromkeys(("parameters", "parameters after a reload"), weights)
