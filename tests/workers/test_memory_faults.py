"""Real workers and real Paddle: a fault of memory lands on the line that caused it."""

import pytest

from apitest.runners import padding
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.workers.resources import Resources
from tests.support import check

# `paddle.sin(x, name="write 4")` writes 4 bytes past the end of its result.
PLUGIN = """
import ctypes, subprocess, paddle

real_sin, kept = paddle.sin, []

def sin(x, name):
    action, offset = name.split()
    out = real_sin(x)
    at = 4 * int(out.size) + int(offset)
    target = ctypes.c_float.from_address(out.data_ptr() + at)
    if action == "add":
        target.value += 0.01
    elif action == "copy":
        target.value = ctypes.c_float.from_address(x.data_ptr() + at).value
    elif action == "run":
        assert not subprocess.run(["true"], capture_output=True).stderr
    elif action == "hoard":
        assert all(float(tensor[0]) == float(out[0]) for tensor in [real_sin(x) for _ in range(4500)])
    elif action == "keep":
        kept.append(out)
    if action in ("write", "keep"):
        target.value = 0
    return out

paddle.sin = sin
paddle.cos = lambda x: paddle.empty(x.shape, x.dtype)
"""
SOUND = 'paddle.abs(Tensor([{}],"float32"))'
BMM = 'paddle.bmm(Tensor([2, 8, 0],"float32"), Tensor([2, 0, 8],"float32"))'


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    plugin = tmp_path_factory.mktemp("plugin") / "memory_faults.py"
    plugin.write_text(PLUGIN)
    with Pool(Settings("paddle_only", plugins=(str(plugin),)), Resources(workers=1)) as pool:
        assert pool.describe()["padded_tensors"]
        yield pool


def between_sound_lines(pool, line):
    before, record, after = pool.check([SOUND.format(1), line, SOUND.format(2)])
    assert [(other["category"], "unconfirmed" in other) for other in (before, after)] == [("pass", False)] * 2
    return record


@pytest.mark.parametrize("size", [5, 100_001])
@pytest.mark.parametrize("fault", ["write 0", "write 400", "write 4000", "add 0", "copy 0", "keep 0"])
def test_an_overrun_is_a_crash_in_the_stage_that_made_it(pool, size, fault):
    record = between_sound_lines(pool, f'paddle.sin(Tensor([{size}],"float32"), name="{fault}")')
    assert (record["category"], record["stage"]) == ("paddle_crash", "dygraph forward")
    assert f"a tensor of {4 * size} bytes was overrun" in record["message"]


def test_the_padding_grows_with_the_inputs(pool):
    record = between_sound_lines(pool, 'paddle.sin(Tensor([100000],"float32"), name="write 400000")')
    assert record["findings"][0]["symptom"] == "overrun"


def test_in_a_program_the_call_that_overran_is_named(pool):
    line = 'a = paddle.abs(Tensor([5],"float32")); b = paddle.sin(a, name="write 0"); paddle.exp(b)'
    assert between_sound_lines(pool, line)["findings"][0]["call"]["api"] == "paddle.sin"


def test_paddles_own_overrun_in_nll_loss(pool):
    line = 'paddle.nn.functional.nll_loss(Tensor([10, 10],"float64"), Tensor([10],"int64"), reduction="sum")'
    assert "a tensor of 8 bytes was overrun" in between_sound_lines(pool, line)["message"]


@pytest.mark.parametrize(
    "line",
    [
        BMM,
        *(
            f'paddle.cos(Tensor([3],"{dtype}"))'
            for dtype in ("float16", "bfloat16", "complex64", "int32", "bool")
        ),
    ],
)
def test_an_unwritten_result_shows_with_nothing_to_compare_it_to(pool, line):
    record = between_sound_lines(pool, line)
    assert (record["category"], record["findings"][0]["symptom"]) == ("paddle_accuracy", "unwritten")


@pytest.mark.parametrize(
    "line",
    [
        'paddle.sin(Tensor([5],"float32"), name="write -4")',
        'paddle.sin(Tensor([5],"float32"), name="run 0")',
        'paddle.full(list[3,], -1, "int32")',
        "paddle.full(list[3,], math.nan)",
        "paddle.empty(list[3,])",
        'paddle.sin(Tensor([5],"float32"), name="hoard 0")',
    ],
)
def test_sound_calls_pass(pool, line):
    assert between_sound_lines(pool, line)["category"] == "pass"


def test_without_padding_the_run_says_so_and_unwritten_results_still_show(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", "libm.so.6")
    notices = []
    with Pool(Settings("paddle_only"), Resources(workers=1), notices.append) as pool:
        assert between_sound_lines(pool, BMM)["findings"][0]["symptom"] == "unwritten"
        assert not pool.describe()["padded_tensors"]
    assert notices == [padding.UNPADDED]


def test_a_crash_under_a_pattern_keeps_what_was_found_before_it(tmp_path):
    plugin = tmp_path / "two_faults.py"
    plugin.write_text(
        "import os, paddle\n"
        "sin = paddle.sin\n"
        "paddle.sin = lambda x: os.abort() if x.stop_gradient else sin(x) * 1.01\n"
    )
    with Pool(Settings("accuracy", plugins=(str(plugin),)), Resources(workers=1)) as pool:
        record, after = pool.check(['paddle.sin(Tensor([5],"float32"))', 'paddle.abs(Tensor([5],"float32"))'])
    assert [finding["symptom"] for finding in record["findings"]] == ["SIGABRT", "value", "value"]
    assert record["findings"][0]["pattern"]["kind"] == "no-gradient"
    assert after["category"] == "pass"


def test_a_crash_under_a_pattern_is_confirmed_by_that_pattern_alone(tmp_path):
    plugin, log = tmp_path / "crash.py", tmp_path / "backward_passes"
    plugin.write_text(
        "import os, paddle\n"
        "multiply = paddle.multiply\n"
        "def note(gradient):\n"
        f"    print(os.getpid(), file=open({str(log)!r}, 'a'), flush=True)\n"
        "def wrong(x, y):\n"
        "    if y.stop_gradient and not x.stop_gradient:\n"
        "        os.abort()\n"
        "    out = multiply(x, y)\n"
        "    if not out.stop_gradient:\n"
        "        out.register_hook(note)\n"
        "    return out\n"
        "paddle.multiply = wrong\n"
    )
    with Pool(Settings("paddle_only", plugins=(str(plugin),)), Resources(workers=1)) as pool:
        (record,) = pool.check(['paddle.multiply(Tensor([5],"float32"), Tensor([5],"float32"))'])
    assert [(found["symptom"], found["pattern"]["name"]) for found in record["findings"]] == [
        ("SIGABRT", "x")
    ]
    assert record["output"].count("C++ Traceback") == 1  # Only the second worker prints it.
    assert len(set(log.read_text().split())) == 1


def test_every_crash_in_a_second_pass_keeps_what_the_first_one_showed(tmp_path):
    plugin = tmp_path / "two_faults.py"
    plugin.write_text(
        "import os, paddle\n"
        "sin = paddle.sin\n"
        "def wrong(x):\n"
        "    out, passes = sin(x) * 1.01, []\n"
        "    if not out.stop_gradient:\n"
        "        out.register_hook(lambda gradient: os.abort() if passes else passes.append(1))\n"
        "    return out\n"
        "paddle.sin = wrong\n"
    )
    with Pool(Settings("accuracy", plugins=(str(plugin),)), Resources(workers=1)) as pool:
        records = list(pool.check([f'paddle.sin(Tensor([{size}],"float32"))' for size in (3, 4, 5)]))
    for record in records:
        assert [finding["symptom"] for finding in record["findings"]] == ["SIGABRT", "value", "value"]
        assert record["findings"][0]["pattern"]["kind"] == "twice"


def test_the_first_crash_of_each_kind_has_paddles_own_trace(pool):
    lines = [
        'paddle.cross(Tensor([3, 3],"float32"), Tensor([3, 3],"float32"))',
        'paddle.linalg.lu_unpack(Tensor([5, 5],"float32"), Tensor([5],"int32"))',
    ]
    cross, lu_unpack = pool.check(lines)
    assert "CrossGradNode" in cross["output"]
    assert "LuUnpackGradNode" in lu_unpack["output"]


def test_the_padding_leaves_an_exception_that_paddle_forgot_as_it_is(pool):
    line = 'paddle.fft.ifftshift(Tensor([3, 7],"float32"), axes=1)'
    record, unpadded = between_sound_lines(pool, line), check(line, "paddle_only")
    assert (record["category"], record.get("message")) == (
        unpadded.category,
        unpadded.to_record().get("message"),
    )
