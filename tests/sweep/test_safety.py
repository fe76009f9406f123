"""Inputs are never replaced, output is only text, and a verdict can be replayed as it was reached."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from apitest.cli.main import main
from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.settings import Settings
from apitest.sweep.manifest import read_manifest, settings_of
from apitest.sweep.pool import Pool
from apitest.sweep.replay import replay_command
from tests.sweep.support import MODE, options, records, run, verdicts, write_lines


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def replay(directory="log"):
    """Runs the first replay command of failures.log in a shell, and gives its record."""
    command = Path(directory, "failures.log").read_text().partition("  replay: ")[2].partition("\n")[0]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(f"{command} --log-dir again", shell=True, env=os.environ | {"PATH": path}, timeout=60)
    return command, *records("again").values()


@pytest.mark.parametrize(
    "arguments",
    [
        "triage log --json log/results.jsonl",
        "triage log --html log/run.json",
        "triage log --junit link",
        "triage log --markdown hard",
        "triage log --json alias/new/../api_config_oom.txt",
        "triage log --json cases.txt",
        "triage log --json out --junit ./out",
        "merge alias log",
        "repro --mode accuracy --config a() --plugin cases.txt -o cases.txt",
        "mutate cases.txt --kind dtype --unchecked -o cases.txt",
        "slim cases.txt -o alias/../cases.txt",
        "--mode paddle_only --log-dir alias log/api_config_pass.txt",
        "--mode performance --log-dir . performance.txt",
    ],
)
def test_no_output_replaces_an_input(arguments, capsys):
    run(write_lines(["sound()"]))
    write_lines(["sound()"], "performance.txt")
    Path("link").symlink_to("log/results.jsonl")
    Path("alias").symlink_to("log")
    os.link("log/checkpoint.txt", "hard")
    before = contents()
    assert main(arguments.split()) == 2
    assert contents() == before
    assert ("one file" if "./out" in arguments else "replace the input") in capsys.readouterr().err


def test_a_users_file_is_not_taken_for_one_of_a_log_directory():
    write_lines(["mine()"], "retest.txt")
    assert run(*options("sound()"), "--log-dir", ".") == 2
    assert Path("retest.txt").read_text() == "mine()\n"


def test_devices_are_not_replaced_by_writing():
    protect_inputs([os.devnull, os.devnull, None], [os.devnull, None])
    with pytest.raises(UsageError, match="replace the input"):
        protect_inputs(["absent"], ["./absent"])


def test_deciding_variables_are_recorded_checked_and_replayed(monkeypatch, capsys):
    awkward = "it's $(touch ran) a b"
    monkeypatch.setenv("FLAGS_planted", awkward)
    monkeypatch.setenv("MKL_NUM_THREADS", "2")
    monkeypatch.setenv("FLAGS_selected_gpus", "1")
    assert run(*options("do.fail()")) == 1
    recorded = (f"FLAGS_planted={awkward}", "MKL_NUM_THREADS=2")
    assert settings_of(read_manifest("log")).environment == recorded
    monkeypatch.delenv("FLAGS_planted")
    monkeypatch.delenv("MKL_NUM_THREADS")
    assert run(*options("do.fail()")) == 2
    assert "MKL_NUM_THREADS is unset, not 2" in capsys.readouterr().err
    replay()
    assert settings_of(read_manifest("again")).environment == recorded and not Path("ran").exists()
    main(["triage", "log", "--json", "t.json"])
    shrink = json.loads(Path("t.json").read_text())["groups"][0]["commands"]["shrink"]
    assert "MKL_NUM_THREADS=2 python -m apitest shrink --mode" in shrink


def test_workers_get_the_variables_of_their_settings():
    with Pool(Settings("paddle_only", environment=("PLANTED_VERSION=7",))) as pool:
        assert pool.describe()["versions"] == {"planted": "7"}


def test_a_timeout_is_replayed_with_its_limit():
    assert run(*options("do.hang()"), "--timeout", 0.25) == 1
    command, record = replay()
    assert "--timeout 0.25" in command and record["category"] == "timeout"
    del record["findings"][0]["figures"]["limit"]  # As the first release wrote it.
    assert "--timeout 0.25" in replay_command(record, Settings("paddle_only"))


def test_control_characters_reach_neither_the_terminal_nor_the_log(capsys):
    raw = 'do.fail("paddle_error", "\x1b[2J \\\\ %s \u202e")'
    Path("known.yaml").write_text('known: [{api: do.say, error: absent, reason: "\\e[2J"}]')
    printing = 'do.say("\\x1b[31m\\x00\\r", 1, "paddle_error")'
    assert run(*options(raw, printing), "--known", "known.yaml", "--workers", 1) == 1
    assert run("absent\x1b[2J.txt") == 2
    for text in (*capsys.readouterr(), Path("log/failures.log").read_bytes().decode()):
        assert "\\x1b" in text and text.replace("\n", "").isprintable()
    assert replay()[1]["config"] == raw


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), ("<&- >&- 2>&-", 0), (">/dev/full", 2)])
def test_a_closed_or_full_output_gives_no_traceback(redirection, status):
    command = [sys.executable, "-m", "apitest", *MODE, "--log-dir", "log", *options("sound()")]
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True, text=True)
    assert (done.returncode, verdicts()) == (status, {"sound()": "pass"})
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
