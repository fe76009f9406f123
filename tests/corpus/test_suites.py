import json

import pytest

from apitest.cli.main import main
from apitest.config.allowed import refusal
from apitest.config.files import read_lines
from apitest.config.parser import parse
from apitest.config.suites import suites
from apitest.corpus.build import BUILDERS, with_every_gradient
from apitest.corpus.coverage import Row, gaps, measure
from apitest.corpus.probe import Probe
from apitest.corpus.spellings import respell
from apitest.corpus.surface import public_apis, why_not_computing


@pytest.mark.parametrize("name", BUILDERS)
def test_every_line_of_a_generated_suite_parses_and_is_allowed(name):
    lines = read_lines(map(str, suites()[name]))
    apis = {call.api for line in lines for call in parse(line.config).calls().values()}
    assert len(apis) > 30 and not any(map(refusal, apis))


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


def test_the_suites_cover_97_percent(capsys):
    assert main(["coverage", "--fail-under", "97"]) == 0, capsys.readouterr().out


def test_nothing_with_a_reference_is_left_uncounted():
    probe = Probe()
    assert [api for api in public_apis() if why_not_computing(api) and probe.declaration(api)] == []


def test_an_in_place_form_takes_only_lines_whose_result_fits():
    fits, grows = (
        parse(f'paddle.add(Tensor([{a}],"float32"), Tensor([{b}],"float32"))').lone_call
        for a, b in ("31", "13")
    )
    found = [(call.api, call.args) for call in respell([grows, fits], Probe())]
    assert ("paddle.Tensor.add", grows.args) in found and ("paddle.Tensor.add_", fits.args) in found
    assert ("paddle.Tensor.add_", grows.args) not in found
