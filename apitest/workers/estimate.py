"""How much memory and time a case should need, judged from the sizes of its tensors."""

from collections.abc import Sequence

from apitest.config.call import TensorSpec
from apitest.config.parser import MAX_LENGTH, ParseError, parse
from apitest.config.sizes import SMALL, input_elements
from apitest.core.dtypes import DTYPES
from apitest.core.strides import is_mostly_gaps, span, used_elements
from apitest.settings import Settings
from apitest.workers.link import Need
from apitest.workers.machine import GB

BASE_SECONDS = 120.0
SECONDS_PER_GB = 60.0
_BEYOND_ANY_MACHINE = 1 << 200
_TENSORS_PER_PARAMETER = 8
"""For an optimizer. Each counts as about three arrays, which covers ten gradients, the state and its copy."""
_SECOND_ORDER_FACTOR = 3
"""The upstream gradients become inputs, and the first backward pass keeps a graph of its own."""
NOTHING = Need()


def _stored_elements(tensor: TensorSpec, settings: Settings) -> int:
    if tensor.strides is None:
        return tensor.size
    if _has_free_gaps(tensor, settings):
        # As much again is filled where overflowed offsets would land.
        return max(tensor.size, 2 * used_elements(tensor.shape, tensor.strides))
    return max(tensor.size, span(tensor.shape, tensor.strides))


def _has_free_gaps(tensor: TensorSpec, settings: Settings) -> bool:
    is_interpreted = settings.mode == "kernel" and settings.device == "cpu"
    return is_interpreted and is_mostly_gaps(tensor.shape, tensor.strides)


def estimate(config: str, settings: Settings, parameters: Sequence[TensorSpec] = ()) -> Need:
    """Takes the output to be as large as the largest input; the memory guard covers larger ones.

    `parameters` are those of the line's layers, with their buffers. Only a worker can know them.
    """
    if len(config) > MAX_LENGTH:
        return NOTHING
    repeats = _TENSORS_PER_PARAMETER if "paddle.optimizer." in config else 1
    elements = repeats * input_elements(config) + sum(tensor.size for tensor in parameters)
    if elements < SMALL and "strides" not in config:
        return NOTHING
    try:
        tensors = parse(config).tensors() * repeats
    except ParseError:
        return NOTHING
    runners = 1 if settings.mode == "paddle_only" else 2
    inputs, outputs, spare = [(0, 0)], [(0, 0)], 0
    for position, tensor in enumerate([*tensors, *parameters]):
        dtype = DTYPES[tensor.dtype]
        array, copy = (
            tensor.size * dtype.storage.itemsize,
            _stored_elements(tensor, settings) * dtype.itemsize,
        )
        backward = settings.backward and dtype.inexact
        # Runners take turns: each one's results stay as arrays, while only one's tensors are alive.
        kept = runners * array - (copy if settings.device == "cpu" and array == copy else 0)
        inputs.append((array + backward * kept, copy + backward * copy))
        if position < len(tensors):
            outputs.append((kept + backward * array, copy + backward * 2 * copy))
        else:
            # No output is that large. But the constructor made one too, and a pattern makes another gradient.
            spare += copy + backward * copy
    arrays, copies = (min(sum(sizes), _BEYOND_ANY_MACHINE) for sizes in zip(*inputs))
    more_arrays, more_copies = (min(size, _BEYOND_ANY_MACHINE) for size in max(outputs))
    # The least need stays that of the first order, which is checked even where there is no second.
    factor = _SECOND_ORDER_FACTOR if settings.order == 2 else 1
    all_arrays, all_copies = factor * (arrays + more_arrays), factor * (copies + more_copies + spare)
    if settings.device == "cpu":
        return Need(all_arrays + all_copies, 0, arrays + copies, 0)
    return Need(all_arrays, all_copies, arrays, copies)


def time_limit(need: Need, settings: Settings, sanitizer: bool = False) -> float:
    # Edge profiles run the case again about ten times.
    repeats = 10 if settings.values == "all" else 1
    seconds = BASE_SECONDS + SECONDS_PER_GB * repeats * (need.host + need.device) / GB
    return seconds * (10 if sanitizer else 1)
