"""Backward with frozen inputs, with unused outputs, and twice."""

import paddle
import pytest

from apitest.core.pattern import Pattern
from tests.support import check

X = 'Tensor([3, 4],"float32")'
MULTIPLY, SIN = paddle.multiply, paddle.sin


def with_gradient(value, like):
    return value.detach() + (like - like.detach())


def wrong_beside_a_frozen_input(x, y, name=None):
    out = MULTIPLY(x, y)
    return with_gradient(out, out * 1.01) if y.stop_gradient and not x.stop_gradient else out


def wrong_without_gradients(x, name=None):
    return SIN(x) * (1.001 if x.stop_gradient else 1)


def wrong_the_second_time(x, name=None):
    out, factors = SIN(x), iter([1.0, 1.01])
    if not out.stop_gradient:
        out.register_hook(lambda gradient: gradient * next(factors))
    return out


def wrong_with_an_unused_output(input, axis=0):
    """The first row's gradient is right only if the last row has had one before it."""
    first, second, last = (input[row] * 1 for row in range(3))
    seen = []
    if not input.stop_gradient:
        last.register_hook(lambda gradient: seen.append(True))
        first.register_hook(lambda gradient: gradient * (1 if seen else 1.01))
        for _ in range(4):
            first = first * 1
    return [first, second, last]


FAULTS = {
    Pattern("input", "x"): ("multiply", f"{X}, {X}", wrong_beside_a_frozen_input),
    Pattern("no-gradient"): ("sin", X, wrong_without_gradients),
    Pattern("twice"): ("sin", X, wrong_the_second_time),
    Pattern("output", "out[0]"): ("unbind", X, wrong_with_an_unused_output),
}


@pytest.mark.parametrize("mode", ["accuracy", "paddle_only"])
@pytest.mark.parametrize("pattern", FAULTS, ids=Pattern.encoded)
def test_a_fault_under_one_pattern_is_caught_by_default_and_named(monkeypatch, mode, pattern):
    name, arguments, fault = FAULTS[pattern]
    config = f"paddle.{name}({arguments})"
    sound = check(config, mode)
    assert sound.category == "pass"
    assert pattern.encoded() in sound.evidence.patterns
    monkeypatch.setattr(paddle, name, fault)
    verdict = check(config, mode)
    assert (verdict.category, verdict.gravest.pattern) == ("paddle_accuracy", pattern)
    assert verdict.to_record()["findings"][0]["pattern"] == {"kind": pattern.kind, "name": pattern.name}


def test_a_sound_call_needs_no_run_of_its_own_for_the_second_pass(monkeypatch):
    calls = []
    monkeypatch.setattr(paddle, "sin", lambda x: calls.append(x.stop_gradient) or SIN(x))
    assert list(check(f"paddle.sin({X})").evidence.patterns) == ["no-gradient", "twice"]
    assert calls == [False, True]


def test_a_large_gradient_that_the_second_pass_overwrites_is_a_fault_of_that_pass():
    """Paddle computes this gradient in the memory of the saved softmax."""
    config = 'paddle.nn.functional.cross_entropy(Tensor([300, 300],"float32"), Tensor([300],"int64"))'
    ordinary = [finding for finding in check(config).findings if finding.profile == "ordinary"]
    assert [finding.pattern for finding in ordinary] == [Pattern("twice")]


@pytest.mark.parametrize(("is_kept", "patterns"), [(False, [None]), (True, [])])
def test_the_first_comparison_is_of_a_pass_that_frees_its_graph(monkeypatch, is_kept, patterns):
    backward = paddle.autograd.backward

    def wrong_in_one_kind_of_pass(roots, gradients, retain_graph):
        factor = 1.01 if retain_graph == is_kept else 1
        backward(roots, [gradient * factor for gradient in gradients], retain_graph)

    monkeypatch.setattr(paddle.autograd, "backward", wrong_in_one_kind_of_pass)
    assert [finding.pattern for finding in check(f"paddle.sin({X})").findings] == patterns


def test_a_long_list_gets_few_patterns():
    tried = check(f"paddle.concat([{', '.join([X] * 40)}])").evidence.patterns
    assert [name for name in tried if name.startswith("input")] == [
        "input x[0]",
        "input x[20]",
        "input x[39]",
    ]
    assert len(check('paddle.unbind(Tensor([40, 2],"float32"))').evidence.patterns) == 6


def test_an_input_that_the_line_freezes_wants_no_gradient():
    verdict = check(f'paddle.multiply({X}, Tensor([4],"float32",stop_gradient=True))')
    assert list(verdict.evidence.gradients) == ["x"]


def test_in_a_program_the_call_is_named(monkeypatch):
    monkeypatch.setattr(paddle, "multiply", wrong_beside_a_frozen_input)
    verdict = check(f"x = {X}; w = {X}; h = paddle.multiply(x.sin(), w); h.cos()")
    assert (verdict.gravest.pattern, verdict.gravest.call.statement) == (Pattern("input", "x"), "h")


def test_a_pattern_that_costs_a_compile_waits_for_all_values(monkeypatch):
    def wrong_in_a_graph(x, name=None):
        return SIN(x) if paddle.in_dynamic_mode() else wrong_without_gradients(x)

    monkeypatch.setattr(paddle, "sin", wrong_in_a_graph)
    assert check(f"paddle.sin({X})", "static_vs_dygraph").category == "pass"
    verdict = check(f"paddle.sin({X})", "static_vs_dygraph", values="all")
    assert (verdict.category, verdict.gravest.pattern) == ("paddle_accuracy", Pattern("no-gradient"))


def test_a_missing_gradient_hides_no_fault_on_edge_values(monkeypatch):
    def loses_nan_and_a_gradient(x, y, name=None):
        return MULTIPLY(paddle.where(x.isnan(), paddle.ones_like(x), x), y.detach())

    monkeypatch.setattr(paddle, "multiply", loses_nan_and_a_gradient)
    findings = check(f"paddle.multiply({X}, {X})", values="all").findings
    assert [finding.profile for finding in findings if finding.tensor == "y"] == ["ordinary"]
    assert ("nan", "out") in [(finding.profile, finding.tensor) for finding in findings]


def test_negative_indices_run_after_the_patterns_and_a_wrong_result_there_ends_the_worker(monkeypatch):
    """A kernel that mishandles them writes outside its tensors, so that any later run may be wrong."""
    config, damage = f'paddle.index_select({X}, Tensor([6],"int64"))', []

    def sound(x, index, axis=0):
        return paddle.gather(x, index % len(x))

    def damaging(x, index, axis=0):
        damage.extend(index[index < 0].tolist())
        return sound(x, index) + len(damage)

    monkeypatch.setattr(paddle, "index_select", sound)
    verdict = check(config, values="all")
    assert (verdict.category, verdict.spoils_worker) == ("pass", False)
    assert "negative_indices" in verdict.evidence.profiles
    monkeypatch.setattr(paddle, "index_select", damaging)
    verdict = check(config, values="all")
    assert {(found.profile, found.pattern) for found in verdict.findings} == {("negative_indices", None)}
    assert verdict.spoils_worker
    assert "no-gradient" in verdict.evidence.patterns
