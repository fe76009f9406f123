"""Run the user's own code where it has no reference, to learn which calls it takes and what they give."""

from typing import Any

from apitest.cases.step import Step
from apitest.cases.values import Values, map_items
from apitest.core.outcome import Output
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.reference import ReferenceRunner


class ReferenceOrOwnCode(ReferenceRunner):
    """For making lines. It judges nothing."""

    def __init__(self) -> None:
        super().__init__()
        self._dygraph = DygraphRunner()

    def _reference(self, step: Step, tensors: list[Any], outputs: dict[str, Output] | None) -> Any:
        if step.spec.reference or not step.spec.function:
            return super()._reference(step, tensors, outputs)
        dygraph = self._dygraph
        given = [dygraph.constant(self.download(tensor)) for tensor in tensors]
        result = dygraph.call(step, given, Values(zip([ref.name for ref in step.operands], given)))
        return map_items(
            lambda _, item: self.to_torch(dygraph.download(item)) if dygraph.is_tensor(item) else item, result
        )
