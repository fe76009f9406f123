import ml_dtypes
import numpy as np
import pytest

from apitest.core.dtypes import DTYPES


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_the_limits_of_a_type_that_numpy_lacks_are_those_of_ml_dtypes(name):
    dtype, info = DTYPES[name], ml_dtypes.finfo(getattr(ml_dtypes, name))
    assert (8 * dtype.itemsize, dtype.eps, dtype.smallest_normal, dtype.largest) == (
        info.bits,
        float(info.eps),
        float(info.tiny),
        float(info.max),
    )


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_nearest_rounds_a_tie_to_even(name):
    dtype = DTYPES[name]
    rounded = dtype.nearest(1 + dtype.eps * np.array([0.5, 0.75, 1.5]))
    assert rounded.dtype == dtype.storage
    assert rounded.tolist() == [1, 1 + dtype.eps, 1 + 2 * dtype.eps]
