"""Smaller versions of a call, boldest first. Most will be invalid: running them tells."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from apitest.config import dimensions
from apitest.config.call import Call, TensorSpec
from apitest.config.dimensions import Site, SizeGroup
from apitest.config.program import RESULT, Program

_MOST_PAIRED = 8


def weight(call: Call) -> tuple[int, ...]:
    """What shrinking lowers. An empty tensor weighs as its other axes do."""
    values = [value for _, value in dimensions.values(Program.of(call))]
    tensors = call.tensors()
    return (
        sum(replace(t, shape=tuple(size or 1 for size in t.shape)).size for t in tensors),
        len(values),
        sum(len(tensor.shape) + (tensor != TensorSpec(tensor.shape, tensor.dtype)) for tensor in tensors),
        sum(abs(value) for value in values if type(value) is int),
    )


def smaller_calls(call: Call) -> Iterator[Call]:
    return (program.calls()[RESULT] for program in _smaller(Program.of(call)))


def _smaller(call: Program) -> Iterator[Program]:
    groups = [group for group in dimensions.size_groups(call) if group.size > 1]
    yield from _all_sizes_capped(call, groups)
    yield from _with_fewer_arguments(call)
    for group in groups:
        for sites in dict.fromkeys((group.sites, group.axes)):
            yield from (dimensions.resize(call, sites, size) for size in _below(group.size))
    yield from _halved_together(call, groups)
    yield from _with_fewer_axes(call)
    # Sizes may be equal by chance.
    for group in groups:
        for sites in _parts(group):
            yield from (dimensions.resize(call, sites, size) for size in _below(group.size))
    yield from _with_plainer_values(call)


def _below(size: int) -> list[int]:
    return sorted({n for n in (1, 2, 3, 4, 8, size // 8, size // 2, size * 3 // 4, size - 1) if 0 < n < size})


def _resized(call: Program, changes: list[tuple[SizeGroup, int]]) -> Iterator[Program]:
    """With and without the integers that repeat those sizes."""
    with_integers = without_integers = call
    for group, size in changes:
        with_integers = dimensions.resize(with_integers, group.sites, size)
        without_integers = dimensions.resize(without_integers, group.axes, size)
    yield from (with_integers, without_integers)


def _all_sizes_capped(call: Program, groups: list[SizeGroup]) -> Iterator[Program]:
    for cap in (2, 4, 8, 32):
        yield from _resized(call, [(group, cap) for group in groups if group.size > cap])


def _halved_together(call: Program, groups: list[SizeGroup]) -> Iterator[Program]:
    """Keeps a ratio or a product, such as that of channels to groups, or a reshape's."""
    for factor in (2, 3, 5):
        divisible = [group for group in groups if group.size % factor == 0]
        for chosen in (divisible, *combinations(divisible[:_MOST_PAIRED], 2)):
            yield from _resized(call, [(group, group.size // factor) for group in chosen])


def _with_fewer_arguments(call: Program) -> Iterator[Program]:
    lone = call.calls()[RESULT]
    for keyword in reversed(lone.kwargs):
        yield dimensions.without_item(call, (RESULT, keyword))
    for count in range(1, len(lone.args)):
        yield Program.of(replace(lone, args=lone.args[:count]))
    for path, value in dimensions.values(call):
        if type(value) is TensorSpec and path != (RESULT, 0):
            is_item = dimensions.is_item(path)
            yield dimensions.without_item(call, path) if is_item else dimensions.with_value(call, path, None)
        elif type(value) in (list, tuple) and len(value) > 3:
            yield dimensions.with_value(call, path, value[: len(value) // 2])


def _with_fewer_axes(call: Program) -> Iterator[Program]:
    everything = list(dimensions.values(call))
    ranks = {path: len(value.shape) for path, value in everything if type(value) is TensorSpec}
    most = max(ranks.values(), default=0)
    lists = [path for path, value in everything if dimensions.is_integer_list(value) and len(value) == most]
    numbers = [(path, value) for path, value in everything if type(value) is int and 0 < value < most]
    for axis in range(most):
        from_right = [Site(path, axis - most + rank) for path, rank in ranks.items() if axis >= most - rank]
        from_left = [Site(path, axis) for path, rank in ranks.items() if axis < rank]
        for sites in (from_right, from_left):
            dropped = dimensions.drop_axis(call, sites)
            yield dropped
            yield dimensions.drop_axis(dropped, [Site((*path, axis)) for path in lists])
            # One of the numbers may name a later axis.
            yield from (dimensions.with_value(dropped, path, n - 1) for path, n in numbers if n > axis)
    for path, rank in ranks.items():
        yield from (dimensions.drop_axis(call, [Site(path, axis)]) for axis in range(rank))


def _parts(group: SizeGroup) -> Iterator[tuple[Site, ...]]:
    if len(group.sites) > 2:
        for axis in sorted({site.axis or 0 for site in group.axes}):
            yield tuple(site for site in group.axes if site.axis == axis)
        yield from combinations(group.sites[:_MOST_PAIRED], 2)
    yield from ((site,) for site in group.axes)


def _with_plainer_values(call: Program) -> Iterator[Program]:
    for path, value in dimensions.values(call):
        if type(value) is TensorSpec:
            yield dimensions.with_value(call, path, TensorSpec(value.shape, value.dtype))
        elif type(value) is int and value > 1:
            # A huge number is a value under test, not a size.
            yield from (dimensions.with_value(call, path, n) for n in (1, 2, value // 2) if value < 2**20)
