"""Declare a layer on top of the declaration of its function."""

import importlib
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from types import SimpleNamespace
from typing import Any, NoReturn

from apitest.specs.helpers.randomness import dropout
from apitest.specs.helpers.shape_arguments import with_aliases
from apitest.specs.objects import Own, method
from apitest.specs.registry import SPECS, Spec
from apitest.specs.toolkit import NoReference, Tensor, api

FUNCTIONAL = "nn.functional."
_FUNCTION_FILES = """
    linalg.distances nn.activations nn.convolution nn.dropouts nn.embedding nn.loss_classes
    nn.loss_elementwise nn.loss_margins nn.loss_sequences nn.normalisation nn.pooling nn.rearrangement
    nn.resampling nn.unpooling tensor.reshaping tensor.unary
""".split()
for _file in _FUNCTION_FILES:
    importlib.import_module(f"apitest.specs.{_file}")


def _spec_of(function: str) -> Spec:
    return SPECS.get(f"paddle.{FUNCTIONAL}{function}") or SPECS[f"paddle.{function}"]


def reference_of(function: str) -> Any:
    """`function` is a name in `paddle.nn.functional`, or else in `paddle`."""
    return _spec_of(function).reference


def with_lower_d(name: str) -> tuple[str, str]:
    """`nn.Conv2D` and its alias `nn.Conv2d`."""
    return name, name.removesuffix("D") + "d"


def borrowed(function: str, implied: Any = None, **names: str) -> dict[str, Any]:
    """The domains and options of a function, for a layer that has other `names` for some arguments.

    `implied` gives those arguments of the function that its domains read and that the layer lacks.
    """
    spec = _spec_of(function)

    def renamed(table: Any) -> dict[str, Any]:
        return {names.get(name, name): table[name] for name in table}

    def as_the_function_has_them(arguments: dict[str, Any]) -> dict[str, Any]:
        aliases = {theirs: arguments.get(ours) for theirs, ours in names.items()}
        return aliases | implied(arguments) if implied else aliases

    return renamed(spec.domains) | {
        "constants": renamed(spec.constants),
        "nominal": renamed(spec.nominal),
        "narrowed": spec.narrowed,
        "exact": spec.exact,
        "random": spec.random,
        "implied": as_the_function_has_them,
    }


def layer(
    function: str,
    *names: str,
    inputs: str = "x",
    fixed: dict[str, Any] | None = None,
    aliases: dict[str, str] | None = None,
    check: Callable[[SimpleNamespace], None] | None = None,
    **declared: Any,
) -> None:
    """Declare a layer without parameters, whose constructor takes the settings of `function` by their names.

    `inputs` names the arguments of `forward`. One that the function lacks is its argument at that position.
    `fixed` has the settings that the layer does not offer, and `aliases` further keywords that it takes.
    `check` is given the function's arguments, and refuses what only the layer forbids.
    """
    reference, given, constant = reference_of(function), inputs.split(), fixed or {}
    parameters, random = signature(reference).parameters, _spec_of(function).random
    theirs = {ours: ours if ours in parameters else other for ours, other in zip(given, parameters)}
    supplied = [name for name in ("training", "got") if name in parameters]
    settings = [name for name in parameters if name not in (*theirs.values(), *constant, *supplied)]

    class Reference:
        def __init__(self, own: Own, **chosen: Any) -> None:
            self.settings = constant | chosen
            self.settings |= {name: own.nominal(chosen[name]) for name in chosen.keys() & {"epsilon", "eps"}}
            if "training" in supplied:
                self.settings["training"] = own.training
            self.draws = random(SimpleNamespace(**self.settings)) if callable(random) else random

        def forward(self, *args: Any, got: Any = None, **kwargs: Any) -> Any:
            passed = dict(zip(given, args)) | kwargs
            arguments = self.settings | {theirs[name]: value for name, value in passed.items()}
            if check:
                check(SimpleNamespace(**arguments))
            return reference(**arguments, got=got) if "got" in supplied else reference(**arguments)

    _give_signature(Reference, ["own", *settings])
    _give_signature(Reference.forward, ["self", *given], parameters.get("got"))
    Reference.forward.__module__ = reference.__module__
    if aliases:
        declared["rebind"] = with_aliases(None, **aliases)
        method(rebind=declared["rebind"])(Reference.forward)
    renames = {other: ours for ours, other in theirs.items() if other != ours}
    api(*names, **borrowed(function, lambda _: constant, **renames) | declared)(Reference)


def _give_signature(target: Any, names: list[str], last: Parameter | None = None) -> None:
    """The runner reads from it which arguments a reference takes into account."""
    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    target.__signature__ = Signature([*parameters, last] if last else parameters)


def check_ranks(x: Tensor, *ranks: int) -> None:
    if x.ndim not in ranks:
        raise ValueError(f"expected {' or '.join(map(str, ranks))} dimensions, not {x.ndim}")


def cannot_read_the_draw() -> NoReturn:
    raise NoReference(
        "a dropout or another draw inside this layer cannot be read from its result; "
        "call .eval() on the layer, or set dropout=0"
    )


def inner_dropout(x: Tensor, p: float, training: bool) -> Tensor:
    """A dropout whose mask does not show in the layer's result."""
    if training and 0 < p < 1:
        cannot_read_the_draw()
    out = dropout(x, None, p, training)
    # What is dropped is 0, even if an earlier step of the layer made it NaN.
    return out.nan_to_num(0) if training and p == 1 else out
