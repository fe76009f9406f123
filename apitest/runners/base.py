"""The runner interface, and the steps that every framework goes through."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol

from apitest.cases.case import Case
from apitest.cases.step import Step
from apitest.cases.values import Values, map_items
from apitest.config.call import map_leaves
from apitest.config.program import Ref
from apitest.core.dtypes import DTYPES, DType, widest
from apitest.core.outcome import GRADIENT_SUFFIX, Failure, Outcome, flatten
from apitest.core.pattern import TWICE, Pattern
from apitest.core.roles import PADDLE, Progress, Role
from apitest.core.tensors import CHUNK, HostTensor, same_bits, same_results
from apitest.core.tracebacks import paddle_function_of
from apitest.core.verdict import INVALID
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners import new_memory
from apitest.runners.padding import Overrun
from apitest.specs.toolkit import NoReference, Violation

AFTER_THE_CALL = " after the call"
OPERAND = "operand"
"""In `Outcome.choices`, what the names of a call's operands start with."""
Results = dict[Any, Any]
"""Tensors and other outputs by path. A key (call, path) is an entry of `Outcome.choices`."""
_OUT_OF_MEMORY = re.compile(
    r"out of memory|ResourceExhausted|bad_alloc|\bcu\w+_alloc(?:ation)?_failed|can't allocate memory"
    r"|MemoryError|Fail to alloc memory",
    re.IGNORECASE,
)
_POISONED_DEVICE = re.compile(
    r"CUDA error|memory corruption|illegal memory access|invalid configuration argument"
    r"|invalid resource handle|Triton Error \[CUDA\]",
    re.IGNORECASE,
)
# In a kernel, PADDLE_ENFORCE prints its message and traps, which is error 719. A plain assert is 710.
_DEVICE_ASSERT = re.compile(r"CUDA error\((?:710|719)\)|device-side assert")
_LONGEST_MESSAGE = 1500
_progress = lru_cache(maxsize=1024)(Progress)


def is_device_assert(failure: Failure) -> bool:
    return failure.kind == "cuda" and bool(_DEVICE_ASSERT.search(failure.message))


class Runner(Protocol):
    name: str

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        """Never raises: what goes wrong is the outcome's `failure`."""


class FrameworkRunner(ABC):
    """Forward, backward and a look at the inputs, in terms of one framework's tensors."""

    name: str
    role: Role = "subject"
    blame = PADDLE
    makes_choices = True
    """Whether a call that has many right answers picks its own. A reference follows the subject's."""
    differentiates_in_forward = False
    """Whether at second order `forward` calls `first_gradients` itself, as a part of a graph."""
    _statement: str | None = None

    @abstractmethod
    def is_tensor(self, value: Any) -> bool: ...

    @abstractmethod
    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any: ...

    @abstractmethod
    def download(self, tensor: Any) -> HostTensor: ...

    @abstractmethod
    def dtype_of(self, tensor: Any) -> DType: ...

    @abstractmethod
    def cast(self, tensor: Any, dtype: DType) -> Any: ...

    @abstractmethod
    def constant(self, tensor: HostTensor) -> Any:
        """A tensor that is no input."""

    @abstractmethod
    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        """Makes one call on its operands, and leaves in `values` whatever that overwrites."""

    @abstractmethod
    def backward(
        self, outputs: list[tuple[Any, HostTensor]], leaves: list[Any], keep_graph: bool = False
    ) -> list[Any]:
        """Each leaf's gradient or None, given pairs of an output and the gradient that flows into it.

        With `keep_graph`, a second pass follows, after `forget_gradients`.
        """

    def forget_gradients(self, leaves: list[Any]) -> None:  # noqa: B027
        """For a framework that would add the next pass's gradients to those of the last."""

    @abstractmethod
    def gradients_with_graph(self, outputs: list[Any], upstream: list[Any], leaves: list[Any]) -> list[Any]:
        """Each leaf's gradient, such that it can be differentiated again. Zeros where there is none."""

    def is_unsupported(self, message: str) -> bool:
        return False

    def tries(self, pattern: Pattern, may_compile: bool) -> bool:
        """Whether to put the runner through a gradient pattern."""
        return True

    def progress(self, stage: str, statement: str = "") -> Progress:
        return _progress(stage, self.blame.crashed, statement, runner=self.name)

    def end_case(self) -> None:  # noqa: B027
        """Frees what it keeps from one run of a case to the next."""

    def error_text(self, error: Exception) -> str:
        return f"{type(error).__name__}: {error}"

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        outcome = Outcome(self.name, role=self.role, blame=self.blame)
        self._statement = None
        if case.is_second_order and inputs.upstream is None:
            # Its results are gradients, so the inputs must want them even if no backward pass follows.
            inputs = replace(inputs, upstream=lambda outputs: {})
        case.report(self.progress(stage := f"{self.name} forward"))
        try:
            leaves, tensors = [], []
            for tensor, slot in zip(inputs.tensors, case.slots):
                if needs_gradient := inputs.wants_gradient(slot):
                    leaves.append(slot)
                tensors.append(self.upload(tensor, slot, needs_gradient))
            results = self.forward(case, inputs, tensors, outcome)
            if case.is_second_order and not self.differentiates_in_forward:
                case.report(self.progress(stage := f"{self.name} backward"))
                results = self.first_gradients(case, inputs, tensors, results)
            if inputs.profile.startswith(INVALID):
                # The value was taken. Whether the damage goes on to kill the process is chance.
                case.report(self.progress(stage)._replace(crashed="paddle_unchecked"))
            outputs = {}
            for path, result in results.items():
                output = self.download(result) if self.is_tensor(result) else result
                if type(path) is str:
                    outputs[path] = output
                else:
                    outcome.choices.setdefault(path[0], {})[path[1]] = output
            outcome.outputs = outputs
            if leaves:
                case.report(self.progress(stage := f"{self.name} backward"))
                flowing = [
                    (results[path], gradient)
                    for path, gradient in inputs.flowing(outputs).items()
                    if self.is_tensor(results[path])
                ]
                wanting, first = [tensors[slot.index] for slot in leaves], None
                if inputs.repeats_backward:
                    first = self._downloaded(leaves, self.backward(flowing, wanting, keep_graph=True))
                    _stop_sharing_memory(first)
                    self.forget_gradients(wanting)
                    case.under(TWICE).report(self.progress(stage))
                elif inputs.pattern == TWICE:
                    self.backward(flowing, wanting, keep_graph=True)
                    self.forget_gradients(wanting)
                outcome.gradients = self._downloaded(leaves, self.backward(flowing, wanting))
                outcome.passes_agree = same_results(first, outcome.gradients)
            outcome.changed_inputs = self.changed_inputs(case, inputs, tensors)
        except Exception as error:
            outcome.failure = self.failure(stage, error)
            outcome.failure.statement = self._statement
        return outcome

    def _downloaded(self, leaves: list[Slot], gradients: list[Any]) -> dict[str, HostTensor | None]:
        return {
            slot.name: None if gradient is None else self.download(gradient)
            for slot, gradient in zip(leaves, gradients)
        }

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        return self.compute(case, inputs, tensors)

    def compute(self, case: Case, inputs: Inputs, tensors: list[Any]) -> Results:
        """Runs the steps in order."""
        values = Values(zip([ref.name for ref in case.refs], tensors))
        choices: Results = {}
        for step in case.steps:
            operands = [self.read(values, ref) for ref in step.operands]
            if case.is_lone_call:
                values[step.name] = self.apply(step, operands, values)
                continue
            self._statement = step.name
            case.report(self.progress(f"{self.name} forward", step.name))
            operands = [self._as_declared(tensor, slot) for tensor, slot in zip(operands, step.slots)]
            keeps = step.has_many_answers and self.makes_choices
            kept = {f"{OPERAND}[{at}]": self.copied(tensor) for at, tensor in enumerate(operands) if keeps}
            result = self.apply(step, operands, values)
            if keeps:
                for path, item in flatten(result, self.is_tensor).items():
                    kept[path] = self.copied(item) if self.is_tensor(item) else item
                choices |= {(step.name, path): item for path, item in kept.items()}
            values[step.name] = self._altered(step, result, inputs)
        if not case.is_lone_call:
            self._statement = None
            case.report(self.progress(f"{self.name} forward"))
        return self.results(case, values) | choices

    def first_gradients(self, case: Case, inputs: Inputs, tensors: list[Any], results: Results) -> Results:
        """The results of a case of second order, given those of its calls."""
        outputs, upstream = [], []
        for path, slot in case.upstream_slots.items():
            if self.is_tensor(output := results[path]) and self.needs_gradient(output):
                gradient, dtype = tensors[slot.index], self.dtype_of(output)
                outputs.append(output)
                upstream.append(gradient if self.dtype_of(gradient) is dtype else self.cast(gradient, dtype))
        leaves = [slot for slot in case.differentiated if inputs.wants_gradient(slot)]
        gradients = self.gradients_with_graph(outputs, upstream, [tensors[slot.index] for slot in leaves])
        if case.is_lone_call and case.step.spec.takes_got:
            choices = {(case.step.name, path): result for path, result in results.items()}
        else:
            choices = {path: result for path, result in results.items() if type(path) is not str}
        return {slot.name + GRADIENT_SUFFIX: gradient for slot, gradient in zip(leaves, gradients)} | choices

    def read(self, values: Values, ref: Ref) -> Any:
        return values.at(ref)

    def copied(self, tensor: Any) -> Any:
        """Safe from later writes, and no part of the backward pass."""
        # Paddle cannot clone an empty tensor that it left without memory.
        return tensor.detach() if 0 in tensor.shape else tensor.detach().clone()

    def needs_gradient(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def _as_declared(self, tensor: Any, slot: Slot) -> Any:
        """No gradient flows into an argument in which the API is not differentiable."""
        return tensor if slot.differentiable or not self.needs_gradient(tensor) else tensor.detach()

    def _altered(self, step: Step, result: Any, inputs: Inputs) -> Any:
        """A call's result in the precision, and with the rounding error, that the comparator asks for."""
        precision, disturb = inputs.precision, inputs.disturb
        if precision is None:
            return result

        def alter(path: tuple[int, ...], item: Any) -> Any:
            if not self.is_tensor(item):
                return item
            dtype = self.dtype_of(item)
            if dtype.eps > precision.eps:
                item = self.cast(item, widest(dtype) if precision is DTYPES["float64"] else precision)
            if inputs.rounds_between_calls and path in step.rounds_to:
                item = self.cast(self.cast(item, step.rounds_to[path]), self.dtype_of(item))
            if disturb and path in step.rounds_to and not (host := self.download(item)).sparse:
                item = item * self.constant(host.holding(disturb(host.values, step.rounds_to[path])))
            return item

        return map_items(alter, result)

    def results(self, case: Case, values: Values) -> Results:
        """What the program returned, and the new value of each input that it is meant to update."""
        returned = map_leaves(
            lambda leaf: self.read(values, leaf) if type(leaf) is Ref else leaf, case.results
        )
        results = flatten(returned, self.is_tensor)
        for slot in case.state:
            results[slot.name + AFTER_THE_CALL] = self.read(values, case.refs[slot.index])
        return results

    def changed_inputs(self, case: Case, inputs: Inputs, tensors: list[Any]) -> list[str]:
        return [
            slot.name
            for slot, before, after in zip(case.slots, inputs.tensors, tensors)
            if not case.is_written(slot) and not same_bits(self.download(after).values, before.values)
        ]

    def failure(self, stage: str, error: Exception) -> Failure:
        if isinstance(error, Overrun):
            return Failure(stage, "overrun", f"The call wrote outside its memory: {error}.")
        if isinstance(error, Violation):
            return Failure(stage, "property", str(error), fact=error.fact)
        if isinstance(error, NoReference):
            return Failure(stage, "no_reference", str(error))
        text = self.error_text(error).strip()
        message = text if len(text) <= _LONGEST_MESSAGE else f"{text[:500]} [...] {text[-1000:]}"
        if _OUT_OF_MEMORY.search(text):
            return Failure(stage, "oom", message)
        if _POISONED_DEVICE.search(text):
            return Failure(stage, "cuda", message)
        if self.is_unsupported(text):
            return Failure(stage, "unsupported", message)
        return Failure(stage, "error", message, raised_in=paddle_function_of(error))


def _stop_sharing_memory(gradients: dict[str, HostTensor | None]) -> None:
    """A large one is not copied as it is downloaded, and a second pass may write the same memory again."""
    for gradient in gradients.values():
        if gradient and gradient.values.size > CHUNK:
            with new_memory.unfilled():
                gradient.values = gradient.values.copy()
