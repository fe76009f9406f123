"""The examples of docs/own-code.md, as they stand and with a planted fault."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import apitest
from apitest.cli.main import main
from apitest.config.parser import parse
from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.specs.registry import SPECS, load_specs
from apitest.triage.repro import write_reproducer
from tests.support import check

PAGE = (Path(__file__).parents[1] / "docs/own-code.md").read_text()
FILES = {name: text for text, name in re.findall(r"```\w+\n((?:#|//) (\S+)\n.*?)```", PAGE, re.DOTALL)}
X = 'Tensor([4, 5],"float32")'
CUBE, GATE, SQUARE = f"my.cube({X})", f"my.Gate(5)({X})", f"my.square({X})"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Writes the page's plugin, with one piece of text replaced."""
    before = dict(load_specs())
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(old="", new="", name="my_ops.py"):
        assert old in FILES[name]
        sys.modules.pop(Path(name).stem, None)
        (tmp_path / name).write_text(FILES[name].replace(old, new))
        return (str(tmp_path / name),)

    yield write
    sys.modules.pop("my_ops", None)
    SPECS.clear()
    SPECS.update(before)


def script_for(config, mode, plugins, **settings):
    verdict = check(config, mode, plugins=plugins, **settings)
    assert verdict.category == "paddle_accuracy", verdict.gravest
    script = Path(plugins[0]).with_name("repro.py")
    write_reproducer(verdict.to_record(), Settings(mode, plugins=plugins, **settings), script, {})
    return str(script)


@pytest.mark.parametrize("mode", ["accuracy", "static_vs_dygraph", "cinn_vs_dygraph", "inference"])
def test_the_pylayer_and_the_layer_pass(plugin, mode):
    for config in (CUBE, GATE, f"my.cube({GATE}.tanh()) + 1"):
        verdict = check(config, mode, plugins=plugin())
        assert verdict.category in ("pass", "pass_without_cinn"), (config, verdict.gravest)
        assert verdict.evidence.outputs if mode == "inference" else verdict.evidence.gradients


@pytest.mark.parametrize(
    ("old", "new", "config"),
    [
        ("return 3 * x", "return 3.01 * x", CUBE),
        ("return 3 * x * x * grad", "return 3 * x.multiply_(x) * grad", CUBE),
        ("self.linear(x)", "self.linear(x.detach())", GATE),
    ],
)
def test_a_planted_fault_gives_a_script_that_fails_until_it_is_fixed(plugin, old, new, config):
    script = script_for(
        config.replace(X, f"{X} * 1" if "multiply_" in new else X), "accuracy", plugin(old, new)
    )
    with pytest.raises(AssertionError):
        runpy.run_path(script)
    plugin()
    runpy.run_path(script)


def test_code_that_to_static_rewrites_wrongly_is_caught(plugin):
    faulty = "return x * (1 if paddle.in_dynamic_mode() else 2) * paddle"
    script = script_for(GATE, "static_vs_dygraph", plugin("return x * paddle", faulty))
    with pytest.raises(AssertionError):
        runpy.run_path(script)
    assert "layer.linear.weight.set_value(" in Path(script).read_text()


def test_branches_on_a_tensor_are_rewritten(plugin):
    plugins = plugin(
        "        return x * paddle",
        "        if x.sum() > 0:\n            x = x * 2\n        return x * paddle",
    )
    # In a worker of its own, so that no setting of Paddle's is left from another test.
    checked = apitest.check_line(GATE, Settings("static_vs_dygraph", plugins=plugins))
    assert checked.category == "pass", checked.message


@pytest.mark.parametrize(("config", "ops"), [(CUBE, 1), (GATE, 1), (GATE, 3)])
def test_fuzz_makes_lines_that_pass(plugin, capsys, config, ops):
    plugins = plugin()
    assert main(["fuzz", "--plugin", *plugins, "--config", config, "--count", "6", "--ops", str(ops)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(set(lines)) == 6
    # Paddle's own matmul raises in backward where one operand is empty and the other frozen.
    filled = [line for line in lines if all(tensor.size for tensor in parse(line).tensors())]
    assert {check(line, plugins=plugins).category for line in filled} <= {"pass", "unsupported"}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"my.cube"', '"cube"', "a prefix of your own"),
        ('"my.cube"', '"paddle.sin"', "a prefix of your own"),
        ('"my.cube"', '"my.Cube"', "starts with a capital"),
        ('"my.Gate"', '"my.gate"', "starts with a capital"),
        ('"my.Gate", Gate', '"my.gate", 3', "not a function"),
    ],
)
def test_a_declaration_that_no_line_could_use_is_refused(plugin, old, new, reason):
    with pytest.raises(UsageError, match=reason):
        load_specs(plugin(old, new))


def test_the_cpp_op_passes_and_a_wrong_second_derivative_gives_a_script(plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_EXTENSION_DIR", str(tmp_path))
    # One build holds the page's op and a faulty copy, since a build takes long.
    source = FILES["my_square.cc"]
    copy = source.partition('.h"')[2].replace("Square", "Wrong").replace("my_square", "my_wrong")
    (tmp_path / "my_square.cc").write_text(source + copy.replace("grad * second * 2", "grad * second * 0"))
    plugins = plugin(
        "declare(", 'declare("my.wrong", ops.my_wrong, lambda x: x * x)\ndeclare(', "my_square.py"
    )
    wrong = SQUARE.replace("square", "wrong")
    for mode in ("accuracy", "static_vs_dygraph"):
        assert check(SQUARE, mode, plugins=plugins).category == "pass"
    assert (
        check(SQUARE, plugins=plugins, order=2).category == check(wrong, plugins=plugins).category == "pass"
    )
    script = script_for(wrong, "accuracy", plugins, order=2)
    with pytest.raises(AssertionError):
        runpy.run_path(script)
