"""What a script needs so that a fault of memory shows on every run, as it does in a worker."""

from collections.abc import Callable

import numpy as np

from apitest.core.outcome import Outcome
from apitest.core.tensors import HostTensor
from apitest.runners import padding
from apitest.runners.new_memory import ALL_ONES, FINITE
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Framework
from apitest.triage.repro.source import Block

DYING_AT_ONCE = [
    "# Paddle's handler prints C++ frames, but can hang on a damaged heap.",
    "paddle.disable_signal_handler()",
    "faulthandler.enable()",
]
RESTART_FOR_PADDING = [
    f'if os.environ.get("LD_PRELOAD") != "{padding.LIBRARY}":  # A part of glibc since 2.34.',
    f'    os.environ.update(LD_PRELOAD="{padding.LIBRARY}", OMP_NUM_THREADS="1")',
    "    os.execv(sys.executable, [sys.executable, __file__])",
]
# This is `runners/padding.py` as text: change them together.
_PAD_TENSORS = '''def pad_tensors():
    """From now on, known bytes follow each new CPU tensor. Returns the tensors' sizes and those bytes."""
    pointer, size_t, libc, padded = ctypes.c_void_p, ctypes.c_size_t, ctypes.CDLL("libc.so.6"), {}
    memalign = ctypes.PYFUNCTYPE(pointer, size_t, size_t)(("__libc_memalign", libc))
    dlvsym = ctypes.PYFUNCTYPE(pointer, pointer, ctypes.c_char_p, ctypes.c_char_p)(("dlvsym", libc))

    @ctypes.CFUNCTYPE(pointer, size_t, size_t, pointer)
    def allocate(alignment, size, caller):
        padding = bytes([0x37 + len(padded) % 11]) * 2**20
        if address := memalign(alignment, size + len(padding)):
            ctypes.memmove(address + size, padding, len(padding))
            padded[address] = size, padding
        return address

    version = b"GLIBC_2.2.5" if platform.machine() == "x86_64" else b"GLIBC_2.17"
    hook = pointer.from_address(dlvsym(None, b"__memalign_hook", version))
    hook.value = ctypes.cast(allocate, pointer).value
    atexit.register(lambda keep_alive=allocate: setattr(hook, "value", None))
    return padded'''
_CHECK_PADDING = """def check_padding(*values):
    for tensor in filter(paddle.is_tensor, paddle.utils.flatten(values)):
        address = (tensor.detach().values() if tensor.is_sparse() else tensor).data_ptr()
        if address in padded:
            size, padding = padded[address]
            after = np.frombuffer(ctypes.string_at(address + size, len(padding)), "uint8")
            changed = size + np.flatnonzero(after != padding[0])
            assert not changed.size, f"a tensor of {size} bytes was overrun, at byte {changed[0]}\""""
PADDING = [[_PAD_TENSORS], [_CHECK_PADDING], ["padded = pad_tensors()"]]


def filling(device: str, byte: int = ALL_ONES) -> str:
    """A statement that chooses what new tensors hold before a kernel writes them."""
    remark = f"new memory holds the byte 0x{byte:02X}, and is not zero by luck"
    if device == "gpu":
        return f'paddle.set_flags({{"FLAGS_alloc_fill_value": 0x{byte:02X}}})  # Now {remark}.'
    return f"ctypes.CDLL(None).mallopt(-6, 0x{0x100 | (byte ^ 0xFF):X})  # M_PERTURB: {remark}."


def on_two_fills(
    evidence: Evidence, framework: Framework, variable_for: Callable[[str], str], run: str
) -> tuple[str, Block]:
    """For a result that is never written: what `run` must return, and the statements that judge it."""
    outcome, name, is_gradient = evidence.outcome, evidence.found["tensor"], evidence.found.get("gradient")
    assert outcome
    like = ((outcome.gradients if is_gradient else outcome.outputs) or {})[name]
    assert type(like) is HostTensor
    result = f"{variable_for(name)}.grad" if is_gradient else variable_for(name)
    return framework.to_numpy(result, like), [
        filling(framework.device),
        f"first = {run}",
        filling(framework.device, FINITE),
        f'np.testing.assert_array_equal({run}, first, "the result comes from memory that was never written")',
    ]


def holds_new_memory(outcome: Outcome | None) -> bool:
    """Whether a float result has the NaN that fills new memory. Arithmetic makes no such NaN itself."""
    results = [*(outcome.outputs or {}).values(), *(outcome.gradients or {}).values()] if outcome else []
    floats = [t.values for t in results if type(t) is HostTensor and t.dtype.inexact]
    nans = [np.ascontiguousarray(values[np.isnan(values)].real) for values in floats]
    return any((nan.view(f"i{nan.itemsize}") == -1).any() for nan in nans)
