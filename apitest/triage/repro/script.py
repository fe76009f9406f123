"""A reproducer: inputs, the calls, backward if it matters, and one check.

`Script` runs the calls in dygraph, and holds one result to a value that is written out. A mode changes
what it must: see `SCRIPTS` in this package.
"""

from functools import cached_property
from typing import NamedTuple

from apitest.config.parser import parse
from apitest.core.roles import REFERENCE
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.runners.base import AFTER_THE_CALL
from apitest.triage.repro import memory, preamble
from apitest.triage.repro.assembly import Draft, assembled
from apitest.triage.repro.backward import Backward
from apitest.triage.repro.calls import CallPrinter, Variables
from apitest.triage.repro.checks import Check, expecting_an_error, leaving_unchanged
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Framework, Paddle
from apitest.triage.repro.importing import importing_own_code
from apitest.triage.repro.objects import driver_definitions
from apitest.triage.repro.second_order import FirstGradients
from apitest.triage.repro.source import Arrays, Block, indented
from apitest.triage.repro.wrappers import wrapper_of

REPEATS = 20
"""Of a run that goes wrong only now and then."""


class Side(NamedTuple):
    """One way of running the function `call`."""

    runner: str
    """Its name in findings."""
    arguments: str = "call"
    """For the script's `run`. The first is what to call."""
    setup: tuple[str, ...] = ()


DYGRAPH = Side("dygraph")


class Script:
    framework_type: type[Framework] = Paddle
    run_parameters = "function"
    is_graph = False
    """Whether `call` is traced."""
    expects_the_subject = False
    """Whether the subject's result is the stored one, as a recording's is."""

    def __init__(self, evidence: Evidence, thorough: bool) -> None:
        """A `thorough` script is longer, and has more of what the check had around the calls."""
        self.evidence, self.case, self.found = evidence, evidence.case, evidence.found
        self.settings, self.thorough = evidence.settings, thorough
        self.framework = self.framework_type(self.settings.device)
        self.arrays, self.variables = Arrays(), Variables(self.case, self.framework.module == "paddle")
        self.check = Check(evidence, self.framework, self.arrays, self.variable) if evidence.proof else None

    # What a mode may change.

    def subject(self) -> Side:
        return DYGRAPH

    def baseline(self) -> Side | None:
        """None where the expected value is written out."""
        return None

    def definitions(self) -> list[Block]:
        """The helpers that the sides use."""
        return []

    def input(self, slot: Slot, tensor: HostTensor) -> str:
        return self.framework.tensor(self.arrays, self.variables.of_input(slot), tensor, slot.spec.place)

    def writable(self, leaf: str) -> str:
        return f"{leaf}.clone()"

    def before_backward(self, root: str, gradient: HostTensor) -> Block:
        return []

    def compared(self, subject: Side, assertion: Block) -> Block:
        return [*subject.setup, f"actual = run({subject.arguments})", *assertion]

    def notes(self) -> list[str]:
        notes, site = [], self.found.get("call")
        if self.case.is_lone_call and site and not parse(self.evidence.record["config"]).lone_call:
            values = "the values that it gets there" if self.check else "new values"
            notes.append(f"This is call {site['number']} of the program, on {values}.")
        if wrapped := [
            step.api.name for step in self.case.steps if step.spec.invoke and not wrapper_of(step)
        ]:
            notes.append(
                f"apitest wraps the call of {wrapped[0]}, and this does not: check that it asks the same."
            )
        proof = self.evidence.proof
        if proof and proof.dispute and proof.expected.blame is REFERENCE and not proof.probe:
            notes.append(
                '`expected` is from a reference written in torch. "Explained" is what rounding allows.'
            )
        if self.check and self.case.has_many_answers:
            notes.append("There may be several right answers; the expected one is that nearest to Paddle's.")
        return notes

    # The whole.

    def draft(self, data_file: str) -> Draft:
        own_code, plugins = self.variables.own_code.values(), self.settings.plugins
        blocks = [importing_own_code(variable, api, plugins) for variable, api in own_code]
        blocks += driver_definitions(self.case)
        blocks += [[source] for source in self.variables.wrappers.values()]
        if self.evidence.is_overrun:
            blocks += memory.PADDING
        if self.runs_backward:
            blocks += self.backward.helpers()
        blocks += self.body()
        first = preamble.before_import(self.evidence, self.framework, self.is_graph and self.thorough)
        setup = preamble.after_import(self.evidence, self.framework, self.thorough)
        if self.arrays.stored:
            setup.append(f"data = np.load(Path(__file__).with_name({data_file!r}))")
        code = assembled(self.framework.module, first, [setup, *blocks], bool(self.arrays.stored))
        return Draft(code, self.arrays.stored, self.notes())

    def body(self) -> list[Block]:
        failing, baseline = self._sides()
        run = f"run({failing.arguments})"
        if self.found["symptom"] == "unwritten":
            return self.with_run(
                *memory.on_two_fills(self.evidence, self.framework, self.variable, run), failing.setup
            )
        if self.thorough and (self.evidence.is_crash or self.evidence.is_overrun):
            remark = "# What a run damages may depend on what earlier runs left in memory."
            return self.with_run(
                None, [remark, f"for repeat in range({REPEATS}):", f"    {run}"], failing.setup
            )
        if failing.arguments == "call" and baseline is None:
            return self._in_a_row(failing)
        if not self.check:
            return self.with_run(None, [run], failing.setup)
        if baseline:
            expected = [*baseline.setup, f"expected = run({baseline.arguments})  # {baseline.runner}"]
        else:
            expected = [f"expected = {self.check.stored(self.expects_the_subject)}"]
        ending = [*expected, *self.compared(failing, self.check.assertion())]
        return self.with_run(self.check.observed(baseline is not None), ending)

    def with_run(self, result: str | None, ending: Block, setup: tuple[str, ...] = ()) -> list[Block]:
        """`ending` calls the script's function `run`, which returns `result`."""
        run = [*self.one_run(), f"return {result}"] if result else self.one_run()
        definition = [f"def run({self.run_parameters}):", *indented(run)]
        return [*self.definitions(), self.call_definition(), definition, [*setup, *ending]]

    def one_run(self) -> Block:
        """The body of a function that makes the inputs anew, and calls `function` on them."""
        run = [*self.inputs(), *self.calls(self.calling("function"))]
        if layers := self.variables.layers.first_calls:
            run.insert(0, f"global {', '.join(layers)}")
        return run

    def _sides(self) -> tuple[Side, Side | None]:
        """The one that failed, and the one that is run for the expected value."""
        subject, baseline, proof = self.subject(), self.baseline(), self.evidence.proof
        failing = (
            baseline if baseline and baseline.runner == self.evidence.runner != subject.runner else subject
        )
        # Under a gradient pattern, the expected value is that of the subject's own full backward pass.
        is_live = proof and proof.expected.blame is not REFERENCE and not self.evidence.inputs.pattern
        return failing, baseline if is_live else None

    def _in_a_row(self, side: Side) -> list[Block]:
        if self.case.is_lone_call and not self.case.is_second_order:
            definition, call = [], self.printer.lone_call(self.writable, by_argument=True)
        else:
            definition, call = self.call_definition(), self.calling("call")
        return [definition, [*side.setup, *self.inputs()], self.calls(call), self.held_to_stored()]

    # Its parts.

    @cached_property
    def runs_backward(self) -> bool:
        may_matter = self.found["stage"].endswith("backward") or self.found["symptom"] == "input-changed"
        return may_matter and bool(self.evidence.leaves())

    @cached_property
    def leaves(self) -> list[Slot]:
        # A graph is built differently, and an op may take another path, when a gradient will be needed.
        matters = self.runs_backward or self.is_graph or self.thorough or not self.check
        matters = matters or self.case.is_second_order
        if not matters and not self.evidence.inputs.pattern:
            return []
        return [slot for slot in self.evidence.leaves() if slot in self.variables.slots]

    @cached_property
    def printer(self) -> CallPrinter:
        return CallPrinter(self.case, self.variables, self.leaves, Paddle(self.settings.device).argument)

    @cached_property
    def _first_gradients(self) -> FirstGradients:
        return FirstGradients(self.case, self.variables, self.leaves, self.framework)

    @cached_property
    def backward(self) -> Backward:
        parts = self.evidence, self.framework, self.arrays, self.variables, self.leaves
        return Backward(*parts, self.variable, self.before_backward)

    def variable(self, name: str) -> str:
        """For an input by its name, or an output by its path."""
        if gradient := self._first_gradients.variable(name):
            return gradient
        slots = {slot.name: slot for slot in self.variables.slots}
        is_input = name.endswith(AFTER_THE_CALL) or (name in slots and name != "out")
        return self.variables.of_input(slots[name.removesuffix(AFTER_THE_CALL)]) if is_input else name

    def call_definition(self) -> Block:
        if self.case.is_lone_call:
            body = [*self.printer.lone_call(self.writable, by_argument=not self.is_graph), "return out"]
        else:
            body = self.printer.program(self.writable, self._remarks())
            if self.evidence.is_overrun:
                body.insert(-1, "check_padding(*locals().values())")
        return self.defining_call(body)

    def defining_call(self, body: Block) -> Block:
        if self.case.is_second_order:
            results = {path: self.variable(path) for path in self.case.upstream_slots}
            return self._first_gradients.definition(body, results)
        return [f"def call({self.variables.parameters()}):", *indented(body)]

    def _remarks(self) -> dict[str, str]:
        if not (site := self.found.get("call")):
            return {}
        remark = "the first wrong call" if self.check else "the call that fails"
        if site["alone"] is False:
            remark += ", though not by itself"
        return {site["statement"]: remark}

    def calling(self, function: str) -> Block:
        return [f"out = {function}({self.variables.parameters()})"]

    def inputs(self) -> Block:
        inputs, name_of = self.evidence.inputs, self.variables.of_input
        block = [f"{name_of(s)} = {self.input(s, inputs.tensors[s.index])}" for s in self.variables.passed]
        block += self._layers()
        if self.case.is_random or self.variables.own_code:
            block.append(f"{self.framework.module}.seed({inputs.seed})")
        return block + self.framework.want_gradients([*map(name_of, self.leaves)])

    def _layers(self) -> Block:
        variables, tensors = self.variables, self.evidence.inputs.tensors
        own = [slot for slot in variables.slots if slot not in variables.passed]
        block = variables.layers.making(self.printer.constructor) if own else []
        # Finite differences are taken in a wider dtype than the line's.
        if wider := [tensors[s.index].dtype.name for s in own if tensors[s.index].dtype is not s.dtype]:
            block += [f'{layer}.to(dtype="{wider[0]}")' for layer in variables.layers.first_calls]
        for slot in own:
            block.append(f"{variables.of_input(slot)}.set_value({self.input(slot, tensors[slot.index])})")
            if slot.differentiable and slot not in self.leaves:
                block.append(f"{variables.of_input(slot)}.stop_gradient = True")
        return block

    def calls(self, call: Block) -> Block:
        """`call`, with what must come before and after it."""
        block = ["with paddle.amp.auto_cast():", *indented(call)] if self.settings.amp else [*call]
        if self.runs_backward:
            block += [*self.backward.upstream_definitions(), *self.backward.statements()]
        if self.found["symptom"] == "input-changed":
            return leaving_unchanged(self.framework, self.watched_inputs(), block)
        if self.settings.device == "gpu" and not self.check:
            block.append(self.framework.raise_device_error())
        after = self._looking_for_damage()
        return expecting_an_error(block, after) if self.evidence.must_raise else [*block, *after]

    def _looking_for_damage(self) -> Block:
        if self.evidence.is_overrun:
            tensors = ["out", *map(self.variables.of_input, self.variables.slots)]
            if self.runs_backward:
                tensors += [f"{self.variables.of_input(slot)}.grad" for slot in self.leaves]
            return [f"check_padding({', '.join(tensors)})"]
        may_be_in_reading = self.evidence.is_crash or self.found["symptom"] == "error"
        if self.framework.module == "paddle" and may_be_in_reading and self.thorough:
            return [
                f"for t in filter(paddle.is_tensor, {self.framework.flattened('out')}):",
                "    (t.values() if t.is_sparse() else t).numpy()  # Reading it may be what fails.",
            ]
        return []

    def watched_inputs(self) -> dict[str, HostTensor]:
        """By variable, those that the calls may have changed."""
        slots = [slot for slot in self.variables.slots if not self.case.is_written(slot)]
        # A call that is wrong alone names the input as its own parameter.
        named = [slot for slot in slots if slot.name == self.found.get("tensor")]
        chosen = named if named and self.case.is_lone_call else slots
        return {self.variables.of_input(slot): self.evidence.inputs.tensors[slot.index] for slot in chosen}

    def held_to_stored(self) -> Block:
        if self.check is None:
            return []
        actual, expected = self.check.observed(False), self.check.stored(self.expects_the_subject)
        return [f"actual = {actual}", f"expected = {expected}", *self.check.assertion()]
