"""Dygraph against `to_static`, with and without CINN."""

from functools import cached_property
from typing import Any

from apitest.cases.case import Case
from apitest.core.errors import UsageError
from apitest.core.shapes import Shapes
from apitest.core.verdict import FAILING, Verdict
from apitest.inputs.generate import Inputs
from apitest.modes.frameworks import can_import
from apitest.modes.peers import Peers
from apitest.runners.cinn import why_no_cinn
from apitest.runners.cinn_front_end import steps_that_run
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.eager_prim import EagerPrimRunner
from apitest.runners.static import Backend, StaticRunner
from apitest.runners.symbolic import SymbolicRunner
from apitest.settings import Settings


class StaticVsDygraph(Peers):
    subject: StaticRunner

    def __init__(self, settings: Settings, backend: Backend = "plain") -> None:
        runner = SymbolicRunner if settings.dynamic_shapes else StaticRunner
        static = runner(backend, settings.device, settings.amp)
        super().__init__(settings, static, DygraphRunner(settings.device, settings.amp))

    def declared_shapes(self, case: Case) -> Shapes | None:
        return self.subject.declared_shapes(case) if self.settings.dynamic_shapes else None


class CinnVsDygraph(StaticVsDygraph):
    def __init__(self, settings: Settings) -> None:
        self._obstacle = why_no_cinn(settings.device)
        if self._obstacle and settings.device == "gpu":
            raise UsageError(
                f"there is a GPU, but CINN cannot run on it: {self._obstacle}. "
                "Pass --device cpu to check CINN's front end instead."
            )
        super().__init__(settings, "front_end" if self._obstacle else "cinn")
        self._front_end = {"cinn_steps": steps_that_run()} if self._obstacle else {}

    def check_second_order(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        """Decomposition gives second derivatives that dygraph lacks. The reference judges those."""
        dygraph = self.rerun_baseline(case, inputs)
        by_reference = dygraph.failure is not None and can_import("torch")
        eager = Verdict("")
        for peers, found in ((self, verdict), (self._eager_prim, eager)):
            if by_reference:
                self._accuracy.hold_to_reference(case, inputs, found, peers.subject)
            else:
                peers.check(case, inputs, found)
        verdict.runners = eager.runners | verdict.runners
        verdict.evidence.absorb(eager.evidence)
        verdict.findings += [finding for finding in eager.findings if finding.category in FAILING]

    @cached_property
    def _eager_prim(self) -> Peers:
        return Peers(self.settings, EagerPrimRunner(self.settings.device, self.settings.amp), self.baseline)

    def describe(self) -> dict[str, Any]:
        return {"cinn": self._obstacle or "available", **self._front_end}

    def conclude(self, verdict: Verdict) -> None:
        verdict.figures |= self._front_end
        if not verdict.findings and not verdict.figures.get("cinn_kernels"):
            verdict.add(
                "pass_without_cinn", "done", "no-cinn", self._obstacle or "CINN made no kernel of this call"
            )
