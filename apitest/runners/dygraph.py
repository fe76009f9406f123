"""Paddle's eager mode."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import paddle

from apitest.cases.case import Case
from apitest.cases.step import Plain, Step
from apitest.cases.values import Values, items_of
from apitest.config.call import Instance, map_leaves
from apitest.config.objects import OWN, map_objects
from apitest.core.dtypes import DType
from apitest.core.errors import UsageError
from apitest.core.outcome import Fact, Failure, Outcome
from apitest.core.tensors import HostTensor, same_results
from apitest.core.threads import has_one_thread
from apitest.inputs.draw import Slot
from apitest.inputs.generate import Inputs
from apitest.runners import device_memory, new_memory, padding, paddle_objects
from apitest.runners.base import FrameworkRunner, Results
from apitest.runners.paddle_tensors import dtype_of, from_paddle, gradient_for, paddle_literal, to_paddle
from apitest.runners.precision import FULL_PRECISION
from apitest.specs.toolkit import Violation

_NO_KERNEL = re.compile(
    r"The kernel (?:with key .* )?`?\w+`? is not registered"
    r"|is not a Paddle API|not compiled with|only supports? (?:on )?(?:GPU|CUDA)|not supported (?:on|in) CPU"
    r"|not support CPU (?:backward )?kernel|not support \w+ for cpu kernel|NOT supported quant int8"
    r"|kernel of \(\w+\) for input tensors is unimplemented|eager\.ops(?:\.legacy)?' has no attribute"
    r"|data type of input (?:Variable )?must be|does not have '\S+' op registered"
    r"|no kernels which are registered|is unimplemented in CPU"
    r"|The Op \w+ doesn't have any grad op|op '\S+_grad' has no grad op"
    r"|(?:grad grad|double_grad) only support"
    # A method that a distribution or a transform leaves out.
    r"|^NotImplementedError:(?:$| Neither _forward_log_det| forward_log_det_jacobian can't)"
    # What GPU-only APIs trip over first in a CPU build.
    r"|arch only support|Flag FLAGS_cudnn\w+ cannot get its value|flash_attn_version is \d, conflicts",
    re.IGNORECASE,
)
_OVERWRITTEN = "used in gradient computation has been modified by an inplace operation"
_CPP_TRACE = re.compile(r"-{20,}\s+C\+\+ Traceback.*?Error Message Summary:\s+-{10,}\s+", re.DOTALL)


class DygraphRunner(FrameworkRunner):
    name = "dygraph"
    is_eager = True
    """Whether its kernels run on the calling thread."""
    _by_argument = _has_own_code = False

    def __init__(self, device: str = "cpu", amp: bool = False) -> None:
        self.device, self.amp = device, amp
        for name, value in FULL_PRECISION.get(device, {}).items():
            os.environ.setdefault(name, value)
        try:
            self.place = paddle.set_device(device)
        except (ValueError, RuntimeError, OSError) as error:
            raise UsageError(f"Paddle cannot use the device {device!r}: {error}") from error
        if device != "cpu":
            # A kernel that the device lacks must raise. By default Paddle silently runs the CPU's.
            paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
        if device == "cpu" and has_one_thread():
            # This loads the BLAS library now, and so spares every forked worker the wait.
            paddle.base.core.set_num_threads(1)

    def run(self, case: Case, inputs: Inputs) -> Outcome:
        if self.device == "gpu":
            device_memory.release("torch")
        with self.watching_memory(case.largest_input):
            outcome = super().run(case, inputs)
        if self.is_eager and padding.took_an_exception():
            outcome = super().run(case, inputs)
        if (failure := outcome.failure) and _OVERWRITTEN in failure.message and case.overwrites_midway:
            # By design, backward refuses a tensor that the program overwrote after it was saved.
            failure.kind = "unsupported"
        if self.amp and self.device == "cpu" and (failure := outcome.failure) and case.mixes_floats:
            message = f"Paddle has no autocast on a CPU, and the call mixes dtypes: {failure.message}"
            outcome.failure = (
                Failure(failure.stage, "unsupported", message) if failure.kind == "error" else failure
            )
        return outcome

    @contextmanager
    def watching_memory(self, largest_input: int) -> Iterator[None]:
        """So that an unwritten or overrun tensor on the CPU shows."""
        on_cpu = self.device == "cpu"
        new_memory.fill_the_heap(on_cpu)
        is_padded = on_cpu and self.is_eager and padding.start(largest_input)
        try:
            yield
        finally:
            if is_padded:
                padding.stop()
            new_memory.fill_the_heap(False)

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, paddle.Tensor)

    def upload(self, tensor: HostTensor, slot: Slot, needs_gradient: bool) -> Any:
        place = paddle_literal(slot.spec.place, self.place) if slot.spec.place else self.place
        return to_paddle(tensor, place, needs_gradient)

    def download(self, tensor: Any) -> HostTensor:
        return from_paddle(tensor)

    def dtype_of(self, tensor: Any) -> DType:
        return dtype_of(tensor)

    def cast(self, tensor: Any, dtype: DType) -> Any:
        return tensor.cast(dtype.name)

    def constant(self, tensor: HostTensor) -> Any:
        return to_paddle(tensor, self.place)

    def forward(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        if case.may_draw:
            self.seed(inputs)
        self._by_argument = case.is_lone_call
        self._has_own_code = inputs.pattern is not None and case.has_own_code
        with self.autocast():
            results = self.execute(case, inputs, tensors, outcome)
        self.raise_pending_device_error()
        if case.resized_from and any(
            min(out.shape, default=0) < 0 for out in filter(self.is_tensor, results.values())
        ):
            # Paddle lets an image by that we made too small for its window. To read the result would crash.
            raise ValueError("a result has a negative size")
        if case.may_draw:
            outcome.generator = paddle.get_rng_state()
        return results

    def seed(self, inputs: Inputs) -> None:
        paddle.seed(inputs.seed)
        if inputs.generator is not None:
            paddle.set_rng_state(inputs.generator)

    def autocast(self) -> AbstractContextManager[Any]:
        return paddle.amp.auto_cast() if self.amp else nullcontext()

    def execute(self, case: Case, inputs: Inputs, tensors: list[Any], outcome: Outcome) -> Results:
        return self.compute(case, inputs, self.writable(case, tensors))

    def writable(self, case: Case, tensors: list[Any]) -> list[Any]:
        """Paddle refuses to overwrite a leaf that needs a gradient."""
        if not case.written:
            return tensors
        return [
            tensor.clone()
            if case.is_written(slot) and slot not in case.state and not tensor.stop_gradient
            else tensor
            for slot, tensor in zip(case.slots, tensors)
        ]

    def apply(self, step: Step, tensors: list[Any], values: Values) -> Any:
        returned = self.call(step, tensors, values)
        if padding.is_active():
            for _, result in items_of(returned):
                if self.is_tensor(result) and result.is_dense():
                    padding.check(result.data_ptr())
        if self._by_argument and (step.target or step.arguments.get("out") is not None):
            self._require_returned_as_written(step, tensors, returned)
        # The argument, not the return value, is what the caller of a lone in-place API goes on to use.
        if step.target and (self._by_argument or not self.is_tensor(returned)):
            return self.read(values, step.operands[step.target.index])
        return returned

    def _require_returned_as_written(self, step: Step, tensors: list[Any], returned: Any) -> None:
        """A caller may use either what the call returns or the argument that it wrote."""
        written = [slot for slot in step.slots if slot is step.target or slot.param == "out"]
        results = [(path, item) for path, item in items_of(returned) if self.is_tensor(item)]
        for slot, (path, result) in zip(written, results):
            argument = tensors[slot.index]
            if result is argument:
                continue
            if not same_results({"": self.download(result)}, {"": self.download(argument)}):
                message = f"the call returned other values than it left in {slot.name}"
                raise Violation(message, Fact("written", slot.name, list(path)))
            if slot.param != "out" and result.stop_gradient and not argument.stop_gradient:
                message = f"the call returned a tensor that has no gradient, though {slot.name} has"
                raise Violation(message, Fact("tracked", slot.name, list(path)))

    def call(self, step: Step, tensors: list[Any], values: Values) -> Any:
        def argument(leaf: Any) -> Any:
            kind = type(leaf)
            if kind is Slot:
                return tensors[leaf.index]
            return self.read(values, leaf.ref) if kind is Plain else paddle_literal(leaf, self.place)

        args, kwargs = map_leaves(argument, step.call.args), map_leaves(argument, step.call.kwargs)
        if step.receiver and step.receiver.made.is_layer:
            return self._call_layer(step, args, kwargs, values)
        if step.has_objects:
            args, kwargs = map_objects(paddle_objects.build, (args, kwargs))
        return self._invoke(step, args, kwargs)

    def _invoke(self, step: Step, args: Any, kwargs: dict[str, Any]) -> Any:
        function = self.function(step)
        return step.spec.invoke(function, *args, **kwargs) if step.spec.invoke else function(*args, **kwargs)

    def _call_layer(self, step: Step, args: Any, kwargs: dict[str, Any], values: Values) -> Any:
        instance, *rest = args
        own = {name: kwargs.pop(OWN + name) for name in instance.made.own or ()}
        layer = self.layer_for(instance)
        layer.hold(own)
        rest, kwargs = map_objects(paddle_objects.build, (rest, kwargs))
        with paddle_objects.default_dtype(instance.made.default_dtype if own else None):
            result = self._invoke(step, (layer.layer, *rest), kwargs)
        for name, tensor in layer.replaced(own).items():
            values.put(step.operands[step.passed[OWN + name].index], tensor)
        return result

    def layer_for(self, instance: Instance) -> paddle_objects.Layer:
        return instance.made.layer or paddle_objects.Layer(instance)

    def function(self, step: Step) -> Any:
        if step.api.function is None:
            raise LookupError(f"{step.api.name} is not a Paddle API; use --mode kernel")
        return step.api.function

    def backward(
        self, outputs: list[tuple[Any, HostTensor]], leaves: list[Any], keep_graph: bool = False
    ) -> list[Any]:
        roots, gradients, seen = [], [], set()
        for output, gradient in outputs:
            if output.stop_gradient:
                continue
            # Paddle takes no tensor twice, though an API may return one twice.
            roots.append(output.clone() if id(output) in seen else output)
            seen.add(id(output))
            gradients.append(self.upstream_for(output, gradient))
        if roots and keep_graph and self._has_own_code:
            # After `backward`, Paddle 3.3.1 crashes in a second pass through any PyLayer, even a right one.
            paddle.grad(roots, leaves, gradients, retain_graph=True, allow_unused=True)
        elif roots:
            paddle.autograd.backward(roots, gradients, retain_graph=keep_graph)
            self.raise_pending_device_error()
        return [leaf.grad for leaf in leaves]

    def forget_gradients(self, leaves: list[Any]) -> None:
        for leaf in leaves:
            leaf.clear_gradient(False)

    def gradients_with_graph(self, outputs: list[Any], upstream: list[Any], leaves: list[Any]) -> list[Any]:
        gradients: list[Any] = [None] * len(leaves)
        if outputs:
            # Paddle takes no tensor twice, though an API may return one twice.
            roots = [
                paddle.assign(output) if any(output is earlier for earlier in outputs[:number]) else output
                for number, output in enumerate(outputs)
            ]
            gradients = paddle.grad(roots, leaves, upstream, create_graph=True, allow_unused=True)
            self.raise_pending_device_error()
        if len(leaves) > 1:
            # Two leaves may get the very same tensor, which `backward` would refuse.
            gradients = [None if found is None else paddle.assign(found) for found in gradients]
        return [paddle.zeros_like(leaf) if found is None else found for leaf, found in zip(leaves, gradients)]

    def upstream_for(self, output: Any, gradient: HostTensor) -> Any:
        return gradient_for(output, gradient)

    def raise_pending_device_error(self) -> None:
        if self.device == "gpu":
            paddle.base.core.eager._for_test_check_cuda_error()

    def failure(self, stage: str, error: Exception) -> Failure:
        # A gradient that is made of other ops turns gradients off, and leaves them so if one of those raises.
        paddle.set_grad_enabled(True)
        return super().failure(stage, error)

    def error_text(self, error: Exception) -> str:
        text = super().error_text(error)
        try:
            # cuBLAS and cuDNN report a faulted kernel in words of their own, like any other error.
            self.raise_pending_device_error()
        except Exception as pending:
            if str(pending) not in text:
                text += f"\nThe device then reported: {pending}"
        return _CPP_TRACE.sub("", text)

    def is_unsupported(self, message: str) -> bool:
        return bool(_NO_KERNEL.search(message))
