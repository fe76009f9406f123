"""How a script gets hold of a kernel: from its module or its plugin file, or else from its declaration."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from apitest.kernels.declaration import KernelSpec
from apitest.modes.checker import Checker
from apitest.modes.kernel.base import KernelMode
from apitest.runners.kernel import function_of
from apitest.settings import Settings
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.importing import importing_from, namespace_of
from apitest.triage.repro.source import Block


def importing(evidence: Evidence) -> Block:
    """Statements that define `kernel`."""
    spec, settings = evidence.case.step.spec, evidence.settings
    # A module is called with the line's tensors for its parameters, and only the declaration knows how.
    if isinstance(spec, KernelSpec) and callable(function := spec.kernel.function):
        for namespace in () if hasattr(function, "named_parameters") else _namespaces(spec):
            if block := importing_from(namespace, function, "kernel"):
                return block
    plugins = [str(Path(plugin).resolve()) for plugin in settings.plugins]
    return [
        f"from {__name__} import declared_kernel",
        "",
        f"kernel = declared_kernel({evidence.record['config']!r}, {plugins}, {settings.device!r})",
    ]


def _namespaces(spec: KernelSpec) -> Iterator[dict[str, Any]]:
    """The module in which the kernel is defined, and then the one in which it is declared."""
    yield namespace_of(spec.kernel.function)
    yield getattr(spec.reference, "__globals__", {})


def declared_kernel(config: str, plugins: list[str], device: str) -> Callable[..., Any]:
    """What `--mode kernel` calls with the arguments of this line. Scripts import it."""
    checker = Checker(Settings("kernel", device, plugins=tuple(plugins), compile_backend="eager"))
    case, mode = checker.case_of(config), checker.mode
    assert isinstance(mode, KernelMode)
    kernel = mode.kernel_for(case)
    assert kernel
    return function_of(kernel, case, mode.device)
