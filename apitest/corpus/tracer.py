"""Record the outermost Paddle calls that a program makes, as config lines.

Each public function is replaced by one that calls it with the very same arguments. Paddle's layers import
functions by name, so the replacement goes wherever a module of Paddle holds the original. Each public
name of a function gets a replacement of its own, so that a line has the name that the script used.
"""

import functools
import inspect
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import paddle

from apitest.cases.catalog import owner_of
from apitest.config.call import Call
from apitest.corpus.arguments import describe_call, line_of, reason_of
from apitest.corpus.dataflow import Dataflow
from apitest.corpus.surface import TENSOR_CLASS, computing_apis
from apitest.specs.signature import Signature

Describe = Callable[[str, tuple[Any, ...], dict[str, Any]], tuple[Call, list[Any]]]
# These only read a tensor's description, and Paddle's own code does so all the time.
_TOO_COMMON = frozenset(f"{TENSOR_CLASS}.{name}" for name in ("shape", "ndim", "size", "dim", "ndimension"))
# The old name stands for another object, a wrapper, so only a table can tell. Paddle 3.0 lacks the keys.
_OLDER_NAMES = {
    "paddle.linalg.matmul": "paddle.matmul",
    "paddle.special.expm1": "paddle.expm1",
    "paddle.special.logsumexp": "paddle.logsumexp",
}


class _Thread(threading.local):
    inside_a_call = False


class Tracer:
    """While it is entered, `emit` gets each distinct line once.

    A line is one call, as soon as it has returned. With `ops`, it is a connected program of up to that many
    calls, and comes a little later; `emit_early` then gets each distinct call at once.
    """

    def __init__(
        self,
        emit: Callable[[str], None],
        left_out: Counter[tuple[str, str]] | None = None,
        ops: int | None = None,
        emit_early: Callable[[str], None] = lambda line: None,
        covering: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        """`covering` is entered around each call that gives a new line."""
        self._covering = covering
        self.left_out = Counter[tuple[str, str]]() if left_out is None else left_out
        """Calls that no line can describe, by API and reason."""
        self._flow = Dataflow(ops, emit) if ops else None
        self._emit_call, self._seen = emit_early if ops else emit, set[str]()
        self._thread = _Thread()
        self._replaced: list[tuple[Any, str, Any]] = []

    def __enter__(self) -> "Tracer":
        functions: dict[int, Any] = {}
        usual_names: dict[int, str] = {}
        for name, original in sorted(computing_apis().items(), key=_long_standing_first):
            namespace, _, attribute = name.rpartition(".")
            if namespace != TENSOR_CLASS:
                usual_name = usual_names.setdefault(id(original), _OLDER_NAMES.get(name, name))
                if id(original) not in functions:
                    functions[id(original)] = self._function(usual_name, original, usual_name)
                function = functions[id(original)]
                if name != usual_name:
                    function = self._function(name, original, usual_name)
                    # Pickle finds a function by these.
                    function.__module__, function.__qualname__ = namespace, attribute
                self._replace(owner_of(namespace), attribute, function)
            elif name not in _TOO_COMMON:
                self._replace(owner_of(TENSOR_CLASS), attribute, self._member(name, original))
        # The convolution layers go around the public functions.
        if convolve := getattr(paddle.nn.functional.conv, "_conv_nd", None):
            describe = functools.partial(_describe_convolution, Signature.of(convolve))
            functions[id(convolve)] = self._recording("paddle.nn.Conv", convolve, describe=describe)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == "paddle" and not name.startswith(("paddle._", "paddle.base.lib")):
                for attribute, value in list(getattr(module, "__dict__", {}).items()):
                    if id(value) in functions:
                        self._replace(module, attribute, functions[id(value)])
        return self

    def __exit__(self, *_: object) -> None:
        while self._replaced:
            setattr(*self._replaced.pop())
        if self._flow:
            self._flow.finish()

    def _replace(self, owner: Any, attribute: str, value: Any) -> None:
        self._replaced.append((owner, attribute, vars(owner)[attribute]))
        setattr(owner, attribute, value)

    def _function(self, name: str, original: Any, usual_name: str) -> Any:
        recording = self._recording(name, original, usual_name)
        if inspect.isbuiltin(original):
            # Stored in a class, a built-in does not turn into a method; nor may its replacement.
            return functools.update_wrapper(functools.partial(recording), original)
        return recording

    def _member(self, name: str, original: Any) -> Any:
        if hasattr(original, "__set__"):
            return property(self._recording(name, original.__get__), original.__set__, doc=original.__doc__)
        return self._recording(name, original)

    def _recording(
        self, name: str, original: Any, usual_name: str | None = None, describe: Describe = describe_call
    ) -> Any:
        """Where Paddle itself makes the call, the line gets `usual_name`, and no keyword at its default.

        Older Paddle may lack the name or the keyword.
        """
        thread, is_eager = self._thread, paddle.in_dynamic_mode
        signature = Signature.of(original) if usual_name else None
        defaults = signature.defaults if signature else {}

        @functools.wraps(original)
        def recording(*args: Any, **kwargs: Any) -> Any:
            if thread.inside_a_call or not is_eager():
                return original(*args, **kwargs)
            api, written = name, kwargs
            if usual_name and _caller_is_paddle():
                api, written = usual_name, _without_defaults(kwargs, defaults)
            thread.inside_a_call = True
            try:
                # Beforehand, since an in-place call may change its tensor's shape.
                record, is_new = self._recorder(api, describe, args, written)
                with self._covering() if is_new else nullcontext():
                    result = original(*args, **kwargs)
                if record and result is not NotImplemented:
                    record(result)
            finally:
                thread.inside_a_call = False
            return result

        return recording

    def _recorder(
        self, api: str, describe: Describe, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Callable[[Any], None] | None, bool]:
        """What to do with the result (None if no line can describe the call), and if the line is new."""
        try:
            call, tensors = describe(api, args, kwargs)
            line = line_of(call)
            operands = self._flow.values_of(tensors) if self._flow else []
        except Exception as error:
            # Whatever the arguments are, the program must go on.
            self.left_out[api, reason_of(error)] += 1
            if self._flow:
                self._flow.note_untraced_use((args, kwargs))
            return None, False

        def record(result: Any) -> None:
            if line not in self._seen:
                self._seen.add(line)
                self._emit_call(line)
            if self._flow:
                self._flow.add(call, len(line), tensors, operands, result)

        return record, line not in self._seen


def _caller_is_paddle() -> bool:
    """Whether Paddle's own code called the replacement that asks."""
    caller = sys._getframe(1).f_back
    return caller is not None and str(caller.f_globals.get("__name__")).startswith("paddle.")


def _without_defaults(kwargs: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    def is_default(name: str, value: Any) -> bool:
        is_plain = value is None or type(value) in (bool, int, float, str)
        return (
            is_plain and name in defaults and type(value) is type(defaults[name]) and value == defaults[name]
        )

    return {name: value for name, value in kwargs.items() if not is_default(name, value)}


def _long_standing_first(item: tuple[str, Any]) -> tuple[bool, bool, bool]:
    """Among one function's names. New Paddle adds many aliases, most of them directly in `paddle`."""
    name, function = item
    namespace, _, attribute = name.rpartition(".")
    is_renamed = attribute != getattr(function, "__name__", "")
    return ".compat." in name or ".special." in name, is_renamed, namespace != "paddle.nn.functional"


def _describe_convolution(
    signature: Any, _: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Call, list[Any]]:
    given = signature.bind(args, kwargs)
    options = {
        name: given[name] for name in ("bias", "stride", "padding", "dilation", "groups", "data_format")
    }
    if given["padding_algorithm"] in ("SAME", "VALID"):
        options["padding"] = given["padding_algorithm"]
    rank = len(given["x"].shape) - 2
    return describe_call(f"paddle.nn.functional.conv{rank}d", (given["x"], given["weight"]), options)
