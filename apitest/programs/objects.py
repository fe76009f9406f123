"""Find the classes of a program's objects, and add the tensors that a line does not write out.

Those are a layer's parameters and buffers, and the arguments that a declaration draws by itself.
"""

from dataclasses import replace
from itertools import count
from types import SimpleNamespace
from typing import Any

import paddle

from apitest.cases.case import Enter
from apitest.cases.catalog import Catalog, Missing
from apitest.cases.objects import Made, Owned
from apitest.cases.step import Step
from apitest.config.call import Call, Instance, TensorSpec, map_leaves
from apitest.config.objects import LAYER_DTYPES, OWN, map_objects, objects_in, outer_objects, receiver_of
from apitest.config.parser import ParseError
from apitest.config.program import RESULT, Program, Ref, Statement, refs_in
from apitest.core.roles import Progress
from apitest.runners.base import FrameworkRunner
from apitest.runners.paddle_objects import Layer
from apitest.runners.paddle_tensors import dtype_of, from_paddle, paddle_literal

MOST_PARAMETERS = 5000
"""Tensors of all layers in one line."""


def with_objects_made(program: Program, catalog: Catalog, report: Enter) -> Program:
    """Raises ParseError, Missing or Refused. A program whose objects are made already stays as it is."""
    objects = [found for call in program.calls().values() for found in objects_in(call)]
    if all(found.made for found in objects):
        return program
    return _Maker(program, catalog, report).program()


def parameters_of(program: Program) -> list[TensorSpec]:
    """The parameters and buffers of all its layers, once its objects are made."""
    receivers = {name: receiver_of(call) for name, call in program.calls().items()}
    owned = {found.name or name: found.made.own or {} for name, found in receivers.items() if found}
    return [one.spec for own in owned.values() for one in own.values()]


def lone_step(call: Call, catalog: Catalog) -> Step:
    return Step(RESULT, with_its_objects_made(call, catalog), catalog.find(call.api))


def with_its_objects_made(call: Call, catalog: Catalog) -> Call:
    return with_objects_made(Program.of(call), catalog, lambda progress: None).calls()[RESULT]


class _Maker:
    def __init__(self, program: Program, catalog: Catalog, report: Enter) -> None:
        self._program, self._catalog, self._report = program, catalog, report
        self._inputs = program.inputs()
        self._first_float: dict[str, str | None] = {}
        """By name: the dtype of the first float input that the value comes from."""
        self._first_use: dict[str, Instance] = {}
        self._made: dict[tuple[str, bool | None], Made] = {}
        """By name and by mode: all uses in training mode share one of Paddle's layers, as do all in eval."""
        self._statements: list[Statement] = []
        self._parameters = 0

    def program(self) -> Program:
        for statement in self._program.statements:
            self._column, value = statement.column, statement.value
            self._first_float[statement.name] = self._float_among(value)
            if type(value) is Call:
                statement = replace(statement, value=self._completed(statement.name, value))
            self._statements.append(statement)
        return Program(tuple(self._statements), self._program.results)

    def _float_among(self, value: Call | TensorSpec) -> str | None:
        tensors = [value] if isinstance(value, TensorSpec) else value.tensors()
        dtypes = [tensor.dtype for tensor in tensors] + [
            self._first_float[ref.name] for ref in refs_in(value)
        ]
        return next((dtype for dtype in dtypes if dtype in LAYER_DTYPES), None)

    def _completed(self, name: str, written: Call) -> Call:
        call = Call(written.api, *map_objects(self._with_class, (written.args, written.kwargs)))
        receiver = receiver_of(call)
        if any(one.made.is_layer and one is not receiver for one in outer_objects((call.args, call.kwargs))):
            raise ParseError(
                "a layer can be called, or be a part of another, but is no argument", self._column
            )
        for other in objects_in(call):
            if other is not receiver or not receiver.made.is_layer:
                self._require_plain(other)
        if receiver is None:
            return call
        if not receiver.made.is_layer:
            return replace(call, kwargs=call.kwargs | self._drawn_arguments(name, call, receiver))
        first = self._first_use.get(receiver.name or name)
        if first and first.dtype != receiver.dtype:
            raise ParseError(f"{receiver.name} cannot change its dtype once it has been called", self._column)
        if first:
            dtype = first.made.default_dtype
        elif receiver.dtype or receiver.kwargs.get("dtype"):
            dtype = None
        else:
            dtype = self._first_float[name]
        use = (receiver.name or name, receiver.training)
        if use not in self._made:
            self._made[use] = self._made_in_paddle(
                replace(receiver, made=replace(receiver.made, default_dtype=dtype))
            )
        receiver = replace(receiver, made=self._made[use])
        if not first:
            self._first_use[receiver.name or name] = receiver
            self._count_parameters(receiver.made)
        own = {
            OWN + key: self._input(f"{receiver.name or name}.{key}", owned.spec)
            for key, owned in (receiver.made.own or {}).items()
        }
        return Call(call.api, (receiver, *call.args[1:]), call.kwargs | own)

    def _with_class(self, instance: Instance) -> Instance:
        args, kwargs = map_objects(self._with_class, (instance.args, instance.kwargs))
        api = self._catalog.find(instance.api)
        is_layer = isinstance(api.function, type) and issubclass(api.function, paddle.nn.Layer)
        instance = replace(instance, args=args, kwargs=kwargs, made=Made(api, is_layer))
        self._require_choices(instance)
        return instance

    def _require_choices(self, instance: Instance) -> None:
        """Paddle would call whichever of its functions has the name that the line gives."""
        for name, allowed in instance.made.api.spec.choices.items():
            if instance.made.arguments_of(instance).get(name) not in (None, *allowed):
                reason = f"a line may set {name} of {instance.api} only to {', '.join(allowed)}"
                raise ParseError(reason, self._column)

    def _require_plain(self, instance: Instance) -> None:
        """For all objects but the layer that is called."""
        if instance.training is not None or instance.dtype:
            reason = f"train(), eval() and astype() are for the layer that is called, not for {instance.api}"
            raise ParseError(reason, self._column)
        if instance.name and instance.made.is_layer:
            reason = f"{instance.name} is inside another layer, so the line may use it only there"
            raise ParseError(reason, self._column)

    def _input(self, name: str, spec: TensorSpec) -> TensorSpec | Ref:
        if self._program.lone_call:
            return spec
        if name not in self._inputs:
            self._inputs[name] = spec
            self._statements.append(Statement(name, spec, self._column))
        return Ref(name)

    def _spec_of(self, leaf: Any) -> Any:
        if type(leaf) is Ref and leaf.name not in self._inputs:
            raise Missing("the constructor of a layer or an optimizer can take inputs, but no computed value")
        return self._inputs[leaf.name] if type(leaf) is Ref else leaf

    def _drawn_arguments(self, name: str, call: Call, receiver: Instance) -> dict[str, Any]:
        api = self._catalog.find(call.api)
        if not api.spec.drawn:
            return {}
        given = api.signature.bind(call.args, call.kwargs)
        arguments = map_leaves(self._spec_of, receiver.made.arguments_of(receiver) | given)
        numbers = count()

        def as_input(leaf: Any) -> Any:
            return self._input(f"{name}.drawn{next(numbers)}", leaf) if type(leaf) is TensorSpec else leaf

        drawn = api.spec.drawn(SimpleNamespace(**arguments))
        return {key: map_leaves(as_input, value) for key, value in drawn.items() if given.get(key) is None}

    def _count_parameters(self, made: Made) -> None:
        self._parameters += len(made.own or ())
        if self._parameters > MOST_PARAMETERS:
            reason = f"the layers have more than the limit of {MOST_PARAMETERS:,} parameters and buffers"
            raise ParseError(reason, self._column)

    def _made_in_paddle(self, instance: Instance) -> Made:
        """Only Paddle's own constructor tells which tensors a layer has."""
        described = map_leaves(self._spec_of, instance)
        place = paddle.framework._current_expected_place()

        def stand_in(leaf: Any) -> Any:
            return (
                paddle.ones(leaf.shape, leaf.dtype)
                if type(leaf) is TensorSpec
                else paddle_literal(leaf, place)
            )

        self._report(Progress("dygraph forward", FrameworkRunner.blame.crashed, runner="dygraph"))
        paddle.seed(0)
        try:
            layer = Layer(given := map_leaves(stand_in, described))
        except Exception:
            # Each run makes it again, and reports what it raises.
            return instance.made
        finally:
            self._report(Progress("inputs"))
        own = {name: _owned(tensor, name not in layer.unlisted) for name, tensor in layer.tensors.items()}
        # A constructor that is given tensors must run on the real ones.
        if described.tensors():
            return replace(instance.made, own=own)
        is_users = any(found.made.api.spec.function for found in objects_in(instance))
        traced = Layer(given) if is_users else layer
        return replace(instance.made, own=own, layer=layer, traced_layer=traced)


def _owned(tensor: Any, is_listed: bool) -> Owned:
    dtype = dtype_of(tensor)
    spec = TensorSpec(tuple(tensor.shape), dtype.name)
    is_trained = not tensor.stop_gradient and dtype.inexact
    return Owned(spec, None if is_trained else from_paddle(tensor).values.copy(), is_listed)
