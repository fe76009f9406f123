"""Copy into a script the function in which a declaration wraps its API's call."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from apitest.cases.step import Step


def wrapper_of(step: Step) -> dict[str, str]:
    """By name, the source of the wrapper and then of what it calls. Empty if they need more than Paddle."""
    return _with_helpers(step.spec.invoke) if step.spec.invoke and not step.receiver else {}


@cache
def _with_helpers(wrapper: Callable[..., Any]) -> dict[str, str]:
    sources: dict[str, str] = {}
    waiting = [(getattr(wrapper, "__name__", ""), wrapper)]
    while waiting:
        name, function = waiting.pop()
        is_plain = inspect.isfunction(function) and function.__qualname__ == name and name.isidentifier()
        if not (is_plain and function.__module__.startswith("apitest.specs.")):
            return {}
        tree = _without_annotations(ast.parse(inspect.getsource(function)))
        sources[name] = ast.unparse(tree)
        own = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        used = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        own |= {node.id for node in used if isinstance(node.ctx, ast.Store)}
        needed = {node.id for node in used} & function.__globals__.keys() - own - sources.keys() - {"paddle"}
        waiting += [(other, function.__globals__[other]) for other in sorted(needed)]
    return sources


def _without_annotations(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree
