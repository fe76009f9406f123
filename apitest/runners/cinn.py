"""CINN itself: whether it can run, the proof that it did, and the causes of its errors."""

import contextlib
import os
import re
from typing import Any

import paddle

_KERNEL = "cinn_runtime.jit_kernel"
_THREADS = "FLAGS_cinn_compile_thread_num"
_STDERR = 2
_MOST_LOG_BYTES = 2**20
HIDDEN_CAUSE = re.compile(r"Parallel compile (?:Paddle enforce error|std::exception)")
"""All that CINN raises for an error in compiling (cinn/utils/multi_threading.cc). It logs the cause."""
_LOG_PREFIX = r"\d+ [\d:.]+ +\d+ "
_LOGGED_CAUSE = re.compile(
    rf"^E{_LOG_PREFIX}multi_threading\.cc:\d+\] (.*?)(?=^[IWEF]{_LOG_PREFIX}|\Z)", re.MULTILINE | re.DOTALL
)


def why_no_cinn(device: str) -> str | None:
    """Mirrors the conditions under which `to_static(backend="CINN")` silently runs ordinary kernels."""
    if not paddle.is_compiled_with_cinn():
        return "this build of Paddle has no CINN"
    if not paddle.is_compiled_with_cuda():
        return "this build of Paddle has no CUDA"
    if device != "gpu":
        return "CINN compiles only for a GPU"
    if not paddle.framework.use_pir_api():
        return "FLAGS_enable_pir_api is off"
    if os.environ.get("ENABLE_CINN_IN_DY2ST", "1").lower() in ("0", "false", "off", "no", "n", "f"):
        return "ENABLE_CINN_IN_DY2ST is off"
    return None


def count_kernels(function: Any) -> int:
    layer = function.program_cache.last()[1][1]
    programs = (layer.program.forward_program, layer.program.backward_program)
    return sum(count_ops(program.global_block(), _KERNEL) for program in programs)


def count_ops(block: Any, name: str) -> int:
    return sum((op.name() == name) + sum(count_ops(inner, name) for inner in op.blocks()) for op in block.ops)


def compile_on_one_thread() -> None:
    """With more, an error leaves threads unjoined, which aborts the process. The user's own choice stands."""
    if _THREADS not in os.environ:
        with contextlib.suppress(ValueError):  # This build has no such flag.
            paddle.set_flags({_THREADS: 1})


def end_of_log() -> int:
    return os.fstat(_STDERR).st_size


def cause_logged_since(position: int) -> str | None:
    """A worker's stderr is a file. A terminal or a pipe cannot be read back, but there the user sees it."""
    try:
        printed = os.pread(_STDERR, _MOST_LOG_BYTES, max(position, end_of_log() - _MOST_LOG_BYTES))
    except OSError:
        return None
    # Compiling is nested, so any later entry only repeats that there was an error.
    first = _LOGGED_CAUSE.search(printed.decode(errors="replace"))
    return first[1].strip() if first else None
