import os

import pytest

PRECISION_VARIABLES = ("NVIDIA_TF32_OVERRIDE", "XPU_PADDLE_FC_FLOAT")


@pytest.fixture(autouse=True)
def forget_precision_variables():
    """A runner for an accelerator sets these in its process, and a later sweep would record them."""
    absent = [name for name in PRECISION_VARIABLES if name not in os.environ]
    yield
    for name in absent:
        os.environ.pop(name, None)
