"""The script for `--mode kernel`: the series of calls, as far as the one that failed. It needs no Paddle."""

from dataclasses import replace
from functools import cached_property

from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import scattered_strides
from apitest.modes.kernel.calls import FIRST, LATER, Step
from apitest.runners.kernel import KernelRunner
from apitest.triage.repro.calls import format_call
from apitest.triage.repro.checks import leaving_unchanged
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Torch
from apitest.triage.repro.kernel_import import importing
from apitest.triage.repro.script import Script
from apitest.triage.repro.source import Block, Code, indented

_GUARDS = [
    "from apitest.kernels.guards import FINITE_PADDING, NAN_PADDING, Guarded, GuardedAllocations",
    "",
    "guards = []",
]
_PLACED = '''def placed(tensor, padding, strides=None):
    """A copy between two bands of padding, which show a read or a write outside it."""
    guards.append(Guarded(tensor.shape, strides or tensor.stride(), tensor.dtype, tensor.device, padding))
    guards[-1].write(tensor)
    return guards[-1].tensor'''
_DAMAGE_CHECK = [
    "for guard in guards:",
    '    assert not guard.damage(), f"the kernel wrote outside a tensor: {guard.damage()}"',
]
_NEGATED = [
    "def negated(tensor):",
    "    return -tensor if tensor.dtype.is_signed and tensor.dtype.itemsize > 1 else tensor",
]


class KernelScript(Script):
    framework_type = Torch

    def __init__(self, evidence: Evidence, thorough: bool) -> None:
        super().__init__(evidence, thorough)
        figures = self.found["figures"]
        died_compiled = self.found["stage"].startswith("kernel compiled")
        self._series = figures.get("series", "compiled" if died_compiled else "eager")
        self._steps = [FIRST, *LATER]
        # A worker that died could not say in which call, so the thorough script makes them all.
        if "series" in figures or evidence.outcome or not thorough or self.case.is_second_order:
            del self._steps[figures.get("calls_before", 0) + 1 :]
        needs_guards = self.found["symptom"] == "out-of-bounds" or self._steps[-1].placement.awkward
        self._is_guarded = thorough or needs_guards or any(t.is_mostly_gaps for t in evidence.inputs.tensors)

    @cached_property
    def runs_backward(self) -> bool:
        may_matter = self.thorough or self.found["stage"] == "compare memory"
        return super().runs_backward or (may_matter and bool(self.evidence.leaves()))

    @cached_property
    def leaves(self) -> list[Slot]:
        return self.evidence.leaves() if self._series != "eager" else super().leaves

    def body(self) -> list[Block]:
        blocks = [importing(self.evidence)]
        if self._is_guarded:
            blocks += [_GUARDS, [_PLACED]]
        blocks += [self.call_definition(), *self._compiling()]
        if self.runs_backward:
            blocks.append(self.backward.upstream_definitions())
        blocks += [self._series_call(step, number) for number, step in enumerate(self._steps, 1)]
        return [*blocks, _DAMAGE_CHECK if self.found["symptom"] == "out-of-bounds" else self.held_to_stored()]

    def input(self, slot: Slot, tensor: HostTensor) -> str:
        """A script cannot hold huge gaps, so `placed` makes them."""
        return super().input(slot, replace(tensor, strides=None) if tensor.is_mostly_gaps else tensor)

    def call_definition(self) -> Block:
        runner = KernelRunner("cpu", lambda: None)
        tensors = [
            runner.to_torch(tensor) if slot.domain.plain else Code(self.variables.of_input(slot))
            for slot, tensor in zip(self.case.slots, self.evidence.inputs.tensors)
        ]
        call = format_call("kernel", *runner.arguments(self.case.step, tensors))
        return self.defining_call([f"return {call}"])

    def _compiling(self) -> list[Block]:
        options = f"fullgraph=True, dynamic=False, backend={self.settings.compile_backend!r}"
        if self._series == "eager":
            return []
        if self._series == "compiled":
            return [[f"call = torch.compile(call, {options})"]]
        compiled = f"call = between_negations(torch.compile(between_negations(call), {options}))"
        return [
            _NEGATED,
            self._between_negations(),
            ["# The eager negations undo the compiled ones.", compiled],
        ]

    def _between_negations(self) -> Block:
        names = {slot: self.variables.of_input(slot) for slot in self.case.slots}
        written = [name for slot, name in names.items() if self.case.is_written(slot)]
        in_place = [f"{name}.copy_(negated({name}))" for name in written]
        arguments = ", ".join(name if name in written else f"negated({name})" for name in names.values())
        call = f"out = torch.utils._pytree.tree_map_only(torch.Tensor, negated, function({arguments}))"
        larger = [
            f"def larger({self.variables.parameters()}):",
            *indented([*in_place, call, *in_place, "return out"]),
        ]
        return ["def between_negations(function):", *indented([*larger, "", "return larger"])]

    def _series_call(self, step: Step, number: int) -> Block:
        is_last, placement = number == len(self._steps), step.placement
        padding = "FINITE_PADDING" if placement.awkward else "NAN_PADDING"
        call = self.calling("call")
        if self.runs_backward and not placement.inference:
            call += self.backward.statements()
            if placement.kept:
                call = self.framework.clear_gradients([*map(self.variables.of_input, self.leaves)]) + call
        # torch does not compile under a dispatch mode.
        if self._is_guarded and self._series == "eager":
            watching = f"with GuardedAllocations({padding}.byte) as allocations:"
            call = [watching, *indented(call), "guards += allocations.made"]
        if is_last:
            call = self._checked(call)
        block = [*self._inputs_for(step, padding), *call]
        if placement.inference:
            block = ["with torch.inference_mode():", *indented(block)]
        return [f"# Call {number}, {step.label}.", *block] if number > 1 else block

    def _inputs_for(self, step: Step, padding: str) -> Block:
        if step.values == "left":
            return []
        source = self.case.source if step.values == "first" else self.case.source.reseeded(1)
        tensors = self.evidence.inputs.tensors if len(self._steps) == 1 else source.draw().tensors
        values = {self.variables.of_input(s): self.input(s, t) for s, t in zip(self.case.slots, tensors)}
        if step.placement.kept:
            return [f"{name}.detach().copy_({value})" for name, value in values.items()]
        if self._is_guarded:
            for variable, tensor in zip(list(values), tensors):
                layout = f", {tensor.strides}" if tensor.is_mostly_gaps else ""
                values[variable] = f"placed({values[variable]}, {padding}{layout})"
        block = [f"{name} = {value}" for name, value in values.items()]
        if self._is_guarded and self.runs_backward and not step.placement.inference:
            for name, gradient in self.backward.upstream.values():
                strides = scattered_strides(gradient.values.shape) if step.placement.awkward else None
                block.append(f"{name} = placed({name}, {padding}, {strides})")
        if step.placement.inference:
            return block
        return block + self.framework.want_gradients([*map(self.variables.of_input, self.leaves)])

    def _checked(self, call: Block) -> Block:
        """The last call, with a look at the memory that it must leave alone."""
        if self.found["symptom"] == "input-changed":
            gradients = dict(self.backward.upstream.values()) if self.runs_backward else {}
            return leaving_unchanged(self.framework, self.watched_inputs() | gradients, call)
        if self.found["symptom"] == "result-reused":
            assert self.evidence.outcome and self.evidence.outcome.outputs
            results = {
                path.replace("out", "earlier", 1): output
                for path, output in self.evidence.outcome.outputs.items()
                if type(output) is HostTensor and not output.python and self.variable(path) == path
            }
            return ["earlier = out", *leaving_unchanged(self.framework, results, call)]
        if self.settings.device == "gpu" and not self.check:
            return [*call, self.framework.raise_device_error()]
        return call


def kernel(evidence: Evidence, thorough: bool) -> Script:
    """A kernel that stands in for a Paddle API has Paddle checked too."""
    is_paddles = evidence.runner == "dygraph"
    return Script(evidence, thorough) if is_paddles else KernelScript(evidence, thorough)
