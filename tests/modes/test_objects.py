"""What every layer gets from the engine, and that an object reaches nothing but tensor computation."""

import functools

import paddle
import pytest

from apitest.config.objects import class_of
from apitest.programs import objects
from apitest.specs.registry import load_specs
from tests.support import check

X = 'Tensor([2, 5],"float32")'
LINEAR = f"paddle.nn.Linear(5, 6)({X})"


@pytest.mark.parametrize("mode", ["accuracy", "static_vs_dygraph", "inference", "stability"])
def test_a_layer_runs_in_each_mode(mode):
    assert check(LINEAR, mode).category == "pass"


def test_a_layer_that_is_used_twice_has_one_set_of_parameters():
    verdict = check(f"net = paddle.nn.Linear(5, 5); x = {X}; net(net(x).tanh())")
    assert verdict.category == "pass" and list(verdict.evidence.gradients) == ["x", "net.weight", "net.bias"]


def test_a_layer_takes_the_dtype_of_its_input_and_leaves_the_process_as_it_was():
    assert check('paddle.nn.Linear(5, 6).eval()(Tensor([2, 5],"float64"))').category == "pass"
    assert paddle.get_default_dtype() == "float32" and paddle.base.framework._dygraph_tracer()._train_mode


def test_a_wrong_gradient_of_a_parameter_is_caught(monkeypatch):
    def forward(self, input):
        return input @ self.weight + (self.bias + self.bias.detach()) / 2

    monkeypatch.setattr(paddle.nn.Linear, "forward", forward)
    assert {(found.gradient, found.tensor) for found in check(LINEAR).findings} == {(True, "self.bias")}


def test_a_constructor_that_raises_on_valid_arguments_fails(monkeypatch):
    assert check(f"paddle.nn.Linear(-5, 6)({X})").category == "both_error"
    monkeypatch.setattr(paddle.nn.Linear, "create_parameter", lambda *args, **kwargs: 1 / 0)
    assert check(LINEAR).category == "paddle_error"


@pytest.mark.parametrize(
    "line",
    [
        "paddle.nn.Linear(5, 6).register_forward_pre_hook(1)",
        "paddle.nn.Linear(5, 6).register_state_dict_hook(1)",
        "paddle.nn.Linear(5, 6).apply(1)",
        'paddle.nn.Linear(5, 6).to("cpu")',
        'paddle.nn.Linear(5, 6).__setattr__("forward", 1)',
        'paddle.nn.Linear(5, 6).__getattribute__("__class__")',
        "paddle.nn.Linear(5, 6).__reduce__()",
        f"paddle.nn.Linear.__call__({X}, {X})",
        f"paddle.nn.Linear.forward(paddle.nn.Identity(), {X})",
        "paddle.nn.Linear(5, 6)(paddle.nn.Linear(5, 6))",
        f"paddle.Tensor.apply({X}, paddle.nn.Linear(5, 6))",
        "paddle.abs(paddle.profiler.Profiler())",
        f"paddle.nn.Layer()({X})",
        'paddle.vision.datasets.MNIST("PATH")',
        'paddle.inference.Config("PATH").summary()',
        'subprocess.Popen(["touch", "PATH"]).wait()',
        'pathlib.Path("PATH").touch()',
        'paddle.abs(logging.FileHandler("PATH"))',
    ],
)
def test_an_object_opens_no_door(line, tmp_path):
    assert check(line.replace("PATH", str(tmp_path / "made")), "paddle_only").category == "config_parse"
    assert not list(tmp_path.iterdir())


def test_the_declared_methods_are_all_of_computing_kinds():
    methods = {
        name.rpartition(".")[2] for name in load_specs() if class_of(name) and name.startswith("paddle.")
    }
    words = ("hook", "register", "save", "load", "state", "apply", "set_", "to_", "__")
    assert not [name for name in methods - {"__call__"} if any(word in name for word in words)]


def test_an_image_that_is_too_small_for_the_window_is_not_among_the_other_shapes():
    layers = "paddle.nn.Sequential(paddle.nn.Conv2D(3, 4, 3), paddle.nn.BatchNorm2D(4)).eval()"
    verdict = check(f'{layers}(Tensor([2, 3, 6, 6],"float32"))', "static_vs_dygraph", dynamic_shapes=True)
    assert verdict.category == "pass" and verdict.figures["other_shapes"]


def test_a_typo_in_a_constructor_fails_the_line():
    verdict = check(f"paddle.nn.Linear(5, 6, bias_atr=False)({X})")
    assert verdict.category == "config_parse" and "Did you mean bias_attr?" in verdict.gravest.message


def test_a_named_layer_is_made_once_for_each_mode_and_counted_once(monkeypatch):
    made, constructor = [], paddle.nn.Linear.__init__

    @functools.wraps(constructor)
    def noted(self, *args, **kwargs):
        made.append(self)
        constructor(self, *args, **kwargs)

    monkeypatch.setattr(paddle.nn.Linear, "__init__", noted)
    monkeypatch.setattr(objects, "MOST_PARAMETERS", 2)
    thrice = f"net = paddle.nn.Linear(5, 5); a = net(net({X})); net.eval(); net(a)"
    assert (check(thrice).category, len(made)) == ("pass", 2)
    assert "limit of 2 parameters" in check(f"paddle.nn.Linear(6, 2)({LINEAR})").gravest.message
