"""Deliberately wrong kernels, each of which must be caught, and for the right reason."""

import logging

import pytest
import torch
import triton
import triton.language as tl
from torch import Tensor, empty

from apitest.inputs.domains import varied_scale
from apitest.kernels.testing import KernelCheckError, check_kernel

X = empty(3, 100)
QUICK = {"compiles": False, "compile_backend": "eager"}


def caught(kernel, reference, *args, **options):
    with pytest.raises(KernelCheckError) as raised:
        check_kernel(kernel, reference, args, **{"compile_backend": "aot_eager"} | options)
    verdict = raised.value.verdict
    assert verdict.category == "kernel_error", raised.value
    return "\n".join(f"{finding.symptom}: {finding.message}" for finding in verdict.findings)


def doubled(x):
    return 2 * x


def accumulated(x, total):
    total += x


def rms_norm(x, weight, eps=1e-6):
    return x * (x.square().mean(-1, keepdim=True) + eps).rsqrt() * weight


@triton.jit
def _double(x, out, loaded, stored, ADD: tl.constexpr):
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    values = tl.load(x + at, at < loaded, 1.0)
    tl.store(out + at, values + (tl.load(out + at, at < stored) if ADD else values), at < stored)


def triton_double(x, surplus=0):
    out = torch.empty_like(x)
    _double[(3,)](x, out, x.numel(), x.numel() + surplus, False)
    return out


def with_backward(forward, backward):
    class Function(torch.autograd.Function):
        @staticmethod
        def forward(ctx, *args):
            ctx.save_for_backward(*args)
            return forward(*args)

        @staticmethod
        def backward(ctx, upstream):
            return backward(upstream, *ctx.saved_tensors)

    return Function.apply


def test_the_triton_kernel_passes_when_it_is_right():
    verdict = check_kernel(
        triton_double, doubled, (X,), backward=False, compiles=False, compile_backend="eager"
    )
    assert verdict.figures["checks"] == ["eager"]
    assert verdict.figures["ran_on"] == "interpreter"


def test_zeros():
    assert "300 of 300 elements differ" in caught(lambda x: x * 0, doubled, X)


def test_unwritten_tail():
    found = caught(lambda x: triton_double(x, -4), doubled, X, backward=False)
    assert "4 of 300 elements differ (1.3%); 4 are NaN" in found


def test_write_beyond_an_output():
    found = caught(lambda x: triton_double(x, 5), doubled, X, backward=False)
    assert "outside a tensor of shape [3, 100] that it made: 5 elements, at offsets 300 to 304" in found


def test_write_beyond_the_output_of_a_custom_op():
    @torch.library.custom_op("wrong::overrun", mutates_args=())
    def overrun(x: Tensor) -> Tensor:
        return triton_double(x, 1)

    assert "out-of-bounds" in caught(overrun, doubled, X, backward=False)


def test_accumulation_beyond_a_buffer():
    def add(x, total):
        _double[(3,)](x, total, x.numel(), x.numel() + 1, True)

    assert "wrote outside total" in caught(add, accumulated, X, X, mutates=("total",), backward=False)


def test_strides_ignored():
    def double(x):
        out = x.new_empty(x.shape)
        _double[(3,)](x, out, x.numel(), x.numel(), False)
        return out

    assert "are NaN on one side" in caught(double, doubled, empty(3, 200)[:, ::2], backward=False)


def test_float16_accumulation():
    def column_sums(x):
        total = torch.zeros_like(x[0])
        for row in x:
            total = total + row
        return total

    found = caught(column_sums, lambda x: x.sum(0), empty(1024, 16).half(), backward=False)
    assert found.startswith("value: out (float16 [16])")


def test_float16_rows_that_are_added_before_they_are_widened():
    def add_rows(x, total):
        total += x.sum(0)

    def widen_first(x, total):
        total += x.sum(0, dtype=total.dtype)

    args, options = (empty(64, 16).half(), empty(16)), {"mutates": ("total",), "backward": False, **QUICK}
    check_kernel(widen_first, add_rows, args, **options)
    check_kernel(add_rows, add_rows, args, rounds_midway=True, **options)
    assert "only half precision's digits" in caught(add_rows, add_rows, *args, **options)


def test_missing_epsilon():
    found = caught(lambda x, weight: rms_norm(x, weight, 0), rms_norm, X, empty(100), x=varied_scale)
    assert found.startswith("value: out")


def test_an_error_that_the_reference_shares_in_float32():
    def variance(x):
        return (x + 3000).square().mean(-1) - (x + 3000).mean(-1).square()

    assert caught(variance, variance, X, backward=False).startswith("value: out")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_wrong_weight_gradient(dtype):
    # The last row is left out.
    scale = with_backward(torch.mul, lambda dy, x, w: (dy * w, (dy * x)[:-1].sum(0)))
    found = caught(scale, lambda x, w: x * w, empty(40, 50, dtype=dtype), empty(50, dtype=dtype))
    assert found.startswith("value: gradient of w ")
    assert "gradient of x" not in found


def test_a_module_parameter_with_no_gradient():
    class Linear(torch.nn.Linear):
        def forward(self, x):
            return torch.nn.functional.linear(x, self.weight, self.bias.detach())

    ours, theirs = (torch.nn.Sequential(kind(100, 4)) for kind in (Linear, torch.nn.Linear))
    assert caught(ours, theirs, X).startswith("missing: gradient of _0_bias")


def test_backward_that_takes_its_upstream_to_be_contiguous():
    double = with_backward(doubled, lambda dy, x: 2 * dy.as_strided(x.shape, x.stride()))
    assert "with new, unaligned tensors: gradient of x" in caught(double, doubled, X)


def test_backward_that_scales_its_saved_tensor_in_place():
    class Square(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x.clone())
            return x * x

        @staticmethod
        def backward(ctx, dy):
            # Like a Triton kernel, `data` does not tell autograd of the write.
            return dy * ctx.saved_tensors[0].data.mul_(2)

    found = caught(Square.apply, lambda x: x * x, X)
    assert found.startswith("value: in a second backward pass through a kept graph: gradient of x")


class Product(torch.autograd.Function):
    """Gives x * w and x + w. `fault` names the one thing that it gets wrong."""

    @staticmethod
    def forward(ctx, x, w, fault):
        ctx.save_for_backward(x, w)
        ctx.fault, is_plain_call = fault, not (any(ctx.needs_input_grad) or x.is_inference())
        ctx.set_materialize_grads(fault != "unused")
        return x * w, x - w if fault == "inference" and is_plain_call else x + w

    @staticmethod
    def backward(ctx, product, total):
        x, w = ctx.saved_tensors
        if ctx.fault == "overrun" and not ctx.needs_input_grad[0]:
            triton_double(x, 1)
        if ctx.fault == "frozen" and not ctx.needs_input_grad[0]:
            return None, product * x, None
        return product * w + total, product * x + total, None


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("frozen", "value: when only w wants a gradient: gradient of w"),
        ("overrun", "out-of-bounds: when only w wants a gradient"),
        ("unused", "error: when only out[0] is used: TypeError"),
        ("inference", "when no input wants a gradient: out[1]"),
    ],
)
def test_wrong_under_a_gradient_pattern(fault, expected):
    assert expected in caught(lambda x, w: Product.apply(x, w, fault), lambda x, w: (x * w, x + w), X, X)


def test_a_sound_function_passes_every_gradient_pattern():
    verdict = check_kernel(lambda x, w: Product.apply(x, w, ""), lambda x, w: (x * w, x + w), (X, X), **QUICK)
    patterns = {"no-gradient", "input x", "input w", "output out[0]", "output out[1]", "twice"}
    assert set(verdict.evidence.patterns) == patterns


def test_a_compiled_kernel_gets_the_patterns_with_all_values():
    @torch._dynamo.register_backend
    def wrong_when_frozen(graph, example_inputs):
        is_frozen = len({tensor.requires_grad for tensor in example_inputs}) > 1
        return (lambda x, w: (2 * x * w,)) if is_frozen else graph.forward

    def product(x, w):
        return x * w

    found = caught(product, product, X, X, compile_backend="wrong_when_frozen", values="all")
    assert "compiled by wrong_when_frozen, when only x wants a gradient" in found


def test_a_bare_triton_launch_is_checked_eagerly_and_not_compiled():
    double = with_backward(triton_double, lambda dy, x: triton_double(dy.contiguous()))
    figures = check_kernel(double, doubled, (X,), compile_backend="eager").figures
    assert figures["checks"] == ["eager"]
    assert "only on a GPU" in figures["not_compiled"]


def test_an_overflow_counts_only_if_the_reference_avoids_it_in_float32():
    def norm(x):
        return x.square().sum(-1).sqrt()

    def scaled_norm(x):
        scale = x.abs().amax(-1, keepdim=True).clamp(1e-37, 1e37)
        return norm(x / scale) * scale[:, 0]

    options = {"values": "all", "backward": False, **QUICK}
    assert check_kernel(norm, norm, (X,), **options).figures["edge_profiles_unjudged"] == ["huge", "tiny"]
    assert "with the huge profile" in caught(norm, scaled_norm, X, **options)
    # Half-precision kernels are meant to compute in float32.
    assert "with the huge profile" in caught(
        lambda x: rms_norm(x, 1), lambda x: rms_norm(x, 1), X.half(), **options
    )


def test_a_failure_is_not_buried_in_the_compilers_log(monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("torch.__trace"), "handlers", [caplog.handler])
    caught(lambda x: 3 * x, doubled, X)
    assert caplog.records == []


def test_overwritten_input():
    assert "the kernel changed x" in caught(lambda x: x.mul_(2).clone(), doubled, X, backward=False)


def test_overwritten_upstream_gradient():
    double = with_backward(doubled, lambda dy, x: dy.mul_(2))
    assert "changed the gradient that it was given" in caught(double, doubled, X)


@pytest.mark.parametrize("key", [Tensor.size, Tensor.data_ptr, id])
def test_cached_result(key):
    cache = {}
    found = caught(lambda x: cache.setdefault(key(x), 2 * x).clone(), doubled, X, backward=False)
    assert "with inputs refilled in place: out" in found


def test_reused_output_buffer():
    out = torch.empty_like(X)
    assert "result-reused" in caught(lambda x: torch.mul(x, 2, out=out), doubled, X, backward=False)


def test_remembered_buffer():
    buffers = {}
    found = caught(
        lambda x, total: accumulated(x, buffers.setdefault("total", total)),
        *(accumulated, X, X),
        mutates=("total",),
        backward=False,
    )
    assert "wrote to the total of an earlier call" in found


def test_assignment_in_place_of_accumulation():
    def assign(x, total):
        total.copy_(x)

    assert "total after the call" in caught(assign, accumulated, X, X, mutates=("total",), backward=False)


def test_accumulation_on_the_first_call_only():
    done = set()

    def add_once(x, total):
        if total.data_ptr() not in done:
            accumulated(x, total)
        done.add(total.data_ptr())

    assert "on a repeated call" in caught(add_once, accumulated, X, X, mutates=("total",), backward=False)


def test_replaced_buffer():
    def rebind(x, total):
        total.data = total + x

    assert "layout: " in caught(rebind, accumulated, X, X, mutates=("total",), backward=False)


def test_mutation_that_the_op_does_not_declare():
    @torch.library.custom_op("wrong::undeclared", mutates_args=())
    def add(x: Tensor, total: Tensor) -> None:
        total += x

    found = caught(add, accumulated, X, X, mutates=("total",), backward=False)
    assert "wrong::undeclared fails opcheck's test_schema" in found


def test_fake_implementation_that_is_wrong_or_checks_nothing():
    @torch.library.custom_op("wrong::fake", mutates_args=())
    def double(x: Tensor) -> Tensor:
        if x.dim() != 2:
            raise ValueError("x must be a matrix")
        return 2 * x

    double.register_fake(lambda x: torch.empty_like(x, dtype=torch.float64))
    assert "test_faketensor" in caught(double, doubled, X, backward=False)
    invalid = {"a vector": lambda a: {"x": a.x[0]}, "one row": lambda a: {"x": a.x[:1]}}
    assert caught(double, doubled, X, backward=False, invalid=invalid).splitlines() == [
        "not-rejected: given a vector, as fake tensors, the kernel raised nothing",
        "not-rejected: given one row, the kernel raised nothing",
    ]


def test_wrong_under_inference_mode():
    found = caught(lambda x: x * (3 if torch.is_inference_mode_enabled() else 2), doubled, X)
    assert "under inference_mode: out" in found


def test_graph_break():
    found = caught(lambda x: 2 * x if x.abs().sum() > 0 else x, doubled, X)
    assert "error: compiled by aot_eager, on the first call" in found


def test_backends_that_miscompile():
    @torch._dynamo.register_backend
    def triples(graph, example_inputs):
        return lambda x: (3 * x,)

    @torch._dynamo.register_backend
    def drops_negations(graph, example_inputs):
        for node in list(graph.graph.nodes)[:2]:
            if "neg" in node.name:
                node.replace_all_uses_with(node.args[0])
        graph.recompile()
        return graph.forward

    assert "compiled by triples, on the first call: out" in caught(
        doubled, doubled, X, compile_backend="triples"
    )
    assert "in a larger function" in caught(doubled, doubled, X, compile_backend="drops_negations")


def test_wrong_on_edge_values_only():
    def softmax(x):
        return x.exp() / x.exp().sum(-1, keepdim=True)

    assert "with the near_100 profile" in caught(
        softmax, lambda x: x.softmax(-1), X, values="all", compiles=False
    )


def test_one_rounding_is_too_much_for_an_exact_kernel():
    def third(x):
        return x * (1 / 3)

    check_kernel(third, lambda x: x / 3, (X,), compiles=False, compile_backend="eager")
    assert caught(third, lambda x: x / 3, X, exact=True).startswith("value: out")
