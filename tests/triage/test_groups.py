import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from apitest.cli.main import main
from apitest.core.records import Result
from apitest.core.verdict import CallSite, Finding
from apitest.sweep.known import KnownFailures
from apitest.sweep.records import read_results
from apitest.triage.groups import triage
from apitest.triage.logs import open_run
from tests.triage.runs import SETTINGS, call, groups_of, raised, verdict, write_run, wrong

TRACE = """C++ Traceback (most recent call last):
0   egr::Backward(std::vector<paddle::Tensor> const&)
1   void phi::SinGradKernel<float, phi::CPUContext>(phi::CPUContext const&)
2   paddle::memory::allocation::CPUAllocator::FreeImpl(phi::Allocation*)
"""


def mixed_run(directory):
    crash = Finding("paddle_crash", "dygraph backward", "SIGSEGV", "The worker died with SIGSEGV.")
    verdicts = [
        verdict(call(shape=[90]), raised("ValueError: size  90 of float32 at 0x7f12 (at a.cc:3)")),
        verdict(
            call("Tensor.sin_", [4], "float64"), raised("ValueError: size 4 of float64 at 0xab (at a.cc:9)")
        ),
        verdict(call(shape=[5]), raised("TypeError: ``` | <b>\x1b[0m\x00 is not allowed")),
        verdict(call(shape=[6]), crash, output=TRACE),
        verdict(call(shape=[7]), crash),
        verdict(call("cos", [8]), wrong(profile="nan"), wrong("compare backward", "huge")),
        verdict(call("cos", [9]), wrong(profile="same_nan")),
        verdict(call("tan"), backward_skipped="no input is differentiable"),
        verdict(call("tan", dtype="float16"), raised("no kernel", "unsupported")),
    ]
    return write_run(directory, verdicts)


def test_one_cause_is_one_group_and_the_most_harmful_come_first(tmp_path):
    groups = triage(open_run(mixed_run(tmp_path))).groups
    assert [(len(group.results), group.headline[:44]) for group in groups] == [
        (2, "crash in backward at phi::SinGradKernel"),
        (2, "forward raises ValueError: size # of # at #"),
        (1, "forward raises TypeError: ``` | <b>\x1b[#m\x00 is "),
        (2, "on NaN: wrong result"),
    ]
    assert groups[1].example["config"] == call("Tensor.sin_", [4], "float64")
    assert groups[3].lesser_causes() == ["on large values: wrong gradient"]


@pytest.mark.parametrize(
    ("failing", "passing", "expected"),
    [
        ({"dtype": "float16"}, [{}, {"dtype": "float64"}], "only float16"),
        ({"shape": [0]}, [{}], "only 0-size"),
        ({"rest": "None"}, [{"rest": 'Tensor([3],"float32")'}], "only when weight is None"),
        ({"rest": 'mode="area"'}, [{}, {"rest": 'mode="linear"'}], 'only when mode is "area"'),
        ({"shape": [5000]}, [{}], "only from 5,000 elements"),
        (
            {"dtype": "float16", "rest": "flag=True"},
            [{"dtype": "float16"}, {"rest": "flag=True"}],
            "only float16, when flag is True",
        ),
        ({}, [{}], ""),
        ({}, [], "no call passes"),
    ],
)
def test_what_sets_the_failures_apart(tmp_path, failing, passing, expected):
    def calls(options, sizes):
        return [call(**options | {"shape": [*options.get("shape", [2]), size]}) for size in sizes]

    figures = {"parameters": ["x", "weight"]}
    verdicts = [verdict(config, wrong(), figures=figures) for config in calls(failing, (1, 3, 5))]
    verdicts += [verdict(config) for options in passing for config in calls(options, (2, 4, 6))]
    assert str(groups_of(tmp_path, verdicts)[0].condition) == expected


def test_a_pass_without_gradients_says_nothing_about_a_wrong_gradient(tmp_path):
    unchecked = verdict(call(dtype="int32"), backward_skipped="no input is differentiable")
    (group,) = groups_of(tmp_path, [verdict(call(), wrong("compare backward")), unchecked])
    assert str(group.condition) == "no call passes"


def test_a_call_that_fails_on_other_edge_values_passes_this_check(tmp_path):
    verdicts = [verdict(call(dtype="float16"), wrong(profile="nan"), wrong(profile="inf"))]
    groups = groups_of(tmp_path, [*verdicts, verdict(call(), wrong(profile="inf"))])
    assert {g.cause.values: str(g.condition) for g in groups} == {
        "NaN": "perhaps only float16",
        "infinities": "no call passes on such values",
    }


def test_a_stray_failure_turns_only_into_mostly(tmp_path):
    verdicts = [verdict(call(shape=[size], dtype="float16"), wrong()) for size in range(2, 22)]
    verdicts += [verdict(call(shape=[7]), wrong()), *(verdict(call(shape=[size])) for size in (8, 9, 10))]
    assert str(groups_of(tmp_path, verdicts)[0].condition) == "mostly float16"


def test_every_format_holds_the_groups_and_keeps_text_as_text(tmp_path, capsys):
    log = mixed_run(tmp_path / "log")
    formats = ("json", "junit", "markdown")
    assert main(["triage", str(log), *(f"--{name}={tmp_path / name}" for name in formats)]) == 0
    printed = capsys.readouterr().out
    assert "9 cases, 7 failed, in 4 groups" in printed and "\x1b" not in printed
    content = json.loads((tmp_path / "json").read_text())
    assert [len(group["configs"]) for group in content["groups"]] == [2, 2, 1, 2]
    assert content["not_checked"]["categories"] == {"unsupported": {"paddle.tan": 1}}
    assert content["not_checked"]["gradients"] == {"no input is differentiable": 1}
    suite = ElementTree.parse(tmp_path / "junit").getroot()
    assert (len(suite), len(suite.findall("*/failure")), len(suite.findall("*/skipped"))) == (6, 4, 1)
    prose = [line for line in (tmp_path / "markdown").read_text().splitlines() if not line.startswith("    ")]
    assert any(r"\`\`\` \| \<b\>" in line for line in prose) and not any("<b>" in line for line in prose)


def test_a_written_known_file_excuses_these_failures_and_no_others(tmp_path):
    log, path = mixed_run(tmp_path / "log"), tmp_path / "known.yaml"
    assert main(["triage", str(log), "--write-known", str(path)]) == 0
    known = KnownFailures(str(path), SETTINGS)
    assert [known.apply(result).category for result in read_results(log)].count("known") == 7
    for other in (verdict(call(), raised("KeyError: new")), verdict(call("cos"), wrong(profile="inf"))):
        assert known.apply(Result.of(other.to_record())).category != "known"
    assert main(["triage", str(log), "--write-known", str(path)]) == 2


def test_a_paddleapitest_directory_is_read_under_old_and_new_names(tmp_path):
    older = "accuracy_error accuracy_diff cuda_error crash numpy_error match_error paddle_to_torch_failed"
    for size, name in enumerate([*older.split(), "paddle_error", "mystery"], 1):
        (tmp_path / f"api_config_{name}.txt").write_text(call(shape=[size], dtype="float16") + "\n")
    (tmp_path / "api_config_pass.txt").write_text(f"{call()}\n{call(shape=[1], dtype='float16')}\n")
    (tmp_path / "checkpoint.txt").write_text(f"{call()}\n{call('cos')}\n")
    found = triage(open_run(tmp_path))
    assert [group.cause.category for group in found.groups] == [
        *("paddle_crash", "paddle_cuda", "paddle_accuracy", "paddle_error", "paddle_bitwise"),
        *("config_parse", "config_input", "config_convert"),
    ]
    assert found.categories["pass"] == 1 and str(found.groups[0].condition) == "perhaps only float16"
    assert "mystery" in found.run.gaps[0] and "checkpoint.txt" in found.run.gaps[-1]
    assert main(["triage", str(tmp_path), "--write-known", str(tmp_path / "known.yaml")]) == 0
    known = KnownFailures(str(tmp_path / "known.yaml"), SETTINGS)
    assert known.apply(Result.of(verdict(call(), wrong()).to_record())).category == "known"


@pytest.mark.parametrize("results", ["", '{"config": "paddle.abs(", "category": "timeout"}\n'])
def test_a_bare_journal_is_enough(tmp_path, results):
    (tmp_path / "results.jsonl").write_text(results)
    assert main(["triage", str(tmp_path)]) == (0 if results else 2)
    assert ("1 failure in 1 group" if results else "Incomplete run") in (tmp_path / "report.html").read_text()


def test_bad_paths_get_a_message(tmp_path, capsys):
    assert main(["triage", str(tmp_path / "absent")]) == main(["triage", str(tmp_path)]) == 2
    assert main(["triage", str(mixed_run(tmp_path / "log")), "--json", str(tmp_path)]) == 2
    complaints = capsys.readouterr().err.splitlines()
    assert ["no such" in complaints[0], "not a log" in complaints[1], "Cannot write" in complaints[2]] == [
        True
    ] * 3


def test_triage_and_diff_import_no_framework(tmp_path):
    log = str(mixed_run(tmp_path))
    program = (
        "import sys; sys.modules.update(paddle=None, torch=None); from apitest.cli.main import main; "
        "sys.exit(main(['triage', sys.argv[1]]) or main(['diff', sys.argv[1], sys.argv[1]]))"
    )
    assert subprocess.run([sys.executable, "-c", program, log], capture_output=True).returncode == 0


def program(dtype, last="tanh"):
    return f'x = Tensor([2, 3],"{dtype}"); a = paddle.exp(x); b = paddle.sin(a); return paddle.{last}(b)'


def wrong_sine(dtype, alone, last="tanh"):
    finding = wrong()
    finding.call = CallSite("paddle.sin", "b", 2, alone)
    return verdict(program(dtype, last), finding, figures={"forms": {"a": f'Tensor([2, 3],"{dtype}")'}})


def test_a_program_goes_with_its_first_wrong_call_and_is_contrasted_by_that_call(tmp_path):
    lone = call(shape=[50, 3], dtype="float16")
    failing = [wrong_sine("float16", True), wrong_sine("float16", True, "cos"), verdict(lone, wrong())]
    (group,) = groups_of(tmp_path, failing + [verdict(call(shape=[size, 3])) for size in (2, 3, 4)])
    assert (group.api, str(group.condition), group.example["config"]) == ("paddle.sin", "only float16", lone)


@pytest.mark.parametrize(("alone", "contrast"), [(False, "only beside other calls"), (True, ""), (None, "")])
def test_programs_claim_no_contrast_that_was_not_seen(tmp_path, alone, contrast):
    (group,) = groups_of(tmp_path, [wrong_sine("float16", alone), verdict(program("float32"))])
    assert str(group.condition) == contrast


def test_a_crash_that_names_no_call_is_not_put_on_the_last(tmp_path):
    crash = Finding("paddle_crash", "dygraph backward", "SIGSEGV", "The worker died with SIGSEGV.")
    groups = groups_of(tmp_path, [verdict(program("float32"), crash), verdict(call("tanh"), crash)])
    assert sorted(group.api for group in groups) == ["a program", "paddle.tanh"]
