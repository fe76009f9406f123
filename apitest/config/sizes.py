"""How large a line's inputs are, from a glance at its text: parsing every line of a sweep costs too much."""

import math
import re
from functools import lru_cache

SMALL = 1 << 20
"""A line with fewer input elements needs next to no memory or time."""
_SHAPE = re.compile(r"Tensor[^0-9\])]{0,40}([0-9,\s]*)")
_SIZE = re.compile("[0-9]{1,30}")


def input_elements(config: str) -> int:
    return sum(map(_elements, _SHAPE.findall(config)))


@lru_cache(maxsize=4096)
def _elements(shape: str) -> int:
    return math.prod(map(int, _SIZE.findall(shape[:2000])))
