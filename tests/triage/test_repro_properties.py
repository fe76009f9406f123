"""Scripts for random results, for a layer's parameters, for written arguments and for sparse tensors."""

import numpy as np
import paddle
import pytest

from apitest.core.errors import UsageError
from apitest.core.tensors import HostTensor
from apitest.core.verdict import Finding, Verdict
from apitest.modes.checker import Checker
from apitest.runners.paddle_tensors import to_paddle
from apitest.settings import Settings
from apitest.triage.repro import draws, write_reproducer
from apitest.triage.repro.frameworks import Paddle
from apitest.triage.repro.samplers import sampler_of
from apitest.triage.repro.source import Arrays
from tests.support import check
from tests.triage.scripts import fails_only_under, planted, run, script_for

F = paddle.nn.functional
X = 'Tensor([3, 4],"float32")'


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(draws, "_MOST_DRAWS", 300)


def one_mask_for_the_batch(real, x):
    return x * real(paddle.ones_like(x[:1]))


@pytest.mark.parametrize(
    ("config", "fault", "complaint"),
    [
        ("paddle.rand([50])", ("rand", lambda real, shape: real(shape) ** 1.5), "values at or below"),
        (f"a = paddle.abs({X}); paddle.poisson(a)", ("poisson", lambda real, x: real(x) + 1), "in Paddle"),
        (
            'paddle.nn.functional.dropout2d(Tensor([4, 60, 1, 2],"float32"))',
            ("dropout2d", one_mask_for_the_batch, F),
            "neighbours along axis 0",
        ),
        (
            "paddle.randn([3])",
            ("randn", lambda real, shape: paddle.to_tensor([0.5, -1.0, 0.1])),
            "every seed gives the same",
        ),
    ],
)
def test_a_script_shows_wrong_draws(config, fault, complaint, tmp_path):
    fails_only_under(planted(*fault), config, tmp_path, complaint)


SOUND_DRAWS = [
    "paddle.rand([5])",
    "paddle.uniform([5], min=-3.0, max=2.0)",
    "paddle.randn([5], 'float64')",
    f"paddle.normal({X}, 2.0)",
    "paddle.log_normal(0.5, 0.25, [5])",
    f"paddle.Tensor.exponential_({X}, 3.0)",
    f"paddle.Tensor.cauchy_({X}, 1.0, 2.0)",
    f"paddle.bernoulli({X})",
    f"paddle.bernoulli_({X}, 0.2)",
    f'paddle.binomial(Tensor([3, 4],"int64"), {X})',
    f"paddle.standard_gamma({X})",
    "paddle.randint(5, shape=[6])",
    "paddle.randint(-2, 5, [6])",
    "paddle.randperm(5)",
    f"paddle.nn.functional.dropout({X}, 0.3, 1)",
    'paddle.nn.functional.dropout1d(Tensor([1, 6, 2],"float32"), 0.3)',
    f"paddle.nn.Dropout(0.3)({X})",
    'paddle.nn.Dropout2D(0.3, "NHWC")(Tensor([2, 2, 2, 3],"float32"))',
    *(
        f"paddle.distribution.{name}({X}, {X}).sample([2])"
        for name in ("Normal", "LogNormal", "Cauchy", "Laplace", "Gumbel", "Uniform", "Gamma", "Beta")
    ),
    *(
        f"paddle.distribution.{name}({X}).sample([2])"
        for name in ("Exponential", "Chi2", "Poisson", "Geometric")
    ),
    f"paddle.distribution.StudentT({X}, {X}, {X}).sample([2])",
    f"paddle.distribution.Binomial(7, {X}).sample([2])",
    "paddle.distribution.LKJCholesky(2, 1.5).sample([20])",
]


def script_for_draws(config, directory):
    finding = Finding("paddle_accuracy", "compare forward", "property", "")
    write_reproducer(
        Verdict(config, 0, [finding]).to_record(), Settings("accuracy"), directory / "draws.py", {}
    )
    return directory / "draws.py"


@pytest.mark.parametrize("config", SOUND_DRAWS)
def test_sound_draws_pass(config, tmp_path):
    assert len(run(script_for_draws(config, tmp_path))["actual"]) == 300


@pytest.mark.parametrize("first", [0, 1])
def test_whole_geometric_draws_pass_wherever_they_start(first, tmp_path):
    def mended(real, x, probs):
        return paddle.assign(real(x, probs).floor() + first, x)

    with planted("geometric_", mended, paddle.Tensor):
        run(script_for_draws(f"paddle.Tensor.geometric_({X}, 0.4)", tmp_path))


def test_numpys_correlation_factors_satisfy_the_reference():
    names, rng = {"np": np, "shape": (1000, 6)}, np.random.default_rng(0)
    exec(sampler_of("paddle.distribution.LKJCholesky.sample").helper, names)  # noqa: S102
    factors = np.zeros((1000, 4, 4))
    factors[(..., *np.tril_indices(4, -1))] = names["correlation_factor"](rng, 4, 0.7)
    factors += np.sqrt(1 - (factors**2).sum(-1, keepdims=True)) * np.eye(4)
    tensor = paddle.to_tensor(factors, "float32")

    def shuffled(real, *args):
        return tensor[paddle.randperm(1000)]

    with planted("sample", shuffled, paddle.distribution.LKJCholesky):
        assert check("paddle.distribution.LKJCholesky(4, 0.7).sample([1000])").category == "pass"


GRAPH = 'Tensor([20],"int64"), Tensor([7],"int64"), Tensor([3],"int64")'


def with_first_result(change):
    def faulty(real, *args):
        first, *rest = real(*args)
        return change(first), *rest

    return faulty


@pytest.mark.parametrize(
    ("api", "arguments", "change", "complaint"),
    [
        ("linalg.svd", X, lambda u: u * 1.01, "U is not orthonormal"),
        ("linalg.svd", f"{X}, True", lambda u: -u, "is not the matrix"),
        ("linalg.qr", 'Tensor([4, 2],"float64"), "complete"', lambda q: q * 1.01, "Q is not orthonormal"),
        ("geometric.sample_neighbors", f"{GRAPH}, 2", lambda sample: sample + 9, "of its neighbours"),
        ("incubate.graph_khop_sampler", f"{GRAPH}, [2]", lambda sources: sources * 0, "of its neighbours"),
    ],
)
def test_a_script_shows_a_broken_rule(api, arguments, change, complaint, tmp_path):
    module, name = api.split(".")
    fault = planted(name, with_first_result(change), getattr(paddle, module))
    fails_only_under(fault, f"paddle.{api}({arguments})", tmp_path, complaint)


def test_a_property_that_numpy_cannot_state_gets_no_script(tmp_path):
    with pytest.raises(UsageError, match="only apitest's reference"):
        script_for_draws(f"paddle.multinomial({X})", tmp_path)
    with pytest.raises(UsageError, match="its own seed"):
        script_for_draws("paddle.uniform([5], seed=3)", tmp_path)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda layer: setattr(layer, "bias", None), "the layer has"),
        (lambda layer: setattr(layer, "extra", layer.create_parameter([1])), "the layer has"),
        (lambda layer: setattr(layer, "bias", layer.create_parameter([1])), r"\[1\] is not \[2\]"),
        (lambda layer: setattr(layer.bias, "stop_gradient", True), "bias should be trained"),
    ],
)
@pytest.mark.parametrize(
    "config", [f"paddle.nn.Linear(4, 2)({X})", f"paddle.nn.Linear(4, 2)(paddle.exp({X}))"]
)
def test_a_script_shows_what_is_wrong_with_a_layers_parameters(config, spoil, complaint, tmp_path):
    def construct(real, layer, *args):
        real(layer, *args)
        spoil(layer)

    text = fails_only_under(planted("__init__", construct, paddle.nn.Linear), config, tmp_path, complaint)
    assert "\nlayer = paddle.nn.Linear(4, 2)\n" in text


def test_a_script_shows_a_parameter_that_is_not_listed(tmp_path):
    def in_a_list(real, layer, *args):
        real(layer, *args)
        layer.kept = [layer.bias]

    def only_in_a_list(real, layer, *args):
        real(layer, *args)
        vars(layer)["kept"] = [layer.create_parameter([2])]

    with planted("__init__", only_in_a_list, paddle.nn.Linear):
        script = script_for(f"paddle.nn.Linear(4, 2)({X})", tmp_path)
        with pytest.raises(AssertionError, match=r"leaves out kept\.0"):
            run(script)
    with planted("__init__", in_a_list, paddle.nn.Linear):
        run(script)


@pytest.mark.parametrize(
    ("config", "fault", "complaint"),
    [
        (f"paddle.sin({X}, out={X})", ("sin", lambda real, x, out: real(x)), "out does not hold"),
        (f"paddle.tanh_({X})", ("tanh_", lambda real, x: paddle.tanh(x)), "x does not hold"),
        (f"paddle.tanh_({X})", ("tanh_", lambda real, x: real(x).detach()), "has no gradient"),
    ],
)
def test_a_script_shows_an_argument_that_is_not_the_result(config, fault, complaint, tmp_path):
    fails_only_under(planted(*fault), config, tmp_path, complaint)


def line_in(layout):
    """The layout is drawn, so try sizes until it is this one."""
    checker = Checker(Settings("accuracy"))
    lines = (f'paddle.sparse.sin(Tensor([{rows}, 5],"float32"))' for rows in range(3, 60))
    return next(line for line in lines if checker.case_of(line).source.draw().tensors[0].sparse == layout)


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_a_script_shows_the_lost_gradient_of_a_sparse_tensor(layout, tmp_path):
    fault = planted("sin", lambda real, x: real(x.detach()), paddle.sparse)
    assert ("stored_like" in fails_only_under(fault, line_in(layout), tmp_path)) == (layout == "csr")


@pytest.mark.parametrize("layout", ["csr", "coo", "coo_uncoalesced"])
def test_a_sparse_input_keeps_its_stored_zeros_and_repeats(layout):
    tensor = HostTensor.of(np.array([[1.5, -0.0], [0.0, 2.0]], "float32"))
    tensor.sparse = layout
    exec(f"x = {Paddle('cpu').tensor(Arrays(), 'x', tensor)}", names := {"np": np, "paddle": paddle})  # noqa: S102
    assert names["x"].values().tolist() == to_paddle(tensor, paddle.CPUPlace()).values().tolist()
    assert names["x"].nnz() >= 3
