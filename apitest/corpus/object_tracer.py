"""Record the calls of declared layers and initializers, and the steps of optimizers, as lines of their own.

The functions that these call are still recorded by the `Tracer`.
"""

import copy
import functools
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import Any
from unittest.mock import patch
from weakref import WeakKeyDictionary

import paddle

from apitest.cases.catalog import Catalog, Missing
from apitest.config.call import Call, Instance, TensorSpec
from apitest.config.objects import CALL, LAYER_DTYPES, STEP, is_class
from apitest.corpus.arguments import Indescribable, describe_call, line_of, reason_of
from apitest.corpus.kernel_count import KernelCount
from apitest.corpus.optimizer_lines import with_parameters, without_parameters
from apitest.runners.paddle_tensors import dtype_of
from apitest.specs.registry import load_specs

Describe = Callable[[Any, tuple[Any, ...], dict[str, Any]], list[Call]]
"""Gives the lines for a call of an object's method."""


class _Thread(threading.local):
    inside_a_step = False


class _OwnClass(Indescribable):
    """The object is of the script's own class, or holds one. Its parts get lines, so nothing is left out."""


class ObjectTracer:
    def __init__(
        self, emit: Callable[[str], None], left_out: Counter[tuple[str, str]], kernels: KernelCount
    ) -> None:
        self._emit, self._left_out, self._kernels = emit, left_out, kernels
        self._names: dict[type, str] = {}
        self._made = WeakKeyDictionary[Any, Instance | Exception]()
        """How a line makes each live object, or why it cannot."""
        self._steps = WeakKeyDictionary[Any, list[Call]]()
        self._seen, self._thread = set[str](), _Thread()

    def __enter__(self) -> "ObjectTracer":
        self._names = _declared_classes()
        # All are made before any is set, so that no replacement wraps that of a base class.
        replacements = [(made, "__init__", self._constructor(made)) for made in self._names]
        for made in self._names:
            if not hasattr(made, "__deepcopy__"):
                replacements.append((made, "__deepcopy__", self._copying()))
            if issubclass(made, paddle.nn.Layer):
                replacements.append((made, CALL, self._method(made, CALL, self._layer_call)))
            elif issubclass(made, paddle.nn.initializer.Initializer):
                replacements.append((made, CALL, self._method(made, CALL, self._initialization)))
            elif issubclass(made, paddle.optimizer.Optimizer):
                replacements += [(made, name, self._step(made, name)) for name in (STEP, "minimize")]
        self._undo = ExitStack()
        for made, name, replacement in replacements:
            self._undo.enter_context(patch.object(made, name, replacement, create=True))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def _constructor(self, made: Any) -> Any:
        original = made.__init__

        @functools.wraps(original)
        def construct(this: Any, /, *args: Any, **kwargs: Any) -> None:
            # Beforehand, since Momentum changes the groups that it is given.
            if type(this) is made:
                self._made[this] = self._described(made, args, kwargs)
            original(this, *args, **kwargs)

        return construct

    def _described(self, made: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Instance | Exception:
        try:
            if issubclass(made, paddle.optimizer.Optimizer):
                return without_parameters(self._names[made], made, args, kwargs, self._instance_of)
            call, _ = describe_call(self._names[made], args, kwargs, self._instance_of)
        except Exception as error:
            # A new one has no traceback, which would keep the script's tensors alive.
            return _OwnClass() if type(error) is _OwnClass else Indescribable(reason_of(error))
        return Instance(call.api, call.args, call.kwargs)

    def _copying(self) -> Any:
        """Paddle copies each `ParamAttr` with its initializer, and scripts copy layers."""

        def deep_copy(this: Any, memo: dict[int, Any]) -> Any:
            # What `copy.deepcopy` does with an object that has no `__deepcopy__`.
            copied = copy._reconstruct(this, memo, *this.__reduce_ex__(4))  # type: ignore[attr-defined]
            if type(this) in self._names and this in self._made:
                self._made[copied] = self._made[this]
            return copied

        return deep_copy

    def _instance_of(self, value: Any) -> Instance | None:
        if type(value) not in self._names:
            if isinstance(value, paddle.nn.Layer):
                raise _OwnClass
            return None
        found = self._made.get(value) or Indescribable("an object whose constructor did not run")
        if isinstance(found, Exception):
            raise type(found)(*found.args)
        return found

    def _method(self, made: type, name: str, describe: Describe) -> Any:
        original, api = getattr(made, name), self._names[made]

        @functools.wraps(original)
        def recording(this: Any, /, *args: Any, **kwargs: Any) -> Any:
            if type(this) is not made or not paddle.in_dynamic_mode():
                return original(this, *args, **kwargs)
            lines = self._unseen_lines(api, describe, this, args, kwargs)
            # The closure that LBFGS is given runs the script's own code.
            is_covered = lines and not isinstance(this, paddle.optimizer.LBFGS)
            with self._kernels.covering() if is_covered else nullcontext():
                result = original(this, *args, **kwargs)
            for line in lines:
                if line not in self._seen:
                    self._seen.add(line)
                    self._emit(line)
            return result

        return recording

    def _unseen_lines(self, api: str, describe: Describe, *call: Any) -> list[str]:
        try:
            lines = list(map(line_of, describe(*call)))
        except _OwnClass:
            return []
        except Exception as error:
            # Whatever the arguments are, the program must go on.
            self._left_out[api, reason_of(error)] += 1
            return []
        return [line for line in lines if line not in self._seen]

    def _step(self, made: type, name: str) -> Any:
        recording = self._method(made, name, self._optimizer_step)

        @functools.wraps(recording)
        def step(*args: Any, **kwargs: Any) -> Any:
            was_inside, self._thread.inside_a_step = self._thread.inside_a_step, True
            try:
                return recording(*args, **kwargs)
            finally:
                self._thread.inside_a_step = was_inside

        return step

    def _layer_call(self, layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Call]:
        if isinstance(layer, paddle.nn.Sequential):
            # It may have been given more layers since it was made.
            parts = [self._instance_of(part) for part in layer]
            instance: Any = Instance(self._names[type(layer)], tuple(parts), {})
        else:
            instance = self._instance_of(layer)
        call, _ = describe_call(f"{instance.api}.{CALL}", args, kwargs, self._instance_of)
        # A line makes a layer in the dtype of its first float tensor.
        dtypes = [tensor.dtype for tensor in (*instance.tensors(), *call.tensors())]
        implied = next((dtype for dtype in dtypes if dtype in LAYER_DTYPES), "float32")
        own = next((dtype_of(parameter).name for parameter in layer.parameters()), implied)
        instance = replace(
            instance, training=None if layer.training else False, dtype=None if own == implied else own
        )
        return [replace(call, args=(instance, *call.args))]

    def _initialization(self, initializer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Call]:
        if self._thread.inside_a_step:
            # It fills the optimizer's state, as the optimizer's line does.
            return []
        tensor = next(iter((*args, *kwargs.values())))
        instance = self._instance_of(initializer)
        assert instance
        spec = TensorSpec(tuple(tensor.shape), dtype_of(tensor).name)
        return [Call(f"{instance.api}.{CALL}", (instance, spec), {})]

    def _optimizer_step(self, optimizer: Any, *_: Any) -> list[Call]:
        if optimizer not in self._steps:
            instance = self._instance_of(optimizer)
            assert instance
            objects = with_parameters(instance, optimizer, self._instance_of)
            if not objects:
                return []
            self._steps[optimizer] = [Call(f"{one.api}.{STEP}", (one,), {}) for one in objects]
        return self._steps[optimizer]


def _declared_classes() -> dict[type, str]:
    """Each under the first name that it is declared with. Distributions are not traced."""
    specs, found = load_specs(), dict[Any, str]()
    catalog = Catalog({name: spec for name, spec in specs.items() if is_class(name)})
    for name in filter(is_class, specs):
        if name.startswith("paddle.") and not name.startswith("paddle.distribution."):
            try:
                found.setdefault(catalog.find(name).function, name)
            except Missing:
                continue
    return found
