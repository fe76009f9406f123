"""A tensor's values in numpy: what every runner takes and gives back."""

import ctypes
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from apitest.core.dtypes import DTYPES, OF_NUMPY, DType, widest
from apitest.core.strides import is_mostly_gaps, offsets, span

CHUNK = 1 << 16
"""Elements worked on at a time: temporaries stay in cache, and small beside a 2^31-element tensor."""
_memcmp = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(
    ("memcmp", ctypes.CDLL(None))
)


@dataclass(slots=True)
class HostTensor:
    values: np.ndarray
    dtype: DType
    strides: tuple[int, ...] | None = None
    """In elements. Set when a runner should pass the values as a view into a larger buffer."""
    offset: int = 0
    sparse: str | None = None
    """`csr`, `coo`, `coo_uncoalesced` (unsorted, with repeats) or `coo_channels` (the last axis is dense).
    `values` is the dense equivalent."""
    python: bool = False
    """A Python number, or nested lists of them, rather than a tensor."""

    @classmethod
    def of(cls, values: np.ndarray, python: bool = False) -> "HostTensor":
        return cls(values, OF_NUMPY[values.dtype], python=python)

    def holding(self, values: np.ndarray) -> "HostTensor":
        return HostTensor(np.asarray(values), self.dtype, self.strides, self.offset, self.sparse, self.python)

    def cast(self, dtype: DType) -> "HostTensor":
        if dtype is self.dtype:
            return self
        values = self.values if dtype.kind == "complex" else self.values.real
        return replace(self, values=dtype.round(values), dtype=dtype)

    def widened(self) -> "HostTensor":
        return self.cast(widest(self.dtype))

    @property
    def is_below_single(self) -> bool:
        """Whether it has fewer digits than float32."""
        return self.dtype.eps > DTYPES["float32"].eps

    def at_least_single(self) -> "HostTensor":
        return self.cast(DTYPES["float32"]) if self.is_below_single else self

    @property
    def is_mostly_gaps(self) -> bool:
        return is_mostly_gaps(self.values.shape, self.strides)

    def stored(self) -> np.ndarray:
        """Which elements a sparse tensor holds: all but +0.0, so that -0.0 stands for an explicit zero."""
        stored = (self.values != 0) | np.signbit(self.values.real)
        return stored.any(-1, keepdims=True) if self.sparse == "coo_channels" else stored

    def buffer(self) -> np.ndarray:
        """The memory behind a strided tensor. Gaps hold a value that shows if it is read."""
        assert self.strides is not None
        size = self.offset + span(self.values.shape, self.strides)
        buffer = np.full(size, np.nan if self.dtype.inexact else 1, self.values.dtype)
        self.view_of(buffer)[...] = self.values
        return buffer

    def values_in_memory(self) -> np.ndarray:
        """Where strides overlap, the last value written is the one that every reader sees."""
        assert self.strides is not None
        if not self.is_mostly_gaps:
            return self.view_of(self.buffer()).copy()
        places, place_of = np.unique(offsets(self.values.shape, self.strides).ravel(), return_inverse=True)
        held = np.empty(places.size, self.values.dtype)
        held[place_of] = self.values.ravel()
        return held[place_of].reshape(self.values.shape)

    def view_of(self, buffer: np.ndarray) -> np.ndarray:
        assert self.strides is not None
        strides = [stride * buffer.itemsize for stride in self.strides]
        return np.lib.stride_tricks.as_strided(buffer[self.offset :], self.values.shape, strides)


def chunks(*arrays: np.ndarray) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Matching flat pieces of equally sized arrays, each with its starting index."""
    flat = [array.reshape(-1) for array in arrays]
    for start in range(0, flat[0].size, CHUNK):
        yield start, [array[start : start + CHUNK] for array in flat]


def same_bits(left: np.ndarray, right: np.ndarray) -> bool:
    if left.shape != right.shape:
        return False
    if left.size <= CHUNK:
        return left.tobytes() == right.tobytes()
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    # numpy has no comparison that stops early and makes no temporary.
    return left.nbytes == right.nbytes and not _memcmp(left.ctypes.data, right.ctypes.data, left.nbytes)


def same_results(ours: Mapping[str, object] | None, theirs: Mapping[str, object] | None) -> bool:
    """Whether two sets of outputs, or of gradients, have the very same bits."""
    if ours is None or theirs is None:
        return ours is theirs
    return list(ours) == list(theirs) and all(map(_same_result, ours.values(), theirs.values()))


def _same_result(one: object, other: object) -> bool:
    if type(one) is not HostTensor or type(other) is not HostTensor:
        return type(one) is type(other) and one == other
    return one.dtype is other.dtype and one.python == other.python and same_bits(one.values, other.values)
