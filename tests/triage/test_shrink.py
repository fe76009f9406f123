import json
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from apitest.cli.main import main
from apitest.config.names import apis_of
from apitest.config.parser import parse
from apitest.config.printer import format_program
from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.triage.fewer_calls import bypassed, only, read_forms
from apitest.triage.shrink import failing_record, shrink
from apitest.triage.smaller import smaller_programs
from tests.triage import programs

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
    assert parse(wanted) in list(smaller_programs(parse(line)))


def test_a_crash_is_shrunk_by_the_command_and_by_triage(tmp_path, capsys):
    options = ["--mode", "paddle_only", "--device", "cpu", "--plugin", FAULTS, "--config", CRASH]
    smallest = 'paddle.tanh(Tensor([5],"float32"), )'
    assert main(["shrink", *options]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == smallest
    assert main([*options, "--log-dir", str(tmp_path)]) == 1
    assert main(["triage", str(tmp_path), "--shrink", "--json", str(tmp_path / "groups.json")]) == 0
    assert json.loads((tmp_path / "groups.json").read_text())["groups"][0]["shrunk"] == smallest


@pytest.fixture(scope="module")
def pools():
    with ExitStack() as stack:
        yield cache(lambda mode: stack.enter_context(Pool(Settings(mode, plugins=(programs.FAULTS,)))))


@pytest.mark.parametrize(
    ("mode", "api", "stage", "left"),
    [
        ("accuracy", "sinh", "forward", ["sinh"]),
        ("accuracy", "asinh", "backward", ["asinh"]),
        ("static_vs_dygraph", "atan", "forward", ["atan"]),
        ("static_vs_dygraph", "erf", "backward", ["erf"]),
        ("static_vs_dygraph", "cosh", "forward", ["Tensor.transpose", "cosh"]),
    ],
)
def test_a_slight_fault_in_one_of_ten_calls_is_named_and_cut_out(pools, mode, api, stage, left):
    record = failing_record(pools(mode), programs.ten_calls(api))
    found = record["findings"][0]
    assert len(apis_of(record["config"])) == 10 and found["stage"] == f"compare {stage}"
    assert found["call"] == {"api": f"paddle.{api}", "statement": "e", "number": 6, "alone": len(left) == 1}
    shrunk = parse(shrink(pools(mode), record).record["config"])
    assert [call.api for call in shrunk.calls().values()] == [f"paddle.{name}" for name in left]
    assert all(tensor.size <= 4 for tensor in shrunk.tensors())


def test_a_program_that_crashes_loses_the_calls_that_it_does_not_need(pools):
    shrunk = shrink(pools("accuracy"), failing_record(pools("accuracy"), programs.CRASH)).record
    assert apis_of(shrunk["config"]) == ("paddle.Tensor.__add__", "paddle.sign")
    assert shrunk["category"] == "paddle_crash"


def test_candidates_bypass_calls_and_keep_writes_and_numbers():
    program = parse(
        'x = Tensor([3],"int32"); n = x.size; a = -x; b = a[:n]; b[0] = 1; c = b * 2; return a, c'
    )
    vector = 'Tensor([3],"int32")'
    forms = read_forms({"n": "3", "a": vector, "b": vector})
    write = list(program.calls())[3]
    assert format_program(only(program, {"b", write}, forms)) == format_program(
        parse(f"a = {vector}; b = a[:3]; {write} = b.__setitem__(0, 1); return b, a")
    )
    assert {tuple(p.calls()) for p in bypassed(program, "c", forms)} >= {("n", "b", write, "c")}
