"""Joining tensors, and splitting them."""

from collections.abc import Callable
from typing import Any

from apitest.inputs.draw import Draw, Slot
from apitest.specs.helpers.shape_arguments import (
    Known,
    axis_where,
    entries,
    length,
    listed,
    number_at,
    pick,
    with_aliases,
)
from apitest.specs.toolkit import Tensor, api, torch


def _joinable(args: Any, axis: int) -> bool:
    return len({(*x.shape[:axis], *x.shape[axis:][1:]) for x in args.x}) == 1


def _splittable(size: int, sections: Any) -> bool:
    if type(sections) is int:
        return sections > 0 and size % sections == 0
    given = [section for section in listed(sections) if type(section) is not Slot]
    if len(given) == len(listed(sections)) and -1 not in given:
        return sum(given) == size
    return sum(section for section in given if section > 0) < size


def _section(draw: Draw, known: Known, place: int) -> int:
    size = length(draw.args.x, number_at(draw, draw.args.axis))
    left = size - sum(section for section in known if section not in (None, -1))
    others = known.count(None) + known.count(-1) - 1
    return pick(draw, min(1, left), left - others) if others else left


def _of_one_dtype(tensors: list[Tensor]) -> list[Tensor]:
    if len({tensor.dtype for tensor in tensors}) > 1:
        raise TypeError("the tensors must have the same dtype")
    return tensors


@api("concat", axis=axis_where(_joinable), exact=True)
def concat(x: list[Tensor], axis: int) -> Tensor:
    if len({tensor.ndim for tensor in x}) > 1:
        raise ValueError("the tensors must have the same rank")
    return torch.cat(_of_one_dtype(x), axis)


@api("stack", exact=True)
def stack(x: list[Tensor], axis: int) -> Tensor:
    return torch.stack(_of_one_dtype(x), axis)


def _stack_as_in_torch(name: str) -> Callable[[list[Tensor]], Tensor]:
    return lambda x: getattr(torch, name)(_of_one_dtype(x))


for _name in ("hstack", "vstack", "dstack", "column_stack", "row_stack"):
    api(_name, exact=True)(_stack_as_in_torch(_name))


@api("block_diag", exact=True)
def block_diag(inputs: list[Tensor]) -> Tensor:
    # Given an empty vector, torch's own backward pass skips its row.
    return torch.block_diag(*map(torch.atleast_2d, inputs))


@api(
    "split",
    axis=axis_where(lambda a, axis: _splittable(a.x.shape[axis], a.num_or_sections)),
    num_or_sections=entries(_section),
    exact=True,
)
def split(x: Tensor, num_or_sections: Any, axis: int) -> list[Tensor]:
    size = x.shape[axis]
    if isinstance(num_or_sections, int):
        return x.split([size // num_or_sections] * num_or_sections, axis)
    rest = size - sum(section for section in num_or_sections if section != -1)
    return x.split([rest if section == -1 else section for section in num_or_sections], axis)


@api("chunk", axis=axis_where(lambda a, axis: _splittable(a.x.shape[axis], a.chunks)), exact=True)
def chunk(x: Tensor, chunks: int, axis: int) -> list[Tensor]:
    return split(x, chunks, axis)


@api("compat.split", exact=True)
def split_by_size(tensor: Tensor, split_size_or_sections: Any, dim: int) -> list[Tensor]:
    return tensor.split(split_size_or_sections, dim)


@api("Tensor.split_with_sizes", exact=True)
def split_with_sizes(x: Tensor, split_sizes: list[int], dim: int) -> list[Tensor]:
    return x.split(split_sizes, dim)


@api(
    "tensor_split",
    rebind=with_aliases(
        indices_or_sections="num_or_indices", indices="num_or_indices", sections="num_or_indices"
    ),
    exact=True,
)
def tensor_split(x: Tensor, num_or_indices: Any, axis: int) -> list[Tensor]:
    return x.tensor_split(num_or_indices, axis)


@api("hsplit", exact=True)
def hsplit(x: Tensor, num_or_indices: Any) -> list[Tensor]:
    return x.tensor_split(num_or_indices, 1 if x.ndim > 1 else 0)


@api("vsplit", exact=True)
def vsplit(x: Tensor, num_or_indices: Any) -> list[Tensor]:
    if x.ndim < 2:
        raise ValueError("x must have at least 2 axes")
    return x.tensor_split(num_or_indices, 0)


@api("dsplit", exact=True)
def dsplit(x: Tensor, num_or_indices: Any) -> list[Tensor]:
    return x.tensor_split(num_or_indices, 2)


@api("unbind", exact=True)
def unbind(input: Tensor, axis: int) -> list[Tensor]:
    return input.unbind(axis)


@api("unstack", exact=True)
def unstack(x: Tensor, axis: int, num: int | None) -> list[Tensor]:
    if num not in (None, x.shape[axis]):
        raise ValueError("num must be the size of the axis")
    return x.unbind(axis)
