"""The shipped list of Paddle's bugs: each example still shows its cause, and the docs list them all."""

import runpy
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import paddle
import pytest

from apitest.sweep.known_file import load_causes
from apitest.sweep.pool import Pool
from apitest.sweep.resources import Resources
from apitest.sweep.severity import failing_findings, severity_of
from tests.support import HAS_AVX512

DOCS = Path(__file__).parents[2] / "docs"
GENERATOR = runpy.run_path(str(DOCS / "generate_bug_list.py"))
CAUSES = load_causes(str(GENERATOR["KNOWN"]))
of_this_version = pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="the list is of another version")
BY_ID = {cause.id: cause for cause in CAUSES}
CRASH_WITHOUT_AVX512 = {
    "fused-layer-norm-variance",
    "fused-norm-ignores-bias",
    "onednn-matmul-transposed-vector",
}


def steady_causes_by_options():
    groups = defaultdict(list)
    for cause in CAUSES:
        if not cause.flaky and (HAS_AVX512 or cause.id not in CRASH_WITHOUT_AVX512):
            groups[GENERATOR["options"](cause).strip("`") or "--mode accuracy"].append(cause)
    return groups


def severity_shown(cause, record, settings):
    """That of the most harmful finding that the cause excuses, or None."""
    matchers = [matcher for matcher in cause.matchers if matcher.applies_to(settings)]
    for found in failing_findings(record):
        if any(matcher.matches(record["config"], found, settings.invalid) for matcher in matchers):
            return severity_of(found, settings.invalid)
    return None


def shown_by_examples(*causes):
    settings = causes[0].example_settings()
    with Pool(settings, Resources(workers=1)) as pool:
        records = pool.check([cause.example for cause in causes])
        return {cause.id: severity_shown(cause, record, settings) for cause, record in zip(causes, records)}


@of_this_version
@pytest.mark.parametrize("options", steady_causes_by_options())
def test_each_example_shows_its_cause_with_its_severity(options):
    causes = steady_causes_by_options()[options]
    assert shown_by_examples(*causes) == {cause.id: cause.severity for cause in causes}


@of_this_version
def test_the_fused_norms_crash_only_without_avx512():
    cause = BY_ID["fused-norm-without-avx512"]
    assert shown_by_examples(cause) == {cause.id: None if HAS_AVX512 else cause.severity}


@of_this_version
def test_bfloat16_fails_in_the_predictor_when_onednn_has_no_avx512(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    cause = BY_ID["onednn-bfloat16-without-avx512"]
    assert shown_by_examples(cause) == {cause.id: cause.severity}


@of_this_version
def test_the_script_on_the_page_crashes():
    ran = subprocess.run([sys.executable, "-c", GENERATOR["PYLAYER_SCRIPT"]], capture_output=True)
    assert ran.returncode == -signal.SIGSEGV


def test_no_matcher_excuses_every_failure_of_an_api_or_any_on_another_device():
    for cause in CAUSES:
        for matcher in cause.matchers:
            assert matcher.device == ("cpu",), cause.id
            assert matcher.category or matcher.stage or matcher.symptom or matcher.error, cause.id


def test_the_page_is_up_to_date():
    assert (DOCS / "paddle-bugs.md").read_text() == GENERATOR["page"](), "run `make docs`"
