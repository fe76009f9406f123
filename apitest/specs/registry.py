"""The `api` decorator, and the table of declarations that it fills."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from apitest.config.objects import CALL, class_of, is_class
from apitest.config.parser import RESERVED
from apitest.config.tokens import is_name
from apitest.inputs.draw import Domain
from apitest.inputs.generate import AdjustUpstream
from apitest.specs.plugins import load_plugin
from apitest.specs.signature import Signature

Reference = TypeVar("Reference", bound=Callable[..., Any])
Exempt = tuple[str, ...] | dict[str, str]
"""Names of arguments, alone or each with its reason."""


@dataclass(eq=False)
class Spec:
    names: tuple[str, ...]
    reference: Callable[..., Any] | None
    domains: dict[str, Domain] = field(default_factory=dict)
    constants: Exempt = ()
    """Float arguments in which the API is not differentiable, by its documentation or by mathematics."""
    mutates: tuple[str, ...] | Callable[[Any], tuple[str, ...]] = ()
    """Arguments that the API updates. The reference updates them too, and they are compared.

    They are state, with no gradient, unless a function of the arguments names them.
    """
    nominal: Exempt = ()
    """Float settings that are only meant to float32's seven digits. `epsilon` and `eps` always are."""
    narrowed: str = ""
    """Why its domains leave out edge values, where they give no `reason` themselves."""
    exact: bool = False
    """Each output is a copy of an input or is correctly rounded, so not even rounding may differ."""
    random: bool | Callable[[Any], bool] = False
    uninitialised: bool = False
    undefined: Callable[[Any], bool] | None = None
    """Says for which arguments the values have no meaning. The function's docstring is the reason."""
    probes: Callable[[dict[str, Any]], Iterable[dict[str, Any]]] | None = None
    """Given a random call's arrays by name, gives others that make its result show what was drawn.

    The call runs on each under the same seed, and its first output is added to `got`.
    """
    upstream: AdjustUpstream | None = None
    """Removes from the upstream gradients whatever a non-unique result leaves undefined."""
    invoke: Callable[..., Any] | None = None
    """Makes the Paddle call, as `invoke(function, *args, **kwargs)`, if a line cannot say how."""
    rebind: Callable[[tuple[Any, ...], dict[str, Any]], tuple[tuple[Any, ...], dict[str, Any]]] | None = None
    """Rewrites an overload's arguments into the main signature's. Paddle still gets the line as written."""
    own_signature: bool = False
    """Bind calls to the reference's signature: Paddle's is overloaded, or says too little."""
    reads_storage: bool = False
    """Given a view as its first argument, it reads the memory behind the view. So does the reference."""
    dygraph_only: str = ""
    """Why a mode that compiles, times or lays out the call cannot check it."""
    own: dict[str, Domain] = field(default_factory=dict)
    """The values of a layer's parameters and buffers, by name."""
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For arguments of a constructor that name a function for Paddle to call: all that a line may give."""
    implied: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """Given the arguments by name, gives further values for the domains and options to read."""
    drawn: Callable[[Any], dict[str, Any]] | None = None
    """For a method: gives, as `TensorSpec`s, the arguments that a line need not write."""
    function: Callable[..., Any] | None = None
    """The user's own code, which the Paddle modes call."""

    def namespace_of(self, arguments: dict[str, Any]) -> SimpleNamespace:
        """A call's arguments, as its domains and options read them."""
        return SimpleNamespace(**(arguments | self.implied(arguments) if self.implied else arguments))

    def is_random_on(self, args: SimpleNamespace) -> bool:
        return bool(self.random(args) if callable(self.random) else self.random)

    def mutated_on(self, args: SimpleNamespace) -> tuple[str, ...]:
        return self.mutates(args) if callable(self.mutates) else self.mutates

    @cached_property
    def signature(self) -> Signature | None:
        return Signature.of(self.reference, without="got") if self.reference else None

    @property
    def home(self) -> str:
        """The module that holds the reference, or else the user's own code."""
        return str(getattr(self.reference or self.function, "__module__", ""))

    @property
    def family(self) -> str:
        """The name of the file that declares it."""
        return self.home.rpartition(".")[2]

    @property
    def lacks_reference(self) -> bool:
        """Whether it is the user's code alone, whose gradients only finite differences can check."""
        return self.function is not None and self.reference is None

    @property
    def may_draw_unseen(self) -> bool:
        """Whether nothing says if it is random: it has no declaration, or is the user's code alone."""
        return not self.names or self.lacks_reference

    @cached_property
    def got_is_only_for_draws(self) -> bool:
        """Whether a call that draws nothing has one answer: `random` is a function, and `got` optional."""
        signature = Signature.of(self.reference) if self.reference else None
        return signature is not None and "got" in signature.defaults and callable(self.random)

    @cached_property
    def takes_got(self) -> bool:
        """Whether the reference asks for Paddle's outputs, to judge a random or non-unique result."""
        signature = Signature.of(self.reference) if self.reference else None
        return signature is not None and "got" in signature.names


SPECS: dict[str, Spec] = {}
_WITH_OWN_CODE: dict[Path, tuple[bytes, dict[str, Spec]]] = {}
"""By plugin file: its text, and what it declared."""
_OPTIONS = set(Spec.__dataclass_fields__) - {"names", "reference", "domains"}
_ONLY_OF_THE_CLASS = ("invoke", "rebind", "own_signature")
"""On a class, these options concern its constructor. All others hold for each of its methods too."""


def api(*names: str, **declared: Any) -> Callable[[Reference], Reference]:
    """Declare the decorated function or class as the reference of `paddle.<name>`, for each name.

    A keyword that holds a `Domain` gives the values of that argument; others set fields of `Spec`.
    """
    full = tuple(name if name.startswith(("paddle.", "apitest.")) else f"paddle.{name}" for name in names)
    _split(full, declared)

    def register(reference: Reference) -> Reference:
        _register(full, reference, declared)
        return reference

    return register


def declare(name: str, function: Any, reference: Callable[..., Any] | None = None, **declared: Any) -> None:
    """Let lines call your own Paddle function, `Layer`, `PyLayer` or C++ op as `name`, such as `my.swish`.

    The keywords are those of `api`.
    """
    if inspect.isclass(function) and not hasattr(function, "named_parameters"):
        function = getattr(function, "apply", None)  # A PyLayer.
    prefix, *rest = name.split(".")
    if not (rest and all(map(is_name, (prefix, *rest)))) or prefix in (*RESERVED, "F") or class_of(name):
        raise ValueError(f"declare({name!r}): give a name with a prefix of your own, such as my.swish")
    if not callable(function):
        raise TypeError(f"declare({name!r}): this is not a function, a Layer or a PyLayer")
    if is_class(name) != inspect.isclass(function):
        raise ValueError(
            f"declare({name!r}): the name of a Layer, and of nothing else, starts with a capital"
        )
    _register((name,), reference, {**declared, "function": function})


def _split(names: tuple[str, ...], declared: dict[str, Any]) -> dict[str, Any]:
    """As fields of `Spec`."""
    domains = {name: value for name, value in declared.items() if isinstance(value, Domain)}
    options = {name: value for name, value in declared.items() if name not in domains}
    if unknown := set(options) - _OPTIONS:
        raise TypeError(f"api({names[0]!r}): {', '.join(sorted(unknown))} is neither a Domain nor an option")
    return {"domains": domains, **options}


def _register(names: tuple[str, ...], reference: Any, declared: dict[str, Any]) -> None:
    SPECS.update(dict.fromkeys(names, Spec(names, reference, **_split(names, declared))))
    if not is_class(names[0]):
        return
    shared = {name: value for name, value in declared.items() if name not in _ONLY_OF_THE_CLASS}
    for method_names, function in _methods_of(reference):
        full = tuple(f"{name}.{method}" for name in names for method in method_names)
        of_method = shared | getattr(function, "declared", {})
        function = of_method.pop("reference", function)
        SPECS.update(dict.fromkeys(full, Spec(full, function, **_split(full, of_method))))


def _methods_of(reference: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """A line may call these and no others. A layer's `forward` is also what calling the layer runs."""
    if reference is None or "own" in inspect.signature(reference).parameters:
        yield (CALL, "forward"), reference and reference.forward
        return
    for name, function in inspect.getmembers(reference, inspect.isfunction):
        if name == CALL or not name.startswith("_"):
            yield (name,), function


@cache
def _load_families() -> None:
    package = importlib.import_module("apitest.specs")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def load_specs(plugins: Iterable[str] = ()) -> dict[str, Spec]:
    """The built-in declarations, then each plugin file's, which may replace them."""
    _load_families()
    for plugin in plugins:
        _declare_from(plugin)
    return SPECS


def _declare_from(plugin: str) -> None:
    """A file that declares the user's own code runs again only if it changed: a C++ op loads just once."""
    path = Path(plugin).resolve()
    text = path.read_bytes() if path.is_file() else b""
    if path in _WITH_OWN_CODE and _WITH_OWN_CODE[path][0] == text:
        return SPECS.update(_WITH_OWN_CODE[path][1])
    before = dict(SPECS)
    load_plugin(plugin)
    declared = {name: spec for name, spec in SPECS.items() if spec is not before.get(name)}
    if any(spec.function for spec in declared.values()):
        _WITH_OWN_CODE[path] = text, declared
