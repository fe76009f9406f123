import os

import pytest

from apitest.runners.precision import FULL_PRECISION


@pytest.fixture(autouse=True)
def forget_precision_variables():
    """A runner for an accelerator sets these in its process, and a later sweep would record them."""
    absent = [name for variables in FULL_PRECISION.values() for name in variables if name not in os.environ]
    yield
    for name in absent:
        os.environ.pop(name, None)
