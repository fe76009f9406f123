"""Regenerate the suites in api_configs/: `python -m apitest.corpus.build [NAME...]`."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from apitest.config.call import Call
from apitest.config.parser import parse_call
from apitest.config.printer import format_call
from apitest.config.suites import DIRECTORY, suites
from apitest.corpus.calls import elements, read_calls, write_lines
from apitest.corpus.mutate import Mutator
from apitest.corpus.mutations import MUTATIONS
from apitest.corpus.probe import Probe
from apitest.corpus.slim import slim
from apitest.corpus.spellings import respell

_MOST_ELEMENTS_IN_AN_EXAMPLE = 1 << 20
_MUTANTS_FOR_EACH_API = {"zero_size": 3, "big_tensor": 1, "dtype": 3, "strided": 2}
_probe = cache(Probe)


def _calls_of(*names: str) -> Iterator[Call]:
    return (call for _, call in read_calls(str(file) for name in names for file in suites()[name]))


def _docstrings() -> Iterator[str]:
    from apitest.corpus.docstrings import examples, trace_examples

    lines = dict.fromkeys(trace_examples(examples(), print))
    return (line for line in lines if elements(parse_call(line)) <= _MOST_ELEMENTS_IN_AN_EXAMPLE)


def _models() -> list[str]:
    import paddle

    from apitest.corpus.models import MODELS
    from apitest.corpus.tracer import Tracer

    lines: list[str] = []
    paddle.seed(0)
    with Tracer(lines.append):
        for train in MODELS.values():
            train()
    return lines


def _spellings() -> Iterator[str]:
    return map(format_call, respell(_calls_of("docstrings", "families"), _probe()))


def _mutants(kind: str) -> Iterator[str]:
    """Of functions, and of the methods that are not merely one of those functions."""
    catalog, mutator, counts = _probe().catalog, Mutator(kind, _probe()), Counter[object]()
    for call in _calls_of("models", "families", "docstrings"):
        if _probe().declaration(call.api) and _probe().outcome(call):
            function = catalog.find(call.api).function
            if counts[function] < _MUTANTS_FOR_EACH_API[kind]:
                for line in mutator.mutants([call]):
                    counts[function] += 1
                    yield line
                    if counts[function] == _MUTANTS_FOR_EACH_API[kind]:
                        break


# In this order: the examples are forked before anything has started a thread, and later suites read earlier.
BUILDERS: dict[str, Callable[[], Iterable[str]]] = {
    "docstrings": _docstrings,
    "models": _models,
    "spellings": _spellings,
    **{kind: partial(_mutants, kind) for kind in MUTATIONS},
}


def build(name: str) -> int:
    lines = sorted(slim((line, parse_call(line)) for line in BUILDERS[name]()))
    header = f"# Made by `make suites SUITES={name}` with Paddle {sys.modules['paddle'].__version__}."
    return write_lines([header, *lines], DIRECTORY / f"{name}.txt") - 1


def main(names: list[str]) -> int:
    if unknown := [name for name in names if name not in BUILDERS]:
        print(f"{unknown[0]} is not a generated suite; choose from {', '.join(BUILDERS)}", file=sys.stderr)
        return 2
    warnings.simplefilter("ignore")
    for name in BUILDERS:
        if name in names or not names:
            print(f"{name}: {build(name):,} lines", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
