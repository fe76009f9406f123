from dataclasses import replace

import pytest

from apitest.cli.main import main
from apitest.core.records import Result
from apitest.sweep.logdir import LogDirectory
from apitest.triage.diff import compare_runs
from apitest.triage.logs import open_run
from tests.triage.runs import SETTINGS, call, raised, verdict, write_run, wrong

PASS, ABSENT = [], None
NAN, INF = wrong(profile="nan"), wrong(profile="inf")


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        (PASS, PASS, []),
        (PASS, [wrong()], ["new"]),
        (ABSENT, [wrong()], ["added"]),
        ([raised("no API", "unsupported")], [wrong()], ["added"]),
        ([raised("no kernel", "unsupported")], PASS, ["changed"]),
        (PASS, ABSENT, ["missing"]),
        (PASS, [raised("no CINN", "pass_without_cinn")], ["lost"]),
        (ABSENT, PASS, []),
        ([wrong()], PASS, ["fixed"]),
        ([wrong()], ABSENT, ["missing"]),
        ([wrong()], [raised("ValueError: no")], ["changed"]),
        ([raised("ValueError: size 3")], [raised("ValueError: size 4")], []),
        ([wrong()], [raised("no kernel", "unsupported")], ["lost"]),
        (PASS, [raised("no kernel", "unsupported")], ["lost"]),
        ([NAN], [wrong()], ["new"]),
        ([wrong()], [NAN], ["fixed"]),
        ([NAN], [NAN, INF], ["new"]),
        ([NAN, INF], [INF], ["fixed"]),
    ],
)
def test_each_change_has_its_kind_and_new_failures_and_lost_checks_gate(tmp_path, before, after, kinds):
    old, new = (
        write_run(
            tmp_path / name, [verdict(call("cos"))] + [verdict(call(), *f) for f in [found] if f is not None]
        )
        for name, found in (("old", before), ("new", after))
    )
    assert [change.kind for change in compare_runs(open_run(old), open_run(new)).changes] == kinds
    assert main(["diff", str(old), str(new)]) == bool({"new", "lost", "missing"} & set(kinds))
    assert main(["diff", str(old), str(new), "--allow-lost"]) == ("new" in kinds)


def test_a_known_failure_is_neither_fixed_nor_new(tmp_path):
    failing, passing = (
        write_run(tmp_path / "a", [verdict(call(), wrong())]),
        write_run(tmp_path / "b", [verdict(call())]),
    )
    excused = write_run(tmp_path / "c", [])
    with LogDirectory(excused, SETTINGS) as log:
        log.append(
            [Result.of(verdict(call(), wrong()).to_record() | {"category": "known", "known": ["why"]})]
        )
    for old, new, kinds in (
        (failing, excused, []),
        (passing, excused, ["changed"]),
        (excused, passing, ["fixed"]),
    ):
        assert [change.kind for change in compare_runs(open_run(old), open_run(new)).changes] == kinds


def test_against_lists_of_configs_only_categories_are_compared(tmp_path, capsys):
    (tmp_path / "api_config_accuracy_error.txt").write_text(f"{call()}\n{call('cos')}\n")
    new = write_run(tmp_path / "new", [verdict(call(), wrong()), verdict(call("cos"))])
    assert main(["diff", str(tmp_path), str(new)]) == 0
    assert "0 new, 1 fixed, 0 changed, 0 missing" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("before", "after", "changes", "kind"),
    [
        ([NAN], verdict(call()), {"values": "ordinary"}, "lost"),
        (PASS, verdict(call()), {"values": "ordinary"}, "lost"),
        ([wrong("compare backward")], verdict(call()), {"backward": False}, "lost"),
        (PASS, verdict(call(), backward_skipped="no gradient"), {}, "lost"),
        ([wrong()], verdict(call()), {"atol": 1.0}, "changed"),
        ([wrong()], verdict(call()), {"device": "gpu"}, "changed"),
    ],
)
def test_a_failure_that_another_check_does_not_show_is_not_fixed(tmp_path, before, after, changes, kind):
    old = write_run(tmp_path / "old", [verdict(call(), *before)])
    new = write_run(tmp_path / "new", [after], replace(SETTINGS, **changes))
    assert [change.kind for change in compare_runs(open_run(old), open_run(new)).changes] == [kind]


def test_a_failure_of_a_new_check_is_no_regression(tmp_path):
    old = write_run(tmp_path / "old", [verdict(call())], replace(SETTINGS, values="ordinary"))
    new = write_run(tmp_path / "new", [verdict(call(), NAN)])
    assert [change.kind for change in compare_runs(open_run(old), open_run(new)).changes] == ["added"]


def test_runs_of_two_modes_are_not_compared(tmp_path, capsys):
    old = write_run(tmp_path / "old", [verdict(call(), wrong())])
    new = write_run(tmp_path / "new", [verdict(call())], replace(SETTINGS, mode="paddle_only"))
    assert main(["diff", str(old), str(new)]) == 2
    printed = capsys.readouterr()
    assert "different checks" in printed.err and "Fixed" not in printed.out
