"""Python's operators: the method that each stands for, and what it does to values that are not tensors."""

import operator
from typing import Any, NamedTuple

from apitest.config.call import Call

METHODS = "paddle.Tensor."
GETITEM, SETITEM = f"{METHODS}__getitem__", f"{METHODS}__setitem__"
_MOST_BITS = 1400


class Operator(NamedTuple):
    method: str
    reflected: str
    """The method of the right operand, for when the left one is not a tensor."""
    precedence: int


COMPARISON, UNARY = 1, 8
BINARY = {
    **{
        symbol: Operator(f"__{name}__", f"__{mirrored}__", COMPARISON)
        for symbol, name, mirrored in (
            ("<", "lt", "gt"), ("<=", "le", "ge"), (">", "gt", "lt"), (">=", "ge", "le"),
            ("==", "eq", "eq"), ("!=", "ne", "ne"),
        )
    },
    **{
        symbol: Operator(f"__{name}__", f"__r{name}__", precedence)
        for symbol, name, precedence in (
            ("|", "or", 2), ("^", "xor", 3), ("&", "and", 4), ("<<", "lshift", 5), (">>", "rshift", 5),
            ("+", "add", 6), ("-", "sub", 6), ("*", "mul", 7), ("/", "truediv", 7), ("//", "floordiv", 7),
            ("%", "mod", 7), ("@", "matmul", 7), ("**", "pow", 9),
        )
    },
}  # fmt: skip
PREFIX = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
_REFLECTION = {op.method: op.reflected for op in BINARY.values()}
_REFLECTION |= {reflected: method for method, reflected in _REFLECTION.items()}
_DIRECT = {*(op.method for op in BINARY.values()), *PREFIX.values(), "__getitem__"}


def reflected(call: Call) -> Call | None:
    """`a + b` as the method of `b`."""
    method = _REFLECTION.get(call.api.removeprefix(METHODS))
    return Call(METHODS + method, call.args[::-1], {}) if method and len(call.args) == 2 else None


def is_operator(method: str) -> bool:
    return method in _DIRECT or method in _REFLECTION


def apply_plain(method: str, *operands: Any) -> Any:
    """On numbers and lists. Raises ValueError for anything else, or for a result that could be huge."""
    if method not in _DIRECT:
        method, operands = _REFLECTION[method], operands[::-1]
    sequences = [isinstance(operand, list | tuple | str) for operand in operands]
    if any(sequences) and (method not in ("__add__", "__getitem__") or isinstance(operands[0], str)):
        raise ValueError("a list can only be indexed or joined to another, and a string takes no operator")
    if method in ("__pow__", "__lshift__", "__mul__") and all(isinstance(n, int) for n in operands):
        left, right = operands
        bits = left.bit_length() * right if method == "__pow__" else left.bit_length()
        bits += {"__lshift__": right, "__mul__": right.bit_length()}.get(method, 0)
        if bits > _MOST_BITS:
            raise ValueError("the result is too large a number")
    try:
        return getattr(operator, method)(*operands)
    except (TypeError, ArithmeticError, IndexError) as error:
        raise ValueError(str(error)) from None
