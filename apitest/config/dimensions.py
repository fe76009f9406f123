"""Change the sizes in a program together, so that it has a good chance of staying valid.

Nothing here knows any API: sizes that are equal are taken to be tied. Run the result to learn whether it
is still valid.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from apitest.config.call import Call, Instance, TensorSpec
from apitest.config.program import Program

Path = tuple[int | str, ...]
"""A statement's name, which is the whole path of an input. In a call there follow the argument's position or
keyword, and an index for each list or tuple around the value. An object on the way adds `INSIDE`, and
then the position or keyword in its constructor."""
INSIDE = "()"

_AXIS_KEYWORD = re.compile(r"(?:^|_)(?:axis|axes|dims?|perm|source|destination)\d?$")
_NOT_A_SIZE = re.compile(r"stride|pad|dilation|offset|diagonal|shift|^p$|^(?:y|other|value|fill_value)$")


class Site(NamedTuple):
    """Where one size is written."""

    path: Path
    axis: int | None = None
    """The axis of the tensor at `path`; None where `path` leads to an integer."""


@dataclass(frozen=True, slots=True)
class SizeGroup:
    size: int
    axes: tuple[Site, ...]
    """The tensor axes of this size."""
    integers: tuple[Site, ...]
    """The integers that may repeat it. One given by position may as well be an axis or a stride."""

    @property
    def sites(self) -> tuple[Site, ...]:
        return self.axes + self.integers


def values(program: Program) -> Iterator[tuple[Path, Any]]:
    """Every input, every argument and every item inside one, containers included, each with its path."""

    def walk(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
        yield path, value
        if type(value) in (list, tuple):
            for index, item in enumerate(value):
                yield from walk((*path, index), item)
        elif type(value) is Instance:
            yield from walk_arguments((*path, INSIDE), value)

    def walk_arguments(path: Path, call: Call) -> Iterator[tuple[Path, Any]]:
        places: list[tuple[int | str, Any]] = [*enumerate(call.args), *call.kwargs.items()]
        for place, value in places:
            yield from walk((*path, place), value)

    for statement in program.statements:
        if type(call := statement.value) is Call:
            yield from walk_arguments((statement.name,), call)
        else:
            yield (statement.name,), statement.value


def tensors_by_path(program: Program) -> dict[Path, TensorSpec]:
    return {path: value for path, value in values(program) if type(value) is TensorSpec}


def is_axis_keyword(keyword: str) -> bool:
    return bool(_AXIS_KEYWORD.search(keyword))


def is_item(path: Path) -> bool:
    """Whether `path` leads into a list or tuple."""
    return len(path) > 2 and path[-2] != INSIDE


def _keyword_in(path: Path) -> str:
    """That of the innermost call, or nothing if the argument is given by position."""
    start = max([place for place, step in enumerate(path) if step == INSIDE], default=0)
    return next((step for step in path[start + 1 : start + 2] if isinstance(step, str)), "")


def size_groups(program: Program) -> list[SizeGroup]:
    """The sets of equal sizes in a program, largest first.

    A lone integer counts where it repeats a size of 2 or more, or where the program has no tensor. So does a
    list of integers, unless it holds a 0 or a number below -1, as only axes and paddings do.
    """
    axes: dict[int, list[Site]] = defaultdict(list)
    listed: dict[int, list[Site]] = defaultdict(list)
    lone: dict[int, list[Site]] = defaultdict(list)
    has_empty_tensor = any(tensor.size == 0 for tensor in program.tensors())
    for path, value in values(program):
        keyword = _keyword_in(path)
        if type(value) is TensorSpec:
            for axis, size in enumerate(value.shape):
                axes[size].append(Site(path, axis))
        elif is_axis_keyword(keyword) or _NOT_A_SIZE.search(keyword):
            continue
        elif type(value) is int and not is_item(path) and value > 1:
            lone[value].append(Site(path))
        elif is_integer_list(value) and all(n > 0 or n == -1 or (n == 0 and has_empty_tensor) for n in value):
            for index, size in enumerate(value):
                if size >= 0:
                    listed[size].append(Site((*path, index)))
    sizes = {*axes, *listed} if program.tensors() else {*listed, *lone}
    # The width between two layers is in no tensor of the line.
    sizes |= {size for size, sites in lone.items() if sum(INSIDE in site.path for site in sites) > 1}
    return [
        SizeGroup(size, tuple(axes[size]), (*listed[size], *lone[size]))
        for size in sorted(sizes, reverse=True)
    ]


def is_integer_list(value: Any) -> bool:
    return type(value) in (list, tuple) and all(type(item) is int for item in value)


def resize(program: Program, sites: Iterable[Site], size: int) -> Program:
    """`program` with `size` at each of `sites`."""
    for path, axis in sites:
        value: Any = size
        if axis is not None:
            tensor = value_at(program, path)
            value = _reshaped(tensor, (*tensor.shape[:axis], size, *tensor.shape[axis + 1 :]))
        program = with_value(program, path, value)
    return program


def drop_axis(program: Program, sites: Iterable[Site]) -> Program:
    """`program` without the tensor axes and list items at `sites`. Lone integers stay, as do axis numbers."""
    # From the back, so that each removal leaves the remaining sites where they were.
    for path, axis in sorted(sites, key=_place_in_its_list, reverse=True):
        if axis is not None:
            tensor = value_at(program, path)
            program = with_value(
                program, path, _reshaped(tensor, tensor.shape[:axis] + tensor.shape[axis + 1 :])
            )
        elif is_item(path):
            program = without_item(program, path)
    return program


def _place_in_its_list(site: Site) -> tuple[list[int], int]:
    return [step for step in site.path[2:] if isinstance(step, int)], site.axis or 0


def value_at(program: Program, path: Path) -> Any:
    name, *steps = path
    value: Any = next(statement.value for statement in program.statements if statement.name == name)
    for step in steps:
        if step == INSIDE:
            continue
        if isinstance(value, Call):
            value = value.kwargs if isinstance(step, str) else value.args
        value = value[step]
    return value


def with_value(program: Program, path: Path, value: Any) -> Program:
    if path[-1] == INSIDE:
        path = path[:-1]
    if len(path) > 1:
        return _spliced(program, path, [value])
    statements = [replace(s, value=value) if s.name == path[0] else s for s in program.statements]
    return replace(program, statements=tuple(statements))


def without_item(program: Program, path: Path) -> Program:
    """`program` without one argument, or without one item of a list or tuple. Every statement stays."""
    return _spliced(program, path, [])


def _spliced(program: Program, path: Path, items: list[Any]) -> Program:
    """With `items`, one or none, in the place of the argument or item at `path`."""
    parent, step = value_at(program, path[:-1]), path[-1]
    if isinstance(step, str):
        others = {name: value for name, value in parent.kwargs.items() if name != step}
        changed = replace(parent, kwargs={**parent.kwargs, step: items[0]} if items else others)
    elif isinstance(parent, Call):
        changed = replace(parent, args=(*parent.args[:step], *items, *parent.args[step + 1 :]))
    else:
        changed = type(parent)([*parent[:step], *items, *parent[step + 1 :]])
    return with_value(program, path[:-1], changed)


def _reshaped(tensor: TensorSpec, shape: tuple[int, ...]) -> TensorSpec:
    """Strides belong to the old shape; a tensor that was not contiguous stays so."""
    return replace(tensor, shape=shape, strides=None)
