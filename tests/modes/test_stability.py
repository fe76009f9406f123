import itertools
import json
from dataclasses import replace

import paddle
import pytest
import torch

from apitest.settings import Settings
from apitest.specs.registry import load_specs
from apitest.sweep.pool import Pool
from apitest.triage.reports.stability import write_report
from apitest.workers.resources import Resources
from tests.support import check, symptoms

SIN = 'paddle.sin(Tensor([4, 50],"float32"))'
real_sin = paddle.sin


def every_third_run():
    runs = itertools.count(1)
    return lambda: 1 + (next(runs) % 3 == 0) * 2.0**-23


@pytest.mark.parametrize(
    "config",
    [SIN, "paddle.rand(list[30,])", "paddle.empty(list[30,])", 'paddle.Tensor.exp_(Tensor([3],"float64"))'],
)
def test_repeatable_calls_pass(config):
    verdict = check(config, "stability")
    assert (verdict.category, verdict.figures["stable"]) == ("pass", {"paddle": True, "torch": True})


def test_one_ulp_in_one_run_is_caught(monkeypatch):
    factor = every_third_run()
    monkeypatch.setattr(paddle, "sin", lambda x: real_sin(x) * factor())
    verdict = check(SIN, "stability", backward=False)
    assert (verdict.category, verdict.figures["stable"]) == (
        "paddle_bitwise",
        {"paddle": False, "torch": True},
    )
    assert "run 3" in verdict.gravest.message


def test_a_gradient_that_varies_is_caught(monkeypatch):
    factor = every_third_run()
    monkeypatch.setattr(paddle, "sin", lambda x: real_sin(x).detach() + (x - x.detach()) * factor())
    assert symptoms(check(SIN, "stability")) == [("compare backward", "value")]


def test_memory_that_is_never_written_is_caught(monkeypatch):
    monkeypatch.setattr(paddle, "sin", paddle.empty_like)
    assert check(SIN, "stability", backward=False).category == "paddle_bitwise"


def test_workers_have_threads_and_catch_paddles_race_in_send_uv(monkeypatch):
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    race = (
        'paddle.geometric.send_uv(Tensor([10, 10, 1],"float64"), Tensor([10, 10, 10],"float64"), '
        'Tensor([15],"int64"), Tensor([15],"int64"), "mul", name="{}")'
    )
    with Pool(Settings("stability"), Resources(workers=1)) as pool:
        sound, *raced = pool.check([SIN, *map(race.format, range(8))])
    assert sound["category"] == "pass"
    # The scheduler decides whether a race shows.
    assert "paddle_bitwise" in [record["category"] for record in raced]


def test_torch_is_reported_by_itself_and_fails_nothing(monkeypatch, tmp_path, capsys):
    factor, specs = every_third_run(), load_specs()
    unsteady = replace(specs["paddle.sin"], reference=lambda x: torch.sin(x) * factor())
    monkeypatch.setitem(specs, "paddle.sin", unsteady)
    verdict = check(SIN, "stability")
    assert (verdict.category, verdict.figures["stable"]) == ("pass", {"paddle": True, "torch": False})
    (tmp_path / "results.jsonl").write_text(json.dumps(verdict.to_record()) + "\n")
    write_report(tmp_path)
    assert (
        "paddle was bit-identical in 1 of 1 cases.\ntorch was bit-identical in 0 of 1"
        in capsys.readouterr().out
    )
    assert (tmp_path / "unstable_torch.txt").read_text() == f"{SIN}\n"
