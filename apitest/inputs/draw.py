"""What a domain is, and what it is given to draw one tensor's values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from apitest.config.call import TensorSpec
from apitest.core.dtypes import DTYPES
from apitest.core.tensors import CHUNK, chunks

_STRATIFIED_UP_TO = 256


class Limits(NamedTuple):
    """The nearest values that an index, a label or a length must not have. None where there is no such."""

    too_low: int | None
    too_high: int | None
    marks: tuple[int, ...] = ()
    """Values beyond them that are valid all the same, such as an ignored label."""
    place: int = -1
    """The flat position of an element that the call is sure to use."""
    statement: str | None = None
    """In a longer program, the call that these limits are from."""

    @classmethod
    def of_index(cls, size: int, marks: tuple[int, ...] = (), place: int = -1) -> "Limits":
        """Many APIs count from the end without documenting it, so only an index below `-size` is too low."""
        return cls(-int(size) - 1, int(size), marks, place)

    @classmethod
    def of_length(cls, most: int | None = None, place: int = -1) -> "Limits":
        return cls(-1, None if most is None else int(most) + 1, place=place)


@dataclass(frozen=True)
class Domain:
    """The valid values of one tensor argument."""

    draw: Callable[["Draw"], Any]
    """Gives anything that broadcasts or reshapes to the tensor's shape; it is rounded to the dtype."""
    edges: str | Callable[[Any, "Slot"], str] = "none"
    """Which edge profiles leave the call valid: `all`, `scales` (those that scale the whole tensor) or
    `none`. May be a function of the call's arguments and the tensor."""
    smooth: bool = True
    """False where a slightly different value means something else, as with a label of 1.0."""
    plain: Literal["number", "list"] | None = None
    """For a tensor that stands for a Python value, such as an axis: the reference gets that value."""
    sparse: Callable[["Draw"], str | None] | None = None
    """Gives the layout in which Paddle is passed the values; see `HostTensor.sparse`."""
    own_edges: dict[str, Callable[["Draw"], Any]] = field(default_factory=dict)
    """Further edge profiles by name, each drawn in place of `draw`. Those in `EVERYDAY` run by default."""
    reason: str = ""
    """Why it leaves out edge values."""
    limits: Callable[["Draw"], Limits | None] | None = None
    """For indices, labels and lengths: what `--values invalid` plants."""

    def edges_for(self, args: Any, slot: "Slot") -> str:
        return self.edges(args, slot) if callable(self.edges) else self.edges

    def indexing(self, size: Callable[["Draw"], int | None], place: int = -1) -> "Domain":
        """Its values index an axis of that size. Where the size is None, none is invalid."""

        def limits(draw: "Draw") -> Limits | None:
            return None if (known := size(draw)) is None else Limits.of_index(known, place=place)

        return replace(self, limits=limits)

    def because(self, reason: str) -> "Domain":
        return replace(self, reason=reason)

    def but(self, **changes: Any) -> "Domain":
        return replace(self, **changes)


class Slot:
    """One tensor argument of a call, before it has values."""

    __slots__ = (
        "args",
        "differentiable",
        "domain",
        "dtype",
        "index",
        "is_of_a_layer",
        "ndim",
        "param",
        "position",
        "shape",
        "size",
        "spec",
    )
    domain: Domain
    differentiable: bool

    def __init__(self, index: int, spec: TensorSpec) -> None:
        self.index, self.spec = index, spec
        self.shape, self.ndim, self.size = spec.shape, len(spec.shape), math.prod(spec.shape)
        self.dtype = DTYPES[spec.dtype]
        self.param = ""
        self.position: int | None = None
        """Its place among the tensors of a list argument."""
        self.is_of_a_layer = False
        """Whether it is a parameter or a buffer."""
        self.args: SimpleNamespace | None = None
        """For a tensor of an object among the arguments: the arguments of that object's constructor."""

    @property
    def name(self) -> str:
        return self.param if self.position is None else f"{self.param}[{self.position}]"


class Draw:
    """A request for one tensor's values. In `args`, the call's arguments, tensors are `Slot`s."""

    def __init__(
        self,
        slot: Slot,
        rng: np.random.Generator,
        args: SimpleNamespace,
        values: Callable[[Any], Any],
        in_program: bool = False,
    ) -> None:
        self.slot, self.rng, self.args = slot, rng, args
        self.shape, self.ndim, self.size, self.dtype = slot.shape, slot.ndim, slot.size, slot.dtype
        self.values = values
        """`values(args.y)` is that argument with its tensors drawn as numpy arrays."""
        self.in_program = in_program
        """Whether other calls may use the result, so that one NaN in it would spread."""

    def spread(self, shape_values: Callable[[np.ndarray], Any]) -> np.ndarray:
        """Values made elementwise from uniform numbers in [0, 1), in chunks."""
        dtype = self.dtype
        if dtype.kind == "complex":
            parts = Draw(Slot(0, TensorSpec((2, self.size), "float64")), self.rng, self.args, self.values)
            real, imaginary = parts.spread(shape_values)
            return (real + 1j * imaginary).reshape(self.shape)
        if self.size <= CHUNK:
            return np.asarray(shape_values(self._uniform(self.size))).reshape(self.shape)
        values = np.empty(self.shape, dtype.storage)
        for _, (piece,) in chunks(values):
            piece[:] = shape_values(self._uniform(piece.size))
        return values

    def _uniform(self, count: int) -> np.ndarray:
        if count <= _STRATIFIED_UP_TO:
            # One number from each equal stretch: even a tiny tensor covers its whole domain.
            return (self.rng.permutation(count) + self.rng.random(count)) / (count or 1)
        if self.dtype.itemsize == 8 or self.dtype.kind == "int":
            return self.rng.random(count)
        # Three times as fast as numpy's own float32 generator.
        bits = self.rng.bit_generator.random_raw((count + 1) // 2).view(np.int32)[:count]
        bits &= 0xFFFFFF
        uniform = bits.astype(np.float32)
        uniform *= 2.0**-24
        return uniform
