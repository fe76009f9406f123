"""`fuzz --mode kernel`: from one plain line to the faults that only other lines show."""

import json
import os
import shlex
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
import torch

from apitest.config.files import Line
from apitest.config.parser import parse
from apitest.core.errors import UsageError
from apitest.core.strides import INT32_LIMIT, span
from apitest.corpus.fuzz.generator import Request
from apitest.corpus.fuzz.generators import generator_for
from apitest.kernels.testing import KernelCheckError, check_kernel
from apitest.modes.checker import Checker
from apitest.modes.kernel.calls import Calls
from apitest.settings import Settings
from apitest.specs.registry import SPECS
from apitest.triage.smaller import starts_to_broadcast

PLUGIN = str(Path(__file__).with_name("scaling_kernels.py"))


def plain(kernel, rows=4, cols=64):
    return f'scale.{kernel}(Tensor([{rows}, {cols}],"float32"), Tensor([{cols}],"float32"))'


def lines(count, *given, **options):
    request = Request(given=tuple(map(parse, given)), mode="kernel", plugins=(PLUGIN,), **options)
    return list(islice(generator_for(request).attempts(), count))


def is_far(tensor):
    return bool(tensor.strides) and span(tensor.shape, tensor.strides) > INT32_LIMIT


@pytest.fixture(scope="module", autouse=True)
def check():
    checker = Checker(Settings("kernel", "cpu", plugins=(PLUGIN,), compile_backend="none"))
    yield lambda config: checker.check(Line(config, "test", 1))
    for name in [name for name in SPECS if name.startswith("scale.")]:
        del SPECS[name]


@pytest.fixture
def stop_after_first_call(monkeypatch):
    """The later calls of each line would take ten times as long."""
    return lambda: monkeypatch.setattr(Calls, "more", lambda *_: False)


@pytest.mark.parametrize(
    ("kernel", "message", "needs"),
    [
        ("mask", "wrote outside", lambda x: x.shape[-1] % 64),
        ("stride", "out", lambda x: x.strides[-1] != 1),
        ("rank", "weight", lambda x: len(x.shape) > 2),
        ("offset", "overflows 32 bits", is_far),
    ],
)
def test_each_fault_passes_the_plain_line_and_fails_a_fuzzed_one(
    kernel, message, needs, check, stop_after_first_call
):
    assert check(plain(kernel)).category == "pass"
    stop_after_first_call()
    verdict = next(verdict for verdict in map(check, lines(10, plain(kernel))) if verdict.category != "pass")
    assert verdict.category == "kernel_error"
    assert message in verdict.gravest.message
    assert ("32 bits" in verdict.gravest.message) == (kernel == "offset")
    assert needs(parse(verdict.config).tensors()[0])


def test_their_sound_twin_passes_those_lines(check, stop_after_first_call):
    made = lines(10, plain("sound"))
    assert is_far(parse(made[4]).tensors()[0])
    assert check(made[4]).category == "pass"
    stop_after_first_call()
    assert {check(line).category for line in made} == {"pass"}


@pytest.mark.parametrize("api", ["layer_norm", "FusedAddRMSNorm", "engram_grad_w_reduce"])
def test_our_kernels_pass(api, check, stop_after_first_call):
    stop_after_first_call()
    made = lines(5, patterns=(f"apitest.kernels.{api}",))
    assert {line: found for line in made if (found := check(line).findings)} == {}


def test_lines_are_varied_small_within_the_contract_and_never_broadcast():
    made = lines(200, plain("sound", 4096, 8192))
    assert made[:20] == lines(20, plain("sound", 4096, 8192)) != lines(20, plain("sound", 4096, 8192), seed=1)
    pairs = [parse(line).tensors() for line in made]
    assert all(weight.shape == x.shape[-1:] and x.size <= 20_000 for x, weight in pairs)
    assert {len(x.shape) for x, _ in pairs} == {2, 3, 4}
    assert {x.dtype for x, _ in pairs} == {"float16", "float32"}
    assert {size % 16 for x, _ in pairs for size in x.shape if size > 60} >= {15, 0, 1}
    far = [tensor for pair in pairs for tensor in pair if is_far(tensor)]
    assert len(far) >= 35
    assert {tensor.dtype for tensor in far} == {"float16"}
    assert all(max(t.strides) < INT32_LIMIT and span(t.shape, t.strides) < 1.001 * INT32_LIMIT for t in far)


def test_a_narrow_contract_still_gets_many_lines():
    assert len(set(lines(30, patterns=("engram_grad_w_reduce",)))) > 12


def test_ranks_also_go_down():
    made = lines(40, 'apitest.kernels.rms_norm(Tensor([4, 64],"float32"))')
    assert min(len(parse(line).tensors()[0].shape) for line in made) == 1


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ((), {"patterns": ("scale.sond",)}, "matches no kernel.*scale.sound"),
        ((), {"patterns": ("scale.sound",)}, "No valid line calls scale.sound"),
        ((), {}, "Give a line of"),
        ((plain("sound").replace("4, ", ""),), {}, "None of the lines"),
        ((plain("sound"),), {"ops": 2}, "--ops must be 1"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(given, options, message):
    with pytest.raises(UsageError, match=message):
        lines(1, *given, **options)


def test_a_fake_kernel_is_checked_with_no_compiler():
    @torch.library.custom_op("fuzz_test::double", mutates_args=())
    def double(x: torch.Tensor) -> torch.Tensor:
        return (2 * x).contiguous()

    double.register_fake(lambda x: torch.empty_like(x))
    options = {"backward": False, "compile_backend": "none"}
    verdict = check_kernel(double, lambda x: 2 * x, (torch.empty(3, 4),), **options)
    assert verdict.figures["checks"] == ["eager", "opcheck"]
    with pytest.raises(KernelCheckError, match="test_faketensor"):
        check_kernel(double, lambda x: 2 * x, (torch.empty(4, 3).T,), **options)


def test_shrinking_makes_no_tensor_broadcast():
    program = parse(plain("sound"))
    assert not starts_to_broadcast(program, parse(plain("sound", 1, 1)))
    for weight in ("[1]", "[]"):
        assert starts_to_broadcast(program, parse(plain("sound").replace("[64]", weight)))


def test_with_no_paddle_and_little_memory_an_offset_is_found_and_shrunk(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['paddle'] = None")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{Path(__file__).parents[2]}"}
    command = [sys.executable, "-m", "apitest", "fuzz", "--mode", "kernel", "--plugin", PLUGIN]
    command += ["--config", plain("offset"), "--count", "5", "--no-backward"]
    options = ["--device", "cpu", "--workers", "1", "--memory", "2", "--log-dir", tmp_path / "logs"]
    run = subprocess.run([*command, *options], capture_output=True, text=True, env=environment)
    assert run.returncode == 1, run.stdout + run.stderr
    records = list(map(json.loads, (tmp_path / "logs/results.jsonl").read_text().splitlines()))
    assert [record["category"] for record in records] == [*["pass"] * 4, "kernel_error"]
    x, _ = parse(shlex.split(run.stdout.splitlines()[-1])[-1]).tensors()
    assert (x.shape, x.strides) == ((3, 1), (2**30, 1))

    subprocess.run([*command, "-o", tmp_path / "lines.txt"], check=True, env=environment)
    assert (tmp_path / "lines.txt").read_text().splitlines() == [record["config"] for record in records]
