import pytest

from apitest.cli.main import main
from apitest.core.verdict import CallSite, ErrorSize, Finding, Verdict
from apitest.inputs.profiles import PROFILES
from apitest.sweep.severity import failing_findings, severity_of, worst_severity
from tests.support import check
from tests.sweep.support import options, run, write_lines

pytest_plugins = ["pytester"]


def differing(error, profile="ordinary", precision="float32", symptom="value", category="paddle_accuracy"):
    size = ErrorSize(1.0, error, 1.0, error, precision)
    return Finding(category, "compare forward", symptom, "", profile, error=size)


def died(category, symptom, profile="ordinary", role=None):
    return Finding(category, "dygraph forward", symptom, "", profile, role=role)


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        (differing(0.5), "critical"),
        (differing(None, symptom="nan"), "critical"),
        (differing(0.004), "critical"),
        (died("paddle_crash", "SIGSEGV"), "critical"),
        (differing(0.5, "near_100"), "high"),
        (died("paddle_crash", "SIGFPE", "zeros_in_others"), "high"),
        (died("paddle_error", "error"), "medium"),
        (died("paddle_edge", "error", "ties"), "medium"),
        (died("kernel_error", "error"), "medium"),
        (died("torch_error", "error", role="subject"), "medium"),
        (died("timeout", "timeout", "nan"), "medium"),
        (differing(6e-9, symptom="float32-scalar"), "low"),
        (differing(0.004, precision="float16"), "low"),
        (differing(1e-5, "ties"), "low"),
        (differing(1e-7, category="paddle_bitwise"), "low"),
        (differing(0.5, "huge"), "lowest"),
        (died("paddle_crash", "SIGSEGV", "inf"), "lowest"),
        (died("paddle_unchecked", "accepted"), "lowest"),
        (died("torch_error", "error", role="baseline"), "setup"),
        (died("config_parse", "syntax"), "setup"),
    ],
)
def test_severity_follows_from_the_fields(finding, expected):
    assert severity_of(finding.to_record()) == expected


def test_the_profiles_that_training_reaches():
    high = [name for name in PROFILES if severity_of(differing(0.5, name).to_record()) == "high"]
    assert high == ["zeros", "zeros_in_others", "same_zeros", "zero_rows", "ties", "near_100"]


def test_a_case_is_as_harmful_as_its_worst_finding_whatever_the_category():
    crash = died("paddle_crash", "SIGSEGV")
    assert worst_severity(Verdict("f()", 0, [crash]).to_record(), invalid=True) == "lowest"
    crash.profile = "inf"
    assert worst_severity(Verdict("f()", 0, [crash, differing(0.5)]).to_record()) == "critical"


def test_real_errors_are_sized():
    slight = check('paddle.diag(Tensor([3],"float64"), 0, 0.3)', "accuracy")
    gross = check('paddle.unfold(Tensor([2, 7],"float32"), 1, 3, 2)', "accuracy")
    assert [worst_severity(verdict.to_record()) for verdict in (slight, gross)] == ["low", "critical"]


def test_fail_on_gates_a_sweep_and_a_merge_but_never_hides_an_unchecked_line(capsys):
    errors = options(*(f'do.fail("paddle_error", "no", {number})' for number in range(3)), "f()")
    assert run(*errors, "--fail-on", "high", "--max-failures", 1) == 0
    printed = capsys.readouterr().out
    assert "4 cases, 3 failed" in printed and "do not count under --fail-on high: 3" in printed
    assert run(*errors, "--fail-on", "medium") == run(*errors) == 1
    assert main(["merge", "all", "log", "--fail-on", "high"]) == 0
    assert run(*errors, *options('do.fail("config_input", "no", 1)'), "--fail-on", "critical") == 1


def test_the_summary_names_the_most_harmful_api_first(capsys):
    run(*options(*(f'do.fail("paddle_error", "no", {number})' for number in range(3)), "do.crash()"))
    summary = capsys.readouterr().out.partition("Failures by severity: 1 critical, 3 medium.")[2]
    assert 0 < summary.index("critical do.crash") < summary.index("medium   do.fail")


@pytest.mark.parametrize(("alone", "first"), [(True, "compare backward"), (False, "compare forward")])
def test_in_a_program_a_slight_error_stays_the_cause_of_a_gross_gradient(alone, first):
    slight, gross = differing(1e-4), differing(0.5)
    gross.stage = "compare backward"
    slight.call = gross.call = CallSite("paddle.cosh", "e", 2, alone)
    record = Verdict("f()", 0, [slight, gross]).to_record()
    assert (failing_findings(record)[0]["stage"], worst_severity(record)) == (first, "critical")


def test_pytest_expects_the_failures_that_fail_on_lets_pass(pytester):
    file = write_lines(['do.fail("paddle_error", "no", 1)', 'do.fail("paddle_accuracy", "no", 1)'])
    arguments = "-p", "apitest.pytest_plugin", "--apitest=paddle_only", "--apitest-options=--fail-on high"
    pytester.runpytest(*arguments, file).assert_outcomes(failed=1, xfailed=1)
