"""Say what sets some failing calls apart from the passing calls of the same API."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from apitest.config.call import Call, DtypeArg, TensorSpec, find
from apitest.config.printer import format_value

Traits = dict[tuple[int, str], str]
"""What a call is like. A key is a rank, lower for the likelier explanation, and a phrase to fill in."""

_ABSENT = ""
_TENSOR = "a tensor"
_PRESENCE, _INCIDENTAL = 2, 7
"""The rank of whether an argument is given, and the first that a call or two may fit by chance."""
_LARGE = (6, "{}")
_MOST_TERMS = 2
_MOST_EXCEPTIONS = 0.5
_MOSTLY = 0.9
_ENOUGH = 3
"""With fewer calls on either side, a condition may well fit by chance."""
_SHORT = 24
_KINDS = {list: "a list", tuple: "a list", int: "a number", float: "a number"}


class Example(NamedTuple):
    traits: Traits
    elements: int


@dataclass(frozen=True)
class _Term:
    key: tuple[int, str]
    values: frozenset[str]
    is_tensor: bool
    """Whether it is about an argument that some calls give a tensor for."""

    def holds(self, example: Example) -> bool:
        return example.traits.get(self.key, _ABSENT) in self.values

    @property
    def unlikeliness(self) -> float:
        is_a_default = _ABSENT in self.values and not self.is_tensor
        return 0.03 * (self.key[0] + len(self.values) + 3 * is_a_default)

    def __str__(self) -> str:
        values = sorted(value or ("None" if self.is_tensor else "left out") for value in self.values)
        return self.key[1].replace("{}", " or ".join(values))


def example_of(call: Call, parameters: Sequence[str]) -> Example:
    """`parameters` names the positional arguments, as far as it goes."""
    tensors = call.tensors()
    shapes = {tensor.shape for tensor in tensors}
    dtypes = list(dict.fromkeys(tensor.dtype for tensor in tensors))
    floats = [dtype for dtype in dtypes if "float" in dtype or "complex" in dtype]
    facts = {
        (0, "0-size"): any(0 in shape for shape in shapes),
        (1, "with mixed dtypes"): len(floats or dtypes) > 1,
        (3, "with a 0-d tensor"): () in shapes,
        (3, "non-contiguous"): any(not tensor.contiguous or tensor.strides for tensor in tensors),
        (5, "with unequal shapes"): len(shapes) > 1,
        (6, "with an axis of size 1"): any(1 in shape for shape in shapes),
    }
    traits: Traits = {key: "yes" for key, holds in facts.items() if holds}
    traits[7, f"through {call.api.removeprefix('paddle.')}"] = "yes"
    if tensors:
        traits[1, "{}"] = (floats or dtypes)[0]
        traits[7, "at rank {}"] = str(len(tensors[0].shape))
    names = [*parameters, *(f"argument {n + 1}" for n in range(len(parameters), len(call.args)))]
    for name, value in (dict(zip(names, call.args)) | call.kwargs).items():
        if value is not None and name != "name":
            traits |= _traits_of_argument(name, value)
    return Example(traits, max((tensor.size for tensor in tensors), default=0))


def _traits_of_argument(name: str, value: Any) -> Traits:
    kind, phrase = type(value), f"when {name} is {{}}"
    if kind is TensorSpec:
        return {(_PRESENCE, phrase): _TENSOR}
    if kind in (bool, str, DtypeArg):
        return {(_PRESENCE, phrase): value.name if kind is DtypeArg else format_value(value)[:_SHORT]}
    traits = {(_PRESENCE, phrase): _KINDS.get(kind, "given")}
    if len(text := format_value(value)) <= _SHORT and "Tensor" not in text:
        traits[8, phrase] = text.removeprefix("list").removeprefix("tuple").replace(",]", "]")
    if any(number < 0 for number in find(int, value)) or (kind is float and value < 0):
        traits[6, f"when {name} is negative"] = "yes"
    return traits


def contrast(failing: list[Example], passing: list[Example]) -> str:
    """A condition that the failing calls meet and most passing calls do not. Empty if none was found."""
    if not failing:
        return ""
    if not passing:
        return "no call passes"
    smallest = min(example.elements for example in failing)
    # Some size always separates a few calls from a few others; it takes a wide gap, or many calls.
    if (len(failing) >= 10 and smallest > 1) or smallest > 4 * max(example.elements for example in passing):
        large = {_LARGE: f"from {smallest:,} elements"}
        failing, passing = (
            [Example(e.traits | large, e.elements) if e.elements >= smallest else e for e in examples]
            for examples in (failing, passing)
        )
    terms, left = _shared_terms(failing, passing), passing
    chosen: list[_Term] = []
    while terms and left and len(chosen) < _MOST_TERMS:
        # A likelier explanation wins over one that fits a little better.
        best = min(terms, key=lambda t: sum(map(t.holds, left)) / len(left) + t.unlikeliness)
        still = [example for example in left if best.holds(example)]
        terms.remove(best)
        if len(still) > 0.8 * len(left):
            continue
        chosen.append(best)
        left = still
    if not chosen or len(left) > _MOST_EXCEPTIONS * len(passing) or (left and len(failing) < _ENOUGH):
        return ""
    text = ", ".join(str(term) for term in sorted(chosen, key=lambda term: term.key))
    is_exact = all(term.holds(example) for term in chosen for example in failing)
    text = f"only {text}" if is_exact else f"mostly {text}"
    if min(len(failing), len(passing)) < _ENOUGH:
        text = f"perhaps {text}"
    return f"{text} (some such calls pass)" if left else text


def _shared_terms(failing: list[Example], passing: list[Example]) -> list[_Term]:
    terms = []
    for key in sorted({key for example in (*failing, *passing) for key in example.traits}):
        counts = Counter(example.traits.get(key, _ABSENT) for example in failing)
        ((commonest, count),) = counts.most_common(1)
        values = frozenset([commonest] if count >= _MOSTLY * len(failing) else counts)
        if "{}" not in key[1]:
            fit = values == {"yes"}
        else:
            # Listing each failure's own value would explain nothing.
            fit = len(values) == 1 or (len(values) == 2 and len(failing) > 3 and _ABSENT not in values)
            fit = fit and (_ABSENT not in values or key[0] == _PRESENCE)
        if fit and (key[0] < _INCIDENTAL or len(failing) >= _ENOUGH):
            terms.append(_Term(key, values, any(example.traits.get(key) == _TENSOR for example in passing)))
    return terms
