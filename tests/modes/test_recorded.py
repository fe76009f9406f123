import json
import os
from dataclasses import replace

import numpy as np
import paddle
import pytest

import apitest
from apitest.core.errors import UsageError
from apitest.inputs.domains import positive
from apitest.specs.registry import load_specs
from tests.support import check, symptoms

SIN = 'paddle.sin(Tensor([4, 50],"float32"))'
real_sin = paddle.sin


@pytest.fixture
def run(tmp_path):
    return lambda mode, config=SIN, **settings: check(config, mode, recording=str(tmp_path), **settings)


@pytest.mark.parametrize(
    "config",
    [
        SIN,
        'paddle.cast(Tensor([],"bfloat16"), "float32")',
        'paddle.linalg.svd(Tensor([5, 3],"float64"))',
        'paddle.Tensor.tolist(Tensor([3],"int64"))',
        'paddle.unbind(Tensor([0, 3],"complex64"))',
        'paddle.sparse.sin(Tensor([4, 5],"float32"))',
        "paddle.rand(list[30,])",
    ],
)
def test_the_same_paddle_replays_its_own_recording(run, config):
    assert run("record", config, values="all").category == "pass"
    verdict = run("replay", config, values="all")
    assert verdict.category == "pass", verdict.gravest.message
    assert run("replay", config, backward=False).category == "pass"


@pytest.mark.parametrize("spoiled", ["record", "replay"])
@pytest.mark.parametrize(
    ("fault", "category", "stage"),
    [
        (lambda x: real_sin(x) * (1 + 2.0**-22), "pass", None),
        (lambda x: real_sin(x) + 1e-4, "paddle_accuracy", "compare forward"),
        (lambda x: real_sin(x) + (x - x.detach()) * 1e-3, "paddle_accuracy", "compare backward"),
        (
            lambda x: real_sin(paddle.where(x.isnan(), paddle.ones_like(x), x)),
            "paddle_edge",
            "compare forward",
        ),
    ],
    ids=["rounding", "value", "gradient", "nan"],
)
def test_a_change_between_the_two_runs_is_judged(run, monkeypatch, spoiled, fault, category, stage):
    for mode in ("record", "replay"):
        monkeypatch.setattr(paddle, "sin", fault if mode == spoiled else real_sin)
        verdict = run(mode, values="all")
    assert (verdict.category, verdict.gravest and verdict.gravest.stage) == (category, stage)


def test_static_results_can_be_recorded(run, monkeypatch):
    run("record", static=True)
    assert run("replay", static=True).category == "pass"
    monkeypatch.setattr(paddle, "sin", lambda x: real_sin(x) * (1 if paddle.in_dynamic_mode() else 1.001))
    assert run("replay", static=True).category == "paddle_accuracy"


def test_other_inputs_are_noticed(run, monkeypatch):
    run("record")
    specs = load_specs()
    spec = specs["paddle.sin"]
    for changed in (
        replace(spec, domains={"x": positive}),
        replace(spec, upstream=lambda a, o, g: [2 * g[0]]),
    ):
        monkeypatch.setitem(specs, "paddle.sin", changed)
        verdict = run("replay")
        assert (verdict.category, symptoms(verdict)) == ("config_input", [("recording", "other-inputs")])


def test_a_missing_profile_is_no_pass(run, tmp_path):
    run("record", values="all")
    for path in tmp_path.glob("*/*.npz"):
        with np.load(path) as archive:
            if json.loads(archive["header"].tobytes())["profile"] == "nan":
                path.unlink()
    assert run("replay").category == "pass"
    assert symptoms(run("replay", values="all")) == [("recording", "not-recorded")]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "pickled"])
def test_a_damaged_entry_is_named(run, tmp_path, damage):
    run("record")
    (path,) = tmp_path.glob("*/*.npz")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= damage == "flipped"
    path.write_bytes(content[: {"empty": 0, "cut": 500}.get(damage)])
    if damage == "pickled":
        np.savez(path, header=np.array([{}], object))
    assert symptoms(run("replay")) == [("recording", "damaged")]


def test_settings_that_do_not_fit_the_recording_are_refused(run, tmp_path):
    with pytest.raises(UsageError, match="need --recording"):
        check(SIN, "record")
    with pytest.raises(UsageError, match="is not a recording"):
        run("replay")
    run("record", seed=3, backward=False)
    with pytest.raises(UsageError, match="pass --seed 3 and pass --no-backward and leave out --values all"):
        run("replay", values="all")
    with pytest.raises(UsageError, match="was recorded with seed 3"):
        run("record", backward=False)
    (tmp_path / "recording.json").write_text('{"format": 2}')
    with pytest.raises(UsageError, match="has format 2"):
        run("replay")


def test_many_workers_record_and_a_crash_is_replayed_as_one(run, tmp_path):
    plugin = tmp_path / "crash.py"
    plugin.write_text("from apitest.doctor.faults import plant\nplant('paddle_only')\n")
    crashing = SIN.replace("))", '), name="planted")')
    lines = [crashing, *(SIN.replace("50", str(size)) for size in range(1, 30))]
    settings = apitest.Settings("record", plugins=(os.fspath(plugin),), recording=os.fspath(tmp_path))
    assert apitest.check_lines(lines, settings, apitest.Resources(workers=3))[0].category == "paddle_crash"
    crashed, *others = (run("replay", line) for line in lines)
    assert (crashed.category, symptoms(crashed)) == ("paddle_error", [("recorded forward", "error")])
    assert {verdict.category for verdict in others} == {"pass"}


def test_an_api_that_has_since_been_declared_is_replayed(monkeypatch, tmp_path):
    vector = 'Tensor([5],"float32")'
    config = f'paddle._C_ops.momentum_({vector}, {vector}, {vector}, Tensor([1],"float32"), None, 0.9, False, "", 0.0, False, 1.0)'  # noqa: E501
    with monkeypatch.context() as earlier:
        earlier.delitem(load_specs(), "paddle._C_ops.momentum_")
        check(config, "record", recording=str(tmp_path))
    verdict = check(config, "replay", recording=str(tmp_path))
    assert (verdict.category, list(verdict.evidence.outputs)) == ("pass", ["out"])
