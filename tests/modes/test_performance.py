"""Time here is a count: each reading of the clock adds a microsecond, and a planted fault adds more."""

import json
from types import SimpleNamespace

import paddle
import pytest

from apitest.core.records import encode
from apitest.runners import timed
from apitest.runners.dygraph import DygraphRunner
from apitest.settings import Settings
from apitest.sweep.manifest import new_manifest
from apitest.sweep.resources import Resources
from apitest.triage.reports.performance import write_report
from apitest.workers.capacity import Capacity
from tests.support import check

SIN, COS = (f'paddle.{name}(Tensor([30],"float32"))' for name in ("sin", "cos"))
real_sin = paddle.sin


@pytest.fixture
def advance(monkeypatch):
    now = [0.0]

    def advance(seconds=1e-6):
        now[0] += seconds
        return now[0]

    monkeypatch.setattr(timed, "time", SimpleNamespace(perf_counter=advance))
    return advance


def test_a_slow_gradient_heads_the_report(advance, monkeypatch, tmp_path, capsys):
    def sin(x):
        out = real_sin(x)
        out.register_hook(lambda gradient: advance(499e-6) and gradient)
        return out

    monkeypatch.setattr(paddle, "sin", sin)
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path))
    records = [check(config, "performance").to_record() for config in (COS, SIN)]
    (tmp_path / "results.jsonl").write_text("".join(f"{encode(record)}\n" for record in records))
    (tmp_path / "run.json").write_text(json.dumps(new_manifest(Settings("performance"), (0, 1), False)))
    write_report(tmp_path)
    worst, *others = json.loads((tmp_path / "performance.json").read_text())["results"]
    assert (worst["config"], worst["step"], worst["ratio"]) == (SIN, "backward", pytest.approx(500))
    assert [row["ratio"] for row in others] == pytest.approx([1, 1, 1])
    assert "500.00x  backward" in capsys.readouterr().out
    assert (tmp_path / "performance.png").read_bytes().startswith(b"\x89PNG")


def test_the_warm_up_and_moving_tensors_are_not_timed(advance, monkeypatch):
    delays = iter([1.0])
    monkeypatch.setattr(paddle, "sin", lambda x: advance(next(delays, 0)) and real_sin(x))
    for name in ("upload", "download", "upstream_for"):
        method = getattr(DygraphRunner, name)
        monkeypatch.setattr(DygraphRunner, name, lambda *args, method=method: advance(1.0) and method(*args))
    assert check(SIN, "performance").figures["timing"]["paddle"] == pytest.approx(
        {"forward": 1e-6, "backward": 1e-6}
    )


def test_a_reference_that_only_checks_properties_is_not_timed():
    verdict = check("paddle.rand(list[30,])", "performance")
    assert (verdict.category, list(verdict.figures["timing"])) == ("inconclusive", ["paddle"])


def test_no_two_cases_share_the_device():
    assert len(Capacity(Settings("performance"), Resources(workers=4)).workers) == 1
