import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apitest.config.call import Call, DtypeArg, Place, TensorSpec
from apitest.config.parser import MAX_DEPTH, MAX_LENGTH, ParseError, parse_call
from apitest.config.printer import format_call
from apitest.core.dtypes import DTYPES

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('Tensor([2, 3],"float32")', TensorSpec((2, 3), "float32")),
        ("Tensor( (2,3) , 'int8' )", TensorSpec((2, 3), "int8")),
        ('Tensor([],"float8_e4m3fn")', TensorSpec((), "float8_e4m3fn")),
        ("Tensor(shape=[2], dtype=paddle.float64)", TensorSpec((2,), "float64")),
        (
            'Tensor(paddle.Size([2048, 4]),"float32",is_contiguous=False,strides=[1,2048])',
            TensorSpec((2048, 4), "float32", False, (1, 2048)),
        ),
        ('Tensor([1],"bool",place=Place(cpu))', TensorSpec((1,), "bool", place=Place("cpu"))),
        ("Place(gpu:0)", Place("gpu", 0)),
        ("list[]", []),
        ("list[1,-2,]", [1, -2]),
        ("[1, [2.5, None]]", [1, [2.5, None]]),
        ("tuple()", ()),
        ("tuple(1,)", (1,)),
        ("tuple([1, 2])", (1, 2)),
        ("tuple(list[1,2,],)", ([1, 2],)),
        ("(1,)", (1,)),
        ("(1)", 1),
        ("slice(None,-1,2)", slice(None, -1, 2)),
        ("Ellipsis", ...),
        ("...", ...),
        ("Dtype(bfloat16)", DtypeArg("bfloat16")),
        ("VarType(int64)", DtypeArg("int64", "VarType")),
        ("type(numpy.bool_)", DtypeArg("bool", "numpy")),
        ("type(int)", DtypeArg("int", "builtin")),
        ("complex(1.0,-2.0)", 1 - 2j),
        ("(1-2j)", 1 - 2j),
        ("-math.inf", -math.inf),
        ("float('inf')", math.inf),
        ("1e-05", 1e-5),
        ("+5", 5),
        ("50.", 50.0),
        ("9007199254740993", 9007199254740993),
        ("'it\\'s # not a comment'", "it's # not a comment"),
        ('"ij,jk->ik"', "ij,jk->ik"),
    ],
)
def test_forms(text, value):
    (parsed,) = parse_call(f"paddle.f({text}, )").args
    assert parsed == value
    assert type(parsed) is type(value)


def test_nan_keywords_and_dunders():
    call = parse_call("paddle.Tensor.__add__(nan, y = True)")
    assert (call.api, call.kwargs) == ("paddle.Tensor.__add__", {"y": True})
    assert math.isnan(call.args[0])


@pytest.mark.parametrize(
    ("line", "column", "reason"),
    [
        ('paddle.abs(Tensor([1, 2],"float32"), ', 38, "cut off"),
        ('paddle.abs(Tensor([1, 2],"floa', 26, "never closed"),
        ('paddle.abs(Tensor([1],"float33"))', 12, "unknown dtype"),
        ('paddle.abs(Tensor([-1],"float32"))', 12, "none negative"),
        ('paddle.abs(Tensor([2],"float32",strides=[1,2]))', 12, "one stride for each axis"),
        ("paddle.abs(1 2)", 14, "expected ','"),
        ("paddle.abs(x=1, x=2)", 17, "twice"),
        ("paddle.abs(x=1, 2)", 17, "follows a keyword"),
        ("paddle.abs(1) paddle.abs(2)", 15, "end of the line"),
        ("paddle.abs(lambda: 1)", 12, "cannot use 'lambda'"),
        ("paddle.abs(“float32”)", 12, "expected a value"),
        ('paddle.abs("' + '\\"' * 400_000, 12, "never closed"),
        ("paddle.abs(" + "9" * 5000 + ")", 12, "digits"),
        ("paddle.abs(" + "[" * 10_000, 11 + MAX_DEPTH, "nested deeper"),
        ("paddle.abs(" + "1," * MAX_LENGTH, MAX_LENGTH + 1, "longer than"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_name_the_column_and_the_cause(line, column, reason):
    with pytest.raises(ParseError, match=reason) as caught:
        parse_call(line)
    assert caught.value.column == column


dtype_names = st.sampled_from(sorted(DTYPES))
places = st.builds(Place, st.sampled_from(["cpu", "gpu"]), st.none() | st.integers(0, 7))
tensors = st.lists(st.integers(0, 2**33), max_size=10).flatmap(
    lambda shape: st.builds(
        TensorSpec,
        st.just(tuple(shape)),
        dtype_names,
        st.booleans(),
        st.none() | st.tuples(*[st.integers(0, 99)] * len(shape)),
        st.none() | places,
    )
)
bounds = st.none() | st.integers() | tensors
leaves = st.one_of(
    bounds,
    places,
    st.booleans(),
    st.just(...),
    st.floats(allow_nan=False),
    st.complex_numbers(allow_nan=False),
    st.text(),
    st.builds(DtypeArg, dtype_names, st.sampled_from(["Dtype", "VarType", "numpy"])),
    st.builds(slice, bounds, bounds, bounds),
)
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner), max_leaves=6
)
calls = st.builds(
    Call,
    st.just("paddle.nn.functional.f"),
    st.lists(values, max_size=3).map(tuple),
    st.dictionaries(st.sampled_from(["x", "axis", "type", "list", "inf"]), values, max_size=2),
)


@quick
@given(calls)
def test_a_printed_call_parses_back(call):
    line = format_call(call)
    assert parse_call(line) == call
    assert format_call(parse_call(line)) == line
    assert len(line.splitlines()) == 1


@quick
@given(calls, st.data())
def test_a_cut_off_line_is_always_an_error(call, data):
    line = format_call(call)
    with pytest.raises(ParseError):
        parse_call(line[: data.draw(st.integers(0, len(line) - 1))])


@quick
@given(calls, st.data())
def test_a_damaged_line_is_read_or_refused(call, data):
    line = format_call(call)
    at = data.draw(st.integers(0, len(line)))
    damaged = line[:at] + data.draw(st.text("()[],=\"'\\-.:e9j Tensor", max_size=4)) + line[at + 1 :]
    try:
        printed = format_call(parse_call(damaged))
    except ParseError as error:
        assert 1 <= error.column <= len(damaged) + 1
    else:
        assert format_call(parse_call(printed)) == printed
