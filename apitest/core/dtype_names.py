"""The element types that a config may name. Apart from `dtypes`, so that reading lines needs no numpy."""

from typing import Literal

Kind = Literal["bool", "int", "float", "complex"]

DTYPE_NAMES: dict[str, Kind] = {
    "bool": "bool",
    **{f"{sign}int{bits}": "int" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": "float" for bits in (16, 32, 64)},
    **{f"complex{bits}": "complex" for bits in (64, 128)},
    **dict.fromkeys(("bfloat16", "float8_e4m3fn", "float8_e5m2"), "float"),
}
"""Each with its kind."""
