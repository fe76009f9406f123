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


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_nearest_gives_what_ml_dtypes_does(name):
    # Every sign, exponent and first seven digits, each with what follows just below, at and above a tie.
    starts = np.arange(1 << 16, dtype=np.uint32)[:, None] << 16
    values = (starts | np.array([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF], np.uint32)).view(np.float32)
    with np.errstate(all="ignore"):
        expected = values.astype(getattr(ml_dtypes, name)).astype(np.float32)
    rounded = DTYPES[name].nearest(values)
    np.testing.assert_array_equal(rounded, expected, strict=True)
    assert (np.signbit(rounded) == np.signbit(expected))[~np.isnan(expected)].all()
    assert DTYPES[name].nearest(np.array(0.3)).dtype == np.float32
