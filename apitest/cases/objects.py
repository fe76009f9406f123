"""What is known of a line's object once its class is found, and the domains of a layer's own tensors."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from apitest.config.call import Instance, TensorSpec
from apitest.config.objects import objects_in
from apitest.inputs import domains
from apitest.inputs.draw import Domain, Draw

if TYPE_CHECKING:
    from apitest.cases.step import Api


class Owned(NamedTuple):
    """A parameter or a buffer."""

    spec: TensorSpec
    first_values: np.ndarray | None
    """What the constructor put in a buffer, or in a parameter that is not trained. None for all others."""
    is_listed: bool = True
    """False for a parameter that the layer only keeps in a plain list, where `parameters()` misses it."""

    @property
    def is_buffer(self) -> bool:
        return self.first_values is not None


@dataclass(frozen=True, eq=False)
class Made:
    api: "Api"
    is_layer: bool = False
    default_dtype: str | None = None
    """A layer is made and run as if `paddle.set_default_dtype` had been given this."""
    own: dict[str, Owned] | None = None
    """Of the layer that is called, by their names in `state_dict`. None if Paddle's constructor raised."""
    layer: Any = None
    """Paddle's layer, where one serves all runs."""
    traced_layer: Any = None
    """Another, if it holds the user's code: to_static rewrites the `forward` of the layers that it meets."""

    def arguments_of(self, instance: Instance) -> dict[str, Any]:
        """The constructor's, by name."""
        rebind, given = self.api.spec.rebind, (instance.args, instance.kwargs)
        return self.api.signature.bind(*(rebind(*given) if rebind else given))


def _scale_for_sums(values: np.ndarray, draw: Draw) -> np.ndarray:
    # Each result sums over about this many weights. Unscaled, they would saturate the next gate or softmax.
    terms = max(draw.shape) if draw.ndim == 2 else math.prod(draw.shape[1:])
    return values * values.dtype.type(0.5 / math.sqrt(terms or 1))


weights = domains.derived(domains.ordinary, _scale_for_sums)
"""For a parameter whose declaration names no domain."""


def domain_of_own(layer: Instance, name: str) -> Domain:
    """A declaration names a tensor in full, or by the last part of its name, also for the layers inside."""
    for inner in reversed(objects_in(layer)):
        declared = inner.made.api.spec.own
        if domain := declared.get(name) or declared.get(name.rpartition(".")[2]):
            return domain
    values = layer.made.own[name].first_values
    return weights if values is None else domains.exactly(values)
