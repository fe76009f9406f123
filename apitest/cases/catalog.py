"""Find the function and the declaration that an API name stands for."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from apitest.cases.step import Api
from apitest.config.allowed import refusal
from apitest.specs.registry import Spec
from apitest.specs.signature import UNKNOWN, Signature

_UNDECLARED = Spec((), None)
# paddle.tensor and paddle re-export helpers that they only meant to import.
_NOT_TENSOR_CODE = tuple(
    f"paddle.{name}"
    for name in (
        "amp",
        "base.data_feeder",
        "base.dygraph.base",
        "base.framework",
        "device",
        "framework",
        "hapi",
        "jit",
        "utils",
    )
)


class Refused(Exception):
    """The name exists, but is not something that a config line may call."""


class Missing(Exception):
    """This build has no such API."""


class Catalog:
    def __init__(self, specs: dict[str, Spec], with_paddle: bool = True) -> None:
        self._specs, self._with_paddle = specs, with_paddle
        self._apis: dict[str, Api] = {}
        functions = ((self._existing(name), spec) for name, spec in specs.items())
        self._by_function = {id(function): spec for function, spec in functions if function is not None}

    def find(self, name: str) -> Api:
        if name not in self._apis:
            self._apis[name] = self._look_up(name)
        return self._apis[name]

    def _look_up(self, name: str) -> Api:
        # A plugin's declaration vouches for a name of its own, such as a custom kernel's.
        if (reason := refusal(name)) and (name.startswith("paddle.") or name not in self._specs):
            raise Refused(reason)
        in_paddle = self._with_paddle and name.startswith("paddle.")
        function = _paddle_function(name) if in_paddle else None
        spec = self._spec_for(name)
        if spec is _UNDECLARED and name.startswith("paddle._C_ops.") and (twin := self._public_twin(name)):
            # The tensors come in the same order, but the attributes after them may mean other things.
            is_bare = set(twin.signature.positional) <= {"x", "y", "name"}
            spec = twin.spec if is_bare else replace(twin.spec, reference=None, invoke=None, rebind=None)
            return Api(name, function, spec, twin.signature)
        if function is None and spec is _UNDECLARED:
            raise Missing(f"{name} has no declaration")
        return Api(name, function, spec, _signature(name, function, spec))

    def _public_twin(self, name: str) -> Api | None:
        op = name.rpartition(".")[2].rstrip("_")
        names = (f"{namespace}.{op}" for namespace in ("paddle", "paddle.nn.functional", "paddle.linalg"))
        return next((self.find(twin) for twin in names if self._existing(twin) and not refusal(twin)), None)

    def _spec_for(self, name: str) -> Spec:
        """One declaration serves the function, the method, the in-place form and their aliases."""
        names = [name]
        if name.endswith("_") and not name.endswith("__"):
            names.append(name[:-1])
        for candidate in names:
            if candidate in self._specs:
                return self._specs[candidate]
            if spec := self._by_function.get(id(self._existing(candidate))):
                return spec
            if spec := self._specs.get(candidate.replace("paddle.Tensor.", "paddle.")):
                return spec
        return _UNDECLARED

    def _existing(self, name: str) -> Callable[..., Any] | None:
        try:
            return _paddle_function(name) if self._with_paddle and name.startswith("paddle.") else None
        except (Missing, Refused):
            return None


def _paddle_function(name: str) -> Callable[..., Any]:
    namespace, _, attribute = name.rpartition(".")
    try:
        is_method = namespace == "paddle.Tensor"
        owner = importlib.import_module("paddle").Tensor if is_method else importlib.import_module(namespace)
        function = getattr(owner, attribute)
    except (ImportError, AttributeError):
        raise Missing(f"this build of Paddle has no {name}") from None
    if is_method and inspect.isdatadescriptor(function):
        return _property_reader(attribute)
    home = getattr(function, "__module__", None) or "paddle"
    # An exported name may hold a vendor's replacement, which lives outside Paddle.
    is_paddles = home.startswith("paddle") or attribute in getattr(owner, "__all__", ())
    is_tensor_code = is_method or (is_paddles and not home.startswith(_NOT_TENSOR_CODE))
    if inspect.isclass(function) or not (callable(function) and is_tensor_code):
        raise Refused(f"{name} is not a tensor API, and a config line may not call it")
    return function


@cache
def _property_reader(attribute: str) -> Callable[[Any], Any]:
    return lambda x: getattr(x, attribute)


def _signature(name: str, function: Callable[..., Any] | None, spec: Spec) -> Signature:
    declared = spec.signature
    signature = (
        Signature.of(function) if function and not (spec.own_signature or name.endswith("__")) else None
    )
    if signature is None or (declared and not signature.positional and declared.positional):
        return declared or UNKNOWN
    # A method or an in-place form may call its tensor by another name than the function does.
    if declared and declared.positional and signature.positional:
        ours, theirs = declared.positional[0], signature.positional[0]
        if (
            ours not in signature.names
            and theirs not in declared.names
            and theirs in ("self", "x", "input", "var")
        ):
            return signature.renamed(theirs, ours)
    return signature
