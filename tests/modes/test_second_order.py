"""--order 2: planted second derivatives are caught and reproduced, and sound ones pass."""

import os
import runpy
import sys
from dataclasses import replace

import paddle
import pytest
import torch

import apitest
from apitest.cli.main import main
from apitest.core.pattern import Pattern
from apitest.modes import MODES
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings
from apitest.specs.registry import SPECS, load_specs
from apitest.sweep.known import KnownFailures
from apitest.sweep.records import read_records
from apitest.triage.causes import causes_of, headline
from apitest.triage.repro import write_reproducer
from tests.support import check

X = 'Tensor([3, 4],"float32")'
CUBE = f"my.cube({X})"
PADDLE_PLUGIN = """
import paddle
from apitest.specs.toolkit import declare

class Cube(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x * x

    @staticmethod
    def backward(ctx, grad):
        (x,) = ctx.saved_tensor()
        return {gradient}

declare("my.cube", Cube, {options})
"""
KERNEL_PLUGIN = """
import torch
from apitest.kernels.declaration import kernel

class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x * x

    @staticmethod
    {options}
    def backward(ctx, grad):
        (x,) = ctx.saved_tensors
        return {gradient}

kernel("my.cube", Cube.apply, compiles=False)(lambda x: x**3)
"""
SOUND = "3 * x * x * grad"
FAULTS = {
    "zero": ("(3 * x * x * grad).detach()", {"x", "upstream of out"}),
    "zero by the input": ("3 * (x * x).detach() * grad", {"x"}),
    "zero by the upstream gradient": ("3 * x * x * grad.detach()", {"upstream of out"}),
    "slightly off": ("3 * x * (x + (x - x.detach()) / 500) * grad", {"x"}),
}
WITH_REFERENCE, ONCE = "reference=lambda x: x**3", "@torch.autograd.function.once_differentiable"
KINDS = {
    "reference": ("accuracy", PADDLE_PLUGIN, WITH_REFERENCE),
    "no reference": ("accuracy", PADDLE_PLUGIN, ""),
    "kernel": ("kernel", KERNEL_PLUGIN, ""),
}


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """Writes a plugin with the given gradient, and gives the settings that check it."""
    before = dict(load_specs())
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(gradient, kind="reference", options=None):
        mode, template, usual = KINDS[kind]
        sys.modules.pop("my_cube", None)
        plugin = tmp_path / "my_cube.py"
        plugin.write_text(template.format(gradient=gradient, options=options or usual))
        return Settings(mode, plugins=(str(plugin),), compile_backend="none", order=2)

    yield write
    sys.modules.pop("my_cube", None)
    SPECS.clear()
    SPECS.update(before)
    torch.use_deterministic_algorithms(False)


def checked(config, settings):
    return check(config, **vars(settings))


def script_for(verdict, settings, folder):
    write_reproducer(verdict.to_record(), settings, folder / "repro.py", {})
    return str(folder / "repro.py")


@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_second_derivative_passes_with_its_evidence(planted, kind):
    record = checked(CUBE, planted(SOUND, kind)).to_record()
    assert record["category"] == "pass"
    assert record["evidence"]["second_derivatives"] == ["x", "upstream of out"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_only_at_second_order_and_has_a_script(planted, tmp_path, kind, fault):
    gradient, tensors = FAULTS[fault]
    settings = planted(gradient, kind)
    assert checked(CUBE, replace(settings, order=1)).category == "pass"
    verdict = checked(CUBE, settings)
    assert verdict.category == ("kernel_error" if kind == "kernel" else "paddle_accuracy")
    assert {(f["order"], f["tensor"]) for f in verdict.to_record()["findings"]} == {(2, t) for t in tensors}
    script = script_for(verdict, settings, tmp_path)
    with pytest.raises(AssertionError):
        runpy.run_path(script)
    planted(SOUND, kind)
    runpy.run_path(script)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "kernel"])
def test_a_program_names_the_call_whose_second_derivative_is_wrong(planted, tmp_path, kind):
    config = f"x = {X}; a = x.tanh(); b = my.cube(a); return b.sin() * x, a"
    assert checked(config, planted(SOUND, kind)).evidence.second_derivatives
    assert checked(config, planted(SOUND, kind)).category == "pass"
    settings = planted(FAULTS["zero by the input"][0], kind)
    verdict = checked(config, settings)
    assert (verdict.category, verdict.gravest.order, verdict.gravest.call.api) == (
        "paddle_accuracy",
        2,
        "my.cube",
    )
    script = script_for(verdict, settings, tmp_path)
    with pytest.raises(AssertionError):
        runpy.run_path(script)
    planted(SOUND, kind)
    runpy.run_path(script)


def test_a_fault_beside_a_constant_upstream_gradient_is_caught(monkeypatch):
    real = DygraphRunner.gradients_with_graph

    def cut(self, outputs, upstream, leaves):
        (gradient,) = real(self, outputs, upstream, leaves)
        return [gradient.detach() if upstream[0].stop_gradient else gradient]

    monkeypatch.setattr(DygraphRunner, "gradients_with_graph", cut)
    verdict = check(f"paddle.sin({X})", order=2)
    assert (verdict.gravest.order, verdict.gravest.pattern) == (2, Pattern("input", "x"))


def test_no_second_derivative_is_unsupported_and_hides_no_wrong_gradient(planted):
    verdict = check(f"paddle.nn.functional.softmax({X})", order=2)
    assert (verdict.category, list(verdict.evidence.gradients)) == ("unsupported", ["x"])
    assert not verdict.evidence.second_derivatives
    assert checked(CUBE, planted(SOUND, "kernel", ONCE)).category == "unsupported"
    wrong = checked(CUBE, planted("3.1 * x * x * grad", "kernel", ONCE))
    assert (wrong.category, wrong.gravest.order) == ("kernel_error", 1)


@pytest.mark.parametrize(
    "reference",
    [
        "x.detach() ** 3 + 3 * x.detach() ** 2 * (x - x.detach())",
        "x**3 + 0 * __import__('torch').cdist(x, x + 1, p=3).sum()",
    ],
    ids=["wrong", "missing"],
)
def test_finite_differences_stand_in_for_a_reference_with_no_true_second_derivative(planted, reference):
    options = f"reference=lambda x: {reference}"
    sound = checked(CUBE, planted(SOUND, options=options))
    assert (sound.category, sound.figures["second_order_finite_differences"]) == ("pass", "float64")
    wrong = checked(CUBE, planted(FAULTS["slightly off"][0], options=options))
    assert (wrong.category, wrong.gravest.order) == ("paddle_accuracy", 2)


def test_our_own_kernels_say_that_they_have_none():
    config = 'paddle.nn.functional.layer_norm(Tensor([2, 8],"float32"), [8])'
    verdict = check(config, "kernel", order=2, compile_backend="none")
    assert (verdict.category, verdict.gravest.order) == ("unsupported", 2)


@pytest.mark.parametrize("api", ["paddle.tanh", "paddle.erf"], ids=["against dygraph", "against torch"])
@pytest.mark.parametrize("runner", ["static", "prim"])
def test_a_fault_under_prim_is_caught(monkeypatch, api, runner):
    sound = check(f"{api}({X})", "cinn_vs_dygraph", order=2)
    assert sound.category == "pass_without_cinn"
    assert [sound.figures["second_order"][name] for name in ("static", "prim")] == ["ok", "ok"]
    real = DygraphRunner.gradients_with_graph

    def off(self, outputs, upstream, leaves):
        (gradient,), (x,) = real(self, outputs, upstream, leaves), leaves
        return [gradient + (x - x.detach()) / 100 if self.name == runner else gradient]

    monkeypatch.setattr(DygraphRunner, "gradients_with_graph", off)
    verdict = check(f"{api}({X})", "cinn_vs_dygraph", order=2)
    assert [(f.category, f.runner, f.order) for f in verdict.findings if f.gradient] == [
        ("paddle_accuracy", runner, 2)
    ]
    assert not paddle.base.core._is_eager_prim_enabled()


@pytest.mark.parametrize(
    "config",
    [
        f"paddle.add({X}, {X})",
        'paddle.log_normal(Tensor([3],"float32"), 0.5)',
        f"paddle.nn.Linear(4, 2)({X}).tanh()",
        f"x = {X}; return paddle.maximum(F.relu(x), F.relu(x)), x * x.detach()",
    ],
)
def test_sound_lines_pass(config):
    verdict = check(config, order=2)
    assert verdict.category == "pass", verdict.gravest
    assert verdict.evidence.second_derivatives


def test_an_error_in_a_second_derivative_does_not_spoil_the_next_case():
    config = 'Tensor([3, 4],"bfloat16") * Tensor([4],"bfloat16")'  # Its second derivative needs an addition.
    verdict = check(config, order=2)
    assert (verdict.category, verdict.gravest.order) == ("unsupported", 2)
    assert paddle.is_grad_enabled()


@pytest.mark.parametrize("mode", ["accuracy", "static_vs_dygraph"])
def test_a_layer_has_a_script(monkeypatch, tmp_path, mode):
    config, real = f"paddle.nn.Linear(4, 2)({X}).tanh()", DygraphRunner.gradients_with_graph

    def off(self, outputs, upstream, leaves):
        factor = 1.01 if self.name == ("dygraph" if mode == "accuracy" else "static") else 1
        return [g.detach() + (g - g.detach()) * factor for g in real(self, outputs, upstream, leaves)]

    monkeypatch.setattr(DygraphRunner, "gradients_with_graph", off)
    verdict = check(config, mode, order=2)
    assert (verdict.category, verdict.gravest.order) == ("paddle_accuracy", 2)
    # The fault is in the runner, so the script finds the true second derivative, as it expects to.
    runpy.run_path(script_for(verdict, Settings(mode, order=2), tmp_path))


@pytest.mark.parametrize("mode", ["paddle_only", "static_vs_dygraph"])
def test_other_modes_run_it(mode):
    verdict = check(f"paddle.tanh({X})", mode, order=2)
    assert (verdict.category, verdict.figures["second_order"]["dygraph"]) == ("pass", "ok")
    assert bool(verdict.evidence.second_derivatives) == (mode != "paddle_only")
    assert check(f"paddle.erf({X})", mode, order=2).category == "unsupported"


def test_shrink_keeps_the_fault_of_second_order(planted, capsys):
    (plugin,) = planted(FAULTS["zero by the input"][0]).plugins
    options = ["--mode", "accuracy", "--order", "2", "--plugin", plugin]
    assert main(["shrink", *options, "--config", f"my.cube({X}.tanh()).sin()"]) == 0
    smallest = capsys.readouterr().out.strip().splitlines()[-1]
    assert smallest.startswith("my.cube(Tensor(")
    assert "[3, 4]" not in smallest


def test_triage_and_known_failures_keep_the_orders_apart(planted, tmp_path):
    first = checked(CUBE, planted("2 * x * x * grad")).to_record()
    settings = planted("3 * x * x.detach() * grad")
    second = checked(CUBE, settings).to_record()
    assert causes_of(first)[0] == causes_of(second)[0]._replace(order=1)
    assert headline(causes_of(second)[0]).startswith("second order: ")
    for key, excused in (("", first), (", order: 2", second)):
        (tmp_path / "known.yaml").write_text(f"version: 1\nknown: [{{api: my.cube, reason: planted{key}}}]")
        known = KnownFailures(str(tmp_path / "known.yaml"), settings)
        matched = [record for record in (first, second) if known.cause_of(CUBE, record["findings"][0])]
        assert matched == [excused]


def test_what_cannot_do_it_says_so_at_the_start(tmp_path, capsys):
    able = {"paddle_only", "accuracy", "static_vs_dygraph", "cinn_vs_dygraph", "device_vs_cpu", "kernel"}
    refused = [["--mode", mode] for mode in MODES if mode not in able]
    refused += [["--mode", "accuracy", "--no-backward"], ["--mode", "cinn_vs_dygraph", "--dynamic-shapes"]]
    for options in refused:
        assert main([*options, "--order", "2", "--device", "cpu", "--config", CUBE]) == 2
        assert "--order 2 goes" in capsys.readouterr().err
    with pytest.raises(apitest.UsageError, match="1 or 2"):
        apitest.check_line(CUBE, Settings("accuracy", order=3))


def test_a_crash_is_placed_and_the_order_is_kept_with_the_run(planted, tmp_path, capsys):
    settings = planted("__import__('os').abort() if paddle.is_grad_enabled() else 3 * x * x * grad")
    job = tmp_path / "job.yaml"
    job.write_text(f"version: 1\nmode: accuracy\norder: 2\nworkers: 1\nplugin: {settings.plugins[0]}\n")
    options = ["--job", str(job), "--config", CUBE, "--log-dir", str(tmp_path / "logs")]
    assert main(options) == 1
    (record,) = read_records(tmp_path / "logs")
    assert (record["category"], record["findings"][0]["order"]) == ("paddle_crash", 2)
    assert "--order 2" in (tmp_path / "logs/failures.log").read_text()
    assert main([*options, "--order", "1"]) == 2
    assert "order is 1, not 2" in capsys.readouterr().err
