"""Measure the config-set tools: `python benchmarks/config_sets.py [FILE...]` (default: docstrings)."""

import sys
import time
import timeit

from apitest.config.parser import parse
from apitest.config.suites import files_of_suites
from apitest.corpus.calls import read_calls
from apitest.corpus.mutate import Mutator
from apitest.corpus.mutations import MUTATIONS
from apitest.corpus.probe import Probe
from apitest.corpus.slim import slim


def tracing() -> None:
    import paddle

    from apitest.corpus.tracer import Tracer

    def measure(step, number):
        plain = min(timeit.repeat(step, number=number, repeat=5)) / number
        with Tracer(lambda line: None):
            return plain, min(timeit.repeat(step, number=number, repeat=5)) / number

    x, images, model = paddle.ones([3]), paddle.randn([2, 3, 224, 224]), paddle.vision.models.resnet18()
    plain, traced = measure(lambda: x + x, 10_000)
    print(f"trace, x + x: {plain * 1e6:.1f} us plain, {traced * 1e6:.1f} us traced")
    plain, traced = measure(lambda: model(images).sum().backward(), 1)
    print(f"trace, ResNet-18 forward and backward: {plain * 1e3:.0f} ms plain, {traced * 1e3:.0f} ms traced")


def main(files: list[str]) -> None:
    probe, calls = Probe(), dict(read_calls(files))
    tracing()
    start = time.process_time()
    print(
        f"slim: {len(slim(calls.items())):,} of {len(calls):,} lines in {time.process_time() - start:.1f} s"
    )
    for kind in MUTATIONS:
        start, mutator = time.process_time(), Mutator(kind, None if kind == "strided" else probe)
        count = len(list(mutator.mutants(calls.values())))
        print(f"mutate {kind}: {count:,} in {time.process_time() - start:.1f} s, {dict(mutator.counts)}")
    guesses = list(Mutator("zero_size", None).mutants(calls.values()))
    accepted = sum(bool(probe.trial(parse(line), backward=True).valid) for line in guesses)
    print(f"mutate zero_size --unchecked: the reference accepts {accepted:,} of {len(guesses):,}")


if __name__ == "__main__":
    main(sys.argv[1:] or files_of_suites("docstrings"))
