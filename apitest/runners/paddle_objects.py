"""Make a line's objects in Paddle, and run a layer on the parameters and buffers that were drawn for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import paddle
from paddle.base import unique_name

from apitest.config.call import Instance
from apitest.config.objects import LAYER_DTYPES, map_objects, objects_in


@contextmanager
def default_dtype(name: str | None) -> Iterator[None]:
    before = paddle.get_default_dtype()
    if name in LAYER_DTYPES:
        paddle.set_default_dtype(name)
    try:
        yield
    finally:
        paddle.set_default_dtype(before)


def build(instance: Instance) -> Any:
    """In `instance`, the arguments are Paddle's own values by now."""
    args, kwargs = map_objects(build, (instance.args, instance.kwargs))
    api = instance.made.api
    # Without the guard, Paddle refuses a parameter's name for the rest of the process once it is used.
    with unique_name.guard(unique_name.generator):
        if api.spec.invoke:
            return api.spec.invoke(api.function, *args, **kwargs)
        return api.function(*args, **kwargs)


class Layer:
    """A layer of Paddle's, and each place in it that holds one of its parameters or buffers."""

    def __init__(self, instance: Instance) -> None:
        with default_dtype(instance.made.default_dtype):
            self.layer = layer = build(instance)
        if instance.dtype:
            # In Paddle 3.3, `astype` leaves the parameters as they were.
            layer.to(dtype=instance.dtype)
        if instance.training is not None:
            _set_training(layer, instance.training)
        given = {id(leaf) for leaf in _arguments_of(instance)}
        listed = dict((*layer.named_parameters(), *layer.named_buffers()))
        self.unlisted = _unlisted_parameters(layer, {id(tensor) for tensor in listed.values()})
        self.tensors = {
            name: tensor
            for name, tensor in (listed | self.unlisted).items()
            if id(tensor) not in given and tensor._is_initialized()
        }
        """As the constructor made them."""
        names = {id(tensor): name for name, tensor in self.tensors.items()}
        self._places = [
            (names[id(holder[key])], holder, key)
            for holder, key in _places_in(layer)
            if id(holder[key]) in names
        ]

    def hold(self, tensors: dict[str, Any]) -> None:
        for name, holder, key in self._places:
            holder[key] = tensors[name]

    def replaced(self, tensors: dict[str, Any]) -> dict[str, Any]:
        """The buffers to which a call assigned another tensor, in place of writing into the one it had."""
        return {name: holder[key] for name, holder, key in self._places if holder[key] is not tensors[name]}


def _set_training(layer: Any, training: bool) -> None:
    if training:
        layer.train()
        return
    layer.eval()
    if paddle.in_dynamic_mode():
        # eval() also switches the whole process.
        paddle.base.framework._dygraph_tracer().train_mode()


def _arguments_of(instance: Instance) -> list[Any]:
    return [value for one in objects_in(instance) for value in (*one.args, *one.kwargs.values())]


def _places_in(layer: Any) -> Iterator[tuple[Any, Any]]:
    for part in layer.sublayers(include_self=True):
        for table in (part._parameters, part._buffers):
            yield from ((table, key) for key in table)
        # An RNN keeps its parameters in a list as well.
        for name, value in vars(part).items():
            yield from ((holder, index) for _, holder, index in _items_of_lists(name, value))


def _items_of_lists(name: str, value: Any) -> Iterator[tuple[str, list[Any], int]]:
    if type(value) is list:
        for index, item in enumerate(value):
            yield f"{name}.{index}", value, index
            yield from _items_of_lists(f"{name}.{index}", item)


def _unlisted_parameters(layer: Any, listed: set[int]) -> dict[str, Any]:
    """Those that only a plain list holds, under a public name."""
    return {
        f"{prefix}.{name}".removeprefix("."): holder[index]
        for prefix, part in layer.named_sublayers(include_self=True)
        for attribute, value in vars(part).items()
        if not attribute.startswith("_")
        for name, holder, index in _items_of_lists(attribute, value)
        if isinstance(holder[index], paddle.base.framework.EagerParamBase) and id(holder[index]) not in listed
    }
