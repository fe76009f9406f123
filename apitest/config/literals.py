"""Read the values that are written out in a line: numbers, strings, lists, dtypes and tensors."""

import codecs
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from apitest.config.call import DtypeArg, Place, TensorSpec
from apitest.config.spelling import did_you_mean
from apitest.config.tokens import END, Tokens
from apitest.core.dtype_names import DTYPE_NAMES

MAX_DEPTH = 32
MAX_RANK = 32
MAX_DIGITS = 400
_ESCAPE = re.compile(r"""\\(?:[\\'"abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})""")

_CONSTANTS: dict[str, Any] = {
    "None": None,
    "True": True,
    "False": False,
    "Ellipsis": ...,
    "...": ...,
    **{
        prefix + name: value
        for prefix in ("", "math.", "numpy.", "np.")
        for name, value in (("inf", math.inf), ("nan", math.nan))
    },
    **{f"paddle.{name}": DtypeArg(name) for name in DTYPE_NAMES},
    **{f"{numpy}.{name}": DtypeArg(name, "numpy") for name in DTYPE_NAMES for numpy in ("numpy", "np")},
}
_BUILTIN_TYPES = ("bool", "int", "float", "complex")


@lru_cache(maxsize=4096)
def _usual_tensor(token: str) -> TensorSpec:
    dimensions, dtype = token[len("Tensor([") : -len('")')].split('],"')
    return TensorSpec(tuple(map(int, dimensions.split(","))) if dimensions else (), dtype)


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    text = _ESCAPE.sub(lambda match: codecs.decode(match[0], "unicode_escape"), text)
    # Joins the surrogate pairs that the printer writes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Literals(Tokens, ABC):
    depth = 0

    @abstractmethod
    def value(self) -> Any:
        """Whatever may stand as an argument."""

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"nested deeper than the limit of {MAX_DEPTH}", self.at - 1)

    def arguments(self, closer: str) -> tuple[list[Any], dict[str, Any]]:
        self.descend()
        tokens = self.tokens
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        while (token := tokens[self.at]) != closer:
            if tokens[self.at + 1] == "=" and token.isidentifier():
                if token in kwargs:
                    self.fail(f"the keyword {token} is given twice", self.at)
                self.at += 2
                kwargs[token] = self.value()
            elif kwargs and token != END:
                self.fail("a positional argument follows a keyword", self.at)
            else:
                args.append(self.value())
            if tokens[self.at] == ",":
                self.at += 1
            elif tokens[self.at] != closer:
                self.unexpected(f"',' or {closer!r}")
        self.at += 1
        self.depth -= 1
        return args, kwargs

    def items(self, closer: str) -> list[Any]:
        start = self.at
        args, kwargs = self.arguments(closer)
        if kwargs:
            self.fail("keywords are not allowed here", start)
        return args

    def literal(self) -> Any:
        token = self.tokens[self.at]
        first = token[:1]
        if first == "T" and token[-1] == ")":
            self.at += 1
            return _usual_tensor(token)
        if token in _CONSTANTS:
            self.at += 1
            return _CONSTANTS[token]
        if token in _FORMS:
            self.at += 1
            return _FORMS[token](self)
        if len(token) > 1 and first in "\"'":
            self.at += 1
            return _unescape(token[1:-1])
        return self.number("a value")

    def number(self, wanted: str) -> Any:
        token = self.tokens[self.at]
        if not (token.isascii() and token.lstrip(".")[:1].isdigit()):
            self.unexpected(wanted)
        if len(token) > MAX_DIGITS:
            self.fail(f"a number is longer than the limit of {MAX_DIGITS} digits", self.at)
        self.at += 1
        if token.isdigit():
            return int(token)
        return complex(token) if token[-1] == "j" else float(token)

    def bracketed_list(self) -> list[Any]:
        self.expect("[")
        return self.items("]")

    def braced_dict(self) -> dict[str, Any]:
        self.descend()
        items: dict[str, Any] = {}
        while not self.accept("}"):
            if type(key := self.value()) is not str or key in items:
                self.fail("each key of a dict must be a string of its own", self.at - 1)
            self.expect(":")
            items[key] = self.value()
            if not self.accept(",") and self.tokens[self.at] != "}":
                self.unexpected("',' or '}'")
        self.depth -= 1
        return items

    def named_tuple(self) -> tuple[Any, ...]:
        self.expect("(")
        # Recorders end every item with a comma, so `tuple([1, 2])` is Python's own conversion.
        value = self.parenthesised()
        return tuple(value) if type(value) in (list, tuple) else (value,)

    def parenthesised(self) -> Any:
        items = self.items(")")
        is_grouping = len(items) == 1 and self.tokens[self.at - 2] != ","
        return items[0] if is_grouping else tuple(items)

    def built(self, build: Callable[..., Any], form: str) -> Any:
        """The value of `name(arguments)`, where `build` raises ValueError for unfit arguments."""
        start = self.at - 1
        self.expect("(")
        args, kwargs = self.arguments(")")
        try:
            return build(*args, **kwargs)
        except TypeError:
            self.fail(f"expected {form}", start)
        except (ValueError, OverflowError) as error:
            self.fail(str(error), start)

    def dtype(self) -> DtypeArg:
        form = self.tokens[self.at - 1]
        self.expect("(")
        name = self.name("a dtype").removeprefix("paddle.")
        if form == "type" and name in _BUILTIN_TYPES:
            dtype = DtypeArg(name, "builtin")
        elif form == "type":
            dtype = DtypeArg(name.rpartition(".")[2].rstrip("_"), "numpy")
        else:
            dtype = DtypeArg(name, "VarType" if form == "VarType" else "Dtype")
        if dtype.spelling != "builtin" and dtype.name not in DTYPE_NAMES:
            self.fail(_unknown_dtype(name), self.at - 1)
        self.expect(")")
        return dtype

    def place(self) -> Place:
        self.expect("(")
        device = self.name("a device such as cpu or gpu:0")
        if not device.isidentifier():
            self.fail("expected a device such as cpu or gpu:0", self.at - 1)
        index = self.number("a device number") if self.accept(":") else None
        if index is not None and type(index) is not int:
            self.fail("expected a device number", self.at - 1)
        self.expect(")")
        return Place(device, index)


def _unknown_dtype(name: str) -> str:
    return f"unknown dtype {name[:40]!r}.{did_you_mean(get_close_matches(name[:40].lower(), DTYPE_NAMES, 1))}"


def _sizes(values: Any, what: str) -> tuple[int, ...]:
    if type(values) not in (list, tuple) or any(type(size) is not int or size < 0 for size in values):
        raise ValueError(f"a tensor's {what} must be a list of whole numbers, none negative")
    if len(values) > MAX_RANK:
        raise ValueError(f"a tensor has more than the limit of {MAX_RANK} axes")
    return tuple(values)


def _tensor(
    shape: Any,
    dtype: Any,
    place: Any = None,
    is_contiguous: Any = True,
    strides: Any = None,
    stop_gradient: Any = False,
) -> TensorSpec:
    name = dtype.name if type(dtype) is DtypeArg else str(dtype).removeprefix("paddle.")
    if name not in DTYPE_NAMES:
        raise ValueError(_unknown_dtype(name))
    if {type(is_contiguous), type(stop_gradient)} != {bool} or not (place is None or type(place) is Place):
        raise TypeError
    shape = _sizes(shape, "shape")
    if strides is not None and len(strides := _sizes(strides, "strides")) != len(shape):
        raise ValueError("a tensor needs one stride for each axis")
    return TensorSpec(shape, name, is_contiguous, strides, place, stop_gradient)


_FORMS: dict[str, Callable[[Literals], Any]] = {
    "[": lambda parser: parser.items("]"),
    "(": Literals.parenthesised,
    "{": Literals.braced_dict,
    "list": Literals.bracketed_list,
    "tuple": Literals.named_tuple,
    "Dtype": Literals.dtype,
    "VarType": Literals.dtype,
    "type": Literals.dtype,
    "Place": Literals.place,
    "Tensor": lambda parser: parser.built(_tensor, 'Tensor([2, 3],"float32")'),
    "paddle.Size": lambda parser: parser.built(lambda sizes: [*sizes], "paddle.Size([2, 3])"),
    "slice": lambda parser: parser.built(slice, "slice(start,stop,step)"),
    "complex": lambda parser: parser.built(complex, "complex(real,imag)"),
    "float": lambda parser: parser.built(float, 'float("inf")'),
}
LITERAL_WORDS = frozenset({*_CONSTANTS, *_FORMS})
