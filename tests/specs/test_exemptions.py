"""Every exemption has a reason, and what only followed Paddle is held to mathematics and the docstrings."""

import math
from dataclasses import replace
from functools import cache, wraps
from pathlib import Path

import numpy as np
import paddle
import pytest
import torch

from apitest.cli.main import main
from apitest.modes.checker import Checker
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.specs.exemptions import exemptions_of
from apitest.specs.nn import dropouts, loss_classes, loss_elementwise, loss_margins, normalisation
from apitest.specs.registry import SPECS, load_specs
from apitest.specs.signal import audio
from apitest.specs.tensor import reshaping
from apitest.specs.toolkit import Violation
from tests.support import check

pytestmark = pytest.mark.filterwarnings("ignore")
F = "paddle.nn.functional."


def T(*shape, dtype="float64"):
    return f'Tensor({list(shape)},"{dtype}")'


MATRIX_NMS = f"paddle.vision.ops.matrix_nms({T(2, 9, 4)}, {T(2, 3, 9)}, 0.2, 0.1, 10, 12)"
PROPOSALS = (
    f"paddle.vision.ops.generate_proposals({T(1, 2, 3, 3)}, {T(1, 8, 3, 3)}, {T(1, 2)}, "
    f"{T(3, 3, 2, 4)}, {T(3, 3, 2, 4)}, return_rois_num=True)"
)


@cache
def checker():
    return Checker(Settings("accuracy"))


def test_every_built_in_exemption_has_a_reason():
    specs = [
        s
        for s in load_specs().values()
        if not s.reference or s.reference.__module__.startswith("apitest.specs")
    ]
    assert not [(s.names[0], e) for s in specs for e in exemptions_of(s) if not e.reason]


def test_coverage_shows_the_reasons_and_a_plugin_needs_none(tmp_path, capsys):
    (plugin := tmp_path / "exempt.py").write_text(
        "from apitest.specs.toolkit import api\n"
        '@api("apitest.mine", constants=("boxes",), nominal={"slope": "Seven digits."})\n'
        "def mine(x, boxes, slope):\n"
        '    raise ValueError("never valid")\n'
    )
    try:
        assert main(["coverage", "--exemptions", "--plugin", str(plugin)]) == 0
    finally:
        SPECS.pop("apitest.mine", None)
    shown = " ".join(capsys.readouterr().out.split())
    for expected in (
        "No reason is given. apitest.mine(boxes)",
        "Seven digits. apitest.mine(slope)",
        "never valid apitest.mine",
        "distribution.Normal(loc,scale)",
        "distribution.Normal.sample(self)",
        "same total_count distribution.Binomial",
        "no gradient kernel yet. linalg.eigvals(x)",
    ):
        assert expected in shown
    assert "distribution.Normal.entropy" not in shown, "a method does not repeat its class"


@pytest.mark.parametrize(
    ("config", "name"),
    [
        (f"{F}binary_cross_entropy({T(6)}, {T(6)})", "label"),
        (f"{F}binary_cross_entropy_with_logits({T(6)}, {T(6)}, pos_weight={T(6)})", "label"),
        (f"{F}binary_cross_entropy_with_logits({T(6)}, {T(6)}, pos_weight={T(6)})", "pos_weight"),
        (f"{F}log_loss({T(6, 1)}, {T(6, 1)})", "label"),
        (f"{F}sigmoid_focal_loss({T(2, 3)}, {T(2, 3)})", "label"),
        (f"{F}kl_div({T(2, 3)}, {T(2, 3)}, log_target=True)", "label"),
        (f"{F}cross_entropy({T(2, 3)}, {T(2, 3)}, soft_label=True)", "label"),
        (f"{F}nll_loss({T(6, 3)}, {T(6, dtype='int64')}, {T(3)})", "weight"),
        (f"paddle.quantile({T(3, 7)}, {T(2)}, 1)", "q"),
        (f"paddle.linalg.lstsq({T(5, 3)}, {T(5, 2)}, driver='gelsd')", "x"),
        (f"paddle.gammainc({T(6)}, {T(6)})", "x"),
        (f"paddle.vision.ops.roi_align({T(1, 2, 9, 9)}, {T(2, 4)}, {T(1, dtype='int32')}, 2)", "boxes"),
        (
            f"paddle.vision.ops.yolo_loss({T(2, 16, 6, 6)}, {T(2, 3, 4)}, {T(2, 3, dtype='int32')}, "
            "[8, 12, 20, 14, 40, 50], [0, 1], 3, 0.4, 16)",
            "gt_box",
        ),
        (
            f"paddle.vision.ops.yolo_box({T(2, 16, 3, 3)}, {T(2, 2, dtype='int32')}, "
            "[8, 12, 20, 14], 3, 0.1, 16)",
            "x",
        ),
        (f"paddle.vision.ops.box_coder({T(2, 4)}, {T(2, 4)}, {T(3, 4)})", "target_box"),
        *[(MATRIX_NMS, name) for name in ("bboxes", "scores")],
        *[(PROPOSALS, name) for name in ("scores", "bbox_deltas", "anchors")],
    ],
)
def test_a_gradient_that_paddle_lacks_is_a_finite_difference(config, name):
    case, runner = checker().case_of(config), ReferenceRunner()
    inputs = case.source.draw()
    outcome, index = runner.run(case, inputs), next(slot.index for slot in case.slots if slot.name == name)
    upstream, values = inputs.upstream(outcome.outputs), inputs.tensors[index].values
    # Towards the middle, so that labels of 0 and 1 stay valid.
    direction = (0.5 - values) * np.random.default_rng(0).uniform(0.5, 1, values.shape) * (values != 0)
    direction += 0 if name == "gt_box" else values == 0

    def loss(step):
        tensors = [
            t.holding(values + step * direction) if at == index else t for at, t in enumerate(inputs.tensors)
        ]
        outputs = runner.run(case, replace(inputs, tensors=tensors, upstream=None)).outputs
        return sum((outputs[path].values * gradient.values).sum() for path, gradient in upstream.items())

    slope = (outcome.gradients[name].values * direction).sum()
    assert slope != 0
    assert slope == pytest.approx((loss(1e-8) - loss(0)) / 1e-8, rel=1e-4)


def test_the_label_minus_100_is_tried_by_default():
    verdict = check(f"{F}cross_entropy({T(8, 5)}, {T(8, dtype='int64')})", backward=False)
    assert "ignored_labels" in verdict.evidence.profiles
    x, label = torch.randn(4, 3), torch.tensor([0, -100, 2, -100])
    ours = loss_classes.cross_entropy(x, label, None, -100, "mean", False, -1, True, 0)
    torch.testing.assert_close(ours, torch.nn.functional.cross_entropy(x, label))


def test_references_follow_the_docstrings():
    one, tiny = torch.ones(1, 3, 1, dtype=torch.float64), torch.full((1, 2), 1e-30)
    assert normalisation.local_response_norm(one, 3, 1, 1, 1, "NCL").flatten().tolist() == [
        1 / 3,
        1 / 4,
        1 / 3,
    ]
    assert loss_classes.dice_loss(torch.tensor([[1.0, 0]]), torch.tensor([[0]]), 0.5) == 0
    assert loss_margins.cosine_embedding_loss(tiny, tiny, torch.ones(1), 0, "sum") == pytest.approx(
        0, abs=1e-6
    )
    assert audio.hz_to_mel(6400, False) == pytest.approx(42, rel=1e-14)
    assert SPECS["paddle.floor"].reference(torch.tensor([1])).dtype == torch.float32


def test_binary_cross_entropy_has_no_floor():
    x = torch.tensor([0.0, 1, 0, 1], requires_grad=True)
    losses = loss_elementwise.binary_cross_entropy(x, torch.tensor([0.0, 1, 1, 0]), None, "none")
    assert losses.tolist() == [0, 0, math.inf, math.inf]
    assert torch.autograd.grad(losses.sum(), x)[0][:2].tolist() == [1, -1]


X, IMAGE = T(4, 3), T(1, 1, 4, 4)


@pytest.mark.parametrize(
    ("refused", "accepted"),
    [
        (f"paddle.var({X}, unbiased=True, correction=2)", f"paddle.var({X}, unbiased=True)"),
        (f"paddle.pow_({X}, {X})", f"paddle.pow({X}, {X})"),
        (f"{F}interpolate({IMAGE}, [6, 6], 2)", f"{F}interpolate({IMAGE}, [6, 6])"),
        (f"{F}interpolate({IMAGE}, [6, 6], align_corners=True)", f"{F}interpolate({IMAGE}, [6, 6])"),
        (f"{F}interpolate({IMAGE}, None, 0.5, 'area')", f"{F}interpolate({IMAGE}, [2, 2], None, 'area')"),
    ],
)
def test_a_call_that_only_paddle_refuses_has_the_documented_result(refused, accepted):
    assert check(refused).category == "paddle_error"
    case, twin = checker().case_of(refused), checker().case_of(accepted)
    inputs = replace(twin.source.draw(), upstream=None)
    ours, paddles = ReferenceRunner().run(case, inputs), checker().mode.subject.run(twin, inputs)
    np.testing.assert_allclose(ours.outputs["out"].values, paddles.outputs["out"].values)


def test_assign_cannot_resize_a_view():
    view = 'Tensor([3, 4],"float64",is_contiguous=False)'
    assert check(f"paddle.assign({T(6)}, {view})").category == "both_error"
    assert check(f"paddle.assign({T(6)}, {T(3, 4)})", "layout").category == "inconclusive"
    assert check(f"paddle.assign({T(3, 4)}, {T(3, 4)})", "layout").category == "pass"


def test_dropout1d_may_not_share_a_mask_between_samples():
    x = torch.ones(2, 200, 3)
    with pytest.raises(Violation, match="axis 0"):
        dropouts.dropout1d(x, 0.5, True, False, [x * 2 * (torch.rand(200, 1) < 0.5)])


def test_as_strided_reads_the_memory_behind_a_strided_input():
    x = torch.arange(12.0)[::2].requires_grad_()
    ours, theirs = reshaping.as_strided(x, [2], [2], 0, strides=(2,)), x.as_strided([2], [2])
    assert ours.equal(theirs)
    assert torch.autograd.grad(ours.sum(), x)[0].equal(torch.autograd.grad(theirs.sum(), x)[0])


@pytest.mark.parametrize(
    ("config", "category"),
    [
        ('paddle.as_strided(Tensor([6],"int32",is_contiguous=False), [2], [2])', "pass"),
        ('paddle.view(Tensor([3, 4],"float32",is_contiguous=False), [12])', "both_error"),
        ("paddle.arange(0, 9007199254740994, 9007199254740993)", "pass"),
        (f"paddle.Tensor.__sub__({T(3)}, False)", "pass"),
        (f'paddle.cast({T(3, dtype="float32")}, dtype="double")', "pass"),
        (f'{F}interpolate({T(1, 1, 2, 2)}, [4, 4], mode="cubical")', "both_error"),
        ("paddle.arange(0, 5, 0)", "both_error"),
    ],
)
def test_references_raise_no_false_alarm(config, category):
    assert check(config).category == category


def test_backward_does_not_start_from_an_output_that_was_not_asked_for():
    case = checker().case_of(
        f"paddle.linalg.lu_unpack({T(3, 3)}, {T(3, dtype='int32')}, unpack_pivots=False)"
    )
    inputs = case.source.draw()
    actual = checker().mode.subject.run(case, inputs)
    expected = ReferenceRunner().run(case, inputs, actual)
    np.testing.assert_allclose(actual.gradients["x"].values, expected.gradients["x"].values)


@pytest.mark.parametrize("mode", ["paddle_only", "static_vs_dygraph"])
def test_an_optimizer_op_may_update_its_state(mode):
    x, one = T(4, dtype="float32"), T(1, dtype="float32")
    adam = f"{x}, {x}, {one}, {x}, {x}, None, {one}, {one}, None, None, 0.9, 0.999, 1e-8, 1.0, 0.01, True"
    for call in (
        f'momentum_({x}, {x}, {x}, {one}, None, 0.9, False, "", 0.0, False, 1.0)',
        f"adamw_({adam}, False, 1000, False, False, False)",
    ):
        assert check(f"paddle._C_ops.{call}", mode).category == "pass"


def test_a_recording_from_before_the_label_had_a_gradient_still_replays(monkeypatch):
    """Release 0.1.0 made it, with the gradients of the input and the weight."""
    x = T(3, dtype="float32")
    config, recording = (
        f"{F}binary_cross_entropy({x}, {x}, {x})",
        str(Path(__file__).with_name("released_recording")),
    )
    verdict = check(config, "replay", recording=recording)
    assert (verdict.category, list(verdict.evidence.gradients)) == ("pass", ["input", "weight"])
    real = paddle.nn.functional.binary_cross_entropy

    @wraps(real)
    def wrong_in_weight(input, label, weight):
        return real(input, label, weight) + (weight - weight.detach()).sum()

    monkeypatch.setattr(paddle.nn.functional, "binary_cross_entropy", wrong_in_weight)
    verdict = check(config, "replay", recording=recording)
    assert [(finding.tensor, finding.gradient) for finding in verdict.findings] == [("weight", True)]
