"""Subtle faults, planted in Paddle, that accuracy mode must catch at its default settings."""

import paddle
import paddle.nn.functional as F
import pytest

from tests.support import check, symptoms

REAL = {name: getattr(paddle, name) for name in ("sin", "tanh", "erf", "exp", "var", "sum", "abs")}
REAL |= {f"nn.functional.{name}": getattr(F, name) for name in ("layer_norm", "softmax")}


def with_gradient(value, like):
    return value.detach() + (like - like.detach())


def half_accumulator(x):
    total = paddle.to_tensor(x.numpy().cumsum(-1, dtype="float16")[..., -1])
    return with_gradient(total.astype("float32"), REAL["sum"](x.astype("float32"), -1)).astype(x.dtype)


def wrong_tail(x):
    error = paddle.zeros_like(x)
    error[-1] = 1e-3
    return REAL["tanh"](x) + error


def overwrites_its_input(x):
    out = REAL["sin"](x.clone())
    x.data = x * 2
    return out


def vector(dtype="float32", size=300):
    return f'Tensor([{size}],"{dtype}")'


FAULTS = {
    "1e-3 relative error": ("exp", vector(), lambda x: REAL["exp"](x) * 1.001),
    "1e-3 on a single element": ("sin", vector(size=1), lambda x: REAL["sin"](x) * 1.001),
    "float64 in float32": (
        "sin",
        vector("float64"),
        lambda x: REAL["sin"](x.astype("float32")).astype("float64"),
    ),
    "approximated erf": (
        "erf",
        vector(),
        lambda x: with_gradient(REAL["tanh"](1.1283792 * (x + 0.08943 * x**3)), REAL["erf"](x)),
    ),
    "wrong epsilon": (
        "nn.functional.layer_norm",
        'Tensor([4, 64],"float32"), 64',
        lambda x, normalized_shape, weight=None, bias=None, epsilon=1e-5: REAL["nn.functional.layer_norm"](
            x, normalized_shape, epsilon=1e-6
        ),
    ),
    "biased variance": (
        "var",
        vector(size=4096),
        lambda x, axis=None, unbiased=True, keepdim=False: REAL["var"](x, unbiased=False),
    ),
    "half accumulator": (
        "sum",
        'Tensor([4, 4096],"float16"), -1',
        lambda x, axis=None, dtype=None, keepdim=False: half_accumulator(x),
    ),
    "one wrong tail element": ("tanh", vector(size=100_003), wrong_tail),
    "tiny outputs wholly wrong": (
        "nn.functional.softmax",
        vector(size=200_000),
        lambda x, axis=-1, dtype=None: with_gradient(x * 0, REAL["nn.functional.softmax"](x)),
    ),
    "gradient times 1.005": (
        "tanh",
        vector(),
        lambda x: with_gradient(REAL["tanh"](x), REAL["tanh"](x) * 1.005),
    ),
    "integers off by one": ("abs", vector("int64"), lambda x: REAL["abs"](x) + (x > 2**24).astype("int64")),
    "integers through float32": (
        "abs",
        vector("int32"),
        lambda x: REAL["abs"](x.astype("float32")).astype("int32"),
    ),
    "truncation for floor": ("floor", vector(size=6), lambda x: paddle.trunc(x)),
    "wrong only beyond 1": ("sin", vector(size=6), lambda x: REAL["sin"](x.clip(-1, 1))),
    "missing conjugate": (
        "exp",
        vector("complex64"),
        lambda x: with_gradient(REAL["exp"](x), x * REAL["exp"](x).detach().conj()),
    ),
    "no gradient": ("sin", vector(), lambda x: REAL["sin"](x).detach()),
    "input overwritten": ("sin", vector(), overwrites_its_input),
}


def plant(monkeypatch, name, fault):
    monkeypatch.setattr(f"paddle.{name}", fault)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", FAULTS)
def test_the_fault_is_caught_and_the_real_api_passes(monkeypatch, kind, seed):
    name, arguments, fault = FAULTS[kind]
    config = f"paddle.{name}({arguments})"
    assert check(config, seed=seed).category == "pass"
    plant(monkeypatch, name, fault)
    assert check(config, seed=seed).category == "paddle_accuracy"


def test_a_finite_difference_names_the_wrong_gradient(monkeypatch):
    name, arguments, fault = FAULTS["gradient times 1.005"]
    plant(monkeypatch, name, fault)
    verdict = check(f"paddle.{name}({arguments})")
    assert symptoms(verdict) == [("compare backward", "value")]
    assert "the dygraph gradient is the wrong one" in verdict.gravest.message
    assert check(f"paddle.{name}({arguments})", backward=False).category == "pass"


def test_a_fault_on_edge_values_only_names_the_profile_and_the_input(monkeypatch):
    plant(monkeypatch, "tanh", lambda x: REAL["tanh"](paddle.where(x.isnan(), paddle.zeros_like(x), x)))
    config = f"paddle.tanh({vector(size=6)})"
    assert check(config).category == "pass"
    verdict = check(config, values="all")
    assert (verdict.category, verdict.gravest.profile) == ("paddle_edge", "nan")
    assert "x=nan" in verdict.gravest.message


def test_the_users_tolerances_replace_the_judgement(monkeypatch, tmp_path):
    plant(monkeypatch, "exp", lambda x: REAL["exp"](x) * 1.001)
    config = f"paddle.exp({vector()})"
    assert check(config, rtol=2e-3).category == "pass"
    assert check(config, rtol=5e-4).category == "paddle_accuracy"
    assert check(config, bitwise=True).category == "paddle_bitwise"
    (tmp_path / "t.yaml").write_text("version: 1\napis:\n  paddle.ex*: {rtol: 2e-3}\n")
    assert check(config, bitwise=True, tolerances=str(tmp_path / "t.yaml")).category == "pass"


MANY_ROWS = 'Tensor([30000, 6],"float32")'


@pytest.mark.parametrize("mode", ["accuracy", "cinn_vs_dygraph"])
@pytest.mark.parametrize(
    "call",
    [
        f"softmax({MANY_ROWS})",
        'normalize(Tensor([100000, 2],"float32"))',
        'layer_norm(Tensor([2000, 2],"float32"), 2)',
    ],
)
def test_digits_that_cancel_in_a_few_of_many_rows_are_no_fault(call, mode):
    assert check(f"paddle.nn.functional.{call}", mode).category.startswith("pass")


def test_one_wrong_row_among_many_is_still_caught(monkeypatch):
    def wrong_in_one_row(x, axis=-1, dtype=None):
        out, factors = REAL["nn.functional.softmax"](x), paddle.ones([30000, 1], x.dtype)
        factors[12345] = 1.001
        return with_gradient(out, out * factors)

    plant(monkeypatch, "nn.functional.softmax", wrong_in_one_row)
    verdict = check(f"paddle.nn.functional.softmax({MANY_ROWS})")
    assert symptoms(verdict) == [("compare backward", "value")]


@pytest.mark.parametrize("dtypes", [(paddle.float32,), (paddle.float32, paddle.float64)], ids=["one", "both"])
def test_a_decomposed_formula_may_round_more_but_one_wrong_element_is_caught(monkeypatch, dtypes):
    config, real = 'paddle.nn.functional.log_softmax(Tensor([4, 2048],"float32"))', F.log_softmax
    assert check(config, "cinn_vs_dygraph").category == "pass_without_cinn"

    def wrong_in_a_graph(x, axis=-1, dtype=None):
        if paddle.in_dynamic_mode() or x.dtype not in dtypes:
            return real(x)
        factors = 1 + (paddle.arange(2048) == 77).astype(x.dtype) * 1e-3
        return real(with_gradient(x, x * factors))

    plant(monkeypatch, "nn.functional.log_softmax", wrong_in_a_graph)
    assert symptoms(check(config, "cinn_vs_dygraph")) == [("compare backward", "value")]
