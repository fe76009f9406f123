"""The `paddle._C_ops` that update state in place. They have no references: this says what they overwrite."""

from collections.abc import Callable
from typing import Any

from apitest.inputs.domains import one_of, strictly
from apitest.specs.helpers import reasons
from apitest.specs.registry import SPECS, Spec

_ADAM = "*param grad rate *moment *square *square *power *power *param skip"
# The tensors of each op in order, from Paddle's phi/api/include/api.h. A star marks those that it writes.
_TENSORS = {
    "adadelta_": "*param grad *square *square rate *param",
    "adagrad_": "*param grad *square rate *param",
    "adam_": _ADAM,
    "adamax_": "*param grad rate *moment *square power *param",
    "adamw_": _ADAM,
    "asgd_": "*param grad rate *moment *moment count *param",
    "average_accumulates_": "param *moment *moment *moment *count *count *count",
    "check_finite_and_unscale_": "*grad count",
    "fused_adam_": _ADAM,
    "lamb_": "*param grad rate *moment *square *power *power *param skip",
    "merged_adam_": _ADAM.removesuffix(" skip"),
    "merged_momentum_": "*param grad *moment rate *param",
    "momentum_": "*param grad *moment rate *param",
    "nadam_": "*param grad rate *power *power *power *moment *square *param",
    "radam_": "*param grad rate *power *power *count *moment *square *param",
    "rmsprop_": "*param *square grad *moment rate *small *param",
    "rprop_": "*param grad *moment *rate *param rate rate",
    "sgd_": "*param rate grad *param",
    "update_loss_scaling_": "*grad skip *count *count *count",
}
_DOMAINS = {
    "rate": strictly(0.01, 0.5).because("A learning rate is positive."),
    "square": strictly(0.1, 4).because("A running mean of squares is positive."),
    "power": strictly(0.5, 0.99).because("A power of a decay rate lies between 0 and 1."),
    "small": strictly(-0.2, 0.2).because("The square of a mean cannot exceed the mean of the squares."),
    "count": strictly(1, 9).because("A count or a loss scale is at least 1."),
    "skip": one_of(0),
}


def _first_output(function: Callable[..., Any], *args: Any) -> Any:
    """The others repeat the state, which is compared anyway, or stand for state that was not given."""
    return function(*args)[0]


def _declare(op: str, tensors: str) -> None:
    kinds = {f"args[{place}]": kind for place, kind in enumerate(tensors.split())}
    written = tuple(name for name, kind in kinds.items() if kind.startswith("*"))
    domains = {name: domain for name, kind in kinds.items() if (domain := _DOMAINS.get(kind.lstrip("*")))}
    constants = {name: reasons.AFTER_BACKWARD for name in kinds if name not in written}
    name = f"paddle._C_ops.{op}"
    SPECS[name] = Spec(
        (name,), None, domains, constants, mutates=written, invoke=_first_output if len(written) > 1 else None
    )


for _op, _tensors in _TENSORS.items():
    _declare(_op, _tensors)
