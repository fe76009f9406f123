"""Find the function and the declaration that an API name stands for."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from apitest.cases.newer_apis import is_exported_tensor_api
from apitest.cases.step import Api
from apitest.config.allowed import NAMESPACES, listed_apis, refusal
from apitest.config.objects import CALL, STEP, class_of, is_class
from apitest.config.spelling import did_you_mean, meant_apis, nearest_apis
from apitest.specs.registry import Spec
from apitest.specs.signature import UNKNOWN, Signature

_UNDECLARED = Spec((), None)


class Refused(Exception):
    """The name is misspelt, or is not something that a config line may call."""


class Missing(Exception):
    """This build has no such API."""


class Catalog:
    def __init__(self, specs: dict[str, Spec], with_paddle: bool = True) -> None:
        self._specs, self._with_paddle = specs, with_paddle
        self._apis: dict[str, Api | Missing | Refused] = {}
        functions = ((self._existing(name), spec) for name, spec in specs.items() if not class_of(name))
        self._by_function = {id(function): spec for function, spec in functions if function is not None}

    def find(self, name: str) -> Api:
        if name not in self._apis:
            try:
                self._apis[name] = self._look_up(name)
            except (Missing, Refused) as error:
                # The search for near names takes longer than most cases do.
                self._apis[name] = error
        found = self._apis[name]
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    def _look_up(self, name: str) -> Api:
        if owner := class_of(name):
            return self._method(self.find(owner), name)
        if is_class(name):
            return self._class(name)
        function = self._admitted(name)
        spec = self._spec_for(name)
        if spec is _UNDECLARED and name.startswith("paddle._C_ops.") and (twin := self._public_twin(name)):
            # The tensors come in the same order, but the attributes after them may mean other things.
            is_bare = set(twin.signature.positional) <= {"x", "y", "name"}
            spec = twin.spec if is_bare else replace(twin.spec, reference=None, invoke=None, rebind=None)
            return Api(name, function, spec, twin.signature)
        if function is None and spec is _UNDECLARED:
            raise self._not_found(name, f"{name} has no declaration")
        return Api(name, function, spec, _signature(name, function, spec))

    def _class(self, name: str) -> Api:
        """Only a declaration admits a class, since most of Paddle's do more than compute."""
        if name not in self._specs:
            raise Refused(f"{name} is not among the classes that a config line may use.{self._hint(name)}")
        if not self._with_paddle:
            raise Missing(f"{name} is a class of Paddle's, and this mode runs no Paddle")
        spec = self._specs[name]
        made = spec.function or _paddle_member(name)
        signature = None if spec.own_signature else Signature.of(made)
        return Api(
            name, made, spec, signature or (spec.reference and Signature.of(spec.reference, "own")) or UNKNOWN
        )

    def _method(self, owner: Api, name: str) -> Api:
        method = name.rpartition(".")[2]
        if name not in self._specs:
            offered = sorted(
                other.rpartition(".")[2] for other in self._specs if class_of(other) == owner.name
            )
            what = "cannot be the result of a line" if method == STEP else f"offers a line no {method[:40]}"
            raise Refused(
                f"{owner.name} {what}. A line may call its methods: {', '.join(offered) or 'nothing'}"
            )
        spec, made = self._specs[name], owner.function
        theirs = getattr(
            made, "forward" if method == CALL and f"{owner.name}.forward" in spec.names else method, None
        )
        signature = Signature.of(theirs) if inspect.isfunction(theirs) and not spec.own_signature else None
        if signature is None or (signature.rest and len(signature.positional) < 2):
            signature = spec.signature or signature
        return Api(name, _member_caller(method), spec, signature or UNKNOWN)

    def _admitted(self, name: str) -> Callable[..., Any] | None:
        """Paddle's function, where Paddle is in use. A plugin's declaration vouches for its name."""
        is_declared, reason = name in self._specs, refusal(name)
        if not is_declared and name.rpartition(".")[0] not in NAMESPACES:
            raise Refused(f"{reason}.{self._hint(name)}")
        if is_declared and self._specs[name].function:
            return self._specs[name].function
        if not (self._with_paddle and name.startswith("paddle.")):
            return None
        try:
            function = _paddle_function(name)
        except Missing as missing:
            raise self._not_found(name, str(missing)) from None
        if reason and not is_declared and not is_exported_tensor_api(name, function):
            raise Refused(f"{reason}. If it only computes on tensors, declare it in a --plugin.")
        return function

    def _not_found(self, name: str, message: str) -> Exception:
        """An API of another version of Paddle is only missing. A typo must fail the run."""
        if name in listed_apis() or name in self._specs:
            return Missing(message)
        if meant := meant_apis(name, self._specs):
            return Refused(f"there is no API {name}.{did_you_mean(meant[:3])}")
        hint = self._hint(name) if name.startswith("paddle.") else ""
        return Missing(f"{message}.{hint}")

    def _hint(self, name: str) -> str:
        return did_you_mean(nearest_apis(name, listed_apis().union(self._specs)))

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


def owner_of(namespace: str) -> Any:
    """The module of that name, or the class `paddle.Tensor`."""
    if namespace == "paddle.Tensor":
        return importlib.import_module("paddle").Tensor
    return importlib.import_module(namespace)


def _paddle_member(name: str) -> Any:
    namespace, _, attribute = name.rpartition(".")
    try:
        return getattr(owner_of(namespace), attribute)
    except (ImportError, AttributeError):
        raise Missing(f"this build of Paddle has no {name}") from None


def _paddle_function(name: str) -> Callable[..., Any]:
    function = _paddle_member(name)
    if name.startswith("paddle.Tensor.") and inspect.isdatadescriptor(function):
        return _property_reader(name.rpartition(".")[2])
    if inspect.isclass(function) or not callable(function):
        raise Refused(f"{name} is not a tensor API, and a config line may not call it")
    return function


@cache
def _property_reader(attribute: str) -> Callable[[Any], Any]:
    return lambda x: getattr(x, attribute)


def _member_caller(name: str) -> Callable[..., Any]:
    def call(receiver: Any, /, *args: Any, **kwargs: Any) -> Any:
        member = getattr(receiver, name)
        return member(*args, **kwargs) if callable(member) else member

    return call


def _signature(name: str, function: Callable[..., Any] | None, spec: Spec) -> Signature:
    declared = spec.signature
    owner: Any = getattr(function, "__self__", None)
    if spec.function and isinstance(owner, type) and (forward := getattr(owner, "forward", None)):
        # The `apply` of a PyLayer takes what its `forward` does, after the context.
        function = partial(forward, None)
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
