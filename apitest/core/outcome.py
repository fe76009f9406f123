"""What one runner made of one program."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from apitest.core.dtypes import OF_NUMPY, DType
from apitest.core.roles import PADDLE, Blame, Role
from apitest.core.tensors import HostTensor

Output = HostTensor | str
"""A result that is not numeric, such as None or an empty list, is kept as its text."""
GRADIENT_SUFFIX = ".grad"
"""At second order, the path of a result is an input's name with this."""


class Fact(NamedTuple):
    """What should be true of a layer's tensor, or of an argument that a call writes. A script asserts it."""

    kind: Literal["present", "shape", "dtype", "trained", "listed", "written", "tracked"]
    name: str
    expected: Any
    """For `written` and `tracked`, the path of the result that stands for the argument."""


@dataclass(slots=True)
class Failure:
    stage: str
    kind: Literal["error", "unsupported", "oom", "cuda", "property", "no_reference", "broken", "overrun"]
    """`broken` is a mistake in a reference's own code, as against its refusal of a call."""
    message: str
    statement: str | None = None
    """The name of the call that failed, if that is known."""
    rule: str | None = None
    """Where a declaration refuses the call in its own words, and not through torch: those words."""
    is_index_error: bool = False
    raised_in: str | None = None
    """The innermost Python function of the traceback, if it is Paddle's."""
    fact: Fact | None = None


@dataclass(slots=True)
class Outcome:
    runner: str
    outputs: dict[str, Output] | None = None
    """By path: `out`, `out[1][0]`, `out['moment1'][0]`. None if forward failed."""
    gradients: dict[str, HostTensor | None] | None = None
    """By the name of the input. None if backward did not run, or failed."""
    failure: Failure | None = None
    changed_inputs: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    role: Role = "subject"
    blame: Blame = PADDLE
    choices: dict[str, dict[str, Output]] = field(default_factory=dict)
    """For each call in a longer program that has many right answers: its operands and its results."""
    autocast: DType | None = None
    """The precision in which autocast ran part of the program, if it did."""
    generator: Any = None
    """The state in which a random program left the framework's generator."""
    passes_agree: bool = False
    """Under `Inputs.repeats_backward`: whether both passes gave the very same gradients."""

    def output_tensors(self) -> list[HostTensor]:
        return [output for output in (self.outputs or {}).values() if type(output) is HostTensor]

    @property
    def status(self) -> str:
        return f"{self.failure.kind} in {self.failure.stage.rpartition(' ')[2]}" if self.failure else "ok"


def label(name: str, is_gradient: bool) -> str:
    return f"gradient of {name}" if is_gradient else name


def flatten(result: Any, is_tensor: Callable[[Any], bool], path: str = "out") -> dict[str, Any]:
    """A result's leaves by path. Tensors stay as they are; all else becomes an `Output`."""
    if is_tensor(result):
        return {path: result}
    if _is_numeric(result):
        try:
            values = np.asarray(result)
        except (ValueError, TypeError, RuntimeError):
            pass  # Ragged, or numbers beside tensors.
        else:
            if values.dtype in OF_NUMPY:
                return {path: HostTensor.of(values, python=True)}
    if isinstance(result, list | tuple):
        leaves: dict[str, Any] = {} if result else {path: "[]"}
        for index, item in enumerate(result):
            leaves |= flatten(item, is_tensor, f"{path}[{index}]")
        return leaves
    if type(result) is dict and result:
        parts = [flatten(item, is_tensor, f"{path}[{key!r}]") for key, item in result.items()]
        return {name: leaf for part in parts for name, leaf in part.items()}
    return {path: str(result)}


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and _is_numeric(value[0]) and _is_numeric(value[-1])
    return isinstance(value, int | float | complex | np.generic | np.ndarray)
