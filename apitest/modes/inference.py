"""Paddle's predictor against dygraph."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.core.shapes import Shapes, fits
from apitest.core.verdict import Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.base import Mode
from apitest.modes.edges import only_later_runs_are_wrong
from apitest.modes.predictor_check import PredictorMode
from apitest.modes.saved_model import SavedModelCheck
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.exported import ExportedRunner, SymbolicExportedRunner, weights_of
from apitest.settings import Settings


def inference(settings: Settings) -> Mode:
    return SavedModelCheck(settings) if settings.model else Inference(settings)


class Inference(PredictorMode):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.baseline = DygraphRunner(settings.device, settings.amp)
        runner = SymbolicExportedRunner if settings.dynamic_shapes else ExportedRunner
        self._as_inputs = runner("plain", settings.device, settings.amp)
        self._as_weights = self._as_inputs.saving_weights()

    def declared_shapes(self, case: Case) -> Shapes | None:
        return self._as_inputs.declared_shapes(case) if self.settings.dynamic_shapes else None

    def tested_runner(self) -> ExportedRunner:
        return self._as_inputs

    def end_case(self) -> None:
        super().end_case()
        self._as_inputs.end_case()
        self._as_weights.end_case()

    def examine(self, case: Case, inputs: Inputs) -> Verdict:
        found = self.check_with(self._as_inputs, case, inputs)
        found.figures["tensors_as"] = ["inputs"]
        # Fusions need weights. After a failure the line has its verdict, and most likely the same cause.
        has_more_weights = weights_of(case) != weights_of(case, with_inputs=False)
        is_later_run = only_later_runs_are_wrong(found)
        if not has_more_weights or not (found.category in ("pass", "inconclusive") or is_later_run):
            return found
        if case.resized_from and not self._weights_model_takes(case, case.resized_from):
            return found
        saved = self.check_with(self._as_weights, case, _with_saved_weights(case, inputs))
        if saved.gravest and saved.category == "unsupported":
            found.figures["weights_unsupported"] = saved.gravest.message[:300]
            return found
        saved.evidence.absorb(found.evidence)
        saved.findings = found.findings + saved.findings if is_later_run else saved.findings or found.findings
        saved.figures["tensors_as"] = ["inputs", "weights"]
        return saved

    def _weights_model_takes(self, case: Case, original: Case) -> bool:
        """It may have been saved with fewer unknown sizes than the model without weights."""
        declared, weights = self._as_weights.declared_shapes(original), weights_of(case)
        return all(fits(slot.shape, declared[slot.index]) for slot in case.slots if slot not in weights)


def _with_saved_weights(case: Case, inputs: Inputs) -> Inputs:
    """On other shapes, keep the weights that still fit, so that the same predictor serves."""
    if case.resized_from is None:
        return inputs
    tensors, saved = list(inputs.tensors), case.resized_from.source.draw().tensors
    for slot in weights_of(case):
        # An index that was valid for the line's own shapes may not be now.
        if slot.dtype.inexact and slot.shape == case.resized_from.shapes[slot.index]:
            tensors[slot.index] = saved[slot.index]
    return replace(inputs, tensors=tensors)
