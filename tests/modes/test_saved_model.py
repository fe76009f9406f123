"""A user's own saved model: the default predictor against the plain one."""

import json
import runpy
import shutil

import paddle
import pytest
from paddle import nn
from paddle.static import InputSpec

from apitest.cli.main import main
from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.triage.repro import write_reproducer
from tests.support import check

LINE = 'apitest.model(Tensor([2, 3, 8, 8],"float32"), Tensor([2],"int64"))'


class Net(nn.Layer):
    def __init__(self, last):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.Conv2D(8, 4, 3), last)
        self.table = nn.Embedding(5, 4)

    def forward(self, image, token):
        return self.body(image).reshape([-1, 64]), self.table(token)


def save(directory, last):
    net = Net(last)
    net.eval()
    specs = [InputSpec([-1, 3, -1, -1], "float32", "image"), InputSpec([-1], "int64", "token")]
    paddle.jit.save(net, str(directory / "model"), specs)
    return directory / "model.json"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return save(tmp_path_factory.mktemp("sound"), nn.Tanh())


@pytest.fixture
def copy(sound, tmp_path):
    return shutil.copytree(sound.parent, tmp_path / "copy") / "model.json"


def run(tmp_path, *arguments):
    options = ["--mode", "inference", "--device", "cpu", "--workers", "1", "--log-dir", tmp_path / "logs"]
    return main([*map(str, [*options, *arguments])])


def test_a_sound_model_passes_on_two_sizes(sound, tmp_path):
    assert run(tmp_path, sound) == 0
    records = [json.loads(line) for line in (tmp_path / "logs/results.jsonl").read_text().splitlines()]
    assert [record["evidence"]["outputs"] for record in records] == [["out[0]", "out[1]"]] * 2
    assert "[3, 3, 64, 64]" in records[1]["config"]


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="not labelled for this version of Paddle")
def test_a_model_that_is_optimised_wrongly_fails(tmp_path):
    model = str(save(tmp_path, nn.Softplus(2.0, 1.0)))
    verdict = check(LINE, "inference", model=model)
    assert [(f.tensor, f.figures["culprit"]) for f in verdict.findings] == [("out[0]", "oneDNN kernel")]
    write_reproducer(
        verdict.to_record(), Settings("inference", model=model), script := tmp_path / "bug.py", {}
    )
    with pytest.raises(AssertionError):
        runpy.run_path(str(script))
    script.write_text(script.read_text().replace("# config.", "config."))
    runpy.run_path(str(script))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (LINE.replace("[2, 3,", "[2, 4,"), "image: float32 [-1, 3, -1, -1]"),
        (LINE.replace("8, 8", "9, 9"), "Give other sizes"),
        ('apitest.model("other.json")', "a Tensor for each input"),
        ('paddle.sin(Tensor([2],"float32"))', "a Tensor for each input"),
    ],
)
def test_a_line_that_does_not_fit_fails(sound, line, words):
    verdict = check(line, "inference", model=str(sound))
    assert verdict.category == "config_input"
    assert words in verdict.gravest.message


def test_a_line_reaches_no_model_by_itself():
    assert check(LINE, "inference").category == "config_parse"


@pytest.mark.parametrize(
    ("suffix", "damage", "words"),
    [
        (".json", None, "No such file"),
        (".json", lambda data: data[:-9], "is damaged"),
        (".json", lambda data: b"[1]", "is damaged"),
        (".json", lambda data: b"\xff\xfe\x00", "is damaged"),
        (".pdiparams", None, "--weights"),
        (".pdiparams", lambda data: data[:-4], "is damaged"),
        (".pdiparams", lambda data: data + data, "is damaged"),
        (".pdiparams", lambda data: b"\xff" * len(data), "is damaged"),
    ],
)
def test_a_damaged_file_is_named(copy, tmp_path, capsys, suffix, damage, words):
    file = copy.with_suffix(suffix)
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    assert run(tmp_path, copy) == 2
    printed = capsys.readouterr().err
    assert str(file) in printed
    assert words in printed
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize(("old", "new"), [('"1.tanh"', '"1.nothing"'), ('"I":[{"%":', '"I":[{"%":99')])
def test_damage_that_only_paddle_sees_is_a_clear_error(copy, old, new):
    copy.write_text(copy.read_text().replace(old, new))
    with pytest.raises(UsageError, match="cannot be loaded"):
        check(LINE, "inference", model=str(copy))
