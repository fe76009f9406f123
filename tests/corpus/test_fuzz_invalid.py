import json
import re
import subprocess
import sys
from itertools import islice

import paddle
import pytest

from apitest.config.parser import parse
from apitest.config.program import Program
from apitest.corpus.fuzz.generator import Request
from apitest.corpus.fuzz.generators import generator_for
from apitest.corpus.probe import Probe
from tests.support import check

has_the_bugs = pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="these are bugs of Paddle 3.3.1")
EMBEDDING = 'paddle.nn.functional.embedding(Tensor([6],"int64"), Tensor([4, 2],"float32"), padding_idx=1, )'
PUT = 'paddle.index_put(Tensor([4, 3],"float32"), tuple(Tensor([2],"int64"),), Tensor([2, 3],"float32"), )'


def made(count, *patterns, ops=1):
    return list(islice(generator_for(Request(patterns, ops=ops, invalid=True)).lines(), count))


def apitest(*arguments):
    command = [sys.executable, "-m", "apitest", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def sweep(directory, *arguments):
    ran = apitest(*arguments, "--device", "cpu", "--workers", "1", "--log-dir", directory)
    return ran, [json.loads(line) for line in (directory / "results.jsonl").read_text().splitlines()]


def test_lines_are_wrong_and_follow_from_the_seed():
    lines, probe = made(40, "split", "cumsum"), Probe()
    assert all(probe.refusal(parse(line)) for line in lines)
    assert made(10, "split", "cumsum") == lines[:10]


def test_a_program_ends_with_its_wrong_call():
    lines = made(4, "matmul", "exp", "softmax", ops=3)
    assert {check(line).category for line in lines} - {"unsupported"} == {"both_error"}
    assert all(len(parse(line).calls()) > 1 for line in lines)


def test_a_run_in_which_all_is_rejected_passes(tmp_path):
    ran, records = sweep(
        tmp_path, "fuzz", "--invalid", "--api", "softmax", "--count", 5, "--mode", "accuracy"
    )
    assert ran.returncode == 0 and {record["category"] for record in records} <= {"both_error", "unsupported"}
    assert apitest("status", tmp_path).returncode == 0


@has_the_bugs
def test_known_unchecked_values_are_found_and_reproduced(tmp_path):
    options = ("--mode", "paddle_only", "--values", "invalid")
    _, records = sweep(tmp_path / "logs", *options, "--config", EMBEDDING, "--config", PUT)
    found = {r["config"]: {f["profile"]: f["category"] for f in r["findings"]} for r in records}
    assert found[EMBEDDING]["invalid_x_past_end"] == "paddle_unchecked"
    assert found[PUT] == {
        "invalid_indices_0_past_end": "paddle_crash",
        "invalid_indices_0_below_start": "paddle_unchecked",
    }
    ran = apitest(
        "repro", *options, "--device", "cpu", "--config", EMBEDDING, "-o", script := tmp_path / "bug.py"
    )
    assert ran.returncode == 0 and re.search(r"try:\n.*embedding.*\nexcept Exception", script.read_text())


@has_the_bugs
def test_known_crashes_are_found_from_the_name_alone(tmp_path):
    def has_few_strides(call):
        lengths = [len(argument) for argument in call.args if type(argument) is list]
        return len(lengths) == 4 and lengths[0] == lengths[1] == lengths[2] > lengths[3]

    probe = Probe()
    kinds = {
        "conv2d": lambda call: "kernel is" in probe.refusal(Program.of(call)),
        "split": lambda call: type(call.args[-1]) is int and call.args[-1] < -1,
        "slice_scatter": has_few_strides,
    }
    chosen = {
        name: [line for line in made(100, name) if is_of_kind(parse(line).lone_call)][:8]
        for name, is_of_kind in kinds.items()
    }
    (lines := tmp_path / "lines.txt").write_text("\n".join(line for its in chosen.values() for line in its))
    _, records = sweep(tmp_path / "logs", lines, "--invalid", "--mode", "accuracy")
    found = {r["config"] for r in records if r["category"] in ("paddle_crash", "paddle_unchecked")}
    assert [name for name, its in chosen.items() if found.intersection(its)] == list(kinds)
