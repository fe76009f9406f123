import subprocess
import sys

import numpy as np
import paddle
import pytest

from apitest.core.dtypes import DTYPES
from apitest.core.tensors import HostTensor
from apitest.inputs.generate import same_values
from apitest.modes.checker import Checker
from apitest.runners.paddle_tensors import from_paddle, to_paddle
from apitest.settings import Settings


def draw(config, profile="ordinary", **settings):
    return Checker(Settings("paddle_only", **settings)).case_of(config).source.draw(profile)


def values(shape, dtype, profile="ordinary"):
    return draw(f'paddle.assign(Tensor({shape},"{dtype}"))', profile).tensors[0].values


def test_values_follow_the_call_and_the_seed_but_not_the_spelling():
    first = draw('paddle.abs(Tensor([9],"float32"), )')
    assert same_values(first, draw("paddle.abs( Tensor([9], 'float32') )"))
    assert not same_values(first, draw('paddle.abs(Tensor([9],"float32"), )', seed=1))


@pytest.mark.parametrize("size", [6, 1000, 200_000])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_floats_have_both_signs_and_reach_past_one(dtype, size):
    drawn = values([size], dtype)
    assert drawn.min() < -1.5
    assert drawn.max() > 1.5
    assert np.abs(drawn).min() < 1


def test_complex_values_and_large_integers():
    assert values([50], "complex64").imag.all()
    for dtype in ("int32", "int64"):
        drawn = values([50], dtype)
        assert (drawn.astype(np.float32).astype(dtype) != drawn).any()


@pytest.mark.parametrize("dtype", [name for name in DTYPES if name not in ("uint16", "uint32", "uint64")])
@pytest.mark.parametrize("shape", [[], [0, 3], [4, 5], [70_000]])
def test_every_dtype_reaches_paddle_and_returns_unchanged(dtype, shape):
    drawn = HostTensor(values(shape, dtype), DTYPES[dtype])
    returned = from_paddle(to_paddle(drawn, paddle.CPUPlace()))
    assert returned.dtype is drawn.dtype
    np.testing.assert_array_equal(returned.values, drawn.values, strict=True)


@pytest.mark.parametrize("strides", [[1, 4], [10, 2], [0, 1]])
def test_strides_reach_paddle(strides):
    (tensor,) = draw(f'paddle.abs(Tensor([4, 3],"float32",is_contiguous=False,strides={strides}))').tensors
    uploaded = to_paddle(tensor, paddle.CPUPlace())
    assert uploaded.strides == strides
    np.testing.assert_array_equal(from_paddle(uploaded).values, tensor.values)


def test_edge_profiles_hold_what_they_are_named_for():
    assert np.isnan(values([6], "float32", "nan")[1:]).any()
    assert {np.inf, -np.inf} <= set(values([4], "float32", "inf"))
    assert (values([2, 3], "float64", "minus_inf_rows")[0] == -np.inf).all()
    assert values([4], "int64", "extreme_integers").max() == 2**63 - 1
    x, y = draw('paddle.add(Tensor([6],"float32"), Tensor([6],"float32"))', "same_inf").tensors
    assert (np.isinf(x.values) & (x.values == y.values)).any()


def test_declarations_import_no_framework():
    script = (
        "import sys; from apitest.specs.registry import load_specs; load_specs();"
        "print([name for name in ('torch', 'paddle', 'scipy', 'ml_dtypes') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
