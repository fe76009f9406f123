from pathlib import Path

import pytest

from apitest.core.errors import UsageError
from apitest.core.verdict import Verdict
from apitest.settings import Settings
from apitest.sweep.known import KnownFailures, load_entries
from tests.sweep.support import options, records, run, verdicts


def known_file(*entries: str) -> str:
    Path("known.yaml").write_text("version: 1\nknown:\n" + "".join(f"- {{{entry}}}\n" for entry in entries))
    return "known.yaml"


@pytest.mark.parametrize(
    ("field", "matching", "other"),
    [
        ("dtype", "[float64, float16]", "float32"),
        ("dtype", "'int*'", "'complex*'"),
        ("device", "cpu", "gpu"),
        ("device", "CPU", "GPU"),
        ("stage", "Backward", "Forward"),
        ("mode", "accuracy", "paddle_only"),
        ("category", "paddle_error", "paddle_accuracy"),
        ("stage", "dygraph backward", "dygraph forward"),
        ("stage", "backward", "static"),
        ("profile", "ordinary", "nan"),
        ("symptom", "error", "value"),
        ("error", "'rank \\d.*here'", "shape"),
        ("config", "'axis=-1'", "'axis=0'"),
    ],
)
def test_every_given_field_must_match(field, matching, other):
    verdict = Verdict('paddle.sum(Tensor([2],"float16"), axis=-1, dtype="int64")')
    verdict.add("paddle_error", "dygraph backward", "error", "bad rank 3\nhere")

    def reasons(api, value):
        path = known_file(f"api: {api}, reason: why, {field}: {value}")
        return KnownFailures(path, Settings("accuracy")).reasons(verdict.to_record())

    assert reasons("paddle.sum", matching) == reasons("[abs, 's*']", matching) == ["why"]
    assert reasons("paddle.sum", other) == reasons("paddle.sum_", matching) == []


def test_an_entry_for_a_profile_that_runs_by_default_applies_by_default():
    everyday, edge = load_entries(
        known_file("api: x, reason: y, profile: ignored_labels", "api: x, reason: y, profile: nan")
    )
    assert everyday.applies_to(Settings("accuracy")) and not edge.applies_to(Settings("accuracy"))


def test_a_pasted_file_reads_like_a_typed_one():
    Path("known.yaml").write_bytes("\ufeffknown:\r\n- api:\xa0abs\r\n  error: a\xa0b\r\n  reason: x".encode())
    (entry,) = load_entries("known.yaml")
    assert (entry.api, entry.error.pattern) == (("abs",), "a b")


def test_a_case_is_known_only_when_all_its_findings_are_and_the_file_may_change(capsys):
    lines = options("do.fail_twice()", "do.crash()", "mended()")
    first, crash = (
        "api: do.fail_twice, error: first, reason: one",
        "api: do.crash, symptom: SIGSEGV, reason: boom",
    )
    assert run(*lines, "--known", known_file(first, crash)) == 1
    assert verdicts() == {"do.fail_twice()": "paddle_accuracy", "do.crash()": "known", "mended()": "pass"}
    assert "Stale" not in capsys.readouterr().out

    more = [
        "api: do.fail_twice, error: second, reason: two",
        "api: mended, reason: old",
        "api: absent, reason: x",
    ]
    assert run(*lines, "--known", known_file(first, crash, *more)) == 0
    record = records()["do.fail_twice()"]
    assert (record["category"], record["known"]) == ("known", ["one", "two"])
    assert [finding["category"] for finding in record["findings"]] == ["paddle_accuracy", "paddle_error"]
    stale = capsys.readouterr().out.partition("Stale")[2]
    assert "mended: old" in stale and "do." not in stale and "did not run: 1" in stale

    assert run(*lines) == 1
    assert verdicts()["do.crash()"] == "paddle_crash"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"- api: abs", "a list of entries under `known:`"),
        (b"version: 2\nknown: []", "version 2"),
        (b"known:\n- api: abs", "entry 1: every entry needs its `reason`"),
        (b"known:\n- {api: abs, reason: x, dtyp: float32}", "Did you mean dtype"),
        (b"known:\n- {api: abs, reason: x, dtype: flaot32}", "Did you mean float32"),
        (b"known:\n- {api: abs, reason: x, error: '(open'}", "not a regular expression"),
        (b"known:\n- api: abs\n  reason: x\n  api: sum", "known.yaml:4:3: .*api is given twice"),
        (b"known:\n- {api: abs, reason: x, device: 'gpu:0'}", "such as cpu or gpu"),
        (b"known:\n- {api: abs, reason: x, device: CUDA}", "such as cpu or gpu"),
        (b"known: &a [*a]", "aliases"),
        (b"known:\n\t- api: abs", "known.yaml:2:1.*not tabs"),
        (b"```yaml\nknown: []\n```", "Markdown"),
        (b"known:\n- api: *pool*", "known.yaml:2"),
        (b"known:\n- {api: abs, reason: x, device: cpu.}", "such as cpu or gpu"),
        (b"\x89PNG\0\0", "not UTF-8 text"),
        (b"[" * 100_000, "nested deeper|nesting depth"),
        (b"- " * 100_000, "nested deeper than the limit"),
        (b"known: " + b"a" * 17_000_000, "larger than the limit"),
        (b"known:\n- &0 [x]" + b"".join(b"\n- &%d [*%d, *%d]" % (n + 1, n, n) for n in range(40)), "aliases"),
    ],
    ids=range(20),
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    Path("known.yaml").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        load_entries("known.yaml")


def test_a_misspelt_api_is_named_among_the_entries_that_did_not_run():
    known = KnownFailures(known_file("api: cumsun, reason: x"), Settings("accuracy"))
    assert "Did you mean paddle.cumsum?" in known.stale_report({"paddle.cumsum"})[-1]
