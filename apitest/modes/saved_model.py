"""A user's own saved model: the default predictor against the plain one."""

from pathlib import Path
from typing import Any

import numpy as np

from apitest.cases.case import Case
from apitest.config.saved_model import API, SavedModel
from apitest.core.errors import UsageError
from apitest.core.verdict import Verdict
from apitest.inputs import domains
from apitest.inputs.draw import Domain, Draw
from apitest.inputs.generate import Inputs
from apitest.modes.isolated import in_a_fork
from apitest.modes.predictor_check import PredictorMode
from apitest.runners.predictor import Model
from apitest.runners.saved_model import PlainModelRunner, SavedModelRunner
from apitest.settings import Settings
from apitest.specs.registry import Spec


def _draw(draw: Draw) -> np.ndarray:
    # Nothing says what integers mean. 0 and 1 are valid as tokens, labels and masks.
    return (domains.between(0, 1) if draw.dtype.kind == "int" else domains.ordinary).draw(draw)


def _signature(*inputs: Any) -> None:
    """Names the tensors. There is no reference."""


_INPUTS = Domain(_draw, edges=lambda args, slot: "all" if slot.dtype.inexact else "none")


class SavedModelCheck(PredictorMode):
    takes_programs = False
    declarations = {API: Spec((API,), _signature, {"inputs": _INPUTS})}  # noqa: RUF012
    baseline: PlainModelRunner

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.model
        self._saved = SavedModel.read(settings.model)
        weights = self._saved.weights_file(settings.model, settings.weights)
        model = Model(Path(settings.model), Path(weights) if weights else None)
        self._optimised = SavedModelRunner(model, list(self._saved.inputs), settings.device)
        self.baseline = PlainModelRunner(model, list(self._saved.inputs), settings.device)
        error = in_a_fork(self._loading_error) if settings.device == "cpu" else self._loading_error()
        if error != "":
            cause = error or "Paddle crashes as it reads it"
            raise UsageError(
                f"{settings.model} cannot be loaded. It may be damaged, or from a newer Paddle: {cause}"
            )

    def _loading_error(self) -> str:
        try:
            self.baseline.load()
        except Exception as error:
            return self.baseline.error_text(error).strip()[:500]
        return ""

    def examine(self, case: Case, inputs: Inputs) -> Verdict:
        call, tensors = case.step.call, [slot.spec for slot in case.slots]
        if (
            call.api != API
            or call.kwargs
            or list(call.args) != case.slots
            or not self._saved.accepts(tensors)
        ):
            message = f"With --model, a line is {API}(...) with a Tensor for each input"
            return _unfit("not-its-inputs", f"{message}: {self._saved.describe_inputs()}")
        # Where the plain predictor cannot run, nothing can be checked, and the run must not look green.
        if (failure := self.baseline.run(case, inputs).failure) and failure.kind in ("error", "unsupported"):
            advice = f"Give other sizes with --config '{API}(Tensor(...), ...)'"
            return _unfit(
                "rejected", f"The plain predictor rejects these inputs. {advice}. {failure.message}"
            )
        return self.check_with(self._optimised, case, inputs)

    def end_case(self) -> None:
        # A line's verdict must not depend on the lines before it.
        super().end_case()
        self._optimised.end_case()
        self.baseline.end_case()


def _unfit(symptom: str, message: str) -> Verdict:
    verdict = Verdict("")
    verdict.add("config_input", "inputs", symptom, message)
    return verdict
