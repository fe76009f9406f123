"""The public functions, Tensor methods and classes of the installed Paddle."""

import inspect
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from apitest.cases.catalog import owner_of
from apitest.cases.newer_apis import is_exported_tensor_api
from apitest.config.allowed import NAMESPACES, refusal
from apitest.config.objects import is_class
from apitest.core.yaml_file import load_versioned
from apitest.specs.registry import load_specs

TENSOR_CLASS = "paddle.Tensor"
_NOT_PUBLIC = ("apitest.kernels", "paddle._C_ops", "paddle.tensor")
OTHER_CLASSES = "other classes"
_KIND_BY_NAMESPACE = {
    "paddle.nn": "layers",
    "paddle.optimizer": "optimizers",
    "paddle.optimizer.lr": "schedulers",
    "paddle.nn.initializer": "initializers",
    "paddle.distribution": "distributions and transforms",
    **dict.fromkeys(("paddle.regularizer", "paddle.incubate", "paddle.incubate.nn"), OTHER_CLASSES),
    **dict.fromkeys(("paddle.compat.nn", "paddle.sparse.nn", "paddle.audio.features"), OTHER_CLASSES),
    "paddle.vision.ops": OTHER_CLASSES,
}
CLASS_KINDS = tuple(dict.fromkeys(_KIND_BY_NAMESPACE.values()))


def public_apis() -> dict[str, Any]:
    """Each name with the function, method or property that it stands for."""
    declared = load_specs()
    found = {}
    for namespace in sorted(NAMESPACES.difference(_NOT_PUBLIC)):
        for attribute, value in _members(namespace):
            name = f"{namespace}.{attribute}"
            if attribute.startswith("_") and refusal(name):
                continue
            # Modules also hold the helpers that they import, but `paddle` leaves real APIs out of `__all__`.
            if namespace in ("paddle", TENSOR_CLASS) or name in declared or attribute in _exported(namespace):
                found[name] = value
    return found


def public_classes() -> dict[str, Any]:
    """Each name with the class that it stands for."""
    found: dict[str, Any] = {}
    for namespace in _KIND_BY_NAMESPACE:
        try:
            members = {
                name: getattr(owner_of(namespace), name, None) for name in sorted(_exported(namespace))
            }
        except ImportError:
            continue
        found |= {f"{namespace}.{name}": value for name, value in members.items() if inspect.isclass(value)}
    return found


def kind_of_class(name: str, made: type) -> str:
    """One of `CLASS_KINDS`."""
    kind = _KIND_BY_NAMESPACE[name.rpartition(".")[0]]
    is_no_layer = kind == "layers" and not issubclass(made, owner_of("paddle.nn").Layer)
    return OTHER_CLASSES if is_no_layer else kind


def computing_apis() -> dict[str, Any]:
    return {name: value for name, value in public_apis().items() if not why_not_computing(name)}


def why_not_computing(name: str) -> str | None:
    return _reasons().get(name) or ("is closed to config lines" if _is_closed(name) else None)


def _is_closed(name: str) -> bool:
    # A class that lines cannot make is a gap: only its missing declaration closes it.
    if not refusal(name) or name in load_specs() or is_class(name):
        return False
    namespace, _, attribute = name.rpartition(".")
    function = getattr(owner_of(namespace), attribute, None) if namespace in NAMESPACES else None
    return function is None or not is_exported_tensor_api(name, function)


def _exported(namespace: str) -> list[str]:
    return getattr(owner_of(namespace), "__all__", [])


def _members(namespace: str) -> Iterator[tuple[str, Any]]:
    try:
        owner = owner_of(namespace)
    except ImportError:
        return
    for attribute, value in sorted(vars(owner).items()):
        if inspect.isroutine(value) or (namespace == TENSOR_CLASS and inspect.isdatadescriptor(value)):
            yield attribute, value


@cache
def _reasons() -> dict[str, str]:
    table = load_versioned(str(Path(__file__).with_name("not_computing.yaml")), "it lists names by reason", 1)
    return {
        f"{namespace}.{attribute}": reason
        for reason, namespaces in table.items()
        for namespace, attributes in namespaces.items()
        for attribute in attributes.split()
    }
