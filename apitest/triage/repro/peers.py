"""Scripts for the modes that hold one way of running Paddle to another."""

import inspect
from functools import cached_property

from apitest.core.shapes import Shapes
from apitest.runners.cinn import why_no_cinn
from apitest.runners.cinn_front_end import stand_in_for_cinn
from apitest.runners.symbolic import declared_shapes
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.script import DYGRAPH, REPEATS, Script, Side
from apitest.triage.repro.source import Block, indented

_EAGER_PRIM = Side("prim", setup=("paddle.base.core.set_prim_eager_enabled(True)",))


def compiled_shapes(script: Script) -> Shapes:
    """Of the inputs under --dynamic-shapes, with -1 for an unknown size."""
    case, outcome = script.case, script.evidence.outcome
    # A run that died was most likely the first, in which all sizes are unknown.
    choice = outcome.figures.get("dynamic_shapes", "all") if outcome else "all"
    return declared_shapes(case.resized_from or case, choice)


class Static(Script):
    is_graph = True
    backend = "None"

    def subject(self) -> Side:
        setup = self.preparation()
        arguments = ["call", "full_graph=True", f"backend={self.backend}"]
        if self.settings.dynamic_shapes and self.variables.passed:
            setup += ["input_spec = [", *indented(self._input_specs()), "]"]
            arguments.insert(1, "input_spec")
        function = f"paddle.jit.to_static({', '.join(arguments)})"
        if self.thorough:
            first_call = self._first_call if self.case.resized_from else []
            return Side("static", "function", (*setup, f"function = {function}", *first_call))
        return Side("static", function, tuple(setup))

    def baseline(self) -> Side | None:
        return DYGRAPH

    def preparation(self) -> Block:
        return []

    def body(self) -> list[Block]:
        if not (self.thorough and self.found["symptom"] == "error" and self.evidence.runner == "static"):
            return super().body()
        subject = self.subject()
        ending = [
            f"actual, expected = run({subject.arguments}), run(call)",
            'complaint = f"to_static gave {actual} tensors where the function returns {expected}"',
            "assert actual == expected, complaint",
        ]
        count = f"sum(map(paddle.is_tensor, {self.framework.flattened('out')}))"
        return self.with_run(count, ending, subject.setup)

    def compared(self, subject: Side, assertion: Block) -> Block:
        if not self.thorough:
            return super().compared(subject, assertion)
        run = [f"actual = run({subject.arguments})", *assertion]
        return [*subject.setup, "for repeat in range(5):  # A later call may differ.", *indented(run)]

    def _input_specs(self) -> Block:
        shapes = compiled_shapes(self)
        return [
            f'paddle.static.InputSpec({list(shapes[slot.index])}, "{slot.dtype.name}", '
            f"stop_gradient={slot not in self.leaves}),"
            for slot in self.variables.passed
        ]

    @cached_property
    def _first_call(self) -> Block:
        assert self.case.resized_from
        tensors, slots = self.case.resized_from.source.draw().tensors, self.variables.passed
        names = {slot.index: self.variables.names.new(f"first {slot.name}") for slot in slots}
        block = ["# The same program runs on the line's own shapes first."]
        for slot in slots:
            tensor = self.framework.tensor(
                self.arrays, names[slot.index], tensors[slot.index], slot.spec.place
            )
            block.append(f"{names[slot.index]} = {tensor}")
        block += self.framework.want_gradients([names[slot.index] for slot in self.leaves])
        call = [f"function({', '.join(names.values())})"]
        return block + (["with paddle.amp.auto_cast():", *indented(call)] if self.settings.amp else call)


class Cinn(Static):
    backend = '"CINN"'

    def subject(self) -> Side:
        return _EAGER_PRIM if self.evidence.runner == _EAGER_PRIM.runner else super().subject()

    def definitions(self) -> list[Block]:
        if not why_no_cinn(self.settings.device) or self.evidence.runner == _EAGER_PRIM.runner:
            return []
        return [inspect.getsource(stand_in_for_cinn).splitlines()]

    def preparation(self) -> Block:
        return ["stand_in_for_cinn()  # This build has no CINN."] if why_no_cinn(self.settings.device) else []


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
        return [f"for repeat in range({REPEATS}):", *indented([*litter, *run] if self.thorough else run)]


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
