"""The shipped list of Paddle's bugs: each example still shows its bug, and the docs list them all."""

import re
import runpy
from pathlib import Path

import paddle
import pytest

from apitest.settings import Settings
from apitest.sweep.known_file import load_causes
from apitest.sweep.pool import Pool
from apitest.sweep.resources import Resources

DOCS = Path(__file__).parents[2] / "docs"
GENERATOR = runpy.run_path(str(DOCS / "generate_bug_list.py"))
ENTRIES = load_causes(str(GENERATOR["KNOWN"]))


def mode_of(entry):
    return "accuracy" if entry.settings["mode"] == "accuracy" else "cinn_vs_dygraph"


def is_erratic(entry):
    """Slowness, heap damage and stale memory do not show the same way on every run."""
    return entry.flaky or re.search("heap|uninitialised", entry.description)


def not_shown(entries, settings):
    with Pool(settings, Resources(workers=1)) as pool:
        records = list(pool.check([entry.example for entry in entries]))
    return [
        entry
        for entry, record in zip(entries, records)
        if not any(
            entry.matchers[0].matches(entry.example, finding) for finding in record.get("findings", ())
        )
    ]


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="the list is of another version")
@pytest.mark.parametrize("mode", ["accuracy", "cinn_vs_dygraph"])
def test_each_example_shows_its_bug(mode):
    entries = [entry for entry in ENTRIES if mode_of(entry) == mode and not is_erratic(entry)]
    # Edge values only where they are needed: some of them make Paddle damage the worker's heap.
    unmatched = not_shown(not_shown(entries, Settings(mode)), Settings(mode, values="all"))
    assert len(entries) > 30
    assert [entry.example for entry in unmatched] == []


def test_the_page_is_up_to_date():
    assert (DOCS / "paddle-bugs.md").read_text() == GENERATOR["page"](), "run `make docs`"
