"""Describe a live optimizer with a few of its parameters, so that its line is short and quick to check."""

import inspect
import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import paddle

from apitest.config.call import Instance, TensorSpec
from apitest.core.sampling import spread
from apitest.corpus.arguments import Indescribable, InstanceOf, describe_call
from apitest.runners.paddle_tensors import dtype_of

MOST_SHAPES = 4
"""For each kind of parameter in a group."""
MOST_ELEMENTS = 2**20
"""Of one parameter. A check draws ten gradients for it."""
_FUNCTIONS = {
    "apply_decay_param_fun": ("_apply_decay_param_fun", lambda ask, parameter: bool(ask(parameter.name))),
    "exclude_from_weight_decay_fn": (
        "_exclude_from_weight_decay_fn",
        lambda ask, parameter: bool(ask(parameter)),
    ),
    "lr_ratio": ("_lr_ratio", lambda ask, parameter: float(ask(parameter))),
}
"""By argument: where the optimizer keeps the function, and how it is asked. A line lists its answers."""
_KNOWN_AT_A_STEP = ("learning_rate", "parameters", *_FUNCTIONS)
Chosen = tuple[TensorSpec, dict[str, Any]]
"""A parameter, and each function's answer for it."""


def without_parameters(
    api: str, made: type, args: tuple[Any, ...], kwargs: dict[str, Any], instance_of: InstanceOf
) -> Instance:
    """From its constructor's arguments. As `parameters`, it has only the options of each group."""

    def described(settings: dict[str, Any], left_out: tuple[str, ...]) -> dict[str, Any]:
        kept = {name: value for name, value in settings.items() if name not in left_out}
        return describe_call(api, (), kept, instance_of)[0].kwargs

    given = inspect.signature(made).bind(*args, **kwargs).arguments
    listed = given["parameters"] if isinstance(given.get("parameters"), list | tuple) else []
    options = [described(group, ("params",)) for group in listed if isinstance(group, dict)]
    return Instance(api, (), {"parameters": options, **described(given, _KNOWN_AT_A_STEP)})


def with_parameters(instance: Instance, optimizer: Any, instance_of: InstanceOf) -> list[Instance]:
    """The optimizer, and its scheduler if a line can make it. Nothing while no parameter has a gradient."""
    is_grouped = isinstance(optimizer._param_groups[0], dict)
    groups = optimizer._param_groups if is_grouped else [{"params": optimizer._param_groups}]
    if is_grouped and len(groups) != len(instance.kwargs["parameters"]):
        raise Indescribable("groups that were not in a list when it was made")
    chosen, parameters = list[Chosen](), list[Any]()
    for number, group in enumerate(groups):
        if not (few := _few_of(group["params"], optimizer)):
            continue
        chosen += few
        tensors = [tensor for tensor, _ in few]
        if is_grouped:
            parameters.append({"params": tensors, **instance.kwargs["parameters"][number]})
        else:
            parameters = tensors
    if not chosen:
        return []
    rate = _rate_of(optimizer, instance_of)
    answers = {name: [given[name] for _, given in chosen] for name in chosen[0][1]}
    kwargs = {"learning_rate": rate, **instance.kwargs, "parameters": parameters, **answers}
    return [replace(instance, kwargs=kwargs), *([rate] if type(rate) is Instance else [])]


def _rate_of(optimizer: Any, instance_of: InstanceOf) -> Instance | float:
    """A scheduler that holds a function of the script's gives only its first rate."""
    rate = optimizer._learning_rate
    if not isinstance(rate, paddle.optimizer.lr.LRScheduler):
        return float(rate)
    try:
        return instance_of(rate) or rate.base_lr
    except Indescribable:
        return rate.base_lr or getattr(rate, "end_lr", 0.0)


def _few_of(parameters: list[Any], optimizer: Any) -> list[Chosen]:
    """Of each dtype and set of answers, distinct shapes from the smallest to the largest."""
    functions = {name: getattr(optimizer, kept, None) for name, (kept, _) in _FUNCTIONS.items()}
    kinds: dict[tuple[Any, ...], set[tuple[int, ...]]] = defaultdict(set)
    for parameter in parameters:
        gradient = getattr(parameter, "main_grad", None)
        gradient = parameter._grad_ivar() if gradient is None else gradient
        if parameter.stop_gradient or gradient is None:
            continue
        if not gradient.is_dense():
            raise Indescribable("a sparse or distributed gradient")
        answers = [(name, _FUNCTIONS[name][1](ask, parameter)) for name, ask in functions.items() if ask]
        kind = (dtype_of(parameter).name, *answers)
        kinds[kind].add(_shortened(tuple(parameter.shape)))
    return [
        (TensorSpec(shape, dtype), dict(answers))
        for (dtype, *answers), shapes in kinds.items()
        for shape in spread(sorted(shapes, key=lambda shape: (math.prod(shape), shape)), MOST_SHAPES)
    ]


def _shortened(shape: tuple[int, ...]) -> tuple[int, ...]:
    if math.prod(shape) <= MOST_ELEMENTS:
        return shape
    return max(MOST_ELEMENTS // math.prod(shape[1:]), 1), *shape[1:]
