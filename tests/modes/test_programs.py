"""Programs of several calls: their inputs, their rounding, and the call that a failure names."""

# ruff: noqa: E501 - a program reads best on one line
import functools

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest

from apitest.modes.checker import Checker
from apitest.settings import Settings
from tests.support import check, symptoms


def tensor(*shape, dtype="float32"):
    return f'Tensor({list(shape)},"{dtype}")'


X = tensor(4, 6)
TEN_CALLS = (
    f"x = {tensor(8, 16)}; a = paddle.nn.functional.layer_norm(x, 16); b = a @ {tensor(16, 16)}; c = paddle.tanh(b); "
    "d = c + x; e = paddle.sin(d); f = e * a; g = paddle.nn.functional.softmax(f); h = g.transpose([1, 0]); "
    "i = paddle.erf(h); j = i.sum(-1); return j, e"
)
SOUND = {
    "ten calls": TEN_CALLS,
    "softmax by hand": f"x = {X}; m = x.max(-1, keepdim=True); e = paddle.exp(x - m); return e / e.sum(-1, keepdim=True), m",
    "a domain through a reshape and a cast": f'paddle.log({X}.reshape([24]).astype("float64")).sum()',
    "a computed value in a domain": f"x = {X}; y = {X}; paddle.log(x - y) * paddle.sqrt(y)",
    "two domains for one input": f"x = {X}; paddle.log(x) + paddle.asin(x)",
    "overflow": f"paddle.exp(paddle.exp(paddle.exp({X})))",
    "saturation": f"paddle.nn.functional.sigmoid(({tensor(64, 512)} ** 2).sum(-1))",
    "indices through a concat": f"i = {tensor(3, dtype='int64')}; paddle.gather({X}, paddle.concat([i, i]))",
    "computed indices": f"paddle.nn.functional.embedding({tensor(8, dtype='int64')} + 1, {tensor(10, 6)}).sum(0)",
    "labels from floats": f't = {tensor(4)}.cast("int64"); x = {X}; paddle.nn.functional.nll_loss(x, t + 1) * x.gather(t, 1)',
    "sizes from tensors": f"s = {tensor(2, dtype='int32')}; {X}.reshape([s[0], s[1]]).T",
    "sizes from a shape": f"x = {X}; x.reshape([x.shape[0] * 2, -1]).astype(x.dtype) * x.shape[1]",
    "a list of results": f"a, b = paddle.split({X}, 2, 1); paddle.concat([b * a, a], 1)",
    "a write": f"x = {X}; a = x * 2; b = paddle.assign(a); a[1] = {tensor(6)}; return a, b",
    "state": f"paddle.nn.functional.batch_norm({X} * 2, {tensor(6)}, {tensor(6)}, None, None, training=True).tanh()",
    "a choice among ties": f"x = {X}; v, i = paddle.topk(x.floor(), 2); paddle.take_along_axis(x, i, 1) * v",
    "dropouts of zeros": (
        f"h = paddle.nn.functional.dropout(paddle.nn.functional.relu({tensor(40, 50)}), 0.3); "
        f"paddle.nn.functional.dropout(h @ {tensor(50, 7)}, 0.5).tanh()"
    ),
    "near ties": (
        f"h = paddle.nn.functional.layer_norm({tensor(300, 100)} @ {tensor(100, 300)}, 300) * 1000; "
        "return paddle.floor(h), paddle.where(h.sin() > 0, h, -h), paddle.nonzero(h.cos() > 0.5)"
    ),
}
REAL = {name: getattr(paddle, name) for name in ("sin", "tanh", "erf")}


def spoiled(name, where, only_in_graphs=False):
    def call(x, name_=None):
        out = REAL[name](x)
        if only_in_graphs and paddle.in_dynamic_mode():
            return out
        # Not `detach`, whose shared memory Paddle's auto-recompute gets wrong.
        constant = paddle.assign(out)
        constant.stop_gradient = True
        change = constant if where == "forward" else out - constant
        return out + change * 1e-3

    return call


@pytest.mark.parametrize("mode", ["accuracy", "cinn_vs_dygraph"])
@pytest.mark.parametrize("kind", SOUND)
def test_a_sound_program_passes_under_five_seeds(kind, mode):
    for seed in range(5):
        verdict = check(SOUND[kind], mode, seed=seed)
        assert verdict.category.startswith("pass"), verdict.gravest.message
        assert verdict.evidence.outputs and verdict.evidence.gradients


@pytest.mark.parametrize("mode", ["accuracy", "cinn_vs_dygraph"])
@pytest.mark.parametrize("where", ["forward", "backward"])
@pytest.mark.parametrize(("name", "statement"), [("tanh", "c"), ("sin", "e"), ("erf", "i")])
def test_a_small_fault_in_one_of_ten_calls_is_caught_and_named(monkeypatch, name, statement, where, mode):
    monkeypatch.setattr(paddle, name, spoiled(name, where, only_in_graphs=mode != "accuracy"))
    verdict = check(TEN_CALLS, mode)
    assert symptoms(verdict) == [(f"compare {where}", "value")]
    call = verdict.gravest.call
    assert (call.api, call.statement, call.alone) == (f"paddle.{name}", statement, True)
    assert verdict.gravest.error.relative == pytest.approx(1e-3, rel=0.05)


def fuse_wrongly(monkeypatch, error):
    """As a compiler might: `erf` is wrong only if it takes a `sin` from the same graph."""

    def erf(x, name=None):
        is_fused = not paddle.in_dynamic_mode() and x.get_defining_op().name() == "pd_op.sin"
        return REAL["erf"](x) * (1 + error) if is_fused else REAL["erf"](x)

    monkeypatch.setattr(paddle, "erf", erf)


def test_a_fault_of_fusion_is_named_by_cutting_the_program_down(monkeypatch):
    fuse_wrongly(monkeypatch, 1e-3)
    verdict = check(
        f"a = paddle.tanh({X}); b = paddle.sin(a); c = paddle.erf(b); (c * a).cos()", "static_vs_dygraph"
    )
    assert verdict.category == "paddle_accuracy"
    assert {(finding.call.statement, finding.call.alone) for finding in verdict.findings} == {("c", False)}


def test_a_fusion_that_rounds_otherwise_may_flip_near_ties(monkeypatch):
    fuse_wrongly(monkeypatch, 1e-6)
    config = f"h = paddle.erf(paddle.sin({tensor(200, 100)})) * 4096; return h.floor() * h, h.cos() > 0"
    verdict = check(config, "static_vs_dygraph")
    assert verdict.category == "pass", verdict.gravest.message
    fuse_wrongly(monkeypatch, 1e-3)
    assert check(config, "static_vs_dygraph").category == "paddle_accuracy"


@pytest.mark.parametrize("mode", ["accuracy", "static_vs_dygraph"])
@pytest.mark.parametrize("name", ["sin", "tanh"])
def test_a_dropout_does_not_switch_off_the_checks_around_it(monkeypatch, name, mode):
    config = f"paddle.tanh(paddle.nn.functional.dropout(paddle.sin({tensor(20, 30)}), 0.25))"
    if mode != "accuracy":
        # The two sides now draw other masks.
        dropout = F.dropout

        @functools.wraps(dropout)
        def transposed(x, p):
            return dropout(x, p) if paddle.in_dynamic_mode() else dropout(x.T, p).T

        monkeypatch.setattr(F, "dropout", transposed)
    assert check(config, mode).category == "pass"
    monkeypatch.setattr(paddle, name, spoiled(name, "forward", only_in_graphs=mode != "accuracy"))
    verdict = check(config, mode)
    assert (verdict.category, verdict.gravest.call.api) == ("paddle_accuracy", f"paddle.{name}")


def test_weights_are_scaled_so_that_a_deep_program_stays_telling():
    layers = "".join(f"h = paddle.nn.functional.relu(h @ {tensor(128, 128)}); " for _ in range(12))
    checker = Checker(Settings("accuracy"))
    case = checker.case_of(f"h = {tensor(8, 128)}; {layers} return h")
    values = checker.mode.subject.run(case, case.source.draw()).outputs["out"].values
    assert 0.1 < np.mean(values > 0) < 0.9 and 0.1 < values.max() < 100


@pytest.mark.parametrize(
    "config",
    [
        f"paddle.nn.functional.relu(-{X}.abs())",
        f"paddle.log(-paddle.exp({X}))",
        f"({X} + paddle.empty([6])).sin()",
    ],
    ids=["constant", "nan", "uninitialised"],
)
def test_a_program_whose_results_say_nothing_is_inconclusive(config):
    assert check(config).category == "inconclusive"


def test_a_write_through_a_view_reaches_the_reference_as_it_does_dygraph():
    config = f"a = {X} * 2; b = a.T[1:]; b[0] = 5.0; b.scale_(3.0); return a, b"
    assert check(config, backward=False).category == "pass"


def test_a_write_that_to_static_refuses_by_design_is_unsupported():
    config = f"a = {X} * 2; b = a.reshape([24]); b.scale_(3.0); return a, b"
    assert check(config, "static_vs_dygraph").category == "unsupported"


@pytest.mark.parametrize("seed", range(4))
def test_an_input_may_be_a_size_after_another_size_was_computed_from_it(seed):
    config = f"n = {tensor(dtype='int32')}; {tensor(84, 40)}.reshape([-1, n // 7, 7]).reshape([-1, n])"
    assert check(config, seed=seed).category == "pass"


def test_an_error_names_its_call():
    verdict = check(f"x = {X}; y = x.sin(); z = y @ x; z.cos()")
    assert (verdict.category, verdict.gravest.call.statement) == ("both_error", "z")


@pytest.mark.parametrize(
    ("config", "column", "cause"),
    [
        (f"x = {X}; y.sin()", 31, "y is not defined"),
        (f'x = {X}; paddle.save(x.sin(), "file")', 31, "tensor API"),
        (f"x = {X}; x.sin().backward()", 39, "tensor API"),
        (f"x = {X}; x.split(2).sin()", 42, "called on a list"),
    ],
)
def test_a_bad_program_is_refused_with_its_column(config, column, cause):
    verdict = check(config)
    assert verdict.category == "config_parse"
    assert f"test:1:{column}: " in verdict.gravest.message and cause in verdict.gravest.message


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("paddle_only", {}),
        ("stability", {}),
        ("layout", {}),
        ("performance", {}),
        ("static_vs_dygraph", {"dynamic_shapes": True}),
        ("static_vs_dygraph", {"values": "all"}),
    ],
)
def test_programs_run_in_every_mode(mode, options):
    verdict = check(SOUND["sizes from a shape"], mode, **options)
    assert verdict.category == "pass", verdict.gravest.message


def test_edge_values_leave_indices_valid_and_name_the_call(monkeypatch):
    config = f'i = {tensor(3)}.cast("int64"); paddle.tanh(paddle.gather({X}, i) * 2)'
    assert check(config, values="all").category == "pass"
    monkeypatch.setattr(
        paddle, "tanh", lambda x: REAL["tanh"](paddle.where(x.isnan(), paddle.zeros_like(x), x))
    )
    verdict = check(config, values="all")
    assert (verdict.category, verdict.gravest.profile, verdict.gravest.call.api) == (
        "paddle_edge",
        "nan",
        "paddle.tanh",
    )


def test_a_recorded_program_is_replayed(monkeypatch, tmp_path):
    options = {"recording": str(tmp_path)}
    for config in (TEN_CALLS, SOUND["dropouts of zeros"]):
        assert check(config, "record", **options).category == "pass"
        assert check(config, "replay", **options).category == "pass"
    monkeypatch.setattr(paddle, "erf", spoiled("erf", "forward"))
    assert check(TEN_CALLS, "replay", **options).category == "paddle_accuracy"


def test_a_random_call_in_a_program_is_drawn_until_its_test_has_power(monkeypatch):
    config = f"paddle.nn.functional.dropout({tensor(4, 5)}.sin(), 0.3).cos()"
    assert check(config).category == "pass"
    dropout = F.dropout
    monkeypatch.setattr(
        F, "dropout", functools.wraps(dropout)(lambda x, p: dropout(x, p + 0.1) * (0.9 - p) / (1 - p))
    )
    verdict = check(config)
    assert (verdict.gravest.symptom, verdict.gravest.call.api) == ("property", "paddle.nn.functional.dropout")


@pytest.mark.parametrize("write", ["g = g + x", "g = g.add_(x)"])
def test_fitting_makes_calls_in_step_with_the_length(monkeypatch, write):
    calls = []
    monkeypatch.setattr(paddle, "sin", lambda x: calls.append(x) or REAL["sin"](x))
    block = f'g = paddle.sin(h); {write}; h = paddle.gather(g, {tensor(4, dtype="int32")}.cast("int64")); '
    Checker(Settings("paddle_only")).case_of(f"x = {X}; h = x * 2; {block * 30} return h")
    assert len(calls) == 30


def test_calls_that_are_written_alike_are_compiled_once_to_name_the_wrong_one(monkeypatch):
    traced = []

    def counted(x):
        if not paddle.in_dynamic_mode():
            traced.append(x.shape)
        return REAL["sin"](x)

    monkeypatch.setattr(paddle, "sin", counted)
    monkeypatch.setattr(paddle, "erf", spoiled("erf", "forward", only_in_graphs=True))
    verdict = check(f"h = {X} * 2; {'h = paddle.sin(h); ' * 20} paddle.erf(h)", "static_vs_dygraph")
    assert verdict.gravest.call.api == "paddle.erf"
    # In the whole program, and alone without and with gradients.
    assert len(traced) == 20 + 2
