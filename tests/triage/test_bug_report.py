"""Tested conditions and bug reports, on real faults of Paddle's."""

import json
import re
import runpy

import paddle
import pytest

from apitest.cli.main import main
from apitest.settings import Settings
from tests.support import check
from tests.triage.runs import write_run

pytestmark = pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="these are faults of that version")
FILL = 'paddle.masked_fill(Tensor([4, {0}],"float32"), Tensor([4, {0}],"bool"), {1})'
POOL = 'paddle.nn.functional.avg_pool2d(Tensor([1, 1, 6, {0}],"float64"), {1})'
LINES = [
    *(FILL.format(size, value) for size in (3, 5, 6) for value in ('Tensor([],"float32")', 0.5)),
    # A window of 9 elements loses digits, and one of 4 does not. How its size is spelled does not matter.
    *(POOL.format(size, window) for size in (6, 9, 12) for window in ("list[3,3,]", 2)),
]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    verdicts = [check(line, "accuracy") for line in LINES]
    return write_run(tmp_path_factory.mktemp("log"), verdicts, Settings("accuracy"))


def groups_in(log, *options):
    assert main(["triage", str(log), "--json", str(log / "triage.json"), *options]) == 0
    return json.loads((log / "triage.json").read_text())["groups"]


def test_a_condition_is_a_lead_until_counter_examples_confirm_or_refute_it(log, capsys):
    fill, pool = groups_in(log)
    assert [(group["contrast"], group["condition"]["status"]) for group in (fill, pool)] == [
        ("only when value is a tensor", "lead"),
        ("only when kernel_size is a list", "lead"),
    ]
    assert "lead: only when kernel_size is a list" in capsys.readouterr().out
    fill, pool = groups_in(log, "--shrink")
    assert (fill["contrast"], fill["condition"]["status"]) == ("only when value is a tensor", "tested")
    assert all(check(line, "accuracy").category == "pass" for line in fill["condition"]["passed"])
    assert (pool["contrast"], pool["condition"]["status"]) == ("", "refuted")
    (line,) = pool["condition"]["refuted"].values()
    assert "list[" not in line and check(line, "accuracy").category == "paddle_accuracy"
    assert "tested: not only when kernel_size is a list" in capsys.readouterr().out


def test_a_group_becomes_a_report_whose_script_needs_no_apitest(log, tmp_path):
    group = groups_in(log)[0]
    assert group["commands"]["bug-report"].endswith(f"bug-report {log} {group['id']}")
    assert main(["bug-report", str(log), group["id"], "-o", str(tmp_path / "bug.md")]) == 0
    report = (tmp_path / "bug.md").read_text()
    assert report.startswith("# paddle.masked_fill on CPU: wrong gradient\n")
    script = re.search(r"```python\n(.*?)\n```", report, re.S)[1]
    assert script.startswith("import ") and "apitest" not in script and "[4, " not in script
    (tmp_path / "pasted.py").write_text(script)
    with pytest.raises(AssertionError, match="Not equal"):
        runpy.run_path(str(tmp_path / "pasted.py"))
    for words in ("**Expected:**", "gradient of value", "paddle 3.3.1", "only when value is a tensor"):
        assert words in report


def test_a_wrong_group_or_output_is_refused(log, capsys):
    results = log / "results.jsonl"
    before = results.read_text()
    assert main(["bug-report", str(log), "3"]) == 2 and "has 2 groups" in capsys.readouterr().err
    assert main(["bug-report", str(log), "1", "-o", str(results)]) == 2
    assert results.read_text() == before
