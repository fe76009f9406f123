import json
from pathlib import Path

import pytest

from apitest.cli.main import main
from apitest.config.parser import parse_call
from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.triage.shrink import failing_record, shrink
from apitest.triage.smaller import smaller_calls

FAULTS = str(Path(__file__).with_name("faults.py"))
MATMUL = 'paddle.matmul(Tensor([6, 40, 64],"float32"), Tensor([6, 64, 40],"float32"), transpose_y=False, )'
CRASH = 'paddle.tanh(Tensor([9, 30, 50],"float32"), )'


@pytest.fixture(scope="module")
def pool():
    with Pool(Settings("accuracy", plugins=(FAULTS,))) as opened:
        yield opened


def test_tied_sizes_shrink_together_and_never_slip_into_another_failure(pool):
    shrunk = shrink(pool, failing_record(pool, MATMUL))
    assert shrunk.record["config"] == 'paddle.matmul(Tensor([3],"float32"), Tensor([3],"float32"), )'


def test_a_spent_budget_returns_the_best_so_far(pool):
    shrunk = shrink(pool, failing_record(pool, MATMUL), budget=-1)
    assert (shrunk.record["config"], shrunk.out_of_time) == (MATMUL, True)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [('paddle.exp(Tensor([2],"float32"))', "add --values all"), ("paddle.exp(", "cut off")],
)
def test_only_a_failure_can_be_shrunk(pool, config, complaint):
    with pytest.raises(UsageError, match=complaint):
        failing_record(pool, config)


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ('paddle.reshape(Tensor([6, 10],"bool"), [60])', 'paddle.reshape(Tensor([3, 10],"bool"), [30])'),
        ('paddle.cumsum(Tensor([1, 1, 2],"int32"), 2)', 'paddle.cumsum(Tensor([1, 2],"int32"), 1)'),
        ('paddle.tile(Tensor([1, 2],"bool"), [1, 3])', 'paddle.tile(Tensor([2],"bool"), [3])'),
        ('paddle.stack([Tensor([1],"bool"), Tensor([1],"bool")])', 'paddle.stack([Tensor([1],"bool")])'),
    ],
)
def test_candidates_keep_products_axis_numbers_and_lists_in_step(line, wanted):
    assert parse_call(wanted) in list(smaller_calls(parse_call(line)))


def test_a_crash_is_shrunk_by_the_command_and_by_triage(tmp_path, capsys):
    options = ["--mode", "paddle_only", "--device", "cpu", "--plugin", FAULTS, "--config", CRASH]
    smallest = 'paddle.tanh(Tensor([5],"float32"), )'
    assert main(["shrink", *options]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == smallest
    assert main([*options, "--log-dir", str(tmp_path)]) == 1
    assert main(["triage", str(tmp_path), "--shrink", "--json", str(tmp_path / "groups.json")]) == 0
    assert json.loads((tmp_path / "groups.json").read_text())["groups"][0]["shrunk"] == smallest
