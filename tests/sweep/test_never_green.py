"""A run that checked nothing, or only a part, must not look like one that passed."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import apitest
from apitest.cli.main import main
from tests.sweep.support import options, run, verdicts, write_lines

pytest_plugins = ["pytester"]


def ending_as(category):
    return f'do.fail("{category}")'


def junit_of(directory):
    status = main(["triage", directory, "--junit", "junit.xml", "--json", "t.json", "--markdown", "t.md"])
    return status, ElementTree.parse("junit.xml").getroot()


@pytest.mark.parametrize("category", ["unsupported", "both_error", "inconclusive"])
def test_a_run_that_checked_nothing_says_why(category, capsys):
    assert run(*options(ending_as(category))) == 2
    assert f"({category})" in capsys.readouterr().err.partition("Nothing was checked: 1 ")[2]
    assert main(["status", "log"]) == main(["merge", "all", "log"]) == 2
    status, suite = junit_of("log")
    assert (status, suite.get("errors")) == (2, "1")
    assert run(*options(ending_as(category), "sound()")) == main(["status", "log"]) == 0


def test_a_known_failure_and_a_pass_without_cinn_checked_something():
    Path("known.yaml").write_text("known: [{api: do.fail, reason: old}]")
    assert run(*options("do.fail()"), "--known", "known.yaml", "--log-dir", "known") == 0
    assert run(*options(ending_as("pass_without_cinn"))) == 0
    status, suite = junit_of("log")
    assert (status, [[child.tag for child in case] for case in suite]) == (0, [["skipped"]])
    assert suite.attrib == {"name": "apitest", "tests": "1", "failures": "0", "errors": "0", "skipped": "1"}


def test_python_and_pytest_refuse_a_run_that_checked_nothing(pytester):
    file = write_lines([ending_as("unsupported")])
    with pytest.raises(apitest.UsageError, match="Nothing was checked"):
        apitest.sweep_files(file, "paddle_only", log_dir="log")
    checked = apitest.check_lines([ending_as("unsupported"), "sound()"], "paddle_only")
    assert [one.was_checked for one in checked] == [False, True]
    arguments = "-p", "apitest.pytest_plugin", "--apitest=paddle_only", file
    result = pytester.runpytest(*arguments)
    assert result.ret == pytest.ExitCode.USAGE_ERROR and "Nothing was checked" in result.stdout.str()
    write_lines([ending_as("unsupported"), "sound()"])
    assert pytester.runpytest(*arguments).ret == 0


def test_a_shard_may_be_empty_but_its_include_may_not_be_misspelt():
    lines = options("paddle.cumsum()", "paddle.abs()")
    for index in range(3):
        shard = "--shard", f"{index}/3", "--log-dir", f"part{index}"
        assert run(*lines, *shard, "--include", "cumsum") == 0
        assert main(["status", f"part{index}"]) == main(["triage", f"part{index}"]) == 0
    assert main(["merge", "all", "part0", "part1", "part2"]) == 0
    assert run(*lines, *shard, "--include", "cumsun") == 2


def test_include_covers_every_form_and_names_the_nearest_api(capsys):
    forms = ["paddle.cumsum()", "paddle.Tensor.cumsum()", "paddle.cumsum_()", "paddle.Tensor.cumsum_()"]
    lines = options(*forms, "paddle.nn.functional.relu()", "paddle.logcumsumexp()")
    assert run(*lines, "--include", "cumsum,sin") == 0
    assert {line for line, category in verdicts().items() if category == "pass"} == set(forms)
    assert "--include sin matches no line" in capsys.readouterr().out
    for pattern, meant in [
        ("cumsun", "paddle.cumsum"),
        ("relo", "paddle.nn.functional.relu"),
        ("nn.functionl.*", "paddle.nn.functional.*"),
    ]:
        assert run(*lines, "--include", f"cumsum,{pattern}") == 2
        assert f"--include {pattern} matches no line. Did you mean {meant}?" in capsys.readouterr().err


def test_include_takes_the_bare_names_that_fuzz_does():
    chosen = ["paddle.nn.functional.relu()", "paddle.vision.ops.nms()", "my_ops.relu()"]
    assert run(*options(*chosen, "paddle.sparse.nn.functional.relu()"), "--include", "relu,nms") == 0
    assert {line for line, category in verdicts().items() if category == "pass"} == set(chosen)


def test_excluding_a_top_level_name_skips_no_other_api():
    assert run(*options("paddle.tanh()", "paddle.nn.functional.tanh()"), "--exclude", "tanh") == 0
    assert verdicts() == {"paddle.tanh()": "skip", "paddle.nn.functional.tanh()": "pass"}


def test_an_unfinished_sweep_is_never_green(capsys):
    file = write_lines(["do.fail()", *(f"do.span(0.001, {n})" for n in range(400))])
    Path("known.yaml").write_text("known: [{api: do.fail, reason: old}]")
    assert run(file, "--max-failures", 1, "--workers", 1) == 1
    # Neither a retest nor an excuse for its one failure finishes it.
    assert run("--retest", "oom", "--known", "known.yaml") == 2
    words = f"unfinished: it stopped at {len(verdicts())} of 401 cases"
    capsys.readouterr()
    assert main(["status", "log"]) == 2 and words in capsys.readouterr().err
    status, suite = junit_of("log")
    assert status == 2 and words in suite.find("testcase/error").get("message")
    assert words in json.loads(Path("t.json").read_text())["incomplete"] and words in Path("t.md").read_text()
    page = Path("log/report.html").read_text()
    assert words in page and "No failures" not in page
    assert main(["merge", "all", "log"]) == junit_of("all")[0] == 2
    assert run(file, "--known", "known.yaml") == main(["status", "log"]) == junit_of("log")[0] == 0
    assert main(["diff", "all", "log"]) == 2


@pytest.mark.parametrize("progress", ['{"total": null}', '{"total": "x"}', "[]", "{"])
def test_a_sweep_of_unknown_size_is_unfinished(progress):
    run(*options("sound()"))
    Path("log/progress.json").write_text(progress)
    assert main(["status", "log"]) == main(["triage", "log"]) == 2


def test_a_corrected_line_no_longer_fails_the_resumed_run(capsys):
    write_lines(["cut(off", "do.fail()", "sound()"], "a.txt")
    write_lines(["other()"], "b.txt")
    assert run("a.txt") == 1
    assert run("b.txt") == 1 and len(verdicts()) == 4
    write_lines(["cut()", "sound()"], "a.txt")
    assert run("a.txt") == main(["status", "log"]) == 0
    assert verdicts() == dict.fromkeys(["cut()", "sound()", "other()"], "pass")
    assert "corrected or removed: 2" in capsys.readouterr().out
    kept = [json.loads(line)["config"] for line in Path("log/withdrawn.jsonl").read_text().splitlines()]
    assert sorted(kept) == ["cut(off", "do.fail()"]


def test_a_real_failure_stays_when_its_source_cannot_be_read_again():
    run(*options("cut(off", "do.fail()"))
    assert run(*options("cut()")) == 1
    assert verdicts() == {"do.fail()": "paddle_accuracy", "cut()": "pass"}
