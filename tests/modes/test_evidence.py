"""A pass follows from what was compared."""

from dataclasses import replace

import numpy as np
import paddle
import pytest

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.registry import SPECS, load_specs
from tests.support import check, symptoms

X = 'Tensor([3, 4],"float32")'
SIN, ABS, ADD_ = paddle.sin, paddle.abs, paddle.Tensor.add_


def with_reference(monkeypatch, reference, **options):
    load_specs()
    monkeypatch.setitem(SPECS, "paddle.sin", replace(SPECS["paddle.sin"], reference=reference, **options))


def test_a_record_lists_what_was_compared():
    evidence = check(f"paddle.multiply({X}, {X})", values="all").to_record()["evidence"]
    assert (evidence["outputs"], evidence["gradients"]) == (["out"], ["x", "y"])
    assert evidence["profiles"][:2] == ["ordinary", "zeros"]
    assert evidence["patterns"] == ["no-gradient", "input x", "input y", "twice"]


def test_a_mode_that_compared_nothing_gives_no_pass(monkeypatch):
    checker = Checker(Settings("accuracy"))
    monkeypatch.setattr(checker.mode, "check", lambda case, inputs, verdict: None)
    assert symptoms(checker.check(Line(f"paddle.sin({X})", "test", 1))) == [("done", "no-evidence")]


def test_a_random_result_that_no_reference_can_judge_is_no_pass(monkeypatch):
    with_reference(monkeypatch, lambda x: x.sin(), random=True)
    assert check(f"paddle.sin({X})", "static_vs_dygraph").category == "pass"
    monkeypatch.setattr(paddle, "sin", lambda x: SIN(x) if paddle.in_dynamic_mode() else SIN(x) * 1000 + 7)
    record = check(f"paddle.sin({X})", "static_vs_dygraph").to_record()
    assert (record["category"], record["backward_compared"]) == ("inconclusive", False)


@pytest.mark.parametrize(
    ("slope", "category"),
    [
        (0, "pass"),
        (1, "pass"),
        (-0.5, "pass"),
        (1.5, "paddle_edge"),
        (1e30, "paddle_edge"),
        (np.nan, "paddle_edge"),
    ],
)
def test_a_gradient_at_a_kink_lies_between_its_two_sides(monkeypatch, slope, category):
    def faulty(x, name=None):
        copy, flowing = x * 1, []
        out = ABS(copy)
        if not x.stop_gradient:
            out.register_hook(flowing.append)
            copy.register_hook(
                lambda gradient: paddle.where(x.sign().abs() < 1, flowing[-1] * slope, gradient)
            )
        return out

    monkeypatch.setattr(paddle, "abs", faulty)
    verdict = check(f"paddle.abs({X})", values="all")
    assert verdict.category == category, verdict.findings
    assert all(finding.gradient for finding in verdict.findings)


def test_only_the_edge_profiles_that_were_compared_count(monkeypatch):
    config = f"paddle.sin({X})"
    ordinary = Checker(Settings("accuracy")).case_of(config).source.draw().tensors[0].values

    def refuses_edges(x):
        if not np.array_equal(x.detach().numpy(), ordinary):
            raise ValueError("not these")
        return x.sin()

    assert check(config, values="all").figures["edge_profiles"] > 5
    with_reference(monkeypatch, refuses_edges)
    verdict = check(config, values="all")
    assert (verdict.category, verdict.figures["edge_profiles"]) == ("inconclusive", 0)


def refuses(x):
    raise TypeError("refused")


@pytest.mark.parametrize(
    ("reference", "category"),
    [
        (refuses, "both_error"),
        (lambda x: x @ x, "both_error"),
        (lambda x: misspelt(x), "paddle_error"),  # noqa: F821
        (lambda x: x.sine(), "paddle_error"),
        (lambda x: None + 1, "paddle_error"),
    ],
)
def test_only_a_deliberate_refusal_makes_an_error_right(monkeypatch, reference, category):
    with_reference(monkeypatch, reference)
    monkeypatch.setattr(paddle, "sin", lambda x: x @ x)
    verdict = check(f"paddle.sin({X})")
    assert verdict.category == category
    assert ("broken" in [finding.symptom for finding in verdict.findings]) == (category != "both_error")


@pytest.mark.parametrize(
    "config",
    [
        "paddle.abs(3)",
        "paddle.clone(3)",
        "paddle.concat([1, 2])",
        "paddle.reshape(None, [2])",
        f"paddle.matmul(3, {X})",
        f"paddle.nn.functional.conv2d({X}, None)",
    ],
)
def test_paddle_is_right_to_refuse_what_is_not_a_tensor(config):
    assert check(config).category == "both_error"


@pytest.mark.parametrize("arguments", ["", ", bias=None"])
def test_an_optional_tensor_that_is_left_out_does_not_make_an_error_right(monkeypatch, arguments):
    def raises(*args, **kwargs):
        raise ValueError("planted")

    raises.__wrapped__ = paddle.nn.functional.linear
    monkeypatch.setattr(paddle.nn.functional, "linear", raises)
    name = "paddle.nn.functional.linear"
    mistaken = replace(load_specs()[name], reference=lambda x, weight, bias: x @ weight + bias.float())
    monkeypatch.setitem(SPECS, name, mistaken)
    verdict = check(f'{name}({X}, Tensor([4, 2],"float32"){arguments})')
    assert verdict.category == "paddle_error"
    assert "broken" in [finding.symptom for finding in verdict.findings]


@pytest.mark.parametrize(
    "spoil", [lambda out: out * 1.001, lambda out: out.detach()], ids=["value", "gradient"]
)
def test_what_an_in_place_call_returns_is_compared_too(monkeypatch, spoil):
    config = f"paddle.Tensor.add_({X}, {X})"
    assert check(config).category == "pass"
    monkeypatch.setattr(paddle.Tensor, "add_", lambda x, y: spoil(ADD_(x, y)))
    assert check(config).category == "paddle_accuracy"


def test_what_a_call_with_out_returns_is_compared_too(monkeypatch):
    config = f"paddle.sin({X}, out={X})"
    assert check(config).category == "pass"
    monkeypatch.setattr(paddle, "sin", lambda x, *, out=None: SIN(x, out=out) * 2)
    assert check(config).category == "paddle_accuracy"


def test_amp_on_a_cpu_earns_no_pass_and_no_looser_bound(monkeypatch):
    assert symptoms(check(f"paddle.sin({X})", amp=True)) == [("done", "no-autocast")]
    add = paddle.add
    monkeypatch.setattr(paddle, "add", lambda x, y: add(x, y) * 1.0005)
    assert check(f'paddle.add({X}, Tensor([4],"float64"))', amp=True).category == "paddle_accuracy"


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_a_square_overflows_and_underflows_in_every_dtype(dtype):
    case = Checker(Settings("paddle_only")).case_of(f'paddle.sin(Tensor([30],"{dtype}"))')
    drawn = [case.source.draw(profile).tensors[0] for profile in case.source.edge_profiles()]
    sizes = [
        np.median(np.abs(tensor.values.astype(float))) for tensor in drawn if np.isfinite(tensor.values).all()
    ]
    limits = drawn[0].dtype
    assert max(sizes) > limits.largest**0.5
    assert min(size for size in sizes if size) < limits.smallest_normal**0.5
