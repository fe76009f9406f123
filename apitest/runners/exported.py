"""Save a program with `paddle.jit.save`, and run it with `paddle.inference`."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import paddle

from apitest.cases.case import Case
from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor, same_bits, same_results
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import AFTER_THE_CALL, Results
from apitest.runners.predictor import (
    DEFAULT,
    ONE_RUN,
    Model,
    Runs,
    Tuning,
    copied_out,
    dense,
    predict,
    temporary_model_files,
)
from apitest.runners.static import StaticRunner
from apitest.runners.symbolic import SymbolicRunner

if TYPE_CHECKING:
    from typing_extensions import Self

_UNUSED_INPUT = "is not involved in the target_vars calculation"
_TRAINING_OPS = re.compile("dropout|batch_norm|rrelu")


class _Output(NamedTuple):
    """One of the tensors that the predictor gives."""

    position: int


class NotSaved(Exception):
    """By design, a saved model cannot stand for this program."""


def weights_of(case: Case, with_inputs: bool = True) -> list[Slot]:
    """The tensors to save with the model: those of its layers, and with `with_inputs` all but the first.

    One that is overwritten would differ in each run. In eval mode, a layer leaves its buffers alone.
    """
    is_training = any(
        step.receiver and step.receiver.training is not False for step in case.steps if step.mutated
    )
    return [
        slot
        for slot in case.slots
        if (slot.is_of_a_layer or (with_inputs and slot.index))
        and (not case.is_written(slot) or (slot.is_of_a_layer and not is_training))
    ]


def first_tensors(case: Case, inputs: Inputs, weights: list[Slot]) -> list[HostTensor] | None:
    """For a resized case, those of the line's own shapes, if the same model has run on them before."""
    if case.resized_from is None:
        return None
    first = dense(case.resized_from.source.draw()).tensors
    is_same = all(same_bits(first[slot.index].values, inputs.tensors[slot.index].values) for slot in weights)
    return first if is_same else None


@dataclass
class _Export:
    case: Case
    signature: Any
    """All about the inputs that decides the saved program."""
    weights: dict[str, HostTensor]
    model: Model
    results: Results
    """By path, an `_Output` or a constant."""
    figures: dict[str, Any]
    predictor: Any = None


class ExportedRunner(StaticRunner):
    """Keeps its last model and predictor, for the next values of the same program."""

    name = "inference"

    with_weights = False
    _tuning, _runs = DEFAULT, ONE_RUN
    _last: _Export | None = None

    def saving_weights(self) -> "Self":
        """A runner that saves `weights_of` a case with the model."""
        saving = copy.copy(self)
        saving.with_weights = True
        return saving

    def end_case(self) -> None:
        self._last = None
        super().end_case()

    @property
    def model(self) -> Model | None:
        return self._last.model if self._last else None

    def tuned(self, tuning: Tuning, runs: Runs) -> "Self":
        tuned = copy.copy(self)
        tuned._tuning, tuned._runs = tuning, runs
        tuned._last = self._last and replace(self._last, predictor=None)
        return tuned

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        outcome = super().run(case, dense(inputs))
        if outcome.failure and self._last:
            self._last.predictor = None  # It may have stopped half way through a run.
        return outcome

    def download(self, tensor: Any) -> HostTensor:
        return copied_out(tensor)

    def execute(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        export = self._export_of(case, inputs, tensors)
        outcome.figures |= export.figures
        if export.predictor is None:
            export.predictor = export.model.predictor(self.device, self._tuning)
            if first := first_tensors(case, inputs, self.weights(case)):
                predict(export.predictor, _by_name([*map(self.constant, first)]))
        if case.is_random:
            self.seed(inputs)
        for earlier in self._runs.earlier(case, inputs, self.weights(case)):
            predict(export.predictor, _by_name([*map(self.constant, earlier)]))
        returned = predict(export.predictor, _by_name(tensors))
        saved = {result for result in export.results.values() if type(result) is _Output}
        if len(returned) != len(saved):
            raise ValueError(f"the predictor gave {len(returned)} results, and {len(saved)} were saved")
        if any(result is None for result in returned):
            raise ValueError("the predictor gave None for a tensor that holds no memory")
        return {
            path: returned[out.position] if type(out) is _Output else out
            for path, out in export.results.items()
        }

    def weights(self, case: Case) -> list[Slot]:
        return weights_of(case, self.with_weights)

    def _export_of(self, case: Case, inputs: Inputs, tensors: list[Any]) -> _Export:
        slots, case = self.weights(case), case.resized_from or case
        weights = {str(slot.index): inputs.tensors[slot.index] for slot in slots}
        signature = self.declared_shapes(case), [tensor.dtype for tensor in tensors], inputs.precision
        last = self._last
        is_same_program = last and last.case.steps is case.steps and last.case.results is case.results
        if last and is_same_program and last.signature == signature and same_results(last.weights, weights):
            return last
        self._last = None
        model, results, figures = self._save(case, inputs, tensors)
        self._last = _Export(case, signature, weights, model, results, figures)
        return self._last

    def _save(self, case: Case, inputs: Inputs, tensors: list[Any]) -> tuple[Model, Results, dict[str, Any]]:
        runner, results, figures = self, Results(), dict[str, Any]()
        weights, shapes = self.weights(case), self.declared_shapes(case)
        fed = [slot for slot in case.slots if slot not in weights]
        self._by_argument = False
        # Choices are further outputs, and so change what is optimised. Only a random program needs them.
        self.makes_choices = case.is_random

        class Program(paddle.nn.Layer):
            @paddle.jit.not_to_static
            def forward(self, given: Sequence[Any] = ()) -> list[Any]:
                values = dict(zip(fed, given)) | {slot: _as_value(tensors[slot.index]) for slot in weights}
                traced = runner.compute(case, inputs, [values[slot] for slot in case.slots])
                computed: list[Any] = []
                for path, result in traced.items():
                    is_value = isinstance(result, paddle.pir.Value)
                    results[path] = _Output(_place_among(computed, result, path)) if is_value else result
                if not computed:
                    raise NotSaved("no result is a tensor, so a predictor has nothing to compute")
                _require_no_training(paddle.static.default_main_program().global_block())
                return computed

        layer = Program()
        for slot in weights:
            tensors[slot.index].name = f"weight_{slot.index}"
            layer.register_buffer(f"weight_{slot.index}", tensors[slot.index])
        specs = [
            paddle.static.InputSpec(
                shapes[slot.index], tensors[slot.index].dtype, f"input_{slot.index}", stop_gradient=True
            )
            for slot in fed
        ]
        with temporary_model_files() as (program, saved):
            prefix = program.with_suffix("")
            try:
                paddle.jit.save(layer, str(prefix), [specs] if specs else [])
            except ValueError as error:
                if _UNUSED_INPUT not in str(error):
                    raise
                figures["unused_inputs"] = True
                paddle.jit.save(layer, str(prefix), [specs], skip_prune_program=True)
            return Model(program, saved if saved.exists() else None), results, figures

    def is_unsupported(self, message: str) -> bool:
        return super().is_unsupported(message) or message.startswith(NotSaved.__name__)


class SymbolicExportedRunner(SymbolicRunner, ExportedRunner):
    """Saves the model with unknown sizes."""

    def saving_weights(self) -> "Self":
        saving = super().saving_weights()
        saving._chosen = {}  # Beside a weight, an API may demand that more sizes are known.
        return saving


def _place_among(outputs: list[Any], value: Any, path: Any) -> int:
    """Adds it, unless it is a result that only apitest asks for, and the program returns it anyway."""
    if type(path) is not str or path.endswith(AFTER_THE_CALL):
        for position, output in enumerate(outputs):
            if output.is_same(value):
                return position
    outputs.append(value)
    return len(outputs) - 1


def _by_name(tensors: list[Any]) -> dict[str, Any]:
    return {f"input_{index}": tensor for index, tensor in enumerate(tensors)}


def _as_value(weight: Any) -> Any:
    """As an API does with a layer's tensor. Its methods and subscripts then go into the graph too."""
    return paddle.jit.dy2static.Ld(weight)


def _require_no_training(block: Any) -> None:
    for op in block.ops:
        if not op.has_attr("is_test") or (attributes := op.attrs())["is_test"]:
            continue
        drops = any(
            "dropout" in name and type(rate) is float and rate > 0 for name, rate in attributes.items()
        )
        if drops or (_TRAINING_OPS.search(op.name()) and not attributes.get("use_global_stats")):
            raise NotSaved(f"{op.name()} is in training mode, which jit.save turns off")
