"""Ask an API's reference what it makes of a call. No Paddle kernel runs."""

import warnings

import numpy as np

from apitest.cases.case import Case
from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.config.call import Call
from apitest.core.outcome import Outcome
from apitest.modes.checker import import_framework
from apitest.specs.registry import Spec, load_specs


class Probe:
    def __init__(self, plugins: tuple[str, ...] = ()) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import_framework("paddle")
            import_framework("torch")
        import torch

        from apitest.runners.reference import ReferenceRunner

        # On tensors this small, threads cost far more than they save.
        torch.set_num_threads(1)

        self.catalog = Catalog(load_specs(plugins))
        self._runner = ReferenceRunner()

    def declaration(self, api: str) -> Spec | None:
        try:
            spec = self.catalog.find(api).spec
        except (Missing, Refused):
            return None
        return spec if spec.reference else None

    def outcome(self, call: Call, backward: bool = False) -> Outcome | None:
        """None if the reference rejects the call, or no valid inputs can be drawn for it."""
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            try:
                case = Case.of_call(call, self.catalog.find(call.api), 0, backward, lambda stage: None)
                outcome = self._runner.run(case, case.source.draw())
            except Exception:
                return None
        return None if outcome.failure else outcome
