"""The same calls, made smaller, boldest first. Most will be invalid: running them tells."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from apitest.config import dimensions
from apitest.config.call import Instance, TensorSpec
from apitest.config.dimensions import INSIDE, Site, SizeGroup
from apitest.config.program import Program, Ref, refs_in, simplest_form
from apitest.core.strides import INT32_LIMIT, far_strides, span

_MOST_PAIRED = 8


def weight(program: Program) -> tuple[int, ...]:
    """What shrinking lowers. An empty tensor weighs as its other axes do."""
    values = [value for _, value in dimensions.values(program)]
    tensors = program.tensors()
    with_options = [tensor for tensor in tensors if tensor != TensorSpec(tensor.shape, tensor.dtype)]
    return (
        len(program.calls()),
        len(refs_in(program.results)),
        sum(replace(t, shape=tuple(size or 1 for size in t.shape)).size for t in tensors),
        len(values),
        sum(len(tensor.shape) for tensor in tensors) + len(with_options),
        sum(abs(value) for value in values if type(value) is int),
    )


def smaller_programs(program: Program) -> Iterator[Program]:
    far = {
        path: tensor
        for path, tensor in dimensions.tensors_by_path(program).items()
        if tensor.strides and span(tensor.shape, tensor.strides) > INT32_LIMIT
    }
    for smaller in _smaller_programs(program):
        yield smaller
        if far:
            yield _as_far_apart(smaller, far)


def starts_to_broadcast(program: Program, smaller: Program) -> bool:
    """Whether tensors that had the same size or rank now fit only by broadcasting."""
    old, new = (
        {path: tensor.shape for path, tensor in dimensions.tensors_by_path(side).items()}
        for side in (program, smaller)
    )
    kept = [path for path in old if path in new]
    if any(old[path] and not new[path] for path in kept):
        return True
    for one, other in combinations(kept, 2):
        if len(old[one]) == len(old[other]) and len(new[one]) != len(new[other]):
            return True
        for direction in (1, -1):
            shapes = [shape[::direction] for shape in (old[one], old[other], new[one], new[other])]
            if any(a == b and c != d and 1 in (c, d) for a, b, c, d in zip(*shapes)):
                return True
    return False


def _as_far_apart(program: Program, far: dict[dimensions.Path, TensorSpec]) -> Program:
    """A new shape loses its strides, but the failure may need an offset past 2^31."""
    for path, value in dimensions.tensors_by_path(program).items():
        if path in far and value.shape and not value.contiguous:
            old = far[path].strides or ()
            axis = max(old.index(max(old)) + len(value.shape) - len(old), 0)
            strides = value.strides or far_strides(value.shape, axis)
            program = dimensions.with_value(program, path, replace(value, strides=strides))
    return program


def _smaller_programs(program: Program) -> Iterator[Program]:
    groups = [group for group in dimensions.size_groups(program) if group.size > 1]
    yield from _all_sizes_capped(program, groups)
    yield from _with_fewer_arguments(program)
    for group in groups:
        for sites in dict.fromkeys((group.sites, group.axes)):
            yield from (dimensions.resize(program, sites, size) for size in _below(group.size))
    yield from _halved_together(program, groups)
    yield from _with_fewer_axes(program)
    # Sizes may be equal by chance.
    for group in groups:
        for sites in _parts(group):
            yield from (dimensions.resize(program, sites, size) for size in _below(group.size))
    yield from _with_plainer_values(program)


def _below(size: int) -> list[int]:
    return sorted({n for n in (1, 2, 3, 4, 8, size // 8, size // 2, size * 3 // 4, size - 1) if 0 < n < size})


def _resized(program: Program, changes: list[tuple[SizeGroup, int]]) -> Iterator[Program]:
    """With and without the integers that repeat those sizes."""
    with_integers = without_integers = program
    for group, size in changes:
        with_integers = dimensions.resize(with_integers, group.sites, size)
        without_integers = dimensions.resize(without_integers, group.axes, size)
    yield from (with_integers, without_integers)


def _all_sizes_capped(program: Program, groups: list[SizeGroup]) -> Iterator[Program]:
    for cap in (2, 4, 8, 32):
        yield from _resized(program, [(group, cap) for group in groups if group.size > cap])


def _halved_together(program: Program, groups: list[SizeGroup]) -> Iterator[Program]:
    """Keeps a ratio or a product, such as that of channels to groups, or a reshape's."""
    for factor in (2, 3, 5):
        divisible = [group for group in groups if group.size % factor == 0]
        for chosen in (divisible, *combinations(divisible[:_MOST_PAIRED], 2)):
            yield from _resized(program, [(group, group.size // factor) for group in chosen])


def _with_fewer_arguments(program: Program) -> Iterator[Program]:
    for changed in _without_an_argument(program):
        # An input may have lost its last use.
        yield changed if changed.lone_call else simplest_form(changed.statements, changed.results)


def _without_an_argument(program: Program) -> Iterator[Program]:
    for name, call in program.calls().items():
        for keyword in reversed(call.kwargs):
            yield dimensions.without_item(program, (name, keyword))
        for count in range(1, len(call.args)):
            yield dimensions.with_value(program, (name,), replace(call, args=call.args[:count]))
    for path, value in dimensions.values(program):
        if type(value) in (TensorSpec, Ref) and dimensions.is_item(path):
            yield dimensions.without_item(program, path)
        elif type(value) in (TensorSpec, Ref) and path[1:] not in ((), (0,)):
            yield dimensions.with_value(program, path, None)
        elif type(value) is Instance:
            yield from (
                dimensions.without_item(program, (*path, INSIDE, keyword)) for keyword in value.kwargs
            )
            if dimensions.is_item(path) or (path[-2] == INSIDE and type(path[-1]) is int):
                yield dimensions.without_item(program, path)
        elif type(value) in (list, tuple) and len(value) > 3:
            yield dimensions.with_value(program, path, value[: len(value) // 2])


def _with_fewer_axes(program: Program) -> Iterator[Program]:
    everything = list(dimensions.values(program))
    ranks = {path: len(tensor.shape) for path, tensor in dimensions.tensors_by_path(program).items()}
    most = max(ranks.values(), default=0)
    lists = [path for path, value in everything if dimensions.is_integer_list(value) and len(value) == most]
    numbers = [(path, value) for path, value in everything if type(value) is int and 0 < value < most]
    for axis in range(most):
        from_right = [Site(path, axis - most + rank) for path, rank in ranks.items() if axis >= most - rank]
        from_left = [Site(path, axis) for path, rank in ranks.items() if axis < rank]
        for sites in (from_right, from_left):
            dropped = dimensions.drop_axis(program, sites)
            yield dropped
            yield dimensions.drop_axis(dropped, [Site((*path, axis)) for path in lists])
            # One of the numbers may name a later axis.
            yield from (dimensions.with_value(dropped, path, n - 1) for path, n in numbers if n > axis)
    for path, rank in ranks.items():
        yield from (dimensions.drop_axis(program, [Site(path, axis)]) for axis in range(rank))


def _parts(group: SizeGroup) -> Iterator[tuple[Site, ...]]:
    if len(group.sites) > 2:
        for axis in sorted({site.axis or 0 for site in group.axes}):
            yield tuple(site for site in group.axes if site.axis == axis)
        yield from combinations(group.sites[:_MOST_PAIRED], 2)
    yield from ((site,) for site in group.axes)


def _with_plainer_values(program: Program) -> Iterator[Program]:
    for path, value in dimensions.values(program):
        if type(value) is TensorSpec:
            yield dimensions.with_value(program, path, TensorSpec(value.shape, value.dtype))
        elif type(value) is int and value > 1:
            # A huge number is a value under test, not a size.
            yield from (dimensions.with_value(program, path, n) for n in (1, 2, value // 2) if value < 2**20)
