"""How a script gets hold of a kernel: from its module or its plugin file, or else from its declaration."""

import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from apitest.kernels.declaration import KernelSpec
from apitest.modes.checker import Checker
from apitest.modes.kernel.base import KernelMode
from apitest.runners.kernel import function_of
from apitest.settings import Settings
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.source import Block


def importing(evidence: Evidence) -> Block:
    """Statements that define `kernel`."""
    spec, settings = evidence.case.step.spec, evidence.settings
    # A module is called with the line's tensors for its parameters, and only the declaration knows how.
    if isinstance(spec, KernelSpec) and callable(function := spec.kernel.function):
        for namespace in () if hasattr(function, "named_parameters") else _namespaces(spec):
            if block := _importing_from(namespace, function):
                return block
    plugins = [str(Path(plugin).resolve()) for plugin in settings.plugins]
    return [
        f"from {__name__} import declared_kernel",
        "",
        f"kernel = declared_kernel({evidence.record['config']!r}, {plugins}, {settings.device!r})",
    ]


def _namespaces(spec: KernelSpec) -> Iterator[dict[str, Any]]:
    """The module in which the kernel is defined, and then the one in which it is declared."""
    function = spec.kernel.function
    owner = getattr(function, "__self__", function)
    if module := sys.modules.get(getattr(owner, "__module__", "")):
        yield vars(module)
    yield getattr(spec.reference, "__globals__", {})


def _importing_from(namespace: dict[str, Any], function: Callable[..., Any]) -> Block:
    owner = getattr(function, "__self__", None)
    is_method = isinstance(owner, type)  # The `apply` of an autograd function.
    name = next((k for k, value in namespace.items() if value is (owner if is_method else function)), None)
    if name is None or not namespace.get("__file__"):
        return []
    method = f".{function.__name__}" if is_method else ""
    module, file = namespace["__name__"], Path(namespace["__file__"]).resolve()
    # A plugin whose name means another module is loaded under a name that is made up.
    if file.stem not in (module.rpartition(".")[2], "__init__"):
        return [f"kernel = runpy.run_path({str(file)!r})[{name!r}]{method}"]
    block = [f"from {module} import {name} as kernel"]
    if is_method:
        block += ["", f"kernel = kernel{method}"]
    depth = module.count(".") + 1 if file.stem == "__init__" else module.count(".")
    is_installed = module.partition(".")[0] == "apitest" or file.is_relative_to(sysconfig.get_path("purelib"))
    return block if is_installed else [f"sys.path.insert(0, {str(file.parents[depth])!r})", *block]


def declared_kernel(config: str, plugins: list[str], device: str) -> Callable[..., Any]:
    """What `--mode kernel` calls with the arguments of this line. Scripts import it."""
    checker = Checker(Settings("kernel", device, plugins=tuple(plugins), compile_backend="eager"))
    case, mode = checker.case_of(config), checker.mode
    assert isinstance(mode, KernelMode)
    kernel = mode.kernel_for(case)
    assert kernel
    return function_of(kernel, case, mode.device)
