"""Read what a saved model takes, and check its files, without loading Paddle."""

import json
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apitest.config.call import Call, TensorSpec
from apitest.config.printer import format_program
from apitest.config.program import Program
from apitest.core.dtypes import DTYPES
from apitest.core.errors import UsageError
from apitest.core.shapes import fits

API = "apitest.model"
"""In a line, the model that `--model` names. The line gives only the shapes of its inputs."""
_SIZES = ((1, 32), (3, 64))
"""For each default line: the size of an unknown first axis, and of any other unknown axis."""
_DTYPES = {
    "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "i8": "int8", "ui8": "uint8",
    "i16": "int16", "i32": "int32", "i64": "int64", "bool": "bool", "c64": "complex64", "c128": "complex128",
    "f8e4m3fn": "float8_e4m3fn", "f8e5m2": "float8_e5m2",
}  # fmt: skip
_WEIGHT_HEADER = struct.Struct("<IQIi")
"""A version, the number of LoD levels, another version, and the length of the description that follows."""


@dataclass(frozen=True)
class SavedModel:
    inputs: dict[str, TensorSpec]
    """By name, in order, with -1 for an unknown size."""
    weights: dict[str, TensorSpec]

    @classmethod
    def read(cls, path: str) -> "SavedModel":
        if path.endswith(".pdmodel"):
            raise UsageError(f"{path} is in the format of Paddle 2. Save it again with Paddle 3, as .json.")
        try:
            content = json.loads(Path(path).read_bytes())
            ops = content["program"]["regions"][0]["blocks"][0]["ops"]
            inputs = {_name_of(op): _type_of(op["O"][0]) for op in ops if op["#"] in ("1.data", "1.feed")}
            weights = {str(op["A"][3]): _type_of(op["O"]) for op in ops if op["#"] == "p"}
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            cause = f"{type(error).__name__}: {error}"[:200]
            raise UsageError(f"{path} is damaged, or is no model from paddle.jit.save ({cause}).") from error
        return cls(inputs, weights)

    def weights_file(self, model: str, given: str | None) -> str | None:
        """By default it lies beside the model. Paddle itself would load a file that is cut short."""
        if not (self.weights or given):
            return None
        path = Path(given or Path(model).with_suffix(".pdiparams"))
        try:
            is_whole = self._fills(path)
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}. Name the model's weights with --weights.") from error
        if not is_whole:
            raise UsageError(f"{path} is damaged, or does not hold the weights of {model}.")
        return str(path)

    def _fills(self, path: Path) -> bool:
        size, position = path.stat().st_size, 0
        with path.open("rb") as file:
            for _, weight in sorted(self.weights.items()):
                file.seek(min(position, size))
                if len(header := file.read(_WEIGHT_HEADER.size)) < _WEIGHT_HEADER.size:
                    return False
                *zeros, description = _WEIGHT_HEADER.unpack(header)
                if any(zeros) or min(description, *weight.shape, 0) < 0:
                    return False
                position += (
                    len(header) + description + math.prod(weight.shape) * DTYPES[weight.dtype].itemsize
                )
        return position == size

    def default_lines(self) -> list[str]:
        calls = [
            Call(API, tuple(_sized(spec, *sizes) for spec in self.inputs.values()), {}) for sizes in _SIZES
        ]
        return list(dict.fromkeys(format_program(Program.of(call)) for call in calls))

    def accepts(self, tensors: list[TensorSpec]) -> bool:
        return len(tensors) == len(self.inputs) and all(map(_fits, tensors, self.inputs.values()))

    def describe_inputs(self) -> str:
        return ", ".join(f"{name}: {spec.dtype} {list(spec.shape)}" for name, spec in self.inputs.items())


def _sized(spec: TensorSpec, first: int, other: int) -> TensorSpec:
    defaults = [first, *[other] * len(spec.shape)]
    shape = tuple(default if size < 0 else size for size, default in zip(spec.shape, defaults))
    return TensorSpec(shape, spec.dtype)


def _fits(given: TensorSpec, saved: TensorSpec) -> bool:
    return given.dtype == saved.dtype and fits(given.shape, saved.shape)


def _name_of(op: dict[str, Any]) -> str:
    return str({attribute["N"]: attribute["AT"] for attribute in op["A"]}["name"]["D"])


def _type_of(value: dict[str, Any]) -> TensorSpec:
    dtype, shape, *_ = value["TT"]["D"]
    return TensorSpec(tuple(map(int, shape)), _DTYPES[dtype["#"].removeprefix("0.t_")])
