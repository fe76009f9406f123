"""How a script gets hold of the user's own code: from its module or its plugin file."""

import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from apitest.cases.step import Api
from apitest.triage.repro.source import Block


def importing_own_code(variable: str, api: Api, plugins: Iterable[str]) -> Block:
    assert api.function
    namespace = namespace_of(api.function)
    # Paddle writes a module for each build of a C++ op. The plugin builds it again once it is fixed.
    if "__bootstrap__" not in namespace and (block := importing_from(namespace, api.function, variable)):
        return block
    paths = [str(Path(plugin).resolve()) for plugin in plugins]
    return [
        "from apitest.specs.registry import load_specs",
        "",
        f"{variable} = load_specs({paths})[{api.name!r}].function",
    ]


def namespace_of(function: object) -> dict[str, Any]:
    """Of the module in which it is defined, if that is known."""
    owner = getattr(function, "__self__", function)
    module = sys.modules.get(getattr(owner, "__module__", ""))
    return vars(module) if module else {}


def importing_from(namespace: dict[str, Any], function: Callable[..., Any], variable: str) -> Block:
    owner = getattr(function, "__self__", None)
    is_method = isinstance(owner, type)  # The `apply` of an autograd function or a PyLayer.
    name = next((k for k, value in namespace.items() if value is (owner if is_method else function)), None)
    if name is None or not namespace.get("__file__"):
        return []
    method = f".{function.__name__}" if is_method else ""
    module, file = namespace["__name__"], Path(namespace["__file__"]).resolve()
    # A plugin whose name means another module is loaded under a name that is made up.
    if file.stem not in (module.rpartition(".")[2], "__init__"):
        return [f"{variable} = runpy.run_path({str(file)!r})[{name!r}]{method}"]
    block = [f"from {module} import {name} as {variable}"]
    if is_method:
        block += ["", f"{variable} = {variable}{method}"]
    depth = module.count(".") + 1 if file.stem == "__init__" else module.count(".")
    is_installed = module.partition(".")[0] == "apitest" or file.is_relative_to(sysconfig.get_path("purelib"))
    return block if is_installed else [f"sys.path.insert(0, {str(file.parents[depth])!r})", *block]
