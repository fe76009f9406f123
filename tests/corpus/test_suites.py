import json
import os

import paddle
import pytest

from apitest.cli.main import main
from apitest.config.allowed import refusal
from apitest.config.files import read_lines
from apitest.config.parser import parse
from apitest.config.suites import suites
from apitest.corpus.build import BUILDERS, with_every_gradient
from apitest.corpus.coverage import Row, gaps, measure, share_covered, summary
from apitest.corpus.probe import Probe
from apitest.corpus.spellings import respell
from apitest.corpus.surface import CLASS_KINDS, OTHER_CLASSES, public_apis, public_classes, why_not_computing
from apitest.specs.registry import load_specs


@pytest.mark.parametrize("name", BUILDERS)
def test_every_line_of_a_generated_suite_parses_and_is_allowed(name):
    lines = read_lines(map(str, suites()[name]))
    apis = {call.api for line in lines for call in parse(line.config).calls().values()}
    assert len(apis) > 30 and not [api for api in apis if refusal(api) and api not in load_specs()]


def test_suites_of_lone_calls_keep_every_gradient(monkeypatch):
    frozen = 'paddle.exp(Tensor([2],"float32",stop_gradient=True), )'
    assert with_every_gradient(frozen) == 'paddle.exp(Tensor([2],"float32"), )'
    monkeypatch.setattr("apitest.corpus.docstrings.examples", dict)
    monkeypatch.setattr("apitest.corpus.docstrings.trace_examples", lambda *_: [frozen])
    monkeypatch.setattr("apitest.corpus.build._traced", lambda *_: [frozen])
    assert BUILDERS["docstrings"]() == BUILDERS["models"]() == [with_every_gradient(frozen)]


def test_a_suite_is_swept_by_name(tmp_path):
    arguments = ["--mode", "paddle_only", "--suite", "families/jpeg,families/yolo", "--exclude", "*"]
    main([*arguments, "--workers", "1", "--log-dir", str(tmp_path)])
    swept = {json.loads(line)["config"] for line in (tmp_path / "results.jsonl").read_text().splitlines()}
    files = suites()["families/jpeg"] + suites()["families/yolo"]
    assert swept == {line.config for line in read_lines(map(str, files))}
    assert set(files) < set(suites()["families"])


def test_an_unknown_suite_gets_a_suggestion(capsys):
    with pytest.raises(SystemExit):
        main(["slim", "--suite", "model"])
    assert "try models" in capsys.readouterr().err


def test_coverage_tells_configs_references_and_gradients_apart():
    lines = [
        'paddle.sin(Tensor([2],"float32"))',
        'paddle.argmax(Tensor([2],"float32"))',
        'paddle.mm(Tensor([2, 3],"float32"), Tensor([2, 3],"float32"))',
        'p = Tensor([4],"float32").cos().split(2); p[0].argmin(), p[1]',
    ]
    rows = {row.api: row for row in measure(map(parse, lines), Probe())}
    assert rows["paddle.sin"] == Row("paddle.sin", 1, reference=True, gradient=True)
    assert rows["paddle.argmax"] == Row("paddle.argmax", 1, reference=True, gradient=False)
    assert rows["paddle.Tensor.cos"] == Row("paddle.Tensor.cos", 1, reference=True, gradient=True)
    assert rows["paddle.Tensor.argmin"] == Row("paddle.Tensor.argmin", 1, reference=True, gradient=False)
    listed = gaps(list(rows.values()))
    assert listed["No reference"] == ["paddle.mm"], "its only line is invalid"
    assert "paddle.Tensor.sin" in listed["No config"]
    assert "paddle.save" in listed["Not counted: reads or writes a file"]


def test_a_class_needs_a_reference_and_a_line_that_uses_it():
    lines = [
        "paddle.distribution.Independent(paddle.distribution.Normal([0.0, 1.0], [1.0, 2.0]), 1).entropy()",
        'paddle.nn.Linear(3, 2)(Tensor([3],"float32")).sum()',
        "paddle.distribution.Gamma(-1.0, 2.0).mean",
    ]
    rows = {row.api: row for row in measure(map(parse, lines), Probe())}
    assert rows["paddle.nn.Linear"] == Row(
        "paddle.nn.Linear", 1, reference=True, gradient=True, kind="layers"
    )
    assert rows["paddle.distribution.Normal"].is_covered, "an argument is used too"
    listed = gaps(list(rows.values()))
    assert "paddle.distribution.Gamma" in listed["No reference"], "its only line is invalid"
    assert "paddle.optimizer.SGD" in listed["No config"]
    assert "paddle.nn.LayerList" in listed["Not counted: is a container with no forward"]
    assert share_covered(list(rows.values()), "schedulers") == 0


def test_coverage_names_what_has_never_met_its_reference(monkeypatch):
    def lacks_a_kernel(x, name=None):
        raise RuntimeError("The kernel `sin` is not registered")

    monkeypatch.setattr(paddle, "sin", lacks_a_kernel)
    monkeypatch.setattr(paddle, "cos", lambda x, name=None: os._exit(1))
    lines = [f'paddle.{name}(Tensor([2],"float32"))' for name in ("cos", "sin", "tan")]
    # One dtype without a kernel is not enough.
    rows = measure(
        map(parse, ['paddle.erf(Tensor([2],"bfloat16"))', 'paddle.erf(Tensor([2],"float32"))', *lines]),
        Probe(),
    )
    assert gaps(rows)["Cannot run on this build's CPU"] == ["paddle.cos", "paddle.sin"]
    assert "2 of those cannot run" in list(summary(rows))[-1]


def test_the_suites_cover_97_percent_of_the_apis_and_95_of_each_kind_of_class(capsys, monkeypatch):
    rows = []
    monkeypatch.setattr("apitest.corpus.coverage.measure", lambda *args: rows.extend(measure(*args)) or rows)
    assert main(["coverage", "--fail-under", "97"]) == 0, capsys.readouterr().out
    shares = {kind: share_covered(rows, kind) for kind in CLASS_KINDS if kind != OTHER_CLASSES}
    assert len(shares) == 5 and min(shares.values()) >= 95, shares


def test_nothing_with_a_reference_is_left_uncounted():
    probe = Probe()
    assert [
        api for api in public_apis() | public_classes() if why_not_computing(api) and probe.declaration(api)
    ] == []


def test_an_in_place_form_takes_only_lines_whose_result_fits():
    fits, grows = (
        parse(f'paddle.add(Tensor([{a}],"float32"), Tensor([{b}],"float32"))').lone_call
        for a, b in ("31", "13")
    )
    found = [(call.api, call.args) for call in respell([grows, fits], Probe())]
    assert ("paddle.Tensor.add", grows.args) in found and ("paddle.Tensor.add_", fits.args) in found
    assert ("paddle.Tensor.add_", grows.args) not in found


def test_the_mutants_of_a_class_are_counted_together(monkeypatch):
    gamma = 'paddle.distribution.Gamma(Tensor([2, 3],"float32"), Tensor([2, 3],"float32"))'
    lines = [f"{gamma}.mean", f"{gamma}.variance", 'paddle.nn.Linear(5, 6)(Tensor([2, 5],"float32"))']
    monkeypatch.setattr("apitest.corpus.build._programs_of", lambda *_: map(parse, lines))
    mutants = BUILDERS["dtype"]()
    assert [line.rpartition(".")[2] for line in mutants if "Gamma" in line] == ["mean"] * 3
    assert 'paddle.nn.Linear(5, 6)(Tensor([2, 5],"float64"))' in mutants
