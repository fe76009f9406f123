"""One call. Arguments are plain Python values, apart from the classes here and `Ref`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class TensorSpec:
    shape: tuple[int, ...]
    dtype: str
    contiguous: bool = True
    strides: tuple[int, ...] | None = None
    """In elements."""
    place: "Place | None" = None
    stop_gradient: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, slots=True)
class DtypeArg:
    """An element type as an argument. Paddle takes each spelling by a different path."""

    name: str
    spelling: Literal["Dtype", "VarType", "numpy", "builtin"] = "Dtype"


@dataclass(frozen=True, slots=True)
class Place:
    device: str
    index: int | None = None


@dataclass(frozen=True, slots=True)
class Call:
    api: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def tensors(self) -> list[TensorSpec]:
        return list(find(TensorSpec, (self.args, self.kwargs)))

    def map(self, change: Callable[[Any], Any]) -> "Call":
        return Call(self.api, map_leaves(change, self.args), map_leaves(change, self.kwargs))


@dataclass(frozen=True, slots=True)
class Instance(Call):
    """An object, as the call of its class."""

    name: str | None = None
    """Only where a program uses it more than once. The uses share a layer's parameters and buffers."""
    training: bool | None = None
    """What `train()` or `eval()` last set."""
    dtype: str | None = None
    """What `astype()` set."""
    made: Any = field(default=None, compare=False, repr=False)
    """A `cases.objects.Made`, once its class has been found."""


def map_leaves(change: Callable[[Any], Any], value: Any, into_objects: bool = True) -> Any:
    """A copy of nested arguments, with `change` applied to all that is not a container."""
    kind = type(value)
    if kind is list or kind is tuple:
        return kind([map_leaves(change, item, into_objects) for item in value])
    if kind is dict:
        return {name: map_leaves(change, item, into_objects) for name, item in value.items()}
    if kind is slice:
        return slice(*map_leaves(change, (value.start, value.stop, value.step), into_objects))
    if kind is Instance and into_objects:
        return replace(value, args=map_leaves(change, value.args), kwargs=map_leaves(change, value.kwargs))
    return change(value)


def find(kind: type[T], value: Any) -> Iterator[T]:
    """The leaves of one type, in the order that `map_leaves` visits them."""
    found: list[T] = []
    map_leaves(lambda leaf: found.append(leaf) if type(leaf) is kind else None, value)
    return iter(found)
