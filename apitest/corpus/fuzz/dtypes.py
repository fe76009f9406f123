"""Other dtypes for a call, and the numbers that only some dtypes can hold."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from apitest.config.call import Call, TensorSpec, find
from apitest.config.objects import receiver_of
from apitest.core.dtypes import DTYPES
from apitest.corpus.fuzz.parameters import Parameter, first_tensor
from apitest.corpus.mutations import peers_of, renaming

_ELEMENTS = frozenset({"fill_value", "value", "values", "y", "other"})
"""Parameters whose number becomes, or is combined with, an element of the tensor."""


def retyped(random: Random, call: Call, parameters: dict[str, Parameter]) -> Call | None:
    """All tensors of one dtype take another that the docs or the seeds give for each of them."""
    if not (tensors := call.tensors()):
        return None
    old = random.choice([tensors[0], random.choice(tensors)]).dtype
    if receiver_of(call) and not DTYPES[old].inexact:
        return None  # Labels and lengths often have one dtype, and a method's docstring is not read for it.
    holders = [
        parameters[name]
        for name, value in call.kwargs.items()
        if name in parameters and any(tensor.dtype == old for tensor in find(TensorSpec, value))
    ]
    documented = [holder.dtypes() for holder in holders]
    allowed = [dtype for dtype in documented[0] if not dtype.startswith("float8")] if holders else []
    # Where the docs give a later tensor no dtypes, they mostly say that it is like the first.
    allowed = [d for d in allowed if all(d in h.dtypes() or not h.docs.dtypes for h in holders)]
    has_fraction = not call.api.endswith("__") and any(n % 1 for n in find(float, call.kwargs))
    if has_fraction or any(holder.is_discrete for holder in holders) or old != tensors[0].dtype:
        allowed = [dtype for dtype in allowed if DTYPES[dtype].kind == DTYPES[old].kind]
    if not any(holder.docs.dtypes for holder in holders) and old not in ("float16", "bfloat16"):
        allowed += [peer for peer in peers_of(old) if DTYPES[peer].itemsize > 2]
    if not allowed:
        return None
    return call.map(renaming(old, random.choice(allowed)))


def with_peer_dtype(random: Random, call: Call) -> Call | None:
    """All tensors of the first one's dtype take another width."""
    if not (first := first_tensor(call)) or not (peers := peers_of(first.dtype)):
        return None
    return call.map(renaming(first.dtype, random.choice(peers)))


def with_extreme_number(random: Random, call: Call) -> Call | None:
    """A number that the tensor's dtype holds exactly, but that a narrower type on the way would change."""
    names = [name for name, value in call.kwargs.items() if name in _ELEMENTS and type(value) in (int, float)]
    if "pow" in call.api:
        return None  # Such a power overflows.
    first = first_tensor(call)
    stated = call.kwargs.get("dtype") or (first.dtype if first else None)
    if not names or not (dtype := DTYPES.get(str(getattr(stated, "name", stated)))):
        return None
    if dtype.kind == "int":
        most = int(np.iinfo(dtype.storage).max)
        numbers: Sequence[float] = [n for n in (0, 1, 2**24 + 1, 2**53 + 1, most) if n <= most][-3:]
    elif dtype.kind == "float":
        numbers = [0.0, 0.1, 1 / 3, -1.0, math.inf, -math.inf]
    else:
        return None
    return replace(call, kwargs=call.kwargs | {random.choice(names): random.choice(numbers)})
