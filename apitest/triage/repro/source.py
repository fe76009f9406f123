"""Write names, arguments and arrays as Python source."""

import keyword
import re
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

import numpy as np

from apitest.config.call import map_leaves

Block = list[str]
"""Statements that belong together. Blank lines come between blocks."""
_MOST_INLINE = 96
_LINE = 100
_BUILT_IN = (
    "np paddle torch inf nan slice complex len int float bool Ellipsis _jst __debug__ locals check_padding"
).split()
_OF_SCRIPTS = (
    "data out call run function actual expected where before roots lay_out kernel guards placed earlier"
    " allocations gradients views pairs list type isinstance range zip deployed Model predict optimised plain"
    " forward leaves upstream direction offset weighted gradient step near far first repeat padded"
    " pad_tensors stored_like draw rng seed results names kept shares filter shape"
    " check_sample check_neighbours check_hops check_orthonormal check_svd"
).split()


class Code(str):
    """Source text, which `literal` leaves as it is."""

    def __repr__(self) -> str:
        return str(self)


class Names:
    """Hands out variables that hide nothing which a script needs."""

    def __init__(self) -> None:
        self._taken = {*_BUILT_IN, *keyword.kwlist}

    def new(self, wanted: str, is_local: bool = False) -> str:
        """A variable inside `call` may have the name of one of the script's own."""
        name = wanted if wanted.isidentifier() else re.sub(r"\W+", "_", wanted).strip("_")
        name = name if name.isidentifier() else f"arg_{name}"
        while name in self._taken or (name in _OF_SCRIPTS and not is_local):
            name += "_"
        self._taken.add(name)
        return name


def indented(block: Block) -> Block:
    return [indent(statement, "    ") for statement in block]


def literal(value: Any) -> str:
    """Nested plain values, with `Code` for all else."""
    return repr(map_leaves(_readable, value))


def _readable(leaf: Any) -> Any:
    if leaf is Ellipsis:
        return Code("...")
    return Code(_number(leaf)) if type(leaf) is complex else leaf


def _number(value: Any) -> str:
    """The shortest text that reads back as the same number in its own dtype."""
    if isinstance(value, complex | np.complexfloating):
        real, imaginary = str(value.real), str(value.imag)
        # Adding the parts would lose the sign of a zero, and spread a NaN.
        if value.real and value.imag and np.isfinite(value):
            return f"{real}{'' if imaginary.startswith('-') else '+'}{imaginary}j"
        return f"complex({real}, {imaginary})"
    return str(value)


@dataclass
class Arrays:
    """Small arrays are written out, and the others are stored for an .npz file."""

    stored: dict[str, np.ndarray] = field(default_factory=dict)

    def array(self, name: str, values: np.ndarray) -> str:
        dtype = f'"{values.dtype.name}"'
        if not values.size:
            return f"np.zeros({list(values.shape)}, {dtype})"
        if values.size > _MOST_INLINE:
            while name in self.stored or name in ("file", "allow_pickle"):  # Keywords of np.savez.
                name += "_"
            self.stored[name] = values
            return f'data["{name}"]'
        text = np.array2string(values, _LINE, separator=", ", formatter={"all": _number}, prefix="    ")
        if len(flat := " ".join(text.split())) <= _LINE - 50:
            return f"np.array({flat}, {dtype})"
        return f"np.array(\n    {text.replace(chr(10) * 2, chr(10))}, {dtype})"
