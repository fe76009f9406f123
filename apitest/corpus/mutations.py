"""The ways to derive a program from another. Imports no framework.

A mutation gives one list of attempts for each change that it wants to make, the likeliest to be valid first.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from apitest.config.call import DtypeArg, TensorSpec
from apitest.config.dimensions import Site, SizeGroup, is_item, resize, size_groups, value_at
from apitest.config.program import Program
from apitest.core.strides import column_major, row_major
from apitest.specs.helpers.storage import depends_on_layout

BIG = 2**31
LARGEST = 2**33
_PEERS = (("float16", "bfloat16", "float32", "float64"), ("complex64", "complex128"), ("int32", "int64"))


class Attempt(NamedTuple):
    program: Program
    models: tuple[Program, ...] = ()
    """For a program too big to try: the same change at two and at three times the first size."""


Mutation = Callable[[Program], Iterator[list[Attempt]]]


def zero_size(program: Program) -> Iterator[list[Attempt]]:
    if all(tensor.size for tensor in program.tensors()):
        for group in _groups(program):
            whole, parts = site_sets(program, group)
            yield [Attempt(resize(program, sites, 0)) for sites in whole + parts]


def big_tensor(program: Program) -> Iterator[list[Attempt]]:
    if all(0 < tensor.size <= BIG for tensor in program.tensors()):
        for group in _groups(program):
            whole, parts = site_sets(program, group)
            # One long axis is the harder test of an index type.
            attempts = [_enlarged(program, group.size, sites) for sites in parts + whole]
            yield [attempt for attempt in attempts if attempt]


def dtype(program: Program) -> Iterator[list[Attempt]]:
    """Every tensor of one dtype, and every argument that names it, takes another width."""
    if any(
        depends_on_layout(call.api) and len(call.args) + len(call.kwargs) > 1
        for call in program.calls().values()
    ):
        return
    for old in dict.fromkeys(tensor.dtype for tensor in program.tensors()):
        for new in peers_of(old):
            if new != old:
                yield [Attempt(program.map(renaming(old, new)))]


def peers_of(dtype_name: str) -> tuple[str, ...]:
    """The dtypes of its kind, itself included, that an API mostly takes alike."""
    return next((peers for peers in _PEERS if dtype_name in peers), ())


def takes_strides(api: str) -> bool:
    return ".sparse." not in api and not depends_on_layout(api)


def strided(program: Program) -> Iterator[list[Attempt]]:
    if not all(takes_strides(call.api) for call in program.calls().values()):
        return
    for lay_out in (_transposed, _with_gaps):
        mutant = program.map(lambda leaf: lay_out(leaf) if type(leaf) is TensorSpec else leaf)  # noqa: B023
        if mutant.tensors() != program.tensors():
            yield [Attempt(mutant)]


MUTATIONS: dict[str, Mutation] = {kind.__name__: kind for kind in (zero_size, big_tensor, dtype, strided)}


def _groups(program: Program) -> list[SizeGroup]:
    """Axes of size 1 are mostly there to broadcast, and other sizes say more of what is tied."""
    has_tensors = bool(program.tensors())
    groups = [group for group in size_groups(program) if group.size and (group.axes or not has_tensors)]
    return [group for group in groups if group.size > 1] or groups


def site_sets(program: Program, group: SizeGroup) -> tuple[list[tuple[Site, ...]], list[tuple[Site, ...]]]:
    """All of a group's axes, and, as sizes may be equal by chance, those that line up from either end."""
    listed = tuple(site for site in group.integers if is_item(site.path))
    whole = [sites for sites in dict.fromkeys([group.axes + listed, group.axes, group.sites]) if sites]
    aligned: dict[int, tuple[Site, ...]] = {}
    for site in group.axes + listed:
        holder = _holder(program, site)
        position = int(site.path[-1] if site.axis is None else site.axis)
        for key in (position, position - len(holder)):
            aligned[key] = (*aligned.get(key, ()), site)
    parts = [sites for sites in aligned.values() if not group.axes or sites[0].axis is not None]
    return whole, list(dict.fromkeys(parts))


def _holder(program: Program, site: Site) -> Any:
    """The shape, or the list of integers, in which a size stands."""
    if site.axis is not None:
        return value_at(program, site.path).shape
    return value_at(program, site.path[:-1]) if is_item(site.path) else (value_at(program, site.path),)


def _enlarged(program: Program, size: int, sites: tuple[Site, ...]) -> Attempt | None:
    """By the least whole factor that passes `BIG`, so that what divided the size still does."""
    doubled = resize(program, sites, 2 * size)
    measured = [site for site in sites if site.axis is not None] or sites
    sizes = {(math.prod(_holder(program, site)), math.prod(_holder(doubled, site))) for site in measured}
    growth = [(before, round(math.log2(after / before))) for before, after in sizes if before > 0]
    if not growth:
        return None
    factor = min(_least_factor(before, power) for before, power in growth)
    if factor < 2 or max(before * factor**power for before, power in growth) > LARGEST:
        return None
    return Attempt(resize(program, sites, factor * size), (doubled, resize(program, sites, 3 * size)))


def _least_factor(elements: int, power: int) -> int:
    factor = max(int((BIG / elements) ** (1 / power)) - 1, 1)
    while elements * factor**power <= BIG:
        factor += 1
    return factor


def renaming(old: str, new: str) -> Callable[[Any], Any]:
    def rename(leaf: Any) -> Any:
        if type(leaf) is TensorSpec and leaf.dtype == old:
            return replace(leaf, dtype=new)
        if type(leaf) is DtypeArg and leaf.name == old:
            return DtypeArg(new) if new == "bfloat16" else replace(leaf, name=new)
        return new if type(leaf) is str and leaf == old else leaf

    return rename


def _transposed(tensor: TensorSpec) -> TensorSpec:
    if not tensor.size or sum(size > 1 for size in tensor.shape) < 2:
        return tensor
    return replace(tensor, contiguous=False, strides=column_major(tensor.shape))


def _with_gaps(tensor: TensorSpec) -> TensorSpec:
    if tensor.size < 2:
        return tensor
    return replace(tensor, contiguous=False, strides=row_major(tensor.shape, step=2))
