"""Find the kernel that a line means."""

from dataclasses import replace

from apitest.cases.step import Api
from apitest.kernels.declaration import Kernel, KernelSpec
from apitest.kernels.declared import BUILT_IN
from apitest.specs.registry import SPECS
from apitest.specs.signature import Signature


class Kernels:
    """Make it after the plugins are loaded. It adds our own kernels to the declarations."""

    def __init__(self) -> None:
        # A plugin's declarations come last, and so replace ours.
        SPECS.update(BUILT_IN | SPECS)
        declared = {name: spec for name, spec in (BUILT_IN | SPECS).items() if isinstance(spec, KernelSpec)}
        self._stand_ins = {
            api: Kernel(function, compiles=spec.kernel.compiles, rounds_midway=spec.kernel.rounds_midway)
            for spec in declared.values()
            for api, function in spec.kernel.stands_in_for.items()
        }
        self.names = [*declared, *self._stand_ins]

    def find(self, api: Api) -> Kernel | None:
        """The one that `api` names, or one that stands in for it."""
        if isinstance(api.spec, KernelSpec):
            return api.spec.kernel
        return next(filter(None, map(self._stand_ins.get, (api.name, *api.spec.names))), None)


def with_defaults(api: Api, kernel: Kernel) -> Api:
    """Without Paddle, only a stand-in knows its API's defaults."""
    if api.function is not None or isinstance(api.spec, KernelSpec):
        return api
    assert callable(kernel.function)
    return replace(api, signature=Signature.of(kernel.function) or api.signature)
