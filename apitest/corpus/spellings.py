"""Give each public name that no line calls the lines of another name with the same declaration."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from apitest.config.call import Call, TensorSpec
from apitest.config.program import Program
from apitest.core.tensors import HostTensor
from apitest.corpus.probe import Probe
from apitest.corpus.surface import TENSOR_CLASS, computing_apis
from apitest.specs.registry import Spec

_LINES_EACH = 2


def respell(calls: Iterable[Call], probe: Probe) -> Iterator[Call]:
    """Mostly methods and in-place forms, which have no example of their own."""
    called, donors = set(), defaultdict[Spec | None, list[Call]](list)
    for call in calls:
        called.add(call.api)
        donors[probe.declaration(call.api)].append(call)
    for api in computing_apis():
        if api not in called and (spec := probe.declaration(api)):
            # One declaration may serve APIs that take different arguments; the nearest name is the safest.
            nearest = sorted(donors[spec], key=partial(_distance, api))
            renamed = (replace(call, api=api) for call in nearest)
            yield from islice((call for call in renamed if _is_valid(call, probe)), _LINES_EACH)


def _distance(api: str, call: Call) -> tuple[bool, bool]:
    """An operator also takes a number where its function needs a tensor."""
    return _stem(call.api) != _stem(api), call.api.endswith("__") != api.endswith("__")


def _stem(api: str) -> str:
    return api.rpartition(".")[2].rstrip("_")


def _is_valid(call: Call, probe: Probe) -> bool:
    in_place = probe.catalog.find(call.api).in_place
    first = call.args[0] if call.args else None
    if type(first) is not TensorSpec and (in_place or call.api.startswith(TENSOR_CLASS)):
        return False
    if (outcome := probe.outcome(Program.of(call))) is None:
        return False
    result = next(iter((outcome.outputs or {}).values()), None)
    if not in_place or type(result) is not HostTensor or type(first) is not TensorSpec:
        return True
    return fits_in_place(call.api, first, TensorSpec(result.values.shape, result.dtype.name))


def fits_in_place(api: str, target: TensorSpec, result: TensorSpec) -> bool:
    """Whether the result fits the tensor that it overwrites. Comparisons may change the dtype."""
    if _stem(api) in ("cast", "resize", "set"):
        return True
    may_reshape = _stem(api) in ("reshape", "flatten", "squeeze", "unsqueeze", "t", "transpose")
    has_room = result.size == target.size if may_reshape else result.shape == target.shape
    return has_room and result.dtype in (target.dtype, "bool")
