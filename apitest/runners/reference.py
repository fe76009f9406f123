"""The declarations' torch references, run in order."""

import dis
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch

from apitest.cases.case import Case
from apitest.cases.step import Api, Overlap, Step
from apitest.cases.values import Values, map_items
from apitest.config.call import Instance, find
from apitest.config.dimensions import is_axis_keyword
from apitest.config.objects import OWN, map_objects
from apitest.core.errors import UsageError
from apitest.core.outcome import Fact, Failure, Outcome, Output
from apitest.core.roles import REFERENCE, Role
from apitest.core.tensors import HostTensor
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners import device_memory
from apitest.runners.base import OPERAND
from apitest.runners.inner_steps import ChangedSteps
from apitest.runners.torch_base import TORCH_DTYPES, TorchRunner
from apitest.specs.objects import Created, Own
from apitest.specs.signature import UNKNOWN, Signature
from apitest.specs.toolkit import Got, NoReference, is_required, nothing_required, require

NO_TORCH_KERNEL = re.compile(
    r"not implemented for '|[Ll]ow precision dtypes|Unsupported dtype|not supported? .*(?:Half|BFloat16)"
    r"|(?:got|Got|type) (?:torch\.)?(?:Half|BFloat16|float16|bfloat16)"
)
_WIDER = {
    **dict.fromkeys((torch.float16, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2), torch.float32),
    **dict.fromkeys((torch.uint16, torch.uint32), torch.int64),
}
_MISTAKES = (NameError, AttributeError, KeyError, ArithmeticError, TypeError, ImportError, StopIteration)
_REFUSALS = (ValueError, IndexError, TypeError)
"""A declaration raises RuntimeError where a call has no meaning, though no rule forbids it."""
# These say where a result goes, not what it is.
_WITHOUT_EFFECT = frozenset({"name", "device", "place", "pin_memory", "requires_grad", "out", "inplace"})


class ReferenceRunner(TorchRunner):
    name = "torch"
    role: Role = "baseline"
    blame = REFERENCE
    makes_choices = False

    def __init__(self, device: str = "cpu") -> None:
        super().__init__(device)
        if self.device.type == "cuda":
            if not torch.cuda.is_available():
                raise UsageError("this build of torch cannot use a GPU; pass --reference-device cpu")
            torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        self._judged: Outcome | None = None
        self._step: Step | None = None
        self._widen = self._is_lone_call = False
        # On a GPU torch lacks some kernels, such as those for products of integers.
        self._fallback = None if self._on_cpu else ReferenceRunner("cpu")

    def run(self, case: Case, inputs: Inputs, judged: Outcome | None = None) -> Outcome:
        """`judged` is Paddle's outcome, for the references that ask for it."""
        if not self._on_cpu:
            device_memory.release("paddle")
        outcome = self._run_here(case, inputs, judged)
        if self._fallback and outcome.failure and outcome.failure.kind == "error":
            on_cpu = self._fallback.run(case, inputs, judged)
            if not (on_cpu.failure and on_cpu.failure.kind == "error"):
                on_cpu.figures["torch_ran_on"] = "cpu"
                return on_cpu
        return outcome

    def _run_here(self, case: Case, inputs: Inputs, judged: Outcome | None) -> Outcome:
        self._judged, self._is_lone_call = judged, case.is_lone_call
        try:
            with ChangedSteps(inputs.inside_calls) if inputs.inside_calls else nullcontext():
                outcome = super().run(case, inputs)
            if outcome.failure and NO_TORCH_KERNEL.search(outcome.failure.message):
                self._widen = True
                outcome = super().run(case, inputs)
            return outcome
        finally:
            self._judged, self._widen = None, False

    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        overlaps, self._step = step.overlaps, step
        if step.storage:
            tensors = [values.at(step.storage), *tensors[1:]]
        if step.plain:
            step = step.with_plain(values.at)
        if step.mutated:
            tensors = [t.clone() if s.param in step.mutated else t for s, t in zip(step.slots, tensors)]
        if self._is_lone_call or not step.spec.takes_got:
            # At second order the outputs are gradients, and what the call itself gave is a choice.
            got = self._judged.choices.get(step.name, self._judged.outputs) if self._judged else None
            result = self._reference(step, tensors, got)
        else:
            result = self._follow_choice(step, tensors)
        for slot in step.slots:
            if step.is_written(slot):
                new = result if slot is step.target and self.is_tensor(result) else tensors[slot.index]
                self._write(values, [Overlap(step.operands[slot.index]), *overlaps.get(slot.index, ())], new)
        return result

    def _follow_choice(self, step: Step, tensors: list[Any]) -> Any:
        """Paddle chose for its own operands, which differ from these by rounding, and is judged on those."""
        choice = self._judged and self._judged.choices.get(step.name)
        if not choice:
            return self._reference(step, tensors, None)
        theirs = [output for path, output in choice.items() if path.startswith(OPERAND)]
        outputs = {path: output for path, output in choice.items() if not path.startswith(OPERAND)}
        if is_required():
            self._reference(
                step, [self.to_torch(t).clone() for t in theirs if type(t) is HostTensor], outputs
            )
        with nothing_required():
            return self._reference(step, tensors, outputs)

    def _reference(self, step: Step, tensors: list[Any], outputs: dict[str, Output] | None) -> Any:
        widened = (
            any(slot.dtype is not self.dtype_of(t) for slot, t in zip(step.slots, tensors))
            if step.spec.takes_got
            else False
        )
        narrow = {_WIDER[t.dtype]: t.dtype for t in tensors if t.dtype in _WIDER} if self._widen else {}
        given = tensors
        if narrow:
            narrow = {wide: dtype for wide, dtype in narrow.items() if all(t.dtype != wide for t in tensors)}
            given = [tensor.to(_WIDER.get(tensor.dtype, tensor.dtype)) for tensor in tensors]
        args, kwargs = self.arguments(
            step, given, self._got(outputs, widened) if step.spec.takes_got else None
        )
        assert step.spec.reference
        with nullcontext() if self._on_cpu else self.device:
            result = step.spec.reference(*args, **kwargs)
        if isinstance(step.arguments.get("out"), tuple | list) and self.is_tensor(result):
            raise RuntimeError("out has several tensors, and the call has one result")
        if given is tensors:
            return result

        def narrowed(path: Any, out: Any) -> Any:
            return out.to(narrow.get(out.dtype, out.dtype)) if self.is_tensor(out) else out

        # The caller reads updated arguments from its own list.
        tensors[:] = [
            narrowed((), new) if s.param in step.mutated else old
            for s, old, new in zip(step.slots, tensors, given)
        ]
        return map_items(narrowed, result)

    def _write(self, values: Values, overlaps: list[Overlap], new: Any) -> None:
        """References write to nothing, so each value that dygraph would see change is replaced."""
        for ref, theirs, ours in overlaps:
            if theirs is None or ours is None:
                values.put(ref, new)
                continue
            old = values.at(ref)
            positions, taken = (torch.from_numpy(index).to(self.device) for index in (theirs, ours))
            written = old.reshape(-1).index_put((positions,), new.reshape(-1)[taken].to(old.dtype))
            values.put(ref, written.reshape(old.shape))

    def failure(self, stage: str, error: Exception) -> Failure:
        failure = super().failure(stage, error)
        if failure.kind != "error" or (self._step and _is_due_to_the_line(error, self._step)):
            return failure
        if not _is_deliberate(error):
            failure.kind, failure.message = "broken", f"the reference has a mistake: {failure.message}"
        failure.rule = _rule_of(error)
        failure.is_index_error = isinstance(error, IndexError)
        return failure

    def changed_inputs(self, case: Case, inputs: Inputs, tensors: list[Any]) -> list[str]:
        if written := [slot.name for slot, tensor in zip(case.slots, tensors) if tensor._version]:
            raise RuntimeError(f"the reference wrote to its input {written[0]}")
        return []

    def arguments(self, step: Step, tensors: list[Any], got: Got = None) -> tuple[list[Any], dict[str, Any]]:
        convert = partial(self._argument, step=step) if step.has_objects else self.argument
        args, kwargs = _for_reference(step.api, step.passed, partial(convert, tensors=tensors))
        if step.spec.takes_got:
            kwargs["got"] = got
        return args, kwargs

    def _argument(self, name: str, value: Any, tensors: list[Any], step: Step) -> Any:
        """As `argument`, with the references of the objects in it."""

        def build(instance: Instance) -> Any:
            api, convert = instance.made.api, partial(self._argument, tensors=tensors, step=step)
            arguments = instance.made.arguments_of(instance)

            def make(own: Own | None = None) -> Any:
                given = {"own": own, **arguments} if instance.made.is_layer else arguments
                args, kwargs = _for_reference(api, given, convert)
                return api.spec.reference(*args, **kwargs)

            if not instance.made.is_layer:
                return make()
            # A layer inside another is made by that one, which gives it its part of the parameters.
            return self._layer(step, tensors, make) if instance is step.receiver else make

        return self.argument(name, map_objects(build, value), tensors)

    def _layer(self, step: Step, tensors: list[Any], make: Callable[[Own], Any]) -> Any:
        assert step.receiver
        owned = step.receiver.made.own
        given = {name: tensors[step.passed[OWN + name].index] for name in owned or ()}
        dtype = next((tensor.dtype for tensor in tensors if tensor.is_floating_point()), torch.float32)
        created = {
            name: Created(not one.is_buffer, None if step.receiver.dtype else TORCH_DTYPES[one.spec.dtype])
            for name, one in (owned or {}).items()
        }
        layer = make(own := Own(None if owned is None else given, step.args.training, dtype, created))
        hidden = [name for name in given if not (owned[name].is_buffer or owned[name].is_listed)]
        if hidden:
            message = f"parameters() leaves out {', '.join(hidden)}, so no optimizer trains them"
            require(False, message, Fact("listed", hidden[0], True))
        own.require_taken([name for name in given if not owned[name].is_buffer])
        return layer

    def _got(self, outputs: dict[str, Output] | None, widened: bool) -> Got:
        if outputs is None:
            return None
        got = [
            self.to_torch(output.widened() if widened else output).clone()
            if type(output) is HostTensor
            else None
            for output in outputs.values()
        ]
        return [
            out.to(_WIDER.get(out.dtype, out.dtype)) if self._widen and out is not None else out
            for out in got
        ]


def _for_reference(
    api: Api, arguments: dict[str, Any], convert: Callable[[str, Any], Any]
) -> tuple[list[Any], dict[str, Any]]:
    signature, defaults = api.spec.signature, api.signature.defaults
    if signature is None:
        raise NoReference(f"{api.name} has no reference")
    kwargs = {}
    for name, value in arguments.items():
        if name.startswith(OWN):
            continue
        if name in signature.names or (signature.takes_any_keyword and name not in _WITHOUT_EFFECT):
            kwargs[name] = convert(name, value)
        elif name in _WITHOUT_EFFECT or (name in defaults and value == defaults[name]):
            continue
        elif name in api.signature.names or api.signature.takes_any_keyword:
            raise NoReference(f"the call sets {name}, which the reference of {api.name} ignores")
        else:
            raise TypeError(f"{api.name} has no parameter {name}")
    if signature.rest is None:
        return [], kwargs
    leading = [
        kwargs.pop(name) if name in kwargs else signature.defaults[name] for name in signature.positional
    ]
    return [*leading, *kwargs.pop(signature.rest, ())], kwargs


def _is_due_to_the_line(error: Exception, step: Step) -> bool:
    """Whether an error that looks like a mistake of the reference comes from an invalid argument."""
    if isinstance(error, ZeroDivisionError):
        return _is_given_zero(step)
    return not _is_deliberate(error) and _lacks_a_tensor(step)


def _lacks_a_tensor(step: Step) -> bool:
    """As in `paddle.abs(3)`. An optional tensor may be None."""
    # The call may have been bound to the reference's signature, which does not have Paddle's hints.
    signature = (step.api.function and Signature.of(step.api.function)) or UNKNOWN
    return any(
        not (list(find(Slot, value)) or (name in signature.defaults and value is None))
        for name, value in step.passed.items()
        if name in signature.tensors
    )


def _is_given_zero(step: Step) -> bool:
    """As with `groups=0`."""
    defaults = step.api.signature.defaults
    return any(
        0 in find(int, value) and not is_axis_keyword(name) and value != defaults.get(name)
        for name, value in step.arguments.items()
    )


def _origin(error: Exception) -> tuple[str, str]:
    """The module and the instruction that raised it."""
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    if frame is None:
        return "", ""
    module = frame.tb_frame.f_globals.get("__name__", "")
    return module, dis.opname[frame.tb_frame.f_code.co_code[frame.tb_lasti]]


def _rule_of(error: Exception) -> str | None:
    """The rule of Paddle's docs for which a declaration, built in or from a plugin, raised it."""
    module, instruction = _origin(error)
    is_library = module.partition(".")[0] in ("torch", "numpy", "scipy", "apitest", *sys.stdlib_module_names)
    is_declaration = module.startswith("apitest.specs.") or not is_library
    if not (is_declaration and isinstance(error, _REFUSALS)):
        return None
    if instruction == "FOR_ITER" and isinstance(error, ValueError):  # From zip(strict=True).
        return "lists or shapes that go together differ in length"
    return str(error) if instruction == "RAISE_VARARGS" else None


def _is_deliberate(error: Exception) -> bool:
    """Whether the reference, or torch, refused the call. Only that can make an error of Paddle's right."""
    if not isinstance(error, _MISTAKES):
        return True
    instruction = _origin(error)[1]
    # A TypeError from a call says that an argument does not fit.
    return instruction == "RAISE_VARARGS" or (isinstance(error, TypeError) and "CALL" in instruction)
