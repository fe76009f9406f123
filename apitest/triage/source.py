"""Write values as Python source that needs only numpy and Paddle."""

import keyword
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from apitest.config.call import DtypeArg, Place
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.runners.paddle_tensors import paddle_literal

_MOST_INLINE = 96
_LINE = 100
_TAKEN = frozenset(
    ["np", "paddle", "inf", "nan", "data", "out", "call", "run", "function", "actual", "expected", "where"]
    + ["slice", "complex", "len", "int", "float", "bool", "before", "roots"]
)


def variable(slot: Slot) -> str:
    name = re.sub(r"\W+", "_", slot.name).strip("_")
    is_free = name.isidentifier() and not keyword.iskeyword(name) and name not in _TAKEN
    return name if is_free else f"arg_{name}"


def literal(value: Any, renamed: dict[int, str]) -> str:
    """An argument. `renamed` gives another expression for some tensors, by slot index."""
    kind = type(value)
    if kind is Slot:
        return renamed.get(value.index) or variable(value)
    if kind in (list, tuple):
        items = ", ".join(literal(item, renamed) for item in value)
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if kind is slice:
        return "slice" + literal((value.start, value.stop, value.step), renamed)
    if kind is DtypeArg:
        if value.spelling == "VarType":
            return f"paddle.base.core.VarDesc.VarType.{paddle_literal(value, None).name}"
        name = "bool_" if (value.spelling, value.name) == ("numpy", "bool") else value.name
        return {"Dtype": "paddle.", "numpy": "np.", "builtin": ""}[value.spelling] + name
    if kind is Place:
        return "paddle.CPUPlace()" if value.device == "cpu" else "paddle.framework._current_expected_place()"
    return _number(value) if kind is complex else repr(value)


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
            self.stored[name] = values
            return f'data["{name}"]'
        text = np.array2string(values, _LINE, separator=", ", formatter={"all": _number}, prefix="    ")
        if len(flat := " ".join(text.split())) <= _LINE - 50:
            return f"np.array({flat}, {dtype})"
        return f"np.array(\n    {text.replace(chr(10) * 2, chr(10))}, {dtype})"

    def tensor(self, name: str, tensor: HostTensor, place: Place | None = None) -> str:
        values = tensor.values if tensor.strides is None else tensor.buffer()
        where = f", place={literal(place, {})}" if place else ""
        text = f"paddle.to_tensor({self.array(name, values)}{where})"
        if tensor.dtype.name != values.dtype.name:
            text += f'.cast("{tensor.dtype.name}")'
        if tensor.strides is not None:
            text += f".as_strided({list(tensor.values.shape)}, {list(tensor.strides)}).detach()"
        if tensor.sparse == "csr":
            text += ".to_sparse_csr()"
        elif tensor.sparse:
            text += f".to_sparse_coo({values.ndim - (tensor.sparse == 'coo_channels')})"
        return text
