"""Conversions, copies, and questions about a tensor's form."""

from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.core.dtypes import DTYPES, DType, dtype_called
from apitest.inputs.domains import between, derived, nonzero, ordinary
from apitest.inputs.draw import Domain, Draw, Slot
from apitest.specs.helpers.elementwise_domains import often_zero
from apitest.specs.helpers.shape_arguments import Strides, with_strides
from apitest.specs.toolkit import Tensor, api, is_inexact, torch


def _dtype_named(given: Any) -> DType | None:
    if isinstance(given, Slot):
        return given.dtype
    name = getattr(given, "name", given)
    return DTYPES.get("int64" if name == "int" else name) if isinstance(name, str) else None


def _may_not_fit(slot: Slot, target: DType | None) -> bool:
    if target is None or target.kind == "bool":
        return False
    return slot.dtype.inexact if target.kind == "int" else target.itemsize == 1


def castable(target_of: Callable[[Any], Any]) -> Domain:
    """Values whose conversion is defined: a float must fit the integer or float8 type that it becomes."""

    def draw_values(draw: Draw) -> Any:
        target = _dtype_named(target_of(draw.args))
        if target and _may_not_fit(draw.slot, target):
            return between(0 if target.name.startswith("u") else -90, 110).draw(draw)
        return (often_zero if target and target.kind == "bool" else ordinary).draw(draw)

    def edges(args: Any, slot: Slot) -> str:
        name = target_of(args)
        target = _dtype_named(name) or (dtype_called(name) if isinstance(name, str) else None)
        return "none" if _may_not_fit(slot, target) else "all"

    return Domain(
        draw_values, edges, reason="A float that does not fit an integer or float8 type has no defined cast."
    )


@api("cast", "Tensor.astype", "_C_ops.cast", x=castable(lambda a: a.dtype), exact=True)
def cast(x: Tensor, dtype: Any) -> Tensor:
    if x.is_complex() and not dtype.is_complex and dtype != torch.bool:
        x = x.real
    # Paddle's Python side spells bfloat16 as numpy's uint16.
    return x.to(torch.bfloat16 if dtype == torch.uint16 else dtype, copy=True)


@api("Tensor.type_as", x=castable(lambda a: a.other), exact=True)
def type_as(x: Tensor, other: Tensor) -> Tensor:
    return cast(x, other.dtype)


def _to_target(args: Any) -> Any:
    given = (*args.targets, args.dtype, args.other)
    return next((target for target in given if _dtype_named(target)), None)


@api("Tensor.to", x=castable(_to_target), exact=True, own_signature=True)
def to(
    x: Tensor,
    *targets: Any,
    dtype: Any = None,
    other: Any = None,
    blocking: Any = None,
    non_blocking: Any = None,
) -> Tensor:
    for target in (*targets, dtype, other):
        if isinstance(target, str) and target in DTYPES:
            return cast(x, getattr(torch, target))
        if isinstance(target, torch.dtype) or torch.is_tensor(target):
            return cast(x, getattr(target, "dtype", target))
    return x.clone()


def _declare_conversion(dtype: str, *other_names: str) -> None:
    names = [f"Tensor.{name}" for name in (dtype, *other_names)]
    api(*names, x=castable(lambda a: dtype), exact=True)(lambda x: cast(x, getattr(torch, dtype)))


for _names in (
    ("bool",),
    ("uint8", "byte"),
    ("int8", "char"),
    ("int16", "short"),
    ("int32", "int"),
    ("int64", "long"),
    ("bfloat16",),
    ("float16", "half"),
    ("float32", "float"),
    ("float64", "double"),
    ("complex64", "cfloat"),
    ("complex128", "cdouble"),
):
    _declare_conversion(*_names)


@api("clone", "Tensor.clone", "Tensor.cpu", exact=True)
def clone(x: Tensor) -> Tensor:
    return x.clone()


@api("Tensor.detach", exact=True)
def detach(x: Tensor) -> Tensor:
    return x.detach()


def from_python(data: Any) -> Tensor:
    """Numbers, or nested lists of numbers or tensors. Python's floats are kept in double precision."""
    if torch.is_tensor(data):
        return data
    if isinstance(data, list | tuple) and any(
        torch.is_tensor(item) or isinstance(item, list) for item in data
    ):
        return torch.stack([from_python(item) for item in data])
    return torch.as_tensor(np.asarray(data))


def holds_tensors(data: Any) -> bool:
    return torch.is_tensor(data) or (isinstance(data, list | tuple) and any(map(holds_tensors, data)))


@api("assign", mutates=("output",), rebind=with_strides("output", 1), exact=True)
def assign(x: Any, output: Tensor | None, strides: Strides = None) -> Tensor:
    value = from_python([x] if isinstance(x, int | float) else x)
    if output is None:
        return value.clone()
    if strides is not None and (output.shape, output.dtype) != (value.shape, value.dtype):
        raise RuntimeError("an output that is a view of other memory cannot take another shape or dtype")
    output.data = torch.empty_like(value)
    return output.copy_(value)


@api("Tensor.item", exact=True)
def item(x: Tensor, *args: int) -> Any:
    return (x.reshape(-1)[args] if len(args) == 1 else x[args]).item()


@api("tolist", exact=True)
def tolist(x: Tensor) -> Any:
    return x.tolist()


def _negative_numbers(values: np.ndarray, draw: Draw) -> np.ndarray:
    """Negative numbers count as True. The edge profiles give zero and positive numbers."""
    return values if draw.dtype.kind == "bool" or draw.dtype.name.startswith("u") else -np.abs(values)


@api("Tensor.__bool__", "Tensor.__nonzero__", x=derived(nonzero, _negative_numbers))
def to_bool(x: Tensor) -> bool:
    return bool(x)


@api("Tensor.__int__", "Tensor.__long__", "Tensor.__index__", x=castable(lambda a: "int64"))
def to_int(x: Tensor) -> int:
    return int(x.item())


@api("Tensor.__float__", exact=True)
def to_float(x: Tensor) -> float:
    return float(x.item())


@api("Tensor.__complex__", exact=True)
def to_complex(x: Tensor) -> complex:
    return complex(x.item())


def _declare_attribute(answer: Callable[[Tensor], Any], *names: str) -> None:
    api(*names, x=ordinary.but(edges="none", reason="The answer does not depend on the values."))(answer)


_declare_attribute(lambda x: x.shape[0], "Tensor.__len__")
_declare_attribute(lambda x: x.ndim, "Tensor.dim", "Tensor.ndimension", "Tensor.ndim")
_declare_attribute(lambda x: torch.tensor(x.ndim, dtype=torch.int32), "rank")
_declare_attribute(lambda x: torch.tensor(x.shape, dtype=torch.int64), "shape")
_declare_attribute(lambda x: list(x.shape), "Tensor.shape")
_declare_attribute(lambda x: torch.tensor(x.numel()), "numel")
_declare_attribute(lambda x: x.numel(), "Tensor.size")
_declare_attribute(lambda x: x.element_size(), "Tensor.element_size", "Tensor.itemsize")
_declare_attribute(lambda x: torch.tensor(x.numel() == 0), "is_empty")
_declare_attribute(lambda x: torch.is_tensor(x), "is_tensor")
_declare_attribute(lambda x: x.is_complex(), "is_complex")
_declare_attribute(lambda x: x.is_floating_point(), "is_floating_point")
_declare_attribute(lambda x: not (is_inexact(x) or x.dtype == torch.bool), "is_integer")


@api("broadcast_shapes")
def broadcast_shapes(*shapes: list[int]) -> list[int]:
    """A size of -1 is unknown: it yields to any known size but 1."""
    rank, result = max(map(len, shapes), default=0), []
    for sizes in zip(*([1] * (rank - len(shape)) + list(shape) for shape in shapes)):
        known = set(sizes) - {1, -1}
        if len(known) > 1:
            raise ValueError(f"the sizes {sizes} do not broadcast")
        result.append(known.pop() if known else min(sizes))
    return result


@api("broadcast_shape")
def broadcast_shape(x_shape: list[int], y_shape: list[int]) -> list[int]:
    return broadcast_shapes(x_shape, y_shape)
