"""Say where an error came from."""

from traceback import walk_tb

_DECORATORS = ("wrapper", "__impl__")
"""Paddle's decorators stand around many functions, so they say nothing about an error's source."""


def paddle_function_of(error: BaseException) -> str | None:
    """The function that raised it or that called the C++ code that did, if that function is Paddle's."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    if not frames:
        return None
    module, name = frames[-1].f_globals.get("__name__", ""), frames[-1].f_code.co_name
    return f"{module}.{name}" if str(module).startswith("paddle.") and name not in _DECORATORS else None
