"""Names under which Paddle exports a bare C++ binding, without the signature of its Python twin."""

from typing import Any

from apitest.specs.registry import SPECS
from apitest.specs.tensor import diagonals, reductions, unary  # noqa: F401 - they declare the functions that these names repeat
from apitest.specs.toolkit import Tensor, api

_EXPM1 = SPECS["paddle.expm1"]
assert _EXPM1.reference
api("special.expm1", **_EXPM1.domains)(_EXPM1.reference)


@api("special.logsumexp")
def logsumexp(x: Tensor, axis: Any = None, keepdim: bool = False) -> Tensor:
    return reductions.logsumexp(x, axis, keepdim)


@api("linalg.diagonal", exact=True)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return diagonals.diagonal(x, offset, axis1, axis2)
