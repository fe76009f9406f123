"""A custom kernel under `torch.compile`: alone, inside a larger function, and replayed from a CUDA graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_map, tree_unflatten

from apitest.cases.step import Step
from apitest.cases.values import Values
from apitest.core.pattern import Pattern
from apitest.runners.kernel import KernelRunner

Flat = Callable[..., Any]
"""Takes the leaves of a call's arguments."""


def compile_whole(function: Callable[..., Any], backend: Any) -> Callable[..., Any]:
    return torch.compile(function, fullgraph=True, dynamic=False, backend=backend)


class CompiledRunner(KernelRunner):
    name = "kernel compiled"
    series = "compiled"

    def __init__(self, device: str, function: Callable[..., Any], backend: str) -> None:
        super().__init__(device, function)
        self._backend = backend
        self._compiled: Flat | None = None

    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        leaves, structure = tree_flatten(self.arguments(step, tensors))
        if self._compiled is None:
            function = self.function
            written = [tensors[slot.index] for slot in step.slots if step.is_written(slot)]

            def flat(*leaves: Any) -> Any:
                args, kwargs = tree_unflatten(list(leaves), structure)
                return function(*args, **kwargs)

            self._compiled = self.compile(flat, [any(leaf is t for t in written) for leaf in leaves])
        with self.watching():
            return self._compiled(*leaves)

    def tries(self, pattern: Pattern, may_compile: bool) -> bool:
        # torch lets a compiled backward reuse its saved tensors, and so may refuse to keep the graph.
        return may_compile and pattern.kind != "twice"

    def compile(self, function: Flat, is_written: list[bool]) -> Flat:
        return compile_whole(function, self._backend)

    @contextmanager
    def watching(self) -> Iterator[None]:
        # torch does not compile under a dispatch mode, so only the arguments are guarded here.
        yield
        self.synchronise()

    def overwritten_results(self) -> Iterator[tuple[str, str]]:
        # A backend may own its results' memory, as those with CUDA graphs do.
        return iter(())


class EmbeddedRunner(CompiledRunner):
    """Other ops make the kernel's arguments and use its results, so the compiler may reuse their memory."""

    series = "embedded"

    def compile(self, function: Flat, is_written: list[bool]) -> Flat:
        # The eager negations undo the compiled ones exactly.
        larger = super().compile(_between_negations(function, is_written), is_written)
        return _between_negations(larger, is_written)


def _is_negatable(leaf: Any) -> bool:
    return isinstance(leaf, torch.Tensor) and leaf.dtype.is_signed and leaf.dtype.itemsize > 1


def _negated(leaf: Any) -> Any:
    return -leaf if _is_negatable(leaf) else leaf


def _between_negations(function: Flat, is_written: list[bool]) -> Flat:
    def larger(*leaves: Any) -> Any:
        buffers = [leaf for leaf, written in zip(leaves, is_written) if written and _is_negatable(leaf)]
        for buffer in buffers:
            buffer.neg_()
        result = function(*[leaf if written else _negated(leaf) for leaf, written in zip(leaves, is_written)])
        result = tree_map(_negated, result)
        for buffer in buffers:
            buffer.neg_()
        return result

    return larger


class GraphRunner(CompiledRunner):
    """Captures its first call and replays it, so its tensors must stay where they are."""

    series = "cuda_graph"

    def compile(self, function: Flat, is_written: list[bool]) -> Flat:
        return _Replay(super().compile(function, is_written), is_written)


class _Replay:
    def __init__(self, function: Flat, is_written: list[bool]) -> None:
        self._function, self._is_written = function, is_written
        self._graph: Any = None

    def __call__(self, *leaves: Any) -> Any:
        if self._graph is None:
            self._warm_up(leaves)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                self._result = self._function(*leaves)
            self._graph = graph
        self._graph.replay()
        return self._result

    def _warm_up(self, leaves: tuple[Any, ...]) -> None:
        """Nothing can be compiled during a capture. torch asks that this be done on a side stream."""
        saved = [(leaf, leaf.clone()) for leaf, written in zip(leaves, self._is_written) if written]
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            self._function(*leaves)
        torch.cuda.synchronize()
        for buffer, values in saved:
            buffer.copy_(values)
