"""The limits of each element type, and how numpy holds it."""

from dataclasses import dataclass

import numpy as np

from apitest.core.dtype_names import DTYPE_NAMES, Kind

_NOT_IN_NUMPY = {
    "bfloat16": (2, 2.0**-7, 2.0**-126, (2 - 2.0**-7) * 2.0**127),
    "float8_e4m3fn": (1, 2.0**-3, 2.0**-6, 448.0),
    "float8_e5m2": (1, 2.0**-2, 2.0**-14, 57344.0),
}
"""Each with its size in bytes, its `eps`, its smallest normal value and its largest value."""


@dataclass(frozen=True, slots=True)
class DType:
    name: str
    kind: Kind
    itemsize: int
    storage: np.dtype
    """float32 for the types that numpy lacks: it holds every one of their values exactly."""
    eps: float = 0.0
    smallest_normal: float = 0.0
    largest: float = 0.0

    @property
    def inexact(self) -> bool:
        return self.eps > 0

    def round(self, values: np.ndarray) -> np.ndarray:
        """`values` as numbers that this type can hold, in its storage type.

        Inputs are drawn through this, and recordings depend on them: bfloat16 must go on truncating.
        """
        stored = np.asarray(values, self.storage)
        if self.itemsize == self.storage.itemsize:
            return stored
        if self.name == "bfloat16":
            return np.asarray(stored.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32)
        return self.nearest(np.clip(stored, -self.largest, self.largest))

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Rounded as a kernel rounds, in the storage type."""
        own = self.storage
        if self.name in _NOT_IN_NUMPY:
            # Imported late: it takes half a second, and few lines need it.
            import ml_dtypes

            own = getattr(ml_dtypes, self.name)
        return np.asarray(values).astype(own).astype(self.storage, copy=False)


def _dtype(name: str, kind: Kind) -> DType:
    if name in _NOT_IN_NUMPY:
        itemsize, *limits = _NOT_IN_NUMPY[name]
        return DType(name, kind, itemsize, np.dtype("float32"), *limits)
    own = np.dtype(name)
    if kind in ("bool", "int"):
        return DType(name, kind, own.itemsize, own)
    info = np.finfo(own)
    return DType(name, kind, own.itemsize, own, float(info.eps), float(info.tiny), float(info.max))


DTYPES = {name: _dtype(name, kind) for name, kind in DTYPE_NAMES.items()}
OF_NUMPY: dict[np.dtype, DType] = {d.storage: d for d in DTYPES.values() if d.storage.name == d.name}


def widest(dtype: DType) -> DType:
    """The double-precision type of the same kind; exact types stay as they are."""
    if not dtype.inexact:
        return dtype
    return DTYPES["complex128" if dtype.kind == "complex" else "float64"]


def dtype_called(name: str) -> DType | None:
    """Paddle also takes numpy's names, such as `double` and `long`."""
    try:
        return DTYPES.get(name) or DTYPES.get(np.dtype(name).name)
    except (TypeError, ValueError, SyntaxError):
        return None
