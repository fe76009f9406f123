"""torch's own kernels are sound, so kernel mode must raise no alarm about them."""

import pytest
import torch
import torch.nn.functional as F

from apitest.kernels.testing import check_kernel

# Each takes the rows, a weight for each column, and a label for each row.
KERNELS = {
    "softmax": lambda x, weight, label: x.softmax(-1),
    "log_softmax": lambda x, weight, label: x.log_softmax(-1),
    "layer_norm": lambda x, weight, label: F.layer_norm(x, weight.shape, weight),
    "rms_norm": lambda x, weight, label: F.rms_norm(x, weight.shape, weight, 1e-6),
    "gelu": lambda x, weight, label: F.gelu(x),
    "silu": lambda x, weight, label: F.silu(x),
    "sum": lambda x, weight, label: x.sum(0),
    "mean": lambda x, weight, label: x.mean(-1),
    "cross_entropy": lambda x, weight, label: F.cross_entropy(x, label),
    "normalize": lambda x, weight, label: F.normalize(x),
    "matmul": lambda x, weight, label: x @ weight,
}
DTYPES = (torch.float32, torch.float16, torch.bfloat16)


def check(name, rows, cols, dtype, **options):
    args = torch.empty(rows, cols, dtype=dtype), torch.empty(cols, dtype=dtype), torch.arange(rows) % cols
    return check_kernel(
        KERNELS[name], KERNELS[name], args, compiles=False, compile_backend="eager", **options
    )


@pytest.mark.parametrize("name", KERNELS)
def test_small_sizes(name):
    for seed, dtype in enumerate(DTYPES):
        assert check(name, 33, 20, dtype, seed=seed).backward_skipped is None


@pytest.mark.parametrize("dtype", DTYPES)
def test_softmax_on_many_short_rows(dtype):
    assert check("softmax", 8192, 6, dtype).backward_skipped is None


def test_layer_norm_on_all_values():
    assert "huge" in check("layer_norm", 6, 64, torch.float32, values="all").figures["edge_profiles_unjudged"]
