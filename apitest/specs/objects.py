"""What the references of classes are written with."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from apitest.specs.toolkit import NoReference, Tensor, Violation, require, torch

Method = TypeVar("Method", bound=Callable[..., Any])
UNIMPLEMENTED = "Paddle does not implement this method, so it has no reference."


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


class Own:
    """A layer's parameters and buffers, under the names that Paddle's `state_dict` gives them."""

    def __init__(self, tensors: dict[str, Tensor] | None, training: bool, dtype: Any) -> None:
        """`tensors` is None where Paddle could not make the layer. The reference then runs on zeros."""
        self.training, self.dtype = training, dtype
        self._tensors, self._prefix = tensors, ""
        self._taken: set[str] = set()

    def tensor(self, name: str, shape: Sequence[int] | None = None) -> Tensor:
        """Paddle's layer must have it, and in this shape. Update a buffer in place."""
        name = self._prefix + name
        if self._tensors is None:
            return torch.zeros(tuple(shape or ()), dtype=self.dtype)
        if name not in self._tensors:
            raise Violation(f"the layer has no {name}; it has {', '.join(self._tensors) or 'no parameters'}")
        tensor = self._tensors[name]
        if shape is not None and tuple(tensor.shape) != tuple(shape):
            raise Violation(f"the layer's {name} has the shape {list(tensor.shape)}, not {list(shape)}")
        self._taken.add(name)
        return tensor

    def optional(self, name: str, shape: Sequence[int], attribute: Any) -> Tensor:
        """For a parameter that `bias_attr=False` or the like leaves out: None then."""
        return None if attribute is False else self.tensor(name, shape)

    def has(self, name: str) -> bool:
        return self._tensors is not None and self._prefix + name in self._tensors

    def sublayer(self, name: str, make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """`make` is a layer's reference, or a layer that the constructor was given."""
        inner = Own(self._tensors, self.training, self.dtype)
        inner._prefix, inner._taken = f"{self._prefix}{name}.", self._taken
        return make(inner, *args, **kwargs)

    def require_taken(self, names: Sequence[str]) -> None:
        surplus = [name for name in names if name not in self._taken]
        require(
            not surplus, f"the layer has parameters that its arguments do not ask for: {', '.join(surplus)}"
        )
