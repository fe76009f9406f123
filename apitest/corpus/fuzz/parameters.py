"""All that is known of an API's parameters: from its signature, its docs and the lines that call it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apitest.cases.catalog import Catalog
from apitest.cases.step import Api
from apitest.config.call import Call, TensorSpec, find
from apitest.config.objects import class_of
from apitest.corpus.fuzz.documentation import Described, described
from apitest.corpus.fuzz.keywords import by_keyword, takes_keywords
from apitest.corpus.fuzz.targets import Target

LEFT_ALONE = frozenset({"name", "out", "device", "place", "pin_memory", "requires_grad", "stop_gradient"})
_SPECIALISED = ("vision", "geometric", "incubate", "sparse", "autograd", "loss_sequences")


@dataclass
class Parameter:
    name: str
    is_optional: bool
    default: Any
    seen: list[Any]
    """Its values in the seeds."""
    tensors: list[tuple[TensorSpec, TensorSpec]]
    """Those of them that are tensors, each with the first tensor of its call."""
    docs: Described
    is_plain: bool
    """Whether the declaration draws it as a number or a list, if it is given as a tensor."""
    is_discrete: bool
    """Whether it holds such things as indices, which a float cannot stand for."""

    def dtypes(self) -> list[str]:
        return list(dict.fromkeys([*self.docs.dtypes, *(t.dtype for t in find(TensorSpec, self.seen))]))


class Subject:
    """A target, with what has been learnt of it."""

    def __init__(self, target: Target, catalog: Catalog) -> None:
        self.target, self.catalog = target, catalog
        self.seeds = [by_keyword(seed, catalog.find(seed.api)) for seed in target.seeds]
        self._parameters: dict[str, dict[str, Parameter]] = {}

    @cached_property
    def broadcasts(self) -> bool:
        """Whether the docs say so. References often broadcast where Paddle does not promise to."""
        functions = (self.catalog.find(name).function for name in self.target.names)
        is_operator = any(name.endswith("__") and not class_of(name) for name in self.target.names)
        is_documented = any("broadcast" in (function.__doc__ or "").lower() for function in functions)
        return is_operator or (self.is_general and is_documented)

    @cached_property
    def has_fixed_rank(self) -> bool:
        """Where every seed has the same four axes or more, each mostly has a meaning."""
        ranks = {len(first.shape) for seed in self.seeds if (first := first_tensor(seed))}
        return len(ranks) == 1 and min(ranks) >= 4

    @cached_property
    def is_general(self) -> bool:
        """False where axes stand for boxes, edges or steps. Those references also loop in Python."""
        module = self.target.spec.home
        return not any(part in _SPECIALISED for part in module.split("."))

    def parameters(self, name: str) -> dict[str, Parameter]:
        """Those of one of its names that may be changed."""
        if name not in self._parameters:
            self._parameters[name] = self._learn(self.catalog.find(name))
        return self._parameters[name]

    def _learn(self, api: Api) -> dict[str, Parameter]:
        seen: dict[str, list[Any]] = defaultdict(list)
        tensors: dict[str, list[tuple[TensorSpec, TensorSpec]]] = defaultdict(list)
        for seed in self.seeds:
            # An operator takes a number where its function needs a tensor.
            if seed.api.endswith("__") == api.name.endswith("__"):
                for keyword, value in seed.kwargs.items():
                    if not seed.args and value not in seen[keyword]:
                        seen[keyword].append(value)
                    if type(value) is TensorSpec:
                        tensors[keyword].append((value, seed.tensors()[0]))
        # An in-place form's docstring only points to the function's.
        docs: dict[str, Described] = {}
        for name in [*self.target.names, api.name]:
            for keyword, text in described(self.catalog.find(name).function).items():
                if keyword not in docs or text.dtypes or not docs[keyword].dtypes:
                    docs[keyword] = text
        defaults, domains = api.signature.defaults, api.spec.domains
        return {
            name: Parameter(
                name,
                name in defaults,
                defaults.get(name),
                seen[name],
                tensors[name],
                docs.get(name, Described()),
                name in domains and bool(domains[name].plain),
                name in domains and not domains[name].smooth,
            )
            for name in api.signature.names
            if name not in LEFT_ALONE and (takes_keywords(api) or seen[name])
        }


def first_tensor(call: Call) -> TensorSpec | None:
    return next(iter(call.tensors()), None)
