"""Tensors whose elements lie far apart, and offsets that overflow 32 bits."""

import numpy as np
import psutil
import pytest
import torch
import triton
import triton.language as tl

from apitest.core.dtypes import DTYPES
from apitest.core.strides import far_strides
from apitest.core.tensors import HostTensor
from apitest.kernels.guards import NAN_PADDING, Guarded, GuardedAllocations
from apitest.kernels.interpret import interpreting
from apitest.settings import Settings
from apitest.workers.estimate import estimate

SHAPE, STRIDES = (3, 8), (2**30, 1)


@triton.jit
def _offsets(out, stride):
    tl.store(out + tl.program_id(0), (tl.program_id(0) * stride).to(tl.int64))


@triton.jit
def _fill(out, stride, WIDE: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) if WIDE else tl.program_id(0)
    tl.store(out + row * stride + tl.arange(0, 8), 1.0)


def test_the_interpreter_wraps_32_bit_arithmetic():
    out = torch.zeros(4, dtype=torch.int64)
    with interpreting():
        _offsets[(4,)](out, 2**30)
    assert out.tolist() == [0, 2**30, -(2**31), -(2**30)]


@pytest.mark.parametrize(
    ("wide", "damage"), [(True, None), (False, "8 elements, at offsets -2,147,483,648 to -2,147,483,641")]
)
def test_a_write_at_an_overflowed_offset_is_seen_in_little_memory(wide, damage):
    before = psutil.Process().memory_info()
    with interpreting(), GuardedAllocations(NAN_PADDING.byte) as allocations:
        out = torch.empty_strided(SHAPE, STRIDES)
        _fill[(3,)](out, STRIDES[0], wide)
    after = psutil.Process().memory_info()
    assert max(after.rss - before.rss, after.data - before.data) < 2**29
    assert allocations.made[0].damage() == damage
    assert bool((out == 1).all()) == wide


def test_a_write_beside_a_far_row_is_seen():
    guarded = Guarded(SHAPE, STRIDES, torch.float16, torch.device("cpu"), NAN_PADDING)
    guarded.tensor.as_strided((3, 9), STRIDES).fill_(1)
    assert guarded.damage() == "3 elements, at offsets 8 to 2,147,483,656"


def test_overlapping_elements_agree_as_they_do_with_small_gaps():
    values = np.arange(24, dtype="float32").reshape(3, 2, 4)
    near, far = (HostTensor(values, DTYPES["float32"], (stride, 0, 1)) for stride in (9, 2**30))
    assert far.is_mostly_gaps and not near.is_mostly_gaps
    assert far.values_in_memory().tolist() == near.values_in_memory().tolist()


def test_gaps_are_free_only_for_kernels_on_a_cpu():
    line = 'my.scale(Tensor([3, 8],"float16",is_contiguous=False,strides=[1073741824,1]))'
    assert estimate(line, Settings("kernel", "cpu")).host < 2**20
    assert estimate(line, Settings("kernel", "gpu")).device > 2 * 2**32
    assert estimate(line, Settings("accuracy", "cpu")).host > 2**32


def test_a_far_stride_fits_in_32_bits():
    assert far_strides(SHAPE, 0) == STRIDES
    assert far_strides((2, 8), 0) is None
