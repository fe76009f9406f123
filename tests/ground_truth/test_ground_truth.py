"""Real Paddle bugs are flagged, and legitimate differences from torch are not.

The rows are model-labelled: each was run on Paddle's CPU wheels, and judged against torch, mathematics
and Paddle's docstrings. A bug's row says how it shows, with `*` and `|` as wildcards. For a legitimate
difference, `profile` names the values on which it shows.
"""

import csv
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import paddle
import pytest

from apitest.settings import Settings
from apitest.sweep.pool import Pool


def rows(name):
    with Path(__file__).with_name(name).open() as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [pytest.param(row, id=row["id"]) for row in table]


@pytest.fixture(scope="module")
def findings():
    pools = []

    @cache
    def pool(mode, values):
        pools.append(Pool(Settings(mode, values=values)))
        return pools[-1]

    def failing(config, mode, values):
        (record,) = pool(mode, values).check([config])
        assert record["category"].startswith(("pass", "paddle_")), record["message"]
        return [found for found in record.get("findings", ()) if found["category"].startswith("paddle_")]

    yield failing
    for opened in pools:
        opened.close()


@pytest.mark.parametrize("row", rows("bugs.tsv"))
def test_a_bug_is_flagged_until_it_is_fixed(findings, row):
    state = row.get(paddle.__version__, "untried")
    if state == "untried":
        pytest.skip("not labelled for this version of Paddle")
    found = findings(row["config"], row["mode"], row["values"])
    assert any(is_the_bug(finding, row) for finding in found) == (state == "bug"), found


def is_the_bug(finding, row):
    pattern = finding.get("pattern")
    seen = {
        "step": finding["stage"].split()[-1],
        "symptom": finding["symptom"],
        "tensor": finding.get("tensor", ""),
        "profile": finding["profile"],
        "pattern": f"{pattern['kind']}:{pattern['name']}" if pattern else "none",
    }
    return all(any(fnmatchcase(seen[key], allowed) for allowed in row[key].split("|")) for key in seen)


@pytest.mark.parametrize("row", rows("not_bugs.tsv"))
def test_a_legitimate_difference_is_not_flagged(findings, row):
    # A gradient pattern is held to Paddle's own full backward pass, so torch has no part in it.
    found = [one for one in findings(row["config"], "accuracy", "all") if "pattern" not in one]
    assert [one["message"] for one in found if one["profile"] in ("ordinary", row["profile"])] == []
