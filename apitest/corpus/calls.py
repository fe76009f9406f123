"""Read and write config sets as calls."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from apitest.config.call import Call
from apitest.config.dimensions import is_integer_list, values
from apitest.config.files import expand, read_lines
from apitest.config.parser import ParseError, parse_call
from apitest.config.program import Program
from apitest.core.errors import UsageError

_REPORTED = 10


def read_calls(patterns: Iterable[str], warn: Callable[[str], None] = print) -> Iterator[tuple[str, Call]]:
    """Each readable line with its call. It is an error if there is none."""
    read = unreadable = 0
    for line in read_lines(expand(patterns)):
        try:
            call = parse_call(line.config)
        except ParseError as error:
            unreadable += 1
            if unreadable <= _REPORTED:
                warn(f"{line.locate(error.column)}: left out: {error.reason}")
        else:
            read += 1
            yield line.config, call
    if unreadable > _REPORTED:
        warn(f"left out {unreadable - _REPORTED:,} more unreadable lines")
    if not read:
        raise UsageError("The input holds no readable config line.")


def write_lines(lines: Iterable[str], output: Path | None) -> int:
    """To standard output by default. All is gathered first, so `output` may be one of the inputs."""
    text = [f"{line}\n" for line in lines]
    if output is None:
        sys.stdout.writelines(text)
        return len(text)
    try:
        output.write_text("".join(text), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{output}: {error.strerror}") from error
    return len(text)


def elements(call: Call) -> int:
    """The size of the largest tensor that the call takes, or that its integers may describe."""
    sizes = [tensor.size for tensor in call.tensors()]
    if not sizes:
        sizes.append(
            math.prod(value for _, value in values(Program.of(call)) if type(value) is int and value > 0)
        )
    sizes += [math.prod(value) for _, value in values(Program.of(call)) if is_integer_list(value) and value]
    return max(sizes)
