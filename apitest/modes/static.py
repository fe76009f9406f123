"""Dygraph against `to_static`, with and without CINN."""

from typing import Any

from apitest.core.errors import UsageError
from apitest.core.verdict import Verdict
from apitest.modes.peers import Peers
from apitest.runners.dygraph import DygraphRunner
from apitest.runners.static import Backend, StaticRunner, why_no_cinn
from apitest.runners.symbolic import SymbolicRunner
from apitest.settings import Settings


class StaticVsDygraph(Peers):
    def __init__(self, settings: Settings, backend: Backend = "plain") -> None:
        runner = SymbolicRunner if settings.dynamic_shapes else StaticRunner
        static = runner(backend, settings.device, settings.amp)
        super().__init__(settings, static, DygraphRunner(settings.device, settings.amp))


class CinnVsDygraph(StaticVsDygraph):
    def __init__(self, settings: Settings) -> None:
        self._obstacle = why_no_cinn(settings.device)
        if self._obstacle and settings.device == "gpu":
            raise UsageError(
                f"there is a GPU, but CINN cannot run on it: {self._obstacle}. "
                "Pass --device cpu to check static mode with prim decomposition instead."
            )
        super().__init__(settings, "prim" if self._obstacle else "cinn")

    def describe(self) -> dict[str, Any]:
        return {"cinn": self._obstacle or "available"}

    def conclude(self, verdict: Verdict) -> None:
        if not verdict.findings and not verdict.figures.get("cinn_kernels"):
            verdict.add(
                "pass_without_cinn", "done", "no-cinn", self._obstacle or "CINN made no kernel of this call"
            )
