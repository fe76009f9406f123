"""Bind a call's arguments to parameter names. Ten times as fast as `inspect.Signature.bind`."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

_ONLY_TENSORS = re.compile(r"((paddle\.)?Tensor|(list|Sequence)\[(paddle\.)?Tensor\])( \| None)?")
# Paddle also takes torch's keywords, through decorators that its signatures do not show.
_ALIASES = {
    "input": ("x", "arr", "values"),
    "boundaries": ("sorted_sequence",),
    "tensor": ("x",),
    "tensors": ("x", "inputs"),
    "self": ("x",),
    "A": ("x",),
    "other": ("y",),
    "mat2": ("y",),
    "exponent": ("y",),
    "dim": ("axis", "axes"),
    "dims": ("axis", "perm", "repeat_times", "axes"),
    "size": ("shape",),
    "index": ("indices",),
    "src": ("values", "value"),
    "source": ("value",),
    "lambd": ("lam", "threshold"),
    "from": ("from_",),
    "eps": ("epsilon",),
    "ord": ("p",),
    "target": ("label",),
    "chunks": ("num_or_sections",),
    "split_size_or_sections": ("num_or_sections",),
    "start_dim": ("start_axis",),
    "end_dim": ("stop_axis",),
    "dim1": ("axis1",),
    "dim2": ("axis2",),
}


@dataclass(frozen=True)
class Signature:
    names: tuple[str, ...]
    positional: tuple[str, ...]
    defaults: dict[str, Any]
    rest: str | None
    """The name of `*args`."""
    takes_any_keyword: bool
    tensors: tuple[str, ...] = ()
    """The parameters whose type hint allows nothing but tensors."""

    @classmethod
    def of(cls, function: Callable[..., Any], without: str = "") -> "Signature | None":
        try:
            parameters = [p for p in inspect.signature(function).parameters.values() if p.name != without]
        except (TypeError, ValueError):
            return None
        return cls(
            names=tuple(p.name for p in parameters if p.kind != p.VAR_KEYWORD),
            positional=tuple(p.name for p in parameters if p.kind < p.VAR_POSITIONAL),
            defaults={p.name: p.default for p in parameters if p.default is not p.empty},
            rest=next((p.name for p in parameters if p.kind == p.VAR_POSITIONAL), None),
            takes_any_keyword=any(p.kind == p.VAR_KEYWORD for p in parameters),
            tensors=tuple(p.name for p in parameters if _ONLY_TENSORS.fullmatch(str(p.annotation))),
        )

    def renamed(self, old: str, new: str) -> "Signature":
        def rename(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(new if name == old else name for name in names)

        return replace(
            self, names=rename(self.names), positional=rename(self.positional), tensors=rename(self.tensors)
        )

    def parameter_for(self, keyword: str) -> str:
        if keyword in self.names:
            return keyword
        return next((name for name in _ALIASES.get(keyword, ()) if name in self.names), keyword)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Every argument by name, in the signature's order. What does not fit is kept, under its own name."""
        given = dict(zip(self.positional, args))
        surplus = args[len(self.positional) :]
        if self.rest:
            given[self.rest] = surplus
        else:
            given |= {f"args[{index}]": value for index, value in enumerate(surplus, len(self.positional))}
        for keyword, value in kwargs.items():
            name = self.parameter_for(keyword)
            given[f"{keyword} (again)" if name in given else name] = value
        defaults = self.defaults
        bound = {
            n: given[n] if n in given else defaults[n] for n in self.names if n in given or n in defaults
        }
        return bound | given


UNKNOWN = Signature((), (), {}, None, True)
