"""A reproducer: inputs, the calls, backward if it matters, and one check.

`Script` runs the calls in dygraph, and holds one result to a value that is written out. A mode changes
what it must: see `SCRIPTS` in this package.
"""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from apitest.config.parser import parse
from apitest.core.roles import REFERENCE
from apitest.core.tensors import HostTensor, same_results
from apitest.core.verdict import INVALID
from apitest.inputs.draw import Slot
from apitest.runners.base import AFTER_THE_CALL
from apitest.triage.causes import was_survived
from apitest.triage.repro.calls import CallPrinter, Variables
from apitest.triage.repro.checks import Check
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Framework, Paddle
from apitest.triage.repro.importing import importing_own_code
from apitest.triage.repro.objects import driver_definitions
from apitest.triage.repro.second_order import FirstGradients
from apitest.triage.repro.source import Arrays, Block, indented

_DIRTY_MEMORY = "ctypes.CDLL(None).mallopt(-6, 0x81)  # M_PERTURB: unwritten memory is not zero by luck"
_STANDARD_MODULES = ("ctypes", "faulthandler", "inspect", "io", "operator", "os", "runpy", "sys", "tempfile")


class Side(NamedTuple):
    """One way of running the function `call`."""

    runner: str
    """Its name in findings."""
    arguments: str = "call"
    """For the script's `run`. The first is what to call."""
    setup: tuple[str, ...] = ()


DYGRAPH = Side("dygraph")


class Draft(NamedTuple):
    code: str
    arrays: dict[str, np.ndarray]
    """For the .npz file."""
    notes: list[str]
    """What a reader should know of this script."""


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
            notes.append(f"This is call {site['number']} of the program, on the values that it gets there.")
        if wrapped := [step.api.name for step in self.case.steps if step.spec.invoke]:
            notes.append(
                f"apitest wraps the call of {wrapped[0]}, and this does not: check that it asks the same."
            )
        if self.check and self.case.has_many_answers:
            notes.append("There may be several right answers; the expected one is that nearest to Paddle's.")
        return notes

    # The whole.

    def draft(self, data_file: str) -> Draft:
        own_code, plugins = self.variables.own_code.values(), self.settings.plugins
        blocks = [importing_own_code(variable, api, plugins) for variable, api in own_code]
        blocks += [*driver_definitions(self.case), *filter(None, self.body())]
        setup = self.framework.setup()
        if self.arrays.stored:
            setup.append(f"data = np.load(Path(__file__).with_name({data_file!r}))")
        if self.thorough and self.check:
            setup.append(_DIRTY_MEMORY)
        if self.found["symptom"] == "timeout":
            limit = self.found["figures"].get("limit", self.evidence.record["seconds"])
            setup.append(f"faulthandler.dump_traceback_later({limit:.4g}, exit=True)")
        code = _joined([setup, *blocks] if setup else blocks)
        return Draft(_joined([*self._imports(code), [code]]) + "\n", self.arrays.stored, self.notes())

    def _imports(self, code: str) -> list[Block]:
        wanted = self.framework.environment() | self.settings.variables
        environment = [f"os.environ[{k!r}] = {v!r}" for k, v in wanted.items()]
        words = set(re.findall(r"(?<![\w.])\w+", "\n".join([code, *environment])))
        standard = [f"import {name}" for name in _STANDARD_MODULES if name in words]
        if self.arrays.stored:
            standard.append("from pathlib import Path")
        if "Any" in words:
            standard.append("from typing import Any")
        libraries = ["import numpy as np"] if "np" in words else []
        libraries.append(f"import {self.framework.module}")
        if constants := [name for name in ("inf", "nan") if name in words]:
            libraries.append(f"from numpy import {', '.join(constants)}")
        return [block for block in (standard, environment, libraries) if block]

    def body(self) -> list[Block]:
        failing, baseline = self._sides()
        if failing.arguments == "call" and baseline is None:
            return self._in_a_row(failing)
        run = self.one_run()
        ending = [*failing.setup, f"run({failing.arguments})"]
        if self.check:
            run.append(f"return {self.check.observed(baseline is not None)}")
            if baseline:
                ending = [*baseline.setup, f"expected = run({baseline.arguments})  # {baseline.runner}"]
            else:
                ending = [f"expected = {self.check.stored(self.expects_the_subject)}"]
            ending += self.compared(failing, self.check.assertion())
        definition = [f"def run({self.run_parameters}):", *indented(run)]
        return [*self.definitions(), self.call_definition(), definition, ending]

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
            definition, call = [], self._printer.lone_call(self.writable, by_argument=True)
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
    def _printer(self) -> CallPrinter:
        return CallPrinter(self.case, self.variables, self.leaves, Paddle(self.settings.device).argument)

    @cached_property
    def _first_gradients(self) -> FirstGradients:
        return FirstGradients(self.case, self.variables, self.leaves, self.framework)

    def variable(self, name: str) -> str:
        """For an input by its name, or an output by its path."""
        if gradient := self._first_gradients.variable(name):
            return gradient
        slots = {slot.name: slot for slot in self.variables.slots}
        is_input = name.endswith(AFTER_THE_CALL) or (name in slots and name != "out")
        return self.variables.of_input(slots[name.removesuffix(AFTER_THE_CALL)]) if is_input else name

    def call_definition(self) -> Block:
        if self.case.is_lone_call:
            body = [*self._printer.lone_call(self.writable, by_argument=not self.is_graph), "return out"]
        else:
            body = self._printer.program(self.writable, self._remarks())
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
        block = variables.layers.making(self._printer.constructor) if own else []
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
            block += [*self.upstream_definitions(), *self.backward()]
        if self.found["symptom"] == "input-changed":
            return self.leaving_unchanged(self.watched_inputs(), block)
        if self.settings.device == "gpu" and not self.check:
            block.append(self.framework.raise_device_error())
        return _expecting_an_error(block) if self.must_raise else block

    @property
    def must_raise(self) -> bool:
        if self.found["category"] == "paddle_unchecked" or self.found["profile"].startswith(INVALID):
            return True
        return self.settings.invalid and not was_survived(self.found)

    def watched_inputs(self) -> dict[str, HostTensor]:
        """By variable, those that the calls may have changed."""
        slots = [slot for slot in self.variables.slots if not self.case.is_written(slot)]
        # A call that is wrong alone names the input as its own parameter.
        named = [slot for slot in slots if slot.name == self.found.get("tensor")]
        chosen = named if named and self.case.is_lone_call else slots
        return {self.variables.of_input(slot): self.evidence.inputs.tensors[slot.index] for slot in chosen}

    def leaving_unchanged(self, tensors: dict[str, HostTensor], block: Block) -> Block:
        values = {name: self.framework.to_numpy(name, like) for name, like in tensors.items()}
        checks = [
            f"np.testing.assert_array_equal({value}, before[{index}], {f'the call changed {name}'!r})"
            for index, (name, value) in enumerate(values.items())
        ]
        return [f"before = [{', '.join(f'{value}.copy()' for value in values.values())}]", *block, *checks]

    @cached_property
    def upstream(self) -> dict[str, tuple[str, HostTensor]] | None:
        """By the path of an output, the variable and the values of its gradient."""
        if (gradients := self.evidence.upstream()) is None:
            return None
        buffers = {slot.name + AFTER_THE_CALL for slot in self.case.state if not slot.differentiable}
        gradients = {path: gradient for path, gradient in gradients.items() if path not in buffers}
        return {path: (self.variables.names.new(f"{path} grad"), t) for path, t in gradients.items()}

    def upstream_definitions(self) -> Block:
        gradients = (self.upstream or {}).values()
        return [f"{name} = {self.framework.tensor(self.arrays, name, tensor)}" for name, tensor in gradients]

    def backward(self) -> Block:
        block, function, arguments = self._backward_call()
        if self.evidence.has_pattern("twice") and self.variables.own_code:
            root = function.removesuffix(".backward")
            both = arguments if root == "paddle.autograd" else f"[{root}], [{arguments}]"
            leaves = ", ".join(map(self.variables.of_input, self.leaves))
            block.append(f"roots, gradients = {both}")
            block.append(f"paddle.grad(roots, [{leaves}], gradients, retain_graph=True, allow_unused=True)")
        elif self.evidence.has_pattern("twice"):
            block.append(f"{function}({arguments}, retain_graph=True)")
            block += self.framework.clear_gradients([*map(self.variables.of_input, self.leaves)])
        return [*block, f"{function}({arguments})"]

    def _backward_call(self) -> tuple[Block, str, str]:
        """What comes before it, its function and its arguments."""
        framework, pattern, outcome = self.framework, self.evidence.inputs.pattern, self.evidence.outcome
        of_several = f"{framework.module}.autograd.backward"
        if self.upstream is None:
            used = self.variable(pattern.name) if pattern and pattern.kind == "output" else "out"
            block = [f"roots = [t for t in {framework.flattened(used)} if {framework.wants_gradient('t')}]"]
            if any(tensor.sparse for tensor in self.evidence.inputs.tensors):
                block.append("roots = [t.to_dense() if t.is_sparse() else t for t in roots]")
            return block, of_several, f"roots, [{framework.module}.ones_like(t) for t in roots]"
        assert outcome and outcome.outputs
        block, pairs = [], []
        seen: list[object] = []
        for path, (name, gradient) in self.upstream.items():
            root, output = self.variable(path), outcome.outputs[path]
            if getattr(output, "sparse", None):
                root += ".to_dense()"
            else:
                block += self.before_backward(root, gradient)
            # Paddle takes no tensor twice, and this may be one that is returned twice.
            if any(same_results({"": output}, {"": earlier}) for earlier in seen):
                root += ".clone()"
            seen.append(output)
            pairs.append((root, name))
        # A first gradient may be a constant, from which no backward pass can start.
        if len(pairs) == 1 and not self.case.is_second_order:
            return block, f"{pairs[0][0]}.backward", pairs[0][1]
        block += [
            f"pairs = [{', '.join(f'({root}, {name})' for root, name in pairs)}]",
            f"pairs = [(t, gradient) for t, gradient in pairs if {framework.wants_gradient('t')}]",
        ]
        return block, of_several, "[t for t, _ in pairs], [gradient for _, gradient in pairs]"

    def held_to_stored(self) -> Block:
        if self.check is None:
            return []
        actual, expected = self.check.observed(False), self.check.stored(self.expects_the_subject)
        return [f"actual = {actual}", f"expected = {expected}", *self.check.assertion()]


def _expecting_an_error(block: Block) -> Block:
    return [
        "try:",
        *indented(block),
        "except Exception as error:",
        *indented(['print("Rejected:", error)']),
        "else:",
        *indented(['raise AssertionError("The input is invalid, and Paddle took it.")']),
    ]


def _joined(blocks: list[Block]) -> str:
    """With two blank lines around a definition, and one between other blocks."""
    text, follows_definition = "", False
    for block in blocks:
        is_definition = block[0].startswith(("def ", "class "))
        if text:
            text += "\n\n\n" if is_definition or follows_definition else "\n\n"
        text, follows_definition = text + "\n".join(block), is_definition
    return text
