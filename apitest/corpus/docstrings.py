"""Trace the examples in Paddle's docstrings, each in a confined process of its own."""

import ast
import inspect
import random
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import paddle

from apitest.corpus.confinement import run_confined
from apitest.corpus.surface import computing_apis
from apitest.corpus.tracer import Tracer

_NOT_OFFLINE = re.compile(
    r"download|pretrained\s*=\s*True|datasets|requests|urllib|DISTRIBUTED|\.distributed"
)
_PROMPTED = re.compile(r"^\s*(?:>>>|\.\.\.)(?: (.*))?$", re.MULTILINE)
_OTHER_DEVICE = re.compile(r"set_device\(|enable_static\(")


class _Relay:
    """Passes a tracer's lines on. Each child process sets `emit` to its own pipe."""

    emit: Callable[[str], None]

    def __call__(self, line: str) -> None:
        self.emit(line)


def examples() -> dict[str, str]:
    """The code in the docstring of each API and each layer, unless it needs the network or a cluster."""
    layers = {f"paddle.nn.{name}": getattr(paddle.nn, name) for name in sorted(paddle.nn.__all__)}
    found: dict[str, str] = {}
    for name, documented in (computing_apis() | layers).items():
        code = code_of(inspect.getdoc(documented) or "")
        if code and not _NOT_OFFLINE.search(code):
            found.setdefault(code, name)
    return {name: code for code, name in found.items()}


def code_of(docstring: str) -> str:
    # doctest's own parser refuses the uneven indentation that many of these have.
    return "\n".join(_PROMPTED.findall(docstring))


def trace_examples(sources: dict[str, str], warn: Callable[[str], None]) -> Iterator[str]:
    relay = _Relay()
    # The children inherit the tracer, and this process calls nothing.
    with Tracer(relay):
        for name, code in sources.items():
            lines, problem = run_confined(partial(_run, code, relay))
            if problem:
                warn(f"the example of {name} {problem}")
            yield from lines


def _run(code: str, relay: _Relay, emit: Callable[[str], None]) -> None:
    """One statement at a time: after one that needs a GPU, the next may well run."""
    relay.emit = emit
    for seed in (random.seed, np.random.seed, paddle.seed):
        seed(0)
    names = {"__name__": "__main__", "paddle": paddle}
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Expr) and _OTHER_DEVICE.search(ast.unparse(statement)):
            continue
        with suppress(Exception):
            exec(compile(ast.Module([statement], []), "<example>", "exec"), names)  # noqa: S102 - Paddle's own code
