"""Sizes of two tensors that are equal in every seed. They stay so, even if the reference lets them part."""

from itertools import combinations, product

from apitest.config.call import Call, TensorSpec
from apitest.config.objects import receiver_of

Axis = tuple[str, int]
"""A parameter, and an axis that is counted from the start or from the end."""


def keeps_ties(before: Call, after: Call, seeds: list[Call]) -> bool:
    """Axes may be counted in several ways, and after a change of rank only one of them need still hold."""
    old, new, shown = _sizes(before), _sizes(after), [_sizes(seed) for seed in seeds]
    tensors = _shapes(before).items()
    axes = [
        [(name, axis), (name, axis - len(shape))] for name, shape in tensors for axis in range(len(shape))
    ]
    for ours, theirs in combinations(axes, 2):
        if ours[0][0] != theirs[0][0] and old[ours[0]] == old[theirs[0]]:
            ways = [way for way in product(ours, theirs) if _always_equal(*way, shown)]
            if ways and not any(one in new and new[one] == new.get(other) for one, other in ways):
                return False
    return all(new.get(axis) == 1 for _, axis in axes if axis[1] == -1 and _always_one(axis, shown))


def _always_one(axis: Axis, shown: list[dict[Axis, int]]) -> bool:
    """As the last axis of many a label is."""
    sizes = [seed[axis] for seed in shown if axis in seed and (axis[0], -2) in seed]
    return set(sizes) == {1} and all(seed.get(axis, 1) == 1 for seed in shown)


def _always_equal(one: Axis, other: Axis, shown: list[dict[Axis, int]]) -> bool:
    return all(sizes[one] == sizes[other] for sizes in shown if one in sizes and other in sizes)


def _sizes(call: Call) -> dict[Axis, int]:
    return {
        (name, axis): shape[axis]
        for name, shape in _shapes(call).items()
        for axis in range(-len(shape), len(shape))
    }


def _shapes(call: Call) -> dict[str, tuple[int, ...]]:
    """The arguments of an object's method stay where the seed has them, so their positions name them."""
    placed = {str(place): value for place, value in enumerate(call.args)} if receiver_of(call) else {}
    return {name: value.shape for name, value in (placed | call.kwargs).items() if type(value) is TensorSpec}
