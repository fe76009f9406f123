"""The files here were written by the first release (0.1.0, with Paddle 3.3.1), and must always open whole."""

import json
import shutil
from pathlib import Path

import pytest

from apitest.cli.main import main
from apitest.sweep.records import read_records
from tests.support import check

HERE = Path(__file__).parent
RESUME = ["--mode", "accuracy", "--device", "cpu", "--workers", "1", "--log-dir", "log", "cases.txt"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(HERE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_triage_gives_the_same_groups_or_joins_them():
    def described(groups):
        kept = ("operation", "category", "stage", "symptom", "example", "count")
        return sorted([group[name] for name in kept] for group in groups)

    assert main(["triage", "log", "--json", "now.json"]) == 0
    then, now = (json.loads(Path(path).read_text())["groups"] for path in ("triage.json", "now.json"))
    assert described(part for group in now for part in group["parts"] or [group]) == described(then)
    for old in then:
        (new,) = (group for group in now if set(old["configs"]) <= set(group["configs"]))
        assert old.keys() <= new.keys()


def test_status_merge_and_diff_read_every_record(capsys):
    assert main(["status", "log"]) == 0 and "finished\n8 of 8 cases" in capsys.readouterr().out
    assert main(["merge", "all", "log"]) == 1
    assert list(read_records("all")) == list(read_records("log"))
    assert main(["diff", "log", "all"]) == 0 and "8 configs in both" in capsys.readouterr().out


def test_a_stopped_sweep_tells_so_and_resumes_with_its_known_file(monkeypatch):
    first, *rest = Path("log/results.jsonl").read_text().splitlines(keepends=True)
    Path("log/results.jsonl").write_text("".join(rest))
    assert main(["status", "log"]) == main(["triage", "log"]) == 2
    # Other library versions rightly refuse to resume, and the tests must run with any.
    manifest = json.loads(Path("log/run.json").read_text())
    del manifest["versions"]
    Path("log/run.json").write_text(json.dumps(manifest))
    monkeypatch.setenv("PYTHONPATH", str(HERE.parent.parent))
    monkeypatch.setenv("MKL_NUM_THREADS", "1")
    Path("cases.txt").write_text(Path("cases.txt").read_text().replace('"float32"\n', '"float32"))\n'))
    assert main([*RESUME, "--known", "known.yaml"]) == 0
    now = {record["config"]: record for record in read_records("log")}
    assert len(now) == 8 and now[json.loads(first)["config"]]["category"] == "pass"
    for record in map(json.loads, rest):
        if record["category"] == "paddle_accuracy":
            excused = now[record["config"]]
            assert (excused["category"], excused["findings"]) == ("known", record["findings"])


def test_a_recording_replays():
    for line in Path("recorded.txt").read_text().splitlines():
        verdict = check(line, "replay", recording="recording")
        assert (verdict.category, verdict.backward_skipped) == ("pass", None)
