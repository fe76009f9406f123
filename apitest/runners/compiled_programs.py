"""Keep the programs that `to_static` made for one case, and then free them all."""

import gc
from collections.abc import Hashable
from typing import Any

from paddle.base import core

try:
    from paddle.jit.dy2static import parameter_recorder
except ImportError:  # Where Paddle 3.0 has it.
    from paddle.jit.pir_dy2static import parameter_recorder


class CompiledPrograms:
    """A program keeps its threads and memory for good, and its Python objects point into freed memory.

    While those objects live, Paddle hands them out again for new values at the same address, and a
    later case crashes or goes wrong. With the collector paused they all stay young, and cheap to find.
    """

    def __init__(self) -> None:
        self.by_key: dict[Hashable, Any] = {}
        self._is_in_use = self._was_collecting = False

    def before_run(self) -> None:
        if self._is_in_use:
            gc.collect(0)
        else:
            self._is_in_use, self._was_collecting = True, gc.isenabled()
            gc.disable()

    def free(self, is_device_lost: bool) -> None:
        if not self._is_in_use:
            return
        self._is_in_use = False
        # On a lost device, unloading a kernel throws in a destructor. That aborts the worker before it
        # has reported the fault, after which it is replaced anyway.
        if not is_device_lost:
            self.by_key.clear()
            core.clear_executor_cache()
            parameter_recorder._global_inplace_map.params_dict.clear()
            parameter_recorder._global_parameter_recorder.params_dict.clear()
            parameter_recorder._global_parameter_recorder.tensor2value.clear()
            gc.collect(1)
            # Its key includes the program, so no later case could use a kernel that it keeps.
            core.pir.clear_cinn_compilation_cache()
        if self._was_collecting:
            gc.enable()
