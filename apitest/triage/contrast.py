"""Say what sets some failing calls apart from the passing calls of the same API."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from apitest.config.call import Call, DtypeArg, TensorSpec, find
from apitest.config.objects import receiver_of
from apitest.config.printer import format_value

Traits = dict[tuple[int, str], str]
"""What a call is like. A key is a rank, lower for the likelier explanation, and a phrase to fill in."""

_ABSENT = ""
_TENSOR = "a tensor"
_PRESENCE, _INCIDENTAL = 2, 7
"""The rank of whether an argument is given, and the first that a call or two may fit by chance."""
_EMPTY, _LARGE = (0, "0-size"), (6, "{}")
_KEPT_FAILING, _KEPT_PASSING = 3, 12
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
    call: Call
    parameters: Sequence[str]

    @property
    def is_empty(self) -> bool:
        return _EMPTY in self.traits


@dataclass(frozen=True)
class Term:
    key: tuple[int, str]
    values: frozenset[str]
    is_tensor: bool
    """Whether it is about an argument that some calls give a tensor for."""
    least_elements: int = 0
    """If it is about the size."""

    def holds(self, example: Example) -> bool:
        if self.least_elements:
            return example.elements >= self.least_elements
        return example.traits.get(self.key, _ABSENT) in self.values

    @property
    def unlikeliness(self) -> float:
        is_a_default = _ABSENT in self.values and not self.is_tensor
        return 0.03 * (self.key[0] + len(self.values) + (3 if is_a_default else 0))

    def __str__(self) -> str:
        values = sorted(value or ("None" if self.is_tensor else "left out") for value in self.values)
        return self.key[1].replace("{}", " or ".join(values))


@dataclass(frozen=True)
class Condition:
    """What sets a group apart: some terms, or else a plain fact of the run."""

    terms: tuple[Term, ...] = ()
    fact: str = ""
    is_exact: bool = True
    """Whether every failing call meets it."""
    is_thin: bool = False
    """Whether so few calls fail or pass that it may fit by chance."""
    has_exceptions: bool = False
    """Whether some passing calls meet it too."""
    failing: tuple[Example, ...] = ()
    passing: tuple[Example, ...] = ()
    """A few calls of each kind, from which to make counter-examples."""
    passed: tuple[str, ...] = ()
    """The counter-examples that were run and passed, if there was one for every term."""
    refuted: tuple[tuple[str, str], ...] = ()
    """Each term that was dropped, with a line that does not meet it and fails all the same."""

    @property
    def status(self) -> str:
        """`lead`, `tested` or `refuted`. Empty for a plain fact, and where there is no condition."""
        if not self.terms:
            return "refuted" if self.refuted else ""
        return "tested" if self.passed else "lead"

    def __str__(self) -> str:
        if not self.terms:
            return self.fact
        text = f"{'only' if self.is_exact else 'mostly'} {', '.join(map(str, self.terms))}"
        if self.is_thin and not self.passed:
            text = f"perhaps {text}"
        return f"{text} (some such calls pass)" if self.has_exceptions else text

    @property
    def labelled(self) -> str:
        """With a word on how far to trust it."""
        if self.status == "refuted":
            return f"tested: not only {', nor '.join(term for term, _ in self.refuted)}"
        return f"{self.status}: {self}" if self.status else str(self)


def arguments_of(call: Call, parameters: Sequence[str]) -> dict[str, Any]:
    """By name. Those of a method include the keywords with which its object was made."""
    names = [*parameters, *(f"argument {n + 1}" for n in range(len(parameters), len(call.args)))]
    arguments = dict(zip(names, call.args)) | call.kwargs
    if receiver := receiver_of(call):
        del arguments[names[0]]
        return receiver.kwargs | arguments
    return arguments


def with_argument(call: Call, parameters: Sequence[str], name: str, value: Any) -> Call:
    """`name` is a key of `arguments_of`. A value of None leaves the argument out, where that can be done."""
    receiver = receiver_of(call)
    is_own = name in call.kwargs or name in parameters or name.startswith("argument ")
    if receiver and not is_own:
        return replace(call, args=(with_argument(receiver, (), name, value), *call.args[1:]))
    names = [*parameters, *(f"argument {n + 1}" for n in range(len(parameters), len(call.args) + 1))]
    position = names.index(name) if name in names else len(names)
    if position < len(call.args) or (position == len(call.args) and name not in parameters and name in names):
        before, after = call.args[:position], call.args[position + 1 :]
        return replace(call, args=before if value is None and not after else (*before, value, *after))
    if name.startswith("argument "):
        return call
    kwargs = {key: given for key, given in call.kwargs.items() if key != name}
    return replace(call, kwargs=kwargs if value is None else kwargs | {name: value})


def example_of(call: Call, parameters: Sequence[str]) -> Example:
    """`parameters` names the positional arguments, as far as it goes."""
    tensors = call.tensors()
    shapes = {tensor.shape for tensor in tensors}
    dtypes = list(dict.fromkeys(tensor.dtype for tensor in tensors))
    floats = [dtype for dtype in dtypes if "float" in dtype or "complex" in dtype]
    facts = {
        _EMPTY: any(0 in shape for shape in shapes),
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
    for name, value in arguments_of(call, parameters).items():
        if value is not None and name != "name":
            traits |= _traits_of_argument(name, value)
    return Example(traits, max((tensor.size for tensor in tensors), default=0), call, parameters)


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


def contrast(failing: list[Example], passing: list[Example]) -> Condition:
    """A condition that the failing calls meet and most passing calls do not. Empty if none was found."""
    if not (failing and passing):
        return Condition()
    smallest = min(example.elements for example in failing)
    terms, left = _shared_terms(failing, passing), passing
    # Some size always separates a few calls from a few others; it takes a wide gap, or many calls.
    is_large = smallest > 4 * max(example.elements for example in passing)
    if smallest > 1 and (len(failing) >= 10 or is_large):
        terms.append(Term(_LARGE, frozenset([f"from {smallest:,} elements"]), False, smallest))
    chosen: list[Term] = []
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
        return Condition()
    unfit = [example for example in passing if not all(term.holds(example) for term in chosen)]
    return Condition(
        tuple(sorted(chosen, key=lambda term: term.key)),
        is_exact=all(term.holds(example) for term in chosen for example in failing),
        is_thin=min(len(failing), len(passing)) < _ENOUGH,
        has_exceptions=bool(left),
        failing=tuple(sorted(failing, key=lambda example: example.elements)[:_KEPT_FAILING]),
        passing=tuple(unfit[:_KEPT_PASSING]),
    )


def _shared_terms(failing: list[Example], passing: list[Example]) -> list[Term]:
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
            terms.append(Term(key, values, any(example.traits.get(key) == _TENSOR for example in passing)))
    return terms
