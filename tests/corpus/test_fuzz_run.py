import json
import shlex
import subprocess
import sys

import pytest

from apitest.cli.main import main
from apitest.corpus.fuzz.feed import Feed, Limit
from apitest.corpus.fuzz.thrift import Thrift
from apitest.sweep.plan import fingerprint

# The reference is wrong above rank 2, so Paddle seems to be.
PLANTED = """
from apitest.specs.toolkit import api

@api("tanh")
def tanh(x):
    return x.tanh() + (1 if x.ndim > 2 else 0)
"""


def line(size, dtype="float32"):
    return f'paddle.cumsum(Tensor([{size}],"{dtype}"), )'


def test_a_run_shows_a_planted_fault_once_shrinks_it_and_resumes(tmp_path):
    (plugin := tmp_path / "planted.py").write_text(PLANTED)
    command = [sys.executable, "-m", "apitest", "fuzz", "--config", 'paddle.tanh(Tensor([4, 5],"float32"))']
    command += ["--mode", "accuracy", "--device", "cpu", "--workers", "1", "--plugin", str(plugin)]
    command += ["--log-dir", str(tmp_path / "logs")]
    first = subprocess.run([*command, "--count", "25"], capture_output=True, text=True)
    assert first.returncode == 1, first.stderr
    assert first.stderr.count(": wrong result") == 1
    replay = [row for row in first.stdout.splitlines() if "--config" in row][-1]
    assert "Tensor([1, 1, 1]," in shlex.split(replay)[-1]

    again = subprocess.run(
        [*command, "--count", "30", "--shrink-seconds", "0"], capture_output=True, text=True
    )
    assert "30 cases (25 from an earlier run)" in again.stdout
    results = (tmp_path / "logs/results.jsonl").read_text().splitlines()
    assert len({json.loads(result)["config"] for result in results}) == len(results) == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--minutes", "1"], "--minutes is for running lines"),
        (["--config", "paddle.abs(Tensor("], "--config:1:"),
    ],
)
def test_bad_options_exit_2(arguments, message, capsys):
    assert main(["fuzz", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_it_does_not_write_over_its_input(tmp_path):
    (path := tmp_path / "mine.txt").write_text(line(3))
    assert main(["fuzz", str(path), "-o", str(path)]) == 2
    assert path.read_text() == line(3)


def test_shards_share_out_the_same_lines():
    shards = [[made.config for made in Feed(map(line, range(99)), Limit(40), (i, 2))] for i in range(2)]
    assert all(shards) and sorted(shards[0] + shards[1]) == sorted(map(line, range(40)))


def test_a_resumed_run_keeps_to_its_count_though_the_first_left_lines_out():
    feed = Feed(map(line, range(99)), Limit(30), (0, 1))
    feed.seen.update(fingerprint(line(size)) for size in range(0, 50, 2))
    assert len(list(feed)) == 5


def test_minutes_end_a_run_that_has_no_count():
    assert 0 < len(list(Feed(map(line, range(10**9)), Limit(minutes=0.001), (0, 1)))) < 10**6


def test_less_is_spent_on_the_trait_that_a_known_cause_has():
    thrift = Thrift()
    for size in range(1, 6):
        thrift.note(line(size, "int64"), is_repeat=True)
        thrift.note(line(size), is_repeat=False)
    assert all(thrift.is_worth_running(line(size)) for size in range(10, 410))
    assert 20 < sum(thrift.is_worth_running(line(size, "int64")) for size in range(10, 410)) < 80
