"""Tensors made from a shape, a range or Python data, and tensors filled with one value."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from apitest.inputs.domains import as_number, between, one_of, ordinary, sizes
from apitest.specs.helpers.promotion import tensor_of
from apitest.specs.tensor.casts import castable, from_python, holds_tensors
from apitest.specs.toolkit import Tensor, api, default_float, torch

template = ordinary.but(edges="none").because("Only its shape and its dtype are used.")
counts = as_number(one_of(2, 3, 5, 8))
fill_values = as_number(between(1.5, 99))


def shape_of(shape: Any) -> list[int]:
    if isinstance(shape, int):
        return [shape]
    # A tensor in the list stands for its first element.
    return [size[0] if isinstance(size, list) else size for size in shape]


def sizes_from(start: int) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
    """Binds `zeros(2, 3)` as `zeros([2, 3])`. The sizes begin at position `start`."""

    def rebind(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        are_sizes = len(args) > start and all(isinstance(size, int) for size in args[start:])
        return (*args[:start], list(args[start:])) if are_sizes else args, kwargs

    return rebind


def _filled(shape: Any, value: Any, dtype: Any) -> Tensor:
    number = tensor_of(float(value) if isinstance(value, str) else value, dtype)
    return torch.empty(shape_of(shape), dtype=dtype).copy_(number)


@api("full", fill_value=fill_values, exact=True)
def full(shape: Any, fill_value: Any, dtype: Any) -> Tensor:
    implied = {bool: torch.bool, complex: torch.complex128}.get(type(fill_value))
    return _filled(shape, fill_value, default_float(dtype or implied))


@api("full_like", x=template, fill_value=fill_values, exact=True)
def full_like(x: Tensor, fill_value: Any, dtype: Any) -> Tensor:
    return _filled(x.shape, fill_value, dtype or x.dtype)


@api("Tensor.new_full", x=template, size=sizes, fill_value=fill_values, exact=True)
def new_full(x: Tensor, size: Any, fill_value: Any, dtype: Any) -> Tensor:
    return _filled(size, fill_value, dtype or x.dtype)


def _declare_constant(name: str, value: int, **options: Any) -> None:
    api(name, rebind=sizes_from(0), **options)(
        lambda shape, dtype: _filled(shape, value, default_float(dtype))
    )
    api(f"{name}_like", x=template, **options)(lambda x, dtype: full_like(x, value, dtype))
    api(f"Tensor.new_{name}", x=template, size=sizes, rebind=sizes_from(1), **options)(
        lambda x, size, dtype: new_full(x, size, value, dtype)
    )


_declare_constant("zeros", 0, exact=True)
_declare_constant("ones", 1, exact=True)
_declare_constant("empty", 0, uninitialised=True, random=True)


@api("Tensor.fill_", exact=True)
def fill(x: Tensor, value: float) -> Tensor:
    return _filled(x.shape, value, x.dtype)


@api("Tensor.zero_", exact=True)
def zero(x: Tensor) -> Tensor:
    return _filled(x.shape, 0, x.dtype)


@api("eye", num_rows=counts, num_columns=counts, exact=True)
def eye(num_rows: int, num_columns: int | None, dtype: Any) -> Tensor:
    columns = num_rows if num_columns is None else num_columns
    return torch.eye(int(num_rows), int(columns), dtype=default_float(dtype))


def _steps(start: Any, end: Any, step: Any, dtype: Any, count_of: Callable[[Any], int]) -> Tensor:
    bounds = (0, start, step) if end is None else (start, end, step)
    start, end, step = bounds if dtype.is_floating_point else map(int, bounds)
    if not step or not all(map(math.isfinite, (start, end, step))):
        raise ValueError("the bounds must be finite, and the step not 0")
    # Integers are divided exactly, since a float holds only 53 bits of them.
    are_whole = all(isinstance(number, int) for number in (start, end, step))
    count = max(count_of(Fraction(end - start, step) if are_whole else (end - start) / step), 0)
    wide = torch.float64 if dtype.is_floating_point else torch.int64
    return (torch.arange(count, dtype=wide) * step + start).to(dtype)


_RANGE_DOMAINS = {
    "start": as_number(between(lambda a: 4 if a.end is None else -5, lambda a: 9 if a.end is None else -1)),
    "end": as_number(between(12, 20)),
    "step": as_number(between(1, 3)),
}


@api("arange", **_RANGE_DOMAINS)
def arange(start: Any, end: Any, step: Any, dtype: Any) -> Tensor:
    if dtype is None:
        dtype = torch.float32 if float in map(type, (start, end, step)) else torch.int64
    return _steps(start, end, step, dtype, math.ceil)


@api("range", **_RANGE_DOMAINS)
def inclusive_range(start: Any, end: Any, step: Any, dtype: Any) -> Tensor:
    def count_of(steps: Any) -> int:
        if steps < -1:
            raise RuntimeError("the step leads away from the end, so the documented size is negative")
        return int(math.floor(steps)) + 1

    return _steps(start, end, step, default_float(dtype), count_of)


_SPACING_DOMAINS = {"start": as_number(between(-3, 1)), "stop": as_number(between(2, 6)), "num": counts}


@api("linspace", **_SPACING_DOMAINS)
def linspace(start: float, stop: float, num: int, dtype: Any) -> Tensor:
    return torch.linspace(start, stop, int(num), dtype=torch.float64).to(default_float(dtype))


@api("logspace", base=as_number(between(1.5, 4)), **_SPACING_DOMAINS)
def logspace(start: float, stop: float, num: int, base: float, dtype: Any) -> Tensor:
    return (base ** linspace(start, stop, num, torch.float64)).to(default_float(dtype))


@api("tril_indices", row=counts, col=counts)
def tril_indices(row: int, col: int | None, offset: int, dtype: Any) -> Tensor:
    return torch.tril_indices(row, row if col is None else col, offset, dtype=dtype)


@api("triu_indices", row=counts, col=counts)
def triu_indices(row: int, col: int | None, offset: int, dtype: Any) -> Tensor:
    return torch.triu_indices(row, row if col is None else col, offset, dtype=dtype)


_data = castable(lambda a: a.dtype)


@api("to_tensor", "as_tensor", data=_data, exact=True)
def to_tensor(data: Any, dtype: Any, stop_gradient: bool = True) -> Tensor:
    # The result is a new leaf, whatever stop_gradient says.
    tensor = from_python(data).detach()
    if dtype is None and not holds_tensors(data):
        dtype = {torch.float64: torch.float32, torch.complex128: torch.complex64}.get(tensor.dtype)
    return tensor.to(dtype or tensor.dtype, copy=True)


@api("asarray", obj=_data, exact=True)
def asarray(obj: Any, dtype: Any, copy: bool | None) -> Tensor:
    return to_tensor(obj, dtype)
