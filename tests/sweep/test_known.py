from pathlib import Path

import pytest
import yaml

from apitest.core.errors import UsageError
from apitest.core.records import Result
from apitest.core.verdict import Verdict
from apitest.settings import Settings
from apitest.sweep.known import KnownFailures
from apitest.sweep.known_file import load_causes
from tests.sweep.support import options, records, run, verdicts


def known_file(*entries: str) -> str:
    Path("known.yaml").write_text("version: 1\nknown:\n" + "".join(f"- {{{entry}}}\n" for entry in entries))
    return "known.yaml"


def cause(**given):
    usual = {"id": "a", "severity": "high", "description": "why", "example": "f()", "match": [{"api": "f"}]}
    return usual | given


def causes_text(*causes):
    return yaml.safe_dump({"version": 2, "causes": list(causes)}).encode()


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
        ("severity", "medium", "low"),
        ("culprit", "none", "inplace_pass"),
        ("error", "'rank \\d.*here'", "shape"),
        ("config", "'axis=-1'", "'axis=0'"),
    ],
)
def test_every_given_field_must_match(field, matching, other):
    verdict = Verdict('paddle.sum(Tensor([2],"float16"), axis=-1, dtype="int64")')
    verdict.add("paddle_error", "dygraph backward", "error", "bad rank 3\nhere")

    def reasons(api, value):
        path = known_file(f"api: {api}, reason: why, {field}: {value}")
        result = KnownFailures(path, Settings("accuracy")).apply(Result.of(verdict.to_record()))
        return result.record().get("known", [])

    assert reasons("paddle.sum", matching) == reasons("[abs, 's*']", matching) == ["why"]
    assert reasons("paddle.sum", other) == reasons("paddle.sum_", matching) == []


def test_an_entry_for_a_profile_that_runs_by_default_applies_by_default():
    path = known_file("api: x, reason: y, profile: ignored_labels", "api: x, reason: y, profile: nan")
    everyday, edge = (cause.matchers[0] for cause in load_causes(path))
    assert everyday.applies_to(Settings("accuracy")) and not edge.applies_to(Settings("accuracy"))


def test_a_pasted_file_reads_like_a_typed_one():
    Path("known.yaml").write_bytes("\ufeffknown:\r\n- api:\xa0abs\r\n  error: a\xa0b\r\n  reason: x".encode())
    (entry,) = load_causes("known.yaml")[0].matchers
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
    idle = capsys.readouterr().out.partition("have no example to try")[2]
    assert "mended: old" in idle and "do." not in idle and "did not run: 1" in idle

    assert run(*lines) == 1
    assert verdicts()["do.crash()"] == "paddle_crash"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"- api: abs", "a list under `causes:`"),
        (b"version: 3\nknown: []", "version 3"),
        (b"causes: []\nknown: []", "Keep one"),
        (b"causes:\n- {id: a, description: b}", "cause 1: every cause needs its `severity`"),
        (causes_text(cause(), cause()), "two causes have the id a"),
        (causes_text(cause(id="a b")), "an id has"),
        (causes_text(cause(severity="hihg")), "Did you mean high"),
        (causes_text(cause(match=[{"stage": "x"}])), r"\(a\), matcher 1: every matcher needs its `api`"),
        (causes_text(cause(settings={"vaules": "all"})), "Did you mean values"),
        (causes_text(cause(reportable="no")), "reportable must be true or false"),
        (causes_text(cause(settings={"amp": "maybe"})), "amp takes one value"),
        (causes_text(cause(settings={"mode": "acuracy"})), "Did you mean accuracy"),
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
    ids=range(30),
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    Path("known.yaml").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        load_causes("known.yaml")


def test_a_misspelt_api_is_named_among_the_entries_that_did_not_run():
    known = KnownFailures(known_file("api: cumsun, reason: x"), Settings("accuracy"))
    assert "Did you mean paddle.cumsum?" in known.stale_report({"paddle.cumsum"}, None)[-1]


def test_a_cause_has_several_matchers_and_the_verdict_names_it():
    twice = [{"api": "do.fail_twice", "error": word} for word in ("first", "second")]
    Path("known.yaml").write_bytes(causes_text(cause(id="twice", match=twice)))
    assert run(*options("do.fail_twice()"), "--known", "known.yaml") == 0
    record = records()["do.fail_twice()"]
    assert (record["known"], record["known_ids"]) == (["why"], ["twice"])
    assert run(*options("do.fail_twice()")) == 1 and "known_ids" not in records()["do.fail_twice()"]


def test_a_cause_is_stale_only_when_its_own_example_passes_where_it_should_fail(capsys):
    here = {"mode": "paddle_only"}
    given = {
        "gone": {"example": "f(1)", "settings": here},
        "alive": {"example": "do.crash()", "settings": here},
        "unjudged": {"example": 'do.fail("unsupported", "no", 1)', "settings": here},
        "other-mode": {"example": "f(2)"},
        "other-values": {"example": "f(3)", "settings": here | {"values": "all"}},
        "other-seed": {"example": "f(4)", "settings": here | {"seed": 5}},
        "by-chance": {"example": "f(5)", "settings": here, "flaky": True},
    }
    Path("known.yaml").write_bytes(causes_text(*(cause(id=name, **rest) for name, rest in given.items())))
    assert run(*options("f()"), "--known", "known.yaml") == 0
    stale = capsys.readouterr().out.partition("Stale")[2]
    assert [name for name in given if f"  {name}: why" in stale] == ["gone"]
    assert list(records()) == ["f()"]


def test_a_known_finding_does_not_raise_the_severity_of_a_new_one_beside_it():
    gated = [*options("do.fail_twice()"), "--fail-on", "high"]
    assert run(*gated, "--known", known_file("api: do.fail_twice, error: first, reason: one")) == 0
    assert verdicts() == {"do.fail_twice()": "paddle_accuracy"}
    assert run(*gated) == 1


def test_a_cause_is_read_as_people_type_it():
    Path("known.yaml").write_bytes(causes_text(cause(severity="HIGH", settings={"atol": "1e-3"})))
    (read,) = load_causes("known.yaml")
    assert read.severity == "high"
    assert read.must_show_under(Settings("accuracy", atol=0.001))
