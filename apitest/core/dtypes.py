"""The element types that a config may name, and how numpy holds each."""

from dataclasses import dataclass
from typing import Literal

import ml_dtypes
import numpy as np

Kind = Literal["bool", "int", "float", "complex"]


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
        return np.asarray(values).astype(_numpy_type(self.name)).astype(self.storage, copy=False)


def _numpy_type(name: str) -> np.dtype:
    return np.dtype(getattr(ml_dtypes, name, name))


def _dtype(name: str, kind: Kind) -> DType:
    own = _numpy_type(name)
    if kind in ("bool", "int"):
        return DType(name, kind, own.itemsize, own)
    info, storage = ml_dtypes.finfo(own), np.dtype("float32") if hasattr(ml_dtypes, name) else own
    return DType(name, kind, own.itemsize, storage, float(info.eps), float(info.tiny), float(info.max))


DTYPES: dict[str, DType] = {
    dtype.name: dtype
    for dtype in (
        _dtype("bool", "bool"),
        *(_dtype(f"{sign}int{bits}", "int") for sign in ("", "u") for bits in (8, 16, 32, 64)),
        *(_dtype(f"float{bits}", "float") for bits in (16, 32, 64)),
        *(_dtype(f"complex{bits}", "complex") for bits in (64, 128)),
        *(_dtype(name, "float") for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2")),
    )
}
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
