"""Take Paddle's own path to CINN in a build without CINN: every step runs but the making of kernels."""

from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any
from unittest.mock import patch

import paddle

STEPS = ("decomposition", "auto_recompute", "auto_layout", "symbolic_shapes")


def stand_in_for_cinn() -> ExitStack:
    """Makes `to_static(backend="CINN")` run CINN's front end, until the result is closed."""
    pir, framework = paddle.base.libpaddle.pir, paddle.base.framework
    flag_guard = getattr(framework, "flag_guard", None)
    passes = pir.PassManager()

    def infer_symbolic_shapes(program: object) -> None:
        if hasattr(pir, "infer_symbolic_shape_pass") and not passes.passes():
            pir.infer_symbolic_shape_pass(passes, program)
        passes.run(program)

    def guard_known_flag(name: str, value: object) -> object:
        return flag_guard(name, value) if flag_guard and name != "FLAGS_use_cinn" else nullcontext()

    undo = ExitStack()
    for module, name, stand_in in [
        (paddle.jit.api, "infer_use_cinn_backend", lambda backend, strategy: backend.is_cinn()),
        (framework, "in_cinn_mode", lambda: True),
        (framework, "flag_guard", guard_known_flag),
        (pir, "apply_cinn_pass", infer_symbolic_shapes),
        (pir, "bind_symbolic_constraints", lambda program, constraints: None),
        (pir, "reduce_as_sum_pass", lambda manager, program: None),
    ]:
        undo.enter_context(patch.object(module, name, stand_in, create=True))
    flags = [
        "FLAGS_prim_enable_dynamic",
        "FLAGS_enable_pir_in_executor_trace_run",  # Ops run in order on one thread, as in a GPU program,
        "FLAGS_new_executor_serial_run",  # so starting other threads would only cost time.
    ]
    undo.callback(paddle.set_flags, paddle.get_flags(flags))
    paddle.set_flags(dict.fromkeys(flags, True))
    return undo


class ReusedShapePass:
    """Stands in for `infer_symbolic_shape_pass`, which builds a table of all ops each time it adds the pass.

    That takes longer than running the pass on a small program.
    """

    def __init__(self) -> None:
        self._pir = paddle.base.libpaddle.pir
        self._add_pass = getattr(self._pir, "infer_symbolic_shape_pass", None)
        self._passes = self._pir.PassManager()

    def in_use(self) -> AbstractContextManager[object]:
        return (
            patch.object(self._pir, "infer_symbolic_shape_pass", self._run)
            if self._add_pass
            else nullcontext()
        )

    def _run(self, earlier_passes: Any, program: object) -> None:
        assert self._add_pass
        if not self._passes.passes():
            self._add_pass(self._passes, program)
        if earlier_passes.passes():
            earlier_passes.run(program)
        self._passes.run(program)


def steps_that_run() -> list[str]:
    """A version of Paddle may lack some of `STEPS`, and a flag may turn one off."""
    recomputes = getattr(paddle.base.core, "_enable_auto_recompute", None)
    changes_layout = getattr(paddle.jit.dy2static.utils, "auto_layout_is_enabled", None)
    with stand_in_for_cinn():
        runs = {
            "decomposition": True,
            "auto_recompute": recomputes and recomputes(),
            "auto_layout": changes_layout and changes_layout(),
            "symbolic_shapes": hasattr(paddle.base.libpaddle.pir, "infer_symbolic_shape_pass"),
        }
    return [step for step in STEPS if runs[step]]
