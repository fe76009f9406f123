"""Read and write config sets as programs."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from apitest.config.dimensions import is_integer_list, values
from apitest.config.files import expand, read_lines
from apitest.config.parser import ParseError, parse
from apitest.config.program import Program
from apitest.core.errors import UsageError

_REPORTED = 10


def read_calls(patterns: Iterable[str], warn: Callable[[str], None] = print) -> Iterator[tuple[str, Program]]:
    """Each readable line with its program. It is an error if there is none."""
    read = unreadable = 0
    for line in read_lines(expand(patterns)):
        try:
            program = parse(line.config)
        except ParseError as error:
            unreadable += 1
            if unreadable <= _REPORTED:
                warn(f"{line.locate(error.column)}: left out: {error.reason}")
        else:
            read += 1
            yield line.config, program
    if unreadable > _REPORTED:
        warn(f"left out {unreadable - _REPORTED:,} more unreadable lines")
    if not read:
        raise UsageError("The input holds no readable config line.")


def write_lines(lines: Iterable[str], output: Path | None) -> int:
    """To standard output by default. All is gathered first, so bad input leaves `output` as it was."""
    text = [f"{line}\n" for line in lines]
    if output is None:
        sys.stdout.writelines(text)
        return len(text)
    try:
        output.write_text("".join(text), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{output}: {error.strerror}") from error
    return len(text)


def elements(program: Program) -> int:
    """The size of the largest tensor that the program takes, or that its integers may describe."""
    sizes = [tensor.size for tensor in program.tensors()]
    if not sizes:
        sizes.append(math.prod(value for _, value in values(program) if type(value) is int and value > 0))
    sizes += [math.prod(value) for _, value in values(program) if is_integer_list(value) and value]
    return max(sizes)
