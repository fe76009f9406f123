"""The layers of paddle.nn: planted faults, draws that cannot be read, and what a constructor may reach."""

import inspect
from collections import defaultdict
from functools import cache, wraps
from pathlib import Path

import paddle
import pytest
from paddle import nn

from apitest.cases.objects import Made
from apitest.config.files import Line, read_lines
from apitest.config.objects import objects_in
from apitest.config.parser import parse
from apitest.modes.checker import Checker
from apitest.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore")
FAMILIES = Path(__file__).parents[2] / "api_configs" / "families"
IMAGE, ROWS, WORDS = (f'Tensor({shape},"float32")' for shape in ([2, 3, 5, 5], [3, 4], [2, 3, 4]))
FROZEN = "paddle.ParamAttr(trainable=False)"


@cache
def checker(backward):
    return Checker(Settings("accuracy", backward=backward))


def check(config, backward=False):
    """Forward alone by default, since Paddle has faults of its own in the gradients of several norms."""
    return checker(backward).check(Line(config, "test", 1))


def change_arguments(monkeypatch, layer, **changes):
    """The constructor of `layer` gets each of these keywords changed by its function."""
    real = layer.__init__

    @wraps(real)
    def construct(self, *args, **kwargs):
        real(self, *args, **kwargs | {name: change(kwargs.get(name)) for name, change in changes.items()})

    monkeypatch.setattr(layer, "__init__", construct)


@pytest.mark.parametrize(
    ("config", "layer", "changes", "shown"),
    [
        (
            f"BatchNorm2D(3, momentum=0.75)({IMAGE})",
            "BatchNorm2D",
            {"momentum": lambda m: 1 - m},
            "self._mean",
        ),
        (
            f'Conv2D(3, 2, 3, padding=1, padding_mode="reflect")({IMAGE})',
            "Conv2D",
            {"padding_mode": lambda _: "zeros"},
            "out",
        ),
        (f"Linear(4, 5)({ROWS})", "Linear", {"bias_attr": lambda _: False}, "has no bias"),
        (
            f"Linear(4, 5, bias_attr=False)({ROWS})",
            "Linear",
            {"bias_attr": lambda _: None},
            "do not ask for: bias",
        ),
        (
            f"Linear(4, 5, weight_attr={FROZEN})({ROWS})",
            "Linear",
            {"weight_attr": lambda _: None},
            "be frozen",
        ),
        (
            f"Linear(4, 5)({ROWS})",
            "Linear",
            {"weight_attr": lambda _: paddle.ParamAttr(trainable=False)},
            "be trained",
        ),
        (
            'Embedding(7, 4, dtype="float64")(Tensor([5],"int64"))',
            "Embedding",
            {"dtype": lambda _: None},
            "has the dtype",
        ),
        (f"LeakyReLU(negative_slope=0.25)({ROWS})", "LeakyReLU", {"negative_slope": lambda _: 0.01}, "out"),
        (f"GRU(4, 3, time_major=True)({WORDS})", "GRU", {"time_major": lambda _: False}, "out"),
        (
            f"TransformerEncoderLayer(4, 2, 6, normalize_before=True).eval()({WORDS})",
            "TransformerEncoderLayer",
            {"normalize_before": lambda _: False},
            "out",
        ),
        (
            'Sequential(paddle.nn.LayerNorm(4, epsilon=1e-05))(Tensor([3, 4],"float64"))',
            "LayerNorm",
            {"epsilon": lambda epsilon: epsilon * 1.00001},
            "out",
        ),
        (
            'MultiHeadAttention(4, 2, dropout=0.25, need_weights=True)(Tensor([4, 20, 4],"float32"))',
            "MultiHeadAttention",
            {"dropout": lambda _: 0.5},
            "were kept",
        ),
    ],
)
def test_a_constructor_that_changes_an_argument_is_caught(monkeypatch, config, layer, changes, shown):
    assert check(f"paddle.nn.{config}").category == "pass"
    change_arguments(monkeypatch, getattr(nn, layer), **changes)
    verdict = check(f"paddle.nn.{config}")
    assert verdict.category == "paddle_accuracy"
    assert shown in verdict.gravest.message


def test_a_parameter_that_gets_no_gradient_is_caught(monkeypatch):
    config = f"paddle.nn.Linear(4, 5)({ROWS})"
    assert list(check(config, backward=True).evidence.gradients) == ["input", "self.weight", "self.bias"]
    monkeypatch.setattr(nn.Linear, "forward", lambda self, input: input @ self.weight + self.bias.detach())
    assert check(config, backward=True).gravest.tensor == "self.bias"


def test_a_parameter_that_only_a_plain_list_holds_is_caught(monkeypatch):
    real = nn.Linear.__init__

    @wraps(real)
    def construct(self, *args):
        real(self, *args)
        self.more = [[self.create_parameter([2])]]

    monkeypatch.setattr(nn.Linear, "__init__", construct)
    assert "parameters() leaves out more.0.0" in check(f"paddle.nn.Linear(4, 5)({ROWS})").gravest.message


@pytest.mark.parametrize(
    ("layer", "given"),
    [
        ("TransformerEncoderLayer(4, 2, 6)", WORDS),
        ("TransformerEncoder(paddle.nn.TransformerEncoderLayer(4, 2, 6), 1)", WORDS),
        ("MultiHeadAttention(4, 2, 0.5)", WORDS),
        ("LSTM(4, 3, 2, dropout=0.5)", WORDS),
        ("Sequential(paddle.nn.Dropout(), paddle.nn.Linear(4, 2))", ROWS),
    ],
)
def test_a_dropout_that_cannot_be_read_back_is_no_pass(layer, given):
    verdict = check(f"paddle.nn.{layer}({given})")
    assert verdict.category == "config_convert"
    assert "call .eval() on the layer, or set dropout=0" in verdict.gravest.message
    assert check(f"paddle.nn.{layer}.eval()({given})").category == "pass"


def test_the_layers_in_a_sequential_keep_their_domains_and_their_updates():
    verdict = check('paddle.nn.Sequential(paddle.nn.Embedding(7, 4, max_norm=0.5))(Tensor([9],"int64"))')
    assert verdict.category == "pass"
    assert any("self.0.weight" in name for name in verdict.evidence.outputs)


@pytest.mark.parametrize(
    "layer",
    [
        'BatchNorm(4, "planted")',
        'BatchNorm(4, act="planted")',
        'TransformerEncoderLayer(4, 2, 6, activation="planted")',
        'TransformerDecoderLayer(4, 2, 6, 0.0, "planted")',
        'Transformer(4, 2, 1, 1, 6, activation="planted")',
        'Sequential(("first", paddle.nn.BatchNorm(4, "planted")))',
        'TransformerEncoder(paddle.nn.TransformerEncoderLayer(4, 2, 6, activation="planted"), 1)',
    ],
)
def test_a_line_cannot_name_any_function_as_an_activation(monkeypatch, layer):
    calls = []
    for module in (nn.functional, paddle._legacy_C_ops):
        monkeypatch.setattr(module, "planted", calls.append, raising=False)
    verdict = check(f"paddle.nn.{layer}({WORDS})")
    assert (verdict.category, calls) == ("config_parse", [])
    assert "only to relu" in verdict.gravest.message


@pytest.mark.parametrize(
    ("layer", "name"),
    [
        ('Linear(4, 2, paddle.ParamAttr(name="first"))', "first"),
        ('Linear(4, 2, "second")', "second"),
        ('BatchNorm1D(4, name="third")', "third_mean"),
    ],
)
def test_the_name_of_a_parameter_does_not_stay_in_use(layer, name):
    assert [check(f"paddle.nn.{layer}({ROWS})").category for _ in range(2)] == ["pass", "pass"]
    assert nn.Linear(1, 1, name).weight.name == name


def test_a_layer_leaves_the_process_as_it_was():
    assert check('paddle.nn.Linear(4, 2).eval()(Tensor([3, 4],"float64"))').category == "pass"
    assert paddle.get_default_dtype() == "float32"
    assert paddle.base.framework._dygraph_tracer()._train_mode


def test_the_shipped_lines_change_every_argument_of_every_constructor():
    catalog, changed = checker(False).catalog, defaultdict(set)
    for line in read_lines(map(str, FAMILIES.glob("layers*.txt"))):
        for layer in (found for call in parse(line.config).calls().values() for found in objects_in(call)):
            api = catalog.find(layer.api)
            given, defaults = Made(api).arguments_of(layer), api.signature.defaults
            changed[api.function] |= {name for name in given if given[name] != defaults.get(name, ...)}
    left = {
        f"{layer.__name__}({name})"
        for layer in changed
        if issubclass(layer, nn.Layer | paddle.ParamAttr)
        for name, parameter in inspect.signature(layer).parameters.items()
        if name not in (*changed[layer], "name", "device") and parameter.kind != parameter.VAR_KEYWORD
    }
    # The docstrings allow only the default there.
    assert left == {f"MaxUnPool{rank}D(data_format)" for rank in (1, 2, 3)}
