"""What the references of classes are written with."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

import numpy as np

from apitest.core.outcome import Fact
from apitest.specs.toolkit import NoReference, Tensor, Violation, require, torch

Method = TypeVar("Method", bound=Callable[..., Any])
UNIMPLEMENTED = "Paddle does not implement this method, so it has no reference."
_is_rounding = ContextVar("is_rounding", default=False)


def method(**declared: Any) -> Callable[[Method], Method]:
    """Domains and options for one method of a declared class. They are added to those of the class."""

    def declare(function: Method) -> Method:
        function.declared = declared  # type: ignore[attr-defined]
        return function

    return declare


def _unimplemented(*args: Any, **kwargs: Any) -> Any:
    raise NoReference(UNIMPLEMENTED)


unimplemented: Any = method(reference=None)(_unimplemented)
"""In place of a method that Paddle offers without implementing it. A line that calls it is `unsupported`."""


@contextmanager
def nominal_settings_in_float32() -> Iterator[None]:
    """For a run that measures what it costs to keep each `Own.nominal` setting in float32."""
    token = _is_rounding.set(True)
    try:
        yield
    finally:
        _is_rounding.reset(token)


class Created(NamedTuple):
    """How Paddle's constructor left one of a layer's tensors."""

    is_trained: bool
    dtype: Any
    """None where the line changes it afterwards."""


class Own:
    """A layer's parameters and buffers, under the names that Paddle's `state_dict` gives them."""

    def __init__(
        self, tensors: dict[str, Tensor] | None, training: bool, dtype: Any, created: dict[str, Created]
    ) -> None:
        """`tensors` is None where Paddle could not make the layer. The reference then runs on zeros."""
        self.training, self.dtype = training, dtype
        self._tensors, self._created, self._prefix = tensors, created, ""
        self._taken: set[str] = set()

    def tensor(self, name: str, shape: Sequence[int] | None = None) -> Tensor:
        """Paddle's layer must have it, and in this shape. Update a buffer in place."""
        name = self._prefix + name
        if self._tensors is None:
            return torch.zeros(tuple(shape or ()), dtype=self.dtype)
        if name not in self._tensors:
            message = f"the layer has no {name}; it has {', '.join(self._tensors) or 'no parameters'}"
            raise Violation(message, Fact("present", name, True))
        tensor = self._tensors[name]
        if shape is not None and tuple(tensor.shape) != tuple(shape):
            message = f"the layer's {name} has the shape {list(tensor.shape)}, not {list(shape)}"
            raise Violation(message, Fact("shape", name, [int(size) for size in shape]))
        self._taken.add(name)
        return tensor

    def parameter(self, name: str, shape: Sequence[int], attribute: Any = None, dtype: Any = None) -> Tensor:
        """It must be trained, unless `attribute` is a `ParamAttr` that says otherwise."""
        if attribute is False:
            raise ValueError(f"the layer cannot do without its {name}")
        is_trained = getattr(attribute, "trainable", True)
        if is_trained and getattr(attribute, "learning_rate", 1) == 0:
            # It never changes, with or without a gradient.
            return self.tensor(name, shape)
        return self._created_as(name, shape, is_trained, dtype)

    def optional(self, name: str, shape: Sequence[int], attribute: Any, dtype: Any = None) -> Tensor:
        """For a parameter that `bias_attr=False` or the like leaves out: None then."""
        return None if attribute is False else self.parameter(name, shape, attribute, dtype)

    def buffer(self, name: str, shape: Sequence[int], dtype: Any = None) -> Tensor:
        """It must not be trained."""
        return self._created_as(name, shape, False, dtype)

    def _created_as(self, name: str, shape: Sequence[int], is_trained: bool, dtype: Any) -> Tensor:
        tensor, name = self.tensor(name, shape), self._prefix + name
        if created := self._created.get(name):
            fault = "is frozen, and should be trained" if is_trained else "is trained, and should be frozen"
            fact = Fact("trained", name, bool(is_trained))
            require(created.is_trained == is_trained, f"the layer's {name} {fault}", fact)
            is_as_asked = dtype is None or created.dtype in (None, dtype)
            fact = Fact("dtype", name, str(dtype).removeprefix("torch."))
            require(is_as_asked, f"the layer's {name} has the dtype {created.dtype}, not {dtype}", fact)
        return tensor

    def nominal(self, setting: Any) -> Any:
        """Marks an epsilon, which is meant to seven digits only, where this layer is inside another."""
        is_rounded = _is_rounding.get() and self._prefix and type(setting) is float
        return float(np.float32(setting)) if is_rounded else setting

    def has(self, name: str) -> bool:
        return self._tensors is not None and self._prefix + name in self._tensors

    def sublayer(self, name: str, make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """`make` is a layer's reference, or a layer that the constructor was given."""
        inner = copy.copy(self)
        inner._prefix = f"{self._prefix}{name}."
        return make(inner, *args, **kwargs)

    def require_taken(self, names: Sequence[str]) -> None:
        if surplus := [name for name in names if name not in self._taken]:
            message = f"the layer has parameters that its arguments do not ask for: {', '.join(surplus)}"
            require(False, message, Fact("present", surplus[0], False))
