"""The predictor against dygraph. The bugs are model-labelled, and were seen in Paddle 3.3.1 on x86."""

import runpy
import tempfile

import paddle
import pytest

from apitest.modes.culprit import ONEDNN, SAVING, UNOPTIMISED, find_culprit
from apitest.runners import predictor
from apitest.runners.exported import ExportedRunner
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.triage.causes import cause_of, headline
from apitest.triage.repro import write_reproducer
from tests.support import check

F = "paddle.nn.functional"


def tensor(*shape):
    return f'Tensor({list(shape)},"float32")'


def infer(config, **settings):
    return check(config, "inference", **settings)


SIN = f"paddle.sin({tensor(3, 4)})"
BUGS = {
    "returned-value-overwritten": (
        f"x = {tensor(3, 4)}; a = paddle.exp(x); b = paddle.square(a); return a, b",
        ("value", "out[0]", "b", "inplace_pass"),
    ),
    "conv-then-matmul": (
        f"x = {tensor(1, 2, 3, 3)}; w = {tensor(2, 2, 1, 1)}; v = {tensor(1, 2, 3, 2)}; "
        f"a = {F}.conv2d(x, w); b = paddle.matmul(a, v); return b",
        ("value", "out", "b", ONEDNN),
    ),
    "raises-without-passes": (f"paddle.sinc({tensor(6)})", ("value", "out", "out", "inplace_pass")),
    "softplus-threshold": (f"{F}.softplus({tensor(3, 4)}, 2.0, 1.0, )", ("value", "out", "out", ONEDNN)),
    "upsample-refused": (
        f"x = {tensor(1, 1, 3, 3)}; w = {tensor(1, 1, 1, 1)}; "
        f"a = {F}.conv2d(x, w); b = {F}.interpolate(a, scale_factor=2); return b",
        ("error", None, "b", ONEDNN),
    ),
    "copy-shares-memory": (
        f"x = {tensor(3, 4)}; a = paddle.scale(x, 2.0); b = paddle.assign(a); "
        "paddle.Tensor.__setitem__(a, 1, 5.0); return a, b",
        ("value", "out[1]", None, "inplace_pass"),
    ),
}


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="not labelled for this version of Paddle")
@pytest.mark.parametrize("bug", BUGS)
def test_a_real_bug_is_explained_and_reproduced(bug, tmp_path):
    config, (symptom, wrong, statement, culprit) = BUGS[bug]
    verdict = infer(config)
    (found,) = verdict.findings
    assert (found.symptom, found.tensor, found.figures["culprit"]) == (symptom, wrong, culprit)
    assert statement in (None, found.call.statement)
    record, script = verdict.to_record(), tmp_path / "bug.py"
    assert headline(cause_of(record, record["findings"][0])).startswith(culprit)
    write_reproducer(record, Settings("inference"), script, {})
    code = script.read_text()
    assert "import apitest" not in code
    assert "from apitest" not in code
    with pytest.raises(AssertionError if symptom == "value" else NotImplementedError):
        runpy.run_path(str(script))
    script.write_text(code.replace("# config.", "config."))
    runpy.run_path(str(script))


@pytest.mark.parametrize(
    "config",
    [
        f"x = {F}.conv2d({tensor(2, 16, 17, 17)}, {tensor(32, 16, 3, 3)}, {tensor(32)}); {F}.relu(x)",
        f"x = paddle.matmul({tensor(8, 300)}, {tensor(300, 40)}); {F}.gelu(x)",
        f"paddle.split({tensor(4, 6)}, 3, 1)",
        f"paddle.Tensor.__setitem__({tensor(4, 6)}, 1, 2.0)",
        f"x = {tensor(4)}; y = {tensor(4)}; z = paddle.cos(x); paddle.sin(y)",
        'paddle.expand(Tensor([1, 4],"bool"), list[3,4,])',
        f"x = {tensor(1, 2, 6, 6)}; {F}.max_pool2d(x, 3, 1, 1) + {F}.max_pool2d(x, 5, 1, 2)",
        f"x = paddle.sin({tensor(5, 7)}); paddle.topk(x, 3)",
        f"x = paddle.rand([30, 40]); x * {tensor(30, 40)}",
        "paddle.arange(5)",
        "paddle.rand([40, 50])",
    ],
)
def test_sound_programs_pass(config):
    verdict = infer(config)
    assert verdict.category == "pass", verdict.findings
    assert verdict.evidence.outputs
    assert verdict.backward_skipped == "a predictor has no backward pass"


@pytest.mark.parametrize(
    "config",
    [f"{F}.dropout({tensor(9, 9)}, 0.5)", f"paddle.Tensor.dim({tensor(3)})", f"{tensor(3)}.tolist()"],
)
def test_what_cannot_be_saved_is_unsupported(config):
    assert infer(config).category == "unsupported"


def spoil(monkeypatch, is_wrong):
    """Makes the first result of a predictor 0.1% too large, if `is_wrong(tuning, inputs, earlier runs)`."""
    real = predictor.Model.predictor

    class Spoiled:
        def __init__(self, model, device, tuning):
            self.real, self.tuning, self.runs = real(model, device, tuning), tuning, 0
            self.get_input_names = self.real.get_input_names

        def run(self, fed):
            first, *rest = self.real.run(fed)
            self.runs += 1
            return [first * 1.001 if is_wrong(self.tuning, fed, self.runs - 1) else first, *rest]

    monkeypatch.setattr(predictor.Model, "predictor", lambda *args: Spoiled(*args))


def test_a_fault_that_needs_weights_is_caught_and_its_pass_named(monkeypatch):
    spoil(monkeypatch, lambda tuning, fed, _: len(fed) == 1 and "constant_folding_pass" not in tuning.deleted)
    (found,) = infer(f"paddle.add({tensor(3, 4)}, {tensor(3, 4)})").findings
    assert (found.figures["weights"], found.figures["culprit"]) == (True, "constant_folding_pass")


def test_a_fault_of_the_second_run_is_caught(monkeypatch):
    spoil(monkeypatch, lambda tuning, _, earlier: earlier and tuning.onednn)
    (found,) = infer(SIN).findings
    assert (found.figures["runs"], found.figures["culprit"]) == (2, ONEDNN)


def test_edge_values_get_a_second_run_too(monkeypatch):
    last = [False]

    def is_second_run_on_nan(tuning, fed, earlier_runs):
        last.append(bool(fed[0].isnan().any()))
        return earlier_runs > 0 and all(last[-2:])

    spoil(monkeypatch, is_second_run_on_nan)
    (found,) = infer(SIN, values="all").findings
    assert (found.profile, found.figures["runs"]) == ("nan", 2)


def keep_first(monkeypatch, position):
    """Makes a predictor go on using one input of its first run."""
    real = predictor.Model.predictor

    class Keeping:
        def __init__(self, *args):
            self.real, self.kept = real(*args), []
            self.get_input_names = self.real.get_input_names

        def run(self, fed):
            self.kept = self.kept or [tensor.clone() for tensor in fed]
            return self.real.run([self.kept[at].clone() if at == position else t for at, t in enumerate(fed)])

    monkeypatch.setattr(predictor.Model, "predictor", lambda *args: Keeping(*args))


@pytest.mark.parametrize(("position", "values"), [(0, "ordinary"), (0, "all"), (1, "all")])
def test_an_input_kept_from_the_first_run_is_not_laid_on_edge_values(monkeypatch, position, values):
    config = f"paddle.multiply({tensor(3, 4)}, {tensor(3, 4)})"
    assert infer(config, values=values).category == "pass"
    keep_first(monkeypatch, position)
    verdict = infer(config, values=values)
    assert verdict.category == "paddle_accuracy"
    assert {(found.profile, found.figures["runs"]) for found in verdict.findings} == {("ordinary", 2)}
    assert verdict.figures["tensors_as"] == ["inputs", "weights"]
    assert ("nan" in verdict.evidence.profiles) == (values == "all")


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="not labelled for this version of Paddle")
def test_a_filter_that_the_predictor_keeps_is_reproduced(tmp_path):
    verdict = infer(f"{F}.conv2d({tensor(2, 3, 9, 9)}, {tensor(4, 3, 3, 3)})", values="all")
    assert (verdict.gravest.profile, verdict.gravest.figures["culprit"]) == ("ordinary", ONEDNN)
    write_reproducer(
        verdict.to_record(), Settings("inference", values="all"), script := tmp_path / "bug.py", {}
    )
    with pytest.raises(AssertionError):
        runpy.run_path(str(script))
    script.write_text(script.read_text().replace("# config.", "config."))
    runpy.run_path(str(script))


def test_a_fault_that_a_new_predictor_does_not_repeat_says_so_once(monkeypatch):
    spoil(monkeypatch, lambda _, fed, earlier: earlier > 2)
    (found,) = infer(SIN, values="all").findings
    assert "culprit" not in found.figures
    assert "suspect an earlier run" in found.message


def test_a_fault_of_later_runs_stands_if_only_the_first_predictor_has_it(monkeypatch):
    made = []

    def is_wrong(tuning, fed, earlier_runs):
        made.extend([tuning] * (not earlier_runs))
        return earlier_runs > 0 and (len(made) == 1 or earlier_runs > 1)

    spoil(monkeypatch, is_wrong)
    (found,) = infer(SIN).findings
    assert (found.category, found.figures["runs"]) == ("paddle_accuracy", 2)


def test_no_pass_is_named_for_a_fault_that_comes_and_goes(monkeypatch):
    tried = set()

    def is_wrong_until_the_search_starts(tuning, fed, earlier_runs):
        tried.add(tuning)
        return earlier_runs > 0 and tried == {predictor.DEFAULT}

    spoil(monkeypatch, is_wrong_until_the_search_starts)
    (found,) = infer(SIN).findings
    assert "culprit" not in found.figures
    assert "does not fail every time" in found.message


def test_a_fault_at_size_one_is_caught(monkeypatch, tmp_path):
    assert [[1, 1]] in infer(SIN, dynamic_shapes=True).figures["other_shapes"]
    spoil(monkeypatch, lambda _, fed, earlier: earlier and 1 in fed[0].shape)
    verdict = infer(SIN, dynamic_shapes=True)
    assert (verdict.category, verdict.gravest.figures["culprit"]) == ("paddle_accuracy", UNOPTIMISED)
    settings = Settings("inference", dynamic_shapes=True)
    write_reproducer(verdict.to_record(), settings, tmp_path / "bug.py", {}, thorough=True)
    assert "InputSpec([-1, -1]" in (tmp_path / "bug.py").read_text()
    runpy.run_path(str(tmp_path / "bug.py"))


def test_a_kernel_that_only_a_fused_op_lacks_is_a_failure(monkeypatch):
    real = predictor.Model.predictor

    def refuse(model, device, tuning):
        if "inplace_pass" not in tuning.deleted:
            raise RuntimeError("The kernel `fused_sin` is not registered")
        return real(model, device, tuning)

    monkeypatch.setattr(predictor.Model, "predictor", refuse)
    verdict = infer(SIN)
    assert (verdict.category, verdict.gravest.figures["culprit"]) == ("paddle_error", "inplace_pass")


def test_an_error_in_saving_is_named(monkeypatch):
    monkeypatch.setattr(paddle.jit, "save", lambda *args: 1 / 0)
    verdict = infer(SIN)
    assert (verdict.category, verdict.gravest.figures["culprit"]) == ("paddle_error", SAVING)


def test_one_model_serves_all_values_and_shapes(monkeypatch):
    saves, real = [], ExportedRunner._save
    monkeypatch.setattr(ExportedRunner, "_save", lambda *args: saves.append(1) or real(*args))
    figures = infer(SIN, values="all", dynamic_shapes=True).figures
    assert figures["edge_profiles"] > 3
    assert figures["other_shapes"]
    assert len(saves) == 1


@pytest.mark.parametrize(
    ("fails", "culprit"),
    [
        (lambda kept: "a" in kept, "a"),
        (lambda kept: "e" in kept, "e"),
        (lambda kept: {"b", "d"} <= kept, "d"),
        (lambda kept: bool({"b", "d"} & kept), "b + d"),
        (lambda kept: "d" in kept or ("b" in kept and "c" not in kept), "d"),
    ],
)
def test_the_search_names_what_cures(fails, culprit):
    assert find_culprit("abcde", lambda tuning: fails(set("abcde") - tuning.deleted)) == culprit


@pytest.mark.parametrize("harmful", "abcde")
def test_a_trial_that_fails_by_chance_adds_no_pass(harmful):
    def fails(tuning):
        return harmful not in tuning.deleted

    def remembered(tuning):
        return fails(tuning) or tuning.deleted == {harmful}

    assert " + " in find_culprit("abcde", remembered)
    assert find_culprit("abcde", remembered, fails_anew=fails) == harmful


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="not labelled for this version of Paddle")
def test_a_slight_error_of_static_mode_does_not_hide_the_pass_that_makes_a_gross_one():
    scale = 'Tensor([4],"float64")'
    (found,) = infer(f"paddle.distribution.Gumbel({scale}, {scale}).variance").findings
    assert found.figures["culprit"] == "operator_scale_onednn_fuse_pass"


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="not labelled for this version of Paddle")
def test_a_result_without_memory_is_an_error_of_the_predictor():
    assert infer(f'paddle.gather({tensor(0, 5)}, Tensor([7],"int64"), 1)').category == "paddle_error"


def test_every_listed_pass_can_be_deleted(monkeypatch):
    passes, real = predictor.optimisations("cpu"), paddle.inference.create_predictor
    assert {"constant_folding_pass", "inplace_pass"} < set(passes)

    def without_them(config):
        for name in passes:
            for spelling in predictor.spellings_of(name):
                config.delete_pass(spelling)
        return real(config)

    monkeypatch.setattr(paddle.inference, "create_predictor", without_them)
    assert predictor.optimisations.__wrapped__("cpu") == ()


CRASH = """
import os
from apitest.runners.predictor import Model

real = Model.predictor

def predictor(model, device, tuning):
    if b"1.sin" in model._program and "inplace_pass" not in tuning.deleted:
        with model.config(device):
            os.abort()
    return real(model, device, tuning)

Model.predictor = predictor
"""


def test_a_crash_names_its_pass_and_leaves_no_file(tmp_path, monkeypatch):
    (plugin := tmp_path / "crash.py").write_text(CRASH)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with Pool(Settings("inference", plugins=(str(plugin),))) as pool:
        crashed, sound = pool.check([SIN, f"paddle.cos({tensor(3)})"])
    assert (crashed["category"], sound["category"]) == ("paddle_crash", "pass")
    assert crashed["findings"][0]["figures"]["culprit"] == "inplace_pass"
    assert list(scratch.iterdir()) == []


def test_the_gpu_predictor_is_asked_for(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(paddle.inference.Config, "enable_use_gpu", lambda _, *args: asked.append(args))
    (program := tmp_path / "model.json").write_text("")
    with predictor.Model(program, None).config("gpu"):
        assert asked == [(predictor.GPU_POOL_MB, 0)]


def test_an_updated_input_that_is_also_returned_is_compared():
    assert list(infer(f"paddle.increment({tensor(1)})").evidence.outputs) == ["out", "x after the call"]


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="not labelled for this version of Paddle")
def test_a_call_that_is_wrong_only_as_a_model_of_its_own_is_not_blamed():
    assert infer(f"paddle.Tensor.__add__({tensor(3, 4)}, 0.5)").gravest.figures["culprit"] == UNOPTIMISED
    verdict = infer(f"x = paddle.sin({tensor(3, 4)}); y = x + 0.5; z = {F}.softplus(y, 2.0, 1.0)")
    assert {(found.call.statement, found.figures["culprit"]) for found in verdict.findings} == {("z", ONEDNN)}
