"""A kernel's script shows the call of the series that failed, and passes once the kernel is mended."""

import os
import runpy
import subprocess
import sys

import pytest
import torch

from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.triage.repro import write_reproducer
from tests.support import check

PLUGIN = """
import os
import torch
from apitest.kernels.declaration import kernel

IS_BROKEN = "MENDED" not in os.environ
seen = {{}}

def double(x):
    if IS_BROKEN:
        {fault}
    return 2 * x

@kernel("planted.double", {function}, {options})
def reference(x):
    return 2 * x
"""
CONFIG = 'planted.double(Tensor([3, 4],"float32"))'
PLAIN = 'constants=("x",), compiles=False'
FAULTS = {
    "value": ("return 2.01 * x", PLAIN, 1),
    "gradient": ("return x + x.detach()", "compiles=False", 1),
    "error": ("raise KeyError('planted')", PLAIN, 1),
    "changed input": ("return x.mul_(2).clone()", PLAIN, 1),
    "stale cache": ("return seen.setdefault(x.data_ptr(), 2 * x).clone()", PLAIN, 4),
    "alignment": ("return 2 * x + x.data_ptr() % 16", PLAIN, 5),
    "inference": ("return 2 * x + torch.is_inference_mode_enabled()", PLAIN, 6),
    "one buffer": ("return seen.setdefault(0, x.clone()).copy_(2 * x)", PLAIN, 4),
    "overrun": ("x.as_strided([1], [1], x.storage_offset() + x.numel()).zero_()", PLAIN, 1),
    "compiled": ("return 2 * x + torch.compiler.is_compiling()", "", 1),
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(fault, options, function="double"):
        plugin, script = tmp_path / "my_kernels.py", tmp_path / "repro.py"
        plugin.write_text(PLUGIN.format(fault=fault, options=options, function=function))
        settings = {"plugins": (str(plugin),), "compile_backend": "aot_eager"}
        record = check(CONFIG, "kernel", **settings).to_record()
        write_reproducer(record, Settings("kernel", **settings), script, {})
        return script

    yield write
    sys.modules.pop("my_kernels", None)
    torch.use_deterministic_algorithms(False)


def run(script):
    sys.modules.pop("my_kernels", None)
    runpy.run_path(str(script))


@pytest.mark.parametrize("name", FAULTS)
def test_a_script_fails_until_the_kernel_is_mended(write, name):
    fault, options, calls = FAULTS[name]
    script = write(fault, options)
    assert "from my_kernels import double as kernel" in script.read_text()
    assert script.read_text().count("out = call(x)") == calls
    with pytest.raises(KeyError if name == "error" else AssertionError):
        run(script)
    os.environ["MENDED"] = "1"
    run(script)


def test_a_kernel_without_a_name_comes_from_its_declaration_and_needs_no_paddle(write):
    script = write("return 2.01 * x", PLAIN, "lambda x: double(x)")
    without_paddle = "import runpy, sys; sys.modules['paddle'] = None; runpy.run_path(sys.argv[1])"
    ran = subprocess.run([sys.executable, "-c", without_paddle, script], capture_output=True, text=True)
    assert "Mismatched elements" in ran.stderr


def test_a_check_that_no_script_makes_is_named(write):
    with pytest.raises(UsageError, match="not-rejected"):
        write("pass", PLAIN + ', invalid={"no rows": lambda a: {"x": a.x[:0]}}')
