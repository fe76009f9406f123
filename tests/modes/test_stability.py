import itertools
import json
from dataclasses import replace

import numpy as np
import paddle
import pytest
import torch

from apitest.specs.registry import load_specs
from apitest.triage.reports.stability import write_report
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
    # An allocator that always hands out the block freed last.
    freed = [np.zeros(800, np.uint8)]
    monkeypatch.setattr("apitest.modes.stability.to_paddle", lambda block, place: freed.append(block.values))
    monkeypatch.setattr(paddle, "sin", lambda x: paddle.to_tensor(freed[-1].view("float32").reshape(x.shape)))
    assert check(SIN, "stability", backward=False).category == "paddle_bitwise"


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
