"""Regenerate the suites in api_configs/: `python -m apitest.corpus.build [NAME...]`."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

from apitest.config.call import TensorSpec
from apitest.config.objects import class_of
from apitest.config.parser import parse
from apitest.config.printer import format_call, format_program
from apitest.config.program import Program
from apitest.config.suites import DIRECTORY, files_of_suites
from apitest.corpus.calls import elements, read_calls, write_lines
from apitest.corpus.mutate import Mutator
from apitest.corpus.mutations import MUTATIONS
from apitest.corpus.probe import Probe
from apitest.corpus.slim import slim
from apitest.corpus.spellings import respell

_MOST_ELEMENTS_IN_AN_EXAMPLE = 1 << 20
_MUTANTS_FOR_EACH_API = {"zero_size": 3, "big_tensor": 1, "dtype": 3, "strided": 2}
_OPS = 10
_WHOLE_MODELS = ("resnet18", "transformer", "pre-norm transformer", "decoder")
"""The suite `programs` holds every call of these."""
_SLIMMED_MODELS = ("LeNet", "mobilenet_v3_small", "shufflenet_v2_x0_25", "squeezenet1_1")
_probe = cache(Probe)


def _programs_of(*names: str) -> Iterator[Program]:
    return (program for _, program in read_calls(files_of_suites(*names)))


def with_every_gradient(line: str) -> str:
    """Examples seldom ask for a gradient, nor does a model for its images. A suite checks them all."""
    program = parse(line).map(
        lambda leaf: replace(leaf, stop_gradient=False) if type(leaf) is TensorSpec else leaf
    )
    return format_program(program)


def _slimmed(lines: Iterable[str]) -> list[str]:
    return slim((line, parse(line)) for line in lines)


def _docstrings() -> list[str]:
    from apitest.corpus.docstrings import examples, trace_examples

    lines = dict.fromkeys(map(with_every_gradient, trace_examples(examples(), print)))
    return _slimmed(line for line in lines if elements(parse(line)) <= _MOST_ELEMENTS_IN_AN_EXAMPLE)


def _traced(models: Iterable[str], ops: int | None = None) -> list[str]:
    import paddle

    from apitest.corpus.models import MODELS
    from apitest.corpus.tracer import Tracer

    lines: list[str] = []
    paddle.seed(0)
    with Tracer(lines.append, ops=ops):
        for name in models:
            MODELS[name]()
    return lines


def _models() -> list[str]:
    from apitest.corpus.models import MODELS

    return _slimmed(map(with_every_gradient, _traced(MODELS)))


def _programs() -> list[str]:
    """These keep `stop_gradient`, which decides what a compiler's backward pass holds."""
    others = _slimmed(_traced(_SLIMMED_MODELS, _OPS))
    return list(dict.fromkeys([*_traced(_WHOLE_MODELS, _OPS), *others]))


def _spellings() -> list[str]:
    calls = (call for program in _programs_of("docstrings", "families") if (call := program.lone_call))
    return _slimmed(map(format_call, respell(calls, _probe())))


def _mutants(kind: str) -> list[str]:
    return _slimmed(_all_mutants(kind))


def _all_mutants(kind: str) -> Iterator[str]:
    """Of functions, and of the methods that are not merely one of those functions. A class counts once."""
    catalog, mutator, counts = _probe().catalog, Mutator(kind, _probe()), Counter[object]()
    for program in _programs_of("models", "families", "docstrings"):
        if (call := program.lone_call) and _probe().trial(program).valid:
            function = catalog.find(class_of(call.api) or call.api).function
            if counts[function] < _MUTANTS_FOR_EACH_API[kind]:
                for line in mutator.mutants([program]):
                    counts[function] += 1
                    yield line
                    if counts[function] == _MUTANTS_FOR_EACH_API[kind]:
                        break


# In this order: the examples are forked before anything has started a thread, and later suites read earlier.
BUILDERS: dict[str, Callable[[], Iterable[str]]] = {
    "docstrings": _docstrings,
    "models": _models,
    "programs": _programs,
    "spellings": _spellings,
    **{kind: partial(_mutants, kind) for kind in MUTATIONS},
}


def build(name: str) -> int:
    lines = sorted(BUILDERS[name]())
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
