"""What each declaration leaves unchecked, and why."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from apitest.config.objects import CALL
from apitest.specs.objects import unimplemented
from apitest.specs.registry import Exempt, Spec

KINDS = {
    "constant": "Arguments whose gradient is not checked",
    "nominal": "Settings that are meant to seven digits only",
    "narrowed": "Arguments that do not get every edge value",
    "undefined": "Calls whose values have no meaning, so that only their form is checked",
    "upstream": "Results into which not every gradient is sent",
    "unjudged": "Calls that the reference cannot judge",
    "refusal": "Calls that the reference refuses",
}


class Exemption(NamedTuple):
    kind: str
    argument: str
    """Empty where it concerns the whole call."""
    reason: str
    """Empty where a plugin gives none."""


def exemptions_of(spec: Spec) -> list[Exemption]:
    found = [*_named("constant", spec.constants), *_named("nominal", spec.nominal)]
    # Indices, labels and sizes have no edge values to leave out.
    found += [
        Exemption("narrowed", name, domain.reason or spec.narrowed)
        for name, domain in (spec.domains | spec.own).items()
        if domain.edges != "all" and domain.smooth
    ]
    for kind, function in (("upstream", spec.upstream), ("undefined", spec.undefined)):
        if function:
            found.append(Exemption(kind, "", " ".join((function.__doc__ or "").split())))
    for helper in _with_its_helpers(spec.reference):
        found += _raised_in(helper)
    return list(dict.fromkeys(found))


def _named(kind: str, names: Exempt) -> Iterator[Exemption]:
    for name in names:
        yield Exemption(kind, name, names[name] if isinstance(names, dict) else "")


def _with_its_helpers(reference: Any) -> list[Callable[..., Any]]:
    """The reference, and the functions of its own file and of the declarations that it calls by name."""
    functions = _functions_of(reference)
    for function in functions:
        for name in function.__code__.co_names:
            for helper in _functions_of(function.__globals__.get(name)):
                home = helper.__module__
                is_ours = home == reference.__module__ or home.startswith("apitest.specs.")
                if is_ours and helper not in functions:
                    functions.append(helper)
    return functions


def _functions_of(reference: Any) -> list[Any]:
    """For a class, the constructors and the private methods. Each public one has a declaration of its own."""
    if not inspect.isclass(reference):
        return [reference] if inspect.isfunction(reference) else []
    return [
        member
        for base in reference.__mro__
        for name, member in vars(base).items()
        if inspect.isfunction(member)
        and name.startswith("_")
        and name != CALL
        and member is not unimplemented
    ]


@cache
def _raised_in(function: Callable[..., Any]) -> list[Exemption]:
    """The message of a `raise` is its reason."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        # It has no file, or it is a lambda inside a longer statement.
        return []
    found = []
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Raise) and node.exc):
            continue
        error, arguments = (
            (node.exc.func, node.exc.args) if isinstance(node.exc, ast.Call) else (node.exc, [])
        )
        # An abstract method refuses no call.
        if ast.unparse(error) not in ("Violation", "NotImplementedError"):
            kind = "unjudged" if ast.unparse(error) == "NoReference" else "refusal"
            found.append(Exemption(kind, "", _text_of(arguments[0]) if arguments else ""))
    return found


def _text_of(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text_of, node.values))
    return str(node.value) if isinstance(node, ast.Constant) else "..."
