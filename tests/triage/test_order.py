"""What to fix first, and whether it is new."""

import json
from xml.etree import ElementTree

import pytest

from apitest.cli.main import main
from apitest.core.pattern import Pattern
from apitest.core.verdict import ErrorSize, Evidence, Finding
from apitest.triage import groups as groups_module
from apitest.triage.causes import operation_of
from tests.triage.runs import call, groups_of, raised, verdict, write_run, wrong


def off_by(error, profile="ordinary", stage="compare forward"):
    finding = wrong(stage, profile)
    finding.tensor, finding.error = "out", ErrorSize(error, error, 1.0, error, "float32")
    return finding


def crash(profile="ordinary"):
    return Finding("paddle_crash", "dygraph backward", "SIGSEGV", "The worker died with SIGSEGV.", profile)


def many(api, count, *findings):
    return [verdict(call(api, [size + 1]), *findings) for size in range(count)]


def test_every_output_lists_the_groups_in_order_of_harm(tmp_path, capsys):
    verdicts = [
        *many("op_h", 9, crash("inf")),
        *many("op_g", 8, off_by(6e-9)),
        *many("op_f", 7, raised("ValueError: no")),
        *many("op_e", 6, off_by(2.0, "near_100"), off_by(1.0, "nan")),
        *many("op_d", 5, off_by(0.01)),
        *many("op_c", 4, crash().under(Pattern("twice"))),
        *many("op_b", 3, crash().under(Pattern("input", "x"))),
        *many("op_a", 1, crash("inf"), off_by(55.0, stage="compare backward")),
    ]
    log = write_run(tmp_path / "log", verdicts)
    assert main(["triage", str(log), f"--json={tmp_path / 'json'}", f"--markdown={tmp_path / 'md'}"]) == 0
    groups = json.loads((tmp_path / "json").read_text())["groups"]
    assert [group["severity"] for group in groups] == ["critical"] * 4 + ["high", "medium", "low", "lowest"]
    texts = capsys.readouterr().out, (tmp_path / "md").read_text().replace("\\", ""), json.dumps(groups)
    for text in texts:
        assert sorted("abcdefgh", key=lambda letter: text.index(f"op_{letter}")) == list("abcdefgh")


def test_fail_on_gates_triage_and_junit_and_known_failures_do_not_count(tmp_path):
    log = str(write_run(tmp_path / "log", [*many("sin", 1, off_by(1e-6)), *many("cos", 1, raised("no"))]))
    assert main(["triage", log]) == main(["triage", log, "--fail-on", "high"]) == 0
    assert main(["triage", log, "--fail-on", "medium", f"--junit={tmp_path / 'junit'}"]) == 1
    suite = ElementTree.parse(tmp_path / "junit").getroot()
    assert (suite.get("failures"), suite.get("skipped")) == ("1", "1")
    (tmp_path / "known.yaml").write_text("known: [{api: cos, reason: old}]")
    assert main(["triage", log, "--fail-on", "medium", "--known", str(tmp_path / "known.yaml")]) == 0


def test_a_group_is_new_known_or_partly_known(tmp_path, monkeypatch):
    shipped = tmp_path / "bugs.yaml"
    shipped.write_text(
        "causes:\n- {id: bad-sine, severity: high, description: d, example: e,"
        " match: [{api: sin}, {api: cos, dtype: float16}]}"
    )
    monkeypatch.setattr(groups_module, "known_lists", lambda: {"bugs": shipped})
    lines = [call("sin"), call("cos"), call("cos", dtype="float16"), call("tan")]
    groups = groups_of(tmp_path / "log", [verdict(line, wrong()) for line in lines])
    assert {group.api: (group.status, [cause.id for cause in group.known_causes]) for group in groups} == {
        "paddle.sin": ("known", ["bad-sine"]),
        "paddle.cos": ("partly known", ["bad-sine"]),
        "paddle.tan": ("new", []),
    }


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("paddle.Tensor.__radd__", "paddle.add_", True),
        ("paddle.Tensor.__abs__", "paddle.abs", True),
        ("paddle.nn.Conv1D.__call__", "paddle.nn.Conv3D.__call__", True),
        ("paddle.Tensor.__nonzero__", "paddle.nonzero", False),
        ("paddle.nn.functional.unfold", "paddle.unfold", False),
        ("paddle.nn.LSTM.__call__", "paddle.nn.GRU.__call__", False),
        ("paddle.optimizer.AdamW.step", "paddle.optimizer.Adam.step", False),
        ("paddle.distribution.Gamma.mean", "paddle.mean", False),
        ("mine.swish", "paddle.nn.functional.swish", False),
        ("mine.norm1d", "mine.norm2d", False),
    ],
)
def test_which_names_are_one_operation(one, other, is_same):
    assert (operation_of(one) == operation_of(other)) == is_same


def test_a_call_that_never_met_such_values_is_no_counter_example(tmp_path):
    def passing(dtype, profile):
        return verdict(call(dtype=dtype), evidence=Evidence(profiles={"ordinary": None, profile: None}))

    verdicts = [
        verdict(call(), wrong(profile="nan")),
        passing("int32", "zeros"),
        passing("float64", "same_nan"),
    ]
    assert groups_of(tmp_path, verdicts)[0].passing == 1


def test_a_crash_gets_the_family_of_its_declaration(tmp_path):
    (group,) = groups_of(tmp_path, many("nn.functional.max_pool2d", 1, crash()))
    assert "pool" in group.family
