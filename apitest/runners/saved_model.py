"""Run a user's own saved model."""

import copy
from typing import TYPE_CHECKING, Any

from apitest.cases.case import Case
from apitest.core.outcome import Failure, Outcome, flatten
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners.base import Results
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.predictor import (
    DEFAULT,
    ONE_RUN,
    Model,
    Runs,
    Tuning,
    copied_out,
    dense,
    plain,
    predict,
)

if TYPE_CHECKING:
    from typing_extensions import Self


class SavedModelRunner(DygraphRunner):
    is_eager = False
    name = "inference"
    with_weights = False

    def __init__(self, model: Model, input_names: list[str], device: str) -> None:
        super().__init__(device)
        self.model, self._input_names = model, input_names
        self._tuning, self._runs, self._predictor = DEFAULT, ONE_RUN, None

    def weights(self, case: Case) -> list[Slot]:
        return []

    def tuned(self, tuning: Tuning, runs: Runs) -> "Self":
        tuned = copy.copy(self)
        tuned._tuning, tuned._runs, tuned._predictor = tuning, runs, None
        return tuned

    def end_case(self) -> None:
        self._predictor = None

    def load(self) -> Any:
        if self._predictor is None:
            self._predictor = self.model.predictor(self.device, self.tuning())
        return self._predictor

    def tuning(self) -> Tuning:
        return self._tuning

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        if any(tensor.dtype is not slot.dtype for tensor, slot in zip(inputs.tensors, case.slots)):
            # The comparator asks for a run in float64, and does without if there is none.
            message = "a saved model runs only in its own dtypes"
            return Outcome(self.name, failure=Failure(f"{self.name} forward", "unsupported", message))
        return super().run(case, dense(inputs))

    def download(self, tensor: Any) -> HostTensor:
        return copied_out(tensor)

    def execute(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        predictor = self.load()
        self.seed(inputs)
        for earlier in self._runs.earlier(case, inputs):
            predict(predictor, dict(zip(self._input_names, map(self.constant, earlier))))
        return flatten(predict(predictor, dict(zip(self._input_names, tensors))), self.is_tensor)


class PlainModelRunner(SavedModelRunner):
    """With no optimising pass and no oneDNN."""

    name = "plain"

    def tuning(self) -> Tuning:
        return plain(self.device)
