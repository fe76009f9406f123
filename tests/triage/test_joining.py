"""Groups are joined on evidence, and on nothing else."""

import pytest

from apitest.core.pattern import Pattern
from apitest.core.verdict import Finding
from apitest.settings import Settings
from apitest.triage.groups import triage
from apitest.triage.logs import open_run
from tests.support import check
from tests.triage.runs import call, groups_of, raised, verdict, write_run, wrong

F = "paddle.nn.functional"


def traced(*frames):
    finding = Finding("paddle_crash", "dygraph backward", "SIGSEGV", "The worker died with SIGSEGV.")
    lines = [f"{number}   {name}(int)" for number, name in enumerate(reversed(frames))]
    return finding, {"output": "\n".join(["C++ Traceback (most recent call last):", *lines])}


def noted(finding, kernels="", **figures):
    finding.figures |= figures
    return finding, {"figures": {"kernels": kernels.split()}}


def twice():
    return wrong("compare backward").under(Pattern("twice"))


def on_nan(kernels, specials):
    return noted(wrong(profile="nan"), kernels, specials=specials)


JOINED = {
    "frames": (traced("phi::QrKernel", "qr_grad"), traced("phi::QrKernel", "qr_grad")),
    "pass": (noted(wrong(), culprit="fc_fuse_pass"), noted(raised("no"), culprit="fc_fuse_pass")),
    "diagnosis": (noted(wrong(), diagnosis="clipped"), noted(wrong(profile="huge"), diagnosis="clipped")),
    "raiser": (noted(raised("no 1"), raised_in="paddle.f"), noted(raised("no 2"), raised_in="paddle.f")),
    "one kernel": (noted(wrong(), "pool2d squeeze2"), noted(wrong(), "pool3d")),
    "built on it": (noted(twice(), "softmax"), noted(twice(), "softmax mean")),
    "drops NaN": (on_nan("relu", "finite for NaN"), on_nan("relu mean", "finite for NaN")),
}
APART = {
    "a helper's frame": (traced("Resize", "phi::AKernel"), traced("Resize", "phi::BKernel")),
    "three helpers": (traced("a", "b", "c", "phi::AKernel"), traced("a", "b", "c", "phi::BKernel")),
    "no pass": (noted(wrong(), culprit="oneDNN kernel"), noted(wrong(), culprit="oneDNN kernel")),
    "words alone": (noted(raised("null tensor"), "a"), noted(raised("null tensor"), "b")),
    "a formula": (noted(wrong(), "sqrt"), noted(wrong(), "sqrt mean")),
    "another way": (on_nan("clip", "finite for NaN"), on_nan("clip mean", "infinite for NaN")),
    "other values": (noted(wrong(profile="nan"), "relu"), noted(wrong(profile="huge"), "relu")),
    "plumbing": (noted(twice(), "reshape"), noted(twice(), "reshape mean")),
}


@pytest.mark.parametrize("name", [*JOINED, *APART])
def test_two_apis_are_one_group_only_on_evidence(tmp_path, name):
    pair = zip(("inner", "outer"), (JOINED | APART)[name])
    groups = groups_of(tmp_path, [verdict(call(api), finding, **fields) for api, (finding, fields) in pair])
    assert [group.count for group in groups] == ([2] if name in JOINED else [1, 1])
    assert bool(groups[0].joined_by) == (name in JOINED)


def test_an_api_with_two_suspect_kernels_joins_neither(tmp_path):
    kernels = {"first": "a", "second": "b", "both": "a b"}
    verdicts = [verdict(call(api), twice(), figures={"kernels": ran.split()}) for api, ran in kernels.items()]
    assert len(groups_of(tmp_path, verdicts)) == 3


def test_real_failures_carry_the_evidence(tmp_path):
    vector = 'Tensor([2, 6],"float64")'
    lines = {
        "relu": [f"{F}.relu({vector})", f"{F}.margin_ranking_loss({vector}, {vector}, {vector})"],
        "clipped at 64": [f"{F}.softmax({vector})", f"{F}.log_softmax({vector}, 0)"],
        "float32": [f"{F}.hardtanh({vector}, 0, 1.3)", "paddle.diag(Tensor([3],'float64'), 0, 0.3)"],
        "": [f"paddle.logsumexp({vector}, -1)"],
    }
    verdicts = [check(line, "accuracy", values="all") for alike in lines.values() for line in alike]
    groups = groups_of(tmp_path, verdicts)
    by_lines = {frozenset(result.config for result in group.results): group for group in groups}
    assert set(by_lines) == set(map(frozenset, lines.values()))
    assert all(word in by_lines[frozenset(alike)].joined_by for word, alike in lines.items())


def test_an_error_names_the_function_of_paddles_that_raised_it():
    record = check('paddle.nn.functional.dropout(Tensor([2],"float32"), 1.5)', "paddle_only").to_record()
    (found,) = record["findings"]
    assert found["figures"]["raised_in"] == "paddle.nn.functional.common.dropout"


def test_an_api_whose_cases_have_a_worse_failure_is_still_named_with_the_diagnosis(tmp_path):
    clipped, _ = noted(wrong(profile="near_100"), diagnosis="clipped")
    groups = groups_of(tmp_path, [verdict(call("loss"), twice(), clipped), verdict(call("softmax"), clipped)])
    assert [(group.api, group.also_in) for group in groups] == [
        ("paddle.loss", []),
        ("paddle.softmax", ["paddle.loss"]),
    ]


@pytest.mark.parametrize(("kernels", "groups"), [("pad pool2d", 1), ("pad mean", 2)])
def test_a_layer_joins_its_function_only_if_it_runs_the_same_kernels(tmp_path, kernels, groups):
    layer = 'paddle.nn.LocalResponseNorm(3)(Tensor([2, 5, 3],"float32"))'
    ran = {call("nn.functional.local_response_norm"): "pad pool2d", layer: kernels}
    verdicts = [verdict(line, wrong(), figures={"kernels": names.split()}) for line, names in ran.items()]
    found = groups_of(tmp_path, verdicts)
    assert (len(found), found[0].api) == (groups, f"{F}.local_response_norm")


@pytest.mark.parametrize(("version", "counts"), [("3.3.1", [2]), ("3.0.0", [1, 1])])
def test_one_listed_bug_joins_groups_only_on_the_version_of_its_list(tmp_path, version, counts):
    labelled = [
        f'{F}.{loss}(Tensor([2, 3],"float32"), Tensor([2, 3],"float32"))'
        for loss in ("sigmoid_focal_loss", "binary_cross_entropy_with_logits")
    ]
    run = open_run(write_run(tmp_path, [check(line, "accuracy") for line in labelled], Settings("accuracy")))
    run.versions["paddle"] = version
    groups = triage(run).groups
    assert [group.count for group in groups] == counts
    assert ("loss-label-gradient" in groups[0].joined_by) == (len(groups) == 1)
