"""The `kernel` decorator: a custom kernel, its reference and its contract."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from apitest.inputs.draw import Domain
from apitest.specs.registry import SPECS, Reference, Spec

_SPEC_OPTIONS = ("constants", "mutates", "nominal", "narrowed", "exact", "upstream")


class Unsupported(Exception):
    """Raised by a stand-in for a call that Paddle allows and the kernel does not cover."""


@dataclass(frozen=True)
class ModuleFrom:
    """A module that depends on the call. `build` is given those of the call's arguments that it names."""

    build: Callable[..., Any]


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., Any] | ModuleFrom
    """A function, a custom op or an `nn.Module`."""
    valid: Callable[[Any], bool] | None = None
    """Whether a call, with `Slot`s for its tensors, is within the contract. If not, it must be rejected."""
    invalid: dict[str, Callable[[Any], dict[str, Any]]] = field(default_factory=dict)
    """Each takes a valid call's arguments, and gives the changes that make it one to be rejected."""
    rejects_with: tuple[type[Exception], ...] = (ValueError, TypeError)
    compiles: bool = True
    """False for a kernel that is not meant to work under `torch.compile` or on fake tensors."""
    rounds_midway: bool = False
    """True for a kernel that is meant to round to its inputs' half precision on the way to a wider result."""
    stands_in_for: dict[str, Callable[..., Any]] = field(default_factory=dict)
    """For a Paddle API's full name, a function with that API's signature which calls the kernel."""


@dataclass(eq=False, kw_only=True)
class KernelSpec(Spec):
    kernel: Kernel


def kernel(
    name: str, function: Callable[..., Any] | ModuleFrom, /, table: dict[str, Spec] = SPECS, **declared: Any
) -> Callable[[Reference], Reference]:
    """Declare the decorated function as the reference of `function`, which config lines call as `name`.

    A keyword that holds a `Domain` gives the values of that argument. Others are options: the fields of
    `Kernel`, and those of `Spec` that apply to a kernel.
    """
    if name.startswith("paddle."):
        raise ValueError(f"kernel({name!r}): give the kernel a name of its own, and use stands_in_for")
    domains = {key: value for key, value in declared.items() if isinstance(value, Domain)}
    options = {key: value for key, value in declared.items() if key not in domains}
    own = {option.name: options.pop(option.name) for option in fields(Kernel)[1:] if option.name in options}
    if unknown := set(options) - set(_SPEC_OPTIONS):
        raise TypeError(f"kernel({name!r}): {', '.join(sorted(unknown))} is neither a Domain nor an option")

    def declare(reference: Reference) -> Reference:
        spec = KernelSpec((name,), reference, domains, kernel=Kernel(function, **own), **options)
        parameters = spec.signature.names if spec.signature else ()
        mutated = () if callable(spec.mutates) else spec.mutates
        if strangers := {*domains, *mutated, *spec.constants} - set(parameters):
            raise TypeError(f"kernel({name!r}): the reference has no parameter {min(strangers)}")
        table[name] = spec
        return reference

    return declare
