"""torch.compile against torch eager, with the real Inductor. Each graph costs a second, so there are few."""

import runpy
from dataclasses import replace

import pytest
import torch
import torch._inductor.config

from apitest.config.files import Line, read_lines
from apitest.config.suites import suites
from apitest.core.errors import UsageError
from apitest.doctor.inductor_faults import scaling
from apitest.modes.checker import Checker
from apitest.runners import inductor
from apitest.settings import Settings
from apitest.specs.registry import SPECS, load_specs
from apitest.triage.repro import write_reproducer
from tests import support
from tests.support import symptoms

aten = torch.ops.aten
X = 'Tensor([4, 32],"float32")'
HALF = 'x = Tensor([7, 96],"bfloat16"); e = paddle.exp(x.sin() * 4 - x); return e / e.sum(-1, keepdim=True)'


@pytest.fixture(autouse=True)
def started():
    """The runner compiles a test graph of its own, once."""
    inductor.InductorRunner()


def check(config, **settings):
    return support.check(config, "inductor", **settings)


def miscompiling(change):
    return torch._inductor.config.patch(post_grad_custom_post_pass=change)


def script_for(verdict, tmp_path, **settings):
    path = tmp_path / "repro.py"
    write_reproducer(verdict.to_record(), Settings("inductor", **settings), path, {})
    assert "import paddle" not in path.read_text() and "import apitest" not in path.read_text()
    return str(path)


def test_a_fused_half_precision_program_is_compiled_once_and_passes():
    graphs = []
    with miscompiling(graphs.append):
        verdict = check(HALF)
    assert verdict.category == "pass" and verdict.figures["inductor_kernels"] >= 2
    assert verdict.figures["arbitrated"], "eager rounds each step, so the two must differ"
    assert list(verdict.evidence.gradients) == ["x"] and len(graphs) == 2


def test_an_overflow_that_fusion_avoids_is_no_fault_and_edge_values_need_no_compile():
    checker, graphs = Checker(Settings("inductor", values="all", backward=False)), []
    # As for CINN, where being nearer to float64 is not enough, since the baseline is tested too.
    checker.mode._sides = replace(checker.mode._sides, tests_baseline=True)
    with miscompiling(graphs.append):
        verdict = checker.check(Line('x = Tensor([4, 32],"float16"); (x * x).sqrt()', "test", 1))
    assert verdict.category == "pass" and "huge" in verdict.evidence.profiles and len(graphs) == 1


def test_a_nan_in_bfloat16_is_no_changed_input():
    verdict = check('paddle.sin(Tensor([4, 32],"bfloat16"))', values="all", backward=False)
    assert verdict.category == "pass" and "nan" in verdict.evidence.profiles


@pytest.mark.parametrize(
    ("dtype", "op", "factor", "stage"),
    [
        ("float32", aten.sin.default, 1.0001, "forward"),
        ("float16", aten.sin.default, 1.01, "forward"),
        ("bfloat16", aten.cos.default, 1.2, "backward"),
    ],
)
def test_a_fault_in_compiled_code_is_caught(op, stage, dtype, factor):
    with miscompiling(scaling(op, factor)):
        verdict = check(f'paddle.sin(Tensor([4, 32],"{dtype}"))')
    assert verdict.category == "torch_accuracy" and symptoms(verdict) == [(f"compare {stage}", "value")]


def test_a_script_shows_a_wrong_gradient_until_it_is_mended(tmp_path):
    with miscompiling(scaling(aten.cos.default, 1.0001)), inductor._compiling_in(tmp_path):
        script = script_for(check(f"paddle.sin({X})"), tmp_path)
        with pytest.raises(AssertionError):
            runpy.run_path(script)
    torch.compiler.reset()
    with inductor._compiling_in(tmp_path):
        runpy.run_path(script)


@pytest.mark.skipif(not torch.__version__.startswith("2.13"), reason="a bug of torch 2.13")
def test_a_lost_copy_is_found(tmp_path):
    verdict = check(f"q = {X}; q[1:] = q[:-1].clone(); return q")
    assert verdict.category == "torch_accuracy" and verdict.gravest.pattern.kind == "no-gradient"
    with inductor._compiling_in(tmp_path), pytest.raises(AssertionError):
        runpy.run_path(script_for(verdict, tmp_path))


def test_an_error_of_the_compilers_fails():
    def refuse(graph):
        raise KeyError("planted")

    with miscompiling(refuse):
        verdict = check(f"paddle.sin({X})")
    assert verdict.category == "torch_error" and "planted" in verdict.gravest.message


@pytest.mark.parametrize(
    ("config", "category"),
    [
        (f"paddle.reshape({X}, [8, 16])", "inconclusive"),
        (f"paddle.Tensor.tolist({X})", "unsupported"),
        (f"paddle.nn.functional.dropout({X})", "unsupported"),
        ('paddle.linalg.inv(Tensor([4, 4],"float16"))', "unsupported"),
        (f'paddle.add({X}, Tensor([3],"float32"))', "both_error"),
    ],
)
def test_no_pass_without_a_kernel(config, category):
    assert check(config, backward=False).category == category


def test_a_reference_that_promotes_dtypes_is_captured():
    config = f'paddle.fmin({X}, Tensor([32],"float64"))'
    assert check(config, backward=False).category == "pass"


def test_a_reference_that_looks_at_values_is_not_captured(monkeypatch):
    load_specs(())
    branching = replace(SPECS["paddle.sin"], reference=lambda x: x.sin() if x.sum() > 0 else x.cos())
    monkeypatch.setitem(SPECS, "paddle.sin", branching)
    verdict = check(f"paddle.sin({X})")
    assert verdict.category == "unsupported" and "cannot be captured" in verdict.gravest.message


def test_a_missing_compiler_is_named():
    with torch._inductor.config.patch({"cpp.cxx": ("no-such-compiler",)}), pytest.raises(UsageError) as error:
        inductor._prove_compiler.__wrapped__("cpu")
    assert "C++ compiler" in str(error.value)


def test_the_fusion_suite_has_a_third_in_each_dtype():
    lines = [line.config for line in read_lines(map(str, suites()["fusion"]))]
    assert len(set(lines)) >= 150
    assert (
        sum('"float16"' in line for line in lines)
        == sum('"bfloat16"' in line for line in lines)
        == len(lines) / 3
    )
