"""References refuse what Paddle's docs forbid or what has no meaning, so the fuzzer makes no such call."""

import pytest
import torch

from apitest.config.parser import parse
from apitest.corpus.probe import Probe
from apitest.specs.nn.resampling import interpolate
from apitest.specs.tensor.searching import unique
from tests.support import check

NODES, COUNTS = 'Tensor([3],"int32")', 'Tensor([3],"int32")'
NEIGHBOURS = 'Tensor([9],"int32")'

# A line with a gap, what makes it valid, and what does not.
CALLS = [
    ('linalg.lu_unpack(Tensor([4, 2, 5, 3],"float64"), Tensor({},"int32"))', "[4, 2, 3]", "[4, 3]"),
    ('crop(Tensor([8, 5],"float32"), offsets=list[{},0])', "0", "1"),
    ('Tensor.uniform_(Tensor([4],"float32"), 1.0, {})', "2.0", "1.0"),
    ('bernoulli_(Tensor([1, 6],"float32"), Tensor({},"float32"))', "[6]", "[3, 6]"),
    (f'incubate.graph_khop_sampler({NEIGHBOURS}, Tensor([{{}}],"int32"), {NODES}, list[2])', "7", "1"),
    ('topk(Tensor([4],"float32"), {})', "0", "-1"),
    ('repeat_interleave(Tensor([4],"float32"), {})', "0", "-1"),
    ('signal.stft(Tensor([6],"float32"), 8, 2, center={})', "True", "False"),
    ('nn.functional.temporal_shift(Tensor([4, 4, 2, 2],"float32"), 2, {})', "0.5", "0.6"),
    ('nn.functional.rrelu(Tensor([4],"float32"), 0.5, {}, False)', "2.0", "0.25"),
    ('assign(Tensor({},"float32"), Tensor([3, 4],"float32",is_contiguous=False))', "[3, 4]", "[6]"),
    ('as_strided(Tensor([13],"float32"), list[2,2], list[5,2], {})', "4", "1"),
    ('Tensor.set_(Tensor([2],"float32"), Tensor([13],"float32"), list[2,2], list[5,2], {})', "4", "1"),
    ('distribution.LKJCholesky({}, Tensor([4],"float64")).log_prob(Tensor([4, 3, 3],"float64"))', "3", "2"),
    ('nn.LayerNorm(6, dtype="float64")(Tensor([2, 6],"{}"))', "float64", "float32"),
    (
        f'compat.nanmedian(Tensor([3, 4],"int32"), {{}}, out=tuple({NODES},Tensor([3],"int64")))',
        "1",
        "None",
    ),
    ('nn.functional.interpolate(Tensor([1, 3, 6, 4],"float32"), [2, 2], data_format="{}")', "NHWC", "other"),
    ('nn.functional.upsample(Tensor([1, 3, 6, 4],"float32"), scale_factor=Tensor([{}],"float32"))', "2", "1"),
    ('logit(Tensor([3],"float32"), {})', "0.25", "0.75"),
    (
        'nn.functional.ctc_loss(Tensor([5, 1, {}],"float32"), Tensor([1, 1],"int32"), '
        'Tensor([1],"int64"), Tensor([1],"int64"))',
        "2",
        "1",
    ),
    (f'index_add(Tensor([{{}}, 2],"float32"), {NODES}, 0, Tensor([3, 2],"float32"))', "1", "0"),
    ('sparse.sparse_csr_tensor(list[0,{}], list[2], Tensor([1],"float32"), list[1,5])', "1", "3"),
    ("sparse.sparse_coo_tensor(list[list[1,2,0]], list[1.0,2.0,3.0], list[{}])", "7", "7,3"),
    (
        'sparse.nn.functional.max_pool3d(Tensor([1, 4, 2, 5, 2],"float64"),2,1,"valid",{})',
        "False",
        "True",
    ),
    ('nn.functional.log_loss(Tensor([4, {0}],"float32"), Tensor([4, {0}],"float32"))', "1", "2"),
    ('sum(Tensor([4, 2],"float32"), axis=0, keepdim={})', "True", '"float32"'),
    ("range(7, {}, -3)", "2", "15"),
    ("audio.functional.fft_frequencies(8000, {})", "4", "0"),
    ('crop(Tensor([4, 5],"float32"), Tensor([{}],"int32"))', "2", "0"),
    (
        f'geometric.weighted_sample_neighbors({NEIGHBOURS}, {COUNTS}, Tensor([{{}}],"float32"), {NODES})',
        "9",
        "8",
    ),
    ('vision.ops.nms(Tensor([6, 4],"float32"), 0.5, Tensor([{}],"float32"))', "6", "0"),
    ('vision.ops.box_coder(Tensor([5, {0}],"float32"), None, Tensor([3, {0}],"float32"))', "4", "0"),
    (
        'vision.ops.prior_box(Tensor([1, 2, 3, 4],"float32"), Tensor([1, 3, {}, 8],"float32"), [6.0])',
        "6",
        "0",
    ),
    (
        'vision.ops.yolo_box(Tensor([0, 8, 3, 3],"float32"), Tensor([0, {}],"int32"), [8, 9], 3, 0.1, 16)',
        "2",
        "0",
    ),
    (
        'vision.ops.yolo_loss(Tensor([1, 7, {0}, {0}],"float32"), Tensor([1, 1, 4],"float32"), '
        'Tensor([1, 1],"int32"), [8, 12], [0], 2, 0.7, 32)',
        "2",
        "0",
    ),
    ('nn.functional.conv1d(Tensor([2, 2, 5],"float32"), Tensor([0, {}, 3],"float32"))', "2", "3"),
    (
        'nn.functional.conv1d_transpose(Tensor([2, 2, 2],"float32"), '
        'Tensor([2, 1, 3],"float32"), padding={})',
        "1",
        "2",
    ),
    (
        f"geometric.reindex_heter_graph({NODES}, {{}})",
        f"list[{NEIGHBOURS}], list[{COUNTS}]",
        f"{NEIGHBOURS}, {COUNTS}",
    ),
    (f'geometric.reindex_heter_graph({NODES}, list[{NEIGHBOURS}], list[Tensor([{{}}],"int32")])', "3", "6"),
    (
        'sparse.sparse_coo_tensor(Tensor({},"int64"), Tensor([3],"float32"), list[4,5])',
        "[2, 3]",
        "[2, 3, 1]",
    ),
]


@pytest.fixture(scope="module")
def probe():
    return Probe()


@pytest.mark.parametrize(("line", "valid", "invalid"), CALLS)
def test_only_the_valid_call_is_taken(probe, line, valid, invalid):
    assert probe.outcome(parse(f"paddle.{line.format(valid)}"))
    assert not probe.outcome(parse(f"paddle.{line.format(invalid)}"))


@pytest.mark.parametrize(
    "line",
    [
        'nn.functional.dropout1d(Tensor([60, 8],"float32"), p=0.4, inplace=True)',
        'copysign(Tensor([],"bool"), -3)',
        'copysign(Tensor([5],"int32"), -2.5)',
        'Tensor.is_sparse(Tensor([],"complex64"))',
        'unique(Tensor([500],"int64"), return_index=True, axis=0)',
        'metric.accuracy(Tensor([0, 5],"float32"), Tensor([0, 1],"int64"), 2)',
        'vision.ops.matrix_nms(Tensor([2, 5, 4],"float32"), Tensor([2, 3, 5],"float32"), 0.2, 0.1, 10, 12)',
    ],
)
def test_what_paddle_documents_or_nothing_defines_is_no_failure(line):
    assert check(f"paddle.{line}", backward="matrix_nms" not in line).category == "pass"


def test_a_result_that_was_not_asked_for_does_not_stop_a_program():
    unpacked = 'paddle.linalg.lu_unpack(Tensor([4, 4],"float32"), Tensor([4],"int32"), unpack_pivots=False)'
    assert check(f"v = {unpacked}; paddle.sin(v[1])", backward=False).category == "pass"


def test_an_index_of_another_item_is_not_taken_from_paddle():
    x = torch.tensor([7, 5, 7, 5])
    got = [torch.tensor([5, 7]), torch.tensor([3, 1])]
    assert unique(x, True, False, False, 0, torch.int64, got)[1].tolist() == [3, 0]


def test_a_cubic_does_not_wrap_round_in_an_integer_image():
    edge = torch.tensor([0, 0, 255, 255], dtype=torch.uint8).expand(1, 1, 2, 4)
    row = interpolate(edge, [2, 12], None, "bicubic", False, 0, "NCHW", None)[0, 0, 0].tolist()
    assert max(row[:5]) == 0 and min(row[7:]) >= 254
