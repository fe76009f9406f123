"""Other shapes for a case, on which to run the program that was compiled with unknown sizes."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from apitest.cases.case import Case
from apitest.config.call import TensorSpec
from apitest.config.program import Program
from apitest.core.outcome import Outcome
from apitest.core.roles import Progress
from apitest.core.shapes import Shapes, encoded
from apitest.inputs.generate import Inputs

MakeCase = Callable[[Program, Callable[[Progress], None]], Case]
_MOST_TRIED = 6
_MOST_KEPT = 2
"""Both for each kind of change."""
_LARGE = 2**20
"""Elements. Larger inputs shrink and never grow, since their memory was planned from the line."""


def resized_cases(
    case: Case, declared: Shapes, make_case: MakeCase, baseline: Callable[[Case, Inputs], Outcome | None]
) -> Iterator[tuple[Case, Inputs]]:
    """Those that the baseline accepts. Only sizes that are -1 in `declared` change, and no plain argument."""
    original = baseline(case, case.source.draw())
    if original is None or original.failure:
        return
    seen = {case.shapes}

    def accepted(shapes: Shapes) -> tuple[Case, Inputs] | None:
        if shapes in seen:
            return None
        seen.add(shapes)
        # The declaration of an API raises if it has no valid values for these shapes.
        with contextlib.suppress(Exception):
            other = resized(case, shapes, make_case)
            inputs = other.source.draw()
            outcome = None if other.is_cut_short else baseline(other, inputs)
            if outcome and not outcome.failure and _ranks(other, outcome) == _ranks(case, original):
                return other, inputs
        return None

    for candidates in _candidates(case.shapes, declared, _output_shapes(original)):
        found = filter(None, map(accepted, candidates[:_MOST_TRIED]))
        yield from itertools.islice(found, _MOST_KEPT)


def resized(case: Case, shapes: Shapes, make_case: MakeCase) -> Case:
    """With values drawn and fitted anew. It names its shapes in each stage that it announces."""
    remaining, text = iter(shapes), encoded(shapes)

    def reshape(leaf: object) -> object:
        if type(leaf) is not TensorSpec or (shape := next(remaining)) == leaf.shape:
            return leaf
        return replace(leaf, shape=shape, strides=None)

    other = make_case(case.program.map(reshape), lambda progress: case.report(progress._replace(shapes=text)))
    other.resized_from = case
    return other


def _candidates(shapes: Shapes, declared: Shapes, output_shapes: list[tuple[int, ...]]) -> list[list[Shapes]]:
    """By kind: other sizes, size 1, and size 1 in one input only. Equal sizes are taken to be tied."""

    def changed(new_sizes: dict[int, int], only_input: int | None = None) -> Shapes:
        return tuple(
            tuple(
                new_sizes.get(size, size) if known == -1 and only_input in (None, index) else size
                for size, known in zip(shape, declared[index])
            )
            for index, shape in enumerate(shapes)
        )

    pairs = zip(itertools.chain(*shapes), itertools.chain(*declared))
    sizes = list(dict.fromkeys(size for size, known in pairs if known == -1))
    step = 1 if sum(map(math.prod, shapes)) < _LARGE else -1
    others = [changed({size: size + step for size in sizes})]
    others += [changed({size: size + step}) for size in sizes]
    ones = [changed({size: 1}) for size in sizes]
    ones.insert(1, changed(dict.fromkeys(sizes, 1)))
    # Where two inputs have an output's shape, either may be broadcast to the other.
    broadcasts = [
        changed({shape[0]: 1}, index)
        for index, shape in reversed(list(enumerate(shapes)))
        if shape and shapes.count(shape) > 1 and shape in output_shapes
    ]
    return [others, ones, broadcasts]


def _output_shapes(outcome: Outcome) -> list[tuple[int, ...]]:
    return [output.values.shape for output in outcome.output_tensors()]


def _ranks(case: Case, outcome: Outcome) -> list[int]:
    """A compiled program has a set number of tensors, each of a set rank. `squeeze` may change that."""
    operands = [slot.ndim for step in case.steps for slot in step.slots]
    return operands + [len(shape) for shape in _output_shapes(outcome)]
