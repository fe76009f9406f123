"""Random things to write between the brackets of `x[...]`."""

from random import Random
from typing import Any

from apitest.config.call import TensorSpec


def basic_subscript(random: Random, shape: tuple[int, ...]) -> Any:
    """Of integers, slices, None and an ellipsis, so that the result is a view."""
    count = random.randint(min(len(shape), 1), len(shape))
    from_the_end = random.random() < 0.25
    items = [_item(random, size) for size in (shape[len(shape) - count :] if from_the_end else shape[:count])]
    if random.random() < 0.1:
        items.insert(random.randint(0, len(items)), None)
    if from_the_end or not items:
        items.insert(0, Ellipsis)
    return items[0] if len(items) == 1 else tuple(items)


def any_subscript(random: Random, shape: tuple[int, ...]) -> Any:
    kind = random.random()
    if kind < 0.5 or not shape:
        return basic_subscript(random, shape)
    if kind < 0.75:
        return TensorSpec(shape[: random.randint(1, len(shape))], "bool")
    index = TensorSpec(random.choice([(), (1,), (2,), (3,), (2, 1)]), random.choice(["int64", "int32"]))
    count = random.randint(1, len(shape))
    items = [index if random.random() < 0.3 else _item(random, size) for size in shape[:count]]
    items[random.randrange(count)] = index
    return tuple(items)


def _item(random: Random, size: int) -> Any:
    kind = random.random()
    if kind < 0.2 or not size:
        return slice(None)
    if kind < 0.55:
        return random.randrange(-size, size)
    if kind < 0.62:
        return slice(None, None, -1)
    start = random.randrange(size)
    stop = random.choice([None, random.randint(start + 1, size + 1)])
    return slice(random.choice([start, start - size]), stop, random.choice([None, None, 2]))
