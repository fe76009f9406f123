"""Scripts for the modes that hold one way of running Paddle to another."""

from apitest.runners.static import AS_UNDER_CINN, why_no_cinn
from apitest.runners.symbolic import declared_shapes
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.script import DYGRAPH, Script, Side
from apitest.triage.repro.source import Block, indented

_PRIM = (
    "paddle.base.core._set_prim_all_enabled(True)  # CINN's decomposition into primitive ops",
    f"paddle.set_flags({dict.fromkeys(AS_UNDER_CINN, True)})",
)
_REPEATS = 20


class Static(Script):
    is_graph = True

    def backend(self) -> str:
        return "plain"

    def subject(self) -> Side:
        backend = self.backend()
        setup = [*_PRIM] if backend == "prim" else []
        arguments = ["call", "full_graph=True", 'backend="CINN"' if backend == "cinn" else "backend=None"]
        if self.settings.dynamic_shapes and self.variables.slots:
            setup += ["input_spec = [", *indented(self._input_specs()), "]"]
            arguments.insert(1, "input_spec")
        return Side("static", f"paddle.jit.to_static({', '.join(arguments)})", tuple(setup))

    def baseline(self) -> Side | None:
        return DYGRAPH

    def _input_specs(self) -> Block:
        outcome = self.evidence.outcome
        # A run that died was most likely the first, in which all sizes are unknown.
        shapes = declared_shapes(
            self.case, outcome.figures.get("dynamic_shapes", "all") if outcome else "all"
        )
        return [
            f'paddle.static.InputSpec({list(shapes[slot.index])}, "{slot.dtype.name}", '
            f"stop_gradient={slot not in self.leaves}),"
            for slot in self.variables.slots
        ]


class Cinn(Static):
    def backend(self) -> str:
        return "prim" if why_no_cinn(self.settings.device) else "cinn"


class DeviceVsCpu(Script):
    def subject(self) -> Side:
        device = self.settings.device
        return Side(device, setup=(f"paddle.set_device({device!r})",))

    def baseline(self) -> Side | None:
        proof = self.evidence.proof
        if proof and "cpu_ran_in" in proof.expected.figures:
            return None  # The CPU has no kernel for these inputs.
        return Side("cpu", setup=('paddle.set_device("cpu")',))


class Stability(Script):
    def baseline(self) -> Side | None:
        return Side("the first run")

    def compared(self, subject: Side, assertion: Block) -> Block:
        litter = [
            "# Freed blocks of the result's size, so that an element that is never written differs.",
            'litter = np.full(np.asarray(expected).nbytes, 60 + repeat, "uint8")',
            "[paddle.to_tensor(litter) for _ in range(4)]",
        ]
        run = super().compared(subject, assertion)
        return [f"for repeat in range({_REPEATS}):", *indented([*litter, *run] if self.thorough else run)]


class _Recorded(Script):
    """Runs the Paddle at hand."""

    expects_the_subject = True

    def baseline(self) -> Side | None:
        return None

    def notes(self) -> list[str]:
        note = "The expected value is the recording's. Either it or this Paddle may be the wrong one."
        return [*super().notes(), note] if self.check else super().notes()


class _RecordedStatic(_Recorded, Static):
    pass


def recorded(evidence: Evidence, thorough: bool) -> Script:
    return (_RecordedStatic if evidence.settings.static else _Recorded)(evidence, thorough)
