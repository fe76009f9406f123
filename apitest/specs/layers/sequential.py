"""`Sequential`, and what all layers that are given other layers need to know of those."""

import copy
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from apitest.config.call import Instance
from apitest.config.objects import CALL, OWN, outer_objects
from apitest.inputs.domains import ordinary
from apitest.inputs.draw import Domain, Draw, Limits, Slot
from apitest.specs.helpers.layer_parts import cannot_read_the_draw
from apitest.specs.objects import Own
from apitest.specs.registry import SPECS, Spec
from apitest.specs.toolkit import Tensor, api


def _layers_among(value: Any) -> list[Instance]:
    return [found for found in outer_objects(value) if found.made.is_layer]


def _call_of(inner: Instance, training: bool, **given: Any) -> tuple[Spec, SimpleNamespace]:
    spec = SPECS[f"{inner.api}.{CALL}"]
    return spec, spec.namespace_of(inner.made.arguments_of(inner) | given | {"training": training})


def draws_inside(a: Any) -> bool:
    """Whether any layer among the arguments draws random numbers."""
    calls = [_call_of(inner, a.training) for inner in _layers_among(vars(a))]
    return any(spec.is_random_on(args) for spec, args in calls)


def _first_input(a: Any, slot: Slot) -> tuple[Domain, Any]:
    """The domain that the first layer asks for, and the arguments that this domain reads."""
    for first in _layers_among(a.layers)[:1]:
        signature = SPECS[f"{first.api}.{CALL}"].signature
        for name in signature.positional[1:2] if signature else ():
            spec, args = _call_of(first, a.training, **{name: slot})
            return spec.domains.get(name, ordinary), args
    return ordinary, a


def _for_first_layer(draw: Draw) -> tuple[Domain, Draw]:
    request = copy.copy(draw)
    domain, request.args = _first_input(draw.args, draw.slot)
    return domain, request


def _values(draw: Draw) -> Any:
    domain, request = _for_first_layer(draw)
    return domain.draw(request)


def _limits(draw: Draw) -> Limits | None:
    domain, request = _for_first_layer(draw)
    return domain.limits(request) if domain.limits else None


def _edges(a: Any, slot: Slot) -> str:
    domain, args = _first_input(a, slot)
    return domain.edges_for(args, slot)


def _by_name(layers: Any) -> dict[Any, Any]:
    is_named = bool(layers) and isinstance(layers[0], list | tuple)
    return dict(layers if is_named else enumerate(layers))


def _updated_inside(a: Any) -> tuple[str, ...]:
    """The parameters that a call writes to, as an `Embedding` with `max_norm` does."""
    updated = []
    with suppress(TypeError, ValueError):  # Paddle and the reference report layers that are given wrongly.
        for name, given in _by_name(a.layers).items():
            for inner in _layers_among(given):
                spec, args = _call_of(inner, a.training)
                names = spec.mutated_on(args)
                updated += [f"{OWN}{name}.{own.removeprefix(OWN)}" for own in names]
    return tuple(updated)


@api(
    "nn.Sequential",
    input=Domain(_values, _edges, limits=_limits, reason="It gets those that its first layer allows."),
    random=draws_inside,
    mutates=_updated_inside,
)
class Sequential:
    def __init__(self, own: Own, *layers: Any) -> None:
        self.layers = [own.sublayer(str(name), layer) for name, layer in _by_name(layers).items()]

    def forward(self, input: Tensor) -> Tensor:
        for layer in self.layers:
            if getattr(layer, "draws", False):
                cannot_read_the_draw()
            input = layer.forward(input)
        return input
