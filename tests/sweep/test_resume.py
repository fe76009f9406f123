import contextlib
import os
import random
import resource
import signal
from pathlib import Path

import pytest

from apitest.cli.main import main
from tests.sweep.support import (
    descendants,
    is_alive,
    mixed_cases,
    options,
    records,
    run,
    start,
    until,
    verdicts,
    write_lines,
    written,
)


def test_twenty_kills_change_no_verdict():
    cases, chance = mixed_cases(1000, 0.004), random.Random(0)
    # The last case keeps the run going until every kill has been made.
    cases['do.wait("over")'] = "pass"
    file = write_lines(list(cases))
    sweep = start(file)
    for kill in range(20):
        goal = min(written() + chance.randrange(1, 40), len(cases) - 1)
        until(lambda: written() >= goal and descendants(sweep.pid))  # noqa: B023
        family = descendants(sweep.pid)
        victims = [[sweep.pid], chance.sample(family, min(len(family), 1)), [sweep.pid, *family]][kill % 3]
        for pid in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        if sweep.pid in victims:
            sweep.communicate()
            until(lambda: not any(map(is_alive, family)))  # noqa: B023
            sweep = start(file)
    Path("over").touch()
    output = sweep.communicate()[0]
    assert sweep.returncode == 1, output
    assert verdicts() == cases


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_run_even_when_stuck_in_c(stop):
    sweep = start(*options("done()", 'do.hang("pid")'))
    until(lambda: Path("pid").exists() and written())
    family = descendants(sweep.pid)
    assert int(Path("pid").read_text()) in family
    sweep.send_signal(stop)
    assert "Traceback" not in sweep.communicate()[0]
    assert sweep.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    until(lambda: not any(map(is_alive, family)))
    assert written() == 1


def test_resuming_runs_only_what_is_missing_and_mends_the_other_files():
    cases = mixed_cases(60)
    file = write_lines(list(cases))
    run(file)
    lines = Path("log/results.jsonl").read_text().splitlines(keepends=True)
    Path("log/results.jsonl").write_text("".join(lines[:30]) + lines[30][:-1])
    Path("log/api_config_pass.txt").write_text("stale\n")
    assert run(file) == 1
    assert verdicts() == cases
    again = Path("log/results.jsonl").read_text().splitlines(keepends=True)
    assert again[:30] == lines[:30] and lines[30] not in again


def test_a_full_disk_stops_the_run_and_loses_nothing():
    cases = mixed_cases(1000)
    file = write_lines(list(cases))
    # The limit also covers the workers' anonymous files, and none of those reaches it.
    sweep = start(file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)))
    output = sweep.communicate()[0]
    assert sweep.returncode == 2 and "Make room" in output and "Traceback" not in output
    assert 0 < written() < len(cases)
    run(file)
    assert verdicts() == cases


def test_another_setting_version_or_shard_is_refused_with_the_cause(monkeypatch, capsys):
    Path("plugin.py").write_text("# one")
    same = ["--plugin", "plugin.py", *options("case()")]
    assert run(*same) == 0

    def refusal(*arguments):
        assert run(*same, *arguments) == 2
        return capsys.readouterr().err

    assert "seed is 1, not 0" in refusal("--seed", "1")
    assert "mode is accuracy, not paddle_only" in refusal("--mode", "accuracy")
    assert "the shard is 0/2, not 0/1" in refusal("--shard", "0/2")
    assert run(*same, "--workers", "1", "--timeout", "500") == 0
    monkeypatch.setenv("PLANTED_VERSION", "2")
    assert "planted is version 2, not 1" in refusal()
    Path("plugin.py").write_text("# two")
    assert "plugins files differs" in refusal()
    assert verdicts() == {"case()": "pass"}


def test_a_directory_in_use_is_refused_and_status_watches_it(capsys):
    def status():
        main(["status", "log"])
        return capsys.readouterr().out

    sweep = start(*options("do.fail()", 'do.wait("go")'))
    until(lambda: "1 of 2 cases" in status())
    assert all(part in status() for part in ("running", "1 failed", "a second", "left", "paddle_accuracy"))
    assert run(*options("case()")) == 2
    assert "in use by another run" in capsys.readouterr().err
    sweep.kill()
    sweep.communicate()
    assert "stopped before the end" in status()
    Path("go").touch()
    run(*options("do.fail()", 'do.wait("go")'))
    assert "finished\n2 of 2 cases" in status()


def test_retest_reruns_only_those_categories_and_needs_no_files():
    oom, error = 'do.fail_unless("fixed", "oom")', 'do.fail_unless("fixed", "paddle_error")'
    run(*options(oom, error, "fine()"))
    before = records()
    Path("fixed").touch()
    assert run("--retest", "oom,timeout") == 1
    after = records()
    assert after.pop(oom)["category"] == "pass"
    assert after == {line: before[line] for line in (error, "fine()")}


def test_an_interrupted_retest_loses_no_case():
    Path("go").touch()
    run(*options('do.wait("go")', "do.fail()"))
    Path("go").unlink()
    sweep = start("--retest", "pass")
    until(lambda: written() == 1)
    sweep.kill()
    sweep.communicate()
    Path("go").touch()
    run(*options("do.fail()"))
    assert verdicts() == {'do.wait("go")': "pass", "do.fail()": "paddle_accuracy"}
    assert not Path("log/retest.txt").exists()


def test_max_failures_stops_early_and_the_run_can_go_on(capsys):
    file = write_lines([f'do.fail("paddle_error", "no", {n})' for n in range(3000)])
    assert run(file, "--max-failures", 5) == 1
    assert 5 <= written() < 3000 and "Stopped by --max-failures" in capsys.readouterr().out
    run(file)
    assert len(records()) == 3000


def test_filtered_apis_are_skipped_until_the_filter_lets_them_in():
    lines = ["paddle.linalg.svd()", "paddle.linalg.qr()", "do.fail()"]
    assert run(*options(*lines), "--include", "linalg.*", "--exclude", "*.qr") == 0
    assert verdicts() == dict(zip(lines, ["pass", "skip", "skip"]))
    assert run(*options(*lines)) == 1
    assert verdicts() == dict(zip(lines, ["pass", "pass", "paddle_accuracy"]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("results.jsonl", "garbage\n", "results.jsonl:1 is not a record"),
        ("run.json", "[]", "damaged"),
        ("run.json", '{"format": 99}', "format 99"),
    ],
)
def test_a_damaged_directory_is_named(name, content, cause, capsys):
    run(*options("case()"))
    Path("log", name).write_text(content)
    assert run(*options("case()")) == 2
    assert cause in capsys.readouterr().err


def test_another_programs_logs_are_left_alone():
    Path("log").mkdir()
    Path("log/checkpoint.txt").write_text("theirs\n")
    assert run(*options("case()")) == 2
    assert Path("log/checkpoint.txt").read_text() == "theirs\n"
