"""Lines as people paste and mistype them."""

import pytest

from apitest.config.files import read_lines
from apitest.config.parser import ParseError, parse
from apitest.config.spelling import is_typo
from tests.support import check

X = 'Tensor([2, 3],"float32")'
CLEAN = f"paddle.nn.functional.softmax({X}, axis=-1, )"


@pytest.mark.parametrize(
    "pasted",
    [
        f"[accuracy error] {CLEAN} ",
        f"[paddle_accuracy] {CLEAN}",
        f"2025-02-25 19:01:13.801288 test begin: {CLEAN}",
        f"2025-07-01 10:00:00.1 GPU 3 4242 test begin: {CLEAN}",
        f"[Worker 3] Processing Task 7: {CLEAN}",
        CLEAN.replace('"float32"', "“float32”"),
        CLEAN.replace(",", "，").replace("(", "（").replace(")", "）").replace("-", "−"),
        f"\u200b{CLEAN}  # “a note",
    ],
)
def test_a_pasted_line_is_the_clean_line(pasted):
    assert [line.config for line in read_lines([], [pasted])] == [CLEAN]


def test_a_prefix_keeps_the_columns_and_strings_keep_their_text():
    (line,) = read_lines([], [' [Pass] x = paddle.f("“a”，test begin: b")'])
    assert (line.config, line.locate(1)) == ('x = paddle.f("“a”，test begin: b")', "--config:1:9")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("F.softmax(Tensor([2, 3], float32), axis=-1)", CLEAN),
        (f"paddle.cast({X}, float64)", f"paddle.cast({X}, paddle.float64)"),
        (f"F = {X}; F.abs()", f"paddle.Tensor.abs({X})"),
        (f"float32 = 2; paddle.pow({X}, float32)", f"paddle.pow({X}, 2)"),
    ],
)
def test_short_names_hold_unless_the_line_defines_them(typed, clean):
    assert parse(typed) == parse(clean)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("paddle.abs(Tensor([2], torch.float32))", 'write "float32"'),
        ('paddle.abs(Tensor([2], "flaot32"))', "Did you mean float32"),
        (f"paddle.sum({X}, keepdim=true)", "Did you mean True"),
        (f"paddle.pad({X}, mode=reflect)", "Text needs quotes"),
        (f"paddle.abs({X} × 2)", "multiplication sign"),
        ('paddle.abs(Tensor([2], "float32”))', "straight quote"),
        ("Failing calls of Monday", "start it with #"),
    ],
)
def test_an_unreadable_line_is_told_its_fix(line, words):
    with pytest.raises(ParseError, match=words):
        parse(line)


@pytest.mark.parametrize(
    ("line", "category", "words"),
    [
        (f"paddle.nn.functional.sofmax({X})", "config_parse", "Did you mean paddle.nn.functional.softmax?"),
        (f"x = {X}; x.cumsun(0) + 1", "config_parse", "Did you mean paddle.Tensor.cumsum?"),
        (f"paddle.nn.funtional.relu({X})", "config_parse", "Did you mean paddle.nn.functional.relu"),
        (f"torch.sin({X})", "config_parse", "Did you mean paddle.sin"),
        (f"F.softmax({X}, axs=1)", "config_parse", "no keyword axs. Did you mean axis?"),
        (f"x = {X}; (x + 1).sum(0, keepdims=True) * 2", "config_parse", "Did you mean keepdim?"),
        (f"paddle.exp3({X})", "unsupported", "has no paddle.exp3"),
        (f"paddle.leaky_relu({X})", "unsupported", "paddle.nn.functional.leaky_relu"),
        (f"F.softmax({X}, temperature=2)", "both_error", "temperature"),
    ],
)
def test_a_typo_fails_and_what_another_paddle_may_have_does_not(line, category, words):
    verdict = check(line)
    assert verdict.category == category and words in verdict.gravest.message


def test_an_api_that_an_older_paddle_lacks_is_unsupported_however_close_its_name(monkeypatch):
    monkeypatch.delattr("paddle.sinc")
    assert check(f"paddle.sinc({X})", "paddle_only").category == "unsupported"


def test_what_counts_as_a_typo():
    assert all(
        is_typo(typed, "cumsum") for typed in ("cumsun", "cusum", "cummsum", "cumusm", "CumSum", "cumsu")
    )
    assert not any(
        is_typo(typed, "cumsum") for typed in ("cumsum", "cumsum_", "cumsum2", "cummax", "sum", "")
    )
    assert not is_typo("sub", "sum")
