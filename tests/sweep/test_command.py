import fcntl
import json
import os
import pty
import shlex
import struct
import subprocess
import sys
import termios
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import numpy
import pytest

from apitest.cli import run as run_command
from apitest.cli.main import main
from apitest.cli.options import resources_from, settings_from
from apitest.core.errors import UsageError
from apitest.core.records import encode
from apitest.modes import MODES
from apitest.settings import Settings
from apitest.sweep import progress
from apitest.sweep.records import read_records
from apitest.sweep.replay import replay_command
from apitest.sweep.resources import Resources
from tests.sweep.support import MODE, mixed_cases, options, records, run, verdicts, write_lines


def parse(*argv):
    parser = ArgumentParser()
    run_command.add_arguments(parser)
    return run_command.parse_arguments(parser, list(argv))


def imported_by(*argv):
    command = [sys.executable, "-X", "importtime", "-m", "apitest", *argv]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_parent_imports_no_framework_and_help_imports_nothing_heavy():
    frameworks = {"paddle", "torch", "triton", "distributed"}
    assert not imported_by("--help") & {*frameworks, "numpy", "yaml", "tqdm", "pynvml"}
    assert not imported_by(*MODE, "--log-dir", "log", *options("case()")) & frameworks
    assert not imported_by("status", "log") & frameworks


def test_the_log_directory_and_the_summary(capsys):
    cases = mixed_cases(50) | {"cut(off": "config_parse"}
    assert run(write_lines(["# heading", "", *(f"  {line}  # note" for line in cases), *cases])) == 1
    assert verdicts() == cases
    assert list(read_records("log")) == list(records().values())
    assert records()["cut(off"]["message"].startswith("cases.txt:53:")
    manifest = json.loads(Path("log/run.json").read_text())
    assert (manifest["format"], manifest["versions"], manifest["settings"]["seed"]) == (
        1,
        {"planted": "1"},
        0,
    )
    details = Path("log/failures.log").read_text()
    assert "| last words" in details and details.count("replay: python -m apitest") == 5
    summary = " ".join(capsys.readouterr().out.split())
    assert (
        "51 cases, 5 failed" in summary
        and "paddle_crash 2" in summary
        and "do.crash 2 of 2 failed" in summary
    )
    assert "replay" not in summary


def test_a_few_cases_are_shown_in_full_in_a_fresh_directory(capsys):
    for _ in range(2):
        assert main([*MODE, *options('do.fail("paddle_error", "the whole message")')]) == 1
        assert "    the whole message\n  replay: python" in capsys.readouterr().out
    assert len(list(Path("logs").iterdir())) == 2


def test_the_cinn_summary_counts_compiled_cases(capsys):
    assert run("--mode", "cinn_vs_dygraph", *options("do.compiled()", "not_compiled()")) == 0
    assert "CINN compiled 1 of 2 cases" in capsys.readouterr().out


def test_a_mode_can_add_its_own_report(monkeypatch, capsys):
    monkeypatch.setitem(MODES, "paddle_only", replace(MODES["paddle_only"], report="builtins:print"))
    run(*options("case()"), "--log-dir", "reported")
    assert "\nreported\n" in capsys.readouterr().out


def test_progress_is_plain_lines_off_a_terminal_and_a_bar_on_one(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0)
    run(*options("case()"))
    shown = capsys.readouterr().err
    assert "1 of 1 cases (100.0%)" in shown and "\r" not in shown
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with (
        os.fdopen(terminal, "w") as stream,
        os.fdopen(screen, "rb", 0) as seen,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stderr", stream)
        run(*options("another()"))
        assert b"case/s" in seen.read(4096)


def test_a_replay_command_gives_back_every_setting_and_the_config(tmp_path):
    file = tmp_path / "it's here.py"
    file.touch()
    settings = Settings("accuracy", device="gpu", values="all", seed=7, amp=True, backward=False, atol=0.0)
    settings = replace(settings, plugins=(str(file),) * 2, reference_device="cpu", rtol=1e-3, bitwise=True)
    settings = replace(settings, tolerances=str(file))
    for config in ("""paddle.f("$HOME", 'x', `y`)""", "-not a call"):
        args = parse(*shlex.split(replay_command({"config": config}, settings))[3:])
        assert (settings_from(args), args.config) == (replace(settings, environment=()), [config])


def test_records_are_strict_json():
    figures = {"a": [float("nan"), -float("inf")], "b": numpy.float32(0.5), "c": 1j, "d": numpy.arange(2)}
    assert json.loads(encode(figures)) == {"a": ["nan", "-inf"], "b": 0.5, "c": "1j", "d": [0, 1]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name a config file"),
        (["empty.txt"], "no config lines in empty.txt"),
        (["absent.txt"], "no such file"),
        (["a" * 5000], "File name too long"),
        (["."], "is a directory"),
        (["binary"], "NUL bytes"),
        (["--retest", "oom"], "--retest needs"),
        (["--config", "a()", "--log-dir", "binary"], "Cannot write to the log directory binary"),
        (["--config", "a()", "--log-dir", "binary/below"], "Cannot write to the log directory"),
        (["--config", "a()", "--device", "cpu", "--gpus", "0"], "cannot go with --device cpu"),
    ],
)
def test_a_run_that_cannot_be_made_exits_2_with_the_cause(arguments, cause, capsys):
    Path("empty.txt").write_text("# nothing\n\n")
    Path("binary").write_bytes(b"\x7fELF\0\0")
    assert run(*arguments) == 2
    assert cause in capsys.readouterr().err
    assert not Path("log").exists()


def test_a_missing_framework_is_one_sentence(monkeypatch, capsys):
    monkeypatch.setenv("PLANTED_REFUSAL", "this needs paddle")
    assert run(*options("case()")) == 2
    assert capsys.readouterr().err == "apitest: this needs paddle\n"
    assert not Path("log").exists()


@pytest.mark.parametrize(
    "option", ["--shard=4/4", "--gpus=3-1", "--workers=0", "--timeout=nan", "--retest=om"]
)
def test_a_bad_value_is_refused(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(option)
    assert repr(option.partition("=")[2]) in capsys.readouterr().err


def test_a_job_file_holds_any_option_and_the_command_line_overrides_it():
    Path("jobs").mkdir()
    Path("jobs/night.yaml").write_text(
        "version: 1\nmode: accuracy\nfiles: [a.txt, 'sets/*.txt']\nlog_dir: out\nseed: 3\nbackward: false\n"
        "amp: true\natol: 1e-3\ngpus: [0-1, 6]\nworkers-per-gpu: 2\nretest: oom, timeout\nshard: 1/4\n"
    )
    args = parse("--job", "jobs/night.yaml", "--seed", "0")
    assert settings_from(args) == Settings(
        "accuracy", "gpu", seed=0, amp=True, backward=False, atol=1e-3, environment=()
    )
    assert resources_from(args) == Resources(gpus=(0, 1, 6), workers_per_gpu=2)
    assert (args.files, args.log_dir) == (["jobs/a.txt", "jobs/sets/*.txt"], "jobs/out")
    assert (args.retest, args.shard) == (["oom", "timeout"], (1, 4))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("wrokers: 2", "Did you mean workers"),
        ("workers: two", "workers: expected a whole number"),
        ("mode: [accuracy, paddle_only]", "one value"),
        ("mode: fast", "expected one of"),
        ("amp: 2", "true or false"),
        ("version: 9", "version 9"),
    ],
)
def test_a_bad_job_file_is_refused_with_the_cause(content, cause):
    Path("job.yaml").write_text(content)
    with pytest.raises(UsageError, match=f"job.yaml.*{cause}"):
        parse("--job", "job.yaml")


def test_a_real_crash_in_paddle_costs_one_case(monkeypatch):
    monkeypatch.delenv("APITEST_CHECKER")
    Path("plugin.py").write_text("import ctypes, paddle\npaddle.sin = lambda x: ctypes.string_at(0)\n")
    crashing, sound = (f'paddle.{name}(Tensor([2],"float32"))' for name in ("sin", "cos"))
    assert run("--plugin", "plugin.py", *options(crashing, sound)) == 1
    assert verdicts() == {crashing: "paddle_crash", sound: "pass"}
    assert records()[crashing]["stage"] == "dygraph forward"
    assert "C++ Traceback" in records()[crashing]["output"]
